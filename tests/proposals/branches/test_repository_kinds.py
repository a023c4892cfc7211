"""Git writes the proposals, so they work in whatever repository git does."""

import base64
import os
import shutil
import sys

import pytest

from tests.conftest import OUTER
from tests.support.project import RULES, Project
from tests.support.proposals import SENTENCES, adding, blob, merged, opened, statuses

FIRST, SECOND = SENTENCES[:2]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the filters and signers are shell scripts"),
]


@pytest.fixture
def new_git(project, tmp_path, monkeypatch):
    """Put a git that knows reftable first on the PATH."""
    folder = tmp_path / "new-git"
    folder.mkdir()
    program = shutil.which("git", path=OUTER.get("RETRO_TEST_GIT", OUTER["PATH"]))
    if (
        not program
        or project.run(program, "init", "--ref-format=reftable", folder / "x", code=None).returncode
    ):
        pytest.skip("reftable needs git 2.45; set RETRO_TEST_GIT to a folder that holds one")
    (folder / "git").symlink_to(program)
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), os.environ["PATH"]]))


def initialised(project, *options):
    other = Project(project.root.with_name("other"), project.home)
    project.git("init", "-q", "-b", "main", *options, other.root)
    other.commit({"AGENTS.md": RULES})
    return other


def cloned(project, *options):
    project.commit({"src/a.py": "a = 1\n", "docs/a.md": "Text.\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    other = Project(project.root.with_name("other"), project.home)
    project.git("clone", "-q", *options, project.root.as_uri(), other.root)
    return other


def require_whole_life(project):
    first, second = opened(project, adding(FIRST), adding(SECOND))
    assert f"+- {FIRST}\n" in project.json("show", first.id)["diff"]
    project.retro("accept", first.id)
    assert project.git("status", "--porcelain") == ""
    project.retro("restack")
    project.retro("accept", second.id)
    project.retro("undo", first.id)
    assert project.read("AGENTS.md").count(SECOND) == 1
    assert project.read("AGENTS.md").replace(f"- {SECOND}\n", "") == RULES
    assert (project.git("status", "--porcelain"), project.branches()) == ("", [])
    assert statuses(project) == {first.id: "undone", second.id: "accepted"}
    project.git("fsck", "--strict")


def test_sha256(project):
    other = initialised(project, "--object-format=sha256")
    require_whole_life(other)
    assert other.json("learn", "Escape CSV cells.")["lessons"][0]["status"] == "open"


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_reftable(project, new_git, hashes):
    other = initialised(project, "--ref-format=reftable", f"--object-format={hashes}")
    require_whole_life(other)
    assert other.json("learn", "Escape CSV cells.")["lessons"][0]["status"] == "open"


def test_an_unfinished_cherry_pick_is_noticed_where_it_is_a_ref(project, new_git):
    other = initialised(project, "--ref-format=reftable")
    picked = other.commit({"a": "1"})
    other.commit({"a": "2"})
    other.git("cherry-pick", picked, code=1)
    assert "cherry-pick is in progress" in other.retro("learn", FIRST, code=1).stderr


@pytest.mark.parametrize("patterns", [("--cone", "src"), ("--sparse-index", "src"), ("--no-cone", "/*.md")])
def test_a_sparse_checkout_stays_sparse_and_clean(project, patterns):
    other = cloned(project)
    other.git("sparse-checkout", "set", *patterns)
    require_whole_life(other)
    (outside,) = opened(other, adding("Link each page from the index.", "docs/a.md", ()))
    assert "git sparse-checkout add docs" in other.retro("accept", outside.id).stderr
    assert outside.lesson.encode() in blob(other, "HEAD", "docs/a.md")
    assert other.git("status", "--porcelain") == ""
    assert not (other.root / "docs").exists() and not (other.root / "lessons").exists()


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_only_what_it_needs(project, lacking):
    project.commit({"far/big.bin": "x" * 5000})
    other = cloned(project, f"--filter={lacking}", "--sparse")
    other.git("config", "extensions.partialClone", "origin")
    require_whole_life(other)
    missing = other.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert f"?{project.git('rev-parse', 'HEAD:far/big.bin')}" in missing


def test_a_filtered_file_is_read_and_written_through_its_filter(project):
    project.git("config", "filter.coded.clean", "base64")
    project.git("config", "filter.coded.smudge", "base64 -d")
    project.write({".gitattributes": "*.md filter=coded\n"})
    project.git("add", "--renormalize", ".")
    project.commit({})
    assert project.json("learn", "Keep commits small.")["lessons"][0]["tag"] == "REDUNDANT"
    project.retro("reject", "keep-commits")
    first, second = opened(project, adding(FIRST), adding(SECOND))
    assert f"+- {SECOND}\n" in project.json("show", second.id)["diff"]
    project.retro("accept", second.id, first.id)
    project.retro("undo", second.id)
    assert project.read("AGENTS.md").replace(f"- {FIRST}\n", "", 1) == RULES != project.read("AGENTS.md")
    assert base64.b64decode(blob(project, "HEAD")).decode() == project.read("AGENTS.md")
    assert project.git("status", "--porcelain") == ""
    everything = project.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert f"- {FIRST}" not in everything, "the filter may be there to encrypt"
    shutil.rmtree(project.root / ".git/retro")
    assert statuses(project) == {first.id: "accepted", second.id: "undone"}


def test_a_file_in_another_encoding_keeps_it(project):
    attributes = "AGENTS.md working-tree-encoding=ISO-8859-1\n"
    project.commit({".gitattributes": attributes, "AGENTS.md": f"{RULES}- Say café.\n".encode("latin-1")})
    (lesson,) = opened(project, adding("Write naïve code first."))
    project.retro("accept", lesson.id)
    assert (
        "- Say café.\n- Write naïve code first.\n".encode("latin-1")
        in (project.root / "AGENTS.md").read_bytes()
    )


@pytest.fixture
def signatures(project):
    """Turns signing on, and counts the signatures asked for since the last count."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("install ssh-keygen")
    key, signer, count = (project.home / name for name in ("key", "sign", "count"))
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    signer.write_text(f'#!/bin/sh\necho >> "{count}"\nexec ssh-keygen "$@"\n')
    signer.chmod(0o755)
    settings = {"gpg.format": "ssh", "user.signingkey": key, "gpg.ssh.program": signer, "commit.gpgsign": 1}
    for name, value in settings.items():
        project.git("config", name, value)

    def asked():
        number = len(count.read_text()) if count.exists() else 0
        count.unlink(missing_ok=True)
        return number

    return asked


def unsigned(project, *revisions):
    commits = project.git("rev-list", *revisions).split()
    return [commit for commit in commits if "\ngpgsig" not in project.git("cat-file", "commit", commit)]


def test_each_proposal_costs_one_signature_when_made_accepted_or_published(project, signatures, tmp_path):
    project.git("clone", "-q", "--bare", project.root, tmp_path / "origin.git")
    project.git("remote", "add", "origin", tmp_path / "origin.git")
    lessons = []
    for sentence in SENTENCES[:5]:
        lessons += opened(project, adding(sentence))
        assert (signatures(), unsigned(project, "-1", lessons[-1].branch)) == (1, [])
    assert unsigned(project, "--branches", "^main"), "laying out again signs nothing"

    project.retro("publish", lessons[1].id, "--no-request")
    assert (signatures(), unsigned(project, "--remotes", "^main")) == (1, [])
    project.retro("publish", lessons[1].id, "--no-request")
    project.retro("reject", lessons[2].id)
    assert signatures() == 0
    project.retro("accept", lessons[0].id)
    assert (signatures(), unsigned(project, "-1", "main")) == (1, [])

    project.retro("restack")
    assert unsigned(project, "--branches", "^main") == []
    assert signatures() == len(project.git("rev-list", "--branches", "^main").split())
    project.retro("restack")
    assert signatures() == 0
    project.git("config", "commit.gpgsign", "false")
    assert all(lesson.lesson.encode() in merged(project, project.branches()) for lesson in lessons[3:])


def accept_on_a_spike(project):
    (lesson,) = opened(project, adding(FIRST))
    project.git("switch", "-qc", "spike")
    project.retro("accept", lesson.id)
    project.git("switch", "-q", "main")
    assert statuses(project) == {lesson.id: "accepted"}
    return lesson


@pytest.mark.parametrize("command", ["list", "sweep", "restack"])
def test_a_lesson_on_a_discarded_branch_opens_again(project, command):
    lesson = accept_on_a_spike(project)
    project.git("branch", "-D", "spike")
    assert f"{lesson.id} is open again" in project.retro(command).stderr
    assert project.branches() == [lesson.branch]
    project.retro("accept", lesson.id)
    assert project.read("AGENTS.md") == f"{RULES}- {FIRST}\n"


def test_it_stays_accepted_while_its_branch_is_on_the_remote(project, tmp_path):
    lesson = accept_on_a_spike(project)
    project.git("init", "-q", "--bare", tmp_path / "origin.git")
    project.git("remote", "add", "origin", tmp_path / "origin.git")
    project.git("push", "-q", "origin", "spike")
    project.git("branch", "-D", "spike")
    assert statuses(project) == {lesson.id: "accepted"}
    project.git("push", "-q", "origin", ":spike")
    assert statuses(project) == {lesson.id: "open"}


def test_it_waits_where_the_cap_is_reached(project):
    project.commit({".retro.yaml": "max_open: 1\n"})
    lesson = accept_on_a_spike(project)
    (other,) = opened(project, adding(SECOND))
    project.git("branch", "-D", "spike")
    assert statuses(project) == {other.id: "open", lesson.id: "waiting"}
    project.retro("reject", other.id)
    assert statuses(project)[lesson.id] == "open"
