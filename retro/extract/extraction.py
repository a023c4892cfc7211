"""Choose which model reads which session, say what that will cost, ask once, and have it read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from retro.agents import reply_cache
from retro.agents.clients import (
    CLIENTS,
    agreed_client,
    ask_wide_consent,
    candidate_client,
    own_client,
    require,
    saved_consent,
    saved_wide_consent,
)
from retro.agents.failure import CapReachedError, PromptRefusedError
from retro.core.errors import RetroError
from retro.core.records.lesson import Findings, Lesson
from retro.core.records.session import REVIEW_PREFIX, SessionRef
from retro.core.workspace import Workspace
from retro.extract.llm.answers import one_run_at_a_time
from retro.extract.llm.digest import Digest
from retro.extract.llm.retrospective import Retrospective
from retro.extract.merge import merge

MOST_SESSIONS_NAMED = 5

Assigned = Mapping[str, Sequence[Digest]]
"""By client, the digests that it is to read, the oldest first."""


class Choice(NamedTuple):
    """Sessions that are in neither go to `builtin`."""

    agreed: dict[SessionRef, str]
    unasked: dict[SessionRef, str]  # these need a yes first
    declined: list[str]  # the clients that could have read the rest


def choose_clients(ws: Workspace, refs: Sequence[SessionRef], requested: str) -> Choice:
    """Naming a client is consent. `auto` hands a session of this machine only to the client that wrote it."""
    choice = Choice({}, {}, [])
    if requested == "builtin":
        return choice
    if requested != "auto":
        require(ws, requested)
        return choice._replace(agreed=dict.fromkeys(refs, requested))
    said_no = any(saved_wide_consent(ws, client) is False for client in CLIENTS)
    groups: dict[tuple[str, bool], list[SessionRef]] = {}
    for ref in refs:
        shared = bool(ref.published) or ref.id.startswith(REVIEW_PREFIX)
        groups.setdefault(("" if shared else ref.agent, shared), []).append(ref)
    for (agent, published), group in groups.items():
        client = candidate_client(ws) if published else own_client(ws, agent)
        if client is None:
            continue
        answer = saved_wide_consent(ws, client) if published else saved_consent(ws, client)
        if answer:
            choice.agreed.update(dict.fromkeys(group, client))
        elif answer is None and not said_no:
            choice.unasked.update(dict.fromkeys(group, client))
        else:
            choice.declined.append(client)
    return choice


def reads_shared_text(ws: Workspace, requested: str, can_ask: bool) -> bool:
    """Whether a model is to read other people's text, if the person says yes where they are asked."""
    choice = choose_clients(ws, [SessionRef(REVIEW_PREFIX, "", Path())], requested)
    return bool(choice.agreed or (can_ask and choice.unasked))


def ask_once(ws: Workspace, choice: Choice) -> dict[SessionRef, str]:
    """The client of each session that may be sent, once the person has answered."""
    clients = list(dict.fromkeys(choice.unasked.values()))
    if clients and ask_wide_consent(ws, *clients):
        return {**choice.agreed, **choice.unasked}
    return choice.agreed


def sole_client(ws: Workspace, refs: Sequence[SessionRef], requested: str) -> str | None:
    """For `classify`. Asking for it is a yes to the client that wrote the sessions, and to no other."""
    if requested != "auto":
        return agreed_client(ws, requested)
    choice = choose_clients(ws, refs, requested)
    clients = {choice.agreed.get(ref) or (None if ref.published else choice.unasked.get(ref)) for ref in refs}
    return clients.pop() if len(clients) == 1 else None


def describe_gain(choice: Choice, some: int | None, was_asked: bool) -> str:
    """One line on why `builtin` reads all the sessions, or `some` of them, and what a model would add."""
    start = f"Using builtin for {some} of the sessions" if some else "Using builtin"
    gain = "would read the sessions together, word what you keep correcting, and write the edits"
    clients = [*choice.unasked.values(), *choice.declined]
    if choice.unasked and not was_asked:
        return f"{start}: there is no terminal to ask on. With `--extractor {clients[0]}`, a model {gain}."
    if clients:
        return f"{start}, not {clients[0]}: you said no. `--extractor {clients[0]}` sends without asking."
    return f"{start}. A model (`--extractor claude`, `codex`, `gemini` or `api`) {gain}."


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
        sessions = _describe_sources(digest.ref for part, _ in parts for digest in part)
        ws.notify(
            f"For {client}: about {sum(tokens for _, tokens in parts):,} tokens, from {sessions}. "
            f"Writing the edits takes more; the run stops at {ws.config.agent.run_tokens:,}."
        )


def _describe_sources(sources: Iterable[SessionRef]) -> str:
    """Such as "the reviews of 2 requests and 80 sessions (3 published)"."""
    mains = [ref for ref in dict.fromkeys(sources) if not ref.parent]
    refs = [ref for ref in mains if not ref.id.startswith(REVIEW_PREFIX)]
    sessions = f"{len(refs)} session{'s' * (len(refs) != 1)}"
    if published := sum(bool(ref.published) for ref in refs):
        sessions += f" ({published} published)"
    if 0 < len(refs) <= MOST_SESSIONS_NAMED:
        sessions += f": {', '.join(ref.id for ref in refs)}"
    requests = len(mains) - len(refs)
    if not requests:
        return sessions
    reviews = f"the reviews of {requests} request{'s' * (requests != 1)}"
    return f"{reviews} and {sessions}" if refs else reviews


def find_lessons(ws: Workspace, assigned: Assigned, notes: Sequence[Lesson], problem: str) -> Extraction:
    """A client that fails is asked no more. What it has answered is kept for the next run."""
    done = Extraction()
    if not assigned:
        return done
    reply_cache.prune(ws)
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
