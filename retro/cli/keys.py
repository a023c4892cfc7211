"""Ask for one key, with no Enter."""

import os
import sys
import textwrap
from collections.abc import Mapping
from shutil import get_terminal_size

from retro.cli.terminal import inert

QUIT = "q"
ENDS_INPUT = ("", "\x04", "\x1b")  # a closed terminal, Ctrl-D and Escape


def choose(choices: Mapping[str, str]) -> str:
    """The key of the choice that the person made. Other keys, Enter among them, do nothing."""
    # A no-break space keeps each key on the line of its label.
    labels = "  ".join(f"[{key}] {label}".replace(" ", "\xa0") for key, label in choices.items())
    menu = textwrap.fill(labels, get_terminal_size().columns - 2, break_on_hyphens=False).replace("\xa0", " ")
    sys.stdout.flush()
    key = _read_key(f"{inert(menu)} ", {*choices, *ENDS_INPUT})
    print(key if key in choices else "", file=sys.stderr)
    return key if key in choices else QUIT


if sys.platform == "win32":
    import msvcrt

    def _read_key(prompt: str, wanted: set[str]) -> str:
        print(prompt, end="", file=sys.stderr, flush=True)
        while (key := msvcrt.getwch().lower()) not in wanted:
            if key == "\x03":
                raise KeyboardInterrupt
            if key in ("\x00", "à"):  # an arrow or function key, whose second half could be a letter
                msvcrt.getwch()
        return key

else:
    import select
    import termios
    import tty
    from contextlib import suppress

    SEQUENCE_SECONDS = 0.05

    def _read_key(prompt: str, wanted: set[str]) -> str:
        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSANOW)
            print(prompt, end="", file=sys.stderr, flush=True)
            while (key := _next_key(terminal)) not in wanted:
                pass
            return key
        finally:
            with suppress(termios.error):  # the terminal may have been closed
                termios.tcsetattr(terminal, termios.TCSANOW, before)

    def _next_key(terminal: int) -> str:
        """An arrow key comes as one sequence: the `A` that ends Up must not accept anything."""
        key = os.read(terminal, 1)
        if key == b"\x1b" and select.select([terminal], [], [], SEQUENCE_SECONDS)[0]:
            key += os.read(terminal, 1)
            while key[1:2] in b"[O" and (len(key) < 3 or b"0" <= key[-1:] <= b"?"):
                key += os.read(terminal, 1) or b"~"
        return key.decode("latin-1").lower()
