"""`retro audit`."""

import argparse
from typing import TYPE_CHECKING, Any, get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.terminal import Styled, counted, say, say_json
from retro.core.config.schema import Judge
from retro.core.errors import Exit
from retro.core.lessons import place_json
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from retro.effect.audit.finding import Finding
    from retro.effect.audit.run import Audit

SCOPES = (
    "repo: this repository's memory (default); project: with its sessions and yours; skill: installed skills"
)
JUDGES = "who looks for contradictions (default: auto, an agent that you have agreed to)"
NO_MODEL = (
    "No large model read it. With one, the audit also finds contradictions, and statements that the "
    "repository disproves: `retro audit --judge claude` (or codex, gemini, api)."
)
LONGEST_QUOTE = 240


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scope", choices=("repo", "project", "skill"), default="repo", help=SCOPES)
    parser.add_argument("--judge", choices=get_args(Judge), help=JUDGES)
    parser.add_argument("--propose", action="store_true", help="write each fix as a branch")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.effect.audit.fixes import propose_fixes
    from retro.effect.audit.run import audit, find_unsure

    ws = open_workspace(args)
    repo = ws.repo
    if args.propose:
        repo.require_ready()
        ws.require_base()
    judge = args.judge or ws.config.judge
    done = audit(ws, args.scope, judge)
    unsure = find_unsure(done.subject) if judge == "local" and args.scope != "skill" else []
    proposed = propose_fixes(done.subject, done.findings, done.client) if args.propose else None
    if done.unread:
        ws.notify(f"The audit is not complete. {done.unread}")
    if args.json:
        say_json(_audit_json(done, unsure) | (processed_json(proposed) if proposed else {}))
    else:
        _say_audit(ws, done, unsure)
        if proposed:
            say_processed(ws, proposed)
        elif fixable := sum(finding.fix is not None for finding in done.findings):
            flags = _repeated_flags(args)
            say(f"`retro audit{flags} --propose` proposes fixes for up to {fixable} of them, as branches.")
    if done.findings:
        return Exit.FOUND
    return Exit.UNCHECKED if done.unread else Exit.DONE


def _repeated_flags(args: argparse.Namespace) -> str:
    scope = "" if args.scope == "repo" else f" --scope {args.scope}"
    return f"{scope} --judge {args.judge}" if args.judge else scope


def _say_audit(ws: Workspace, done: "Audit", unsure: list["Finding"]) -> None:
    from retro.agents.calls import describe_cost

    for finding in done.findings:
        _say_finding(finding)
    if unsure:
        say("The local model is unsure of these, and often wrong. They do not count as findings:")
    for finding in unsure:
        _say_finding(finding)
    files = done.subject.files
    read = f"{counted(sum(len(file.rules) for file in files), 'rule')} in {counted(len(files), 'file')}"
    say(f"{read}: {counted(len(done.findings), 'finding')}.")
    if done.client is None and files:
        ws.notify(NO_MODEL)
    if cost := describe_cost(ws):
        say(f"Read with {done.client}: {cost}.")
    if done.unverified:
        say(f"Dropped {counted(done.unverified, 'finding')} of {done.client}'s that cited something untrue.")


def _say_finding(finding: "Finding") -> None:
    rule, other = finding.rule, finding.other
    kind = Styled(finding.kind, "red" if finding.kind == "conflict" else "yellow")
    say(f"{rule.path}:{rule.line}: ", kind, f": {finding.reason}")
    if rule.text:
        say(Styled(f"    {_shortened(rule.text)}", "dim"))
    if other:
        say(Styled(f"    {other.path}:{other.line}: {_shortened(other.text)}".rstrip(": "), "dim"))
    if finding.proof:
        say(Styled(f"    Checked: {finding.proof}", "dim"))


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else f"{text[: LONGEST_QUOTE - 1]}…"


def _audit_json(done: "Audit", unsure: list["Finding"]) -> dict[str, Any]:
    return {
        "findings": [_finding_json(finding) for finding in done.findings],
        "unsure": [_finding_json(finding) for finding in unsure],
        "judge": done.client,
        "unverified": done.unverified,
        "complete": not done.unread,
    }


def _finding_json(finding: "Finding") -> dict[str, Any]:
    return {
        "kind": finding.kind,
        **(place_json(finding.rule) or {}),
        "other": place_json(finding.other),
        "reason": finding.reason,
        "proof": finding.proof,
        "fix": finding.fix.sentence if finding.fix else None,
    }
