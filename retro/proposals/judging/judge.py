"""Give lessons their verdict, cause and edits, in the light of memory and of what is pending."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.agents.by_hand import BY_HAND
from retro.agents.clients import agreed_client
from retro.confront.winner import recommend
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import JudgedLesson, Proposal, earlier_verdict, with_status, with_verdict
from retro.core.records.rule import Verdict
from retro.core.records.session import Session
from retro.core.workspace import Workspace
from retro.memory.cause import explain
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.proposals.homes.route import route
from retro.proposals.judging.comparing import Compared, compare_locally, compare_with_model
from retro.proposals.judging.overlap import as_repeat, mark_conflict, may_repeat
from retro.proposals.judging.pending import is_pending, pending_rules, unmerged_rules
from retro.proposals.judging.recurrence import with_free_id
from retro.proposals.ledger.store import UNWRITTEN

# Judging costs about a second a lesson, and only ten can be open. The rest wait their turn.
MOST_JUDGED = 40


class Judged(NamedTuple):
    lessons: list[JudgedLesson]
    repeats: list[JudgedLesson]  # each REDUNDANT, with a proposal or a rejection as its target
    waiting: list[Proposal]  # not judged in this run: there were too many, or the model did not get to them


def named_judge(ws: Workspace, name: str, offer: bool = True) -> str | None:
    """The client that tags lessons and writes their edits. None stands for the local models."""
    return name if name == BY_HAND else agreed_client(ws, name, offer=offer)


def judge_all(
    ws: Workspace,
    lessons: Sequence[Lesson],
    known: Sequence[Proposal],
    sessions: Mapping[str, Session],
    client: str | None,
) -> Judged:
    """`lessons` come best first. With no `client` the local models judge, and the homes plan the edits."""
    judged = Judged([], [], [])
    lessons, later = lessons[:MOST_JUDGED], lessons[MOST_JUDGED:]
    if not lessons:
        return judged
    memory = load_memory(ws, ws.base)
    pending = [*pending_rules(ws, known), *unmerged_rules(ws, memory)]
    taken = {lesson.id for lesson in known if lesson.status not in UNWRITTEN}
    if client:
        comparisons = compare_with_model(ws, client, memory, lessons, pending, sessions, taken)
    else:
        comparisons = compare_locally(ws, memory, lessons, pending)
    for compared in comparisons:
        if repeat := _as_repeat(ws, compared):
            judged.repeats.append(repeat)
        elif compared.verdict is None:
            judged.waiting.append(replace(with_status(compared.lesson, "waiting"), edits=()))
        else:
            named = compared._replace(lesson=with_free_id(compared.lesson, taken))
            judged.lessons.append(explain_and_route(ws, memory, named, sessions))
    judged.waiting.extend(with_status(lesson, "waiting") for lesson in later)
    return judged


def _as_repeat(ws: Workspace, compared: Compared) -> JudgedLesson | None:
    lesson, earlier = compared.lesson, earlier_verdict(compared.lesson)
    if earlier and earlier.overruled:
        return None
    for verdict in compared.others:
        rule = verdict.target
        if verdict.tag != "REDUNDANT" or not rule or not is_pending(rule):
            continue
        # A memory repository files each project's lessons apart, so two projects may each need one.
        if ws.config.memory_repo and rule.scope and lesson.project not in ("", *rule.scope):
            continue
        # A person's own sentence is set aside only on a sure verdict.
        if verdict.sure or lesson.source != "learn":
            return as_repeat(lesson, verdict, rule)
    return None


def explain_and_route(
    ws: Workspace, memory: Memory, compared: Compared, sessions: Mapping[str, Session]
) -> JudgedLesson:
    """The lesson with its verdict, cause and edits."""
    verdict, written = compared.verdict or Verdict("NEW", sure=False), compared.written
    if verdict.tag != "REDUNDANT" and not verdict.overruled:
        for other in compared.others:
            # This checkout says it already, though the base does not yet.
            if other.tag == "REDUNDANT" and other.target and not is_pending(other.target):
                verdict, written = other, written and written._replace(plan=None)
                break
    lesson = recommend(ws, replace(with_verdict(compared.lesson, verdict), edits=(), notes=(), rivals=()))
    agents = {session.ref.agent for session in sessions.values()}
    lesson = route(ws, memory, explain(ws, lesson, sessions), sorted(agents), written)
    for other in compared.others:
        if other.tag == "CONFLICTS":
            lesson = mark_conflict(ws, lesson, other)
        elif other.target and is_pending(other.target) and not other.sure:
            lesson = replace(lesson, notes=(*lesson.notes, may_repeat(other.target)))
    return lesson
