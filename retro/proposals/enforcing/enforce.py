"""A lesson as something that a machine enforces: the repository's own tooling first, else a check."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from retro.core.lessons import as_yaml
from retro.core.markdown import CODE_SPAN
from retro.core.records.lesson import Destination
from retro.core.records.proposal import Edit, JudgedLesson
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.extract.traces.trace import was_run
from retro.memory.checks.check import Check, matches
from retro.memory.checks.derive import derive
from retro.memory.checks.files import render_check
from retro.memory.files import Memory
from retro.proposals.enforcing.backtest import Backtest, backtest, past_sessions
from retro.proposals.enforcing.tooling import Tooling, listed_last
from retro.proposals.planning.case import gated

BY_AGENT_HOOK = "`retro hook pre-tool-use` enforces it; the Claude Code plugin sets that hook up."
BY_GIT_HOOK = "The pre-commit hook id `retro-checks` enforces it."
BY_CI = "`retro checks --range origin/main..HEAD` enforces it in CI."
MUST_UPGRADE = (
    "Teammates must upgrade if they still have retro 0.1, "
    "whose `retro checks` refuses this kind of check and stops their commits."
)


class PlannedCheck(NamedTuple):
    edits: tuple[Edit, ...]
    notes: tuple[str, ...]


def plan_check(ws: Workspace, check: Check, tested: Backtest, leaves_out: str = "") -> PlannedCheck:
    """The check's file, and what its reviewer should know."""
    edit = Edit("create", f"{ws.config.memory_dir}/checks/{check.id}.yaml", render_check(check))
    notes = [*tested.notes, *_coverage(check)]
    if leaves_out:
        notes.append(f"It leaves out: {leaves_out}")
    if check.commands:
        notes.append(BY_AGENT_HOOK)
    if check.kind == "changed-with":
        notes.append(BY_CI)
    elif not check.commands:
        notes.append(BY_GIT_HOOK)
    if check.requires or len(check.commands) > 1:
        notes.append(MUST_UPGRADE)
    return PlannedCheck((edit,), tuple(notes))


def _coverage(check: Check) -> list[str]:
    """Which of the rule's names a ban lets through, so that the reviewer sees one that it forgot."""
    if check.kind != "command":
        return []
    banned, passing = commands(check.subject), []
    for name in dict.fromkeys(CODE_SPAN.findall(check.rule)):
        is_stopped = any(matches(ban, command) for ban in banned for command in commands(name))
        if not is_stopped and name not in check.subject:
            passing.append(f"`{name}`")
    stopped = ", ".join(f"`{name}`" for name in check.commands)
    return [f"It stops {stopped}, and lets {', '.join(passing)} pass."] if passing else []


def enforce(ws: Workspace, memory: Memory, lesson: JudgedLesson) -> JudgedLesson | None:
    """With no model, for a rule that is stated outright. None where no check fits."""
    tooling = Tooling(ws, memory.revision or ws.base)
    check = derive(lesson, lambda command: was_run(command, past_sessions(ws, lesson.evidence)))
    wanted = lesson.destination if lesson.chosen else None

    def elsewhere(destination: Destination, edit: Edit, note: str) -> JudgedLesson:
        tested = backtest(ws, check, lesson.evidence).notes if check else []
        return replace(lesson, destination=destination, edits=(edit,), notes=(*tested, note))

    own = tooling.edit_for(lesson, check, asked=bool(wanted)) if wanted != "checkpoint" else None
    if own:
        return gated(elsewhere("harness-artefact", *own), "policy")
    if wanted == "harness-artefact":
        place = tooling.best_place() or "a hook or CI job"
        note = f"This belongs in {place}; `retro ticket {lesson.id}` drafts that task."
        return replace(lesson, destination="harness-artefact", edits=(), notes=(note,))
    if check is None:
        return None
    entry = _skill_checkpoint(tooling, lesson, check)
    if entry:
        return elsewhere("checkpoint", entry, "The skill's own checkpoints enforce it.")
    edits, notes = plan_check(ws, check, backtest(ws, check, lesson.evidence))
    return replace(lesson, destination="checkpoint", edits=edits, notes=notes)


def _skill_checkpoint(tooling: Tooling, lesson: JudgedLesson, check: Check) -> Edit | None:
    """An entry in the `checkpoints.yaml` of the skill that the lesson is about, where it has one."""
    if check.kind not in ("added-lines", "file-exists"):
        return None
    folders = tooling.skill_folders(lesson)
    target = lesson.verdict.target
    if target and target.origin == "skill":
        folders.insert(0, PurePosixPath(target.path).parent)
    for path in (str(folder / "checkpoints.yaml") for folder in folders):
        if text := tooling.read(path):
            return listed_last(path, text, "mechanical", _checkpoint_entry(lesson, check))
    return None


def _checkpoint_entry(lesson: JudgedLesson, check: Check) -> list[str]:
    day = re.sub(r"\D", "", max((cited.time or "" for cited in lesson.evidence), default="")[:10])
    fields = {"id": check.id, "type": "file_exists", "target": check.subject}
    if check.kind == "added-lines":
        fields |= {"type": "regex_not", "target": next(iter(check.paths), "**/*"), "pattern": check.subject}
    fields |= {"severity": "error", "desc": check.rule, "provenance": "retro", "source": lesson.source}
    fields["learning_id"] = "-".join(filter(None, ("retro", day, check.id)))
    return [f"{name}: {as_yaml(value)}" for name, value in fields.items()]
