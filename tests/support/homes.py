"""Personal files, skills and plugins in a scratch HOME; and lessons routed with a given verdict."""

import json
from dataclasses import replace

import pytest

from retro.confront.rewording import merge_text
from retro.core.records.proposal import with_verdict
from retro.core.records.rule import Verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson
from retro.memory.load import load_memory
from retro.proposals.branches.propose import propose
from retro.proposals.homes.route import route


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("this system makes no symbolic links")


def skill_text(name, body="- Read the plan first.\n", description="Ships a version."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n# {name}\n\n{body}"


def install_plugin(home, name, skill, repository=None):
    """Returns the installed SKILL.md."""
    folder = home / f".claude/plugins/cache/market/{name}/1.0"
    installed = {"version": 2, "plugins": {f"{name}@market": [{"scope": "user", "installPath": str(folder)}]}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    write(folder / ".claude-plugin/plugin.json", json.dumps({"name": name, "repository": repository}))
    return write(folder / f"skills/{name}/SKILL.md", skill)


def routed(project, sentence, /, tag="NEW", target="", agents=(), answer=None, **fields):
    """Route a lesson whose verdict is given, so that no model decides what is tested.

    `target` is part of the rule's text; `agents` wrote its evidence; `answer` goes to each question.
    """
    ws = project.workspace()._replace(ask=lambda question: answer)
    memory = load_memory(ws, ws.base)
    rule, *also = [rule for rule in memory.rules if target in rule.text] if target else [None]
    merged = merge_text(rule.whole, sentence) if tag == "EXTENDS" else ""
    evidence = tuple(Evidence(f"session-{agent}", 3, agent=agent) for agent in agents)
    verdict = Verdict(tag, True, 1.0, rule, tuple(also), merged=merged)
    lesson = route(ws, memory, replace(with_verdict(typed_lesson(sentence, evidence), verdict), **fields))
    assert route(ws, memory, lesson) == lesson
    return lesson


def merged(project, lesson, owner=None):
    """Propose the lesson, and merge its branch with plain git in the repository that owns it."""
    (proposed,) = propose(project.workspace(), [lesson]).lessons
    (owner or project).git("merge", "-q", "--no-edit", proposed.branch)
    return proposed
