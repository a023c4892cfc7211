"""One proposal's change on another commit, with no anchor or other proposal riding along."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Lesson
from retro.core.workspace import Workspace
from retro.guard.own import check_own
from retro.proposals.draft import Unfit, draft, paths_of, records
from retro.proposals.editing.document import ANCHOR, Document, is_markdown
from retro.proposals.proposal import Proposal
from retro.proposals.stack import Stack
from retro.proposals.trees import File, Files, Snapshot


def proposals_of(stack: Stack, lessons: Sequence[Lesson]) -> list[Proposal]:
    """The lessons by branch. One that shares a branch comes alone, unless that was changed by hand."""
    wanted, found = {lesson.id for lesson in lessons}, []
    branches = [stack.entries[x.id].lesson.branch if x.id in stack.entries else None for x in lessons]
    for lesson, branch in zip(lessons, branches, strict=True):
        if branch is None:
            raise RetroError(f"{lesson.id} is not an open proposal", "`retro list` shows those that are.")
    for branch in dict.fromkeys(filter(None, branches)):
        proposal = stack.proposal_on(branch)
        chosen = tuple(lesson for lesson in proposal.lessons if lesson.id in wanted)
        if proposal.hand and chosen != proposal.lessons:
            names = " ".join(lesson.id for lesson in proposal.lessons)
            raise RetroError(
                f"{branch} was changed by hand, so its lessons go together", f"Name them all: {names}"
            )
        found.append(proposal if chosen == proposal.lessons else Proposal(chosen))
    return found


def change_on(stack: Stack, proposal: Proposal, onto: Snapshot) -> Files:
    try:
        files = _as_reviewed(stack, proposal, onto)
        if files is None:
            files = draft(onto, stack.ws.config, [proposal]).files[proposal.branch]
    except Unfit as problem:
        hint = f"`retro edit {problem.lesson.id} --again` confronts it with memory as it is now."
        raise RetroError(f"{problem.lesson.id} does not fit here. {problem.reason}", hint) from None
    return {path: file for path, file in files.items() if file != onto.file(path)}


def _as_reviewed(stack: Stack, proposal: Proposal, onto: Snapshot) -> Files | None:
    """The branch's own lines in their own gaps, so that the other proposals need not move."""
    if proposal.hand or not proposal.current:
        return None
    if onto.objects.header(proposal.tip).parents[:1] != (proposal.start,):
        return None
    before, after = onto.at(proposal.start), onto.at(proposal.tip)
    paths = before.changed_in(after)
    merged = stack.trial.merge(before.files(paths), onto.files(paths), after.files(paths))
    if merged is None:
        return None
    in_use = _paths_of_others(stack, proposal, onto)
    tidied = {path: file if path in in_use else _without_anchors(path, file) for path, file in merged.items()}
    return tidied | records(onto, stack.ws.config, proposal)


def _paths_of_others(stack: Stack, proposal: Proposal, onto: Snapshot) -> set[str]:
    others = [e.lesson for e in stack.entries.values() if e.lesson.branch not in (None, proposal.branch)]
    return paths_of(onto, replace(proposal, lessons=tuple(others)))


def _without_anchors(path: str, file: File | None) -> File | None:
    if not file or not is_markdown(path) or not ANCHOR.search(file.content.decode("latin-1")):
        return file
    return file._replace(content=Document.read(file.content).without_anchors().content())


def texts_of(files: Files, message: str) -> dict[str, str]:
    """What the guard is to see. It looks only at what a text adds to the file of that name."""
    texts = {path: file.content.decode("utf-8-sig", "replace") for path, file in files.items() if file}
    return texts | {"commit message": message}


def require_clean(ws: Workspace, files: Files, message: str) -> None:
    """Stop before any object is written, if the guard finds something."""
    unsigned = "".join(line for line in message.splitlines(True) if not line.startswith("Signed-off-by: "))
    if hits := check_own(ws, texts_of(files, unsigned)):
        places = ", ".join(dict.fromkeys(f"{hit.path}:{hit.line} ({hit.kind})" for hit in hits))
        hint = "Reword it with `retro edit`, or reject it. Nothing was changed."
        raise RetroError(f"The guard found private text in {places}", hint, Exit.FOUND)
