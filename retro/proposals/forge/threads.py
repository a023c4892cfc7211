"""The review threads of merged requests, newest first, a page at a time."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count
from typing import Generic, TypeVar

import msgspec

from retro.core.records.review import MergedRequest, ReviewComment, Thread
from retro.proposals.forge.client import RateLimitError
from retro.proposals.forge.github import GitHub
from retro.proposals.forge.gitlab import GitLab

Item = TypeVar("Item")

# GitHub prices a query by the nodes that it may return: this one costs about 13 of 5,000 points an hour.
THREADS = """reviewThreads(first: 50, after: $threads) { pageInfo { hasNextPage endCursor } nodes {
  id path isResolved isOutdated
  comments(first: 30) { nodes { author { login __typename } authorAssociation body createdAt } } } }"""
REQUESTS_QUERY = f"""query($owner: String!, $name: String!, $after: String, $threads: String) {{
  rateLimit {{ remaining }} repository(owner: $owner, name: $name) {{
  pullRequests(states: MERGED, first: 25, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
  pageInfo {{ hasNextPage endCursor }} nodes {{ number updatedAt {THREADS} }} }} }} }}"""
MORE_THREADS_QUERY = f"""query($owner: String!, $name: String!, $number: Int!, $threads: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {THREADS} }} }} }}"""
POINTS_LEFT_FOR_OTHERS = 200
GITHUB_ROLES = ("OWNER", "MEMBER", "COLLABORATOR")
GITLAB_PAGE = 100
GITLAB_BOT = re.compile(r"(?:project|group)_\d+_bot|service_account_|GitLabDuo")
GITLAB_CHANGE_NOTE = "changed this line in"


class _PageInfo(msgspec.Struct, rename="camel"):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(msgspec.Struct, Generic[Item], rename="camel"):
    nodes: list[Item] = []
    page_info: _PageInfo = msgspec.field(default_factory=_PageInfo)


class _Actor(msgspec.Struct, rename={"kind": "__typename"}):
    login: str = ""
    kind: str = "User"


class _HubComment(msgspec.Struct, rename="camel"):
    body: str
    author: _Actor | None = None  # None once the account is deleted
    author_association: str = "NONE"
    created_at: datetime | None = None


class _HubThread(msgspec.Struct, rename="camel"):
    id: str
    comments: _Page[_HubComment]
    path: str = ""
    is_resolved: bool = False
    is_outdated: bool = False


class _Pull(msgspec.Struct, rename="camel"):
    number: int
    updated_at: datetime
    review_threads: _Page[_HubThread]


class _Pulls(msgspec.Struct):
    page: _Page[_Pull]
    points: int | None


class _User(msgspec.Struct):
    id: int
    username: str = ""


class _Position(msgspec.Struct):
    new_path: str | None = None


class _Note(msgspec.Struct):
    author: _User
    body: str = ""
    created_at: datetime | None = None
    system: bool = False
    resolvable: bool = False
    resolved: bool | None = None
    position: _Position | None = None


class _Discussion(msgspec.Struct):
    id: str
    notes: list[_Note] = []


class _MergeRequest(msgspec.Struct):
    iid: int
    updated_at: datetime
    user_notes_count: int = 1


def merged_requests(
    forge: GitHub | GitLab, since: float, read: Mapping[int, float]
) -> Iterator[MergedRequest]:
    """Those updated after `since`. `read` holds when each was last updated, of those that need no call."""
    if isinstance(forge, GitHub):
        return _from_github(forge, since, read)
    return _from_gitlab(forge, since, read)


def _from_github(forge: GitHub, since: float, read: Mapping[int, float]) -> Iterator[MergedRequest]:
    after = ""
    while True:
        pick = "{page: .data.repository.pullRequests, points: .data.rateLimit.remaining}"
        reply = forge.query(_Pulls, REQUESTS_QUERY, pick, after=after)
        for pull in reply.page.nodes:
            updated = pull.updated_at.timestamp()
            if updated < since:
                return
            if read.get(pull.number) != updated:
                yield MergedRequest(pull.number, updated, tuple(_github_threads(forge, pull)))
        if not reply.page.page_info.has_next_page:
            return
        if reply.points is not None and reply.points < POINTS_LEFT_FOR_OTHERS:
            raise RateLimitError("gh")
        after = reply.page.page_info.end_cursor or ""


def _github_threads(forge: GitHub, pull: _Pull) -> Iterator[Thread]:
    page = pull.review_threads
    while True:
        for thread in page.nodes:
            comments = tuple(map(_github_comment, thread.comments.nodes))
            yield Thread(
                thread.id, pull.number, thread.path, comments, thread.is_resolved, thread.is_outdated
            )
        if not page.page_info.has_next_page:
            return
        pick, cursor = ".data.repository.pullRequest.reviewThreads", page.page_info.end_cursor or ""
        page = forge.query(_Page[_HubThread], MORE_THREADS_QUERY, pick, number=pull.number, threads=cursor)


def _github_comment(comment: _HubComment) -> ReviewComment:
    author = comment.author or _Actor()
    has_role = comment.author_association in GITHUB_ROLES
    return ReviewComment(author.login, comment.body, comment.created_at, has_role, author.kind == "Bot")


def _from_gitlab(forge: GitLab, since: float, read: Mapping[int, float]) -> Iterator[MergedRequest]:
    members = {member.id for member in _gitlab_pages(forge, _User, "/members/all?")}
    merged = "/merge_requests?state=merged&order_by=updated_at&sort=desc&"
    for request in _gitlab_pages(forge, _MergeRequest, merged):
        updated = request.updated_at.timestamp()
        if updated < since:
            return
        if read.get(request.iid) != updated and request.user_notes_count:
            discussions = _gitlab_pages(forge, _Discussion, f"/merge_requests/{request.iid}/discussions?")
            threads = [
                _gitlab_thread(request.iid, discussion, members)
                for discussion in discussions
                if discussion.notes and discussion.notes[0].resolvable
            ]
            yield MergedRequest(request.iid, updated, tuple(threads))


def _gitlab_pages(forge: GitLab, shape: type[Item], path: str) -> Iterator[Item]:
    for page in count(1):
        items = forge.api(list[shape], f"{path}per_page={GITLAB_PAGE}&page={page}")  # type: ignore[valid-type]
        yield from items
        if len(items) < GITLAB_PAGE:
            return


def _gitlab_thread(request: int, discussion: _Discussion, members: set[int]) -> Thread:
    first, comments = discussion.notes[0], []
    for note in discussion.notes:
        # Anyone can take a name like a bot's, so only a member is one.
        is_member = note.author.id in members
        is_bot = is_member and bool(GITLAB_BOT.match(note.author.username))
        if not note.system:
            comments.append(
                ReviewComment(note.author.username, note.body, note.created_at, is_member, is_bot)
            )
    changed = any(note.system and note.body.startswith(GITLAB_CHANGE_NOTE) for note in discussion.notes)
    path = (first.position.new_path or "") if first.position else ""
    return Thread(discussion.id, request, path, tuple(comments), bool(first.resolved), changed)
