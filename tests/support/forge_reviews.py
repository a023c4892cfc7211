"""Merged requests and their review threads, paged as GitHub's and GitLab's APIs page them."""

import math
import time

from tests.support.logs import iso

MEMBERS = {"ada": 1, "grace": 2, "project_7_bot": 3}
BOT = "project_7_bot"
GITHUB_PAGE = 2


def thread(name, *comments, path="src/pay.py", changed=False):
    """Each comment is (author, body)."""
    return {"id": name, "path": path, "changed": changed, "comments": comments}


class Reviews:
    def __init__(self):
        self.merged = []  # the newest first
        self.calls, self.rate_limit = 0, math.inf

    def merge(self, number, *threads, days_ago=0):
        self.merged.insert(
            0, {"number": number, "time": iso(time.time() - days_ago * 86400), "threads": threads}
        )

    def request(self, number):
        return next(request for request in self.merged if request["number"] == number)

    def github(self, variables):
        self.calls += 1
        if "number" in variables:
            return {
                "repository": {"pullRequest": _pull(self.request(variables["number"]), variables["threads"])}
            }
        page = _page([_pull(request) for request in self.merged], variables.get("after"))
        return {"rateLimit": {"remaining": 4000}, "repository": {"pullRequests": page}}

    def gitlab(self, path, query):
        if path == "/members/all":
            items = [{"id": number, "username": name} for name, number in MEMBERS.items()]
        elif path == "/merge_requests":
            items = [{"iid": request["number"], "updated_at": request["time"]} for request in self.merged]
        else:
            self.calls += 1
            request = self.request(int(path.split("/")[2]))
            items = [_discussion(request, each) for each in request["threads"]]
        size, page = int(query["per_page"][0]), int(query["page"][0])
        return items[(page - 1) * size : page * size]


def _page(nodes, cursor, size=GITHUB_PAGE):
    start = int(cursor or 0)
    info = {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}
    return {"nodes": nodes[start : start + size], "pageInfo": info}


def _pull(request, cursor=None):
    threads = []
    for each in request["threads"]:
        comments = [
            {
                "author": {"login": author, "__typename": "Bot" if author == BOT else "User"},
                "authorAssociation": "MEMBER" if author in MEMBERS and author != BOT else "NONE",
                "body": body,
                "createdAt": request["time"],
            }
            for author, body in each["comments"]
        ]
        fields = {"id": each["id"], "path": each["path"], "isResolved": True, "isOutdated": each["changed"]}
        threads.append({**fields, "comments": {"nodes": comments}})
    page = _page(threads, cursor, 50)
    return {"number": request["number"], "updatedAt": request["time"], "reviewThreads": page}


def _discussion(request, each):
    shared = {"created_at": request["time"], "resolvable": True, "resolved": True}
    shared["position"] = {"new_path": each["path"]}
    notes = [
        {"author": {"id": MEMBERS.get(author, 99), "username": author}, "body": body, **shared}
        for author, body in each["comments"]
    ]
    if each["changed"]:
        notes.append({"author": {"id": 1}, "body": "changed this line in [version 2](x)", "system": True})
    return {"id": each["id"], "notes": notes}
