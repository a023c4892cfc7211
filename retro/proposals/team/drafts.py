"""The text of a request, and of a ticket."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro.core.lessons import as_markdown, one_line
from retro.core.records.proposal import Proposal
from retro.extract.merge import session_count

LONGEST_TITLE = 100


class Draft(NamedTuple):
    title: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode("utf-8", "replace")).hexdigest()


def request_draft(lessons: Sequence[Proposal], conventional: bool) -> Draft:
    subject = lessons[0].lesson if len(lessons) == 1 else f"add {len(lessons)} lessons for coding agents"
    title = f"docs(memory): {subject}" if conventional else subject[0].upper() + subject[1:]
    return Draft(_title(title), "\n".join(map(_proposal, lessons)))


def _proposal(lesson: Proposal) -> str:
    lines = [f"- **{name}:** {_inert(text)}" for name, text in _facts(lesson) if text]
    return "\n".join([f"### {_inert(lesson.lesson)}", "", *lines, ""])


def _facts(lesson: Proposal) -> Iterator[tuple[str, str]]:
    verdict = lesson.verdict
    doubt = "" if verdict.sure else " (unsure)"
    yield "Verdict", f"{verdict.tag}{doubt}. {verdict.winner_reason}"
    yield "Needs a careful look", ", ".join(verdict.gates)
    yield "Why", lesson.why
    yield "How to apply", lesson.how_to_apply
    if sessions := session_count(lesson.evidence):
        yield "Seen", f"{len(lesson.evidence)}x in {sessions} session{'s' * (sessions > 1)}"
    for note in lesson.notes:
        if note.startswith("Back-test: "):
            yield "Back-test", note.removeprefix("Back-test: ")


def ticket_mark(lesson: Proposal) -> str:
    """How a second try, or a teammate, finds the ticket again."""
    return f"<!-- retro ticket {lesson.id} -->"


def ticket_draft(lesson: Proposal, person_owned: bool) -> Draft:
    facts = {
        "What happened": lesson.what_happened,
        "Why it matters": lesson.why,
        "Cost of skipping": lesson.cost_of_skipping,
    }
    if lesson.basis == "hypothesis" and lesson.check:
        title, steps = f"Check: {lesson.lesson}", [lesson.check.steps]
        result = (
            f"You know whether it holds. Run `retro confirm {lesson.id}`, with `--refuted` if it does not."
        )
        facts["Who, and how long"] = f"{lesson.check.who}; {lesson.check.duration}"
    else:
        title, steps = f"Enforce: {lesson.lesson}", list(lesson.steps) or _steps(lesson)
        result = f"Work that goes against this is stopped, or no longer happens: {lesson.lesson}"
    task = _task(steps, result) if person_owned else _hand_off(lesson, steps, result)
    parts = [f"**{name}:** {_inert(text)}" for name, text in facts.items() if text]
    parts += [task, ticket_mark(lesson)]
    return Draft(_title(f"[person-owned] {title}" if person_owned else title), "\n\n".join(parts) + "\n")


def needs_person(lesson: Proposal) -> bool:
    """Settings, access and permissions are not an agent's to change."""
    for_person = lesson.check and not re.search(r"agent|anyone|\bCI\b", lesson.check.who, re.IGNORECASE)
    return bool(lesson.destination == "setting" or lesson.area in ("access", "permissions") or for_person)


def _steps(lesson: Proposal) -> list[str]:
    if lesson.destination == "setting":
        return [lesson.how_to_apply or lesson.lesson, *lesson.notes[:1]]
    return [
        "Look at this repository's hooks, linters and CI, and pick the earliest that can catch it.",
        f"Make it enforce this: {lesson.lesson}",
        "Show that it fails on work that breaks the rule, and passes on the default branch.",
    ]


def _task(steps: Sequence[str], result: str) -> str:
    boxes = "\n".join(f"- [ ] {_inert(step)}" for step in steps)
    return f"## Steps (person-owned)\n\n{boxes}\n\n**The result that confirms it:** {_inert(result)}"


def _hand_off(lesson: Proposal, steps: Sequence[str], result: str) -> str:
    # Each line starts with retro's own words, so no lesson can close the fence or start a `/` command.
    lines = [f"Goal: {lesson.lesson}"]
    if lesson.what_happened:
        lines.append(f"Background: {lesson.what_happened}")
    lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    lines += [f"Done when: {result}", "Work on a branch, and report what you ran and what it showed."]
    return "\n".join(["## Hand-off prompt", "", "```text", *map(one_line, lines), "```"])


def _inert(text: str) -> str:
    return _unlinked(as_markdown(text))


def _unlinked(text: str) -> str:
    """On a forge, "fixes #12" would also close that ticket; a title can become a commit's subject."""
    pieces = re.split(r"(`[^`]*`)", text)
    pieces[::2] = [re.sub(r"(?<!\\)#\d+", r"`\g<0>`", prose) for prose in pieces[::2]]
    return "".join(pieces)


def _title(text: str) -> str:
    text = _unlinked(one_line(text))
    return text if len(text) <= LONGEST_TITLE else text[: LONGEST_TITLE - 3].rstrip() + "..."
