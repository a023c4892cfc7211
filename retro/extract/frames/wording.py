"""A directive as a rule in retro's own words, in the person's language."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from retro.core.redact.words import Words
from retro.extract.frames.clarity import refers_back
from retro.extract.frames.clause import Act, cut
from retro.extract.frames.directive import Directive
from retro.extract.frames.finish import is_finished
from retro.extract.frames.grammar import Grammar
from retro.extract.frames.names import bare, in_code_style
from retro.extract.words import UNSPACED

ECHO_WORDS = 8  # the guard blocks this many of the person's words in a row
SHORT_NAME_WORDS = 3
RUNNING = frozenset(
    {"run", "ejecutar", "correr", "rodar", "executar", "ausführen", "运行", "執行", "実行する", "실행한다"}
)
# For a language that has no templates for a frame.
PLAINER_FRAMES = {"never": "ban", "long_swap": "swap", "prefer": "swap"}

IsFresh = Callable[[str], bool]


def freshness(*messages: str) -> IsFresh:
    """A test that a text shares no long run of words with any of `messages`."""
    heard = {run for message in messages for run in _runs(message)}
    return lambda text: heard.isdisjoint(_runs(text))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = Words(text).words
    return (tuple(words[at : at + ECHO_WORDS]) for at in range(len(words) - ECHO_WORDS + 1))


def styled(directive: Directive) -> Directive:
    """The directive with its code in backticks, and a shared "for installs" moved out to its scope."""
    wanted, unwanted, scope = directive.wanted, directive.unwanted, directive.scope
    if wanted and unwanted and wanted.verb == unwanted.verb and not scope:
        kept, kept_place = cut(wanted.thing, directive.grammar, "places", "scope")
        other, other_place = cut(unwanted.thing, directive.grammar, "places", "scope")
        if other_place and kept_place in ("", other_place):
            wanted, unwanted, scope = Act(wanted.verb, kept), Act(wanted.verb, other), other_place
    wanted, unwanted = (
        act and Act(act.verb, in_code_style(act.thing, act.verb in RUNNING)) for act in (wanted, unwanted)
    )
    subject = in_code_style(directive.subject)
    return replace(directive, wanted=wanted, unwanted=unwanted, subject=subject, scope=_styled_prose(scope))


def _styled_prose(text: str) -> str:
    return in_code_style(text) if " " in text else text


def frame_of(directive: Directive) -> str:
    """The key of the templates under `[rule]` that fit."""
    wanted, unwanted = directive.wanted, directive.unwanted
    if directive.subject:
        return "state_ban" if not wanted else "state_swap" if unwanted else "state"
    if wanted and unwanted:
        if wanted.verb != unwanted.verb:
            return "both"
        if wanted.verb == "prefer":
            return "prefer"
        return "swap" if len(wanted.thing.split()) <= SHORT_NAME_WORDS else "long_swap"
    if unwanted:
        if directive.grammar.phrase("negative_article", "^{}").match(unwanted.thing):
            return "none"
        return "never" if "never" in directive.marks else "ban"
    verb, thing = directive.acts[0]
    plain = (
        directive.scope or verb == "prefer" or thing.startswith("only ") or "standing" not in directive.marks
    )
    return "do" if plain else "always"


def slots(directive: Directive) -> dict[str, str]:
    grammar = directive.grammar
    wanted, unwanted = directive.wanted or directive.acts[0], directive.unwanted or Act("", "")
    other = unwanted.thing
    if directive.wanted and grammar.phrase("negative_article", "^{}").match(other):
        other = other.partition(" ")[2]
    return {
        "subject": directive.subject,
        "verb": wanted.verb,
        "thing": wanted.thing,
        "bare_thing": bare(wanted.thing, grammar),
        "other_verb": grammar.verbs.negatives.get(unwanted.verb, unwanted.verb),
        "other_gerund": grammar.verbs.gerunds.get(unwanted.verb, unwanted.verb),
        "other": other,
        "bare_other": bare(other, grammar),
        "scope": directive.scope,
    }


def rule_text(directive: Directive, is_fresh: IsFresh) -> str:
    """The best wording of a styled directive that does not repeat the person's; else empty."""
    text = next(filter(is_fresh, _wordings(directive)), "")
    return text if is_finished(text, directive.grammar) else ""


def _wordings(directive: Directive) -> Iterator[str]:
    """From the most natural wording to the one that is furthest from the person's."""
    grammar = directive.grammar
    templates, frame = grammar.table["rule"], frame_of(directive)
    choices = templates.get(frame) or templates[PLAINER_FRAMES[frame]]
    # Where a character counts as a word, later templates pad the rule, so a synonym reads better.
    tries = [(template, reword) for reword in (False, True) for template in choices]
    tries.sort(key=lambda attempt: 0 if grammar.whole_words else choices.index(attempt[0]))
    for variant in (directive, _with_place_as_scope(directive)):
        for (template, reword), scoped in product(tries, _scope_templates(variant)):
            rule = scoped.format(rule=template.format(**slots(variant)), scope=variant.scope)
            rule = with_synonyms(rule, grammar) if reword else rule
            yield as_sentence(templates["sentence"].format(rule=rule), grammar)


def _scope_templates(directive: Directive) -> list[str]:
    if not directive.scope:
        return ["{rule}"]
    templates: list[str] = directive.grammar.table["rule"]["scoped"]
    # Moved to the front, the condition of "A and B if C" would seem to hold for A too.
    if directive.subject or directive.scope.startswith(("only", "(", "until", "without")):
        return templates[:1]
    if refers_back(directive):
        return templates[1:]
    # Behind "X, not Y" a condition would seem to belong to Y alone.
    leads = directive.grammar.whole_words and len(directive.acts) == 2
    return sorted(templates, key=lambda template: leads and template.startswith("{rule}"))


def with_synonyms(text: str, grammar: Grammar) -> str:
    pieces = re.split(r'(`[^`]*`|"[^"]*")', text)
    pieces[::2] = [grammar.replaced("synonyms", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _with_place_as_scope(directive: Directive) -> Directive:
    if directive.scope or len(directive.acts) > 1:
        return directive
    act = directive.acts[0]
    thing, place = cut(act.thing, directive.grammar, "places", "scope")
    # In "put logs in the cache" and "add a way to build", the last part is no condition.
    if directive.grammar.has("bound_places", f"{act.verb} {place}"):
        return directive
    wanted, unwanted = (old and Act(act.verb, thing) for old in (directive.wanted, directive.unwanted))
    return (
        replace(directive, wanted=wanted, unwanted=unwanted, scope=place)
        if thing.count("`") % 2 == 0
        else directive
    )


def as_sentence(text: str, grammar: Grammar) -> str:
    """Capitalised, with the spaces that the script wants and no others."""
    if not grammar.spaced:
        text = re.sub(rf"(?<=[{UNSPACED}])(?=[`A-Za-z])|(?<=[`A-Za-z])(?=[{UNSPACED}])", " ", text)
        text = re.sub(r" *([，。、：（）]) *", r"\1", text)
    text = re.sub(r" (?=[.,;)](?: |$))", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] if grammar.whole_words else text
