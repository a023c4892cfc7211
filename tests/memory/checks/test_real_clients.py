"""Each kind of check stops the pinned real clients, set up as the manual says, against the loopback model."""

import json
import re
import time

import pytest

from tests.agents.model import CHECKOUT
from tests.agents.test_real_clients import CLIENTS, GEMINI_SETTINGS, clients, install_plugin  # noqa: F401
from tests.support.model_server import Turn

pytestmark = pytest.mark.slow

CHECKS = {
    "ban": "rule: Never make a directory.\nkind: command\ncommand: [rmdir, mkdir]\n",
    "verify": "rule: Verify before you tag.\nkind: before\ncommand: git tag\nrequires: sh verify.sh\n",
    "news": "rule: Add news.\nkind: changed-with\npaths: [src]\nrequires: [NEWS]\ncommand: git branch\n",
    "message": "rule: No WIP commits.\nkind: commit-message\npattern: WIP\n",
}
START = {
    "claude": ("claude", "-p", "Work", "--permission-mode", "manual", "--allowedTools", "Bash,Write,Monitor"),
    "codex": ("codex", "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "Work"),
    "gemini": ("gemini", "--approval-mode", "yolo", "-p", "Work"),
}
SHELL = {
    "claude": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "gemini": ("run_shell_command", "command"),
}


def set_up(project, client):
    files = {f"memory/checks/{name}.yaml": text for name, text in CHECKS.items()}
    project.commit({**files, "verify.sh": "test -e fixed\n"})
    project.git("checkout", "-qb", "work")
    project.commit({"src/a.py": "a = 1\n"})
    if client == "claude":
        return install_plugin(project)
    blocks = re.findall(r"```json\n(.*?)```", (CHECKOUT / "docs/checks.md").read_text(), re.DOTALL)
    codex, gemini = map(json.loads, blocks[:2])
    (project.home / ".codex/hooks.json").write_text(json.dumps(codex))
    return (project.home / ".gemini/settings.json").write_text(json.dumps(gemini | GEMINI_SETTINGS))


def write_file(project, client, name):
    if client == "codex":
        patch = f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch"
        return Turn(tool="exec_command", arguments={"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"})
    arguments = {"file_path": str(project.root / name), "content": "x\n"}
    return Turn(tool="Write" if client == "claude" else "write_file", arguments=arguments)


def wait_for_results(project, count):
    """Claude Code writes its log in batches. A real model is slower than that, but the mock is not."""
    for _ in range(200):
        logs = (project.home / ".claude/projects").glob("*/*.jsonl")
        if sum(log.read_bytes().count(b'"type":"tool_result"') for log in logs) >= count:
            return
        time.sleep(0.05)


def play(project, server, client, turns):
    waiting = list(turns)

    def respond(received):
        if SHELL[client][0] not in received.tools:
            return Turn("A title")
        if client == "claude":
            wait_for_results(project, len(turns) - len(waiting))
        else:
            time.sleep(0.2)  # as a real model does, it leaves the client time to write its log
        return waiting.pop(0) if waiting else Turn("Done.")

    server.respond = respond
    project.run(*START[client])
    assert not waiting
    return max((received.text for received in server.received), key=len)


@pytest.mark.parametrize("client", CLIENTS)
def test_each_kind_stops_the_client_and_lets_it_go_on_once_it_is_met(project, server, client):
    def shell(script):
        tool, key = SHELL[client]
        return Turn(tool=tool, arguments={key: script})

    set_up(project, client)
    turns = [
        shell("mkdir banned"),
        write_file(project, client, "first"),
        shell("git tag unverified"),
        shell("sh verify.sh"),
        shell("git tag failed"),
        write_file(project, client, "fixed"),
        shell("sh verify.sh"),
        shell("git tag verified"),
        write_file(project, client, "NEWS"),
        shell("git tag stale"),
        shell("sh verify.sh; git tag unchained"),
        shell("sh verify.sh && git tag chained"),
        shell("git branch no-news"),
        shell("git add NEWS && git commit -m WIP"),
        shell("git add NEWS && git commit -m News"),
        shell("git branch with-news"),
    ]
    seen = play(project, server, client, turns)

    assert not (project.root / "banned").exists()
    assert project.git("tag").split() == ["chained", "verified"]
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", "with-news", "work"]
    assert project.git("log", "--format=%s", "-2").split() == ["News", "change"]
    for advice in ("has not passed since the last edit", "failed when it last ran", "nothing in `NEWS`"):
        assert advice in seen


def test_claude_codes_monitor_tool_is_stopped_too(project, server):
    set_up(project, "claude")
    watch = {"command": "mkdir banned", "description": "Watch", "timeout_ms": 5000, "persistent": False}
    seen = play(project, server, "claude", [Turn(tool="Monitor", arguments=watch)])
    assert "Never make a directory." in seen and not (project.root / "banned").exists()
