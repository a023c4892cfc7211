"""Complaints that name a common fault but no rule, and the rule that answers each."""

import re
from collections.abc import Iterator
from dataclasses import replace

from retro.extract.frames.explain import Origin, explained
from retro.extract.frames.grammar import grammar_of, read_table
from retro.extract.frames.lasting import Force
from retro.extract.frames.prose import prose_of
from retro.lessons import new_id
from retro.model.lesson import Lesson

SENTENCES_READ = 6


def complaints_in(message: str) -> Iterator[tuple[Force, Lesson]]:
    english = grammar_of("en")
    sentences = [english.replaced("spelling", text) for text in prose_of(message).sentences[:SENTENCES_READ]]
    lasting = [text for text in sentences if not english.has("passing", text)]
    for entry in read_table("complaints")["complaint"]:
        if any(
            all(re.search(pattern, text, re.IGNORECASE) for pattern in entry["patterns"]) for text in lasting
        ):
            lesson = explained(entry["rule"], english, None, Origin("corrected"), is_fresh=lambda _: True)
            # The rule is retro's reading of the complaint, so it is never solid on one hearing.
            worded = replace(lesson, id=new_id(lesson.lesson), why=entry["why"], how_to_apply=entry["how"])
            yield Force.IMPLIED if entry.get("once") else Force.POSSIBLE, replace(worded, confidence="shaky")
