"""The text of a request, and of a ticket."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retro.lessons import as_markdown, one_line
from retro.model.lesson import Lesson

LONGEST_TITLE = 100


class Draft(NamedTuple):
    title: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}"


def request_draft(lessons: Sequence[Lesson], conventional: bool) -> Draft:
    subject = lessons[0].lesson if len(lessons) == 1 else f"add {len(lessons)} lessons for coding agents"
    title = f"docs(memory): {subject}" if conventional else subject[0].upper() + subject[1:]
    return Draft(_title(title), "\n".join(map(_proposal, lessons)))


def _proposal(lesson: Lesson) -> str:
    verdict = lesson.verdict
    sessions = len({at.session for at in lesson.evidence})
    facts = {
        "Verdict": verdict and f"{verdict.tag}{'' if verdict.sure else ' (unsure)'}. {verdict.winner_reason}",
        "Needs a careful look": verdict and ", ".join(verdict.gates),
        "Why": lesson.why,
        "How to apply": lesson.how_to_apply,
        "Seen": sessions and f"{len(lesson.evidence)}x in {sessions} session{'s' * (sessions > 1)}",
        "Back-test": " ".join(
            x.removeprefix("Back-test: ") for x in lesson.notes if x.startswith("Back-test")
        ),
    }
    lines = [f"- **{name}:** {_inert(text)}" for name, text in facts.items() if text]
    return "\n".join([f"### {_inert(lesson.lesson)}", "", *lines, ""])


def ticket_mark(lesson: Lesson) -> str:
    """How a second try, or a teammate, finds the ticket again."""
    return f"<!-- retro ticket {lesson.id} -->"


def ticket_draft(lesson: Lesson, person_owned: bool) -> Draft:
    unproven = lesson.check if lesson.basis == "hypothesis" else None
    title = f"{'Check' if unproven else 'Enforce'}: {lesson.lesson}"
    steps = [unproven.steps] if unproven else list(lesson.steps) or _steps(lesson)
    result = (
        f"The check bears this out: {lesson.lesson} Then run `retro confirm {lesson.id}`, or add `--refuted`."
        if unproven
        else f"Work that goes against this is stopped, or no longer happens: {lesson.lesson}"
    )
    parts = [
        f"**What happened:** {_inert(lesson.what_happened)}",
        f"**Why it matters:** {_inert(lesson.why)}",
        f"**Cost of skipping:** {_inert(lesson.cost_of_skipping)}",
        *([f"**Who, and how long:** {_inert(f'{unproven.who}; {unproven.duration}')}"] if unproven else []),
        _task(steps, result) if person_owned else _hand_off(lesson, steps, result),
        ticket_mark(lesson),
    ]
    return Draft(_title(f"[person-owned] {title}" if person_owned else title), "\n\n".join(parts) + "\n")


def needs_person(lesson: Lesson) -> bool:
    """Settings, access and permissions are not an agent's to change."""
    for_person = lesson.check and not re.search(r"agent|anyone|\bCI\b", lesson.check.who, re.IGNORECASE)
    return bool(lesson.destination == "setting" or lesson.area in ("access", "permissions") or for_person)


def _steps(lesson: Lesson) -> list[str]:
    if lesson.destination == "setting":
        return [lesson.how_to_apply, *lesson.notes[:1]]
    return [
        "Look at this repository's hooks, linters and CI, and pick the earliest that can catch it.",
        f"Make it enforce this: {lesson.how_to_apply}",
        "Show that it fails on work that breaks the rule, and passes on the default branch.",
    ]


def _task(steps: Sequence[str], result: str) -> str:
    boxes = "\n".join(f"- [ ] {_inert(step)}" for step in steps)
    return f"## Steps (person-owned)\n\n{boxes}\n\n**The result that confirms it:** {_inert(result)}"


def _hand_off(lesson: Lesson, steps: Sequence[str], result: str) -> str:
    # Each line starts with retro's own words, so no lesson can close the fence or start a `/` command.
    lines = [f"Goal: {lesson.lesson}", f"Background: {lesson.what_happened}"]
    lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    lines += [f"Done when: {result}", "Work on a branch, and report what you ran and what it showed."]
    return "\n".join(["## Hand-off prompt", "", "```text", *map(one_line, lines), "```"])


def _inert(text: str) -> str:
    """On a forge, "fixes #12" would also close that ticket."""
    pieces = re.split(r"(`[^`]*`)", as_markdown(text))
    return "".join(x if at % 2 else re.sub(r"(?<!\\)#\d+", r"`\g<0>`", x) for at, x in enumerate(pieces))


def _title(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= LONGEST_TITLE else text[: LONGEST_TITLE - 3].rstrip() + "..."
