"""An agent as the judge of `retro confront`: all lessons against all rules, in one call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from retro.agents.calls import ask, describe_cost
from retro.agents.clients import require
from retro.agents.exchange import Request
from retro.agents.failure import off_schema
from retro.agents.prompt import compose, prompt_budget, quoted, schema_of
from retro.confront.decision import agent_verdict
from retro.core.records.rule import Rule, Tag, Verdict
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.related import RuleIndex, size

if TYPE_CHECKING:
    from retro.confront.verdicts import Judge

LESSONS_A_CALL = 50


@dataclass(frozen=True)
class Ruling:
    lesson: int
    reason: str
    rule: int
    tag: Tag
    sure: bool


@dataclass(frozen=True)
class Rulings:
    verdicts: tuple[Ruling, ...]


SCHEMA = schema_of(Rulings)


def named_agent_judge(ws: Workspace, name: str) -> "Judge | None":
    """None stands for the local models: `confront` asks no agent unless one is named."""
    if name in ("auto", "local"):
        return None
    require(ws, name)
    return partial(_judge, ws, name)


def _judge(ws: Workspace, client: str, sentences: Sequence[str], rules: Sequence[Rule]) -> list[Verdict]:
    if not rules:
        return [Verdict("NEW", True, 1.0, reason="There is no rule yet.") for _ in sentences]
    verdicts = []
    for start in range(0, len(sentences), LESSONS_A_CALL):
        batch = sentences[start : start + LESSONS_A_CALL]
        request, shown = judge_request(ws, batch, rules)
        ws.notify(
            f"For {client} to judge: about {request.tokens:,} tokens, {len(shown)} of {len(rules)} rules"
        )
        verdicts += read_verdicts(ask(ws, client, request, Rulings), client, batch, shown)
    if cost := describe_cost(ws):
        ws.notify(f"Judging took {cost}.")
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


def read_verdicts(
    reply: Rulings, sender: str, sentences: Sequence[str], rules: Sequence[Rule]
) -> list[Verdict]:
    by_lesson = {ruling.lesson: ruling for ruling in reply.verdicts}
    if by_lesson.keys().isdisjoint(range(1, len(sentences) + 1)):
        raise off_schema(sender, "it has no verdict on any lesson")
    return [_verdict(by_lesson.get(number), rules) for number in range(1, len(sentences) + 1)]


def _verdict(ruling: Ruling | None, rules: Sequence[Rule]) -> Verdict:
    """What cannot be trusted becomes an unsure NEW: it is neither thrown away nor merged unasked."""
    if ruling is None:
        return Verdict("NEW", False, reason="The judge gave no verdict.")
    if ruling.tag != "NEW" and not 1 <= ruling.rule <= len(rules):
        return Verdict("NEW", False, reason=f"The judge said {ruling.tag} of a rule that does not exist.")
    target = None if ruling.tag == "NEW" else rules[ruling.rule - 1]
    return agent_verdict(ruling.tag, ruling.sure, target, ruling.reason)
