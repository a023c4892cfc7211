"""Lesson ids, the JSON form of a lesson, and its record in `lessons/<id>.md`."""

import hashlib
import json
import re
import unicodedata
from dataclasses import asdict, replace
from typing import Any

from retro.core.errors import RetroError
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.core.records.session import Evidence

FORMAT = 1
MAX_LESSON_CHARACTERS = 600
ID_PATTERN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*-[0-9a-f]{6}")
FILLER = frozenset("a an and the to of in on for with it is be always please".split())  # noqa: SIM905
LOCAL_FIELDS = (
    "repo",
    "branch",
    "status",
    "why",
    "how_to_apply",
    "notes",
    "cause_reason",
    "reason",
    "elsewhere",
)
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


def pointer(at: Evidence) -> str:
    """SESSION:LINE, as `learn --from` takes it."""
    return f"{at.session}:{at.line}"


def place_json(rule: Rule | None) -> dict[str, Any] | None:
    return {"path": rule.path, "line": rule.line, "end_line": rule.end_line} if rule else None


def evidence_json(at: Evidence) -> dict[str, Any]:
    return {"session": at.session, "path": at.path, "line": at.line, "record": at.record, "time": at.time}


def lesson_json(lesson: Lesson) -> dict[str, Any]:
    verdict = lesson.verdict
    prose = ("id", "lesson", "what_happened", "why", "how_to_apply", "cost_of_skipping")
    kinds = ("category", "confidence", "cause", "cause_reason", "severity", "area", "basis")
    return {
        **{name: getattr(lesson, name) for name in (*prose, *kinds)},
        "check": asdict(lesson.check) if lesson.check else None,
        "destination": lesson.destination,
        "tag": verdict.tag if verdict else "NEW",
        "sure": bool(verdict and verdict.sure),
        "target": place_json(verdict.target if verdict else None),
        "reason": verdict.reason if verdict else "",
        "gates": list(verdict.gates) if verdict else [],
        "evidence": [evidence_json(at) for at in lesson.evidence],
        "cost": asdict(lesson.cost),
        "source": lesson.source,
        "elsewhere": lesson.elsewhere,
        "notes": list(lesson.notes),
        "repo": lesson.repo,
        "branch": lesson.branch,
        "status": lesson.status,
    }


def render_record(lesson: Lesson) -> str:
    """The text of `lessons/<id>.md`. It names no local path, branch or status."""
    fields = {name: value for name, value in lesson_json(lesson).items() if name not in LOCAL_FIELDS}
    fields |= {
        name: value
        for name in ("avoid", "prefer", "before", "folder", "untrusted")
        if (value := getattr(lesson, name))
    }
    if fields["target"] and re.match(r"[/~]|[A-Za-z]:", fields["target"]["path"]):
        fields["target"] = None
    fields["cost"]["seconds"] = round(lesson.cost.seconds)
    del fields["evidence"]
    lines = [f"{name}: {as_yaml(value)}" for name, value in {"format": FORMAT, **fields}.items()]
    lines.append("evidence:" if lesson.evidence else "evidence: []")
    lines += [
        f"  - {as_yaml({'session': at.session, 'line': at.line, 'record': at.record, 'time': at.time})}"
        for at in lesson.evidence
    ]
    body = f"## Why\n\n{as_markdown(lesson.why)}\n\n## How to apply\n\n{as_markdown(lesson.how_to_apply)}\n"
    return "---\n" + "\n".join(lines) + "\n---\n\n" + body


def as_yaml(value: Any) -> str:
    """As JSON: YAML in which every string is quoted, so no reader takes `no` or `12:30` for anything else."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", text
    )


def parse_record(content: bytes, path: str) -> Lesson | None:
    """The lesson in a record, or None for some other file that lives in the folder."""
    import msgspec

    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    parts = re.match(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", text, re.DOTALL)
    fields = _front_matter(parts[1]) if parts else {}
    if (
        not parts
        or not isinstance(fields.get("format"), int)
        or not ID_PATTERN.fullmatch(str(fields.get("id")))
    ):
        return None
    if fields["format"] > FORMAT:
        raise RetroError(f"{path} was written by a newer retro", "Upgrade retro.")
    target = fields.get("target")
    verdict: dict[str, Any] = {name: fields[name] for name in ("tag", "sure", "gates") if name in fields}
    verdict["target"] = {**target, "text": ""} if isinstance(target, dict) else None
    body = {"why": _section(parts[2], "Why"), "how_to_apply": _section(parts[2], "How to apply")}
    # A record can come from a clone, so it never says what to edit, or which file to read.
    local = {"edits": (), "repo": "", "branch": None, "status": "reported", "notes": (), "rivals": ()}
    try:
        lesson = msgspec.convert({**fields, **body, **local, "verdict": verdict}, Lesson)
    except msgspec.ValidationError:
        return None
    return replace(lesson, evidence=tuple(replace(at, path="", agent="") for at in lesson.evidence))


def _front_matter(text: str) -> dict[str, Any]:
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
