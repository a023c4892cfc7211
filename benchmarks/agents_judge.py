"""Does a fresh agent tag lessons as they are labelled? Run by `benchmarks.agents`."""

import json
import shutil
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.harness import figure, sandbox
from retro.agents.calls import read_reply
from retro.confront.llm_judge import Rulings, judge_request, read_verdicts
from retro.core.config.schema import Config
from retro.core.git.repo import find_repo
from retro.core.records.rule import Rule, Verdict
from retro.core.records.spending import Spending
from retro.core.records.user import User
from retro.core.workspace import Workspace
from retro.memory.load import load_memory

Case = dict[str, Any]
LONGEST_TARGET = 12  # lines; more is a section, not a rule


def sets(data: Path, tuning: bool) -> dict[str, list[Case]]:
    """Every other memory set, in the order of their names, with its cases."""
    cases = [json.loads(line) for line in (data / "cases.jsonl").read_text("utf-8").strip().split("\n")]
    names = sorted({case["set"] for case in cases})[0 if tuning else 1 :: 2]
    return {name: [case for case in cases if case["set"] == name] for name in names}


def export(data: Path, tuning: bool, folder: Path) -> None:
    """The rules are saved too, since a reply names them by their number in the prompt."""
    (folder / "rules").mkdir(exist_ok=True)
    for name, cases in sets(data, tuning).items():
        with sandbox() as box:
            shutil.copytree(data / "sets" / name, box.repo, dirs_exist_ok=True)
            box.commit({})
            user = User("tester", box.home, *(box.home / x for x in ("config", "state", "cache")), box.env)
            ws = Workspace(user, Config(), find_repo(box.repo), Spending())
            request, rules = judge_request(ws, [case["lesson"] for case in cases], load_memory(ws).rules)
        (folder / f"judge-{name}.prompt.txt").write_text(request.prompt, "utf-8")
        (folder / "rules" / f"{name}.json").write_bytes(msgspec.json.encode(rules))


def score(data: Path, tuning: bool, folder: Path) -> None:
    pairs: list[tuple[Case, Verdict]] = []
    for name, cases in sets(data, tuning).items():
        rules = msgspec.json.decode((folder / "rules" / f"{name}.json").read_bytes(), type=list[Rule])
        reply = (folder / f"judge-{name}.reply.json").read_text("utf-8")
        pairs += zip(
            cases,
            read_verdicts(read_reply(reply, name, Rulings), name, [x["lesson"] for x in cases], rules),
            strict=True,
        )
    for case, verdict in pairs:
        if tuning and case["tag"] != verdict.tag:
            print(f"{case['id']} {case['tag']} as {verdict.tag}: {case['lesson']} | {verdict.reason}")
    right = [(case, verdict) for case, verdict in pairs if case["tag"] == verdict.tag]
    share("tag as labelled", [case["tag"] == verdict.tag for case, verdict in pairs], "0.95")
    share("tag as labelled, where sure", [x["tag"] == verdict.tag for x, verdict in pairs if verdict.sure])
    share("right rule, where the tag is right", [on_target(*pair) for pair in right if pair[0]["targets"]])
    share(
        "NEW or CONFLICTS as REDUNDANT",
        [v.tag == "REDUNDANT" for x, v in pairs if x["tag"] in ("NEW", "CONFLICTS")],
    )


def on_target(case: Case, verdict: Verdict) -> bool:
    rule = verdict.target
    if rule is None or rule.end_line - rule.line >= LONGEST_TARGET:
        return False
    return any(x["path"] == rule.path and rule.line <= x["line"] <= rule.end_line for x in case["targets"])


def share(name: str, flags: list[bool], target: str = "") -> None:
    figure(f"judge: {name} ({sum(flags)} of {len(flags)})", sum(flags) / max(len(flags), 1), target)
