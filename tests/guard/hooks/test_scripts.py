"""The native hooks, run by real git."""

import os
import shutil
import time

import pytest

from retro.core.redact.ruleset import is_compiled
from tests.guard.samples import PERSON, TOKEN, stage
from tests.support.logs import ClaudeLog
from tests.support.project import Project

pytestmark = pytest.mark.usefixtures("configured")


@pytest.fixture
def guarded(project):
    project.retro("guard", "install")
    return project


@pytest.fixture
def remote(guarded, tmp_path):
    guarded.git("init", "-q", "--bare", tmp_path / "remote")
    guarded.git("remote", "add", "origin", tmp_path / "remote")


def refused(project, *command, **options):
    """What the guard said as it stopped a git command."""
    done = project.run("git", *command, code=1, **options)
    assert "Blocked" in done.stdout + done.stderr
    return done.stdout + done.stderr


def commit_unchecked(project, files):
    stage(project, files)
    project.git("commit", "-qm", "change", "--no-verify")


def executable(project, name, script):
    project.write({name: script})
    (project.root / name).chmod(0o755)


def test_a_clean_commit_is_silent_and_a_leak_is_stopped(guarded, log):
    stage(guarded, {"a.txt": "clean\n"})
    assert not guarded.run("git", "commit", "-qm", "Add a file").stderr
    stage(guarded, {"a.txt": PERSON})
    assert "a.txt:1:1" in refused(guarded, "commit", "-m", "Change it")
    refused(guarded, "commit", "--amend", "--no-edit")


def test_commit_all_and_commit_path_are_judged_by_their_own_index(guarded):
    guarded.commit({"a.txt": "one\n", "b.txt": "one\n"})
    guarded.write({"a.txt": "Globex\n", "b.txt": "two\n"})
    refused(guarded, "commit", "-am", "Change both")
    refused(guarded, "commit", "-aem", "Change both", env={"GIT_EDITOR": "true"})
    refused(guarded, "commit", "-m", "Change a", "a.txt")
    guarded.git("add", "a.txt")
    guarded.git("commit", "-m", "Change b", "b.txt")


def test_a_message_keeps_its_hash_lines_unless_an_editor_was_used(guarded):
    refused(guarded, "commit", "--allow-empty", "-m", "Fix it", "-m", "#12 is for Globex")
    guarded.git("switch", "-qc", "globex")
    guarded.git("commit", "--allow-empty", "-vem", "Fix it", env={"GIT_EDITOR": "true"})


def test_a_merge_passes_what_a_parent_already_has(guarded):
    guarded.git("switch", "-qc", "side")
    commit_unchecked(guarded, {"side.txt": "Globex\n"})
    guarded.git("switch", "-q", "main")
    refused(guarded, "merge", "--no-ff", "-m", "Merge for Tyrell", "side")
    guarded.git("merge", "--abort")
    guarded.git("merge", "--no-ff", "-m", "Merge", "side")


def test_a_merge_that_adds_a_leak_of_its_own_is_stopped(guarded):
    guarded.git("config", "merge.leaky.driver", "echo Globex > %A")
    guarded.commit({".gitattributes": "a.txt merge=leaky\n", "a.txt": "base\n"})
    guarded.git("switch", "-qc", "side")
    guarded.commit({"a.txt": "theirs\n"})
    guarded.git("switch", "-q", "main")
    guarded.commit({"a.txt": "ours\n"})
    assert "a.txt:1:1" in refused(guarded, "merge", "-m", "Merge", "side")


def test_a_push_checks_every_new_commit_of_every_ref(guarded, remote):
    guarded.git("push", "-q", "origin", "main")
    guarded.git("branch", "clean")
    guarded.git("switch", "-qc", "leaky")
    commit_unchecked(guarded, {"a.txt": "Globex\n"})
    guarded.commit({"a.txt": "clean\n"})
    assert "--commit" in refused(guarded, "push", "origin", "clean", "leaky")
    guarded.git("tag", "-am", "For Tyrell", "v1", "main")
    assert "TAG_MSG" in refused(guarded, "push", "origin", "v1")
    guarded.retro("guard", "allow", "TAG_MSG:1", "--commit", "v1")
    assert "REF_NAME" in refused(guarded, "push", "origin", "main:globex-fix")
    guarded.retro("guard", "allow", "globex-fix", "--ref")
    guarded.git("push", "-q", "origin", "clean", "v1", "main:globex-fix")
    guarded.git("push", "-q", "origin", ":clean")


