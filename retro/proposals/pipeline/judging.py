"""Give lessons their verdict, cause and edits, in the light of memory and of what is pending."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.confront.verdicts import Judge, confront
from retro.confront.winner import recommend
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule, Verdict
from retro.core.records.session import Session
from retro.core.workspace import Workspace
from retro.memory.cause import explain
from retro.memory.load import Memory, load_memory
from retro.proposals.homes.route import route
from retro.proposals.pipeline.overlap import (
    as_repeat,
    beside,
    fold_rewordings,
    matters,
    may_repeat,
    opposed,
    without_download,
)
from retro.proposals.pipeline.pending import is_pending, pending_rules, unmerged_rules
from retro.proposals.pipeline.recurrence import with_free_id
from retro.proposals.store import UNWRITTEN


class Judged(NamedTuple):
    settled: list[Lesson]
    repeats: list[Lesson]  # each REDUNDANT, with a proposal or a rejection as its target


def judge_all(
    ws: Workspace,
    lessons: Sequence[Lesson],
    known: Sequence[Lesson],
    sessions: Mapping[str, Session],
    judge: Judge | None,
) -> Judged:
    if not lessons:
        return Judged([], [])
    memory = load_memory(ws, ws.base)
    lessons, rivals = fold_rewordings(ws, lessons, judge)
    others = [*pending_rules(ws, known), *unmerged_rules(ws, memory)]
    outside, verdicts = (
        _by_judge(ws, lessons, memory, others, judge) if judge else (beside(ws, lessons, others), {})
    )
    repeats = {x.id: repeat for x in lessons if (repeat := _repeat(ws, x, outside.get(x.id)))}
    distinct = [lesson for lesson in lessons if lesson.id not in repeats]
    verdicts |= _confronted(
        ws, [lesson for lesson in distinct if lesson.id not in verdicts], memory.rules, judge
    )
    taken = {lesson.id for lesson in known if lesson.status not in UNWRITTEN}

    def settled(lesson: Lesson) -> Lesson:
        verdict = standing_choice(memory, lesson) or verdicts[lesson.id]
        bearing = [*filter(None, [outside.get(lesson.id)]), *rivals.get(lesson.id, ())]
        lesson = replace(with_free_id(lesson, taken), status="reported")
        return settle(ws, memory, lesson, verdict, sessions, bearing)

    return Judged(list(map(settled, distinct)), list(repeats.values()))


def _confronted(
    ws: Workspace, lessons: Sequence[Lesson], rules: Sequence[Rule], judge: Judge | None
) -> dict[str, Verdict]:
    verdicts = confront(ws, [lesson.lesson for lesson in lessons], rules, judge)
    return {lesson.id: verdict for lesson, verdict in zip(lessons, verdicts, strict=True)}


def _by_judge(
    ws: Workspace, lessons: Sequence[Lesson], memory: Memory, others: Sequence[Rule], judge: Judge
) -> tuple[dict[str, Verdict], dict[str, Verdict]]:
    """Verdicts against `others`, and against memory, from one paid call that shows the judge both."""
    # A judge names one rule, and may pass over a proposal for the rule that the proposal changes.
    outside = {name: x for name, x in beside(without_download(ws), lessons, others).items() if x.sure}
    in_memory = {}
    for name, verdict in _confronted(ws, lessons, [*memory.rules, *others], judge).items():
        if verdict.target not in others:
            in_memory[name] = replace(verdict, also=tuple(x for x in verdict.also if x not in others))
        elif matters(verdict):
            outside[name] = verdict
    return outside, in_memory


def _repeat(ws: Workspace, lesson: Lesson, verdict: Verdict | None) -> Lesson | None:
    rule = verdict.target if verdict and verdict.tag == "REDUNDANT" else None
    if not verdict or not rule or not is_pending(rule) or (lesson.verdict and lesson.verdict.overruled):
        return None
    # A memory repository files each project's lessons apart, so two projects may each need one.
    if ws.config.memory_repo and rule.scope and lesson.project not in ("", *rule.scope):
        return None
    # A person's own sentence is set aside only on a sure verdict.
    return as_repeat(lesson, verdict, rule) if verdict.sure or lesson.source != "learn" else None


def standing_choice(memory: Memory, lesson: Lesson) -> Verdict | None:
    """A verdict that the reviewer overruled stays overruled, for as long as its rule exists."""
    verdict = lesson.verdict
    if not verdict or not verdict.overruled:
        return None
    rule = same_rule(memory, verdict.target)
    return replace(verdict, target=rule) if rule or not verdict.target else None


def same_rule(memory: Memory, old: Rule | None) -> Rule | None:
    return next(
        (rule for rule in memory.rules if old and (rule.path, rule.text) == (old.path, old.text)), None
    )


def settle(
    ws: Workspace,
    memory: Memory,
    lesson: Lesson,
    verdict: Verdict,
    sessions: Mapping[str, Session],
    others: Sequence[Verdict] = (),
) -> Lesson:
    """The lesson with its verdict, cause and edits. `others` are against what the base does not have."""
    said = [other for other in others if other.tag == "REDUNDANT" and other.target]
    if verdict.tag != "REDUNDANT" and not verdict.overruled:
        verdict = next((other for other in said if other.target and not is_pending(other.target)), verdict)
    lesson = recommend(ws, replace(lesson, verdict=verdict, edits=(), notes=(), rivals=()))
    agents = {session.ref.agent for session in sessions.values()}
    lesson = route(ws, memory, explain(ws, lesson, sessions), sorted(agents))
    for other in others:
        if other.tag == "CONFLICTS":
            lesson = opposed(ws, lesson, other)
        elif other.target and is_pending(other.target) and not other.sure:
            lesson = replace(lesson, notes=(*lesson.notes, may_repeat(other.target)))
    return lesson
