import re
import shlex
from pathlib import Path

import pytest

from retro.cli.commands import COMMANDS
from tests.support.logs import ClaudeLog
from tests.support.reference import PAGE, help_of, reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands_of(page):
    """The retro commands in its `sh` blocks, and those after a prompt in its `console` blocks."""
    blocks = re.findall(r"(?ms)^```(?:sh|console)\n(.*?)^```", page.read_text("utf-8"))
    return [
        line
        for block in blocks
        for line in re.findall(r"(?m)^(?:\$ )?((?:git .*\| *)?retro(?: .*)?)$", block)
    ]


def test_the_command_reference_is_current():
    def words(text):  # argparse wraps lines and lists short options differently in each Python
        return sorted(set(re.findall(r"[\w-]+", text)))

    assert words(PAGE.read_text("utf-8")) == words(reference()), "run: python -m tests.support.reference"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_each_pages_commands_run_in_order(project, tmp_path, page):
    project.git("clone", "-q", "--bare", project.root, tmp_path / "origin.git")
    project.git("remote", "add", "origin", tmp_path / "origin.git")
    project.git("fetch", "-q")
    log = ClaudeLog(project.home, project.root).user("Add a helper.").shell("npm i left-pad")
    log.assistant("Added.").user("No, we use pnpm here, not npm.").save()
    for command in commands_of(page):
        project.run("bash", "-c", command, env={"TMPDIR": str(tmp_path)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_and_each_flag_named_in_passing_exists(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```|`[^`]*`", "", text)):
        assert (page.parent / target).exists(), target
    for mention in re.findall(r"`retro ([a-z]+ [^`]*)`|run: .*?retro (.*)", text):
        name, *words = shlex.split("".join(mention))
        assert name in COMMANDS, mention
        flags = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert all(flag in help_of(name) for flag in flags), mention
