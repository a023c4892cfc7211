"""Lesson records in commits. Each blob is parsed once, because YAML is slow to import and to read."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import msgspec

from retro.core.config.schema import Config
from retro.core.git.repo import Repo
from retro.core.lessons import ID_PATTERN, parse_record
from retro.core.records.lesson import Lesson
from retro.proposals import cache

MAX_RECORD_BYTES = 1 << 20
UNDONE_MEMORY = "1.year"  # keeps the first look at a long history short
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
    listing = repo.git("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", f"{config.lessons_dir}/")
    rows = (row.split("\t", 1) for row in listing.split("\0") if row.startswith("100"))
    return {name: about.split()[2] for about, path in rows if (name := record_name(config, path))}


def removed_records(repo: Repo, config: Config, *revisions: str) -> dict[str, str]:
    """The last blob of each record that some commit in a range deleted, by name."""
    log = (
        "log",
        "--ignore-missing",
        "--full-history",
        "--no-renames",
        "--diff-filter=D",
        "--no-show-signature",
    )
    shape = ("--format=", "--raw", "--no-abbrev", "-z")
    fields = repo.git(*log, *shape, *revisions, "--", f":(literal){config.lessons_dir}/").split("\0")
    rows = reversed(list(zip(fields[::2], fields[1::2], strict=False)))
    return {name: about.split()[2] for about, path in rows if (name := record_name(config, path))}


def undone_records(repo: Repo, config: Config, tip: str) -> dict[str, str]:
    """The records deleted in a branch's recent history. Each commit is read only once."""
    known = cache.recall(repo, "undone")
    if known.get("tip") != tip:
        earlier = [f"^{known['tip']}"] if known else []
        blobs = known.get("blobs", {}) | removed_records(
            repo, config, f"--since={UNDONE_MEMORY}", tip, *earlier
        )
        cache.keep(repo, "undone", known := {"tip": tip, "blobs": blobs})
    return {name: blob for name, blob in known["blobs"].items() if not name.startswith(REJECTED)}


def read_records(repo: Repo, config: Config, blobs: Mapping[str, str]) -> dict[str, Lesson]:
    """The lessons in named blobs. A file that is not the record that its name claims is left out."""
    if not blobs:
        return {}
    parsed = cache.recall(repo, "records")
    if unread := {blob: name for name, blob in blobs.items() if blob not in parsed}:
        for blob, content in _contents(repo, unread):
            parsed[blob] = msgspec.to_builtins(parse_record(content, record_path(config, unread[blob])))
        cache.keep(repo, "records", parsed)
    lessons = {}
    for name, blob in blobs.items():
        with suppress(msgspec.ValidationError):
            lessons[name] = msgspec.convert(parsed.get(blob), Lesson)
    return {name: lesson for name, lesson in lessons.items() if lesson.id == name.removeprefix(REJECTED)}


def _contents(repo: Repo, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Sizes come first, so that a huge file is never read."""
    rows = map(str.split, repo.git("cat-file", "--batch-check", stdin=_lines(blobs)).splitlines())
    sizes = {row[0]: int(row[2]) for row in rows if row[1] == "blob" and int(row[2]) <= MAX_RECORD_BYTES}
    output, at = repo.raw("cat-file", "--batch", stdin=_lines(sizes)), 0
    for blob, size in sizes.items():
        at = output.index(b"\n", at) + 1
        yield blob, output[at : at + size]
        at += size + 1


def _lines(blobs: Iterable[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
