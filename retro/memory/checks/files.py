"""`memory/checks/<id>.yaml`: reading and writing it."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.lessons import as_yaml, one_line
from retro.core.shell import commands
from retro.memory.checks.check import SUBJECT_KEYS, Check, Kind, matches

FORMAT = 1
MAX_BYTES = 64 << 10
HINT = f"Mend or remove it. A check has `rule`, and `kind`: one of {', '.join(SUBJECT_KEYS)}."
TELLING_KEYS = ("format", "command", "pattern", "requires")  # beside `kind`, they show that a check is meant
LIST_KEYS: dict[Kind, tuple[str, ...]] = {
    "before": ("requires",),
    "changed-with": ("paths", "requires"),
    "added-lines": ("paths",),
}


class InvalidCheckError(Exception):
    """The message completes "The check ..."."""


class UnknownKindError(InvalidCheckError):
    """A newer retro may know the kind, so it is skipped with a warning."""


class Loaded(NamedTuple):
    checks: list[Check]
    faults: list[RetroError]
    warnings: list[str]


def render_check(check: Check) -> str:
    fields: dict[str, Any] = {"format": FORMAT, "rule": check.rule, "kind": check.kind}
    if check.subject:
        fields[SUBJECT_KEYS[check.kind]] = check.commands if len(check.commands) > 1 else check.subject
    if check.paths:
        fields["paths"] = list(check.paths)
    if check.requires:
        is_one_command = check.kind == "before" and len(check.requires) == 1
        fields["requires"] = check.requires[0] if is_one_command else list(check.requires)
    return "".join(f"{name}: {as_yaml(value)}\n" for name, value in fields.items())


def read_checks(folder: Path) -> Loaded:
    """The usable checks, and what is wrong with the rest. Other files in the folder are left alone."""
    loaded = Loaded([], [], [])
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file() or path.is_symlink():
            continue
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InvalidCheckError("is over the 64 KiB limit for a check")
            if not path.stat().st_size:
                loaded.warnings.append(f"The check {path} is empty, and is skipped.")
            check = parse_check(path.stem, path.read_text("utf-8-sig", "replace"))
        except UnknownKindError as error:
            loaded.warnings.append(f"The check {path} {error}")
        except InvalidCheckError as error:
            loaded.faults.append(RetroError(f"The check {path} {error}", HINT, Exit.USAGE))
        else:
            loaded.checks.extend([check] if check else [])
    return loaded


def parse_check(check_id: str, text: str) -> Check | None:
    """None for YAML that is something else."""
    fields = _fields(text)
    is_check = "rule" in fields or ("kind" in fields and not fields.keys().isdisjoint(TELLING_KEYS))
    if not is_check:
        return None
    kind = _kind(fields)
    subject_key, list_keys = SUBJECT_KEYS[kind], LIST_KEYS.get(kind, ())
    given = {key for key, value in fields.items() if value or key != "paths"}
    unknown = given - {"format", "rule", "kind", subject_key, *list_keys}
    if unknown:
        raise InvalidCheckError(f"has the unknown key `{min(unknown)}` for the kind `{kind}`")
    if subject_key == "command":
        subject = "\n".join(_simple_command(line) for line in _texts(fields, "command"))
    else:
        subject = _text(fields, subject_key)
    rule = one_line(_text(fields, "rule"))
    check = Check(check_id, rule, kind, subject, _texts(fields, "paths"), _texts(fields, "requires"))
    _validate(check)
    return check


def _fields(text: str) -> dict[str, Any]:
    from ruamel.yaml.error import YAMLError

    from retro.core.config.bounded_yaml import load_yaml

    try:
        loaded = load_yaml(text.removeprefix("\ufeff"))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise InvalidCheckError(f"is not valid YAML{place}: {problem}") from None
    return {str(key).lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}


def _kind(fields: dict[str, Any]) -> Kind:
    if _text({"format": str(FORMAT), **fields}, "format") != str(FORMAT):
        raise InvalidCheckError("has a format that this retro does not know: upgrade retro")
    named = _text(fields, "kind").strip().lower().replace("_", "-")
    for kind in SUBJECT_KEYS:
        if kind == named:
            return kind
    raise UnknownKindError(
        f"has the unknown kind `{named}`, and is skipped. "
        f"Upgrade retro, or use one of {', '.join(SUBJECT_KEYS)}."
    )


def _validate(check: Check) -> None:
    if not check.subject and check.kind != "changed-with":
        raise InvalidCheckError("needs text for `command`")
    if check.kind in ("before", "changed-with") and not check.requires:
        raise InvalidCheckError("needs `requires`")
    if check.kind == "changed-with" and not check.paths:
        raise InvalidCheckError("needs `paths`")
    if check.kind == "before":
        for script in check.requires:
            _validate_required(check, script)
    if SUBJECT_KEYS[check.kind] == "pattern":
        try:
            re.compile(check.subject)
        except (re.error, RecursionError, OverflowError) as error:
            raise InvalidCheckError(f"has a pattern that is not a regular expression: {error}") from None


def _validate_required(check: Check, script: str) -> None:
    steps = commands(script)
    if not steps or any(step.after not in ("", "&&") for step in steps):
        raise InvalidCheckError("needs `requires` to be a command, or commands joined by &&")
    if any(matches(guarded, step) for guarded in commands(check.subject) for step in steps):
        raise InvalidCheckError(f"would stop the `{script}` that it requires")


def _simple_command(text: str) -> str:
    command = text.replace("\\\n", " ").strip()
    if len(commands(command)) != 1 or len(command.splitlines()) != 1:
        raise InvalidCheckError("needs `command` to be one simple command, or a list of them")
    return command


def _texts(fields: dict[str, Any], key: str) -> list[str]:
    given = fields.get(key) or []
    values = given if isinstance(given, list) else [given]
    if not all(isinstance(value, str) and value.strip() for value in values):
        raise InvalidCheckError(f"needs `{key}` to be text, or a list of texts")
    return [value.strip() for value in values]


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str) or not value.strip():
        raise InvalidCheckError(f"needs text for `{key}`")
    return value.removesuffix("\n")
