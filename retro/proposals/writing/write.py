"""Ask the model for every lesson's verdict and edit in one call, and give it one try to mend them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from retro.agents import reply_cache
from retro.agents.calls import ask, tokens_left
from retro.agents.exchange import Request
from retro.agents.failure import CapReachedError, PromptRefusedError, PromptTooLongError
from retro.agents.prompt import prompt_budget
from retro.confront.gates import gates_for
from retro.confront.load_models import similarity_on_disk
from retro.core.errors import RetroError
from retro.core.lessons import TYPED_SOURCES
from retro.core.markdown.outline import flat, outline
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.proposal import Edit, JudgedLesson
from retro.core.records.rule import Gate, Rule, Verdict
from retro.core.workspace import Workspace
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.memory.ownership import ownership_of
from retro.memory.who_loads import agents_in_use
from retro.proposals.editing.verbatim import inserted_by
from retro.proposals.enforcing.written_check import InvalidCheckError, plan_written_check
from retro.proposals.homes.route import with_plan
from retro.proposals.planning.case import Plan, Written, reported
from retro.proposals.writing.pages import list_pages
from retro.proposals.writing.reply import Answer, Refusal, Refused, Reply, Task
from retro.proposals.writing.request import Context, build_request, is_bound
from retro.proposals.writing.vetting import read_verdict, vet_changes

# A first run has 100,000 tokens for all of its calls.
PROMPT_TOKENS, MEND_TOKENS, FEWEST_TOKENS = 22_000, 14_000, 3_500
BY_HAND_HINT = "`retro review` lets you make the edit."


class Result(NamedTuple):
    verdict: Verdict
    destination: Destination
    written: Written = Written()
    repeats: Rule | Lesson | None = None  # something pending, or an earlier lesson of the run
    opposes: Rule | Lesson | None = None
    is_refused: bool = False


def write_edits(ws: Workspace, client: str, lessons: Sequence[JudgedLesson]) -> list[JudgedLesson]:
    """For findings whose sentence says what to mend. One with no edits says why in its first note."""
    tasks = [Task(lesson, rule=lesson.verdict.target) for lesson in lessons]
    results = write_all(ws, client, load_memory(ws, ws.base), tasks)
    done = []
    for lesson in lessons:
        plan = reported(lesson.destination, f"{client} wrote no edit for it.")
        if result := results.get(lesson.id):
            lesson = replace(lesson, verdict=result.verdict)
            plan = result.written.check or result.written.plan or plan
        done.append(with_plan(replace(lesson, repo=str(ws.repo.root)), plan))
    return done


def write_all(
    ws: Workspace,
    client: str,
    memory: Memory,
    tasks: Sequence[Task],
    pending: Sequence[Rule] = (),
    agents: Collection[str] = (),
) -> dict[str, Result]:
    """By lesson id. A lesson is missing where the token cap or a refusal kept it from the model."""
    if not tasks:
        return {}
    ownership = ownership_of(ws, memory)
    seen = [*agents, *(cited.agent for task in tasks for cited in task.lesson.evidence)]
    pages = list_pages(ws, memory, ownership)
    context = Context(ws, memory, ownership, pages, pending, tuple(agents_in_use(memory, seen)))
    writer = _Writer(context, client, dict(enumerate(tasks, 1)))
    writer.write()
    results = {writer.tasks[number].lesson.id: result for number, result in sorted(writer.results.items())}
    plans = _share_headings({name: result.written.plan for name, result in results.items()})
    return {
        name: result._replace(written=result.written._replace(plan=plans[name]))
        for name, result in results.items()
    }


class _Writer:
    def __init__(self, context: Context, client: str, tasks: Mapping[int, Task]) -> None:
        self.context = context
        self.ws = context.ws
        self.client = client
        self.tasks = tasks
        self.results: dict[int, Result] = {}
        self.refused: dict[int, Refused] = {}
        self.requests: list[Request] = []

    def write(self) -> None:
        try:
            self.ask_about(list(self.tasks), PROMPT_TOKENS, f"{self.client} writes the edits")
        except (CapReachedError, PromptRefusedError) as error:
            if any(task.lesson.source in TYPED_SOURCES for task in self.tasks.values()):
                raise
            self.ws.notify(f"{error.message}, so some lessons wait for their edits. {error.hint}")
        try:
            if self.refused:
                self.ask_about(list(self.refused), MEND_TOKENS, f"{self.client} mends its edits")
            if self.refused:  # a saved reply would make the next try end as this one did
                for request in self.requests:
                    reply_cache.forget(self.ws, self.client, request)
        except RetroError as error:
            self.ws.notify(f"The refused edits were not mended. {error.message}.")
        for number, refused in self.refused.items():
            self.results[number] = self.refused_result(self.tasks[number], refused)

    def ask_about(self, numbers: list[int], tokens: int, doing: str) -> None:
        tokens = max(FEWEST_TOKENS, min(tokens, prompt_budget(self.ws), tokens_left(self.ws)))
        tasks = {number: self.tasks[number] for number in numbers}
        request = build_request(self.context, tasks, self.refused, tokens)
        self.requests.append(request)
        try:
            with self.ws.waiting(f"{doing} (about {request.tokens:,} tokens)"):
                reply = ask(self.ws, self.client, request, Reply)
        except PromptTooLongError:
            if len(numbers) == 1 and tokens == FEWEST_TOKENS:
                raise
            half = (len(numbers) + 1) // 2
            for part in filter(None, (numbers[:half], numbers[half:])):
                self.ask_about(part, min(tokens, request.tokens) // 2, doing)
            return
        answers = {answer.lesson: answer for answer in reversed(reply.answers)}
        for number in numbers:
            self.take(number, answers.get(number))

    def take(self, number: int, answer: Answer | None) -> None:
        try:
            if answer is None:
                raise Refusal("There was no answer for this lesson.")
            self.results[number] = self.vetted(number, answer)
            self.refused.pop(number, None)
        except Refusal as refusal:
            self.refused[number] = Refused(answer, str(refusal))

    def vetted(self, number: int, answer: Answer) -> Result:
        task = self.tasks[number]
        repeats = self.named(answer.repeats, range(1, number))
        opposes = self.named(answer.opposes, [other for other in self.tasks if other != number])
        # A typed lesson is a project rule unless the person, or the rule that it bears on, says otherwise.
        is_fixed = is_bound(task.lesson) or task.lesson.source == "learn"
        destination = task.lesson.destination if is_fixed else answer.destination
        if repeats and not (answer.changes or task.tag or task.rule):
            verdict = Verdict("NEW", answer.sure)
            return Result(self.with_gates(task.lesson, verdict, None), destination, repeats=repeats)
        if answer.repeats and not repeats and not answer.changes and answer.tag != "REDUNDANT":
            raise Refusal("`repeats` names no pending entry or earlier lesson.")
        task = task._replace(lesson=replace(task.lesson, destination=destination))
        verdict = read_verdict(self.context, task, answer)
        is_clash = verdict.tag == "CONFLICTS" and not task.is_repair
        plan = None
        if verdict.sure or not is_clash:
            verdict, plan = vet_changes(self.context, task, answer, verdict)
        if is_clash and plan is None and not is_bound(task.lesson):
            plan = reported(destination, self.clash_note(task.lesson, verdict))
        written = Written(plan, self.check_of(task.lesson, verdict, answer))
        return Result(self.with_gates(task.lesson, verdict, plan), destination, written, repeats, opposes)

    def named(self, label: str, lessons: Collection[int]) -> Rule | Lesson | None:
        kind, digits = label.strip()[:1].upper(), label.strip()[1:]
        number = int(digits) if digits.isdecimal() and len(digits) < 9 else 0
        if kind == "P" and 0 < number <= len(self.context.pending):
            return self.context.pending[number - 1]
        return self.tasks[number].lesson if kind == "L" and number in lessons else None

    def check_of(self, lesson: Lesson, verdict: Verdict, answer: Answer) -> Plan | None:
        is_broken = verdict.tag == "REDUNDANT" and lesson.evidence
        if answer.check is None or not (is_broken or lesson.destination == "checkpoint"):
            return None
        try:
            check = plan_written_check(self.ws, lesson, answer.check)
        except InvalidCheckError as error:
            raise Refusal(str(error)) from None
        return Plan("checkpoint", check.edits, check.notes)

    def clash_note(self, lesson: Lesson, verdict: Verdict) -> str:
        rule = verdict.target
        if rule is None:
            return "It contradicts memory."
        place = self.context.case(lesson).place(rule)
        why = self.context.ownership.refusal(rule.path, rule.line, rule.end_line)
        says = "says otherwise" if verdict.sure else "may say otherwise"
        return f"{place} {says}, and stays as it is. {why or BY_HAND_HINT}"

    def refused_result(self, task: Task, refused: Refused) -> Result:
        lesson, verdict = task.lesson, Verdict("NEW", sure=False)
        if refused.answer:
            with suppress(Refusal):  # the verdict may be what was wrong with the answer
                verdict = read_verdict(self.context, task, refused.answer)
        note = f"The edit by {self.client} was refused. {refused.problem}"
        plan = reported(lesson.destination, note, f"`retro edit {lesson.id} --again` tries again.")
        return Result(
            self.with_gates(lesson, verdict, None), lesson.destination, Written(plan), is_refused=True
        )

    def with_gates(self, lesson: Lesson, verdict: Verdict, plan: Plan | None) -> Verdict:
        """By retro's own reading of the lesson and of the new text, whatever the model says of them."""
        texts = [lesson.lesson]
        for edit in plan.edits if plan else ():
            texts += [line for line in edit.text.splitlines() if line not in edit.old and " " in line.strip()]
        similarity = similarity_on_disk(self.ws)
        found = gates_for(texts, similarity.vectors if similarity else None)
        gates: list[Gate] = ["conflict"] if verdict.tag == "CONFLICTS" else []
        gates += [*verdict.gates, *(gate for each in found for gate in each)]
        return replace(verdict, gates=tuple(dict.fromkeys(gates)))


def _share_headings(plans: Mapping[str, Plan | None]) -> dict[str, Plan | None]:
    """Edits that each open the same new section become plain additions, so that their branches share it."""
    additions = {}
    for plan in plans.values():
        for edit in plan.edits if plan else ():
            if addition := _as_addition(edit):
                additions[edit] = addition
    openers = Counter((addition.path, addition.section) for addition in additions.values())
    shared = {edit: new for edit, new in additions.items() if openers[new.path, new.section] > 1}
    return {
        name: plan and plan._replace(edits=tuple(shared.get(edit, edit) for edit in plan.edits))
        for name, plan in plans.items()
    }


def _as_addition(edit: Edit) -> Edit | None:
    blocks = outline(inserted_by(edit)).blocks if edit.action == "insert" else ()
    if [block.kind for block in blocks] != ["heading", "paragraph"]:
        return None
    heading, rule = blocks
    return Edit("add", edit.path, flat(rule.content), (flat(heading.content),))
