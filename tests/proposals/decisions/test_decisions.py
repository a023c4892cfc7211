"""Accept, reject and undo, through retro and through plain git."""

import shutil
import time

import pytest

from retro.core.records.lesson import Experiment
from retro.core.records.proposal import Edit
from retro.proposals import ledger
from retro.proposals.branches.propose import rebuild_on
from retro.proposals.decisions.decide import accept, undo
from retro.proposals.ledger import store
from tests.support.project import RULES, Project
from tests.support.proposals import (
    SENTENCES,
    adding,
    blob,
    checkout_state,
    install_hook,
    lesson,
    merged,
    opened,
    replacing,
    statuses,
    tips,
)


@pytest.fixture
def one(project):
    return opened(project, adding(SENTENCES[0]))[0]


def leave_unsaved_work(project):
    project.commit({"staged.txt": "a\n", "edited.txt": "a\n", "clean.txt": "a\n"})
    project.write({"staged.txt": "b\n", "new.txt": "b\n"})
    project.git("add", "staged.txt", "new.txt")
    project.write({"staged.txt": "c\n", "edited.txt": "c\n", "untracked.txt": "c\n"})


def test_accept_commits_the_lesson_alone_and_the_rest_still_merge(project):
    first, *rest = opened(project, *map(adding, SENTENCES[:5]))
    leave_unsaved_work(project)
    status = project.git("status", "--porcelain")
    assert project.json("accept", first.id[:6])["lessons"][0]["status"] == "accepted"
    assert project.git("show", "--name-only", "--format=").split() == ["AGENTS.md", f"lessons/{first.id}.md"]
    assert project.read("AGENTS.md") == f"{RULES}- {first.lesson}\n"
    assert project.git("status", "--porcelain") == status
    assert (project.git("show", ":staged.txt"), project.read("staged.txt")) == ("b", "c\n")
    assert project.branches() == sorted(x.branch for x in rest)
    assert all(text.encode() in merged(project, project.branches()) for text in SENTENCES[:5])


def test_accept_on_a_feature_branch_brings_no_other_commit(project, one):
    project.git("branch", "feature")
    project.commit({"later.txt": "x\n"})
    project.retro("restack")
    project.git("switch", "-q", "feature")
    project.retro("accept", one.id)
    assert project.git("rev-list", "--count", "feature") == "2"
    project.git("switch", "-q", "main")
    assert (statuses(project), project.branches()) == ({one.id: "accepted"}, [])


def test_after_an_accept_on_a_feature_branch_the_rest_merge_there_too(project):
    first, *_ = opened(project, *map(adding, SENTENCES[:4]))
    project.git("switch", "-q", "-c", "feature")
    project.retro("accept", first.id)
    for order in (["feature", *project.branches()], [*project.branches(), "feature"]):
        assert all(text.encode() in merged(project, order) for text in SENTENCES[:4])


@pytest.mark.parametrize("layout", ["linked worktree", "sparse checkout", "split index"])
def test_accept_works_in_other_kinds_of_checkout(project, one, tmp_path, home, layout):
    project.commit({"src/a.py": "", "docs/b.md": ""})
    if layout == "linked worktree":
        project.git("worktree", "add", "-q", tmp_path / "second")
        project = Project(tmp_path / "second", home)
    elif layout == "sparse checkout":
        project.git("sparse-checkout", "set", "--sparse-index", "src")
    else:
        project.git("update-index", "--split-index")
    project.retro("accept", one.id)
    assert project.git("show", "--name-only", "--format=").split() == ["AGENTS.md", f"lessons/{one.id}.md"]
    assert (one.lesson in project.read("AGENTS.md"), project.git("status", "--porcelain")) == (True, "")


def test_a_teammate_sees_an_acceptance_and_its_undo(project, one, tmp_path, home):
    project.retro("accept", one.id)
    project.git("clone", "-q", ".", tmp_path / "clone")
    teammate = Project(tmp_path / "clone", home)
    assert statuses(teammate) == {one.id: "accepted"}
    teammate.retro("undo", one.id)
    assert teammate.read("AGENTS.md") == RULES
    teammate.git("clone", "-q", ".", tmp_path / "third")
    assert statuses(Project(tmp_path / "third", home)) == {one.id: "undone"}


