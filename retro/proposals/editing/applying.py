"""Turn a lesson's edits of one file into changes in place, and rules that still need a gap."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retro.core.lessons import as_markdown, one_line
from retro.core.records.proposal import Edit
from retro.proposals.editing.document import Document, Misfit, quote
from retro.proposals.editing.rewriting import (
    STRAY,
    find_rule,
    fits_in_place,
    plain,
    remove_rule,
    replace_rule,
    rules_of,
)
from retro.proposals.editing.verbatim import insert_lines, inserted_by, rewrite_lines


class Addition(NamedTuple):
    text: str
    section: tuple[str, ...]


class Reviser:
    """Applies one proposal's edits to a document, one after another."""

    def __init__(self, document: Document) -> None:
        self.original = document
        self.document = document
        self.additions: list[Addition] = []
        self.inserted: list[str] = []

    def apply(self, edits: Sequence[Edit], sentence: str) -> None:
        """`sentence` is the lesson itself, which is added where it cannot be merged into its rule."""
        for edit in sorted(edits, key=lambda edit: edit.action == "add"):
            if edit.action == "add":
                self._add(edit.text, edit.section)
            elif edit.action == "replace":
                self._replace(edit, sentence)
            elif edit.action == "remove" and (found := find_rule(self.document, edit)):
                self.document = remove_rule(self.document, found)
            elif edit.action == "splice":
                self._splice(edit)
            elif edit.action == "insert":
                self.document = insert_lines(self.document, edit)
                self.inserted.append(inserted_by(edit))
            elif edit.action == "rewrite":
                self._rewrite(edit, sentence)

    def _rewrite(self, edit: Edit, sentence: str) -> None:
        try:
            self.document = rewrite_lines(self.document, edit)
        except Misfit:
            # Where the original took it, another lesson of this proposal has reworded the lines.
            rewrite_lines(self.original, edit)
            self._add(sentence, edit.section)

    def _add(self, text: str, section: tuple[str, ...]) -> None:
        stated = {
            said for found in rules_of(self.document.text) for said in (found.rule.text, found.rule.block)
        }
        if as_markdown(text) not in stated and text not in (added.text for added in self.additions):
            self.additions.append(Addition(text, section))

    def _replace(self, edit: Edit, sentence: str) -> None:
        found, text = find_rule(self.document, edit), one_line(edit.text)
        extends = plain(edit.old).rstrip(".") in plain(text)
        if (extends or not found) and plain(text) in plain(self.document.text):
            return
        if found and fits_in_place(found, text):
            self.document = replace_rule(self.document, found, text)
        elif found:
            self.document = self.document if extends else remove_rule(self.document, found)
            self._add(sentence if extends else text, found.rule.section)
        elif earlier := find_rule(self.original, edit):
            self._add(sentence, earlier.rule.section)  # another lesson of this proposal has reworded it
        else:
            raise Misfit(f"it no longer has the rule {quote(edit.old)}")

    def _splice(self, edit: Edit) -> None:
        source = self.document.text
        old, new = self._as_in_file(edit.old), self._as_in_file(edit.text)
        if not old:
            self.document = self.document.with_text(source if f"\n{new}" in f"\n{source}" else source + new)
        elif old in source and not (old in new and new in source):
            self.document = self.document.with_text(source.replace(old, new, 1))
        elif not new or new not in source:
            raise Misfit(f"it no longer has the text {quote(edit.old)}")

    def _as_in_file(self, text: str) -> str:
        """With the file's line ends and stray bytes, unless it is there already just as it is."""
        source = self.document.text
        if text in source:
            return text
        text = text.replace("\r\n", "\n").replace("\n", self.document.newline)
        found = re.search(STRAY.pattern.join(map(re.escape, STRAY.split(text))), source)
        return found[0] if found else text
