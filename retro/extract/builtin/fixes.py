"""A command that failed or was stopped, and the change that made it work."""

import re
from collections.abc import Iterator

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.core.records.session import Event
from retro.extract.builtin.changes import Change, Run, change_between, is_portable, runs_of
from retro.sessions.moments.failures import failed
from retro.sessions.moments.timeline import Step, Timeline, evidence
from retro.sessions.times import utc

FIX_WITHIN_STEPS = 8
OUTPUT_READ = 3000
SHORT_MESSAGE_WORDS = 12
STOPPED = ("user-rejected", "interrupted")
RULES = {
    "instead": "Use `{right}`, not `{wrong}`.",
    "other_flag": "Use `{right}`, not `{wrong}`: there is no such option.",
    "first": "Run `{right}` before `{wrong}`.",
    "variable": "Set `{right}` when running `{wrong}`.",
    "folder": "Run `{wrong}` commands from `{right}`.",
    "flag": "Pass `{right}` to `{wrong}`.",
    "no_flag": "Do not pass `{right}` to `{wrong}`.",
}
# Failures of the way a command was called. A failing test or a compile error is the work itself.
CAUSES = {
    "missing": r"command not found|: not found|is not recognized as|executable file not found",
    "project": r"does not contain main module|go\.mod file not found|could not find `?cargo\.toml"
    r"|no makefile found|(?:enoent|could not read|couldn't find a|no )"
    r"[^\n]{0,120}(?:package\.json|pyproject\.toml)"
    r"|no configuration file provided|no justfile found|no_pkg_manifest|no_importer_manifest",
    "module": r"no module named|cannot find (?:module|package)|module_not_found|cannot load such file"
    r"|externally.managed.environment|did not initialize yet",
    "usage": r"(?:unknown|unrecognized|invalid|illegal|unexpected|no such) "
    r"(?:option|flag|argument|command|task)"
    r"|missing script|no rule to make target|does not contain recipe|flag provided but not defined"
    r"|eunsupportedprotocol|eresolve|configured to use|only-allow|use \W?(?:pnpm|yarn|bun|uv)\b",
    "variable": r"environment variable|env var|is not set|must be set|keyerror: '[a-z_]+_[a-z_]+'",
    "service": r"connection refused|econnrefused|could not connect|is the docker daemon running",
}
_CAUSES = {name: re.compile(pattern) for name, pattern in CAUSES.items()}
_PREPARES = re.compile(
    r"\b(?:build|generate|gen|codegen|compile|up|migrate|bootstrap|setup|submodule|proto)\b"
)
_INSTALLS = re.compile(r"\b(?:install|add|sync|ci|i)\b")


def fixed_commands(timeline: Timeline) -> Iterator[tuple[Lesson, bool]]:
    """Each with whether one session proves it: the command was stopped, or its error names the cause."""
    taken: set[int] = set()
    for place, step in enumerate(timeline.steps):
        if not step.commands or step.looks_up:
            continue
        later = timeline.steps[place + 1 : place + 1 + FIX_WITHIN_STEPS]
        if step.event.outcome in STOPPED:
            found = _redirect(timeline, step, later)
        else:
            found = _fix(timeline, step, later) if _went_wrong(step) else None
        if found is None:
            continue
        change, good = found
        # Three failures before one fix are one finding.
        if good.at not in taken and is_portable(change.wrong) and is_portable(change.right):
            taken.add(good.at)
            is_named = change.right.split("=")[0] in step.event.text or _cause(step.event) != ""
            yield _lesson(timeline, change, step, good), is_named or step.event.outcome in STOPPED


def commands_that_worked(timeline: Timeline) -> Iterator[tuple[str, str]]:
    """The program and the name of each command that worked with nothing to prepare it, and when."""
    for step in timeline.steps:
        if not step.event.time or step.looks_up or not _worked(step):
            continue
        if _is_piped(step) and _cause(step.event):
            continue
        for run in runs_of(step, timeline.session.ref.cwd):
            if not run.sourced and not run.command.prefix and run.command.words[0] == run.command.program:
                yield run.command.program, utc(step.event.time)
                yield run.name, utc(step.event.time)


