"""`memory/checks/<id>.yaml`: reading and writing it."""

import re
from pathlib import Path
from typing import Any

from retro.checks.check import SUBJECT_KEYS, Check
from retro.errors import Exit, RetroError
from retro.lessons import as_yaml, one_line
from retro.shell import commands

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
                checks += [_check(path, fields)] if (fields := _fields(path)) else []
            except RetroError as fault:
                faults.append(fault)
    return checks, faults


def _fields(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if path.stat().st_size > MAX_BYTES:
        raise _wrong(path, "is over the 64 KiB limit for a check")
    try:
        loaded = YAML(typ="base", pure=True).load(path.read_text("utf-8-sig", "replace"))
    except (YAMLError, RecursionError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _wrong(path, "is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    fields = {str(key).lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
    return fields if "rule" in fields or {"format", "kind"} <= fields.keys() else {}


def _check(path: Path, fields: dict[str, Any]) -> Check:
    if _text(path, {"format": str(FORMAT), **fields}, "format") != str(FORMAT):
        raise RetroError(f"{path} has a format that this retro does not know", "Upgrade retro.", Exit.USAGE)
    named = _text(path, fields, "kind").lower().replace("_", "-")
    kind = next((kind for kind in SUBJECT_KEYS if kind == named), None)
    if kind is None:
        raise _wrong(path, f"has the unknown kind `{named}`")
    if unknown := fields.keys() - {"format", "rule", "kind", "paths", SUBJECT_KEYS[kind]}:
        raise _wrong(path, f"has the unknown key `{min(unknown)}`")
    paths = fields.get("paths") or []
    paths = paths if isinstance(paths, list) else [paths]
    if not all(isinstance(glob, str) for glob in paths):
        raise _wrong(path, "needs `paths` to be a list of globs")
    check = Check(
        path.stem, one_line(_text(path, fields, "rule")), kind, _text(path, fields, SUBJECT_KEYS[kind]), paths
    )
    _require_subject(path, check)
    return check


def _require_subject(path: Path, check: Check) -> None:
    if check.kind == "command" and len(commands(check.subject)) != 1:
        raise _wrong(path, "needs `command` to be one simple command")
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
