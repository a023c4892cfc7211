"""With no model to write the edit, a rule is replaced only where nothing true is lost."""

from dataclasses import replace

import pytest

from retro.memory.load import load_memory
from retro.proposals.homes.route import route
from tests.support.homes import merged, routed

PNPM = "Use pnpm, not npm."


@pytest.mark.parametrize(
    ("rule", "sentence"),
    [
        ("Use npm.", PNPM),
        ("Install dependencies with `npm`.", PNPM),
        ("Use npm for test scripts.", PNPM),
        ("Do not squash commits unless explicitly asked.", "Squash commits; there is no need to ask."),
        ("Sort the config: local vars, then shared", "Put shared config first, then local variables."),
        ("**Timeout**: 3s - mark slower tests", "**Timeout**: 5s - mark slower tests"),
        ("Avoid `has`. Prefer `matches` for errors.", "Avoid `has`. Prefer `equals` for errors."),
    ],
)
def test_an_item_that_makes_one_point_is_replaced_whole(project, rule, sentence):
    project.commit({"AGENTS.md": f"- Ask first.\n- {rule}\n- Be brief.\n"})
    merged(project, routed(project, sentence, "CONFLICTS", rule.split(". ")[-1]))
    assert project.read("AGENTS.md") == f"- Ask first.\n- {sentence}\n- Be brief.\n"


@pytest.mark.parametrize(
    "memory",
    [
        "- Use npm; never commit `dist/`.",
        "- Sign each tag, and use npm.",
        "- Install with npm and run `make lint` often.",
        "- When offline, use npm and run `make vendor`.",
        "- Use npm with the company mirror for frozen audit reports.",
        "- Run `npm test`.",
        "Use npm. Releases are cut on Fridays.",
        "- Use npm\n  - Keep the lockfile",
        "```sh\nnpm install\n```",
        "| Job | Tool |\n|---|---|\n| Install | npm |",
        "<!-- BEGIN tool -->\n- Use npm.\n<!-- END tool -->",
    ],
)
def test_any_other_clash_is_left_to_the_person(project, memory):
    project.commit({"AGENTS.md": f"{memory}\n"})
    lesson = routed(project, PNPM, "CONFLICTS", "npm")
    assert lesson.edits == () and "AGENTS.md:" in lesson.notes[0]
    assert ("--tag NEW" if "BEGIN" in memory else "retro review") in lesson.notes[0]


@pytest.mark.parametrize(
    ("memory", "sentence", "target"),
    [
        ("- End lines with CRLF on Windows.", "End lines with LF on Linux.", "CRLF"),
        ("- No Hilt, Dagger, or Koin.", "Use Hilt.", "Hilt"),
        ("- Do not squash commits unless they are fixups.", "Squash commits before merging.", "squash"),
        ("## Never\n\n- Squash commits.", "Squash commits before merging.", "Squash"),
    ],
)
def test_a_rule_that_may_still_hold_in_part_is_kept(project, memory, sentence, target):
    project.commit({"AGENTS.md": f"{memory}\n"})
    assert routed(project, sentence, "CONFLICTS", target).edits == ()


SWAP = "Check types with `pyright -p`, not `mypy`."
WITH_MYPY = "- Check types with `mypy -p` on each changed package before a release\n"


@pytest.mark.parametrize(
    "memory",
    [
        WITH_MYPY,
        WITH_MYPY.replace("mypy -p", "mypy"),
        "## Check types\n\n```sh\nmypy -p\nmake lint\n```\n",
        "## Check types\n\n```sh\nmypy -p\n```\n\n## Check types in CI\n\n```sh\nmake lint\nmypy -p\n```\n",
    ],
)
def test_a_lesson_that_only_swaps_a_command_leaves_the_rest_of_the_rule(project, memory):
    project.commit({"AGENTS.md": memory})
    merged(project, routed(project, SWAP, "CONFLICTS", "mypy"))
    assert project.read("AGENTS.md") == memory.replace("mypy -p", "mypy").replace("mypy", "pyright -p")


@pytest.mark.parametrize(
    ("memory", "sentence"),
    [
        (WITH_MYPY, f"In CI, c{SWAP[1:]}"),
        (WITH_MYPY.replace("-p", "--strict"), SWAP),
        ("## Check types\n\n```sh\nmypy\nmake stubs\nmypy\n```\n", SWAP),
        (f"{WITH_MYPY}- Cache what `mypy --cache-dir` writes\n", SWAP),
        ("- Check types with `mypy -p`, and keep its plugins in the lockfile\n", SWAP),
    ],
)
def test_no_command_is_swapped_where_the_result_would_be_a_guess(project, memory, sentence):
    project.commit({"AGENTS.md": memory})
    assert routed(project, sentence, "CONFLICTS", "mypy").edits == ()


