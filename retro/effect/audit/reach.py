"""Memory that an agent never reads, or reads only in part."""

import posixpath
from collections.abc import Iterator, Sequence

from retro.core.lessons import as_markdown
from retro.core.records.proposal import NOT_JUDGED, Edit, with_verdict
from retro.core.text import words_of
from retro.effect.audit.finding import Finding, Fix, Subject, span
from retro.effect.audit.repository import Repository
from retro.extract.builtin.outright import typed_lesson
from retro.memory.conventions import claude_reads_shared
from retro.memory.files import MARKDOWN, Load, MemoryFile
from retro.memory.references import imports_in
from retro.memory.who_loads import follows_imports, loads
from retro.proposals.planning.case import Case
from retro.proposals.planning.rule_files import import_edit

POINTER_BYTES = 200  # kept free for the line that points to what was moved out


def find_unloaded(subject: Subject, agents: Sequence[str]) -> Iterator[Finding]:
    for file in subject.memory.files:
        if not file.rules or file.outside or file.kind not in ("instructions", "note"):
            continue
        whole = span(file.path, file.rules[0].line, file.rules[-1].end_line)
        if file.kind == "note" and not file.loads and not subject.ws.config.memory_repo:
            yield Finding(
                "unloaded", whole, "No loaded file points to this note.", fix=_pointer(subject, file)
            )
        for agent in agents:
            if file.kind == "instructions" and not file.scope and _misses(subject, agent, file):
                reason = f"{agent} is in use here, and never reads this file.{_why_not(subject, agent, file)}"
                yield Finding("unloaded", whole, reason, fix=_import(subject, agent, file))


def find_dead_imports(subject: Subject) -> Iterator[Finding]:
    """An import is looked up from its own file's folder, and one that fails is skipped in silence."""
    repository = subject.repository
    for file in subject.files:
        if file.outside or not any(follows_imports(file, load) for load in file.loads):
            continue
        folders = {posixpath.dirname(name) for name in (file.path, *file.names)}
        for name in imports_in(file.text, "claude-code"):
            if not name.endswith(MARKDOWN) or name.startswith(("~", "/")):
                continue
            if all(repository.is_missing(posixpath.join(folder, name)) for folder in folders):
                yield _dead_import(repository, file, name)


def _dead_import(repository: Repository, file: MemoryFile, name: str) -> Finding:
    lines = file.text.split("\n")
    number = next((number for number, line in enumerate(lines, 1) if f"@{name}" in line), 1)
    line, folder = lines[number - 1], posixpath.dirname(file.path)
    place = span(file.path, number, text=line.strip())
    reason = f"`@{name}` loads nothing: there is no {posixpath.normpath(posixpath.join(folder, name))}."
    if not repository.exists(name) or f"@{name}" not in line:
        return Finding("unloaded", place, reason)
    right = posixpath.relpath(name, folder)
    edit = Edit("splice", file.path, line.replace(f"@{name}", f"@{right}"), old=line)
    fix = Fix(f"Import `{name}` as `@{right}` in {file.path}.", (edit,))
    return Finding("unloaded", place, f"{reason} An import starts from its own file's folder.", fix=fix)


def _misses(subject: Subject, agent: str, file: MemoryFile) -> bool:
    """Every agent should get AGENTS.md. It misses another agent's file only if it has none of its own."""
    read = [loaded.file for loaded in loads(subject.memory, agent) if not loaded.file.outside]
    has_own = any(other.kind == "instructions" for other in read)
    if file.load_by(agent) or (has_own and "AGENTS.md" not in file.names):
        return False
    known = {words_of(rule.text) for other in read for rule in other.rules}
    return any(words_of(rule.text) not in known for rule in file.rules)


def _why_not(subject: Subject, agent: str, file: MemoryFile) -> str:
    around = subject.memory.around
    if agent != "claude-code" or "AGENTS.md" not in file.names or claude_reads_shared(around):
        return ""
    if around.claude_mode == "claude-md":
        return " Your `instructionFiles` setting switches AGENTS.md off."
    where = "above the repository" if around.claude_file_above else "that does not import it"
    return f" A CLAUDE.md {where} switches AGENTS.md off."


def _import(subject: Subject, agent: str, file: MemoryFile) -> Fix | None:
    sentence = f"Import {file.path} for {agent}."
    edit = import_edit(
        Case(subject.ws, subject.memory, with_verdict(typed_lesson(sentence), NOT_JUDGED), (agent,)),
        agent,
        file.path,
    )
    return Fix(sentence, (edit,)) if edit else None


def _pointer(subject: Subject, note: MemoryFile) -> Fix | None:
    home = subject.memory.file("AGENTS.md") or subject.memory.file("CLAUDE.md")
    if home is None:
        return None
    topic = posixpath.splitext(posixpath.basename(note.path))[0].replace("-", " ")
    edit = Edit("add", home.path, as_markdown(f"For {topic}, read `{note.path}`."))
    return Fix(f"Point to {note.path} from {home.path}.", (edit,))


def find_over_budget(subject: Subject, agents: Sequence[str]) -> Iterator[Finding]:
    # Codex may read any AGENTS.md, so its limit counts even where no log shows it in use.
    readers = {*agents, "codex"}
    for file in subject.memory.files:
        cuts = [load for load in file.loads if load.last_line is not None and load.agent in readers]
        if cut := min(cuts, key=lambda load: load.last_line or 0, default=None):
            kept, limit = cut.last_line or 0, subject.memory.limits[cut.limit]
            unit = cut.limit.rpartition("_")[2]
            reason = f"{cut.agent} stops after line {kept}, at its limit of {limit:,} {unit}."
            lost = span(file.path, kept + 1, file.text.rstrip().count("\n") + 1)
            yield Finding("over-budget", lost, reason, fix=_move_out(subject, file, cut))


def _move_out(subject: Subject, file: MemoryFile, cut: Load) -> Fix | None:
    """The sections that do not fit become a note, which the agent is sent to."""
    kept = "\n".join(file.text.split("\n")[: cut.last_line])
    start = kept.rfind("\n## ", 0, max(len(kept) - POINTER_BYTES, 0)) + 1
    if file.outside or not start or kept[:start].count("```") % 2:
        return None
    name = posixpath.splitext(file.path)[0].lower().strip(".").replace("/", "-")
    note, tail = f"{subject.ws.config.memory_dir}/{name}-continued.md", file.text[start:]
    newline = "\r\n" if "\r\n" in tail else "\n"
    pointer = f"## More rules{newline}{newline}Read and follow `{note}`.{newline}"
    edits = (Edit("splice", file.path, pointer, old=tail), Edit("create", note, tail))
    return Fix(f"Move the end of {file.path}, which {cut.agent} cuts off, to {note}.", edits)
