"""`memory/checks/<id>.yaml`: reading and writing it."""

import re
from pathlib import Path
from typing import Any

from retro.core.errors import Exit, RetroError
from retro.core.lessons import as_yaml, one_line
from retro.core.shell import commands
from retro.memory.checks.check import SUBJECT_KEYS, Check

FORMAT = 1
MAX_BYTES = 64 << 10
HINT = f"Mend or remove it. A check has `rule`, and `kind`: one of {', '.join(SUBJECT_KEYS)}."


def render_check(check: Check) -> str:
    fields: dict[str, Any] = {"format": FORMAT, "rule": check.rule, "kind": check.kind}
    fields[SUBJECT_KEYS[check.kind]] = check.subject
    if check.paths:
        fields["paths"] = list(check.paths)
    return "".join(f"{name}: {as_yaml(value)}\n" for name, value in fields.items())


def read_checks(folder: Path) -> tuple[list[Check], list[RetroError]]:
    """The usable checks, and what is wrong with the rest. Other files in the folder are left alone."""
    checks, faults = [], []
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.suffix.lower() in (".yaml", ".yml") and path.is_file() and not path.is_symlink():
            try:
                if fields := _fields(path):
                    checks.append(_check(path, fields))
            except RetroError as fault:
                faults.append(fault)
    return checks, faults


def _fields(path: Path) -> dict[str, Any]:
    from ruamel.yaml.error import YAMLError

    from retro.core.config.bounded_yaml import load_yaml

    if path.stat().st_size > MAX_BYTES:
        raise _wrong(path, "is over the 64 KiB limit for a check")
    try:
        loaded = load_yaml(path.read_text("utf-8-sig", "replace"))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise _wrong(path, f"is not valid YAML{place}: {problem}") from None
    fields = {str(key).lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
    is_check = "rule" in fields or {"format", "kind"} <= fields.keys()
    return fields if is_check else {}


def _check(path: Path, fields: dict[str, Any]) -> Check:
    if _text(path, {"format": str(FORMAT), **fields}, "format") != str(FORMAT):
        raise RetroError(f"{path} has a format that this retro does not know", "Upgrade retro.", Exit.USAGE)
    named = _text(path, fields, "kind").lower().replace("_", "-")
    kind = next((kind for kind in SUBJECT_KEYS if kind == named), None)
    if kind is None:
        raise _wrong(path, f"has the unknown kind `{named}`")
    if unknown := fields.keys() - {"format", "rule", "kind", "paths", SUBJECT_KEYS[kind]}:
        raise _wrong(path, f"has the unknown key `{min(unknown)}`")
    rule, subject = one_line(_text(path, fields, "rule")), _text(path, fields, SUBJECT_KEYS[kind])
    check = Check(path.stem, rule, kind, subject, _globs(path, fields.get("paths") or []))
    _require_subject(path, check)
    return check


def _globs(path: Path, given: Any) -> list[str]:
    globs = given if isinstance(given, list) else [given]
    if not all(isinstance(glob, str) for glob in globs):
        raise _wrong(path, "needs `paths` to be a list of globs")
    return globs


def _require_subject(path: Path, check: Check) -> None:
    if check.kind == "command" and len(commands(check.subject)) != 1:
        raise _wrong(path, "needs `command` to be one simple command")
    if check.paths and check.kind != "added-lines":
        raise _wrong(path, "has `paths`, which only an `added-lines` check can keep to")
    if SUBJECT_KEYS[check.kind] == "pattern":
        try:
            re.compile(check.subject)
        except (re.error, RecursionError, OverflowError) as error:
            raise _wrong(path, f"has a pattern that is not a regular expression: {error}") from None


def _text(path: Path, fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str) or not value.strip():
        raise _wrong(path, f"needs text for `{key}`")
    return value.removesuffix("\n")


def _wrong(path: Path, problem: str) -> RetroError:
    return RetroError(f"The check {path} {problem}", HINT, Exit.USAGE)
