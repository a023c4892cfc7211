"""What "it" and "do that" stand for in an English ban, where the words just before leave no doubt."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from retro.extract.frames.grammar import Grammar

ALIKE_VERBS = {"run": ("run", "use"), "edit": ("edit", "touch", "change", "modify")}
_NEVER_THAT = re.compile(
    r"(?:(?:no+|stop|please|wait)\W+)*(?:never(?: ever)?|(?:don'?t|do not) ever) "
    r"(?P<verb>\w+) (?:that|this|it)(?: command| file)?(?= again| here|[,.!]|$)",
    re.IGNORECASE,
)
_WORD = r"[^\s,.?!]+"
# "The vendor folder is a copy", at the start of a sentence.
_SUBJECT = re.compile(
    rf"(?P<name>{_WORD}(?:[. ]{_WORD}){{0,3}}?) (?:is|are|gets?|takes?|costs?|comes?) ", re.IGNORECASE
)
# "Why did you force-push?", "you edited the lock file again".
_DEED = re.compile(
    rf"\b(?:why (?:did|are|would|do) you|you(?:'re| are)?)(?: just| still| keep)? (?P<verb>[\w-]+)"
    rf"(?P<name>(?:[. ]{_WORD}){{0,7}}?)(?: again)?(?:[,.?!]+(?: |$)|$)",
    re.IGNORECASE,
)
_BAN = r"\b(?P<ban>never(?: ever)?|don't(?: ever)?|do not(?: ever)?|stop) "
_DO_THAT = re.compile(_BAN + r"do(?:ing)? (?:that|this|it)\b(?! (?:yet|now))", re.IGNORECASE)
_BANNED_PRONOUN = re.compile(
    _BAN + r"(?P<verb>edit|modify|touch|change|commit|use|run) (?:it|them|those)\b"
    r"(?=$|[,.!]| (?:by|dir|man|unless))",
    re.IGNORECASE,
)


def resolved(sentences: Sequence[str], grammar: Grammar) -> Iterator[str]:
    for previous, sentence in pairwise(["", *sentences]):
        if found := _DO_THAT.search(sentence):
            yield _with(found, _deed(f"{previous} {sentence[: found.start()]}".strip(), grammar))
        elif found := _BANNED_PRONOUN.search(sentence):
            name = _subject(sentence[: found.start()], grammar) or _subject(previous, grammar)
            yield _with(found, name and f"{found['verb']} {name}")
        else:
            yield sentence


def with_refused(message: str, refused: str) -> str:
    """In answer to a call, a standing "never run that" means the call: `refused` is it, as an imperative."""
    found = _NEVER_THAT.match(message)
    same_verb = found and found["verb"].lower() in ("do", *ALIKE_VERBS.get(refused.partition(" ")[0], ()))
    return f"never {refused}{message[found.end() :]}" if found and refused and same_verb else message


def _with(found: re.Match[str], meant: str) -> str:
    ban = "don't" if found["ban"].lower() == "stop" else found["ban"]
    ahead, behind = found.string[: found.start()], found.string[found.end() :]
    return f"{ahead}{ban} {meant}{behind}" if meant else found.string


def _deed(text: str, grammar: Grammar) -> str:
    """The last thing that `text` says the agent did, as an imperative."""
    deeds = [(grammar.verbs.base_of(found["verb"]), found["name"]) for found in _DEED.finditer(text)]
    return next((verb + name for verb, name in reversed(deeds) if verb), "")


def _subject(text: str, grammar: Grammar) -> str:
    found = _SUBJECT.match(grammar.phrase("filler", r"^(?:{}[, ]*)+").sub("", text))
    return found["name"].replace("The ", "the ") if found else ""
