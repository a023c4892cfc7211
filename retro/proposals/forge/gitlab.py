"""GitLab, through `glab api`: unlike `glab mr create`, it neither prompts nor pushes."""

import json
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from retro.proposals.forge.client import Client, NotFoundError, Reply
from retro.proposals.forge.protocol import MOST_LISTED, Comment, Request, Review, Ticket, seconds, state_of


class _Project(msgspec.Struct):
    id: int = 0
    visibility: str = "private"


class _Note(msgspec.Struct):
    id: int
    body: str = ""


class _Discussion(msgspec.Struct):
    notes: list[_Note] = []


class _Pipeline(msgspec.Struct):
    status: str = ""


class _Reviewer(msgspec.Struct):
    state: str = ""


class _Item(msgspec.Struct):
    """A merge request or an issue."""

    iid: int
    web_url: str
    state: str = "opened"
    description: str | None = None
    source_branch: str = ""
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    merged_at: datetime | None = None
    closed_at: datetime | None = None
    source_project_id: int | None = None
    target_project_id: int | None = None
    head_pipeline: _Pipeline | None = None


class GitLab(NamedTuple):
    client: Client
    host: str
    project: str  # GROUP/…/NAME
    fork: str = ""  # the project that branches are pushed to, if it is another

    def is_private(self) -> bool:
        return self.api(_Project, "").visibility != "public"

    def requests(self, branch: str = "") -> list[Request]:
        only = {"source_branch": branch} if branch else {}
        return [_request(item) for item in self._listed("merge_requests", **only)]

    def own_requests(self, branch: str) -> list[Request]:
        items = self._listed("merge_requests", source_branch=branch)
        fork = self._pushed_to.api(_Project, "").id if self.fork else None
        return [
            _request(item) for item in items if item.source_project_id == (fork or item.target_project_id)
        ]

    @property
    def _pushed_to(self) -> "GitLab":
        return self._replace(project=self.fork or self.project)

    def thread_start(self, request: int, thread: str) -> Comment | None:
        try:
            notes = self.api(_Discussion, f"/merge_requests/{request}/discussions/{quote(thread)}").notes
        except NotFoundError:
            return None
        page = f"https://{self.host}/{self.project}/-/merge_requests/{request}"
        return Comment(f"{page}#note_{notes[0].id}", notes[0].body) if notes else None

    def review(self, request: Request) -> Review:
        path = f"/merge_requests/{request.number}"
        pipeline = self.api(_Item, path).head_pipeline
        failed = ("pipeline",) if pipeline and pipeline.status == "failed" else ()
        # The request's own `detailed_merge_status` shows one obstacle only, and none once it is closed.
        reviewers = self.api(list[_Reviewer], f"{path}/reviewers")
        return Review(any(reviewer.state == "requested_changes" for reviewer in reviewers), failed)

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        branches: dict[str, str | int] = {"source_branch": branch, "target_branch": base}
        if self.fork:  # the request is then made in the fork, and names the project that it goes into
            branches["target_project_id"] = self.api(_Project, "").id
        return self._pushed_to._send("POST", "/merge_requests", **branches, title=title, description=body)

    def reword_request(self, request: Request, title: str, body: str) -> None:
        self._send("PUT", f"/merge_requests/{request.number}", title=title, description=body)

    def tickets(self) -> list[Ticket]:
        return [Ticket(item.web_url, item.description or "") for item in self._listed("issues")]

    def open_ticket(self, title: str, body: str) -> str:
        return self._send("POST", "/issues", title=title, description=body)

    def _listed(self, kind: str, **filters: str) -> list[_Item]:
        query = urlencode({"state": "all", "scope": "all", "per_page": MOST_LISTED, **filters})
        return self.api(list[_Item], f"/{kind}?{query}")

    def _send(self, method: str, path: str, **fields: str | int) -> str:
        options = (f"--method={method}", "--header=Content-Type: application/json", "--input=-")
        return self.api(_Item, path, *options, stdin=json.dumps(fields)).web_url

    def api(self, shape: type[Reply], path: str, *options: str, stdin: str = "") -> Reply:
        address = f"projects/{quote(self.project, safe='')}{path}"
        return self.client.json(shape, "api", f"--hostname={self.host}", address, *options, stdin=stdin)


def _request(item: _Item) -> Request:
    state = state_of(item.state)
    # A fast-forward merge makes no commit of its own.
    merged_as = item.squash_commit_sha or item.merge_commit_sha or item.sha or ""
    return Request(
        item.iid,
        item.web_url,
        state,
        branch=item.source_branch,
        head=item.sha or "",
        merged_as=merged_as if state == "merged" else "",
        ended=0.0 if state == "open" else seconds(item.merged_at or item.closed_at),
        from_fork=item.source_project_id != item.target_project_id,
    )
