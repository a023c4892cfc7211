"""What the last step weighs beside the pair model's own scores."""

from retro.confront.contrast import contrast
from retro.confront.premise import Reading
from retro.model.rule import Tag

TAGS: tuple[Tag, ...] = ("NEW", "EXTENDS", "CONFLICTS", "REDUNDANT")


def side_features(lesson: str, reading: Reading) -> list[float]:
    seen, clues = contrast(lesson, reading.text), reading.candidate.clues
    overlap = min(seen.lesson_covered, seen.rule_covered)
    return [
        1.0,
        min(reading.candidate.relevance, 16) / 4,
        clues.cosine * 3,
        clues.lesson_aligned * 3,
        clues.rule_aligned * 3,
        seen.lesson_covered * 2,
        seen.rule_covered * 2,
        bool(seen.opposed) * overlap * 2,
        bool(seen.rivals),
        bool(seen.numbers),
        bool(seen.new_code),
    ]
