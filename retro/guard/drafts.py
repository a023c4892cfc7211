"""Files on disk, checked as drafts of something that will be published."""

from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace
from retro.guard.document import MAX_BYTES, Document, Past, decode


def read_limited(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RetroError(f"Cannot read {path}: {error.strerror}", "Check the path.", Exit.UNCHECKED) from None
    return within_limit(str(path), data)


def within_limit(name: str, data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        problem = f"{name} is over the {MAX_BYTES >> 20} MiB that the guard reads"
        raise RetroError(problem, "Check it in parts.", Exit.UNCHECKED)
    return data


def draft(ws: Workspace, name: str, data: bytes) -> Document:
    head = ws.checkout.commit_of("HEAD") if ws.checkout else None
    return Document(name, decode(data), Past((head,) if head else ()), role="draft")
