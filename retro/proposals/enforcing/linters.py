"""The stock rule of Ruff or ESLint that does a check's job, and the edit that turns it on."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from retro.core.records.proposal import Edit
from retro.memory.checks.check import Check

# Each pattern's group is the opening of the list or table that takes the rule.
SELECT_LIST = r"^((?:extend-)?select *= *\[\s*)"
RUFF_TABLE = r"^\[tool\.ruff[^\n]*\n(?:(?!\[)[^\n]*\n)*?"
RULES_TABLE = r"(\"?\brules\"?: *\{\s*)(?=[\"'\w])"
ESLINT_FILES = ("eslint.config.js", "eslint.config.mjs", "eslint.config.ts", ".eslintrc.json", ".eslintrc.js")


class Linter(NamedTuple):
    name: str
    openings: Mapping[str, str]  # by config file
    entry: str
    rules: Mapping[str, str]  # by a line of code that each forbids


LINTERS = (
    Linter(
        "Ruff",
        {"ruff.toml": SELECT_LIST, ".ruff.toml": SELECT_LIST, "pyproject.toml": RUFF_TABLE + SELECT_LIST},
        '"{}",',
        {
            "print(x)": "T201",
            "pprint(x)": "T203",
            "breakpoint()": "T100",
            "import pdb": "T100",
            "eval(x)": "S307",
            "os.path": "PTH",
        },
    ),
    Linter(
        "ESLint",
        dict.fromkeys(ESLINT_FILES, RULES_TABLE),
        '"{}": "error",',
        {
            "console.log(x)": "no-console",
            "debugger": "no-debugger",
            "var x": "no-var",
            "eval(x)": "no-eval",
            "x == y": "eqeqeq",
        },
    ),
)


def lint_edit(check: Check, read: Callable[[str], str]) -> tuple[Edit, str] | None:
    """The edit and a note on it. `read` gives a file's text, or none."""
    for linter in LINTERS:
        rule = next((name for code, name in linter.rules.items() if re.search(check.subject, code)), None)
        if rule is None:
            continue
        for path, opening in linter.openings.items():
            text = read(path)
            found = re.search(opening, text, re.MULTILINE)
            if found and not re.search(rf"[\"']{re.escape(rule)}[\"']", text):
                note = f"{linter.name} runs here and has a rule for this, which also flags existing code."
                return _put_first(path, found, linter.entry.format(rule)), note
    return None


def _put_first(path: str, found: re.Match[str], entry: str) -> Edit:
    opening, text = found[1], found.string
    gap = opening[len(opening.rstrip()) :] or " "
    # A splice takes the first match, so it starts early enough to be the only one.
    start = found.start(1)
    while text.index(text[start : found.end()]) < start:
        start = text.rfind("\n", 0, max(start - 1, 0)) + 1
    old = text[start : found.end()]
    return Edit("splice", path, old + entry + gap, old=old)
