"""Check one answer of the model, and turn it into a verdict and edits."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from retro.confront.decision import agent_verdict
from retro.core.markdown import CODE_SPAN
from retro.core.markdown.frontmatter import body_start, front_matter, text_of
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.proposal import Edit, earlier_verdict
from retro.core.records.rule import Rule, Verdict
from retro.guard.own import check_own
from retro.memory.skills import SKILL_FILE, skills_in
from retro.proposals.editing.document import quote
from retro.proposals.editing.verbatim import edits_for
from retro.proposals.homes.new_skill import LONGEST_NAME, skill_folder
from retro.proposals.planning.case import HOME_OF, Case, Plan, listed
from retro.proposals.planning.load_limits import overflow
from retro.proposals.planning.new_rule import project_file
from retro.proposals.planning.rule_files import as_rule_file, is_free, missing_note
from retro.proposals.writing.changes import Revision, read_changes
from retro.proposals.writing.losses import states_lesson, what_is_lost, what_is_made_up
from retro.proposals.writing.reply import Answer, Change, Refusal, Task
from retro.proposals.writing.request import Context, is_bound
from retro.proposals.writing.structure import require_inert, require_same_structure
from retro.proposals.writing.word_overlap import share_in, words_in

MOST_NAMED = 6
FILE_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def read_verdict(context: Context, task: Task, answer: Answer) -> Verdict:
    if task.is_repair and (given := earlier_verdict(task.lesson)):
        return given
    if task.tag and answer.tag != task.tag:
        raise Refusal(f"The tag was decided: it is {task.tag}.")
    if task.rule and answer.tag == "NEW":
        raise Refusal("The rule was decided, so the tag cannot be NEW.")
    target = None if answer.tag == "NEW" else task.rule or _named_rule(context, task.lesson, answer)
    verdict = agent_verdict(answer.tag, answer.sure, target, answer.reason)
    return replace(verdict, sure=True, overruled=True) if task.tag or task.rule else verdict


def _named_rule(context: Context, lesson: Lesson, answer: Answer) -> Rule:
    page, line = context.pages.get(answer.rule_file), answer.rule_line
    if page is None or not 0 < line <= len(page.lines) or not page.lines[line - 1].strip():
        raise Refusal(f"There is no rule at line {line} of {quote(answer.rule_file)}.")
    in_passing = Rule(page.lines[line - 1].strip(), page.file.path, line, line, origin=page.file.origin)
    return max(page.rules_at(line), key=lambda rule: share_in(lesson.lesson, rule.text), default=in_passing)


def vet_changes(
    context: Context, task: Task, answer: Answer, verdict: Verdict
) -> tuple[Verdict, Plan | None]:
    """No plan where the answer leaves the edit to the lesson's home. The verdict may come back unsure."""
    case = context.case(task.lesson, verdict)
    revisions = read_changes(
        context.pages, [change for change in answer.changes if change.action != "create"]
    )
    added = "\n".join(revision.added for revision in revisions)
    created = [_create_file(case, change, added) for change in answer.changes if change.action == "create"]
    if not (revisions or created) or _strays_from_project(case, revisions):
        return verdict, None
    if len(created) > 1:
        raise Refusal("A lesson may create one file at most.")
    destination = created[0][0] if created else _destination_of(revisions, verdict)
    _require_destination(task.lesson, destination, revisions)
    for revision in revisions:
        require_inert(revision.page.name, revision.page.document.text, revision.text, revision.added)
        require_same_structure(revision)
    lost = _check_losses(task, answer, verdict, revisions)
    new_files = [edit for _, edit in created]
    doubts = _doubts(context, task, revisions, "\n".join([added, *(edit.text for edit in new_files)]))
    _require_no_quote(case, revisions, new_files)
    plan = _plan(context, case, destination, revisions, new_files)
    plan = plan.noting(f"Removes {_some(lost)}." if lost else "", *doubts)
    return replace(verdict, sure=verdict.sure and not doubts), plan


def _strays_from_project(case: Case, revisions: Sequence[Revision]) -> bool:
    """A repository that only holds memory files each project's lessons apart."""
    own = project_file(case)
    return bool(own) and any(revision.page.file.path != own for revision in revisions)


