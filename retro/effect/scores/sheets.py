"""A sheet for each session: the rules that it loaded, and a model's marks. It outlives the log."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from retro.core.records.rule import Rule
from retro.core.records.session import Evidence, Session, SessionRef
from retro.core.store import SCORES
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.extract.traces.trace import Trace
from retro.memory.exposure import Scene, commit_at_start
from retro.memory.files import Memory, MemoryFile
from retro.memory.load import load_memory
from retro.sessions import catalog

OUTPUT_CHARS = 200


class Mark(NamedTuple):
    broken: bool
    line: int
    record: str


@dataclass
class Sheet:
    """Rules are named by `rule_key`."""

    session: str
    size: int = 0
    last_line: int = 0
    loaded: dict[str, dict[str, int]] = field(default_factory=dict)  # by file: from which line of the log
    read_to: dict[str, int] = field(default_factory=dict)  # how far a model has read for each rule
    marks: dict[str, Mark] = field(default_factory=dict)

    def loaded_from(self, key: str) -> int | None:
        return min((rules[key] for rules in self.loaded.values() if key in rules), default=None)

    def first_unread(self, key: str) -> int:
        if key in self.read_to:
            return self.read_to[key] + 1
        # A rule that was loaded after all that a model has read needs none of that read again.
        start = self.loaded_from(key) or 0
        is_later = all(read < start for read in self.read_to.values())
        return 1 + max(self.read_to.values(), default=0) if is_later else 1

    def save(self, ws: Workspace) -> None:
        SCORES.write(ws.repo, {"sheet": self}, _file_name(self.session))


def rule_key(rule: Rule) -> str:
    """A score is of one wording: it survives a move or a new wrapping, and starts afresh on an edit."""
    return _key_of(rule.text)


@cache
def _key_of(text: str) -> str:
    return _digest(words_of(text) or text)


def load_sheets(
    ws: Workspace, traces: Sequence[Trace], refs: Sequence[SessionRef], personal: Sequence[MemoryFile]
) -> list[Sheet]:
    """Of each session that made a tool call, oldest first. A log is read again only if it has grown."""
    logs = {ref.id: ref for ref in refs}
    working = {trace.session: trace for trace in traces if trace.log == trace.session and trace.calls}
    history = _History(ws)
    changed = {file.path: (ws.repo.root / file.path).stat().st_mtime for file in personal}
    sheets = []
    for done, trace in enumerate(working.values(), 1):
        name = _file_name(trace.session)
        sheet = SCORES.load(ws.repo, "sheet", Sheet, name) or Sheet(trace.session)
        if sheet.size != trace.size:
            session = catalog.read(logs[trace.log], OUTPUT_CHARS) if trace.log in logs else None
            sheet.size, sheet.last_line = trace.size, session.last_line if session else 0
            then = history.memory_at(trace, session)
            if session and not session.ref.published:
                then = replace(then, files=(*then.files, *personal))
            newer = {path for path, time in changed.items() if time > trace.started}
            sheet.loaded = _loaded_rules(then, newer, trace, session)
            sheet.save(ws)
        sheets.append(sheet)
        ws.progress("Finding what each session loaded", done, len(working))
    return sheets


class _History:
    def __init__(self, ws: Workspace) -> None:
        self.ws = ws._replace(notify=lambda message: None)
        self.by_commit: dict[str, Memory] = {}

    def memory_at(self, trace: Trace, session: Session | None) -> Memory:
        commit, _ = commit_at_start(self.ws, session, trace.started)
        if commit not in self.by_commit:
            self.by_commit[commit] = load_memory(self.ws, commit, personal=False)
        return self.by_commit[commit]


def _loaded_rules(
    then: Memory, newer: Collection[str], trace: Trace, session: Session | None
) -> dict[str, dict[str, int]]:
    """Personal files have no history, so of the `newer` ones only the log can say what they held."""
    if session:
        telling = (event for event in session.events if event.path or "skill" in (event.kind, event.action))
        session = replace(session, events=tuple(telling))
    pointer = Evidence(trace.session, session.last_line if session else 0, agent=trace.agent)
    scene = Scene(pointer, session)
    loaded = {}
    for file in then.files:
        loaded[file.path] = _logged(file, scene)
        if not loaded[file.path] and file.path not in newer:
            loaded[file.path] = _inferred(file, scene, then)
    return {path: rules for path, rules in loaded.items() if rules}


def _logged(file: MemoryFile, scene: Scene) -> dict[str, int]:
    """The log holds the text as the agent saw it, committed or not."""
    rules: dict[str, int] = {}
    for event in scene.events:
        if event.kind == "loaded" and event.text and scene.names(file, event):
            for rule in replace(file, text=event.text).rules:
                rules.setdefault(rule_key(rule), event.line)
    return rules


def _inferred(file: MemoryFile, scene: Scene, then: Memory) -> dict[str, int]:
    if not file.rules or scene.exposure(file.rules[0], then).state != "loaded":
        return {}
    opening = Scene(replace(scene.cited, line=0), scene.session)
    opened = scene.opened(file)
    if opened and opening.exposure(file.rules[0], then).state != "loaded":
        return {rule_key(rule): opened.line for rule in file.rules}
    load = file.load_by(scene.agent)
    cut = load.last_line if load else None
    return {rule_key(rule): 0 for rule in file.rules if cut is None or rule.end_line <= cut}


def _file_name(session: str) -> str:
    return f"{_digest(session)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]
