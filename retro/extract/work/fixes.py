"""A command that failed or was stopped, and the change that made it work."""

import re
from collections.abc import Iterator
from dataclasses import replace

from retro.core.records.session import Event
from retro.extract.work.changes import Run, change_between, runs_of
from retro.extract.work.wording import Noticed
from retro.sessions.moments.failures import failed
from retro.sessions.moments.find import evidence
from retro.sessions.moments.steps import Step
from retro.sessions.moments.timeline import Timeline

FIX_WITHIN_STEPS = 8
OUTPUT_READ = 3000
SHORT_MESSAGE_WORDS = 12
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


def fixes(timeline: Timeline) -> Iterator[Noticed]:
    taken: set[int] = set()
    for place, step in enumerate(timeline.steps):
        if not step.commands or step.looks_up:
            continue
        later = timeline.steps[place + 1 : place + 1 + FIX_WITHIN_STEPS]
        if step.event.outcome in ("user-rejected", "interrupted"):
            found = _redirect(timeline, step, later)
        else:
            found = _fix(timeline, step, later) if _went_wrong(step) else None
        # Three failures before one fix are one finding.
        if found and found[1].at not in taken:
            taken.add(found[1].at)
            noticed, good = found
            cited = (*(evidence(timeline.session, one.event) for one in (step, good)), *noticed.evidence)
            yield replace(noticed, evidence=cited, cost=timeline.cost(step.at, good.at - 1))


def _cause(event: Event) -> str:
    output = event.text[:OUTPUT_READ].lower()
    return next((name for name, pattern in _CAUSES.items() if pattern.search(output)), "")


def _went_wrong(step: Step) -> bool:
    """Behind a pipe the exit code is lost, but the shell still says what it could not find."""
    piped = any(command.after == "|" for command in step.commands)
    return failed(step) or (piped and _cause(step.event) in ("missing", "project"))


def _worked(step: Step) -> bool:
    return step.event.outcome == "ok" and bool(step.commands) and not _went_wrong(step)


def _fix(timeline: Timeline, bad: Step, later: list[Step]) -> tuple[Noticed, Step] | None:
    cwd, cause = timeline.session.ref.cwd, _cause(bad.event)
    culprit = _culprit(runs_of(bad, cwd), bad.event.text, cause)
    between: list[Run] = []
    if culprit is None:
        return None
    for step in later:
        # After an edit, it is as likely the edit that made it work.
        if step.event.action == "edit" and cause != "missing":
            break
        for run in runs_of(step, cwd) if _worked(step) and not step.looks_up else ():
            if noticed := _explanation(culprit, run, between, bad.event.text, cause):
                return replace(noticed, cause=cause), step
            if run.text == culprit.text:
                return None
            between.append(run)
    return None


def _culprit(runs: list[Run], output: str, cause: str) -> Run | None:
    """Of several commands in one call, the one that the output names, else the first."""
    if cause == "missing":
        return next((run for run in runs if re.search(_not_found(run.command.program), output)), None)
    return runs[0] if runs else None


def _not_found(program: str) -> str:
    name = re.escape(program)
    return rf"\b{name}'?:? (?:command not found|not found|is not recognized)|not found: {name}\b"


def _explanation(bad: Run, good: Run, between: list[Run], output: str, cause: str) -> Noticed | None:
    installed = any(_INSTALLS.search(run.name) for run in between)
    if noticed := change_between(bad, good, output, cause):
        return None if installed and noticed.kind != "instead" else noticed
    if bad.text == good.text and cause and len(between) == 1 and _PREPARES.search(between[0].text):
        return Noticed("first", bad.name, between[0].text)
    return None


def _redirect(timeline: Timeline, stopped: Step, later: list[Step]) -> tuple[Noticed, Step] | None:
    """The person stopped a command and named its replacement, in words that need fit no frame."""
    cwd = timeline.session.ref.cwd
    good = next((step for step in later if _worked(step) and not step.looks_up), None)
    said = [timeline.events[at] for at in timeline.humans if good and stopped.at < at < good.at]
    if not good or len(said) != 1 or len(said[0].text.split()) > SHORT_MESSAGE_WORDS:
        return None
    named = set(re.findall(r"[\w./-]*\w", said[0].text.lower(), re.ASCII))
    for bad in runs_of(stopped, cwd):
        for run in runs_of(good, cwd):
            noticed = change_between(bad, run, "", "usage")
            if (
                noticed
                and noticed.kind == "instead"
                and named & (set(noticed.right.split()) - set(bad.command.words))
            ):
                return replace(
                    noticed, kind="redirected", evidence=(evidence(timeline.session, said[0]),)
                ), good
    return None
