"""Run `retro review` on a real terminal, and answer its menus."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.in_process import run_main

MENU_ENDS = (b"quit ", b"back ")
END_OF_INPUT = "\x04"


def reviewed(project, *keys, env=None):
    """All that the terminal showed, with one of `keys` typed at each menu."""
    ours, theirs = pytest.importorskip("pty").openpty()
    settings = {"TERM": "xterm", "COLUMNS": "200"} | (env or {})
    with ThreadPoolExecutor(1) as person:
        typing = person.submit(_answer_menus, ours, keys)
        try:
            code = run_main(["review"], [theirs] * 3, settings, project.root)
        finally:
            os.close(theirs)
    os.close(ours)
    shown, menus = typing.result()
    assert (code, menus) == (0, len(keys)), shown
    return shown


def _answer_menus(terminal, keys):
    shown, menus = b"", 0
    with suppress(OSError):  # Linux reports the terminal's end as an error
        while more := os.read(terminal, 65536):
            shown += more
            if shown.endswith(MENU_ENDS):
                os.write(terminal, (keys[menus] if menus < len(keys) else END_OF_INPUT).encode())
                menus += 1
    return shown.decode(), menus
