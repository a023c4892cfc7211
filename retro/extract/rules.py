"""The rules that one message states, given what the agent did around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.shell import Command
from retro.extract.frames import vocabulary
from retro.extract.frames.clarity import is_well_formed, trimmed
from retro.extract.frames.directive import Directive
from retro.extract.frames.lasting import Force, force_of
from retro.extract.frames.names import code_in
from retro.extract.frames.reading import directives_in
from retro.extract.frames.wording import IsFresh, rule_text, styled
from retro.extract.words import stems
from retro.sessions.moments.steps import name_of

MAX_RULES_IN_MESSAGE = 6  # more than that is a pasted brief, not feedback
TERSE_CHARACTERS = 300
BRIEF_CHARACTERS = 900
_ONLY_TOOLS = re.compile(r"`\w+`(?: (?:and|or) `\w+`)?")


class Message(NamedTuple):
    text: str
    corrects: bool = False
    opening: bool = False  # the session's first, which sets the task
    before: Sequence[Command] = ()  # what the agent had run lately
    after: Sequence[Command] = ()  # and what it ran next

    @property
    def is_brief(self) -> bool:
        """A brief is full of bans and musts that hold for its own task only."""
        return len(self.text) > (TERSE_CHARACTERS if self.opening else BRIEF_CHARACTERS)

    def parts(self) -> list["Message"]:
        """A remark with a long paste below it is still a remark."""
        lead, _, rest = self.text.partition("\n\n")
        if self.is_brief and not self.opening and len(lead) <= TERSE_CHARACTERS:
            return [self._replace(text=lead), self._replace(text=rest.ljust(BRIEF_CHARACTERS + 1))]
        return [self]


class Rule(NamedTuple):
    text: str  # empty where it cannot be put well
    directive: Directive
    force: Force


def rules_in(message: Message, is_fresh: IsFresh) -> list[Rule]:
    rules = [rule for part in message.parts() for rule in _rules(part, is_fresh)]
    if sum(rule.force > Force.POSSIBLE for rule in rules) > MAX_RULES_IN_MESSAGE:
        return [rule._replace(text="") for rule in rules]
    return rules


def _rules(message: Message, is_fresh: IsFresh) -> Iterator[Rule]:
    for found in directives_in(message.text):
        directive = _with_programs(trimmed(found), message)
        # In a long message, the fault that the detector saw need not be this sentence.
        force = force_of(directive, message.corrects and len(message.text) <= TERSE_CHARACTERS)
        if message.is_brief or message.opening:
            force = _as_part_of_task(force, directive, message)
        if force is not Force.PASSING:
            shaped = styled(directive)
            text = rule_text(_with_occasion(shaped, message), is_fresh) if is_well_formed(directive) else ""
            yield Rule(text, shaped, force)


def _as_part_of_task(force: Force, directive: Directive, message: Message) -> Force:
    about_practice = vocabulary.topic_of(directive.words) != "general"
    if "custom" in directive.marks or (force is Force.STATED and about_practice):
        return force
    # A session may be opened just to say "use X, not Y".
    if not message.is_brief and directive.unwanted and len(directives_in(message.text)) == 1:
        return force if about_practice or force is Force.STATED else min(force, Force.POSSIBLE)
    return min(force, Force.POSSIBLE)


def _with_programs(directive: Directive, message: Message) -> Directive:
    """A name that retro does not know is a tool if the agent ran it."""
    programs = {command.program for command in (*message.before, *message.after)}
    if directive.subject or not any(act.thing in programs for act in directive.acts):
        return directive
    wanted, unwanted = (
        act._replace(thing=f"`{act.thing}`") if act and act.thing in programs else act
        for act in (directive.wanted, directive.unwanted)
    )
    return replace(directive, wanted=wanted, unwanted=unwanted, marks=directive.marks | {"program"})


def _with_occasion(directive: Directive, message: Message) -> Directive:
    """ "Remember to use caching" does not say where. The tool's job, or a flag in the next command, does."""
    if directive.language != "en" or directive.scope or directive.unwanted or not directive.wanted:
        return directive
    if directive.wanted.verb == "use" and _ONLY_TOOLS.fullmatch(directive.wanted.thing):
        return replace(directive, scope=vocabulary.purpose_of(code_in(directive.wanted.thing)))
    if not re.fullmatch(r"[a-z]+", directive.wanted.thing):
        return directive
    for command in message.after:
        for flag in (word for word in command.words if re.fullmatch(r"--[a-z]+", word)):
            if [stem[:5] for stem in stems(flag)] == [stem[:5] for stem in stems(directive.wanted.thing)]:
                return replace(directive, scope=f"(`{flag}`) when running `{name_of(command)}`")
    return directive
