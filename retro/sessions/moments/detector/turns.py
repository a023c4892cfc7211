"""Each of the person's messages with what the agent did before and after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro.core.records.session import Event

MESSAGE_CHARACTERS = 700  # the point comes first, and what follows is mostly pasted
CONTEXT_CHARACTERS = 300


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
