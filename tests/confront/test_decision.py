"""The verdict that follows from given findings. No model runs."""

import math

import pytest

from retro.confront.decision import Findings, Match, decide, may_replace
from retro.confront.question import as_rule
from retro.core.records.rule import Rule

RULE = Rule("Lint with flake8.", "AGENTS.md", 3, 3)
OTHER = Rule("Keep flake8 quiet.", "AGENTS.md", 9, 9)


def match(rule, new, extends, conflicts, redundant, relevance=15):
    return Match(rule, relevance, [math.log(share / new) for share in (extends, conflicts, redundant)])


def decided(sentence, *matches, **found):
    return decide(Findings(as_rule(sentence), closest=[RULE, OTHER], matches=matches, **found))


def test_a_rival_tool_does_not_overrule_the_model():
    verdict = decided("Lint with pylint.", match(RULE, 90, 4, 3, 3))
    assert (verdict.tag, verdict.sure, verdict.closest) == ("NEW", True, ())


@pytest.mark.parametrize(("relevance", "tag"), [(15, "CONFLICTS"), (7, "NEW")])
def test_some_chance_of_a_conflict_with_a_close_rule_is_an_unsure_conflict(relevance, tag):
    verdict = decided("Lint before pushing.", match(RULE, 60, 10, 25, 5, relevance))
    assert (verdict.tag, verdict.sure, verdict.closest) == (tag, False, (RULE, OTHER))


def test_a_conflict_names_the_other_rules_that_clash():
    verdict = decided("Do not lint.", match(RULE, 1, 1, 97, 1), suspects=[match(OTHER, 5, 1, 93, 1)])
    assert (verdict.target, verdict.also) == (RULE, (OTHER,))


@pytest.mark.parametrize(
    ("sentence", "unaided", "replaces"),
    [
        ("Lint with pylint.", 95, True),
        ("Lint with pylint.", 80, False),
        ("Use pylint, not flake8.", 80, True),
    ],
)
def test_a_deletion_needs_more_than_the_list_of_rivals(sentence, unaided, replaces):
    found = match(RULE, 1, 1, 97, 1)._replace(unaided=match(RULE, 98 - unaided, 1, unaided, 1).odds)
    assert may_replace(sentence, decided(sentence, found)) == replaces


@pytest.mark.parametrize(("entailed", "replaces"), [(95, True), (40, False)])
def test_a_lesson_takes_the_place_of_a_rule_only_if_it_says_all_of_it(entailed, replaces):
    sentence = "Lint changed files with flake8."
    turned = match(RULE, 98 - entailed, 1, 1, entailed)
    verdict = decided(sentence, match(RULE, 1, 3, 1, 95), turned=turned, typed=True)
    assert (verdict.tag, verdict.sure, verdict.merged) == ("EXTENDS", replaces, sentence * replaces)


def test_a_typed_lesson_that_adds_nothing_stays_redundant():
    verdict = decided("Always use flake8 for linting.", match(RULE, 1, 3, 1, 95), typed=True)
    assert (verdict.tag, verdict.sure, verdict.target) == ("REDUNDANT", True, RULE)


LONG = Rule("Never rename released database columns or shared tables.", "AGENTS.md", 5, 5)
EXPANDED = "Never rename released database columns, indexes or shared tables. Add new ones."


@pytest.mark.parametrize("shares", [(60, 20, 10, 10), (30, 30, 25, 15), (5, 5, 5, 85)])
def test_a_long_item_with_words_put_in_takes_its_place_however_unsure_the_model_is(shares):
    verdict = decided(EXPANDED, match(LONG, *shares))
    assert (verdict.tag, verdict.sure, verdict.target, verdict.merged) == ("EXTENDS", True, LONG, EXPANDED)


def test_an_expanded_item_that_may_clash_with_another_is_left_unsure():
    verdict = decided(EXPANDED, match(LONG, 40, 40, 10, 10), suspects=[match(OTHER, 30, 5, 60, 5)])
    assert (verdict.tag, verdict.sure, verdict.target) == ("CONFLICTS", False, OTHER)


def test_a_close_rule_in_another_language_may_be_the_opposite():
    rule = Rule("Всегда изменяйте миграции.", "AGENTS.md", 1, 1)
    verdict = decide(Findings(as_rule("Никогда не изменяйте миграции."), closest=[rule]))
    assert (verdict.tag, verdict.sure) == ("CONFLICTS", False)


ENTRY = Rule("`idle` - waits for a turn", "AGENTS.md", 7, 7)


@pytest.mark.parametrize(
    ("sentence", "merged"),
    [("`idle-open` - waits for a turn after a commit", False), ("`idle-open` - waits for a turn", True)],
)
def test_another_entry_of_a_list_never_takes_an_entrys_place_unless_it_only_renames_it(sentence, merged):
    verdict = decided(sentence, match(ENTRY, 5, 90, 2, 3), turned=match(ENTRY, 3, 1, 1, 95))
    assert (verdict.tag, verdict.sure, bool(verdict.merged)) == ("EXTENDS", merged, merged)


@pytest.mark.parametrize(
    ("sentence", "conflicts", "tag"),
    [("`busy` - works", 30, "NEW"), ("`busy` - works", 60, "CONFLICTS"), ("`idle` - works", 30, "CONFLICTS")],
)
def test_another_entry_of_a_list_clashes_only_where_that_is_likely(sentence, conflicts, tag):
    assert decided(sentence, match(ENTRY, 90 - conflicts, 5, conflicts, 5)).tag == tag
