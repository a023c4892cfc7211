"""Skills that break the spec, compete for the same requests, or are never used."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import PurePosixPath

from retro.audit.finding import Finding, Fix, Subject, span
from retro.memory.frontmatter import body_start, front_matter, text_of
from retro.memory.skills import Skill
from retro.model.lesson import Edit
from retro.model.rule import Rule
from retro.proposals.routing.topics import stems
from retro.sources.catalog import discover, read

NAME = re.compile(r"(?!.{65})[^\W_A-Z]+(?:-[^\W_A-Z]+)*")
ALIKE = 0.6  # the share of two descriptions' words that they have in common
MOST_SESSIONS = 200
FEWEST_SESSIONS = 10


def invalid(subject: Subject, skills: Sequence[Skill]) -> Iterator[Finding]:
    for skill in skills:
        folder, front = PurePosixPath(skill.file.path).parent.name, front_matter(skill.file.text)
        name, longest = text_of(front.get("name")), subject.memory.limits["skill_description_characters"]
        faults = {
            "it has no `name`": not name,
            "its name is not up to 64 lower-case letters, digits and single hyphens": name
            and not NAME.fullmatch(name),
            f"its name is not its folder's, `{folder}`": name and folder and name != folder,
            "it has no `description`": not skill.description,
            f"its description is over {longest} characters": len(skill.description) > longest,
        }
        if found := [fault for fault, holds in faults.items() if holds]:
            fix = _renamed(skill, folder) if name != folder else None
            yield Finding(
                "invalid", _front(skill), f"Against the Agent Skills spec: {'; '.join(found)}.", fix=fix
            )


def _renamed(skill: Skill, folder: str) -> Fix | None:
    text = skill.file.text
    line = re.search(r"(?m)^name:[^\r\n]*", text[: body_start(text)])
    if not line or skill.file.outside or not NAME.fullmatch(folder):
        return None
    return Fix(
        f"Name the skill `{folder}` after its folder.",
        (Edit("splice", skill.file.path, f"name: {folder}", old=line[0]),),
    )


def overlap(skills: Sequence[Skill]) -> Iterator[Finding]:
    words = {skill.file.path: set(stems(skill.description)) for skill in skills}
    for one, other in combinations(skills, 2):
        first, second = words[one.file.path], words[other.file.path]
        # Copies for agents that each read only their own folder compete for nothing.
        readers = [{load.agent for load in skill.file.loads} for skill in (one, other)]
        if one.file.text == other.file.text or (all(readers) and not readers[0] & readers[1]):
            continue
        if one.name == other.name and one.file.plugin == other.file.plugin:
            yield Finding(
                "overlap", _front(other), f"Two different skills are named `{one.name}`.", _front(one)
            )
        elif first and len(first & second) >= ALIKE * len(first | second):
            reason = f"`{other.name}` and `{one.name}` describe the same requests, so either may be picked."
            yield Finding("overlap", _front(other), reason, _front(one))


def unused(subject: Subject, skills: Sequence[Skill]) -> Iterator[Finding]:
    """Judged on the newest sessions of any project, by agents that are offered the skill."""
    ws = subject.ws
    refs = sorted(discover(ws.user) if skills else (), key=lambda ref: -ref.modified)[:MOST_SESSIONS]
    used = set()
    for done, ref in enumerate(refs, 1):
        for event in read(ref).events:
            used |= {event.tool} if event.kind == "skill" else set()
            used |= set(re.findall(r"([\w-]+)[/\\]SKILL\.md", f"{event.path} {event.command}"))
        ws.progress("Looking for skills in sessions", done, len(refs))
    for skill in skills:
        since = (
            os.path.getmtime(skill.file.path)
            if skill.file.outside
            else subject.written(span(skill.file.path))
        )
        offered = [
            ref for ref in refs if not ref.parent and ref.modified >= since and skill.file.load_by(ref.agent)
        ]
        if not skill.file.outside:
            offered = [ref for ref in offered if ref.cwd.startswith(str(ws.repo.main_root))]
        if len(offered) >= FEWEST_SESSIONS and not any(map(skill.answers_to, used)):
            reason = f"`{skill.name}` was offered in {len(offered)} sessions, and used in none."
            yield Finding("unused", _front(skill), reason)


def _front(skill: Skill) -> Rule:
    return span(skill.file.path, 1, skill.file.text.count("\n", 0, body_start(skill.file.text)) + 1)
