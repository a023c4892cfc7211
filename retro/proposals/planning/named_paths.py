"""Warn of an edit that names a file or folder which the repository does not have."""

import os
import re

from retro.core.markdown import CODE_SPAN
from retro.core.records.proposal import JudgedLesson
from retro.memory.tree import open_tree
from retro.proposals.planning.case import Case, listed

# A folder ends in a slash and a file has a suffix. That leaves out `origin/main`, globs and addresses.
PATH = re.compile(r"(?:\./)?(\.?[\w-]+/(?:[\w.-]+/)*(?:[\w.-]*\.[A-Za-z]\w*)?)")


def missing_paths_note(case: Case, lesson: JudgedLesson) -> str:
    """`lesson` has its edits. A rule that is kept outside this project may speak of any project's files."""
    ws = case.ws
    if ws.config.memory_repo or lesson.repo != str(ws.repo.root) or lesson.destination == "personal-rule":
        return ""
    named = []
    for edit in lesson.edits:
        for span in CODE_SPAN.findall(edit.text):
            if span not in edit.old and (path := PATH.fullmatch(span)):
                named.append(path[1])
    if not named:
        return ""
    known = [*open_tree(ws.repo, case.memory.revision).blobs, *(edit.path for edit in lesson.edits)]
    missing = []
    for name in dict.fromkeys(named):
        # A rule may give only the last parts of a path.
        is_tracked = any(f"/{name.rstrip('/')}/" in f"/{file}/" for file in known)
        if not is_tracked and not os.path.lexists(ws.repo.root / name):
            missing.append(f"`{name}`")
    return f"It names {listed(missing)}, which this checkout does not have." if missing else ""
