"""Write lessons as branches, each in the repository that owns its files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.lessons import ID_PATTERN
from retro.core.records.proposal import JudgedLesson, Proposal, with_status
from retro.core.workspace import Workspace
from retro.guard.own import Hit, check_own, remember_own
from retro.proposals import ledger
from retro.proposals.branches.branch import ProposalBranch, fingerprint
from retro.proposals.branches.commits import message_of
from retro.proposals.branches.draft import Unfit, draft
from retro.proposals.branches.layout import Layout
from retro.proposals.branches.rebase import change_on, proposals_of, texts_of
from retro.proposals.branches.snapshot import Snapshot
from retro.proposals.branches.stack import Stack, open_stack
from retro.proposals.ledger import store
from retro.proposals.ledger.records import REJECTED
from retro.proposals.ledger.store import Entry

STOPPED_BY_GUARD = "The guard stopped it; reword it."
CROWDED = "Its place is held by a proposal that is checked out, so it waits."


class Proposed(NamedTuple):
    lessons: list[Proposal]
    blocked: list[tuple[Proposal, list[Hit]]]


def propose(
    ws: Workspace, lessons: Sequence[JudgedLesson], discard: bool = False, sign: bool = True
) -> Proposed:
    """Give each lesson a branch, or rebuild the one that it has. `discard` lets hand-made changes go.

    A lesson with no edit to make, or one that does not fit, comes back `reported`, with a note.
    """
    owners: dict[Path, tuple[Workspace, list[Proposal]]] = {}
    for lesson in lessons:
        owner = ledger.repository_of(ws, lesson) if needs_branch(lesson) else ws
        owners.setdefault(owner.repo.common_dir, (owner, []))[1].append(with_status(lesson, "reported"))
    for owner, _ in owners.values():
        owner.repo.require_ready()
    done = Proposed([], [])
    for owner, group in owners.values():
        with open_stack(owner) as stack:
            written = _Writer(ws, stack, discard).write(group, sign)
        _forget_elsewhere(ws, owner, {lesson.id for lesson in written.lessons})
        done.lessons.extend(written.lessons)
        done.blocked.extend(written.blocked)
    order = [lesson.id for lesson in lessons]
    return done._replace(lessons=sorted(done.lessons, key=lambda lesson: order.index(lesson.id)))


def needs_branch(lesson: JudgedLesson) -> bool:
    return bool(lesson.edits) and lesson.basis == "checked"


class _Writer:
    def __init__(self, origin: Workspace, stack: Stack, discard: bool) -> None:
        self.origin = origin
        self.stack = stack
        self.ws = stack.ws
        self.discard = discard
        self.new: list[str] = []
        self.revised: list[str] = []

    def write(self, lessons: Sequence[Proposal], sign: bool) -> Proposed:
        unique = {lesson.id: replace(lesson, teammate=None) for lesson in lessons}
        blocked = []
        for lesson in unique.values():
            if hits := self.admit(lesson):
                blocked.append((lesson, hits))
        if self.ws.repo.common_dir != self.origin.repo.common_dir:
            store.add_other_roots(self.ws.user, [self.ws.repo.root])
        self.note_failures(self.stack.rebuild(self.new, required=self.revised, sign=sign))
        stopped = {lesson.id for lesson, _ in blocked}
        entries = [self.stack.entries[name] for name in unique if name not in stopped]
        return Proposed([ledger.in_repository(self.ws, entry.lesson) for entry in entries], blocked)

    def admit(self, lesson: Proposal) -> list[Hit]:
        """Enter the lesson, unless the guard finds something in it."""
        if not ID_PATTERN.fullmatch(lesson.id):
            raise RetroError(
                f"`{lesson.id}` is not a lesson's id", "Make the lesson again with `retro learn`."
            )
        stack = self.stack
        old = stack.entries.get(lesson.id) or Entry(lesson)
        name = self.ws.config.base or (old.base if old.lesson.branch else stack.survey.default_base)
        base = stack.snapshot(name)
        here = {record for commit in stack.survey.targets(name) for record in stack.survey.records(commit)}
        if lesson.id in here and old.lesson.status != "undone":
            stack.entries[lesson.id] = old.becomes("accepted")
            return []
        if needs_branch(lesson) and (hits := self.guard_hits(base, lesson)):
            return hits
        if old.lesson.branch:
            self.release_if_changed(old, lesson)
        commits = stack.entries[lesson.id].commits if lesson.id in stack.entries else {}
        origin = str(self.origin.repo.common_dir)
        entry = Entry(
            lesson, base=name, commits=commits, origin=origin, overrules=REJECTED + lesson.id in here
        )
        stack.entries[lesson.id] = self.staged(entry, old)
        return []

    def staged(self, entry: Entry, old: Entry) -> Entry:
        if not needs_branch(entry.lesson):
            return entry.becomes("reported")
        if old.lesson.branch:
            self.revised.append(entry.lesson.id)
            return replace(entry, since=old.since, built_on=old.built_on).becomes("open", old.lesson.branch)
        self.new.append(entry.lesson.id)
        return entry.becomes("waiting")

    def release_if_changed(self, old: Entry, lesson: Proposal) -> None:
        if fingerprint([old.lesson]) != fingerprint([lesson]):
            _require_movable(self.stack, lesson.id, self.discard)
            self.stack.release_branch(lesson.id)

    def guard_hits(self, base: Snapshot, lesson: Proposal) -> list[Hit]:
        alone = ProposalBranch((lesson,))
        try:
            files = draft(base, self.ws.config, [alone]).files[alone.branch]
        except Unfit:
            return []  # the layout finds the same, and writes nothing
        texts = texts_of(files, message_of(self.ws, alone))
        transcripts = list(dict.fromkeys(Path(cited.path) for cited in lesson.evidence if cited.path))
        if hits := check_own(self.ws, texts, transcripts):
            return hits
        remember_own(self.ws, texts)
        return []

    def note_failures(self, layout: Layout) -> None:
        self.stack.warn(layout)
        failed = {name: f"It cannot be applied: {reason}" for name, reason in layout.unfit.items()}
        notes = dict.fromkeys(layout.crowded, CROWDED) | failed
        for name, note in notes.items():
            if name not in self.new:
                continue
            entry = self.stack.entries[name]
            lesson = replace(entry.lesson, status="waiting", branch=None, notes=(note,))
            if name in failed:
                lesson = replace(lesson, status="reported", edits=())
            self.stack.entries[name] = replace(entry, lesson=lesson, commits={})
            self.ws.notify(f"{name}: {note}")
        if failed or layout.crowded:
            self.stack.save()


def _require_movable(stack: Stack, name: str, discard: bool) -> None:
    branch = stack.entries[name].lesson.branch if name in stack.entries else None
    if branch in stack.pinned:
        raise RetroError(
            f"{branch} is checked out, so it cannot be rebuilt", "Switch to another branch first."
        )
    if branch and not discard and stack.proposal_on(branch).hand:
        hint = "Change it there with git, or add --discard to lose those changes."
        raise RetroError(f"{branch} holds changes made by hand", hint, Exit.USAGE)


def _forget_elsewhere(ws: Workspace, owner: Workspace, names: set[str]) -> None:
    """A lesson that has moved to another repository leaves no branch or entry in its last one."""
    for other in (ws, *ledger.other_repositories(ws)):
        if other.repo.common_dir == owner.repo.common_dir or not names & set(store.read(other.repo)):
            continue
        with open_stack(other) as stack:
            left = [name for name in names & set(stack.entries) if _has_left(ws, other, stack.entries[name])]
            for name in left:
                stack.release_branch(name)
                stack.entries[name] = stack.entries[name].becomes("rejected")
            stack.rebuild()
            for name in left:
                del stack.entries[name]
            stack.save()


def _has_left(ws: Workspace, keeper: Workspace, entry: Entry) -> bool:
    return entry.lesson.status != "accepted" and (keeper is ws or ledger.concerns(ws, entry))


def rebuild_on(ws: Workspace, lessons: Iterable[Proposal], onto: str, sign: bool = True) -> str:
    """One commit for each proposal, in a chain on `onto`. No ref moves."""
    ws.repo.require_ready()
    with open_stack(ws) as stack:
        tip = stack.snapshot(onto)
        for proposal in proposals_of(stack, list(lessons)):
            files = change_on(stack, proposal, tip)
            tip = stack.author.commit(tip, files, message_of(ws, proposal), sign) if files else tip
        return tip.commit
