"""Which files a commit, the index and the work tree hold, and which of them differ."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from retro.core.git.repo import OFFLINE, REAL_OBJECTS, Repo, as_bytes, as_text, literal, run_git

LINK, SUBMODULE = "120000", "160000"
RAW_DIFF = ("--raw", "-z", "-r", "--no-abbrev", "--ignore-submodules=none")


class TreeEntry(NamedTuple):
    path: str
    mode: str
    id: str


class FileChange(NamedTuple):
    status: str  # A, M, D, R, T or U
    path: str
    old_path: str
    mode: str
    old_mode: str
    blob: str  # empty where the file is gone
    old_blob: str  # empty where it is new


def list_tree(repo: Repo, commit: str, under: Sequence[str] = (), offline: bool = False) -> list[TreeEntry]:
    """Every file, link and submodule of a commit, or those in some folders."""
    entries = []
    question = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--end-of-options", commit, *under)
    for row in repo.fields(*question, env=OFFLINE if offline else None):
        about, _, path = row.partition("\t")
        mode, _, blob = about.split(" ")
        entries.append(TreeEntry(path, mode, blob))
    return entries


def list_index(
    repo: Repo, paths: Sequence[str] = (), env: Mapping[str, str] | None = None, any_case: bool = False
) -> list[TreeEntry]:
    """The tracked files, or those at or under `paths`. `env` may name another index."""
    wanted = [f":(literal,icase){path}" for path in paths] if any_case else literal(paths)
    entries = []
    for row in repo.fields("ls-files", "--stage", "-z", "--", *wanted, env=env):
        about, _, path = row.partition("\t")
        mode, blob, _ = about.split(" ")
        entries.append(TreeEntry(path, mode, blob))
    return entries


def sparse_files(repo: Repo, paths: Sequence[str] = (), env: Mapping[str, str] | None = None) -> set[str]:
    """The tracked files that a sparse checkout leaves off the disk."""
    rows = repo.fields("ls-files", "-t", "-z", "--", *literal(paths), env=env)
    return {row[2:] for row in rows if row.startswith("S ")}


def untracked(repo: Repo, ignored: bool = False) -> list[str]:
    """Files that git does not track, or those that it ignores. An ignored folder is one entry, with `/`."""
    options = ("--ignored", "--directory") if ignored else ()
    return repo.fields("ls-files", "-z", "--others", "--exclude-standard", *options)


def ignored_among(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Those of `paths`, relative to the root, that git ignores. They need not exist."""
    waiting = [path for path in paths if path and "\0" not in path]
    ignored: set[str] = set()
    while waiting:
        asked = as_bytes("".join(f"./{path}\0" for path in waiting))
        question = ("check-ignore", "--stdin", "-z", "--verbose", "--non-matching")
        fields = as_text(run_git(repo.root, *question, stdin=asked).stdout).split("\0")[:-1]
        patterns = fields[2::4]
        for path, pattern in zip(waiting, patterns, strict=False):
            if pattern and not pattern.startswith("!"):
                ignored.add(path)
        # git stops at a path that is behind a link, in a submodule or outside; the rest are asked again.
        waiting = waiting[len(patterns) + 1 :]
    return ignored


def unsaved_files(repo: Repo) -> list[str]:
    """Tracked files with a change, staged or not."""
    return _status(repo, "--untracked-files=no", "--ignore-submodules=all")


def unsaved_among(repo: Repo, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that hold something uncommitted, even if untracked or ignored."""
    wanted = literal(paths)
    return _status(repo, "--untracked-files=all", "--ignored", "--", *wanted) if wanted else []


def _status(repo: Repo, *options: str) -> list[str]:
    rows = repo.fields("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", *options)
    return [row[3:] for row in rows]


def empty_tree(repo: Repo) -> str:
    return repo.git("hash-object", "-t", "tree", "--stdin")


def changes_between(repo: Repo, old: str, new: str, renames: bool = False) -> list[FileChange]:
    """Between two commits or trees. No colour, attribute or diff driver can hide a file from this."""
    find = "-M" if renames else "--no-renames"
    return parse_changes(
        repo.fields("diff-tree", *RAW_DIFF, find, "--end-of-options", old, new, "--", env=REAL_OBJECTS)
    )


def changed_paths(repo: Repo, old: str, new: str) -> list[str]:
    return [change.path for change in changes_between(repo, old, new)]


def staged_changes(
    repo: Repo, base: str | None, env: Mapping[str, str] | None = None, renames: bool = True
) -> list[FileChange]:
    """The index against a commit, or against nothing. `env` may name another index."""
    options = ("--cached", *RAW_DIFF, "-M" if renames else "--no-renames", base or empty_tree(repo), "--")
    return parse_changes(repo.fields("diff-index", *options, env={**REAL_OBJECTS, **(env or {})}))


def parse_changes(raw_diff: Iterable[str]) -> list[FileChange]:
    fields = iter(raw_diff)
    changes = []
    for header in fields:
        old_mode, mode, old_blob, blob, status = header.lstrip("\n:").split(" ")
        path = old_path = next(fields)
        if status[0] in "RC":
            path = next(fields)
        changes.append(FileChange(status[0], path, old_path, mode, old_mode, _real(blob), _real(old_blob)))
    return changes


def _real(blob: str) -> str:
    return blob if blob.strip("0") else ""


def files_with_words(repo: Repo, commits: Sequence[str], words: Sequence[str]) -> list[str]:
    """The files, each as `COMMIT:PATH`, that hold all of `words` in any letter case."""
    options = ("-l", "-z", "-i", "-F", "-a", "--all-match", "--no-color", "--no-recurse-submodules")
    found = run_git(repo.root, "grep", *options, *(f"-e{word}" for word in words), *commits, "--")
    return as_text(found.stdout).split("\0")[:-1]


def blob_ids(repo: Repo, ref: str) -> dict[str, str]:
    """The id of each file of `ref`, by path."""
    return {entry.path: entry.id for entry in list_tree(repo, ref, offline=True) if entry.mode != SUBMODULE}


def contains_text(repo: Repo, text: str, folder: str = "", skipped: Sequence[str] = ()) -> bool:
    """Whether a tracked file in `folder` has `text`. `skipped` are globs of files to leave out."""
    places = [f":(literal){folder}" if folder else ".", *(f":(exclude){glob}" for glob in skipped)]
    return repo.maybe("grep", "-q", "-I", "-F", "--no-textconv", "-e", text, "--", *places) is not None
