"""The model's reply: its shape, and the check of its evidence against what the model was shown.

`agents/prompts/extract.txt` says what each field means.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import PureWindowsPath
from typing import Any, Literal, NamedTuple

import msgspec

from retro.agents.failure import off_schema
from retro.agents.prompt import object_of, schema_of
from retro.core.lessons import MAX_LESSON_CHARACTERS, new_id, one_line
from retro.core.records.lesson import (
    Area,
    Category,
    Confidence,
    Destination,
    Experiment,
    Findings,
    Lesson,
    Severity,
)
from retro.core.records.session import Cost
from retro.core.text import stems
from retro.extract.llm.digest import MEMORY_EDIT, Digest, Entry
from retro.extract.llm.parts import Part

PROSE = ("lesson", "what_happened", "why", "how_to_apply", "cost_of_skipping")
NAMES = ("avoid", "prefer", "before", "skill")
KINDS = ("category", "confidence", "severity", "area", "basis", "destination")
LONGEST_NAME = 80
MOST_STEPS = 20
# Letters and digits. A shorter quote could match anywhere, so it counts only at the line that is cited.
DISTINCT_QUOTE = 12
CODE_OR_ADDRESS = re.compile(r"`([^`]+)`|(\w+://\S+)")
ECHO_SHARE = 0.6


@dataclass(frozen=True, kw_only=True)
class Citation:
    session: int = 1
    line: int
    quote: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A model that was not held to the schema may leave out what has a default."""

    evidence: tuple[Citation, ...]
    what_happened: str = ""
    lesson: str
    why: str = ""
    how_to_apply: str = ""
    cost_of_skipping: str = ""
    same_as: str = ""
    category: Category
    confidence: Confidence
    severity: Severity
    area: Area
    basis: Literal["checked", "hypothesis"] = "checked"
    check: Experiment | None = None
    destination: Destination = "project-rule"
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    folder: str = ""
    skill: str = ""
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class RawReply:
    """Its items are checked one by one, so that a malformed finding does not cost the others."""

    friction: list[Any]
    learnings: list[Any]


class Reply(NamedTuple):
    friction: list[Finding]
    learnings: list[Finding]
    malformed: int


SCHEMA = object_of({"friction": tuple[Finding, ...], "learnings": tuple[Finding, ...]})
CHOICES = {name: kind.get("enum", ()) for name, kind in schema_of(Finding)["properties"].items()}


def parse_reply(raw: RawReply, sender: str) -> Reply:
    """A reply that holds only malformed findings is an error, never "no lessons"."""
    problems: list[str] = []
    friction, learnings = _findings(raw.friction, problems), _findings(raw.learnings, problems)
    if problems and not (friction or learnings):
        raise off_schema(sender, problems[0])
    return Reply(friction, learnings, len(problems))


def _findings(items: list[Any], problems: list[str]) -> list[Finding]:
    found = []
    for item in items:
        try:
            found.append(msgspec.convert(_tidy(item), Finding, strict=False))
        except (msgspec.ValidationError, UnicodeError) as error:
            problems.append(str(error)[:200])
    return found


def _tidy(item: Any) -> Any:
    """A model that was not held to the schema writes nulls, and `Tool-Use` for `tool use`."""
    if not isinstance(item, dict):
        return item
    return {key: _as_listed(key, value) for key, value in item.items() if value is not None}


def _as_listed(key: str, value: Any) -> Any:
    listed = CHOICES.get(key, ()) if isinstance(value, str) else ()
    return next((choice for choice in listed if _spelling(choice) == _spelling(value)), value)


