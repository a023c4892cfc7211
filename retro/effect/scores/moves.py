"""Move what rarely matters out of an always-loaded file, word for word, and leave a pointer."""

import posixpath
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from retro.core.git.changes import tracked_paths
from retro.core.lessons import new_id
from retro.core.records.proposal import Edit
from retro.core.workspace import Workspace
from retro.effect.scores.score import RARE_SHARE, Score
from retro.memory.files import Memory, MemoryFile
from retro.memory.limits import tokens_in
from retro.memory.ownership import Ownership

FEWEST_TOKENS_SAVED = 120  # a second file is not worth less
# These mean something else in another folder, or in a file that is not loaded at the start.
RELATIVE_LINK_OR_IMPORT = re.compile(r"\]\((?!\w+:)|\]\[|^\[[^\]]+\]:|(?:^|\s)@[\w.~/]", re.MULTILINE)


class Move(NamedTuple):
    scores: list[Score]
    title: str
    note: str  # the new file
    edits: tuple[Edit, ...]  # the first creates that file
    tokens_saved: int
    advice: list[str]  # how to rebuild what is generated from the file

    def is_touched_by(self, edit: Edit) -> bool:
        first, body = self.scores[0].rule, self.edits[0].text
        changes_body = bool(edit.old.strip()) and edit.old.strip() in body
        return edit.path == first.path and (edit.section == first.section or changes_body)


def find_moves(ws: Workspace, memory: Memory, scores: Sequence[Score]) -> list[Move]:
    """Whole sections only, since half of one may not read on its own. The largest saving is first."""
    if not any(score.is_rare for score in scores):
        return []
    ownership, taken = Ownership(ws, memory), {path.lower() for path in tracked_paths(ws.repo, ws.base)}
    moves = []
    loaded = (score for score in scores if score.always_loaded and score.rule.section)
    for (path, _), group in groupby(loaded, key=lambda score: (score.rule.path, score.rule.section)):
        section, file = list(group), memory.file(path)
        move = _move(ws, ownership, file, section, taken) if file and _is_rare(section) else None
        if move:
            moves.append(move)
            taken.add(move.note.lower())
            for score in section:
                score.moves = True
    return sorted(moves, key=lambda move: -move.tokens_saved)


def _is_rare(section: Sequence[Score]) -> bool:
    """The section as a whole must be rare too, since its rules may matter in different sessions."""
    sessions = {session for score in section for session in score.verdicts}
    fewest_read = min(score.counted for score in section)
    return all(score.is_rare for score in section) and len(sessions) <= RARE_SHARE * fewest_read


def _move(
    ws: Workspace, ownership: Ownership, file: MemoryFile, section: list[Score], taken: set[str]
) -> Move | None:
    first, last = _body_lines(file, section)
    body = "\n".join(file.text.split("\n")[first - 1 : last]).strip("\r\n")
    title = section[0].rule.section[-1]
    note = _free_name(ws.config.memory_dir, title, taken)
    link = posixpath.relpath(note, posixpath.dirname(file.path) or ".")
    pointer = f"When the work touches this, read `{link}`."
    saved = tokens_in(body) - tokens_in(pointer)
    if saved < FEWEST_TOKENS_SAVED or file.text.count(body) != 1 or RELATIVE_LINK_OR_IMPORT.search(body):
        return None
    if ownership.refusal(file.path, first, last):
        return None
    newline = "\r\n" if "\r\n" in file.text else "\n"
    content = f"# {title}{newline}{newline}{body}{newline}"
    removal = ownership.with_copies([Edit("splice", file.path, pointer, old=body)])
    edits = (Edit("create", note, content), *removal)
    return Move(section, title, note, edits, saved, ownership.notes(edits))


def _body_lines(file: MemoryFile, section: Sequence[Score]) -> tuple[int, int]:
    """From after the section's heading to before the next one, so code blocks and tables go too."""
    from markdown_it import MarkdownIt

    headings = [token.map for token in MarkdownIt().parse(file.text) if token.type == "heading_open"]
    spans = [span for span in headings if span]
    first = max((end for _, end in spans if end < section[0].rule.line), default=0) + 1
    ends = (start for start, _ in spans if start >= section[-1].rule.end_line)
    return first, min(ends, default=file.text.count("\n") + 1)


def _free_name(folder: str, title: str, taken: set[str]) -> str:
    with_hash = new_id(title)
    plain = f"{folder}/{with_hash.rpartition('-')[0]}.md"
    if plain.lower() not in taken:
        return plain
    numbered = (f"{plain.removesuffix('.md')}-{number}.md" for number in range(2, len(taken) + 3))
    return next(name for name in numbered if name.lower() not in taken)
