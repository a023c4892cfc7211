"""What can take the place of a rule with nothing lost: merged text, or the lesson itself."""

import re
from itertools import groupby

from retro.confront.context import surroundings
from retro.confront.words import CODE_SPAN, WORD, contrast, plain, terms, wording
from retro.core.records.rule import Rule

# Where a lesson may stop restating the rule and start adding to it.
JOINT = re.compile(r"(?:[;,]\s+|\s+)(?=(?:and|but|then|because|so that|unless|except)\s)|;\s+")
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
ASIDE = re.compile(r"\([^()]*\)")
PAUSE = re.compile(r"[,;.!?]\s|\s[-–—]+\s|—")
EXCEPTION = re.compile(r"\s*(?:unless|except)\b")
MOST_TERMS_LOST = 3
COPIED_TERMS = 6  # an item with fewer can turn up by chance inside a rule on something narrower
SHORTEST_ABBREVIATION = 3


def repeats_item(sentence: str, item: str) -> bool:
    """Whether the sentence has the item's numbers and code, and nearly all of its words."""
    said, stated = wording(sentence), wording(item)
    in_code = [word for span in stated.code for word in span.split()]
    if not stated.numbers <= said.numbers or not all(word in sentence for word in in_code):
        return False
    return _speaks_of_each_part(sentence, item) and len(stated.terms - said.terms) <= MOST_TERMS_LOST


def expands_item(sentence: str, item: str) -> bool:
    """Whether the sentence is a long item with more put in: it has every word, in the same order."""
    old, new = _words(item), _words(sentence)
    if len(wording(item).terms) < COPIED_TERMS or len(new) <= len(old):
        return False
    # Words put in front, such as "In tests,", would limit the rule.
    if old[0] != new[0] or not _in_order(old, new):
        return False
    return wording(item).favoured <= wording(sentence).favoured and repeats_item(sentence, item)


def _words(text: str) -> list[str]:
    return WORD.findall(plain(text).casefold())


def _in_order(words: list[str], among: list[str]) -> bool:
    remaining = iter(among)
    return all(word in remaining for word in words)


def swap_command(rule: Rule, sentence: str) -> str:
    """For "Use `X`, not `Y`": the rule's item with X in the place of Y. Empty where that would be a guess.

    The item must make one point, name Y whole, and already say all else that the sentence does.
    """
    choice = _preferred_and_avoided(sentence)
    if choice is None or len(_parts(rule.whole)) > 1:
        return ""
    if not wording(CODE_SPAN.sub(" ", sentence)).terms <= wording(surroundings(rule)).terms | _code_terms(
        sentence
    ):
        return ""
    preferred, avoided = choice
    # "`b -w` instead of `a`" also rules out `a -w`.
    names = {avoided, " ".join([avoided, *preferred.split()[1:]])}
    if rule.kind == "command":
        return preferred if rule.text in names else ""
    spans = [span for span in CODE_SPAN.findall(rule.whole) if avoided in span]
    if len(spans) != 1 or spans[0] not in names or wording(rule.whole).shunned:
        return ""
    return rule.whole.replace(f"`{spans[0]}`", f"`{preferred}`")


def _preferred_and_avoided(sentence: str) -> tuple[str, str] | None:
    """The two code spans of a sentence that asks for one and warns against the other."""
    spans = CODE_SPAN.findall(sentence)
    if len(spans) != 2:
        return None
    # The two may share words, so each stands in the sentence as one word of its own.
    stand_ins = iter(("x1", "x2"))
    said = wording(CODE_SPAN.sub(lambda span: next(stand_ins), sentence))
    if "x1" in said.favoured and "x2" in said.shunned:
        return spans[0], spans[1]
    if "x2" in said.favoured and "x1" in said.shunned:
        return spans[1], spans[0]
    return None


def _code_terms(text: str) -> frozenset[str]:
    return wording(" ".join(CODE_SPAN.findall(text))).terms


def _parts(item: str) -> list[str]:
    clauses = PAUSE.split(ASIDE.sub(" ", plain(item)))
    return [part for clause in clauses for part in JOINT.split(clause)]


def _speaks_of_each_part(sentence: str, item: str) -> bool:
    parts = _parts(item)
    if len(parts) == 1:
        return True
    for part in parts:
        own = set(terms(part))
        said = own - _unsaid(own, sentence)
        # An exception is no point of its own, so it is enough that the sentence touches on it.
        enough = 1 if EXCEPTION.match(part) and contrast(sentence, item).opposed else len(own) / 2
        if len(said) < enough:
            return False
    return True


