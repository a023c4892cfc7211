"""GitLab, through `glab api`: unlike `glab mr create`, it neither prompts nor pushes."""

import json
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from retro.proposals.forge.client import Client, Reply
from retro.proposals.forge.kinds import MOST_LISTED, Request, Review, Ticket, seconds, state_of


class _Project(msgspec.Struct):
    visibility: str = "private"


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

    def is_private(self) -> bool:
        return self._api(_Project, "").visibility != "public"

    def requests(self, branch: str = "") -> list[Request]:
        only = {"source_branch": branch} if branch else {}
        return [_request(item) for item in self._listed("merge_requests", **only)]

    def review(self, request: Request) -> Review:
        path = f"/merge_requests/{request.number}"
        pipeline = self._api(_Item, path).head_pipeline
        failed = ("pipeline",) if pipeline and pipeline.status == "failed" else ()
        # The request's own `detailed_merge_status` shows one obstacle only, and none once it is closed.
        reviewers = self._api(list[_Reviewer], f"{path}/reviewers")
        return Review(any(reviewer.state == "requested_changes" for reviewer in reviewers), failed)

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        branches = {"source_branch": branch, "target_branch": base}
        return self._send("POST", "/merge_requests", **branches, title=title, description=body)

    def reword_request(self, request: Request, title: str, body: str) -> None:
        self._send("PUT", f"/merge_requests/{request.number}", title=title, description=body)

    def tickets(self) -> list[Ticket]:
        return [Ticket(item.web_url, item.description or "") for item in self._listed("issues")]

    def open_ticket(self, title: str, body: str) -> str:
        return self._send("POST", "/issues", title=title, description=body)

    def _listed(self, kind: str, **filters: str) -> list[_Item]:
        query = urlencode({"state": "all", "scope": "all", "per_page": MOST_LISTED, **filters})
        return self._api(list[_Item], f"/{kind}?{query}")

    def _send(self, method: str, path: str, **fields: str) -> str:
        options = (f"--method={method}", "--header=Content-Type: application/json", "--input=-")
        return self._api(_Item, path, *options, stdin=json.dumps(fields)).web_url

    def _api(self, shape: type[Reply], path: str, *options: str, stdin: str = "") -> Reply:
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
