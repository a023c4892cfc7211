"""Files that are private as a whole, told by their name or shape. This needs no index."""

import re

from retro.guard.document import Document
from retro.model.session import OWN_SESSION_MARK
from retro.sources import catalog
from retro.workspace import LOCAL_CONFIG

LOCAL_KEY = "local-config"
BUFFER_MARK = "<!-- retro: private buffer -->"
BUFFER_NAME = r"RETRO_\d{4}[\dTZ_:-]{8,}.*\.md"
HEAD_CHARACTERS = 1 << 20


def private_file(document: Document) -> str | None:
    """What kind of private file this is, if any."""
    name = document.path.replace("\\", "/").rpartition("/")[2]
    if name.lower() == LOCAL_CONFIG:
        return LOCAL_KEY
    if document.text in document.before:
        return None
    head = document.text[:HEAD_CHARACTERS].lstrip()
    first_line = head[:200].partition("\n")[0]
    if first_line.startswith(BUFFER_MARK) or (name.startswith("RETRO_") and re.fullmatch(BUFFER_NAME, name)):
        return "buffer"
    if OWN_SESSION_MARK in first_line and not head.startswith("{"):
        return "prompt"
    if head.startswith(("{", "[")) and catalog.agent_of(head.encode("utf-8", "replace")):
        return "log"
    return None