def test_a_first_push_checks_the_root_and_a_later_one_only_what_is_new(guarded, remote):
    stage(guarded, {"a.txt": "Globex\n"})
    guarded.git("commit", "-q", "--amend", "--no-edit", "--no-verify")
    refused(guarded, "push", "origin", "main")
    guarded.git("push", "-q", "--no-verify", "origin", "main")
    guarded.commit({"b.txt": "clean\n"})
    guarded.git("push", "-q", "origin", "main", "main:topic")


def test_existing_hooks_keep_running_and_come_back(project, tmp_path):
    hooks = {
        ".git/hooks/pre-commit": '#!/bin/sh -e\nbasename "$0" >> .git/ran\ntest ! -e stop\n',
        ".git/hooks/commit-msg": "#!/usr/bin/env python\nimport sys\nopen(sys.argv[1], 'a').write('Seen')\n",
        ".git/hooks/pre-push": '#!/usr/bin/env bash\necho "$1" $(cut -d" " -f1) >> .git/ran\n',
    }
    for name, script in hooks.items():
        executable(project, name, script)
    before = sorted(os.listdir(project.root / ".git/hooks"))
    project.retro("guard", "install")
    project.retro("guard", "install")
    project.commit({"a.txt": "clean\n"})
    project.git("init", "-q", "--bare", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    project.git("push", "-q", "origin", "main")
    assert project.read(".git/ran") == "pre-commit\norigin refs/heads/main\n"
    assert "Seen" in project.git("log", "-1", "--format=%B")
    stage(project, {"stop": ""})
    project.git("commit", "-m", "Stopped by the earlier hook", code=1)
    project.retro("guard", "uninstall")
    assert sorted(os.listdir(project.root / ".git/hooks")) == before
    assert {name: project.read(name) for name in hooks} == hooks
    assert "retro" not in project.read(".git/config")


def test_install_overwrites_no_hook(project):
    executable(project, ".git/hooks/pre-push", "#!/bin/sh\necho one\n")
    project.retro("guard", "install")
    executable(project, ".git/hooks/pre-push", "#!/bin/sh\necho two\n")
    assert "pre-push.before-retro" in project.retro("guard", "install", code=2).stderr
    assert "one" in project.read(".git/hooks/pre-push.before-retro")


def test_a_tracked_hooks_folder_and_a_worktree(project, tmp_path, home):
    project.git("config", "core.hooksPath", ".githooks")
    project.retro("guard", "install")
    project.commit({})
    project.git("worktree", "add", "-q", tmp_path / "linked")
    for checkout in (project, Project(tmp_path / "linked", home)):
        stage(checkout, {"a.txt": "Globex\n"})
        refused(checkout, "commit", "-m", "Leak")


def test_a_worktree_uses_the_main_checkouts_hooks_and_local_config(project, tmp_path, home):
    project.git("worktree", "add", "-q", tmp_path / "linked")
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    code: [Nimbus]\n"})
    linked = Project(tmp_path / "linked", home)
    linked.retro("guard", "install")
    linked.write({"AGENTS.md": "Nimbus\n"})
    refused(linked, "commit", "-am", "Leak")


def test_the_hook_needs_no_retro_on_the_path_and_stops_git_where_there_is_none(guarded, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    bare = {"PATH": str(tmp_path / "bin")}
    guarded.git("commit", "--allow-empty", "-m", "Clean", env=bare)
    guarded.git("config", "retro.python", tmp_path / "gone")
    done = guarded.run("git", "commit", "--allow-empty", "-m", "Unchecked", env=bare, code=1)
    assert "nothing was checked" in done.stderr


def test_a_push_skips_what_another_remote_has(guarded, remote, tmp_path):
    commit_unchecked(guarded, {"a.txt": "Globex\n"})
    guarded.git("push", "-q", "--no-verify", "origin", "main")
    guarded.git("init", "-q", "--bare", tmp_path / "fork")
    guarded.git("push", "-q", tmp_path / "fork", "main")
    commit_unchecked(guarded, {"b.txt": "Globex\n"})
    assert "a.txt" not in refused(guarded, "push", tmp_path / "fork", "main:topic")


def test_a_commit_that_passed_is_not_blocked_at_the_push_after_a_log_quoted_it(guarded, remote, home):
    guarded.commit({"AGENTS.md": PERSON})
    ClaudeLog(home, guarded.root, start=time.time() + 60).user(PERSON).save()
    later = {"GIT_COMMITTER_DATE": f"{int(time.time()) + 600} +0000"}
    guarded.git("commit", "--amend", "--no-edit", env=later)
    guarded.git("push", "-q", "origin", "main")
    (guarded.root / ".git/retro/guard-passed").unlink()
    guarded.retro("guard", "--range", "HEAD~..HEAD", code=3)


@pytest.mark.parametrize("editor", [(), ("--edit",)])
def test_the_files_are_checked_once_with_or_without_an_editor(guarded, editor):
    stage(guarded, {"a.txt": "Globex\n"})
    assert (
        refused(guarded, "commit", "-m", "Leak", *editor, env={"GIT_EDITOR": "true"}).count("a.txt:1:1") == 1
    )


def test_what_git_commits_is_checked_although_the_stage_changes_while_the_editor_is_open(guarded):
    stage(guarded, {"a.txt": "Globex\n"})
    editor = {"GIT_EDITOR": "git rm -qf --cached a.txt && echo 'Typed with care' >"}
    said = refused(guarded, "commit", env=editor)
    assert "a.txt:1:1" in said
    stage(guarded, {"a.txt": "clean\n"})
    guarded.run("sh", "-c", said.partition("start from it: ")[2].strip(), env={"GIT_EDITOR": "true"})
    assert guarded.git("log", "-1", "--format=%s") == "Typed with care"
    assert not list(guarded.root.glob(".git/index.*"))


@pytest.mark.parametrize(
    "command", [("commit", "--allow-empty", "-m", "Next"), ("merge", "--no-ff", "--edit", "side")]
)
def test_the_stage_of_an_abandoned_commit_does_not_count_against_the_next(guarded, command):
    guarded.git("branch", "side", guarded.git("commit-tree", "-pHEAD", "-mSide", "HEAD^{tree}"))
    stage(guarded, {"a.txt": "Globex\n"})
    guarded.git("commit", env={"GIT_EDITOR": "false"}, code=1)
    guarded.git("reset", "-q", "--hard")
    guarded.git(*command, env={"GIT_EDITOR": "true"})


def test_the_pre_commit_hook_checks_the_files_itself_where_git_commit_did_not_start_it(guarded):
    stage(guarded, {"a.txt": "Globex\n"})
    assert "a.txt:1:1" in guarded.run(guarded.root / ".git/hooks/pre-commit", code=3).stdout


@pytest.mark.parametrize("script", [None, "#!/bin/sh\ntrue\n"])
def test_the_files_are_checked_where_the_message_hook_is_gone(guarded, script):
    (guarded.root / ".git/hooks/commit-msg").unlink()
    if script:
        executable(guarded, ".git/hooks/commit-msg", script)
    stage(guarded, {"a.txt": "Globex\n"})
    refused(guarded, "commit", "-m", "Leak")


def test_the_hooks_of_the_first_release_still_work(guarded):
    for name in ("pre-commit", "commit-msg"):
        call = f'exec "$(git config retro.python)" -P -m retro guard hook -- {name} "$0" "$@"'
        executable(guarded, f".git/hooks/{name}", f"#!/bin/sh\n# retro guard hook: checks.\n{call}\n")
    refused(guarded, "commit", "--allow-empty", "-m", "For Globex")
    stage(guarded, {"a.txt": "Globex\n"})
    refused(guarded, "commit", "-m", "Leak")


def test_any_command_says_when_the_guard_has_vanished(guarded):
    assert "guard was installed" not in guarded.retro("list").stderr
    (guarded.root / ".git/hooks/pre-push").unlink()
    for command in ("list", "guard"):
        assert "git does not run it at pre-push" in guarded.retro(command).stderr
    guarded.retro("guard", "uninstall")
    assert "guard was installed" not in guarded.retro("list").stderr


def test_every_worktree_of_a_bare_clone_shares_the_local_config(project, tmp_path, home):
    project.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    for name in ("one", "two"):
        project.git("-C", tmp_path / "bare.git", "worktree", "add", "-q", tmp_path / name)
    one, two = Project(tmp_path / "one", home), Project(tmp_path / "two", home)
    one.write({".retro.local.yaml": "guard:\n  identifiers:\n    code: [Nimbus]\n"})
    one.retro("guard", "install")
    stage(two, {"a.txt": "Nimbus\n"})
    refused(two, "commit", "-m", "Leak")


@pytest.mark.parametrize("has_index", [True, False])
def test_it_reads_new_logs_where_its_state_is_read_only(guarded, home, has_index):
    # Root ignores a file's mode unless it gives that right up.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("as root this needs setpriv")
    state = home / ".local/state/retro"
    if not has_index:
        shutil.rmtree(state)
    ClaudeLog(home, guarded.root).user(PERSON).save()
    guarded.run("chmod", "-R", "a-w", state.parent)
    before = sorted((path, path.stat().st_mtime_ns) for path in state.parent.rglob("*"))
    stage(guarded, {"a.txt": "clean\n"})
    guarded.run(*as_user, "git", "commit", "-m", "Clean")
    stage(guarded, {"a.txt": PERSON})
    assert "a.txt:1:1" in guarded.run(*as_user, "git", "commit", "-m", "Leak", code=1).stderr
    assert sorted((path, path.stat().st_mtime_ns) for path in state.parent.rglob("*")) == before
    guarded.run("chmod", "-R", "u+w", state.parent)


@pytest.mark.slow
@pytest.mark.parametrize("command", [("guard", "install"), ("init", "--yes")])
def test_installing_compiles_the_secret_rules(project, tmp_path, command):
    project.commit({".pre-commit-config.yaml": "repos: []\n"})
    cold = {"KF_RULE_CACHE_DIR": str(tmp_path / "rules")}
    project.spawn(*command, env=cold)
    (compiled,) = (tmp_path / "rules").glob("*.vscdb")
    written = compiled.stat().st_ino
    stage(project, {"a.txt": TOKEN})
    assert "Compiling" not in project.spawn("guard", env=cold, code=3).stderr
    assert compiled.stat().st_ino == written


@pytest.mark.slow
def test_a_commit_has_lost_rules_compiled_in_the_background(guarded, tmp_path):
    guarded.git("commit", "--allow-empty", "-m", "Clean", env={"KF_RULE_CACHE_DIR": str(tmp_path / "rules")})
    for _ in range(240):
        if is_compiled(tmp_path / "rules"):
            break
        time.sleep(0.5)
    assert list((tmp_path / "rules").glob("*.vscdb"))


@pytest.mark.slow
def test_the_compiled_rules_are_kept_although_a_group_could_write_to_retros_cache(project, home):
    (home / ".cache/retro").mkdir(parents=True)
    (home / ".cache/retro").chmod(0o775)
    assert "cannot be kept" not in project.spawn("guard", "install", env={"KF_RULE_CACHE_DIR": ""}).stderr
    assert list(home.glob(".cache/retro/secret-rules/*.vscdb"))


@pytest.mark.slow
def test_install_says_when_the_compiled_rules_cannot_be_kept(project, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o775)
    said = project.spawn("guard", "install", env={"KF_RULE_CACHE_DIR": str(tmp_path / "shared")}).stderr
    assert "cannot be kept" in said
