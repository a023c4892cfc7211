"""One proposal's change on another commit, with no anchor or other proposal riding along."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.errors import Exit, RetroError
from retro.core.git.database import FILE
from retro.core.records.proposal import Proposal, Teammate
from retro.core.workspace import Workspace
from retro.guard.own import check_own
from retro.proposals.branches.branch import HandWork, ProposalBranch, read_work
from retro.proposals.branches.draft import Unfit, draft, paths_of, records
from retro.proposals.branches.snapshot import File, Files, Snapshot, is_editable
from retro.proposals.branches.stack import Stack
from retro.proposals.editing.document import ANCHOR, Document, is_markdown
from retro.proposals.ledger.records import record_name


def proposals_of(stack: Stack, lessons: Sequence[Proposal]) -> list[ProposalBranch]:
    """The lessons by branch. One that shares a branch comes alone, unless that was changed by hand."""
    found = _of_teammates(stack, [lesson for lesson in lessons if lesson.teammate])
    lessons = [lesson for lesson in lessons if not lesson.teammate]
    wanted = {lesson.id for lesson in lessons}
    branches = []
    for lesson in lessons:
        entry = stack.entries.get(lesson.id)
        if entry is None or entry.lesson.branch is None:
            raise RetroError(f"{lesson.id} is not an open proposal", "`retro list` shows those that are.")
        branches.append(entry.lesson.branch)
    for branch in dict.fromkeys(branches):
        proposal = stack.proposal_on(branch)
        chosen = tuple(lesson for lesson in proposal.lessons if lesson.id in wanted)
        if proposal.hand and chosen != proposal.lessons:
            names = " ".join(proposal.names)
            raise RetroError(
                f"{branch} was changed by hand, so its lessons go together", f"Name them all: {names}"
            )
        found.append(proposal if chosen == proposal.lessons else ProposalBranch(chosen))
    return found


def _of_teammates(stack: Stack, lessons: Sequence[Proposal]) -> list[ProposalBranch]:
    """Oldest first, because a later commit of one branch may add to what an earlier one made."""
    groups: dict[Teammate, list[Proposal]] = {}
    for lesson in lessons:
        if lesson.teammate:
            groups.setdefault(lesson.teammate, []).append(lesson)
    base = stack.snapshot(stack.survey.default_base)
    proposals = []
    for teammate in sorted(groups, key=lambda one: len(stack.objects.commits_ahead(one.tip, base.commit))):
        work = read_work(base, groups[teammate], teammate.start, teammate.tip)
        _require_only_memory(stack, groups[teammate][0], work)
        proposals.append(ProposalBranch(tuple(groups[teammate]), hand=(work,)))
    return proposals


def _require_only_memory(stack: Stack, lesson: Proposal, work: HandWork) -> None:
    """Accepting runs the person's hooks, so someone else's commit may bring no hook, program or setting."""
    config = stack.ws.config
    for path, file in work.after.items():
        record = record_name(config, path)
        is_check = path.startswith(f"{config.memory_dir}/checks/") and path.endswith(".yaml")
        is_text = all(version.mode == FILE for version in (file, work.before[path]) if version)
        if record and file and record not in work.lessons:
            problem = f"{lesson.id} comes in one change with {record}"
        elif not (is_text and is_editable(path) and (is_markdown(path) or is_check)):
            problem = f"{lesson.id} also changes {path}, which is not a memory file"
        else:
            continue
        raise RetroError(
            problem, f"Review {lesson.branch} as you would code, and merge it with git or the forge."
        )


def change_on(stack: Stack, proposal: ProposalBranch, onto: Snapshot) -> Files:
    try:
        files = _as_reviewed(stack, proposal, onto)
        if files is None:
            files = draft(onto, stack.ws.config, [proposal]).files[proposal.branch]
    except Unfit as problem:
        hint = f"`retro edit {problem.lesson.id} --again` confronts it with memory as it is now."
        if teammate := problem.lesson.teammate:
            hint = f"Pull first, or ask {teammate.name} to run `retro restack` and publish it again."
        raise RetroError(f"{problem.lesson.id} does not fit here. {problem.reason}", hint) from None
    return {path: file for path, file in files.items() if file != onto.file(path)}


def _as_reviewed(stack: Stack, proposal: ProposalBranch, onto: Snapshot) -> Files | None:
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


def _paths_of_others(stack: Stack, proposal: ProposalBranch, onto: Snapshot) -> set[str]:
    others = [lesson for lesson in stack.lessons if lesson.branch not in (None, proposal.branch)]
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
