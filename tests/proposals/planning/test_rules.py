"""Which file and section a project rule goes to."""

import pytest

from tests.support.homes import link, merged, routed, skill_text
from tests.support.project import Project

GUIDE = """\
# Guide

## Overview

This service bills customers.

## Testing

- Run `pytest -q` for the unit suite.

## Git

- Keep commits small.

## Don'ts

- Commit secrets or fixtures.
"""
RULE = "Log the invoice number with each refund."


def paths(lesson):
    return [edit.path for edit in lesson.edits]


@pytest.mark.parametrize(
    ("sentence", "section"),
    [
        ("Use fake timers in place of sleeps in flaky specs.", "Testing"),
        ("Rebase a branch before pushing it.", "Git"),
        ("Commit secrets nowhere.", "Git"),
        (RULE, "Conventions"),
    ],
)
def test_a_rule_lands_in_the_section_on_its_subject(project, sentence, section):
    project.commit({"AGENTS.md": GUIDE})
    merged(project, routed(project, sentence))
    assert project.read("AGENTS.md").partition(sentence)[0].rpartition("## ")[2].startswith(section)


def test_a_section_that_a_tool_rewrites_is_avoided(project):
    project.commit(
        {"AGENTS.md": "<!-- BEGIN tool -->\n## Testing\n- Test it.\n<!-- END -->\n## Rules\n- Ask.\n"}
    )
    assert routed(project, "Test each fix.").edits[0].section == ("Rules",)


def test_learn_shows_the_tokens_added_and_who_will_miss_it(project):
    project.commit({"GEMINI.md": "- Be brief.\n"})
    (lesson,) = project.json("learn", RULE)["lessons"]
    assert "tokens to AGENTS.md" in lesson["notes"][0] and "not loaded by gemini" in lesson["notes"][1]


@pytest.mark.parametrize(
    ("files", "agents", "expected"),
    [
        ({"CLAUDE.md": "@AGENTS.md\n"}, ["claude-code"], ["AGENTS.md"]),
        ({"CLAUDE.md": "Read AGENTS.md first.\n"}, ["claude-code"], ["AGENTS.md"]),
        ({"CLAUDE.md": "- Be brief.\n"}, ["claude-code"], ["CLAUDE.md"]),
        ({"CLAUDE.md": "- Be brief.\n"}, ["codex"], ["AGENTS.md"]),
        ({}, ["claude-code"], ["AGENTS.md"]),
        ({}, ["gemini"], ["AGENTS.md", "GEMINI.md"]),
    ],
)
def test_the_file_is_one_that_the_agent_loads(project, files, agents, expected):
    project.commit(files)
    assert paths(routed(project, RULE, agents=agents)) == expected


def test_a_link_is_followed_and_stays_a_link(project):
    link(project.root / "CLAUDE.md", "AGENTS.md")
    project.commit({})
    merged(project, routed(project, RULE, agents=["claude-code"]))
    assert (project.root / "CLAUDE.md").is_symlink() and RULE in project.read("AGENTS.md")


@pytest.mark.parametrize(
    ("files", "expected"), [({"README.md": "x"}, "AGENTS.md"), ({"agents.md": "- Ask.\n"}, "agents.md")]
)
def test_a_first_rule_makes_no_claude_file_and_no_twin_in_another_case(tmp_path, home, files, expected):
    project = Project.create(tmp_path / "bare", home, files)
    assert paths(routed(project, RULE, agents=["claude-code"])) == [expected]


def test_an_uncommitted_file_is_not_overwritten(tmp_path, home):
    project = Project.create(tmp_path / "bare", home, {"README.md": "x"})
    project.write({"AGENTS.md": "- Mine.\n"})
    lesson = routed(project, RULE)
    assert not lesson.edits and "not committed" in lesson.notes[0]


def test_a_rule_about_one_folder_goes_to_its_file(project):
    project.commit({"api/AGENTS.md": "- Version routes.\n", "api/v1/a.py": "", "web/a.js": ""})
    assert paths(routed(project, RULE, folder="api")) == ["api/AGENTS.md"]
    assert paths(routed(project, RULE, folder="web", agents=["claude-code"])) == ["web/AGENTS.md"]
    assert paths(routed(project, RULE, folder="../elsewhere")) == ["AGENTS.md"]
    assert routed(project, RULE, folder="api/v1").edits[0].text == f"In `api/v1/`: {RULE}"


