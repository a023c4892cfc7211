"""Which lessons still need a request, and the remote branch that each goes on."""

import hashlib
from collections.abc import Sequence

from retro.core.records.proposal import Proposal
from retro.proposals import ledger
from retro.proposals.pipeline.overlap import repeat_notes
from retro.proposals.pipeline.pending import pending_rules
from retro.proposals.records import REJECTED
from retro.proposals.team.published import read_sent
from retro.proposals.team.remote import Remote


def settled_there(remote: Remote, lessons: Sequence[Proposal]) -> dict[str, str]:
    """By id, why a lesson needs no request: it, or a rewording, is there already."""
    reasons = {name: f"Already proposed on {branch}" for name, branch in remote.proposed_by_others().items()}
    for record in remote.records(remote.default_tip):
        if record.startswith(REJECTED):
            reasons[record.removeprefix(REJECTED)] = "The team has rejected it."
        else:
            reasons[record] = f"Already merged into {remote.name}/{remote.default}"
    published = {name for sent in read_sent(remote.ws.repo).values() for name in sent.lessons}
    ours = published | {lesson.id for lesson in lessons}
    theirs = [rule for rule in pending_rules(remote.ws, []) if rule.lesson_id not in ours]
    new = [lesson for lesson in lessons if lesson.id not in reasons and lesson.id not in published]
    return repeat_notes(remote.ws, new, theirs) | reasons


def batches(remote: Remote, lessons: Sequence[Proposal]) -> dict[str, list[Proposal]]:
    """A lesson that was published before stays with its branch, and with the others on it."""
    still_open = {lesson.id: lesson for lesson in ledger.load(remote.ws) if lesson.status == "open"}
    found, rest = {}, list(lessons)
    for branch, sent in read_sent(remote.ws.repo).items():
        if any(lesson.id in sent.lessons for lesson in rest) and remote.is_own(branch):
            found[branch] = [still_open[name] for name in sent.lessons if name in still_open]
            rest = [lesson for lesson in rest if lesson.id not in sent.lessons]
    if rest:
        found[_branch_for([lesson.id for lesson in rest])] = rest
    return found


def _branch_for(names: Sequence[str]) -> str:
    """The same lessons give the same name in any clone, so two pushes of them meet."""
    digest = hashlib.sha256(" ".join(sorted(names)).encode()).hexdigest()[:8]
    return f"retro/{names[0]}" if len(names) == 1 else f"retro/{len(names)}-lessons-{digest}"
