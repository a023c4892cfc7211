"""Decide which branches stay and what the others hold, so that all merge in any order.

Proposals that share no file cannot conflict, so each cluster is laid out alone: first around the
branches that may stay, then afresh. Every pair is trial-merged, and two that cannot be parted are united.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from retro.core.config.schema import Config
from retro.proposals.branches.branch import ProposalBranch, join_branches
from retro.proposals.branches.draft import Draft, Unfit, draft, paths_of
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.branches.trial_merge import Trial
from retro.proposals.editing.placement import Collision, NoRoom


class Batch(NamedTuple):
    proposals: list[ProposalBranch]
    draft: Draft


@dataclass
class Layout:
    kept: list[ProposalBranch] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    unfit: dict[str, str] = field(default_factory=dict)  # by lesson: why it could not be built
    crowded: set[str] = field(default_factory=set)  # lessons whose place a checked-out branch holds
    conflicting: list[ProposalBranch] = field(default_factory=list)  # kept, though they do not merge

    def add(self, other: "Layout") -> None:
        self.kept += other.kept
        self.batches += other.batches
        self.unfit |= other.unfit
        self.crowded |= other.crowded
        self.conflicting += other.conflicting


class _Side(NamedTuple):
    """A branch, real or planned, as versions of its cluster's files."""

    proposal: ProposalBranch
    tip: str  # empty while it is only planned
    fork: Files
    files: Files
    merged: Files  # the base, once this alone is merged
    parent: Files  # of a planned one


def lay_out(base: Snapshot, config: Config, trial: Trial, proposals: Sequence[ProposalBranch]) -> Layout:
    layout = Layout()
    for paths, members in _clusters(base, proposals):
        _Cluster(base, config, trial, paths, layout).arrange(members)
    return layout


def _clusters(
    base: Snapshot, proposals: Sequence[ProposalBranch]
) -> list[tuple[set[str], list[ProposalBranch]]]:
    clusters: list[tuple[set[str], list[ProposalBranch]]] = []
    for proposal in proposals:
        paths = paths_of(base, proposal)
        if proposal.start:
            paths.update(base.at(proposal.start).changed_in(base.at(proposal.tip)))
        joined = [cluster for cluster in clusters if cluster[0] & paths]
        members = [*(member for _, others in joined for member in others), proposal]
        clusters = [cluster for cluster in clusters if not cluster[0] & paths]
        clusters.append((paths.union(*(theirs for theirs, _ in joined)), members))
    return clusters


