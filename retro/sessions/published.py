"""Sessions that a repository publishes on the Entire CLI's checkpoint branch, read straight from git.

A checkpoint is a folder for each session, with `metadata.json` and the agent's own log as `full.jsonl`.
A session that made several commits is there several times, each copy longer than the last.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.blobs import blob_sizes, stream_blobs
from retro.core.git.files import blob_ids
from retro.core.git.refs import copies_of_branch
from retro.core.git.repo import Repo
from retro.core.records.session import CHECKPOINT_BRANCH, Evidence, Published, SessionRef, is_published_path
from retro.core.records.user import Progress
from retro.core.store import CHECKPOINTS
from retro.sessions import catalog
from retro.sessions.fields import Record, Stamp, seconds
from retro.sessions.log import MAX_DOCUMENT_BYTES, MIB, Log, UnreadableError

LOG_NAME, METADATA_NAME = "full.jsonl", "metadata.json"
# Early versions put the day before the agent's own id.
SESSION_ID = re.compile(r"(?:\d{4}-\d\d-\d\d-)?(\w[\w.-]{0,127})", re.ASCII)
# A copy's last record may be this much later than the session's own, as clocks and hooks lag.
SAME_MOMENT_SECONDS = 60
UNDATED = 1e12  # later than any time in a log
WORTH_KEEPING_BYTES = 16 * MIB  # looking into less takes no time to speak of


class Metadata(Record):
    session_id: str = ""
    created_at: Stamp = None


class Copy(NamedTuple):
    session: str
    path: str  # REF:PATH
    blobs: tuple[str, ...]
    size: int
    saved: float  # nothing in it is later


class Facts(NamedTuple):
    """What only a look into a log tells."""

    agent: str
    cwd: str
    active: float


class Checkpoints:
    """What cannot be read is added to `problems`. No log is opened twice."""

    def __init__(
        self,
        repo: Repo | None,
        problems: list[str],
        agents: Collection[str] = (),
        progress: Progress = lambda task, done, total: None,
    ) -> None:
        self._repo, self._problems, self._agents = repo, problems, agents
        self._progress = progress

    def sessions(self, start: float = -math.inf) -> list[SessionRef]:
        """The longest copy of each session that was active from `start` on."""
        refs = self._refs([copy for copy in self._longest.values() if copy.saved >= start])
        return [ref for ref in refs if ref.modified >= start]

    def starting_with(self, prefix: str) -> list[SessionRef]:
        """The sessions whose id starts so, in any letter case."""
        wanted = (_session_id(prefix) or prefix).casefold()
        return self._refs(
            [copy for name, copy in self._longest.items() if name.casefold().startswith(wanted)]
        )

    def at(self, path: str) -> list[SessionRef]:
        """The session of which `REF:PATH` is a copy. Lines keep their numbers in its longest one."""
        inside = path.partition(":")[2]
        sessions = {copy.session for copy in self._copies if copy.path.partition(":")[2] == inside}
        return self._refs([self._longest[session] for session in sorted(sessions)])

    @cached_property
    def _longest(self) -> dict[str, Copy]:
        return {copy.session: copy for copy in sorted(self._copies, key=lambda copy: (copy.size, copy.saved))}

    @cached_property
    def _copies(self) -> list[Copy]:
        if self._repo is None:
            return []
        copies: dict[tuple[str, tuple[str, ...]], Copy] = {}
        for ref in copies_of_branch(self._repo, CHECKPOINT_BRANCH):
            try:
                for copy in _copies_on(self._repo, ref, self._problems):
                    copies.setdefault((copy.path.partition(":")[2], copy.blobs), copy)
            except RetroError:
                self._problems.append(f"{_short(ref)}: git cannot list its files; fetch the branch again")
        return list(copies.values())

    def _refs(self, copies: list[Copy]) -> list[SessionRef]:
        if self._repo is None or not copies:
            return []
        self._look_into(self._repo, [copy for copy in copies if copy.blobs[0] not in self._facts])
        refs = []
        for copy in copies:
            facts = self._facts[copy.blobs[0]]
            if facts and (not self._agents or facts.agent in self._agents):
                active = min(copy.saved, facts.active if len(copy.blobs) == 1 else math.inf)
                ref = SessionRef(
                    copy.session,
                    facts.agent,
                    Path(copy.path),
                    facts.cwd,
                    modified=active if active < UNDATED else 0.0,
                    size=copy.size,
                    published=Published(self._repo.root, copy.blobs),
                )
                refs.append(ref)
        return refs

    @cached_property
    def _facts(self) -> dict[str, Facts | None]:
        """By blob; None for one that could not be read in this run."""
        stored = self._repo and CHECKPOINTS.load(self._repo, "logs", dict[str, Facts])
        return dict(stored or {})

    def _look_into(self, repo: Repo, copies: list[Copy]) -> None:
        contents = stream_blobs(repo.root, [copy.blobs[0] for copy in copies])
        for done, (copy, data) in enumerate(zip(copies, contents, strict=True), 1):
            try:
                self._facts[copy.blobs[0]] = _facts_of(copy, data)
            except UnreadableError as error:
                self._facts[copy.blobs[0]] = None
                self._problems.append(f"{copy.path}: {error}")
            self._progress("Listing published sessions", done, len(copies))
        if sum(copy.size for copy in copies) >= WORTH_KEEPING_BYTES:
            CHECKPOINTS.write(repo, {"logs": {blob: facts for blob, facts in self._facts.items() if facts}})


def _facts_of(copy: Copy, data: bytes | None) -> Facts:
    """The metadata often names no agent, or the wrong one, so the log's own shape decides."""
    if data is None:
        raise UnreadableError("git cannot read it")
    ref = catalog.describe(Log(Path(copy.path), data=data, written=UNDATED))[0].ref
    return Facts(ref.agent, ref.cwd, ref.modified)


