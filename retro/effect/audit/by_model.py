"""Ask a model which statements contradict each other, and which the repository disproves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from retro.agents.calls import ask
from retro.agents.exchange import BYTES_PER_TOKEN
from retro.agents.failure import PromptRefusedError, PromptTooLongError
from retro.agents.prompt import compose, prompt_budget
from retro.agents.schema import schema_of
from retro.core.errors import RetroError
from retro.core.redact import Redactor
from retro.effect.audit.citations import Reply, verify
from retro.effect.audit.finding import Finding, Subject
from retro.effect.audit.listing import Facts, Page, gather_facts, memory_pages
from retro.memory.limits import size_of

SCHEMA = schema_of(Reply)
NO_FACTS = Facts({}, [])
HEADINGS_BYTES = 600
SMALLEST_ROOM = 12_000


@dataclass
class ModelAudit:
    findings: list[Finding] = field(default_factory=list)
    unverified: int = 0  # findings that were dropped for a wrong citation
    unread: str = ""  # why the model did not read all of memory


def audit_by_model(subject: Subject, client: str) -> ModelAudit:
    """A model that takes less than the config says is asked again, in prompts of half the size."""
    redactor = Redactor(subject.ws.config, subject.ws.user)
    pages = memory_pages(subject, redactor)
    if not pages:
        return ModelAudit()
    overhead = size_of(compose("audit", {}, SCHEMA).prompt) + HEADINGS_BYTES
    room = int(prompt_budget(subject.ws) * BYTES_PER_TOKEN) - overhead
    while True:
        try:
            return _ask_all(subject, client, _plan(subject, redactor, pages, room))
        except PromptTooLongError as error:
            room //= 2
            if room < SMALLEST_ROOM:
                return ModelAudit(unread=f"{error.message}. {error.hint}")


def _plan(
    subject: Subject, redactor: Redactor, pages: Sequence[Page], room: int
) -> list[tuple[list[Page], Facts]]:
    """One prompt where all fits. Otherwise each part of memory meets the facts, and each other part."""
    size = sum(page.size for page in pages)
    subject.ws.progress("Reading the repository", 0, 1)
    facts = gather_facts(subject, redactor, room - size if size <= room * 2 // 3 else room * 2 // 5)
    subject.ws.progress("Reading the repository", 1, 1)
    if size + facts.size <= room:
        return [(list(pages), facts)]
    prompts = [(part, facts) for part in _pack(pages, room - facts.size)] if facts.sections else []
    if size <= room:
        return [*prompts, (list(pages), NO_FACTS)]
    return prompts + [(one + other, NO_FACTS) for one, other in combinations(_pack(pages, room // 2), 2)]


def _pack(pages: Sequence[Page], room: int) -> list[list[Page]]:
    parts: list[list[Page]] = []
    for whole in pages:
        for page in whole.split(room - HEADINGS_BYTES):
            fitting = (part for part in parts if sum(each.size for each in part) + page.size <= room)
            part = next(fitting, None)
            if part is None:
                parts.append([page])
            else:
                part.append(page)
    return parts


def _ask_all(subject: Subject, client: str, prompts: Sequence[tuple[list[Page], Facts]]) -> ModelAudit:
    ws, done = subject.ws, ModelAudit()
    task = f"Auditing memory with {client}"
    for number, (pages, facts) in enumerate(prompts):
        ws.progress(task, number, len(prompts))
        memory = [line for page in pages for line in page.listing()]
        try:
            reply = ask(ws, client, compose("audit", {"Memory": memory, **facts.sections}, SCHEMA), Reply)
        except PromptTooLongError:
            raise
        except PromptRefusedError as error:
            done.unread = f"{error.message}, so a part of memory was not audited."
            continue
        except RetroError as error:
            done.unread = f"{error.message} ({number} of {len(prompts)} prompts were answered). {error.hint}"
            break
        for claim in reply.findings:
            if not claim.sure:
                continue
            finding = verify(claim, pages, facts, subject.repository)
            if finding is None:
                done.unverified += 1
            elif not any(finding.repeats(known) for known in done.findings):
                done.findings.append(finding)
    ws.progress(task, len(prompts), len(prompts))
    return done
