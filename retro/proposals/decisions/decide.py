"""Accept, reject and undo."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from retro.core.errors import RetroError
from retro.core.records.proposal import Proposal, Status
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.branches.commits import decision_message, message_of
from retro.proposals.branches.draft import record_at
from retro.proposals.branches.rebase import change_on, proposals_of, require_clean
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.branches.stack import Stack, open_stack
from retro.proposals.decisions.checkout import commit_here, require_branch, require_saved
from retro.proposals.decisions.reversal import reversal
from retro.proposals.ledger.records import REJECTED, record_path
from retro.proposals.ledger.store import UNWRITTEN, Entry


def accept(
    ws: Workspace, lessons: Sequence[Proposal], each: Callable[[Proposal], None] | None = None
) -> list[Proposal]:
    """Commit each proposal on the checked-out branch of its repository.

    A failure keeps the proposals not yet accepted; `each` hears of those that were.
    """
    accepted: list[Proposal] = []

    def note(lesson: Proposal) -> None:
        accepted.append(lesson)
        if each:
            each(lesson)

    for lesson in lessons:
        _require_acceptable(lesson)
    for owner, group in ledger.group_by_repository(ws, lessons):
        with open_stack(owner) as stack:
            _accept_in(stack, group, note)
    return accepted


def _require_acceptable(lesson: Proposal) -> None:
    name = lesson.id
    if lesson.status in ("open", "accepted"):
        return
    if lesson.status in ("rejected", "undone"):
        hint = f"`retro edit {name} --again` opens it again."
        raise RetroError(f"{name} was {lesson.status}", hint)
    if lesson.basis == "hypothesis":
        hint = f"Run its check and then `retro confirm {name}`, or `retro ticket {name}`."
        raise RetroError(f"{name} is a hypothesis, and cannot be accepted unchecked", hint)
    if lesson.status == "waiting":
        raise RetroError(f"{name} waits for a free place", f"`retro edit {name} --again` opens it now.")
    hint = f"To give it one, use `retro edit {name}` with --tag or --to."
    raise RetroError(f"{name} is only reported: it has no change to merge", hint)


def _accept_in(stack: Stack, lessons: Sequence[Proposal], note: Callable[[Proposal], None]) -> None:
    ws = stack.ws
    require_branch(ws.repo)
    pending = [lesson for lesson in lessons if _entry(stack, lesson).lesson.status != "accepted"]
    proposals, head = proposals_of(stack, pending), _head(stack)
    require_saved(ws.repo, {path for proposal in proposals for path in change_on(stack, proposal, head)})
    for lesson in lessons:
        if lesson not in pending:
            if not head.file(record_path(ws.config, lesson.id)):
                ws.notify(f"{lesson.id} was accepted on another branch; merge that branch to have it here.")
            note(_decided(stack, lesson, "accepted", release=False))
    stack.save()
    try:
        for proposal in proposals:
            head = _head(stack)
            teammate = proposal.lessons[0].teammate
            author = (teammate.name, teammate.email) if teammate else None
            _commit(stack, head, change_on(stack, proposal, head), message_of(ws, proposal), author)
            for lesson in proposal.lessons:
                note(_decided(stack, lesson, "accepted"))
            stack.save()
    finally:
        if any(stack.entries[lesson.id].lesson.status == "accepted" for lesson in lessons):
            _tidy_branches(stack)


def _entry(stack: Stack, lesson: Proposal) -> Entry:
    """A lesson that only a record tells of has no entry yet."""
    entry = stack.entries.get(lesson.id)
    if entry is None or (lesson.teammate and entry.lesson.status in UNWRITTEN):
        return Entry(lesson, since=stack.survey.targets(stack.survey.default_base))
    return entry


def _head(stack: Stack) -> Snapshot:
    return stack.snapshot(stack.ws.repo.head())


def _commit(
    stack: Stack, head: Snapshot, files: Files, message: str, author: tuple[str, str] | None = None
) -> None:
    if files:
        require_clean(stack.ws, files, message)
        commit_here(stack.ws, head, files, message, author)


def _decided(stack: Stack, lesson: Proposal, status: Status, release: bool = True) -> Proposal:
    stack.entries[lesson.id] = _entry(stack, lesson)
    if release:
        stack.release_branch(lesson.id)
    stack.entries[lesson.id] = stack.entries[lesson.id].becomes(status)
    return ledger.in_repository(stack.ws, stack.entries[lesson.id].lesson)


def _tidy_branches(stack: Stack) -> None:
    """Remove decided branches, and keep the rest merging. The decision stands even if this fails."""
    try:
        stack.refresh()
        stack.warn(stack.rebuild())
    except RetroError as error:
        stack.ws.notify(f"The other proposals could not be laid out again: {error}\nRun `retro restack`.")


def reject(ws: Workspace, lessons: Sequence[Proposal], share: bool = False) -> list[Proposal]:
    """With `share`, the rejections are also committed on the checked-out branch, for the team.

    That of a teammate's proposal always is, or its author would never hear of it.
    """
    rejected = []
    for owner, group in ledger.group_by_repository(ws, lessons):
        with open_stack(owner) as stack:
            _require_rejectable(stack, group)
            known = [_entry(stack, lesson).lesson for lesson in group]
            if shared := [lesson for lesson in known if share or lesson.teammate]:
                _share(stack, shared)
            rejected += [_decided(stack, lesson, "rejected") for lesson in group]
            stack.save()
            _tidy_branches(stack)
    return rejected


def dismiss(ws: Workspace, lessons: Sequence[Proposal]) -> None:
    """Remember teammates' proposals as rejected, where the forge has told their authors already."""
    with open_stack(ws) as stack:
        for lesson in lessons:
            _decided(stack, lesson, "rejected")
        stack.save()