def _destination_of(revisions: Sequence[Revision], verdict: Verdict) -> Destination:
    holding = [each for each in revisions if verdict.target and each.page.file.path == verdict.target.path]
    homes = [HOME_OF.get(each.page.file.origin, "project-rule") for each in (*holding, *revisions)]
    return "project-rule" if "project-rule" in homes else homes[0]


def _require_destination(lesson: Lesson, destination: Destination, revisions: Sequence[Revision]) -> None:
    if len({revision.page.repo for revision in revisions}) > 1:
        raise Refusal("It changes the files of two repositories.")
    if is_bound(lesson) and destination != lesson.destination:
        raise Refusal(f"It must go to {lesson.destination}. Give no changes if no file can take it there.")
    if destination == "personal-rule" and lesson.destination != "personal-rule":
        raise Refusal("A project's lesson does not change a personal file.")


def _check_losses(task: Task, answer: Answer, verdict: Verdict, revisions: Sequence[Revision]) -> list[str]:
    rules = [*filter(None, [verdict.target]), *verdict.also]
    if task.is_repair:
        return what_is_lost(task.lesson, "CONFLICTS", rules, answer.overturns, revisions)
    if verdict.tag == "REDUNDANT":
        return what_is_lost(task.lesson, "EXTENDS", list(map(_description, revisions)), (), revisions)
    # Each agent's own file may state the same rule, and so does the source of a generated one.
    texts = {rule.text for rule in rules}
    rules += [rule for revision in revisions for rule in revision.page.file.rules if rule.text in texts]
    if verdict.tag == "CONFLICTS" and not task.lesson.chosen:
        _require_mended(rules, revisions)
    return what_is_lost(task.lesson, verdict.tag, rules, answer.overturns, revisions)


def _description(revision: Revision) -> Rule:
    text = revision.page.file.text
    last = text.count("\n", 0, body_start(text))
    if revision.page.file.kind != "skill" or any(hunk.end > last for hunk in revision.hunks):
        raise Refusal("A lesson that is REDUNDANT changes nothing but a skill's description.")
    return Rule("", revision.page.file.path, 1, last)


def _require_mended(rules: Sequence[Rule], revisions: Sequence[Revision]) -> None:
    """The first of `rules` is the one that the lesson contradicts, and the others are its copies."""
    if rules[0].origin == "personal" and not any(revision.page.repo for revision in revisions):
        return  # one project's lesson does not overturn a rule for all of them
    for revision in revisions:
        # A rule's command or list may stand on the line below it, and its lead-in on the line above.
        near = [
            range(rule.line - 2, rule.end_line + 1) for rule in rules if rule.path == revision.page.file.path
        ]
        changed = {index for hunk in revision.hunks for index in range(hunk.start, hunk.end)}
        if any(changed.intersection(lines) for lines in near):
            return
    raise Refusal(f"It leaves the rule that it contradicts, at line {rules[0].line}, as it is.")


def _doubts(context: Context, task: Task, revisions: Sequence[Revision], added: str) -> list[str]:
    """What a person must look at, though it may well be right."""
    removed = "\n".join(revision.removed_by(hunk) for revision in revisions for hunk in revision.hunks)
    memory_text = "\n".join(page.file.text for page in context.pages.values() if not page.file.outside)
    made_up = what_is_made_up(task.lesson, f"{memory_text}\n{removed}", added, removed)
    doubts = [f"Adds {_some(made_up)}, which neither the lesson nor memory names."] if made_up else []
    if task.is_repair:
        return doubts
    if not added.strip():
        return [*doubts, "It only removes text."]
    if not states_lesson(task.lesson, added):
        doubts.append("Its words differ much from the lesson's.")
    return doubts


def _some(texts: Sequence[str]) -> str:
    more = [f"{len(texts) - MOST_NAMED} more"] if len(texts) > MOST_NAMED else []
    return listed([*(quote(text.rstrip(".")) for text in texts[:MOST_NAMED]), *more])


