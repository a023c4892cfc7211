"""Labelled lessons beside parsed rules: our own cases, and a data set in the benchmark's format."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.training.confront.cases.load import load_sets
from retro.core.markdown.frontmatter import front_matter
from retro.core.records.rule import Rule
from retro.memory.conventions import scope_of, slot_of
from retro.memory.parse import parse_rules

HEAD_ONLY = "frames-"  # sets that the ranker and the top layers never see


class Example(NamedTuple):
    lesson: str
    tag: str
    kind: str
    targets: frozenset[int]  # indexes of the rules that are a right answer


class Problem(NamedTuple):
    name: str
    source: str  # own, real or terse
    rules: list[Rule]
    examples: list[Example]


def own_problems() -> list[Problem]:
    problems = []
    for name, memory, cases in load_sets():
        rules = parse_rules(memory, "AGENTS.md")
        examples = [
            Example(
                case.lesson, case.tag, case.kind, _rules_at(rules, {("AGENTS.md", n) for n in case.targets})
            )
            for case in cases
        ]
        problems.append(Problem(name, "own", rules, [x for x in examples if x.targets or x.tag == "NEW"]))
    return problems


def outside_problems(folder: Path) -> list[Problem]:
    return [*_read(folder, "real"), *_read(folder / "terse", "terse")]


def _read(folder: Path, source: str) -> list[Problem]:
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text("utf-8").split("\n") if line]
    problems = []
    for name in sorted({case["set"] for case in cases}):
        rules = _rules_under(folder / "sets" / name)
        examples = [_example(case, rules) for case in cases if case["set"] == name]
        problems.append(Problem(name, source, rules, examples))
    return problems


def _example(case: dict, rules: list[Rule]) -> Example:
    places = {(target["path"], target["line"]) for target in case["targets"]}
    return Example(case["lesson"], case["tag"], case.get("kind", ""), _rules_at(rules, places))


def _rules_under(root: Path) -> list[Rule]:
    rules = []
    for file in sorted(path for path in root.rglob("*") if path.is_file()):
        name, text = file.relative_to(root).as_posix(), file.read_text("utf-8")
        slot = slot_of(name)
        rules += parse_rules(text, name, scope=scope_of(slot, front_matter(text)) if slot else ())
    return rules


def _rules_at(rules: list[Rule], places: set[tuple[str, int]]) -> frozenset[int]:
    return frozenset(
        at
        for at, rule in enumerate(rules)
        if any((rule.path, line) in places for line in range(rule.line, rule.end_line + 1))
    )
