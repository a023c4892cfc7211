"""Whether a directive is a rule for later sessions, or steers only the task at hand."""

import re
from enum import IntEnum

from retro.extract.frames import vocabulary
from retro.extract.frames.clause import Act
from retro.extract.frames.directive import Directive
from retro.extract.frames.names import code_in, in_code_style
from retro.extract.frames.typos import is_everyday

RHETORICAL = frozenset({"filler", "reproach", "omission"})
STANDING = frozenset({"standing", "never"})
_EVERY_TIME = re.compile(r"\b(?:each|every) (?:\w+ )?(?:commit|pr|change|run|edit)\b", re.IGNORECASE)
_HABITUAL = re.compile(r"\b(?:every|each|locally|manually|yourself)\b")
_WHOLE_CLASS = re.compile(r"^(?:every|each|all|any) |[^s]s$")
_BARE_PLURAL = re.compile(r"(?!the |all |these )(?:\w+ )?\w+[^s\W]s\b")
_ENDS_IN_PLURAL = re.compile(r"\Ds$")
_PLACE = re.compile(r" (?:in|for|to|from|on) (.+)")
_UNIVERSAL = re.compile(r"(?:every|each|all) new ")
_KIND_OF = re.compile(r"\w+[^s\W]s (?:that|you|which|outside|unrelated)\b")  # "files you didn't create"
_THE = re.compile(r"\bthe\b(?! (?:user|project|same|code|repo)\b)", re.IGNORECASE)
_ANY_OCCASION = re.compile(
    r"(?:when|after|before) \w+ing (?:an?|any|new) |(?:when|while) (?!finishing)\w+ing(?: \w+s)?$"
)
_FORECAST = re.compile(
    r"\b(?:now|already|fine|ok|okay|enough|too|work|pass|been)$|^have \w+(?:ed|en)\b|^be able "
)
_ONE_SPOT = re.compile(r" (?:in|on|for) the \w+[^s]$")
_INDEFINITE = re.compile(r"an? ")
_KIND_IN_FOLDER = re.compile(r"(?!the |these |those )(?:\w+ )?\w+[^s\W]s (?:in|under) `?[\w.-]+/")
_ROUTINE_VERBS = ("run", "build", "rebuild", "start", "restart")
_TOPICS_OF_THINGS = ("releases", "secrets", "talk")
_PLAIN_NAME = re.compile(r"`?([a-z][a-z.-]{2,}|[A-Z]{3,})`?(?: \w+s\b|\W*$)", re.ASCII)


class Force(IntEnum):
    PASSING = 0
    POSSIBLE = 1  # a rule once it is heard in a second session
    IMPLIED = 2  # about the way of working, with no word that limits it to now
    STATED = 3  # "always", "never", "from now on"


def force_of(directive: Directive, corrects: bool) -> Force:
    """`corrects` says whether the message was judged to fault the agent's work."""
    marks = directive.marks
    # "Can you use X?" is an order, but "do we use X?" is not.
    if "passing" in marks or ("question" in marks and marks.isdisjoint(RHETORICAL)):
        return Force.PASSING
    if "memorise" in marks:
        return Force.STATED
    if _is_platitude(directive):
        return Force.PASSING
    if directive.subject:
        return _of_statement(directive, corrects)
    if "reproach" in marks and not directive.wanted:
        return _of_reproach(directive.acts[0], directive)
    if "needless" in marks and not (marks & STANDING or _HABITUAL.search(directive.words)):
        return Force.IMPLIED if _holds_for_class(directive) or _is_routine(directive) else Force.POSSIBLE
    protects = directive.unwanted and vocabulary.mentions("protected", directive.words)
    if protects and marks & {"custom", *STANDING}:
        return Force.STATED
    return _of_imperative(directive, corrects)


def _is_platitude(directive: Directive) -> bool:
    """ "Don't introduce bugs" and "make sure we pass lint" wish the task well, and teach nothing."""
    act, *others = directive.acts
    if others or directive.scope or directive.subject:
        return False
    if directive.wanted:
        return act.verb == "pass" and all(map(_names_tool, code_in(in_code_style(act.thing)) or [""]))
    said_of_code = act.verb in directive.grammar.verbs.runtime or act.verb in (
        "swallow",
        "ignore",
        "suppress",
        "hide",
    )
    return not said_of_code and bool(directive.grammar.phrase("platitudes", "^{}$").match(act.thing))


def _of_imperative(directive: Directive, corrects: bool) -> Force:
    marks = directive.marks
    practice = vocabulary.topic_of(directive.words) != "general" or "program" in marks
    outright = ("never" in marks and "custom" not in marks) or _ANY_OCCASION.match(directive.scope)
    if not (practice or outright) and _describes_product(directive):
        return Force.POSSIBLE if marks & STANDING else Force.PASSING
    if "custom" in marks and _may_describe_code(directive, practice):
        return Force.POSSIBLE if practice and not directive.unwanted else Force.PASSING
    if marks & STANDING:
        return Force.STATED
    if _recurs(directive, practice) or _holds_for_class(directive):
        return Force.IMPLIED
    if directive.wanted and directive.unwanted:
        return _of_choice(directive.wanted, directive.unwanted, directive, practice)
    if directive.unwanted:
        return _of_ban(directive.unwanted, directive, practice)
    return _of_wish(directive.acts[0], directive, practice, corrects)


