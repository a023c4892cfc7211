"""Run `gh` or `glab`, and turn each way in which it fails into a clear error."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from retro.core.errors import RetroError

Reply = TypeVar("Reply")

QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GLAB_CHECK_UPDATE": "false",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
}
NOT_LOGGED_IN = re.compile(r"\b401\b|auth login|unauthori[sz]ed|bad credentials|not logged in", re.IGNORECASE)
NOT_FOUND = re.compile(r"\b404\b|could not resolve to", re.IGNORECASE)
RATE_LIMIT = re.compile(r"\b429\b|rate[ _-]?limit|too many requests", re.IGNORECASE)
WITHOUT_A_CLIENT = "`publish --no-request` and `--reviews-from` need neither."
SAFE_TO_REPEAT = "Try again: retro files nothing twice."


class NotFoundError(RetroError):
    pass


class RateLimitError(RetroError):
    def __init__(self, program: str) -> None:
        super().__init__(f"`{program}` has reached the forge's rate limit", "Try again in an hour.")


class Client(NamedTuple):
    program: str
    folder: Path
    env: Mapping[str, str]
    seconds: float

    @property
    def path(self) -> str | None:
        return shutil.which(self.program, path=self.env.get("PATH"))

    def text(self, *args: str, stdin: str = "") -> str:
        if self.path is None:
            hint = f"Install it and run `{self.program} auth login`. {WITHOUT_A_CLIENT}"
            raise RetroError(f"`{self.program}` is not installed", hint)
        env = {name: value for name, value in self.env.items() if name != "GH_FORCE_TTY"} | QUIET
        try:
            done = subprocess.run(
                [self.path, *args],
                cwd=self.folder,
                env=env,
                input=stdin.encode(),
                capture_output=True,
                timeout=self.seconds,
            )
        except subprocess.TimeoutExpired:
            problem = f"`{self.program}` gave no answer in {self.seconds:g} seconds"
            raise RetroError(problem, SAFE_TO_REPEAT) from None
        if done.returncode:
            raise self._failure(" ".join(done.stderr.decode("utf-8", "replace").split()))
        return done.stdout.decode("utf-8", "replace").strip()

    def json(self, shape: type[Reply], *args: str, stdin: str = "") -> Reply:
        try:
            return msgspec.json.decode(self.text(*args, stdin=stdin), type=shape)
        except msgspec.DecodeError as error:
            raise RetroError(f"`{self.program}` gave an unexpected answer: {error}", "Upgrade it.") from None

    def _failure(self, said: str) -> RetroError:
        if RATE_LIMIT.search(said):
            return RateLimitError(self.program)
        if NOT_LOGGED_IN.search(said):
            hint = f"Run `{self.program} auth login`, then try again."
            return RetroError(f"`{self.program}` is not logged in", hint)
        failure = NotFoundError if NOT_FOUND.search(said) else RetroError
        return failure(f"`{self.program}` failed: {said[:300]}", SAFE_TO_REPEAT)
