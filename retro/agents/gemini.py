"""Gemini CLI, with no tools, memory, hooks or saved session."""

import json
from pathlib import Path
from typing import Any

from retro.agents.exchange import Answer, Request, Usage, json_object, number_at
from retro.agents.failure import refused
from retro.agents.process import Finished, lend, model_option, run_client, scratch
from retro.core.workspace import Workspace

FRESH = ("-p", "", "-o", "json", "-e", "none", "--skip-trust", "--allowed-mcp-server-names", "retro-none")
LOGIN_HINT = "Run `gemini` and sign in, or set GEMINI_API_KEY, then try again."
SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"core": [], "discoveryCommand": ""},
    "context": {"fileName": "NONE.md"},
}


def ask(ws: Workspace, request: Request) -> Answer:
    with scratch() as folder:
        settings = folder / "work" / ".gemini" / "settings.json"
        settings.parent.mkdir()
        settings.write_text(json.dumps(SETTINGS), "utf-8")
        # An untrusted folder's settings would be ignored.
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", **_clean_home(ws, folder / "home")}
        done = run_client(ws, ["gemini", *FRESH, *model_option(ws)], request.prompt, folder, env)
    result = json_object(done.out) or {}
    if done.code or result.get("error"):
        raise refused("gemini", _complaint(result, done), LOGIN_HINT)
    return Answer(str(result.get("response", done.out)), _usage(result.get("stats")))


def _clean_home(ws: Workspace, stand_in: Path) -> dict[str, str]:
    """Gemini always saves a log and sends the global GEMINI.md, so it gets a home that is thrown away."""
    home = Path(ws.user.env.get("GEMINI_CLI_HOME") or ws.user.home)
    files = (file for file in (home / ".gemini").glob("*") if _is_login_or_settings(file))
    if lend(files, stand_in / ".gemini") and lend([home / ".env"], stand_in):
        return {"GEMINI_CLI_HOME": str(stand_in)}
    ws.notify("Gemini will also read your global GEMINI.md: its login cannot be lent to a clean home.")
    return {}


def _is_login_or_settings(file: Path) -> bool:
    return file.name == ".env" or (file.suffix == ".json" and file.name != "projects.json")


def _complaint(result: dict[str, Any], done: Finished) -> str:
    """Its report of a failure ends stderr, after stack traces."""
    error = (result or json_object(done.err[done.err.rfind("\n{") + 1 :]) or {}).get("error")
    return f"{error.get('code', '')} {error.get('message')}" if isinstance(error, dict) else done.last_words


def _usage(stats: Any) -> Usage:
    models = stats.get("models") if isinstance(stats, dict) else None
    total = Usage()
    for model in models.values() if isinstance(models, dict) else ():
        written = number_at(model, "tokens", "candidates") + number_at(model, "tokens", "thoughts")
        total += Usage(int(number_at(model, "tokens", "prompt")), int(written))
    return total
