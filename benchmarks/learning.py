"""How well retro finds corrections and lasting lessons, on authors that the detector was not trained on.

python -m benchmarks.learning --data FOLDER [--show]
"""

import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.harness import figure, options, unpacked
from benchmarks.training.corrections.data import (
    Example,
    message_examples,
    own_examples,
    owners,
    rows,
    transcript_examples,
    written_examples,
)
from benchmarks.training.corrections.train import fit
from retro.core.config.schema import Config
from retro.core.records.lesson import Findings
from retro.core.records.session import Event, Session, SessionRef
from retro.core.records.spending import Spending
from retro.core.records.user import User
from retro.core.workspace import Workspace
from retro.extract.builtin import extract
from retro.sessions import catalog
from retro.sessions.moments import corrections
from retro.sessions.moments.detector.features import features
from retro.sessions.moments.detector.weights import Weights, chances, shipped

# Owners whose messages were not read while the word lists and frames were written.
UNREAD = ("armelhbobdad", "jdx")
QUESTIONS_SHOWN = 3
WRITTEN = Path(__file__).parent / "training" / "lessons"


class Outcome(NamedTuple):
    group: str
    origin: str
    found: bool
    wanted: bool


def report(name: str, outcomes: Iterable[Outcome], target: str = "") -> None:
    pairs = [(outcome.found, outcome.wanted) for outcome in outcomes]
    hits = sum(found and wanted for found, wanted in pairs)
    found, wanted = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    shares = f"P {hits / max(found, 1):.2f} ({hits}/{found})  R {hits / max(wanted, 1):.2f} ({hits}/{wanted})"
    figure(name, f"{shares}  F1 {2 * hits / max(found + wanted, 1):.2f}", target)


def report_splits(name: str, outcomes: Sequence[Outcome], target: str) -> None:
    report(f"{name}, all", outcomes, target)
    report(f"{name}, transcripts", (o for o in outcomes if o.origin == "transcripts"))
    report(f"{name}, messages of the authors read", (o for o in outcomes if _was_read(o)))
    report(f"{name}, messages of the unread authors", (o for o in outcomes if o.group in UNREAD))


def _was_read(outcome: Outcome) -> bool:
    return outcome.origin == "messages" and outcome.group not in UNREAD


def judged(example: Example, weights: Weights) -> Outcome:
    kind = corrections.decide(chances(features(example.turn), weights)).kind
    return Outcome(example.group, example.origin, kind == "correction", example.label == "correction")


def rebuilt(examples: Sequence[Example]) -> tuple[Session, dict[int, bool]]:
    """A session from the labelled messages of one, and by line whether each holds a lasting lesson."""
    events, lasting = [Event("human", 1, text="start")], {}
    for example in examples:
        turn, line = example.turn, len(events) + 1
        events.append(Event("assistant", line, text=turn.before))
        events += [Event("interruption", line + 1)] if turn.halted else []
        events.append(Event("human", len(events) + 1, text=turn.text, carrier=turn.carrier))
        lasting[len(events)] = example.lasting
    return Session(SessionRef(examples[0].session, "claude-code", Path("log")), tuple(events)), lasting


def labelled_sessions(
    messages: Sequence[Example], transcripts: Path
) -> Iterable[tuple[str, str, Session, dict[int, bool]]]:
    for name in dict.fromkeys(example.session for example in messages):
        examples = [example for example in messages if example.session == name]
        yield examples[0].group, "messages", *rebuilt(examples)
    labels, owner = rows(transcripts / "labels.jsonl"), owners(transcripts)
    for name in dict.fromkeys(row["file"] for row in labels):
        session = catalog.read(catalog.identify(transcripts / "home" / name)[0])
        yield (
            owner[name],
            "transcripts",
            session,
            {r["line"]: r["durable"] for r in labels if r["file"] == name},
        )


def using(weights: Weights) -> AbstractContextManager[object]:
    return patch.object(corrections, "shipped", lambda: weights)


def show(findings: Findings, lasting: dict[int, bool]) -> None:
    for lesson in findings.lessons:
        cited = [lasting[at.line] for at in lesson.evidence if at.line in lasting]
        print("   ", "+" if any(cited) else "-" if cited else " ", lesson.lesson)


def measure_written(ws: Workspace, name: str) -> None:
    """Each message alone, after a finished piece of work."""
    outcomes = []
    for example in written_examples(WRITTEN / f"{name}.txt"):
        session, _ = rebuilt([example._replace(turn=example.turn._replace(before="Done."))])
        found = bool(extract(ws, [(session, ())]).lessons)
        outcomes.append(Outcome(example.group, name, found, example.lasting))
    report(f"lessons, model-written messages, {name}", outcomes)


def measure_lessons(ws: Workspace, sessions, folds: dict[str, Weights], showing: bool) -> None:
    """Each session alone, so that no lesson gains from being heard twice."""
    cited, asked = [], []
    for group, origin, session, lasting in sessions:
        with using(folds[group]):
            findings = extract(ws, [(replace(session, mode="interactive"), ())])
        lines = {at.line for lesson in findings.lessons for at in lesson.evidence}
        questions = {question.evidence[0].line for question in findings.open_questions[:QUESTIONS_SHOWN]}
        cited += (Outcome(group, origin, line in lines, wanted) for line, wanted in lasting.items())
        asked += (Outcome(group, origin, line in questions, lasting[line]) for line in lasting.keys() - lines)
        if showing and group not in UNREAD:
            show(findings, lasting)
    report_splits("lessons", cited, "P 0.6 at R 0.2")
    report(f"open questions, a session's first {QUESTIONS_SHOWN}, of what no lesson cites", asked)
    figure("  lasting messages among all that no lesson cites", sum(o.wanted for o in asked) / len(asked))


def measure_real(ws: Workspace, data: Path | None, showing: bool) -> None:
    with unpacked(data, "messages") as messages, unpacked(data, "transcripts") as transcripts:
        if not (messages and transcripts):
            return
        said, own = list(message_examples(messages)), list(own_examples())
        real = [*said, *transcript_examples(transcripts)]
        groups = sorted({example.group for example in real})
        folds = {group: fit([e for e in (*real, *own) if e.group != group]) for group in groups}
        outcomes = [judged(example, folds[example.group]) for example in real]
        report_splits("corrections", outcomes, "F1 0.65")
        for group in groups:
            report(f"  {group}", (outcome for outcome in outcomes if outcome.group == group))
        measure_lessons(ws, labelled_sessions(said, transcripts), folds, showing)
        start = time.process_time()
        for example in real:
            judged(example, shipped())
        figure(
            "detector, CPU microseconds for a message", round((time.process_time() - start) / len(real) * 1e6)
        )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--show", action="store_true", help="list the lessons, but for the unread authors'")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ws = Workspace(User("tester", scratch, scratch, scratch, scratch, {}), Config(), None, Spending())
        measure_written(ws, "tuning")
        measure_written(ws, "held_out")
        measure_real(ws, args.data, args.show)


if __name__ == "__main__":
    main()
