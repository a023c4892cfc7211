"""Lessons and open questions from what the person said."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from retro.core.lessons import new_id
from retro.core.records.lesson import Confidence, Lesson, OpenQuestion
from retro.core.records.session import Cost, Event, Moment
from retro.core.redact import Redactor
from retro.core.shell import Command
from retro.extract.complaints import complaints_in
from retro.extract.frames import vocabulary
from retro.extract.frames.antecedents import with_refused
from retro.extract.frames.clarity import leans_on_session
from retro.extract.frames.explain import Origin, explained, names_of
from retro.extract.frames.grammar import grammar_of
from retro.extract.frames.lasting import Force
from retro.extract.frames.wording import IsFresh, freshness
from retro.extract.rules import Message, Rule, rules_in
from retro.extract.work.places import inside, is_portable
from retro.sessions.moments.corrections import Judgement, judge_messages, opening_message
from retro.sessions.moments.scan import evidence
from retro.sessions.moments.steps import Step
from retro.sessions.moments.timeline import Timeline

READ_CHARACTERS = 4000
WORTH_ASKING = 0.25
MAY_COMPLAIN = 0.1  # the words of a known complaint need less support from the detector
LOOK_BACK_EVENTS = 200
STEPS_BEFORE = 60
STEPS_AFTER = 4
CONFIDENCES: dict[Force, Confidence] = {
    Force.STATED: "solid",
    Force.IMPLIED: "one-shot",
    Force.POSSIBLE: "shaky",
}
# How much a directive that could not be worded adds to the chance that its message holds a lasting rule.
UNWORDED = {Force.STATED: 0.5, Force.IMPLIED: 0.25, Force.POSSIBLE: 0.1, Force.PASSING: 0.0}
ASKED_TO_KEEP = 0.8
_PERSONAL = re.compile(
    r"\b(?:I (?:\w+ )?prefer|I like|prefiero|prefiro|ich bevorzuge)\b|我喜[欢歡]",
    re.IGNORECASE,
)
_EVERYWHERE = re.compile(r"\b(?:all (?:of )?my|any|every) (?:projects?|repos?|repositories)\b", re.IGNORECASE)


@dataclass
class Heard:
    lessons: list[Lesson] = field(default_factory=list)
    possible: list[Lesson] = field(default_factory=list)  # rules only if another session says so too
    questions: list[OpenQuestion] = field(default_factory=list)


def listen(timeline: Timeline, moments: Sequence[Moment], redactor: Redactor, heard: Heard) -> None:
    """Add what the person said to `heard`. A script's or a parent agent's prompt is not theirs."""
    session = timeline.session
    if session.mode == "subagent":
        return
    costs = {moment.event: moment.cost for moment in moments if moment.kind == "correction"}
    for index, judgement in judge_messages(session).items():
        event, message = session.events[index], _message(timeline, index, judgement)
        if message.opening and session.mode == "headless":
            continue
        cited = (evidence(session, event),)
        earlier = session.events[max(index - LOOK_BACK_EVENTS, 0) : index]
        lessons, doubt = _understood(message, judgement, earlier, redactor)
        for force, lesson in lessons:
            placed = replace(lesson, evidence=cited, cost=costs.get(index, Cost()))
            (heard.possible if force is Force.POSSIBLE else heard.lessons).append(placed)
        if doubt >= WORTH_ASKING:
            heard.questions.append(OpenQuestion(cited, redactor.excerpt(event.text), doubt))


def _message(timeline: Timeline, index: int, judgement: Judgement) -> Message:
    steps = timeline.steps
    place = bisect_left(steps, index, key=lambda step: step.at)
    refused = _refused(steps[place - 1], timeline, index) if place else ""
    return Message(
        with_refused(timeline.events[index].text[:READ_CHARACTERS], refused),
        corrects=judgement.kind == "correction",
        opening=index == opening_message(timeline.events),
        before=[run for step in steps[max(place - STEPS_BEFORE, 0) : place] for run in step.commands],
        after=[run for step in steps[place : place + STEPS_AFTER] for run in step.commands],
    )


def _refused(step: Step, timeline: Timeline, index: int) -> str:
    """The call that the message at `index` turned down, where it is short enough to name."""
    call = step.event
    if call.outcome != "user-rejected" or any(step.at < at < index for at in timeline.humans):
        return ""
    if call.action == "edit" and (path := inside(call.path, timeline.session.ref.cwd)):
        return f"edit `{path}`"
    return f"run `{call.command}`" if len(step.commands) == 1 and is_portable(call.command) else ""


def _understood(
    message: Message, judgement: Judgement, earlier: Sequence[Event], redactor: Redactor
) -> tuple[list[tuple[Force, Lesson]], float]:
    """A message's lessons, and the chance that it holds a lasting rule which they do not state."""
    is_fresh = freshness(message.text)
    rules = [_if_public(rule, redactor) for rule in rules_in(message, is_fresh)]
    worded = [rule for rule in rules if rule.text]
    complaints = [found for found in _complaints(message, judgement) if is_fresh(found[1].lesson)]
    # The answer to a complaint says more than a bare "use a worktree", but less than a full rule.
    # Nor does a second hearing make such a rule any clearer.
    answered = _any_firm(complaints)
    worded = [rule for rule in worded if not (_is_hazy(rule) and (answered or rule.force is Force.POSSIBLE))]
    lessons = [(rule.force, _lesson(rule, message, earlier, is_fresh)) for rule in worded]
    if not _any_firm(lessons):
        lessons += complaints
    if _any_firm(lessons):
        return lessons, 0.0
    gain = max((UNWORDED[rule.force] for rule in rules), default=0.0)
    if not message.is_brief and grammar_of("en").has("memorise", message.text):
        gain = ASKED_TO_KEEP
    chance = 0.0 if message.opening or judgement.kind == "other" else judgement.lasting
    return lessons, round(1 - (1 - chance) * (1 - gain), 3)


