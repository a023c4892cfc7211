"""Complaints that name a common fault but no rule, and the rule that answers each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.extract.frames.explain import Origin, explained
from retro.extract.frames.grammar import any_of, grammar_of, read_table
from retro.extract.frames.lasting import Force
from retro.extract.frames.prose import prose_of
from retro.extract.frames.reading import spelt_out

SENTENCES_READ = 6


class _Complaint(NamedTuple):
    patterns: list[re.Pattern[str]]
    force: Force
    rule: str
    seen: str
    why: str
    how: str


@cache
def _known() -> list[_Complaint]:
    table = read_table("complaints")
    stances = {name: [rf"(?<!\w){any_of(listed)}"] for name, listed in table["stances"].items()}
    known = []
    for entry in table["complaint"]:
        patterns = [*entry["patterns"], *stances.get(entry.get("stance"), ())]
        force = Force.IMPLIED if entry.get("once") else Force.POSSIBLE
        compiled = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
        known.append(_Complaint(compiled, force, entry["rule"], entry["seen"], entry["why"], entry["how"]))
    return known


def complaints_in(message: str) -> Iterator[tuple[Force, Lesson]]:
    english, prose = grammar_of("en"), prose_of(message)
    sentences = [prose.restored(spelt_out(text, english)) for text in prose.sentences[:SENTENCES_READ]]
    lasting = [text for text in sentences if not english.has("passing", text.rstrip(" .!?"))]
    for complaint in _known():
        if any(all(pattern.search(text) for pattern in complaint.patterns) for text in lasting):
            yield complaint.force, _lesson(complaint)


def _lesson(complaint: _Complaint) -> Lesson:
    lesson = explained(complaint.rule, grammar_of("en"), None, Origin("corrected"), is_fresh=lambda _: True)
    # The rule is retro's reading of the complaint, so it is never solid on one hearing.
    return replace(
        lesson,
        id=new_id(lesson.lesson),
        what_happened=complaint.seen,
        why=complaint.why,
        how_to_apply=complaint.how,
        confidence="shaky",
    )
