"""A proposal: the lessons on one branch, and whatever a person changed there by hand."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pygit2

from retro.core.records.lesson import Lesson
from retro.proposals.message import SHARED_TRAILER
from retro.proposals.store import Entry
from retro.proposals.survey import PREFIX
from retro.proposals.trees import Files, Snapshot

MOST_OWN_COMMITS = 200


class HandWork(NamedTuple):
    """A branch as a person left it. It stands in for the edits of its lessons."""

    lessons: frozenset[str]
    before: Files
    after: Files
    message: str


@dataclass(frozen=True)
class Proposal:
    lessons: tuple[Lesson, ...]
    tip: str = ""  # of its branch, if it has one
    start: str = ""  # the commit that the branch was built on
    current: bool = False  # the branch holds what the lessons say, and nothing else rides along
    pinned: bool = False  # the branch may not move
    hand: tuple[HandWork, ...] = ()

    @property
    def branch(self) -> str:
        return PREFIX + self.lessons[0].id

    @property
    def editing(self) -> list[Lesson]:
        """The lessons whose edits retro applies; one that replaces a rule goes before one that extends it."""
        lessons = [x for x in self.lessons if not any(x.id in work.lessons for work in self.hand)]
        return sorted(lessons, key=lambda x: not (x.verdict and x.verdict.tag == "CONFLICTS"))


def united(proposals: Sequence[Proposal]) -> Proposal:
    """One that has a branch already gives its name to the whole."""
    ordered = sorted(proposals, key=lambda proposal: not proposal.tip)
    lessons = tuple(lesson for proposal in ordered for lesson in proposal.lessons)
    hand = tuple(work for proposal in ordered for work in proposal.hand)
    return Proposal(lessons, ordered[0].tip, hand=hand)


def fingerprint(lessons: Iterable[Lesson]) -> str:
    """Changes when a branch must be rebuilt. More evidence alone moves no branch."""
    said = [(x.id, x.lesson, x.why, x.destination, x.edits, x.verdict and x.verdict.tag) for x in lessons]
    return hashlib.sha256(ascii(sorted(map(ascii, said))).encode()).hexdigest()[:16]


def read_proposal(base: Snapshot, entries: Sequence[Entry], branch: str, tip: str) -> Proposal:
    """The proposal on an existing branch."""
    entries = sorted(entries, key=lambda entry: PREFIX + entry.lesson.id != branch)
    lessons = tuple(entry.lesson for entry in entries)
    fork = ancestor(base, tip, base.commit)
    start = ancestor(base, tip, base.commit, *filter(None, [entries[0].built_on]))
    built_from = next((entry.commits[tip] for entry in entries if tip in entry.commits), None)
    in_place = start == fork and PREFIX + lessons[0].id == branch
    if built_from is not None:
        return Proposal(lessons, tip, start, current=in_place and built_from == fingerprint(lessons))
    before, after = base.at(start or tip), base.at(tip)
    paths = before.changed_in(after)
    names = frozenset(lesson.id for lesson in lessons)
    work = HandWork(names, before.files(paths), after.files(paths), _messages(base, start, tip))
    return Proposal(lessons, tip, start, current=in_place, hand=(work,))


def ancestor(base: Snapshot, commit: str, *others: str) -> str:
    """The merge base of `commit` and a merge of the others; empty where there is none."""
    held = [other for other in others if other in base.objects]
    return str(base.objects.merge_base_many([pygit2.Oid(hex=one) for one in (commit, *held)]) or "")


def _messages(base: Snapshot, start: str, tip: str) -> str:
    order = pygit2.enums.SortMode.TOPOLOGICAL | pygit2.enums.SortMode.REVERSE
    walk = base.objects.walk(tip, order)
    walk.hide(start or tip)
    messages = [c.raw_message.decode("utf-8", "replace").strip() for c in walk if len(c.parent_ids) == 1]
    return "\n\n".join([text for text in messages if SHARED_TRAILER not in text][:MOST_OWN_COMMITS]) + "\n"
