import re
import time

import pytest

from tests.support.logs import ClaudeLog

HEAD = "# Rules\n\n- Keep commits small.\n"


def found(project, *words):
    done = project.json("audit", *words, code=None)["findings"]
    return [(finding["kind"], finding["path"], finding["line"]) for finding in done]


def fixed(project, *words):
    """Propose every fix, merge them all, and return what a new audit finds."""
    project.retro("audit", "--propose", *words, code=3)
    assert project.branches()
    for branch in project.branches():
        project.git("merge", "-q", "--no-edit", branch)
    return found(project, *words)


def skill(name, description):
    return f"---\nname: {name}\ndescription: {description}\n---\nDo it.\n"


def test_sound_memory_passes_with_no_transcripts(project):
    assert "0 findings" in project.retro("audit").stdout


@pytest.mark.slow
def test_the_local_model_is_asked_only_by_name_and_its_conflicts_are_not_findings(project, models):
    rules = (
        "- Use npm to install packages.\n- Always install dependencies with pnpm.\n- Indent with 4 spaces.\n"
    )
    project.commit({"AGENTS.md": HEAD + rules, "web/AGENTS.md": "- Indent with 2 spaces.\n"})
    assert project.json("audit")["unsure"] == []
    report = project.json("audit", "--judge", "local", "--propose")
    assert [(each["kind"], each["path"], each["line"]) for each in report["unsure"]] == [
        ("conflict", "AGENTS.md", 5)
    ]
    assert report["findings"] == project.branches() == []


def test_with_no_model_it_says_what_one_would_add_and_looks_for_no_local_one(project):
    project.commit({"AGENTS.md": HEAD + "- Full check: `./test`.\n- Quick check: `pytest -x`.\n"})
    notices = project.retro("audit").stderr
    assert "--judge claude" in notices and "HF_HUB_OFFLINE" not in notices


def test_two_wordings_of_a_broken_ban_get_one_check(project):
    bans = (
        "- Never add a Co-Authored-By line to commits.\n- Do not put co-author trailers in commit messages.\n"
    )
    project.commit({"AGENTS.md": HEAD + bans})
    for number in range(3):
        project.commit({}, f"Change {number}\n\nCo-Authored-By: Bot <bot@example.com>")
    findings = project.json("audit", code=3)["findings"]
    assert [(x["kind"], bool(x["fix"])) for x in findings] == [("ignored", True), ("ignored", False)]


@pytest.mark.parametrize("between", ["", "\n## Again\n\n"])
def test_one_copy_of_a_duplicate_stays(project, between):
    project.commit({"AGENTS.md": f"{HEAD}- Log in JSON.\n{between}- Keep commits small.\n"})
    assert [kind for kind, _, _ in found(project)] == ["duplicate"]
    assert fixed(project) == []
    assert project.read("AGENTS.md").count("Keep commits small.") == 1


@pytest.mark.parametrize(
    "copies", ["- 提交前先运行测试。\n- 提交前先运行测试。\n", "- Keep\u00a0commits **small**\n"]
)
def test_a_copy_is_found_in_any_script_and_spacing(project, copies):
    project.commit({"AGENTS.md": HEAD + copies})
    assert [kind for kind, _, _ in found(project)] == ["duplicate"]


def test_what_is_gone_is_dated_and_what_moved_is_renamed(project):
    rules = [
        "Deploy with `scripts/deploy.sh`.",
        "Helpers live in `lib/`.",
        "Run `make lint` often.",
        "Start it with `npm run dev`.",
        "Name files like `src/example.py`, and run `make test`.",
    ]
    files = {"scripts/deploy.sh": "x\n", "lib/a.py": "a = 1\n", "Makefile": "lint:\n\tx\ntest:\n\tx\n"}
    project.commit(
        {"AGENTS.md": HEAD + "".join(f"- {rule}\n" for rule in rules), "package.json": "{}", **files}
    )
    project.git("rm", "-q", "scripts/deploy.sh")
    project.git("mv", "lib", "core")
    gone = project.commit({"Makefile": "test:\n\tx\n"})
    assert found(project) == [("stale", "AGENTS.md", line) for line in (4, 5, 6, 7)]
    assert project.retro("audit", code=3).stdout.count(f"(commit {gone[:7]})") == 3
    assert fixed(project) == []
    without_anchors = re.sub(r"<!--.*\n", "", project.read("AGENTS.md"))
    assert without_anchors == f"{HEAD}- Helpers live in `core/`.\n- {rules[4]}\n"


