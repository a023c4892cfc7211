"""A lesson that gets no branch is never lost in silence, and contradictions are never merged side by side."""

from tests.support.project import RULES
from tests.support.terminal import reviewed
from tests.sweep.sessions import corrected

PNPM = "Use `pnpm`, not `npm`."


def learn(project, *words):
    return project.json("learn", *words)["lessons"][0]


def test_an_unsure_redundant_names_the_way_to_a_branch(project):
    shown = project.retro("learn", "Keep the commits small.").stdout
    assert "may say it already" in shown and "--tag NEW" in shown
    reviewed(project, "n", "a")
    assert "Keep the commits small." in project.read("AGENTS.md")


def test_an_unsure_repeat_of_a_proposal_is_shown_and_lends_it_no_evidence(project):
    first = learn(project, "Use `pnpm`, not `npm`, in the storefront and its tools.")
    corrected(project)
    (lesson,) = project.json()["lessons"]
    assert (lesson["tag"], lesson["sure"], lesson["branch"]) == ("REDUNDANT", False, None)
    assert project.json("show", first["id"])["lessons"][0]["evidence"] == []
    assert project.json("edit", lesson["id"], "--tag", "NEW")["lessons"][0]["branch"]


def test_an_overruled_verdict_outlasts_edits_and_sweeps(project):
    corrected(project, "Never add obvious comments.", "ls")
    (lesson,) = project.json()["lessons"]
    project.commit({"AGENTS.md": "# Rules\n\n- Let the code speak.\n"})
    project.retro("edit", lesson["id"], "--tag", "REDUNDANT", "--target", "AGENTS.md:3")
    corrected(project, "Never add obvious comments.", "ls")
    for command in ([], ["edit", lesson["id"], "--again"]):
        (again,) = project.json(*command)["lessons"]
        assert (again["tag"], again["target"]["line"]) == ("REDUNDANT", 3)


def test_a_lesson_stalled_by_uncommitted_memory_is_proposed_once_that_is_committed(project):
    project.git("rm", "-q", "AGENTS.md")
    project.git("commit", "-qm", "Remove memory")
    project.write({"CLAUDE.md": RULES})
    corrected(project)
    assert "CLAUDE.md is not committed" in project.retro().stdout
    assert project.json()["lessons"] == []
    project.commit({})
    assert [x["status"] for x in project.json()["lessons"]] == ["open"]


def test_memory_that_only_a_feature_branch_has_is_proposed_there(project):
    project.git("rm", "-q", "AGENTS.md")
    project.git("commit", "-qm", "Remove memory")
    project.git("switch", "-qc", "feature")
    project.commit({"AGENTS.md": RULES})
    lesson = learn(project, PNPM)
    assert "--base feature" in lesson["notes"][0]
    project.retro("edit", lesson["id"], "--base", "feature")
    project.retro("accept", lesson["id"])
    assert PNPM in project.read("AGENTS.md")


def test_a_rule_that_is_not_merged_yet_is_neither_repeated_nor_contradicted_unawares(project):
    project.git("switch", "-qc", "feature")
    project.commit({"AGENTS.md": f"{RULES}- Sign each tag.\n"})
    project.write({"AGENTS.md": f"{RULES}- Sign each tag.\n- Use `npm`.\n"})
    repeat, conflict = learn(project, "Sign each tag."), learn(project, PNPM)
    assert (repeat["tag"], repeat["branch"], repeat["target"]["line"]) == ("REDUNDANT", None, 4)
    assert (conflict["tag"], conflict["target"]["line"], conflict["gates"][0]) == ("CONFLICTS", 5, "conflict")


def test_a_rule_that_the_base_has_dropped_does_not_count_on_an_old_branch(project):
    project.git("branch", "old")
    project.commit({"AGENTS.md": "# Rules\n\n- Sign each tag.\n"})
    project.git("switch", "-q", "old")
    assert learn(project, "Keep commits small.")["branch"]


def test_of_two_rival_proposals_neither_is_applied_and_the_second_replaces_the_first(project, models):
    first, second = learn(project, "Indent with tabs."), learn(project, "Indent with spaces, not tabs.")
    assert (second["tag"], second["target"]["path"]) == ("CONFLICTS", f"lessons/{first['id']}.md")
    assert project.json("--apply")["merged"] == []
    for lesson in (first, second):
        project.retro("accept", lesson["id"])
    assert "with tabs" not in project.read("AGENTS.md") and "with spaces" in project.read("AGENTS.md")
