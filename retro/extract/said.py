"""Lessons and open questions from what the person said."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from retro.extract.frames import vocabulary
from retro.extract.frames.directive import Directive, directives_in
from retro.extract.frames.explain import Origin, explained, names_of
from retro.extract.frames.lasting import Force, force_of
from retro.extract.frames.names import is_well_formed
from retro.extract.frames.wording import IsFresh, freshness, rule_text, styled
from retro.lessons import new_id
from retro.model.lesson import Confidence, Lesson, OpenQuestion
from retro.model.session import Cost, Event, Moment, Session
from retro.moments.corrections import Judgement, judge_messages, opening_message
from retro.moments.scan import evidence
from retro.redact import Redactor
from retro.shell import commands

MAX_RULES_IN_MESSAGE = 5  # more than that is a pasted brief, not feedback
LONG_MESSAGE_CHARACTERS = 900
READ_CHARACTERS = 4000
WORTH_ASKING = 0.25
LOOK_BACK_EVENTS = 200
CONFIDENCES: dict[Force, Confidence] = {
    Force.STATED: "solid",
    Force.IMPLIED: "one-shot",
    Force.POSSIBLE: "shaky",
}
# How much a directive that could not be worded adds to the chance that its message holds a lasting rule.
UNWORDED = {Force.STATED: 0.5, Force.IMPLIED: 0.25, Force.POSSIBLE: 0.1, Force.PASSING: 0.0}
_PERSONAL = re.compile(
    r"\b(?:I (?:\w+ )?prefer|I like|prefiero|prefiro|ich bevorzuge|(?:all|any|every) (?:of )?my \w+)\b|我喜[欢歡]",
    re.IGNORECASE,
)


class Message(NamedTuple):
    text: str
    corrects: bool = False
    opening: bool = False  # the session's first, which sets the task


class Rule(NamedTuple):
    text: str | None  # None where it cannot be put well
    directive: Directive
    force: Force


@dataclass
class Heard:
    lessons: list[Lesson] = field(default_factory=list)
    possible: list[Lesson] = field(default_factory=list)  # rules only if another session says so too
    questions: list[OpenQuestion] = field(default_factory=list)


def rules_in(message: Message, is_fresh: IsFresh) -> list[Rule]:
    rules = []
    for directive in directives_in(message.text):
        force = _in_context(force_of(directive, message.corrects), directive, message)
        if force is not Force.PASSING:
            shaped = styled(directive)
            rules.append(
                Rule(rule_text(shaped, is_fresh) if is_well_formed(directive) else None, shaped, force)
            )
    if sum(rule.force > Force.POSSIBLE for rule in rules) > MAX_RULES_IN_MESSAGE:
        return [rule._replace(text=None) for rule in rules]
    return rules


def _in_context(force: Force, directive: Directive, message: Message) -> Force:
    """A brief is full of bans and musts that hold for its own task only."""
    if not (message.opening or len(message.text) > LONG_MESSAGE_CHARACTERS):
        return force
    if force is Force.STATED and vocabulary.topic_of(directive.words) != "general":
        return force
    if "custom" in directive.marks or (
        message.opening and len(directives_in(message.text)) == 1 and message.corrects
    ):
        return force
    return min(force, Force.POSSIBLE)


def listen(session: Session, moments: Sequence[Moment], redactor: Redactor, heard: Heard) -> None:
    """Add what the person said in `session` to `heard`. A script's or a parent agent's prompt is not theirs."""
    if session.mode == "subagent":
        return
    costs = {moment.event: moment.cost for moment in moments if moment.kind == "correction"}
    opening = opening_message(session.events)
    for index, judgement in judge_messages(session).items():
        event = session.events[index]
        message = Message(event.text, judgement.kind == "correction", index == opening)
        if message.opening and session.mode == "headless":
            continue
        is_fresh = freshness(event.text[:READ_CHARACTERS])
        rules = [_if_public(rule, redactor) for rule in rules_in(message, is_fresh)]
        for rule, lesson in _lessons(rules, message, session, index, is_fresh):
            placed = replace(lesson, evidence=(evidence(session, event),), cost=costs.get(index, Cost()))
            (heard.possible if rule.force is Force.POSSIBLE else heard.lessons).append(placed)
        if (score := _doubt(rules, judgement, message)) >= WORTH_ASKING:
            heard.questions.append(
                OpenQuestion((evidence(session, event),), redactor.excerpt(event.text), score)
            )


def _if_public(rule: Rule, redactor: Redactor) -> Rule:
    """A rule that names a secret, a customer or a home folder is the person's to word."""
    if rule.text and redactor.clean(rule.text) != rule.text:
        return rule._replace(text=None)
    if redactor.clean(rule.directive.reason) != rule.directive.reason:
        return rule._replace(directive=replace(rule.directive, reason=""))
    return rule


def _lessons(
    rules: list[Rule], message: Message, session: Session, index: int, is_fresh: IsFresh
) -> Iterator[tuple[Rule, Lesson]]:
    earlier = session.events[max(index - LOOK_BACK_EVENTS, 0) : index]
    for rule in rules:
        if rule.text:
            ran = _times_run(names_of(rule.directive).avoid, earlier)
            origin = Origin("corrected" if message.corrects or ran else "stated", ran)
            lesson = explained(rule.text, rule.directive.grammar, rule.directive, origin, is_fresh)
            personal = _is_personal(rule, message, lesson)
            yield (
                rule,
                replace(
                    lesson,
                    id=new_id(rule.text),
                    # The log bears it out where the agent did run what the person then ruled out.
                    confidence="solid" if ran and rule.force is Force.IMPLIED else CONFIDENCES[rule.force],
                    destination="personal-rule" if personal else "project-rule",
                    skill=_skill_named(rule.text, earlier),
                ),
            )


def _is_personal(rule: Rule, message: Message, lesson: Lesson) -> bool:
    """How someone likes to be spoken to is theirs; a taste in code still binds this project's code."""
    if "custom" in rule.directive.marks:
        return False
    return lesson.category == "communication-pattern" or (
        bool(_PERSONAL.search(message.text)) and vocabulary.topic_of(lesson.lesson) == "general"
    )


def _skill_named(rule: str, earlier: Sequence[Event]) -> str:
    """The skill that was in use, where the rule is about the same thing as the skill's name."""
    skill = next((event.tool for event in reversed(earlier) if event.kind == "skill"), "")
    topic = vocabulary.topic_of(re.sub(r"[-_:]", " ", skill))
    return skill if topic != "general" and topic == vocabulary.topic_of(rule) else ""


def _times_run(name: str, events: Sequence[Event]) -> int:
    program, *arguments = name.split() or [""]
    scripts = [
        event.command for event in events if event.action == "shell" and name and program in event.command
    ]
    return sum(
        any(
            command.program == program and set(arguments) <= set(command.words)
            for command in commands(script)
        )
        for script in scripts
    )


def _doubt(rules: list[Rule], judgement: Judgement, message: Message) -> float:
    """The chance that the message holds a lasting rule which no lesson states."""
    unworded = [UNWORDED[rule.force] for rule in rules if not rule.text or rule.force is Force.POSSIBLE]
    if any(rule.text and rule.force > Force.POSSIBLE for rule in rules):
        return 0.0
    gain = max(unworded, default=0.0)
    chance = 0.0 if message.opening or judgement.kind == "other" else judgement.lasting
    return round(1 - (1 - chance) * (1 - gain), 3)
