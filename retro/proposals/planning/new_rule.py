"""A new rule: at the root, in a folder's file, or in a memory repository's file for a project."""

import re
from itertools import chain

from retro.core.lessons import as_markdown
from retro.core.records.proposal import Edit
from retro.core.text import split_words
from retro.memory.tree import open_tree
from retro.proposals.planning.case import Case, Plan, listed, stalled
from retro.proposals.planning.load_limits import overflow
from retro.proposals.planning.rule_files import (
    RuleFile,
    folder_rule_files,
    import_edit,
    is_free,
    missing_note,
    root_rule_files,
)


def project_rule(case: Case) -> Plan:
    if path := project_file(case):
        return _in_memory_repo(case, path)
    return add_rule(case, case.text, folder_of(case) or _folder_with_the_subject(case))


def add_rule(case: Case, text: str, folder: str = "") -> Plan:
    """Into the best file that has room for it."""
    refusal = ""
    in_folder = folder_rule_files(case, folder) if folder else ()
    for rule_file in chain(in_folder, _equally_good(case, root_rule_files(case))):
        is_own = folder and rule_file.path.startswith(f"{folder}/")
        edits = (add_to(case, rule_file, text if is_own else _naming_folder(folder, text)),)
        problem = uncommitted(rule_file) or case.owners.refusal(rule_file.path) or overflow(case, edits)
        if not problem:
            return _with_imports(case, rule_file, edits)
        refusal = refusal or problem
    return stalled("project-rule", refusal or _no_file(case))


def _equally_good(case: Case, rule_files: list[RuleFile]) -> list[RuleFile]:
    """The best home, and those that would serve the agents in use as well."""
    if not rule_files:
        return []
    best = rule_files[0].reaches
    served = best.intersection(case.agents) if case.agents else best
    return [rule_file for rule_file in rule_files if served <= rule_file.reaches]


def _no_file(case: Case) -> str:
    """The usual name is taken in this checkout, and on the base no file can take a rule."""
    base, branch = case.ws.base, case.ws.repo.current_branch()
    if not branch or branch == base:
        return f"No memory file on {base} can take it. Commit an AGENTS.md there."
    here = f"`retro edit {case.lesson.id} --base {branch}` proposes it on this branch"
    return f"No memory file on {base} can take it. {here}; or merge yours into {base}."


def uncommitted(rule_file: RuleFile) -> str:
    if rule_file.tracked:
        return ""
    return f"{rule_file.path} is not committed, so no branch can change it. Commit it."


def add_to(case: Case, rule_file: RuleFile, text: str) -> Edit:
    return Edit(
        "add", rule_file.path, text, case.section_for(rule_file.text, text) if rule_file.exists else ()
    )


def _naming_folder(folder: str, text: str) -> str:
    """Outside its folder's file, a rule must say which folder it is about."""
    if not folder or re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-])", text):
        return text
    return as_markdown(f"In `{folder}/`: ") + f" {text}"


def folder_of(case: Case) -> str:
    """The lesson's folder, if the repository has it."""
    if not case.lesson.folder:
        return ""
    tree = open_tree(case.ws.repo, case.memory.revision)
    folder = tree.resolve(case.lesson.folder.replace("\\", "/"))
    return folder if folder and folder in tree.folders and not folder.startswith(".") else ""


def _folder_with_the_subject(case: Case) -> str:
    """With no memory file at the root: the one folder that has a file, and that the rule names."""
    files = [file for file in case.memory.files if file.kind == "instructions" and file.origin == "project"]
    if not all(file.scope for file in files):
        return ""
    words = split_words(case.lesson.lesson)
    named = {folder for file in files for folder in file.scope if folder.rpartition("/")[2].lower() in words}
    return named.pop() if len(named) == 1 else ""


def _with_imports(case: Case, rule_file: RuleFile, edits: tuple[Edit, ...]) -> Plan:
    """Add an import where none of the agents that the lesson comes from would load the file."""
    unreached = case.at_fault if rule_file.reaches.isdisjoint(case.at_fault) else []
    imports = {agent: edit for agent in unreached if (edit := import_edit(case, agent, rule_file.path))}
    plan = Plan("project-rule", (*edits, *imports.values()))
    if imports:
        plan = plan.noting(
            f"Also imports {rule_file.path} for {listed(list(imports))}, which did not load it."
        )
    return plan.noting(missing_note(case, rule_file._replace(reaches=rule_file.reaches.union(imports))))


def project_file(case: Case) -> str:
    """In a repository that only holds memory, the file of the lesson's project."""
    name = re.sub(r"[^\w.-]+", "-", case.lesson.project).strip(".-")[:80]
    if not case.ws.config.memory_repo or not name:
        return ""
    path = f"{case.ws.config.memory_dir}/projects/{name}.md"
    return next((file.path for file in case.memory.files if file.path.lower() == path.lower()), path)


def _in_memory_repo(case: Case, path: str) -> Plan:
    file = case.memory.file(path)
    rule_file = RuleFile(
        path,
        file.text if file else "",
        frozenset(),
        bool(file),
        file.tracked if file else is_free(case, path),
    )
    if problem := uncommitted(rule_file):
        return stalled("project-rule", problem)
    edit = add_to(case, rule_file, _naming_folder(case.lesson.folder, case.text))
    return Plan("project-rule", (edit,)).noting(
        "" if file else f"{path} is new: import it from that project's memory."
    )