def cited(repo: Repo | None, evidence: Iterable[Evidence]) -> list[SessionRef]:
    """The sessions that those pointers cite, where this machine or the checkpoint branch has them."""
    checkpoints, found = Checkpoints(repo, []), []
    for session, path in dict.fromkeys((pointer.session, pointer.path) for pointer in evidence):
        refs = []
        if path and not is_published_path(path):
            with suppress(RetroError):
                refs = [ref for ref in catalog.identify(Path(path)) if ref.id == session]
        found += refs or [ref for ref in checkpoints.starting_with(session) if ref.id == session]
    return list(dict.fromkeys(found))


def once_each(local: Iterable[SessionRef], published: Iterable[SessionRef]) -> list[SessionRef]:
    """Of each published session, this machine's own log, unless the session went on elsewhere."""
    here = {ref.id: ref for ref in sorted(local, key=lambda ref: (ref.modified, ref.size))}
    chosen = []
    for ref in published:
        twin = here.get(ref.id)
        chosen.append(twin if twin and twin.modified + SAME_MOMENT_SECONDS >= ref.modified else ref)
    return chosen


def _copies_on(repo: Repo, ref: str, problems: list[str]) -> Iterator[Copy]:
    files = blob_ids(repo, ref)
    folders = _session_folders(files)
    sizes = blob_sizes(repo, ref, files.values())
    notes = {folder: files.get(folder + METADATA_NAME, "") for folder in folders}
    readable = [blob for blob in set(notes.values()) if sizes.get(blob, math.inf) < 16 * MIB]
    contents = dict(zip(readable, stream_blobs(repo.root, readable), strict=True))
    for folder in folders:
        place = f"{_short(ref)}:{folder}"
        metadata = Log(Path(place)).decode(contents.get(notes[folder]) or b"", Metadata) or Metadata()
        session, parts = _session_id(metadata.session_id), _parts(files, folder)
        size = sum(sizes.get(part, 0) for part in parts)
        if not parts or not all(part in sizes for part in parts):
            problems.append(f"{place}{LOG_NAME}: this clone does not hold it")
        elif not session:
            problems.append(f"{place}{METADATA_NAME}: it is missing or damaged, and names no session")
        elif size > MAX_DOCUMENT_BYTES:
            problems.append(f"{place}{LOG_NAME}: it is over {MAX_DOCUMENT_BYTES // MIB} MiB")
        elif size:
            saved = seconds(metadata.created_at) or UNDATED
            yield Copy(session, place + LOG_NAME, parts, size, saved + SAME_MOMENT_SECONDS)


def _session_folders(files: Iterable[str]) -> list[str]:
    """Those with a log, and the numbered ones of a checkpoint, which should have one."""
    folders = {}
    for path in files:
        *above, name = path.split("/")
        numbered = len(above) == 3 and above[2].isdecimal()
        if path.isprintable() and (name == LOG_NAME or (name == METADATA_NAME and numbered)):
            folders[path.removesuffix(name)] = True
    return list(folders)


def _parts(files: dict[str, str], folder: str) -> tuple[str, ...]:
    """A very long log goes on in `full.jsonl.001`, and so on."""
    names = (f"{folder}{LOG_NAME}.{number:03}" if number else folder + LOG_NAME for number in count())
    return tuple(files[name] for name in takewhile(files.__contains__, names))


def _session_id(recorded: str) -> str:
    found = SESSION_ID.fullmatch(recorded)
    return found[1] if found else ""


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
