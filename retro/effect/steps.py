"""The next step for a measured lesson, as a proposal: a check, or the rule's retirement."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.lessons import as_markdown, new_id
from retro.core.records.lesson import Edit, Lesson
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace
from retro.effect.measure import ENFORCING, Effect, retirement_of
from retro.memory.load import Memory, load_memory
from retro.proposals import ledger
from retro.proposals.homes.enforce import enforce
from retro.proposals.pipeline.process import Processed, submit


def propose_steps(ws: Workspace, effects: Sequence[Effect]) -> Processed:
    due = [effect for effect in effects if effect.next_step != "keep"]
    if not due:
        return Processed([])
    ws.repo.require_ready()
    memory = load_memory(ws, ws.base, personal=False)
    proposed = {x.lesson for x in ledger.load(ws) if x.destination in ENFORCING and x.status == "open"}
    steps = []
    for effect in due:
        if effect.next_step == "retire":
            steps.append(_retirement(memory, effect))
        elif effect.lesson.lesson not in proposed:
            steps.append(_check(ws, memory, effect))
    return submit(ws, [replace(step, repo=str(ws.repo.root)) for step in steps if step])


def _stated(memory: Memory, lesson: Lesson) -> Rule | None:
    """The rule that says the lesson and nothing else."""
    text = as_markdown(lesson.lesson)
    return next((rule for rule in memory.rules if rule.text == text and rule.origin != "check"), None)


def _next(lesson: Lesson, name: str, happened: str, verdict: Verdict) -> Lesson:
    return replace(
        lesson,
        id=new_id(name),
        what_happened=happened,
        verdict=verdict,
        source="effect",
        edits=(),
        notes=(),
        branch=None,
        chosen=False,
    )


def _check(ws: Workspace, memory: Memory, effect: Effect) -> Lesson | None:
    lesson, after = effect.lesson, effect.after
    counts = f"{after.mistakes} of {after.chances} chances" if after else "its chances"
    happened = f"Since the rule was merged, the mistake was still made in {counts}."
    verdict = Verdict("REDUNDANT", True, 1.0, _stated(memory, lesson), reason=happened)
    step = _next(lesson, f"Check: {lesson.lesson}", happened, verdict)
    step = replace(step, cause="ignored", cause_reason=happened)
    # No check can require a step, but a hook can run it.
    as_hook = replace(step, destination="harness-artefact", chosen=True)
    return enforce(ws, memory, step) or enforce(ws, memory, as_hook)


def _retirement(memory: Memory, effect: Effect) -> Lesson | None:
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
        why=f"{rule.path} is loaded in every session, and this line no longer applies to any.",
        how_to_apply=f"Take the line out of {rule.path}; `retro undo` brings it back.",
        cost_of_skipping="The line's tokens, in every session.",
        severity="low",
        evidence=(),
        avoid="",
        prefer="",
        before="",
        edits=(Edit("remove", rule.path, section=rule.section, old=rule.text),),
    )
