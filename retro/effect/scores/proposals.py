"""What the scores lead to: a check for a rule that is broken, a move for a section that rarely matters."""

from dataclasses import replace

from retro.core.lessons import new_id
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Verdict
from retro.core.workspace import Workspace
from retro.effect.scores.moves import Move
from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.memory.checks.check import Check
from retro.proposals.enforcing.enforce import plan_check

MOST_EVIDENCE = 10
MOST_MOVES = 3  # in one run, so that they leave places for lessons


def lessons_from(ws: Workspace, scores: Scores) -> list[JudgedLesson]:
    """Checks first, for the rules that are broken most. Two rules that fit one check get one."""
    lessons = []
    proposed = [_what_it_does(score.check) for score in scores.rules if score.check and score.enforced]
    for score in sorted(scores.rules, key=lambda score: -score.broken):
        if score.advice == "enforce" and score.check and _what_it_does(score.check) not in proposed:
            proposed.append(_what_it_does(score.check))
            lessons.append(_enforcing(ws, score, score.check))
    return [*lessons, *map(_moving, scores.moves[:MOST_MOVES])]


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
    edits, notes = plan_check(ws, lesson, check, score.leaves_out)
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
