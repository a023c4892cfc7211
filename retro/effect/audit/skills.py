"""Skills that break the spec, compete for the same requests, or are never used."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path, PurePosixPath

from retro.core.git.history import commit_that_added
from retro.core.markdown.frontmatter import body_start, front_matter, text_of
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.core.records.session import SessionRef
from retro.core.text import stems
from retro.core.workspace import Workspace
from retro.effect.audit.finding import Finding, Fix, Subject, span
from retro.memory.skills import Skill
from retro.sessions.catalog import discover, read

NAME = re.compile(r"(?!.{65})[^\W_A-Z]+(?:-[^\W_A-Z]+)*")
SKILL_FILE = re.compile(r"([\w-]+)[/\\]SKILL\.md")
ALIKE = 0.6  # the share of two descriptions' words that they have in common
MOST_SESSIONS = 200
FEWEST_SESSIONS = 10


def find_invalid(subject: Subject, skills: Sequence[Skill]) -> Iterator[Finding]:
    for skill in skills:
        folder = PurePosixPath(skill.file.path).parent.name
        name = text_of(front_matter(skill.file.text).get("name"))
        longest = subject.memory.limits["skill_description_characters"]
        if faults := [*_name_faults(name, folder), *_description_faults(skill.description, longest)]:
            reason = f"Against the Agent Skills spec: {'; '.join(faults)}."
            yield Finding(
                "invalid", _front(skill), reason, fix=_renamed(skill, folder) if name != folder else None
            )


def _name_faults(name: str, folder: str) -> Iterator[str]:
    if not name:
        yield "it has no `name`"
        return
    if not NAME.fullmatch(name):
        yield "its name is not up to 64 lower-case letters, digits and single hyphens"
    if folder and name != folder:
        yield f"its name is not its folder's, `{folder}`"


def _description_faults(description: str, longest: int) -> Iterator[str]:
    if not description:
        yield "it has no `description`"
    if len(description) > longest:
        yield f"its description is over {longest} characters"


def _renamed(skill: Skill, folder: str) -> Fix | None:
    text = skill.file.text
    line = re.search(r"(?m)^name:[^\r\n]*", text[: body_start(text)])
    if not line or skill.file.outside or not NAME.fullmatch(folder):
        return None
    return Fix(
        f"Name the skill `{folder}` after its folder.",
        (Edit("splice", skill.file.path, f"name: {folder}", old=line[0]),),
    )


def find_overlap(skills: Sequence[Skill]) -> Iterator[Finding]:
    words = {skill.file.path: set(stems(skill.description)) for skill in skills}
    for one, other in combinations(skills, 2):
        first, second = words[one.file.path], words[other.file.path]
        # Two skills overlap only if one agent is offered both.
        readers = [{load.agent for load in skill.file.loads} for skill in (one, other)]
        if one.file.text == other.file.text or (all(readers) and not readers[0] & readers[1]):
            continue
        if one.name == other.name and one.file.plugin == other.file.plugin:
            yield Finding(
                "overlap", _front(other), f"Two different skills are named `{one.name}`.", _front(one)
            )
        elif first and len(first & second) >= ALIKE * len(first | second):
            reason = f"`{other.name}` and `{one.name}` have nearly the same words in their descriptions."
            yield Finding("overlap", _front(other), reason, _front(one))


def find_unused(subject: Subject, skills: Sequence[Skill]) -> Iterator[Finding]:
    """Judged on the newest sessions of any project, by agents that are offered the skill."""
    ws = subject.ws
    refs = sorted(discover(ws.user) if skills else (), key=lambda ref: -ref.modified)[:MOST_SESSIONS]
    used, began = _read_sessions(ws, refs)
    for skill in skills:
        offered = _offered_in(subject, skill, began)
        if offered >= FEWEST_SESSIONS and not any(map(skill.answers_to, used)):
            reason = f"`{skill.name}` was offered in {offered} sessions, and used in none."
            yield Finding("unused", _front(skill), reason)


def _read_sessions(ws: Workspace, refs: Sequence[SessionRef]) -> tuple[set[str], dict[SessionRef, float]]:
    """The skills that were called by name or read as a file, and when each session began."""
    used = set()
    began = {}  # not the log's own time, which copying it changes
    for done, ref in enumerate(refs, 1):
        session = read(ref)
        began[ref] = session.started or ref.modified
        for event in session.events:
            if event.kind == "skill":
                used.add(event.tool)
            used.update(SKILL_FILE.findall(f"{event.path} {event.command}"))
        ws.progress("Looking for skills in sessions", done, len(refs))
    return used, began


def _offered_in(subject: Subject, skill: Skill, began: Mapping[SessionRef, float]) -> int:
    """The sessions that began after the skill came to where their agent looks for it."""
    file, repo, refs = skill.file, subject.ws.repo, list(began)
    if not file.outside:
        refs = [ref for ref in refs if Path(ref.cwd).is_relative_to(repo.main_root)]
    since = {load.agent: _in_place_since(subject, file.path, load.name) for load in file.loads}
    offered = [ref for ref in refs if not ref.parent and ref.agent in since]
    return sum(began[ref] >= since[ref.agent] for ref in offered)


def _in_place_since(subject: Subject, path: str, name: str) -> float:
    """An agent may meet the file at `path` under another `name`, through a link that came later."""
    repo, tree = subject.ws.repo, subject.repository.tree
    links = [link for link in tree.links if f"{name}/".startswith(f"{link}/")]
    times = []
    for each in (path, *links):
        added = commit_that_added(repo, "HEAD", each) if each in tree.blobs else None
        times.append(added.time if added else os.lstat(repo.root / each).st_ctime)
    return max(times)


def _front(skill: Skill) -> Rule:
    return span(skill.file.path, 1, skill.file.text.count("\n", 0, body_start(skill.file.text)) + 1)
