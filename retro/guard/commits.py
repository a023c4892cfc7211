"""What git is about to record or send, as documents: the stage, a message, a range, a push.

Files are read as blobs, never from a printed diff, which colour, attributes and diff drivers can all blind.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.blobs import Blobs
from retro.core.git.files import SUBMODULE, FileChange, changes_between, empty_tree, staged_changes
from retro.core.git.repo import Repo
from retro.guard.document import MAX_BYTES, Document, Past, decode, read_limited
from retro.guard.hit import REF_PATH

MESSAGE_PATH = "COMMIT_MSG"
SCISSORS = r"(?m)^\S+ -{24} >8 -{24}$"
MERGED_SIDE = "GITHEAD_"
INDEX_COPY = ".retro"  # as hooks/pre-commit ends its name


class Change(NamedTuple):
    path: str
    blob: str  # empty for a submodule
    old_blobs: tuple[str, ...]
    new_name: bool


def staged_parents(repo: Repo, env: Mapping[str, str]) -> tuple[str, ...]:
    """HEAD, and what is being merged into it."""
    merge_head = repo.git_dir / "MERGE_HEAD"
    merged = merge_head.read_text("ascii").split() if merge_head.exists() else []
    # Git has not written MERGE_HEAD yet when it runs pre-merge-commit, but names each side in a variable.
    merged += [name.removeprefix(MERGED_SIDE) for name in env if name.startswith(MERGED_SIDE)]
    return tuple(filter(None, map(repo.commit_of, dict.fromkeys(["HEAD", *merged]))))


def staged(repo: Repo, env: Mapping[str, str], parents: tuple[str, ...] | None = None) -> Iterator[Document]:
    if parents is None:
        parents = staged_parents(repo, env)
    with Blobs(repo) as blobs:
        yield from _documents(blobs, _staged_changes(repo, env, parents), Past(parents))


@contextmanager
def stage_before_editor(repo: Repo, env: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    """`env`, made to name the copy of the index that the pre-commit hook took. The copy is used once."""
    copy = repo.root / f"{env.get('GIT_INDEX_FILE', '')}{INDEX_COPY}"
    if "GIT_INDEX_FILE" not in env or not copy.is_file():
        yield env
        return
    try:
        # With no editor the hook takes no copy, so this one is an abandoned commit's.
        yield {**env, "GIT_INDEX_FILE": str(copy)} if uses_editor(env) else env
    finally:
        copy.unlink(missing_ok=True)


def uses_editor(env: Mapping[str, str]) -> bool:
    """Git sets GIT_EDITOR to `:` for a message that is given with -m or -F."""
    return env.get("GIT_EDITOR") != ":"


def tracked(repo: Repo, env: Mapping[str, str], paths: Iterable[str]) -> Iterator[Document]:
    """Whole files as they are in the index, committed lines included."""
    wanted = set(paths)
    changes = [change for change in _staged_changes(repo, env, ()) if change.path in wanted]
    with Blobs(repo) as blobs:
        yield from _documents(blobs, changes, None)


def for_framework(repo: Repo, env: Mapping[str, str], paths: Sequence[str]) -> Iterator[Document]:
    """What pre-commit means by the files that it passes: a push, a range, the stage, or the files."""
    start, end = env.get("PRE_COMMIT_FROM_REF"), env.get("PRE_COMMIT_TO_REF")
    if env.get("PRE_COMMIT_LOCAL_BRANCH"):
        # On a first push it gives no range, only the name of what is pushed.
        tip = end or env["PRE_COMMIT_LOCAL_BRANCH"]
        yield from _pushed_refs(repo, [(tip, env.get("PRE_COMMIT_REMOTE_BRANCH", ""), start or "")])
        return
    if start and end:
        yield from in_range(repo, f"{start}..{end}")
        return
    parents = staged_parents(repo, env)
    changes = _staged_changes(repo, env, parents)
    if len(parents) > 1 or {change.path for change in changes}.issuperset(paths):
        with Blobs(repo) as blobs:
            yield from _documents(blobs, changes, Past(parents))
    else:
        yield from tracked(repo, env, paths)
    # Git sets this for a commit's hooks, and a commit takes nothing from the disk.
    if "GIT_INDEX_FILE" not in env:
        yield from _unstaged(repo, paths, Past(parents))


def _unstaged(repo: Repo, paths: Sequence[str], past: Past) -> Iterator[Document]:
    """What each file on disk adds to its version in the index, if it has one."""
    with Blobs(repo) as blobs:
        for path in paths:
            file, is_tracked = repo.root / path, blobs.info(f":0:{path}") is not None
            if not is_tracked and not file.exists() and not file.is_symlink():
                raise RetroError(
                    f"There is no file {path}", "Name it from the repository's root.", Exit.UNCHECKED
                )
            if file.is_symlink() or not file.is_file():
                continue
            before = versions(blobs, [":0"], path)
            if is_tracked and (not before or blobs.is_filtered(path)):
                continue  # too large to read, or stored in another form, as by LFS or git-crypt
            text = decode(read_limited(file))
            if (text,) != before:
                yield Document(path, text, past, before, new_name=not is_tracked)


def message(
    repo: Repo | None,
    env: Mapping[str, str],
    path: Path,
    data: bytes,
    parents: tuple[str, ...] | None = None,
) -> Document:
    """The message as git will record it, with every line keeping its number."""
    text = decode(data)
    if uses_editor(env):
        text = _without_comments(repo, re.split(SCISSORS, text)[0])
    if parents is None:
        parents = staged_parents(repo, env) if repo else ()
    return Document(str(path), text, Past(parents), role="message")


def _without_comments(repo: Repo | None, text: str) -> str:
    from retro.core.git.settings import settings_matching

    settings = settings_matching(repo, r"^(core\.comment|commit\.cleanup)") if repo else {}
    if settings.get("commit.cleanup", "default") not in ("default", "strip"):
        return text
    mark = settings.get("core.commentstring") or settings.get("core.commentchar") or "#"
    return re.sub(rf"(?m)^{re.escape('#' if mark == 'auto' else mark)}.*", "", text)


def in_range(repo: Repo, revisions: str) -> Iterator[Document]:
    """Each commit of `A..B`, or all that lead to `B`."""
    from retro.core.git.history import is_range

    start, dots, end = revisions.partition("..")
    if dots and _is_null(start) and len(start) >= 40:
        revisions = end  # as CI names the start of a new branch
    if revisions.startswith("-") or not is_range(repo, revisions):
        hint = "Name two commits as A..B. In CI, fetch the full history first."
        raise RetroError(f"git does not know the range `{revisions}`", hint, Exit.UNCHECKED)
    return of_commits(repo, [revisions])


def pushed(repo: Repo, updates: str) -> Iterator[Document]:
    """What a push would send. `updates` is what git writes to a pre-push hook."""
    refs = []
    for line in filter(str.strip, updates.splitlines()):
        fields = line.rsplit(maxsplit=3)
        if len(fields) != 4:
            hint = "`retro guard pre-push` is for git to run; try `retro guard --range A..B`."
            raise RetroError("The input is not git's list of refs to push", hint, Exit.UNCHECKED)
        refs.append((fields[1], fields[2], fields[3]))
    return _pushed_refs(repo, refs)


def _pushed_refs(repo: Repo, refs: Sequence[tuple[str, str, str]]) -> Iterator[Document]:
    """Each of `refs` is what is pushed, its name on the remote, and what the remote has under that name."""
    tips: list[str] = []
    known: list[str] = []
    for new, name, old in refs:
        if not _is_null(new):
            yield ref_name(name)
            yield from tag_message(repo, new)
            tips += filter(None, [repo.commit_of(new)])
        if not _is_null(old):
            known += filter(None, [repo.commit_of(old)])
    if tips:
        yield from of_commits(repo, tips, known, not_on_remotes=True)


def _is_null(commit: str) -> bool:
    return not commit.strip("0")


def ref_name(ref: str) -> Document:
    return Document(REF_PATH, re.sub("^refs/[^/]+/", "", ref), role="message")


def tag_message(repo: Repo, name: str) -> Iterator[Document]:
    with Blobs(repo) as blobs:
        info = blobs.info(name)
        if info is None:
            raise RetroError(f"git does not know `{name}`", "Name a branch, tag or commit.", Exit.UNCHECKED)
        if info.kind == "tag":
            text = decode(blobs.read(name)).partition("\n\n")[2]
            unsigned = re.split(r"(?m)^-----BEGIN \w+ SIGNATURE-----", text)[0]
            yield Document("TAG_MSG", unsigned, role="message", commit=info.id)


def of_commits(
    repo: Repo, include: Sequence[str], exclude: Sequence[str] = (), not_on_remotes: bool = False
) -> Iterator[Document]:
    from retro.core.git.history import list_commits

    with Blobs(repo) as blobs:
        for commit in list_commits(repo, include, exclude, oldest_first=True, not_on_remotes=not_on_remotes):
            past = Past(commit.parents, commit.commit_time)
            text = commit.message.replace("\r\n", "\n")
            yield Document(MESSAGE_PATH, text, past, role="message", commit=commit.sha)
            bases = commit.parents or [empty_tree(repo)]
            diffs = [changes_between(repo, base, commit.sha, renames=True) for base in bases]
            yield from _documents(blobs, _new_to_all(diffs), past, commit.sha)


def versions(blobs: Blobs, commits: Sequence[str], path: str) -> tuple[str, ...]:
    """The text of `path` in each commit where it is a file."""
    if path.startswith(("./", "../")):
        return ()
    return _texts(blobs, [f"{commit}:{path}" for commit in commits])


def _texts(blobs: Blobs, names: Iterable[str]) -> tuple[str, ...]:
    contents = (blobs.get(name, MAX_BYTES) for name in names)
    return tuple(decode(data) for data in contents if data is not None)


def _staged_changes(repo: Repo, env: Mapping[str, str], parents: Sequence[str]) -> list[Change]:
    # `commit -a` and `commit PATH` stage into an index of their own.
    index = {"GIT_INDEX_FILE": str(repo.root / env["GIT_INDEX_FILE"])} if env.get("GIT_INDEX_FILE") else {}
    return _new_to_all([staged_changes(repo, base, index) for base in parents or [""]])


def _new_to_all(diffs: Sequence[list[FileChange]]) -> list[Change]:
    """The files that differ from every parent."""
    by_path: dict[str, list[FileChange]] = {}
    for diff in diffs:
        for change in diff:
            if change.status not in "DU":
                by_path.setdefault(change.path, []).append(change)
    changes = []
    for path, sides in by_path.items():
        if len(sides) == len(diffs):
            blob = "" if sides[0].mode == SUBMODULE else sides[0].blob
            old_blobs = tuple(side.old_blob for side in sides if side.old_blob and side.old_mode != SUBMODULE)
            changes.append(Change(path, blob, old_blobs, all(side.status in "ARC" for side in sides)))
    return changes


def _documents(
    blobs: Blobs, changes: Iterable[Change], past: Past | None, commit: str = ""
) -> Iterator[Document]:
    for change in changes:
        document = Document(change.path, "", past, new_name=change.new_name, commit=commit)
        if change.blob in ("", *change.old_blobs):
            yield document  # a submodule has no content, and a file that only moved adds none
        elif (blobs.size(change.blob) or 0) > MAX_BYTES:
            yield document._replace(oversize=change.blob)
        else:
            text = decode(blobs.read(change.blob))
            yield document._replace(text=text, before=_texts(blobs, change.old_blobs))
