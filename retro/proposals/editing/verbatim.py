"""Edits of whole lines, kept by the text that they replace or follow so that they can be made again."""

from collections.abc import Sequence
from difflib import get_close_matches

from retro.core.markdown.outline import Section, outline
from retro.core.records.proposal import Edit
from retro.proposals.editing.document import ANCHOR, Document, Hunk, Misfit, differences, quote, shared_ends
from retro.proposals.editing.rewriting import plain

SIMILAR = 0.6


def edits_for(document: Document, path: str, hunks: Sequence[Hunk]) -> list[Edit]:
    """Last hunk first, so that no edit changes the lines by which a later one finds its place."""
    edits = []
    for hunk in sorted(hunks, reverse=True):
        is_insertion = hunk.start == hunk.end
        # What is deleted keeps the line above it too, so that an undo knows where it stood.
        first = _unique_start(document, hunk, needs_context=is_insertion or not hunk.lines)
        context = _text_of(document.lines[first : hunk.start])
        section = _section_at(document, hunk.start if is_insertion else hunk.start + 1).path
        old, text = _text_of(document.lines[first : hunk.end]), context + _text_of(hunk.lines)
        edits.append(Edit("insert" if is_insertion else "rewrite", path, text, section, old))
    return edits


def inserted_by(edit: Edit) -> str:
    return edit.text.removeprefix(edit.old)


def insert_lines(document: Document, edit: Edit) -> Document:
    """Where the line that it follows is gone, the text still goes into its section."""
    new = _lines_in(inserted_by(edit))
    section = _section_named(document, edit.section)
    filled = _lines_in(inserted_by(edit).strip("\n"))
    if section and any(_is_in(section, span) for span in _find(document, filled)):
        return document
    if same_heading := _section_headed(document, filled[0] if filled else ""):
        body = filled[1:]
        if _find(document, _lines_in("\n".join(body).strip("\n"))):
            return document
        last_line = document.lines[same_heading.end_line - 1]
        if body[1:] and not body[0] and body[1][:2] == last_line[:2] and last_line[:2] in ("- ", "* ", "+ "):
            body = body[1:]  # it carries on the list that ends the section
        return document.changed([Hunk(same_heading.end_line, same_heading.end_line, document.ended(body))])
    gap = _gap_after(document, edit, section)
    return document.changed([Hunk(gap, gap, document.ended(new))])


def rewrite_lines(document: Document, edit: Edit) -> Document:
    old, new = _lines_in(edit.old), _lines_in(edit.text)
    section = _section_named(document, edit.section)
    spans = _find(document, old)
    if not spans and section:
        # The lines above were only there to tell twins apart, and may have changed since.
        context, _ = shared_ends(old, new)
        old, new = old[context:], new[context:]
        spans = [span for span in _find(document, old) if _is_in(section, span)]
        spans = spans if len(spans) == 1 else []
    if not spans:
        if _find(document, _lines_in(edit.text)):
            return document
        raise Misfit(f"it no longer has the text {quote(plain(' '.join(old)))}")
    span = next((span for span in spans if section and _is_in(section, span)), spans[0])
    hunks = []
    for start, end, lines in differences(tuple(old), tuple(new)):
        first = span[start] if start < len(span) else span[-1] + 1
        hunks.append(Hunk(first, span[end - 1] + 1 if end > start else first, document.ended(lines)))
    return document.changed(hunks)


def _unique_start(document: Document, hunk: Hunk, needs_context: bool) -> int:
    first = hunk.start - 1 if needs_context and hunk.start else hunk.start
    while first > 0:
        lines = _lines_in(_text_of(document.lines[first : hunk.end]))
        if lines and lines[0].strip() and len(_find(document, lines)) == 1:
            break
        first -= 1
    return first


def _gap_after(document: Document, edit: Edit, section: Section | None) -> int:
    followed = _lines_in(edit.old)
    if not followed:
        return 0
    if spans := _find(document, followed):
        return next((span for span in spans if section and _is_in(section, span)), spans[0])[-1] + 1
    if section is None:
        raise Misfit(f"it no longer has the text {quote(plain(edit.old))}")
    blocks = [
        block for block in outline(document.text).blocks if section.line <= block.line <= section.end_line
    ]
    ends = {}
    for block in blocks:
        for line in document.lines[block.line - 1 : block.end_line]:
            ends[plain(line)] = block.item.end_line if block.item else block.end_line
    closest = get_close_matches(plain(edit.old.rstrip().rpartition("\n")[2]), ends, n=1, cutoff=SIMILAR)
    if inserted_by(edit).startswith((" ", "\t", "|")) and not closest:
        raise Misfit(f"it no longer has the text {quote(plain(edit.old))}")
    gap = ends[closest[0]] if closest else section.end_line
    return gap + (not followed[-1].strip() and gap < len(document.lines) and document.is_blank(gap))


def _find(document: Document, wanted: Sequence[str]) -> list[list[int]]:
    """Each place that holds these lines, as their indexes. Anchors in between are passed over."""
    if not wanted:
        return []
    indexes = [index for index, line in enumerate(document.lines) if not ANCHOR.fullmatch(line)]
    keys = [plain(line) for line in wanted]
    found = []
    for position, index in enumerate(indexes):
        if plain(document.lines[index]) == keys[0]:
            span = indexes[position : position + len(keys)]
            if [plain(document.lines[each]) for each in span] == keys:
                found.append(span)
    return found


def _text_of(lines: Sequence[str]) -> str:
    return "".join(line.rstrip("\r\n") + "\n" for line in lines if not ANCHOR.fullmatch(line))


def _lines_in(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _section_at(document: Document, line: int) -> Section:
    return [section for section in outline(document.text).sections if section.line <= line][-1]


def _section_named(document: Document, path: tuple[str, ...]) -> Section | None:
    sections = outline(document.text).sections
    same_title = [section for section in sections if section.path[-1:] == path[-1:]]
    return next(iter([section for section in same_title if section.path == path] or same_title), None)


def _section_headed(document: Document, heading: str) -> Section | None:
    """The section that a new heading would repeat. Lower headings may well come more than once."""
    for section in outline(document.text).sections[1:]:
        if section.level <= 2 and plain(document.lines[section.line - 1]) == plain(heading):
            return section
    return None


def _is_in(section: Section, span: Sequence[int]) -> bool:
    return section.line <= span[-1] + 1 <= section.end_line + 1
