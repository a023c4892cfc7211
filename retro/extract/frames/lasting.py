"""Whether a directive is a rule for later sessions, or steers only the task at hand."""

import re
from enum import IntEnum

from retro.extract.frames import vocabulary
from retro.extract.frames.clause import Act
from retro.extract.frames.directive import Directive
from retro.extract.frames.names import code_in, in_code_style


class Force(IntEnum):
    PASSING = 0
    POSSIBLE = 1  # a rule once it is heard in a second session
    IMPLIED = 2  # about the way of working, with no word that limits it to now
    STATED = 3  # "always", "never", "from now on"


def force_of(directive: Directive, corrects: bool) -> Force:
    """`corrects` says whether the message was judged to fault the agent's work."""
    marks = directive.marks
    stated = bool(marks & {"standing", "never"})
    practice = vocabulary.topic_of(directive.words) != "general"
    if "passing" in marks or ("question" in marks and "filler" not in marks):
        return Force.PASSING
    if not practice and _describes_product(directive) and "by default" not in directive.words:
        return Force.POSSIBLE if stated else Force.PASSING
    if stated:
        return Force.STATED
    if _recurs(directive, practice):
        return Force.IMPLIED
    if directive.subject:
        return _of_statement(directive, practice)
    if directive.wanted and directive.unwanted:
        return _of_choice(directive.wanted, directive.unwanted, directive, practice)
    if directive.unwanted:
        return _of_ban(directive.unwanted, directive, practice)
    return _of_wish(directive.acts[0], directive, practice, corrects)


def _describes_product(directive: Directive) -> bool:
    product_verb = any(act.verb in directive.grammar.verbs.product for act in directive.acts)
    return product_verb or bool(directive.subject) or vocabulary.mentions("looks", directive.words)


def is_order(directive: Directive) -> bool:
    return bool(directive.wanted) and directive.grammar.has("before", directive.scope)


def _recurs(directive: Directive, practice: bool) -> bool:
    """A step tied to something that happens in every session, such as a commit."""
    grammar, scope = directive.grammar, directive.scope
    if is_order(directive):
        return practice and vocabulary.routine_in(scope) is not None
    if grammar.has("recurring", scope):
        return practice or bool(directive.unwanted)
    every = re.search(
        r"\b(?:each|every) (?:\w+ )?(?:commit|pr|change|run|edit)\b", directive.words, re.IGNORECASE
    )
    return bool(every)


def _is_particular(act: Act, directive: Directive) -> bool:
    """ "The test" and "a PR" are this task's; "tests" and "emojis" are any."""
    return bool(directive.grammar.phrase("definite", "^{}").match(act.thing))


def _is_tool(name: str) -> bool:
    styled = in_code_style(name)
    tools = [code for code in code_in(styled) if _names_tool(code.split()[0])]
    return bool(tools) or vocabulary.mentions("conventions", name)


def _names_tool(word: str) -> bool:
    return vocabulary.is_among("tools", word) or vocabulary.is_among("wordlike_tools", word)


def _of_statement(directive: Directive, practice: bool) -> Force:
    general = not directive.grammar.has("definite", directive.subject) and not code_in(
        in_code_style(directive.subject)
    )
    about_practice = vocabulary.topic_of(directive.subject) != "general"
    by_default = directive.grammar.has("recurring", directive.words)
    return Force.IMPLIED if (general and about_practice) or by_default else Force(practice)


def _of_choice(wanted: Act, unwanted: Act, directive: Directive, practice: bool) -> Force:
    if _is_tool(wanted.thing) or _is_tool(unwanted.thing) or "custom" in directive.marks:
        return Force.IMPLIED
    if _is_particular(wanted, directive) and _is_particular(unwanted, directive):
        return Force(practice)
    if practice:
        return Force.IMPLIED
    # Two plain names that retro has never heard of are most likely libraries.
    names = [re.fullmatch(r"`?[a-z][a-z.-]{2,}`?\W*", act.thing, re.ASCII) for act in (wanted, unwanted)]
    return Force.IMPLIED if wanted.verb == directive.grammar.verbs.use and all(names) else Force.POSSIBLE


def _of_ban(act: Act, directive: Directive, practice: bool) -> Force:
    verbs = directive.grammar.verbs
    if "custom" in directive.marks:
        return Force.IMPLIED if practice or act.verb == verbs.use else Force.PASSING
    if vocabulary.mentions("protected", directive.words) or act.verb in verbs.habits:
        return Force.IMPLIED
    if (act.verb in verbs.local and not directive.reason) or "remainder" in directive.marks:
        return Force.POSSIBLE
    if _is_particular(act, directive):
        return Force.IMPLIED if directive.reason and (practice or act.thing.endswith("s")) else Force.POSSIBLE
    if not act.thing:
        return Force.POSSIBLE
    general = act.verb == verbs.use or act.thing.split()[-1].endswith("s")
    return Force.IMPLIED if practice or general else Force.POSSIBLE


def _of_wish(act: Act, directive: Directive, practice: bool, corrects: bool) -> Force:
    """A plain imperative is the task itself, unless it says how things are done here."""
    if not practice and not _is_tool(act.thing):
        return Force.PASSING
    using = act.verb == directive.grammar.verbs.use
    if "custom" in directive.marks:
        return Force.IMPLIED if using or corrects else Force.POSSIBLE
    if using and vocabulary.mentions("ways", act.thing):
        return Force.IMPLIED
    if using:
        return Force.IMPLIED if corrects or "insisting" in directive.marks else Force.POSSIBLE
    if "insisting" in directive.marks:
        return Force.IMPLIED if corrects and not _is_particular(act, directive) else Force.POSSIBLE
    return Force.POSSIBLE if corrects and _is_tool(act.thing) else Force.PASSING
