"""From found lessons to proposals: join, confront, find the cause, route, cap, write."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from retro.core.records.lesson import AnyLesson, Lesson
from retro.core.records.proposal import JudgedLesson, Proposal, with_status
from retro.core.records.session import Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.merge import other_project_penalty, rank
from retro.proposals import ledger
from retro.proposals.cap import Processed, open_slots, store
from retro.proposals.judging.judge import judge_all
from retro.proposals.judging.pending import accepted_elsewhere
from retro.proposals.judging.recurrence import add_evidence_to_open, join
from retro.proposals.ledger.recovery import exclusive
from retro.proposals.ledger.store import UNWRITTEN

__all__ = ["Processed", "process", "redacted", "submit"]

# Judging costs about a second a lesson, and only ten can be open. The rest wait their turn.
MOST_JUDGED = 40
# Their lessons come with edits of their own, so only another run of theirs can take one up.
SUBMITTERS = ("audit", "effect")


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
    """Without `write` nothing is stored.

    `backlog` lets waiting and stalled lessons take free places, and `again` sets earlier decisions aside.
    """
    with exclusive(ws):
        known = _ignore_past_decisions(ws, ledger.load(ws)) if again else ledger.load(ws)
        clean = redacted(ws, lessons)
        joined = join(ws, clean, known)
        ranked = _ranked(ws, known, [*(_due(ws, known) if backlog and write else ()), *joined.candidates])
        settled, repeats = judge_all(ws, ranked[:MOST_JUDGED], known, sessions or {}, judge)
        unjudged = [with_status(lesson, "waiting") for lesson in ranked[MOST_JUDGED:]]
        shown = [lesson for lesson in repeats if _is_shown(lesson)]
        done = Processed([*settled, *shown, *unjudged])
        if write:
            updated = [*joined.strengthened, *add_evidence_to_open(repeats, [*known, *joined.strengthened])]
            ledger.remember(ws, updated)
            now = {lesson.id: lesson for lesson in (*known, *updated)}
            done = store(ws, list(now.values()), done.lessons)
    found = {lesson.id for lesson in joined.candidates}
    return done._replace(
        lessons=[x for x in done.lessons if x.id in found or not _still_stalled(x, known)],
        dropped=done.dropped + len(lessons) - len(clean),
        repeats=joined.repeats + len(repeats) - len(shown),
    )


def submit(ws: Workspace, lessons: Sequence[JudgedLesson]) -> Processed:
    """Propose lessons that have their verdict and edits already. An id is proposed once."""
    with exclusive(ws):
        known = ledger.load(ws)
        settled = {lesson.id for lesson in known if lesson.status not in UNWRITTEN}
        new = [with_status(lesson, "reported") for lesson in lessons if lesson.id not in settled]
        return store(ws, known, new)._replace(repeats=len(lessons) - len(new))


def redacted(ws: Workspace, lessons: Sequence[AnyLesson]) -> list[AnyLesson]:
    """Nothing private is stored or shown. A rule with a part blanked out would be useless, so it goes."""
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
    aside = [*accepted_elsewhere(ws, known), *(x for x in known if x.status in ("rejected", "undone"))]
    return [replace(lesson, status="reported") if lesson in aside else lesson for lesson in known]


def _due(ws: Workspace, known: Sequence[Proposal]) -> list[Proposal]:
    """Earlier lessons that could get a branch now."""
    held = [x for x in known if x.status == "waiting" or (x.status == "reported" and x.stalled)]
    has_room = open_slots(ws, known) > 0
    return [x for x in held if x.source not in SUBMITTERS and (has_room or x.source == "learn")]


def _ranked(ws: Workspace, known: Sequence[Proposal], candidates: Sequence[Lesson]) -> list[Lesson]:
    """The person's own sentences, then this repository's lessons, then other projects'."""
    ranked = rank({lesson.id: lesson for lesson in candidates}.values(), open_slots(ws, known))
    return sorted(ranked, key=lambda lesson: (lesson.source != "learn", other_project_penalty(lesson)))


def _is_shown(repeat: Proposal) -> bool:
    """A repeat is shown if the person typed it or the verdict is unsure, and else only counted."""
    return repeat.source == "learn" or not repeat.verdict.sure


def _still_stalled(lesson: Proposal, known: Sequence[Proposal]) -> bool:
    return lesson.stalled and any(other.id == lesson.id and other.stalled for other in known)
