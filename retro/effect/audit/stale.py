"""Rules that name a path, a script or a target that is gone."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from retro.core.records.lesson import Edit
from retro.core.records.rule import Rule
from retro.effect.audit.finding import Finding, Fix, Subject, removal
from retro.effect.audit.targets import targets_in, why_undefined
from retro.memory.checks.bans import CODE_SPAN
from retro.memory.files import is_outside

PATH = re.compile(
    r"""(?<![\w./~:$<{*-]) (?:\./|@)?
    ( [\w.-]+(?:/[\w.@+-]+)+/?       # src/app.py, src/lib/
    | [\w.-]+/                       # docs/
    | [\w.-]*\.[A-Za-z]\w{0,7} )     # setup.py
    (?![\w/*{<])""",
    re.VERBOSE,
)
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


def stale(subject: Subject) -> Iterator[Finding]:
    search = _Search(subject)
    for rule in subject.memory.rules:
        if is_outside(rule.path) or rule.origin == "check" or ABOUT_ABSENCE.search(rule.text):
            continue
        if finding := search.lost_path(rule) or search.lost_target(rule):
            yield finding


class _Search:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.repo, self.tree = subject, subject.ws.repo, subject.tree

    @cached_property
    def losses(self) -> dict[str, str]:
        """The day and commit of each path's removal. A name that git never knew may be only an example."""
        options = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--no-show-signature")
        log = self.repo.maybe("log", *options, "--format=%x01%as (commit %h)", "HEAD", "--") or ""
        losses: dict[str, str] = {}
        for entry in log.split("\x01")[1:]:
            when, *names = entry.split("\0")
            for name in (name.lstrip("\n") for name in names):
                while name and name not in losses:
                    losses[name], name = when, name.rpartition("/")[0]
        return losses

    @cached_property
    def file_names(self) -> set[str]:
        return {posixpath.basename(name) for name in (*self.tree.blobs, *self.tree.folders)}

    def lost_path(self, rule: Rule) -> Finding | None:
        names = dict.fromkeys(found.rstrip(".") for found in PATH.findall(rule.text))
        gone = [loss for name in names if (loss := self._loss(rule, name))]
        if not gone:
            return None
        reason = " ".join(map(self._told, gone))
        if moved := [loss for loss in gone if loss.moved_to]:
            return Finding("stale", rule, reason, fix=self._renaming(rule, moved))
        return Finding("stale", rule, reason, fix=_dropping(rule, gone[0].name))

    def lost_target(self, rule: Rule) -> Finding | None:
        for target in targets_in(rule):
            if reason := why_undefined(self.subject, target, self.losses):
                return Finding("stale", rule, reason, fix=_dropping(rule, target.name))
        return None

    def _is_there(self, name: str, places: list[str]) -> bool:
        """A bare name may mean that file in any folder, and an ignored one is made by a build."""
        bare = name.rstrip("/")
        inside = [place for place in places if not place.startswith("..")]
        return (
            ("/" not in bare and bare in self.file_names)
            or any((self.repo.root / place).exists() for place in inside)
            or self.repo.maybe("check-ignore", "--", *inside, *(f"{place}/" for place in inside)) is not None
        )

    def _loss(self, rule: Rule, name: str) -> Loss | None:
        places = [posixpath.normpath(posixpath.join(x, name)) for x in (posixpath.dirname(rule.path), "")]
        lost = next((place for place in places if place in self.losses), None)
        if lost is None or self._is_there(name, places):
            return None
        return Loss(name.rstrip("/"), lost, self._moved_to(lost))

    def _told(self, loss: Loss) -> str:
        whither = f"; it moved to `{loss.moved_to}`" if loss.moved_to else ""
        return f"`{loss.name}` is gone since {self.losses[loss.path]}{whither}."

    def _renaming(self, rule: Rule, moved: Sequence[Loss]) -> Fix | None:
        """In the lines as they are written, so that an `@` import or a link stays one."""
        file = self.subject.memory.file(rule.path)
        if file is None:
            return None
        old = "\n".join(file.text.split("\n")[rule.line - 1 : rule.end_line])
        names = {loss.name: _new_name(rule, loss) for loss in moved}

        def renamed(path: re.Match[str]) -> str:
            name = next((name for name in names if _is_in(path[1], name)), None)
            return path[0].replace(name, names[name], 1) if name else path[0]

        sentence = f"Name `{names[moved[0].name]}` in place of `{moved[0].name}` in {rule.path}."
        return Fix(sentence, (Edit("splice", rule.path, PATH.sub(renamed, old), old=old),))

    def _moved_to(self, lost: str) -> str:
        """Through any number of renames; empty where it was deleted or split up."""
        seen = set()
        while lost in self.losses and lost not in seen and not (self.repo.root / lost).exists():
            seen.add(lost)
            lost = self._renamed_to(lost)
        return lost if lost and (self.repo.root / lost).exists() else ""

    def _renamed_to(self, lost: str) -> str:
        commit = self.losses[lost].rstrip(")").split()[-1]
        renames = ("diff-tree", "-r", "-M", "-z", "--diff-filter=R", "--name-status", "--no-commit-id")
        fields = self.repo.git(*renames, commit).split("\0")
        pairs = zip(fields[1::3], fields[2::3], strict=False)
        homes = {new.removesuffix(old[len(lost) :]) for old, new in pairs if _is_in(old, lost)}
        return homes.pop() if len(homes) == 1 else ""


def _new_name(rule: Rule, loss: Loss) -> str:
    """A name that was relative to the rule's own folder stays so."""
    if loss.name == loss.path:
        return loss.moved_to
    return posixpath.relpath(loss.moved_to, posixpath.dirname(rule.path) or ".")


def _is_in(path: str, place: str) -> bool:
    return f"{path.rstrip('.')}/".startswith(f"{place}/")


def _dropping(rule: Rule, name: str) -> Fix | None:
    """A rule that names other things too needs a person to reword it."""
    edits = removal(rule) if len(CODE_SPAN.findall(rule.text)) <= 1 else ()
    return Fix(f"Drop the rule about `{name}` from {rule.path}.", edits) if edits else None
