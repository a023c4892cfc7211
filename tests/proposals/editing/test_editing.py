"""The Markdown edit: the file's own style, and every other byte as it was."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from retro.core.lessons import as_markdown
from retro.core.records.proposal import Edit
from retro.memory.parse import parse_rules
from retro.proposals.editing.applying import Reviser
from retro.proposals.editing.document import Document, Misfit, differences
from retro.proposals.editing.placement import Wish, place

WRAPPED = (
    "# T\n\n- Keep every commit small enough that one reviewer can read the whole\n  of it in one sitting.\n"
)


def edited(content, *edits):
    raw = content if isinstance(content, bytes) else content.encode()
    document = Document.read(raw)
    reviser = Reviser(document)
    reviser.apply(edits, "The lesson.")
    wish = Wish(differences(document.lines, reviser.document.lines), reviser.additions)
    result = place(document, {"only": wish}).versions["only"].content()
    return result if isinstance(content, bytes) else result.decode()


def add(text="Be new.", section=("T",)):
    return Edit("add", "AGENTS.md", text, section)


def swap(old, new):
    return Edit("replace", "AGENTS.md", new, old=old)


def drop(old):
    return Edit("remove", "AGENTS.md", old=old)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# T\n\n* One up.\n\n# U\n", "# T\n\n* One up.\n* Be new.\n\n# U\n"),
        ("# T\n  +\tOne up.\n", "# T\n  +\tOne up.\n  +\tBe new.\n"),
        ("# T\n- One up.\n\n- Two up.\n", "# T\n- One up.\n\n- Two up.\n\n- Be new.\n"),
        ("# T\n- One up.\n  - Inner.\n", "# T\n- One up.\n  - Inner.\n- Be new.\n"),
        ("# T\n- [x] One up.\n", "# T\n- [x] One up.\n- [ ] Be new.\n"),
        ("# T\n8) One up.\n9) Two up.\n", "# T\n8) One up.\n9) Two up.\n10) Be new.\n"),
        ("# T\n1. One up.\n1. Two up.\n", "# T\n1. One up.\n1. Two up.\n1. Be new.\n"),
        ("# T\n\nSome prose.\n## U\n", "# T\n\nSome prose.\n\nBe new.\n\n## U\n"),
        ("# T\n\nNever:\n- Push.\n", "# T\n\nNever:\n- Push.\n\nBe new.\n"),
        ("# T\n\n```sh\n- x\n```\n", "# T\n\n```sh\n- x\n```\n\n- Be new.\n"),
        ("# T\n\n```sh\nmake\n", "# T\n\n- Be new.\n\n```sh\nmake\n"),
        ("# T\n\n|a|b|\n|-|-|\n|cc|dd|\n", "# T\n\n|a|b|\n|-|-|\n|cc|dd|\n\n- Be new.\n"),
        ("# T\n- One up.\n\n---\n", "# T\n- One up.\n- Be new.\n\n---\n"),
        ("# S\n\n## A\n\n* One up.\n", "# S\n\n## A\n\n* One up.\n\n## T\n\n* Be new.\n"),
        ("---\nname: x\n---\n", "---\nname: x\n---\n\n## T\n\n- Be new.\n"),
        ("", "## T\n\n- Be new.\n"),
        ("# T\n- Be new.\n", "# T\n- Be new.\n"),
        (b"\xef\xbb\xbf# T\r\n- Caf\xe9 up.", b"\xef\xbb\xbf# T\r\n- Caf\xe9 up.\r\n- Be new."),
    ],
)
def test_a_new_rule_follows_the_style_of_its_section(before, after):
    assert edited(before, add()) == after


def test_a_long_rule_is_wrapped_only_in_a_wrapped_file():
    long = "Run the formatter on all files that you changed, and then run `make check lint` - always."
    assert edited(WRAPPED, add(long)).splitlines()[-2:] == [
        "- Run the formatter on all files that you changed, and then run",
        "  `make check lint` - always.",
    ]
    assert edited("# T\n- Short.\n", add(long)).endswith(f"- {long}\n")


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("2. Use npm.  Keep this.\n", swap("Use npm.", "Use pnpm."), "2. Use pnpm.  Keep this.\n"),
        (
            "> Use npm\n> for all.\n",
            swap("Use npm for all.", "Use npm for most."),
            "> Use npm\n> for most.\n",
        ),
        ("- Use npm always.\n", swap("Use npm always.", "Use npm"), "- Use npm\n"),
        (b"- Caf\xe9 is up.\n", swap("Caf\ufffd is up.", "No Caf\ufffd."), b"- No Caf\xe9.\n"),
        ("- Use npm.\n", swap("Use npm.", "Mostly Use npm."), "- Mostly Use npm.\n"),
        (
            "- Press <kbd>Up</kbd>, see @a/b.md\n",
            swap("Press <kbd>Up</kbd>, see @a/b.md", "Press <kbd>Up</kbd>, see @a/b.md. No <b> or @c.md"),
            "- Press <kbd>Up</kbd>, see @a/b.md. No \\<b> or `@c.md`\n",
        ),
        (
            "|a|b|\n|-|-|\n| Add | `npm i` |\n",
            swap("Add | `npm i`", "Add | `npm i`, never `a | b`"),
            "|a|b|\n|-|-|\n| Add | `npm i`, never `a \\| b` |\n",
        ),
        (
            "# T\n|a|b|\n|-|-|\n|Add|npm|\n|Run|go|\n",
            swap("Add|npm", "Use pnpm."),
            "# T\n|a|b|\n|-|-|\n|Run|go|\n\n- Use pnpm.\n",
        ),
        ("```sh\nnpm i <x>  # add\n```\n", swap("npm i <x> # add", "pnpm i <x> # add"), None),
        (
            "# T\n```sh\nnpm i\nmake\n```\n",
            swap("npm i", "Use pnpm, not npm."),
            "# T\n```sh\nmake\n```\n\n- Use pnpm, not npm.\n",
        ),
        ("1. One up.\n2. Two up.\n3. End it.\n", drop("Two up."), "1. One up.\n3. End it.\n"),
        ("One up. Two up. End it.\n", drop("Two up."), "One up. End it.\n"),
        ("- One up.\n  Two up.\n", drop("Two up."), "- One up.\n"),
        ("- One up.\n  Two up.\n", drop("One up."), "- Two up.\n"),
        ("One up.\n\nTwo up.\n\nEnd it.\n", drop("Two up."), "One up.\n\nEnd it.\n"),
        ("- One up.\n  - Two up.\n", drop("One up."), "- Two up.\n"),
        ("# T\n\n```\nnpm i\n```\n\nEnd it.\n", drop("npm i"), "# T\n\nEnd it.\n"),
    ],
)
def test_a_rule_is_replaced_or_removed_where_it_stands(before, edit, after):
    assert edited(before, edit) == (after or before.replace("npm", "pnpm"))


def test_a_rule_that_is_gone_and_a_file_that_is_not_text_are_refused():
    with pytest.raises(Misfit, match="no longer has"):
        edited("- Use yarn.\n", swap("Use npm.", "Use pnpm."))
    with pytest.raises(Misfit, match="UTF-8"):
        edited("- Use npm.\n".encode("utf-16"), add())


BLOCKS = (
    b"- Alpha # one.\n- Beta # two.",
    b"* Gamma # one.\n    * Nested # rule.",
    b"1. Delta # first.\n2. Delta # second.",
    b"Prose # that runs\nover two lines. It has # a second sentence.",
    b"Caf\xe9 # \x93quoted\x94 text.",
    b"| Key | Use |\n|---|---|\n| Row # | `cell` |\n| Other # | more |",
    b"```sh\nmake target#\n\n# note\n```",
    b"> Quoted # advice.",
    b"<!-- a comment -->",
    b"## Part",
    b"## T",
    b"Keep to these rules:\n-\tTabbed # item.  ",
)


@st.composite
def memory_files(draw):
    blocks = draw(st.lists(st.sampled_from(BLOCKS), max_size=8))
    numbered = [block.replace(b" #", b" %d" % n).replace(b"t#", b"t%d" % n) for n, block in enumerate(blocks)]
    body = b"\n\n".join([b"# Title", *numbered, b"Last words stay."]) + draw(
        st.sampled_from([b"", b"\n", b"\n\n"])
    )
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + body.replace(
        b"\n", draw(st.sampled_from([b"\n", b"\r\n"]))
    )


def rules_in(content):
    return [rule.text for rule in parse_rules(content.decode("utf-8-sig", "surrogateescape"), "")]


@given(
    memory_files(), st.text("ab <>#`*-|[]!@\\\n\x1b1.", max_size=30), st.sampled_from(["T", "Part", "Title"])
)
def test_adding_only_inserts_bytes_and_the_lesson_stays_text(content, noise, section):
    sentence = f"{noise} zebra crossing"
    result = edited(content, add(sentence, (section,)))
    kept = next((n for n, (a, b) in enumerate(zip(content, result, strict=False)) if a != b), len(content))
    assert result.endswith(content[kept:])
    assert as_markdown(sentence).encode() in result
    assert (b"\r\n" in content) == (result.count(b"\r\n") == result.count(b"\n"))
    assert set(rules_in(content)) <= set(rules_in(result))
    tokens = MarkdownIt().parse(result.decode("utf-8-sig", "replace"))
    (holder,) = [token for token in tokens if "zebra" in token.content]
    assert holder.type == "inline"
    assert not {"html_inline", "image"} & {child.type for child in holder.children}


@given(memory_files(), st.data())
def test_replacing_one_word_changes_only_that_word(content, data):
    old = data.draw(
        st.sampled_from([rule for rule in rules_in(content) if rules_in(content).count(rule) == 1])
    )
    word = old.split()[0]
    result = edited(content, swap(old, old.replace(word, "Zebra", 1)))
    assert result.replace(b"Zebra", word.encode("utf-8", "surrogateescape")) == content != result


@given(memory_files(), st.data())
def test_removing_a_rule_leaves_the_others(content, data):
    rules = rules_in(content)
    old = data.draw(st.sampled_from([rule for rule in rules if rules.count(rule) == 1]))
    assert rules_in(edited(content, drop(old))) == [rule for rule in rules if rule != old]
