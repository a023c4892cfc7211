"""A loopback stand-in for GitHub and GitLab, which the real `gh` and `glab` reach as their proxy."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.forge_reviews import Reviews

HOSTS = {"gh": "github.localhost", "glab": "gitlab.localhost"}


class ForgeMock:
    """`requests` and `tickets` hold dicts; a request has branch, base, title, body and state."""

    def __init__(self, program):
        self.program, self.url = program, f"http://{HOSTS[program]}/acme/app"
        self.requests, self.tickets = [], []
        self.comments = {}  # the first of each review thread, by (request, thread)
        self.reviews = Reviews()
        self.private, self.logged_in, self.stall_after_filing = False, True, False
        self.closed = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.mock = self
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def environment(self, home):
        """Every connection of the clients goes to this server, and telemetry is off."""
        config = home / ".config/glab-cli/config.yml"
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(
            "telemetry: false\ncheck_update: false\n"
            f"hosts:\n  {HOSTS['glab']}:\n    api_protocol: http\n    token: made-up\n"
        )
        config.chmod(0o600)
        proxy = f"http://127.0.0.1:{self.server.server_port}"
        off = {"GH_TELEMETRY": "false", "DO_NOT_TRACK": "1", "GLAB_SEND_TELEMETRY": "false"}
        return {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "GH_TOKEN": "made-up", **off}

    def close(self):
        self.closed.set()
        self.server.shutdown()
        self.server.server_close()

    def add(self, items, **fields):
        items.append({"state": "open", **fields})
        if self.stall_after_filing:
            self.closed.wait()
        return len(items)

    def address(self, kind, number):
        return f"{self.url}/{kind}/{number}"

    def numbered(self, branch=None):
        found = [(n, x) for n, x in enumerate(self.requests, 1) if branch in (None, x["branch"])]
        return reversed(found)

    def github(self, query, variables):
        if "reviewThreads(" in query:
            return self.reviews.github(variables)
        given = variables.get("input", {})
        if "createPullRequest" in query:
            fork, _, branch = given["headRefName"].rpartition(":")
            fields = {"branch": branch, "base": given["baseRefName"], "from_fork": fork}
            number = self.add(self.requests, **fields, title=given["title"], body=given["body"])
            return {
                "createPullRequest": {"pullRequest": {"id": "P", "url": self.address("requests", number)}}
            }
        if "createIssue" in query:
            number = self.add(self.tickets, title=given["title"], body=given["body"])
            return {"createIssue": {"issue": {"id": "I", "url": self.address("tickets", number)}}}
        if "node(id: $id)" in query and "PullRequestReviewThread" in query:
            comment = self.comment(variables["id"])
            return {"node": comment and {"comments": {"nodes": [comment]}}}
        return {"repository": self._github_repository(query, variables)} if "repository(" in query else {}

    def comment(self, wanted):
        for (request, thread), body in self.comments.items():
            if thread == wanted:
                url = f"{self.url}/pull/{request}#discussion_r7"
                return {"url": url, "html_url": url, "body": body}
        return None

    def _github_repository(self, query, variables):
        if "pullRequests(" in query:
            found = self.numbered(variables.get("headBranch") or variables.get("headRefName"))
            return {"pullRequests": {"nodes": [self._pull(*item) for item in found]}}
        if "pullRequest(" in query:
            number = variables.get("pr_number") or variables["number"]
            return {"pullRequest": self._pull(number, self.requests[number - 1])}
        if "issues(" in query:
            nodes = [
                {"url": self.address("tickets", n), "body": x["body"]} for n, x in enumerate(self.tickets, 1)
            ]
            return {"hasIssuesEnabled": True, "issues": {"nodes": nodes}}
        names = {"id": "R", "name": "app", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"}}
        return {**names, "isPrivate": self.private, "hasIssuesEnabled": True, "viewerPermission": "WRITE"}

    def _pull(self, number, request):
        run = {
            "__typename": "CheckRun",
            "name": "tests",
            "conclusion": "FAILURE" if request.get("failed") else "SUCCESS",
        }
        return {
            "id": f"P{number}",
            "number": number,
            "url": self.address("requests", number),
            "state": request["state"].upper(),
            "headRefName": request["branch"],
            "headRefOid": request.get("head", ""),
            "baseRefName": "main",
            "closedAt": request.get("ended"),
            "isCrossRepository": bool(request.get("from_fork")),
            "headRepositoryOwner": {"login": str(request.get("from_fork") or "acme")},
            "mergeCommit": {"oid": request["merged_as"]} if "merged_as" in request else None,
            "reviews": {"nodes": [{"state": "CHANGES_REQUESTED"}] * bool(request.get("changes_requested"))},
            "statusCheckRollup": {
                "nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": [run]}}}}]
            },
        }

    def gitlab_fork(self, path, body):
        """The project me/app."""
        if path == "/merge_requests" and body.get("target_project_id") == 1:
            made = self.gitlab(path, {}, body)
            self.requests[-1]["from_fork"] = "me"
            return made
        return None if path else {"id": 3}

    def gitlab(self, path, query, body):
        if "page" in query:
            return self.reviews.gitlab(path, query)
        if thread := re.fullmatch(r"/merge_requests/(\d+)/discussions/(\w+)", path):
            comment = self.comments.get((int(thread[1]), thread[2]))
            return comment and {"notes": [{"id": 7, "body": comment}]}
        if path == "/merge_requests" and body:
            fields = {"branch": body["source_branch"], "base": body["target_branch"], "title": body["title"]}
            number = self.add(self.requests, **fields, body=body["description"])
            return self._merge_request(number, self.requests[number - 1])
        if path == "/merge_requests":
            return [
                self._merge_request(*item) for item in self.numbered(query.get("source_branch", [None])[0])
            ]
        if number := re.fullmatch(r"/merge_requests/(\d+)", path):
            if body:
                self.requests[int(number[1]) - 1].update(title=body["title"], body=body["description"])
            return self._merge_request(int(number[1]), self.requests[int(number[1]) - 1])
        if number := re.fullmatch(r"/merge_requests/(\d+)/reviewers", path):
            sent_back = self.requests[int(number[1]) - 1].get("changes_requested")
            return [{"user": {"state": "active"}, "state": "requested_changes" if sent_back else "approved"}]
        if path == "/issues" and body:
            return self._issue(self.add(self.tickets, title=body["title"], body=body["description"]))
        if path == "/issues":
            return [self._issue(number + 1) for number in range(len(self.tickets))]
        return {"id": 1, "visibility": "private" if self.private else "public"}

    def _issue(self, number):
        return {
            "iid": number,
            "web_url": self.address("tickets", number),
            "description": self.tickets[number - 1]["body"],
        }

    def _merge_request(self, number, request):
        return {
            "iid": number,
            "web_url": self.address("requests", number),
            "state": request["state"].replace("open", "opened"),
            "source_branch": request["branch"],
            "sha": request.get("head"),
            "merge_commit_sha": request.get("merged_as"),
            "closed_at": request.get("ended"),
            "source_project_id": {"me": 3, False: 1}.get(request.get("from_fork") or False, 2),
            "target_project_id": 1,
            "head_pipeline": {"status": "failed" if request.get("failed") else "success"},
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        mock, address, body = self.server.mock, urlsplit(self.path), json.loads(self._body() or "{}")
        if not mock.logged_in:
            status, reply = 401, {"message": "Bad credentials"}
        elif mock.reviews.calls >= mock.reviews.rate_limit:
            status, reply = 403, {"message": "API rate limit exceeded"}
        elif address.path == "/graphql":
            status, reply = 200, {"data": mock.github(body["query"], body.get("variables") or {})}
        elif found := re.fullmatch(r"/api/v4/projects/acme%2Fapp(.*)", address.path):
            status, reply = 200, mock.gitlab(found[1], parse_qs(address.query), body)
        elif found := re.fullmatch(r"/api/v4/projects/me%2Fapp(.*)", address.path):
            status, reply = 200, mock.gitlab_fork(found[1], body)
        elif found := re.fullmatch(r"/repos/acme/app/pulls/comments/(\d+)", address.path):
            status, reply = 200, mock.comment(found[1])
        elif self.command == "PATCH" and (
            found := re.fullmatch(r"/repos/acme/app/pulls/(\d+)", address.path)
        ):
            mock.requests[int(found[1]) - 1].update(body)
            status, reply = 200, {}
        else:
            reply = None
        if reply is None:
            status, reply = 404, {"message": "Not Found"}
        data = json.dumps(reply).encode()
        if mock.closed.is_set():
            return  # the client gave up on a stalled call
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length") or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        return b"".join(chunks)
