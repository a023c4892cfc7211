"""The rules that turn what was found about a lesson into its verdict. They are all in this module.

`decide` is the local judge's one decision: searching and reading only fill in its `Findings`. Where an agent
or the person picks the tag instead, `agent_verdict` and `chosen_verdict` record their choice.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.confront.context import claim, says_something, surroundings
from retro.confront.language import is_english
from retro.confront.reasons import MAY_CONFLICT, NOT_ENGLISH, SAME_WORDS
from retro.confront.rewording import expands_item, merge_text, repeats_item
from retro.confront.scope import names_another_folder
from retro.confront.words import are_separate_entries, contrast, wording
from retro.core.lessons import one_line
from retro.core.records.rule import Rule, Tag, Verdict

TAGS: tuple[Tag, ...] = ("NEW", "EXTENDS", "CONFLICTS", "REDUNDANT")

SURE = 0.75
SETTLED = 0.8  # with a tag this likely from the best rule, the others are not read
# A wrong REDUNDANT loses a lesson, so it has to be this many times as likely as each other tag.
REDUNDANT_MARGINS: dict[Tag, float] = {"NEW": 3, "EXTENDS": 2, "CONFLICTS": 3}
CHANGED_MARGIN = 8  # the same, where the lesson names another number or tool than the rule
# A missed conflict leaves a file contradicting itself, while a false alarm costs one key in review.
POSSIBLE_CONFLICT = 0.2
CLOSE_RELEVANCE = 10.0
LIKELY_CONFLICT = 0.5  # for a rule that search ranks lower, or another entry of a list
SURE_TO_DELETE = 0.9
FOREIGN_SHARE = 0.25  # with this much of the shortlist in another language, NEW is a guess

# With no model: shares of one side's terms that the other side has too.
SAME_SUBJECT = 0.5
SAME_WORDING = 0.9

# Two rules of one memory, which nobody asked about.
SURE_CONFLICT = 0.85
AGREEING_CONFLICT = 0.3
SURE_DUPLICATE = 0.9

# An agent only says whether it is sure.
SURE_SCORE, UNSURE_SCORE = 0.95, 0.5
LONGEST_REASON = 300


class Match(NamedTuple):
    """A rule that the model has read beside the lesson."""

    rule: Rule
    relevance: float  # as search ranked it
    odds: Sequence[float]  # the log-odds against NEW of EXTENDS, CONFLICTS and REDUNDANT
    unaided: Sequence[float] = ()  # the same without the list of rival tools, where that applied

    def chance(self, tag: Tag) -> float:
        """Of this tag, were this rule the only one."""
        return chances([self])[tag]


class Findings(NamedTuple):
    lesson: Rule
    has_rules: bool = True  # whether memory has any rule to compare it with
    copy: Rule | None = None  # a rule in the very same words
    closest: Sequence[Rule] = ()  # best first
    matches: Sequence[Match] = ()  # empty where no model could read the lesson
    suspects: Sequence[Match] = ()  # further rules, read only to find conflicts
    foreign: Sequence[bool] = ()  # for each rule that search found, whether it is in another language
    turned: Match | None = None  # the target's whole item, read as if it were the lesson
    typed: bool = False  # the person wrote the lesson, with `learn`


def decide(found: Findings) -> Verdict:
    if found.copy:
        return Verdict("REDUNDANT", True, 1.0, found.copy, reason=SAME_WORDS)
    if not found.has_rules:
        return Verdict("NEW", True, 1.0)
    verdict = _by_model(found) if found.matches else _by_words(found)
    if verdict.target and names_another_folder(found.lesson.text, verdict.target):
        verdict = replace(verdict, sure=False)
    if not verdict.sure:
        verdict = replace(verdict, closest=tuple(found.closest))
    return _keep_typed(found.lesson.text, verdict) if found.typed else verdict


def agent_verdict(tag: Tag, sure: bool, target: Rule | None, reason: str) -> Verdict:
    score = SURE_SCORE if sure else UNSURE_SCORE
    return Verdict(tag, sure, score, target, reason=one_line(reason)[:LONGEST_REASON])


def chosen_verdict(sentence: str, tag: Tag, rule: Rule | None, overruled: Verdict) -> Verdict:
    """The person's own choice of tag and rule. It keeps the gates of the verdict that it overrules."""
    gates = tuple(gate for gate in overruled.gates if gate != "conflict")
    chosen = Verdict(tag, sure=True, score=1.0, reason="Chosen by the reviewer.", gates=gates, overruled=True)
    if tag == "NEW" or rule is None:
        return chosen
    chosen = replace(chosen, target=rule, also=overruled.also if overruled.target == rule else ())
    if tag == "EXTENDS":
        return replace(chosen, merged=merge_text(rule.whole, sentence))
    return replace(chosen, gates=("conflict", *gates)) if tag == "CONFLICTS" else chosen


