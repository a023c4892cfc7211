"""A language's file in `extract/languages/`, and which language a message is in.

Under `[grammar]`, a string is a list of regular expressions between commas.

    filler     opens a clause and means nothing: "ok", "please"
    insisting  opens a clause and adds force: "make sure to"
    standing   at either end, says that it holds from now on: "always"
    custom     opens a description of how things are done: "we"
    ban, never open a prohibition; `never` is a standing one
    needless   opens a step that may be left out: "no need to"
    reproach   opens a complaint about what the agent did, which implies a ban: "why did you"
    omission   opens a complaint about what it left undone: "you didn't"
    wish       opens a wish whose verb may be in the past: "I'd rather you"
    trailing   ends a clause and means nothing
    anywhere   a table of the above, for words that stand inside a clause
    passing    anywhere in the sentence, says that it holds for now only
    vague      has no place in a name: pronouns, and the verbs of another clause
    pronouns   what stays vague inside a rule's own subordinate clause
    dangling   cannot end a name
    flaws      anywhere in a finished rule, make it unfit to merge
    bound_places  a verb and a place that belongs to it, which cannot be moved to the front
    definite   an article that points at one particular thing
    reason     opens a reason; `explains` matches a reason with no such word
    settings   a clause that only says where the next one holds: "on Windows"
    reported   shows that what follows is somebody else's words, or an example
    memorise   asks the agent to keep what was just said: "add that to your memory"
    platitudes what nobody needs to be told to avoid: "regressions"
    excepting  opens an exception, which a rule must not lose
    joiners    may join two clauses
    before     opens a condition that puts one step ahead of another
    recurring  marks a condition that comes round again
    adverbs, particles, negative_article   are stepped over to reach a verb or a name

`conditions`, `places`, `leading_places` and `contrasts` are patterns that cut a part out of a clause.
`rewrites` turn an idiom into a plain imperative, `spelling` is applied to the message, `polish` to every
part, and `synonyms` only where the rule would otherwise repeat the person's words. In these, `{choice}`
is any tool or convention of the vocabulary.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from retro.extract.frames.verbs import Verbs
from retro.extract.words import HANGUL

FOLDER = Path(__file__).parent.parent / "languages"
LATIN_LANGUAGES = ("en", "es", "pt", "de")  # English first, since it wins a tie
NOTHING = "(?!)"


@cache
def read_table(name: str) -> dict[str, Any]:
    table = tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
    if "extends" not in table:
        return table
    base = read_table(table["extends"])
    return base | {key: base[key] | own if isinstance(own, dict) else own for key, own in table.items()}


def entries(listed: str) -> list[str]:
    return [entry.strip() for entry in re.split(r",\s|\n", listed) if entry.strip(" ,")]


def any_of(listed: str) -> str:
    """A pattern for any entry of a list. Longer entries are tried first."""
    return "(?:" + ("|".join(sorted(entries(listed), key=len, reverse=True)) or NOTHING) + ")"


class Grammar:
    def __init__(self, code: str) -> None:
        self.code = code
        self.table = read_table(code)
        self.spaced: bool = self.table["spaced"]
        # Where endings attach to words, as in Korean, a phrase need not stop at a space.
        self.whole_words = self.spaced and not self.table.get("attached")
        self._rules: Mapping[str, Any] = self.table["grammar"]
        self._compiled: dict[tuple[str, str], re.Pattern[str]] = {}
        self._pairs: dict[str, list[tuple[re.Pattern[str], str]]] = {}

    @cached_property
    def verbs(self) -> Verbs:
        return Verbs(self.table["verbs"], entries, english=self.code == "en")

    def phrase(self, key: str, where: str = "{}") -> re.Pattern[str]:
        """Any entry of a list, in the place that `{}` has in `where`. `a.b` names a list in a table."""
        if (key, where) not in self._compiled:
            table, _, name = key.rpartition(".")
            pattern = any_of((self._rules.get(table, {}) if table else self._rules).get(name, ""))
            if "{verb}" in pattern:
                pattern = pattern.replace("{verb}", self.verbs.pattern)
            if self.whole_words:
                pattern = rf"(?<![\w'./-]){pattern}(?:(?<!\w)|(?![\w'/-]|\.\w))"
            self._compiled[key, where] = re.compile(where.replace("{}", pattern), re.IGNORECASE)
        return self._compiled[key, where]

    def has(self, key: str, text: str) -> bool:
        return bool(self.phrase(key).search(text))

    def setting(self, key: str, default: str = "") -> str:
        return str(self._rules.get(key, default))

    def patterns(self, key: str) -> Iterable[re.Pattern[str]]:
        return (re.compile(pattern, re.IGNORECASE) for pattern in self._rules.get(key, ()))

    def replaced(self, key: str, text: str) -> str:
        for pattern, replacement in self._replacements(key):
            text = pattern.sub(replacement, text)
        return text

    def _replacements(self, key: str) -> list[tuple[re.Pattern[str], str]]:
        """Compiled once: there are more of them than the `re` module keeps."""
        if key not in self._pairs:
            words = read_table("vocabulary")
            choice = any_of(f"{words['tools']}, {words['conventions']}")
            self._pairs[key] = [
                (re.compile(old.replace("{choice}", choice), re.IGNORECASE), new)
                for old, new in self._rules.get(key, ())
            ]
        return self._pairs[key]


@cache
def grammar_of(code: str) -> Grammar:
    return Grammar(code)


@cache
def _telltales(code: str) -> frozenset[str]:
    common = frozenset(entries(read_table(code)["telltales"]))
    if code == "en" or code not in LATIN_LANGUAGES:
        return common
    # A verb tells its language too, unless English has the word as well: "uses", "generate".
    english = {form + ending for form in grammar_of("en").verbs.forms for ending in ("", "s", "r")}
    return common | (grammar_of(code).verbs.forms.keys() - english)


def language_of(text: str) -> str:
    """By script, else by common words. Any language that retro does not know is read as English."""
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    if re.search(f"[{HANGUL}]", text):
        return "ko"
    if re.search("[\u4e00-\u9fff]", text):
        return "zh" if _telltales("zh-hant").isdisjoint(text) else "zh-hant"
    words = re.findall(r"[\w']+(?:[./]\w+)*", text.lower())  # the "os" of "os.path" is no Portuguese
    return max(LATIN_LANGUAGES, key=lambda code: sum(word in _telltales(code) for word in words))
