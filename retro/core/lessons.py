"""Lesson ids, the JSON form of a lesson, and its record in `lessons/<id>.md`."""

import hashlib
import json
import re
import unicodedata
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from retro.core.errors import RetroError
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.core.records.session import Evidence

if TYPE_CHECKING:  # the hooks import this module, and need neither
    from retro.core.records.proposal import JudgedLesson, Proposal

FORMAT = 1
MAX_LESSON_CHARACTERS = 600
ID_PATTERN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*-[0-9a-f]{6}")
FILLER = frozenset("a an and the to of in on for with it is be always please".split())  # noqa: SIM905
TYPED_SOURCES = ("learn", "promote")  # nobody has classified their lessons
REPAIR_SOURCES = ("audit", "effect")  # their lessons come with a verdict, and mend the rule that it names
DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def new_id(sentence: str) -> str:
    """A slug and six hex digits. One sentence gives one id, on any machine."""
    ascii_text = unicodedata.normalize("NFKD", sentence).encode("ascii", "ignore").decode().lower()
    words = [
        word[:16] for word in re.findall(r"[a-z0-9]+", ascii_text.replace("'", "")) if word not in FILLER
    ]
    digest = hashlib.sha256(one_line(sentence).casefold().rstrip(".").encode()).hexdigest()
    return "-".join([*(words[:4] or ["lesson"]), digest[:6]])


def one_line(text: str) -> str:
    """`text` with no line break, control character or direction override."""
    spaced = " ".join(text.split())
    if spaced.isprintable():
        return spaced
    return "".join(
        c for c in spaced if c not in DIRECTION_MARKS and unicodedata.category(c) not in ("Cc", "Cs")
    )


def as_markdown(text: str) -> str:
    """One line that stays text: it opens no block, HTML, image or `@` import. Code spans are kept."""
    pieces = re.split(r"((?<![\\`])(`+)(?!`).+?(?<!`)\2(?!`))", one_line(text))
    prose, spans = pieces[::3], [*pieces[1::3], ""]
    escaped = "".join(_escape_prose(part) + span for part, span in zip(prose, spans, strict=True))
    escaped = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)
    return re.sub(r"^(?=#+(?: |$)|[-+*](?: |$)|[-=*_ ]+$|[>|]|~~~|```[^`]*$|\[[^\]]*\]:)", r"\\", escaped)


def _escape_prose(text: str) -> str:
    text = re.sub(
        r"(\\*)(<(?=[A-Za-z!/?])|!(?=\[))", lambda m: m[0] if len(m[1]) % 2 else f"{m[1]}\\{m[2]}", text
    )
    return re.sub(r"(?<!\S)(@[\w~./-]*[\w/])", r"`\1`", text)


def pointer(cited: Evidence) -> str:
    """SESSION:LINE, as `learn --from` takes it."""
    return f"{cited.session}:{cited.line}"


def place_json(rule: Rule | None) -> dict[str, Any] | None:
    return {"path": rule.path, "line": rule.line, "end_line": rule.end_line} if rule else None


def evidence_json(cited: Evidence) -> dict[str, Any]:
    return {name: getattr(cited, name) for name in ("session", "path", "line", "record", "time")}


def lesson_json(lesson: "Proposal") -> dict[str, Any]:
    verdict = lesson.verdict
    prose = ("id", "lesson", "what_happened", "why", "how_to_apply", "cost_of_skipping")
    kinds = ("category", "confidence", "cause", "cause_reason", "severity", "area", "basis")
    return {
        **{name: getattr(lesson, name) for name in (*prose, *kinds)},
        "check": asdict(lesson.check) if lesson.check else None,
        "destination": lesson.destination,
        "tag": verdict.tag,
        "sure": verdict.sure,
        "target": place_json(verdict.target),
        "reason": verdict.reason,
        "gates": list(verdict.gates),
        "evidence": [evidence_json(cited) for cited in lesson.evidence],
        "cost": asdict(lesson.cost),
        "source": lesson.source,
        "elsewhere": lesson.elsewhere,
        "notes": list(lesson.notes),
        "repo": lesson.repo,
        "branch": lesson.branch,
        "status": lesson.status,
        "author": lesson.teammate.name if lesson.teammate else None,
    }