def may_replace(sentence: str, verdict: Verdict) -> bool:
    """Whether a conflict is sure enough to delete its rule.

    The model takes two things that can both be done, such as checking two kinds of file, for a mild conflict.
    So a lesson that does not itself rule out what the rule asks for has a higher bar.
    """
    if not verdict.sure or not verdict.target:
        return False
    if verdict.score >= SURE_TO_DELETE or expands_item(sentence, verdict.target.whole):
        return True
    return bool(contrast(sentence, verdict.target.text).opposed)


def decide_pair(later: Match, earlier: Match) -> tuple[Rule, Verdict] | None:
    """Of two rules in one memory, each read as a lesson beside the other: the one at fault, if that is sure.

    `later` holds the odds of the later rule, and names the earlier one; `earlier` is the other way round.
    """
    low, high = sorted(match.chance("CONFLICTS") for match in (later, earlier))
    if high >= SURE_CONFLICT and low >= AGREEING_CONFLICT:
        return earlier.rule, Verdict("CONFLICTS", True, high, later.rule)
    if contrast(later.rule.text, earlier.rule.text).numbers:
        return None
    for rule, match in ((earlier.rule, later), (later.rule, earlier)):
        if match.chance("REDUNDANT") >= SURE_DUPLICATE and says_something(rule):
            return rule, Verdict("REDUNDANT", True, match.chance("REDUNDANT"), match.rule)
    return None


def chances(matches: Sequence[Match]) -> dict[Tag, float]:
    weights = [1.0, *(sum(math.exp(match.odds[index]) for match in matches) for index in range(3))]
    return {tag: weight / sum(weights) for tag, weight in zip(TAGS, weights, strict=True)}


def is_settled(matches: Sequence[Match]) -> bool:
    """Whether to stop reading. NEW is never settled, since the next rule may cover the lesson."""
    return any(chance >= SETTLED for tag, chance in chances(matches).items() if tag != "NEW")


def _keep_typed(sentence: str, verdict: Verdict) -> Verdict:
    """What the person typed is dropped as REDUNDANT only if it has no word or name that the rule lacks."""
    rule = verdict.target
    if verdict.tag != "REDUNDANT" or rule is None:
        return verdict
    if wording(sentence).terms <= wording(surroundings(rule)).terms:
        return verdict
    reason = "It says much the same as the rule, but not only that."
    if verdict.merged:
        return replace(verdict, tag="EXTENDS", reason=reason)
    return replace(verdict, tag="EXTENDS", sure=False, reason=reason, closest=verdict.closest or (rule,))


def _by_model(found: Findings) -> Verdict:
    verdict = _likeliest(found.lesson, found.matches)
    if expanded := _as_expansion(found, verdict):
        verdict = expanded
    elif verdict.tag == "CONFLICTS":
        verdict = _with_other_conflicts(verdict, found)
    elif suspects := _possible_conflicts(verdict, found):
        best = suspects[0]
        others = tuple(match.rule for match in suspects[1:])
        return Verdict("CONFLICTS", False, best.chance("CONFLICTS"), best.rule, others, MAY_CONFLICT)
    elif _is_separate_entry(found, verdict.target):
        verdict = replace(verdict, sure=verdict.sure and verdict.tag != "EXTENDS")
    elif _restates(found, verdict):
        verdict = replace(verdict, sure=True, merged=found.lesson.text)
    many_foreign = sum(found.foreign) >= FOREIGN_SHARE * len(found.foreign) > 0
    if any(found.foreign[:1]) or (verdict.tag == "NEW" and many_foreign):
        return replace(verdict, sure=False)
    return verdict


