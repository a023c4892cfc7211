"""From found lessons to proposals: join, confront, find the cause, route, cap, write."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.confront.verdicts import Judge, confront
from retro.confront.winner import recommend
from retro.extract.fresh.judge import judge_for
from retro.extract.merge import rank, unite
from retro.guard.own import Hit
from retro.memory.cause import explain
from retro.memory.load import Memory, load_memory
from retro.model.lesson import Lesson
from retro.model.rule import Verdict
from retro.model.session import Session
from retro.pipeline.overlap import sift
from retro.pipeline.pending import pending_rules
from retro.pipeline.recurrence import join, with_free_id
from retro.proposals import ledger
from retro.proposals.recovery import exclusive
from retro.proposals.routing.plan import gated
from retro.proposals.routing.route import route
from retro.proposals.write import propose
from retro.redact import Redactor
from retro.workspace import Workspace

# Judging costs about a second a lesson, and only ten can be open. The rest wait their turn.
MOST_JUDGED = 40
# Their lessons come with edits of their own, so only another run of theirs can take one up.
SUBMITTERS = ("audit", "effect")
PROSE = ("what_happened", "why", "how_to_apply", "cost_of_skipping")


class Processed(NamedTuple):
    lessons: list[Lesson]
    dropped: int = 0  # stopped by the guard
    waiting: int = 0  # in all, this run's and earlier ones
    repeats: int = 0  # open or decided already
    hits: Sequence[Hit] = ()


def process(
    ws: Workspace,
    lessons: Sequence[Lesson],
    *,
    sessions: Mapping[str, Session] | None = None,
    judge: Judge | None = None,
    write: bool = True,
    backlog: bool = False,
    again: bool = False,
) -> Processed:
    """Without `write` nothing is stored. `backlog` lets waiting lessons take free places, and
    `again` sets earlier rejections aside."""
    with exclusive(ws):
        known = ledger.load(ws)
        if again:
            known = [
                replace(x, status="reported") if x.status in ("rejected", "undone") else x for x in known
            ]
        clean = _redacted(ws, lessons)
        run = _Run(ws, known, sessions or {}, judge, write)
        done = run.process(clean, backlog)
        return done._replace(dropped=done.dropped + len(lessons) - len(clean))


def submit(ws: Workspace, lessons: Sequence[Lesson]) -> Processed:
    """Propose lessons that have their verdict and edits already. An id is proposed once."""
    with exclusive(ws):
        known = ledger.load(ws)
        settled = {lesson.id for lesson in known if lesson.status not in ("waiting", "reported")}
        new = [replace(lesson, status="reported") for lesson in lessons if lesson.id not in settled]
        return _Run(ws, known, {}, None, True).store(new, [])._replace(repeats=len(lessons) - len(new))


def named_judge(ws: Workspace, name: str) -> Judge | None:
    """None stands for the local models."""
    return None if name in ("auto", "local") else judge_for(ws, name)


def _redacted(ws: Workspace, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Nothing private is stored or shown. A rule with a part blanked out would be useless, so it goes."""
    if not lessons:
        return []
    clean = Redactor(ws.config, ws.user).clean
    kept = []
    for lesson in lessons:
        if clean(lesson.lesson) == lesson.lesson:
            happened, why, how, skipping = (clean(getattr(lesson, name)) for name in PROSE)
            kept.append(
                replace(lesson, what_happened=happened, why=why, how_to_apply=how, cost_of_skipping=skipping)
            )
    return kept


def settle(
    ws: Workspace, memory: Memory, lesson: Lesson, verdict: Verdict, sessions: Mapping[str, Session]
) -> Lesson:
    """The lesson with its verdict, cause, destination and edits."""
    lesson = replace(lesson, verdict=verdict, edits=(), notes=())
    if verdict.tag == "CONFLICTS":
        lesson = recommend(ws, lesson)
    agents = {session.ref.agent for session in sessions.values()} | {at.agent for at in lesson.evidence}
    return route(ws, memory, explain(ws, lesson, sessions), sorted(agents - {""}))


