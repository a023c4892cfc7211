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
    prune(ws)
    with REPLIES.lock(ws.user):
        write_whole(_file(ws, client, request), reply.encode("utf-8", "replace"))


def prune(ws: Workspace) -> None:
    if REPLIES.path(ws.user).exists():
        with REPLIES.lock(ws.user):
            for file in REPLIES.path(ws.user).glob("*.json"):
                if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                    file.unlink()


def forget(ws: Workspace, client: str, request: Request) -> None:
    """For a caller that has stored what it needs: a reply may quote a log."""
    _file(ws, client, request).unlink(missing_ok=True)


def fingerprint(*texts: str) -> str:
    """A file name that stands for the texts."""
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:24]


def _file(ws: Workspace, client: str, request: Request) -> Path:
    name = fingerprint("reply", client, ws.config.agent.model, ws.config.api.model, request.prompt)
    return REPLIES.path(ws.user, f"{name}.json")
