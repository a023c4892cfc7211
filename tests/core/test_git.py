"""The named queries, on real repositories with awkward names and settings."""

import pytest

from retro.core.errors import RetroError
from retro.core.git import files, history, refs, settings
from retro.core.git.blobs import Blobs, read_blob
from retro.core.git.patches import commit_lines
from retro.core.git.repo import find_repo

ODD = 'a [b]/ü "c"*.md'


@pytest.fixture
def repo(project):
    return find_repo(project.root)


def test_blobs_are_read_by_id_or_name_and_a_bad_name_spoils_no_later_read(project, repo):
    project.commit({ODD: b"\0one\r\n", "big": "x" * 100})
    with Blobs(repo) as blobs:
        assert blobs.get("HEAD:no such\nfile") is None
        assert blobs.get("HEAD:no 1") is None
        assert blobs.get("HEAD:a [b]") is None
        assert blobs.get("HEAD:big", limit=99) is None
        assert blobs.get(f"HEAD:{ODD}") == b"\0one\r\n"
        assert blobs.read(blobs.info("HEAD:big").id) == b"x" * 100
        with pytest.raises(RetroError, match="cannot read"):
            blobs.read("1" * 40)
    assert read_blob(repo, "HEAD:big") == b"x" * 100


def test_only_a_filtered_file_is_smudged(project, repo):
    project.git("config", "filter.rot.clean", "tr a-m n-z")
    project.git("config", "filter.rot.smudge", "tr n-z a-m")
    project.commit({".gitattributes": "*.txt filter=rot\n*.md eol=crlf\n", "a.txt": "abc\n", "b.md": "abc\n"})
    with Blobs(repo) as blobs:
        assert blobs.get("HEAD:a.txt") == b"nop\n"
        assert blobs.read_file("HEAD:a.txt", "a.txt") == b"abc\n"
        assert blobs.read_file("HEAD:b.md", "b.md") == b"abc\n"


def test_files_are_listed_and_compared_by_their_real_names(project, repo):
    first = project.commit({ODD: "one\ntwo\nthree\n"})
    project.git("mv", ODD, "moved.md")
    assert [(c.status, c.old_path, c.path) for c in files.staged_changes(repo, first)] == [
        ("R", ODD, "moved.md")
    ]
    second = project.commit({})
    assert [entry.path for entry in files.list_tree(repo, first, ["a [b]/"])] == [ODD]
    assert [entry.path for entry in files.list_index(repo, ["MOVED.md"], any_case=True)] == ["moved.md"]
    assert files.changed_paths(repo, first, second) == [ODD, "moved.md"]
    assert list(history.deleted_blobs(repo, "a [b]", [second])) == [ODD]
    assert history.commit_that_added(repo, second, ODD) == history.list_commits(repo, [first], most=1)[0]
    assert files.files_with_words(repo, [second], ["TWO", "three"]) == [f"{second}:moved.md"]


def test_a_path_that_git_refuses_hides_no_ignored_one(project, repo):
    project.commit({".gitignore": "*.env\n!keep.env\nout/\n"})
    asked = ["a.env", "../x.env", "keep.env", ":b.env", "out/x", "AGENTS.md"]
    assert files.ignored_among(repo, asked) == {"a.env", ":b.env", "out/x"}


def test_commits_come_with_their_fields_and_added_lines(project, repo):
    first = project.commit({"a": "1\n"}, "one")
    project.git("update-ref", "refs/remotes/other/x", first)
    second = project.commit({"a": "1\n2\n"}, "two\n\nbody")
    (commit,) = history.list_commits(repo, ["HEAD"], not_on_remotes=True)
    assert (commit.sha, commit.parents, commit.message) == (second, (first,), "two\n\nbody\n")
    assert (commit.author, commit.email) == ("Test Person", "test@example.com")
    assert history.list_commits(repo, ["HEAD"], [first]) == [commit]
    assert [added for _, added in commit_lines(repo, [commit])] == [[("a", 2, "2")]]
    with pytest.raises(RetroError, match="not a range"):
        history.list_commits(repo, ["--all"])


def test_each_commit_comes_with_its_own_paths(project, repo):
    made = [
        project.commit({ODD: "1", "b": "1"}, "two\n\nfiles"),
        project.commit({}),
        project.commit({"b": "2"}),
    ]
    found = {
        commit.sha: paths for commit, paths in history.commits_with_paths(repo, "main", 0, "x/*").items()
    }
    assert [found[sha] for sha in made] == [(ODD, "b"), (), ("b",)]
    assert history.commit_with_paths(repo, made[0]) == (history.list_commits(repo, [made[0]])[0], (ODD, "b"))


def test_blame_survives_a_missing_ignore_file_and_text_that_looks_like_its_own(project, repo):
    project.git("config", "blame.ignoreRevsFile", "absent")
    commit = project.commit({"a": "author-time 5\n"})
    project.write({"a": "author-time 5\nnew\n"})
    old, new = history.blame(repo, "a")
    assert (old.commit, new.commit) == (commit, "")
    assert old.time == int(project.git("log", "-1", "--format=%at"))
    assert history.blame(repo, "a", (1, 1)) == [old]
    assert history.blame(repo, "absent") == []


def test_refs_worktrees_and_settings(project, repo, tmp_path):
    head = project.git("rev-parse", "HEAD")
    project.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    assert refs.list_refs(repo, "refs/heads/m*") == [("refs/heads/main", head, True, "")]
    assert refs.branches_in_use(repo) == {"main", "side"}
    assert [(move.commit, move.reason) for move in refs.reflog(repo)] == [(head, "commit (initial): start")]
    settings.set_setting(repo, "remote.a.url", "two\nlines")
    assert settings.remote_urls(project.root) == ["two\nlines"]
    settings.set_setting(repo, "remote.a.url", None)
    assert settings.get_setting(repo, "remote.a.url") is None
