"""The next step for a measured lesson, as a proposal: a check, or the rule's retirement."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.lessons import as_markdown, new_id
from retro.core.records.proposal import Edit, JudgedLesson, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace
from retro.effect.accepted.measure import ENFORCING, Effect, retirement_of
from retro.memory.files import Memory
from retro.proposals import ledger
from retro.proposals.enforcing.enforce import enforce


def next_steps(ws: Workspace, memory: Memory, effects: Sequence[Effect]) -> list[JudgedLesson]:
    enforcing = [lesson for lesson in ledger.load(ws) if lesson.destination in ENFORCING]
    proposed = {lesson.lesson for lesson in enforcing if lesson.status == "open"}
    steps = []
    for effect in effects:
        if effect.next_step == "retire":
            steps.append(_retirement(memory, effect))
        elif effect.next_step == "check" and effect.lesson.lesson not in proposed:
            steps.append(_check(ws, memory, effect))
    return [step for step in steps if step]


def _stated(memory: Memory, lesson: JudgedLesson) -> Rule | None:
    """The rule that says the lesson and nothing else."""
    text = as_markdown(lesson.lesson)
    return next((rule for rule in memory.rules if rule.text == text and rule.origin != "check"), None)


def _next(lesson: JudgedLesson, name: str, happened: str, verdict: Verdict) -> JudgedLesson:
    return replace(
        with_verdict(lesson, verdict),
        id=new_id(name),
        what_happened=happened,
        source="effect",
        edits=(),
        notes=(),
        chosen=False,
    )


def _check(ws: Workspace, memory: Memory, effect: Effect) -> JudgedLesson | None:
    lesson, after = effect.lesson, effect.after
    counts = f"{after.mistakes} of {after.chances} chances" if after else "its chances"
    happened = f"Since the rule was merged, the mistake was still made in {counts}."
    verdict = Verdict("REDUNDANT", True, 1.0, _stated(memory, lesson), reason=happened)
    step = _next(lesson, f"Check: {lesson.lesson}", happened, verdict)
    step = replace(step, cause="ignored", cause_reason=happened)
    return enforce(ws, memory, step)


def _retirement(memory: Memory, effect: Effect) -> JudgedLesson | None:
    rule = _stated(memory, effect.lesson)
    if rule is None:
        return None
    sentence = retirement_of(effect.lesson)
    happened = f"In {effect.sessions_since} sessions since its merge, its subject never came up."
    verdict = Verdict(
        "CONFLICTS",
        True,
        1.0,
        rule,
        reason=happened,
        winner="lesson",
        winner_reason=happened,
        gates=("conflict",),
    )
    return replace(
        _next(effect.lesson, sentence, happened, verdict),
        lesson=sentence,
        why="",
        how_to_apply="",
        cost_of_skipping="",
        severity="low",
        evidence=(),
        avoid="",
        prefer="",
        before="",
        edits=(Edit("remove", rule.path, section=rule.section, old=rule.text),),
    )