def _require_no_quote(case: Case, revisions: Sequence[Revision], new_files: Sequence[Edit]) -> None:
    texts = {edit.path: edit.text for edit in new_files}
    for revision in revisions:
        texts[revision.page.path] = revision.added if revision.page.repo else revision.text
    logs = list(dict.fromkeys(Path(cited.path) for cited in case.lesson.evidence if cited.path))
    for hit in check_own(case.ws, texts, logs):
        what = (
            "repeats words of a session: say it another way"
            if hit.kind == "transcript"
            else "holds private text"
        )
        raise Refusal(f"The new text in {hit.path} {what}.")


def _plan(
    context: Context,
    case: Case,
    destination: Destination,
    revisions: Sequence[Revision],
    new_files: list[Edit],
) -> Plan:
    edits = list(new_files)
    for revision in revisions:
        edits += edits_for(revision.page.document, revision.page.path, revision.hunks)
    if revisions and revisions[0].page.repo:
        return Plan(destination, tuple(edits), repo=revisions[0].page.repo)
    plan = Plan(destination, context.ownership.with_copies(edits))
    if problem := overflow(case, plan.edits) or _skill_overflow(case, revisions):
        raise Refusal(problem)
    return plan.noting(_who_misses_it(context, case, revisions), *context.ownership.notes(plan.edits))


def _skill_overflow(case: Case, revisions: Sequence[Revision]) -> str:
    limit = case.memory.limits["skill_lines"]
    for revision in revisions:
        before, after = len(revision.page.lines), revision.text.count("\n")
        if revision.page.file.kind == "skill" and before <= limit < after:
            return f"No room: {revision.page.name} would pass {limit} lines."
    return ""


def _who_misses_it(context: Context, case: Case, revisions: Sequence[Revision]) -> str:
    paths = [revision.page.file.path for revision in revisions if revision.page.file.origin == "project"]
    paths += [copy for path in paths for copy in context.ownership.of(path).copies]
    rule_files = [as_rule_file(case, file) for path in paths if (file := context.ownership.file(path))]
    if not rule_files or case.ws.config.memory_repo:
        return ""
    return missing_note(
        case,
        rule_files[0]._replace(reaches=frozenset().union(*(rule_file.reaches for rule_file in rule_files))),
    )


def _create_file(case: Case, change: Change, other_text: str) -> tuple[Destination, Edit]:
    """A model may create a skill or a note. `other_text` is what its answer adds to existing files."""
    path, text = change.file, change.new.replace("\r\n", "\n").strip("\n") + "\n"
    folder, base = posixpath.split(path)
    is_skill = base == SKILL_FILE and posixpath.dirname(folder) == skill_folder(case)
    is_note = base.endswith(".md") and folder == case.ws.config.memory_dir
    name = posixpath.basename(folder) if is_skill else base.removesuffix(".md")
    if not (is_skill or is_note) or not FILE_NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise Refusal(f"{quote(path)} is not the path of a new skill or note, with a name in lower case.")
    if not is_free(case, folder if is_skill else path) or name in ("agents", "claude", "gemini", "skill"):
        raise Refusal(f"{path} is taken.")
    if not text[body_start(text) :].strip():
        raise Refusal(f"{path} would be empty.")
    require_inert(path, "", text, text)
    if is_skill:
        _require_skill(case, path, name, text)
    elif path not in other_text:
        raise Refusal(f"No loaded file points to {path}, so no agent would read it.")
    return "new-skill" if is_skill else "memory-note", Edit("create", path, text)


def _require_skill(case: Case, path: str, name: str, text: str) -> None:
    """Other keys of a skill's front matter can grant tools or run hooks."""
    front, limits = front_matter(text), case.memory.limits
    description = text_of(front.get("description"))
    if front.keys() != {"name", "description"} or front["name"] != name or not description:
        raise Refusal(
            f"{path}: its front matter must be valid YAML with only `name: {name}` and `description`."
        )
    if len(description) > limits["skill_description_characters"] or text.count("\n") > limits["skill_lines"]:
        raise Refusal(f"{path} or its description is over the limit for a skill.")
    if any(skill.name == name for skill in skills_in(case.memory)):
        raise Refusal(f"There is a skill named `{name}` already.")
    commands = [words_in(span) for span in CODE_SPAN.findall(text) if " " in span]
    if any(name.split("-")[:2] == command[:2] for command in commands):
        raise Refusal(f"`{name}` names a command. Name the skill after its task.")
