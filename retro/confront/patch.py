"""The rules that a patch adds to memory, and the memory that they have to live with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from retro.confront.context import is_forbidden
from retro.confront.words import copy_key
from retro.core.errors import Exit, RetroError
from retro.core.git.files import staged_changes
from retro.core.git.patches import staged_patch_of
from retro.core.markdown.frontmatter import front_matter
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.memory.conventions import scope_of, slot_of
from retro.memory.files import Memory, MemoryFile

MAX_FILE_LINES = 1_000_000
HINT = "Give a unified diff, as `git diff --no-color` prints."

Lines = dict[int, str]  # by line number


class Change(NamedTuple):
    added: list[Rule]
    kept: list[Rule]  # what memory holds both before and after


def read_change(ws: Workspace, memory: Memory, patch: str) -> Change:
    """The patch may be applied to the work tree already, as in CI, or not yet."""
    added: list[Rule] = []
    changed: set[Rule] = set()
    for patched in _parse(patch):
        before, after = _sides(ws, memory, patched)
        new = _only_in(after, before, {line.target_line_no for h in patched for line in h if line.is_added})
        old = _only_in(before, after, {line.source_line_no for h in patched for line in h if line.is_removed})
        added += new
        on_disk = [rule for name in _names(patched) if (file := memory.file(name)) for rule in file.rules]
        changed |= _changed(on_disk, before, after, [*new, *old])
    return Change(added, [rule for rule in memory.rules if rule not in changed])


def staged_patch(ws: Workspace, memory: Memory) -> str:
    """What is staged in memory files, whole, whatever the person's diff settings are."""
    # A commit of named paths, or with -a, stages into an index of its own.
    index = {name: value for name, value in ws.user.env.items() if name == "GIT_INDEX_FILE"}
    staged = staged_changes(ws.repo, ws.repo.commit_of("HEAD"), index, renames=False)
    names = [
        change.path for change in staged if memory.file(change.path) or _new_memory_file(ws, change.path)
    ]
    return staged_patch_of(ws.repo, names, MAX_FILE_LINES, index) if names else ""


def _parse(patch: str) -> PatchSet:
    try:
        files = PatchSet(patch.replace("\r\n", "\n"))
    except UnidiffParseError as error:
        raise RetroError(f"The patch cannot be read: {str(error).strip()}", HINT, Exit.USAGE) from None
    if patch.strip() and not files:
        raise RetroError("That is not a patch", HINT, Exit.USAGE)
    return files


def _names(patched: PatchedFile) -> list[str]:
    """The file's path after the patch, then before it."""
    names = (_unquoted(name) for name in (patched.target_file, patched.source_file) if name != "/dev/null")
    return [name[2:] if name[:2] in ("a/", "b/", "c/", "i/", "w/", "./") else name for name in names]


def _unquoted(name: str) -> str:
    """Git writes an unusual name in quotes, with its bytes as octal escapes."""
    if not name.startswith('"'):
        return name
    return (
        name[1:-1]
        .encode()
        .decode("unicode_escape", "replace")
        .encode("latin-1", "replace")
        .decode(errors="replace")
    )


def _sides(ws: Workspace, memory: Memory, patched: PatchedFile) -> tuple[Sequence[Rule], Sequence[Rule]]:
    """The file's rules before and after; none for a file that is not memory."""
    names = _names(patched)
    file = next(filter(None, map(memory.file, names)), None) or _new_memory_file(ws, names[0])
    if file is None:
        return (), ()
    lines = [line for hunk in patched for line in hunk]
    source = {line.source_line_no: line.value.rstrip("\n") for line in lines if line.source_line_no}
    target = {line.target_line_no: line.value.rstrip("\n") for line in lines if line.target_line_no}
    if max([0, *source, *target]) > MAX_FILE_LINES:
        raise RetroError(f"The patch gives {names[0]} more than {MAX_FILE_LINES:,} lines", HINT, Exit.USAGE)
    disk = dict(enumerate(file.text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"), 1))
    rest = _untouched(disk, source, target)
    return _as_file(file, _joined(source, rest)).rules, _as_file(file, _joined(target, rest)).rules


def _new_memory_file(ws: Workspace, name: str) -> MemoryFile | None:
    folder, _, base = name.rpartition("/")
    if slot := slot_of(name):
        return MemoryFile(name, "", slot.kind)
    is_note = folder == ws.config.memory_dir and base.endswith(".md") and base != "README.md"
    return MemoryFile(name, "", "note", "note") if is_note else None


def _as_file(file: MemoryFile, text: str) -> MemoryFile:
    slot = None if file.text else slot_of(file.path)
    return replace(file, text=text, scope=scope_of(slot, front_matter(text)) if slot else file.scope)


def _untouched(disk: Lines, source: Lines, target: Lines) -> list[str]:
    """The lines outside the hunks, where the file on disk is one side of the patch."""
    for side in sorted((source, target), key=len, reverse=True):
        if all(disk.get(number) == text.removeprefix("\ufeff") for number, text in side.items()):
            return [text for number, text in disk.items() if number not in side]
    return []


def _joined(side: Lines, rest: list[str]) -> str:
    """Unknown lines stay blank, so that the known ones keep their numbers."""
    filler = iter(rest)
    count = max(max(side, default=0), len(side) + len(rest))
    return "\n".join(side[number] if number in side else next(filler, "") for number in range(1, count + 1))


def _key(rule: Rule) -> tuple[str, bool]:
    return copy_key(rule.text), is_forbidden(rule)


def _only_in(side: Sequence[Rule], other: Sequence[Rule], touched: set[int | None]) -> list[Rule]:
    """Rules that the other side lacks. One that was only moved or wrapped anew is on both."""
    unmatched = Counter(map(_key, other))
    found = []
    for rule in sorted(side, key=lambda rule: not touched.isdisjoint(range(rule.line, rule.end_line + 1))):
        unmatched[_key(rule)] -= 1
        if unmatched[_key(rule)] < 0:
            found.append(rule)
    return sorted(found, key=lambda rule: rule.line)


def _changed(
    on_disk: list[Rule], before: Sequence[Rule], after: Sequence[Rule], edited: list[Rule]
) -> set[Rule]:
    """Which rules on disk the patch adds or removes. Of two copies, its line tells which is meant."""
    lasting = set(map(_key, before)) & set(map(_key, after))
    gone = set(map(_key, edited)) - lasting
    places = {(rule.line, _key(rule)) for rule in edited}
    copies = Counter(map(_key, on_disk))
    return {r for r in on_disk if _key(r) in gone or (copies[_key(r)] > 1 and (r.line, _key(r)) in places)}
