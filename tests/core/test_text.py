"""Words, stems and sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.core.text import split_sentences, stems, words_of


@pytest.mark.parametrize(
    "forms", ["commit commits Committing", "dependency dependencies", "test tests tested"]
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(set(stems(forms))) == 1


def test_filler_is_left_out_and_unspaced_scripts_give_pairs():
    assert stems("Always use the 迁移文件") == ["迁移", "移文", "文件"]


def test_wrapping_and_emphasis_change_no_word():
    assert words_of("**Never** run\n`make clean`.") == "never run make clean"


def test_no_sentence_ends_inside_code_or_an_abbreviation():
    text = "Run `a. b`, e.g. twice. Then stop!  必须测试。不要推送。"
    assert split_sentences(text) == ["Run `a. b`, e.g. twice.", "Then stop!", "必须测试。", "不要推送。"]


@given(st.text(alphabet="ab .!`*(。)\n"))
def test_sentences_keep_every_character_but_spaces(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())
