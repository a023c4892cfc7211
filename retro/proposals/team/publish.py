"""Push proposals, and open one request for them in each repository. Nothing is ever merged."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.files import changed_paths
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.guard.own import Hit, check_draft, check_range
from retro.proposals import ledger
from retro.proposals.branches.propose import rebuild_on
from retro.proposals.forge.locate import forge_for_requests
from retro.proposals.forge.protocol import Forge
from retro.proposals.judging.overlap import repeat_notes
from retro.proposals.judging.pending import pending_rules
from retro.proposals.ledger.published import Sent, note_sent, published_ids, read_sent
from retro.proposals.ledger.records import REJECTED
from retro.proposals.ledger.recovery import exclusive
from retro.proposals.team.drafts import Draft, request_draft
from retro.proposals.team.remote import Remote, open_remote


class Publication(NamedTuple):
    repo: str
    lessons: Sequence[Proposal]
    branch: str = ""
    url: str = ""
    skipped: str = ""  # why nothing was pushed
    hits: Sequence[Hit] = ()


def publish(
    ws: Workspace, lessons: Sequence[Proposal], agree: Callable[[str], bool], with_request: bool
) -> Iterator[Publication]:
    """`agree` is asked once for each repository that is private or not this one."""
    for lesson in map(ledger.require_own, lessons):
        if lesson.status != "open":
            hint = "Only open proposals can be published; `retro list` shows them."
            raise RetroError(f"{lesson.id} is {lesson.status}", hint, Exit.USAGE)
    for owner, group in ledger.group_by_repository(ws, lessons):
        owner.repo.require_ready()
        forge = forge_for_requests(owner) if with_request else None
        question = _consent_question(ws, owner, forge)
        if question and not agree(question):
            yield _skipped(owner, group, "You said no.")
            continue
        with exclusive(owner):
            yield from _publish_to(open_remote(owner), forge, group)


def _consent_question(ws: Workspace, owner: Workspace, forge: Forge | None) -> str:
    # The forge is asked first in any case, so that a missing login shows before anything is pushed.
    if forge and forge.is_private():
        return f"Push to a private repository, from {owner.repo.root}?"
    return "" if owner is ws else f"Push to another repository, from {owner.repo.root}?"


def _publish_to(remote: Remote, forge: Forge | None, lessons: Sequence[Proposal]) -> Iterator[Publication]:
    reasons = _reasons_to_skip(remote, lessons)
    for lesson in lessons:
        if lesson.id in reasons:
            yield _skipped(remote.ws, [lesson], reasons[lesson.id])
    wanted = [lesson for lesson in lessons if lesson.id not in reasons]
    for branch, batch in _group_by_branch(remote, wanted).items():
        yield _send(remote, forge, branch, batch)


def _send(remote: Remote, forge: Forge | None, branch: str, lessons: Sequence[Proposal]) -> Publication:
    ws, base = remote.ws, remote.default_tip
    commit = rebuild_on(ws, lessons, base, sign=False)
    if commit == base:
        return _skipped(ws, lessons, f"{remote.name}/{remote.default} has it already.")
    draft = request_draft(lessons, ws.config.commit.conventional)
    if hits := [*check_draft(ws, "request", draft.text), *check_range(ws, f"{base}..{commit}")]:
        return _skipped(ws, lessons, "The guard blocked it.")._replace(hits=hits)
    if not _push(remote, branch, commit, lessons):
        return _skipped(ws, lessons, f"Already proposed on {remote.push_name}/{branch}")
    url = _request(remote, forge, branch, draft) if forge else ""
    return Publication(str(ws.repo.root), lessons, branch, url)


def _skipped(ws: Workspace, lessons: Sequence[Proposal], reason: str) -> Publication:
    return Publication(str(ws.repo.root), lessons, skipped=reason)


def _push(remote: Remote, branch: str, commit: str, lessons: Sequence[Proposal]) -> bool:
    """False where a teammate got there first. `commit` is unsigned: only what is pushed costs a signature."""
    repo, there = remote.ws.repo, remote.pushed_tip(branch)
    if there and not remote.is_own(branch):
        return False
    if there and not changed_paths(repo, there, commit):
        return True
    commit = rebuild_on(remote.ws, lessons, remote.default_tip)
    # Noted first, so that a push whose answer is lost is still known as retro's own.
    sent = read_sent(repo).get(branch, Sent())
    names = tuple(lesson.id for lesson in lessons)
    note_sent(repo, branch, replace(sent, lessons=names, commits=(*sent.commits, commit)))
    try:
        remote.push(commit, branch, there or "")
    except RetroError:
        remote.fetch()
        if remote.pushed_tip(branch) == there:
            raise
        return remote.is_own(branch)
    return True


def _request(remote: Remote, forge: Forge, branch: str, draft: Draft) -> str:
    """The address of the branch's one request. Its text is rewritten only when the lessons have changed."""
    sent = read_sent(remote.ws.repo)[branch]
    existing = next((request for request in forge.own_requests(branch) if request.state == "open"), None)
    if existing and sent.wording not in ("", draft.digest):
        forge.reword_request(existing, *draft)
    url = existing.url if existing else forge.open_request(branch, remote.default, *draft)
    note_sent(remote.ws.repo, branch, replace(sent, url=url, wording=draft.digest))
    return url


def _reasons_to_skip(remote: Remote, lessons: Sequence[Proposal]) -> dict[str, str]:
    """By id, why a lesson needs no request: it, or a rewording, is there already."""
    reasons = {name: f"Already proposed on {branch}" for name, branch in remote.proposed_by_others().items()}
    for record in remote.records(remote.default_tip):
        if record.startswith(REJECTED):
            reasons[record.removeprefix(REJECTED)] = "The team has rejected it."
        else:
            reasons[record] = f"Already merged into {remote.name}/{remote.default}"
    published = published_ids(remote.ws.repo)
    ours = published | {lesson.id for lesson in lessons}
    theirs = [rule for rule in pending_rules(remote.ws, []) if rule.lesson_id not in ours]
    new = [lesson for lesson in lessons if lesson.id not in reasons and lesson.id not in published]
    return repeat_notes(remote.ws, new, theirs) | reasons


def _group_by_branch(remote: Remote, lessons: Sequence[Proposal]) -> dict[str, list[Proposal]]:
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
