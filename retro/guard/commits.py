"""What git is about to record or send, as documents: the stage, a message, a range, a push."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo, run_git
from retro.guard import blobs
from retro.guard.document import Document, Past, decode
from retro.guard.hit import REF_PATH

MESSAGE_PATH = "COMMIT_MSG"
SCISSORS = r"(?m)^\S+ -{24} >8 -{24}$"


def staged_parents(repo: Repo, env: Mapping[str, str]) -> tuple[str, ...]:
    """HEAD, and what is being merged into it."""
    merge_head = repo.git_dir / "MERGE_HEAD"
    merged = merge_head.read_text("ascii").split() if merge_head.exists() else []
    # Git has not written MERGE_HEAD yet when it runs pre-merge-commit, but names each side in a variable.
    merged += [name[8:] for name in env if re.fullmatch("GITHEAD_[0-9a-fA-F]{40,64}", name)]
    return tuple(filter(None, map(repo.commit_of, dict.fromkeys(["HEAD", *merged]))))


def _index_file(repo: Repo, env: Mapping[str, str]) -> str:
    """`commit -a` and `commit PATH` stage into an index of their own."""
    return str(repo.root / env["GIT_INDEX_FILE"]) if env.get("GIT_INDEX_FILE") else ""


def staged(repo: Repo, env: Mapping[str, str]) -> Iterator[Document]:
    parents = staged_parents(repo, env)
    return blobs.documents(repo, blobs.staged_changes(repo, parents, _index_file(repo, env)), Past(parents))


def tracked(repo: Repo, env: Mapping[str, str], paths: Iterable[str]) -> Iterator[Document]:
    """Whole files as they are in the index, committed lines included."""
    wanted = set(paths)
    everything = blobs.staged_changes(repo, (), _index_file(repo, env))
    return blobs.documents(repo, [change for change in everything if change.path in wanted], None)


def for_framework(repo: Repo, env: Mapping[str, str], paths: Sequence[str]) -> Iterator[Document]:
    """What pre-commit means by the files that it passes: a range, the stage, or (`--all-files`) the files."""
    if env.get("PRE_COMMIT_FROM_REF") and env.get("PRE_COMMIT_TO_REF"):
        return in_range(repo, f"{env['PRE_COMMIT_FROM_REF']}..{env['PRE_COMMIT_TO_REF']}")
    parents = staged_parents(repo, env)
    changes = blobs.staged_changes(repo, parents, _index_file(repo, env))
    if len(parents) > 1 or {change.path for change in changes}.issuperset(paths):
        return blobs.documents(repo, changes, Past(parents))
    return tracked(repo, env, paths)


def message(repo: Repo | None, env: Mapping[str, str], path: Path, data: bytes) -> Document:
    """The message as git will record it, with every line keeping its number."""
    text = decode(data)
    # Git sets GIT_EDITOR to `:` for a message given with -m or -F, from which it takes nothing away.
    if env.get("GIT_EDITOR") != ":":
        text = _without_comments(repo, re.split(SCISSORS, text)[0])
    return Document(str(path), text, Past(staged_parents(repo, env) if repo else ()), role="message")


def _without_comments(repo: Repo | None, text: str) -> str:
    listed = repo.maybe("config", "--get-regexp", r"^(core\.comment|commit\.cleanup)") if repo else None
    settings = dict(line.partition(" ")[::2] for line in (listed or "").splitlines())
    if settings.get("commit.cleanup", "default") not in ("default", "strip"):
        return text
    mark = settings.get("core.commentstring") or settings.get("core.commentchar") or "#"
    return re.sub(rf"(?m)^{re.escape('#' if mark == 'auto' else mark)}.*", "", text)


def in_range(repo: Repo, revisions: str) -> Iterator[Document]:
    """Each commit of `A..B`, or all that lead to `B`."""
    start, dots, end = revisions.partition("..")
    if dots and start and not start.strip("0") and len(start) >= 40:
        revisions = end  # as CI names the start of a new branch
    if revisions.startswith("-") or run_git(repo.root, "rev-list", "-n0", revisions, "--").returncode:
        hint = "Name two commits as A..B. In CI, fetch the full history first."
        raise RetroError(f"git does not know the range `{revisions}`", hint, Exit.UNCHECKED)
    return of_commits(repo, revisions)


def pushed(repo: Repo, remote: str, updates: str) -> Iterator[Document]:
    """What a push would send. `updates` is what git writes to a pre-push hook."""
    tips: list[str] = []
    known: list[str] = []
    for line in filter(str.strip, updates.splitlines()):
        if len(fields := line.rsplit(maxsplit=3)) != 4:
            hint = "`retro guard pre-push` is for git to run; try `retro guard --range A..B`."
            raise RetroError("The input is not git's list of refs to push", hint, Exit.UNCHECKED)
        _, new, ref, old = fields
        if new.strip("0"):
            yield ref_name(ref)
            yield from tag_message(repo, new)
            tips += filter(None, [repo.commit_of(new)])
        known += filter(None, [repo.commit_of(old) if old.strip("0") else None])
    if tips:
        yield from of_commits(repo, *tips, "--not", *known, f"--remotes={remote}/*")


def ref_name(ref: str) -> Document:
    return Document(REF_PATH, re.sub("^refs/[^/]+/", "", ref), role="message")


def tag_message(repo: Repo, name: str) -> Iterator[Document]:
    if repo.git("cat-file", "-t", name) == "tag":
        text = decode(repo.raw("cat-file", "tag", name)).partition("\n\n")[2]
        unsigned = re.split(r"(?m)^-----BEGIN \w+ SIGNATURE-----", text)[0]
        yield Document("TAG_MSG", unsigned, role="message", commit=name)


def of_commits(repo: Repo, *revisions: str) -> Iterator[Document]:
    fields = ("--reverse", "--no-commit-header", "--encoding=UTF-8", "--format=%x00%H %ct %P%n%B")
    listed = repo.raw("rev-list", *fields, *revisions, "--", env=blobs.REAL_OBJECTS)
    for entry in listed.split(b"\0")[1:]:
        header, _, text = decode(entry).partition("\n")
        commit, time, *parents = header.split()
        past = Past(tuple(parents), int(time))
        yield Document(MESSAGE_PATH, text, past, role="message", commit=commit)
        yield from blobs.documents(repo, blobs.commit_changes(repo, parents, commit), past, commit)
