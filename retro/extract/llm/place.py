"""Find each finding's evidence in the log, and make lessons of those that have some."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PureWindowsPath

from retro.core.lessons import MAX_LESSON_CHARACTERS, new_id, one_line
from retro.core.records.lesson import Experiment, Findings, Lesson
from retro.core.records.session import Cost, Session
from retro.extract.llm.digest import Entry
from retro.extract.llm.reply import Citation, Finding, Reply
from retro.extract.llm.trust import rests_on_output
from retro.sessions.moments.scan import evidence

PROSE = ("lesson", "what_happened", "why", "how_to_apply", "cost_of_skipping")
NAMES = ("avoid", "prefer", "before", "skill")
KINDS = ("category", "confidence", "severity", "area", "basis", "destination")
LONGEST_NAME = 80
MOST_STEPS = 20
# Letters and digits. A shorter quote could match anywhere, so it counts only at the line that is cited.
DISTINCT_QUOTE = 12


def place(reply: Reply, session: Session, entries: Sequence[Entry], source: str) -> Findings:
    """`dropped` counts what is malformed, incomplete or not in the log."""
    squeezed = [(entry, _squeezed(entry.text)) for entry in entries]
    findings = [*((x, False) for x in reply.friction), *((x, True) for x in reply.learnings)]
    lessons = []
    for finding, learning in findings:
        located = (_locate(citation, squeezed) for citation in finding.evidence)
        cited = list({id(entry): entry for entry in located if entry}.values())
        if cited and _is_complete(finding):
            lesson = _with_evidence(_lesson(finding, source), session, cited)
            lessons.append(
                replace(lesson, learning=learning, untrusted=rests_on_output(lesson, cited, entries))
            )
    return Findings(tuple(lessons), dropped=reply.malformed + len(findings) - len(lessons))


def _squeezed(text: str) -> str:
    """Letters and digits alone: models tidy spacing, case and quotation marks as they copy."""
    unescaped = re.sub(r"\\u00(?:24|40)", "", text)
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", unescaped).casefold())


def _locate(citation: Citation, entries: list[tuple[Entry, str]]) -> Entry | None:
    """The entry at the cited line that holds the quote, or else the only entry that does."""
    words = citation.quote.rpartition(': "')[2]  # without the entry's label, where that was copied too
    pieces = [_squeezed(piece) for piece in re.split(r"\.\.\.|…", words)]
    if not any(pieces):
        return None
    holders = [entry for entry, text in entries if all(piece in text for piece in pieces)]
    at_line = [entry for entry in holders if entry.event.line == citation.line]
    if at_line:
        return min(at_line, key=lambda entry: entry.event.kind != "human")
    return holders[0] if len(holders) == 1 and len("".join(pieces)) >= DISTINCT_QUOTE else None


def is_usable(text: str) -> bool:
    return any(character.isalnum() for character in text) and len(one_line(text)) <= MAX_LESSON_CHARACTERS


def _is_complete(finding: Finding) -> bool:
    texts = [getattr(finding, name) for name in PROSE]
    if finding.basis == "hypothesis":
        texts += asdict(finding.check).values() if finding.check else [""]
    return all(map(is_usable, texts))


def _lesson(finding: Finding, source: str) -> Lesson:
    names = {name: one_line(getattr(finding, name)).strip("`") for name in NAMES}
    fields = {
        **{name: one_line(getattr(finding, name)) for name in PROSE},
        **{name: text for name, text in names.items() if len(text) <= LONGEST_NAME},
        **{name: getattr(finding, name) for name in KINDS},
    }
    check = finding.check if finding.basis == "hypothesis" else None
    return Lesson(
        id=new_id(finding.lesson),
        check=check and Experiment(*map(one_line, asdict(check).values())),
        folder=_folder(finding.folder),
        steps=tuple(map(one_line, filter(is_usable, finding.steps[:MOST_STEPS]))),
        source=source,
        **fields,
    )


def _folder(text: str) -> str:
    """A model's word must not send an edit outside the repository."""
    path = PureWindowsPath(one_line(text).strip("`"))  # it understands both kinds of separator
    outside = path.anchor or any(part.lower() in ("..", ".git", "~") for part in path.parts)
    return "" if outside else "/".join(path.parts)


def _with_evidence(lesson: Lesson, session: Session, cited: list[Entry]) -> Lesson:
    return replace(
        lesson,
        evidence=tuple(evidence(session, entry.event) for entry in cited),
        cost=sum((entry.cost for entry in cited), Cost()),
        project=PureWindowsPath(session.ref.cwd).name,
    )
