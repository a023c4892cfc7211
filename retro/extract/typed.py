"""A sentence that a person typed, as a lesson with every field filled."""

from collections.abc import Iterable

from retro.lessons import new_id, one_line
from retro.model.lesson import Lesson
from retro.model.session import Evidence


def typed_lesson(sentence: str, evidence: Iterable[Evidence] = (), source: str = "learn") -> Lesson:
    text = one_line(sentence)
    return Lesson(
        id=new_id(text),
        lesson=text,
        what_happened=f"Entered through `retro {source}`.",
        why=f"A maintainer asked for it: {text}",
        how_to_apply=f"Check the work against this: {text}",
        cost_of_skipping="The work has to be corrected by hand.",
        category="preference-uncovered",
        confidence="solid",
        severity="medium",
        area="agent instructions",
        evidence=tuple(evidence),
        source=source,
    )
