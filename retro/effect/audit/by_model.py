"""Ask a model which statements contradict each other or the repository, and verify what it cites."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

from retro.agents.calls import ask
from retro.agents.exchange import BYTES_PER_TOKEN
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
            finding = _verify(claim, pages, facts, subject.repository)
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
