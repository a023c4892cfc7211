"""GitLab, through `glab api`: unlike `glab mr create`, it neither prompts nor pushes."""

import json
from typing import NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from retro.forge.client import Client, Reply
from retro.forge.kinds import MOST_LISTED, Request, Review, Ticket


class _Project(msgspec.Struct):
    visibility: str = "private"


class _Pipeline(msgspec.Struct):
    status: str = ""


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
    detailed_merge_status: str | None = None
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
        item = self._api(_Item, f"/merge_requests/{request.number}")
        failed = item.head_pipeline and item.head_pipeline.status == "failed"
        return Review(item.detailed_merge_status == "requested_changes", ("pipeline",) if failed else ())

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        return self._create(
            "merge_requests", source_branch=branch, target_branch=base, title=title, description=body
        )

    def tickets(self) -> list[Ticket]:
        return [Ticket(item.web_url, item.description or "") for item in self._listed("issues")]

    def open_ticket(self, title: str, body: str) -> str:
        return self._create("issues", title=title, description=body)

    def _listed(self, kind: str, **filters: str) -> list[_Item]:
        query = urlencode({"state": "all", "scope": "all", "per_page": MOST_LISTED, **filters})
        return self._api(list[_Item], f"/{kind}?{query}")

    def _create(self, kind: str, **fields: str) -> str:
        post = ("--method=POST", "--header=Content-Type: application/json", "--input=-")
        return self._api(_Item, f"/{kind}", *post, stdin=json.dumps(fields)).web_url

    def _api(self, shape: type[Reply], path: str, *options: str, stdin: str = "") -> Reply:
        address = f"projects/{quote(self.project, safe='')}{path}"
        return self.client.json(shape, "api", f"--hostname={self.host}", address, *options, stdin=stdin)


def _request(item: _Item) -> Request:
    merged_as = item.squash_commit_sha or item.merge_commit_sha or ""
    request = Request(item.iid, item.web_url, "open", item.source_branch, item.sha or "", merged_as)
    if item.state not in ("merged", "closed"):
        return request
    return request._replace(state="merged" if item.state == "merged" else "closed")
