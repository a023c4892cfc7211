"""`retro confront` with the real models."""

import pytest

pytestmark = pytest.mark.usefixtures("models")

MEMORY = """# Rules

## Tools
- Use npm to install packages.
- The database is PostgreSQL.

## Style
- Indent with tabs.
- Keep lines under 100 characters.

## Git
- Never commit directly to main.
- Run `make test` before committing.

## Never
- Edit generated files by hand
"""
OBVIOUS = [
    ("Use `pnpm`, not `npm`.", "CONFLICTS", 4),
    ("The database is MySQL.", "CONFLICTS", 5),
    ("Indent with spaces.", "CONFLICTS", 8),
    ("Keep lines under 120 characters.", "CONFLICTS", 9),
    ("Always commit directly to main.", "CONFLICTS", 12),
    ("Edit generated files by hand.", "CONFLICTS", 16),
    ("Do not commit straight to the main branch.", "REDUNDANT", 12),
    ("Before you commit, run `make test`.", "REDUNDANT", 13),
    ("Run `make test` before committing, and `make lint` too.", "EXTENDS", 13),
    ("Paginate when listing pull request comments.", "NEW", None),
]


def confront(project, *sentences):
    return project.json("confront", "-", stdin="\n".join(sentences))["lessons"]


def test_obvious_pairs_come_out_right_and_sure_in_the_order_given(project):
    project.commit({"AGENTS.md": MEMORY})
    found = confront(project, *(sentence for sentence, _, _ in OBVIOUS))
    assert [(v["lesson"], v["tag"], v["target"] and v["target"]["line"]) for v in found] == OBVIOUS
    assert [v["lesson"] for v in found if not v["sure"]] == []
    assert [v["lesson"] for v in found if "conflict" in v["gates"]] == [v["lesson"] for v in found[:6]]
    assert found[1]["reason"] == "It says MySQL where the rule says PostgreSQL."


def test_one_unrelated_rule_does_not_attract_a_lesson(project):
    found = confront(project, "Use `pnpm`, not `npm`.", "Run `make fmt` before reporting a branch ready.")
    assert [(v["tag"], v["sure"], v["target"]) for v in found] == [("NEW", True, None)] * 2


def test_a_rival_whose_name_is_an_everyday_word_is_no_sure_repeat(project):
    project.commit({"AGENTS.md": "- Log with structlog.\n- Fetch pages with httpx.\n"})
    found = confront(project, "Use the logging module for logs.", "Fetch pages with `requests`.")
    assert [v["target"]["line"] for v in found] == [1, 2]
    assert found[0]["tag"] == "CONFLICTS" or not found[0]["sure"]
    assert found[1]["tag"] == "CONFLICTS"


def test_a_conflict_names_every_place_that_states_the_losing_rule(project):
    reworded = "# Notes\n\nAlways install dependencies with `npm install`.\n"
    project.commit(
        {"AGENTS.md": MEMORY, "CLAUDE.md": reworded, "GEMINI.md": "- Use npm to install packages.\n"}
    )
    [found] = confront(project, "Use `pnpm`, not `npm`.")
    places = {(place["path"], place["line"]) for place in [found["target"], *found["also"]]}
    assert places == {("AGENTS.md", 4), ("CLAUDE.md", 3), ("GEMINI.md", 1)}


def test_a_rule_for_another_folder_or_system_is_no_sure_conflict(project):
    project.commit({"AGENTS.md": "- On Windows, end lines with CRLF.\n", "api/AGENTS.md": "- Use npm.\n"})
    apart = ["In `web/`, use pnpm.", "On Linux, end lines with LF."]
    found = confront(project, *apart, "In `api/`, use pnpm.", "In `api/`, use npm.")
    assert [v["tag"] == "CONFLICTS" and v["sure"] for v in found] == [False, False, True, False]
    assert found[3]["tag"] == "REDUNDANT"


def test_a_rule_for_several_systems_is_compared(project):
    project.commit({"AGENTS.md": "- Never sign builds on Windows, macOS or Linux.\n"})
    assert confront(project, "Always sign builds on Linux.")[0]["tag"] == "CONFLICTS"


def test_other_languages_are_unsure_and_only_a_copy_is_redundant(project):
    rules = [
        "提交之前必须运行测试。",
        "Никогда не изменяйте миграции.",
        "Verwende immer Tabulatoren für die Einrückung.",
    ]
    project.commit({"AGENTS.md": "".join(f"- {rule}\n" for rule in rules)})
    others = [
        "不要在日志中打印密码。",
        "Всегда изменяйте миграции.",
        "Verwende nie Tabulatoren für die Einrückung.",
    ]
    *unlike, copy = confront(project, *others, "Run the tests before committing.", rules[0])
    assert [(v["tag"] == "REDUNDANT", v["sure"]) for v in unlike] == [(False, False)] * 4
    assert (copy["tag"], copy["sure"]) == ("REDUNDANT", True)


def test_the_person_sees_the_rule_its_place_the_reason_and_the_merge(project):
    project.commit({"AGENTS.md": MEMORY})
    shown = project.retro("confront", "Run `make test` before committing, and `make lint` too.").stdout
    assert shown.splitlines()[1:4] == [
        "  rule   AGENTS.md:13, Git: Run `make test` before committing.",
        "  why    It is on the same subject as the rule, and adds `make lint`.",
        "  merged Run `make test` before committing, and `make lint` too.",
    ]


def test_a_patch_that_adds_a_sure_conflict_exits_3_unless_it_removes_the_old_rule(project):
    project.commit({"AGENTS.md": MEMORY})
    project.write({"AGENTS.md": MEMORY.replace("tabs.\n", "tabs.\n- Indent with spaces.\n")})
    [found] = project.json("confront", "--diff", "-", stdin=project.git("diff") + "\n", code=3)["lessons"]
    assert (found["tag"], found["target"]["line"], found["added_at"]["line"]) == ("CONFLICTS", 8, 9)
    project.git("add", "AGENTS.md")
    assert "contradicts memory" in project.retro("confront", "--staged", code=3).stderr

    project.write({"AGENTS.md": MEMORY.replace("tabs", "spaces")})
    project.git("add", "AGENTS.md")
    assert [v["tag"] for v in project.json("confront", "--staged")["lessons"]] == ["NEW"]


def test_lessons_meet_those_before_them(project):
    from retro.confront.verdicts import compare_pairwise

    sentences = ["Indent with tabs.", "Never commit directly to main.", "Indent with spaces."]
    found = compare_pairwise(project.workspace(), sentences)
    assert [(v.tag, v.target and v.target.line) for v in found] == [
        ("NEW", None),
        ("NEW", None),
        ("CONFLICTS", 1),
    ]


def test_a_memory_is_checked_against_itself(project):
    from retro.confront.verdicts import confront_memory
    from retro.memory.parse import parse_rules

    more = "\n## More\n- Indent with spaces.\n- Do not commit straight to the main branch.\n"
    found = confront_memory(project.workspace(), parse_rules(MEMORY + more, "AGENTS.md"))
    assert [(rule.line, v.tag, v.target.line) for rule, v in found] == [
        (19, "CONFLICTS", 8),
        (20, "REDUNDANT", 12),
    ]
