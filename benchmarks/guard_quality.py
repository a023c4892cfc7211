"""Copies that the guard finds, and honest text that it blocks, on real sessions and real memory files."""

import json
import random
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, figure, sandbox
from retro.core.records.session import Session
from retro.core.records.user import User
from retro.memory.conventions import slot_of
from retro.sessions import catalog

SAMPLES = 600
DISGUISES: dict[str, Callable[[str], str]] = {
    "wrapped and quoted": lambda text: textwrap.fill(
        text, 30, initial_indent="> ", subsequent_indent="> ", break_long_words=False
    ),
    "in upper case": str.upper,
    "JSON-escaped": lambda text: json.dumps(text.replace(" ", "\n", 2)),
}


def _hits(box: Sandbox, files: Mapping[str, str]) -> dict[str, set[str]]:
    """Stage the files in a repository that holds none of them; the kinds of hit in each that is blocked."""
    for name, text in files.items():
        (box.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (box.repo / name).write_text(text, "utf-8", "replace")
    box.git("add", "-Af")
    report = json.loads(box.measure((RETRO, "guard", "--json")).out)
    box.git("reset", "-q", "--hard")
    kinds: dict[str, set[str]] = {}
    for hit in report["hits"]:
        kinds.setdefault(hit["path"], set()).add(hit["kind"])
    return kinds


def _samples(texts: Sequence[str], length: int) -> list[list[str]]:
    """Runs of words between spaces. A message is drawn first, so that one long paste does not decide."""
    chance = random.Random(length)
    messages = [[word for word in text.split() if re.search(r"[^\W_]", word)] for text in texts]
    chosen = chance.choices([words for words in messages if len(words) >= length], k=SAMPLES)
    return [
        words[(position := chance.randint(0, len(words) - length)) : position + length] for words in chosen
    ]


def _found(box: Sandbox, name: str, copies: Sequence[str], target: str = "") -> None:
    files = {f"part{number}/AGENTS.md": f"# Rules\n\n- {copy}\n" for number, copy in enumerate(copies)}
    found = sum("transcript" in kinds for kinds in _hits(box, files).values())
    figure(f"{name}, % found", 100 * found / len(copies), target)


def _found_in_code(box: Sandbox, copies: Sequence[str]) -> None:
    files = {f"part{number}.py": f"# {copy}\n" for number, copy in enumerate(copies)}
    found = sum("transcript" in kinds for kinds in _hits(box, files).values())
    figure("12 of the person's words in a source file, % found", 100 * found / len(copies))


def _recall(box: Sandbox, sessions: Sequence[Session]) -> None:
    events = [event for session in sessions if session.mode != "subagent" for event in session.events]
    person = [event.text for event in events if event.kind == "human"]
    replies = [event.text for event in events if event.kind == "assistant"]
    prose = [part for text in replies for part in text.split("```")[::2]]
    eight = [" ".join(words) for words in _samples(person, 8)]
    _found(box, "8 of the person's words", eight, "97")
    for name, disguise in DISGUISES.items():
        _found(box, f"  {name}", list(map(disguise, eight)))
    _found(box, "12 words of the agent's prose", [" ".join(words) for words in _samples(prose, 12)], "97")
    chance, twenty = random.Random(0), _samples(person, 20)
    _found_in_code(box, [" ".join(words) for words in _samples(person, 12)])
    for words in twenty:
        words[chance.randrange(20)] = "marmalade"
    _found(box, "20 of the person's words, one changed", list(map(" ".join, twenty)), "90")


def _exports(box: Sandbox, sessions: Sequence[Session]) -> None:
    """Each conversation as one file. No tool's own marks are used, so only the index can tell what it is."""
    forms = {"under headings": ("## User\n", "## Assistant\n"), "as bare text": ("", "")}
    for name, (person, agent) in forms.items():
        files = {}
        for number, session in enumerate(sessions):
            turns = [event for event in session.events if event.kind in ("human", "assistant")]
            if session.mode != "subagent" and len({turn.kind for turn in turns}) == 2:
                said = ((person if turn.kind == "human" else agent) + turn.text for turn in turns)
                files[f"export{number}.txt"] = "\n\n".join(said)
        found = sum("transcript" in kinds for kinds in _hits(box, files).values())
        figure(f"Whole sessions {name}, blocked", f"{found} of {len(files)}")


def _written(sessions: Sequence[Session]) -> Iterator[tuple[str, str]]:
    """Each whole file that a session wrote, and all that it added to each file that it edited."""
    for number, session in enumerate(sessions):
        files: dict[str, str] = {}
        for event in session.events:
            if event.action == "edit" and event.outcome == "ok" and event.input:
                name = re.split(r"[/\\]", event.path)[-1] or "patched"
                files[name] = files.get(name, "") + _new_text(event.input) + "\n"
        yield from ((f"session{number}/{name}", text) for name, text in files.items() if text.strip())


def _new_text(arguments: Mapping[str, object]) -> str:
    for key in ("content", "new_string", "newString", "newText"):
        if isinstance(text := arguments.get(key), str):
            return text
    patch = "\n".join(value for value in arguments.values() if isinstance(value, str))
    return "\n".join(re.findall(r"(?m)^\+(.*)", patch))


def _honest(box: Sandbox, sets: Mapping[str, str], written: Mapping[str, str]) -> None:
    files = {**sets, **written}
    hits = _hits(box, files)
    groups = (
        ("Honest files blocked", list(files), "under 2%"),
        ("  other projects' memory sets", list(sets), ""),
        ("  files that the sessions wrote", list(written), ""),
        ("Memory files among them", list(filter(slot_of, files)), "under 5%"),
    )
    for name, paths, target in groups:
        count = sum(path in hits for path in paths)
        figure(name, f"{count} of {len(paths)}, {count / len(paths):.1%}", target)
    figure("Blocked files by kind of hit", dict(Counter(kind for kinds in hits.values() for kind in kinds)))


def measure(source: Path, sets: Path) -> None:
    with sandbox() as box:
        shutil.copytree(source, box.home, dirs_exist_ok=True)
        box.commit({"README.md": "# App\n"})
        user = User("nobody", box.home, box.home, box.home, box.home, {})
        sessions = [catalog.read(ref) for ref in catalog.discover(user)]
        _exports(box, sessions)
        _recall(box, sessions)
        paths = [path for path in sorted(sets.rglob("*")) if path.is_file()]
        real = {path.relative_to(sets).as_posix(): path.read_text("utf-8") for path in paths}
        _honest(box, real, dict(_written(sessions)))
