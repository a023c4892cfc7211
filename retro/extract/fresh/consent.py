"""`auto` asks once before it first hands sessions to a client, and remembers the answer."""

from pathlib import Path

from retro.storage import locked, read_json, write_json
from retro.workspace import Workspace


def saved_consent(ws: Workspace, client: str) -> bool | None:
    answer = read_json(_file(ws)).get(client)
    return answer if isinstance(answer, bool) else None


def ask_consent(ws: Workspace, client: str) -> bool:
    answer = saved_consent(ws, client)
    if answer is None:
        answer = ws.ask(f"Send redacted digests of its own sessions to {client}, now and in later runs?")
        if answer is not None:
            with locked(_file(ws).parent):
                write_json(_file(ws), {**read_json(_file(ws)), "format": 1, client: answer})
    if not answer:
        reason = "there is no terminal to ask on" if answer is None else "you said no"
        ws.notify(declined_notice(client, reason))
    return bool(answer)


def declined_notice(client: str, reason: str) -> str:
    return f"Using builtin, not {client}: {reason}. `--extractor {client}` sends without asking."


def _file(ws: Workspace) -> Path:
    return ws.user.state / "consent.json"
