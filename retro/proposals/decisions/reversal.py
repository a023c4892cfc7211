"""The change that takes an accepted lesson out again, and leaves what came after it."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from retro.core.errors import RetroError
from retro.core.git.history import commit_that_added
from retro.core.lessons import as_markdown
from retro.core.markdown.outline import flat, outline
from retro.core.records.proposal import Edit, Proposal
from retro.memory.parse import locate_rules
from retro.proposals.branches.branch import ProposalBranch
from retro.proposals.branches.draft import Unfit, draft
from retro.proposals.branches.snapshot import File, Files, Snapshot, read_without_anchors
from retro.proposals.branches.stack import Stack
from retro.proposals.editing.document import Document, Hunk, Misfit, is_markdown, transplant
from retro.proposals.editing.rewriting import without_lines
from retro.proposals.ledger.records import record_name, record_path
from retro.proposals.planning.sections import NEW_SECTION


def reversal(stack: Stack, head: Snapshot, lesson: Proposal) -> Files:
    """Reverse the commit that brought the lesson alone; failing that, its edits, or the whole merge."""
    record = record_path(stack.ws.config, lesson.id)
    attempts: tuple[Callable[[], Files], ...] = (
        lambda: _reverted(stack, head, lesson),
        lambda: _inverse_edits(stack, head, lesson),
        lambda: _reverted(stack, head, lesson, whole_merge=True),
    )
    for attempt in attempts:
        with suppress(Misfit, Unfit):
            files = attempt()
            files = _keeping_pointers(head, files, _used_by_others(stack, lesson, files)) | {record: None}
            return {path: file for path, file in files.items() if file != head.file(path)}
    hint = f"Take the rule out by hand, delete {record} and commit; retro then counts it as undone."
    raise RetroError(f"The lines of {lesson.id} have changed since it was accepted", hint)


def _reverted(stack: Stack, head: Snapshot, lesson: Proposal, whole_merge: bool = False) -> Files:
    config, repo = stack.ws.config, stack.ws.repo
    arrival = commit_that_added(repo, head.commit, record_path(config, lesson.id), first_parent=whole_merge)
    if arrival is None or not arrival.parents:
        raise Misfit("the commit that brought it is not in this clone")
    after, before = head.at(arrival.sha), head.at(arrival.parents[0])
    paths = before.changed_in(after)
    if any(record_name(config, path) not in (None, lesson.id) for path in paths):
        raise Misfit("it came with other lessons")
    paths = [path for path in paths if not record_name(config, path)]
    if f"Retro-Lesson: {lesson.id}" not in arrival.message or whole_merge:
        paths = _own_paths(head, lesson, paths)  # a squash may have brought other work along
    files = {
        path: _reverted_file(path, before.file(path), after.file(path), head.file(path)) for path in paths
    }
    return _keeping_pointers(head, files, [path for path in paths if files[path] and not before.file(path)])


def _own_paths(head: Snapshot, lesson: Proposal, paths: list[str]) -> list[str]:
    edited = {head.resolve(edit.path) for edit in lesson.edits}
    if edited:
        return [path for path in paths if path in edited]
    if len(paths) > 1:
        raise Misfit("it came with other work")
    return paths


def _reverted_file(path: str, before: File | None, after: File | None, now: File | None) -> File | None:
    if now in (before, after) and not (before and b"<!-- retro " in before.content):
        return before
    if now is None or after is None:
        raise Misfit("the file came or went since")
    old, new = (read_without_anchors(path, file) for file in (after, before))
    current = Document.read(now.content)
    hunks = [
        _keep_separating_blank(current, _keep_used_heading(current, hunk))
        for hunk in transplant(old, new, current)
    ]
    result = current.changed(hunks)
    if is_markdown(path):
        result = _without_emptied_section(result)
    return File(result.content(), now.mode) if before or result.text.strip() else None


def _without_emptied_section(document: Document) -> Document:
    """The section that retro starts for rules with no home goes with the last of them."""
    bare = document.without_anchors()
    sections = outline(bare.text).sections
    for section, later in zip_longest(sections, sections[1:]):
        is_empty = section.end_line == section.line and not (later and later.level > section.level)
        if is_empty and section.path[-1:] == (NEW_SECTION,):
            return without_lines(bare, section.line - 1, section.line)
    return document


def _keep_used_heading(current: Document, hunk: Hunk) -> Hunk:
    """A heading that the lesson brought stays where later rules stand under it."""
    headings = [index for index in range(hunk.start, hunk.end) if current.lines[index].startswith("#")]
    following = next((line for line in current.lines[hunk.end :] if line.strip()), "")
    is_title = bool(headings) and current.lines[headings[-1]].startswith("# ")
    if hunk.lines or not headings or not following or (following.startswith("#") and not is_title):
        return hunk
    return hunk._replace(start=headings[-1] + 1)


def _keep_separating_blank(current: Document, hunk: Hunk) -> Hunk:
    """A blank line that the lesson brought stays where it now parts two other blocks."""
    blanks = [line for line in current.lines[hunk.start : hunk.end] if not line.strip()]
    glued = not current.is_blank(hunk.start - 1) and not current.is_blank(hunk.end)
    return hunk._replace(lines=(blanks[0],)) if blanks and glued and not hunk.lines else hunk


def _used_by_others(stack: Stack, lesson: Proposal, files: Files) -> list[str]:
    others = [other for other in stack.lessons if other.status == "accepted" and other.id != lesson.id]
    return [path for path in {edit.path for other in others for edit in other.edits} if files.get(path)]


def _keeping_pointers(head: Snapshot, files: Files, surviving: list[str]) -> Files:
    """A note that the lesson started and others have added to keeps the line that points to it."""

    def mentions(path: str, file: File | None) -> int:
        names = [posixpath.basename(other).encode() for other in surviving if other != path]
        return sum(map(file.content.count, names)) if file else 0

    return {
        path: new for path, new in files.items() if mentions(path, new) >= mentions(path, head.file(path))
    }


def _inverse_edits(stack: Stack, head: Snapshot, lesson: Proposal) -> Files:
    inverse = tuple(undoing for edit in reversed(lesson.edits) for undoing in _inverse(head, edit))
    proposal = ProposalBranch((replace(lesson, edits=inverse),))
    files = draft(head, stack.ws.config, [proposal]).files[proposal.branch]
    if not any(record_name(stack.ws.config, path) is None for path in files):
        raise Misfit("none of its edits is there")
    return files


def _inverse(head: Snapshot, edit: Edit) -> Iterator[Edit]:
    file = head.file(head.resolve(edit.path))
    text = file.content.decode("utf-8-sig", "replace") if file else ""
    if edit.action == "add":
        yield replace(edit, action="remove", text="", old=as_markdown(edit.text))
    elif edit.action == "remove":
        yield replace(edit, action="add", text=edit.old, old="")
    elif edit.action == "replace":
        yield from _restoring(edit, text)
    elif edit.action in ("insert", "rewrite"):
        yield replace(edit, action="rewrite", text=edit.old, old=edit.text)
    elif edit.action == "splice":
        yield replace(edit, text=edit.old, old=edit.text)
    elif edit.action == "create" and text == edit.text:
        yield Edit("delete", edit.path)


def _restoring(edit: Edit, text: str) -> Iterator[Edit]:
    """An extension may have been parted from its rule by another one; then only its own sentences go."""
    stated = {found.rule.text for found in locate_rules(text)}
    if flat(edit.old) in stated and edit.text.startswith(edit.old):
        for found in locate_rules(edit.text.removeprefix(edit.old).strip()):
            yield replace(edit, action="remove", text="", old=found.rule.text)
    else:
        yield replace(edit, text=edit.old, old=edit.text)