def test_a_stale_rule_that_also_says_something_true_is_not_dropped(project):
    project.commit(
        {"AGENTS.md": HEAD + "- Validate all input; see `docs/input.md`.\n", "docs/input.md": "x\n"}
    )
    project.git("rm", "-q", "docs/input.md")
    project.commit({})
    (finding,) = project.json("audit", code=3)["findings"]
    assert (finding["kind"], finding["fix"]) == ("stale", None)


def test_a_path_is_followed_through_two_renames_and_no_other_word_changes(project):
    rules = "- The library lives in `lib/`.\n- Create tables with `db/new.sh`.\n- Run `just ship`.\n"
    files = {"lib/a.py": "a = 1\n", "db/new.sh": "x\n", "justfile": "ship:\n\ty\n", "Makefile": "fmt:\n"}
    project.commit({"AGENTS.md": f"{HEAD}{rules}- Run `make fmt`.\n", **files})
    for old, new in (("lib", "core"), ("core", "engine")):
        project.git("mv", old, new)
        project.commit({})
    project.git("rm", "-q", "db/new.sh", "justfile")
    project.commit({"Makefile": "include style.mk\n", "style.mk": "fmt:\n"})
    assert found(project) == [("stale", "AGENTS.md", line) for line in (4, 5, 6)]
    assert fixed(project) == []
    assert "- The library lives in `engine/`.\n" in project.read("AGENTS.md")


def test_an_import_and_a_relative_link_still_work_after_they_are_renamed(project):
    rule = "- Read @guide.md, and [the plan](../docs/plan.md).\r\n"
    project.commit({"web/AGENTS.md": rule, "web/guide.md": "One.\n", "docs/plan.md": "Two.\n"})
    project.git("mv", "web/guide.md", "web/manual.md")
    project.git("mv", "docs", "notes")
    project.commit({})
    assert fixed(project) == []
    assert project.read("web/AGENTS.md") == rule.replace("guide", "manual").replace("docs", "notes")


def test_rules_for_other_files_or_circumstances_are_not_ignored(project):
    rules = [
        "Indent Makefiles with tabs.",
        "Indent Go with tabs.",
        "Keep comment lines under 20 characters.",
        "Pull request titles use Conventional Commits.",
        "Never hard-code a port — use `get_port`.",
        "In tests, never call `time.sleep`.",
    ]
    project.commit({"AGENTS.md": HEAD + "".join(f"- {rule}\n" for rule in rules)})
    for number in range(3):
        project.commit({f"m{number}.py": "if get_port():\n    time.sleep(seconds_to_wait_for)\n"})
    assert found(project) == []


def test_a_file_that_an_agent_in_use_never_reads_is_imported(project):
    project.commit({"CLAUDE.md": "# Claude\n\n- Answer briefly.\n"})
    assert found(project) == [("unloaded", "AGENTS.md", 3)]
    assert fixed(project) == []


def test_what_is_past_a_load_limit_moves_to_a_note(project):
    sections = "".join(f"\n## Part {n}\n\n- Service {n} listens on port {8000 + n}.\n" for n in range(30))
    project.commit({"AGENTS.md": HEAD + sections, ".retro.yaml": "load_limits: {codex_bytes: 1000}\n"})
    assert [kind for kind, _, _ in found(project)] == ["over-budget"]
    assert fixed(project) == []
    assert "port 8029" in project.read("memory/agents-continued.md")


def test_a_ban_that_three_commits_broke_gets_a_check(project):
    project.commit({"AGENTS.md": HEAD + "- Never add a `Co-Authored-By` line.\n"})
    for count in range(3):
        if count == 2:
            assert found(project) == []
        project.commit({}, "Work\n\nCo-Authored-By: Bot <bot@example.com>")
    (lesson,) = project.json("audit", "--propose", code=3)["lessons"]
    assert lesson["destination"] == "checkpoint" and "3 commits" in lesson["why"]
    project.retro("accept", lesson["id"])
    assert found(project) == []