@pytest.mark.parametrize(
    ("sentence", "path"), [("Keep docs pages short.", "docs/AGENTS.md"), ("Sign each tag.", "AGENTS.md")]
)
def test_with_no_root_file_a_rule_on_a_folder_goes_into_that_folders_file(project, sentence, path):
    project.git("rm", "-q", "AGENTS.md")
    project.commit({"docs/AGENTS.md": "- Write plainly.\n"})
    assert [edit.path for edit in routed(project, sentence).edits] == [path]


@pytest.mark.parametrize("doubt", [{"sure": False}, {"winner": "rule"}])
def test_a_rule_is_replaced_only_on_a_sure_verdict_that_the_lesson_wins(project, doubt):
    project.commit({"AGENTS.md": "- Use npm.\n"})
    lesson, ws = routed(project, PNPM, "CONFLICTS", "npm"), project.workspace()
    doubted = replace(lesson, verdict=replace(lesson.verdict, **doubt))
    assert lesson.edits and not route(ws, load_memory(ws, "main"), doubted).edits


def test_lines_that_rest_on_the_losing_rule_are_shown_with_it(project):
    commands = "```sh\nnpm test\npnpm build\n```\n\n- Never run `npm publish`.\n"
    project.commit({"AGENTS.md": f"- Install with npm.\n\n{commands}"})
    lesson = routed(project, PNPM, "CONFLICTS", "with npm", avoid="npm", prefer="pnpm")
    assert lesson.edits == () and [rule.text for rule in lesson.verdict.also] == ["npm test"]


def test_a_second_rule_that_only_may_clash_is_not_deleted_with_the_first(project):
    project.commit({"AGENTS.md": "- Indent with tabs.\n- Indent consistently.\n"})
    lesson = routed(project, "Indent with spaces.", "CONFLICTS", "Indent")
    assert lesson.edits == () and "AGENTS.md:2" in lesson.notes[0]


def test_a_rule_in_another_language_brings_no_english_heading(project):
    project.commit({"AGENTS.md": "# 规范\n\n## 提交\n\n- 保持简短\n\n## 代码\n\n- 先写测试\n"})
    merged(project, routed(project, "日志里不得出现密钥"))
    assert project.read("AGENTS.md").endswith("- 先写测试\n- 日志里不得出现密钥\n")


def test_a_numbered_general_section_takes_a_new_rule(project):
    memory = "# App\n\n## 1. Coding conventions\n\n- Prefer small files.\n\n## 2. Commands\n\n- Run `make`.\n"
    project.commit({"AGENTS.md": memory})
    assert routed(project, "Label every image.").edits[0].section == ("App", "1. Coding conventions")


def test_a_new_rule_does_not_go_between_the_title_and_the_first_section(project):
    project.commit({"AGENTS.md": "# Guidelines\n\n## Releases\n\n- Tag each one.\n"})
    assert routed(project, "Label every image.").edits[0].section == ("Guidelines", "Conventions")


def test_the_run_shows_an_unsure_clash_and_writes_no_branch(project):
    project.commit({"AGENTS.md": "- Install with npm.\n", "GEMINI.md": "# App\n\n- Install with npm.\n"})
    shown = project.retro("learn", "Install with yarn.").stdout
    assert project.branches() == []
    assert "AGENTS.md:1" in shown and "GEMINI.md:3" in shown and "retro review" in shown


def test_an_unsure_extension_is_a_rule_of_its_own_beside_the_closest(project):
    shown = project.retro("learn", "Keep commits small and signed.").stdout
    project.retro("accept", "1")
    assert project.read("AGENTS.md").endswith("- Keep commits small.\n- Keep commits small and signed.\n")
    assert "AGENTS.md:3" in shown


@pytest.mark.parametrize(
    ("rule", "sentence", "result"),
    [
        ("Types: `uv run pyright`", "Types: `uv run --frozen pyright`", "Types: `uv run --frozen pyright`"),
        ("Sign tags. Use GPG.", "Keep keys offline.", "Sign tags. Use GPG. Keep keys offline."),
        (
            "Run the tests.",
            "Run the tests with `-x` here.",
            "Run the tests.\n- Run the tests with `-x` here.",
        ),
    ],
)
def test_an_extension_never_says_a_rule_twice_in_one_item(project, rule, sentence, result):
    project.commit({"AGENTS.md": f"- {rule}\n"})
    merged(project, routed(project, sentence, "EXTENDS", rule[:8]))
    assert project.read("AGENTS.md") == f"- {result}\n"


@pytest.mark.parametrize(("lead_in", "joins"), [("Queues:", True), ("Never use these:", False)])
def test_an_entry_joins_the_list_of_entries_like_it(project, lead_in, joins):
    entries = f"{lead_in}\n\n- `mail` - queue for letters\n"
    project.commit({"AGENTS.md": f"{entries}\nFlags:\n\n- `-v` - talks more\n"})
    merged(project, routed(project, "`print` - queue for labels"))
    assert project.read("AGENTS.md").startswith(f"{entries}- `print` - queue for labels\n") == joins
