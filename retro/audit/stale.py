"""Rules that name a path, a script or a target that is gone."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from retro.audit.finding import Finding, Fix, Subject, removal
from retro.audit.targets import targets_in, why_undefined
from retro.checks.bans import CODE_SPAN
from retro.memory.files import is_outside
from retro.model.lesson import Edit
from retro.model.rule import Rule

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
        for name in (found.rstrip(".") for found in PATH.findall(rule.text)):
            places = [posixpath.normpath(posixpath.join(x, name)) for x in (posixpath.dirname(rule.path), "")]
            lost = next((place for place in places if place in self.losses), None)
            if lost and not self._is_there(name, places):
                return self._path_finding(rule, name, lost)
        return None

    def lost_target(self, rule: Rule) -> Finding | None:
        for target in targets_in(rule):
            if reason := why_undefined(self.subject, target, self.losses):
                return Finding("stale", rule, reason, fix=_dropping(rule, f"{target.program} {target.name}"))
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

    def _path_finding(self, rule: Rule, name: str, lost: str) -> Finding:
        reason, moved = f"`{name}` is gone since {self.losses[lost]}", self._moved_to(lost)
        if not moved:
            return Finding("stale", rule, f"{reason}.", fix=_dropping(rule, name))
        # A name that was relative to the rule's own folder stays so.
        old = name.rstrip("/")
        new = moved if lost == old else posixpath.relpath(moved, posixpath.dirname(rule.path) or ".")
        text = PATH.sub(
            lambda path: path[0].replace(old, new, 1) if _is_in(path[1], old) else path[0], rule.text
        )
        edit = Edit("replace", rule.path, text, rule.section, rule.text)
        fix = Fix(f"Name `{new}` in place of `{old}` in {rule.path}.", (edit,))
        return Finding("stale", rule, f"{reason}; it moved to `{moved}`.", fix=fix)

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


def _is_in(path: str, place: str) -> bool:
    return f"{path.rstrip('.')}/".startswith(f"{place}/")


def _dropping(rule: Rule, name: str) -> Fix | None:
    """A rule that names other things too needs a person to reword it."""
    edits = removal(rule) if len(CODE_SPAN.findall(rule.text)) <= 1 else ()
    return Fix(f"Drop the rule about `{name}` from {rule.path}.", edits) if edits else None
