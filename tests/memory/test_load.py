"""Finding memory, and knowing who loads it."""

import json

import pytest

from retro.core.errors import RetroError
from retro.memory.conventions import in_scope
from retro.memory.load import load_memory
from retro.memory.personal import notes_folder
from retro.memory.who_loads import loads
from tests.memory.layouts import LAYOUTS, build, names_at_start
from tests.support.homes import install_plugin, link, skill_text, write


@pytest.fixture(params=["main", None], ids=["commit", "work tree"])
def memory(request, project):
    return lambda: load_memory(project.workspace(), request.param)


def loaded(memory, agent):
    return {each.file.path: each.when for each in loads(memory, agent)}


def texts(memory):
    return {rule.text for rule in memory.rules}


def test_every_convention_is_found_with_its_scope(project, memory):
    project.commit(
        {
            "web app/GEMINI.md": "- Use hooks.\n",
            ".claude/rules/api.md": "---\npaths:\n  - 'api/**'\n---\n- Version routes.\n",
            ".cursor/rules/py.mdc": "---\nglobs: *.py\n---\n- Type it.\n",
            ".github/instructions/all.instructions.md": "---\napplyTo: '**'\n---\n- Be brief.\n",
            ".cursorrules": "Sort imports.\n",
            "tools/ship/SKILL.md": skill_text("ship"),
            "memory/ports.md": "- The API is on 8080.\n",
            "memory/checks/no-npm-aaaaaa.yaml": "format: 1\nrule: Never run npm.\n",
            "memory/working/log.md": "- A run.\n",
            "lessons/old-aaaaaa.md": "Not a rule.\n",
            "node_modules/x/AGENTS.md": "- Theirs.\n",
            "docs/agents.md": "A page about agents.\n",
            "README.md": "No rule.\n",
        }
    )
    assert {file.path: file.scope for file in memory().files} == {
        "AGENTS.md": (),
        "web app/GEMINI.md": ("web app",),
        ".claude/rules/api.md": ("api/**",),
        ".cursor/rules/py.mdc": ("*.py",),
        ".github/instructions/all.instructions.md": (),
        ".cursorrules": (),
        "tools/ship/SKILL.md": (),
        "memory/ports.md": (),
        "memory/checks/no-npm-aaaaaa.yaml": (),
    }
    assert "Never run npm." in texts(memory())


def test_a_commit_is_read_as_it_was(project):
    first = project.git("rev-parse", "HEAD")
    project.commit({"AGENTS.md": "- Second.\n"})
    project.write({"AGENTS.md": "- Unsaved.\n"})
    found = [texts(load_memory(project.workspace(), revision)) for revision in (first, "main", None)]
    assert found == [{"Keep commits small."}, {"Second."}, {"Unsaved."}]


def test_a_claude_file_switches_agents_md_off_unless_it_imports_it(project, memory):
    assert loaded(memory(), "claude-code") == {"AGENTS.md": "start"}
    project.commit({"CLAUDE.md": "Mention `@AGENTS.md` in no reply.\n"})
    assert loaded(memory(), "claude-code") == {"CLAUDE.md": "start"}
    project.commit({"CLAUDE.md": "@AGENTS.md\n"})
    assert loaded(memory(), "claude-code") == {"CLAUDE.md": "start", "AGENTS.md": "start"}
    assert loaded(memory(), "codex") == {"AGENTS.md": "start"}


def test_an_ignored_local_file_is_personal_and_switches_agents_md_off(project, memory):
    project.commit({".gitignore": "CLAUDE.local.md\n"})
    project.write({"CLAUDE.local.md": "- Call me Sam.\n"})
    assert loaded(memory(), "claude-code") == {"CLAUDE.local.md": "start"}
    assert memory().file("CLAUDE.local.md").origin == "personal"


def test_imports_stop_after_four_hops_and_survive_a_loop(project, memory):
    chain = {f"docs/{n}.md": f"Step {n} applies. @{n + 1}.md @../CLAUDE.md\n" for n in range(1, 6)}
    project.commit({"CLAUDE.md": "@docs/1.md\n", **chain})
    assert sorted(loaded(memory(), "claude-code")) == ["CLAUDE.md", *list(chain)[:4]]


