"""What the real clients send to the loopback model, beside what retro says that they load."""

import pytest

from retro.memory.conventions import in_scope
from retro.memory.load import load_memory
from tests.agents.test_real_clients import CLIENTS, START, clients  # noqa: F401
from tests.memory.layouts import LAYOUTS, Layout, build, names_at_start, plain, rules
from tests.support.model_server import Turn

pytestmark = pytest.mark.slow


def sent_files(server, marks):
    assert server.received
    requests = "\n".join(received.text for received in server.received)
    return {name for mark, name in marks.items() if mark in requests}


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name.startswith(CLIENTS)])
def test_doctor_lists_what_the_client_sends_at_the_start(home, server, name):
    layout = LAYOUTS[name]
    project, marks = build(home, layout)
    rows = project.json("doctor")["memory"][layout.agent]
    project.run(*START[name.partition("-")[0]], "Say hello")
    assert sent_files(server, marks) == names_at_start(project, layout, rows) == set(layout.sent)


def test_reading_a_file_makes_claude_code_send_the_files_whose_scope_holds_it(home, server):
    scoped = rules(ending="paths: '*.ts'", deep="paths: web/**/*.{ts,tsx}", folder="paths: web")
    scoped |= rules(shallow="paths: web/*.ts", other="paths: api/**", inner="paths: ui/*.ts")
    nested = plain("web/AGENTS.md web/.claude/rules/a.md api/AGENTS.md web/ui/AGENTS.md web/ui/CLAUDE.md")
    project, marks = build(home, Layout("claude-code", {}, scoped | nested, {"web/ui/app.ts": "start()\n"}))
    turns = iter([Turn(tool="Read", arguments={"file_path": str(project.root / "web/ui/app.ts")})])
    server.respond = lambda received: next(turns, Turn("Done."))
    project.run(*START["claude"], "Read the app")
    files = load_memory(project.workspace()).files
    expected = {
        file.path for file in files if file.load_by("claude-code") and in_scope("web/ui/app.ts", file.scope)
    }
    assert sent_files(server, marks) == expected
    assert 0 < len(expected) < len(marks)


def test_a_lesson_reaches_claude_code_past_a_claude_md_above_the_repository(home, server):
    project, _ = build(home, Layout("claude-code", plain("../CLAUDE.md"), plain("AGENTS.md web/AGENTS.md")))
    project.run(*START["claude"], "Say hello")
    [lesson] = project.json("learn", "Name each branch after its ticket.", "--judge", "local")["lessons"]
    project.retro("accept", lesson["id"])
    project.run(*START["claude"], "Say hello")
    assert "after its ticket" in server.received[-1].text
