"""Past each limit comes a clear refusal, under a cap on memory and CPU time."""

import sys

import pytest

from retro.core.lessons import render_record
from tests.support.logs import ClaudeLog
from tests.support.proposals import SENTENCES, lesson

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="uses resource limits")]

# The cap on time is many times what a run takes; it only turns a hang into a failure.
CAPS = 'ulimit -v 1000000; ulimit -t 60; exec "$@"'
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def capped(project, *args, code):
    command = ("sh", "-c", CAPS, "sh", sys.executable, "-P", "-m", "retro", *args)
    return project.run(*command, code=code, env={"OPENBLAS_NUM_THREADS": "1"})


def nested(depth):
    return "".join(f"{'  ' * level}- Keep level {level} tidy.\n" for level in range(depth))


def in_folders(count, text):
    return {f"part{number}/AGENTS.md": text for number in range(count)}


MEMORY = {
    "4 MiB": lambda: {"AGENTS.md": ("x" * 999 + "\n") * 5000},
    "50,000 lines": lambda: {"AGENTS.md": "- Be brief.\n" * 50_001},
    "100,000 characters": lambda: {"AGENTS.md": "x" * 100_001},
    "30 levels": lambda: {"AGENTS.md": nested(31)},
    "20,000 rules": lambda: {"AGENTS.md": ("Do it so. " * 100 + "\n") * 4000},
    "100,000 rules": lambda: in_folders(6, ("Do it so. " * 100 + "\n\n") * 190),
    "16 MiB": lambda: in_folders(5, ("x" * 999 + "\n") * 4000),
    "500,000 lines": lambda: in_folders(11, "\n" * 49_000),
}


@pytest.mark.parametrize("limit", MEMORY)
def test_memory_past_a_limit_is_refused(project, limit):
    project.commit(MEMORY[limit]())
    assert limit in capped(project, "learn", SENTENCES[0], code=1).stderr
    assert project.branches() == []


def test_memory_is_read_to_the_end_at_the_deepest_nesting(project):
    project.commit({"AGENTS.md": f"{nested(30)}\n{SENTENCES[0]}\n"})
    assert "31 rules" in project.retro("audit").stdout


def test_a_memory_file_larger_than_the_cap_is_never_read(project):
    with open(project.root / "AGENTS.md", "ab") as file:
        file.truncate(4 << 30)
    assert "4 MiB" in capped(project, "confront", SENTENCES[0], code=1).stderr


CONFIG = {
    "aliases": (ALIASES, "50,000 values"),
    "a long text repeated": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]\n", "50,000 values"),
    "a list inside itself": ("a: &a [*a]\n", "50,000 values"),
    "nesting": ("base: " + "[" * 900_000, "50 levels"),
    "a time-out": ("forge_timeout_seconds: 999999999999\n", "86,400"),
    "a version": ("%YAML 1.7\n---\nbase: main\n", "not valid YAML"),
}


@pytest.mark.parametrize("kind", CONFIG)
def test_a_config_past_a_limit_is_refused(project, kind):
    text, limit = CONFIG[kind]
    project.write({".retro.yaml": text})
    assert limit in capped(project, "list", code=2).stderr


@pytest.mark.parametrize(
    ("text", "limit"),
    [("#" * 70_000, "64 KiB"), (f"rule: x\n{ALIASES}", "50,000 values"), ("rule: " + "[" * 999, "50 levels")],
    ids=["size", "aliases", "nesting"],
)
def test_a_check_past_a_limit_is_refused(project, text, limit):
    project.write({"memory/checks/a.yaml": text})
    assert limit in capped(project, "checks", code=2).stderr


def test_records_past_a_limit_are_passed_over_and_the_rest_are_read(project):
    sound, long, looped = map(lesson, SENTENCES[:3])
    records = {
        sound.id: render_record(sound),
        long.id: render_record(long) + "x" * (1 << 20),
        looped.id: f"---\nformat: 1\n{ALIASES}id: *a40\n---\n",
    }
    project.commit({f"lessons/{name}.md": text for name, text in records.items()})
    shown = capped(project, "list", "--all", "--json", code=0).stdout
    assert [name for name in records if name in shown] == [sound.id]


def test_a_log_line_larger_than_the_cap_is_skipped_and_reported(project, home):
    path = ClaudeLog(home, project.root).user("Set it up.").shell("make", "no rule", exit_code=2).save()
    with open(path, "ab") as file:
        file.truncate(1200 << 20)
    shown = capped(project, "moments", path, "--json", code=0).stdout
    assert "no rule" in shown and "32 MiB" in shown


def test_a_lesson_that_is_too_long_is_refused(project):
    assert "600" in capped(project, "learn", "Be brief. " * 61, code=2).stderr
