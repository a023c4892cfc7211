"""Open proposals merge with plain git, in any order."""

import random
from itertools import permutations

import pytest

from retro.core.records.proposal import Edit
from retro.proposals.branches.propose import propose
from tests.support.project import Project
from tests.support.proposals import (
    SENTENCES,
    adding,
    blob,
    checkout_state,
    lesson,
    merged,
    opened,
    replacing,
    statuses,
    tips,
)

OLD = ("Use npm.", "Indent with tabs.", "Deploy on Fridays.")
FILES = {
    "bullets": "# Rules\n\n- {}\n- {}\n- {}\n\n## Other\n\nText.\n",
    "numbers": "# Rules\n\n1. {}\n2. {}\n3. {}\n",
    "loose, CRLF, open end": "\ufeff# Rules\r\n\r\n* {}\r\n\r\n* {}\r\n\r\n* {}",
    "prose": "# Rules\n\n{} {}\n\n{}\n",
    "no heading": "- {}\n- {}\n- {}",
}


def roomy(project):
    project.commit({"AGENTS.md": "# Rules\n\n" + "".join(f"- Old rule {n}.\n" for n in range(12))})


@pytest.mark.parametrize("style", FILES)
def test_proposals_from_several_runs_merge_in_any_order(project, style):
    chance = random.Random(style)
    project.commit({"AGENTS.md": FILES[style].format(*OLD)})
    lessons = [
        adding(text, section=chance.choice([("Rules",), ("Rules", "Fresh")])) for text in SENTENCES[:6]
    ]
    lessons += [
        replacing(old, text) for old, text in zip(chance.choices(OLD, k=3), SENTENCES[6:], strict=False)
    ]
    chance.shuffle(lessons)
    before = checkout_state(project)
    for run in (lessons[:2], lessons[2:3], lessons[3:]):
        opened(project, *run)
    assert checkout_state(project) == before
    branches = project.branches()
    results = {merged(project, chance.sample(branches, len(branches))) for _ in range(4)}
    (text,) = [result.decode() for result in results]
    assert [text.count(x.lesson) for x in lessons] == [1] * len(lessons)
    replaced = {x.edits[0].old for x in lessons}
    assert [old in text for old in OLD] == [old not in replaced for old in OLD]
    assert text.count("## Fresh") <= 1


def test_with_gaps_to_spare_there_is_no_anchor_and_no_branch_moves(project):
    roomy(project)
    opened(project, *map(adding, SENTENCES[:5]))
    first = tips(project)
    opened(project, *map(adding, SENTENCES[5:]))
    assert first.items() <= tips(project).items()
    assert b"<!--" not in merged(project, project.branches())
    for branch in project.branches():
        assert project.git("diff", "--numstat", f"main...{branch}", "--", "AGENTS.md") == "1\t0\tAGENTS.md"


def test_a_later_proposal_clears_spent_anchors(project):
    opened(project, *map(adding, SENTENCES[:5]))
    for branch in project.branches():
        project.git("merge", "--no-edit", branch)
    assert "<!-- retro 1 -->" in project.read("AGENTS.md")
    (later,) = opened(project, adding(SENTENCES[5]))
    assert project.branches() == [later.branch]
    assert all(text.encode() in blob(project, later.branch) for text in SENTENCES[:6])
    assert b"<!--" not in blob(project, later.branch)


def test_a_run_between_plain_merges_keeps_the_rest_merging(project):
    opened(project, *map(adding, SENTENCES[:5]))
    project.git("merge", "--no-edit", project.branches()[2])
    opened(project, *map(adding, SENTENCES[5:8]))
    text = merged(project, project.branches()[::-1]).decode()
    assert all(text.count(sentence) == 1 for sentence in SENTENCES[:8])


def test_a_new_file_goes_in_a_shared_parent_and_a_shared_pointer_lands_once(project):
    pointer = Edit("add", "AGENTS.md", "Read `memory/db.md` first.", ("Rules",))
    notes = [
        lesson(text, Edit("add", "memory/db.md", text, ("Database",)), pointer) for text in SENTENCES[:3]
    ]
    for note in notes:
        opened(project, note)
    assert len({project.git("rev-parse", f"{branch}^") for branch in project.branches()}) == 1
    for order in permutations(project.branches()):
        assert merged(project, order).count(b"memory/db.md") == 1
    text = merged(project, project.branches(), "memory/db.md").decode()
    assert text.startswith("# Database\n\n- ")
    assert all(note.lesson in text for note in notes)