def render_record(lesson: "JudgedLesson") -> str:
    """The text of `lessons/<id>.md`: what is known, and no local path, branch or status."""
    lines = [f"{name}: {as_yaml(value)}" for name, value in _record_fields(lesson).items()]
    pointers = [
        as_yaml({"session": cited.session, "line": cited.line, "record": cited.record, "time": cited.time})
        for cited in lesson.evidence
    ]
    if len(pointers) == 1:
        lines.append(f"evidence: [{pointers[0]}]")
    elif pointers:
        lines += ["evidence:", *(f"  - {entry}" for entry in pointers)]
    text = "---\n" + "\n".join(lines) + "\n---\n"
    for title, prose in (("Why", lesson.why), ("How to apply", lesson.how_to_apply)):
        if adds_to(lesson, prose):
            text += f"\n## {title}\n\n{as_markdown(prose)}\n"
    return text


def adds_to(lesson: Lesson, prose: str) -> bool:
    """Whether `prose` says anything that the lesson's own sentence does not."""
    return one_line(prose).rstrip(".").casefold() not in lesson.lesson.casefold()


def _record_fields(lesson: "JudgedLesson") -> dict[str, Any]:
    names = ["id", "lesson", "what_happened", "cost_of_skipping"]
    if lesson.source not in TYPED_SOURCES:
        names += ["category", "confidence", "cause", "severity", "area", "basis"]
    elif lesson.cause != "unsaid":
        names.append("cause")
    names += ["destination", "source", "avoid", "prefer", "before", "folder", "untrusted"]
    fields: dict[str, Any] = {"format": FORMAT, **{name: getattr(lesson, name) for name in names}}
    if lesson.check:
        fields["check"] = asdict(lesson.check)
    cost = asdict(lesson.cost) | {"seconds": round(lesson.cost.seconds)}
    if any(cost.values()):
        fields["cost"] = cost
    verdict = lesson.verdict
    fields |= {"tag": verdict.tag, "gates": list(verdict.gates)}
    if verdict.sure and verdict.target and not re.match(r"[/~]|[A-Za-z]:", verdict.target.path):
        fields["target"] = place_json(verdict.target)
    known = {name: value for name, value in fields.items() if value or name == "lesson"}
    return known if verdict.sure else known | {"sure": False}


def as_yaml(value: Any) -> str:
    """As JSON: YAML in which every string is quoted, so no reader takes `no` or `12:30` for anything else."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", text
    )


def parse_record(content: bytes, path: str) -> "JudgedLesson | None":
    """The lesson in a record, or None for some other file that lives in the folder."""
    import msgspec

    from retro.core.markdown.frontmatter import split_front_matter
    from retro.core.records.stored import StoredLesson, load_judged

    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    front, prose = split_front_matter(text)
    fields = _typed_fields(front)
    if not isinstance(fields.get("format"), int) or not ID_PATTERN.fullmatch(str(fields.get("id"))):
        return None
    if fields["format"] > FORMAT:
        raise RetroError(f"{path} was written by a newer retro", "Upgrade retro.")
    target = fields.get("target")
    verdict: dict[str, Any] = {name: fields[name] for name in ("tag", "sure", "gates") if name in fields}
    verdict.setdefault("sure", True)
    verdict["target"] = {**target, "text": ""} if isinstance(target, dict) else None
    body = {"why": _section(prose, "Why"), "how_to_apply": _section(prose, "How to apply")}
    # A record can come from a clone, so it never says what to edit, or which file to read.
    local = {"edits": (), "repo": "", "branch": None, "status": "reported", "notes": (), "rivals": ()}
    try:
        stored = msgspec.convert(
            {**fields, **body, **local, "teammate": None, "verdict": verdict}, StoredLesson
        )
    except msgspec.ValidationError:
        return None
    lesson = load_judged(stored)
    return replace(lesson, evidence=tuple(replace(cited, path="", agent="") for cited in lesson.evidence))


def _typed_fields(text: str) -> dict[str, Any]:
    """Unlike a memory file's, a record's front matter is strict YAML, with numbers and switches."""
    from ruamel.yaml.error import YAMLError

    from retro.core.config.bounded_yaml import load_yaml

    try:
        fields = load_yaml(text, "safe")
    except YAMLError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _section(body: str, title: str) -> str:
    found = re.search(rf"^## {title}[ \t]*\n(.*?)(?=^## |\Z)", body, re.DOTALL | re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""