def test_commands_in_sessions_count_only_in_the_project_scope(project):
    project.commit({"AGENTS.md": HEAD + "- Use `pnpm`, not `npm`.\n"})
    ClaudeLog(project.home, project.root, start=time.time() + 5).user("Go.").shell(
        "npm i; npm test; npm ls"
    ).save()
    assert found(project) == []
    assert found(project, "--scope", "project") == [("ignored", "AGENTS.md", 4)]


def test_a_remark_on_what_the_code_does_is_no_ban(project):
    project.commit({"AGENTS.md": HEAD + "- Rewind copies files back (does not use `git reset`)\n"})
    log = ClaudeLog(project.home, project.root, start=time.time() + 5).user("Go.")
    log.shell("git reset; git reset a; git reset b").save()
    assert found(project, "--scope", "project") == []


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": HEAD, "GEMINI.md": HEAD},
        {"web/AGENTS.md": "- Never edit it by hand.\n", "api/AGENTS.md": "- Never edit it by hand.\n"},
        {"AGENTS.md": "# A\n## B\n### Cache\n- It is kept on disk.\n### Queue\n- It is kept on disk.\n"},
        {"AGENTS.md": "**Cache** (a.go)\n- It is kept on disk.\n\n**Queue** (b.go)\n- It is kept on disk.\n"},
        {"AGENTS.md": "1. Run the whole suite.\n2. Rebase.\n3. Run the whole suite.\n"},
    ],
)
def test_a_copy_for_another_reader_or_subject_is_no_duplicate(project, files):
    project.commit(files)
    assert found(project) == []


def test_an_import_that_loads_nothing_is_named_and_mended_where_the_file_is_found(project):
    imports = "# App\r\n\r\n@docs/style.md\r\n@gone.md\r\n@mine.local.md\r\n@../AGENTS.md\r\nAsk @maria.\r\n"
    project.commit(
        {".claude/CLAUDE.md": imports, "docs/style.md": "- Be brief.\n", ".gitignore": "*.local.md\n"}
    )
    assert found(project) == [("unloaded", ".claude/CLAUDE.md", 3), ("unloaded", ".claude/CLAUDE.md", 4)]
    assert fixed(project) == [("unloaded", ".claude/CLAUDE.md", 4)]
    assert project.read(".claude/CLAUDE.md") == imports.replace("@docs", "@../docs")


def test_a_fault_in_managed_text_is_reported_and_not_edited(project):
    block = "<!-- BEGIN:tool -->\n- Run `make lint` often.\n<!-- END:tool -->\n"
    project.commit({"AGENTS.md": f"{HEAD}\n{block}", "Makefile": "test:\n"})
    (lesson,) = project.json("audit", "--propose", code=3)["lessons"]
    assert lesson["status"] == "reported" and project.branches() == []


@pytest.mark.parametrize("how", ["moved", "linked"])
def test_a_skill_was_not_offered_before_it_came_to_where_agents_look(project, how):
    project.write({"skills/bills/SKILL.md": skill("bills", "For invoices."), ".claude/settings.json": "{}"})
    project.git("add", "-A")
    project.git("commit", "-qm", "old", "--date=2020-01-01T00:00:00Z")
    for _ in range(12):
        ClaudeLog(project.home, project.root, start=time.time() - 3600).user("Go.").save()
    if how == "moved":
        project.git("mv", "skills", ".claude/skills")
    else:
        (project.root / ".claude/skills").symlink_to("../skills")
    project.commit({})
    assert found(project, "--scope", "skill") == []


def test_skills_that_are_invalid_overlap_or_go_unused(project):
    texts = {
        "ship": skill("ship", "Deploy the service to production and watch the rollout."),
        "deploy": skill("deploy", "Deploy the service to production, then watch its rollout."),
        "notes": skill("Release_Notes", "Write release notes."),
    }
    project.commit({f".claude/skills/{name}/SKILL.md": text for name, text in texts.items()})
    for _ in range(10):
        ClaudeLog(project.home, project.root, start=time.time() + 5).user("Go.").skill("ship").skill(
            "notes"
        ).save()
    kinds = [(kind, path.split("/")[2]) for kind, path, _ in found(project, "--scope", "skill")]
    assert sorted(kinds) == [("invalid", "notes"), ("overlap", "ship"), ("unused", "deploy")]
    assert "invalid" not in [kind for kind, _, _ in fixed(project)]
