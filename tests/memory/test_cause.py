"""The cause comes from memory as git had it when the session ran, and from what the log shows."""

import time
from dataclasses import replace

import pytest

from retro.core.records.proposal import with_verdict
from retro.core.records.rule import Verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson
from retro.memory.cause import explain
from retro.memory.load import load_memory
from tests.support.homes import skill_text
from tests.support.logs import ClaudeLog, CodexLog, iso

RULE = "Never edit generated files by hand."
DAY = 86_400
SESSION = int(time.time()) + 10 * DAY  # after the repository's first commit


def commit_on(project, monkeypatch, days, files):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{SESSION + days * DAY} +0000")
    project.commit(files)


@pytest.fixture
def claude(project, home):
    return ClaudeLog(home, project.root, start=SESSION).user("Fix the build")


@pytest.fixture
def codex(project, home):
    return CodexLog(home, project.root, start=SESSION).user("Fix the build")


def cause(project, log, tag="REDUNDANT", **fields):
    path, ws = log.user("No, that was wrong").save(), project.workspace()
    agent = "codex" if isinstance(log, CodexLog) else "claude-code"
    at = Evidence(log.id, log.line, time=iso(log.now), path=str(path), agent=agent)
    target = next((rule for rule in load_memory(ws, "main").rules if "generated" in rule.text), None)
    lesson = replace(
        with_verdict(typed_lesson("Leave generated files alone.", [at]), Verdict(tag, True, target=target)),
        **fields,
    )
    explained = explain(ws, lesson, {})
    return explained.cause, explained.cause_reason


def test_with_no_rule_it_was_unsaid_unless_nothing_could_have_said_it(project, claude):
    assert cause(project, claude, "NEW")[0] == "unsaid"
    assert cause(project, claude, "NEW", cause="unknowable")[0] == "unknowable"


def test_a_rule_that_the_log_shows_loaded_was_ignored_even_if_committed_later(project, monkeypatch, claude):
    commit_on(project, monkeypatch, +1, {"AGENTS.md": f"- {RULE}\n"})
    found, reason = cause(project, claude.loaded("AGENTS.md", f"- {RULE}\n"))
    assert found == "ignored" and "AGENTS.md:1" in reason and "the log shows" in reason


def test_an_inference_says_that_it_is_one(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {"AGENTS.md": f"- {RULE}\n"})
    found, reason = cause(project, claude)
    assert found == "ignored" and "inferred" in reason


@pytest.mark.parametrize("tag", ["REDUNDANT", "CONFLICTS"])
def test_a_rule_that_came_later_was_unsaid(project, monkeypatch, claude, tag):
    commit_on(project, monkeypatch, +1, {"AGENTS.md": f"- {RULE}\n"})
    assert cause(project, claude, tag)[0] == "unsaid"


def test_a_rule_counts_from_its_merge_and_not_from_its_commit(project, monkeypatch, claude):
    project.git("switch", "-qc", "proposal")
    commit_on(project, monkeypatch, -1, {"AGENTS.md": f"- {RULE}\n"})
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "proposal", env={"GIT_COMMITTER_DATE": f"{SESSION + DAY} +0000"})
    assert cause(project, claude)[0] == "unsaid"


def test_a_rule_reworded_and_moved_since_is_still_found(project, monkeypatch, codex):
    commit_on(project, monkeypatch, -1, {"CLAUDE.md": f"- {RULE}\n"})
    commit_on(
        project,
        monkeypatch,
        +1,
        {"CLAUDE.md": "", "AGENTS.md": "- Never edit the generated files by hand.\n"},
    )
    assert cause(project, codex)[0] == "not-loaded"


def test_the_opposite_rule_contradicted(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {"AGENTS.md": "- Edit generated files by hand.\n"})
    assert cause(project, claude, "CONFLICTS")[0] == "contradicted"


def test_a_full_account_without_the_file_means_not_loaded(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": "- Be brief.\n"})
    assert cause(project, claude.loaded("CLAUDE.md", "- Be brief.\n"))[0] == "not-loaded"
    assert cause(project, claude.read("AGENTS.md"))[0] == "ignored"


def test_a_folder_file_loads_once_the_agent_works_there(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {"api/AGENTS.md": f"- {RULE}\n"})
    assert cause(project, claude.read("web/app.js"))[0] == "not-loaded"
    assert cause(project, claude.read("api/app.py"))[0] == "ignored"


def test_a_rule_past_the_size_limit_was_not_loaded(project, monkeypatch, codex):
    commit_on(project, monkeypatch, -1, {"AGENTS.md": "- Filler that takes room.\n" * 1400 + f"- {RULE}\n"})
    found, reason = cause(project, codex)
    assert found == "not-loaded" and "stops reading" in reason


def test_a_skill_is_loaded_only_when_it_is_used(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {".claude/skills/ship/SKILL.md": skill_text("ship", f"- {RULE}\n")})
    assert cause(project, claude)[0] == cause(project, claude, "NEW", skill="ship")[0] == "not-loaded"
    assert cause(project, claude.skill("ship"))[0] == "ignored"
    assert cause(project, claude, "NEW", skill="ship")[0] == "unsaid"


def test_what_went_well_broke_no_rule(project, monkeypatch, claude):
    commit_on(project, monkeypatch, -1, {"AGENTS.md": f"- {RULE}\n"})
    assert cause(project, claude, learning=True)[0] == "unsaid"
