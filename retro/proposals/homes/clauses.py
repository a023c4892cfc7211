"""The separate orders in one rule, so that replacing one of them keeps the others."""

import re

from retro.confront.words import wording

UNBROKEN = re.compile(r"`[^`]*`|\([^()]*\)|\[[^\[\]]*\]|\*\*[^*]*\*\*|\"[^\"]*\"")
JOINT = re.compile(r"(?P<stop>; (?:and |also )?| [-–—]+ |, and (?:also )?)| and (?:also )?")
PLAIN_ORDER = re.compile(r"(?:always|never|do not|don['’]t|avoid|prefer|run|use|keep) ", re.IGNORECASE)
# What follows such an opening shares its condition or its negation.
GOVERNING = re.compile(
    r"\W*(?:when|if|before|after|for|in|on|to|never|do not|don['’]t|avoid)\b", re.IGNORECASE
)
REFERS_BACK = re.compile(r"\b(?:it|its|them|they|this|that|these|those|other|else|instead|otherwise)\b")


def clauses_of(rule: str) -> list[str]:
    """A rule that is not plainly several English orders is one clause."""
    covered = UNBROKEN.sub(lambda found: "x" * len(found[0]), rule)
    found, start = [], 0
    for joint in JOINT.finditer(covered):
        is_free = joint[0].startswith(";") or not GOVERNING.match(rule[start:])
        if is_free and _stands_alone(JOINT.split(covered[joint.end() :])[0]):
            found.append(rule[start : joint.start()])
            start = joint.end()
    return [*found, rule[start:]]


def _stands_alone(clause: str) -> bool:
    return bool(PLAIN_ORDER.match(clause)) and len(clause.split()) > 1 and not REFERS_BACK.search(clause)


def contradicted(clauses: list[str], lesson: str) -> list[bool]:
    """For each clause, whether the lesson is about it. Where words do not tell, it is about all of them."""
    said = wording(lesson)
    shared = [len(x.terms & said.terms) + 2 * len(x.roles & said.roles) for x in map(wording, clauses)]
    return [2 * count > max(shared) or not any(shared) for count in shared]


def as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.,; ')}."
