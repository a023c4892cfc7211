"""From a session's log to the fix that its cause calls for."""

import time

from tests.support.homes import skill_text
from tests.support.logs import ClaudeLog

RULES = "# Rules\n\n- Use `pnpm`, not `npm`.\n"


def swept(project, loaded):
    log = ClaudeLog(project.home, project.root, start=time.time() + 5).loaded(loaded, project.read(loaded))
    path = log.user("Add lodash").shell("npm install lodash").user("No, we use pnpm, not npm.").save()
    (lesson,) = project.json("sweep", path, "--extractor", "builtin")["lessons"]
    project.git("merge", "-q", lesson["branch"])
    return lesson


def test_a_rule_that_was_loaded_and_broken_becomes_a_check(project):
    project.commit({"AGENTS.md": RULES})
    lesson = swept(project, "AGENTS.md")
    assert (lesson["cause"], lesson["destination"]) == ("ignored", "checkpoint")
    assert project.read("AGENTS.md") == RULES


def test_a_rule_that_was_not_loaded_is_imported(project):
    project.commit({"AGENTS.md": RULES, "CLAUDE.md": "- Be brief.\n"})
    assert swept(project, "CLAUDE.md")["cause"] == "not-loaded"
    assert project.read("CLAUDE.md") == "- Be brief.\n\n@AGENTS.md\n"


def test_an_order_to_use_a_skill_sharpens_its_description_and_stays_out_of_its_body(project):
    path, body = ".claude/skills/ship/SKILL.md", "1. Bump the number.\n2. Tag it.\n"
    project.commit({path: skill_text("ship", body)})
    log = ClaudeLog(project.home, project.root, start=time.time() + 5).user("Cut 2.0").shell("git tag v2")
    log.assistant("Tagged.").user("No. Always use the ship skill when tagging.")
    (lesson,) = project.json("sweep", log.save(), "--extractor", "builtin")["lessons"]
    assert (lesson["cause"], lesson["destination"]) == ("not-loaded", "skill-update")
    project.git("merge", "-q", lesson["branch"])
    assert project.read(path) == skill_text("ship", body, "Ships a version. Also use it when tagging.")
