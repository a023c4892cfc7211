"""A rule in the project's own memory files."""

from retro.proposals.homes.skill_update import matching_skill, skill_update
from retro.proposals.planning.case import Case, Plan
from retro.proposals.planning.new_rule import project_rule

PURPOSE = "a rule in the project's own files, for every session or for one folder"


def plan(case: Case) -> Plan:
    lesson = case.lesson
    is_about_skill = not lesson.chosen and (lesson.skill or lesson.cause == "not-loaded")
    if is_about_skill and lesson.destination != "skill-update" and (skill := matching_skill(case)):
        return skill_update(case, skill)
    return project_rule(case)
