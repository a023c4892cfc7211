"""The proposals on one branch, and whatever a person changed there by hand."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from retro.core.git.history import list_commits
from retro.core.records.proposal import Proposal
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.ledger.store import Entry
from retro.proposals.ledger.survey import PREFIX, SHARED_TRAILER

MOST_OWN_COMMITS = 200


class HandWork(NamedTuple):
    """A branch as a person left it. It stands in for the edits of its lessons."""

    lessons: frozenset[str]
    before: Files
    after: Files
    message: str


@dataclass(frozen=True)
class ProposalBranch:
    lessons: tuple[Proposal, ...]
    tip: str = ""  # of its branch, if it has one
    start: str = ""  # the commit that the branch was built on
    current: bool = False  # the branch holds what the lessons say, and nothing else rides along
    pinned: bool = False  # the branch may not move
    hand: tuple[HandWork, ...] = ()

    @property
    def branch(self) -> str:
        return PREFIX + self.lessons[0].id

    @property
    def names(self) -> list[str]:
        return [lesson.id for lesson in self.lessons]

    @property
    def editing(self) -> list[Proposal]:
        """The lessons whose edits retro applies; one that replaces a rule goes before one that extends it."""
        by_hand = {name for work in self.hand for name in work.lessons}
        lessons = [lesson for lesson in self.lessons if lesson.id not in by_hand]
        return sorted(lessons, key=lambda lesson: lesson.verdict.tag != "CONFLICTS")


def join_branches(proposals: Sequence[ProposalBranch]) -> ProposalBranch:
    """One that has a branch already gives its name to the whole."""
    ordered = sorted(proposals, key=lambda proposal: not proposal.tip)
    lessons = tuple(lesson for proposal in ordered for lesson in proposal.lessons)
    hand = tuple(work for proposal in ordered for work in proposal.hand)
    return ProposalBranch(lessons, ordered[0].tip, hand=hand)


def fingerprint(lessons: Iterable[Proposal]) -> str:
    """Changes when a branch must be rebuilt, which more evidence alone does not call for."""
    said = []
    for lesson in lessons:
        tag = lesson.verdict.tag
        said.append((lesson.id, lesson.lesson, lesson.why, lesson.destination, lesson.edits, tag))
    return hashlib.sha256(ascii(sorted(map(ascii, said))).encode()).hexdigest()[:16]


def read_proposal(base: Snapshot, entries: Sequence[Entry], branch: str, tip: str) -> ProposalBranch:
    """The proposal on an existing branch."""
    entries = sorted(entries, key=lambda entry: PREFIX + entry.lesson.id != branch)
    lessons = tuple(entry.lesson for entry in entries)
    fork = base.fork_of(tip)
    start = base.fork_of(tip, entries[0].built_on)
    built_from = next((entry.commits[tip] for entry in entries if tip in entry.commits), None)
    in_place = start == fork and PREFIX + lessons[0].id == branch
    if built_from is not None:
        return ProposalBranch(lessons, tip, start, current=in_place and built_from == fingerprint(lessons))
    work = read_work(base, lessons, start or tip, tip)
    return ProposalBranch(lessons, tip, start, current=in_place, hand=(work,))


def read_work(base: Snapshot, lessons: Iterable[Proposal], start: str, tip: str) -> HandWork:
    """What the commits from `start` to `tip` change, and what they say."""
    before, after = base.at(start), base.at(tip)
    paths = before.changed_in(after)
    commits = list_commits(base.objects.repo, [tip], [start], merges=False, oldest_first=True)
    messages = [commit.message.strip() for commit in commits if SHARED_TRAILER not in commit.message]
    message = "\n\n".join(messages[:MOST_OWN_COMMITS]) + "\n"
    names = frozenset(lesson.id for lesson in lessons)
    return HandWork(names, before.files(paths), after.files(paths), message)
