"""A topic note for a fact that need not load every time, and the line that points to it."""

from retro.core.text import stems
from retro.memory.files import MemoryFile
from retro.proposals.planning.case import Case, Plan, stalled
from retro.proposals.planning.new_rule import add_rule, add_to, project_file, project_rule, uncommitted
from retro.proposals.planning.rule_files import RuleFile, is_free
from retro.proposals.planning.sections import topics_of

PURPOSE = "a fact that is seldom needed, in a note that is read on demand"
FALLBACK_TOPIC = "Project facts"


def plan(case: Case) -> Plan:
    if project_file(case):
        return project_rule(case)._replace(destination="memory-note")
    topics = topics_of(case.lesson.lesson)
    title = max(topics, key=topics.__getitem__, default=FALLBACK_TOPIC)
    path = f"{case.ws.config.memory_dir}/{title.lower().replace(' ', '-')}.md"
    file = _note_on(case) or case.memory.file(path)
    if not file and not is_free(case, path):
        return stalled("memory-note", f"{path} is taken by something else. Set `memory_dir` in the config.")
    rule_file = RuleFile(path, "", frozenset(), exists=False)
    if file:
        rule_file = RuleFile(file.path, file.text, frozenset(), tracked=file.tracked)
    if problem := uncommitted(rule_file):
        return stalled("memory-note", problem)
    entry = add_to(case, rule_file, case.text)
    if file and file.loads:
        return Plan("memory-note", (entry,))
    subject = rule_file.path.rpartition("/")[2].removesuffix(".md").replace("-", " ").replace("_", " ")
    pointer = add_rule(case, f"For notes on {subject}, read `{rule_file.path}`.")
    return pointer._replace(destination="memory-note", edits=(entry, *pointer.edits) if pointer.edits else ())


def _note_on(case: Case) -> MemoryFile | None:
    """An existing note whose name is the lesson's subject."""
    words, topics = set(stems(case.lesson.lesson)), topics_of(case.lesson.lesson)

    def fit(note: MemoryFile) -> int:
        name = note.path.rpartition("/")[2].removesuffix(".md")
        return 2 * len(words.intersection(stems(name))) + len(topics.keys() & topics_of(name).keys())

    notes = [file for file in case.memory.files if file.kind == "note" and not file.scope and fit(file)]
    return max(notes, key=fit, default=None)
