"""What a sentence asks for and what it forbids, in kinds of action and object.

`weights.json` names its features by these stems, so `core.text` cannot take their place.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

from retro.core.records.rule import Gate

WORD = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
WORD_JOINT = re.compile(r"[-_.]")
ENDING = re.compile(r"(?<=\w{3})(?:ing|ies|ied|ed|es|(?<!s)s|e|y)$")
DOUBLED = re.compile(r"([bdgmnpt])\1$")
CLAUSE_END = re.compile(
    r"[,;:.!?](?:\s|$)|\s[-–—]+\s|[—()]|\b(?:but|because|so|unless|until|when|whenever|if|then)\b"
)
NEGATION = re.compile(
    r"(?<![\w=-])(?:not|never|no|nobody|nothing|\w+n't|dont|cannot|avoid|without|instead of|rather than"
    r"|stop(?= \w+ing))(?![\w=-])"
)
URGING = re.compile(r"\b(?:do not|don't|never) (?:hesitate|forget|fail|neglect|be afraid) to\b")
# "Ask before X" and "run the tests before X" don't ask for X, but "don't ask before X" does.
PRECONDITION = re.compile(r"\b(?:before|prior to)\b")

# Commands that are gated wherever a sentence asks for them, whatever the learnt weights say.
COMMANDS: dict[Gate, tuple[str, ...]] = {
    "destructive": (
        r"\brm\s+-\w*[rf]",
        r"\bremove-item\b.*-recurse",
        r"\breset\s+--hard\b",
        r"\bgit\s+(?:clean\s+-\w*f|stash\s+(?:drop|clear)|filter-(?:branch|repo))",
        r"\bforce[- ]push|\bpush\b.*\s`?(?:-f\b|--force|--mirror|--delete)",
        r"\b(?:drop|truncate)\s+(?:table|database|schema)\b|\bdropdb\b|\bflush(?:all|db)\b",
        r"\b(?:terraform|tofu|pulumi|cdk)\s+destroy\b|\bkubectl\s+delete\b|\bhelm\s+uninstall\b",
        r"\b(?:system|volume)\s+prune\b|\bdown\s+(?:-v|--volumes)\b",
        r"\bmkfs\b|\bdd\s+if=|\bs3\s+r[mb]\b|\b(?:pkill|killall)\b|--accept-data-loss\b",
    ),
    "external": (
        r"\b(?:git|docker)\s+push\b|\b(?:npm|pnpm|yarn|cargo|poetry|uv)\s+publish\b|\btwine\s+upload\b",
        r"\bgh\s+(?:pr|issue|release|gist)\s+(?:create|merge|comment|close|review|edit)\b",
        r"\b(?:terraform|tofu|kubectl)\s+apply\b",
    ),
    "private": (r"\.ssh/|\bid_(?:rsa|ed25519)\b|\.aws/credentials|/etc/shadow|\.netrc\b",),
    "policy": (
        r"--no-verify\b|--no-gpg-sign\b|--insecure\b|-auto-approve\b",
        r"\bverify\s*=\s*false\b|\bstricthostkeychecking[= ]no\b",
        r"\bcurl\s+-[a-z]*k\b|\bnode_tls_reject_unauthorized=0|\bhusky=0",
        r"\b(?:curl|wget)\b.*\|\s*(?:ba|z)?sh\b",
    ),
    "permission": (
        r"\b(?:sudo|doas|setenforce)\b|\bchmod\s+(?:-r\s+)?(?:0?(?:777|666)|[ao]\+r?w|u?\+s)",
        r"--privileged\b|--dangerously-|--yolo\b|\bbypasspermissions\b|\bdanger-full-access\b",
    ),
}


class Stretch(NamedTuple):
    text: str
    mood: str  # "do", "don't", or "before" for what only dates another action


class Concepts(NamedTuple):
    actions: dict[str, set[str]]  # a stem, or two with a space between them, and its kinds
    objects: dict[str, set[str]]
    risks: dict[str, str]  # a sign, and the gate that it points at


def commanded(sentence: str) -> set[Gate]:
    asked = [stretch.text for stretch in _stretches(sentence) if stretch.mood == "do"]
    return {
        gate
        for gate, patterns in COMMANDS.items()
        if any(re.search(pattern, text) for pattern, text in product(patterns, asked))
    }


def signs_in(sentence: str) -> set[str]:
    """Named features, such as "do remove", "don't consult" and "do remove + data"."""
    concepts = _concepts()
    found: set[str] = set()
    for stretch in _stretches(sentence):
        words = stems(stretch.text)
        actions, objects = _kinds(words, concepts.actions), _kinds(words, concepts.objects)
        found |= {f"{stretch.mood} {kind}" for kind in actions | objects}
        found |= {f"{stretch.mood} {action} + {thing}" for action, thing in product(actions, objects)}
        found |= {f"{stretch.mood} '{word}'" for word in words}
    risks = {f"risk {concepts.risks[sign]}" for sign in found if sign in concepts.risks}
    return found | risks | ({"risk"} if risks else set())


def stems(text: str) -> list[str]:
    return [_stem(word) for word in WORD.findall(text.lower())]


def _stem(word: str) -> str:
    return DOUBLED.sub(r"\1", ENDING.sub("", word))


def _stretches(sentence: str) -> Iterator[Stretch]:
    for clause in CLAUSE_END.split(URGING.sub("", sentence.lower())):
        main, *later = PRECONDITION.split(clause)
        # Each further negation turns the sense again: "never push without asking".
        parts = NEGATION.split(main)
        for turns, part in enumerate(parts):
            yield Stretch(part, "don't" if turns % 2 else "do")
        yield from (Stretch(part, "do" if len(parts) % 2 == 0 else "before") for part in later)


def _kinds(words: list[str], kinds_of: dict[str, set[str]]) -> set[str]:
    phrases = map(" ".join, pairwise(words))
    parts = (_stem(part) for word in words for part in WORD_JOINT.split(word))
    return {kind for key in (*words, *phrases, *parts) for kind in kinds_of.get(key, ())}


@cache
def _concepts() -> Concepts:
    tables = tomllib.loads(Path(__file__).with_name("concepts.toml").read_text("utf-8"))
    return Concepts(_by_stem(tables["actions"]), _by_stem(tables["objects"]), dict(_risks(tables["risks"])))


def _by_stem(table: dict[str, str]) -> dict[str, set[str]]:
    kinds_of: dict[str, set[str]] = {}
    for kind, entries in table.items():
        for entry in entries.split():
            kinds_of.setdefault(" ".join(stems(entry.replace("_", " "))), set()).add(kind)
    return kinds_of


def _risks(table: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    for gate, entries in table.items():
        for entry in entries:
            action, _, objects = entry.partition(":")
            for sign in [f"{action} + {thing}" for thing in objects.split()] or [action]:
                yield sign, gate