def _require_rejectable(stack: Stack, lessons: Sequence[Proposal]) -> None:
    known = [_entry(stack, lesson).lesson for lesson in lessons]
    for lesson in known:
        if lesson.status == "accepted":
            raise RetroError(f"{lesson.id} is accepted", f"Take it out again with `retro undo {lesson.id}`.")
    own = [lesson for lesson in known if lesson.branch and not lesson.teammate]
    for proposal in proposals_of(stack, own):
        if proposal.hand:
            stack.ws.notify(
                f"{proposal.branch} held changes made by hand; they are in commit {proposal.tip[:12]}"
            )
    for branch in sorted({lesson.branch or "" for lesson in known} & stack.pinned):
        stack.ws.notify(f"{branch} is checked out, so a later run will remove it.")


def _share(stack: Stack, lessons: Sequence[Proposal]) -> None:
    require_branch(stack.ws.repo)
    head, config = _head(stack), stack.ws.config
    files: Files = {}
    for lesson in lessons:
        if lesson.destination == "personal-rule" and lesson.repo != str(stack.ws.repo.root):
            raise RetroError(
                f"{lesson.id} is personal, and is not for a team's repository", "Leave out --share."
            )
        if not head.file(path := record_path(config, REJECTED + lesson.id)):
            files |= record_at(head, path, lesson)
    _commit(stack, head, files, decision_message(config, "Reject", lessons))


def undo(ws: Workspace, lesson: Proposal) -> Proposal:
    """Commit the removal of an accepted lesson on the checked-out branch."""
    with open_stack(ledger.repository_of(ws, lesson)) as stack:
        entry = _entry(stack, lesson)
        if entry.lesson.status not in ("accepted", "undone"):
            hint = f"To turn it down, use `retro reject {lesson.id}`."
            raise RetroError(f"{lesson.id} was never accepted, so there is nothing to undo", hint)
        if entry.lesson.status == "accepted":
            branch, head = require_branch(stack.ws.repo), _head(stack)
            if not head.file(record_path(stack.ws.config, lesson.id)):
                raise RetroError(f"{lesson.id} is not on {branch}", "Switch to the branch that holds it.")
            stack.entries[lesson.id] = replace(entry, since=entry.since or (head.commit,))
            stack.save()
            message = decision_message(stack.ws.config, "Undo", [lesson])
            commit_here(stack.ws, head, reversal(stack, head, entry.lesson), message)
        undone = _decided(stack, lesson, "undone")
        stack.save()
        _tidy_branches(stack)
        return undone
