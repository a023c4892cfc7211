"""Which commits the sessions made, and which of the forge's requests hold them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.records.session import Evidence
from retro.core.workspace import Workspace
from retro.effect.outcome.history import Commit, History
from retro.extract.traces.trace import Made, Trace, checksum, name_checksum
from retro.proposals.forge.locate import forge_of
from retro.proposals.forge.protocol import Forge, Request, Review

CLOCK_SLACK = 5
SUBJECT_SLACK = 300  # where the subject is known, a looser time will do
HAND_COMMIT_LAG = 1800  # how long after a session the person may commit its edits

MOST_ASKED_BY_NAME = 20  # branches whose requests are older than the newest page
UNCHECKED = "Closed requests, requested changes and failed CI were not checked"


class Link(NamedTuple):
    session: str
    evidence: Evidence
    commit: Commit  # as the session made it, or the nearest thing that git still has
    branch: str = ""
    lost: Made | None = None  # git has dropped the commit, and this is all that is known of it


def links_of(history: History, traces: Sequence[Trace], person: str) -> list[Link]:
    """Oldest first. `person` is the address that this clone commits with."""
    links: dict[str, Link] = {}
    for trace in traces:
        for made in trace.made:
            link = _link(history, trace, made, person, taken=links)
            links.setdefault(link.commit.sha or f"{made.start} {made.subject}", link)
    claimed = {(link.commit.written, link.commit.subject) for link in links.values()}
    for trace in reversed(traces):
        for link in _committed_by_hand(history, trace, person):
            if (link.commit.written, link.commit.subject) not in claimed:
                links.setdefault(link.commit.sha, link)
    return sorted(links.values(), key=lambda link: link.commit.written)


def _link(history: History, trace: Trace, made: Made, person: str, taken: dict[str, Link]) -> Link:
    if commit := history.find(made.sha) or _nearest(_written_by(history, made, person), made, taken):
        return Link(trace.session, made.evidence, commit, made.branch)
    stand_in = Commit(made.sha, [], int(made.start), int(made.start), person)
    return Link(
        trace.session, made.evidence, stand_in, made.branch, made._replace(moved=made.moved or not trace.ours)
    )


def _written_by(history: History, made: Made, person: str) -> list[Commit]:
    """The commits that the call may have made, by their subject and time."""
    around = history.written_between(made.start - SUBJECT_SLACK, made.end + SUBJECT_SLACK)
    if named := [commit for commit in around if made.subject and checksum(commit.subject) == made.subject]:
        return named
    # A subject that matches nothing was reworded, unless the commit failed or was another repository's.
    if made.subject and (made.moved or not made.sha):
        return []
    during = history.written_between(made.start - CLOCK_SLACK, made.end + CLOCK_SLACK)
    return [commit for commit in during if commit.author == person]


def _nearest(commits: Sequence[Commit], made: Made, taken: dict[str, Link]) -> Commit | None:
    def distance(commit: Commit) -> tuple[bool, float, int]:
        return commit.sha in taken, abs(commit.written - made.start), commit.committed

    return min(commits, key=distance, default=None)


def _committed_by_hand(history: History, trace: Trace, person: str) -> Iterator[Link]:
    """The person's first commit of each file that the session edited and did not commit itself."""
    committed = {name for made in trace.made for name in made.files}
    edited = {name: edit for name, edit in trace.edited.items() if name not in committed}
    start = max((made.end for made in trace.made), default=trace.started)
    for commit in history.written_between(start, trace.ended + HAND_COMMIT_LAG) if edited else ():
        names = [name for name in map(name_checksum, commit.paths) if name in edited]
        if commit.author == person and names and 2 * len(names) >= len(commit.paths):
            yield Link(trace.session, edited[names[0]], commit)
            edited = {name: edit for name, edit in edited.items() if name not in names}


class Reviewed(NamedTuple):
    request: Request
    review: Review


def requests_of(
    ws: Workspace, history: History, links: Sequence[Link]
) -> tuple[dict[str, Reviewed], list[str]]:
    """By the id of each commit that is in a request; and what could not be checked, with the reason."""
    try:
        forge = forge_of(ws)
        if forge is None:
            return {}, [f"{UNCHECKED}: there is no remote that gh or glab knows."]
        return _ask_forge(ws, forge, history, [link for link in links if link.commit.sha]), []
    except RetroError as error:
        return {}, [f"{UNCHECKED}: {error.message}."]


def _ask_forge(ws: Workspace, forge: Forge, history: History, links: Sequence[Link]) -> dict[str, Reviewed]:
    if not links:
        return {}
    requests = forge.requests()
    # Requests from forks often use the base's name, so that name matches no request.
    branches = {link.branch for link in links} - {"", ws.base}
    unlisted = branches - {request.branch for request in requests}
    for branch in sorted(unlisted)[:MOST_ASKED_BY_NAME]:
        requests += forge.requests(branch)
    heads = {request: history.find(request.head) for request in requests if request.branch in branches}
    found = {link.commit.sha: request for link in links if (request := _holding(link, requests, heads))}
    distinct, reviews = list(dict.fromkeys(found.values())), {}
    for done, request in enumerate(distinct, 1):
        reviews[request] = forge.review(request)
        ws.progress("Asking the forge", done, len(distinct))
    return {sha: Reviewed(request, reviews[request]) for sha, request in found.items()}


def _holding(
    link: Link, requests: Sequence[Request], heads: Mapping[Request, Commit | None]
) -> Request | None:
    """By commit where possible, since a branch's name can be used again."""
    exact = [request for request in requests if link.commit.sha in (request.head, request.merged_as)]
    named = [request for request, head in heads.items() if _may_hold(request, head, link)]
    return min(exact or named, key=lambda request: (request.state == "closed", request.number), default=None)


def _may_hold(request: Request, head: Commit | None, link: Link) -> bool:
    """Not one that had ended before the commit was written, nor a fork's whose commits were never here."""
    if request.branch != link.branch or (request.ended and request.ended < link.commit.written):
        return False
    if head is None:
        return not request.from_fork
    return head.committed >= link.commit.written or request.state == "open"
