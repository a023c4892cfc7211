"""Call retro's entry point as a shell would, without paying for a new interpreter."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from retro.cli import terminal
from retro.cli.main import main
from retro.confront import load_models as models
from retro.core.git import repo
from retro.guard import own
from retro.guard.index import origins
from retro.memory import exposure, tree


def call_main(args, stdin, env, cwd):
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        files[0].write(stdin.encode("utf-8", "surrogateescape"))
        files[0].seek(0)
        code = run_main(args, [file.fileno() for file in files], env, cwd)
        out, err = (_text(file) for file in files[1:])
    return subprocess.CompletedProcess(["retro", *map(str, args)], code, out, err)


def run_main(args, descriptors, env, cwd):
    """The exit code of a run whose three standard streams are `descriptors`."""
    forget_earlier_runs()
    with ExitStack() as running:
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            running.enter_context(_redirected(number, name, descriptors[number]))
        running.enter_context(chdir(cwd))
        running.enter_context(mock.patch.dict(os.environ, {name: str(value) for name, value in env.items()}))
        running.enter_context(mock.patch.object(sys, "argv", ["retro", *map(str, args)]))
        try:
            return int(main())
        except SystemExit as stop:
            return int(stop.code or 0)
        finally:
            terminal.end_progress()


def forget_earlier_runs():
    """Drop what retro keeps for the length of a process, where it depends on the disk or the environment."""
    for cached in (tree.tree_at, exposure.commit_at, origins._is_outside, origins._checkout_of):
        cached.cache_clear()
    own._last.clear()
    repo._named.clear()
    # Loading a model takes seconds, so only a failure to load is forgotten.
    for setting in [setting for setting, loaded in models._models.items() if loaded is None]:
        del models._models[setting]


@contextmanager
def _redirected(number, name, descriptor):
    """By descriptor, so that what git and the hooks print is caught too."""
    saved = os.dup(number)
    os.dup2(descriptor, number)
    try:
        mode = "w" if number else "r"
        with (
            open(number, mode, buffering=1, encoding="utf-8", closefd=False) as stream,
            mock.patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(saved, number)
        os.close(saved)


def _text(file):
    file.seek(0)
    return file.read().decode("utf-8", "surrogateescape").replace("\r\n", "\n")
