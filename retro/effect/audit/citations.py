"""A model's findings, and checking what they cite against the files."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from retro.core.lessons import one_line
from retro.core.records.rule import Rule
from retro.core.text import words_of
from retro.effect.audit.finding import Finding, Fix, span
from retro.effect.audit.listing import Facts, Page
from retro.effect.audit.repository import Repository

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


def verify(claim: Claim, memory: Sequence[Page], facts: Facts, repository: Repository) -> Finding | None:
    """None unless both sides are there, in what the model was shown or in the repository."""
    statement = locate(claim.statement, memory)
    if statement is None or not claim.reason.strip():
        return None
    correction = one_line(claim.correction)[:LONGEST_SENTENCE]
    reason = one_line(claim.reason)[:LONGEST_SENTENCE]
    finding = Finding("stale", statement, reason, fix=Fix(correction, by_model=True) if correction else None)
    if claim.proof != "line":
        proof = _check_repository(claim, repository) if facts.sections else ""
        return finding._replace(proof=proof) if proof else None
    other = locate(claim.against, memory)
    if other is None:
        config = locate(claim.against, facts.configs)
        return finding._replace(other=config) if config else None
    if other == statement and claim.against.quote == claim.statement.quote:
        return None
    return finding._replace(kind="conflict", other=other)


def locate(citation: Citation, pages: Sequence[Page]) -> Rule | None:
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