def test_links_give_one_file_several_names(project, memory):
    project.write({".ai/skills/ship/SKILL.md": skill_text("ship")})
    link(project.root / "CLAUDE.md", "AGENTS.md")
    link(project.root / ".claude/skills", "../.ai/skills")
    link(project.root / "GEMINI.md", "GEMINI.md")
    project.commit({})
    assert [file.path for file in memory().files] == ["AGENTS.md", ".ai/skills/ship/SKILL.md"]
    assert loaded(memory(), "claude-code") == {"AGENTS.md": "start", ".ai/skills/ship/SKILL.md": "demand"}


def test_markdown_is_memory_only_where_the_agent_is_sent_for_rules(project, memory):
    rules = (
        "- Follow [the guide](docs/my%20guide.md).\n- Update `CHANGELOG.md`.\n- Output goes to docs/api.md.\n"
    )
    project.commit(
        {"AGENTS.md": rules, "docs/my guide.md": "- Use tabs.\n", "CHANGELOG.md": "x", "docs/api.md": "x"}
    )
    assert loaded(memory(), "codex") == {"AGENTS.md": "start", "docs/my guide.md": "demand"}


def test_another_letter_case_is_memory_that_only_some_file_systems_load(project, memory):
    project.commit({"Gemini.md": "- Use tabs.\n"})
    project.git("config", "core.ignoreCase", "false")
    assert "Use tabs." in texts(memory()) and loaded(memory(), "gemini") == {}
    project.git("config", "core.ignoreCase", "true")
    assert loaded(memory(), "gemini") == {"Gemini.md": "start"}


def test_a_clone_cannot_pull_in_what_it_does_not_hold(project, home, memory):
    private = write(home / "private.md", "Private words.\n")
    link(project.root / "GEMINI.md", private)
    link(project.root / "out", "../home")
    imports = f"@~/private.md @../home/private.md @{private} @out/private.md @.git/config @local.md\n"
    project.commit({"CLAUDE.md": imports + "Follow ../home/private.md always.\n", ".gitignore": "local.md\n"})
    project.write({"local.md": "Private words.\n"})
    assert [file.path for file in memory().files] == ["AGENTS.md", "CLAUDE.md"]


def test_stray_bytes_and_a_bom_cost_no_rule(project, memory):
    project.commit({"AGENTS.md": b"\xef\xbb\xbf- Don\x92t guess.\r\n- Ask first."})
    assert [(rule.line, rule.text) for rule in memory().rules] == [
        (1, "Don\ufffdt guess."),
        (2, "Ask first."),
    ]


def test_codex_shares_one_budget_down_the_folders(project, memory):
    project.commit({"AGENTS.md": "- Nine b.\n" * 9, "api/AGENTS.md": "- Nine b.\n" * 9})
    assert [each.last_line for each in loads(memory(), "codex")] == [None, None]
    project.commit({".retro.yaml": "load_limits:\n  codex_bytes: 125\n"})
    assert [each.last_line for each in loads(memory(), "codex")] == [None, 3]


def test_a_misspelt_limit_is_refused(project, memory):
    project.commit({".retro.yaml": "load_limits:\n  codex_byte: 125\n"})
    with pytest.raises(RetroError) as refusal:
        memory()
    assert "codex_bytes" in refusal.value.hint


@pytest.mark.parametrize(
    "content", ["- a\n" * 50_001, "a" * 100_001, ("a" * 999 + "\n") * 4200], ids=["lines", "line", "size"]
)
def test_a_file_past_the_limits_is_refused(project, memory, content):
    project.commit({"AGENTS.md": content})
    with pytest.raises(RetroError, match=r"AGENTS.md is over retro's limit"):
        memory()


@pytest.mark.parametrize("content", ["- Ask.\n".encode("utf-16"), b"- Ask.\r- Wait.\r"])
def test_a_file_that_would_be_misread_is_refused(project, memory, content):
    project.commit({"AGENTS.md": content})
    with pytest.raises(RetroError, match="not UTF-8"):
        memory()


def test_settings_rename_and_exclude_files(project, memory):
    project.commit(
        {
            ".gemini/settings.json": json.dumps({"context": {"fileName": ["AGENTS.md"]}}),
            ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/old/CLAUDE.md"]}),
            "old/CLAUDE.md": "- Use CVS.\n",
        }
    )
    assert loaded(memory(), "gemini") == loaded(memory(), "claude-code") == {"AGENTS.md": "start"}


