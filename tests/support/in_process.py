"""Call retro's entry point as a shell would, without paying for a new interpreter."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from retro.cli.main import main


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
            try:
                code = main()
            except SystemExit as stop:
                code = stop.code or 0
        out, err = (_text(file) for file in files[1:])
    return subprocess.CompletedProcess(words, int(code), out, err)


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
