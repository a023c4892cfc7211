"""Make an exception for the hits at one place."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.workspace import LOCAL_CONFIG, Workspace
from retro.guard import commits
from retro.guard.document import Document, draft, read_limited
from retro.guard.exceptions import digest
from retro.guard.hit import Hit
from retro.guard.scan import Guard


def allow(guard: Guard, versions: Iterable[Document], line: int | None, share: bool = False) -> int:
    """In the first version that has any. Without a line: the hits in a file's name, and on it as a whole."""
    for document in versions:
        if found := _digests(guard, document, line):
            store = guard.exceptions.add_for_team if share else guard.exceptions.add_for_clone
            store(known for digests in found for known in digests)
            return len(found)
    hint = "Name a place that the guard reports. For a hit in a commit, add --commit ID."
    raise RetroError("There is no hit to allow there", hint, Exit.USAGE)


def versions_of(ws: Workspace, path: str, commit: str) -> Iterator[Document]:
    """What `path` may mean: the file in a commit; or what is staged, and then the file on disk."""
    from_here = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    names = {Path(path).as_posix(), Path(os.path.relpath(from_here, ws.repo.root)).as_posix()}
    if commit:
        if not (known := ws.repo.commit_of(commit)):
            raise RetroError(f"`{commit}` is not a commit here", "Use the id that the hit shows.", Exit.USAGE)
        named = [*commits.tag_message(ws.repo, commit), *commits.of_commits(ws.repo, [f"{known}^!"])]
        yield from (document for document in named if document.path in names)
        return
    yield from (document for document in commits.staged(ws.repo, ws.user.env) if document.path in names)
    yield from commits.tracked(ws.repo, ws.user.env, names)
    if file := next(filter(Path.is_file, (Path(path), ws.repo.root / path)), None):
        yield draft(ws, path, read_limited(file))


def _digests(guard: Guard, document: Document, line: int | None) -> list[tuple[str, ...]]:
    if document.oversize:
        return [(digest("blob", document.oversize),)]
    hits = [hit for hit in guard.check([document]) if _is_at(hit, line)]
    if not all(hit.digests for hit in hits):
        hint = "Take it out with `git rm --cached`."
        raise RetroError(f"{LOCAL_CONFIG} can never be committed", hint, Exit.USAGE)
    return [hit.digests for hit in hits]


def _is_at(hit: Hit, line: int | None) -> bool:
    if hit.part in ("name", "file"):
        return line in (None, 1)
    return line is not None and hit.line <= line <= hit.end_line
