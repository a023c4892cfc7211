"""Which open proposals may give their place to a better lesson, and taking their branches away."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Proposal
from retro.core.store import PUBLISHED
from retro.core.workspace import Workspace
from retro.extract.merge import LEARNING_SHARE, other_project_penalty, strength
from retro.proposals.stack import Stack, opened

ID_DIGITS = 6


def standing(lesson: Lesson) -> tuple[int, ...]:
    return (-other_project_penalty(lesson), *strength(lesson))


def displaceable(ws: Workspace, known: Sequence[Proposal], best: Proposal) -> list[Proposal]:
    """The open proposals that are weaker than `best` and that nobody has touched, the weakest first."""
    proposals = [lesson for lesson in known if lesson.status == "open" and lesson.source != "learn"]
    proposals.sort(key=standing)
    learnings = [lesson for lesson in reversed(proposals) if lesson.learning and lesson.source != "builtin"]
    reserved = learnings[: ws.config.max_open // LEARNING_SHARE]
    weaker = [one for one in proposals if standing(one) < standing(best) and one not in reserved]
    if not weaker:
        return []
    sent = PUBLISHED.read(ws.repo).get("branches", {}).values()
    published = {name for branch in sent for name in branch["lessons"]}
    with opened(ws) as stack:
        return [one for one in weaker if one.id not in published and _is_untouched(stack, one)]


def _is_untouched(stack: Stack, lesson: Proposal) -> bool:
    entry = stack.entries.get(lesson.id)
    if entry is None or not entry.commits or not entry.lesson.branch:
        return False  # it lives in another repository, or a teammate made it
    # An id keeps the digits of the first wording.
    is_reworded = lesson.id[-ID_DIGITS:] != new_id(lesson.lesson)[-ID_DIGITS:]
    if is_reworded or lesson.chosen or lesson.verdict.overruled:
        return False
    proposal = stack.proposal_on(entry.lesson.branch)
    return not (proposal.hand or proposal.pinned)


def withdraw(ws: Workspace, lessons: Sequence[Proposal]) -> None:
    """They wait again, which is no decision on them."""
    with opened(ws) as stack:
        for lesson in lessons:
            stack.release_branch(lesson.id)
            stack.entries[lesson.id] = stack.entries[lesson.id].becomes("waiting")
        stack.rebuild()
        for lesson in lessons:
            stack.entries[lesson.id] = replace(stack.entries[lesson.id], commits={})
        stack.save()
