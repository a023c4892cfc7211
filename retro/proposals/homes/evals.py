"""An eval case for a lesson, in the form that the skill's evals already have."""

import json
import posixpath
import re
from typing import Any

from retro.core.records.lesson import Edit, Lesson
from retro.proposals.homes.owners import Owned

OPENING = re.compile(r'\A\s*\[|"evals"\s*:\s*\[')
EMPTY = re.compile(r"\s*\]")
LIST_KEYS = ("assertions", "expectations", "expected_behavior")


def eval_edits(skill: Owned, name: str, lesson: Lesson, triggers: bool) -> tuple[tuple[Edit, ...], str]:
    """The edits, and a note for the reviewer."""
    file = Owned(skill.tree, evals_path(skill.path))
    # Every open proposal starts a missing file alike, so that each can add its own case to it.
    first = {"id": 1, "prompt": _typical_task(name), "expected_output": f"The {name} skill is used."}
    start = () if file.path in file.tree.blobs else (_created(file.path, name, first),)
    text = start[0].text if start else file.text
    cases, opening = _cases(text), OPENING.search(text)
    if cases is None or not opening or file.path in file.tree.links:
        return (), f"{file.path} is not a list of evals that retro can read, so no case is added."
    if any(json.dumps(lesson.lesson)[1:-1] in json.dumps(case) for case in cases):
        return (), f"{file.path} already has a case for this."
    case = _case(name, lesson, triggers, cases[0] if cases else {})
    note = f"Adds an eval case to {file.path}.{_outdated(cases, lesson.avoid)}"
    return (*start, _inserted(file.path, text, opening, case)), note


def _outdated(cases: list[dict[str, Any]], avoid: str) -> str:
    named = re.compile(rf"\b{re.escape(avoid)}\b")
    ids = [str(case.get("id", at)) for at, case in enumerate(cases, 1) if named.search(json.dumps(case))]
    return f" Those that name `{avoid}` may need a change: {', '.join(ids)}." if avoid and ids else ""


def evals_path(skill_path: str) -> str:
    return posixpath.join(posixpath.dirname(skill_path), "evals/evals.json")


def new_evals(skill_path: str, name: str, lesson: Lesson) -> Edit:
    return _created(evals_path(skill_path), name, _case(name, lesson, True, {}) | {"id": 1})


def _created(path: str, name: str, case: dict[str, Any]) -> Edit:
    content = {"skill_name": name, "evals": [case]}
    return Edit("create", path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def _typical_task(name: str) -> str:
    return f"Walk me through a typical {name.replace('-', ' ')} task."


def _cases(text: str) -> list[dict[str, Any]] | None:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        return None
    cases = content.get("evals") if isinstance(content, dict) else content
    return cases if isinstance(cases, list) and all(isinstance(case, dict) for case in cases) else None


def _case(name: str, lesson: Lesson, triggers: bool, like: dict[str, Any]) -> dict[str, Any]:
    situation = situation_of(lesson.lesson)
    asked = f"What do you do {situation}?" if situation else _typical_task(name)
    # The next number could be another open proposal's too; the lesson's own digits are not.
    number = int(lesson.id[-6:], 16)
    case: dict[str, Any] = {"id": lesson.id if isinstance(like.get("id"), str) else number}
    case |= {key: lesson.id for key in ("name", "eval_name") if key in like}
    case["query" if "query" in like else "prompt"] = asked
    if "should_trigger" in like:
        return case | {"should_trigger": True}
    case["expected_output"] = f"The {name} skill is used. {lesson.lesson}" if triggers else lesson.lesson
    plain = (
        key
        for key in LIST_KEYS
        if isinstance(like.get(key), list) and all(isinstance(x, str) for x in like[key])
    )
    return case | {key: [lesson.lesson] for key in plain}


def situation_of(sentence: str) -> str:
    """The clause that says when a lesson applies: "before tagging a release"."""
    found = re.search(
        r"\b(?:when(?:ever)?|before|after|while|if|for) (?:`[^`]*`|[^,;:.`]|\.(?=\w))+", sentence, re.I
    )
    return found[0][0].lower() + found[0][1:].rstrip() if found else ""


def _inserted(path: str, text: str, opening: re.Match[str], case: dict[str, Any]) -> Edit:
    """First in the list: that changes no other case, and can be applied again after later ones."""
    newline = "\r\n" if "\r\n" in text else "\n"
    indents = re.findall(r"\n([ \t]+)", text[opening.end() :])[:2]
    outer = indents[0] if indents else "  "
    step = indents[-1].removeprefix(outer) if indents else ""
    lines = json.dumps(case, indent=step or "  ", ensure_ascii=False).split("\n")
    entry = "".join(f"{newline}{outer}{line}" for line in lines)
    old = opening[0].lstrip()
    if empty := EMPTY.match(text, opening.end()):
        return Edit("splice", path, f"{old}{entry}{newline}]", old=old + empty[0])
    return Edit("splice", path, f"{old}{entry},", old=old)