def _lesson(timeline: Timeline, change: Change, bad: Step, good: Step) -> Lesson:
    rule = RULES[change.kind].format(wrong=change.wrong, right=change.right)
    stopped = bad.event.outcome in STOPPED
    ending = "was stopped" if stopped else "failed"
    return Lesson(
        id=new_id(rule),
        lesson=rule,
        what_happened=f"`{change.wrong}` {ending}, and the job then worked with this change.",
        category="mistake-correction" if stopped else "tool-pattern",
        confidence="one-shot",  # so `--apply` waits for a second session
        area="tool use",
        evidence=(evidence(timeline.session, bad.event), evidence(timeline.session, good.event)),
        cost=timeline.cost(bad.at, good.at - 1),
        learning=not stopped,
        untrusted=not stopped,
        avoid=change.wrong if change.replaces else "",
        prefer=change.right if change.replaces or change.kind == "first" else "",
        before=change.wrong if change.kind == "first" else "",
        destination="personal-rule" if change.local else "project-rule",
    )


def _cause(event: Event) -> str:
    output = event.text[:OUTPUT_READ].lower()
    return next((name for name, pattern in _CAUSES.items() if pattern.search(output)), "")


def _went_wrong(step: Step) -> bool:
    """Behind a pipe the exit code is lost, but the shell still says what it could not find."""
    return failed(step) or (_is_piped(step) and _cause(step.event) in ("missing", "project"))


def _is_piped(step: Step) -> bool:
    return any(command.after == "|" for command in step.commands)


def _worked(step: Step) -> bool:
    return step.event.outcome == "ok" and bool(step.commands) and not _went_wrong(step)


def _fix(timeline: Timeline, bad: Step, later: list[Step]) -> tuple[Change, Step] | None:
    cwd, cause = timeline.session.ref.cwd, _cause(bad.event)
    culprit = _culprit(runs_of(bad, cwd), bad.event.text, cause)
    if culprit is None:
        return None
    between: list[Run] = []
    for step in later:
        # After an edit, it is as likely the edit that made it work.
        if step.event.action == "edit" and cause != "missing":
            break
        if step.looks_up or not _worked(step):
            continue
        for run in runs_of(step, cwd):
            if change := _explanation(culprit, run, between, bad.event.text, cause):
                return change, step
            if run.text == culprit.text:
                return None
            between.append(run)
    return None


def _culprit(runs: list[Run], output: str, cause: str) -> Run | None:
    """Of several commands in one call, the one that the output names."""
    if cause == "missing":
        return next((run for run in runs if re.search(_not_found(run.command.program), output)), None)
    named = [
        run for run in runs if len(runs) == 1 or re.search(rf"\b{re.escape(run.command.program)}\b", output)
    ]
    return named[0] if len(named) == 1 else None


def _not_found(program: str) -> str:
    name = re.escape(program)
    return rf"\b{name}'?:? (?:command not found|not found|is not recognized)|not found: {name}\b"


def _explanation(bad: Run, good: Run, between: list[Run], output: str, cause: str) -> Change | None:
    installed = any(_INSTALLS.search(run.name) for run in between)
    if change := change_between(bad, good, output, cause):
        return None if installed and not change.replaces else change
    if bad.text == good.text and cause and len(between) == 1 and _PREPARES.search(between[0].text):
        return Change("first", bad.name, between[0].text)
    return None


def _redirect(timeline: Timeline, stopped: Step, later: list[Step]) -> tuple[Change, Step] | None:
    """The person stopped a command and named its replacement, in words that need fit no frame."""
    cwd = timeline.session.ref.cwd
    good = next((step for step in later if _worked(step) and not step.looks_up), None)
    if good is None:
        return None
    said = [timeline.events[at].text for at in timeline.humans if stopped.at < at < good.at]
    if len(said) != 1 or len(said[0].split()) > SHORT_MESSAGE_WORDS:
        return None
    named = set(re.findall(r"[\w./-]*\w", said[0].lower(), re.ASCII))
    for bad in runs_of(stopped, cwd):
        for run in runs_of(good, cwd):
            change = change_between(bad, run, "", "usage")
            if change is None or not change.replaces:
                continue
            new_words = set(change.right.split()) - set(bad.command.words)
            if named & new_words:
                return change, good
    return None
