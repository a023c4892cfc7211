"""Scripts and targets that a rule names, and whether their runner still defines them."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from retro.core.records.rule import Rule
from retro.core.shell import commands
from retro.effect.audit.finding import Subject
from retro.memory.checks.bans import CODE_SPAN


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


def why_undefined(subject: Subject, target: Target, losses: Mapping[str, str]) -> str:
    """Empty where it is defined, or may be. `losses` says when each removed path went."""
    runner = RUNNERS[target.program]
    file, pattern = runner.files[0], runner.definition.format(target.name.replace(".", r"\."))
    paths, texts = _files_of(subject, runner)
    if not texts:
        return f"{file} is gone since {losses[file]}." if target.certain and file in losses else ""
    if any(re.search(pattern, text, re.MULTILINE) for text in texts):
        return ""
    newest = ("log", "-1", "--no-show-signature", "--no-textconv", "--format=%as (commit %h)")
    if when := subject.ws.repo.maybe(
        *newest, f"-G{pattern}", "HEAD", "--", *(f":(literal){x}" for x in paths)
    ):
        return f"`{target.name}` is gone from {file} since {when}."
    if target.certain and not any(map(OPEN_ENDED.search, texts)):
        return f"{file} defines no `{target.name}`."
    return ""


def _files_of(subject: Subject, runner: Runner) -> tuple[list[str], list[str]]:
    def is_runners(path: str) -> bool:
        name = posixpath.basename(path).lower()
        return any(fnmatchcase(name, glob.lower()) for glob in runner.files)

    root = subject.ws.repo.root
    paths = [
        x
        for x in subject.tree.blobs
        if is_runners(x) and x not in subject.tree.links and (root / x).is_file()
    ]
    return paths, [(root / path).read_text("utf-8", "replace") for path in paths]
