"""The recipe in docs/architecture.md: a new agent is one reader and one record."""

import json
import shutil
from pathlib import Path

import pytest

import retro

READER = """
from retro.sessions.fields import Record
from retro.sessions.reader import Header, file_ref


class Line(Record):
    folder: str = ""
    said: str = ""
    ran: str = ""
    printed: str = ""


def recognises(path, kind, keys):
    return "folder" in keys


def describe(log):
    return [Header(file_ref(log, "acme", log.path.stem, next(log.head(Line)).folder, time_key="at"))]


def read(log, out):
    for number, line in log.records(Line):
        out.at(number, "", None)
        out.human(line.said)
        if line.ran:
            call = out.call(None, "launch", {"command": line.ran})
            out.result(call, line.printed, "error" if line.printed else "ok")
"""
RECORD = 'Agent("acme", (Place(".acme", ("*.log",)),), tools={"shell": "launch"}, loose_logs=("*.log",)),'


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".acme", "copies"])
def test_a_reader_and_a_record_are_enough_for_a_lesson(project, tmp_path, folder):
    source = shutil.copytree(Path(retro.__file__).parent, tmp_path / "source/retro")
    (source / "sessions/readers/acme.py").write_text(READER)
    registry = source / "core/known_agents.py"
    registry.write_text(registry.read_text().replace("REGISTRY = (", f"REGISTRY = ({RECORD}"))
    lines = [
        {"folder": str(project.root), "said": "Run the tests."},
        {"ran": "pytest", "printed": "bash: pytest: command not found"},
        {"ran": "uv run pytest", "at": "2024-05-06T12:00:00Z"},
    ]
    (project.home / folder).mkdir()
    (project.home / folder / "one.log").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    flags = ("--logs", project.home / folder) if folder == "copies" else ()
    done = project.spawn("--agents", "acme", "--json", *flags, env={"PYTHONPATH": str(source.parent)})
    [lesson] = json.loads(done.stdout)["lessons"]
    assert lesson["lesson"] == "Use `uv run pytest`, not `pytest`."
    assert lesson["branch"]
    recent = project.spawn("sessions", "--hours", "1", *flags, env={"PYTHONPATH": str(source.parent)})
    assert "The newest was at 2024-05-0" in recent.stdout + recent.stderr
