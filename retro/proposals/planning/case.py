"""What a home is given, a `Case`, and what it returns, a `Plan`."""

from dataclasses import replace
from typing import NamedTuple

from retro.core.lessons import as_markdown
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.proposal import Edit, JudgedLesson
from retro.core.records.rule import Gate, Origin, Rule, Tag
from retro.core.workspace import Workspace
from retro.memory.conventions import AGENTS
from retro.memory.files import Memory
from retro.memory.ownership import Ownership, ownership_of
from retro.memory.personal import shown
from retro.proposals.planning.sections import best_section, closeness_for

HOME_OF: dict[Origin, Destination] = {
    "project": "project-rule",
    "note": "memory-note",
    "skill": "skill-update",
    "personal": "personal-rule",
    "check": "checkpoint",
}


class Case(NamedTuple):
    ws: Workspace
    memory: Memory
    lesson: JudgedLesson
    agents: tuple[str, ...]  # known to be in use in the repository
    written: "Written | None" = None  # None where no model was asked

    @property
    def text(self) -> str:
        return as_markdown(self.lesson.lesson)

    @property
    def tag(self) -> Tag:
        return self.lesson.verdict.tag

    @property
    def target(self) -> Rule | None:
        return self.lesson.verdict.target if self.tag != "NEW" else None

    @property
    def sure(self) -> bool:
        return self.lesson.verdict.sure

    @property
    def owners(self) -> Ownership:
        return ownership_of(self.ws, self.memory)

    @property
    def at_fault(self) -> list[str]:
        """The agents whose sessions the lesson comes from."""
        return [agent for agent in AGENTS if any(cited.agent == agent for cited in self.lesson.evidence)]

    def section_for(self, file_text: str, rule: str, before_line: int | None = None) -> tuple[str, ...]:
        return best_section(file_text, rule, closeness_for(self.ws), before_line)

    def retry(self, destination: Destination) -> str:
        return f"`retro edit {self.lesson.id} --to {destination}`"

    def place(self, rule: Rule) -> str:
        return f"{shown(self.ws.user, rule.path)}:{rule.line}"


class Plan(NamedTuple):
    """With no edits the lesson is only reported, and the first note says why."""

    destination: Destination
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()
    repo: str = ""  # where it is not this one
    stalled: bool = False  # by something that the person can put right
    gates: tuple[Gate, ...] = ()

    def noting(self, *notes: str) -> "Plan":
        return self._replace(notes=(*self.notes, *filter(None, notes)))


class Written(NamedTuple):
    """What a model wrote for the lesson, once it has passed the checks."""

    plan: Plan | None = None  # None leaves the edit to the lesson's home
    check: Plan | None = None


def reported(destination: Destination, *notes: str) -> Plan:
    return Plan(destination).noting(*notes)


def stalled(destination: Destination, problem: str) -> Plan:
    """`problem` ends with what the person should do."""
    return Plan(destination, notes=(f"{problem} The next `retro` run then proposes this.",), stalled=True)


def overrule_hint(lesson: Lesson) -> str:
    return f"If it is new after all: `retro edit {lesson.id} --tag NEW`."


def gated(lesson: JudgedLesson, gate: Gate) -> JudgedLesson:
    """With one more gate, which keeps `--apply` from merging it."""
    verdict = lesson.verdict
    return replace(lesson, verdict=replace(verdict, gates=tuple(dict.fromkeys((*verdict.gates, gate)))))


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
