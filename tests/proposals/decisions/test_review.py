"""`retro review`, on a real terminal."""

import pytest

from retro.core.records.lesson import Experiment
from retro.core.records.session import Cost, Evidence
from retro.proposals import ledger
from tests.support.logs import ClaudeLog
from tests.support.proposals import SENTENCES, adding, install_hook, opened, statuses
from tests.support.terminal import reviewed


def test_one_key_decides_each_proposal_and_other_keys_do_nothing(project):
    made = opened(project, *map(adding, SENTENCES[:4]))
    shown = reviewed(project, "a", "y\n\x1b[Ar", "s", "q")
    assert [statuses(project)[x.id] for x in made] == ["accepted", "rejected", "open", "open"]
    assert f"\x1b[32m+- {SENTENCES[0]}" in shown
    assert "<!--" not in shown
    assert "2 left for later, 1 accepted, 1 rejected" in shown


def test_the_screen_has_redacted_evidence_and_cost_and_outlives_the_log(project, home):
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    customer: [Globex]\n"})
    log = (
        ClaudeLog(home, project.root, session_id="one")
        .user("no, page through the Globex list \x1b[2J")
        .save()
    )
    evidence = (Evidence("one", 1, path=str(log)),)
    (made,) = opened(project, adding(SENTENCES[0], evidence=evidence, cost=Cost(300, 7, 1200)))
    shown = reviewed(project, "s")
    assert "page through the" in shown
    assert "5 min, 7 calls, 1,200 tokens" in shown
    assert "Globex" not in shown
    assert "\x1b[2J" not in shown
    log.unlink()
    assert "no longer here" in project.retro("show", made.id).stdout


def test_an_edit_and_a_new_home_are_shown_before_the_decision(project):
    opened(project, adding(SENTENCES[0]))
    shown = reviewed(project, "e", "h", "7", "a", env={"GIT_EDITOR": "echo 'Fetch all pages.' >"})
    assert shown.count("+- Fetch all pages.") == 2
    assert project.git("grep", "-l", "Fetch all pages.", "--", "memory")


def test_a_failing_hook_does_not_end_the_review(project):
    made = opened(project, *map(adding, SENTENCES[:2]))
    install_hook(project, "pre-commit", "echo not today; exit 1")
    assert "not today" in reviewed(project, "a", "s", "r")
    assert [statuses(project)[x.id] for x in made] == ["open", "rejected"]


def test_a_hypothesis_takes_its_check_and_no_plain_yes(project):
    check = Experiment("Time the build with the cache on.", "a maintainer", "5 minutes")
    held, skipped = (adding(text, basis="hypothesis", check=check) for text in SENTENCES[:2])
    ledger.remember(project.workspace(), [held, skipped])
    assert "ticket the check" in reviewed(project, "ayc", "h", "a", "as")
    assert statuses(project) == {held.id: "accepted", skipped.id: "reported"}


def test_without_a_terminal_nothing_is_asked(project):
    assert "Nothing awaits" in project.retro("review").stdout
    (made,) = opened(project, adding(SENTENCES[0]))
    assert "needs a terminal" in project.retro("review", stdin="a", code=2).stderr
    assert statuses(project) == {made.id: "open"}


def test_a_hypothesis_can_be_rejected(project):
    made = adding(SENTENCES[0], basis="hypothesis", check=Experiment("Time it.", "anyone", "1 minute"))
    ledger.remember(project.workspace(), [made])
    reviewed(project, "r")
    assert statuses(project) == {made.id: "rejected"}


CLASHING = "# App\r\n\r\n- Install with npm. Keep the lockfile.\r\n- Be brief.\r\n"


def test_a_clash_is_settled_in_the_editor_and_the_result_is_the_proposal(project, tmp_path):
    project.commit({"AGENTS.md": CLASHING, "CLAUDE.md": CLASHING})
    project.retro("learn", "Install with yarn.")
    editor = f'f() {{ cp "$1" {tmp_path}/seen; sed -i.old s/npm/yarn/ "$1"; }}; f'
    shown = reviewed(project, "o", "a", env={"GIT_EDITOR": editor})
    assert "+- Install with yarn. Keep the lockfile." in shown
    assert "Install with yarn. -->" in (tmp_path / "seen").read_text()
    assert project.read("AGENTS.md") == project.read("CLAUDE.md") == CLASHING.replace("npm", "yarn")


def edited_by_hand(project):
    project.commit({"AGENTS.md": CLASHING})
    (lesson,) = project.json("learn", "Install with yarn.")["lessons"]
    reviewed(project, "o", "q", env={"GIT_EDITOR": "sed -i.old s/npm/yarn/"})
    return lesson["id"]


@pytest.mark.parametrize("is_rejected", [False, True])
def test_proposing_a_lesson_again_keeps_the_edit_made_by_hand(project, is_rejected):
    name = edited_by_hand(project)
    if is_rejected:
        project.retro("reject", name)
    project.retro("edit", name, "--again")
    project.retro("accept", name)
    assert project.read("AGENTS.md") == CLASHING.replace("npm", "yarn")


def test_a_change_that_would_lose_the_edit_made_by_hand_needs_discard(project):
    name = edited_by_hand(project)
    assert "--discard" in project.retro("edit", name, "Install with bun.", code=2).stderr
    assert "yarn. Keep" in project.git("show", f"retro/{name}:AGENTS.md")
    project.retro("edit", name, "Install with bun.", "--discard")
    assert statuses(project) == {name: "reported"}


def test_an_edit_made_by_hand_that_no_longer_fits_stays_on_its_branch(project):
    name = edited_by_hand(project)
    project.commit({"AGENTS.md": CLASHING.replace("Keep the lockfile.", "Pin versions.")})
    assert "--again --discard" in project.retro("edit", name, "--again", code=1).stderr
    project.retro("restack", code=1)
    assert "yarn. Keep" in project.git("show", f"retro/{name}:AGENTS.md")


@pytest.mark.parametrize("editor", ["true", ": >", "false"])
def test_an_editor_that_changes_nothing_empties_the_file_or_fails_makes_no_proposal(project, editor):
    project.commit({"AGENTS.md": CLASHING})
    (lesson,) = project.json("learn", "Install with yarn.")["lessons"]
    assert "Nothing was changed" in reviewed(project, "o", "r", env={"GIT_EDITOR": editor})
    assert statuses(project) == {lesson["id"]: "rejected"} and project.read("AGENTS.md") == CLASHING
