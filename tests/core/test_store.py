"""The one version rule, and writes that lose nothing."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from retro.core.errors import RetroError
from retro.core.store import Store

NOTES = Store("state", "deep/notes.json", "Notes")
BAD = ["{", "[]", '{"format": "1"}', '{"format": 0}', '{"format": 2, "notes": []}', '{"notes": [{"n": "x"}]}']


@dataclass
class Note:
    n: int


@pytest.fixture
def user(project):
    return project.workspace().user


def test_records_come_back_and_only_the_user_can_reach_them(user):
    assert (NOTES.read(user), NOTES.load(user, "notes", list[Note])) == ({}, None)
    NOTES.write(user, {"notes": [Note(1)]})
    assert NOTES.load(user, "notes", list[Note]) == [Note(1)]
    assert json.loads(NOTES.path(user).read_text()) == {"format": 1, "notes": [{"n": 1}]}
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (user.state, NOTES.folder(user), NOTES.path(user))]
    assert modes == [0o700, 0o700, 0o600]


@pytest.mark.parametrize(("written", "steps"), [(None, "ab"), (1, "ab"), (2, "b"), (3, "")])
def test_each_later_migration_runs_once_and_in_order(user, written, steps):
    later = NOTES._replace(migrations=(lambda f: {"s": f["s"] + "a"}, lambda f: {"s": f["s"] + "b"}))
    (later.folder(user) / "notes.json").write_text(
        json.dumps({"s": ""} | ({"format": written} if written else {}))
    )
    with later.changing(user) as fields:
        assert fields == {"s": steps}
    assert json.loads(later.path(user).read_text()) == {"format": 3, "s": steps}


@pytest.mark.parametrize("text", BAD)
def test_a_damaged_or_newer_file_is_named_and_kept_unless_it_is_disposable(user, text):
    (NOTES.folder(user) / "notes.json").write_text(text)
    with pytest.raises(RetroError, match=r"notes\.json (is damaged|was written by another version)"):
        NOTES.load(user, "notes", list[Note])
    assert NOTES.path(user).read_text() == text
    assert NOTES._replace(disposable=True).load(user, "notes", list[Note]) is None


def test_only_a_disposable_store_may_fail_to_be_written(user):
    user.state.mkdir(parents=True, exist_ok=True)
    (user.state / "deep").write_text("in the way")
    NOTES._replace(disposable=True).write(user, {"n": 1})
    with pytest.raises(OSError):
        NOTES.write(user, {"n": 1})


def test_changes_made_at_once_all_arrive_and_a_failed_one_does_not(user):
    def add(number):
        with NOTES.changing(user) as fields:
            fields[str(number)] = True

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    with pytest.raises(KeyError), NOTES.changing(user) as fields:
        fields.clear()
        fields["absent"]
    assert sorted(NOTES.read(user)) == list("01234567")
