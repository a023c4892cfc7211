"""Repairing proposals, and changing them with `retro edit`."""

import pytest

from retro.core.records.proposal import Edit
from tests.support.logs import ClaudeLog
from tests.support.project import RULES
from tests.support.proposals import SENTENCES, adding, blob, lesson, merged, opened, replacing, statuses, tips


def change_by_hand(project, branch, old, new, amend=False, path="AGENTS.md"):
    project.git("switch", "-q", branch)
    project.write({path: project.read(path).replace(old, new), "notes.txt": "Mine.\n"})
    project.git("add", "-A")
    project.git("commit", "-q", *(["--amend", "--no-edit"] if amend else ["-m", "Say it better"]))
    project.git("switch", "-q", "main")


def test_restack_repairs_proposals_after_each_squash(project):
    for made in opened(project, *map(adding, SENTENCES[:4])):
        project.git("merge", "--squash", made.branch)
        project.commit({})
        project.retro("restack")
    assert all(project.read("AGENTS.md").count(text) == 1 for text in SENTENCES[:4])
    assert (project.branches(), "<!--" in project.read("AGENTS.md")) == ([], False)


@pytest.mark.parametrize(("amend", "path"), [(False, "AGENTS.md"), (True, "new.md")])
def test_changes_made_by_hand_survive_restacks_and_accept(project, amend, path):
    mine, other, *_ = opened(project, *(adding(text, path) for text in SENTENCES[:4]))
    change_by_hand(project, mine.branch, "comments", "anything", amend, path)
    project.git("merge", "--squash", other.branch)
    project.commit({})
    project.retro("restack")
    opened(project, adding(SENTENCES[4], path))
    text = merged(project, project.branches(), path).decode()
    assert [text.count(part) for part in ("listing anything", "comments", "# Rules", *SENTENCES[1:5])] == [
        1,
        0,
        1,
        1,
        1,
        1,
        1,
    ]
    project.retro("accept", mine.id)
    assert ("listing anything" in project.read(path), project.read("notes.txt")) == (True, "Mine.\n")
    assert amend or "Say it better" in project.git("log", "-1")


def test_a_second_restack_moves_nothing(project):
    opened(project, *map(adding, SENTENCES[:4]))
    project.commit({"AGENTS.md": RULES + "- Added by hand.\n"})
    assert len(project.json("restack")["moved"]) == 4
    before = tips(project)
    assert (project.json("restack")["moved"], tips(project)) == ([], before)


def test_a_rewritten_base_does_not_ride_along(project):
    project.commit({"secret.txt": "dropped\n"})
    mine, plain = opened(project, *map(adding, SENTENCES[:2]))
    change_by_hand(project, mine.branch, "comments", "anything")
    project.git("reset", "-q", "--hard", "HEAD^")
    project.retro("restack")
    assert all("secret.txt" not in project.git("ls-tree", x.branch) for x in (mine, plain))


def test_a_proposal_whose_rule_is_gone_is_confronted_again(project):
    (made,) = opened(project, replacing("Keep commits small.", "Squash before merging."))
    project.commit({"AGENTS.md": "# Rules\n\n- Write dates in full.\n"})
    assert "no longer has the rule" in project.retro("accept", made.id, code=1).stderr
    assert "confronted again" in project.retro("restack").stderr
    assert b"Squash before merging." in merged(project, [made.branch])


def test_hand_changes_that_conflict_are_left_and_reported(project):
    (made,) = opened(project, adding(SENTENCES[0]))
    change_by_hand(project, made.branch, "small", "tiny")
    project.commit({"AGENTS.md": RULES.replace("small", "large")})
    before = tips(project)
    assert "Rebase its branch" in project.retro("restack", code=1).stderr
    assert tips(project) == before


def test_work_added_to_a_branch_after_its_merge_is_not_deleted(project):
    (made,) = opened(project, adding(SENTENCES[0]))
    project.git("merge", made.branch)
    change_by_hand(project, made.branch, "comments", "anything")
    project.retro("restack")
    assert (statuses(project), project.branches()) == ({made.id: "accepted"}, [made.branch])


def test_two_entries_for_one_list_in_a_file_that_is_not_markdown_share_a_proposal(project):
    project.commit({"checks.yaml": "checks:\n  - one\n"})
    entries = [lesson(text, Edit("splice", "checks.yaml", f"  - {text}\n")) for text in SENTENCES[:2]]
    opened(project, *entries)
    (branch,) = project.branches()
    assert blob(project, branch, "checks.yaml").decode().count("  - ") == 3


def test_edit_changes_wording_tag_and_target_and_keeps_the_id(project):
    (made,) = opened(project, adding(SENTENCES[0]))
    project.retro("edit", made.id, "Fetch <b>every</b> page.")
    assert b"- Fetch \\<b>every\\</b> page.\n" in blob(project, made.branch)
    project.retro("edit", made.id, "--tag", "conflicts", "--target", "AGENTS.md:3")
    (edited,) = project.json("edit", made.id, "--text", "Fetch all pages.")["lessons"]
    assert (edited["id"], edited["tag"], edited["target"]["line"]) == (made.id, "CONFLICTS", 3)
    assert blob(project, made.branch) == b"# Rules\n\n- Fetch all pages.\n"
    project.retro("edit", made.id, "--tag", "REDUNDANT", "--target", "AGENTS.md:3")
    assert (statuses(project), project.branches()) == ({made.id: "reported"}, [])
    project.retro("edit", made.id, "--tag", "NEW", "--to", "memory-note")
    assert "memory/" in project.git("diff", "--name-only", "main", made.branch)


def test_edit_opens_the_editor_and_a_failing_one_changes_nothing(project):
    (made,) = opened(project, adding(SENTENCES[0]))
    before = tips(project)
    assert "editor" in project.retro("edit", made.id, code=1).stderr
    project.retro("edit", made.id, " ", code=2)
    assert tips(project) == before
    project.retro("edit", made.id, env={"GIT_EDITOR": "echo 'Fetch all pages.' >"})
    assert b"- Fetch all pages.\n" in blob(project, made.branch)


def test_edit_loses_changes_made_by_hand_only_when_told_to(project):
    (made,) = opened(project, adding(SENTENCES[0]))
    change_by_hand(project, made.branch, "comments", "anything")
    assert "--discard" in project.retro("edit", made.id, "Fetch all pages.", code=2).stderr
    project.retro("edit", made.id, "Fetch all pages.", "--discard")
    assert b"anything" not in blob(project, made.branch)


def test_wording_from_a_transcript_needs_one_explicit_yes(project, home):
    typed = "Always walk through every single page of results before counting the review comments"
    ClaudeLog(home, project.root).user(typed).assistant("Done.").save()
    (made,) = opened(project, adding(SENTENCES[0]))
    assert "--allow-wording" in project.retro("edit", made.id, typed, code=3).stderr
    assert typed.encode() not in blob(project, made.branch)
    project.retro("edit", made.id, typed, "--allow-wording")
    project.retro("accept", made.id)
    assert typed in project.read("AGENTS.md")


def test_a_proposal_follows_a_renamed_memory_file_and_does_not_bring_the_old_one_back(project):
    (made,) = project.json("learn", "Quote shell variables.")["lessons"]
    project.git("mv", "AGENTS.md", "CLAUDE.md")
    project.git("commit", "-m", "rename")
    assert "it is now CLAUDE.md" in project.retro("accept", made["id"], code=1).stderr
    project.retro("restack")
    project.retro("accept", made["id"])
    assert made["lesson"] in project.read("CLAUDE.md")
    assert not (project.root / "AGENTS.md").exists()
