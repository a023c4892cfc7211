"""A clash that the person settles in their editor. What they leave in the files becomes the proposal."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from retro.core.errors import Exit, RetroError
from retro.core.records.proposal import Edit, JudgedLesson, Proposal
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.memory.load import load_memory
from retro.memory.ownership import Ownership
from retro.proposals.branches.branch import ProposalBranch
from retro.proposals.branches.draft import Unfit, draft
from retro.proposals.branches.stack import open_stack
from retro.proposals.editing.document import Document, Misfit, differences
from retro.proposals.editing.verbatim import edits_for
from retro.proposals.planning.case import HOME_OF

Editor = Callable[[str, bytes], bytes]
"""Takes a file's path and content, and returns what the person saved."""

HINT = "<!-- retro: "
REASON = "Edited by the reviewer."


def edited_by_hand(ws: Workspace, lesson: JudgedLesson, editor: Editor) -> JudgedLesson | None:
    """Opens a copy of each file that clashes, as the base branch has it. None where nothing was changed."""
    verdict = lesson.verdict
    if verdict.target is None:
        return None
    owners = Ownership(ws, load_memory(ws, ws.base))
    clashing: dict[str, list[Rule]] = {}
    refusal = ""
    for rule in (verdict.target, *verdict.also):
        if reason := _why_not_editable(owners, rule, ws.base):
            refusal = refusal or reason
        elif clashing.keys().isdisjoint(owners.of(rule.path).copies):
            clashing.setdefault(rule.path, []).append(rule)
    if not clashing:
        raise RetroError(refusal.removesuffix("."), "Change it where it comes from, or keep both rules.")
    edits: list[Edit] = []
    for path, rules in clashing.items():
        edits += _edit_file(owners, path, rules, lesson.lesson, editor)
    if not edits:
        return None
    return replace(
        lesson,
        verdict=replace(verdict, sure=True, overruled=True, closest=(), reason=REASON),
        destination=HOME_OF.get(next(iter(clashing.values()))[0].origin, "project-rule"),
        repo=str(ws.repo.root),
        edits=owners.with_copies(edits),
        notes=tuple(filter(None, (*owners.notes(edits), refusal))),
        stalled=False,
    )


def is_edited_by_hand(lesson: JudgedLesson) -> bool:
    return bool(lesson.edits) and lesson.verdict.overruled and lesson.verdict.reason == REASON


def require_edit_can_stay(ws: Workspace, lesson: Proposal, is_changed: bool) -> None:
    """Only the person can make their edit again, for a changed lesson or for lines that have moved on."""
    if is_changed:
        hint = f"To lose that edit, make the change with `retro edit {lesson.id} --discard`."
        raise RetroError(f"{lesson.id} holds an edit that you made by hand", hint, Exit.USAGE)
    with open_stack(ws) as stack:
        try:
            draft(stack.snapshot(ws.base), ws.config, [ProposalBranch((lesson,))])
        except Unfit as problem:
            hint = f"`retro edit {lesson.id} --again --discard` drops it, so that you can make it anew."
            raise RetroError(f"Your edit for {lesson.id} no longer fits. {problem.reason}", hint) from None


def _why_not_editable(owners: Ownership, rule: Rule, base: str) -> str:
    if owners.file(rule.path) is None:
        return f"{rule.path or 'That rule'} is not a memory file on {base}."
    return owners.refusal(rule.path, rule.line, rule.end_line)


def _edit_file(
    owners: Ownership, path: str, rules: Sequence[Rule], lesson: str, editor: Editor
) -> list[Edit]:
    file = owners.file(path)
    before = Document.read(file.text.encode("utf-8", "surrogateescape") if file else b"")
    lines = list(before.lines)
    hint = f"{HINT}change the next lines to agree with this (the comment is left out): {lesson} -->"
    for line in sorted({rule.line for rule in rules}, reverse=True):
        lines.insert(line - 1, hint + before.newline)
    try:
        saved = Document.read(editor(path, before.holding(lines).content()))
    except Misfit as error:
        raise RetroError(f"The edit of {path} was not taken: {error}", "Save it as UTF-8.") from None
    if not saved.text.strip():
        return []  # as in git, an emptied file calls the edit off
    # An editor may change every line end, which is no edit.
    kept = [line.rstrip("\r\n") for line in saved.lines if not line.lstrip().startswith(HINT)]
    old = before.ended(line.rstrip("\r\n") for line in before.lines)
    return edits_for(before, path, differences(old, before.ended(kept)))
