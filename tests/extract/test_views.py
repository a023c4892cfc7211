"""`spotlight` and `--thorough`."""

from datetime import date
from pathlib import Path

import pytest

from tests.extract.sweeps import sentences, started, swept


@pytest.fixture
def log(project):
    log = started(project).shell("npm install").assistant("Done.").user("no, we use pnpm instead of npm")
    log.shell("cargo test", seconds=300).assistant("Committed.").user("don't add co-author lines")
    return log.shell("make deploy", "403 Forbidden", exit_code=2).assistant("Shall I retry?")


@pytest.mark.parametrize(
    ("problem", "starts"),
    [
        ("the agent keeps using npm", ["Use `pnpm`"]),
        ("why is everything so slow?", []),
        ("kubernetes upgrades", []),
    ],
)
def test_spotlight_gives_only_the_lessons_that_bear_on_the_problem(project, log, problem, starts):
    log.save()
    report = project.json("spotlight", problem, "--review-only", "--extractor", "builtin")
    assert [sentence[:10] for sentence in sentences(report)] == starts


def test_thorough_describes_the_day_and_reads_its_note(project, log):
    note = "# Today\n- [ ] renew the certificate\n- blocked on the security review\n- shipped the export\n"
    project.write({f"memory/{date.today()}.md": note})
    log.call("TodoWrite", {"todos": [{"content": "Write the docs", "status": "pending"}]})
    buffer = Path(project.root, swept(project, log, flags=["--thorough"])["buffer"]).read_text("utf-8")
    sections = dict(part.split("\n", 1) for part in buffer.split("\n## ")[1:])
    assert "Add an export command." in sections["The day's shape"]
    assert "use pnpm instead of npm" in sections["Mistakes and corrections"]
    assert all(text in sections["Open loops"] for text in ("make deploy", "Write the docs", "renew the"))
    assert all(text in sections["Blockers"] for text in ("403 Forbidden", "security review"))
    assert "shipped the export" in sections["Daily note"]


def test_a_daily_note_that_links_out_of_the_repository_is_not_read(project, log):
    (project.home / "diary.md").write_text("private thoughts\n")
    (project.root / "memory").mkdir()
    (project.root / f"memory/{date.today()}.md").symlink_to(project.home / "diary.md")
    buffer = Path(project.root, swept(project, log, flags=["--thorough"])["buffer"]).read_text("utf-8")
    assert "The day's shape" in buffer
    assert "private thoughts" not in buffer
