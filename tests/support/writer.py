"""Answers to the prompt that asks a model for its edits."""

import json
import re

WRITE_MARK = "You maintain the memory files of a project"


def answer(*changes, lesson=1, tag="NEW", rule=0, file="AGENTS.md", **fields):
    """With no changes, a NEW lesson is left to its home."""
    return {
        "lesson": lesson,
        "reason": "Compared.",
        "tag": tag,
        "rule_file": file if rule else "",
        "rule_line": rule,
        "repeats": "",
        "opposes": "",
        "destination": "project-rule",
        "overturns": [],
        "changes": list(changes),
        "check": None,
        "sure": True,
        **fields,
    }


def insert(line, old, new, file="AGENTS.md"):
    return {"action": "insert", "file": file, "line": line, "old": old, "new": new}


def replace(line, old, new, file="AGENTS.md"):
    return {"action": "replace", "file": file, "line": line, "old": old, "new": new}


def create(file, new):
    return {"action": "create", "file": file, "line": 0, "old": "", "new": new}


def lessons_in(prompt):
    """Each lesson's entry, by its number."""
    return {int(number): json.loads(entry) for number, entry in re.findall(r"^L(\d+) (\{.*)$", prompt, re.M)}


def all_new(prompt):
    """Every lesson is NEW, and stays at its suggested destination."""
    answers = []
    for number, entry in lessons_in(prompt).items():
        destination = entry.get("must go to") or entry["suggested destination"]
        answers.append(answer(lesson=number, destination=destination))
    return {"answers": answers}
