"""Scripts and targets that a rule names, and whether their runner still defines them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from retro.core.git.history import last_change_matching
from retro.core.markdown import CODE_SPAN
from retro.core.records.rule import Rule
from retro.core.shell import commands
from retro.effect.audit.repository import Repository


class Runner(NamedTuple):
    files: tuple[str, ...]  # the first is the usual name
    definition: str  # how one starts. Both `re` and git read this pattern


MAKE = Runner(("Makefile", "GNUmakefile", "*.mk"), "^([^#:=\t]* )?{}( [^:=]*)?:")
JUST = Runner(("justfile", ".justfile", "*.just"), "^(@|alias )?{}( [^:]*)?:")
SCRIPTS = Runner(("package.json",), '"{}" *:')
RUNNERS = {"make": MAKE, "just": JUST, **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS)}
NAME = re.compile(r"\w[\w:.-]*")
# An include, or a target with a wildcard or a variable in its name, may define anything.
OPEN_ENDED = re.compile(r"^-?(?:include|import|mod)\b|^[^#\s:]*[%$][^:=\n]*:(?!=)", re.MULTILINE)


class Target(NamedTuple):
    program: str
    name: str
    certain: bool  # the word can be nothing else: `yarn add` is no script, and `yarn tsc` may be a binary


def targets_in(rule: Rule) -> Iterator[Target]:
    scripts = [rule.text] if rule.kind == "command" else CODE_SPAN.findall(rule.text)
    for program, *words in (command.words for script in scripts for command in commands(script)):
        runner = RUNNERS.get(program)
        says_run = runner == SCRIPTS and words[:1] == ["run"]
        named = words[1:2] if says_run else words[:1]
        elsewhere = any(word in ("-C", "-f", "--directory", "--file") for word in words)
        if runner and named and NAME.fullmatch(named[0]) and not elsewhere:
            yield Target(program, named[0], runner != SCRIPTS or (says_run and program == "npm"))


def why_undefined(repository: Repository, target: Target) -> str:
    """Empty where it is defined, or may be."""
    runner = RUNNERS[target.program]
    file, pattern = runner.files[0], runner.definition.format(target.name.replace(".", r"\."))
    texts = _files_of(repository, runner)
    if not texts:
        removed = repository.removals.get(file)
        return f"{file} is gone since {removed}." if target.certain and removed else ""
    if not all(texts.values()) or any(re.search(pattern, text, re.MULTILINE) for text in texts.values()):
        return ""
    removed = last_change_matching(repository.repo, pattern, list(texts))
    if removed:
        return f"`{target.name}` is gone from {file} since {removed}."
    if target.certain and not any(map(OPEN_ENDED.search, texts.values())):
        return f"{file} defines no `{target.name}`."
    return ""


def _files_of(repository: Repository, runner: Runner) -> dict[str, str]:
    """The text by the path."""
    paths = [path for glob in runner.files for path in repository.files_named(glob)]
    return {path: repository.text_of(path) for path in paths}
