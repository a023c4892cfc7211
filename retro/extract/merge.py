"""One lesson for several wordings, and the order in which lessons deserve a review."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.records.session import Evidence
from retro.extract.words import stems

ALIKE = 0.75  # the share of stems that two wordings must have in common
LEARNING_SHARE = 5  # one place in this many is kept for what went well
SEVERITIES = ("low", "medium", "high")
CONFIDENCES = ("shaky", "one-shot", "solid")

# What follows such a word, up to the end of its clause, is what the lesson is against.
_AGAINST = re.compile(
    r"\b(?:do not|don't|never|not|no|avoid|stop|without|instead of|rather than|nicht|nie|niemals|kein\w*"
    r"|statt|nunca|não|en (?:vez|lugar) de|em vez de)\b|不要|不用|而不是|而非|禁止|别|別",
    re.IGNORECASE,
)
# Japanese and Korean negate at the end of the clause, and German can.
_AGAINST_AT_END = re.compile(r"(?:ではなく|ない(?:こと)?|대신|지 않는다|지 마\w*|nicht)$")
_CLAUSE_END = re.compile(r"[;:,]\s|[，；。、]|\.(?:\s|$)|(?<=ではなく)|(?<=대신)")
_ORDER = re.compile(
    r"\b(before|after|bevor|vor|nach|antes|después|depois)\b|(前|后|後|전에|후에)", re.IGNORECASE
)
_SUBAGENT_LOG = re.compile(r"([^/\\]+)[/\\]subagents[/\\]")


class Gist(NamedTuple):
    """A sentence as the stems that it asks for, those that it forbids, and any order between them."""

    wanted: frozenset[str]
    unwanted: frozenset[str]
    anchor: frozenset[str]  # a "before" or "after", with the step that it refers to


def gist_of(sentence: str) -> Gist:
    wanted: set[str] = set()
    unwanted: set[str] = set()
    plain = re.sub(r"(?i)\b(prefer .+?) over ", r"\1, not ", sentence.replace("’", "'"))
    for clause in _CLAUSE_END.split(plain):
        if ending := _AGAINST_AT_END.search(clause.strip()):
            unwanted.update(stems(clause.strip()[: ending.start()]))
            continue
        ahead, *behind = _AGAINST.split(clause)
        wanted.update(stems(ahead))
        unwanted.update(stems(" ".join(behind)))
    return Gist(frozenset(wanted), frozenset(unwanted), frozenset(_anchor(sentence)))


def _anchor(sentence: str) -> list[str]:
    """The step that a "before" or "after" belongs to: behind the word, or in Asian languages ahead of it."""
    for clause in _CLAUSE_END.split(sentence):
        if order := _ORDER.search(clause):
            return stems(clause[order.start() :] if order[1] else clause[: order.end()])
    return []


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Wordings may differ by a stem that one adds, but not by one stem put in the place of another."""
    if not (one <= other or other <= one) or any(word.isdigit() for word in one ^ other):
        return False
    return len(one & other) >= ALIKE * len(one | other)


def says_the_same(one: Gist, other: Gist, *, in_part: bool = True) -> bool:
    """With `in_part`, "use pnpm" and "never npm" each say the same as "use pnpm, not npm"."""
    sides = [(one.wanted, other.wanted), (one.unwanted, other.unwanted)]
    shared = [pair for pair in sides if all(pair)] if in_part else sides
    return bool(shared) and _alike(one.anchor, other.anchor) and all(_alike(*pair) for pair in shared)


def _same_lesson(kept: Lesson, kept_gist: Gist, lesson: Lesson, gist: Gist) -> bool:
    if kept.folder and lesson.folder and kept.folder != lesson.folder:
        return False
    # What a person typed out is meant in full, so half a match must not swallow it.
    return says_the_same(kept_gist, gist, in_part=lesson.source != "learn")