def _unsaid(stated: set[str], sentence: str) -> set[str]:
    """The terms that the sentence lacks. It may spell out one that is cut short, such as "deps"."""
    said = wording(sentence).terms
    lacking = set()
    for term in stated - said:
        may_be_short = term.isalpha() and len(term) >= SHORTEST_ABBREVIATION
        if not (may_be_short and any(word.isalpha() and word.startswith(term) for word in said)):
            lacking.add(term)
    return lacking


def makes_one_point(item: str, sentence: str, named: bool = False) -> bool:
    """Whether a contradicting sentence speaks of all that the item says. `named`: a person said it does."""
    if not _speaks_of_each_part(sentence, item):
        return False
    if named:
        return True
    text = ASIDE.sub(" ", plain(item))
    # A lesson that rules out one choice leaves the other one true.
    choices = [set(terms(choice)) for choice in text.split(" or ")[1:]]
    if any(choice and _unsaid(choice, sentence) == choice for choice in choices):
        return False
    said, stated = wording(sentence), wording(item)
    lost = _unsaid(set(terms(text)), sentence)
    if len(lost) > MOST_TERMS_LOST or len(stated.terms - said.terms) > 2 * MOST_TERMS_LOST:
        return False
    loses_code = any(span not in sentence for span in wording(text).code)
    if loses_code and not (said.code and 2 * len(lost) <= len(stated.terms)):
        return False
    # "CRLF on Windows" against "LF on Linux": with two changes, both may be true.
    is_lost = [not lost.isdisjoint(terms(word)) for word in text.split()]
    changes = sum(changed for changed, _ in groupby(is_lost))
    return changes <= 1 or bool(contrast(sentence, item).opposed)


def merge_text(rule_text: str, sentence: str) -> str:
    rule, sentence = rule_text.strip(), sentence.strip()
    if len(sentence) > len(rule) and (_says_all(sentence, rule) or _only_inserts(sentence, rule)):
        return sentence
    if rule.startswith("|") and rule.endswith("|"):
        escaped = sentence.replace("|", r"\|")
        return f"{_closed(rule[:-1].rstrip())} {_closed(escaped)} |"
    if rule.rstrip("*_").endswith(":"):
        return f"{_closed(sentence)} {rule}"  # the rule still has to introduce what follows it
    if addition := _addition(rule, sentence):
        return _closed(rule.removesuffix(".") + addition)
    return f"{_closed(rule)} {_closed(_capitalised(sentence))}"


def _says_all(sentence: str, rule: str) -> bool:
    """Whether the sentence is the rule word for word, followed by a clause or sentence of its own."""
    kept = rule.removesuffix(".")
    rest = sentence[len(kept) :]
    return sentence.casefold().startswith(kept.casefold()) and bool(JOINT.match(rest) or PAUSE.match(rest))


def _only_inserts(sentence: str, rule: str) -> bool:
    """Whether the sentence is the rule with a few words put in, and the same things asked for and banned."""
    old, new = _words(rule), _words(sentence)
    in_order = (old[:1], old[-1:]) == (new[:1], new[-1:]) and _in_order(old, new)
    return in_order and len(new) <= 1.5 * len(old) and not contrast(sentence, rule).differs


def _addition(rule: str, sentence: str) -> str:
    """The sentence's last clause with its joint, where all before it only restates a one-clause rule."""
    if re.search(r"[;:.!?]\s|[!?]$", CODE_SPAN.sub("code", rule)) or JOINT.search(rule):
        return ""
    masked = CODE_SPAN.sub(lambda span: "x" * len(span[0]), sentence)
    joint = JOINT.search(masked)
    if not joint:
        return ""
    start, said = wording(sentence[: joint.start()]), wording(plain(rule))
    restates = start.terms and start.favoured <= said.favoured and start.shunned == said.shunned
    return sentence[joint.start() :] if restates and start.code <= said.code else ""


def _closed(text: str) -> str:
    return text if text.rstrip("*_)\"'").endswith(SENTENCE_ENDS) else text.rstrip(",;") + "."


def _capitalised(sentence: str) -> str:
    first = sentence.partition(" ")[0]
    is_name = not first.isalpha() or not first.islower() or bool(wording(first).roles)
    return sentence if is_name else sentence[0].upper() + sentence[1:]