def _as_expansion(found: Findings, verdict: Verdict) -> Verdict | None:
    """A lesson that is a whole item with more words put in is the next version of that item.

    The model reads single sentences, so it is often unsure of such a lesson. Yet nothing is lost when the
    lesson takes the item's place, unless it clashes with another item too.
    """
    sentence = found.lesson.text
    items = (match.rule for match in found.matches if match.rule.kind in ("item", "sentence"))
    rule = next((rule for rule in items if expands_item(sentence, rule.whole)), None)
    if rule is None:
        return None
    unsure = replace(verdict, sure=False)
    clashing = [match.rule for match in _possible_conflicts(unsure, found)]
    if any(other.whole != rule.whole for other in clashing):
        return None
    if verdict.tag == "CONFLICTS":
        return replace(verdict, sure=True, target=rule)
    return Verdict("EXTENDS", True, verdict.score, rule, merged=sentence)


def _likeliest(lesson: Rule, matches: Sequence[Match]) -> Verdict:
    likely = chances(matches)
    # Another number or tool may be the same rule in other terms, or a change to it.
    seen = contrast(claim(lesson), claim(_best(matches, "REDUNDANT").rule))
    changed = bool(seen.numbers or seen.rivals)
    is_repeat = all(
        likely["REDUNDANT"] > likely[tag] * (CHANGED_MARGIN if changed else margin)
        for tag, margin in REDUNDANT_MARGINS.items()
    )
    tag: Tag = "REDUNDANT" if is_repeat else max(REDUNDANT_MARGINS, key=likely.__getitem__)
    sure = likely[tag] >= SURE and not (is_repeat and changed)
    return Verdict(tag, sure, likely[tag], None if tag == "NEW" else _best(matches, tag).rule)


def _best(matches: Sequence[Match], tag: Tag) -> Match:
    return max(matches, key=lambda match: match.odds[TAGS.index(tag) - 1])


def _with_other_conflicts(verdict: Verdict, found: Findings) -> Verdict:
    """The score is what the model finds without the list of rival tools, where that is less."""
    best = _best(found.matches, "CONFLICTS")
    others = [match for match in (*found.matches, *found.suspects) if match is not best]
    unaided = best._replace(odds=best.unaided or best.odds).chance("CONFLICTS")
    also = tuple(match.rule for match in others if match.chance("CONFLICTS") >= LIKELY_CONFLICT)
    return replace(verdict, score=min(verdict.score, unaided), also=also)


def _possible_conflicts(verdict: Verdict, found: Findings) -> list[Match]:
    if verdict.sure:
        return []
    suspects = []
    for match in (*found.matches, *found.suspects):
        is_close = match.relevance >= CLOSE_RELEVANCE and not _is_separate_entry(found, match.rule)
        least = POSSIBLE_CONFLICT if is_close else LIKELY_CONFLICT
        if match.chance("CONFLICTS") >= least:
            suspects.append(match)
    return sorted(suspects, key=lambda match: -match.chance("CONFLICTS"))


def _is_separate_entry(found: Findings, rule: Rule | None) -> bool:
    """Such a lesson stands beside the rule: it is neither merged into it nor put in its place."""
    return rule is not None and are_separate_entries(found.lesson.text, rule.whole)


def _restates(found: Findings, verdict: Verdict) -> bool:
    """Whether the lesson says all that the target's item says, and so can take its place."""
    if not found.turned or not verdict.target or found.turned.chance("REDUNDANT") < SURE:
        return False
    sentence, item = found.lesson.text, verdict.target.whole
    return repeats_item(sentence, item) and not contrast(sentence, item).rivals


def _by_words(found: Findings) -> Verdict:
    """Words miss paraphrases and implied conflicts, so no verdict here is sure."""
    if not found.closest:
        return Verdict("NEW", sure=False)
    lesson, rule = claim(found.lesson), found.closest[0]
    seen = contrast(lesson, claim(rule))
    overlap = max(seen.lesson_covered, seen.rule_covered)
    if not is_english(lesson):
        # The one word that differs may be "not".
        return Verdict("CONFLICTS", False, overlap / 2, rule, reason=NOT_ENGLISH)
    tag: Tag
    if seen.rivals or (seen.differs and overlap >= SAME_SUBJECT):
        tag = "CONFLICTS"
    elif seen.lesson_covered >= SAME_WORDING and not seen.new_code:
        tag = "REDUNDANT"
    elif overlap >= SAME_SUBJECT:
        tag = "EXTENDS"
    else:
        return Verdict("NEW", sure=False)
    return Verdict(tag, False, overlap / 2, rule)
