"""The text that replaces a rule when a lesson extends it. Nothing that the rule said is lost."""

import re

from retro.confront.words import CODE_SPAN, plain, wording

# Where a lesson may stop restating the rule and start adding to it.
JOINT = re.compile(r"(?:[;,]\s+|\s+)(?=(?:and|but|then|because|so that|unless|except)\s)|;\s+")
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")


def merge_text(rule_text: str, sentence: str) -> str:
    rule, sentence = rule_text.strip(), sentence.strip()
    if _says_all(sentence, rule) and len(sentence) > len(rule):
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
    """Does the sentence hold the rule word for word, at its start, where nothing can negate or limit it?"""
    kept = rule.removesuffix(".")
    rest = sentence[len(kept) :]
    return sentence.casefold().startswith(kept.casefold()) and not re.match(r"[.\-/]?\w", rest)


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
