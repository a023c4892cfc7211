"""Finding and parsing memory in a large repository, and how often a lesson finds its section."""

import json
import sys
from pathlib import Path

from benchmarks.harness import MODEL_CACHE, figure, options, sandbox, unpacked
from retro.core.config.schema import Config
from retro.core.records.spending import Spending
from retro.core.records.user import User
from retro.core.workspace import Workspace
from retro.memory.parse import locate_rules
from retro.proposals.planning.sections import best_section, closeness_for

FILES, MEMORY_FILES, RULES_EACH = 50_000, 50, 200
LOAD = """
import argparse, sys
from retro.cli.context import open_workspace
from retro.memory.load import load_memory
memory = load_memory(open_workspace(argparse.Namespace(config=[])), sys.argv[1] or None)
print(len(memory.rules if sys.argv[2] else memory.files))
"""


def speed(scale: int) -> None:
    rules = "".join(f"- Rule {n} says to run `make check-{n}` before a commit.\n" for n in range(RULES_EACH))
    files = {f"src/{n % 500}/file{n}.py": "" for n in range(FILES * scale)}
    with sandbox() as box:
        box.commit(
            files | {f"src/{n}/AGENTS.md": f"# Part {n}\n\n{rules}" for n in range(MEMORY_FILES * scale)}
        )
        for where, revision in (("at a commit", "main"), ("in the work tree", "")):
            for parsed, noun in (("", "files found"), ("yes", "rules parsed")):
                used = box.measure([sys.executable, "-c", LOAD, revision, parsed], runs=3)
                figure(f"{used.out.strip()} {noun} among {len(files)} files, {where}: CPU s", used.cpu)


def sections(data: Path) -> None:
    """Each labelled lesson should find the section of its rule, although that rule is taken out."""
    by_words, by_meaning, last = [], [], []
    cache = Path(MODEL_CACHE, "retro")
    closeness = closeness_for(Workspace(User("", cache, cache, cache, cache, {}), Config(), None, Spending()))
    for case in map(json.loads, (data / "cases.jsonl").read_text("utf-8").splitlines()):
        if not case["targets"]:
            continue
        path = case["targets"][0]["path"]
        text = (data / "sets" / case["set"] / path).read_text("utf-8")
        lines, located = [x["line"] for x in case["targets"] if x["path"] == path], locate_rules(text)
        own = [x for x in located if any(x.rule.line <= line <= x.rule.end_line for line in lines)]
        for found in reversed(own):
            text = f"{text[: found.start]}0{text[found.end :]}"
        right = {found.rule.section for found in own}
        by_words.append(best_section(text, case["lesson"]) in right)
        by_meaning.append(best_section(text, case["lesson"], closeness) in right)
        last.append(located[-1].rule.section in right)
    figure(f"Same section as the removed rule, of {len(last)} lessons, by words", sum(by_words) / len(last))
    if closeness:
        figure("The same, with the small model", sum(by_meaning) / len(last))
    figure("The same, by appending to the file", sum(last) / len(last))


if __name__ == "__main__":
    args = options(__doc__).parse_args()
    speed(args.scale)
    with unpacked(args.data, "confront") as folder:
        if folder:
            sections(folder)
