"""When two lessons are one, and the order in which lessons deserve a review."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, reduce

from retro.core.lessons import TYPED_SOURCES
from retro.core.markdown import CODE_SPAN
from retro.core.records.lesson import AnyLesson, Lesson
from retro.core.records.session import Evidence

LEARNING_SHARE = 5  # one place in this many is kept for what went well
SEVERITIES = ("low", "medium", "high")
CONFIDENCES = ("one-shot", "shaky", "solid")
_SUBAGENT_LOG = re.compile(r"([^/\\]+)[/\\]subagents[/\\]")


def same_lesson(one: Lesson, other: Lesson) -> bool:
    """Whether they are surely one lesson. Whether other words mean the same is for a model to say.

    A model that recognises an earlier lesson gives its id. `builtin` has no say in its wording, so
    its lessons are told by the pair of names that they set against each other.
    """
    if one.id == other.id:
        return True
    if one.folder and other.folder and one.folder != other.folder:
        return False
    if plain_words(one.lesson) == plain_words(other.lesson):
        return True
    sources = {one.source, other.source}
    if "builtin" not in sources or not sources.isdisjoint(TYPED_SOURCES):
        return False
    is_pair = bool(one.prefer and (one.avoid or one.before))
    return is_pair and (one.prefer, one.avoid, one.before) == (other.prefer, other.avoid, other.before)


@lru_cache(maxsize=4096)
def plain_words(sentence: str) -> tuple[str, ...]:
    """Without letter case, code marks and the punctuation that ends a word."""
    return tuple(word.rstrip(".,;:!。") for word in sentence.replace("`", "").casefold().split())


def merge(lessons: Iterable[Lesson]) -> list[Lesson]:
    """The first wording of each lesson, with its id, and the evidence of them all."""
    kept: list[Lesson] = []
    for lesson in lessons:
        for place, earlier in enumerate(kept):
            if same_lesson(earlier, lesson):
                kept[place] = unite(earlier, lesson)
                break
        else:
            kept.append(lesson)
    return kept


def join_copies(lessons: Iterable[Lesson]) -> list[Lesson]:
    """One lesson for each id. Its confidence stays the model's, which has counted the sessions already."""
    copies: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        copies.setdefault(lesson.id, []).append(lesson)
    joined = []
    for group in copies.values():
        confidence = max((copy.confidence for copy in group), key=CONFIDENCES.index)
        joined.append(replace(reduce(unite, group), confidence=confidence))
    return joined


def unite(first: AnyLesson, other: Lesson) -> AnyLesson:
    """`first` with what `other` adds. Evidence that both cite counts once, and so does its cost."""
    cited = {place_of(pointer): pointer for pointer in first.evidence}
    added = {}
    for pointer in other.evidence:
        place = place_of(pointer)
        if place not in cited:
            added[place] = pointer
        elif pointer.path and not cited[place].path:
            cited[place] = pointer  # a committed record holds no local path, and this restores it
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


def place_of(pointer: Evidence) -> tuple[str, int, str]:
    """A fork repeats a record under a new session and line, but keeps its id and time."""
    if pointer.record and pointer.time:
        return pointer.time, 0, pointer.record
    return pointer.session, pointer.line, pointer.record


def session_count(evidence: Iterable[Evidence]) -> int:
    """A subagent whose log is filed under its parent's counts with that parent."""
    sessions = set()
    for pointer in evidence:
        parent = _SUBAGENT_LOG.search(pointer.path)
        sessions.add(parent[1] if parent else pointer.session)
    return len(sessions)


def strength(lesson: Lesson) -> tuple[int, bool, int]:
    """The sessions behind it; then a model's or a person's wording before `builtin`'s; then severity."""
    return session_count(lesson.evidence), lesson.source != "builtin", SEVERITIES.index(lesson.severity)


def rank_key(lesson: Lesson) -> tuple[float, ...]:
    """Sorts the best first. Confidence, repeats and cost settle what `strength` leaves open."""
    minutes = lesson.cost.seconds / 60 + lesson.cost.calls / 4
    rest = (
        CONFIDENCES.index(lesson.confidence)
        + 0.6 * math.log2(max(len(lesson.evidence), 1))
        + min(0.4 * math.log2(1 + max(minutes, 0)), 0.9)
    )
    return (lesson.basis == "hypothesis", *(-value for value in strength(lesson)), -rest)


def other_project_penalty(lesson: Lesson) -> int:
    """0 for this project's lesson, 1 for another's, and 2 where that is also minor or names a path."""
    if not lesson.elsewhere:
        return 0
    names_a_path = any("/" in span for span in CODE_SPAN.findall(lesson.lesson))
    return 2 if names_a_path or lesson.severity == "low" else 1


def rank(lessons: Iterable[Lesson], places: int) -> list[Lesson]:
    """All of them, best first. Among the first `places`, one in five is kept for a learning."""
    ordered = sorted(lessons, key=lambda lesson: (rank_key(lesson), lesson.id))
    learnings = [
        place for place, lesson in enumerate(ordered) if lesson.learning and lesson.basis == "checked"
    ]
    reserved = learnings[: max(places, 0) // LEARNING_SHARE]
    others = [place for place in range(len(ordered)) if place not in reserved]
    free = max(places - len(reserved), 0)
    return [ordered[place] for place in (*sorted(reserved + others[:free]), *others[free:])]
