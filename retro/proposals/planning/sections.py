"""The section of a file in which a reader would look for a rule, and the usual topics of sections."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from retro.confront.context import statement
from retro.confront.language import is_english
from retro.confront.load_models import similarity_on_disk
from retro.confront.words import entry_label
from retro.core.markdown.outline import Outline, Section, outline
from retro.core.records.rule import Rule
from retro.core.text import stems
from retro.core.workspace import Workspace
from retro.memory.markers import managed_blocks
from retro.memory.parse import parse_rules

# Each title, with the words that signal it in a rule or a heading.
TOPICS = {
    "Testing": (
        "test tests testing pytest jest vitest unittest nextest fixture mock snapshot coverage assert "
        "assertion e2e flaky playwright cypress"
    ),
    "Git": (
        "git commit commits branch merge rebase push pr prs pull gh glab squash amend review reviewer "
        "changelog coauthor contributing contribution stash worktree"
    ),
    "Code style": (
        "style format formatting formatter fmt lint linter indent indentation tabs comment quotes "
        "semicolons typing annotation prettier eslint ruff clippy mypy convention camelcase"
    ),
    "Commands": (
        "command commands build make compile install setup script cargo gradle cmake docker environment "
        "venv shell tooling npm pnpm yarn bun pip uv"
    ),
    "Dependencies": "dependency dependencies package lockfile npm pnpm yarn pip uv poetry upgrade",
    "Documentation": "doc docs documentation readme docstring markdown prose heading writing spelling",
    "Security": "security secret credential token password auth permission encrypt vulnerability safety",
    "Database": "database db sql migration schema postgres postgresql mysql sqlite",
    "Releases": "release deploy deployment publish production staging",
    "Communication": "communication reply ask explain summary concise tone",
    "Layout": "layout architecture directory folder located",
    "CI": "ci pipeline jenkins circleci",
}
SIGNALS = {title: frozenset(stems(words)) for title, words in TOPICS.items()}
NEW_SECTION = "Conventions"
GENERAL = re.compile(
    r"\b(?:rules|conventions|guidelines|instructions|principles|practices|general|lessons|notes"
    r"|gotchas|pitfalls|standards|preferences|always|do)\b",
    re.IGNORECASE,
)
DESCRIPTIVE = re.compile(
    r"\b(?:overview|about|introduction|contents|examples?|references?|resources|links|licen[cs]e|stack"
    r"|architecture|structure|layout|index|tips|files|directories|components)\b",
    re.IGNORECASE,
)
# Under such a heading or lead-in an item means the opposite of its words.
FORBIDDING = re.compile(
    r"\W*(?:(?:you|what|things|common|patterns|to) ){0,3}"
    r"(?:never|don['’]?ts?|do not|must not|not to do|avoid|forbidden|prohibited|anti-?patterns)"
    r"(?: (?:do|use|these|this|any|of|the|following|actions|patterns|things)){0,5}\W*$",
    re.IGNORECASE,
)
ENTRY = re.compile(r"(?:`[^`]+`|\*\*[^*]+\*\*|\[[^\]]+\]\([^)]+\))\s*(?:[-–—:→(]|$)")
UNSPECIFIC = frozenset(
    stems("key core code coding development project repository agent important common best working")
)
# "Before each commit" would limit a rule that is not about that moment.
CONDITIONAL = re.compile(r"\b(?:before|after|when|if)\b", re.IGNORECASE)
CONVINCING = 0.55
CONVINCING_WITH_MEANING = 1.0
TITLE_WEIGHT = 0.5
RELATED = 0.3  # below this closeness a shared word is a pun: "console logs" and `git log`

Closeness = Callable[[str, Sequence[str]], list[float]]
"""How near in meaning each of several texts is to one sentence, from 0 to 1."""


def topics_of(text: str) -> dict[str, int]:
    """How many words of `text` signal each topic."""
    words = set(stems(text))
    return {title: count for title, signals in SIGNALS.items() if (count := len(words & signals))}


class Candidate(NamedTuple):
    path: tuple[str, ...]
    rules: list[Rule]

    @property
    def title(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def orders(self) -> int:
        """How many of its bullets read as rules, and not as entries of an inventory."""
        bullets = (rule.text for rule in self.rules if rule.kind == "item" and not rule.step)
        return sum(not ENTRY.match(text) for text in bullets)


def closeness_for(ws: Workspace) -> Closeness | None:
    """By the small model, where it is on disk."""
    if (similarity := similarity_on_disk(ws)) is None:
        return None
    return lambda sentence, texts: list(similarity.vectors(texts) @ similarity.vectors([sentence])[0])


def best_section(
    text: str, sentence: str, closeness: Closeness | None = None, before_line: int | None = None
) -> tuple[str, ...]:
    """An existing section on the sentence's subject, else a general one, else a new one."""
    shape = outline(text)
    candidates = _candidates(text, shape, before_line)
    # To a model that knows only English, any two sentences in another script are alike.
    closeness = closeness if sentence.isascii() and len(candidates) > 1 else None
    scored = list(zip(_scores(candidates, sentence, closeness), candidates, strict=True))
    bar = CONVINCING_WITH_MEANING if closeness else CONVINCING
    convincing = [(score, each) for score, each in scored if score >= bar]
    general = [(score + min(each.orders, 10) / 40, each) for score, each in scored if _is_general(each)]
    in_use = [(score, each) for score, each in general if each.orders]
    if choices := convincing or in_use or general or (scored if before_line else []):
        return max(choices, key=lambda pair: pair[0])[1].path
    if scored and not is_english(sentence):
        # A new heading would be in English. With no word in common, the last list of rules takes it.
        return max(reversed(scored), key=lambda pair: (bool(pair[1].orders), pair[0]))[1].path
    if not candidates and managed_blocks(text):
        return (NEW_SECTION,)
    titles = [section for section in shape.sections[1:] if len(section.path) == 1]
    if len(shape.sections) <= 2 and (candidates or not parse_rules(text, "")):
        return candidates[-1].path if candidates else shape.sections[-1].path
    return (*titles[0].path, NEW_SECTION) if len(titles) == 1 and titles[0].level == 1 else (NEW_SECTION,)


