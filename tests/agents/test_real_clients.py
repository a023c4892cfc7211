"""The pinned real clients against the loopback model. `.ci/install-clients` installs them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from retro.agents.calls import ask
from retro.agents.exchange import Request
from retro.agents.process import lend
from tests.agents.model import CHECKOUT, CORRECTION, RULE, corrected, task_of
from tests.conftest import OUTER
from tests.support.model_server import TOKENS_IN, TOKENS_OUT, Turn

pytestmark = pytest.mark.slow

CLIENTS = ("claude", "codex", "gemini")
OFFLINE = {
    "ANTHROPIC_API_KEY": "made-up",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "LOOPBACK_KEY": "made-up",
    "GEMINI_API_KEY": "made-up",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "SHELL": "/bin/bash",
}
CODEX_CONFIG = """model = "scripted"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}
[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "LOOPBACK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "tools": {"useRipgrep": False},
}
ALLOW_BASH = ("--permission-mode", "manual", "--allowedTools", "Bash")
MEMORY = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
START = {
    "claude": ("claude", "-p"),
    "codex": ("codex", "exec", "--dangerously-bypass-hook-trust"),
    "gemini": ("gemini", "-p"),
}
RESUME = {
    "claude": ("claude", "--continue", "-p"),
    "codex": (*START["codex"], "resume", "--last"),
    "gemini": ("gemini", "--resume", "latest", "-p"),
}


@pytest.fixture(autouse=True)
def clients(home, tmp_path, server, model, monkeypatch):
    if not OUTER.get("RETRO_TEST_CLIENTS"):
        pytest.skip("set RETRO_TEST_CLIENTS to the folder that .ci/install-clients filled")
    folders = (Path(OUTER["RETRO_TEST_CLIENTS"], "bin").resolve(), _node_folder(tmp_path))
    (tmp_path / "temp").mkdir()
    places = {
        "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), server.url),
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(tmp_path / "temp")),
    }
    for name, value in {**OFFLINE, **places}.items():
        monkeypatch.setenv(name, value)
    for client in CLIENTS:
        (home / f".{client}").mkdir()
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=server.url))
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))


def _node_folder(tmp_path):
    """Node alone: its own folder may hold the clients of whoever runs the tests."""
    (tmp_path / "node").mkdir()
    (tmp_path / "node/node").symlink_to(shutil.which("node", path=OUTER["PATH"]))
    return tmp_path / "node"


def install_plugin(project):
    """From the files that a clone would hold, since an install copies its whole source."""
    source = project.home / "plugin"
    for folder in (".claude-plugin", "hooks", "skills"):
        shutil.copytree(CHECKOUT / folder, source / folder)
    project.run("claude", "plugin", "marketplace", "add", source)
    project.run("claude", "plugin", "install", "retro@retro")


def add_hook(home, client, command):
    hooks = {"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": command, "timeout": 3}]}]}}
    if client == "gemini":
        del hooks["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"]  # it counts in milliseconds
        hooks |= GEMINI_SETTINGS
    (home / f".{client}" / ("hooks.json" if client == "codex" else "settings.json")).write_text(
        json.dumps(hooks)
    )


@pytest.mark.parametrize("client", CLIENTS)
def test_a_correction_becomes_a_rule_in_the_clients_next_request(project, server, client, monkeypatch):
    project.git("mv", "-k", "AGENTS.md", MEMORY[client])
    project.commit({})
    monkeypatch.setenv("RETRO_CAPTURE", "on")
    if client == "claude":
        install_plugin(project)
    else:
        add_hook(project.home, client, "retro hook session-end")
    project.run(*START[client], "Add the date library")
    project.run(*RESUME[client], CORRECTION)
    assert RULE not in server.received[-1].text

    [queued] = project.json("queue")["sessions"]
    assert project.json("classify", queued["id"])["extractor"] == client
    [lesson] = project.json("record", queued["id"])["lessons"]
    project.retro("accept", lesson["id"])
    assert project.json("queue")["sessions"] == []
    assert [x["id"] for x in project.json("sessions", "--any-project")["sessions"]] == [queued["id"]]

    project.run(*START[client], "Add the colour library")
    assert task_of(server.received[-1].text) == "chat"
    assert RULE in server.received[-1].text


