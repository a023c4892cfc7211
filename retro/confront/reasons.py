"""One sentence that says why a verdict is what it is."""

from retro.confront.context import claim
from retro.confront.words import WORD, Contrast, contrast, plain, terms, wording
from retro.core.records.rule import Rule, Verdict

SAME_WORDS = "The same words are already there."
MAY_CONFLICT = "It is close to the rule, and may contradict it."
NOT_ENGLISH = "It is close to the rule, and retro cannot tell whether they agree: it reads only English."
WORDS_QUOTED = 3
NOUNS = {"proposal": "open proposal", "rejection": "rejected proposal", "lesson": "other lesson"}


def reason_for(subject: Rule, verdict: Verdict) -> str:
    if verdict.target is None:
        return "No rule covers it." if verdict.sure else "No rule was found that covers it."
    lesson, rule = claim(subject), claim(verdict.target)
    seen, other = contrast(lesson, rule), f"the {NOUNS.get(verdict.target.origin, 'rule')}"
    if verdict.tag == "CONFLICTS":
        return _conflict(lesson, rule, seen, other)
    if verdict.tag == "EXTENDS":
        code = [f"`{span}`" for span in sorted(seen.new_code)[:WORDS_QUOTED]]
        added = ", ".join(code) or _quoted(subject.text, wording(lesson).terms - wording(rule).terms)
        return (
            f"It is on the same subject as {other}, and adds {'' if code else 'a point on '}{added or 'it'}."
        )
    how = "in much the same words" if seen.lesson_covered > 0.7 else "in other or more general words"
    return f"{other.capitalize()} already says it, {how}."


def _conflict(lesson: str, rule: str, seen: Contrast, other: str) -> str:
    if differing := seen.rivals or seen.numbers:
        ours, theirs = map(_as_written, differing, (lesson, rule))
        return f"It says {ours} where {other} says {theirs}."
    if wanted := _quoted(lesson, seen.opposed & wording(lesson).favoured):
        return f"It asks for what {other} forbids ({wanted})."
    if banned := _quoted(lesson, seen.opposed):
        return f"It forbids what {other} asks for ({banned})."
    return f"Following it would break {other}."


def _as_written(term: str, text: str) -> str:
    return next((word for word in WORD.findall(text) if terms(word) == [term]), term)


def _quoted(text: str, wanted: frozenset[str]) -> str:
    """The first few words of `text` that have one of these terms."""
    words = dict.fromkeys(word for word in WORD.findall(plain(text)) if wanted.intersection(terms(word)))
    return ", ".join(f'"{word}"' for word in list(words)[:WORDS_QUOTED])
