"""The one prompt for all of a run's lessons."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from retro.agents.exchange import Request, estimate_tokens
from retro.agents.prompt import compose, quoted, schema_of
from retro.core.lessons import TYPED_SOURCES, adds_to
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import NOT_JUDGED, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.merge import session_count
from retro.memory.files import Memory
from retro.memory.ownership import Ownership
from retro.memory.personal import shown
from retro.proposals.enforcing.written_check import check_instructions
from retro.proposals.homes.new_skill import skill_folder
from retro.proposals.homes.registry import HOMES
from retro.proposals.planning.case import Case
from retro.proposals.planning.new_rule import project_file
from retro.proposals.writing.pages import Page, show_pages
from retro.proposals.writing.reply import Refused, Reply, Task
from retro.proposals.writing.word_overlap import share_in

PENDING_SHARE = 0.15
LONGEST_PENDING = 600
PENDING_KINDS = {"proposal": "proposed", "rejection": "rejected"}


class Context(NamedTuple):
    """What all lessons of a run are written against."""

    ws: Workspace
    memory: Memory
    ownership: Ownership
    pages: Mapping[str, Page]
    pending: Sequence[Rule]  # said somewhere that the base does not have
    agents: tuple[str, ...]

    def case(self, lesson: Lesson, verdict: Verdict = NOT_JUDGED) -> Case:
        return Case(self.ws, self.memory, with_verdict(lesson, verdict), self.agents)


def build_request(
    context: Context, tasks: Mapping[int, Task], refused: Mapping[int, Refused], tokens: int
) -> Request:
    """The files get the room that the rest leaves of `tokens`."""
    clean = Redactor(context.ws.config, context.ws.user).clean
    lessons = [task.lesson for task in tasks.values()]
    may_check = any(lesson.evidence or lesson.destination == "checkpoint" for lesson in lessons)
    sections = {
        "Checks": [check_instructions()] if may_check else [],
        "Project": _about_project(context, lessons[0]),
        "Files": [],
        "Pending": list(map(clean, _pending(context.pending, lessons, int(tokens * PENDING_SHARE)))),
        "Lessons": [
            f"L{number} {clean(quoted(_entry(context, task, refused.get(number))))}"
            for number, task in tasks.items()
        ],
    }
    queries = [_query(task, refused.get(number)) for number, task in tasks.items()]
    room = tokens - compose("write", sections, schema_of(Reply)).tokens
    while True:
        sections["Files"] = show_pages(list(context.pages.values()), queries, room)
        request = compose("write", sections, schema_of(Reply))
        if request.tokens <= tokens or room <= 0:
            return request
        room -= request.tokens - tokens + tokens // 50


def _about_project(context: Context, lesson: Lesson) -> list[str]:
    skills, notes = skill_folder(context.case(lesson)), context.ws.config.memory_dir
    return [
        f"Agents in use: {', '.join(context.agents) or 'not known'}.",
        "Destinations:",
        *(f"- {name}: {home.PURPOSE}" for name, home in HOMES.items()),
        f"A new skill is {quoted(f'{skills}/NAME/SKILL.md')}, where NAME says its task and not its commands. "
        "Its front matter holds only `name` and a `description` that says when to use it.",
        f"A new note is {quoted(f'{notes}/TOPIC.md')}, and a loaded file says when to read it.",
    ]


def _entry(context: Context, task: Task, refused: Refused | None) -> dict[str, object]:
    lesson = task.lesson
    rule = f"{shown(context.ws.user, task.rule.path)}:{task.rule.line}" if task.rule else ""
    entry: dict[str, object] = {
        "lesson": lesson.lesson,
        "typed": lesson.source in TYPED_SOURCES,
        "repair": task.is_repair,
        "why": lesson.why if adds_to(lesson, lesson.why) else "",
        "how": lesson.how_to_apply,
        "steps": lesson.steps,
        "folder": lesson.folder,
        "skill": lesson.skill,
        "its project's file": project_file(context.case(lesson)),
        "seen in sessions": session_count(lesson.evidence),
        "must go to" if is_bound(lesson) else "suggested destination": lesson.destination,
        "decided tag": "" if task.is_repair else task.tag,
        "decided rule": rule,
    }
    if refused:
        entry["your earlier answer"] = asdict(refused.answer) if refused.answer else None
        entry["refused"] = refused.problem
    return {name: value for name, value in entry.items() if value}


def is_bound(lesson: Lesson) -> bool:
    """A personal rule is never moved into a team's files, unless the person asks."""
    return lesson.chosen or lesson.destination == "personal-rule"


def _query(task: Task, refused: Refused | None) -> str:
    changes = refused.answer.changes if refused and refused.answer else ()
    lesson, rule = task.lesson, task.rule.text if task.rule else ""
    return " ".join([lesson.lesson, lesson.avoid, lesson.skill, rule, *(change.old for change in changes)])


def _pending(rules: Sequence[Rule], lessons: Sequence[Lesson], tokens: int) -> list[str]:
    """Where they do not all fit, those with most words in common with a lesson."""
    lines = {}
    for number, rule in enumerate(rules, 1):
        scope = f" for {quoted(rule.scope)}" if rule.scope else ""
        kind = PENDING_KINDS.get(rule.origin, "written, not merged")
        lines[number] = f"P{number} ({kind}{scope}) {quoted(rule.text[:LONGEST_PENDING])}"

    def closeness(number: int) -> float:
        return max(share_in(lesson.lesson, rules[number - 1].text) for lesson in lessons)

    chosen = []
    for number in sorted(lines, key=closeness, reverse=True):
        tokens -= estimate_tokens(lines[number])
        if tokens < 0:
            break
        chosen.append(number)
    return [lines[number] for number in sorted(chosen)]
