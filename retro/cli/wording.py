"""What `learn`, `edit` and `promote` share: clearing the person's own wording, and saying what it cost."""

import argparse

from retro.cli.terminal import notice
from retro.core.workspace import Workspace

NAME = "your wording"
QUESTION = "These words are in a session transcript, and would go into git. Use them anyway?"
HINT = "Reword it; or, if the words may be public, add --allow-wording."


def add_allow_wording(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-wording", action="store_true", help="go on if your words are in a transcript"
    )


def cleared(ws: Workspace, text: str, allow: bool, as_json: bool = False) -> bool:
    """Whether `text` may be proposed: a yes excuses transcript text alone. Any hits have been reported."""
    from retro.cli.hits import hit_json, say_hits
    from retro.cli.terminal import say_json
    from retro.guard.own import allow_wording, check_draft, check_own

    # A rule with a part redacted is dropped later, so what only looks like a secret is named here too.
    hits = check_own(ws, {NAME: text}) or [hit for hit in check_draft(ws, NAME, text) if hit.kind == "unsure"]
    if not hits:
        return True
    only_copied = all(hit.kind == "transcript" for hit in hits)
    if only_copied and (allow or ws.ask(QUESTION)):
        allow_wording(ws, {NAME: text})
        return True
    if as_json:
        say_json({"lessons": [], "dropped": 1, "hits": list(map(hit_json, hits))})
    else:
        say_hits(hits)
    notice(f"Nothing was proposed. {HINT if only_copied else 'Take the private text out, then try again.'}")
    return False


def say_cost(ws: Workspace) -> None:
    from retro.agents.calls import describe_cost

    if cost := describe_cost(ws):
        notice(f"Asked {', '.join(ws.spending.clients)}: {cost}.")
