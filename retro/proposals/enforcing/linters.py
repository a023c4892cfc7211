"""The stock rule of Ruff or ESLint that does a check's job, and the edit that turns it on."""

import re
from collections.abc import Callable, Mapping

from retro.core.records.proposal import Edit
from retro.memory.checks.check import Check
from retro.proposals.editing.document import shared_ends

# Each rule is listed by a line of code that it forbids.
RUFF_RULES = {
    "print(x)": "T201",
    "pprint(x)": "T203",
    "breakpoint()": "T100",
    "import pdb": "T100",
    "eval(x)": "S307",
    "os.path": "PTH",
}
ESLINT_RULES = {
    "console.log(x)": "no-console",
    "debugger": "no-debugger",
    "var x": "no-var",
    "eval(x)": "no-eval",
    "x == y": "eqeqeq",
}
RUFF_FILES = ("ruff.toml", ".ruff.toml", "pyproject.toml")
ESLINT_FILES = ("eslint.config.js", "eslint.config.mjs", "eslint.config.ts", ".eslintrc.json", ".eslintrc.js")
# ESLint's config is a program, so its table of rules can only be found by its look.
RULES_TABLE = re.compile(r"\"?\brules\"?: *\{(\s*)(?=[\"'\w])")


def lint_edit(check: Check, read: Callable[[str], str]) -> tuple[Edit, str] | None:
    """The edit and a note on it. `read` gives a file's text, which is empty where there is no such file."""
    linters = (
        ("Ruff", RUFF_RULES, RUFF_FILES, _with_ruff_rule),
        ("ESLint", ESLINT_RULES, ESLINT_FILES, _with_eslint_rule),
    )
    for name, rules, paths, with_rule in linters:
        rule = _stock_rule(check, rules)
        if rule is None:
            continue
        for path in paths:
            text = read(path)
            is_named = f'"{rule}"' in text or f"'{rule}'" in text
            if text and not is_named and (changed := with_rule(path, text, rule)):
                note = f"{name} runs here and has a rule for this, which also flags existing code."
                return _splice(path, text, changed), note
    return None


def _stock_rule(check: Check, rules: Mapping[str, str]) -> str | None:
    return next((rule for code, rule in rules.items() if re.search(check.subject, code)), None)


def _with_ruff_rule(path: str, text: str, rule: str) -> str | None:
    import tomlkit

    try:
        config = tomlkit.parse(text)
        ruff = config.get("tool", {}).get("ruff", {}) if path == "pyproject.toml" else config
        for table in (ruff.get("lint", {}), ruff):
            for key in ("select", "extend-select"):
                if key in table:
                    table[key].append(rule)
                    return tomlkit.dumps(config)
    except (ValueError, AttributeError, TypeError):
        pass  # Ruff could not read this config either
    return None


def _with_eslint_rule(path: str, text: str, rule: str) -> str | None:
    table = RULES_TABLE.search(text)
    if table is None:
        return None
    return f'{text[: table.end()]}"{rule}": "error",{table[1] or " "}{text[table.end() :]}'


def _splice(path: str, before: str, after: str) -> Edit:
    """A splice takes the first match, so it starts early enough for that to be the right one."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    start, tail = shared_ends(old, new)
    while True:
        found = "".join(old[start : len(old) - tail])
        if not start or (found and before.count(found) == 1):
            return Edit("splice", path, "".join(new[start : len(new) - tail]), old=found)
        start -= 1
