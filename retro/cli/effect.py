"""`retro effect`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.terminal import Styled, notice, say, say_json
from retro.core.errors import Exit

if TYPE_CHECKING:
    from retro.effect.measure import Effect


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write one self-contained page of plots"
    )
    parser.add_argument("--review-only", action="store_true", help="name the next steps, and write no branch")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.effect.measure import measure
    from retro.effect.page import render_page
    from retro.effect.steps import propose_steps
    from retro.effect.trends import friction, memory_tokens
    from retro.extract.traces.store import all_traces

    ws = open_workspace(args)
    ws.require_base()
    traces = all_traces(ws)
    effects = measure(ws, traces)
    if args.html:
        page = render_page(ws.repo.main_root.name, effects, friction(traces), memory_tokens(ws))
        args.html.write_text(page, "utf-8", "replace")
        notice(f"Wrote {args.html}")
    proposed = propose_steps(ws, [] if args.review_only else effects)
    if args.json:
        say_json({"effects": [_as_json(effect) for effect in effects], **processed_json(proposed)})
        return Exit.DONE
    for effect in effects:
        _say(effect)
    if not effects:
        say("No lesson has been accepted yet; `retro review` accepts proposals.")
    say_processed(ws, proposed)
    return Exit.DONE


def _say(effect: "Effect") -> None:
    from retro.effect.wording import NEXT_STEPS, finding

    say(Styled(effect.lesson.lesson, "bold"), Styled(f"  {effect.lesson.id}", "dim"))
    for name, side in (("Before", effect.before), ("After", effect.after)):
        if side:
            share = f": {side.rate:.0%} ({side.low:.0%} to {side.high:.0%})" if side.chances else ""
            say(f"  {name:<7}{side.mistakes} of {side.chances} chances{share}")
    say(f"  {effect.result.capitalize()}. {finding(effect)}")
    say(f"  {NEXT_STEPS[effect.next_step]}\n")


def _as_json(effect: "Effect") -> dict[str, Any]:
    measured = {"before": effect.before, "after": effect.after, "change": effect.change}
    return {
        "id": effect.lesson.id,
        "lesson": effect.lesson.lesson,
        "result": effect.result,
        "chance": effect.chance or None,
        **{name: value._asdict() if value else None for name, value in measured.items()},
        "seconds_saved": effect.seconds_saved,
        "next_step": effect.next_step,
    }
