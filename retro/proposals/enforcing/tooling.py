"""The hooks, linters and CI that a repository already has, and edits that make them enforce a lesson."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from retro.core.git.blobs import read_blob
from retro.core.git.changes import tracked_paths
from retro.core.git.repo import as_text
from retro.core.lessons import as_yaml
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Edit
from retro.core.workspace import Workspace
from retro.memory.checks.check import Check
from retro.memory.checks.derive import ANY_LINE
from retro.proposals.enforcing.linters import lint_edit

PRE_COMMIT = ".pre-commit-config.yaml"
OTHER_PLACES = (".husky/", "lefthook.yml", ".githooks/", ".github/workflows/", ".gitlab-ci.yml")
STAGES = {"git commit": "pre-commit", "git push": "pre-push"}


class Tooling:
    def __init__(self, ws: Workspace, revision: str) -> None:
        self.repo, self.revision = ws.repo, revision

    @cached_property
    def paths(self) -> list[str]:
        return tracked_paths(self.repo, self.revision)

    def read(self, path: str) -> str:
        blob = read_blob(self.repo, f"{self.revision}:{path}") if path in self.paths else None
        return as_text(blob or b"")

    def best_place(self) -> str:
        places = (PRE_COMMIT, *OTHER_PLACES)
        return next((place for place in places if any(path.startswith(place) for path in self.paths)), "")

    def skill_folders(self, lesson: Lesson) -> list[PurePosixPath]:
        """Of the skills that have checkpoints, those that the lesson is about."""
        folders = [PurePosixPath(path).parent for path in self.paths if path.endswith("/checkpoints.yaml")]
        if lesson.skill:
            return [folder for folder in folders if folder.name == lesson.skill]
        return [folder for folder in folders if f"{folder.name} skill" in lesson.lesson.replace("`", "")]

    def edit_for(self, lesson: Lesson, check: Check | None, asked: bool) -> tuple[Edit, str] | None:
        """The edit and a note on it. `asked` means that the person chose this destination."""
        in_all_code = check and check.kind == "added-lines" and not check.paths
        if check and in_all_code and (linted := lint_edit(check, self.read)):
            return linted
        config = self.read(PRE_COMMIT)
        hook = _step_hook(lesson, check) if check else {}
        if hook:
            return _with_hook(config, lesson, hook, "runs this command for everyone")
        # Where retro's own hook is set up, a check does the same on added lines alone.
        if check and (asked or (in_all_code and "retro-checks" not in config)):
            return _with_hook(config, lesson, _pattern_hook(check), "reads each changed file whole")
        return None


def _with_hook(config: str, lesson: Lesson, hook: dict[str, str], does: str) -> tuple[Edit, str] | None:
    if not hook or re.search(rf"(?m)entry: *['\"]?{re.escape(hook['entry'])}['\"]? *\r?$", config):
        return None
    first, *rest = (f"{name}: {_value(name, value)}" for name, value in {"id": lesson.id, **hook}.items())
    entry = ["repo: local", "hooks:", f"  - {first}", *(f"    {field}" for field in rest)]
    edit = listed_last(PRE_COMMIT, config, "repos", entry)
    if edit is None:
        return None
    note = f"pre-commit is set up here, so it can enforce this; the hook {does}."
    return edit, note + _install_note(config, hook["stages"].strip("[]"))


def _install_note(config: str, stage: str) -> str:
    """A plain `pre-commit install` sets up only the hook types that the config lists."""
    listed = re.search(r"(?m)^default_install_hook_types:(.*(?:\n[ \t-].*)*)", config)
    if stage in (listed[1] if listed else "pre-commit"):
        return ""
    return (
        f" It does not run until each clone runs `pre-commit install --hook-type {stage}`;"
        f" or list `{stage}` under `default_install_hook_types`, beside `pre-commit`."
    )


def _step_hook(lesson: Lesson, check: Check) -> dict[str, str]:
    if check.kind != "before" or check.subject not in STAGES or lesson.untrusted:
        return {}
    step = check.requires[0]
    if re.search(r"[|&;<>$*]|^\w+=", step):
        return {}  # pre-commit starts the entry without a shell
    hook = {"name": step, "entry": step, "language": "system", "pass_filenames": "false"}
    return hook | {"always_run": "true", "stages": f"[{STAGES[check.subject]}]"}


def _pattern_hook(check: Check) -> dict[str, str]:
    # pygrep gets the pattern as an argument, and would take a leading `-` for an option.
    pattern = f"\\{check.subject}" if check.subject.startswith("-") else check.subject
    hook = {"name": check.rule, "entry": pattern, "language": "pygrep"}
    if check.kind == "commit-message":
        return hook | {"stages": "[commit-msg]"}
    if check.kind != "added-lines":
        return {}
    if check.paths:
        hook["files"] = "|".join(f"^{re.escape(glob)}$".replace(r"\*", ".*") for glob in check.paths)
    if check.subject != ANY_LINE:
        hook["exclude_types"] = "[markdown, yaml]"  # where rules are stated, and name what they forbid
    return hook | {"stages": "[pre-commit]"}


def _value(name: str, value: str) -> str:
    return as_yaml(value) if name in ("name", "entry", "files") else value


def listed_last(path: str, text: str, key: str, entry: Sequence[str]) -> Edit | None:
    """Add an entry to the block list under a top-level key, in the list's own indentation."""
    heading = rf"(?m)^\ufeff?{key}:[ \t]*(?:#[^\n]*)?\r?$"
    list_lines = r"(?:\n(?:[ \t#-][^\n]*|\r?(?=\n)))*"  # indented, an entry, a comment or blank
    block = re.search(heading + list_lines, text)
    if not block:
        return None
    first = re.search(r"(?m)^( *)-( +)\S", block[0])
    indent, gap = (first[1], first[2]) if first else ("  ", " ")
    lines = [f"{indent}-{gap}{entry[0]}", *(f"{indent} {gap}{line}" for line in entry[1:])]
    old = re.sub(r"(?:\s*\n#[^\n]*)*\s*\Z", "", block[0])  # closing comments are about what follows
    newline = "\r\n" if "\r\n" in text else "\n"
    return Edit("splice", path, newline.join([old, *lines]), old=old)
