"""What the model sees of a turn. Training and judging both call `features`."""

import math
from itertools import pairwise

from retro.sessions.moments.detector.cues import cues, tokens
from retro.sessions.moments.detector.turns import Turn
from retro.sessions.moments.detector.weights import Bag

GRAM_WEIGHT = 4
WORDS_READ = 80
OPENING = 3  # tokens
REPLY_OPENING = 100  # characters
PASTE_MARKS = ("```", "    at ", "error:", "Error:", "FAIL", "⎿", "⏺", "[Image", "http")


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
