"""The hooks, linters and CI that a repository already has, and edits that make them enforce a lesson."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from retro.checks.check import Check
from retro.lessons import as_yaml
from retro.model.lesson import Edit, Lesson
from retro.workspace import Workspace

PRE_COMMIT = ".pre-commit-config.yaml"
RUFF_FILES = ("ruff.toml", ".ruff.toml", "pyproject.toml")
ESLINT_FILES = ("eslint.config.js", "eslint.config.mjs", "eslint.config.ts", ".eslintrc.json", ".eslintrc.js")
OTHER_PLACES = (".husky/", "lefthook.yml", ".githooks/", ".github/workflows/", ".gitlab-ci.yml")
# A name that a lesson forbids, and the linter rule that does so.
RUFF_RULES = {
    "print": "T201",
    "pprint": "T203",
    "breakpoint": "T100",
    "pdb": "T100",
    "eval": "S307",
    "os.path": "PTH",
}
ESLINT_RULES = {
    "console.log": "no-console",
    "debugger": "no-debugger",
    "var": "no-var",
    "eval": "no-eval",
    "==": "eqeqeq",
}
BEFORE_COMMIT = re.compile(
    r"\b[Rr]un `([^`]+)` before (?:you |each |every |any |a )?`?(?:git )?(commit|push)"
)


class Tooling:
    def __init__(self, ws: Workspace, revision: str) -> None:
        self.repo, self.revision = ws.repo, revision

    @cached_property
    def paths(self) -> list[str]:
        return self.repo.git("ls-tree", "-r", "-z", "--name-only", self.revision).split("\0")

    def read(self, path: str) -> str:
        return self.repo.maybe("cat-file", "blob", f"{self.revision}:{path}") or ""

    def best_place(self) -> str:
        places = (PRE_COMMIT, *OTHER_PLACES)
        return next((place for place in places if any(path.startswith(place) for path in self.paths)), "")

    def could_run(self, lesson: Lesson) -> bool:
        """Whether the lesson is a step before a commit or push, and there is a hook or CI to take it."""
        return bool(BEFORE_COMMIT.search(lesson.lesson) and self.best_place())

    def skill_folders(self, name: str, exact: bool) -> list[PurePosixPath]:
        folders = [PurePosixPath(path).parent for path in self.paths if path.endswith("/checkpoints.yaml")]
        plain = name.replace("`", "")
        return [x for x in folders if (x.name == name if exact else f"{x.name} skill" in plain)]

    def edit_for(self, lesson: Lesson, check: Check | None, asked: bool) -> tuple[Edit, str] | None:
        """The edit and a note on it. `asked` means that the person chose this destination."""
        if check and check.kind == "added-lines" and not check.paths and (linted := self._lint_rule(check)):
            return linted
        config = self.read(PRE_COMMIT)
        hook = _step_hook(lesson)
        if check and not hook and (asked or (check.kind == "added-lines" and "retro-checks" not in config)):
            hook = _pattern_hook(check)
        if (
            not config
            or not hook
            or re.search(rf"(?m)entry: *['\"]?{re.escape(hook['entry'])}['\"]? *\r?$", config)
        ):
            return None
        fields = [f"{name}: {_value(name, value)}" for name, value in {"id": lesson.id, **hook}.items()]
        entry = ["repo: local", "hooks:", f"  - {fields[0]}", *(f"    {field}" for field in fields[1:])]
        edit = listed_last(PRE_COMMIT, config, "repos", entry)
        does = (
            "runs this command for everyone"
            if hook["language"] == "system"
            else "reads each changed file whole"
        )
        return (
            (edit, f"pre-commit is set up here, so it can enforce this; the hook {does}.") if edit else None
        )

    def _lint_rule(self, check: Check) -> tuple[Edit, str] | None:
        for path in RUFF_FILES:
            table = r"\A" if path != "pyproject.toml" else r"^\[tool\.ruff[^\n]*\n(?:(?!\[)[^\n]*\n)*?"
            start = (r"(?s:.*?)" if path != "pyproject.toml" else "") + r"^((?:extend-)?select *= *\[\s*)"
            if edit := self._first_in(path, table + start, _rule_for(check, RUFF_RULES), '"{}",'):
                return edit, "Ruff runs here and has a rule for this, which also flags existing code."
        for path in ESLINT_FILES:
            if edit := self._first_in(
                path, r"(\"?\brules\"?: *\{\s*)(?=[\"'\w])", _rule_for(check, ESLINT_RULES), '"{}": "error",'
            ):
                return edit, "ESLint runs here and has a rule for this, which also flags existing code."
        return None

    def _first_in(self, path: str, opening: str, rule: str, form: str) -> Edit | None:
        """Put `rule` first in the list or table whose opening is the pattern's group."""
        text = self.read(path) if rule else ""
        found = re.search(opening, text, re.MULTILINE)
        if not found or re.search(rf"[\"']{re.escape(rule)}[\"']", text):
            return None
        gap = found[1][len(found[1].rstrip()) :]
        # A splice takes the first match, so it starts early enough to be the only one.
        old = found[1] if text.count(found[1]) == 1 else found[0]
        return Edit("splice", path, old + form.format(rule) + (gap or " "), old=old)


def _rule_for(check: Check, rules: dict[str, str]) -> str:
    return next((rule for name, rule in rules.items() if re.search(check.subject, f"{name}(x)")), "")


def _step_hook(lesson: Lesson) -> dict[str, str]:
    step = BEFORE_COMMIT.search(lesson.lesson)
    # pre-commit starts the entry without a shell.
    if not step or lesson.untrusted or lesson.folder or re.search(r"[|&;<>$]|^\w+=", step[1]):
        return {}
    hook = {"name": step[1], "entry": step[1], "language": "system", "pass_filenames": "false"}
    return hook | {"stages": f"[pre-{step[2]}]"}


def _pattern_hook(check: Check) -> dict[str, str]:
    hook = {"name": check.rule, "entry": check.subject, "language": "pygrep"}
    if check.kind == "commit-message":
        return hook | {"stages": "[commit-msg]"}
    if check.kind != "added-lines":
        return {}
    limit = {"files": "^" + re.escape(check.paths[0].removesuffix("*"))} if check.paths else {}
    return hook | {"exclude_types": "[markdown, yaml]"} | limit


def _value(name: str, value: str) -> str:
    return as_yaml(value) if name in ("name", "entry", "files") else value


def listed_last(path: str, text: str, key: str, entry: Sequence[str]) -> Edit | None:
    """Add an entry to the block list under a top-level key, in the list's own indentation."""
    block = re.search(rf"(?m)^\ufeff?{key}:[ \t]*(?:#[^\n]*)?\r?(?:\n(?:[ \t#-][^\n]*|\r?(?=\n)))*", text)
    if not block:
        return None
    first = re.search(r"(?m)^( *)-( +)\S", block[0])
    indent, gap = (first[1], first[2]) if first else ("  ", " ")
    lines = [f"{indent}-{gap}{entry[0]}", *(f"{indent} {gap}{line}" for line in entry[1:])]
    old = re.sub(r"(?:\s*\n#[^\n]*)*\s*\Z", "", block[0])
    newline = "\r\n" if "\r\n" in text else "\n"
    return Edit("splice", path, newline.join([old, *lines]), old=old)
