"""A fresh agent as the confront step's judge: all lessons against all rules, in one call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import msgspec

from retro.agents.catalog import require
from retro.agents.exchange import Request, reply_object
from retro.agents.failure import off_schema
from retro.agents.meter import Meter
from retro.agents.prompt import compose, prompt_budget, quoted
from retro.agents.schema import object_of
from retro.core.lessons import one_line
from retro.core.records.rule import Rule, Tag, Verdict
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.paid import save_reply, saved_reply
from retro.extract.llm.related import RuleIndex, size

if TYPE_CHECKING:
    from retro.confront.verdicts import Judge

LESSONS_A_CALL = 50
LONGEST_REASON = 300
SURE_SCORE, UNSURE_SCORE = 0.95, 0.5
FACT = re.compile(
    r"""`[^`]+`                    # a code span
    | (?<![\w-])--?[A-Za-z][\w-]*  # a flag
    | \w+(?:[./_]\w+)+             # a path, a version or a dotted name
    | \w*\d\w*                     # a number
    | \w+[A-Z]\w*                  # camelCase or an acronym
    | (?<=[a-z,]\ )[A-Z]\w+        # a name inside a sentence
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Ruling:
    lesson: int
    reason: str
    rule: int
    tag: Tag
    sure: bool
    merged: str = ""


SCHEMA = object_of({"verdicts": tuple[Ruling, ...]})


def judge_for(ws: Workspace, name: str) -> "Judge":
    require(ws, name)
    return partial(_judge, ws, name)


def _judge(ws: Workspace, client: str, sentences: Sequence[str], rules: Sequence[Rule]) -> list[Verdict]:
    if not rules:
        return [Verdict("NEW", True, 1.0, reason="There is no rule yet.") for _ in sentences]
    meter = Meter(ws)
    batches = (sentences[at : at + LESSONS_A_CALL] for at in range(0, len(sentences), LESSONS_A_CALL))
    try:
        return [verdict for batch in batches for verdict in _judge_batch(meter, client, batch, rules)]
    finally:
        meter.say_cost("Judging")


def _judge_batch(meter: Meter, client: str, sentences: Sequence[str], rules: Sequence[Rule]) -> list[Verdict]:
    ws = meter.ws
    request, shown = judge_request(ws, sentences, rules)
    key = (client, ws.config.agent.model, ws.config.api.model, request.prompt)
    reply = saved_reply(ws, *key)
    if reply is None:
        ws.notify(
            f"For {client} to judge: about {request.tokens:,} tokens, {len(shown)} of {len(rules)} rules"
        )
        reply = meter.ask(client, request)
    verdicts = read_verdicts(reply, client, sentences, shown)
    save_reply(ws, reply, *key)
    return verdicts


def judge_request(
    ws: Workspace, sentences: Sequence[str], rules: Sequence[Rule]
) -> tuple[Request, Sequence[Rule]]:
    """The prompt and the rules in it: all of them where they fit, else the closest to each lesson."""
    redactor, budget = Redactor(ws.config, ws.user), prompt_budget(ws)
    lessons = [f"{number}. {quoted(redactor.clean(text))}" for number, text in enumerate(sentences, 1)]
    index, room = RuleIndex(rules), budget
    shown = rules if sum(map(size, rules)) <= room else index.related(sentences, room)
    while True:
        request = compose("judge", {"Rules": _listing(shown, redactor), "Lessons": lessons}, SCHEMA)
        if request.tokens <= budget or not shown:
            return request, shown
        room = int(room * 0.8)
        shown = index.related(sentences, room)


def _listing(rules: Sequence[Rule], redactor: Redactor) -> Iterator[str]:
    places = groupby(enumerate(rules, 1), lambda item: (item[1].path, item[1].scope, item[1].section))
    for (path, scope, section), members in places:
        limit = f" (only for {', '.join(scope)})" if scope else ""
        yield f"In {quoted(redactor.clean(' > '.join((path + limit, *section))))}"
        for lead_in, items in groupby(members, lambda item: item[1].lead_in):
            if lead_in:
                yield f" Led in by {quoted(redactor.clean(lead_in))}"
            for number, rule in items:
                step = f" (step {rule.step})" if rule.step else ""
                yield f"{'  ' if lead_in else ' '}R{number}{step} {quoted(redactor.clean(rule.text))}"


def read_verdicts(reply: str, sender: str, sentences: Sequence[str], rules: Sequence[Rule]) -> list[Verdict]:
    try:
        rulings = msgspec.convert(reply_object(reply, sender).get("verdicts"), list[Ruling], strict=False)
    except msgspec.ValidationError as error:
        raise off_schema(sender, str(error)) from None
    by_lesson = {ruling.lesson: ruling for ruling in rulings}
    if by_lesson.keys().isdisjoint(range(1, len(sentences) + 1)):
        raise off_schema(sender, "it has no verdict on any lesson")
    return [_verdict(by_lesson.get(number), text, rules) for number, text in enumerate(sentences, 1)]


def _verdict(ruling: Ruling | None, sentence: str, rules: Sequence[Rule]) -> Verdict:
    """What cannot be trusted becomes an unsure NEW: it is neither thrown away nor merged unasked."""
    if ruling is None:
        return Verdict("NEW", False, reason="The judge gave no verdict.")
    if ruling.tag != "NEW" and not 1 <= ruling.rule <= len(rules):
        return Verdict("NEW", False, reason=f"The judge said {ruling.tag} of a rule that does not exist.")
    target = None if ruling.tag == "NEW" else rules[ruling.rule - 1]
    merged = one_line(ruling.merged)
    faithful = target and ruling.tag == "EXTENDS" and is_faithful(merged, target.text, sentence)
    return Verdict(
        ruling.tag,
        ruling.sure,
        SURE_SCORE if ruling.sure else UNSURE_SCORE,
        target,
        reason=one_line(ruling.reason)[:LONGEST_REASON],
        merged=merged if faithful else "",
    )


def is_faithful(merged: str, rule: str, sentence: str) -> bool:
    """Whether a merge keeps the names, numbers and commands of both sides, and invents none."""
    both = f"{rule} {sentence}"
    kept = [*_facts(rule), *_facts(sentence)]
    # Word by word, since a merge may put the lesson's flag into the rule's command.
    used = [word for fact in _facts(merged) for word in fact.split()]
    return 0 < len(merged) <= 2 * len(both) and _holds(merged, kept) and _holds(both, used)


def _facts(text: str) -> list[str]:
    return [fact.strip("`") for fact in FACT.findall(text)]


def _holds(text: str, facts: list[str]) -> bool:
    return all(re.search(rf"(?<![A-Za-z0-9]){re.escape(fact)}(?![A-Za-z0-9])", text) for fact in facts)
