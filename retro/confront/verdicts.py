"""The entry points: confront sentences with rules or with each other, or a memory with itself."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from retro.confront.by_words import find_by_words
from retro.confront.decision import Findings, decide
from retro.confront.gates import gates_for
from retro.confront.load_models import load_models, similarity_on_disk
from retro.confront.question import Copies, Question, against_earlier, as_rule
from retro.confront.reasons import reason_for
from retro.confront.rewording import merge_text
from retro.core.records.rule import Gate, Rule, Verdict
from retro.core.workspace import Workspace

Judge = Callable[[Sequence[str], Sequence[Rule]], Sequence[Verdict]]
# A run's lessons are mostly unrelated, and reading them all would double its time. In the training
# cases, one repeat or conflict in forty ranks below this.
RELATED_LESSONS = 5.0
SHORTEST_COPY_WORDS = 3


def confront(
    ws: Workspace,
    sentences: Sequence[str],
    rules: Sequence[Rule],
    judge: Judge | None = None,
    typed: Collection[str] = (),
) -> list[Verdict]:
    """One verdict for each sentence, in order. With no `judge`, the local models decide.

    `typed` are those of the sentences that the person wrote.
    """
    questions = [Question(as_rule(text), typed=text in typed) for text in sentences]
    verdicts = _answer(ws, questions, rules, judge)
    # A rejected lesson can be repeated, but there is nothing in it to extend or contradict.
    again = [index for index, verdict in enumerate(verdicts) if _builds_on_rejection(verdict)]
    if again:
        standing = [rule for rule in rules if rule.origin != "rejection"]
        answers = _answer(ws, [questions[index] for index in again], standing, judge)
        for index, verdict in zip(again, answers, strict=True):
            verdicts[index] = verdict
    return _gated(ws, sentences, verdicts)


def compare_pairwise(ws: Workspace, sentences: Sequence[str]) -> list[Verdict]:
    """Each sentence against those before it. A target's line is its place in `sentences`, from 1."""
    rules = [as_rule(text, line) for line, text in enumerate(sentences, 1)]
    questions = [
        against_earlier(rules, index)._replace(least_relevance=RELATED_LESSONS) for index in range(len(rules))
    ]
    return _gated(ws, sentences, _answer(ws, questions, rules))


def confront_added(
    ws: Workspace, added: Sequence[Rule], kept: Sequence[Rule], judge: Judge | None = None
) -> list[Verdict]:
    """Each added rule against those that are kept, and with no `judge` against those added before it."""
    rules = [*kept, *added]
    questions = [against_earlier(rules, index) for index in range(len(kept), len(rules))]
    verdicts = _answer(ws, questions, kept if judge else rules, judge)
    return _gated(ws, [rule.text for rule in added], verdicts)


def _answer(
    ws: Workspace, questions: Sequence[Question], rules: Sequence[Rule], judge: Judge | None = None
) -> list[Verdict]:
    """Verdicts with reasons and merged text, but no gates."""
    copies = Copies(rules)
    plain = [_plain_findings(question, rules, copies) for question in questions]
    rest = [question for question, found in zip(questions, plain, strict=True) if found is None]
    judged = iter(_judge(ws, rest, rules, judge) if rest else ())
    verdicts = []
    for question, found in zip(questions, plain, strict=True):
        verdict = decide(found) if found else next(judged)
        verdicts.append(_completed(question, verdict, copies))
    return verdicts


def _builds_on_rejection(verdict: Verdict) -> bool:
    return verdict.target is not None and verdict.target.origin == "rejection" and verdict.tag != "REDUNDANT"


def _plain_findings(question: Question, rules: Sequence[Rule], copies: Copies) -> Findings | None:
    """For a lesson that needs no search: memory has its very words, or has no rules."""
    if same := copies.of(question.subject, question):
        return Findings(question.subject, copy=same[0])
    if not any(map(question.admits, range(len(rules)))):
        return Findings(question.subject, has_rules=False)
    return None


def _judge(
    ws: Workspace, questions: Sequence[Question], rules: Sequence[Rule], judge: Judge | None
) -> Sequence[Verdict]:
    if judge:
        return judge([question.subject.text for question in questions], rules)
    if models := load_models(ws):
        from retro.confront.by_model import find_by_model

        findings = find_by_model(models, questions, rules)
    else:
        findings = find_by_words(questions, rules)
    return [
        decide(found._replace(typed=question.typed))
        for question, found in zip(questions, findings, strict=True)
    ]


def _completed(question: Question, verdict: Verdict, copies: Copies) -> Verdict:
    subject, target = question.subject, verdict.target
    verdict = replace(verdict, reason=verdict.reason or reason_for(subject, verdict))
    if target is None:
        return verdict
    places = dict.fromkeys([*verdict.also, *copies.of(target, question)])
    merged = verdict.merged
    if verdict.tag == "EXTENDS" and verdict.sure and not merged:
        merged = merge_text(target.whole, subject.text)
    also = tuple(rule for rule in places if rule != target and rule.origin != "rejection")
    return replace(verdict, also=also, merged=merged)


def _gated(ws: Workspace, sentences: Sequence[str], verdicts: Sequence[Verdict]) -> list[Verdict]:
    if not sentences:
        return []
    similarity, gated = similarity_on_disk(ws), []
    found = gates_for(sentences, similarity.vectors if similarity else None)
    for verdict, gates in zip(verdicts, found, strict=True):
        conflict: tuple[Gate, ...] = ("conflict",) if verdict.tag == "CONFLICTS" else ()
        gated.append(replace(verdict, gates=tuple(dict.fromkeys([*conflict, *gates, *verdict.gates]))))
    return gated


def confront_memory(ws: Workspace, rules: Sequence[Rule]) -> list[tuple[Rule, Verdict]]:
    """Each rule that contradicts or repeats another, which is its verdict's target; a pair comes once.

    With no model, only word-for-word copies are found."""
    copies = dict(_copied_rules(rules))
    distinct = [rule for rule in rules if rule not in copies]
    found = list(copies.items())
    if len(distinct) > 1 and (models := load_models(ws)):
        from retro.confront.memory_pairs import find_clashes

        found += find_clashes(models, distinct)
    order = {rule: index for index, rule in enumerate(rules)}
    return sorted(found, key=lambda pair: order[pair[0]])


def _copied_rules(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Verdict]]:
    copies = Copies(rules)
    for index, rule in enumerate(rules):
        # A command or a few words turn up wherever they are needed, and that is no fault.
        if rule.kind == "command" or rule.text.endswith(":") or len(rule.text.split()) < SHORTEST_COPY_WORDS:
            continue
        if same := copies.of(rule, against_earlier(rules, index)):
            yield rule, decide(Findings(rule, copy=same[0]))
