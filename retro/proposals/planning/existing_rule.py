"""Changing a rule that this repository already has: amend it, or put it where it gets loaded."""

from retro.core.lessons import as_markdown
from retro.core.records.lesson import Destination
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.memory.files import MemoryFile
from retro.proposals.planning.amend import amendment, other_places, removal, with_new_command
from retro.proposals.planning.case import Case, Plan, listed, reported, stalled
from retro.proposals.planning.load_limits import overflow
from retro.proposals.planning.new_rule import add_to, uncommitted
from retro.proposals.planning.rule_files import (
    RuleFile,
    as_rule_file,
    import_edit,
    missing_note,
    root_rule_files,
)
from retro.proposals.planning.sections import forbids


def amend_here(case: Case, target: Rule, file: MemoryFile) -> Plan:
    destination: Destination = "memory-note" if file.kind == "note" else "project-rule"
    rule_file = as_rule_file(case, file)
    edits = (*amendment(case, target, file.path, file.text), *_edits_of_copies(case, target, rule_file))
    if problem := uncommitted(rule_file) or overflow(case, edits):
        return stalled(destination, problem)
    return Plan(destination, edits).noting(
        "" if case.ws.config.memory_repo else missing_note(case, rule_file)
    )


def _edits_of_copies(case: Case, target: Rule, rule_file: RuleFile) -> list[Edit]:
    """Remove the other copies of a contradicted rule, or replace those that other agents rely on."""
    if case.tag != "CONFLICTS":
        return []
    edits: list[Edit] = []
    told = {rule_file.path}
    for rule in other_places(case, target):
        file = case.owners.file(rule.path)
        if not file or not file.tracked or file.origin == "personal":
            continue
        if file.path in case.owners.of(rule_file.path).copies:
            continue  # it gets the very edits of the file that it copies
        covered = as_rule_file(case, file).reaches <= rule_file.reaches and target.scope in ((), rule.scope)
        is_spare = file.path in told or (covered and target.origin == "project")
        if is_spare and not with_new_command(case, rule):
            edits.append(removal(rule, file.path))
        else:
            edits += amendment(case, rule, file.path, file.text)
        told.add(file.path)
    return edits


def bring_into_reach(case: Case, target: Rule, file: MemoryFile) -> Plan:
    """For a rule that was not loaded: import its file, or move it."""
    rule_file = as_rule_file(case, file)
    agents = [agent for agent in case.at_fault if not _loads(file, agent, target)]
    if not agents or not file.tracked:
        said = f"Memory says it at {case.place(target)}, which was not loaded then."
        return reported(
            "project-rule",
            f"{said} {uncommitted(rule_file) or 'By its loading rules, the agent gets it now.'}",
        )
    cuts = [load.last_line for load in file.loads if load.agent in agents and load.last_line]
    if cuts and not file.scope and not case.owners.refusal(target.path, target.line):
        section = case.section_for(file.text, target.text, before_line=min(cuts))
        moved = Edit("add", file.path, _standalone(case, target), section)
        return Plan(
            "project-rule", (_removal(target), moved), ("Moves the rule above the line where loading stops.",)
        )
    imports = [import_edit(case, agent, file.path) for agent in agents]
    # A whole file is imported only where it is meant for every session, and holds no agent's own quirks.
    if all(imports) and not file.scope and any(name.upper().endswith("AGENTS.MD") for name in file.names):
        size = f"about {len(file.text) // 4} tokens in each session"
        note = f"Imports {file.path} for {listed(agents)}, which did not load it: {size}."
        return Plan("project-rule", tuple(filter(None, imports)), (note,))
    return _move(case, target, rule_file, agents)


def _loads(file: MemoryFile, agent: str, rule: Rule) -> bool:
    load = file.load_by(agent)
    return bool(load and load.when == "start" and (load.last_line is None or rule.end_line <= load.last_line))


def _move(case: Case, target: Rule, source: RuleFile, agents: list[str]) -> Plan:
    rule_file = next(
        (rule_file for rule_file in root_rule_files(case, agents) if rule_file.path != source.path), None
    )
    nowhere = reported(
        "project-rule", f"{case.place(target)} says it, but {listed(agents)} loads no file here."
    )
    if rule_file is None:
        return nowhere
    # Those that read the rule where it stood must not lose it.
    readers = source.reaches.union(agents)
    owed = [agent for agent in case.agents if agent in readers and agent not in rule_file.reaches]
    imports = {agent: edit for agent in owed if (edit := import_edit(case, agent, rule_file.path))}
    rule_file = rule_file._replace(reaches=rule_file.reaches.union(imports))
    can_go = target.kind in ("item", "sentence") and not target.step
    taken = (_removal(target),) if can_go and not case.owners.refusal(target.path, target.line) else ()
    edits = (*taken, add_to(case, rule_file, _standalone(case, target)), *imports.values())
    if rule_file.reaches.isdisjoint(agents):
        return nowhere
    if problem := uncommitted(rule_file) or overflow(case, edits):
        return stalled("project-rule", problem)
    note = f"Moves the rule from {source.path}, which {listed(agents)} had not loaded, to {rule_file.path}."
    return Plan("project-rule", edits, (note,)).noting(missing_note(case, rule_file))


def _removal(rule: Rule) -> Edit:
    return Edit("remove", rule.path, section=rule.section, old=rule.text)


def _standalone(case: Case, rule: Rule) -> str:
    """The rule's own words where they need no context, with the scope that its file gave it."""
    stands = rule.kind in ("item", "sentence") and not (rule.lead_in or rule.block or forbids(rule))
    text = rule.text if stands else case.text
    if not rule.scope or any(entry in text for entry in rule.scope):
        return text
    return f"{as_markdown('In ' + ', '.join(f'`{entry}`' for entry in rule.scope))}: {text}"
