"""Find what is private in a text, and take it out before the text is shown or sent."""

import re
from functools import cached_property
from typing import Any

from retro.core.config.schema import Config, GuardConfig
from retro.core.records.user import User
from retro.core.redact.homes import find_homes
from retro.core.redact.identifiers import Identifiers
from retro.core.redact.match import Match, outermost
from retro.core.redact.patterns import Patterns, SlowPattern
from retro.core.redact.prose import find_in_prose
from retro.core.redact.randomness import find_tokens, find_unsure
from retro.core.redact.ruleset import find_by_rules
from retro.core.redact.words import Words, without_colour

WITHHELD = "[withheld]"
STAND_INS = {"path": "~", "user": "[user]", "secret": "[secret]", "unsure": "[secret]", "config": "[private]"}
PLACEHOLDER = re.compile(r"\[(?:user|secret|private)\]")
# Taking one thing out can join its neighbours into another, so cleaning repeats.
MAX_PASSES = 5
# An excerpt is cleaned this far past its end, so that the cut leaves no half of a secret.
OVERRUN = 600
WORDS_AT_CUT = 4


class Finder:
    """Everything that can be told from the text alone. The guard and the redactor share it."""

    def __init__(self, config: GuardConfig, user: User) -> None:
        self._user = user
        self._identifiers = Identifiers(config.identifiers)
        self._patterns = Patterns(config.patterns)

    def names(self, text: Words) -> list[Match]:
        """Configured identifiers and patterns, home paths and the user name."""
        plain = without_colour(text.text)
        configured = [*self._identifiers.find(text), *self._patterns.find(plain)]
        return outermost([*configured, *find_homes(plain, self._user)])

    def secrets(self, text: str, all_rules: bool) -> list[Match]:
        """The full rule set is slow to load, so callers say whether the text warrants it."""
        text = without_colour(text)
        by_rules = find_by_rules(text, self._user) if all_rules else ()
        return outermost([*by_rules, *find_in_prose(text)])


class Redactor:
    def __init__(self, config: Config, user: User) -> None:
        self._config = config.guard
        self._user = user._replace(env=dict(user.env))
        self._stalled = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_finder"}

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._config, self._user)

    def clean(self, text: str) -> str:
        """`text` with a placeholder for each private part, or `WITHHELD`."""
        return self._clean(text, quick=False)

    def _clean(self, text: str, quick: bool) -> str:
        if self._stalled:
            return WITHHELD
        try:
            for _ in range(MAX_PASSES):
                if not (matches := self._find(text, quick)):
                    return text
                text = _replace(text, matches)
        except SlowPattern:
            self._stalled = True  # waiting again for each excerpt would add up to a hang
        return WITHHELD

    def excerpt(self, text: str, limit: int = 160) -> str:
        """The start of `text`, cleaned, on one line of at most `limit` characters."""
        text = text.strip()
        head = text[: limit + OVERRUN]
        # Cleaned with its own line breaks first, which a configured pattern may rely on.
        line = " ".join(self._clean(head, quick=True).split())
        if line != head and self._config.patterns:
            line = self._clean(line, quick=True)
        if line == WITHHELD or (head == text and len(line) <= limit):
            return line
        if head != text and len(line) < limit + OVERRUN // 2:
            # Cleaning shrank the text so much that the words at the cut could show.
            line = " ".join(line.split()[:-WORDS_AT_CUT])
        return line[: limit - 1].rstrip() + "…" if line else WITHHELD

    def _find(self, text: str, quick: bool) -> list[Match]:
        """`quick` takes out all that the slow rule set would look at, rather than load it."""
        matches = [*self._finder.names(Words(text)), *self._finder.secrets(text, False), *find_unsure(text)]
        if not matches and (tokens := list(find_tokens(text))):
            matches = tokens if quick else self._finder.secrets(text, True)
        placed = {position for found in PLACEHOLDER.finditer(text) for position in range(*found.span())}
        return [match for match in matches if not placed.issuperset(range(match.start, match.end))]


def _replace(text: str, matches: list[Match]) -> str:
    pieces, position = [], 0
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        if match.start >= position:
            pieces += [text[position : match.start], STAND_INS[match.kind]]
        position = max(position, match.end)
    return "".join([*pieces, text[position:]])
