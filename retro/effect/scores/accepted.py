"""Did each accepted lesson help? Its mistakes are counted, out of its chances, before and after its merge."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from retro.core.git.history import commit_that_added
from retro.core.git.patches import commit_lines
from retro.core.records.proposal import Proposal
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.effect.scores.chances import DAY, Chances, chances_of
from retro.effect.scores.rates import Change, Rate, compare
from retro.extract.traces.replay import Replay
from retro.memory.checks.commits import committed_checks
from retro.memory.files import Memory
from retro.proposals import ledger
from retro.proposals.judging.recurrence import accepted_at

FEWEST_CHANCES = 5  # on each side
FEWEST_SESSIONS = 3
STILL_BROKEN = 3  # mistakes since the merge
TOLERATED_RATE = 0.1
IDLE_SESSIONS = 30  # without one chance, over IDLE_DAYS
IDLE_DAYS = 30
ENFORCING = ("checkpoint", "harness-artefact")

Result = Literal["improved", "no improvement shown", "too little data", "not measurable", "removed"]
NextStep = Literal["keep", "check", "retire", "undo"]


class Effect(NamedTuple):
    lesson: Proposal
    result: Result
    merged: int | None = None
    chance: str = ""
    before: Rate | None = None
    after: Rate | None = None
    change: Change | None = None
    seconds_saved: float | None = None
    next_step: NextStep = "keep"
    sessions_since: int = 0


def retirement_of(lesson: Proposal) -> str:
    return f"Retire the rule: {lesson.lesson}"


def measure(ws: Workspace, memory: Memory, replay: Replay) -> list[Effect]:
    checks = {check.id: check for check in committed_checks(memory).values()}
    known = ledger.load(ws)
    lessons = _in_force(known)
    # A check that was turned down is not urged again.
    decided = [lesson for lesson in known if lesson.status in ("accepted", "rejected")]
    settled = {lesson.lesson for lesson in decided if lesson.destination in ENFORCING}
    effects = []
    for done, lesson in enumerate(lessons, 1):
        home = ledger.repository_of(ws, lesson)
        merged = accepted_at(home, lesson)
        effect = _effect(lesson, merged, chances_of(replay, lesson, checks, merged) if merged else None)
        # Another repository's rule is for other projects too, whose sessions are not counted here.
        if home is not ws or (effect.next_step == "check" and lesson.lesson in settled):
            effect = effect._replace(next_step="keep")
        if home is ws and _was_removed(ws, memory, lesson):
            effect = Effect(lesson, "removed", effect.merged, next_step="undo")
        effects.append(effect)
        ws.progress("Measuring lessons", done, len(lessons))
    return effects


def _was_removed(ws: Workspace, memory: Memory, lesson: Proposal) -> bool:
    """Whether memory holds neither the lesson's sentence nor any line that came with its record."""
    record = f"{ws.config.lessons_dir}/{lesson.id}.md"
    commit = commit_that_added(ws.repo, ws.base, record)
    if commit is None or lesson.destination == "harness-artefact":
        return False
    [(_, added)] = commit_lines(ws.repo, [commit])
    others = [line for line in added if line.path != record and not line.text.startswith("#")]
    # A squash may bring several lessons, and then says nothing about this one's lines.
    is_shared = any(line.path.startswith(f"{ws.config.lessons_dir}/") for line in others)
    said = [words_of(text) for text in (lesson.lesson, *(line.text for line in others))]
    present = [f" {words_of(file.text)} " for file in memory.files]
    is_there = any(f" {words} " in text for words in said if words for text in present)
    return bool(others) and not is_shared and not is_there


def _in_force(known: Sequence[Proposal]) -> list[Proposal]:
    """A lesson that retires or tidies a rule has no mistake of its own."""
    accepted = [lesson for lesson in known if lesson.status == "accepted"]
    sentences = {lesson.lesson for lesson in accepted}
    standing = (lesson for lesson in accepted if retirement_of(lesson) not in sentences)
    tidying = ("audit", "effect")
    return [lesson for lesson in standing if lesson.source not in tidying or lesson.destination in ENFORCING]


def _effect(lesson: Proposal, merged: int | None, chances: Chances | None) -> Effect:
    if merged is None or chances is None:
        return Effect(lesson, "not measurable", merged)
    earlier = [tally for tally in chances.tallies if tally.time < merged]
    later = [tally for tally in chances.tallies if tally.time >= merged]
    before, after, change = compare(earlier, later)
    effect = Effect(
        lesson, "too little data", merged, chances.meaning, before, after, sessions_since=len(later)
    )
    if _is_enough(before) and _is_enough(after):
        effect = effect._replace(result="no improvement shown", change=change)
        if change.high < 0:
            saved = -change.difference * after.chances * _seconds_each(lesson, chances)
            effect = effect._replace(result="improved", seconds_saved=saved)
    return effect._replace(next_step=_next_step(effect, after, merged))


def _is_enough(side: Rate) -> bool:
    return side.chances >= FEWEST_CHANCES and side.sessions >= FEWEST_SESSIONS


def _next_step(effect: Effect, after: Rate, merged: int) -> NextStep:
    # A rule that is being broken is still wanted, so it gets a check and is not retired.
    if after.mistakes >= STILL_BROKEN and (effect.result != "improved" or after.low > TOLERATED_RATE):
        return "check"
    long_enough = effect.sessions_since >= IDLE_SESSIONS and time.time() - merged >= IDLE_DAYS * DAY
    # A plain ban stays, since the ban itself may be why it never comes up. A check costs no tokens.
    can_go = effect.lesson.prefer and effect.lesson.destination not in ENFORCING
    return "retire" if long_enough and not after.chances and can_go else "keep"


def _seconds_each(lesson: Proposal, chances: Chances) -> float:
    """What one mistake cost where the lesson was learned; else, what the mistaken commands took."""
    if lesson.cost.seconds and lesson.evidence:
        return lesson.cost.seconds / len(lesson.evidence)
    mistakes = sum(tally.mistakes for tally in chances.tallies)
    return sum(tally.seconds for tally in chances.tallies) / max(1, mistakes)
