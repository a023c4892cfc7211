"""What the person said in one session: rules, sentences for themes, and open questions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson, OpenQuestion, Remark
from retro.core.records.session import PASTE_MARK, Evidence
from retro.core.redact import Redactor
from retro.core.redact.words import Words
from retro.core.text import split_sentences
from retro.extract.builtin.fixes import STOPPED
from retro.extract.builtin.outright import Stated, has_sign, names_in, stated_in
from retro.guard.index.table import WINDOW
from retro.memory.conventions import slot_of
from retro.sessions.moments.corrections import Judgement, chance_of_lasting, judge_messages, opening_message
from retro.sessions.moments.timeline import Timeline, evidence

READ_CHARACTERS = 4000
# A longer message is a task's brief, whose "always" and "never" hold for that task.
BRIEF_CHARACTERS = 600
WORTH_ASKING = 0.25
WORTH_GROUPING = 0.07
REMARK_WORDS = range(3, 41)
REMARK_CHARACTERS = 300
FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
MARKDOWN_FILE = re.compile(r"\b[\w-]{1,40}\.md\b")
QUOTED_LINE = (">", "$ ", "    ", "\t", "|")
LIST_MARKER = re.compile(r"^(?:[-*•#]|\d{1,2}[.)])\s+")


@dataclass
class Said:
    lessons: list[Lesson] = field(default_factory=list)
    possible: list[Lesson] = field(default_factory=list)  # rules only if another session says so too
    questions: list[OpenQuestion] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def read_messages(timeline: Timeline, redactor: Redactor, said: Said) -> None:
    """Add to `said`. A script's or a parent agent's prompt is not the person's."""
    session = timeline.session
    if session.mode == "subagent":
        return
    commands = _commands_run(timeline)
    opening = opening_message(session.events)
    for index, judgement in judge_messages(session).items():
        event = session.events[index]
        cited = evidence(session, event)
        sentences = list(_sentences(event.text))
        # The message that sets the task is no feedback, unless a rule is all that it says.
        if index == opening and (len(sentences) > 1 or session.mode == "headless"):
            continue
        found = _rules(event.text, sentences, commands, redactor)
        for stated in found:
            lesson = _lesson(stated, cited, judgement)
            stopped = _stops_a_command(timeline, index, stated)
            lasting = stated.lasting or stopped or _is_memory_shortcut(event.text)
            # A sentence that names nothing takes its subject from the sentences around it.
            is_only_sentence = sum(map(_can_give_a_subject, sentences)) <= 1
            stands_alone = is_only_sentence or "`" in stated.rule or bool(stated.avoid)
            (said.lessons if lasting and stands_alone else said.possible).append(lesson)
        if index != opening:
            said.remarks += remarks_in(event.text, cited, redactor)
            score = _chance_of_a_rule(event.text, sentences, judgement)
            if score >= WORTH_ASKING:
                said.questions.append(OpenQuestion((cited,), redactor.excerpt(event.text), score))


def _sentences(message: str) -> Iterator[str]:
    for line in FENCED.sub("\n", message[:READ_CHARACTERS]).splitlines():
        if not line.startswith(QUOTED_LINE) and line != PASTE_MARK:
            yield from split_sentences(LIST_MARKER.sub("", " ".join(line.split())))


def _can_give_a_subject(sentence: str) -> bool:
    """An interjection such as "No." cannot."""
    return len(Words(sentence).words) >= REMARK_WORDS.start


def _commands_run(timeline: Timeline) -> set[str]:
    """Each command's first one, two and three words: what a person would call it."""
    commands = (command for step in timeline.steps for command in step.commands)
    return {" ".join(command.words[:size]) for command in commands for size in (1, 2, 3)}


def _rules(message: str, sentences: list[str], commands: set[str], redactor: Redactor) -> list[Stated]:
    """A rule that would quote the log or name something private is left for the person to word."""
    if len(message) > BRIEF_CHARACTERS:
        return []
    found = filter(None, (stated_in(sentence, commands) for sentence in sentences))
    return [
        stated
        for stated in found
        if _word_runs(stated.rule).isdisjoint(_word_runs(message))
        and redactor.clean(stated.rule) == stated.rule
    ]


def _word_runs(text: str) -> set[tuple[str, ...]]:
    words = Words(text).words
    return {tuple(words[start : start + WINDOW]) for start in range(len(words) - WINDOW + 1)}


def _is_memory_shortcut(message: str) -> bool:
    """Claude Code once saved a line that starts with `#` to memory, and people still type it."""
    return message.startswith("# ") and "\n" not in message.strip()


def _stops_a_command(timeline: Timeline, index: int, stated: Stated) -> bool:
    """Whether the person has just stopped a command, or forbids the one that the agent has just run."""
    steps = [step for step in timeline.steps if step.at < index and step.turn == timeline.humans.index(index)]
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
    signed = names_memory or (len(message) <= BRIEF_CHARACTERS and any(map(has_sign, sentences)))
    return round(1 - (1 - judgement.lasting) * (0.5 if signed else 1), 3)


def remarks_in(message: str, cited: Evidence, redactor: Redactor) -> Iterator[Remark]:
    for sentence in _sentences(message):
        if len(Words(sentence).words) in REMARK_WORDS:
            lasting = chance_of_lasting(sentence)
            if lasting >= WORTH_GROUPING:
                yield Remark(redactor.excerpt(sentence, REMARK_CHARACTERS), cited, lasting)
