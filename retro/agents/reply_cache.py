"""Replies that were paid for, kept for a month so that a run that stops need not ask again."""

import hashlib
import time
from pathlib import Path

from retro.agents.exchange import Request
from retro.core.store import REPLIES, write_whole
from retro.core.workspace import Workspace

KEPT_SECONDS = 30 * 24 * 3600


def load(ws: Workspace, client: str, request: Request) -> str | None:
    try:
        return _file(ws, client, request).read_text("utf-8", "replace")
    except FileNotFoundError:
        return None


def save(ws: Workspace, client: str, request: Request, reply: str) -> None:
    path = _file(ws, client, request)
    with REPLIES.lock(ws.user):
        for old in path.parent.glob("*.json"):
            if time.time() - old.stat().st_mtime > KEPT_SECONDS:
                old.unlink()
        write_whole(path, reply.encode("utf-8", "replace"))


def forget(ws: Workspace, client: str, request: Request) -> None:
    """For a caller that has stored what it needs: a reply may quote a log."""
    _file(ws, client, request).unlink(missing_ok=True)


def _file(ws: Workspace, client: str, request: Request) -> Path:
    key = ("reply", client, ws.config.agent.model, ws.config.api.model, request.prompt)
    return REPLIES.path(ws.user) / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:24]}.json"
