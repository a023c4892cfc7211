"""`retro demo`: the true pipeline, in a throwaway repository."""

import argparse
import tempfile
from pathlib import Path

from retro.cli import sweep
from retro.cli.context import add_json, open_workspace
from retro.cli.terminal import Styled, notice, say
from retro.core.config.schema import Config
from retro.core.errors import Exit
from retro.core.git.patches import branch_patch
from retro.core.workspace import Workspace
from retro.proposals import ledger

# The rest of the environment could point the readers at the person's own logs.
KEPT_VARIABLES = ("HF_", "KF_", "PATH")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-download", action="store_true", help="fetch no model; work on words alone")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.setup.demo import build

    folder = Path(tempfile.mkdtemp(prefix="retro-demo-")).resolve()
    repo = build(folder)
    ws = _sealed(open_workspace(args, repo.root), folder / "home", args.no_download)
    notice("Two made-up sessions in a throwaway repository; none of your logs is read.\n$ retro")
    options = argparse.ArgumentParser()
    sweep.configure(options)
    sweep.sweep_and_report(ws, options.parse_args(["--extractor", "builtin", *["--json"] * args.json]))
    if not args.json:
        _say_first_diff(ws)
        say(f"\nThe repository is {repo.root}\nTry `retro review` there, and delete {folder} afterwards.")
    return Exit.DONE


def _sealed(ws: Workspace, home: Path, offline: bool) -> Workspace:
    """Only the person's cache is shared, so that the models are fetched once."""
    env = {name: value for name, value in ws.user.env.items() if name.startswith(KEPT_VARIABLES)}
    user = ws.user._replace(home=home, config=home / "config", state=home / "state", env=env)
    models = ws.config.models._replace(download=False) if offline else ws.config.models
    return ws._replace(user=user, config=Config(models=models))


def _say_first_diff(ws: Workspace) -> None:
    for lesson in [lesson for lesson in ledger.load(ws) if lesson.status == "open"][:1]:
        path = lesson.edits[0].path
        say(Styled(f"\n$ git diff {ws.base}...{lesson.branch} -- {path}", "bold"))
        for line in branch_patch(ws.repo, ws.base, lesson.branch or "", path).split("\n"):
            say(Styled(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")))