def _spelling(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


class Shown(NamedTuple):
    number: int  # of its session, in the prompt
    digest: Digest
    entry: Entry
    letters: str


class Citations:
    """Finds the entries that a model cites in one part."""

    def __init__(self, part: Part) -> None:
        self.shown = [
            Shown(number, digest, entry, _letters(entry.text))
            for number, digest in enumerate(part, 1)
            for entry in digest.entries
        ]

    def locate(self, citation: Citation) -> Shown | None:
        """The cited entry if it holds the quote, or else the only entry that does."""
        words = citation.quote.rpartition(': "')[2]  # without the entry's label, where that was copied too
        pieces = [_letters(piece) for piece in re.split(r"\.\.\.|…", words)]
        if not any(pieces):
            return None
        holders = [shown for shown in self.shown if all(piece in shown.letters for piece in pieces)]
        place = (citation.session, citation.line)
        exact = [shown for shown in holders if (shown.number, shown.entry.line) == place]
        if exact:
            return max(exact, key=lambda shown: shown.entry.kind.by_person)
        is_distinct = len(holders) == 1 and len("".join(pieces)) >= DISTINCT_QUOTE
        return holders[0] if is_distinct else None


def check_reply(reply: Reply, part: Part, source: str, known_ids: Collection[str]) -> Findings:
    """`dropped` counts what is malformed or not in the log. What the agent wrote down itself is left out."""
    citations = Citations(part)
    lessons, dropped = [], reply.malformed
    for learning, findings in ((False, reply.friction), (True, reply.learnings)):
        for finding in findings:
            cited = list(dict.fromkeys(filter(None, map(citations.locate, finding.evidence))))
            if not cited or not _is_complete(finding):
                dropped += 1
                continue
            cited = [shown for shown in _since_written(cited) if shown.entry.line >= shown.digest.span[0]]
            if cited:
                lesson = _with_evidence(_lesson(finding, source, known_ids), cited)
                untrusted = _rests_on_output(lesson, cited, citations.shown)
                lessons.append(replace(lesson, learning=learning, untrusted=untrusted))
    return Findings(tuple(lessons), dropped=dropped)


def _letters(text: str) -> str:
    """Letters and digits alone: models tidy spacing, case and quotation marks as they copy."""
    unescaped = re.sub(r"\\u00(?:24|40)", "", text)
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", unescaped).casefold())


def _since_written(cited: Sequence[Shown]) -> list[Shown]:
    """Nothing, if the agent wrote the rule into memory and no later session needed it again."""
    written = [shown.number for shown in cited if shown.entry.kind is MEMORY_EDIT]
    others = [shown for shown in cited if shown.entry.kind is not MEMORY_EDIT]
    is_settled = written and all(shown.number <= max(written) for shown in others)
    return [] if is_settled else others


def is_usable(text: str) -> bool:
    return any(character.isalnum() for character in text) and len(one_line(text)) <= MAX_LESSON_CHARACTERS


def _is_complete(finding: Finding) -> bool:
    texts = [finding.lesson]
    if finding.basis == "hypothesis":
        texts += asdict(finding.check).values() if finding.check else [""]
    return all(map(is_usable, texts))


def _lesson(finding: Finding, source: str, known_ids: Collection[str]) -> Lesson:
    prose = {name: getattr(finding, name) for name in PROSE}
    names = {name: one_line(getattr(finding, name)).strip("`") for name in NAMES}
    fields = {
        **{name: one_line(text) for name, text in prose.items() if is_usable(text)},
        **{name: text for name, text in names.items() if len(text) <= LONGEST_NAME},
        **{name: getattr(finding, name) for name in KINDS},
    }
    check = finding.check if finding.basis == "hypothesis" else None
    return Lesson(
        id=finding.same_as if finding.same_as in known_ids else new_id(finding.lesson),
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


def _with_evidence(lesson: Lesson, cited: Sequence[Shown]) -> Lesson:
    projects = {shown.digest.project for shown in cited}
    return replace(
        lesson,
        evidence=tuple(dict.fromkeys(shown.entry.evidence for shown in cited)),
        cost=sum((shown.entry.cost for shown in cited), Cost()),
        project=projects.pop() if len(projects) == 1 else "",
    )


def _rests_on_output(lesson: Lesson, cited: Iterable[Shown], everything: Iterable[Shown]) -> bool:
    """Whether a web page, a tool or another person could have planted the lesson.

    Planted text can tell the model to cite the person, so such a citation alone does not settle it.
    The agent's own words count as output too: they repeat what it has read.
    """
    messages = [shown.entry.text for shown in cited if _is_own_message(shown)]
    if not messages:
        return True
    said, wording = set(stems(" ".join(messages))), set(stems(lesson.lesson))
    names = [set(stems(code or address)) for code, address in CODE_OR_ADDRESS.findall(lesson.lesson)]
    unsaid = [name for name in names if len(name - said) > len(name & said)]
    enough = max(len(wording & said), ECHO_SHARE * len(wording))
    outputs = (set(stems(shown.entry.text)) for shown in everything if not _is_own_message(shown))
    return any(len(wording & held) > enough or any(name <= held for name in unsaid) for held in outputs)


def _is_own_message(shown: Shown) -> bool:
    return shown.entry.kind.by_person and not shown.digest.shared
