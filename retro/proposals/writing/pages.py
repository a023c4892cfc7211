"""The memory files as the model sees them: who owns each, who loads it, and its lines."""

from dataclasses import dataclass
from functools import cached_property

from retro.core.records.rule import Rule
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.memory.files import MARKDOWN, Memory, MemoryFile
from retro.memory.ownership import Ownership
from retro.memory.personal import shown
from retro.proposals.editing.document import Document
from retro.proposals.planning.other_repositories import owner_of


@dataclass(frozen=True)
class Page:
    name: str  # what the model calls it
    file: MemoryFile
    redactor: Redactor
    read_only: str = ""  # why it may not be edited
    has_own_text: bool = True  # False for a copy, a pointer, or the output of a source that is shown
    managed: tuple[range, ...] = ()
    repo: str = ""  # the repository that holds it, where that is not this one
    path: str = ""  # in the repository that holds it

    @cached_property
    def document(self) -> Document:
        return Document().with_text(self.file.text)

    @cached_property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.document.lines]

    @cached_property
    def redacted_lines(self) -> list[str]:
        """As many as `lines`. A secret that spans lines takes all of them along."""
        cleaned = self.redactor.clean("\n".join(self.lines)).split("\n")
        if len(cleaned) == len(self.lines):
            return cleaned
        intact = set(cleaned)
        return [line if line in intact else "[withheld]" for line in self.lines]

    @property
    def always_loads(self) -> bool:
        return self.file.origin == "project" and any(load.when == "start" for load in self.file.loads)

    def rules_at(self, line: int) -> list[Rule]:
        return [rule for rule in self.file.rules if rule.line <= line <= rule.end_line]


def list_pages(ws: Workspace, memory: Memory, ownership: Ownership) -> dict[str, Page]:
    """By name, those that every session loads first. An agent's private notes are never sent."""
    redactor = Redactor(ws.config, ws.user)
    editable = {file.path: file for file in ownership.editable()}
    pages = []
    for path, file in ({file.path: file for file in memory.files} | editable).items():
        if file.kind.startswith("auto"):
            continue
        owner = ownership.of(path)
        name, read_only, repo = redactor.clean(shown(ws.user, path)), owner.read_only, ""
        is_copy = path not in editable and not read_only
        if is_copy:
            read_only = f"It is kept identical to {owner.copies[0]}."
        elif file.kind == "check" or (
            file.kind == "import" and not path.lower().endswith((*MARKDOWN, ".txt"))
        ):
            read_only = "It is not a Markdown file."
        elif file.outside and not file.plugin:
            held = owner_of(ws, ws.repo.root / path)
            if held and held.text == file.text:
                read_only, repo, path = "", held.repo, held.path
        has_own_text = not (is_copy or (owner.edit_instead and file.rules[3:]))
        pages.append(Page(name, file, redactor, read_only, has_own_text, owner.managed, repo, path))
    return {page.name: page for page in sorted(pages, key=lambda page: not page.always_loads)}
