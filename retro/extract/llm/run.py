"""Have fresh agents read a sweep's sessions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from retro.agents.consent import ask_consent, saved_consent
from retro.agents.failure import CapReachedError
from retro.agents.meter import Meter
from retro.agents.prompt import prompt_budget
from retro.core.errors import RetroError
from retro.core.records.lesson import Findings
from retro.core.records.rule import Rule
from retro.core.records.session import Moment, Session, SessionRef
from retro.core.workspace import Workspace
from retro.extract.llm.digest import digest
from retro.extract.llm.job import Job
from retro.extract.llm.paid import load_paid, one_run_at_a_time, prune_paid
from retro.extract.llm.parts import Part, Prompter

MOST_SESSIONS_SHOWN = 10


class FreshResult(NamedTuple):
    findings: Findings
    done: list[SessionRef]
    fallback: list[SessionRef]  # for `builtin`: the person has not agreed to send them
    waiting: list[SessionRef]  # past the token cap, or after a failure
    error: RetroError | None


class _Errand(NamedTuple):
    client: str
    job: Job
    parts: list[Part]

    @property
    def ref(self) -> SessionRef:
        return self.job.session.ref

    @property
    def tokens(self) -> int:
        return sum(part.request.tokens for part in self.parts)


def extract(
    ws: Workspace,
    scanned: Sequence[tuple[Session, Sequence[Moment]]],
    extractors: Mapping[SessionRef, str],
    rules: Sequence[Rule],
    problem: str = "",
    *,
    requested: str = "auto",
) -> FreshResult:
    """Only `auto` asks first: naming an extractor is the person's yes."""
    prune_paid(ws)
    prompter = Prompter(ws, rules, problem)
    with one_run_at_a_time(ws):
        errands = [
            _errand(ws, prompter, extractors[session.ref], session, moments) for session, moments in scanned
        ]
        clients = dict.fromkeys(errand.client for errand in errands)
        allowed = [name for name in clients if _announce(ws, name, errands, ask=requested == "auto")]
        going = [errand for errand in errands if errand.client in allowed]
        done, error = _send(ws, going)
    found = [errand.job.findings() for errand in going]
    return FreshResult(
        Findings(tuple(x for part in found for x in part.lessons), dropped=sum(x.dropped for x in found)),
        done,
        [errand.ref for errand in errands if errand.client not in allowed],
        [errand.ref for errand in going if errand.ref not in done],
        error,
    )


def _errand(
    ws: Workspace, prompter: Prompter, client: str, session: Session, moments: Sequence[Moment]
) -> _Errand:
    entries = digest(session, moments, prompter.redactor)
    paid = load_paid(ws, session.ref, client, prompter.problem)
    paid.client = client
    job = Job(ws, session, entries, paid, session.ref.path, prompter.problem)
    return _Errand(client, job, prompter.parts(entries, paid.spans))


def _announce(ws: Workspace, client: str, errands: list[_Errand], ask: bool) -> bool:
    """Show what `client` would be sent; whether it may be."""
    sending = [errand for errand in errands if errand.client == client and errand.parts]
    if not sending:
        return not ask or bool(saved_consent(ws, client))
    limits = f"at most {prompt_budget(ws):,} a prompt and {ws.config.agent.run_tokens:,} a run"
    ws.notify(f"For {client}: about {sum(errand.tokens for errand in sending):,} tokens ({limits})")
    for errand in sending[:MOST_SESSIONS_SHOWN]:
        ws.notify(f"  {errand.ref.id}  {errand.tokens:,} tokens")
    if len(sending) > MOST_SESSIONS_SHOWN:
        ws.notify(f"  and {len(sending) - MOST_SESSIONS_SHOWN} more")
    return not ask or ask_consent(ws, client)


def _send(ws: Workspace, errands: list[_Errand]) -> tuple[list[SessionRef], RetroError | None]:
    """A client that fails is asked no more in this run; the others go on."""
    meter, done = Meter(ws), []
    failures: dict[str, RetroError] = {}
    for number, errand in enumerate(errands):
        ws.progress("Asking a fresh agent", number, len(errands))
        if errand.parts and errand.client in failures:
            continue
        try:
            _complete(errand, meter)
            done.append(errand.ref)
        except RetroError as error:
            failures[errand.client] = error
    ws.progress("Asking a fresh agent", len(errands), len(errands))
    meter.say_cost("Extracting")
    return done, _first_failure(ws, list(failures.values()))


def _complete(errand: _Errand, meter: Meter) -> None:
    errand.job.reword(meter, errand.client)
    for part in errand.parts:
        errand.job.take(part.span, meter.ask(errand.client, part.request), errand.client)
        errand.job.reword(meter, errand.client)


def _first_failure(ws: Workspace, failures: list[RetroError]) -> RetroError | None:
    """Reaching the cap is no failure. It gets a notice, as does any failure but the first."""
    first = next((error for error in failures if not isinstance(error, CapReachedError)), None)
    for remark in dict.fromkeys(f"{x.message}. {x.hint}" for x in failures if x is not first):
        ws.notify(remark)
    return first
