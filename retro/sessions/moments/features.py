"""What the correction detector sees of a message: its words, the cues in `cues.txt`, and the turns around it.

The shipped weights depend on this tokeniser and these features, so train them again after any change.
"""

import math
import re
from bisect import insort
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, count, pairwise, repeat
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from retro.core.records.session import Event

MESSAGE_CHARACTERS = 700  # the point comes first, and what follows is mostly pasted
CONTEXT_CHARACTERS = 300

GRAM_WEIGHT = 4
WORDS_READ = 80
OPENING = 3  # tokens
REPLY_OPENING = 100  # characters
PASTE_MARKS = ("```", "    at ", "error:", "Error:", "FAIL", "⎿", "⏺", "[Image", "http")

_WIDE = re.compile(r"[^\x00-\x7f]+")
# Bytes that are no part of a word become spaces, which is several times faster than a pattern.
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "'_?!" else 32 for b in range(256))

# For a first token: its group as a phrase of its own, and by second token the longer phrases, longest first.
Entry = tuple[list[str], dict[str, list[tuple[list[str], str]]]]


class Turn(NamedTuple):
    text: str
    before: str = ""  # the end of the agent's last prose
    carrier: str = "prompt"
    halted: bool = False  # the person had just interrupted the agent or refused a call
    reply_start: str = ""  # how the agent's answer began
    reply_end: str = ""
    edited_before: bool | None = None  # None where it is not known
    edited_after: bool | None = None
    same_files: bool = False  # the agent went back to files that it had just edited


class _Stretch(NamedTuple):
    """The agent's work between two messages."""

    first_words: str
    last_words: str
    halted: bool
    edited: set[str]


def _stretch(events: Sequence[Event]) -> _Stretch:
    first = last = ""
    halted, edited = False, set()
    for event in events:
        if event.kind == "call":
            halted = event.outcome == "user-rejected"
            if event.action == "edit":
                edited.add(event.path)
        elif event.kind == "assistant":
            first, last, halted = first or event.text, event.text or last, False
        elif event.kind == "interruption":
            halted = True
    return _Stretch(first[:CONTEXT_CHARACTERS], last[-CONTEXT_CHARACTERS:], halted, edited)


def turns(events: Sequence[Event]) -> Iterator[tuple[int, Turn]]:
    """Every message, with its index among the events."""
    places = [index for index, event in enumerate(events) if event.kind == "human"]
    if not places:
        return
    before = _stretch(events[: places[0]])
    for index, end in zip(places, [*places[1:], len(events)], strict=True):
        after, text = _stretch(events[index + 1 : end]), events[index].text[:MESSAGE_CHARACTERS]
        turn = Turn(
            text=text,
            before=before.last_words,
            carrier=events[index].carrier or "prompt",
            halted=before.halted,
            reply_start=after.first_words,
            reply_end=after.last_words,
            edited_before=bool(before.edited),
            edited_after=bool(after.edited) if after.first_words or after.edited else None,
            same_files=not before.edited.isdisjoint(after.edited),
        )
        yield index, turn
        # Two messages in a row answer the same words of the agent's.
        before = after._replace(last_words=after.last_words or before.last_words)


class Bag(NamedTuple):
    """Features of one kind, which all have the same value."""

    kind: bytes
    names: set[str]
    value: float

    def hashes(self) -> Iterator[int]:
        return map(crc32, map(str.encode, self.names), repeat(crc32(self.kind)))


def features(turn: Turn) -> list[Bag]:
    words, reply_end = tokens(turn.text)[:WORDS_READ], tokens(turn.reply_end)
    found = cues(words)
    signals = _wording(turn.text, words, found) | _lead_up(turn, found) | _reply(turn, reply_end)
    grams = {*words, *map(" ".join, pairwise(["^", *words]))}
    return [Bag(b"signal", signals, 1.0), _scaled(b"gram", grams), _scaled(b"reply", set(reply_end))]


def _scaled(kind: bytes, names: set[str]) -> Bag:
    """A long text must not outvote the signals by its length alone."""
    return Bag(kind, names, GRAM_WEIGHT / math.sqrt(len(names) + 4))


def _wording(text: str, words: list[str], found: list[tuple[int, str]]) -> set[str]:
    signals = {"bias", f"length {len(words).bit_length()}"}
    signals |= {f"has {group}" for _, group in found}
    signals |= {f"opens {group}" for at, group in found if at < OPENING}
    signals |= {f"pasted {mark}" for mark in PASTE_MARKS if mark in text}
    if words and words[-1] == "?":
        signals.add("question")
    return signals


def _lead_up(turn: Turn, found: list[tuple[int, str]]) -> set[str]:
    """A "no" that answers the agent's question is not the "no" that follows its work."""
    ending = tokens(turn.before[-160:])
    signals = {f"carrier {turn.carrier}", f"halted {turn.halted}"}
    signals |= {f"before {group}" for _, group in cues(ending) if group in ("offer", "done")}
    asked = "?" in ending[-12:] or "before offer" in signals
    signals.add(f"asked {asked}")
    if found and found[0][0] == 0:
        signals.add(f"asked {asked} {found[0][1]}")
    if turn.edited_before is not None:
        signals.add(f"edited before {turn.edited_before}")
    return signals


def _reply(turn: Turn, ending: list[str]) -> set[str]:
    """An agent that is corrected tends to say so, and to go back to the same files."""
    signals = {f"reply {group}" for _, group in cues(tokens(turn.reply_start[:REPLY_OPENING]))}
    signals |= {f"reply end {group}" for _, group in cues(ending)}
    if turn.edited_after is not None:
        signals.add(f"edited after {turn.edited_after} {turn.same_files}")
    return signals


def tokens(text: str) -> list[str]:
    """Words, `?` and `!`. In Chinese, Japanese and Korean each character is a token."""
    if not text.isascii():
        text = _WIDE.sub(_spaced, text)
    plain = text.lower().encode().translate(_SEPARATORS).decode()
    return plain.replace("?", " ? ").replace("!", " ! ").replace(" '", " ").replace("' ", " ").split()


def _spaced(run: re.Match[str]) -> str:
    return "".join(map(_wide_character, run[0]))


@cache
def _wide_character(character: str) -> str:
    if not character.isalnum():
        return {"’": "'", "？": "?", "！": "!"}.get(character, " ")
    return f" {character} " if "\u2e80" <= character <= "\ud7af" else character


@cache
def _phrases() -> dict[str, Entry]:
    known: dict[str, Entry] = {}
    group = ""
    for line in Path(__file__).with_name("cues.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith("#"):
            for phrase in map(tokens, line.split(",")):
                alone, longer = known.setdefault(phrase[0], ([], {}))
                if len(phrase) == 1:
                    alone.append(group)
                else:
                    insort(longer.setdefault(phrase[1], []), (phrase, group), key=lambda one: -len(one[0]))
    return known


def cues(words: list[str]) -> list[tuple[int, str]]:
    """The position and group of each phrase among `words`."""
    known, found, free = _phrases(), [], 0
    following = [*words[1:], ""]
    for at in compress(count(), map(known.__contains__, words)):
        if at < free:
            continue
        alone, longer = known[words[at]]
        for phrase, group in longer.get(following[at], ()):
            if words[at : at + len(phrase)] == phrase:
                found.append((at, group))
                free = at + len(phrase)
                break
        else:
            if alone:
                found.append((at, alone[0]))
    return found
