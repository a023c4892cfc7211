"""A lesson as something that a machine enforces: the repository's own tooling first, else a check."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from retro.core.lessons import as_yaml
from retro.core.records.lesson import Destination, Edit, Lesson
from retro.core.workspace import Workspace
from retro.extract.traces.trace import was_run
from retro.memory.checks.check import Check
from retro.memory.checks.derive import derive
from retro.memory.checks.files import render_check
from retro.memory.files import Memory
from retro.proposals.homes.backtest import backtest, past_sessions
from retro.proposals.homes.harness import Tooling, listed_last
from retro.proposals.homes.plan import gated

BY_AGENT_HOOK = "`retro hook pre-tool-use` enforces it; the Claude Code plugin sets that hook up."
BY_GIT_HOOK = "The pre-commit hook id `retro-checks` enforces it."


def enforce(ws: Workspace, memory: Memory, lesson: Lesson) -> Lesson | None:
    """None where no check fits."""
    tooling = Tooling(ws, memory.revision or ws.base)
    check = derive(lesson, lambda command: was_run(command, past_sessions(ws, lesson.evidence)))
    wanted = lesson.destination if lesson.chosen else None
    tested = (backtest(ws, check, lesson.evidence),) if check else ()

    def sent(destination: Destination, edit: Edit, note: str) -> Lesson:
        return replace(lesson, destination=destination, edits=(edit,), notes=(*tested, note))

    if wanted != "checkpoint" and (own := tooling.edit_for(lesson, check, asked=bool(wanted))):
        return gated(sent("harness-artefact", *own), "policy")
    if wanted == "harness-artefact" or (check is None and not wanted and tooling.could_run(lesson)):
        place = tooling.best_place() or "a hook or CI job"
        note = f"This belongs in {place}; `retro ticket {lesson.id}` drafts that task."
        return replace(lesson, destination="harness-artefact", edits=(), notes=(note, *tested))
    if check is None:
        return None
    if entry := _skill_checkpoint(tooling, lesson, check):
        return sent("checkpoint", entry, "The skill's own checkpoints enforce it.")
    edit = Edit("create", f"{ws.config.memory_dir}/checks/{check.id}.yaml", render_check(check))
    return sent("checkpoint", edit, BY_AGENT_HOOK if check.kind == "command" else BY_GIT_HOOK)


def _skill_checkpoint(tooling: Tooling, lesson: Lesson, check: Check) -> Edit | None:
    """An entry in the `checkpoints.yaml` of the skill that the lesson is about, where it has one."""
    if check.kind not in ("added-lines", "file-exists"):
        return None
    folders = tooling.skill_folders(lesson)
    target = lesson.verdict.target if lesson.verdict else None
    if target and target.origin == "skill":
        folders.insert(0, PurePosixPath(target.path).parent)
    for path in (str(folder / "checkpoints.yaml") for folder in folders):
        if text := tooling.read(path):
            return listed_last(path, text, "mechanical", _checkpoint_entry(lesson, check))
    return None


def _checkpoint_entry(lesson: Lesson, check: Check) -> list[str]:
    day = re.sub(r"\D", "", max((at.time or "" for at in lesson.evidence), default="")[:10])
    fields = {"id": check.id, "type": "file_exists", "target": check.subject}
    if check.kind == "added-lines":
        fields |= {"type": "regex_not", "target": next(iter(check.paths), "**/*"), "pattern": check.subject}
    fields |= {"severity": "error", "desc": check.rule, "provenance": "retro", "source": lesson.source}
    fields["learning_id"] = "-".join(filter(None, ("retro", day, check.id)))
    return [f"{name}: {as_yaml(value)}" for name, value in fields.items()]