def merge(lessons: Iterable[Lesson]) -> list[Lesson]:
    """The first wording of each lesson, with its id, and the evidence of them all."""
    kept: list[tuple[Lesson, Gist]] = []
    by_id: dict[str, int] = {}
    by_stem: defaultdict[str, set[int]] = defaultdict(set)
    for lesson in lessons:
        gist = gist_of(lesson.lesson)
        words = gist.wanted | gist.unwanted
        place = by_id.get(lesson.id)
        if place is None:
            near = sorted(set().union(*(by_stem[word] for word in words)))
            place = next((at for at in near if _same_lesson(*kept[at], lesson, gist)), None)
        if place is None:
            place = len(kept)
            kept.append((lesson, gist))
            for word in words:
                by_stem[word].add(place)
        else:
            kept[place] = (unite(kept[place][0], lesson), kept[place][1])
        by_id[lesson.id] = place
    return [lesson for lesson, _ in kept]


def unite(first: Lesson, other: Lesson) -> Lesson:
    """`first` with what `other` adds. Evidence that both cite counts once, and so does its cost."""
    cited = {place_of(at): at for at in first.evidence}
    added = {place_of(at): at for at in other.evidence if place_of(at) not in cited}
    # A record holds no local path, so a fresh sighting of the same place restores it.
    pathless = {place for place, at in cited.items() if not at.path}
    cited |= {place_of(at): at for at in other.evidence if at.path and place_of(at) in pathless}
    evidence = (*cited.values(), *added.values())
    if len(added) == len(other.evidence):
        cost = first.cost + other.cost
    else:
        cost = max(first.cost, other.cost, key=lambda spent: spent.seconds)
    confidence = max(first.confidence, other.confidence, key=CONFIDENCES.index)
    if first.basis == "checked" and session_count(evidence) > 1:
        confidence = "solid"
    elsewhere = bool(first.project and other.project) and first.project != other.project
    return replace(
        first,
        evidence=evidence,
        cost=cost,
        confidence=confidence,
        severity=max(first.severity, other.severity, key=SEVERITIES.index),
        untrusted=first.untrusted and other.untrusted,
        project="" if elsewhere else first.project,
    )


def place_of(at: Evidence) -> tuple[str, int, str]:
    """A fork repeats a record under a new session and line, but keeps its id and time."""
    return (at.time, 0, at.record) if at.record and at.time else (at.session, at.line, at.record)


def session_count(evidence: Iterable[Evidence]) -> int:
    """A subagent whose log is filed under its parent's counts with that parent."""
    parents = ((_SUBAGENT_LOG.search(at.path), at) for at in evidence)
    return len({parent[1] if parent else at.session for parent, at in parents})


def weight(lesson: Lesson) -> float:
    """Each doubling of the sessions counts as much as a step in severity; cost settles close calls."""
    sessions = session_count(lesson.evidence)
    minutes = lesson.cost.seconds / 60 + lesson.cost.calls / 4
    return (
        2 * math.log2(max(sessions, 1))
        + 2 * SEVERITIES.index(lesson.severity)
        + 0.5 * CONFIDENCES.index(lesson.confidence)
        + 0.3 * math.log2(max(len(lesson.evidence), 1))
        + min(0.2 * math.log2(1 + max(minutes, 0)), 1)
        - 2 * (lesson.basis == "hypothesis")
    )


def remoteness(lesson: Lesson) -> int:
    """Another project's way of working may hold here too; its paths and its small points seldom do."""
    is_local = lesson.severity == "low" or any("/" in span for span in lesson.lesson.split("`")[1::2])
    return 1 + is_local if lesson.elsewhere else 0


def rank(lessons: Iterable[Lesson], places: int) -> list[Lesson]:
    """All of them, best first. Among the first `places`, one in five is kept for a learning."""
    ordered = sorted(lessons, key=lambda lesson: (-weight(lesson), lesson.id))
    learnings = [at for at, lesson in enumerate(ordered) if lesson.learning and lesson.basis == "checked"]
    reserved = learnings[: max(places, 0) // LEARNING_SHARE]
    others = [at for at in range(len(ordered)) if at not in reserved]
    free = max(places - len(reserved), 0)
    return [ordered[at] for at in (*sorted(reserved + others[:free]), *others[free:])]
