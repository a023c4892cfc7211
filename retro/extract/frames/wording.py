"""A directive as a rule in retro's own words, in the person's language."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from retro.extract.frames.clause import Act, cut
from retro.extract.frames.directive import Directive
from retro.extract.frames.grammar import Grammar
from retro.extract.frames.names import bare, in_code_style
from retro.extract.words import UNSPACED
from retro.redact.words import Words

ECHO_WORDS = 8  # the guard blocks this many of the person's words in a row
SHORT_NAME_WORDS = 3
RUNNING = frozenset(
    {"run", "ejecutar", "correr", "rodar", "executar", "ausführen", "运行", "執行", "実行する", "실행한다"}
)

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
    scope = scope[:1].lower() + scope[1:] if scope[1:2].islower() and directive.grammar.whole_words else scope
    subject = in_code_style(directive.subject)
    return replace(directive, wanted=wanted, unwanted=unwanted, subject=subject, scope=_styled_prose(scope))


def _styled_prose(text: str) -> str:
    return in_code_style(text) if " " in text else text


def frame_of(directive: Directive) -> str:
    """The key of the templates under `[rule]` that fit."""
    wanted, unwanted = directive.wanted, directive.unwanted
    if directive.subject:
        return "state" if wanted and not unwanted else "state_ban"
    if wanted and unwanted:
        if wanted.verb != unwanted.verb:
            return "both"
        return "swap" if len(wanted.thing.split()) <= SHORT_NAME_WORDS else "long_swap"
    if unwanted:
        if directive.grammar.phrase("negative_article", "^{}").match(unwanted.thing):
            return "none"
        return "never" if "never" in directive.marks else "ban"
    plain = directive.scope or directive.acts[0].verb == "prefer" or "standing" not in directive.marks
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


def rule_text(directive: Directive, is_fresh: IsFresh) -> str | None:
    """The best wording of a styled directive that does not repeat the person's, if there is one."""
    return next(filter(is_fresh, _wordings(directive)), None)


def _wordings(directive: Directive) -> Iterator[str]:
    grammar = directive.grammar
    templates = grammar.table["rule"]
    frame = frame_of(directive)
    choices = templates.get(frame) or templates[{"never": "ban", "long_swap": "swap"}[frame]]
    reworded = _with_synonyms(directive)
    variants = [directive, reworded, _with_place_as_scope(directive), _with_place_as_scope(reworded)]
    # With words in between, the later templates of unspaced languages read worse than a synonym does.
    pairs = product(variants, choices) if grammar.spaced else ((v, t) for t, v in product(choices, variants))
    for variant, template in pairs:
        for scoped in _scope_templates(variant):
            rule = scoped.format(rule=template.format(**slots(variant)), scope=variant.scope)
            yield as_sentence(templates["sentence"].format(rule=rule), grammar)


def _scope_templates(directive: Directive) -> list[str]:
    if not directive.scope:
        return ["{rule}"]
    templates: list[str] = directive.grammar.table["rule"]["scoped"]
    # Behind "X, not Y" a condition would seem to belong to Y alone.
    leads = directive.grammar.whole_words and len(directive.acts) == 2
    return sorted(templates, key=lambda template: leads and template.startswith("{rule}"))


def _with_synonyms(directive: Directive) -> Directive:
    def reworded(text: str) -> str:
        pieces = text.split("`")
        pieces[::2] = [directive.grammar.replaced("synonyms", piece) for piece in pieces[::2]]
        return "`".join(pieces).strip()

    wanted, unwanted = (
        act and Act(reworded(act.verb), reworded(act.thing)) for act in (directive.wanted, directive.unwanted)
    )
    return replace(directive, wanted=wanted, unwanted=unwanted, scope=reworded(directive.scope))


def _with_place_as_scope(directive: Directive) -> Directive:
    if directive.scope or len(directive.acts) > 1:
        return directive
    act = directive.acts[0]
    thing, place = cut(act.thing, directive.grammar, "places", "scope")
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