@pytest.mark.parametrize("how", ["edited", "staged", "ignored record", "hidden from git"])
def test_accept_refuses_to_touch_unsaved_work(project, one, how):
    if how == "ignored record":
        project.write({".git/info/exclude": "lessons/\n", f"lessons/{one.id}.md": "mine\n"})
    else:
        project.write({"AGENTS.md": RULES + "- Mine.\n"})
    if how == "staged":
        project.git("add", "AGENTS.md")
    if how == "hidden from git":
        project.git("update-index", "--assume-unchanged", "AGENTS.md")
    before = checkout_state(project)
    assert ".md" in project.retro("accept", one.id, code=1).stderr
    assert (checkout_state(project), project.branches()) == (before, [one.branch])


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("pre-commit", "for f in AGENTS.md edited.txt clean.txt; do echo x >> $f; done; git add -u; exit 1"),
        ("commit-msg", "echo the hook says no; exit 1"),
        ("pre-commit", "git add -u"),
    ],
)
def test_a_hook_that_fails_or_takes_unsaved_work_leaves_all_as_it_was(project, one, name, script):
    leave_unsaved_work(project)
    hook, before = install_hook(project, name, script), checkout_state(project)
    said = project.retro("accept", one.id, code=1).stderr
    assert ("the hook says no" in said) == (name == "commit-msg")
    assert (checkout_state(project), statuses(project)) == (before, {one.id: "open"})
    assert not (project.root / "lessons").exists()
    hook.unlink()
    project.retro("accept", one.id)


def test_hooks_run_in_the_checkout_and_may_format_the_change(project, one):
    project.write({".git/info/exclude": "tools/\n", "tools/marker": ""})
    install_hook(
        project, "pre-commit", "test -e tools/marker && echo '- Tidy.' >> AGENTS.md && git add AGENTS.md"
    )
    project.retro("accept", one.id)
    assert blob(project, "HEAD").endswith(b"- Tidy.\n")
    assert project.git("status", "--porcelain") == ""


def test_accept_keeps_line_ends_under_autocrlf(project, one):
    project.git("config", "core.autocrlf", "true")
    (project.root / "AGENTS.md").unlink()
    project.git("checkout", "AGENTS.md")
    project.retro("accept", one.id)
    assert project.read("AGENTS.md").count("\r\n") == 4
    assert (b"\r" in blob(project, "HEAD"), project.git("status", "--porcelain")) == (False, "")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_are_signed_and_a_failing_signature_loses_nothing(project, home):
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
    for key, value in {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": home / "key",
    }.items():
        project.git("config", key, value)
    (signed,) = opened(project, adding(SENTENCES[0]))
    assert "gpgsig" in project.git("cat-file", "commit", signed.branch)
    (home / "key").rename(home / "away")
    before = checkout_state(project), tips(project)
    project.retro("accept", signed.id, code=1)
    assert "signing key" in project.retro("edit", signed.id, "Something else.", code=1).stderr
    assert (checkout_state(project), tips(project)) == before
    (home / "away").rename(home / "key")
    project.retro("accept", signed.id)
    assert "gpgsig" in project.git("cat-file", "commit", "HEAD")
    assert signed.lesson in project.read("AGENTS.md")


@pytest.mark.parametrize("branch", ["main", "feature"])
@pytest.mark.parametrize("how", ["merge --no-ff --no-edit", "merge --squash", "cherry-pick"])
def test_a_merge_outside_retro_is_an_acceptance_and_its_revert_an_undo(project, one, how, branch):
    project.git("switch", "-q", "-C", branch)
    project.git(*how.split(), one.branch)
    if "squash" in how:
        project.commit({})
    assert [x.status for x in ledger.load(project.workspace())] == ["accepted"]
    project.git("revert", "--no-edit", *(["-m1"] if "no-ff" in how else []), "HEAD")
    assert [x.status for x in ledger.load(project.workspace())] == ["undone"]


def test_looking_at_a_proposal_is_no_acceptance_and_deleting_it_is_a_rejection(project, one):
    for look in (["--detach"], []):
        project.git("switch", "-q", *look, one.branch)
        assert statuses(project) == {one.id: "open"}
        project.retro("accept", one.id, code=1)
    project.git("switch", "-q", "main")
    project.git("branch", "-D", one.branch)
    assert statuses(project) == {one.id: "rejected"}


def test_a_branch_with_no_ledger_entry_is_read_from_its_record(project):
    lessons = opened(project, *map(adding, SENTENCES[:3]))
    shutil.rmtree(project.root / ".git" / "retro")
    assert statuses(project) == {x.id: "open" for x in lessons}
    project.retro("accept", *(x.id for x in lessons))
    assert sorted(project.read("AGENTS.md").splitlines()[2:]) == sorted(
        f"- {text}" for text in ("Keep commits small.", *SENTENCES[:3])
    )


