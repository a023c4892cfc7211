"""One proposal on one screen: the lesson, its verdict, evidence, cost and diff."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from retro.cli.remarks import other_close_rules
from retro.cli.report import TAG_STYLES, is_here
from retro.cli.terminal import Styled, counted, inert, say
from retro.core.lessons import pointer
from retro.core.records.proposal import Proposal
from retro.core.records.rule import Verdict
from retro.core.records.session import Cost
from retro.core.workspace import Workspace
from retro.extract.merge import session_count
from retro.proposals import ledger
from retro.proposals.branches.diff import change_of
from retro.proposals.editing.document import ANCHOR
from retro.proposals.team.excerpts import Excerpts

LABEL_WIDTH = 10
WIDEST = 110
BRIEF_EVIDENCE = 2
BRIEF_DIFF_LINES = 24
LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Screen:
    """`brief` leaves out what `retro show` adds, so that a review fits a terminal."""

    def __init__(self, ws: Workspace, brief: bool = False) -> None:
        self.ws = ws
        self.brief = brief
        self.excerpts = Excerpts(ws)

    def show(self, lessons: Sequence[Proposal], place: str = "") -> None:
        """The lessons of one branch, then its diff."""
        for lesson in lessons:
            self.headline(lesson, place if lesson is lessons[0] else "and ")
            for label, text in self.facts(lesson):
                _say_fact(label, text)
            say()
        if len(lessons) > 1:
            say(f"These {len(lessons)} lessons change the same lines, so they share one branch.")
        self.diff(lessons)

    def headline(self, lesson: Proposal, place: str) -> None:
        verdict = lesson.verdict
        tag = Styled(verdict.tag + ("" if verdict.sure else " (unsure)"), TAG_STYLES[verdict.tag])
        say(Styled(place, "dim"), tag, f"  {lesson.id}  ", Styled(lesson.status, "dim"))
        for line in _folded(lesson.lesson, 0):
            say(Styled(line, "bold"))

    def facts(self, lesson: Proposal) -> Iterator[tuple[str, str]]:
        if lesson.teammate:
            yield "From", lesson.teammate.name + (f", on {lesson.branch}" if lesson.branch else "")
        if not self.brief:
            yield "Happened", lesson.what_happened
        yield "Why", lesson.why
        if not self.brief:
            yield "Apply", lesson.how_to_apply
            yield "Kind", f"{lesson.category}, {lesson.confidence}, {lesson.severity} severity, {lesson.area}"
        yield from _verdict_facts(lesson.verdict)
        # In a review the person decides anyway.
        if lesson.verdict.gates and not self.brief:
            gates = ", ".join(lesson.verdict.gates)
            yield "Gates", f"{gates}. A cautious guess from its words, which only stops `--apply`."
        if lesson.cause != "unsaid" or not self.brief:
            yield "Cause", f"{lesson.cause}. {lesson.cause_reason}"
        yield from self.evidence(lesson)
        if lesson.elsewhere:
            yield "Project", f"Seen only in {lesson.elsewhere}, so check that it holds here."
        yield "Cost", f"{_cost(lesson.cost)} {lesson.cost_of_skipping}"
        if lesson.check and lesson.basis == "hypothesis":
            yield "Check", f"{lesson.check.steps} ({lesson.check.who}; {lesson.check.duration})"
        if _has_guessed_section(lesson):
            again = f"`retro edit {lesson.id} --again`"
            yield "Section", f"A guess from its words. Once you have a model, {again} lets it choose."
        elsewhere = "" if is_here(self.ws, lesson) else f" in {lesson.repo}"
        yield "Home", " ".join([f"{lesson.destination}{elsewhere}.", *lesson.notes])

    def evidence(self, lesson: Proposal) -> Iterator[tuple[str, str]]:
        shown = lesson.evidence[-BRIEF_EVIDENCE:] if self.brief else lesson.evidence
        for cited in shown:
            when = f" {cited.time[:10]}" if cited.time else ""
            yield (
                "Evidence" if cited is shown[0] else "",
                f"{pointer(cited)}{when}  {self.excerpts.of(lesson, cited)}",
            )
        if len(shown) < len(lesson.evidence):
            sessions = counted(session_count(lesson.evidence), "session")
            yield "", f"{len(lesson.evidence)} times in all, in {sessions}"

    def diff(self, lessons: Sequence[Proposal]) -> None:
        first = lessons[0]
        if not (change := change_of(self.ws, first, lessons[1:])):
            return
        lines = list(_diff_lines(change.patch)) or [
            Styled("Memory has it already: only its record is added.")
        ]
        lines = [piece for line in lines for piece in _fitted(line)]
        shown = lines[:BRIEF_DIFF_LINES] if self.brief else lines
        for line in shown:
            say(line)
        if len(shown) < len(lines):
            say(Styled(f"{len(lines) - len(shown)} more lines: retro show {first.id}", "dim"))
        elif not self.brief:
            home = ledger.repository_of(self.ws, first)
            there = "" if home is self.ws else f" (in {home.repo.root})"
            say(Styled(f"With its record: git diff {change.compare}{there}", "dim"))


def _has_guessed_section(lesson: Proposal) -> bool:
    is_local = lesson.source == "builtin" or not lesson.verdict.sure
    return lesson.status == "open" and is_local and any(e.action == "add" and e.section for e in lesson.edits)


def _verdict_facts(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if (rule := verdict.target) and verdict.tag != "NEW":
        section = f" ({rule.section[-1]})" if rule.section else ""
        yield "Rule", f"{rule.path}:{rule.line}{section}  {rule.whole}"
        for other in verdict.also:
            yield "Also" if other is verdict.also[0] else "", f"{other.path}:{other.line}  {other.text}"
    for other in (closest := other_close_rules(verdict)):
        yield "Closest" if other is closest[0] else "", f"{other.path}:{other.line}  {other.text}"
    yield "Verdict", verdict.reason
    if verdict.winner:
        yield "Winner", f"The {verdict.winner}. {verdict.winner_reason}"


def _cost(cost: Cost) -> str:
    minutes, seconds = divmod(round(cost.seconds), 60)
    parts = [
        f"{minutes} min" if minutes else f"{seconds} s" if seconds else "",
        counted(cost.calls, "call") if cost.calls else "",
        f"{cost.tokens:,} tokens" if cost.tokens else "",
    ]
    return ", ".join(filter(None, parts)) + " so far." if any(parts) else ""


def _say_fact(label: str, text: str) -> None:
    for number, line in enumerate(_folded(text.strip(), LABEL_WIDTH)):
        say(Styled(f"{'' if number else label:<{LABEL_WIDTH}}", "dim"), line)


def _folded(text: str, indent: int) -> list[str]:
    text = inert(text.replace("\n", " "))
    if not sys.stdout.isatty():
        return [text] if text else []
    width = max(min(shutil.get_terminal_size().columns, WIDEST) - indent, 20)
    return textwrap.wrap(text, width, break_on_hyphens=False)


def _fitted(line: Styled) -> list[Styled]:
    """On a terminal, a long changed line is folded, and a long unchanged one is cut."""
    mark, text = line.text[:1], line.text[1:]
    pieces = _folded(text, len("  ..."))
    if len(pieces) < 2:
        return [line]
    if not line.style:
        return [Styled(f"{mark}{pieces[0]} ...")]
    return [Styled(("   " if number else mark) + piece, line.style) for number, piece in enumerate(pieces)]


def _diff_lines(patch: str) -> Iterator[Styled]:
    try:
        files = PatchSet(f"{line}\n" for line in patch.split("\n")[:-1])
    except UnidiffParseError:  # it cannot read every file name
        yield from (Styled(line, LINE_STYLES.get(line[:1], "")) for line in patch.split("\n"))
        return
    for file in files:
        yield Styled(file.path + (" (new)" if file.is_added_file else ""), "bold")
        for hunk in file:
            yield Styled(f"@@ line {hunk.target_start}", "cyan")
            for line in hunk:
                if line.line_type in "+-" or (line.is_context and not ANCHOR.match(line.value)):
                    yield Styled(
                        line.line_type + line.value.rstrip("\r\n"), LINE_STYLES.get(line.line_type, "")
                    )
