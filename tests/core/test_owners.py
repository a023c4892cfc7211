"""core/git alone builds git's arguments, and core/store alone names the stores."""

import ast
from pathlib import Path

import pytest

import retro
from retro.core import store
from tests.support.logs import ClaudeLog

SOURCE = Path(retro.__file__).parent
RUNS_GIT = {"git", "maybe", "raw", "fields", "run_git", "start_git", "BatchGit"}


def git_calls(source):
    """The lines that run git with arguments of their own. Passing on `*args` builds none."""
    tree, lines = ast.parse(source), set()
    starts_programs = "subprocess" in source
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            owner = ast.unparse(getattr(node.func, "value", node.func)).lower()
            words = [ast.unparse(argument) for argument in node.args]
            is_git = name in RUNS_GIT and ("repo" in owner or "git" in owner)
            is_journal = name == "run" and owner.endswith("running")
            if (is_git and not (name == "start_git" and words[1:] == ["*args"])) or is_journal:
                lines.add(node.lineno)
        elif starts_programs and isinstance(node, ast.List | ast.Tuple) and ast.unparse(node)[1:6] == "'git'":
            lines.add(node.lineno)
    return sorted(lines)


@pytest.mark.parametrize(
    "line",
    [
        'ws.repo.git("status")',
        "self._repo._replace(root=root).maybe(*question)",
        'run_git(folder, "clone")',
        'start_git(root, "log")',
        'self.running.run("read-tree")',
        'command = ["git", "status"]; subprocess.run(command)',
    ],
)
def test_each_way_to_run_git_is_noticed(line):
    assert git_calls(line) == [1]


def test_no_module_outside_core_git_builds_git_arguments():
    files = [path for path in SOURCE.rglob("*.py") if path.parent != SOURCE / "core/git"]
    found = [f"{path}:{line}" for path in files for line in git_calls(path.read_text("utf-8"))]
    assert files and found == []


def test_pygit2_only_walks_history():
    users = [path for path in SOURCE.rglob("*.py") if "import pygit2" in path.read_text("utf-8")]
    users += [path for path in SOURCE.rglob("*.py") if "core.git.objects" in path.read_text("utf-8")]
    assert {path for path in users if not path.is_relative_to(SOURCE / "effect")} == {
        SOURCE / "core/git/objects.py"
    }


def test_every_file_that_retro_keeps_is_in_a_listed_store(project):
    ClaudeLog(project.home, project.root).user("Set it up.").user("We use pnpm, not npm.").save()
    project.commit({".retro.yaml": "max_open: 5\n"})
    for command in (["sweep"], ["learn", "Quote shell variables."], ["accept", "quote"], ["list"], ["guard"]):
        project.retro(*command)
    ws = project.workspace()
    stores = [found for found in vars(store).values() if isinstance(found, store.Store)]
    listed = [found.path(ws.repo if found.place == "repo" else ws.user) for found in stores]
    kept = [path for root in (ws.repo.state, ws.user.state, ws.user.cache) for path in root.rglob("*")]
    files = [path for path in kept if path.is_file() and path.name != "lock"]
    assert len(files) > 5
    assert [path for path in files if not any(map(path.is_relative_to, listed))] == []
