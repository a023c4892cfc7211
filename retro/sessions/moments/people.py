"""Moments that the person made: corrections, interruptions, waits and words typed again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from retro.core.records.session import Cost, Event
from retro.sessions.moments.corrections import Judgement
from retro.sessions.moments.timeline import Found, Timeline
from retro.sessions.own_words import is_remark
from retro.sessions.recorder import APPROVED

REPEATED_PROMPTS = 3
REPEATED_APPROVALS = 3
COMPARED_CHARS = 200
NUDGE = re.compile(
    r"(?:please )?(?:continue|go on|keep going|carry on|proceed|继续|続けて|계속|weiter)\W*", re.I
)
SKILL_NAMED = re.compile(
    r"\b(?:use|using|run|invoke|with|follow|load) (?:the |your |our )?[`\"'/$]?([\w:-]{3,64})[`\"']? skill\b",
    re.I,
)
NOT_SKILL_NAMES = frozenset({"the", "this", "that", "your", "our", "new", "same", "right", "any", "another"})
NEGATION = re.compile(r"(?:n't|n’t|\bnot|\bnever|\bwithout|\bstop) $", re.IGNORECASE)


def judged(timeline: Timeline, judgements: Mapping[int, Judgement]) -> Iterator[Found]:
    """A correction costs the work that it corrects."""
    for at, judgement in judgements.items():
        if judgement.kind != "other":
            cost = timeline.turn_before(at) if judgement.kind == "correction" else Cost()
            yield Found(judgement.kind, at, timeline.events[at].text, cost, score=judgement.score)


def interruptions(timeline: Timeline) -> Iterator[Found]:
    """A stopped or refused call and the marker after it are one moment."""
    told = False
    for at, event in enumerate(timeline.events):
        stopped = event.kind == "interruption" or event.outcome == "interrupted"
        if stopped and not told and not (event.kind == "interruption" and _refusal_follows(timeline, at)):
            yield Found("interruption", at, _interrupted(timeline, at), timeline.turn_before(at))
        if stopped or event.outcome == "user-rejected":
            told = True
        elif event.kind in ("human", "assistant"):
            told = False


def stops(timeline: Timeline) -> Iterator[Found]:
    """The agent waited for the person; the cost is the wait."""
    events = timeline.events
    for step in timeline.steps:
        if step.event.action in ("ask", "plan") and step.event.outcome == "ok":
            how = "question" if step.event.action == "ask" else "plan"
            yield Found("stop", step.at, _asked(step.event), Cost(_wait(events, step.at), 1), step.name, how)
    for at in timeline.humans:
        if at and events[at - 1].kind == "assistant" and events[at].carrier == "prompt":
            ending = events[at - 1].text.rstrip().rpartition("\n")[2]
            how = "question" if ending.rstrip("*_ ").endswith(("?", "？")) else ""
            if how or NUDGE.fullmatch(events[at].text):
                yield Found("stop", at - 1, ending, Cost(_wait(events, at - 1)), how=how or "unfinished")


def approvals(timeline: Timeline) -> Iterator[Found]:
    """A command that the person allowed again and again belongs on an allow-list."""
    approved = defaultdict(list)
    for step in timeline.steps:
        if step.event.carrier == APPROVED and step.event.action != "edit":
            approved[step.name].append(step.at)
    for name, places in approved.items():
        if len(places) >= REPEATED_APPROVALS:
            cost = Cost(sum(_wait(timeline.events, at) for at in places), len(places))
            text = f"{name} approved {len(places)} times"
            yield Found("stop", places[0], text, cost, name, "approval", len(places))


def repeated_prompts(timeline: Timeline) -> Iterator[Found]:
    for places in prompts_of(timeline.events).values():
        if len(places) >= REPEATED_PROMPTS:
            at, cost = places[REPEATED_PROMPTS - 1], sum(map(timeline.turn_before, places[1:]), Cost())
            yield Found("repeated-prompt", at, timeline.events[at].text, cost, times=len(places))


def prompts_of(events: tuple[Event, ...]) -> dict[str, list[int]]:
    """Where each wording was typed. A bare "yes" or "go on" is not worth a command of its own."""
    places = defaultdict(list)
    for at, event in enumerate(events):
        if event.kind == "human":
            wording = " ".join(event.text[:COMPARED_CHARS].casefold().split()).rstrip(".!?。！？ ")
            if wording.count(" ") >= 2 or is_remark(wording):
                places[f"{wording} {len(event.text) // COMPARED_CHARS}"].append(at)
    return places


def unused_skills(timeline: Timeline) -> Iterator[Found]:
    """The person told the agent to use a skill, and the session never loaded it."""
    for at in timeline.humans:
        text = timeline.events[at].text
        is_answered = any(event.kind != "human" for event in timeline.events[at + 1 : at + 9])
        if not is_answered or "kill" not in text:  # a quick test for "skill" and "Skill"
            continue
        for named in SKILL_NAMED.finditer(text):
            name = named[1].lower()
            is_negated = NEGATION.search(text[max(0, named.start() - 12) : named.start()])
            if name not in NOT_SKILL_NAMES and not is_negated and not _loads(timeline.events, name):
                yield Found("unused-skill", at, text, Cost(), name)
                break


def _loads(events: tuple[Event, ...], skill: str) -> bool:
    for event in events:
        place = f"{event.path} {event.command}"
        if event.kind == "skill" and skill in event.tool.lower():
            return True
        if event.kind != "skill" and "SKILL.md" in place and skill in place.lower():
            return True
        if event.action == "skill" and skill in str(event.input).lower():
            return True
    return False


def _refusal_follows(timeline: Timeline, at: int) -> bool:
    """Gemini may write the marker before the call that it belongs to."""
    for event in timeline.events[at + 1 : at + 4]:
        if event.kind == "human" or event.outcome == "user-rejected":
            return event.kind != "human"
    return False


def _interrupted(timeline: Timeline, at: int) -> str:
    """What the agent was doing."""
    for event in reversed(timeline.events[max(0, at - 3) : at + 1]):
        if event.kind == "call":
            return f"during {event.command or f'{event.tool} {timeline.short_path(event.path)}'}"
        if event.kind in ("assistant", "human"):
            return f"after: {event.text}" if event.kind == "assistant" else "before any reply"
    return "before any reply"


def _asked(call: Event) -> str:
    arguments = call.input or {}
    questions = arguments.get("questions")
    first = questions[0] if isinstance(questions, list) and questions else arguments
    question = first.get("question") if isinstance(first, dict) else None
    return question if isinstance(question, str) else call.tool


def _wait(events: tuple[Event, ...], at: int) -> float:
    start = events[at].time
    end = events[at + 1].time if at + 1 < len(events) else None
    return round(max(0.0, end - start), 3) if start and end else 0.0
