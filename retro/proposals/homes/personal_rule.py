"""A personal rule, which never goes into a team's repository."""

from collections.abc import Iterator
from pathlib import Path

from retro.core.git.repo import find_repo
from retro.core.records.proposal import Edit
from retro.memory.conventions import AGENTS
from retro.memory.files import MemoryFile, is_outside
from retro.memory.parse import parse_rules
from retro.memory.personal import PERSONAL_FILE, global_files, personal_folder, shown
from retro.proposals.planning.amend import amendment, other_places, removal
from retro.proposals.planning.case import Case, Plan, listed, reported, stalled
from retro.proposals.planning.new_rule import add_to
from retro.proposals.planning.other_repositories import Owned, base_tree, owner_of
from retro.proposals.planning.rule_files import RuleFile

PURPOSE = "a habit of this one person in all of their projects; it never goes into the project's files"


def plan(case: Case) -> Plan:
    if (amended := _amended(case)) is not None:
        return amended
    owned = next(_personal_files(case), None)
    if owned is None:
        return stalled(
            "personal-rule", "No repository holds your personal rules. Run `retro init --personal`."
        )
    rule_file = RuleFile(owned.path, owned.text, frozenset(), exists=owned.path in owned.tree.blobs)
    added = Plan("personal-rule", (add_to(case, rule_file, case.text),), repo=owned.repo)
    if case.tag == "CONFLICTS" and case.target and case.target.origin == "personal":
        added = added.noting(f"{case.place(case.target)} is not committed: remove that rule by hand.")
    return added.noting(_missing_note(case, owned))


def _amended(case: Case) -> Plan | None:
    target = case.target
    if not target or target.origin != "personal" or case.tag == "REDUNDANT":
        return None
    owned = owner_of(case.ws, case.ws.repo.root / target.path)
    if not owned and not is_outside(target.path):
        return reported(
            "personal-rule", f"{case.place(target)} is on this subject; git ignores it, so edit it by hand."
        )
    if not owned or not any(rule.text == target.text for rule in parse_rules(owned.text, owned.path)):
        return None
    copies = [
        rule for rule in other_places(case, target) if rule.path == target.path and case.tag == "CONFLICTS"
    ]
    edits: list[Edit] = [*amendment(case, target, owned.path, owned.text)]
    edits += (removal(rule, owned.path) for rule in copies)
    return Plan("personal-rule", tuple(edits), repo=owned.repo).noting(_missing_note(case, owned))


def _personal_files(case: Case) -> Iterator[Owned]:
    """The repository made for the purpose; then those that hold a global file. An import may be a team's."""
    folder = personal_folder(case.ws)
    repo = find_repo(folder) if folder and (folder / ".git").exists() else None
    if repo and (tree := base_tree(case.ws, repo)):
        yield from _global_files(case, str(repo.root))
        yield Owned(tree, tree.file_at(PERSONAL_FILE) or PERSONAL_FILE)
    yield from _global_files(case)


def _global_files(case: Case, only_in: str = "") -> Iterator[Owned]:
    names = {path.as_posix() for path in global_files(case.ws.user).values()}
    direct = [file for file in case.memory.files if names.intersection(file.names)]
    needed = case.at_fault or case.agents

    def reach(file: MemoryFile) -> tuple[int, int]:
        return -sum(file.load_by(agent) is not None for agent in needed), -len(file.loads)

    for file in sorted(direct, key=reach):
        owned = owner_of(case.ws, case.ws.repo.root / file.path)
        if owned and only_in in ("", owned.repo):
            yield owned


def _missing_note(case: Case, owned: Owned) -> str:
    real = Path(owned.repo, owned.path).resolve()
    same = (file for file in case.memory.files if case.ws.repo.root / file.path == real)
    reached = {load.agent for file in same for load in file.loads}
    missing = [agent for agent in case.agents or AGENTS[:1] if agent not in reached]
    if not missing or (reached and not case.agents):
        return ""
    path = shown(case.ws.user, real)
    hint = f"Put `@{path}` in the global memory file, or link that file to it."
    return f"{path} is not loaded by {listed(missing)}. {hint}"
