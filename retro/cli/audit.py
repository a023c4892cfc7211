"""`retro audit`."""

import argparse
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.terminal import Styled, counted, say, say_json
from retro.core.errors import Exit
from retro.core.lessons import place_json

if TYPE_CHECKING:
    from retro.effect.audit.finding import Finding

SCOPES = (
    "repo: this repository's memory (default); project: with its sessions and yours; skill: installed skills"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scope", choices=("repo", "project", "skill"), default="repo", help=SCOPES)
    parser.add_argument("--propose", action="store_true", help="write each fix as a branch")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.effect.audit.run import audit, propose_fixes

    ws = open_workspace(args)
    subject, findings = audit(ws, args.scope)
    proposed = propose_fixes(subject, findings) if args.propose else None
    if args.json:
        fixes = processed_json(proposed) if proposed else {}
        say_json({"findings": list(map(_as_json, findings)), **fixes})
        return Exit.FOUND if findings else Exit.DONE
    for finding in findings:
        _say(finding)
    read = f"{counted(len(subject.memory.rules), 'rule')} in {counted(len(subject.memory.files), 'file')}"
    say(f"{read}: {counted(len(findings), 'finding')}.")
    if proposed:
        say_processed(ws, proposed)
    elif fixable := sum(finding.fix is not None for finding in findings):
        say(f"`retro audit --propose` writes a fix for {fixable} of them, each as a branch.")
    return Exit.FOUND if findings else Exit.DONE


def _say(finding: "Finding") -> None:
    at, other = finding.at, finding.other
    kind = Styled(finding.kind, "red" if finding.kind == "conflict" else "yellow")
    say(f"{at.path}:{at.line}: ", kind, f": {finding.reason}")
    if at.text:
        say(Styled(f"    {at.text}", "dim"))
    if other:
        say(Styled(f"    {other.path}:{other.line}: {other.text}".rstrip(": "), "dim"))


def _as_json(finding: "Finding") -> dict[str, Any]:
    fix = finding.fix.sentence if finding.fix else None
    about = {"other": place_json(finding.other), "reason": finding.reason, "fix": fix}
    return {"kind": finding.kind, **(place_json(finding.at) or {}), **about}
