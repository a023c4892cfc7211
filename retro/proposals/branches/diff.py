"""What a reviewer is shown of a proposal: its diff."""

from collections.abc import Sequence
from contextlib import closing
from difflib import unified_diff
from typing import NamedTuple

from retro.core.git.database import Database
from retro.core.git.history import list_commits, merge_base
from retro.core.git.patches import patch_between
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.branches.snapshot import File, Snapshot
from retro.proposals.ledger.records import record_path
from retro.proposals.ledger.survey import SHARED_TRAILER, Survey


class Change(NamedTuple):
    patch: str
    compare: str  # the range that `git diff` takes


def change_of(ws: Workspace, lesson: Proposal, sharing: Sequence[Proposal] = ()) -> Change | None:
    """The branch's own diff: without the records, and without a parent commit that it shares."""
    if lesson.teammate and lesson.status == "open":
        start, tip = lesson.teammate.start, lesson.teammate.tip
        return Change(_patch(ws, start, tip, [lesson, *sharing]), f"{start[:12]} {tip[:12]}")
    owner = ledger.repository_of(ws, lesson) if lesson.branch else ws
    survey = Survey(owner)
    entry = survey.entries().get(lesson.id)
    if entry is None or not (branch := entry.lesson.branch):
        return None
    tip, base = survey.tips[branch], survey.commit_of(entry.base)
    start = merge_base(owner.repo, base, tip) or base
    return Change(_patch(owner, start, tip, [lesson, *sharing]), f"{entry.base}...{branch}")


def _patch(ws: Workspace, start: str, tip: str, lessons: Sequence[Proposal]) -> str:
    shared = (
        commit.sha for commit in list_commits(ws.repo, [tip], [start]) if SHARED_TRAILER in commit.message
    )
    start = next(shared, start)
    records = [record_path(ws.config, lesson.id) for lesson in lessons]
    with closing(Database(ws.repo)) as objects:
        before, after = Snapshot(objects, start), Snapshot(objects, tip)
        paths = [path for path in before.changed_in(after) if path not in records]
        filtered = [path for path in paths if objects.blobs.is_filtered(path)]
        readable = "".join(_text_patch(path, before.file(path), after.file(path)) for path in filtered)
    return patch_between(ws.repo, start, tip, [*records, *filtered]) + readable


def _text_patch(path: str, old: File | None, new: File | None) -> str:
    """For a file whose stored form, which git would compare, is not its text."""
    texts = [file.content.decode("utf-8", "replace") if file else "" for file in (old, new)]
    lines = [text.removesuffix("\n").split("\n") if text else [] for text in texts]
    names = f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null"
    return "".join(f"{line}\n" for line in unified_diff(lines[0], lines[1], *names, lineterm=""))
