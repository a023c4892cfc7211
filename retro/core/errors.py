"""The one error that people are shown, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    FOUND = 3
    UNCHECKED = 4


class RetroError(Exception):
    """An expected failure: `message` names the cause and `hint` the next step."""

    def __init__(self, message: str, hint: str, code: Exit = Exit.FAILED) -> None:
        super().__init__(message, hint, code)
        self.message = message
        self.hint = hint
        self.code = code

    def __str__(self) -> str:
        return self.message


class TooLarge(RetroError):
    def __init__(self, path: str, limit: str) -> None:
        super().__init__(f"{path} is over retro's limit of {limit}", "Split it, or shorten it.")
