"""Whether a rule would be understood by a reader who never saw the session."""

import re
from dataclasses import replace

from retro.extract.frames import vocabulary
from retro.extract.frames.clause import Act
from retro.extract.frames.directive import Directive
from retro.extract.frames.grammar import Grammar
from retro.extract.frames.names import CHANGE_OF_FOLDER, SPAN
from retro.extract.words import HANGUL, UNSPACED

MAX_NAME_WORDS = 14
MAX_NAME_CHARACTERS = 95
MAX_UNSPACED_CHARACTERS = 18
MAX_QUOTED_WORDS = 5
WHOLE_WISH_WORDS = 4

# What means something only in this session or on this machine.
_TRANSIENT = re.compile(
    r"://|#\d|\b\d{3,}\b|\b(?=\w*\d)[0-9a-f]{7,}\b|(?<![\w.*])(?:~|/[\w.-]+)/|\b[A-Za-z]:[\\/]|\.\./|@\"|\(agent\)"
    r"|\b(?:line|step|phase|item|point|wave|task|issue)s? \d",
    re.IGNORECASE,
)
# Pronouns whose meaning the name itself gives: "files you didn't create", "errors just to rethrow them".
_BOUND = re.compile(
    r"(?P<noun>\w+[^s\W]s) (?:that )?you (?:did|do|have)(?:n't| not)?(?= \w)"
    r"|(?P<plural>\w+[^s\W]s(?: \w+){1,5}?) them\b|\b(?:its|their) own\b|\beach other\b"
)
_OWN_CLAUSE = re.compile(
    r"(?:^(?:when|whenever|unless|until|if|before|after|while) (?=(?:the|an?|you|\w+s) )"
    r"|(?<=\w) (?:that|which) (?=(?:is|are|has|have|does|do|can|\w+s)\b)|(?<=s) that (?=\w+ \w)"
    r"|^that (?=the \w+ )|(?:^|(?<=user ))what (?=to |you ))(?P<clause>.+)"
)
_MARKUP = re.compile(r'["`\[\]{}<>|=?#]')
_LAST_PLACE = re.compile(r"\b(?:of|in|into|to|from|with) the ([a-z]+)$")
_ADVERB = re.compile(r"\w+ly")
_IT = re.compile(r"\bits?\b")


def is_clear(text: str, grammar: Grammar) -> bool:
    """Whether a reader who never saw the session would know what `text` means."""
    text = CHANGE_OF_FOLDER.sub("", text)
    spans, prose = SPAN.findall(text), SPAN.sub("X", text)
    unbound = _BOUND.sub(r"\g<noun>\g<plural> X", prose)
    return not (
        len(text) > MAX_NAME_CHARACTERS
        or len(prose.split()) > MAX_NAME_WORDS
        or len(re.findall(f"[{UNSPACED}{HANGUL}]", prose)) > MAX_UNSPACED_CHARACTERS
        or any(len(span.split()) > MAX_QUOTED_WORDS for span in spans)
        or _TRANSIENT.search(text)
        or _MARKUP.search(prose)
        or grammar.has("vague", unbound)
        or grammar.phrase("dangling", "{}$").search(prose)
    )


def refers_back(directive: Directive) -> bool:
    """In "when adding a flag, document it", the condition says what "it" is."""
    introduces = re.match(r"(?:when\w*|if) (?:\w+ing )?an? ", directive.scope, re.IGNORECASE)
    return bool(introduces) and any(_IT.search(act.thing) for act in directive.acts)


def trimmed(directive: Directive) -> Directive:
    """In "run X in the terminal instead of piping it", the wish is whole without the contrast."""
    wanted, unwanted, grammar = directive.wanted, directive.unwanted, directive.grammar
    if wanted and unwanted and wanted.verb == grammar.verbs.use:
        wanted = wanted._replace(thing=wanted.thing.removesuffix(" for this"))
        directive = replace(directive, wanted=wanted)
    if not (wanted and unwanted) or is_clear(unwanted.thing, grammar):
        return directive
    stands_alone = directive.subject or len(wanted.thing.split()) >= WHOLE_WISH_WORDS
    return replace(directive, unwanted=None) if stands_alone else directive


def leans_on_session(directive: Directive) -> bool:
    """Whether a rule is clear, but leaves its reader to guess where it holds or what to do instead."""
    acts, use = directive.acts, directive.grammar.verbs.use
    if directive.language != "en" or directive.scope:
        return False
    if directive.subject:
        return vocabulary.topic_of(directive.subject) == "general" or any(map(_has_the, acts))
    if any(_ADVERB.fullmatch(act.thing) for act in acts):
        return True
    if not directive.wanted and _is_too_broad(acts[0]):
        return True
    if len(acts) == 1 and "question" in directive.marks:
        return acts[0].verb == use
    if not directive.unwanted:
        return acts[0].verb == use and len(acts[0].thing.split()) <= WHOLE_WISH_WORDS
    return any(_has_the(act) and "`" not in act.thing for act in acts) and len(acts) == 2


def _is_too_broad(ban: Act) -> bool:
    """ "Don't keep notes" does not say where, nor "don't ask for permission" for what."""
    return (ban.verb == "keep" and " " not in ban.thing) or (
        ban.verb == "ask" and ban.thing.startswith("for ")
    )


def _has_the(act: Act) -> bool:
    return " the " in act.thing


def _without_own_clause(text: str, grammar: Grammar) -> str:
    """A rule may have a clause with its own subject: "unless the maintainer has agreed"."""
    found = _OWN_CLAUSE.search(text)
    if (
        not found
        or grammar.has("pronouns", found["clause"])
        or grammar.phrase("dangling", "{}$").search(text)
    ):
        return text
    return text[: found.start()] + " X" * len(found[0].split()) if _is_plain(found[0]) else text


def _is_plain(text: str) -> bool:
    return not (_TRANSIENT.search(text) or _MARKUP.search(SPAN.sub("X", text)))


def _ends_in_unknown_place(predicate: str) -> bool:
    """In "helpers must be part of the bundle", only the session says which bundle."""
    found = _LAST_PLACE.search(predicate)
    return found is not None and not (
        vocabulary.is_among("landmarks", found[1]) or vocabulary.topic_of(found[1]) != "general"
    )


def is_well_formed(directive: Directive) -> bool:
    grammar = directive.grammar
    things = [_IT.sub("X", act.thing) if refers_back(directive) else act.thing for act in directive.acts]
    parts = [directive.subject, directive.scope, *things]
    if grammar.code == "en" and (directive.marks & {"never", "standing"} or not directive.subject):
        parts = [_without_own_clause(part, grammar) for part in parts]
    if not all(is_clear(part, grammar) for part in parts):
        return False
    if directive.subject and any(map(_ends_in_unknown_place, things)):
        return False
    if "tangled" in directive.marks or directive.wanted == directive.unwanted:
        return False
    # "Don't amend" is whole; "use" or "don't add" is not, and "don't commit" needs its condition.
    objectless = [act.verb for act in directive.acts if not act.thing]
    return all(
        verb in grammar.verbs.habits or (directive.scope and verb != grammar.verbs.use) for verb in objectless
    )