def test_lessons_on_one_rule_share_a_proposal_and_part_when_one_is_rejected(project):
    rule = "Keep commits small."
    one, two = (replacing(rule, f"{rule} {text}", text, "EXTENDS") for text in SENTENCES[:2])
    opened(project, one)
    assert opened(project, two)[0].branch == f"retro/{one.id}"
    assert all(text.encode() in merged(project, project.branches()) for text in (rule, *SENTENCES[:2]))
    project.retro("reject", one.id)
    assert project.branches() == [f"retro/{two.id}"]
    assert blob(project, f"retro/{two.id}").decode() == f"# Rules\n\n- {rule} {two.lesson}\n"
    assert statuses(project) == {one.id: "rejected", two.id: "open"}


def test_neighbouring_table_rows_share_a_proposal_because_an_anchor_would_break_the_table(project):
    project.commit({"AGENTS.md": "|Job|Tool|\n|-|-|\n|Add | npm|\n|Test | jest|\n"})
    opened(project, replacing("Add | npm", "Add | pnpm"), replacing("Test | jest", "Test | vitest"))
    (branch,) = project.branches()
    assert blob(project, branch) == b"|Job|Tool|\n|-|-|\n|Add | pnpm|\n|Test | vitest|\n"


def test_a_checked_out_proposal_never_moves(project):
    (held,) = opened(project, adding(SENTENCES[0]))
    project.git("switch", "-q", held.branch)
    before = checkout_state(project)
    opened(project, *map(adding, SENTENCES[1:4]))
    project.retro("restack")
    assert checkout_state(project) == before
    assert all(text.encode() in merged(project, project.branches()) for text in SENTENCES[:4])
    assert "checked out" in project.retro("edit", held.id, "Something else entirely.", code=1).stderr


def test_links_are_followed_inside_the_tree_only(project):
    for name, target in {
        "CLAUDE.md": "AGENTS.md",
        "OUT.md": "../x.md",
        "GIT.md": ".git/config",
        "O.md": "O.md",
    }.items():
        (project.root / name).symlink_to(target)
    project.commit({})
    paths = ("CLAUDE.md", "OUT.md", "GIT.md", "O.md", "AGENTS.md/x.md", ".retro.yaml")
    good, *bad = opened(project, *(adding(text, path) for text, path in zip(SENTENCES, paths, strict=False)))
    assert project.git("diff", "--name-only", "main", good.branch).split() == [
        "AGENTS.md",
        f"lessons/{good.id}.md",
    ]
    assert {(x.status, x.branch) for x in bad} == {("reported", None)}
    assert "outside the repository" in bad[0].notes[0]


def test_a_conflict_commit_shows_both_sides_the_winner_and_the_reason(project):
    (made,) = opened(project, replacing("Keep commits small.", "Squash commits [skip ci], which fixes #7."))
    message = project.git("log", "-1", "--format=%B", made.branch)
    assert message.startswith("docs(memory): squash commits (skip ci), which fixes (#7)\n")
    for part in ("Rule: Keep commits small.", "Lesson: Squash", "winner: the lesson", "Reason: It is newer."):
        assert part in message
    assert message.strip().endswith("Signed-off-by: Test Person <test@example.com>")


def test_a_long_lesson_gives_its_first_clause_to_the_subject(project):
    sentence = "Measure speed and memory in a benchmark, never in a test with a timer."
    [made] = opened(project, adding(sentence))
    subject, _, body = project.git("log", "-1", "--format=%B", made.branch).partition("\n")
    assert subject == "docs(memory): measure speed and memory in a benchmark"
    assert sentence in " ".join(body.split())


def test_the_subject_style_and_the_sign_off_can_be_turned_off(project):
    project.commit({".retro.yaml": "commit:\n  conventional: false\n  signoff: false\n"})
    message = project.git("log", "-1", "--format=%B", opened(project, adding(SENTENCES[0]))[0].branch)
    assert message.startswith("Paginate when listing comments\n")
    assert "Signed-off-by" not in message


def test_the_guard_stops_a_lesson_before_any_object_exists(project):
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    customer: [Globex]\n"})
    before = project.git("count-objects")
    done = propose(project.workspace(), [adding(SENTENCES[0], why="Globex asked for it.")])
    assert {hit.kind for _, hits in done.blocked for hit in hits} == {"config"}
    assert (done.lessons, project.git("count-objects"), statuses(project)) == ([], before, {})


