"""A reviewer's changes to a lesson: its wording, tag, target or home. Its id stays."""

from dataclasses import replace

from retro.core.errors import Exit, RetroError
from retro.core.lessons import TYPED_SOURCES
from retro.core.records.lesson import Destination
from retro.core.records.proposal import JudgedLesson, Proposal
from retro.core.records.rule import Tag
from retro.core.workspace import Workspace
from retro.extract.typed import typed_lesson
from retro.proposals import store
from retro.proposals.pipeline.judging import named_judge
from retro.proposals.pipeline.revise import revise


def amended(
    ws: Workspace,
    lesson: Proposal,
    *,
    wording: str = "",
    tag: Tag | None = None,
    target: str | None = None,
    destination: Destination | None = None,
    judge: str | None = None,
) -> JudgedLesson:
    """The lesson changed, then confronted and routed again. Nothing is written."""
    require_pending(lesson)
    if wording and wording != lesson.lesson:
        lesson = _reworded(lesson, wording)
    if destination:
        lesson = replace(lesson, destination=destination, chosen=True)
    client = named_judge(ws, judge or ws.config.judge, offer=False)
    return revise(_on_its_base(ws, lesson), lesson, client, tag, target)


def require_pending(lesson: Proposal) -> None:
    if lesson.status == "accepted":
        hint = f"Edit the memory file itself, or take the lesson out first with `retro undo {lesson.id}`."
        raise RetroError(f"{lesson.id} is accepted already", hint)


def _on_its_base(ws: Workspace, lesson: Proposal) -> Workspace:
    """A proposal made with --base stays on that branch."""
    entry = store.read(ws.repo).get(lesson.id)
    base = ws.config.base or (entry.base if entry and entry.base and ws.repo.commit_of(entry.base) else "")
    return ws._replace(config=ws.config.with_base(base))


def _reworded(lesson: Proposal, wording: str) -> Proposal:
    """Text that explained the old sentence goes. What happened in the sessions stays true."""
    typed = typed_lesson(wording)
    fields = ["lesson", "avoid", "prefer", "before", "why", "how_to_apply", "cost_of_skipping", "steps"]
    if typed.folder or lesson.folder in lesson.lesson:
        fields.append("folder")
    if lesson.source in TYPED_SOURCES:
        fields.append("what_happened")
    return replace(lesson, **{name: getattr(typed, name) for name in fields})


def confirmed(ws: Workspace, lesson: Proposal) -> JudgedLesson:
    """The hypothesis, now that a person has run its check."""
    require_hypothesis(lesson)
    return amended(ws, replace(lesson, basis="checked"))


def require_hypothesis(lesson: Proposal) -> None:
    if lesson.basis != "hypothesis":
        hint = f"It needs no check: use `retro accept {lesson.id}` or `retro reject {lesson.id}`."
        raise RetroError(f"{lesson.id} is not a hypothesis", hint, Exit.USAGE)
