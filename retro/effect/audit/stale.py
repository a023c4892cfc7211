"""Rules that name a path, a script or a target that git shows to be gone."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro.core.markdown import CODE_SPAN
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.effect.audit.finding import Finding, Fix, Subject, removal
from retro.effect.audit.repository import PATH, Repository
from retro.effect.audit.targets import targets_in, why_undefined
from retro.memory.files import MemoryFile

MOST_WORDS_DROPPED = 5
# A rule may well name what must not come back, or what a tool makes.
ABOUT_ABSENCE = re.compile(
    r"""\b(?:removed|deleted|no\slonger|formerly|replace[sd]|deprecated|reintroduc\w+|re-?creat\w+
      |(?:creat|generat)(?:e|es|ing)\s(?:an?\s|the\s|new\s)*`|(?:is|are)\s(?:created|generated))""",
    re.IGNORECASE | re.VERBOSE,
)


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
    for target in targets_in(rule):
        reason = why_undefined(repository, target)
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
