"""What can take the place of a rule with nothing lost: merged text, or the lesson itself."""

import re
from itertools import groupby

from retro.confront.words import CODE_SPAN, WORD, contrast, plain, terms, wording

# Where a lesson may stop restating the rule and start adding to it.
JOINT = re.compile(r"(?:[;,]\s+|\s+)(?=(?:and|but|then|because|so that|unless|except)\s)|;\s+")
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
ASIDE = re.compile(r"\([^()]*\)")
PAUSE = re.compile(r"[,;.!?]\s|\s[-–—]+\s|—")
MOST_TERMS_LOST = 3


def repeats_item(sentence: str, item: str) -> bool:
    """Whether the sentence has the item's numbers and code, and nearly all of its words."""
    said, stated = wording(sentence), wording(item)
    in_code = [word for span in stated.code for word in span.split()]
    if not stated.numbers <= said.numbers or not all(word in sentence for word in in_code):
        return False
    return _speaks_of_each_part(sentence, item) and len(stated.terms - said.terms) <= MOST_TERMS_LOST


def _speaks_of_each_part(sentence: str, item: str) -> bool:
    said = wording(sentence).terms
    clauses = PAUSE.split(ASIDE.sub(" ", plain(item)))
    parts = [set(terms(part)) for clause in clauses for part in JOINT.split(clause)]
    return len(parts) == 1 or all(2 * len(part & said) >= len(part) for part in parts)


def makes_one_point(item: str, sentence: str, named: bool = False) -> bool:
    """Whether a contradicting sentence speaks of all that the item says. `named`: a person said it does."""
    if not _speaks_of_each_part(sentence, item):
        return False
    if named:
        return True
    said, stated = wording(sentence), wording(item)
    text = ASIDE.sub(" ", plain(item))
    lost = set(terms(text)) - said.terms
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
    old, new = (WORD.findall(plain(text).casefold()) for text in (rule, sentence))
    remaining = iter(new)
    in_order = (old[:1], old[-1:]) == (new[:1], new[-1:]) and all(word in remaining for word in old)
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