def test_a_shared_rejection_reaches_a_clone(project, one, tmp_path, home):
    project.retro("reject", "--share", one.id)
    assert project.git("show", "--name-only", "--format=") == f"lessons/rejected/{one.id}.md"
    project.git("clone", "-q", ".", tmp_path / "clone")
    assert statuses(Project(tmp_path / "clone", home)) == {one.id: "rejected"}
    assert project.json("undo", one.id)["lessons"][0]["status"] == "open"
    project.retro("accept", one.id)
    assert project.git("ls-files", "lessons") == f"lessons/{one.id}.md"


def test_undo_gives_back_the_same_bytes(project):
    content = b"\xef\xbb\xbf# Rules\r\n\r\n- Caf\xe9 stays.\r\n- Use npm."
    project.commit({"AGENTS.md": content})
    (made,) = opened(project, replacing("Use npm.", "Use pnpm."))
    project.retro("accept", made.id)
    project.retro("undo", made.id)
    assert (project.root / "AGENTS.md").read_bytes() == content
    assert (statuses(project), project.git("ls-files")) == ({made.id: "undone"}, "AGENTS.md")


@pytest.mark.parametrize("how", ["accept", "merge", "one squash"])
def test_undo_leaves_later_lessons_with_their_heading_and_pointer(project, how):
    pointer = Edit("add", "AGENTS.md", "Read `db.md` first.", ("Rules",))
    notes = [lesson(text, Edit("add", "db.md", text, ("Database",)), pointer) for text in SENTENCES[:2]]
    ws, (first, second) = project.workspace(), opened(project, *notes)
    if how == "accept":
        accept(ws, [first, second])
    elif how == "merge":
        project.git("merge", "--no-edit", first.branch, second.branch)
    else:
        project.git("merge", "--squash", rebuild_on(ws, [first, second], "main"))
        project.commit({})
    undo(ws, first)
    assert project.read("db.md").replace("<!-- retro 1 -->\n", "") == f"# Database\n\n- {second.lesson}\n"
    assert "db.md" in project.read("AGENTS.md")


def test_undo_refuses_a_rule_that_was_reworded_since(project, one):
    project.retro("accept", one.id)
    project.commit({"AGENTS.md": project.read("AGENTS.md").replace("comments", "anything")})
    assert "by hand" in project.retro("undo", one.id, code=1).stderr
    assert statuses(project) == {one.id: "accepted"}


def test_a_hypothesis_gets_no_plain_yes_and_no_branch_until_it_is_confirmed(project):
    check = Experiment("Time the build with the cache on.", "a maintainer", "5 minutes")
    held, wrong = (adding(text, basis="hypothesis", check=check) for text in SENTENCES[:2])
    ledger.remember(project.workspace(), [held, wrong])
    assert "retro confirm" in project.retro("accept", held.id, code=1).stderr
    assert check.steps in project.retro("show", held.id).stdout
    project.retro("confirm", held.id)
    project.retro("confirm", wrong.id, "--refuted")
    assert statuses(project) == {held.id: "open", wrong.id: "rejected"}
    project.retro("confirm", held.id, code=2)


def test_waiting_lessons_lapse_but_decisions_do_not(project, monkeypatch):
    ws, (waiting, refused) = project.workspace(), [adding(text, status="waiting") for text in SENTENCES[:2]]
    ledger.remember(ws, [waiting, refused])
    project.retro("reject", refused.id)
    later = time.time() + store.LAPSE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert [(x.id, x.status) for x in ledger.load(ws)] == [(refused.id, "rejected")]


def test_lessons_are_named_by_number_or_prefix_and_a_doubt_is_an_error(project):
    opened(project, adding("Use pnpm here."), adding("Use uv here.", severity="high"))
    assert "Use uv" in project.retro("list").stdout.splitlines()[1]
    assert project.json("show", "2")["lessons"][0]["lesson"] == "Use pnpm here."
    assert "matches 2 lessons" in project.retro("accept", "use", code=2).stderr
    assert "No lesson matches" in project.retro("accept", "3", code=2).stderr


def test_list_imports_nothing_heavy(project, one):
    project.retro("accept", one.id)
    imported = project.retro("list", "--all", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "retro.proposals.ledger.survey" in imported
    assert not [name for name in ("pygit2", "markdown_it", "ruamel", "numpy") if name in imported]
