"""The commits that a session's calls made."""

import re
from collections.abc import Iterator, Sequence

from retro.core.records.session import Event, Session
from retro.core.shell import Command, commands
from retro.extract.traces.trace import Made, checksum, name_checksum
from retro.memory.checks.check import shape_of
from retro.memory.checks.hook import message_parts
from retro.sessions.moments.scan import evidence

COMMITTING = ("commit", "revert", "cherry-pick")
# What git prints for a new commit: [main (root-commit) 1a2b3c4] Subject
COMMIT_LINE = re.compile(r"^\[(?:detached HEAD|(\S+))(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] ?(.*)", re.M)
NEW_FILE_LINE = re.compile(r"^ create mode \d{6} (.+)", re.M)


def commits_made(session: Session) -> Iterator[Made]:
    edited: set[str] = set()  # since the last commit
    files: list[str] = []
    for event, following in zip(session.events, (*session.events[1:], None), strict=False):
        if event.action == "edit" and event.path:
            edited.add(event.path)
        if event.action != "shell" or "git" not in event.command:
            continue
        run = commands(event.command)
        if any(map(_commits, run)):
            paths = {*edited, *NEW_FILE_LINE.findall(event.text)}
            files = sorted(map(name_checksum, paths)) or files
            start = event.time or session.ref.modified
            end = max(start + event.seconds, _bound(following))
            blank = Made(evidence(session, event), start, end, session.branch, files, any(map(_moves, run)))
            yield from _printed(blank, event) or _quiet(blank, event, run)
            edited = set()


def _commits(command: Command) -> bool:
    return command.program == "git" and any(word in COMMITTING for word in shape_of(command).plain[:1])


def _moves(command: Command) -> bool:
    return command.program in ("cd", "pushd") or command.words[:2] == ("git", "-C")


def _bound(following: Event | None) -> float:
    """A call's seconds leave out the wait for approval, so the agent's next event bounds it too."""
    if following is None or following.kind == "human":
        return 0
    return following.time or 0


def _printed(blank: Made, event: Event) -> list[Made]:
    return [
        blank._replace(sha=sha, subject=checksum(subject.strip()), branch=branch)
        for branch, sha, subject in COMMIT_LINE.findall(event.text)
    ]


def _quiet(blank: Made, event: Event, run: Sequence[Command]) -> Iterator[Made]:
    for command, following in zip(run, (*run[1:], None), strict=False):
        if not _commits(command):
            continue
        subject = "\n".join(message_parts(command, following)).strip().partition("\n")[0].strip()
        if "$" in subject:
            subject = ""  # the shell filled something in
        # In `git commit && git push` the error may be the push's; the subject will tell.
        if event.outcome in ("ok", "unknown") or (event.outcome == "error" and subject):
            yield blank._replace(subject=checksum(subject))
