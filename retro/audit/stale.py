"""Rules that name a path, a script or a target that is gone."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from retro.audit.finding import Finding, Fix, Subject, removal
from retro.memory.files import is_outside
from retro.model.lesson import Edit
from retro.model.rule import Rule
from retro.shell import commands

PATH = re.compile(
    r"""(?<![\w./~:$<{*-]) (?:\./|@)?
    ( [\w.-]+(?:/[\w.@+-]+)+/?       # src/app.py, src/lib/
    | [\w.-]+/                       # docs/
    | [\w.-]*\.[A-Za-z]\w{0,7} )     # setup.py
    (?![\w/*{<])""",
    re.VERBOSE,
)
SPAN = re.compile(r"`([^`]+)`")
# A rule may well name what must not come back.
ABOUT_ABSENCE = re.compile(
    r"\b(?:removed|deleted|no longer|formerly|replace[sd]|deprecated"
    r"|(?:re-?)?creat\w+|reintroduc\w+|generate[sd])\b",
    re.IGNORECASE,
)
# The file that defines a runner's names, and how a definition starts there. Both `re` and git read these.
SCRIPTS = ("package.json", '"{}" *:')
RUNNERS = {
    "make": ("Makefile", "^([^#:=\t]* )?{}( [^:=]*)?:"),
    "just": ("justfile", "^@?{}( [^:]*)?:"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS),
}
OPEN_ENDED = re.compile(r"^-?(?:include|import|mod)\b|^[^#\s:]*[%$][^:=\n]*:(?!=)", re.MULTILINE)


def stale(subject: Subject) -> Iterator[Finding]:
    search = _Search(subject)
    for rule in subject.memory.rules:
        if not is_outside(rule.path) and not ABOUT_ABSENCE.search(rule.text):
            yield from filter(
                None, [next(search.lost_paths(rule), None) or next(search.lost_targets(rule), None)]
            )


class _Search:
    def __init__(self, subject: Subject) -> None:
        self.repo, self.tree = subject.ws.repo, subject.tree

    @cached_property
    def losses(self) -> dict[str, str]:
        """The day and commit of each path's removal. A name that git never knew may be only an example."""
        options = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--no-show-signature")
        log = self.repo.maybe("log", *options, "--format=%x01%as %h", "HEAD", "--") or ""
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

    def lost_paths(self, rule: Rule) -> Iterator[Finding]:
        for name in (found.rstrip(".") for found in PATH.findall(rule.text)):
            places = [posixpath.normpath(posixpath.join(x, name)) for x in (posixpath.dirname(rule.path), "")]
            lost = next((place for place in places if place in self.losses), None)
            if lost and not self._is_there(name, places):
                yield self._path_finding(rule, name, lost)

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
        day, commit = self.losses[lost].split()
        reason = f"`{name}` is gone since {day} (commit {commit})"
        if (moved := self._moved_to(commit, lost)) and lost == name.rstrip("/"):
            edit = Edit("replace", rule.path, rule.text.replace(lost, moved), rule.section, rule.text)
            fix = Fix(f"Name `{moved}` in place of `{lost}` in {rule.path}.", (edit,))
            return Finding("stale", rule, f"{reason}; it moved to `{moved}`.", fix=fix)
        return Finding("stale", rule, f"{reason}.", fix=_dropping(rule, name))

    def _moved_to(self, commit: str, lost: str) -> str:
        renames = ("diff-tree", "-r", "-M", "-z", "--diff-filter=R", "--name-status", "--no-commit-id")
        fields = self.repo.git(*renames, commit).split("\0")
        pairs = zip(fields[1::3], fields[2::3], strict=False)
        homes = {new.removesuffix(old[len(lost) :]) for old, new in pairs if f"{old}/".startswith(f"{lost}/")}
        return next((x for x in homes if len(homes) == 1 and (self.repo.root / x).exists()), "")

    def lost_targets(self, rule: Rule) -> Iterator[Finding]:
        scripts = [rule.text] if rule.kind == "command" else SPAN.findall(rule.text)
        for words in (command.words for script in scripts for command in commands(script)):
            named = words[2:3] if words[1:2] == ("run",) and RUNNERS.get(words[0]) == SCRIPTS else words[1:2]
            if words[0] in RUNNERS and named and re.fullmatch(r"\w[\w:.-]*", named[0]):
                certain = RUNNERS[words[0]] != SCRIPTS or words[:2] == ("npm", "run")
                if reason := self._undefined(*RUNNERS[words[0]], named[0], certain):
                    yield Finding("stale", rule, reason, fix=_dropping(rule, f"{words[0]} {named[0]}"))

    def _undefined(self, file: str, form: str, name: str, certain: bool) -> str:
        """`certain` says that the word can be nothing but a script or target."""
        paths = [path for path in self.tree.blobs if posixpath.basename(path).lower() == file.lower()]
        texts = [
            (self.repo.root / x).read_text("utf-8", "replace")
            for x in paths
            if x not in self.tree.links and (self.repo.root / x).is_file()
        ]
        pattern = form.format(name.replace(".", r"\."))
        if not texts or any(re.search(pattern, text, re.MULTILINE) for text in texts):
            return ""
        search = (
            "log",
            "-1",
            "--no-show-signature",
            "--no-textconv",
            "--format=%as (commit %h)",
            f"-G{pattern}",
        )
        if when := self.repo.maybe(*search, "HEAD", "--", *(f":(literal){path}" for path in paths)):
            return f"`{name}` is gone from {file} since {when}."
        return f"{file} defines no `{name}`." if certain and not any(map(OPEN_ENDED.search, texts)) else ""


def _dropping(rule: Rule, name: str) -> Fix | None:
    """A rule that names other things too needs a person to reword it."""
    edits = removal(rule) if len(SPAN.findall(rule.text)) <= 1 else ()
    return Fix(f"Drop the rule about `{name}` from {rule.path}.", edits) if edits else None
