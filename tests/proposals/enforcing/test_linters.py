"""Turning a Ruff rule on changes one list, and no other byte."""

import pytest

from retro.memory.checks.check import Check
from retro.proposals.enforcing.linters import lint_edit

NO_PRINT = Check("no-print", "Never call `print`.", "added-lines", r"\bprint\(")


@pytest.mark.parametrize(
    ("path", "config"),
    [
        ("ruff.toml", "[lint]\nextend-select = ['E'RULE]  # errors\n"),
        ("pyproject.toml", '[tool.ruff]\nlint.select = ["E"RULE]\n'),
        ("pyproject.toml", '[tool.a]\nselect = ["E"]\n[tool.ruff]\nselect = ["E"RULE]\n'),
        ("pyproject.toml", '[tool.ruff.lint]\nselect = [\n    "E",  # errors\nRULE]\n'),
    ],
)
def test_the_rule_goes_into_ruffs_own_list(path, config):
    before = config.replace("RULE", "")
    edit, _ = lint_edit(NO_PRINT, lambda name: before if name == path else "")
    entry = '    "T201",\n' if "[\n" in config else ', "T201"'
    assert before.replace(edit.old, edit.text, 1) == config.replace("RULE", entry)


@pytest.mark.parametrize("config", ["select = [", "select = 3", 'select = ["T201"]', "line-length = 80"])
def test_a_config_that_cannot_take_the_rule_is_left_alone(config):
    assert lint_edit(NO_PRINT, lambda name: config if name == "ruff.toml" else "") is None