def test_learn_sees_the_folder_in_the_sentence(project):
    project.commit({"api/AGENTS.md": "- Version routes.\n"})
    (lesson,) = project.json("learn", "In `api/`, log the invoice number with each refund.")["lessons"]
    assert "+++ b/api/AGENTS.md" in project.git("diff", f"main...{lesson['branch']}")


def test_no_folder_file_is_made_that_the_agent_would_not_load(project):
    project.commit({"web/a.js": ""})
    (edit,) = routed(project, RULE, folder="web", agents=["codex"]).edits
    assert (edit.path, edit.text) == ("AGENTS.md", f"In `web/`: {RULE}")


@pytest.mark.parametrize("lines", [1260, 1400], ids=["nearly full", "over"])
def test_no_file_is_pushed_past_what_its_agent_loads(project, lines):
    codex_in_use = {".codex/skills/ship/SKILL.md": skill_text("ship")}
    project.commit({"AGENTS.md": "- Filler that takes room.\n" * lines, **codex_in_use})
    (lesson,) = project.json("learn", RULE)["lessons"]
    assert lesson["branch"] is None and "load_limits.codex_bytes" in lesson["notes"][0]
    project.commit({".retro.yaml": "load_limits:\n  codex_bytes: 65536\n"})
    assert project.json("learn", RULE)["lessons"][0]["branch"]


def test_the_root_may_not_starve_a_folder_file(project):
    project.commit({"api/AGENTS.md": "- Filler that takes room.\n" * 1258})
    assert "api/AGENTS.md" in routed(project, RULE, agents=["codex"]).notes[0]


def test_notes_on_one_topic_share_a_file_and_a_pointer(project):
    for sentence in (
        "The staging database is reset on Mondays.",
        "Migrations take ten minutes on the replica.",
    ):
        project.retro("learn", sentence, "--to", "memory-note")
    for branch in project.branches():
        project.git("merge", "-q", "--no-edit", branch)
    assert project.read("AGENTS.md").count("memory/database.md") == 1
    assert "Mondays" in project.read("memory/database.md") and "replica" in project.read("memory/database.md")


def test_a_memory_repository_files_each_project_apart(project):
    project.commit({".retro.yaml": "memory_repo: true\n", "memory/projects/shop.md": "- Use npm.\n"})
    lesson = routed(project, "Use pnpm.", "CONFLICTS", "Use npm", project="../blog")
    assert [(edit.action, edit.path) for edit in lesson.edits] == [("add", "memory/projects/blog.md")]
    assert routed(project, "Use pnpm.", "CONFLICTS", "Use npm", project="shop").edits[0].action == "replace"


def test_a_setting_is_shown_and_nothing_is_edited(project):
    (lesson,) = project.json("learn", "Allow the linter without asking.", "--to", "setting")["lessons"]
    assert lesson["branch"] is None and ".claude/settings.json" in lesson["notes"][0]


@pytest.mark.parametrize("fields", [{"cause": "unknowable"}, {"area": "retro itself"}])
def test_some_lessons_are_never_filed(project, fields):
    assert routed(project, RULE, **fields).edits == ()


def test_with_the_small_model_a_section_is_found_by_meaning(project, small_model):
    sections = {
        "Money": "Store prices as whole cents.",
        "Pictures": "Compress photos before they are committed.",
        "Wording": "Address the reader as you.",
    }
    project.commit({"AGENTS.md": "".join(f"## {title}\n\n- {rule}\n\n" for title, rule in sections.items())})
    assert routed(project, "Shrink images before they are checked in as photos.").edits[0].section == (
        "Pictures",
    )


def test_a_rule_joins_other_rules_rather_than_an_empty_heading_above_them(project):
    project.commit({"AGENTS.md": "# Guide\n\n## Agent instructions\n\n### General\n\n- Ask first.\n"})
    assert routed(project, "Keep agent instructions short.").edits[0].section[-1] == "General"
