"""Rules that name a path, a script or a target that git shows to be gone."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro.core.git.history import last_change_matching
from retro.core.markdown import CODE_SPAN
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.core.shell import commands
from retro.effect.audit.finding import Finding, Fix, Subject, removal
from retro.effect.audit.repository import PATH, Repository
from retro.memory.files import MemoryFile

MOST_WORDS_DROPPED = 5
# A rule may well name what must not come back, or what a tool makes.
ABOUT_ABSENCE = re.compile(
    r"""\b(?:removed|deleted|no\slonger|formerly|replace[sd]|deprecated|reintroduc\w+|re-?creat\w+
      |(?:creat|generat)(?:e|es|ing)\s(?:an?\s|the\s|new\s)*`|(?:is|are)\s(?:created|generated))""",
    re.IGNORECASE | re.VERBOSE,
)
NAME = re.compile(r"\w[\w:.-]*")
# An include, or a target with a wildcard or a variable in its name, may define anything.
OPEN_ENDED = re.compile(r"^-?(?:include|import|mod)\b|^[^#\s:]*[%$][^:=\n]*:(?!=)", re.MULTILINE)


class Runner(NamedTuple):
    files: tuple[str, ...]  # the first is the usual name
    definition: str  # how one starts. Both `re` and git read this pattern


MAKE = Runner(("Makefile", "GNUmakefile", "*.mk"), "^([^#:=\t]* )?{}( [^:=]*)?:")
JUST = Runner(("justfile", ".justfile", "*.just"), "^(@|alias )?{}( [^:]*)?:")
SCRIPTS = Runner(("package.json",), '"{}" *:')
RUNNERS = {"make": MAKE, "just": JUST, **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS)}


class Target(NamedTuple):
    program: str
    name: str
    certain: bool  # the word can be nothing else: `yarn add` is no script, and `yarn tsc` may be a binary


class Loss(NamedTuple):
    name: str  # as the rule has it
    path: str
    moved_to: str


def find_stale(subject: Subject) -> Iterator[Finding]:
    for file in subject.files:
        if file.outside or file.kind == "check":
            continue
        for rule in file.rules:
            if ABOUT_ABSENCE.search(rule.text):
                continue
            finding = _lost_path(subject.repository, file, rule) or _lost_target(subject.repository, rule)
            if finding:
                yield finding


def _lost_path(repository: Repository, file: MemoryFile, rule: Rule) -> Finding | None:
    names = dict.fromkeys(found.rstrip(".") for found in PATH.findall(rule.text))
    losses = list(filter(None, (_loss(repository, rule, name) for name in names)))
    if not losses:
        return None
    sentences = []
    for loss in losses:
        move = f"; it moved to `{loss.moved_to}`" if loss.moved_to else ""
        sentences.append(f"`{loss.name}` is gone since {repository.removals[loss.path]}{move}.")
    moved = [loss for loss in losses if loss.moved_to]
    fix = _rename(file, rule, moved) if moved else _drop(rule, losses[0].name)
    return Finding("stale", rule, " ".join(sentences), fix=fix)


def _lost_target(repository: Repository, rule: Rule) -> Finding | None:
    for target in _targets_in(rule):
        reason = _why_undefined(repository, target)
        if reason:
            return Finding("stale", rule, reason, fix=_drop(rule, target.name))
    return None


def _loss(repository: Repository, rule: Rule, name: str) -> Loss | None:
    """Only of what a commit removed: a name that git never knew may be an example."""
    folder = posixpath.dirname(rule.path)
    for place in (posixpath.normpath(posixpath.join(folder, name)), posixpath.normpath(name)):
        if place not in repository.removals or repository.may_name_a_path(name, folder):
            continue
        if repository.is_missing(place):
            return Loss(name.rstrip("/"), place, _moved_to(repository, place))
    return None


def _moved_to(repository: Repository, path: str) -> str:
    """Through any number of renames; empty where it was deleted or split up."""
    seen = set()
    while path in repository.removals and path not in seen and not repository.exists(path):
        seen.add(path)
        renames = repository.renames_in(repository.removals[path].commit)
        homes = {new.removesuffix(old[len(path) :]) for old, new in renames.items() if _is_in(old, path)}
        path = homes.pop() if len(homes) == 1 else ""
    return path if path and repository.exists(path) else ""


def _rename(file: MemoryFile, rule: Rule, moved: Sequence[Loss]) -> Fix:
    """In the lines as they are written, so that an `@` import or a link stays one."""
    old = "\n".join(file.text.split("\n")[rule.line - 1 : rule.end_line])
    names = {loss.name: _new_name(rule, loss) for loss in moved}

    def renamed(path: re.Match[str]) -> str:
        name = next((name for name in names if _is_in(path[1], name)), None)
        return path[0].replace(name, names[name], 1) if name else path[0]

    sentence = f"Name `{names[moved[0].name]}` in place of `{moved[0].name}` in {rule.path}."
    return Fix(sentence, (Edit("splice", rule.path, PATH.sub(renamed, old), old=old),))


def _new_name(rule: Rule, loss: Loss) -> str:
    """A name that was relative to the rule's own folder stays so."""
    if loss.name == loss.path:
        return loss.moved_to
    return posixpath.relpath(loss.moved_to, posixpath.dirname(rule.path) or ".")


def _is_in(path: str, place: str) -> bool:
    return f"{path.rstrip('.')}/".startswith(f"{place}/")


def _drop(rule: Rule, name: str) -> Fix | None:
    """A rule that has room to say anything else needs a person or a model to reword it."""
    rest = CODE_SPAN.sub("", rule.text, count=1).replace(name, "").rstrip(".")
    says_more = len(rest.split()) > MOST_WORDS_DROPPED or any(mark in rest for mark in "`,;:(—")
    edits = () if says_more else removal(rule)
    return Fix(f"Drop the rule about `{name}` from {rule.path}.", edits) if edits else None


def _targets_in(rule: Rule) -> Iterator[Target]:
    scripts = [rule.text] if rule.kind == "command" else CODE_SPAN.findall(rule.text)
    for program, *words in (command.words for script in scripts for command in commands(script)):
        runner = RUNNERS.get(program)
        says_run = runner == SCRIPTS and words[:1] == ["run"]
        named = words[1:2] if says_run else words[:1]
        elsewhere = any(word in ("-C", "-f", "--directory", "--file") for word in words)
        if runner and named and NAME.fullmatch(named[0]) and not elsewhere:
            yield Target(program, named[0], runner != SCRIPTS or (says_run and program == "npm"))


def _why_undefined(repository: Repository, target: Target) -> str:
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
