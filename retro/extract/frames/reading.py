"""A message, read clause by clause into directives."""

import re
from dataclasses import replace
from itertools import pairwise

from retro.extract.frames import vocabulary
from retro.extract.frames.antecedents import resolved
from retro.extract.frames.clause import Act, Clause, read_clause
from retro.extract.frames.directive import Directive, paired, without_preludes
from retro.extract.frames.grammar import Grammar, grammar_of, language_of
from retro.extract.frames.prose import Prose, prose_of
from retro.extract.frames.typos import mended

MAX_SENTENCES = 30
LIST_ITEM_WORDS = 3
LENT_MARKS = frozenset({"standing", "insisting", "custom"})
_PAUSE = re.compile(
    r"""\s*(?: [,;:](?=\s|$) | [，；：、—（）]
             | \s\( | (?<!\()\)(?=\s|$)  # round a remark, not those of a call
             | \s[-–]{1,2}\s )\s*""",
    re.VERBOSE,
)
_AFTER_VERB = re.compile(r"(?:the|an?|back) ")
_WORDY = re.compile(r"\w+ \w+")
_END_MARKS = " .!?。！？…"
_LOOSE_ENDS = re.compile(
    rf"^(?:(?!\.\w)[{_END_MARKS}])+|(?<![{_END_MARKS}])[{_END_MARKS}]+$"
)  # ".env" keeps its dot


def directives_in(message: str) -> list[Directive]:
    prose = prose_of(message)
    grammar = grammar_of(language_of(" ".join(prose.sentences)))
    found: list[Directive] = []
    spelt = [spelt_out(text, grammar) for text in prose.sentences[:MAX_SENTENCES]]
    latest: list[Directive] = []
    for sentence in resolved(spelt, grammar):
        rest, to_keep = grammar.phrase("memorise", r"(?:\band )?{}").subn(",", sentence)
        own = _in_sentence(rest, grammar)
        if to_keep and own:
            own = _as_standing(own)
        elif to_keep and latest and not _WORDY.search(rest):
            found[-len(latest) :] = _as_standing(latest)
        found, latest = found + own, own
    whole = (_with_verbs(directive) for directive in paired(without_preludes(found)))
    return [_restored(directive, prose) for directive in whole if directive]


def _as_standing(found: list[Directive]) -> list[Directive]:
    """Of "fix it and use tabs, add that to your memory", only the last order is to be kept."""
    *others, last = found
    return [*others, replace(last, marks=last.marks | {"standing", "memorise"})]


def spelt_out(sentence: str, grammar: Grammar) -> str:
    quiet = sentence.lower() if sentence.isupper() and sentence.isascii() else sentence
    return grammar.replaced("spelling", mended(quiet) if grammar.code == "en" else quiet)


def _in_sentence(sentence: str, grammar: Grammar) -> list[Directive]:
    marks = {"question"} if sentence.rstrip(" !").endswith(("?", "？")) else set()
    if grammar.has("passing", sentence.rstrip(_END_MARKS)):
        marks.add("passing")
    body, *reasons = grammar.phrase("reason").split(_LOOSE_ENDS.sub("", sentence), maxsplit=1)
    found = _assembled(_clauses(body, grammar), grammar, marks)
    if found and reasons:
        found[-1] = replace(found[-1], reason=_PAUSE.split(reasons[0].strip())[0])
    return list(paired(found, in_one_sentence=True))


def _clauses(body: str, grammar: Grammar) -> list[Clause]:
    pieces = _with_lists_joined([_LOOSE_ENDS.sub("", piece) for piece in _PAUSE.split(body)], grammar)
    parts = [part for piece in pieces for part in _split_at_joiners(piece, grammar)]
    return [read_clause(_uncapitalised(part, grammar), grammar) for part in parts if part]


def _uncapitalised(text: str, grammar: Grammar) -> str:
    """ "Tests go in ..." has its capital only as the sentence's first word. German nouns keep theirs."""
    first = text.partition(" ")[0]
    common = first.istitle() and first.endswith("s") and vocabulary.topic_of(first) != "general"
    return text[0].lower() + text[1:] if common and grammar.code == "en" else text


def _with_lists_joined(pieces: list[str], grammar: Grammar) -> list[str]:
    """The commas of "mocks, stubs or fakes" part no clauses."""
    joined: list[str] = []
    in_list = False
    for piece in reversed(pieces):
        if in_list:
            joined[-1] = f"{piece}, {joined[-1]}"
        else:
            joined.append(piece)
        closes = re.search(r"\b(?:and|or|und|oder|y|ou)\b", piece) is not None
        short = 0 < len(piece.split()) <= LIST_ITEM_WORDS + 2 * closes
        in_list = (closes or in_list) and short and _is_bare(read_clause(piece, grammar), grammar)
    return joined[::-1]


def _is_bare(clause: Clause, grammar: Grammar) -> bool:
    marked = clause.act or clause.other or clause.scope or clause.marks - {"filler"}
    return bool(clause.rest) and not marked and not grammar.has("vague", clause.rest)


def _split_at_joiners(piece: str, grammar: Grammar) -> list[str]:
    """ "And" parts two clauses only where a directive follows it."""
    for joiner in grammar.phrase("joiners").finditer(piece):
        ahead, behind = piece[: joiner.start()].strip(), piece[joiner.end() :].strip()
        following = read_clause(behind, grammar)
        # In "run lint and test", and in "before you commit and push", the last word is no new clause.
        has_object = following.act and (following.act.thing or following.marks - {"trailing"})
        if ahead and (has_object or not grammar.whole_words):
            return [ahead, *_split_at_joiners(behind, grammar)]
    return [piece]


