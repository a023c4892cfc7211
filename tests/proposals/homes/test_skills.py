"""Skills are changed where they are maintained."""

import json

import pytest
from skills_ref import read_properties, validate

from tests.support.homes import install_plugin, merged, routed, skill_text
from tests.support.project import Project

SKILL = ".claude/skills/ship/SKILL.md"
EVALS = ".claude/skills/ship/evals/evals.json"
LESSON = "Sign the tag before pushing a release."
CASE = {"id": 1, "prompt": "Ship it", "expected_output": "A tag", "assertions": ["Tags"]}


def update(project, sentence=LESSON, **fields):
    return routed(project, sentence, destination="skill-update", **fields)


@pytest.mark.parametrize("evals", [{}, {EVALS: json.dumps([CASE])}], ids=["none", "one"])
def test_a_rule_is_added_and_no_eval_is_made_up(project, evals):
    project.commit({SKILL: skill_text("ship"), **evals})
    lesson = update(project, skill="ship")
    merged(project, lesson)
    assert [edit.path for edit in lesson.edits] == [SKILL]
    assert project.read(SKILL) == skill_text("ship", f"- Read the plan first.\n- {LESSON}\n")


def test_two_proposals_for_one_skill_both_merge(project):
    project.commit({SKILL: skill_text("ship")})
    sentences = ["In the ship skill, sign each tag.", "Have the ship skill post the checksum to the wiki."]
    for sentence in sentences:
        project.retro("learn", sentence, "--to", "skill-update")
    for branch in project.branches():
        project.git("merge", "-q", "--no-edit", branch)
    assert all(sentence in project.read(SKILL) for sentence in sentences)


def test_no_skill_is_named_after_its_commands(project):
    (lesson,) = project.json("learn", "Run `make dist`, then `twine upload`.", "--to", "new-skill")["lessons"]
    assert lesson["branch"] is None and "named after its task" in lesson["notes"][0]


@pytest.mark.parametrize(
    "description", ["Ships a version", ">-\n  Ships a\n  version.", '"Ships a version."']
)
def test_a_skill_that_should_have_triggered_gets_a_sharper_description(project, description):
    project.commit({SKILL: skill_text("ship", f"- {LESSON}\n", description)})
    merged(project, routed(project, LESSON, "REDUNDANT", "Sign the tag", ["claude-code"], cause="not-loaded"))
    sharper = read_properties((project.root / SKILL).parent).description
    assert sharper == "Ships a version. Also use it before pushing a release."
    assert project.read(SKILL).count("Sign the tag") == 1


def test_an_unclear_match_is_asked_about(project):
    project.commit({SKILL: skill_text("ship", description="Tags a release.")})
    assert update(project, chosen=True, answer=True).edits[0].path == SKILL
    assert update(project, chosen=True).edits == ()
    assert update(project, answer=False).edits[0].path == "AGENTS.md"


def test_a_plugin_skill_is_patched_in_a_clone_made_after_a_yes(project, home, tmp_path):
    source = Project.create(
        tmp_path / "source", home, {"plugins/ship/skills/ship/SKILL.md": skill_text("ship")}
    )
    installed = install_plugin(home, "ship", skill_text("ship"), str(source.root))
    unasked = update(project, skill="ship:ship")
    assert unasked.edits == () and "not cloned" in unasked.notes[0] and not (home / ".local/share").exists()

    lesson = update(project, skill="ship:ship", answer=True)
    (folder,) = (home / ".local/share/retro/sources").glob("source-*")
    clone = Project(folder, home)
    merged(project, lesson, clone)
    assert LESSON in clone.read("plugins/ship/skills/ship/SKILL.md")
    assert installed.read_text() == skill_text("ship") and source.branches() == project.branches() == []


@pytest.mark.parametrize(
    ("source", "said"), [(None, "names no source"), ("missing-folder", "Could not clone")]
)
def test_a_plugin_with_no_usable_source_is_reported(project, home, source, said):
    install_plugin(home, "ship", skill_text("ship"), source)
    lesson = update(project, skill="ship", answer=True)
    assert lesson.edits == () and said in lesson.notes[0]


@pytest.mark.parametrize(
    ("sentence", "name", "step"),
    [
        (
            "To cut a release, bump the version, then run `make dist; ls`, then tag it.",
            "cut-release",
            "2. Run `make dist; ls`.",
        ),
        ('Näme: "x" --- #1; then <b>y</b>', "name-x-1-b", '1. Näme: "x" --- #1.'),
    ],
)
def test_a_new_skill_passes_the_reference_validator(project, sentence, name, step):
    project.retro("accept", project.json("learn", sentence, "--to", "new-skill")["lessons"][0]["id"])
    folder = project.root / ".agents/skills" / name
    assert validate(folder) == [] and sentence in read_properties(folder).description
    assert step in (folder / "SKILL.md").read_text("utf-8")


def test_a_new_skill_goes_where_its_agent_looks(project):
    lesson = routed(
        project, LESSON, agents=["claude-code"], destination="new-skill", steps=("Sign.", "Push.")
    )
    assert lesson.edits[0].path.startswith(".claude/skills/")
