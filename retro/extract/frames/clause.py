"""One clause, read as an action that is asked for or forbidden."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from retro.extract.frames.grammar import Grammar
from retro.extract.frames.verbs import Form

MAX_OPENERS = 8
BARE_NAME_WORDS = 3
# Bans come first: "don't" must not be lost to a shorter filler, though "don't forget to" is no ban.
OPENERS = (
    "insisting",
    "standing",
    "never",
    "needless",
    "ban",
    "wish",
    "filler",
    "reproach",
    "omission",
    "custom",
)
ANY_TENSE = frozenset({"wish", "reproach", "omission", "ban"})
_DO_NOT = re.compile(r"\b(?:don't|do not) ", re.IGNORECASE)


class Act(NamedTuple):
    verb: str  # its base form; empty in "..., not npm"
    thing: str


@dataclass
class Clause:
    text: str
    marks: set[str] = field(
        default_factory=set
    )  # names of the grammar's lists, "negated", "described" and "tangled"
    act: Act | None = None
    other: str = ""  # what `act` is set against
    scope: str = ""
    subject: str = ""  # of "X must ...", whose predicate is the act's thing
    rest: str = ""  # what could not be read

    @property
    def forbids(self) -> bool:
        return bool(self.marks & {"ban", "never", "needless", "negated", "reproach"})

    @property
    def empty(self) -> bool:
        return not (self.act or self.other or self.scope or self.rest)


def read_clause(text: str, grammar: Grammar) -> Clause:
    clause = Clause(text)
    rest = _without_marks(text, grammar, clause.marks)
    rest, clause.scope = _cut_scope(rest, grammar)
    if clause.scope and not grammar.whole_words:
        rest = _without_marks(rest, grammar, clause.marks)
    _read_action(_in_present(rest, grammar) if clause.marks & ANY_TENSE else rest, grammar, clause)
    if not clause.act:
        _read_bare_name(clause, grammar)
    elif grammar.phrase("negative_article", "^{}").match(clause.act.thing):
        clause.marks.add("negated")
    return clause


def _in_present(text: str, grammar: Grammar) -> str:
    first, _, others = text.partition(" ")
    return f"{grammar.verbs.base_of(first) or first} {others}".strip()


def _read_action(text: str, grammar: Grammar, clause: Clause) -> None:
    # "Stop adding" is an order, but "adding a cache would help" is not.
    muses = not clause.forbids and text.partition(" ")[0].lower() in grammar.verbs.gerunds.values()
    found = _statement(text, grammar, clause) or (None if muses else _verb(text, grammar))
    if not found:
        clause.rest, clause.other = cut(text, grammar, "contrasts", "other")
        return
    form, rest = found
    if form.negated:
        clause.marks.add("negated")
    # In "don't use npm and never yarn", the second name is no alternative.
    thing, clause.other = (rest, "") if clause.forbids else cut(rest, grammar, "contrasts", "other")
    clause.act = Act(form.base, thing)
    if clause.other and grammar.has("never", rest):
        clause.marks.add("standing")


def _read_bare_name(clause: Clause, grammar: Grammar) -> None:
    """ "No spaces" and "never npm" forbid a name, and leave the verb to the clause beside them."""
    if grammar.code == "en" and re.fullmatch(r"no (?:[\w.-]+ )?[\w.-]+s", clause.text):
        clause.rest, clause.other = "", clause.text.removeprefix("no ")
    is_name = len(clause.rest.split()) <= BARE_NAME_WORDS and not re.match(r"\w+ing ", clause.rest)
    # Behind "don't" stands a verb, even one that retro does not know.
    is_verb = "reproach" in clause.marks or _DO_NOT.search(clause.text)
    if clause.forbids and is_name and not clause.other and not is_verb:
        clause.rest, clause.other = "", clause.rest


def cut(text: str, grammar: Grammar, key: str, group: str) -> tuple[str, str]:
    """`text` without the first match of the grammar's patterns, and that match's `group`."""
    for pattern in grammar.patterns(key):
        if found := pattern.search(text):
            rest = f"{text[: found.start()].strip()} {text[found.end() :].strip()}"
            return rest.strip(), found[group].strip()
    return text, ""


def _cut_scope(text: str, grammar: Grammar) -> tuple[str, str]:
    rest, condition = cut(text, grammar, "conditions", "scope")
    if condition:
        return rest, condition
    rest, place = cut(text, grammar, "leading_places", "scope")
    return rest, grammar.setting("place_format", "{scope}").format(scope=place) if place else ""


def _without_marks(text: str, grammar: Grammar, marks: set[str]) -> str:
    inner: set[str] = set()
    text = _without_inner_marks(_without_ending(text, grammar, marks), grammar, inner)
    for _ in range(MAX_OPENERS):
        text = grammar.replaced("rewrites", text)
        opening = ((key, grammar.phrase(key, r"^{}\s*").match(text)) for key in OPENERS)
        # "We" is an empty match where only the verb's ending says it, and must count once.
        key, found = next(((k, m) for k, m in opening if m and (m[0] or k not in marks)), ("", None))
        if not found:
            break
        # "Don't always", "don't just" and "never stop" do not forbid what follows.
        marks.update({key, "tangled"} if marks & {"ban", "never"} else {key})
        text = text[found.end() :]
    marks |= inner
    return _without_inner_marks(text, grammar, marks)


def _without_ending(text: str, grammar: Grammar, marks: set[str]) -> str:
    for key in ("trailing", "standing", "trailing", "trailing"):
        if found := grammar.phrase(key, r"\s*{}$").search(text):
            marks.add(key)
            text = text[: found.start()]
    return text


def _without_inner_marks(text: str, grammar: Grammar, marks: set[str]) -> str:
    for key in ("standing", "never", "ban", "filler"):
        text, count = grammar.phrase(f"anywhere.{key}", r"{}\s*").subn("", text)
        if count:
            marks.add(key)
    return text.strip()


def _verb(text: str, grammar: Grammar) -> tuple[Form, str] | None:
    adverb = grammar.phrase("adverbs", "^{}").match(text)
    for place in grammar.table["verb_places"]:
        find = grammar.verbs.opening if place == "first" else grammar.verbs.closing
        if found := find(text[adverb.end() :] if adverb else text, grammar.whole_words):
            form, rest = found
            return form._replace(base=(adverb[0] if adverb else "") + form.base), rest
    return None


def _statement(text: str, grammar: Grammar, clause: Clause) -> tuple[Form, str] | None:
    """ "Commit messages should be short" has a subject, though it starts like an imperative."""
    for pattern in grammar.patterns("statements"):
        found = pattern.match(text)
        if found and not re.search(r"\b(?:that|which|to)\b", found["subject"]):
            parts = found.groupdict("")
            clause.subject, predicate = parts["subject"].strip(), parts["predicate"]
            outright = parts.get("always") or parts.get("ban", "").lower() == "never"
            clause.marks.add("standing" if outright else "insisting")
            if parts.get("described"):
                clause.marks.add("described")
                predicate = f"be {predicate}"
            return Form("", bool(parts.get("ban"))), "have" + predicate if predicate[0] == " " else predicate
    return None
