"""Ask a model which statements contradict each other or the repository, and verify what it cites."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from typing import Literal

from retro.agents.calls import ask
from retro.agents.exchange import BYTES_PER_TOKEN, Request
from retro.agents.failure import PromptRefusedError, PromptTooLongError
from retro.agents.prompt import compose, prompt_budget, schema_of
from retro.core.errors import RetroError
from retro.core.lessons import one_line
from retro.core.records.rule import Rule
from retro.core.redact import Redactor
from retro.core.text import words_of
from retro.effect.audit.finding import Finding, Fix, Subject, span
from retro.effect.audit.listing import Facts, Page, gather_facts, memory_pages
from retro.effect.audit.repository import Repository
from retro.effect.cost import client_after_cost, counted
from retro.memory.limits import size_of

NO_FACTS = Facts({}, [])
HEADINGS_BYTES = 600
SMALLEST_ROOM = 12_000

MOST_LINES_CITED = 12
LONGEST_SENTENCE = 400


@dataclass(frozen=True)
class Citation:
    path: str
    line: int
    end_line: int
    quote: str


@dataclass(frozen=True)
class Claim:
    kind: Literal["conflict", "stale"]
    statement: Citation
    proof: Literal["line", "path-missing", "path-exists", "text-missing"]
    against: Citation
    reason: str
    sure: bool
    correction: str


@dataclass(frozen=True)
class Reply:
    findings: tuple[Claim, ...]


SCHEMA = schema_of(Reply)


@dataclass(frozen=True)
class Prompt:
    pages: list[Page]
    facts: Facts

    def request(self) -> Request:
        memory = [line for page in self.pages for line in page.listing()]
        return compose("audit", {"Memory": memory, **self.facts.sections}, SCHEMA)


@dataclass
class ModelAudit:
    findings: list[Finding] = field(default_factory=list)
    unverified: int = 0  # findings that were dropped for a wrong citation
    unread: str = ""  # why the model did not read all of memory


def audit_by_model(subject: Subject, judge: str) -> tuple[str | None, ModelAudit]:
    """With the client. One that takes less than the config says gets prompts of half the size."""
    ws = subject.ws

    @cache
    def plan(halvings: int) -> list[Prompt]:
        overhead = size_of(compose("audit", {}, SCHEMA).prompt) + HEADINGS_BYTES
        room = (int(prompt_budget(ws) * BYTES_PER_TOKEN) - overhead) >> halvings
        return [] if halvings and room < SMALLEST_ROOM else _plan(subject, room)

    def requests() -> Iterator[Request]:
        yield from (prompt.request() for prompt in plan(0))

    client = client_after_cost(
        ws, judge, f"{counted(len(subject.files), 'memory file')} to audit", requests()
    )
    if client is None:
        return None, ModelAudit()
    halvings = 0
    while True:
        try:
            return client, _ask_all(subject, client, plan(halvings))
        except PromptTooLongError as error:
            halvings += 1
            if not plan(halvings):
                return client, ModelAudit(unread=f"{error.message}. {error.hint}")


def _plan(subject: Subject, room: int) -> list[Prompt]:
    """One prompt where all fits. Otherwise each part of memory meets the facts, and each other part."""
    redactor = Redactor(subject.ws.config, subject.ws.user)
    pages = memory_pages(subject, redactor)
    if not pages:
        return []
    size = sum(page.size for page in pages)
    with subject.ws.waiting("Reading the repository"):
        facts = gather_facts(subject, redactor, room - size if size <= room * 2 // 3 else room * 2 // 5)
    if size + facts.size <= room:
        return [Prompt(pages, facts)]
    prompts = [Prompt(part, facts) for part in _pack(pages, room - facts.size)] if facts.sections else []
    if size <= room:
        return [*prompts, Prompt(pages, NO_FACTS)]
    pairs = combinations(_pack(pages, room // 2), 2)
    return prompts + [Prompt(one + other, NO_FACTS) for one, other in pairs]


def _pack(pages: Sequence[Page], room: int) -> list[list[Page]]:
    """Each page goes into the first part that has room for it."""
    parts: list[list[Page]] = []
    used: list[int] = []
    for whole in pages:
        for page in whole.split(room - HEADINGS_BYTES):
            size = page.size
            index = next((index for index, taken in enumerate(used) if taken + size <= room), len(parts))
            if index == len(parts):
                parts.append([])
                used.append(0)
            parts[index].append(page)
            used[index] += size
    return parts


def _ask_all(subject: Subject, client: str, prompts: Sequence[Prompt]) -> ModelAudit:
    ws, done = subject.ws, ModelAudit()
    task = f"Auditing memory with {client}"
    for number, prompt in enumerate(prompts):
        ws.progress(task, number, len(prompts))
        try:
            reply = ask(ws, client, prompt.request(), Reply)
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
            finding = _verify(claim, prompt.pages, prompt.facts, subject.repository)
            if finding is None:
                done.unverified += 1
            elif not any(finding.repeats(known) for known in done.findings):
                done.findings.append(finding)
    ws.progress(task, len(prompts), len(prompts))
    return done


def _verify(claim: Claim, memory: Sequence[Page], facts: Facts, repository: Repository) -> Finding | None:
    """None unless both sides are there, in what the model was shown or in the repository."""
    statement = _locate(claim.statement, memory)
    if statement is None or not claim.reason.strip():
        return None
    correction = one_line(claim.correction)[:LONGEST_SENTENCE]
    reason = one_line(claim.reason)[:LONGEST_SENTENCE]
    finding = Finding("stale", statement, reason, fix=Fix(correction, by_model=True) if correction else None)
    if claim.proof != "line":
        proof = _check_repository(claim, repository) if facts.sections else ""
        return finding._replace(proof=proof) if proof else None
    other = _locate(claim.against, memory)
    if other is None:
        config = _locate(claim.against, facts.configs)
        return finding._replace(other=config) if config else None
    if other == statement and claim.against.quote == claim.statement.quote:
        return None
    return finding._replace(kind="conflict", other=other)


def _locate(citation: Citation, pages: Sequence[Page]) -> Rule | None:
    """The lines that hold the quote. A wrong number is put right where the file has the quote once."""
    named = [page for page in pages if page.label == citation.path]
    quote = words_of(citation.quote)
    if not named or not quote:
        return None
    lines = {number: text for page in named for number, text in page.lines.items()}
    last = min(max(citation.line, citation.end_line), citation.line + MOST_LINES_CITED - 1)
    cited = [number for number in range(citation.line, last + 1) if number in lines]
    if quote not in words_of(" ".join(lines[number] for number in cited)):
        cited = [number for number, text in lines.items() if quote in words_of(text)]
        if len(cited) != 1:
            return None
    text = " ".join(lines[number].strip() for number in cited)
    return span(named[0].path, cited[0], cited[-1], text)


def _check_repository(claim: Claim, repository: Repository) -> str:
    """What retro found when it looked, in a sentence. Empty where the claim does not hold."""
    path = posixpath.normpath(claim.against.path or ".")
    place, text = "" if path == "." else path, claim.against.quote.strip()
    if claim.proof == "path-exists" and place and repository.exists(place):
        return f"`{place}` exists."
    if claim.proof == "path-missing" and repository.is_missing(place):
        if repository.may_name_a_path(place, ""):
            return ""
        removed = repository.removals.get(place)
        return f"`{place}` is gone since {removed}." if removed else f"`{place}` does not exist."
    if claim.proof == "text-missing" and text and repository.lacks_text(text, place):
        return f"`{text}` is nowhere in {place or 'the code'}."
    return ""
