"""What the person said in one session: rules, remarks for themes, and open questions."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson, OpenQuestion, Remark
from retro.core.records.session import PASTE_MARK, Evidence, Session
from retro.core.redact import Redactor
from retro.core.redact.words import Words
from retro.core.text import split_sentences, split_words, stems
from retro.extract.builtin.fixes import STOPPED
from retro.extract.builtin.outright import Stated, has_sign, names_in, stated_in
from retro.guard.index.table import WINDOW
from retro.memory.conventions import slot_of
from retro.sessions.moments.corrections import Judgement, chance_of_lasting, judge_messages, opening_message
from retro.sessions.moments.timeline import Timeline, edits_code, evidence
from retro.sessions.tools import written_text

READ_CHARACTERS = 4000
# A longer message is a task's brief or pasted prose, and what it says holds for that task.
BRIEF_CHARACTERS = 600
WORTH_ASKING = 0.5  # a message must be likelier than not to hold a rule
WORTH_GROUPING = 0.07
# A text keeps this share of its chance for each word, after the first, that the session wrote into code.
CODE_WORD_DISCOUNT = 0.6
REMARK_WORDS = range(3, 41)
REMARK_CHARACTERS = 300
FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
MARKDOWN_FILE = re.compile(r"\b[\w-]{1,40}\.md\b")
QUOTED_LINE = (">", "$ ", "    ", "\t", "|")
# Beside Markdown's own markers, people type `•` and a leading `#`.
TYPED_MARKER = re.compile(r"^(?:[-*•#]|\d{1,2}[.)])\s+")


@dataclass
class MessageFindings:
    lessons: list[Lesson] = field(default_factory=list)
    possible: list[Lesson] = field(default_factory=list)  # rules only if another session says so too
    questions: list[OpenQuestion] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def extract_from_messages(timeline: Timeline, redactor: Redactor) -> MessageFindings:
    """A script's or a parent agent's prompt is not the person's, and gives nothing."""
    session, found = timeline.session, MessageFindings()
    if session.mode == "subagent":
        return found
    commands = _commands_run(timeline)
    code_stems = _stems_in_code(session)
    opening = opening_message(session.events)
    for index, judgement in judge_messages(session).items():
        message = session.events[index].text
        cited = evidence(session, session.events[index])
        sentences = list(_sentences(message))
        # The message that sets the task is no feedback, unless a rule is all that it says.
        if index == opening and (len(sentences) > 1 or session.mode == "headless"):
            continue
        for stated in _stated_rules(message, sentences, commands, redactor):
            lasts = (
                stated.lasting or _is_memory_shortcut(message) or _stops_a_command(timeline, index, stated)
            )
            if lasts and _stands_alone(stated, sentences):
                found.lessons.append(_lesson(stated, cited, judgement))
            else:
                found.possible.append(_lesson(stated, cited, judgement))
        if index == opening:
            continue
        if len(message) <= BRIEF_CHARACTERS:
            found.remarks += remarks_in(message, cited, redactor, code_stems)
        score = _chance_of_a_rule(message, sentences, judgement)
        if score >= WORTH_ASKING:
            score = round(score * _code_discount(message, code_stems), 3)
            found.questions.append(OpenQuestion((cited,), redactor.excerpt(message), score))
    return found


def remarks_in(
    message: str, cited: Evidence, redactor: Redactor, code_stems: Set[str] = frozenset()
) -> Iterator[Remark]:
    """The sentences that may be about how to work. One with a link is about what it links to."""
    for sentence in _sentences(message):
        if len(Words(sentence).words) not in REMARK_WORDS or "://" in sentence:
            continue
        chance = chance_of_lasting(sentence) * _code_discount(sentence, code_stems)
        if chance >= WORTH_GROUPING:
            yield Remark(redactor.excerpt(sentence, REMARK_CHARACTERS), cited, round(chance, 3))


