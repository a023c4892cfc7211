"""A repeated procedure as a new skill, to the Agent Skills spec."""

import re
from collections import Counter

from retro.core.lessons import as_markdown, new_id
from retro.core.markdown import CODE_SPAN
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Edit
from retro.memory.conventions import SKILL_FOLDERS
from retro.memory.skills import SKILL_FILE, skills_in
from retro.memory.tree import open_tree
from retro.proposals.homes.skill_update import description_line
from retro.proposals.planning.case import Case, Plan, listed, reported
from retro.proposals.planning.rule_files import is_free

PURPOSE = "a procedure of several steps that no skill covers"
LONGEST_NAME = 64
FEWEST_NAME_WORDS = 3
GOAL = re.compile(r"(?:to|when|before|after|for) ([^,:]{3,80})[,:] +(.*)", re.IGNORECASE)
NEXT_STEP = re.compile(r"`[^`]*`|([,;.]? (?:and )?[Tt]hen,? |; | -> | → )")


def plan(case: Case) -> Plan | None:
    lesson, key = case.lesson, skill_folder(case)
    if not lesson.chosen and (len(steps_of(lesson)) < 2 or not _name(lesson)):
        return None
    if not _name(lesson):
        example = f'retro edit {lesson.id} "To cut a release: ..."'
        return reported("new-skill", f"A skill is named after its task. Say what it is for: `{example}`.")
    folder = open_tree(case.ws.repo, case.memory.revision).resolve(key) or key
    taken = {skill.name for skill in skills_in(case.memory)}
    names = (_name(lesson), f"{_name(lesson)[: LONGEST_NAME - 7].rstrip('-')}-{lesson.id[-6:]}")
    name = next((name for name in names if name not in taken and is_free(case, f"{folder}/{name}")), None)
    if name is None:
        return reported(
            "new-skill", f"{folder} has no place for a skill named `{names[0]}`. Check that folder."
        )
    path = f"{folder}/{name}/{SKILL_FILE}"
    edits = (Edit("create", path, _text(case, name)),)
    missing = [agent for agent in case.agents if agent not in SKILL_FOLDERS[key]]
    missed = f"{key} is not read by {listed(missing)}, which will miss this." if missing else ""
    return Plan("new-skill", edits).noting("Only the skill's description loads in every session.", missed)


def skill_folder(case: Case) -> str:
    """The one that the agents at fault read, then those in use, then the one that has most skills."""
    used: Counter[str] = Counter()
    for file in case.memory.files:
        for name in file.names:
            used.update(key for key in SKILL_FOLDERS if name.startswith(key))

    def merit(key: str) -> tuple[int, ...]:
        agents = set(SKILL_FOLDERS[key])
        return (
            len(agents.intersection(case.at_fault)),
            len(agents.intersection(case.agents)),
            used[key],
            len(agents),
        )

    return max(SKILL_FOLDERS, key=merit)


def _name(lesson: Lesson) -> str:
    """After the task, never after its commands. Empty where the lesson names no task."""
    if lesson.skill:
        return re.sub(r"[^a-z0-9]+", "-", lesson.skill.lower())[:LONGEST_NAME].strip("-")
    goal = GOAL.match(lesson.lesson)
    prose = CODE_SPAN.sub(" ", goal[1] if goal else NEXT_STEP.sub(" ", lesson.lesson))
    words = new_id(prose).split("-")[:-1]
    is_named = prose.strip() and (goal or len(words) >= FEWEST_NAME_WORDS)
    return "-".join(words)[:LONGEST_NAME].rstrip("-") if is_named else ""


def steps_of(lesson: Lesson) -> list[str]:
    if lesson.steps:
        return list(lesson.steps)
    goal = GOAL.match(lesson.lesson)
    marked = NEXT_STEP.sub(lambda found: "\n" if found[1] else found[0], goal[2] if goal else lesson.lesson)
    steps = [line.strip() for line in marked.split("\n")]
    return [step[0].upper() + step[1:].rstrip(".") + "." for step in steps if step]


def _text(case: Case, name: str) -> str:
    lesson, steps = case.lesson, steps_of(case.lesson)
    limit = case.memory.limits["skill_description_characters"]
    front = ["---", f"name: {name}", description_line(lesson.lesson[:limit]), "---"]
    numbered = [f"{number}. {as_markdown(step)}" for number, step in enumerate(steps, 1)]
    body = numbered if len(steps) > 1 else [case.text]
    return "\n".join([*front, "", f"# {name.replace('-', ' ').capitalize()}", "", *body, ""])
