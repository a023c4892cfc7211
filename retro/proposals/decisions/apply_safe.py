"""`--apply`: merge what is safe without a review, and say why the rest was held back."""

from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.decisions.decide import accept
from retro.proposals.ledger import store


class Applied(NamedTuple):
    merged: list[Proposal]
    held: list[tuple[Proposal, str]]


def apply_safe(ws: Workspace) -> Applied:
    """Of every open proposal, so that a plain run followed by `--apply` does what it says."""
    applied = Applied([], [])
    proposals = [lesson for lesson in ledger.load(ws) if lesson.status == "open"]
    contested = {name: lesson.id for lesson in proposals for name in lesson.rivals}
    for branch in dict.fromkeys(lesson.branch for lesson in proposals):
        together = [lesson for lesson in proposals if lesson.branch == branch]
        reasons = (_why_unsafe(lesson, contested.get(lesson.id)) for lesson in together)
        reason = next(filter(None, reasons), "") or _why_not_own(ws, together[0])
        if not reason:
            try:
                applied.merged.extend(accept(ws, together))
                continue
            except RetroError as error:
                reason = error.message
        applied.held.extend((lesson, reason) for lesson in together)
    return applied


def _why_not_own(ws: Workspace, lesson: Proposal) -> str:
    """A verdict holds only for a commit that retro made here: a fetched record can claim any verdict."""
    repo = ledger.repository_of(ws, lesson).repo
    entry = store.read(repo).get(lesson.id)
    is_own = entry and repo.commit_of(f"refs/heads/{lesson.branch}") in entry.commits
    return "" if is_own else "its branch was changed by hand, or made in another clone"


def _why_unsafe(lesson: Proposal, rival: str | None = None) -> str:
    """Why a person must look at it; empty where it may be merged unasked."""
    verdict = lesson.verdict
    if verdict.gates:
        return f"gated: {', '.join(verdict.gates)}"
    if rival:
        return f"the proposal {rival} contradicts it"
    if not verdict.sure:
        return "the verdict is unsure"
    if verdict.tag not in ("NEW", "EXTENDS"):
        return f"it is {verdict.tag}"
    if lesson.evidence and all(pointer.shared for pointer in lesson.evidence):
        return "it rests on published sessions or review threads alone"
    if lesson.untrusted:
        return "it rests on a tool's output alone"
    if lesson.basis != "checked":
        return "it is a hypothesis"
    return "" if lesson.confidence == "solid" else f"its confidence is {lesson.confidence}"
