"""From a model's changes to each file's new text, refusing those that name a wrong file or line."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from retro.core.markdown.outline import flat
from retro.proposals.editing.document import ANCHOR, Hunk, differences, quote
from retro.proposals.writing.pages import Page
from retro.proposals.writing.reply import Change, Refusal

MOST_CHANGES = 40


class Revision(NamedTuple):
    """What a lesson makes of one file that exists."""

    page: Page
    hunks: list[Hunk]

    @property
    def text(self) -> str:
        return self.page.document.changed(self.hunks).text

    @property
    def added(self) -> str:
        return "".join(line for hunk in self.hunks for line in hunk.lines)

    def removed_by(self, hunk: Hunk) -> str:
        lines = self.page.document.lines[hunk.start : hunk.end]
        return "".join(line for line in lines if not ANCHOR.fullmatch(line))


def read_changes(pages: Mapping[str, Page], changes: Sequence[Change]) -> list[Revision]:
    if len(changes) > MOST_CHANGES:
        raise Refusal(f"It makes more than {MOST_CHANGES} changes.")
    hunks: dict[str, list[Hunk]] = {}
    for change in changes:
        page = pages.get(change.file)
        if page is None:
            raise Refusal(f"{quote(change.file)} is not one of the memory files.")
        if page.read_only:
            raise Refusal(f"{page.name} is read-only. {page.read_only}")
        hunks.setdefault(page.name, []).extend(_hunks_of(page, change))
    revisions = [Revision(pages[name], _joined(pages[name], found)) for name, found in hunks.items() if found]
    for revision in revisions:
        for hunk in revision.hunks:
            _require_free(revision.page, hunk)
    return revisions


def _hunks_of(page: Page, change: Change) -> list[Hunk]:
    text = change.new.replace("\r\n", "\n")
    new = text.split("\n") if text else []
    if change.action == "insert":
        if not text.strip():
            return []
        gap = _locate(page, change).stop if change.old.strip() or change.line else 0
        return [Hunk(gap, gap, _ended(_spaced(page, gap, new)))]
    span = _locate(page, change)
    old = page.lines[span.start : span.stop]
    while new and not new[-1].strip():
        new.pop()
    # A line that the model only copied keeps its own bytes, also where it was shown redacted.
    shown = dict(zip(map(str.rstrip, page.redacted_lines[span.start : span.stop]), old, strict=True))
    new = [shown.get(line.rstrip(), line) for line in new]
    if not new and page.document.is_blank(span.start - 1) and page.document.is_blank(span.stop):
        return [Hunk(max(span.start - 1, 0), span.stop, ())]
    found = differences(_ended(old), _ended(new))
    return [Hunk(span.start + start, span.start + end, lines) for start, end, lines in found]


def _locate(page: Page, change: Change) -> range:
    """The lines that `old` copies. Its text counts: the number only tells apart lines that read alike."""
    wanted = [flat(line) for line in change.old.split("\n") if line.strip()]
    filled = [
        index for index, line in enumerate(page.document.lines) if line.strip() and not ANCHOR.fullmatch(line)
    ]
    is_blank_line = 0 < change.line <= len(page.lines) and change.line - 1 not in filled
    if is_blank_line and not wanted and change.action == "insert":
        return range(change.line - 1, change.line)
    keys = [flat(page.redacted_lines[index]) for index in filled]
    spans = [
        range(filled[start], filled[start + len(wanted) - 1] + 1)
        for start in range(len(keys))
        if wanted and keys[start : start + len(wanted)] == wanted
    ]
    named = [span for span in spans if change.line - 1 in span]
    if named or len(spans) == 1:
        return (named or spans)[0]
    problem = "is there several times, but not at that line" if spans else "is not there as whole lines"
    raise Refusal(f"{page.name}:{change.line}: the text {quote(change.old)} {problem}.")


def _spaced(page: Page, gap: int, new: list[str]) -> list[str]:
    """With no second blank line beside one that the file has, and none at its end."""
    new = re.sub(r"\n{3,}", "\n\n", "\n".join(line if line.strip() else "" for line in new)).split("\n")
    while not new[0] and page.document.is_blank(gap - 1):
        new.pop(0)
    # A model often ends its text with a newline, which must not put a blank line into a tight list.
    is_in_list = gap < len(page.lines) and page.lines[gap].lstrip()[:2] == new[0].lstrip()[:2] != ""
    is_tight = is_in_list and not page.document.is_blank(gap - 1)
    while not new[-1] and (page.document.is_blank(gap) or is_tight):
        new.pop()
    return new


def _ended(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{line}\n" for line in lines)


def _joined(page: Page, hunks: list[Hunk]) -> list[Hunk]:
    """In order, with those that meet made one."""
    ordered = sorted(dict.fromkeys(hunks), key=lambda hunk: (hunk.start, hunk.end))
    for first, second in pairwise(ordered):
        if second.start < first.end:
            raise Refusal(f"{page.name}:{second.start + 1} is changed twice.")
    joined = ordered[:1]
    for hunk in ordered[1:]:
        if hunk.start == joined[-1].end:
            joined[-1] = Hunk(joined[-1].start, hunk.end, joined[-1].lines + hunk.lines)
        else:
            joined.append(hunk)
    return joined


def _require_free(page: Page, hunk: Hunk) -> None:
    for block in page.managed:
        if hunk.start < block.stop - 1 and block.start - 1 < hunk.end:
            raise Refusal(
                f"A tool rewrites {page.name}:{block.start}-{block.stop - 1}, so an edit there is lost."
            )
    for index in range(hunk.start, hunk.end):
        if page.lines[index] != page.redacted_lines[index] or "\ufffd" in page.lines[index]:
            raise Refusal(f"{page.name}:{index + 1} could not be shown in full, so it must stay as it is.")
