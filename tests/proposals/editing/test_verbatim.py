"""An edit that is stored by its text makes the very change that it was taken from."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from retro.proposals.editing.applying import Reviser
from retro.proposals.editing.document import Document, Hunk, differences
from retro.proposals.editing.verbatim import edits_for

# Few kinds of line, so that most files repeat some.
OLD_LINES = ["- Test it.", "- Lint it.", "  - Twice.", "", "## Git", "## Docs", "Some prose.", "make all"]
files = st.lists(st.sampled_from(OLD_LINES), min_size=1, max_size=14)


def document(lines, newline="\n"):
    return Document.read("".join(line + newline for line in lines).encode())


def applied(start, edits):
    reviser = Reviser(start)
    reviser.apply(edits, "The lesson.")
    assert reviser.additions == []
    return reviser.document


@settings(derandomize=True, max_examples=150, deadline=None)
@given(files, st.data(), st.sampled_from(["\n", "\r\n"]))
def test_stored_edits_make_the_same_change(lines, data, newline):
    changed = []
    for number, line in enumerate(lines):
        choices = [[line], [line], [line, f"- New {number}."], [f"- Reworded {number}."], []]
        changed += data.draw(st.sampled_from(choices if line else choices[:3]))
    before, after = document(lines, newline), document(changed, newline)
    edits = edits_for(before, "AGENTS.md", differences(before.lines, after.lines))
    assert applied(before, edits).lines == after.lines


def test_of_two_equal_lines_the_right_one_changes_after_the_file_has_moved_on():
    before = document(["## Git", "make all", "## Docs", "make all"])
    edits = edits_for(before, "AGENTS.md", [Hunk(3, 4, ("make docs\n",))])
    moved = ["Intro.", "## Git", "make all", "## Docs", "First this.", "make all"]
    assert applied(document(moved), edits) == document([*moved[:-1], "make docs"])


def test_an_edit_is_made_once_and_can_be_taken_back():
    before = document(["## Git", "- Test it.", "- Lint it."])
    edits = edits_for(before, "AGENTS.md", [Hunk(2, 2, ("- Sign it.\n",))])
    after = applied(before, edits)
    assert applied(after, edits) == after != before
    inverse = [replace(edit, action="rewrite", old=edit.text, text=edit.old) for edit in edits]
    assert applied(after, inverse) == before


def test_a_rule_whose_neighbour_is_gone_stays_in_its_section():
    before = document(["## Git", "- Test it.", "- Lint it.", "", "## Docs", "- Spell it."])
    edits = edits_for(before, "AGENTS.md", [Hunk(2, 2, ("- Sign it.\n",))])
    moved = document(["## Git", "- Always rebase first.", "", "## Docs", "- Spell it."])
    assert applied(moved, edits).lines[1:4] == ("- Always rebase first.\n", "- Sign it.\n", "\n")
