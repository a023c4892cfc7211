"""A lesson as it is found. It holds pointers, never transcript text. Its later stages are in `proposal`."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from retro.core.records.session import Cost, Evidence

Category = Literal[
    "mistake-correction",
    "new-technique",
    "preference-uncovered",
    "tool-pattern",
    "scope-failure",
    "communication-pattern",
]
Confidence = Literal["solid", "shaky", "one-shot"]
Severity = Literal["high", "medium", "low"]
Area = Literal[
    "finding things",
    "automated checks",
    "review rules",
    "agent instructions",
    "tool use",
    "slow steps",
    "access",
    "permissions",
    "retro itself",
]
# Each has a module of its name in retro/proposals/homes/.
Destination = Literal[
    "project-rule",
    "personal-rule",
    "skill-update",
    "new-skill",
    "checkpoint",
    "harness-artefact",
    "memory-note",
    "setting",
]


@dataclass(frozen=True)
class Experiment:
    """What would confirm a hypothesis. retro never runs it."""

    steps: str
    who: str
    duration: str


@dataclass(frozen=True)
class Lesson:
    id: str
    lesson: str
    # Prose is empty where nothing is known. It is never filled with stock text.
    what_happened: str = ""
    why: str = ""
    how_to_apply: str = ""
    cost_of_skipping: str = ""
    category: Category = "preference-uncovered"
    confidence: Confidence = "solid"
    severity: Severity = "medium"
    area: Area = "agent instructions"
    basis: Literal["checked", "hypothesis"] = "checked"
    check: Experiment | None = None
    evidence: tuple[Evidence, ...] = ()
    cost: Cost = Cost()  # noqa: RUF009 (frozen)
    source: str = "builtin"  # an extractor's name, or learn, promote, outcome, audit, effect
    learning: bool = False  # something that went well, not friction
    untrusted: bool = False  # rests on tool output alone, so it is never merged unasked

    # What the extractor saw, for routing, checks and measuring the effect.
    avoid: str = ""  # the command or name that is the mistake: "npm"
    prefer: str = ""  # the command or name that is right: "pnpm"
    before: str = ""  # the command that `prefer` must precede: "git commit"
    folder: str = ""  # the one folder that it is about
    project: str = ""  # the name of the project that its sessions ran in
    elsewhere: str = ""  # where all of those sessions are other projects', their names
    skill: str = ""
    steps: tuple[str, ...] = ()  # of a procedure

    destination: Destination = "project-rule"  # an extractor's suggestion, until it is judged
    chosen: bool = False  # the person picked the destination


AnyLesson = TypeVar("AnyLesson", bound=Lesson)
"""For a function that returns a lesson at the stage that it was given."""


@dataclass(frozen=True)
class OpenQuestion:
    """Something that looks lasting but could not be put well; answered with `learn --from`."""

    evidence: tuple[Evidence, ...]
    excerpt: str  # redacted; for the terminal and the buffer only
    score: float = 0.0


@dataclass(frozen=True)
class Remark:
    """One sentence of the person's, which may turn out to be a theme."""

    excerpt: str  # redacted
    evidence: Evidence
    lasting: float  # the detector's chance that a later session would gain from it


@dataclass(frozen=True)
class Theme:
    """What the person said in several sessions. It gets no branch until they word it."""

    excerpt: str  # redacted; for the terminal and the buffer only
    sessions: int
    remarks: tuple[Remark, ...]

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return tuple(dict.fromkeys(remark.evidence for remark in self.remarks))


@dataclass(frozen=True)
class Findings:
    """What an extractor returns."""

    lessons: tuple[Lesson, ...] = ()
    open_questions: tuple[OpenQuestion, ...] = ()
    dropped: int = 0
    possible: tuple[Lesson, ...] = ()  # not lessons until another session shows the same
    remarks: tuple[Remark, ...] = ()