def _complaints(message: Message, judgement: Judgement) -> Iterable[tuple[Force, Lesson]]:
    remark = message.parts()[0]
    is_feedback = judgement.score >= MAY_COMPLAIN and not (remark.opening or remark.is_brief)
    return complaints_in(remark.text) if is_feedback else ()


def _is_hazy(rule: Rule) -> bool:
    return leans_on_session(rule.directive) and "`" not in rule.text


def _any_firm(lessons: list[tuple[Force, Lesson]]) -> bool:
    return any(force > Force.POSSIBLE for force, _ in lessons)


def _if_public(rule: Rule, redactor: Redactor) -> Rule:
    """A rule that names a secret, a customer or a home folder is the person's to word."""
    if rule.text and redactor.clean(rule.text) != rule.text:
        return rule._replace(text="")
    if redactor.clean(rule.directive.reason) != rule.directive.reason:
        return rule._replace(directive=replace(rule.directive, reason=""))
    return rule


def _lesson(rule: Rule, message: Message, earlier: Sequence[Event], is_fresh: IsFresh) -> Lesson:
    ran = _times_run(names_of(rule.directive).avoid, message.before)
    origin = Origin("corrected" if message.corrects or ran else "stated", ran)
    lesson = explained(rule.text, rule.directive.grammar, rule.directive, origin, is_fresh)
    if leans_on_session(rule.directive) and lesson.severity == "medium" and not ran:
        lesson = replace(lesson, severity="low")
    return replace(
        lesson,
        id=new_id(rule.text),
        # The log bears it out where the agent did run what the person then ruled out.
        confidence="solid" if ran and rule.force is Force.IMPLIED else CONFIDENCES[rule.force],
        destination="personal-rule" if _is_personal(rule, message, lesson) else "project-rule",
        skill=_skill_named(rule.text, earlier),
    )


def _is_personal(rule: Rule, message: Message, lesson: Lesson) -> bool:
    """How someone likes to be spoken to is theirs; a taste in code still binds this project's code."""
    if _EVERYWHERE.search(message.text):
        return True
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


def _times_run(name: str, ran: Sequence[Command]) -> int:
    program, *arguments = name.split() or [""]
    return sum(command.program == program and set(arguments) <= set(command.words) for command in ran)
