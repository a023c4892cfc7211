"""What the counts lead to: a check for a broken rule, a move for an unused section, or a retirement."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.lessons import as_markdown, new_id
from retro.core.records.proposal import Edit, JudgedLesson, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace
from retro.effect.scores.accepted import ENFORCING, Effect, retirement_of
from retro.effect.scores.moves import Move
from retro.effect.scores.run import Measured, Scores
from retro.effect.scores.score import Score
from retro.memory.checks.check import Check
from retro.memory.files import Memory
from retro.proposals import ledger
from retro.proposals.enforcing.backtest import backtest
from retro.proposals.enforcing.enforce import enforce, plan_check
from retro.proposals.process import Processed, redacted, submit

MOST_EVIDENCE = 10
MOST_MOVES = 3  # in one run, so that they leave places for lessons


def propose(ws: Workspace, measured: Measured) -> Processed:
    steps = _from_effects(ws, measured.memory, measured.effects)
    # An accepted lesson's rule has a score too, and must not get the same check twice.
    taken = {step.id for step in steps}
    lessons = [*steps, *(lesson for lesson in _from_scores(ws, measured.scores) if lesson.id not in taken)]
    if not lessons:
        return Processed([])
    ws.repo.require_ready()
    return submit(ws, [replace(lesson, repo=str(ws.repo.root)) for lesson in redacted(ws, lessons)])


def _from_scores(ws: Workspace, scores: Scores) -> list[JudgedLesson]:
    """Checks first, for the rules that are broken most. Two rules that fit one check get one."""
    lessons = []
    proposed = [_what_it_does(score.check) for score in scores.rules if score.check and score.enforced]
    for score in sorted(scores.rules, key=lambda score: -score.broken):
        check = score.check_to_propose
        if check and _what_it_does(check) not in proposed:
            proposed.append(_what_it_does(check))
            lessons.append(_enforcing(ws, score, check))
    pending = [lesson for lesson in ledger.load(ws) if lesson.status == "open" and lesson.source != "effect"]
    for move in scores.moves[:MOST_MOVES]:
        if any(move.is_touched_by(edit) for lesson in pending for edit in lesson.edits):
            ws.notify(f'The move of "{move.title}" waits, since an open proposal edits that section.')
        else:
            lessons.append(_moving(move))
    return lessons


def _what_it_does(check: Check) -> tuple[object, ...]:
    return check.kind, set(check.subject.splitlines()), set(check.paths), set(check.requires)


def _enforcing(ws: Workspace, score: Score, check: Check) -> JudgedLesson:
    place = f"{score.rule.path}:{score.rule.line}"
    share = f"{score.broken} of the {score.mattered} {score.unit}"
    happened = f"{place} was broken in {share} in which it mattered."
    lesson = JudgedLesson(
        check.id,
        check.rule,
        what_happened=happened,
        confidence="solid",
        area="automated checks",
        source="effect",
        verdict=Verdict("REDUNDANT", True, 1.0, score.rule, reason=happened),
        cause="ignored",
        cause_reason=happened,
        destination="checkpoint",
    )
    edits, notes = plan_check(ws, check, backtest(ws, check, lesson.evidence), score.leaves_out)
    return replace(
        lesson, edits=edits, notes=(happened, *notes), evidence=tuple(score.breaches[:MOST_EVIDENCE])
    )


def _moving(move: Move) -> JudgedLesson:
    first = move.scores[0].rule
    sentence = f'Keep the section "{move.title}" of {first.path} in `{move.note}`.'
    mattered = len({session for score in move.scores for session in score.verdicts})
    read = min(score.counted for score in move.scores)
    happened = f"It mattered in {mattered} of the {read} sessions that loaded it, by a model's marks."
    return JudgedLesson(
        new_id(sentence),
        sentence,
        what_happened=happened,
        severity="low",
        source="effect",
        verdict=Verdict("EXTENDS", True, 1.0, first, reason=happened, gates=("policy",)),
        destination="memory-note",
        edits=move.edits,
        notes=(f"{happened} Moving it saves about {move.tokens_saved} tokens in each.", *move.advice),
    )


def _from_effects(ws: Workspace, memory: Memory, effects: Sequence[Effect]) -> list[JudgedLesson]:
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
