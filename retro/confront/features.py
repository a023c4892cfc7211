"""What the last step weighs beside the pair model's own scores."""

from retro.confront.contrast import contrast
from retro.confront.premise import Reading
from retro.confront.rivals import ROLE_OF
from retro.confront.words import wording


def side_features(lesson: str, reading: Reading, rivals: bool = True) -> list[float]:
    seen, clues = contrast(lesson, reading.text), reading.candidate.clues
    if not rivals:
        seen = seen._replace(rivals=None)
    overlap = min(seen.lesson_covered, seen.rule_covered)
    rest_covered = rest_share(lesson, reading.text)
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
        bool(seen.rivals) * rest_covered * 2,
        bool(seen.numbers) * rest_covered * 2,
        bool(seen.opposed & ROLE_OF.keys()) * 2,
        (seen.lesson_covered == 1 and not seen.differs) * 2,
    ]


def rest_share(lesson: str, rule: str) -> float:
    """The share of the lesson's terms that the rule has too, tools and numbers aside."""
    rest = {term for term in wording(lesson).terms if term not in ROLE_OF and not term[0].isdigit()}
    return len(rest & wording(rule).terms) / len(rest) if rest else 1.0