class _Run(NamedTuple):
    ws: Workspace
    known: list[Lesson]
    sessions: Mapping[str, Session]
    judge: Judge | None
    write: bool

    @property
    def room(self) -> int:
        taken = {x.branch for x in self.known if x.status == "open" and x.source != "learn"}
        return max(0, self.ws.config.max_open - len(taken))

    def process(self, found: list[Lesson], backlog: bool) -> Processed:
        typed = [lesson for lesson in found if lesson.source == "learn"]
        joined = join(self.ws, [lesson for lesson in found if lesson.source != "learn"], self.known)
        due = backlog and self.write and self.room
        waiting = [x for x in self.known if due and x.status == "waiting" and x.source not in SUBMITTERS]
        candidates = {lesson.id: lesson for lesson in (*waiting, *joined.candidates)}
        ranked = [*typed, *rank(list(candidates.values()), self.room)]
        judged, repeats = self.judge_all(ranked[:MOST_JUDGED])
        unjudged = [replace(lesson, status="waiting") for lesson in ranked[MOST_JUDGED:]]
        done = Processed([*judged, *unjudged])
        if self.write:
            done = self.store(done.lessons, [*joined.strengthened, *self.credit(repeats)])
        return done._replace(
            lessons=[*done.lessons, *(lesson for lesson in repeats if lesson.source == "learn")],
            repeats=joined.repeats + sum(lesson.source != "learn" for lesson in repeats),
        )

    def judge_all(self, lessons: list[Lesson]) -> tuple[list[Lesson], list[Lesson]]:
        """The lessons settled against memory, and those that only repeat something pending."""
        if not lessons:
            return [], []
        ws, taken = self.ws, {x.id for x in self.known if x.status not in ("waiting", "reported")}
        lessons = [with_free_id(lesson, taken) for lesson in lessons]
        sifted = sift(ws, lessons, pending_rules(ws, self.known), self.judge)
        memory = load_memory(ws, ws.base)
        verdicts = confront(ws, [lesson.lesson for lesson in sifted.distinct], memory.rules, self.judge)
        settled = [
            settle(ws, memory, replace(lesson, status="reported"), verdict, self.sessions)
            for lesson, verdict in zip(sifted.distinct, verdicts, strict=True)
        ]
        return [_against(lesson, sifted.rivals.get(lesson.id)) for lesson in settled], sifted.repeats

    def credit(self, repeats: list[Lesson]) -> list[Lesson]:
        """Open proposals with the evidence of their rewordings; and rewordings that need wait no more."""
        changed = {}
        known = {lesson.id: lesson for lesson in self.known}
        for repeat in repeats:
            name = repeat.verdict.target.lesson_id if repeat.verdict and repeat.verdict.target else ""
            if name in known and known[name].status == "open":
                changed[name] = known[name] = unite(known[name], repeat)
            if repeat.id in known and known[repeat.id].status == "waiting":
                changed[repeat.id] = repeat
        return list(changed.values())

    def store(self, lessons: list[Lesson], updated: list[Lesson]) -> Processed:
        if updated:
            ledger.remember(self.ws, updated)
        ready = [x for x in lessons if x.edits and x.basis == "checked" and x.status != "waiting"]
        opened, blocked, waiting = self.open_best(ready)
        final = {lesson.id: lesson for lesson in (*lessons, *waiting, *opened) if lesson.id not in blocked}
        unwritten = [lesson for lesson in final.values() if lesson.status != "open"]
        # A blocked lesson that had been waiting would otherwise be tried again on every run.
        given_up = [
            replace(x, status="reported") for x in self.known if x.status == "waiting" and x.id in blocked
        ]
        if unwritten or given_up:
            ledger.remember(self.ws, [*unwritten, *given_up])
        states = {lesson.id: lesson.status for lesson in (*self.known, *updated, *given_up, *final.values())}
        hits = [hit for found in blocked.values() for hit in found]
        shown = sorted(
            final.values(), key=lambda lesson: ("open", "reported", "waiting").index(lesson.status)
        )
        return Processed(shown, len(blocked), list(states.values()).count("waiting"), hits=hits)

    def open_best(self, ready: list[Lesson]) -> tuple[list[Lesson], dict[str, list[Hit]], list[Lesson]]:
        """Fill the free places in order; a lesson that the guard blocks passes its place on."""
        opened: list[Lesson] = []
        blocked: dict[str, list[Hit]] = {}
        batch = [lesson for lesson in ready if lesson.source == "learn"]
        queue = [lesson for lesson in ready if lesson.source != "learn"]
        while True:
            room = max(
                0, self.room - sum(lesson.source != "learn" and lesson.status == "open" for lesson in opened)
            )
            batch, queue = [*batch, *queue[:room]], queue[room:]
            if not batch:
                return opened, blocked, [replace(lesson, status="waiting") for lesson in queue]
            proposed = propose(self.ws, batch)
            opened += proposed.lessons
            blocked |= {lesson.id: hits for lesson, hits in proposed.blocked}
            batch = []


def _against(lesson: Lesson, rival: str | None) -> Lesson:
    note = f"It contradicts the proposal {rival}; accept only one of the two."
    return replace(gated(lesson, "conflict"), notes=(*lesson.notes, note)) if rival else lesson
