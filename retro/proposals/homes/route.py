"""From a lesson's verdict, cause and scope to its destination and edits."""

from collections.abc import Collection
from dataclasses import replace

from retro.confront.scope import names_another_folder
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.memory.files import Memory, MemoryFile
from retro.memory.who_loads import agents_in_use
from retro.proposals.homes import personal_rule, project_rule
from retro.proposals.homes.registry import HOMES
from retro.proposals.homes.skill_update import matching_skill, no_match, skill_update
from retro.proposals.planning.amend import other_places, removal, with_rules_at_source
from retro.proposals.planning.case import HOME_OF, Case, Plan, Written, gated, overrule_hint, reported
from retro.proposals.planning.clashes import leave_to_person, leftovers_note
from retro.proposals.planning.existing_rule import amend_here, bring_into_reach
from retro.proposals.planning.load_limits import tokens_note
from retro.proposals.planning.named_paths import missing_paths_note
from retro.proposals.planning.new_rule import folder_of, project_file

ENFORCED = ("checkpoint", "harness-artefact")
RELATIONS = {"CONFLICTS": "says otherwise", "REDUNDANT": "says it too", "EXTENDS": "is on the same subject"}


def route(
    ws: Workspace,
    memory: Memory,
    lesson: JudgedLesson,
    agents: Collection[str] = (),
    written: Written | None = None,
) -> JudgedLesson:
    """The lesson with its destination and edits. With none it is only reported, and its first note says why.

    The first that applies decides: it is only to be shown; a check can enforce it; a model wrote its edit;
    the rule that its verdict names can be changed; its home plans a rule of its own.
    """
    lesson = replace(lesson, edits=(), notes=(), repo=str(ws.repo.root), stalled=False)
    seen = [*agents, *(cited.agent for cited in lesson.evidence)]
    case = Case(ws, memory, lesson, tuple(agents_in_use(memory, seen)), written)
    if shown := _report_only(case):
        return with_plan(lesson, shown)
    plan = _enforced(case) or _by_model(case)
    lesson = with_plan(lesson, plan) if plan else _without_model(with_rules_at_source(case))
    notes = [missing_paths_note(case, lesson), overrule_hint(lesson) if _may_be_new(case) else ""]
    return replace(lesson, notes=(*lesson.notes, *filter(None, notes)))


def _may_be_new(case: Case) -> bool:
    """Whether to say how to overrule REDUNDANT: where it is unsure, or the person typed the lesson."""
    if case.tag != "REDUNDANT" or not case.target or case.target.text in (case.text, case.lesson.lesson):
        return False
    return not case.lesson.chosen and (not case.sure or case.lesson.source == "learn")


def with_plan(lesson: JudgedLesson, plan: Plan) -> JudgedLesson:
    for gate in plan.gates:
        lesson = gated(lesson, gate)
    is_loaded = plan.edits and plan.destination not in ENFORCED
    if lesson.source == "promote" and plan.edits and plan.destination != "personal-rule":
        lesson = gated(lesson, "private")
        plan = plan.noting("From a private note: merging it shows it to the team.")
    return replace(
        lesson,
        destination=plan.destination,
        edits=plan.edits,
        notes=(tokens_note(plan.edits), *plan.notes) if is_loaded else plan.notes,
        repo=plan.repo or lesson.repo,
        stalled=plan.stalled,
    )


def _report_only(case: Case) -> Plan | None:
    lesson = case.lesson
    if lesson.destination == "setting":
        return HOMES["setting"].plan(case)
    if lesson.chosen:
        return None
    if lesson.area == "retro itself":
        return reported(lesson.destination, "This is about retro itself, so it is shown and not filed.")
    if lesson.cause == "unknowable":
        return reported(lesson.destination, "No rule could have prevented this, so none is proposed.")
    return None


def _enforced(case: Case) -> Plan | None:
    if not _wants_check(case):
        return None
    return HOMES[case.lesson.destination if case.lesson.destination in ENFORCED else "checkpoint"].plan(case)


def _by_model(case: Case) -> Plan | None:
    """The model's edit, unless what git and the logs show speaks against it."""
    plan, verdict = case.written.plan if case.written else None, case.lesson.verdict
    if not plan or not plan.edits or not case.target:
        return plan
    if case.tag == "REDUNDANT":
        return plan if case.lesson.cause == "not-loaded" else None
    if case.tag == "CONFLICTS" and verdict.winner == "rule" and not verdict.overruled:
        insist = f"`retro edit {case.lesson.id} --tag CONFLICTS` replaces it all the same."
        return reported(plan.destination, f"{case.place(case.target)} says otherwise, and stays. {insist}")
    return plan


def _wants_check(case: Case) -> bool:
    lesson, target = case.lesson, case.target
    if lesson.chosen:
        return lesson.destination in ENFORCED
    # A check binds the whole team in this repository, and can't stand while a rule says the opposite.
    is_personal = lesson.destination == "personal-rule" or (target and target.origin == "personal")
    if is_personal or project_file(case) or case.tag == "CONFLICTS" or (target and target.origin == "check"):
        return False
    if case.tag == "REDUNDANT":
        return lesson.cause == "ignored"
    return lesson.destination in ENFORCED


def _without_model(case: Case) -> JudgedLesson:
    if case.target and _would_change(case, case.target) and (clash := leave_to_person(case, case.target)):
        return clash
    plan = _by_verdict(case)
    if plan.edits and plan.repo in ("", case.lesson.repo):
        plan = plan._replace(edits=case.owners.with_copies(plan.edits))
        plan = plan.noting(*case.owners.notes(plan.edits), leftovers_note(case))
    return with_plan(case.lesson, plan)


