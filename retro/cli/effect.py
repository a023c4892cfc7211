"""`retro effect`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.terminal import Styled, counted, notice, say, say_json
from retro.core.config.schema import Judge
from retro.core.errors import Exit

if TYPE_CHECKING:
    from retro.core.workspace import Workspace
    from retro.effect.scores.accepted import Effect
    from retro.effect.scores.run import Measured, Scores
    from retro.effect.scores.score import Score


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write one self-contained page of the map and plots"
    )
    parser.add_argument("--all", action="store_true", help="list every rule, not only those that stand out")
    parser.add_argument("--judge", choices=get_args(Judge), help="who marks the rules; `local` asks nobody")
    parser.add_argument("--review-only", action="store_true", help="name the next steps, and write no branch")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.agents.calls import describe_cost
    from retro.cli.rule_map import say_map
    from retro.effect.scores.propose import propose
    from retro.effect.scores.run import measure_memory
    from retro.proposals.process import Processed

    ws = open_workspace(args)
    measured = measure_memory(ws, args.judge or ws.config.judge)
    if ws.spending.calls:
        notice(f"Asked {measured.scores.client}: {describe_cost(ws)}.")
    if args.html:
        _write_page(ws, measured, args.html)
    proposed = Processed([]) if args.review_only else propose(ws, measured)
    if args.json:
        effects = [_as_json(effect) for effect in measured.effects]
        rules = [_score_as_json(score) for score in measured.scores.rules]
        say_json({"rules": rules, "effects": effects, **processed_json(proposed)})
        return Exit.DONE
    _say_effects(measured.effects)
    say_map(measured.scores, args.all)
    if proposed.lessons:
        say()
    say_processed(ws, proposed)
    if not any(lesson.status == "open" for lesson in proposed.lessons):
        _say_next_step(measured.scores, args.review_only)
    return Exit.DONE


def _write_page(ws: "Workspace", measured: "Measured", path: Path) -> None:
    from retro.effect.scores.page import render_page
    from retro.effect.scores.plots import friction, memory_tokens

    trends = friction(measured.traces), memory_tokens(ws)
    page = render_page(ws.repo.main_root.name, measured.scores, measured.effects, *trends)
    path.write_text(page, "utf-8", "replace")
    notice(f"Wrote {path}")


def _say_next_step(scores: "Scores", review_only: bool) -> None:
    can_propose = scores.moves or any(score.check_to_propose for score in scores.rules)
    if review_only and can_propose:
        say("Without `--review-only`, this proposes the checks and moves.")
    elif scores.unread and scores.client:
        say("Run `retro effect` again to read on.")
    elif scores.unread:
        say("`retro effect --judge claude` (or codex, gemini, api) has a model score them.")
    elif not scores.rules:
        say('Add one with `retro learn "..."`.')


def _score_as_json(score: "Score") -> dict[str, Any]:
    from retro.effect.scores.wording import since_day

    rule = score.rule
    counts = ("mattered", "followed", "broken", "tokens", "loaded", "counted", "unit", "advice", "enforced")
    return {
        "path": rule.path,
        "line": rule.line,
        "end_line": rule.end_line,
        "text": rule.text,
        **{name: getattr(score, name) for name in counts},
        "source": score.source or None,
        "since": since_day(score) or None,
        "evidence": [{"session": breach.session, "line": breach.line} for breach in score.breaches],
    }


def _say_effects(effects: "list[Effect]") -> None:
    uncounted = [effect for effect in effects if effect.result == "not measurable"]
    for effect in effects:
        if effect not in uncounted:
            _say(effect)
    if uncounted:
        lessons = counted(len(uncounted), "accepted lesson")
        say(f"Not measurable before and after: {lessons}. A model scores such rules with the others.\n")


def _say(effect: "Effect") -> None:
    from retro.effect.scores.wording import NEXT_STEPS, finding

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
