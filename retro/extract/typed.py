"""A sentence that a person typed, as a lesson with every field filled."""

from collections.abc import Iterable
from dataclasses import replace

from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.records.session import Evidence
from retro.extract.frames.clarity import is_well_formed
from retro.extract.frames.directive import Directive
from retro.extract.frames.explain import Origin, explained
from retro.extract.frames.grammar import grammar_of, language_of
from retro.extract.frames.reading import directives_in
from retro.extract.frames.wording import styled


def typed_lesson(sentence: str, evidence: Iterable[Evidence] = (), source: str = "learn") -> Lesson:
    """The wording stays as it is. Its frame, where it has just one, gives the other fields."""
    text = one_line(sentence)
    directive = _sole_frame(text)
    grammar = directive.grammar if directive else grammar_of(language_of(text))
    lesson = explained(text, grammar, directive, Origin("typed"), is_fresh=lambda _: True)
    return replace(lesson, id=new_id(text), evidence=tuple(evidence), source=source)


def _sole_frame(text: str) -> Directive | None:
    found = directives_in(text)
    whole = len(found) == 1 and is_well_formed(found[0]) and "remainder" not in found[0].marks
    return styled(found[0]) if whole else None