def _would_change(case: Case, target: Rule) -> bool:
    """False where the lesson and the rule hold in different places, so that both can stand."""
    file = case.owners.file(target.path)
    if not file or _of_another_project(case, file) or _is_exception(case, target):
        return False
    return (case.lesson.destination == "personal-rule") == (target.origin == "personal")


def _stands_alone(case: Case, target: Rule, file: MemoryFile) -> bool:
    """Whether an extension becomes a rule of its own, wherever the rule that it extends may be."""
    if case.tag != "EXTENDS":
        return False
    if file.tracked and case.owners.refusal(target.path, target.line, target.end_line):
        return True
    return not case.sure and (target.origin != "project" or bool(target.scope))


def _by_verdict(case: Case) -> Plan:
    lesson, target = case.lesson, case.target
    file = case.owners.file(target.path) if target else None
    is_on_base = target and file and any(rule.text == target.text for rule in file.rules)
    if target and case.tag == "REDUNDANT" and not is_on_base:
        return _as_own_rule(case) if lesson.chosen else _unmerged(case, target)
    if not target or not file or _of_another_project(case, file) or _stands_alone(case, target, file):
        return _as_own_rule(case)
    if lesson.chosen and HOME_OF.get(target.origin) != lesson.destination:
        return _beside_rule(case, target)
    return (
        _for_redundant(case, target, file)
        if case.tag == "REDUNDANT"
        else _for_changed_rule(case, target, file)
    )


def _unmerged(case: Case, target: Rule) -> Plan:
    said = f"{case.place(target)} {'says' if case.sure else 'may say'} it in this checkout"
    return reported(HOME_OF.get(target.origin, "project-rule"), f"{said}, though not yet on {case.ws.base}.")


def _of_another_project(case: Case, file: MemoryFile) -> bool:
    own = project_file(case)
    return bool(own and file.kind == "note" and file.scope and file.path != own)


def _as_own_rule(case: Case) -> Plan:
    """The lesson as a rule of its own, wherever it was suggested or chosen to go."""
    destination = case.lesson.destination
    own = None if destination in ENFORCED else HOMES[destination].plan(case)
    return own or project_rule.plan(case)


def _beside_rule(case: Case, target: Rule) -> Plan:
    """The lesson lives somewhere else than the rule that it bears on."""
    plan = _as_own_rule(case)
    stays_here = plan.edits and plan.destination != "personal-rule" and plan.repo in ("", case.lesson.repo)
    loses = stays_here and case.tag == "CONFLICTS"
    places = (target, *other_places(case, target)) if loses else ()
    ours = [rule for rule in places if rule.origin != "personal" and not case.owners.refusal(rule.path)]
    if ours and _would_change(case, target):
        return plan._replace(edits=(*plan.edits, *(removal(rule, rule.path) for rule in ours)))
    return plan.noting(f"{case.place(target)} {RELATIONS[case.tag]}, and is left as it is.")


def _for_redundant(case: Case, target: Rule, file: MemoryFile) -> Plan:
    destination, place = HOME_OF.get(target.origin, "project-rule"), case.place(target)
    if case.lesson.cause == "ignored":
        if target.origin == "check":
            return reported(destination, f"{place} checks this, yet it happened: see `retro doctor`.")
        return reported(
            destination, "Loaded, yet broken, and no check fits. The same words again would not help."
        )
    if case.lesson.cause != "not-loaded" or case.ws.config.memory_repo:
        said = f"Memory {'already says it' if case.sure else 'may say it already'}, at {place}."
        return reported(destination, said if file.tracked else f"{said} {_how_to_share(case, file)}")
    if target.origin == "skill":
        return _in_skill(case, target)
    if target.origin == "personal":
        return reported(
            destination, f"{place} says it, but was not loaded. Import it from the agent's global file."
        )
    return bring_into_reach(case, target, file)


def _how_to_share(case: Case, file: MemoryFile) -> str:
    how = case.retry("project-rule") if file.origin == "personal" or file.outside else "committing it"
    return f"Only you have that file: {how} tells the team."


def _for_changed_rule(case: Case, target: Rule, file: MemoryFile) -> Plan:
    is_personal = case.lesson.destination == "personal-rule"
    if target.origin == "personal":
        # One project's lesson does not overturn a rule for all of them.
        if is_personal or (case.tag == "EXTENDS" and case.sure and case.lesson.source != "promote"):
            plan = personal_rule.plan(case)
            return plan if plan.edits or is_personal else plan.noting(f"Or run {case.retry('project-rule')}.")
        return _beside_rule(case, target)
    if is_personal or target.origin == "check" or _is_exception(case, target):
        return _beside_rule(case, target)
    if target.origin == "skill":
        return _in_skill(case, target)
    return amend_here(case, target, file)


def _is_exception(case: Case, target: Rule) -> bool:
    """A lesson about one folder does not rewrite a rule for another, or for the whole repository."""
    if names_another_folder(case.lesson.lesson, target):
        return True
    folder = folder_of(case)
    return bool(folder) and not target.scope and folder not in f"{target.text} {target.section}"


def _in_skill(case: Case, target: Rule) -> Plan:
    """A skill that only happens to touch the subject is not the lesson's home."""
    if skill := matching_skill(case):
        return skill_update(case, skill)
    if case.lesson.chosen:
        return no_match(case)
    return _beside_rule(
        case._replace(lesson=replace(case.lesson, destination="project-rule", chosen=True)), target
    )
