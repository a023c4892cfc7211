"""`retro demo`: the true pipeline, in a throwaway repository."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from retro.cli import sweep
from retro.cli.context import add_json, open_workspace
from retro.cli.terminal import Styled, notice, say
from retro.core.config.schema import Config
from retro.core.errors import Exit
from retro.core.git.patches import branch_patch
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger

# The rest of the environment could point the readers at the person's own logs.
KEPT_VARIABLES = ("HF_", "KF_", "PATH", "SYSTEMROOT")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-download", action="store_true", help="fetch no model; work on words alone")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.setup.demo import build

    folder = Path(tempfile.mkdtemp(prefix="retro-demo-")).resolve()
    repo = build(folder)
    ws = _sealed(open_workspace(args, repo.root), folder / "home", args.no_download)
    notice("Three made-up sessions in a throwaway repository; none of your logs is read.\n$ retro")
    options = argparse.ArgumentParser()
    sweep.configure(options)
    sweep.sweep_and_report(ws, options.parse_args(["--extractor", "builtin", *["--json"] * args.json]))
    if not args.json:
        proposals = [lesson for lesson in ledger.load(ws) if lesson.status == "open"]
        _show_rule(ws, proposals)
        _show_check(ws, proposals)
        _show_guard(ws)
        say(f"\nThe repository is {repo.root}\nIt is yours to try things in, or to delete.")
        say("Next: run `retro` in a project of your own.")
    return Exit.DONE


def _sealed(ws: Workspace, home: Path, offline: bool) -> Workspace:
    """Only the person's cache is shared, so that the models are fetched once."""
    env = {name: value for name, value in ws.user.env.items() if name.startswith(KEPT_VARIABLES)}
    user = ws.user._replace(home=home, config=home / "config", state=home / "state/retro", env=env)
    models = ws.config.models._replace(download=False) if offline else ws.config.models
    return ws._replace(user=user, config=Config(models=models))


def _show_rule(ws: Workspace, proposals: list[Proposal]) -> None:
    for lesson in proposals:
        if lesson.destination == "project-rule":
            _say_step("Each lesson is a branch. This one changes AGENTS.md:")
            _say_diff(ws, lesson)
            return


def _show_check(ws: Workspace, proposals: list[Proposal]) -> None:
    for lesson in proposals:
        if lesson.destination == "checkpoint":
            _say_step("A rule that the agent had loaded, and broke all the same, becomes a check:")
            _say_diff(ws, lesson)
            _run(ws, "accept", lesson.id)
            _say_step("The next time that the agent tries `git push` too early, its hook stops it:")
            call = {"cwd": str(ws.repo.root), "tool_name": "Bash", "tool_input": {"command": "git push"}}
            call["transcript_path"] = str(max(ws.user.home.rglob("*.jsonl"), key=os.path.getsize))
            _run(ws, "hook", "pre-tool-use", stdin=json.dumps(call))
            return


def _show_guard(ws: Workspace) -> None:
    from retro.cli.setup.demo import PRIVATE

    _say_step("The guard keeps what you told the agent out of commits and tickets. NOTES.md repeats some:")
    (ws.repo.root / "NOTES.md").write_text(f"# Notes\n\n{PRIVATE}\n", "utf-8")
    _run(ws, "check", "NOTES.md")


def _say_step(words: str) -> None:
    say()
    say(Styled(words, "cyan"))


def _say_diff(ws: Workspace, lesson: Proposal) -> None:
    path = lesson.edits[0].path
    say(Styled(f"$ git diff {ws.base}...{lesson.branch} -- {path}", "bold"))
    patch = branch_patch(ws.repo, ws.base, lesson.branch or "", path)
    for line in patch[patch.find("@@") :].splitlines():
        say(Styled(line, {"+": "green", "-": "red", "@": "dim"}.get(line[:1], "")))


def _run(ws: Workspace, *words: str, stdin: str = "") -> None:
    """The real command, as the demo's person."""
    user = ws.user
    env = {name: value for name, value in os.environ.items() if name.startswith(KEPT_VARIABLES)}
    env |= {"HOME": str(user.home), "USERPROFILE": str(user.home), "PYTHONUTF8": "1"}
    env |= {"XDG_STATE_HOME": str(user.state.parent), "XDG_CACHE_HOME": str(user.cache.parent)}
    say(Styled(f"$ retro {' '.join(words)}", "bold"))
    done = subprocess.run(
        [sys.executable, "-P", "-m", "retro", *words],
        cwd=ws.repo.root,
        env=env,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    say(done.stdout.rstrip())
