"""Every file that retro keeps for itself, written so that a crash or a second run loses nothing.

The stores are listed at the end. All follow one version rule: a file carries its `format`; an older
one is migrated as it is read; a newer or damaged one is an error, unless the store is disposable.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from retro.core.errors import RetroError

if TYPE_CHECKING:
    from retro.core.git.repo import Repo
    from retro.core.records.user import User

LOCK_WAIT_SECONDS = 600
MOVE_IT_AWAY = "Restore it, or move it away to start without what it held."

Shape = TypeVar("Shape")
Stored = dict[str, Any]


@contextmanager
def locked(folder: Path, wait: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Hold a private folder's lock, which is re-entrant and dies with the process."""
    from filelock import FileLock, Timeout

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", is_singleton=True)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise RetroError(f"Another retro run is using {folder}", "Let it finish, then try again.") from None
    try:
        if lock.lock_counter == 1:
            for leftover in folder.glob(".*.tmp"):
                leftover.unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def write_whole(path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace `path` in one step. Where two runs may write it, hold a lock.

    What can be made again need not be `durable` against a power cut, which saves a wait for the disk.
    """
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_tree(folder: Path) -> None:
    """As much as can be removed. Windows keeps a read-only file, and git's objects are that."""
    import shutil

    if sys.platform == "win32":
        for path in folder.rglob("*"):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _read_json(path: Path) -> dict[str, Any]:
    """A stored object, or an empty one where nothing is stored yet."""
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise RetroError(f"{path} is damaged", MOVE_IT_AWAY)
    return stored


def inside(root: Path, relative: str) -> Path:
    """`root / relative`, refused where `..` or a symbolic link leads out of `root` or into `.git`."""
    path = root / relative
    real, top = Path(os.path.realpath(path)), root.resolve()
    if not real.is_relative_to(top) or ".git" in (part.lower() for part in real.relative_to(top).parts):
        raise RetroError(
            f"{relative} leads outside the repository's files",
            "Replace the link or the configured folder with one inside the repository.",
        )
    return path


class Store(NamedTuple):
    """A JSON file, or a folder of files that are named by a key.

    Its owner is the repository for the place `repo`, and else the user.
    """

    place: Literal["repo", "state", "cache"]
    name: str  # ends in `/` for a folder
    holds: str
    disposable: bool = False  # it only saves time, so failing to read or write it is no error
    migrations: tuple[Callable[[Stored], Stored], ...] = ()  # the first makes format 2 of format 1
    if_damaged: str = MOVE_IT_AWAY

    @property
    def format(self) -> int:
        return len(self.migrations) + 1

    def path(self, owner: "Repo | User", key: str = "") -> Path:
        return self._root(owner) / self.name / key

    def folder(self, owner: "Repo | User", key: str = "") -> Path:
        """The folder that holds the file, made if need be. Only the user can enter it."""
        folder = self._root(owner)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in f"{self.name}{key}".split("/")[:-1]:
            folder /= part
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def lock(self, owner: "Repo | User", wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[None]:
        """Hold this from a read to the write that depends on it. Stores in one folder share their lock."""
        return locked(self.folder(owner), wait)

    def read(self, owner: "Repo | User", key: str = "") -> Stored:
        """The stored fields in today's format; empty where nothing is stored."""
        return self.read_file(self.path(owner, key))

    def read_file(self, path: Path) -> Stored:
        try:
            return self._migrated(path, _read_json(path))
        except (RetroError, OSError):
            if self.disposable:
                return {}
            raise

    def load(self, owner: "Repo | User", field: str, shape: type[Shape], key: str = "") -> Shape | None:
        """One field, checked against a type such as `list[Entry]`; None where it is not stored."""
        import msgspec

        value = self.read(owner, key).get(field)
        try:
            return None if value is None else msgspec.convert(value, shape, str_keys=True)
        except msgspec.ValidationError as error:
            if self.disposable:
                return None
            raise RetroError(f"{self.path(owner, key)} is damaged: {error}", self.if_damaged) from None

    def write(self, owner: "Repo | User", fields: Mapping[str, Any], key: str = "") -> None:
        """Replace the file in one step. Values may be records: dataclasses, structs or named tuples."""
        try:
            self.folder(owner, key)
            with self.lock(owner, 0 if self.disposable else LOCK_WAIT_SECONDS):
                self.write_file(self.path(owner, key), fields)
        except (RetroError, OSError):
            if not self.disposable:
                raise

    def write_file(self, path: Path, fields: Mapping[str, Any]) -> None:
        """With no lock, for a file that no other run can be writing."""
        data = json.dumps({"format": self.format, **fields}, default=_as_builtins).encode()
        write_whole(path, data, durable=not self.disposable)

    @contextmanager
    def changing(self, owner: "Repo | User", key: str = "") -> Iterator[Stored]:
        """The fields, to change in place under the lock. They are written if the block ends well."""
        with self.lock(owner):
            fields = self.read(owner, key)
            yield fields
            self.write(owner, fields, key)

    def _root(self, owner: "Repo | User") -> Path:
        root: Path = getattr(owner, "cache" if self.place == "cache" else "state")
        return root

    def _migrated(self, path: Path, fields: Stored) -> Stored:
        if not fields:
            return fields
        found = fields.pop("format", 1)
        if type(found) is not int or found < 1:
            raise RetroError(f"{path} is damaged: its format is not a version number", self.if_damaged)
        if found > self.format:
            raise RetroError(f"{path} was written by another version of retro", "Upgrade retro.")
        for migrate in self.migrations[found - 1 :]:
            fields = migrate(fields)
        return fields


def _as_builtins(record: object) -> Any:
    import msgspec

    return msgspec.to_builtins(record)


# In the git directory, under retro/.
LESSONS = Store(
    "repo",
    "lessons.json",
    "Proposals, waiting lessons and private decisions",
    if_damaged="Move it away: retro then reads the open proposals from their branches.",
)
SWEEPS = Store("repo", "sweeps.json", "How far sweeps have read each session")
HINTS = Store("repo", "hints.json", "Lessons seen once, which a second session may confirm")
THEMES = Store("repo", "themes.json", "Redacted sentences of yours, and the themes among them")
SCORES = Store("repo", "scores/", "Which rules each session loaded, and a model's marks", disposable=True)
REVIEWS = Store("repo", "reviews.json", "Which review threads sweeps have read")
TRACES = Store("repo", "traces/", "What each session did, for `effect` and `outcome`", disposable=True)
ASKING = Store("repo", "asking/", "The lock that keeps two runs from paying for one prompt", disposable=True)
PUBLISHED = Store("repo", "published.json", "The branches and requests that this clone published")
TICKETS = Store("repo", "tickets.json", "The tickets that were filed")
REPO_EXCEPTIONS = Store("repo", "guard-allowed.json", "Digests of lines allowed in this repository")
PASSED_LINES = Store(
    "repo", "guard-passed", "Hashes of committed lines, and when they passed", disposable=True
)
GUARD_SCRIPT = Store("repo", "run-guard", "The script that husky and lefthook run for the guard")
JOURNAL = Store("repo", "journal/", "What is under way, so that the next run can finish or reverse it")
SCRATCH = Store("repo", "trial/", "Scratch files of trial merges", disposable=True)
RESCUED = Store("repo", "rescued/", "Your files as a failing hook left them; retro never deletes these")
LISTING = Store("repo", "cache/listing.json", "The numbers of the last list", disposable=True)
RECORDS = Store("repo", "cache/records.json", "Lesson records, parsed", disposable=True)
CHECKPOINTS = Store("repo", "cache/checkpoints.json", "The agent of each published log", disposable=True)
UNDONE = Store("repo", "cache/undone.json", "Lesson records that history deleted", disposable=True)

# In the user's state folder.
CONSENT = Store("state", "consent.json", "Which models may be sent what")
REPLIES = Store("state", "paid/", "Models' replies, kept so that none is paid for twice", disposable=True)
QUEUE = Store("state", "queue/", "Sessions that ended and wait to be read")
PERSONAL = Store("state", "personal.json", "Where the personal memory repository is")
OTHER_REPOSITORIES = Store("state", "proposals/homes.json", "Repositories that took proposals from others")
PROMOTED = Store("state", "promote/notes.json", "The agents' private notes that were promoted")
GUARD_INDEX = Store("state", "guard-index.sqlite", "Keyed hashes of the logs' text, for the guard")
GUARD_KEY = Store("state", "guard.key", "The key of those hashes")
USER_EXCEPTIONS = Store("state", "guard-allowed.json", "Digests of lines allowed everywhere")
PARSED_CONFIG = Store("state", "config/", "Config files, parsed for the hooks", disposable=True)
CRASH_LOG = Store("state", "crash.log", "Tracebacks of retro's own bugs", disposable=True)

# In the user's cache folder.
MODELS = Store("cache", "models/", "The local models", disposable=True)
MODEL_RESULTS = Store("cache", "confront.sqlite", "Embeddings and scores of rules", disposable=True)
SECRET_RULES = Store("cache", "secret-rules/", "The secret rules, compiled", disposable=True)
PARSED_CHECKS = Store("cache", "checks/", "Checks, parsed for the hooks", disposable=True)
