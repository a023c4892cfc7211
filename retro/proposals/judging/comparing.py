"""Compare a run's lessons with memory, with what is pending and with each other: locally or by a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.confront.decision import agent_verdict
from retro.confront.reasons import SAME_WORDS
from retro.confront.verdicts import confront
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import earlier_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.records.session import Session
from retro.core.workspace import Workspace
from retro.memory.files import Memory
from retro.proposals.judging.overlap import compare_with_pending, merge_rewordings
from retro.proposals.judging.pending import as_pending, is_pending
from retro.proposals.judging.recurrence import with_evidence_of, with_free_id
from retro.proposals.judging.session_edits import rules_written_in
from retro.proposals.planning.case import Written, reported
from retro.proposals.writing.reply import Task
from retro.proposals.writing.write import Result, write_all


class Compared(NamedTuple):
    lesson: Lesson
    verdict: Verdict | None  # against the base's memory; None where nobody has compared them
    others: Sequence[Verdict] = ()  # against what the base does not have
    written: Written | None = None


def compare_locally(
    ws: Workspace, memory: Memory, lessons: Sequence[Lesson], pending: Sequence[Rule]
) -> list[Compared]:
    lessons, rivals = merge_rewordings(ws, lessons)
    outside = compare_with_pending(ws, lessons, pending)
    typed = [lesson.lesson for lesson in lessons if lesson.source == "learn"]
    verdicts = confront(ws, [lesson.lesson for lesson in lessons], memory.rules, typed=typed)
    comparisons = []
    for lesson, verdict in zip(lessons, verdicts, strict=True):
        others = [outside[lesson.id]] if lesson.id in outside else []
        others += rivals.get(lesson.id, ())
        comparisons.append(Compared(lesson, reviewer_override(memory, lesson) or verdict, others))
    return comparisons


def compare_with_model(
    ws: Workspace,
    client: str,
    memory: Memory,
    lessons: Sequence[Lesson],
    pending: Sequence[Rule],
    sessions: Mapping[str, Session],
    taken: Collection[str],
) -> list[Compared]:
    """One call for all of them. `taken` are the ids in use, which a check's file may not be named after."""
    proposed = {rule.text: rule for rule in pending if is_pending(rule) and not rule.scope}
    copies, tasks = [], []
    for lesson in lessons:
        choice = reviewer_override(memory, lesson)
        if lesson.lesson in proposed and not choice:
            same = Verdict("REDUNDANT", True, 1.0, proposed[lesson.lesson], reason=SAME_WORDS)
            copies.append(Compared(lesson, None, [same]))
        else:
            free = with_free_id(lesson, taken)
            tasks.append(Task(free, choice.tag, choice.target) if choice else Task(free))
    asked = [task.lesson for task in tasks]
    pending = [*pending, *rules_written_in(ws, client, memory, asked, sessions)]
    agents = {session.ref.agent for session in sessions.values()}
    return [
        *_merge_repeats(ws, memory, asked, write_all(ws, client, memory, tasks, pending, agents)),
        *copies,
    ]


def _merge_repeats(
    ws: Workspace, memory: Memory, lessons: Sequence[Lesson], results: Mapping[str, Result]
) -> list[Compared]:
    """One lesson for those that say the same, in the place of the first."""
    kept: dict[str, Compared] = {}
    folded_into: dict[str, str] = {}
    for lesson in lessons:
        result = results.get(lesson.id)
        if result is None:
            kept[lesson.id] = Compared(lesson, None)
        # Each promoted note is retired by its own lesson, so those stay apart.
        elif isinstance(result.repeats, Lesson) and result.verdict.sure and lesson.source != "promote":
            first = folded_into[lesson.id] = folded_into.get(result.repeats.id, result.repeats.id)
            kept[first] = kept[first]._replace(lesson=with_evidence_of(kept[first].lesson, lesson))
        else:
            kept[lesson.id] = from_result(ws, memory, lesson, result)
    return list(kept.values())


def from_result(ws: Workspace, memory: Memory, lesson: Lesson, result: Result) -> Compared:
    verdict, written, others = _in_loaded_file(memory, result.verdict), result.written, []
    if isinstance(result.repeats, Rule) and result.repeats.origin == "lesson":
        # Only the person knows whether that edit is still to be merged, or was lost.
        note = f"Its own session wrote it into {result.repeats.path}, but {ws.base} does not have that edit."
        verdict = replace(verdict, tag="REDUNDANT", sure=False, target=None)
        hint = f"If the edit is lost, `retro edit {lesson.id} --tag NEW` proposes it."
        written = Written(reported(lesson.destination, note, hint))
    elif isinstance(result.repeats, Rule):
        others.append(agent_verdict("REDUNDANT", verdict.sure, result.repeats, ""))
    rival = as_pending(ws, result.opposes) if isinstance(result.opposes, Lesson) else result.opposes
    if rival and rival.origin not in ("rejection", "lesson"):
        others.append(agent_verdict("CONFLICTS", True, rival, ""))
    return Compared(replace(lesson, destination=result.destination), verdict, others, written)


def _in_loaded_file(memory: Memory, verdict: Verdict) -> Verdict:
    """A rule that is only repeated counts where agents read it, not in the source that it is built from."""
    target = verdict.target
    if verdict.tag != "REDUNDANT" or not target or memory.file(target.path):
        return verdict
    return replace(verdict, target=next((rule for rule in memory.rules if rule.text == target.text), target))


def reviewer_override(memory: Memory, lesson: Lesson) -> Verdict | None:
    """A verdict that the reviewer overruled stays overruled, for as long as its rule exists."""
    verdict = earlier_verdict(lesson)
    if not verdict or not verdict.overruled:
        return None
    rule = same_rule(memory, verdict.target)
    return replace(verdict, target=rule) if rule or not verdict.target else None


def same_rule(memory: Memory, old: Rule | None) -> Rule | None:
    """The rule as memory has it now, perhaps on another line."""
    if old is None:
        return None
    return next((rule for rule in memory.rules if (rule.path, rule.text) == (old.path, old.text)), None)
