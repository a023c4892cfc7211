"""Which rules hold in places that never overlap."""

import pytest

from retro.confront.scope import apart
from retro.core.records.rule import Rule


def rule(text, *scope):
    return Rule(text, "AGENTS.md", 1, 1, scope=scope)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (rule("Use npm.", "web"), rule("Use pnpm.", "api")),
        (rule("Use npm in `web/`."), rule("Under api/, use pnpm.")),
        (rule("Use tabs.", "**/*.go"), rule("Use spaces.", "**/*.py")),
        (rule("Use tabs in Go files."), rule("Indent Python code with spaces.")),
        (rule("On Windows, run `build.cmd`."), rule("Run `make` on Linux and macOS.")),
    ],
)
def test_apart(one, other):
    assert apart(one, other)
    assert apart(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (rule("Use npm."), rule("Use pnpm.", "api")),
        (rule("Use npm.", "apps"), rule("Use pnpm.", "apps/web/**")),
        (rule("In `web/`, use npm."), rule("Use pnpm.", "apps/web")),
        (rule("Put tests in `spec/`."), rule("Tests live in `tests/`.")),
        (rule("Write scripts in Python."), rule("Write scripts in Ruby.")),
        (rule("Use tabs on Windows."), rule("Use spaces in Python files.")),
    ],
)
def test_overlapping(one, other):
    assert not apart(one, other)
    assert not apart(other, one)
