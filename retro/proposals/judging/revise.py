"""A reviewer's changes to a lesson: its wording, tag, target or home. Its id stays."""

from collections.abc import Sequence
from dataclasses import replace

from retro.confront.decision import chosen_verdict
from retro.confront.verdicts import confront
from retro.core.errors import Exit, RetroError
from retro.core.lessons import TYPED_SOURCES
from retro.core.records.lesson import Destination
from retro.core.records.proposal import JudgedLesson, Proposal
from retro.core.records.rule import Rule, Tag, Verdict
from retro.core.workspace import Workspace
from retro.extract.builtin.outright import typed_lesson
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.proposals import ledger
from retro.proposals.judging.comparing import Compared, from_result, reviewer_override, same_rule
from retro.proposals.judging.hand_edit import is_edited_by_hand, require_edit_can_stay
from retro.proposals.judging.judge import explain_and_route, named_judge
from retro.proposals.judging.overlap import compare_with_pending
from retro.proposals.judging.pending import pending_rules, unmerged_rules
from retro.proposals.ledger import store
from retro.proposals.writing.reply import Task
from retro.proposals.writing.write import write_all


def amended(
    ws: Workspace,
    lesson: Proposal,
    *,
    wording: str = "",
    tag: Tag | None = None,
    target: str | None = None,
    destination: Destination | None = None,
    judge: str | None = None,
    discard: bool = False,
) -> JudgedLesson:
    """The lesson changed, then confronted and routed again. Nothing is written.

    An edit that the person made in their editor is kept as it is, unless they `discard` it.
    """
    require_pending(lesson)
    if is_edited_by_hand(lesson):
        if not discard:
            is_changed = bool(tag or target or destination) or wording not in ("", lesson.lesson)
            require_edit_can_stay(_on_its_base(ws, lesson), lesson, is_changed)
            return lesson
        lesson = replace(lesson, verdict=replace(lesson.verdict, overruled=False))
    if wording and wording != lesson.lesson:
        lesson = _reworded(lesson, wording)
    if destination:
        lesson = replace(lesson, destination=destination, chosen=True)
    client = named_judge(ws, judge or ws.config.judge, offer=False)
    return _judge_again(_on_its_base(ws, lesson), lesson, client, tag, target)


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


def _judge_again(
    ws: Workspace, lesson: Proposal, client: str | None, tag: Tag | None = None, target: str | None = None
) -> JudgedLesson:
    """`target` is PATH:LINE. With a target and no tag, the lesson is confronted with that rule alone."""
    memory = load_memory(ws, ws.base)
    rule = _rule_at(ws, memory.rules, target) if target else None
    if not tag and not rule and (choice := reviewer_override(memory, lesson)):
        tag, rule = choice.tag, choice.target
    proposals = [other for other in ledger.load(ws) if other.status == "open"]
    pending = [other for other in pending_rules(ws, proposals) if other.lesson_id != lesson.id]
    pending += unmerged_rules(ws, memory)
    if client:
        compared = _by_model(ws, client, memory, lesson, tag, rule, pending)
    else:
        others = compare_with_pending(ws, [lesson], pending)
        compared = Compared(lesson, _local_verdict(ws, memory, lesson, tag, rule), [*others.values()])
    return explain_and_route(ws, memory, compared, {})


def _by_model(
    ws: Workspace,
    client: str,
    memory: Memory,
    lesson: Proposal,
    tag: Tag | None,
    rule: Rule | None,
    pending: Sequence[Rule],
) -> Compared:
    result = write_all(ws, client, memory, [Task(lesson, tag, rule)], pending).get(lesson.id)
    if result is None:
        raise RetroError(
            f"{client} wrote no edit, so nothing was changed", "Try again, or add --judge local."
        )
    if lesson.branch and result.is_refused and result.written.plan:
        hint = "Nothing was changed. Try other words, or add --judge local."
        raise RetroError(result.written.plan.notes[0].rstrip("."), hint)
    return from_result(ws, memory, lesson, result)


def _local_verdict(
    ws: Workspace, memory: Memory, lesson: Proposal, tag: Tag | None, rule: Rule | None
) -> Verdict:
    sentences = [lesson.lesson]
    if not (tag or rule):
        return confront(ws, sentences, memory.rules, typed=sentences if lesson.source == "learn" else ())[0]
    verdict = confront(ws, sentences, [rule] if rule else memory.rules)[0]
    rule = rule or verdict.target or same_rule(memory, lesson.verdict.target)
    tag = tag or _tag_for_target(verdict, lesson)
    if tag != "NEW" and rule is None:
        raise RetroError(f"{tag} needs a rule to point at", "Name it with --target PATH:LINE.", Exit.USAGE)
    return chosen_verdict(lesson.lesson, tag, rule, verdict)


def _rule_at(ws: Workspace, rules: Sequence[Rule], place: str) -> Rule:
    path, _, line = place.replace("\\", "/").removeprefix("./").rpartition(":")
    for rule in rules:
        if line.isdecimal() and rule.path == path and rule.line <= int(line) <= rule.end_line:
            return rule
    hint = "Give PATH:LINE of a rule in a memory file, with the path from the repository's root."
    raise RetroError(f"There is no rule at {place} on {ws.base}", hint, Exit.USAGE)


def _tag_for_target(verdict: Verdict, lesson: Proposal) -> Tag:
    """Naming a target says that the lesson belongs with that rule, so it is not NEW."""
    tags = (verdict.tag, lesson.verdict.tag)
    return next((tag for tag in tags if tag != "NEW"), "EXTENDS")