def _assembled(clauses: list[Clause], grammar: Grammar, marks: set[str]) -> list[Directive]:
    """A clause with no action lends its marks and condition to the next, or qualifies the last."""
    found: list[Directive] = []
    scope = ""
    for at, clause in enumerate(_with_bare_choices(clauses, grammar)):
        if clause.act or (clause.other and not clause.rest):
            found.append(_directive(clause, grammar, marks, scope))
            if not clause.subject:
                marks = marks | (clause.marks & {"standing"})  # "always A, and B" holds for both
        elif found and (clause.rest or not any(later.act for later in clauses[at:])):
            found[-1] = _qualified(found[-1], clause)
        elif not clause.rest:
            marks, scope = marks | (clause.marks & LENT_MARKS), clause.scope or scope
        elif grammar.has("reported", clause.text):
            marks = marks | {"passing"}
        elif clause.scope or grammar.phrase("settings", "^{}$").match(clause.text):
            scope = clause.text
        elif grammar.phrase("settings", "^{}$").match(clause.rest):
            scope = clause.rest  # behind a filler: "btw for commit messages"
    return found


def _with_bare_choices(clauses: list[Clause], grammar: Grammar) -> list[Clause]:
    """ "Tabs, not spaces" has no verb, but both names say that it is about what to use."""
    for clause, following in pairwise([*clauses, Clause("")]):
        name = re.sub(r"^(?:it(?:'s| is| should be)|the command is) ", "", clause.rest, flags=re.IGNORECASE)
        rival = clause.other or ("" if following.act else following.other)
        if name and _is_choice(name) and (_is_choice(rival) or "sondern" in clause.text):
            clause.act, clause.rest = Act(grammar.verbs.use, name), ""
    return clauses


def _is_choice(name: str) -> bool:
    return vocabulary.is_among("tools", name.removeprefix("./")) or vocabulary.is_among("conventions", name)


def _qualified(directive: Directive, clause: Clause) -> Directive:
    if not clause.rest:
        scope = f"{directive.scope} {clause.scope}".strip()
        return replace(directive, scope=scope, marks=directive.marks | (clause.marks & {"standing"}))
    if directive.grammar.phrase("excepting", "^{}").match(clause.text):
        return replace(directive, marks=directive.marks | {"tangled"})
    if directive.grammar.phrase("explains", "^{}$").match(clause.text):
        return replace(directive, reason=directive.reason or clause.text)
    return replace(directive, marks=directive.marks | {"remainder"})


def _directive(clause: Clause, grammar: Grammar, marks: set[str], scope: str) -> Directive:
    against = _as_act(clause.other, grammar) if clause.other else None
    wanted, unwanted = (None, clause.act) if clause.forbids and clause.act else (clause.act, against)
    scope = f"{scope} {clause.scope}".strip()
    marked = marks | clause.marks | (set() if clause.act else {"fragment"})
    return Directive(grammar.code, wanted, unwanted, clause.subject, scope, marks=frozenset(marked))


def _as_act(text: str, grammar: Grammar) -> Act:
    """What follows "instead of" may have a verb of its own: "calling cargo directly"."""
    first, _, rest = text.partition(" ")
    form = grammar.verbs.forms.get(first.lower())
    if not (form and rest and grammar.whole_words):
        return Act("", text)
    # "Test ids" opens with a noun, but "test the ids" with a verb.
    is_verb = first == grammar.verbs.gerunds.get(form.base, form.base) or _AFTER_VERB.match(rest)
    return Act(form.base, rest) if is_verb else Act("", text)


def _with_verbs(directive: Directive) -> Directive | None:
    if "fragment" in directive.marks:
        return None
    verb = next((act.verb for act in directive.acts if act.verb), "")
    wanted, unwanted = (
        act and act._replace(verb=act.verb or verb) for act in (directive.wanted, directive.unwanted)
    )
    return replace(directive, wanted=wanted, unwanted=unwanted)


def _restored(directive: Directive, prose: Prose) -> Directive:
    grammar = directive.grammar
    marks = set(directive.marks)

    def polished(text: str) -> str:
        # Spanish puts "siempre" behind the verb.
        if text and (found := grammar.phrase("standing", r"^{}\s+").match(text)):
            marks.add("standing")
            text = text[found.end() :]
        return prose.restored(grammar.replaced("polish", text)) if text else ""

    wanted, unwanted = (
        act and act._replace(thing=polished(act.thing)) for act in (directive.wanted, directive.unwanted)
    )
    scope = polished(_impersonal(directive.scope, grammar))
    if grammar.whole_words and scope.partition(" ")[0].istitle():
        scope = scope[0].lower() + scope[1:]
    subject, reason = polished(directive.subject), prose.restored(directive.reason)
    return Directive(directive.language, wanted, unwanted, subject, scope, reason, frozenset(marks))


def _impersonal(scope: str, grammar: Grammar) -> str:
    """ "Before you commit or push" becomes "before committing or pushing"."""
    gerunds = grammar.verbs.gerunds
    if (
        not (found := re.match(r"(.+?) (?:you|we) (\S+)(.*)", scope, re.IGNORECASE))
        or found[2] not in gerunds
    ):
        return scope
    rest = re.sub(r"(?:(?<= and )|(?<= or ))\w+", lambda verb: gerunds.get(verb[0], verb[0]), found[3])
    return f"{found[1]} {gerunds[found[2]]}{rest}"
