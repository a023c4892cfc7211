"""Memory files become rules with their exact place, however they were saved."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.core.markdown.frontmatter import front_matter, list_of
from retro.core.markdown.outline import HIDDEN, hide_comments
from retro.memory.parse import locate_rules, parse_rules

SAMPLE = """\
---
description: Use when: anything
globs: *.py, src/*.{ts,tsx}
---
# Guide

Keep commits small. Squash fixups, e.g. typos,
before review.

## Tests

Follow these steps:

1. Run `make test. now` first.
   - Only on Linux.
2. [ ] Push.  <!-- Never push. -->

<!--
- Use tabs.
-->

| Task | Command |
|---|---|
| Lint | `make lint` |

```sh
# Build it
make build \\
  --fast
```
"""
FRAGMENTS = [
    *("# ", "## ", "- ", "* ", "1. ", "> ", "    ", "\t", "\n", "\n\n", "\r\n", "\r", "```", "~~~", "---"),
    *("| a b |", "|---|", "<!--", "-->", "<b>", "`", "**", "(", ")", "[x] ", "\\", "@a.md", ". ", ": ", "。"),
    *("Use it", "word", "é", "\ufeff", "\0", "\x0c", "\u2028", "\xa0", "k: v"),
]


def summary(text):
    return [(rule.line, rule.end_line, rule.kind, rule.text) for rule in parse_rules(text, "AGENTS.md")]


def test_each_kind_of_rule_has_its_lines():
    assert summary(SAMPLE) == [
        (7, 7, "sentence", "Keep commits small."),
        (7, 8, "sentence", "Squash fixups, e.g. typos, before review."),
        (14, 14, "item", "Run `make test. now` first."),
        (15, 15, "item", "Only on Linux."),
        (16, 16, "item", "Push."),
        (24, 24, "row", "Lint | `make lint`"),
        (28, 29, "command", "make build --fast"),
    ]


def test_a_rule_knows_what_stands_above_it():
    rules = {rule.line: rule for rule in parse_rules(SAMPLE, "AGENTS.md")}
    assert (rules[14].section, rules[14].lead_in, rules[14].step) == (
        ("Guide", "Tests"),
        "Follow these steps:",
        1,
    )
    assert rules[15].lead_in == "Run `make test. now` first."
    assert (rules[24].lead_in, rules[28].lead_in) == ("Task | Command", "Build it")
    assert rules[7].block == "Keep commits small. Squash fixups, e.g. typos, before review."


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n"),
        "\ufeff" + SAMPLE,
        SAMPLE.rstrip("\n"),
        SAMPLE.replace("   - ", "\t*\t"),
        SAMPLE.replace("1. ", "1) ").replace("2. ", "2) "),
    ],
)
def test_the_way_a_file_was_saved_makes_no_difference(saved):
    assert summary(saved) == summary(SAMPLE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<rules>\n- Use tabs.\n</rules>\n", ["Use tabs."]),
        ("Write `<!-- id -->` above it.\n", ["Write `<!-- id -->` above it."]),
        ("- <!-- id --> Use tabs.\n", ["Use tabs."]),
        ("@AGENTS.md\n", []),
        ("---\nUse tabs.\n\n---\n", ["Use tabs."]),
        ("> Use tabs. Never\n> spaces.\n", ["Use tabs.", "Never spaces."]),
        ("- **Tests.** Run them all.\n", ["**Tests.** Run them all."]),
        ("Read it (see v1.2. It helps) first.\n", ["Read it (see v1.2. It helps) first."]),
        ("使用制表符。不要提交密钥。\n", ["使用制表符。", "不要提交密钥。"]),
        ("## Never push to main\n", ["Never push to main"]),
    ],
)
def test_what_counts_as_a_rule(text, expected):
    assert [rule.text for rule in parse_rules(text, "AGENTS.md")] == expected


def test_front_matter_that_is_not_yaml_is_read_as_typed():
    fields = front_matter(SAMPLE)
    assert fields["description"] == "Use when: anything"
    assert list_of(fields["globs"]) == ("*.py", "src/*.{ts,tsx}")


def test_one_bad_key_spoils_no_other():
    fields = front_matter("---\nhint: [a] [b]\npaths:\n  - 'src/**'\n  - lib\n---\n")
    assert list_of(fields["paths"]) == ("src/**", "lib")


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=120).map("".join))
def test_any_text_gives_rules_that_are_where_they_say(text):
    front_matter(text)
    for found in locate_rules(text):
        source = hide_comments(text)[found.start : found.end].replace(HIDDEN, " ").replace("\0", " ")
        assert found.rule.line == text.count("\n", 0, found.start) + 1
        assert found.rule.end_line == text.count("\n", 0, found.end) + 1
        assert all(word in source for word in found.rule.text.split())


def test_every_labelled_target_in_real_memory_lies_in_a_rule(shared):
    data = shared("confront")
    cases = [json.loads(line) for line in (data / "cases.jsonl").read_text("utf-8").splitlines()]

    def is_covered(case, target):
        text = (data / "sets" / case["set"] / target["path"]).read_text("utf-8")
        return any(rule.line <= target["line"] <= rule.end_line for rule in parse_rules(text, ""))

    missed = [c["id"] for c in cases if c["targets"] and not any(is_covered(c, t) for t in c["targets"])]
    assert missed == []
