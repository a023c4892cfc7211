"""A sentence that a person typed, as a lesson that holds nothing else."""

from collections.abc import Iterable

from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.records.session import Evidence
from retro.extract.frames.clarity import is_well_formed
from retro.extract.frames.directive import Directive
from retro.extract.frames.explain import names_of
from retro.extract.frames.reading import directives_in
from retro.extract.frames.wording import styled


def typed_lesson(sentence: str, evidence: Iterable[Evidence] = (), source: str = "learn") -> Lesson:
    """The wording stays as it is. Where it has one frame, that gives its reason and the names in it."""
    text = one_line(sentence)
    directive = _sole_frame(text)
    names = names_of(directive)._asdict() if directive else {}
    reason = directive.reason if directive and directive.reason in text else ""
    return Lesson(new_id(text), text, why=reason, evidence=tuple(evidence), source=source, **names)


def _sole_frame(text: str) -> Directive | None:
    found = directives_in(text)
    whole = len(found) == 1 and is_well_formed(found[0]) and "remainder" not in found[0].marks
    return styled(found[0]) if whole else None