def _describes_product(directive: Directive) -> bool:
    product_verb = any(act.verb in directive.grammar.verbs.product for act in directive.acts)
    return product_verb or vocabulary.mentions("looks", directive.words)


def _may_describe_code(directive: Directive, practice: bool) -> bool:
    """ "We never validate the input" reports a bug, while "we never use mocks" states a custom."""
    act, verbs = directive.acts[0], directive.grammar.verbs
    if act.verb == verbs.use:
        return not practice and _is_particular(act, directive)
    named_way = directive.wanted is not None and (_is_tool(act.thing) or is_order(directive))
    if vocabulary.names_craft(directive.words) and not _ONE_SPOT.search(act.thing):
        return act.verb in verbs.runtime and not re.search(r" (?:in|from|inside) (?!the )", act.thing)
    particular = _is_particular(act, directive) and act.verb not in verbs.habits
    return not named_way and (particular or act.verb in verbs.runtime)


def is_order(directive: Directive) -> bool:
    grammar = directive.grammar
    before = grammar.phrase("before", "^{}" if grammar.whole_words else "{}")
    return bool(directive.wanted and before.search(directive.scope))


def _recurs(directive: Directive, practice: bool) -> bool:
    """A step tied to something that happens in every session, such as a commit."""
    grammar, scope = directive.grammar, directive.scope
    if is_order(directive):
        if directive.acts[0].verb == "ask":
            return True
        routine = practice and vocabulary.routine_in(scope) is not None
        return routine or bool(_ANY_OCCASION.match(scope))
    if grammar.has("recurring", scope) and not _EVERY_TIME.search(scope):
        is_duty = "insisting" in directive.marks and scope.startswith("after")
        return practice or is_duty or bool(directive.unwanted) or scope.startswith("whenever")
    return bool(_ANY_OCCASION.match(scope) or _EVERY_TIME.search(directive.words))


def _is_particular(act: Act, directive: Directive) -> bool:
    """ "The test" and "a PR" are this task's; "tests" and "emojis" are any."""
    return bool(directive.grammar.phrase("definite", "^{}").match(act.thing))


def _is_class(thing: str) -> bool:
    """Whether `thing` opens with a bare plural of the trade: "tests", "commit messages"."""
    found = _BARE_PLURAL.match(thing)
    return found is not None and vocabulary.topic_of(found[0]) != "general"


def _holds_for_class(directive: Directive) -> bool:
    """ "The version" is this task's, but "don't bump the version in feature PRs" is about all of those."""
    sets_a_way = directive.unwanted or directive.acts[0].verb == directive.grammar.verbs.use
    return bool(sets_a_way) and any(
        _is_class(place) for act in directive.acts for place in _PLACE.findall(act.thing)
    )


def _is_routine(directive: Directive) -> bool:
    """A reason for not running something, as in "it reloads by itself", holds next time too."""
    return bool(directive.reason) and directive.acts[0].verb in _ROUTINE_VERBS


def _is_tool(name: str) -> bool:
    styled = in_code_style(name)
    tools = [code for code in code_in(styled) if _names_tool(code.partition(" ")[0])]
    return bool(tools) or vocabulary.mentions("conventions", name)


def _names_tool(word: str) -> bool:
    return vocabulary.is_among("tools", word) or vocabulary.is_among("wordlike_tools", word)


def _is_of_trade(subject: str) -> bool:
    """ "Every function" is a class just as "functions" are."""
    forms = [subject, f"{subject}s"] if subject.startswith(("every ", "each ")) else [subject]
    return any(vocabulary.topic_of(form) != "general" for form in forms)


def _of_statement(directive: Directive, corrects: bool) -> Force:
    """Most "X should ..." specify the feature at hand. One about a whole class of things may be a rule."""
    subject, marks = directive.subject.lower(), directive.marks
    head = re.split(r" (?:for|in|of|on) ", subject)[0]
    is_class = _WHOLE_CLASS.search(head) and not in_code_style(head).endswith("`")
    predicate = directive.acts[0].thing
    if directive.unwanted and "described" not in marks and vocabulary.is_among("layers", head):
        return Force.POSSIBLE if vocabulary.mentions("looks", predicate) else Force.IMPLIED
    if not is_class or _FORECAST.search(predicate):
        return Force.PASSING
    of_trade, definite = _is_of_trade(subject), subject.startswith("the ")
    if "described" in marks:  # "tests are always red" reports a fault
        return Force.IMPLIED if of_trade and _is_tool(predicate.removeprefix("be ")) else Force.PASSING
    if vocabulary.mentions("looks", directive.words):
        return Force.POSSIBLE
    if definite and _THE.search(predicate) and not marks & STANDING:
        return Force.POSSIBLE
    if of_trade:
        return Force.STATED if marks & STANDING else Force.IMPLIED
    emphatic = bool(marks & STANDING or _UNIVERSAL.match(subject)) or directive.grammar.has(
        "recurring", directive.words
    )
    by_trade = not definite and vocabulary.topic_of(predicate) != "general" and not _THE.search(predicate)
    return Force.IMPLIED if corrects and (emphatic or by_trade) else Force.POSSIBLE


