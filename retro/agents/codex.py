"""Codex, with no tools, memory, hooks or saved session."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retro.agents.exchange import SYSTEM, Answer, Request, Usage, json_object, number_at
from retro.agents.failure import refused
from retro.agents.process import lend, model_option, run_client, scratch
from retro.core.workspace import Workspace

FRESH = ("exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "--json")
DISABLED = ("hooks", "shell_tool", "multi_agent", "goals", "view_image")
# Set as keys, because `--disable` refuses a feature that this release does not know.
ALSO_OFF = ("apps", "plugins", "memories", "image_generation", "browser_use", "computer_use")
SETTINGS = (
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    'approval_policy="never"',
    "notify=[]",
    'developer_instructions=""',
)
GLOBAL_MEMORY = ("AGENTS.md", "AGENTS.override.md")
# `$name` loads that skill. All data in a prompt is in JSON strings, where an escape means the same.
SKILL_MENTION = re.compile(r"\$(?=\w)")
LOGIN_HINT = "Run `codex login`, then try again."
LENT = ("auth.json", "config.toml", ".env")


def ask(ws: Workspace, request: Request) -> Answer:
    home = Path(ws.user.env.get("CODEX_HOME") or ws.user.home / ".codex")
    config = _config(home)
    with scratch() as folder:
        schema, reply = folder / "schema.json", folder / "reply"
        schema.write_text(json.dumps(request.schema), "utf-8")
        instructions = folder / "instructions.md"
        instructions.write_text(SYSTEM, "utf-8")
        output = ("--output-schema", str(schema), "-o", str(reply))
        command = ["codex", *FRESH, *_switches(config, instructions), *output, *model_option(ws), "-"]
        prompt = SKILL_MENTION.sub(r"\\u0024", request.prompt)
        done = run_client(ws, command, prompt, folder, _without_memory(ws, home, config, folder))
        text = reply.read_text("utf-8-sig", "replace") if reply.exists() else ""
    events = {str(event.get("type")): event for event in map(json_object, done.out.split("\n")) if event}
    if done.code or "turn.failed" in events:
        failure = events.get("turn.failed", {}).get("error") or events.get("error")
        said = str(failure.get("message")) if isinstance(failure, dict) else done.last_words
        raise refused("codex", said, LOGIN_HINT)
    tokens_in = number_at(events, "turn.completed", "usage", "input_tokens")
    tokens_out = number_at(events, "turn.completed", "usage", "output_tokens")
    return Answer(text, Usage(int(tokens_in), int(tokens_out)))


def _config(home: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((home / "config.toml").read_text("utf-8-sig", "replace"))
    except (OSError, tomllib.TOMLDecodeError):
        return {}  # Codex reports a broken file itself


def _switches(config: dict[str, Any], instructions: Path) -> list[str]:
    servers = config.get("mcp_servers")
    settings = [*SETTINGS, *(f"features.{feature}=false" for feature in ALSO_OFF)]
    if "model_instructions_file" in config:
        settings.append(f"model_instructions_file={json.dumps(str(instructions), ensure_ascii=False)}")
    if isinstance(servers, dict):
        # As one table, since `-c` splits its key at each dot and a server's name may hold one.
        off = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in servers)
        settings.append(f"mcp_servers={{{off}}}")
    switches = []
    for feature in DISABLED:
        switches += ["--disable", feature]
    for setting in settings:
        switches += ["-c", setting]
    return switches


def _without_memory(ws: Workspace, home: Path, config: dict[str, Any], folder: Path) -> dict[str, str]:
    """No option leaves out the global AGENTS.md, so Codex gets a home that has none."""
    if not any((home / name).exists() for name in GLOBAL_MEMORY):
        return {}
    # A login in the system's keyring is filed under the real home's path.
    login_is_a_file = config.get("cli_auth_credentials_store", "file") == "file"
    # Codex takes a relative path in its config from its home, so those files go along.
    named = [Path(value) for value in _strings_in(config) if os.path.isfile(home / value)]
    relative = [path for path in named if not path.is_absolute() and path.name not in GLOBAL_MEMORY]
    can_move = login_is_a_file and not any(".." in path.parts for path in relative)
    stand_in = folder / "home"
    files = dict.fromkeys([*map(Path, LENT), *relative])
    if can_move and all(lend([home / file], stand_in / file.parent) for file in files):
        return {"CODEX_HOME": str(stand_in)}
    ws.notify("Codex will also read your global AGENTS.md: its login cannot be lent to a clean home.")
    return {}


def _strings_in(setting: object) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _strings_in(part)
