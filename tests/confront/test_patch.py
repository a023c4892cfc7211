"""Which rules a patch adds, and which they are compared with."""

import pytest

BEFORE = "# Rules\n\n- Use npm.\n- Keep commits small.\n"


def added(project, patch):
    found = project.json("confront", "--diff", "-", stdin=patch)["lessons"]
    return [(v["lesson"], v["tag"], v["target"] and v["target"]["line"]) for v in found]


def patch_for(project, files, *options, applied):
    project.commit({"AGENTS.md": BEFORE})
    project.commit(files)
    patch = project.run("git", "diff", *options, "HEAD~", "HEAD").stdout
    if not applied:
        project.git("reset", "-q", "--hard", "HEAD~")
    return patch


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (BEFORE + "- Use yarn.\n", [("Use yarn.", "CONFLICTS", 3)]),
        (BEFORE.replace("npm", "yarn"), [("Use yarn.", "NEW", None)]),
        (BEFORE + "- Keep commits small.\n", [("Keep commits small.", "REDUNDANT", 4)]),
        (
            BEFORE + "- Indent with tabs.\n- Indent with spaces.\n",
            [("Indent with tabs.", "NEW", None), ("Indent with spaces.", "CONFLICTS", 5)],
        ),
        ("# Rules\n\n- Keep commits\n  small.\n- Use npm.\n", []),
    ],
    ids=["added", "replaced", "repeated", "two-added", "moved-and-wrapped"],
)
def test_a_patch_reads_the_same_before_and_after_it_is_applied(project, after, expected, applied):
    assert added(project, patch_for(project, {"AGENTS.md": after}, applied=applied)) == expected


@pytest.mark.parametrize("applied", [True, False])
def test_a_patch_with_no_context_and_a_new_file_with_an_unusual_name(project, applied):
    files = {
        "AGENTS.md": BEFORE + "- Sign tags.\n",
        "café/AGENTS.md": "Use yarn.\r\n",
        "README.md": "Use bun.\n",
    }
    patch = patch_for(project, files, "-U0", applied=applied)
    assert added(project, patch) == [("Sign tags.", "NEW", None), ("Use yarn.", "CONFLICTS", 3)]


def test_a_patch_for_a_file_that_has_changed_since_is_read_from_its_hunks(project):
    patch = patch_for(project, {"AGENTS.md": BEFORE.replace("npm", "yarn")}, applied=False)
    project.write({"AGENTS.md": "Some words first.\n\n" + BEFORE})
    assert added(project, patch) == [("Use yarn.", "NEW", None)]


def test_a_renamed_file_adds_nothing(project):
    project.commit({"AGENTS.md": BEFORE})
    project.git("mv", "AGENTS.md", "CLAUDE.md")
    assert project.json("confront", "--staged")["lessons"] == []


def test_the_hook_is_silent_where_no_memory_is_staged(project):
    project.write({"main.py": "print()\n", "AGENTS.md": BEFORE})
    project.git("add", "main.py")
    done = project.retro("confront", "--staged")
    assert done.stdout + done.stderr == ""


def test_the_hook_sees_what_commit_dash_a_stages_and_passes_with_no_model(project):
    project.commit({"AGENTS.md": BEFORE})
    project.git("config", "diff.noprefix", "true")
    project.write({".git/hooks/pre-commit": "#!/bin/sh\nexec retro confront --staged\n"})
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.write({"AGENTS.md": BEFORE + "- Use yarn.\n"})
    said = project.run("git", "commit", "-am", "yarn", env={"HF_HUB_OFFLINE": "0"}).stderr
    assert "CONFLICTS (unsure)  Use yarn." in said
    assert "No model: none is on disk, and this run downloads nothing" in said