def _of_reproach(act: Act, directive: Directive) -> Force:
    """ "Why did you ...?" may be plain curiosity, unless the deed is one that projects forbid."""
    verbs = directive.grammar.verbs
    if act.verb in verbs.habits or vocabulary.mentions("protected", directive.words):
        return Force.IMPLIED
    return Force.POSSIBLE if _is_class(act.thing) or _is_tool(act.thing) else Force.PASSING


def _of_choice(wanted: Act, unwanted: Act, directive: Directive, practice: bool) -> Force:
    if vocabulary.mentions("looks", directive.words) and "custom" not in directive.marks:
        return Force.POSSIBLE
    if _is_tool(wanted.thing) or _is_tool(unwanted.thing) or directive.marks & {"custom", "program"}:
        return Force.IMPLIED
    if wanted.verb not in (unwanted.verb, directive.grammar.verbs.use):
        return _of_ban(unwanted, directive, practice)
    in_one_spot = _ONE_SPOT.search(unwanted.thing)
    if in_one_spot or (_is_particular(wanted, directive) and _is_particular(unwanted, directive)):
        return Force.POSSIBLE if practice else Force.PASSING
    if practice:
        return Force.IMPLIED
    if _INDEFINITE.match(wanted.thing):
        return Force.PASSING  # "use a map, not nested lists" redesigns one spot
    # Two names that are no everyday words are most likely libraries or formats.
    found = [_PLAIN_NAME.match(act.thing) for act in (wanted, unwanted)]
    names = all(name and not is_everyday(name[1]) for name in found)
    return Force.IMPLIED if names and wanted.verb == directive.grammar.verbs.use else Force.POSSIBLE


def _of_ban(act: Act, directive: Directive, practice: bool) -> Force:
    verbs = directive.grammar.verbs
    if "custom" in directive.marks:
        return Force.IMPLIED if practice or act.verb == verbs.use else Force.PASSING
    if vocabulary.mentions("protected", directive.words) or act.verb in verbs.habits:
        return Force.IMPLIED
    if _KIND_OF.match(act.thing) and "remainder" not in directive.marks:
        return Force.IMPLIED
    if act.thing.endswith(" yourself"):
        return Force.IMPLIED
    if (act.verb in verbs.local and not directive.reason) or "remainder" in directive.marks:
        return Force.POSSIBLE
    if _is_particular(act, directive):
        explained = directive.reason and (practice or act.thing.endswith("s"))
        return Force.IMPLIED if explained else Force.POSSIBLE
    if not act.thing:
        return Force.POSSIBLE
    if _THE.search(act.thing) and (vocabulary.mentions("looks", act.thing) or not practice):
        return Force.POSSIBLE
    general = act.verb == verbs.use or bool(_ENDS_IN_PLURAL.search(act.thing))
    return Force.IMPLIED if practice or general else Force.POSSIBLE


def _of_wish(act: Act, directive: Directive, practice: bool, corrects: bool) -> Force:
    """A plain imperative is the task itself, unless it says how things are done here."""
    using = act.verb == directive.grammar.verbs.use
    if using and corrects and "custom" in directive.marks and not _is_particular(act, directive):
        return Force.IMPLIED  # "we use zustand"
    if act.verb in ("keep", "put", "store", "save") and _KIND_IN_FOLDER.match(act.thing):
        return Force.IMPLIED if corrects or "insisting" in directive.marks else Force.POSSIBLE
    if not practice and not _is_tool(act.thing):
        return Force.PASSING
    if "custom" in directive.marks:
        return Force.IMPLIED if using or corrects or _is_tool(act.thing) else Force.POSSIBLE
    if using:
        return _of_use(act, directive, corrects)
    if act.verb in ("keep", "put") and _is_class(act.thing):
        return Force.IMPLIED  # "keep commits small"
    if directive.reason and _is_tool(act.thing) and not _is_particular(act, directive):
        return Force.IMPLIED  # nobody explains a one-off command
    if directive.marks & {"insisting", "wish"}:
        return Force.IMPLIED if corrects and not _is_particular(act, directive) else Force.POSSIBLE
    return Force.POSSIBLE if corrects and _is_tool(act.thing) else Force.PASSING


def _of_use(act: Act, directive: Directive, corrects: bool) -> Force:
    if vocabulary.mentions("ways", act.thing):
        return Force.IMPLIED
    # "Use the staging URL" and "use the tag from the last release" pick a value, not a way.
    is_value = vocabulary.topic_of(act.thing) in _TOPICS_OF_THINGS or " from the " in act.thing
    is_bare = _is_particular(act, directive) and not (
        _is_tool(act.thing) or directive.scope or "'s " in act.thing
    )
    if is_bare or (is_value and _is_particular(act, directive)):
        return Force.POSSIBLE
    return Force.IMPLIED if corrects or "insisting" in directive.marks else Force.POSSIBLE
