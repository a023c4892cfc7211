"""Hand each session to its extractor."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.records.lesson import Findings
from retro.core.records.session import SessionRef
from retro.extract import builtin
from retro.extract.llm import run as fresh
from retro.extract.llm.choose import plan
from retro.extract.merge import merge
from retro.extract.reading import Reading, Scanned
from retro.memory.load import load_memory


class Extraction(NamedTuple):
    findings: Findings
    used: dict[SessionRef, str]  # the extractor of each session that was handled
    left: list[SessionRef]  # past the token cap, or after a failure
    error: RetroError | None = None


def extract(reading: Reading, scanned: Iterable[Scanned], requested: str) -> Extraction:
    ws = reading.ws
    extractors = plan(ws, reading.refs, requested)
    for_agents: list[Scanned] = []

    def for_builtin() -> Iterator[Scanned]:
        for session, moments in scanned:
            if extractors.get(session.ref, "builtin") == "builtin":
                yield session, moments
            else:
                for_agents.append((session, moments))

    found = reading.only_new(builtin.extract(ws, for_builtin()))
    used = {ref: extractors.get(ref, "builtin") for ref in reading.outlines}
    if not for_agents:
        return Extraction(found, used, [])
    rules = load_memory(ws, ws.base).rules
    asked = fresh.extract(ws, for_agents, extractors, rules, reading.problem, requested=requested)
    answered = asked.findings if reading.problem else reading.only_new(asked.findings)
    declined = reading.only_new(builtin.extract(ws, (x for x in for_agents if x[0].ref in asked.fallback)))
    left = [session.ref for session, _ in for_agents if session.ref not in (*asked.done, *asked.fallback)]
    used = {
        ref: "builtin" if ref in asked.fallback else name for ref, name in used.items() if ref not in left
    }
    return Extraction(_together(answered, found, declined), used, left, asked.error)


def _together(*parts: Findings) -> Findings:
    questions = sorted((x for part in parts for x in part.open_questions), key=lambda x: -x.score)
    lessons = merge([lesson for part in parts for lesson in part.lessons])
    possible = tuple(lesson for part in parts for lesson in part.possible)
    return Findings(tuple(lessons), tuple(questions), sum(part.dropped for part in parts), possible)
