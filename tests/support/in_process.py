"""Call retro's entry point as a shell would, without paying for a new interpreter."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from retro.cli.main import main
from retro.confront import models
from retro.core.git import repo
from retro.guard import origins, own
from retro.memory import history, tree


def call_main(args, stdin, env, cwd):
    words = ["retro", *map(str, args)]
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        files[0].write(stdin.encode("utf-8", "surrogateescape"))
        files[0].seek(0)
        with ExitStack() as running:
            for number, (name, file) in enumerate(zip(("stdin", "stdout", "stderr"), files, strict=True)):
                running.enter_context(_redirected(number, name, file))
            running.enter_context(chdir(cwd))
            running.enter_context(mock.patch.dict(os.environ, {k: str(v) for k, v in env.items()}))
            running.enter_context(mock.patch.object(sys, "argv", words))
            forget_earlier_runs()
            try:
                code = main()
            except SystemExit as stop:
                code = stop.code or 0
        out, err = (_text(file) for file in files[1:])
    return subprocess.CompletedProcess(words, int(code), out, err)


def forget_earlier_runs():
    """Drop what retro keeps for the length of a process, where it depends on the disk or the environment."""
    for cached in (tree.tree_at, history.commit_at, origins._is_outside, origins._checkout_of):
        cached.cache_clear()
    own._last.clear()
    repo._named.clear()
    # Loading a model takes seconds, so only a failure to load is forgotten.
    for setting in [setting for setting, loaded in models._models.items() if loaded is None]:
        del models._models[setting]


@contextmanager
def _redirected(number, name, file):
    """By descriptor, so that what git and the hooks print is caught too."""
    saved = os.dup(number)
    os.dup2(file.fileno(), number)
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
