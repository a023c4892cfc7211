"""The manual says what retro does."""

import re
import shlex
from pathlib import Path

import pytest

from retro.cli.commands import COMMANDS
from retro.cli.setup.demo import build
from tests.support.logs import ClaudeLog
from tests.support.project import Project
from tests.support.reference import PAGE, help_of, reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"
# These differ from run to run.
SESSION_OR_DATE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d")


def blocks_of(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text("utf-8"))


def commands_of(page):
    return [line for block in blocks_of(page, "sh") for line in re.findall(r"(?m)^retro(?: .*)?$", block)]


def test_the_command_reference_is_current():
    def words(text):  # argparse wraps lines and lists short options differently in each Python
        return [sorted(set(re.findall(r"[\w-]+", section))) for section in text.split("\n## ")]

    assert words(PAGE.read_text("utf-8")) == words(reference()), "run: python -m tests.support.reference"


@pytest.mark.slow
def test_the_walkthrough_prints_what_it_shows(tmp_path, monkeypatch, models):
    (tmp_path / "demo").mkdir()
    shop = Project(build(tmp_path / "demo").root, tmp_path / "demo/home")
    monkeypatch.setenv("HOME", str(shop.home))
    steps = re.findall(r"(?m)^\$ retro(.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks_of(WALKTHROUGH, "console")))
    assert len(steps) == WALKTHROUGH.read_text("utf-8").count("\n$ ")
    for words, shown in steps:
        printed = SESSION_OR_DATE.sub("", shop.retro(*shlex.split(words)).stdout)
        lines = SESSION_OR_DATE.sub("", shown).splitlines(keepends=True)
        pattern = "".join("(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
        assert re.fullmatch(pattern, printed), f"$ retro{words}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_each_pages_commands_run_in_order(project, tmp_path, page):
    project.git("clone", "-q", "--bare", project.root, tmp_path / "origin.git")
    project.git("remote", "add", "origin", tmp_path / "origin.git")
    project.git("fetch", "-q")
    log = ClaudeLog(project.home, project.root).user("Add a helper.").shell("npm i left-pad")
    log.assistant("Added.").user("No, we use pnpm here, not npm.").save()
    for command in commands_of(page):
        project.retro(*shlex.split(command.replace("\\`", "`"), comments=True)[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_and_each_flag_named_in_passing_exists(page):
    text = page.read_text("utf-8")
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", text)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not heading or heading in anchors_of(linked), f"{target}#{heading}"
    for mention in re.findall(r"`retro ([a-z]+ [^`]*)`|run: .*?retro (.*)", text):
        name, *words = shlex.split("".join(mention))
        if name != "help":
            assert name in COMMANDS, mention
            flags = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert all(flag in help_of(name) for flag in flags), mention


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
