"""Labelled turns from the public archives and from this folder's own examples."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from retro.sessions import catalog
from retro.sessions.moments.features import Turn, turns

OWN = "own examples"


class Example(NamedTuple):
    turn: Turn
    label: str  # correction, preference or other
    lasting: bool
    # The owner of the source repository. The archives share authors under different ids, so only
    # this keeps each author on one side of a split.
    group: str
    session: str
    origin: str  # messages, transcripts, or the language of an own example
    borderline: bool = False


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def message_examples(folder: Path) -> Iterator[Example]:
    found = rows(folder / "messages.jsonl")
    for row, following in zip(found, [*found[1:], {}], strict=True):
        # A row holds no answer, but the next row of its session holds that answer's end.
        answer = following["before"] if following.get("session") == row["session"] else ""
        turn = Turn(
            row["text"],
            before="" if row["before"].startswith("[") else row["before"],
            carrier=row["carrier"],
            halted=row["after_interrupt"] or row["carrier"] == "rejection",
            reply_end="" if answer.startswith("[") or answer == row["before"] else answer,
        )
        owner = row["repo"].split("/")[0]
        yield Example(
            turn, row["label"], row["durable"], owner, row["session"], "messages", row["borderline"]
        )


def owners(folder: Path) -> dict[str, str]:
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as table:
        return {row["local_path"]: row["repo"].split("/")[0] for row in csv.DictReader(table, delimiter="\t")}


def transcript_examples(folder: Path) -> Iterator[Example]:
    labels: defaultdict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for row in rows(folder / "labels.jsonl"):
        labels[row["file"]][row["line"]] = row
    owner = owners(folder)
    for name, by_line in labels.items():
        for ref in catalog.identify(folder / "home" / name):
            events = catalog.read(ref).events
            for index, turn in turns(events):
                if row := by_line.get(events[index].line):
                    yield Example(
                        turn,
                        row["label"],
                        row["durable"],
                        owner[name],
                        name,
                        "transcripts",
                        row["borderline"],
                    )


def own_examples() -> Iterator[Example]:
    for path in sorted(Path(__file__).with_name("examples").glob("*.txt")):
        yield from written_examples(path)


def written_examples(path: Path) -> Iterator[Example]:
    label = [""]
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        if line.startswith("["):
            label = line.strip("[]").split()
        elif line and not line.startswith("#"):
            before, _, text = line.rpartition(" => ")
            yield Example(
                Turn(text, before), label[0], "lasting" in label, OWN, f"{path.stem}{number}", path.stem
            )
