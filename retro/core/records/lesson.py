"""A lesson, from its extraction to its decision. It holds pointers, never transcript text."""

from dataclasses import dataclass
from typing import Literal

from retro.core.records.rule import Verdict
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
Cause = Literal["unsaid", "not-loaded", "ignored", "contradicted", "unknowable"]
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
Status = Literal["reported", "waiting", "open", "accepted", "rejected", "undone"]


@dataclass(frozen=True)
class Experiment:
    """What would confirm a hypothesis. retro never runs it."""

    steps: str
    who: str
    duration: str


@dataclass(frozen=True)
class Edit:
    """A change that names a section and a rule, not a line, so that it can be applied again.

    add:     `text` becomes a rule in `section`, in the file's style; file and section are made if missing
    replace: the rule whose text is `old` becomes `text`
    remove:  the rule whose text is `old` goes
    create:  a new file holds exactly `text`
    splice:  the first `old` in any text file becomes `text`; with no `old`, `text` is appended
    delete:  the file goes
    insert:  `text` is the whole lines `old`, then new ones that follow them; with no `old`, they come first
    rewrite: the whole lines `old` become the lines `text`, exactly as given
    """

    action: Literal["add", "replace", "remove", "create", "splice", "delete", "insert", "rewrite"]
    path: str
    text: str = ""
    section: tuple[str, ...] = ()
    old: str = ""


@dataclass(frozen=True)
class Teammate:
    """Who published a proposal, and the commits that hold it."""

    name: str
    email: str
    start: str
    tip: str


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

    verdict: Verdict | None = None
    rivals: tuple[str, ...] = ()  # ids of the proposals that it contradicts
    cause: Cause = "unsaid"
    cause_reason: str = ""

    destination: Destination = "project-rule"  # an extractor's suggestion, until routed
    chosen: bool = False  # the person picked the destination
    repo: str = ""  # the repository that owns the edited files
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()  # for the reviewer: tokens added, who will miss it, a back-test
    stalled: bool = False  # its home cannot take it yet, so each sweep tries again

    status: Status = "reported"
    branch: str | None = None
    teammate: Teammate | None = None  # None for the person's own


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
