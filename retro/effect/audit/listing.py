"""Memory and the repository as a model is shown them: redacted, numbered, and cut to a size."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from retro.agents.prompt import quoted
from retro.core.markdown import CODE_SPAN
from retro.core.redact import Redactor
from retro.effect.audit.finding import Subject
from retro.effect.audit.repository import PATH, PROSE
from retro.memory.files import MemoryFile
from retro.memory.limits import size_of
from retro.memory.personal import shown

NAME = re.compile(r"\b[A-Za-z_]\w{3,}\b", re.ASCII)
MOST_CONFIGS = 40
LONGEST_LINE = 4000
FILE_LIST = "The repository's tracked files, by folder"
CONFIGS = "The repository's manifests and CI config"
ABSENT = "Named in memory, and in no tracked file but Markdown (many are only examples)"


class Page(NamedTuple):
    """A file, or a run of its lines."""

    path: str
    label: str  # the path as the model sees it
    about: str
    lines: dict[int, str]  # redacted, by number, without the blank ones

    def listing(self) -> list[str]:
        numbered = (_numbered(number, text) for number, text in self.lines.items())
        return [f"## {quoted(self.label)} {self.about}".rstrip(), *numbered, ""]

    @property
    def size(self) -> int:
        return _size(self.listing())

    def split(self, room: int) -> list["Page"]:
        runs: list[dict[int, str]] = [{}]
        used = 0
        for number, text in self.lines.items():
            size = size_of(_numbered(number, text)) + 1
            if runs[-1] and used + size > room:
                runs.append({})
                used = 0
            runs[-1][number] = text
            used += size
        if len(runs) == 1:
            return [self]
        return [self._replace(about=f"{self.about} (only a part of it)".lstrip(), lines=run) for run in runs]


class Facts(NamedTuple):
    """What memory is checked against."""

    sections: dict[str, list[str]]
    configs: list[Page]

    @property
    def size(self) -> int:
        return sum(map(_size, self.sections.values()))


def _numbered(number: int, text: str) -> str:
    return f"{number} {quoted(text)}"


def _size(lines: Sequence[str]) -> int:
    return sum(size_of(line) + 1 for line in lines)


def memory_pages(subject: Subject, redactor: Redactor) -> list[Page]:
    """Skills come last. Of files with one text, only the first is shown."""
    pages: dict[str, Page] = {}
    for file in sorted(subject.files, key=lambda file: file.kind == "skill"):
        if file.rules and file.text not in pages:
            label = redactor.clean(shown(subject.ws.user, file.path))
            about = redactor.clean(_describe(file))
            pages[file.text] = Page(file.path, label, about, _redacted_lines(file.text, redactor))
    return list(pages.values())


def _describe(file: MemoryFile) -> str:
    if file.kind == "skill":
        return "(a skill, which holds while it is in use)"
    parts = ["one person's own"] if file.origin == "personal" else []
    if file.scope:
        parts.append(f"for {quoted(file.scope)}")
    if file.loads:
        parts.append(f"read by {', '.join(load.agent for load in file.loads)}")
    return f"({'; '.join(parts)})" if parts else ""


def _redacted_lines(text: str, redactor: Redactor) -> dict[int, str]:
    lines, cleaned = text.split("\n"), redactor.clean(text).split("\n")
    if len(cleaned) != len(lines):
        # Something private ran over several lines. Only the lines that it left alone keep their numbers.
        untouched = set(cleaned)
        cleaned = [line if line in untouched else "" for line in lines]
    return {number: line.rstrip()[:LONGEST_LINE] for number, line in enumerate(cleaned, 1) if line.strip()}


def gather_facts(subject: Subject, redactor: Redactor, room: int) -> Facts:
    """In `room` bytes. None of a repository that holds only memory: its rules are about other code."""
    paths = list(subject.repository.tree.blobs)
    is_all_memory = all(path.endswith((*PROSE, ".gitignore")) or subject.memory.file(path) for path in paths)
    if subject.ws.config.memory_repo or is_all_memory:
        return Facts({}, [])
    absent = _first_lines(_absent_names(subject, redactor), room // 10)
    file_list = _file_list(paths, redactor, room * 9 // 20)
    configs = _config_pages(subject, redactor, room - _size(absent) - _size(file_list))
    config_lines = [line for page in configs for line in page.listing()]
    return Facts({FILE_LIST: file_list, CONFIGS: config_lines, ABSENT: absent}, configs)


def _first_lines(lines: Sequence[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        room -= size_of(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def _absent_names(subject: Subject, redactor: Redactor) -> list[str]:
    """A model cannot search the code, so this says which names a search would not find."""
    repository = subject.repository
    paths: dict[str, None] = {}
    words: dict[str, None] = {}
    for file in sorted(subject.files, key=lambda file: file.kind == "skill"):
        for code in () if file.outside else CODE_SPAN.findall(" ".join(rule.text for rule in file.rules)):
            if not PATH.fullmatch(code) or "/" not in code:
                words.update(dict.fromkeys(NAME.findall(code)))
            elif not repository.may_name_a_path(code, posixpath.dirname(file.path)):
                paths[code] = None
    absent = repository.absent_words(words)
    names = [*filter(repository.is_missing, paths), *(word for word in words if word in absent)]
    return [quoted(name) for name in redactor.clean("\n".join(names)).split("\n") if name]


def _file_list(paths: Sequence[str], redactor: Redactor, room: int) -> list[str]:
    """Where not all fit, the fullest folders show only a count, and then the deepest are left out."""
    folders = defaultdict(list)
    for path in paths:
        folder, name = posixpath.split(path)
        folders[folder].append(name)
    lines = {folder: f"{folder or '.'}/: {' '.join(names)}" for folder, names in folders.items()}
    excess = _size(list(lines.values())) + 2 * len(lines) - room
    for folder in sorted(filter(None, lines), key=lambda folder: -len(lines[folder])):
        if excess <= 0:
            break
        counted = f"{folder}/: ({len(folders[folder])} files, not shown)"
        if len(counted) < len(lines[folder]):
            excess -= size_of(lines[folder]) - size_of(counted)
            lines[folder] = counted
    by_depth = sorted(lines, key=lambda folder: (folder.count("/"), folder))
    kept = by_depth[: len(_first_lines([quoted(lines[folder]) for folder in by_depth], room))]
    cleaned = redactor.clean("\n".join(lines[folder] for folder in sorted(kept)))
    listing = [quoted(line) for line in cleaned.split("\n")]
    if len(kept) < len(lines):
        listing.append(f"{len(lines) - len(kept)} deeper folders are not shown.")
    return listing


def _config_pages(subject: Subject, redactor: Redactor, room: int) -> list[Page]:
    """Each gets half of the room that is left at most, so the first are whole and none takes all."""
    pages = []
    for path in subject.repository.configs()[:MOST_CONFIGS]:
        lines = _redacted_lines(subject.repository.text_of(path), redactor)
        page = Page(path, redactor.clean(path), "", lines).split(max(room // 2, min(room, 1000)))[0]
        if page.lines and page.size <= room:
            pages.append(page)
            room -= page.size
    return pages