def forbids(rule: Rule) -> bool:
    return any(FORBIDDING.match(above) for above in (rule.lead_in, *rule.section[-1:]))


def _candidates(text: str, shape: Outline, before_line: int | None) -> list[Candidate]:
    by_section: dict[tuple[str, ...], list[Rule]] = {}
    for rule in parse_rules(text, ""):
        by_section.setdefault(rule.section, []).append(rule)
    managed = managed_blocks(text)

    def takes_rules(section: Section) -> bool:
        rules = by_section.get(section.path, [])
        if not rules and not GENERAL.search("".join(section.path[-1:])):
            return False
        is_title = section.level == 1 and any(other.path[:-1] == section.path for other in shape.sections)
        if is_title and not rules:
            return False
        late = before_line is not None and section.end_line >= before_line
        is_managed = any(max(section.line, 1) in lines for lines in managed)
        return not (late or is_managed or (rules and all(map(forbids, rules))))

    paths = dict.fromkeys(section.path for section in shape.sections if takes_rules(section))
    return [Candidate(path, by_section.get(path, [])) for path in paths]


def _is_general(candidate: Candidate) -> bool:
    """Whether a rule on any subject can stand there."""
    if len(candidate.path) <= 1 and candidate.orders and not topics_of(candidate.title):
        return not DESCRIPTIVE.search(candidate.title)
    words = stems(GENERAL.sub("", " ".join(candidate.path[1:] or candidate.path)))
    subjects = [word for word in words if word not in UNSPECIFIC and not word.isdigit()]
    is_plain = GENERAL.search(candidate.title) and not subjects
    return bool(is_plain and (candidate.orders or len(candidate.path) > 1 or not candidate.rules))


def _by_meaning(candidates: Sequence[Candidate], sentence: str, closeness: Closeness) -> list[float]:
    """For each section, how near its nearest rule is, and its heading."""
    titles = closeness(sentence, [each.title or "Rules" for each in candidates])
    rules = iter(closeness(sentence, [statement(rule) for each in candidates for rule in each.rules]))
    nearest = [max(islice(rules, len(each.rules)), default=0.0) for each in candidates]
    return [rule + TITLE_WEIGHT * title for rule, title in zip(nearest, titles, strict=True)]


def _scores(candidates: Sequence[Candidate], sentence: str, closeness: Closeness | None) -> list[float]:
    words, topics = set(stems(sentence)), topics_of(sentence)
    stated = [[words.intersection(stems(rule.text)) for rule in each.rules] for each in candidates]
    spread = Counter(word for rules in stated for word in set().union(*rules))
    weight = {word: math.log(1 + (len(candidates) + 1) / (spread[word] + 1)) for word in words}

    def share(others: Iterable[str]) -> float:
        return sum(weight[word] for word in words.intersection(others)) / (sum(weight.values()) or 1)

    def score(candidate: Candidate, shared: list[set[str]], meaning: float) -> float:
        title = [word for word in stems(candidate.title) if word not in UNSPECIFIC]
        # "Test file format" is about tests, so only a heading's first topic counts.
        topic = next((name for word in title for name, signals in SIGNALS.items() if word in signals), "")
        on_topic = topics.get(topic, 0) / max(topics.values(), default=1)
        named = len(words.intersection(title)) / (len(title) or 1) / 4 + share(title)
        near = max(map(share, shared), default=0.0) + share(set().union(*shared))
        describes = DESCRIPTIVE.search(candidate.title) and "Layout" not in topics
        if CONDITIONAL.search(candidate.title) and words.isdisjoint(title):
            return 0.0
        by_words = near + named + 0.6 * on_topic
        fit = meaning if closeness and meaning < RELATED else meaning + by_words
        if entry_label(sentence) and any(entry_label(rule.text) for rule in candidate.rules):
            return fit
        return fit * (1 if candidate.orders else 0.85) * (0.7 if describes else 1)

    meanings = _by_meaning(candidates, sentence, closeness) if closeness else [0.0] * len(candidates)
    return list(map(score, candidates, stated, meanings))
