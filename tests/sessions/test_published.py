"""Sessions on the checkpoint branch."""

import json
import time

import pytest

from retro.core.records.session import Evidence
from retro.guard.own import check_own
from retro.sessions import catalog
from retro.sessions.published import cited
from retro.sessions.select import Selection, key, select
from tests.sessions import samples
from tests.support.checkpoints import BRANCH, commit_files, publish
from tests.support.logs import ClaudeLog

DAY = 86_400


def started(home, name, ago=600, cwd="/Users/kim/work/elsewhere"):
    log = ClaudeLog(home, cwd, name, time.time() - ago).user(f"Work on {name}")
    log.save()
    return log


def rows(project, *args):
    return {row["id"]: row for row in project.json("sessions", *args)["sessions"]}


@pytest.mark.parametrize("ref", ["refs/heads", "refs/remotes/origin", "refs/remotes/team/upstream"])
def test_a_published_session_is_the_repositorys_whatever_its_folder(project, home, ref):
    folder = publish(project, "abc123", started(home, "abc123").path, f"{ref}/{BRANCH}")
    row = rows(project)["abc123"]
    assert row["published"] and row["totals"]["human_messages"] == 1
    assert row["path"].endswith(f"{BRANCH}:{folder}/full.jsonl")
    assert "Work on abc123" in project.git("show", row["path"])
    for name in ("abc123", "ABC", row["path"]):
        assert list(rows(project, name)) == ["abc123"]
    assert rows(project, "--agents", "codex") == {}


def test_the_longest_copy_is_read_and_keeps_the_sessions_key(project, home):
    log = started(home, "s1")
    publish(project, "2026-01-05-s1", log.path)
    (short,) = select(project.workspace(), Selection()).refs
    log.user("And the tests").save()
    publish(project, "s1", log.path)
    (longer,) = select(project.workspace(), Selection()).refs
    assert key(short) == key(longer) and longer.size > short.size
    assert rows(project, str(short.path))["s1"]["totals"]["human_messages"] == 2
    assert [event.text for event in catalog.read_from(longer, short.size)[0].events] == ["And the tests"]
    pointer = Evidence("s1", 1, path=str(short.path))
    assert pointer.published and not Evidence("s1", 1, path=str(log.path)).published
    assert cited(project.workspace().repo, [pointer, Evidence("s1", 2)]) == [longer]


def test_a_session_that_is_on_this_machine_too_counts_once_as_its_own(project, home):
    for name, cwd in {"here": project.root, "moved": "/old/place"}.items():
        publish(project, name, started(home, name, cwd=cwd).path, keep=True)
    listed = project.json("sessions")["sessions"]
    assert sorted((row["id"], row["published"]) for row in listed) == [("here", False), ("moved", False)]
    assert not rows(project, "her")["here"]["published"]


def test_a_window_applies_and_none_is_the_current_session(project, home):
    for name, ago in {"new": 60, "old": 9 * DAY}.items():
        publish(project, name, started(home, name, ago).path)
    assert list(rows(project, "--hours", "4")) == ["new"]
    assert rows(project, "--current") == {}


def test_a_missing_blob_and_bad_metadata_are_counted_and_skipped(project, home):
    folders = {name: publish(project, name, started(home, name).path) for name in ("good", "lost", "bad")}
    odd = {"aa/b/0/full.jsonl": "not a log\n", "aa/b/0/metadata.json": json.dumps({"session_id": "odd"})}
    commit_files(project, {f"{folders['bad']}/metadata.json": "{", **odd})
    blob = project.git("rev-parse", f"origin/{BRANCH}:{folders['lost']}/full.jsonl").strip()
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    report = project.json("sessions")
    assert [row["id"] for row in report["sessions"]] == ["good"]
    assert len(report["unreadable"]) == 3


def test_a_log_in_several_parts_is_read_as_one(project, home):
    log = started(home, "s1").user("Second").user("Third")
    log.save()
    first, rest = log.path.read_text().split("\n", 1)
    log.path.unlink()
    files = {"full.jsonl": first, "full.jsonl.001": rest, "metadata.json": '{"session_id": "s1"}'}
    commit_files(project, {f"ab/cdef/{name}": text for name, text in files.items()})
    (ref,) = select(project.workspace(), Selection(since="all")).refs
    assert [event.line for event in catalog.read(ref).events] == [1, 2, 3]


@pytest.mark.parametrize(
    "sample", ["claude", "codex", "gemini", "gemini_document", "pi", "opencode_export", "copilot", "cursor"]
)
def test_each_agents_log_reads_the_same_from_git(project, home, sample):
    path = getattr(samples, sample)(home, project.root)
    (local,) = catalog.identify(path)
    events = catalog.read(local).events
    publish(project, "s1", path)
    (ref,) = [ref for ref in select(project.workspace(), Selection(since="all")).refs if ref.published]
    assert (ref.agent, catalog.read(ref).events) == (local.agent, events)


def test_a_lesson_can_cite_one(project, home):
    publish(project, "s1", started(home, "s1").path)
    (lesson,) = project.json("learn", "Use tabs in Makefiles.", "--from", "s1:1")["lessons"]
    assert f"{BRANCH}:" in lesson["evidence"][0]["path"]
    assert "Work on s1" in project.retro("show", lesson["id"]).stdout


def test_a_large_branch_is_looked_into_once(project, home, monkeypatch):
    publish(project, "s1", started(home, "s1").path)
    monkeypatch.setattr("retro.sessions.published.WORTH_KEEPING_BYTES", 1)
    first = select(project.workspace(), Selection()).refs
    monkeypatch.delattr(catalog, "describe")
    assert select(project.workspace(), Selection()).refs == first != ()


def test_a_lesson_that_quotes_one_is_stopped_by_the_guard(project, home):
    words = (
        "Please make sure the harbour invoices are reconciled against the ledger before any release goes out"
    )
    log = started(home, "s1").user(words)
    log.save()
    publish(project, "s1", log.path)
    (ref,) = select(project.workspace(), Selection()).refs
    assert check_own(project.workspace(), {"rule.md": "Reconcile invoices first."}, [ref.path]) == []
    assert [hit.kind for hit in check_own(project.workspace(), {"rule.md": words}, [ref.path])] == [
        "transcript"
    ]
