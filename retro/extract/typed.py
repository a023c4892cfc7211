"""A sentence that a person typed, as a lesson that holds nothing else."""

from collections.abc import Iterable

from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import names_in, reason_in


def typed_lesson(sentence: str, evidence: Iterable[Evidence] = (), source: str = "learn") -> Lesson:
    """The wording stays as it is. Its reason and the names in it are noted, where it has a known form."""
    text = one_line(sentence)
    names = names_in(text)._asdict()
    return Lesson(new_id(text), text, why=reason_in(text), evidence=tuple(evidence), source=source, **names)
