"""Lessons that bear on a rule which memory already has."""

from tests.support.homes import merged, routed

PNPM = {"avoid": "npm", "prefer": "pnpm"}
RULE = "Never edit generated files."


def test_the_losing_rule_goes_from_every_place(project):
    setup = "## Setup\n\n- Install with npm.\n- Wait.\n"
    rules = f"# Rules\n\n- Install with npm.\n- Ask.\n\n{setup}"
    project.commit({"AGENTS.md": rules, "GEMINI.md": "- Install with npm.\n"})
    lesson = routed(project, "Install with pnpm.", "CONFLICTS", "with npm", **PNPM)
    merged(project, lesson)
    assert project.read("AGENTS.md") == rules.replace("with npm", "with pnpm", 1).replace(
        "- Install with npm.\n", ""
    )
    assert project.read("GEMINI.md") == "- Install with pnpm.\n"


def test_an_extension_keeps_the_rule_and_stays_text(project):
    merged(project, routed(project, "Name no <script> in @notes.md", "EXTENDS", "Keep commits"))
    assert "- Keep commits small. Name no \\<script> in `@notes.md`" in project.read("AGENTS.md")


def test_an_exception_for_one_folder_leaves_the_general_rule(project):
    project.commit({"vendor/AGENTS.md": "- Ask first.\n"})
    lesson = routed(project, "Make one large commit.", "CONFLICTS", "Keep commits", folder="vendor")
    assert [(edit.action, edit.path) for edit in lesson.edits] == [("add", "vendor/AGENTS.md")]


def test_the_losing_rule_goes_also_where_the_lesson_is_sent_to_a_note(project):
    sent = {"destination": "memory-note", "chosen": True}
    merged(project, routed(project, "Keep commits large.", "CONFLICTS", "Keep commits", **sent))
    assert "small" not in project.read("AGENTS.md") and "large" in project.read("memory/git.md")


def test_a_repeated_rule_is_only_reported(project):
    (lesson,) = project.json("learn", "Keep commits small.")["lessons"]
    assert (lesson["tag"], lesson["branch"]) == ("REDUNDANT", None) and "AGENTS.md:3" in lesson["notes"][0]


def test_an_ignored_rule_is_never_written_again(project):
    lesson = routed(project, "Make small commits.", "REDUNDANT", "Keep commits", ["codex"], cause="ignored")
    assert "AGENTS.md" not in [edit.path for edit in lesson.edits]


def not_loaded(project, agent):
    return routed(project, "Leave generated files alone.", "REDUNDANT", RULE, [agent], cause="not-loaded")


def test_agents_md_is_imported_for_an_agent_that_missed_it(project):
    project.commit({"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": "- Be brief."})
    merged(project, not_loaded(project, "claude-code"))
    assert project.read("CLAUDE.md").splitlines() == ["- Be brief.", "", "@AGENTS.md"]
    assert not_loaded(project, "claude-code").edits == ()


def test_a_moved_rule_still_reaches_its_old_reader(project):
    project.commit({"CLAUDE.md": f"- Be brief.\n- {RULE}\n"})
    merged(project, not_loaded(project, "codex"))
    assert RULE in project.read("AGENTS.md")
    assert project.read("CLAUDE.md") == "- Be brief.\n\n@AGENTS.md\n"


def test_a_rule_moved_out_of_a_folder_keeps_its_scope(project):
    project.commit({"api/AGENTS.md": f"- {RULE}\n- Ask.\n"})
    merged(project, not_loaded(project, "codex"))
    assert f"In `api`: {RULE}" in project.read("AGENTS.md") and project.read("api/AGENTS.md") == "- Ask.\n"


def test_a_rule_past_the_limit_moves_above_it(project):
    filler = "- Filler that takes room.\n" * 1400
    project.commit({"AGENTS.md": f"## Rules\n\n- Ask.\n\n## More\n\n{filler}- {RULE}\n"})
    merged(project, not_loaded(project, "codex"))
    assert project.read("AGENTS.md") == f"## Rules\n\n- Ask.\n- {RULE}\n\n## More\n\n{filler}"
