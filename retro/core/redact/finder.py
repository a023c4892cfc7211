"""Everything private that can be told from the text alone. The guard and redaction share it."""

from retro.core.config.schema import GuardConfig
from retro.core.records.user import User
from retro.core.redact.homes import find_homes
from retro.core.redact.identifiers import Identifiers
from retro.core.redact.match import Match, outermost
from retro.core.redact.patterns import Patterns
from retro.core.redact.prose import find_in_prose
from retro.core.redact.ruleset import find_by_rules
from retro.core.redact.words import Words, without_colour


class Finder:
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
