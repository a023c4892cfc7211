"""Rules that repeat another word for word, where no agent would miss the copy."""

from collections import defaultdict
from collections.abc import Iterator

from retro.core.records.rule import Rule
from retro.core.text import split_words
from retro.effect.audit.finding import Finding, Fix, Subject, removal

# A command or a few words turn up wherever they are needed, and that is no fault.
FEWEST_WORDS = 3
# Below the title and its sections, a heading usually says which of several things a rule is about.
GENERAL_HEADINGS = 2


def find_duplicates(subject: Subject) -> Iterator[Finding]:
    copies: dict[tuple[object, ...], list[Rule]] = defaultdict(list)
    topic = Rule("", "", 0, 0)  # the paragraph above a list says what its items are about
    for rule in subject.rules:
        is_under_topic = rule.kind == "item" and (topic.path, topic.section) == (rule.path, rule.section)
        context = rule.lead_in or (topic.text if is_under_topic and len(rule.section) != 1 else "")
        if rule.kind == "sentence":
            topic = rule
        is_whole = rule.kind in ("item", "sentence") and rule.block in ("", rule.text)
        if is_whole and len(split_words(rule.text)) >= FEWEST_WORDS and not rule.step and removal(rule):
            text = " ".join(rule.text.casefold().replace("**", "").split()).rstrip(".")
            copies[text, context, rule.section[GENERAL_HEADINGS:]].append(rule)
    for rules in copies.values():
        kept: list[Rule] = []
        for rule in sorted(rules, key=lambda rule: -len(_readers(subject, rule))):
            original = next((each for each in kept if _covers(subject, each, rule)), None)
            if original is None:
                kept.append(rule)
            else:
                fix = Fix(f"Drop a repeat of: {original.text}", removal(rule))
                yield Finding("duplicate", rule, "The other rule says it already.", original, fix)


def _covers(subject: Subject, original: Rule, copy: Rule) -> bool:
    if original.path == copy.path:
        return True
    readers = _readers(subject, original)
    file = subject.memory.file(copy.path)
    needed_by = {load.agent for load in file.loads} if file else set()
    return original.origin != "personal" and bool(needed_by) and needed_by <= readers


def _readers(subject: Subject, rule: Rule) -> set[str]:
    """The agents that load its file at the start."""
    file = subject.memory.file(rule.path)
    return {load.agent for load in file.loads if load.when == "start"} if file else set()
