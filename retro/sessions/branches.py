"""Finding rewound prompts in a log whose records form a tree."""

from retro.sessions.recorder import Recorder


class Branches:
    """A rewind leaves the old records in the file, and hangs the next prompt on an earlier one."""

    def __init__(self, out: Recorder) -> None:
        self._out = out
        self._prompt_above: dict[str, int] = {}  # by record: the line of the nearest prompt at or above it
        self._live: list[int] = [0]  # the lines of the prompts on the newest branch

    def knows(self, record: str | None) -> bool:
        return record in self._prompt_above

    def follow(self, record: str | None, parent: str | None) -> None:
        """A record whose parent is unknown, as after a compaction, goes on from the newest prompt."""
        if record:
            self._prompt_above[record] = self._prompt_above.get(parent or "", self._live[-1])

    def prompt(self, record: str | None, line: int) -> None:
        """The record that was last followed is a prompt."""
        if not record:
            return
        above = self._prompt_above[record]
        # Where it is not on the newest branch, two windows are writing one log, and nothing was rewound.
        if above != self._live[-1] and above in self._live:
            kept = self._live.index(above) + 1
            self._out.rewind(self._live[kept], line)
            del self._live[kept:]
        self._live.append(line)
        self._prompt_above[record] = line