class _Cluster:
    def __init__(self, base: Snapshot, config: Config, trial: Trial, paths: set[str], layout: Layout) -> None:
        self.base = base
        self.config = config
        self.trial = trial
        self.paths = paths
        self.layout = layout
        self.files = base.files(paths)

    def arrange(self, proposals: list[ProposalBranch]) -> None:
        mergeable = self.mergeable_sides(proposals)
        if not self.keep_and_fill(proposals, mergeable):
            self.lay_out_anew(proposals, [side for side in mergeable if side.proposal.pinned])

    def mergeable_sides(self, proposals: list[ProposalBranch]) -> list[_Side]:
        """The branches that can stay: they merge with the base and with one another."""
        sides: list[_Side] = []
        for proposal in sorted(proposals, key=lambda proposal: not proposal.pinned):
            side = self.existing(proposal) if proposal.current or proposal.pinned else None
            if side and all(self.compatible(side, other) for other in sides):
                sides.append(side)
        return sides

    def existing(self, proposal: ProposalBranch) -> _Side | None:
        fork = self.base.fork_of(proposal.tip)
        if not fork:
            return None
        old, files = self.base.at(fork).files(self.paths), self.base.at(proposal.tip).files(self.paths)
        merged = self.trial.merge(old, self.files, files)
        return None if merged is None else _Side(proposal, proposal.tip, old, files, merged, old)

    def compatible(self, one: _Side, other: _Side) -> bool:
        return self.merges_after(one, other) and self.merges_after(other, one)

    def merges_after(self, first: _Side, second: _Side) -> bool:
        if first.tip and second.tip:
            old = self.base.at(self.base.fork_after_merging(first.tip, second.tip)).files(self.paths)
        else:
            siblings = not (first.tip or second.tip) and first.parent == second.parent
            old = second.parent if siblings else second.fork
        return self.trial.merge(old, first.merged, second.files) is not None

    def keep_and_fill(self, proposals: list[ProposalBranch], staying: list[_Side]) -> bool:
        """Fit the rest into free gaps around the branches that can stay, if that needs no anchor."""
        stay = [side.proposal for side in staying]
        moving = [proposal for proposal in proposals if proposal not in stay and not proposal.pinned]
        try:
            batch = self.batch(moving, staying)
        except (Collision, NoRoom, Unfit):
            return False
        if batch.draft.shared and staying:
            return False
        self.add_to_layout([proposal for proposal in proposals if proposal not in moving], staying, batch)
        return True

    def lay_out_anew(self, proposals: list[ProposalBranch], staying: list[_Side]) -> None:
        stay = [proposal for proposal in proposals if proposal.pinned]
        moving = [
            part for proposal in proposals if not proposal.pinned for part in _one_for_each_lesson(proposal)
        ]
        while True:
            try:
                self.add_to_layout(stay, staying, self.batch(moving, staying))
                return
            except Collision as collision:
                pair = [proposal for proposal in moving if proposal.branch in collision.owners]
                moving = _swapped(_swapped(moving, pair[1], None), pair[0], join_branches(pair))
            except (NoRoom, Unfit) as problem:
                # Start again without it: the others may not have to move after all.
                self.arrange(self.without(proposals, self.record_failure(problem, moving)))
                return

    def record_failure(self, problem: NoRoom | Unfit, moving: list[ProposalBranch]) -> str:
        if isinstance(problem, Unfit):
            self.layout.unfit[problem.lesson.id] = problem.reason
            return problem.lesson.id
        crowded = next(proposal for proposal in moving if proposal.branch == problem.owner).lessons[-1]
        self.layout.crowded.add(crowded.id)
        return crowded.id

    def without(self, proposals: list[ProposalBranch], name: str) -> list[ProposalBranch]:
        """A lesson that cannot be built keeps the branch that it has, or goes without."""
        found = next(proposal for proposal in proposals if name in proposal.names)
        if found.tip:
            return _swapped(proposals, found, replace(found, pinned=True))
        rest = replace(found, lessons=tuple(lesson for lesson in found.lessons if lesson.id != name))
        return _swapped(proposals, found, rest if rest.lessons else None)

    def batch(self, moving: list[ProposalBranch], staying: list[_Side]) -> Batch:
        drafted = draft(self.base, self.config, moving, [side.merged for side in staying])
        planned = [self.planned(proposal, drafted) for proposal in moving]
        for side in planned:
            if not all(self.compatible(side, other) for other in staying):
                raise NoRoom(side.proposal.branch)
        for one, other in combinations(planned, 2):
            if not self.merges_after(one, other):
                raise Collision(one.proposal.branch, other.proposal.branch)
        return Batch(moving, drafted)

    def planned(self, proposal: ProposalBranch, drafted: Draft) -> _Side:
        parent = self.files | drafted.shared
        files = {path: drafted.files[proposal.branch].get(path, parent[path]) for path in self.paths}
        return _Side(proposal, "", self.files, files, files, parent)

    def split(self, batch: Batch, staying: list[_Side]) -> list[Batch]:
        """Only those that need the shared commit get it, so that no other diff shows its lines."""
        if not batch.draft.shared:
            return [batch]
        sides = {proposal.branch: self.planned(proposal, batch.draft) for proposal in batch.proposals}
        apart: dict[str, Files] = {}
        for branch, side in sides.items():
            own = self.trial.merge(side.parent, self.files, side.files)
            if own is None:
                continue
            alone = side._replace(files=own, merged=own, parent=self.files)
            others = [other for other in (*staying, *sides.values()) if other is not side]
            if all(self.compatible(alone, other) for other in others):
                sides[branch], files = alone, batch.draft.files[branch] | own
                apart[branch] = {path: file for path, file in files.items() if file != self.base.file(path)}
        sharing = [proposal for proposal in batch.proposals if proposal.branch not in apart]
        if not apart or not sharing:  # a commit that none needs is there to clear unused anchors
            return [batch]
        rest = [proposal for proposal in batch.proposals if proposal.branch in apart]
        return [Batch(sharing, batch.draft), Batch(rest, Draft({}, apart))]

    def add_to_layout(self, kept: list[ProposalBranch], mergeable: list[_Side], batch: Batch) -> None:
        self.layout.kept += kept
        for proposal in kept:
            if all(side.proposal is not proposal for side in mergeable):
                self.layout.conflicting.append(proposal)
        if batch.proposals:
            self.layout.batches += self.split(batch, mergeable)


def _swapped(
    proposals: list[ProposalBranch], old: ProposalBranch, new: ProposalBranch | None
) -> list[ProposalBranch]:
    """With `new` in the place of `old`; None takes it out."""
    return list(filter(None, (new if proposal is old else proposal for proposal in proposals)))


def _one_for_each_lesson(proposal: ProposalBranch) -> list[ProposalBranch]:
    """Lessons that once had to share a branch may not have to now."""
    if proposal.hand:
        return [proposal]
    first, *rest = proposal.lessons
    return [replace(proposal, lessons=(first,)), *(ProposalBranch((lesson,)) for lesson in rest)]
