from dataclasses import replace

import pytest

from retro.core.records.session import Cost, Evidence
from retro.extract.builtin.outright import typed_lesson
from retro.extract.merge import merge, rank


def heard(sentence, *sessions, **fields):
    lesson = typed_lesson(sentence, [Evidence(session, 1) for session in sessions], source="builtin")
    return replace(lesson, **fields)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use `pnpm`, not `npm`.", "Always use pnpm instead of npm"),
        ("Never commit the `.env` file.", "never commit the .env file"),
    ],
)
def test_two_wordings_become_the_first_with_both_pieces_of_evidence(one, other):
    [lesson] = merge([heard(one, "a"), heard(other, "b")])
    assert (lesson.id, lesson.lesson) == (heard(one).id, one)
    assert [at.session for at in lesson.evidence] == ["a", "b"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use `pnpm`, not `npm`.", "Use `npm`, not `pnpm`."),
        ("Use `pnpm`, not `npm`.", "Use `yarn`, not `npm`."),
        ("Use `npm`.", "Never use `npm`."),
        ("Never run migrations.", "Never add migrations."),
        ("Write it in C++.", "Write it in C#."),
        ("Prefer tabs over spaces.", "Prefer spaces over tabs."),
        ("Run lint before tests.", "Run tests before lint."),
        ("Run lint before committing.", "Run lint after committing."),
        ("Run lint before committing.", "Run lint before pushing."),
        ("Keep source lines under 80 columns.", "Keep source lines under 100 columns."),
        ("请勿添加表情。", "请勿修改生成文件。"),
    ],
)
def test_opposite_or_different_lessons_stay_apart(one, other):
    assert len(merge([heard(one, "a"), heard(other, "b")])) == 2


def test_evidence_seen_again_or_in_a_fork_counts_once_and_so_does_its_cost():
    first = Evidence("a", 4, "record", "2026-01-01T00:00:00Z")
    lesson = heard("Use `pnpm`.", evidence=(first,), cost=Cost(30, 2))
    [merged] = merge([lesson, lesson, replace(lesson, evidence=(replace(first, session="fork"),))])
    assert (merged.evidence, merged.cost) == ((first,), Cost(30, 2))


def test_sessions_outrank_repeats_and_cost_settles_a_tie():
    often = heard("Keep tests fast.", evidence=tuple(Evidence("a", line) for line in range(4)))
    lessons = [heard("Mock no clock.", "a"), heard("Name tests well.", "a", cost=Cost(60)), often]
    lessons.append(heard("Seed the tests.", "a", "b"))
    assert rank(lessons, 10) == lessons[::-1]


def test_a_learning_keeps_a_place_among_weightier_friction():
    friction = [heard(f"Rule {number}.", "a", "b") for number in range(7)]
    learning = heard("Look in `src/`.", "a", learning=True, severity="low")
    ranked = rank([*friction, learning], 5)
    assert (ranked.index(learning), len(ranked)) == (4, 8)


def test_a_typed_sentence_keeps_its_words_and_gets_its_names():
    lesson = typed_lesson("Use  pnpm, not npm.")
    assert (lesson.lesson, lesson.prefer, lesson.avoid) == ("Use pnpm, not npm.", "pnpm", "npm")
    assert typed_lesson("The billing service owns all invoices.").avoid == ""
