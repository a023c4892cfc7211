"""Which side of a conflict to keep, from the lesson's evidence and the rule's age in git."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal

from retro.core.git.history import blame
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.extract.merge import session_count
from retro.memory.parse import parse_rules
from retro.memory.tree import open_tree

FRESH_DAYS = 30  # a rule this young was meant, and one session should not overturn it
FROM_THE_PERSON = ("mistake-correction", "preference-uncovered", "communication-pattern")

Recommendation = tuple[Literal["lesson", "rule"], str]


def recommend(ws: Workspace, lesson: JudgedLesson) -> JudgedLesson:
    """The lesson, with a winner and the reason where its verdict is CONFLICTS."""
    verdict = lesson.verdict
    if verdict.tag != "CONFLICTS" or verdict.target is None:
        return lesson
    written = [when for rule in (verdict.target, *verdict.also) if (when := _last_changed(ws, rule))]
    winner, reason = _weigh(lesson, max(written, default=None))
    return replace(lesson, verdict=replace(verdict, winner=winner, winner_reason=reason))


def _weigh(lesson: JudgedLesson, written: datetime | None) -> Recommendation:
    age = f"the rule dates from {written.date()}" if written else "git has no date for the rule"
    if lesson.source == "learn":
        return "lesson", f"You stated it yourself, and {age}."
    seen = max(filter(None, (_moment(cited.time) for cited in lesson.evidence)), default=None)
    if written and seen and written > seen:
        return "rule", f"The rule was changed on {written.date()}, after the lesson was last seen."
    sessions = session_count(lesson.evidence)
    # Teammates' words are untrusted too, but what they say again and again deserves a proposal.
    team_says_so = sessions > 1 and any(place.shared for place in lesson.evidence)
    if lesson.basis == "hypothesis" or (lesson.untrusted and not team_says_so):
        return "rule", f"No person or check has confirmed the lesson, and {age}."
    if sessions > 1:
        return "lesson", f"It was seen in {sessions} sessions, and {age}."
    if lesson.category in FROM_THE_PERSON and lesson.evidence:
        return "lesson", f"It comes from what you told the agent, and {age}."
    if written and ((seen or datetime.now(UTC)) - written).days > FRESH_DAYS and lesson.confidence == "solid":
        return "lesson", f"Its evidence is solid and newer: {age}."
    return "rule", f"The lesson rests on one session at most, and {age}."


def _last_changed(ws: Workspace, rule: Rule) -> datetime | None:
    if ws.checkout is None or not rule.path or rule.line < 1 or PurePath(rule.path).is_absolute():
        return None
    tree = open_tree(ws.repo, ws.base)
    on_base = parse_rules(tree.read(rule.path) or "", rule.path) if rule.path in tree.blobs else []
    # The rule's line numbers are the base branch's, unless only this checkout has the rule.
    commit = tree.commit if any((each.line, each.text) == (rule.line, rule.text) for each in on_base) else ""
    times = [line.time for line in blame(ws.repo, rule.path, (rule.line, rule.end_line), commit or "")]
    return datetime.fromtimestamp(max(times), UTC) if times else None


def _moment(text: str | None) -> datetime | None:
    try:
        when = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return when if when.tzinfo else when.replace(tzinfo=UTC)
