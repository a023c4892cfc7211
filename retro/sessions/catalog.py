"""List and read any agent's logs. Readers are imported when first needed, to keep the commit hook quick."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from retro.core.errors import RetroError
from retro.core.known_agents import AGENTS
from retro.core.records.session import Published, Session, SessionRef
from retro.core.records.user import User
from retro.sessions import locations

if TYPE_CHECKING:
    from retro.sessions.log import Log
    from retro.sessions.reader import Header, Reader
    from retro.sessions.recorder import Recorder


def discover(user: User, agents: Collection[str] = ()) -> list[SessionRef]:
    """Every session of the user's, subagents included."""
    return [header.ref for header in headers(locations.logs(user, agents, []), [])]


def headers(logs: Iterable[tuple[str, Path]], problems: list[str]) -> Iterator["Header"]:
    """The sessions in those (agent, file) pairs. A file that cannot be read is added to `problems`."""
    from retro.sessions.log import Log, UnreadableError

    in_database: set[tuple[str, str]] = set()
    for agent, path in logs:
        try:
            found = reader_for(agent).describe(Log(path)) if path.stat().st_size else []
        except (OSError, UnreadableError) as error:
            problems.append(f"{path}: {_reason(error)}")
            continue
        # An agent that moved to a database leaves the old files behind.
        yield from (header for header in found if (agent, header.ref.id) not in in_database)
        if path.suffix in locations.DATABASE_SUFFIXES:
            in_database.update((agent, header.ref.id) for header in found)


def identify(path: Path) -> list[SessionRef]:
    """The sessions in a file of any agent's; none where it is empty."""
    from retro.sessions.log import Log, UnreadableError

    path = path.absolute()
    try:
        if not path.is_file():
            raise UnreadableError("it is not a file" if path.exists() else "there is no such file")
        if not path.stat().st_size:
            return []
        return [header.ref for header in describe(Log(path))]
    except (OSError, UnreadableError) as error:
        hint = f"Name a session log of {', '.join(AGENTS)}; `retro sessions` lists yours."
        raise RetroError(f"Cannot read {path}: {_reason(error)}", hint) from None


def describe(log: "Log") -> list["Header"]:
    """The sessions in a log of any agent's."""
    return reader_for(writer_of(log)).describe(log.again())


def writer_of(log: "Log") -> str:
    """The agent whose shape the log has."""
    from retro.sessions.log import UnreadableError
    from retro.sessions.storage import first_records

    for kind, keys in first_records(log):
        for agent in AGENTS:
            if reader_for(agent).recognises(log.path, kind, keys):
                return agent
    raise UnreadableError("it holds no record of an agent that retro knows")


def read(ref: SessionRef, output_limit: int | None = None) -> Session:
    """A session; what could not be read is in its `unread`. Long outputs are cut to `output_limit`."""
    out, log = _record(ref, output_limit)
    return _session(out, log)


def read_from(ref: SessionRef, offset: int, limit: int | None = None) -> tuple[Session, int]:
    """The whole records after a byte offset, with lines counted from there, and the next offset.

    It stops after about `limit` bytes. A format that is not a growing list of lines is read whole,
    and gives 0.
    """
    out, log = _record(ref, None, offset, limit)
    return _session(out, log), log.next_offset


def titles(ref: SessionRef) -> list[str]:
    """All that a session is called: its titles and its agent's name."""
    return list(filter(None, _record(ref, output_limit=2)[0].titles))


@cache
def reader_for(agent: str) -> "Reader":
    return cast("Reader", import_module(f"retro.sessions.readers.{agent.replace('-', '_')}"))


def _record(
    ref: SessionRef, output_limit: int | None, offset: int | None = None, limit: int | None = None
) -> tuple["Recorder", "Log"]:
    from retro.sessions.log import Log, UnreadableError
    from retro.sessions.recorder import Recorder

    out, log = Recorder(ref, output_limit), Log(ref.path, offset, limit)
    try:
        if ref.published:
            log = Log(ref.path, offset, limit, data=_published_log(ref.published), written=ref.modified)
        reader_for(ref.agent).read(log, out)
    except (OSError, UnreadableError) as error:
        log.problems.append(_reason(error))
    return out, log


def _published_log(place: Published) -> bytes:
    from retro.core.git.blobs import stream_blobs
    from retro.sessions.log import UnreadableError

    parts = list(stream_blobs(place.repo, place.blobs))
    if None in parts:
        raise UnreadableError("git no longer holds it")
    *earlier, last = [part or b"" for part in parts]
    return b"\n".join([*(part.removesuffix(b"\n") for part in earlier), last])


def _session(out: "Recorder", log: "Log") -> Session:
    session = out.session(log)
    if session.ref.parent and log.problems and not session.events:
        return replace(session, unread=replace(session.unread, subagents_not_read=1))
    return session


def _reason(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)
