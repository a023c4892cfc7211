"""Lesson records in commits. Each blob is parsed once, because YAML is slow to import and to read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from retro.core.config.schema import Config
from retro.core.git.blobs import Blobs
from retro.core.git.files import list_tree
from retro.core.git.history import deleted_blobs
from retro.core.git.repo import Repo
from retro.core.lessons import ID_PATTERN, parse_record
from retro.core.records.proposal import JudgedLesson
from retro.core.records.stored import StoredLesson, load_judged, to_stored
from retro.core.store import RECORDS, UNDONE

MAX_RECORD_BYTES = 1 << 20
UNDONE_MEMORY_DAYS = 365  # keeps the first look at a long history short
REJECTED = "rejected/"


def record_path(config: Config, name: str) -> str:
    """`name` is a lesson's id, or REJECTED and an id."""
    return f"{config.lessons_dir}/{name}.md"


def record_name(config: Config, path: str) -> str | None:
    name = path.removeprefix(f"{config.lessons_dir}/").removesuffix(".md")
    is_record = record_path(config, name) == path and ID_PATTERN.fullmatch(name.removeprefix(REJECTED))
    return name if is_record else None


def records_at(repo: Repo, config: Config, commit: str) -> dict[str, str]:
    """The blob of each record in a commit, by name."""
    entries = list_tree(repo, commit, [f"{config.lessons_dir}/"])
    return _by_name(config, {entry.path: entry.id for entry in entries if entry.mode.startswith("100")})


def removed_records(
    repo: Repo, config: Config, tips: Sequence[str], since: Sequence[str], days: int | None = None
) -> dict[str, str]:
    """The last blob of each record that some commit after those in `since` deleted, by name."""
    return _by_name(config, deleted_blobs(repo, config.lessons_dir, tips, since, days))


def _by_name(config: Config, blobs: Mapping[str, str]) -> dict[str, str]:
    names = {path: record_name(config, path) for path in blobs}
    return {name: blobs[path] for path, name in names.items() if name}


def undone_records(repo: Repo, config: Config, tip: str) -> dict[str, str]:
    """The records deleted in a branch's recent history. Each commit is read only once."""
    known = UNDONE.read(repo)
    if known.get("tip") != tip:
        earlier = [known["tip"]] if "tip" in known else []
        removed = removed_records(repo, config, [tip], earlier, UNDONE_MEMORY_DAYS)
        known = {"tip": tip, "blobs": known.get("blobs", {}) | removed}
        UNDONE.write(repo, known)
    return {name: blob for name, blob in known["blobs"].items() if not name.startswith(REJECTED)}


def read_records(repo: Repo, config: Config, blobs: Mapping[str, str]) -> dict[str, JudgedLesson]:
    """The lessons in named blobs. A file that is not the record that its name claims is left out."""
    if not blobs:
        return {}
    parsed = RECORDS.read(repo).get("parsed", {})
    unread = {blob: record_path(config, name) for name, blob in blobs.items() if blob not in parsed}
    if unread:
        with Blobs(repo) as reader:
            for blob, path in unread.items():
                size = reader.size(blob)
                if size is not None and size <= MAX_RECORD_BYTES:
                    lesson = parse_record(reader.read_file(blob, path), path)
                    parsed[blob] = msgspec.to_builtins(to_stored(lesson)) if lesson else None
        RECORDS.write(repo, {"parsed": parsed})
    lessons = {}
    for name, blob in blobs.items():
        with suppress(msgspec.ValidationError):
            lessons[name] = load_judged(msgspec.convert(parsed.get(blob), StoredLesson))
    return {name: lesson for name, lesson in lessons.items() if lesson.id == name.removeprefix(REJECTED)}