def test_personal_memory_comes_with_its_imports_and_skills(project, home, memory):
    write(home / ".claude/CLAUDE.md", "- Be brief.\n\n@~/notes/mine.md\n")
    write(home / "notes/mine.md", "- Use metric units.\n")
    write(home / ".agents/skills/tidy/SKILL.md", skill_text("tidy", "- Sort first.\n"))
    install_plugin(home, "ship", skill_text("ship", "- Tag first.\n"))
    write(home / ".claude/plugins/cache/market/ship/0.1/skills/ship/SKILL.md", skill_text("ship", "- Old.\n"))
    assert texts(memory()) == {
        "Keep commits small.",
        "Be brief.",
        "Use metric units.",
        "Sort first.",
        "Tag first.",
    }
    assert texts(load_memory(project.workspace(), personal=False)) == {"Keep commits small."}


def test_the_private_index_is_cut_at_200_lines_and_holds_no_rules(project, memory):
    ws = project.workspace()
    write(notes_folder(ws.user, ws.repo) / "MEMORY.md", "- A note.\n" * 221)
    cuts = {each.file.kind: each.last_line for each in loads(memory(), "claude-code")}
    assert cuts == {"instructions": None, "auto-index": 200}
    assert texts(memory()) == {"Keep commits small."}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_agent_loads_what_its_client_was_seen_to_send(home, name):
    layout = LAYOUTS[name]
    project, _ = build(home, layout)
    found = loads(load_memory(project.workspace()), layout.agent)
    rows = [{"path": each.file.path, "when": each.when, "last_line": each.last_line} for each in found]
    assert names_at_start(project, layout, rows) == set(layout.sent)


def test_cursor_reads_claude_md_at_the_root_only(project, memory):
    project.commit({"CLAUDE.md": "- One.\n", "web/CLAUDE.md": "- Two.\n"})
    assert loaded(memory(), "cursor") == {"AGENTS.md": "start", "CLAUDE.md": "start"}


def test_openclaw_reads_its_profiles_workspace_and_the_working_folder(project, home, memory, monkeypatch):
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    write(home / ".openclaw/workspace/SOUL.md", "- Another profile's.\n")
    for name in ("IDENTITY.md", "TOOLS.md", "USER.md"):
        write(home / ".openclaw-work/workspace" / name, "- Nine b.\n" * 500)
    cuts = {each.file.path.rpartition("/")[2]: each.last_line for each in loads(memory(), "openclaw")}
    assert cuts == {"AGENTS.md": None, "IDENTITY.md": None, "USER.md": 400}
    write(home / ".openclaw-work/openclaw.json", '{"agents": {"defaults": {"workspace": "~/other"}}}')
    assert loaded(memory(), "openclaw") == {"AGENTS.md": "start"}


@pytest.mark.parametrize(
    "text", ["[", '{"a": "/*', "= 1", '{"instructions": 3, "context": {"fileName": [3]}}', "\0"]
)
def test_damaged_settings_count_as_none(project, home, memory, text):
    project.commit(dict.fromkeys((".gemini/settings.json", ".claude/settings.json", "opencode.json"), text))
    for name in (".codex/config.toml", ".claude.json", ".claude/settings.json", ".openclaw/openclaw.json"):
        write(home / name, text)
    assert loaded(memory(), "codex") == loaded(memory(), "claude-code") == {"AGENTS.md": "start"}


@pytest.mark.parametrize(
    ("path", "scope", "inside"),
    [
        ("a/b/c.py", "*.py", True),
        ("web/ui/a.ts", "web/*.ts", False),
        ("web/a.tsx", "./web/**/*.{ts,tsx}", True),
        ("app/[id]/page.ts", "app/[id]", True),
        ("website/a.ts", "web", False),
        ("a" * 200, "*a" * 20 + "b", False),
        ("7", "{1..99999999}", False),
    ],
)
def test_a_scope_is_a_folder_or_a_glob(path, scope, inside):
    assert in_scope(path, [scope]) == inside


@pytest.mark.parametrize(
    ("nested", "importer"), [({}, "CLAUDE.md"), ({"web/AGENTS.md": "- A.\n"}, ".claude/rules/shared.md")]
)
def test_a_claude_md_above_the_repository_is_named_and_mended(project, memory, nested, importer):
    project.commit({".claude/skills/ship/SKILL.md": skill_text("ship"), **nested})
    write(project.root.parent / "CLAUDE.md", "- Be brief.\n")
    report = project.json("audit", "--propose", code=3)
    assert "above the repository" in report["findings"][0]["reason"]
    project.retro("accept", report["lessons"][0]["id"])
    assert memory().file("AGENTS.md").load_by("claude-code").via == importer
