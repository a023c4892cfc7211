"""Merged text reads well, and keeps all that the rule said."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.confront.rewording import expands_item, makes_one_point, merge_text


@pytest.mark.parametrize(
    ("rule", "sentence", "merged"),
    [
        ("Keep commits small.", "Keep commits small and signed.", "Keep commits small and signed."),
        ("Use `uv`", "pin its version in CI", "Use `uv`. Pin its version in CI."),
        ("Use a lock file.", "pnpm writes it on install.", "Use a lock file. pnpm writes it on install."),
        (
            "Always run `make test` before you commit.",
            "Run `make test` before committing, and `make lint` too.",
            "Always run `make test` before you commit, and `make lint` too.",
        ),
        (
            "Run the tests before pushing.",
            "Run the tests, because CI is slow.",
            "Run the tests before pushing, because CI is slow.",
        ),
        ("Check with:", "Check on a clean tree.", "Check on a clean tree. Check with:"),
        ("| `make` | Builds |", "Add `-j | tee`.", r"| `make` | Builds. Add `-j \| tee`. |"),
        ("Use `make`", "Use `make`-based scripts in CI.", "Use `make`. Use `make`-based scripts in CI."),
        ("Never skip tests.", "Skip lint, but say so.", "Never skip tests. Skip lint, but say so."),
    ],
)
def test_merges(rule, sentence, merged):
    assert merge_text(rule, sentence) == merged


ITEM = "Run `make check` before each commit, and never skip the slow tests."


@pytest.mark.parametrize(
    ("sentence", "expands"),
    [
        (f"{ITEM} They take a minute.", True),
        (ITEM.replace("commit", "commit or push"), True),
        (ITEM, False),
        (f"In CI: {ITEM}", False),
        (ITEM.replace("never skip", "freely skip"), False),
        (ITEM.replace("make check", "make full verify"), False),
    ],
)
def test_only_an_item_that_is_kept_whole_is_expanded(sentence, expands):
    assert expands_item(sentence, ITEM) == expands


WORDS = st.sampled_from(["run", "never", "`make`", "tests", "and", "before", "small,", "because", "3", "it;"])
SENTENCES = st.lists(WORDS, min_size=1, max_size=7).map(" ".join)


@given(SENTENCES, SENTENCES)
def test_each_word_of_the_rule_stays_in_its_order(rule, sentence):
    merged = iter(re.findall(r"\w+", merge_text(rule, sentence).lower()))
    assert all(word in merged for word in re.findall(r"\w+", rule))


def test_an_item_with_a_choice_that_the_lesson_leaves_open_makes_two_points():
    lesson = "Keep fixtures in the database, not in `data/`."
    assert makes_one_point("Keep fixtures in `data/`.", lesson)
    assert not makes_one_point("Keep fixtures in `data/` or inline.", lesson)
    assert makes_one_point("Keep fixtures in `data/` or inline.", "Never keep fixtures in `data/` or inline.")
