"""Why a mistake happened: what memory said when the session ran, and what of it was loaded."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from retro.core.records.proposal import Cause, JudgedLesson
from retro.core.records.rule import Rule
from retro.core.records.session import Evidence, Session
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.memory.exposure import Exposure, Scene, commit_at_start
from retro.memory.files import Memory, is_outside
from retro.memory.load import load_memory
from retro.memory.personal import shown
from retro.memory.skills import skills_in

MOST_SESSIONS = 5  # the newest are examined
STRONGEST_FIRST = ("loaded", "not-loaded", "absent")

SAME_RULE_OVERLAP = 0.7
# A rewording keeps these; a change of meaning seldom does.
SPECIFICS = re.compile(r"`[^`]+`|\d+|\b(?:not|never|no|avoid)\b|n't\b", re.IGNORECASE)


def explain(ws: Workspace, lesson: JudgedLesson, sessions: Mapping[str, Session]) -> JudgedLesson:
    cause, reason = _cause(ws._replace(notify=lambda message: None), lesson, sessions)
    return replace(lesson, cause=cause, cause_reason=reason)


def _cause(ws: Workspace, lesson: JudgedLesson, sessions: Mapping[str, Session]) -> tuple[Cause, str]:
    verdict = lesson.verdict
    if not verdict.target or verdict.tag in ("NEW", "EXTENDS"):
        return _with_no_rule(ws, lesson, sessions)
    place = f"{shown(ws.user, verdict.target.path)}:{verdict.target.line}"
    conflict = verdict.tag == "CONFLICTS"
    if not lesson.evidence or (lesson.learning and not conflict):
        if conflict:
            return "contradicted", f"{place} says the opposite."
        return "unsaid", f"No session shows it broken, and {place} says it now."
    rules = (verdict.target, *verdict.also)
    found = [(_exposure(ws, scene, rules), scene) for scene in _scenes(ws, lesson, sessions)]
    (state, how), scene = min(found, key=lambda pair: STRONGEST_FIRST.index(pair[0].state))
    during = f"session {scene.cited.session[:8]}"
    if state == "absent":
        return "unsaid", f"{place} is newer than {during}: {how}."
    if conflict:
        return "contradicted", f"{place} said the opposite during {during}; {how}."
    return "ignored" if state == "loaded" else "not-loaded", f"{place} said it during {during}; {how}."


def _with_no_rule(ws: Workspace, lesson: JudgedLesson, sessions: Mapping[str, Session]) -> tuple[Cause, str]:
    target = lesson.verdict.target if lesson.verdict.tag == "EXTENDS" else None
    if lesson.cause == "unknowable" and not target:
        return "unknowable", "No rule covers it, and the extractor found that none could have."
    if (lesson.skill or "skill" in lesson.lesson.lower()) and (missed := _missed_skill(ws, lesson, sessions)):
        return "not-loaded", missed
    if target:
        return (
            "unsaid",
            f"{shown(ws.user, target.path)}:{target.line} is on the subject, but leaves this out.",
        )
    return "unsaid", "No rule in memory covers it."


def _missed_skill(ws: Workspace, lesson: JudgedLesson, sessions: Mapping[str, Session]) -> str:
    for scene in _scenes(ws, lesson, sessions):
        skills = skills_in(_memory_then(ws, scene)[0]) if scene.session else []
        for skill in skills:
            is_meant = skill.answers_to(lesson.skill) or skill.is_called_for(lesson.lesson)
            if is_meant and not scene.opened(skill.file):
                session = scene.cited.session[:8]
                return f"The skill `{skill.name}` existed, and session {session} had not used it."
    return ""


def _scenes(ws: Workspace, lesson: JudgedLesson, sessions: Mapping[str, Session]) -> list[Scene]:
    """The last place cited in each of the newest sessions."""
    in_order = sorted(lesson.evidence, key=lambda place: (place.time or "", place.line))
    last = {place.session: place for place in in_order}
    newest = sorted(last.values(), key=lambda place: place.time or "", reverse=True)[:MOST_SESSIONS]
    return [Scene(place, sessions.get(place.session) or read_again(ws, place)) for place in newest]


def read_again(ws: Workspace, place: Evidence) -> Session | None:
    """The session that a pointer cites, where its log is still here."""
    from retro.sessions.catalog import read
    from retro.sessions.published import cited

    return next(map(read, cited(ws.checkout, [place])), None)


def _exposure(ws: Workspace, scene: Scene, rules: Sequence[Rule]) -> Exposure:
    if logged := scene.logged(rules):
        return logged
    then, caveat = _memory_then(ws, scene)
    found = [scene.exposure(rule, then) for rule in _earlier_forms(rules, then.rules)]
    if not found:
        return Exposure("absent", f"commit {(then.revision or '')[:8]} does not hold it{caveat}")
    state, how = min(found, key=lambda each: STRONGEST_FIRST.index(each.state))
    if is_outside(rules[0].path):
        return Exposure(state, f"{how}; personal files are taken as they are now")
    cwd = Path(scene.session.ref.cwd) if scene.session and scene.session.ref.cwd else ws.repo.root
    if not any(cwd.is_relative_to(root) for root in (ws.repo.root, ws.repo.main_root)):
        caveat += "; it ran in another checkout, whose memory may have differed"
    return Exposure(state, how + caveat)


def _memory_then(ws: Workspace, scene: Scene) -> tuple[Memory, str]:
    """Memory at the session's start, and what makes that less than certain."""
    session = scene.session
    time = (session.started if session else None) or _seconds(scene.cited.time)
    if time is None:
        return load_memory(ws, ws.base), "; the session has no time, so memory is taken as it is now"
    commit, reached = commit_at_start(ws, session, time)
    return load_memory(ws, commit), "" if reached else "; history starts later, so its first commit stands in"


def _seconds(time: str | None) -> float | None:
    try:
        return datetime.fromisoformat(time or "").timestamp()
    except ValueError:
        return None


def _earlier_forms(wanted: Iterable[Rule], rules: Iterable[Rule]) -> list[Rule]:
    """Those of `rules` that are one of `wanted`, though moved or slightly reworded since."""
    shapes = [_shape(rule) for rule in wanted]
    return [rule for rule in rules if any(_alike(_shape(rule), shape) for shape in shapes)]


@lru_cache(maxsize=16_384)
def _shape(rule: Rule) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(words_of(rule.text).split()), frozenset(SPECIFICS.findall(rule.text.casefold()))


def _alike(one: tuple[frozenset[str], frozenset[str]], other: tuple[frozenset[str], frozenset[str]]) -> bool:
    (words, specifics), (other_words, other_specifics) = one, other
    is_close = len(words & other_words) >= SAME_RULE_OVERLAP * len(words | other_words)
    return words == other_words or (is_close and specifics == other_specifics)
