"""Printing and asking. Whatever passes through here stays text: it cannot steer the terminal."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
NARROWEST_COLUMN = 24
SECONDS_PER_FRAME = 0.25

_bars: dict[str, Any] = {}


class Styled(NamedTuple):
    text: str
    style: str = ""


def inert(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(*parts: str | Styled) -> None:
    """One line of results, on stdout."""
    end_progress()
    print("".join(_paint(part) for part in parts))


def _paint(part: str | Styled) -> str:
    text, style = part if isinstance(part, Styled) else (part, "")
    coloured = (
        style and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    return f"\x1b[{STYLES[style]}m{inert(text)}\x1b[0m" if coloured else inert(text)


def say_json(report: Mapping[str, Any]) -> None:
    import json

    end_progress()
    print(json.dumps(report, indent=2 if sys.stdout.isatty() else None))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str | Styled]], wrap: int | None = None) -> None:
    """Aligned columns. On a terminal, column `wrap` folds so that the table fits.

    The last cell of a short row runs on to the end of the line, and widens no column.
    """
    cells = [[Styled(title, "bold") for title in header], *([_cell(cell) for cell in row] for row in rows)]
    aligned = [row if len(row) == len(header) else row[:-1] for row in cells]
    widths = [max(_width(row[at].text) for row in aligned if at < len(row)) for at in range(len(header))]
    if wrap is not None:
        widths[wrap] = min(widths[wrap], _room([*widths[:wrap], *widths[wrap + 1 :]]))
    for row in cells:
        last = len(row) - 1
        fold = (wrap, widths[wrap or 0]) if len(row) == len(header) else (last, _room(widths[:last]))
        for line in _folded(row, *fold):
            while line and not line[-1].text:
                line.pop()
            padded = [(cell, " " * (widths[at] - _width(cell.text) + 2)) for at, cell in enumerate(line)]
            say(*[part for pair in padded for part in pair][:-1])


def _room(others: Sequence[int]) -> int:
    """The width that those columns leave for one more. Only a terminal has an edge."""
    if not sys.stdout.isatty():
        return sys.maxsize
    from shutil import get_terminal_size

    return max(get_terminal_size().columns - sum(others) - 2 * (len(others) + 1), NARROWEST_COLUMN)


def _cell(cell: str | Styled) -> Styled:
    text, style = cell if isinstance(cell, Styled) else (cell, "")
    return Styled(inert(" ".join(text.split())), style)


def _folded(row: list[Styled], wrap: int | None, width: int) -> list[list[Styled]]:
    if wrap is None or _width(row[wrap].text) <= width:
        return [list(row)]
    import textwrap

    text, style = row[wrap]
    pieces = textwrap.wrap(text, max(1, width * len(text) // _width(text)), break_on_hyphens=False)
    lines = [list(row), *([Styled("")] * len(row) for _ in pieces[1:])]
    for line, piece in zip(lines, pieces, strict=True):
        line[wrap] = Styled(piece, style)
    return lines


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def notice(message: str) -> None:
    """A remark beside the results, on stderr."""
    end_progress()
    sys.stdout.flush()  # keeps the two streams in order where they share a pipe
    print(inert(message), file=sys.stderr)


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str) -> bool | None:
    """Yes or no, and no by default. None where there is no terminal."""
    if not interactive():
        return None
    end_progress()
    print(f"{inert(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def progress(task: str, done: int, total: int) -> None:
    """Draw one bar on stderr, where that is a terminal."""
    if not sys.stderr.isatty():
        return
    if task not in _bars or done >= total:
        end_progress()
    if done >= total:
        return
    if task not in _bars:
        _bars[task] = _start_bar(task, total)
    bar = _bars[task]
    moved = int(200 * done / total) != int(2 * bar.tasks[0].percentage)
    bar.update(bar.task_ids[0], completed=done, total=total, refresh=moved)


def _start_bar(task: str, total: int) -> Any:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
    # No refresh thread: readers fork while the bar is up, and git may ask for a passphrase below it.
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    bar.add_task(escape(inert(task)), total=total)
    bar.start()
    return bar


@contextmanager
def waiting(task: str) -> Iterator[None]:
    """Keep the bar's clock running through one long step. With no bar up, `task` gets one."""
    if not sys.stderr.isatty():
        yield
        return
    import threading

    has_own_bar = not _bars
    if has_own_bar:
        progress(task, 0, 1)
    finished = threading.Event()

    def redraw() -> None:
        while not finished.wait(SECONDS_PER_FRAME):
            for bar in list(_bars.values()):
                bar.refresh()

    clock = threading.Thread(target=redraw, daemon=True)
    clock.start()
    try:
        yield
    finally:
        finished.set()
        clock.join()
        if has_own_bar:
            end_progress()


def end_progress() -> None:
    while _bars:
        _bars.popitem()[1].stop()


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
