"""Changing a skill: a rule in its body, or a description that makes it trigger."""

import json
import re

from retro.core.lessons import one_line
from retro.core.markdown.frontmatter import body_start, front_matter, text_of
from retro.core.records.proposal import Edit
from retro.core.text import stems
from retro.memory.parse import parse_rules
from retro.memory.skills import Skill, skills_in
from retro.proposals.planning.amend import amendment
from retro.proposals.planning.case import Case, Plan, listed, reported
from retro.proposals.planning.other_repositories import Owned, source_file

PURPOSE = "a rule for the task of a skill that exists"
MOST_ASKED = 3
DESCRIPTION = re.compile(
    r"^description[ \t]*:[^\r\n]*(?:(?:\r?\n)+[ \t]+[^\r\n]*)*", re.MULTILINE | re.IGNORECASE
)


def plan(case: Case) -> Plan | None:
    if skill := matching_skill(case):
        return skill_update(case, skill)
    return no_match(case) if case.lesson.chosen else None


def matching_skill(case: Case) -> Skill | None:
    """The skill that the lesson is about. Where that is unclear, the person is asked."""
    skills, lesson, target = skills_in(case.memory), case.lesson, case.target
    named = [skill for skill in skills if lesson.skill and skill.answers_to(lesson.skill)]
    named = named or [skill for skill in skills if _names(lesson.lesson, skill)]
    holding = [skill for skill in skills if target and skill.file.path == target.path]
    if holding and (holding[0] in named or (holding[0].file.tracked and not named)):
        return holding[0]
    own = [skill for skill in named if skill.file.tracked] or named
    if len(own) == 1:
        return own[0]
    guesses = named or (holding if case.sure or lesson.chosen else []) or _similar(case, skills)
    return next((skill for skill in guesses[:MOST_ASKED] if case.ws.ask(_question(case, skill))), None)


def _names(sentence: str, skill: Skill) -> bool:
    name = re.escape(skill.name)
    forms = rf"(?<![\w-]){name}`? skill\b|\bskill `?{name}(?![\w-])|(?<![\w./])[/$]{name}(?![\w/.-]\w)"
    return bool(re.search(forms, sentence, re.IGNORECASE))


def _similar(case: Case, skills: list[Skill]) -> list[Skill]:
    if case.lesson.destination != "skill-update":
        return []
    words = set(stems(case.lesson.lesson))

    def shared_words(skill: Skill) -> int:
        return len(words.intersection(stems(f"{skill.name} {skill.description}")))

    return sorted(filter(shared_words, skills), key=shared_words, reverse=True)


def _question(case: Case, skill: Skill) -> str:
    where = skill.file.plugin or ("yours" if skill.file.outside else skill.file.path)
    return f"Does this belong in the skill `{skill.name}` ({where})? {case.lesson.lesson}"


def no_match(case: Case) -> Plan:
    names = list(dict.fromkeys(f"`{skill.name}`" for skill in skills_in(case.memory)))
    if not names:
        return reported("skill-update", "There is no skill to update. `--to new-skill` makes one.")
    return reported(
        "skill-update",
        f'It is unclear which skill is meant. Name it, as in "the {names[0]} skill".',
        f"Skills here: {listed(names[:12])}.",
    )


def skill_update(case: Case, skill: Skill) -> Plan:
    source = source_file(case, skill)
    if isinstance(source, str):
        return reported("skill-update", source)
    called_for = skill.is_called_for(case.lesson.lesson)
    triggers = called_for or case.lesson.cause == "not-loaded"
    changed = _description_edits(case, source) if triggers else _body_edits(case, skill, source)
    if isinstance(changed, str):
        return reported("skill-update", changed)
    if triggers and case.tag != "REDUNDANT" and not called_for:
        body = _body_edits(case, skill, source)
        changed += () if isinstance(body, str) else body
    why = "The skill was not used when it should have been, so its description says more." if triggers else ""
    return Plan("skill-update", changed, repo=source.repo).noting(why)


def _body_edits(case: Case, skill: Skill, source: Owned) -> tuple[Edit, ...] | str:
    text, target = source.text, case.target
    # The source may have moved on since the plugin was installed.
    rule = None
    if target and target.path == skill.file.path and case.tag != "REDUNDANT":
        rule = next((rule for rule in parse_rules(text, source.path) if rule.text == target.text), None)
    if rule:
        edits = amendment(case, rule, source.path, text)
    else:
        edits = (Edit("add", source.path, case.text, case.section_for(text, case.text)),)
    limit = case.memory.limits["skill_lines"]
    if any(edit.action == "add" for edit in edits) and text.count("\n") >= limit:
        return f"No room: {source.path} has {limit} lines. Shorten it, or raise `load_limits.skill_lines`."
    return edits


def _description_edits(case: Case, source: Owned) -> tuple[Edit, ...] | str:
    text = source.text
    entry, old = DESCRIPTION.search(text, 0, body_start(text)), text_of(front_matter(text).get("description"))
    if not entry:
        return f"{source.path} has no description, so no agent is offered the skill. Give it one."
    situation = situation_of(case.lesson.lesson)
    addition = f"Also use it {situation}." if situation else f"It also covers this: {case.lesson.lesson}"
    if (situation or addition).casefold() in old.casefold():
        return f"The description in {source.path} already names this situation."
    new = f"{old}{'' if old.endswith(('.', '!', '?', '。')) else '.'} {addition}".lstrip(". ")
    if len(new) > (limit := case.memory.limits["skill_description_characters"]):
        return f"No room: the description in {source.path} would pass {limit} characters. Shorten it."
    return (Edit("splice", source.path, description_line(new), old=entry[0].rstrip()),)


def situation_of(sentence: str) -> str:
    """The clause that says when a lesson applies: "before tagging a release"."""
    found = re.search(
        r"\b(?:when(?:ever)?|before|after|while|if|for) (?:`[^`]*`|[^,;:.`]|\.(?=\w))+", sentence, re.I
    )
    return found[0][0].lower() + found[0][1:].rstrip() if found else ""


def description_line(description: str) -> str:
    """Bare where YAML allows it. Three dashes would end the front matter for the spec's validator."""
    text = one_line(description)
    is_bare = re.fullmatch(r"[^\W\d_]\S* [^#]*[^:]", text) and ": " not in text and "---" not in text
    if not is_bare:
        text = json.dumps(text, ensure_ascii=False).replace("---", "-\\x2d-")
    return f"description: {text}"
