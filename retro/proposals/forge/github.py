"""GitHub, through `gh`."""

import json
from datetime import datetime
from typing import NamedTuple

import msgspec

from retro.proposals.forge.client import Client, NotFoundError, Reply
from retro.proposals.forge.protocol import MOST_LISTED, Comment, Request, Review, Ticket, seconds, state_of

FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
PULL_FIELDS = (
    "number,url,state,headRefName,headRefOid,mergeCommit,closedAt,isCrossRepository,headRepositoryOwner"
)
THREAD_QUERY = """query($id: ID!) { node(id: $id) {
  ... on PullRequestReviewThread { comments(first: 1) { nodes { url body } } } } }"""


class _Repository(msgspec.Struct, rename="camel"):
    is_private: bool = False


class _Commit(msgspec.Struct):
    oid: str


class _Owner(msgspec.Struct):
    login: str = ""


class _Comment(msgspec.Struct):
    url: str
    body: str


class _Pull(msgspec.Struct, rename="camel"):
    number: int
    url: str
    state: str
    head_ref_name: str = ""
    head_ref_oid: str = ""
    merge_commit: _Commit | None = None
    closed_at: datetime | None = None
    is_cross_repository: bool = False
    head_repository_owner: _Owner | None = None


class _Status(msgspec.Struct):
    """A check run has a name and a conclusion; a commit status, a context and a state."""

    name: str = ""
    conclusion: str = ""
    context: str = ""
    state: str = ""


class _Verdict(msgspec.Struct):
    state: str = ""


class _Reviewed(msgspec.Struct, rename="camel"):
    reviews: list[_Verdict] | None = None
    status_check_rollup: list[_Status] | None = None


class _Issue(msgspec.Struct):
    url: str
    body: str = ""


class GitHub(NamedTuple):
    client: Client
    name: str  # HOST/OWNER/REPO; empty where `gh` is left to work it out
    fork: str = ""  # OWNER/REPO, where branches are pushed to a fork

    @property
    def _in(self) -> tuple[str, ...]:
        return (f"--repo={self.name}",) if self.name else ()

    def is_private(self) -> bool:
        named = (self.name,) if self.name else ()
        return self.client.json(_Repository, "repo", "view", *named, "--json", "isPrivate").is_private

    def requests(self, branch: str = "") -> list[Request]:
        return list(map(_request, self._pulls(branch)))

    def own_requests(self, branch: str) -> list[Request]:
        owner = self.fork.partition("/")[0].lower()
        return [_request(pull) for pull in self._pulls(branch) if _fork_owner(pull) == owner]

    def _pulls(self, branch: str) -> list[_Pull]:
        only = (f"--head={branch}",) if branch else ()
        return self.client.json(list[_Pull], "pr", "list", *only, *self._all(PULL_FIELDS))

    def thread_start(self, request: int, thread: str) -> Comment | None:
        """A thread is named by its node id, or by the number of its first comment."""
        parts = self.name.split("/")
        host = (f"--hostname={parts[0]}",) if len(parts) == 3 else ()
        if thread.isdecimal():
            project = "/".join(parts[-2:]) or "{owner}/{repo}"
            question = [f"repos/{project}/pulls/comments/{thread}", "--jq=[{url: .html_url, body}]"]
        else:
            fields = [f"--raw-field=query={THREAD_QUERY}", f"--raw-field=id={thread}"]
            question = ["graphql", *fields, "--jq=.data.node.comments.nodes // []"]
        try:
            comments = self.client.json(list[_Comment], "api", *host, *question)
        except NotFoundError:
            return None
        # An id from a file of threads may be another request's on this forge.
        if comments and f"/pull/{request}#" in comments[0].url:
            return Comment(comments[0].url, comments[0].body)
        return None

    def query(self, shape: type[Reply], query: str, pick: str, **variables: str | int) -> Reply:
        """A GraphQL query that takes `$owner` and `$name`. `pick` is a jq filter for its answer."""
        parts = self.name.split("/")
        host = [f"--hostname={parts[0]}"] if len(parts) == 3 else []
        # `--field` fills in the placeholders and types numbers; `--raw-field` takes text as it is.
        fields = ["--field=owner={owner}", "--field=name={repo}"]
        if self.name:
            fields = [f"--raw-field=owner={parts[-2]}", f"--raw-field=name={parts[-1]}"]
        for name, value in {"query": query, **variables}.items():
            if value != "":
                fields.append(f"--{'field' if isinstance(value, int) else 'raw-field'}={name}={value}")
        return self.client.json(shape, "api", *host, "graphql", *fields, f"--jq={pick}")

    def review(self, request: Request) -> Review:
        asked = ("pr", "view", str(request.number), *self._in, "--json", "reviews,statusCheckRollup")
        found = self.client.json(_Reviewed, *asked)
        statuses, verdicts = found.status_check_rollup or [], found.reviews or []
        failed = (
            check.name or check.context for check in statuses if (check.conclusion or check.state) in FAILED
        )
        sent_back = any(verdict.state == "CHANGES_REQUESTED" for verdict in verdicts)
        return Review(sent_back, tuple(dict.fromkeys(failed)))

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        head = f"{self.fork.partition('/')[0]}:{branch}" if self.fork else branch
        return self._create("pr", title, body, f"--head={head}", f"--base={base}")

    def reword_request(self, request: Request, title: str, body: str) -> None:
        # `gh pr edit` also reads the repository's projects, which many tokens may not.
        host, owner, name = request.url.split("/")[2:5]
        address = f"repos/{owner}/{name}/pulls/{request.number}"
        fields = json.dumps({"title": title, "body": body})
        self.client.text("api", f"--hostname={host}", address, "--method=PATCH", "--input=-", stdin=fields)

    def tickets(self) -> list[Ticket]:
        issues = self.client.json(list[_Issue], "issue", "list", *self._all("url,body"))
        return [Ticket(issue.url, issue.body) for issue in issues]

    def open_ticket(self, title: str, body: str) -> str:
        return self._create("issue", title, body)

    def _all(self, fields: str) -> tuple[str, ...]:
        return (*self._in, "--state=all", f"--limit={MOST_LISTED}", "--json", fields)

    def _create(self, kind: str, title: str, body: str, *options: str) -> str:
        said = self.client.text(
            kind, "create", *self._in, *options, f"--title={title}", "--body-file=-", stdin=body
        )
        return said.rpartition("\n")[2]


def _fork_owner(pull: _Pull) -> str | None:
    """Empty for a branch of the repository itself, and None for a fork that is gone."""
    if not pull.is_cross_repository:
        return ""
    return (pull.head_repository_owner.login.lower() or None) if pull.head_repository_owner else None


def _request(pull: _Pull) -> Request:
    state = state_of(pull.state)
    return Request(
        pull.number,
        pull.url,
        state,
        branch=pull.head_ref_name,
        head=pull.head_ref_oid,
        merged_as=pull.merge_commit.oid if pull.merge_commit else "",
        ended=0.0 if state == "open" else seconds(pull.closed_at),
        from_fork=pull.is_cross_repository,
    )
