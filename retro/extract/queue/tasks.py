"""What `prompt`, `classify`, `record` and `drop` work on: a task, which is a queued session or a batch,
and its sheets, each a prompt with its reply and a note of the lines that it covers.
"""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro.agents.by_hand import read_reply_file
from retro.agents.calls import read_reply
from retro.agents.reply_cache import fingerprint
from retro.core.errors import Exit, RetroError
from retro.core.records.session import SessionRef
from retro.core.store import QUEUE
from retro.core.workspace import Workspace
from retro.extract.llm.digest import Digest
from retro.extract.llm.parts import Part
from retro.extract.llm.reply import RawReply, parse_reply
from retro.extract.queue import store
from retro.extract.queue.store import Queued
from retro.sessions.select import Selection, key, select

BATCH_PREFIX = "batch-"

NAME = re.compile(r"prompt-([\w-]+)\.txt|reply-([\w-]+)\.json")
LINES_IN_NAME = re.compile(r"(\d+)-(\d+)")


class Task(NamedTuple):
    id: str
    folder: Path  # of its prompts and replies
    sessions: Sequence[Queued]  # oldest first. A batch's logs are read where they lie.
    is_batch: bool = False

    @property
    def project(self) -> str:
        return self.sessions[0].project


def pick_task(ws: Workspace, selection: Selection) -> Task | None:
    """One session that is named is queued, and several make a batch. With none, the oldest that waits."""
    names = selection.names
    if selection == Selection():
        queued = store.entries(ws)
        here = [entry for entry in queued if _is_here(ws, entry)] or queued
        return _single(ws, here[0]) if here else None
    if len(names) == 1 and (store.matching(ws, names[0]) or _matching_batches(ws, names[0])):
        return find_task(ws, names[0])
    picked = select(ws, selection)
    mains = [ref for ref in picked.refs if not ref.parent] or picked.refs
    if not mains:
        problem = picked.empty_note or f"`{' '.join(names)}` names no session"
        raise RetroError(problem, "`retro sessions` lists them.", Exit.USAGE)
    if len(mains) == 1 and (names or selection.current):
        return _single(ws, store.keep(ws, mains[0], "named"))
    return _new_batch(ws, picked.refs)


def find_task(ws: Workspace, word: str) -> Task:
    found = _matching_batches(ws, word)
    if len(found) > 1:
        names = ", ".join(batch.id for batch in found)
        raise RetroError(f"`{word}` matches several batches: {names}", "Give more of the id.", Exit.USAGE)
    return found[0] if found else _single(ws, store.find(ws, word))


def batches(ws: Workspace) -> list[Task]:
    found = []
    for folder in sorted(QUEUE.path(ws.user, "batches").glob("*")):
        if sessions := QUEUE.load(ws.user, "sessions", list[Queued], _record_of(folder.name)):
            found.append(Task(folder.name, folder, sessions, is_batch=True))
    return found


def remove_task(ws: Workspace, task: Task) -> None:
    with store.lock(ws):
        shutil.rmtree(task.folder)


def _single(ws: Workspace, entry: Queued) -> Task:
    return Task(entry.id, store.folder_of(ws, entry.ref), [entry])


def _new_batch(ws: Workspace, refs: Sequence[SessionRef]) -> Task:
    """The same sessions give the same id, so replies that were saved for it stay."""
    project = str(ws.repo.root)
    name = BATCH_PREFIX + fingerprint(project, *sorted(map(key, refs)))[:6]
    sessions = [
        Queued(ref.id, ref.agent, str(ref.path), ref.cwd, ref.parent, ref.size, project, name, ref.modified)
        for ref in refs
    ]
    QUEUE.write(ws.user, {"sessions": sessions}, _record_of(name))
    return Task(name, QUEUE.folder(ws.user, _record_of(name)), sessions, is_batch=True)


def _matching_batches(ws: Workspace, word: str) -> list[Task]:
    if not word.startswith(BATCH_PREFIX):
        return []
    return [batch for batch in batches(ws) if batch.id.startswith(word)]


def _record_of(name: str) -> str:
    return f"batches/{name}/{store.RECORD}"


def _is_here(ws: Workspace, entry: Queued) -> bool:
    roots = (ws.checkout.root, ws.checkout.main_root) if ws.checkout else ()
    return any(Path(entry.project).is_relative_to(root) for root in roots)


class Sheet(NamedTuple):
    folder: Path
    name: str

    @property
    def prompt(self) -> Path:
        return self.folder / f"prompt-{self.name}.txt"

    @property
    def reply(self) -> Path:
        return self.folder / f"reply-{self.name}.json"

    @property
    def lines(self) -> Path:
        return self.folder / f"lines-{self.name}.json"

    def part(self, digests: Sequence[Digest]) -> Part:
        """What its prompt was made from, in full detail."""
        # Earlier releases wrote sheets for one session, and named them after their lines.
        if span := LINES_IN_NAME.fullmatch(self.name):
            return tuple(digest.cut(int(span[1]), int(span[2])) for digest in digests[:1])
        by_name = {_name_of(digest): digest for digest in digests}
        spans = QUEUE.read_file(self.lines).get("spans", [])
        return tuple(by_name[name].cut(first, last) for name, first, last in spans if name in by_name)

    def read_reply(self) -> RawReply:
        """The saved reply, which is sure to follow the schema."""
        hint = f"Save a model's JSON answer to {self.prompt} there, or run `retro classify`."
        if not self.reply.is_file():
            raise RetroError(f"There is no reply at {self.reply}", hint)
        try:
            reply = read_reply(read_reply_file(self.reply), str(self.reply), RawReply)
            parse_reply(reply, str(self.reply))
        except RetroError as error:
            raise RetroError(error.message, hint) from None
        return reply

    def is_answered(self) -> bool:
        try:
            return bool(self.read_reply())
        except RetroError:
            return False

    def delete(self) -> None:
        for file in (self.prompt, self.reply, self.lines):
            file.unlink(missing_ok=True)


def new_sheet(folder: Path, part: Part) -> Sheet:
    spans = [(_name_of(digest), *digest.span) for digest in part]
    sheet = Sheet(folder, fingerprint(ascii(spans))[:8])
    QUEUE.write_file(sheet.lines, {"spans": spans})
    return sheet


def sheets_in(folder: Path) -> list[Sheet]:
    matches = filter(None, (NAME.fullmatch(file.name) for file in folder.glob("*")))
    return [Sheet(folder, name) for name in sorted({match[1] or match[2] for match in matches})]


def _name_of(digest: Digest) -> str:
    return f"{digest.ref.agent}/{digest.ref.parent}/{digest.ref.id}"
