"""`retro confront` where no model can be had, and on bad input."""

import pytest


def test_with_no_model_it_says_so_once_and_no_judgement_is_sure(project):
    project.commit({"AGENTS.md": "- Use npm.\n- Keep commits small.\n- Retry at most 3 times.\n"})
    sentences = ["Use yarn.", "Retry at most five times.", "Keep commits small and signed.", "Log in JSON."]
    done = project.retro("confront", "-", stdin="\n\n".join(sentences))
    tags = [line.split("  ")[0] for line in done.stdout.splitlines() if not line.startswith(" ")]
    assert tags == ["CONFLICTS (unsure)", "CONFLICTS (unsure)", "EXTENDS (unsure)", "NEW (unsure)"]
    assert done.stderr.count("words alone") == 1


def test_a_copy_needs_no_model(project):
    done = project.retro("confront", "keep commits **small**")
    assert done.stdout.startswith("REDUNDANT  ")
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("memory", "sentence"),
    [
        ("- Delete with `git branch -d`.\n", "Delete with `git branch -D`."),
        ("Never:\n\n- Force push to main\n", "Force push to main."),
        ("- Всегда запускайте тесты перед коммитом.\n", "Запускайте тесты перед коммитом."),
    ],
)
def test_a_near_copy_is_never_a_sure_repeat(project, memory, sentence):
    project.commit({"AGENTS.md": memory})
    [found] = project.json("confront", sentence)["lessons"]
    assert found["tag"] != "REDUNDANT"
    assert not found["sure"]


def test_personal_memory_and_skills_are_in_scope(project):
    (project.home / ".claude").mkdir()
    (project.home / ".claude/CLAUDE.md").write_text("- Answer in short sentences.\n")
    project.commit(
        {".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ship\n---\nTag each release.\n"}
    )
    found = project.json("confront", "-", stdin="Answer in short sentences.\nTag each release.\n")["lessons"]
    paths = [v["target"]["path"] for v in found]
    assert paths == [(project.home / ".claude/CLAUDE.md").as_posix(), ".claude/skills/ship/SKILL.md"]


def test_a_rejected_lesson_can_be_repeated_but_not_contradicted(project):
    [lesson] = project.json("learn", "Install packages with yarn.")["lessons"]
    assert project.json("confront", "Install packages with pnpm.")["lessons"][0]["tag"] == "CONFLICTS"
    project.retro("reject", lesson["id"])
    found = project.json("confront", "-", stdin="Install packages with yarn.\nInstall packages with pnpm.")
    assert [v["tag"] for v in found["lessons"]] == ["REDUNDANT", "NEW"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ([" "], "", "The sentence is empty"),
        (["word " * 200], "", "more than 600 characters"),
        (["--diff", "missing.patch"], "", "Cannot read missing.patch"),
        (["--diff", "-"], "Use pnpm.\n", "not a patch"),
        (["--diff", "-"], "--- a/AGENTS.md\n+++ b/AGENTS.md\n@@ -1,5 +1,9 @@\n+x\n", "cannot be read"),
        ([], "", "is required"),
    ],
)
def test_bad_input_is_a_usage_error_with_its_cause(project, arguments, stdin, message):
    assert message in project.retro("confront", *arguments, stdin=stdin, code=2).stderr
