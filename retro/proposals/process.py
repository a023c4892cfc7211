"""From lessons to proposals in three steps: pick the candidates, judge them, and make the proposals.

The caller of the steps holds the repository's lock across all three.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.lessons import REPAIR_SOURCES
from retro.core.records.lesson import AnyLesson, Lesson
from retro.core.records.proposal import JudgedLesson, Proposal, with_status
from retro.core.records.session import Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.merge import other_project_penalty, rank
from retro.proposals import ledger
from retro.proposals.cap import Processed, propose_best
from retro.proposals.judging.judge import Judged, judge_all
from retro.proposals.judging.pending import accepted_elsewhere
from retro.proposals.judging.recurrence import Joined, add_evidence_to_open, join_with_known
from retro.proposals.ledger.recovery import exclusive
from retro.proposals.ledger.store import UNWRITTEN

__all__ = ["Processed", "make_proposals", "pick_candidates", "process", "redacted", "submit"]


class Candidates(NamedTuple):
    """The lessons that a run is to judge, and what it found out in picking them."""

    lessons: list[Lesson]  # best first
    known: list[Proposal]  # the ledger before the run
    joined: Joined
    dropped: int  # held private text


def process(
    ws: Workspace,
    lessons: Sequence[Lesson],
    *,
    sessions: Mapping[str, Session] | None = None,
    judge: str | None = None,
    write: bool = True,
    backlog: bool = False,
    again: bool = False,
) -> Processed:
    """The three steps in one call, for commands that do nothing between them."""
    with exclusive(ws):
        candidates = pick_candidates(ws, lessons, backlog and write, again)
        judged = judge_all(ws, candidates.lessons, candidates.known, sessions or {}, judge)
        return make_proposals(ws, candidates, judged, write)


def pick_candidates(
    ws: Workspace, lessons: Sequence[Lesson], backlog: bool, again: bool = False
) -> Candidates:
    """Leave out what is private, open or decided, and rank the rest.

    `backlog` adds the waiting and stalled lessons of earlier runs. `again` sets earlier decisions aside.
    """
    known = ledger.load(ws)
    if again:
        known = _ignore_past_decisions(ws, known)
    clean = redacted(ws, lessons)
    joined = join_with_known(ws, clean, known)
    earlier = _backlog(ws, known) if backlog else []
    ranked = _ranked(ws, known, [*earlier, *joined.candidates])
    return Candidates(ranked, known, joined, len(lessons) - len(clean))


def make_proposals(ws: Workspace, candidates: Candidates, judged: Judged, write: bool) -> Processed:
    """Give the best lessons branches, and store the others. Without `write` they are only listed."""
    known, joined = candidates.known, candidates.joined
    repeats = [with_status(lesson, "reported") for lesson in judged.repeats]
    shown = [lesson for lesson in repeats if _is_shown(lesson)]
    proposals = [with_status(lesson, "reported") for lesson in judged.lessons]
    done = Processed([*proposals, *shown, *judged.waiting])
    if write:
        updated = [*joined.strengthened, *add_evidence_to_open(repeats, [*known, *joined.strengthened])]
        ledger.remember(ws, updated)
        now = {lesson.id: lesson for lesson in (*known, *updated)}
        done = propose_best(ws, list(now.values()), done.lessons)

    # A lesson from the backlog that is still stalled was shown by an earlier run.
    found = {lesson.id for lesson in joined.candidates}
    shown_before = {lesson.id for lesson in known if lesson.stalled and lesson.id not in found}
    return done._replace(
        lessons=[lesson for lesson in done.lessons if not (lesson.stalled and lesson.id in shown_before)],
        dropped=done.dropped + candidates.dropped,
        repeats=joined.repeats + len(repeats) - len(shown),
    )


def submit(ws: Workspace, lessons: Sequence[JudgedLesson]) -> Processed:
    """Propose lessons that have their verdict and edits already. An id is proposed once."""
    with exclusive(ws):
        known = ledger.load(ws)
        settled = {lesson.id for lesson in known if lesson.status not in UNWRITTEN}
        new = [with_status(lesson, "reported") for lesson in lessons if lesson.id not in settled]
        return propose_best(ws, known, new)._replace(repeats=len(lessons) - len(new))


def redacted(ws: Workspace, lessons: Sequence[AnyLesson]) -> list[AnyLesson]:
    """Blank out private text in the prose, and drop each lesson whose own sentence holds some."""
    if not lessons:
        return []
    clean = Redactor(ws.config, ws.user).clean
    return [
        replace(
            lesson,
            what_happened=clean(lesson.what_happened),
            why=clean(lesson.why),
            how_to_apply=clean(lesson.how_to_apply),
            cost_of_skipping=clean(lesson.cost_of_skipping),
            elsewhere=clean(lesson.elsewhere),
        )
        for lesson in lessons
        if clean(lesson.lesson) == lesson.lesson
    ]


def _ignore_past_decisions(ws: Workspace, known: Sequence[Proposal]) -> list[Proposal]:
    aside = accepted_elsewhere(ws, known)
    aside += [lesson for lesson in known if lesson.status in ("rejected", "undone")]
    return [replace(lesson, status="reported") if lesson in aside else lesson for lesson in known]


def _backlog(ws: Workspace, known: Sequence[Proposal]) -> list[Proposal]:
    """Earlier lessons that could get a branch now."""
    has_room = ledger.open_slots(ws, known) > 0
    due = []
    for lesson in known:
        if lesson.source in REPAIR_SOURCES:
            continue  # it came with its own edits, so only another run of that command can renew them
        is_held = lesson.status == "waiting" or (lesson.status == "reported" and lesson.stalled)
        if is_held and (has_room or lesson.source == "learn"):
            due.append(lesson)
    return due


def _ranked(ws: Workspace, known: Sequence[Proposal], candidates: Sequence[Lesson]) -> list[Lesson]:
    """The person's own sentences, then this repository's lessons, then other projects'."""
    ranked = rank({lesson.id: lesson for lesson in candidates}.values(), ledger.open_slots(ws, known))
    return sorted(ranked, key=lambda lesson: (lesson.source != "learn", other_project_penalty(lesson)))


def _is_shown(repeat: Proposal) -> bool:
    """A repeat is shown if the person typed it or the verdict is unsure, and else only counted."""
    return repeat.source == "learn" or not repeat.verdict.sure
