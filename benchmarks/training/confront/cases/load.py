"""Reads the training cases: invented memory files with model-labelled lessons between their lines."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

TAGS = {"R": "REDUNDANT", "E": "EXTENDS", "C": "CONFLICTS", "N": "NEW"}
KINDS = {
    "Rp": "paraphrase",
    "Rn": "narrower",
    "Rd": "polarity",
    "Rt": "table_or_code",
    "Ru": "unit",
    "Ro": "order",
    "Rc": "near_copy",
    "Ed": "detail",
    "Es": "step",
    "Ef": "flag",
    "Ec": "condition",
    "Er": "restated",
    "Ci": "implied",
    "Cv": "value",
    "Cr": "rival",
    "Co": "order",
    "Cn": "negation",
    "Ca": "antonym",
    "Cu": "unit",
    "Nh": "hard",
    "Ns": "scope",
    "Nc": "near_copy",
    "Ne": "easy",
}


class Case(NamedTuple):
    lesson: str
    tag: str
    kind: str
    targets: tuple[int, ...]  # 1-based lines of the memory text; empty for NEW
    near: tuple[int, ...]  # the lines that it was written against, for NEW too


class CaseSet(NamedTuple):
    name: str
    memory: str
    cases: tuple[Case, ...]


def load_sets(folder: Path = Path(__file__).parent) -> list[CaseSet]:
    return [parse_set(path.stem, path.read_text("utf-8")) for path in sorted(folder.glob("*.txt"))]


def parse_set(name: str, text: str) -> CaseSet:
    memory: list[str] = []
    cases: list[Case] = []
    span = 1
    for line in text.splitlines():
        if not line.startswith("@"):
            memory.append(line)
            span = 1
        elif line[1:].isdigit():
            span = int(line[1:])
        else:
            cases.append(_case(line, tuple(range(len(memory) - span + 1, len(memory) + 1))))
    return CaseSet(name, "\n".join(memory) + "\n", tuple(cases))


def _case(line: str, near: tuple[int, ...]) -> Case:
    code, lesson = line[1:].split(" ", 1)
    tag = TAGS[code[0]]
    return Case(lesson.strip(), tag, KINDS[code], () if tag == "NEW" else near, near)


if __name__ == "__main__":
    sets = load_sets()
    tags = Counter(case.tag for one in sets for case in one.cases)
    print(f"{len(sets)} sets, {tags.total()} cases: {dict(tags)}")
