from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from retro.core.lessons import ID_PATTERN, as_markdown, new_id, parse_record, render_record
from retro.core.records.proposal import NOT_JUDGED, with_verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson

PIECES = [
    *"#>-*+|`~<![]()\\:'\"\n\t =_@",
    "1.",
    "---",
    "<!--",
    "<b>",
    "no",
    "12:30",
    "é",
    "中",
    "\x85",
    "\x1b",
    "x",
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts)
def test_a_record_reads_back_as_written(text):
    at = Evidence("0012345", 3, text, "2026-01-02T03:04:05Z")
    lesson = replace(typed_lesson("Keep it."), lesson=text, what_happened=text, evidence=(at,))
    read = parse_record(render_record(with_verdict(lesson, NOT_JUDGED)).encode(), "record")
    assert (read.lesson, read.what_happened, read.evidence) == (text, text, (at,))


@given(texts)
def test_text_in_markdown_opens_no_block_html_or_image(text):
    tokens = MarkdownIt().parse(f"- {as_markdown(text)}")
    kinds = {token.type for token in tokens} | {
        child.type for token in tokens for child in token.children or ()
    }
    assert sum(token.type == "list_item_open" for token in tokens) == 1
    assert not kinds & {
        "heading_open",
        "blockquote_open",
        "fence",
        "hr",
        "html_block",
        "html_inline",
        "image",
    }


@given(st.text())
def test_any_sentence_gives_an_id_fit_for_a_branch(text):
    assert ID_PATTERN.fullmatch(new_id(text))


def test_other_files_in_the_folder_are_not_records():
    assert parse_record(b"---\ntitle: Week 1\n---\n# Fractions\n", "lessons/one.md") is None


def test_a_typed_rule_brings_no_text_but_its_own(project):
    sentence = "Use `pnpm`, not `npm`, because the lockfile is pnpm's."
    (lesson,) = project.json("learn", sentence)["lessons"]
    assert lesson["why"] == "the lockfile is pnpm's"
    assert lesson["what_happened"] == lesson["how_to_apply"] == lesson["cost_of_skipping"] == ""
    record = project.git("show", f"{lesson['branch']}:lessons/{lesson['id']}.md")
    assert len(record.splitlines()) <= 15 and sentence in record
    assert not any(filler in record for filler in ('""', "null", "[]", "##", "severity"))


def test_rewording_drops_the_reason_for_the_old_sentence(project):
    (lesson,) = project.json("learn", "Use `pnpm`, not `npm`, because the lockfile is pnpm's.")["lessons"]
    (reworded,) = project.json("edit", lesson["id"], "Sign each release tag.")["lessons"]
    assert reworded["why"] == ""
    assert "lockfile" not in project.git("log", "-p", "--format=%b", f"main..{reworded['branch']}")


def test_a_record_with_every_field_filled_still_opens():
    record = (
        '---\nformat: 1\nid: "keep-0a1b2c"\nlesson: "Keep it."\nwhat_happened: "It was lost."\ncheck: null\n'
        'tag: "NEW"\nsure: false\ntarget: null\ngates: []\nevidence: []\n---\n\n## Why\n\nIt is needed.\n'
    )
    lesson = parse_record(record.encode(), "record")
    assert (lesson.what_happened, lesson.why, lesson.verdict.sure) == ("It was lost.", "It is needed.", False)
