"""Have each agreed model read its digests, and say what that will cost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from retro.agents.failure import CapReachedError, PromptRefusedError
from retro.core.errors import RetroError
from retro.core.records.lesson import Findings, Lesson
from retro.core.records.session import REVIEW_PREFIX, SessionRef
from retro.core.workspace import Workspace
from retro.extract.llm.digest import Digest
from retro.extract.llm.paid import one_run_at_a_time, prune_paid
from retro.extract.llm.retrospective import Retrospective
from retro.extract.merge import merge

MOST_SESSIONS_NAMED = 5

Assigned = Mapping[str, Sequence[Digest]]
"""By client, the digests that it is to read, the oldest first."""


@dataclass
class Extraction:
    findings: Findings = field(default_factory=Findings)
    read: dict[SessionRef, str] = field(default_factory=dict)  # to the end, and by which extractor
    unread: list[SessionRef] = field(default_factory=list)  # refused, past the cap, or after a failure
    clients: list[str] = field(default_factory=list)  # those that were asked, and did not fail
    capped: bool = False
    error: RetroError | None = None

    def add(self, found: Findings, extractor: str, read: Iterable[SessionRef]) -> None:
        earlier = self.findings
        self.findings = replace(
            earlier,
            open_questions=(*earlier.open_questions, *found.open_questions),
            remarks=(*earlier.remarks, *found.remarks),
            lessons=tuple(merge([*earlier.lessons, *found.lessons])),
            possible=(*earlier.possible, *found.possible),
            dropped=earlier.dropped + found.dropped,
        )
        self.read.update(dict.fromkeys(read, extractor))

    @property
    def read_by_models(self) -> list[SessionRef]:
        return [ref for ref, extractor in self.read.items() if extractor != "builtin"]


def assign(digests: Sequence[Digest], clients: Mapping[SessionRef, str]) -> dict[str, list[Digest]]:
    assigned: dict[str, list[Digest]] = {}
    for digest in digests:
        if digest.ref in clients:
            assigned.setdefault(clients[digest.ref], []).append(digest)
    return assigned


def show_cost(ws: Workspace, assigned: Assigned, notes: Sequence[Lesson], problem: str) -> None:
    for client, digests in assigned.items():
        parts = Retrospective(ws, client, digests, notes, problem).affordable_parts()
        if not parts:
            continue
        refs = list({digest.ref: None for part, _ in parts for digest in part if not digest.ref.parent})
        requests = sum(ref.id.startswith(REVIEW_PREFIX) for ref in refs)
        refs = [ref for ref in refs if not ref.id.startswith(REVIEW_PREFIX)]
        sessions = f"{len(refs)} session{'s' * (len(refs) != 1)}"
        if published := sum(bool(ref.published) for ref in refs):
            sessions += f" ({published} published)"
        if 0 < len(refs) <= MOST_SESSIONS_NAMED:
            sessions += f": {', '.join(ref.id for ref in refs)}"
        if requests:
            reviews = f"the reviews of {requests} request{'s' * (requests != 1)}"
            sessions = f"{reviews} and {sessions}" if refs else reviews
        ws.notify(
            f"For {client}: about {sum(tokens for _, tokens in parts):,} tokens, from {sessions}. "
            f"Writing the edits takes more; the run stops at {ws.config.agent.run_tokens:,}."
        )


def find_lessons(ws: Workspace, assigned: Assigned, notes: Sequence[Lesson], problem: str) -> Extraction:
    """A client that fails is asked no more. What it has answered is kept for the next run."""
    done = Extraction()
    if not assigned:
        return done
    prune_paid(ws)
    errors: list[RetroError] = []
    with one_run_at_a_time(ws):
        for client, digests in assigned.items():
            retrospective = Retrospective(ws, client, digests, notes, problem)
            try:
                retrospective.send(retrospective.parts())
                found = retrospective.finish(client)
                unread = {digest.ref for digest in retrospective.answers.unread()}
                done.add(found, client, [digest.ref for digest in digests if digest.ref not in unread])
                done.clients.append(client)
            except RetroError as error:
                errors.append(error)
                unread = {digest.ref for digest in digests}
            errors += retrospective.skipped
            done.capped = done.capped or retrospective.capped
            done.unread += [digest.ref for digest in digests if digest.ref in unread]
    done.capped = done.capped or any(isinstance(error, CapReachedError) for error in errors)
    done.error = _first_failure(ws, errors, bool(done.read))
    return done


def _first_failure(ws: Workspace, errors: Sequence[RetroError], read_some: bool) -> RetroError | None:
    """Reaching the cap is no failure, and nor is a refused part beside others that were read."""
    errors = [error for error in errors if not isinstance(error, CapReachedError)]
    failures = [error for error in errors if not (read_some and isinstance(error, PromptRefusedError))]
    first = failures[0] if failures else None
    for message in dict.fromkeys(error.message for error in errors):
        if first is None or message != first.message:
            ws.notify(f"A part was left unread. {message}")
    return first
