"""Refuse an edit that takes out more than its lesson speaks of, or brings in what it does not say."""

from collections.abc import Iterator, Sequence

from retro.core.markdown.outline import outline
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule, Tag
from retro.core.text import sentence_spans
from retro.proposals.editing.document import Hunk, quote
from retro.proposals.writing.changes import Revision
from retro.proposals.writing.reply import Refusal
from retro.proposals.writing.word_overlap import ADDRESS, facts_in, share_in, words_in

# Shares of a sentence's words. With fewer left it is gone; with fewer in common it is on another subject.
SURVIVES, RELATED = 0.5, 0.3
# Room for a heading or a skill's front matter, in characters, beside a few times the lesson's own length.
SPARE_CHARACTERS, MOST_GROWTH = 300, 3


def what_is_lost(
    lesson: Lesson, tag: Tag, rules: Sequence[Rule], overturns: Sequence[str], revisions: Sequence[Revision]
) -> list[str]:
    """The names and sentences that the edit drops, for the reviewer. `rules` are those that it may reword."""
    added = "\n".join(revision.added for revision in revisions)
    subject = " ".join([lesson.lesson, *(rule.block or rule.text for rule in rules)])
    dropped = []
    for revision in revisions:
        for hunk in revision.hunks:
            removed = revision.removed_by(hunk)
            if share_in(removed, "".join(hunk.lines)) == 1:
                continue
            place = f"{revision.page.name}:{hunk.start + 1}"
            outside = _outside_rules(revision, hunk, rules)
            if tag != "CONFLICTS" and share_in(outside, "".join(hunk.lines)) < 1:
                allowed = "only the rule that it extends" if tag == "EXTENDS" else "no text that is there"
                raise Refusal(f"{place}: a lesson that is {tag} may reword {allowed}.")
            for lost in _lost_parts(removed, added, SURVIVES if tag == "CONFLICTS" else RELATED):
                if share_in(lost, lesson.lesson) < 1:
                    _require_overturned(place, lost, overturns if tag == "CONFLICTS" else ())
                    dropped.append(lost)
            if not _adds_name_of_lesson(lesson, removed, "".join(hunk.lines)):
                _require_related(place, outside, added, subject)
    return [lost for lost in dict.fromkeys(dropped) if sum(lost in other for other in set(dropped)) == 1]


def _outside_rules(revision: Revision, hunk: Hunk, rules: Sequence[Rule]) -> str:
    """The lines that the hunk changes beyond the items, paragraphs or code blocks of `rules`."""
    own: set[int] = set()
    for rule in rules:
        if rule.path != revision.page.file.path:
            continue
        own.update(range(rule.line, rule.end_line + 1))
        for block in outline(revision.page.file.text).blocks:
            if block.line <= rule.line <= block.end_line:
                own.update(range(block.line, (block.item or block).end_line + 1))
    others = (index for index in range(hunk.start, hunk.end) if index + 1 not in own)
    return "".join(revision.removed_by(Hunk(index, index + 1, ())) for index in others)


def _sentences(text: str) -> Iterator[str]:
    """Line by line, so that each command of a code block is one."""
    for line in text.splitlines():
        for start, end in sentence_spans(line):
            sentence = line[start:end].strip().lstrip("-*+# ")
            if words_in(sentence):
                yield sentence


def _lost_parts(removed: str, added: str, enough: float) -> list[str]:
    sentences = [sentence for sentence in _sentences(removed) if share_in(sentence, added) < enough]
    return [*sentences, *(fact for fact in facts_in(removed) if share_in(fact, added) < 1)]


def _require_overturned(place: str, lost: str, overturns: Sequence[str]) -> None:
    for overturned in overturns:
        names_part = words_in(overturned) and share_in(overturned, lost) == 1
        if names_part or share_in(lost, overturned) == 1:
            return
    raise Refusal(f"{place}: it removes {quote(lost)}, which the lesson does not overturn.")


def _adds_name_of_lesson(lesson: Lesson, removed: str, new: str) -> bool:
    """A line may contradict the lesson in other words. Then its new form has a name that the lesson gives."""
    names = set(words_in(" ".join([*facts_in(lesson.lesson), lesson.prefer])))
    return bool(names.intersection(words_in(new)).difference(words_in(removed)))


def _require_related(place: str, text: str, added: str, subject: str) -> None:
    if share_in(text, subject) == 0:
        raise Refusal(f"{place} has nothing to do with the lesson, so it must stay.")
    for sentence in _sentences(text):
        if share_in(sentence, added) < SURVIVES and not _is_related(sentence, subject):
            raise Refusal(f"{place}: {quote(sentence)} is on another subject, so it must stay.")


def _is_related(sentence: str, subject: str) -> bool:
    names = " ".join(facts_in(subject))
    shares_name = any(share_in(fact, subject) for fact in facts_in(sentence)) or share_in(sentence, names)
    return bool(shares_name) or share_in(sentence, subject) >= RELATED


def what_is_made_up(lesson: Lesson, memory_text: str, added: str, removed: str) -> list[str]:
    """Names and commands in the new text that neither the lesson nor memory has. An address is refused."""
    said = " ".join((lesson.lesson, lesson.why, lesson.how_to_apply, lesson.prefer, *lesson.steps))
    if len(added) > len(removed) * 2 + len(said) * MOST_GROWTH + SPARE_CHARACTERS:
        raise Refusal("It adds far more text than the lesson holds.")
    for address in ADDRESS.findall(added):
        if address not in said and address not in memory_text:
            raise Refusal(f"It adds the address {quote(address)}, which the lesson does not give.")
    known = set(words_in(f"{said} {memory_text}"))
    return [fact for fact in facts_in(added) if not fact.istitle() and not known.issuperset(words_in(fact))]


def states_lesson(lesson: Lesson, added: str) -> bool:
    """Whether the new text has much of the lesson's words, or, as a translation would, all of its names."""
    names = " ".join(facts_in(lesson.lesson))
    return share_in(lesson.lesson, added) >= RELATED or (bool(names) and share_in(names, added) == 1)
