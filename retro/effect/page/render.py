"""One self-contained HTML page: no script, and nothing fetched."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from retro.effect.accepted.measure import Effect
from retro.effect.accepted.wording import NEXT_STEPS, finding
from retro.effect.page.plots import as_steps, before_and_after, over_time
from retro.effect.page.rule_map import MAP_STYLE, prose, render_map
from retro.effect.page.trends import Point
from retro.effect.scores.run import Scores

NO_DATA = "<p><i>No data yet.</i></p>"
STYLE = """
:root { color-scheme: light dark; --before: #c2620a; --after: #2a7fd4; --faint: #8883; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 900px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.7rem; margin-bottom: 0; } h2 { margin: 2.2rem 0 .2rem; }
h3 { font-size: 1.05rem; margin: 0 0 .3rem; overflow-wrap: anywhere; }
p { margin: .3rem 0; } .aside { opacity: .75; font-size: .92rem; }
section { border: 1px solid var(--faint); border-radius: 8px; margin: .8rem 0; padding: .8rem 1rem; }
code { background: var(--faint); border-radius: 4px; padding: 0 .25em; font-size: .9em; }
.result { background: var(--faint); border-radius: 1em; padding: .1em .7em; font-weight: 600; }
.improved { background: #1a7f37; color: white; }
svg { width: 100%; font-size: 13px; margin-top: .4rem; } text { fill: currentColor; }
.grid { stroke: var(--faint); } .merge { stroke: var(--before); stroke-dasharray: 4 4; }
.before { stroke: var(--before); fill: var(--before); } .after { stroke: var(--after); fill: var(--after); }
line.before, line.after { stroke-width: 3; } polyline { fill: none; stroke: var(--after); stroke-width: 2; }
"""


def render_page(
    name: str, scores: Scores, effects: Sequence[Effect], friction: Sequence[Point], tokens: Sequence[Point]
) -> str:
    times = [point.time for point in (*friction, *tokens)] or [0]
    span, merges = (min(times), max(times)), [effect.merged for effect in effects if effect.merged]
    friction_plot = over_time("Friction", friction, span, merges) if friction else NO_DATA
    tokens_plot = over_time("Tokens", as_steps(tokens, span[1]), span, merges) if tokens else NO_DATA
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>retro effect: {escape(name)}</title><style>{STYLE}{MAP_STYLE}</style>
<h1>Does memory help in {escape(name)}?</h1>
{render_map(scores)}{_accepted(effects)}
<h2>Friction over time</h2>
<p class="aside">Corrections, interruptions, refusals, errors and retries for each 100 tool calls, by week.
A dashed line is a lesson's merge.</p>
{friction_plot}
<h2>Memory's token cost</h2>
<p class="aside">Estimated tokens that an agent loads from this repository at the start of each session.</p>
{tokens_plot}
</html>
"""


def _accepted(effects: Sequence[Effect]) -> str:
    if not effects:
        return ""
    results = Counter(effect.result for effect in effects)
    totals = " · ".join(f"{result.capitalize()}: {count}" for result, count in sorted(results.items()))
    return f"""<h2>Accepted lessons, before and after</h2><p>{totals}</p>
<p class="aside">The share of chances in which each mistake was made, with its 95% interval; lower is better.
The sessions that produced a lesson are left out.</p>{"".join(map(_lesson, effects))}"""


def _lesson(effect: Effect) -> str:
    style = "result improved" if effect.result == "improved" else "result"
    parts = [
        f"<h3>{prose(effect.lesson.lesson)}</h3>",
        f'<p><span class="{style}">{effect.result.capitalize()}</span> {NEXT_STEPS[effect.next_step]}</p>',
    ]
    if effect.before and effect.after and effect.before.chances + effect.after.chances:
        parts.append(before_and_after(effect.before, effect.after))
    return f'<section>{"".join(parts)}<p class="aside">{prose(finding(effect))}</p></section>'