@pytest.mark.parametrize("client", CLIENTS)
def test_the_agent_has_no_tools_memory_hooks_files_or_saved_session(project, server, client, tmp_path):
    home, fired, private = project.home, tmp_path / "fired", tmp_path / "private.txt"
    private.write_text("QUOKKA")
    (home / f".{client}" / MEMORY[client]).write_text("<!-- -->\n# GLOBAL-MEMORY\n")
    skill = home / ".agents/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidies.\n---\nQUOKKA\n")
    add_hook(home, client, f"touch {fired}")
    add_mcp_server(home, client, "touch", str(fired))
    log = corrected(project).user(f"Look at @{private} and $tidy too").save()

    done = project.retro("sweep", log, "--extractor", client, "--judge", "local", "--review-only")

    assert RULE in done.stdout
    assert f"1 call, {TOKENS_IN + TOKENS_OUT:,} tokens" in done.stdout
    [request] = server.received
    assert set(request.tools) <= {"StructuredOutput", "message_user"}
    assert "QUOKKA" not in request.text
    assert "GLOBAL-MEMORY" not in request.text
    assert not fired.exists()
    assert [path for path in home.rglob("*.jsonl") if "history" not in path.name] == [log]


def test_codex_keeps_the_files_that_its_config_names_but_not_the_persons_instructions(project, server):
    home = project.home / ".codex"
    (home / "prompts").mkdir()
    for name in ("AGENTS.md", "mine.md", "prompts/compact.md"):
        (home / name).write_text("QUOKKA\n")
    settings = 'model_instructions_file = "mine.md"\ndeveloper_instructions = "QUOKKA"\n'
    settings += 'experimental_compact_prompt_file = "prompts/compact.md"\n'
    (home / "config.toml").write_text(settings + (home / "config.toml").read_text())
    add_mcp_server(project.home, "codex", "touch", str(home / "fired"))
    server.respond = lambda received: Turn("{}")
    assert ask(project.workspace(), "codex", Request("Hello", {"type": "object"}), dict) == {}
    assert "QUOKKA" not in server.received[-1].text
    assert not (home / "fired").exists()


def test_claude_code_is_not_told_the_persons_language(project, server):
    (project.home / ".claude/settings.json").write_text('{"language": "Quenya"}')
    server.respond = lambda received: Turn("{}")
    assert ask(project.workspace(), "claude", Request("Hello", {"type": "object"}), dict) == {}
    assert "Quenya" not in server.received[-1].text


def add_mcp_server(home, client, command, argument):
    servers = {"mcpServers": {"probe": {"command": command, "args": [argument]}}}
    if client == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers."a.probe"]\ncommand = "{command}"\nargs = ["{argument}"]\n')
    else:
        file = home / (".claude.json" if client == "claude" else ".gemini/settings.json")
        file.write_text(json.dumps(servers | (json.loads(file.read_text()) if file.exists() else {})))


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("turn", "said"), [(Turn("Denied", status=401), "no valid login"), (Turn("All went well."), "prose")]
)
def test_a_real_clients_failure_is_named(project, server, client, turn, said):
    server.respond = lambda received: turn
    done = project.retro("sweep", corrected(project).save(), "--extractor", client, code=1)
    assert said in done.stderr
    assert len(project.json("queue")["sessions"]) == 1


def test_codex_writes_a_new_login_through_the_link_that_retro_lends(project, tmp_path):
    login = project.home / ".codex/auth.json"
    login.write_text("{}")
    assert lend([login, project.home / ".codex/config.toml"], tmp_path / "lent")
    project.run(
        "codex", "login", "--with-api-key", stdin="made-up", env={"CODEX_HOME": str(tmp_path / "lent")}
    )
    assert "made-up" in login.read_text()


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_plugin_passes_strict_validation(project, manifest):
    done = project.run("claude", "plugin", "validate", "--strict", CHECKOUT / ".claude-plugin" / manifest)
    assert "passed" in done.stdout


def test_the_skills_command_works_from_inside_its_own_session(project, model, server):
    def follow_the_skill(received):
        session = re.search(r"SESSION is `([0-9a-f-]+)`", received.text)
        if not (session and "Bash" in received.tools) or '"lessons"' in received.text:
            return model(received)
        return Turn(tool="Bash", arguments={"command": f"retro sweep {session[1]} --extractor claude --json"})

    server.respond = follow_the_skill
    install_plugin(project)
    project.run(*START["claude"], "Add the date library")
    project.run(*RESUME["claude"], CORRECTION)
    project.run(*RESUME["claude"], "/retro", *ALLOW_BASH)

    [branch] = project.branches()
    assert branch in server.received[-1].text
    project.retro("accept", branch.removeprefix("retro/"))  # though the session's log now holds its words
    assert RULE in project.read("AGENTS.md")
