"""The verbs that a rule may have, in all their forms. A clause with any other verb gives no rule."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Form(NamedTuple):
    base: str
    negated: bool = False


class Verbs:
    def __init__(self, table: Mapping[str, Any], entries: Callable[[str], list[str]], english: bool) -> None:
        self.use: str = table["use"]
        # Verbs that mostly describe the product, that mostly scope one task, and that need no object.
        # After "we", those in `runtime` report a bug more often than a convention.
        self.product, self.local, self.habits, self.runtime = (
            frozenset(entries(table.get(key, ""))) for key in ("product", "local", "habits", "runtime")
        )
        self.light = frozenset(entries(table.get("light", "")))  # their object holds the meaning
        self.forms: dict[str, Form] = {}
        self.negatives: dict[str, str] = {}
        self.gerunds: dict[str, str] = {}
        self.pasts: dict[str, str] = dict(table.get("pasts", {}))  # to their base forms
        doubling = entries(table.get("doubling", ""))
        for base in (*entries(table["regular"]), *doubling, *table.get("irregular", ())):
            self._conjugate(base, table)
            if english:
                root = base + base[-1] if base in doubling else base.removesuffix("e")
                self.gerunds[base] = root + "ing"
                self.pasts[re.sub(r"(?<![aeiou])y$", "i", root) + "ed"] = base
                self.forms[self.gerunds[base]] = Form(base)
        for key, negated in (("irregular", False), ("irregular_negative", True)):
            for base, listed in table.get(key, {}).items():
                self.forms |= dict.fromkeys(entries(listed), Form(base, negated))
        self.pattern = "(?:" + "|".join(map(re.escape, sorted(self.forms, key=len, reverse=True))) + ")"
        self._longest = max(map(len, self.forms))

    def _conjugate(self, base: str, table: Mapping[str, Any]) -> None:
        self.forms[base] = Form(base)
        for form in _inflected(base, table.get("endings", {})):
            self.forms.setdefault(form, Form(base))
        for form in _inflected(base, table.get("negative_endings", {})):
            self.forms.setdefault(form, Form(base, negated=True))
            self.negatives.setdefault(base, form)

    def base_of(self, word: str) -> str:
        """Empty where `word` is no form of a known verb."""
        form = self.forms.get(word.lower())
        return form.base if form else self.pasts.get(word.lower(), "")

    def opening(self, text: str, whole_words: bool) -> tuple[Form, str] | None:
        """The verb that `text` starts with, and the rest."""
        words = text.split()
        # German parts a verb: "führe ... aus".
        if len(words) > 2 and (form := self.forms.get(f"{words[0]} {words[-1]}".lower())):
            return form, " ".join(words[1:-1])
        for size in range(min(len(text), self._longest), 0, -1):
            form = self.forms.get(text[:size].lower())
            if form and (not whole_words or text[size : size + 1] in ("", " ")):
                return form, text[size:].strip()
        return None

    def closing(self, text: str, whole_words: bool) -> tuple[Form, str] | None:
        """The verb that `text` ends with, and the rest."""
        for size in range(min(len(text), self._longest), 0, -1):
            form = self.forms.get(text[-size:])
            if form and (not whole_words or text[:-size][-1:] in ("", " ")):
                return form, text[:-size].strip()
        return None


def _inflected(base: str, endings: Mapping[str, list[str]]) -> list[str]:
    ending = next((ending for ending in endings if base.endswith(ending)), None)
    return [base.removesuffix(ending) + new for new in endings[ending]] if ending else []
