"""`retro confront`: compare sentences, or the rules that a patch adds, with memory."""

import argparse
import sys
from pathlib import Path
from typing import Any, get_args

from retro.cli.context import add_json, open_workspace
from retro.cli.terminal import Styled, notice, say, say_json
from retro.core.config.schema import Judge
from retro.core.errors import Exit, RetroError
from retro.core.lessons import MAX_LESSON_CHARACTERS, one_line, place_json
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace

MAX_INPUT_BYTES = 64 << 20
COLOURS = {"NEW": "green", "EXTENDS": "cyan", "CONFLICTS": "red", "REDUNDANT": "yellow"}

Judged = list[tuple[Rule, Verdict]]


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("sentence", nargs="?", help="a rule in quotes, or - for one a line on stdin")
    what.add_argument(
        "--diff", metavar="FILE", help="the rules that a patch adds (- for stdin); exits 3 on a sure conflict"
    )
    what.add_argument("--staged", action="store_true", help="as --diff, for what is staged; never downloads")
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags them (default: local)")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    is_patch = args.sentence is None
    judged = _judge_patch(ws, args) if is_patch else _judge_sentences(ws, args)
    if args.json:
        say_json({"lessons": [_as_json(subject, verdict) for subject, verdict in judged]})
    else:
        for subject, verdict in judged:
            _say_verdict(subject, verdict)
    if is_patch and any(verdict.tag == "CONFLICTS" and verdict.sure for _, verdict in judged):
        notice(
            "The change contradicts memory. Reword the new rule, or remove the old one in the same change."
        )
        return Exit.FOUND
    return Exit.DONE


def _judge_sentences(ws: Workspace, args: argparse.Namespace) -> Judged:
    from retro.confront.by_agent import named_agent_judge
    from retro.confront.question import as_rule
    from retro.confront.verdicts import confront
    from retro.proposals.judging.pending import rules_in_scope

    sentences = _sentences(args.sentence)
    verdicts = confront(
        ws, sentences, rules_in_scope(ws), named_agent_judge(ws, args.judge or ws.config.judge)
    )
    return list(zip(map(as_rule, sentences), verdicts, strict=True))


def _judge_patch(ws: Workspace, args: argparse.Namespace) -> Judged:
    from retro.confront.by_agent import named_agent_judge
    from retro.confront.patch import read_change, staged_patch
    from retro.confront.verdicts import confront_added
    from retro.memory.load import load_memory

    # Personal memory is left out, so that a change gets the same answer on every machine.
    memory = load_memory(ws, personal=False)
    change = read_change(ws, memory, staged_patch(ws, memory) if args.staged else _read(args.diff))
    if not change.added and not args.staged:
        notice("The patch adds no rule to a memory file.")
    if args.staged:
        ws = ws._replace(
            config=ws.config._replace(judge="local", models=ws.config.models._replace(download=False))
        )
    judge = named_agent_judge(ws, args.judge or ws.config.judge)
    return list(zip(change.added, confront_added(ws, change.added, change.kept, judge), strict=True))


def _sentences(argument: str) -> list[str]:
    lines = _read("-").split("\n") if argument == "-" else [argument]
    sentences = [sentence for line in lines if (sentence := one_line(line))]
    if not sentences and argument != "-":
        raise RetroError(
            "The sentence is empty", 'Give a rule, as in `retro confront "Use pnpm."`', Exit.USAGE
        )
    for number, sentence in enumerate(sentences, 1):
        if len(sentence) > MAX_LESSON_CHARACTERS:
            message = f"Sentence {number} has more than {MAX_LESSON_CHARACTERS} characters"
            raise RetroError(message, "Confront one rule at a time.", Exit.USAGE)
    return sentences


def _read(name: str) -> str:
    if name == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise RetroError(
            "Nothing is piped in", "Pipe the input to retro, or give it as an argument.", Exit.USAGE
        )
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as source:
            content = source.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise RetroError(f"Cannot read {name}: {error.strerror}", "Check the path.", Exit.USAGE) from None
    if len(content) > MAX_INPUT_BYTES:
        hint = "Limit a patch to memory files, as in `git diff -- '*.md'`."
        raise RetroError(f"The input is larger than {MAX_INPUT_BYTES >> 20} MiB", hint, Exit.USAGE)
    return content.decode("utf-8-sig", "replace")


def _as_json(subject: Rule, verdict: Verdict) -> dict[str, Any]:
    return {
        "lesson": subject.text,
        "tag": verdict.tag,
        "sure": verdict.sure,
        "target": place_json(verdict.target),
        "gates": list(verdict.gates),
        "score": round(verdict.score, 3),
        "reason": verdict.reason,
        "rule": verdict.target.text if verdict.target else None,
        "section": list(verdict.target.section) if verdict.target else [],
        "also": [place_json(rule) for rule in verdict.also],
        "closest": [place_json(rule) for rule in verdict.closest],
        "merged": _merged(verdict) or None,
        "added_at": place_json(subject) if subject.path else None,
    }


def _say_verdict(subject: Rule, verdict: Verdict) -> None:
    tag = Styled(verdict.tag + ("" if verdict.sure else " (unsure)"), COLOURS[verdict.tag])
    say(tag, "  ", subject.text, Styled(f"  ({_place(subject)})" if subject.path else "", "dim"))
    rules = [verdict.target, *verdict.also] if verdict.target else []
    details = [
        ("also" if index else "rule", f"{_place(rule)}: {rule.text}") for index, rule in enumerate(rules)
    ]
    details += [("close", f"{_place(rule)}: {rule.text}") for rule in verdict.closest if rule not in rules]
    details += [("why", verdict.reason), ("merged", _merged(verdict)), ("gates", ", ".join(verdict.gates))]
    for label, text in details:
        if text:
            say(Styled(f"  {label:<7}", "dim"), text)


def _merged(verdict: Verdict) -> str:
    return verdict.merged if verdict.tag == "EXTENDS" else ""


def _place(rule: Rule) -> str:
    return f"{rule.path}:{rule.line}" + (f", {rule.section[-1]}" if rule.section else "")