def _sentences(message: str) -> Iterator[str]:
    for line in FENCED.sub("\n", message[:READ_CHARACTERS]).splitlines():
        if not line.startswith(QUOTED_LINE) and line != PASTE_MARK:
            yield from split_sentences(TYPED_MARKER.sub("", " ".join(line.split())))


def _stems_in_code(session: Session) -> set[str]:
    words: set[str] = set()
    for event in filter(edits_code, session.events):
        words.update(split_words(written_text(event)[:READ_CHARACTERS]))
    return set(stems(" ".join(words)))


def _code_discount(text: str, code_stems: Set[str]) -> float:
    """Talk of the code being written recurs for as long as a task does, and would pass for a habit."""
    shared = len(code_stems & set(stems(text[:READ_CHARACTERS])))
    return CODE_WORD_DISCOUNT ** max(shared - 1, 0)


def _commands_run(timeline: Timeline) -> set[str]:
    """Each command's first one, two and three words: what a person would call it."""
    names: set[str] = set()
    for step in timeline.steps:
        for command in step.commands:
            names.update(" ".join(command.words[:size]) for size in (1, 2, 3))
    return names


def _stated_rules(
    message: str, sentences: list[str], commands: set[str], redactor: Redactor
) -> Iterator[Stated]:
    """A rule that would quote the log or name something private is left for the person to word."""
    if len(message) > BRIEF_CHARACTERS:
        return
    for sentence in sentences:
        stated = stated_in(sentence, commands)
        if stated is None or redactor.clean(stated.rule) != stated.rule:
            continue
        if _word_runs(stated.rule).isdisjoint(_word_runs(message)):
            yield stated


def _word_runs(text: str) -> set[tuple[str, ...]]:
    """Each run of words that is long enough for the guard to call it a copy."""
    words = Words(text).words
    return {tuple(words[start : start + WINDOW]) for start in range(len(words) - WINDOW + 1)}


def _stands_alone(stated: Stated, sentences: list[str]) -> bool:
    """A rule that names nothing takes its subject from the sentences around it. A bare "No." has none."""
    if "`" in stated.rule or stated.avoid:
        return True
    return sum(len(Words(sentence).words) >= REMARK_WORDS.start for sentence in sentences) <= 1


def _is_memory_shortcut(message: str) -> bool:
    """Claude Code once saved a line that starts with `#` to memory, and people still type it."""
    return message.startswith("# ") and "\n" not in message.strip()


def _stops_a_command(timeline: Timeline, index: int, stated: Stated) -> bool:
    """Whether the person has just stopped a command, or forbids the one that the agent has just run."""
    turn = timeline.humans.index(index)
    steps = [step for step in timeline.steps if step.turn == turn]
    if steps and steps[-1].commands and steps[-1].event.outcome in STOPPED:
        return True
    return stated.forbids and any(run.program == stated.avoid for step in steps for run in step.commands)


def _lesson(stated: Stated, cited: Evidence, judgement: Judgement) -> Lesson:
    return Lesson(
        id=new_id(stated.rule),
        lesson=stated.rule,
        category="mistake-correction" if judgement.kind == "correction" else "preference-uncovered",
        confidence="one-shot",  # so `--apply` waits for a second session
        area="tool use" if stated.avoid or stated.prefer else "agent instructions",
        evidence=(cited,),
        avoid=stated.avoid,
        prefer=stated.prefer,
        before=stated.before,
        folder=names_in(stated.rule).folder,
    )


def _chance_of_a_rule(message: str, sentences: list[str], judgement: Judgement) -> float:
    if _is_memory_shortcut(message):
        return 1.0
    if judgement.kind == "other":
        return 0.0
    # Feedback that names a memory file is about a rule: one that was broken, or one to write down.
    names_memory = any(slot_of(name) for name in MARKDOWN_FILE.findall(message[:READ_CHARACTERS]))
    has_a_sign = len(message) <= BRIEF_CHARACTERS and any(map(has_sign, sentences))
    if names_memory or has_a_sign:
        return round((1 + judgement.lasting) / 2, 3)
    return judgement.lasting