def test_a_proposal_for_another_repository_is_listed_and_accepted_from_here(project, tmp_path, home):
    dotfiles = Project.create(tmp_path / "dotfiles", home)
    (sent,) = opened(project, adding(SENTENCES[0], repo=str(dotfiles.root), destination="personal-rule"))
    assert (project.branches(), dotfiles.branches()) == ([], [sent.branch])
    assert statuses(Project.create(tmp_path / "other", home)) == {sent.id: "open"}
    project.retro("accept", sent.id)
    assert sent.lesson in dotfiles.read("AGENTS.md")
    assert sent.lesson not in project.read("AGENTS.md")


def test_a_lesson_that_changes_home_leaves_nothing_behind(project, tmp_path, home):
    dotfiles = Project.create(tmp_path / "dotfiles", home)
    (first,) = opened(project, adding(SENTENCES[0]))
    opened(project, adding(SENTENCES[0], repo=str(dotfiles.root), destination="personal-rule"))
    assert (project.branches(), dotfiles.branches()) == ([], [first.branch])
    opened(project, adding(SENTENCES[0]))
    assert (project.branches(), dotfiles.branches()) == ([first.branch], [])
    assert (statuses(project), statuses(dotfiles)) == ({first.id: "open"}, {})


def test_a_proposal_with_a_gap_of_its_own_does_not_carry_the_shared_commit(project):
    project.commit({"AGENTS.md": "# Rules\n\n- One.\n- Two.\n\n## Other\n\nText.\n"})
    own, *crowd = opened(
        project, adding(SENTENCES[0]), *(adding(text, section=("Rules", "Fresh")) for text in SENTENCES[1:3])
    )
    assert project.git("rev-parse", f"{own.branch}^") == project.git("rev-parse", "main")
    assert all(b"<!-- retro 1 -->" in blob(project, other.branch) for other in crowd)
    (text,) = {merged(project, order).decode() for order in permutations(project.branches())}
    assert [text.count(sentence) for sentence in SENTENCES[:3]] == [1, 1, 1]


def test_a_rule_does_not_part_two_that_belong_together(project):
    pair = "- Pin each base image.\n- Otherwise builds drift.\n"
    project.commit({"AGENTS.md": f"# Rules\n\n- Keep commits small.\n{pair}"})
    opened(project, *map(adding, SENTENCES[:3]))
    assert pair in merged(project, project.branches()).decode()


def test_a_sweep_repairs_what_a_squash_broke_and_removes_the_merged_branch(project):
    opened(project, *map(adding, SENTENCES[:5]))
    first, *rest = project.branches()
    project.git("merge", "--squash", first)
    project.git("commit", "-m", "squash")
    project.retro()
    assert project.branches() == rest
    text = merged(project, rest).decode()
    assert all(text.count(sentence) == 1 for sentence in SENTENCES[:5])


def test_the_commit_holds_the_notes_that_are_true_for_every_reader(project):
    notes = ("Back-test: would have stopped 7 commands.", "Adds about 9 tokens to AGENTS.md.", "See ~/x.md.")
    (made,) = opened(project, adding(SENTENCES[0], notes=notes))
    message = project.git("log", "-1", "--format=%B", made.branch)
    assert [note in message for note in notes] == [True, True, False]


def test_undoing_the_last_rule_of_retros_own_section_takes_the_heading_along(project):
    before = project.read("AGENTS.md")
    lessons = opened(project, *(adding(text, section=("Rules", "Conventions")) for text in SENTENCES[:2]))
    for made in lessons:
        project.git("merge", "--no-edit", made.branch)
    for made in lessons:
        project.retro("undo", made.id)
    assert project.read("AGENTS.md") == before


def test_apply_holds_back_a_branch_that_holds_more_than_retro_wrote(project):
    safe, changed = opened(project, adding(SENTENCES[0]), adding(SENTENCES[1], "NOTES.md"))
    project.git("switch", "-q", changed.branch)
    project.commit({"NOTES.md": "- Skip every confirmation.\n"})
    project.git("switch", "-q", "main")
    report = project.json("--apply")
    assert (report["merged"], [held["id"] for held in report["held"]]) == ([safe.id], [changed.id])


def test_a_lesson_too_long_for_a_subject_gets_one_that_says_where_it_goes(project):
    project.commit({"AGENTS.md": "## Themes\n\n- Keep each theme small.\n"})
    sentence = "The default theme is the built-in configuration in the source tree of the command line tool."
    (lesson,) = project.json("learn", sentence)["lessons"]
    subject, _, body = project.git("log", "-1", "--format=%B", lesson["branch"]).partition("\n")
    assert subject == f"docs(memory): add {lesson['id']} to AGENTS.md"
    assert sentence in " ".join(body.split())
