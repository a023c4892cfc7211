"""One self-contained HTML page: no script, and nothing fetched."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape

from retro.effect.measure import Effect
from retro.effect.rates import Rate
from retro.effect.trends import Point

WIDTH, HEIGHT, LEFT, RIGHT = 720, 190, 64, 600
STYLE = """
:root { color-scheme: light dark; --before: #c2620a; --after: #1671c4; --faint: #8884; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 760px; margin: 2rem auto; padding: 0 1rem; }
section { border-top: 1px solid var(--faint); }
h3 { margin: .8rem 0 0; overflow-wrap: anywhere; } p { margin: .3rem 0; }
svg { width: 100%; font-size: 13px; } text { fill: currentColor; } .grid { stroke: var(--faint); }
.before { stroke: var(--before); fill: var(--before); } .after { stroke: var(--after); fill: var(--after); }
line.before, line.after { stroke-width: 3; } polyline.after { fill: none; stroke-width: 2; }
"""


def render_page(
    name: str, effects: Sequence[Effect], friction: Sequence[Point], tokens: Sequence[Point]
) -> str:
    lessons = "".join(map(_lesson, effects)) or "<p>No lesson has been accepted yet.</p>"
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>retro effect: {escape(name)}</title><style>{STYLE}</style>
<h1>Did the lessons work in {escape(name)}?</h1>
<h2>Before and after</h2>
<p>The share of chances in which each mistake was made, with its 95% interval.
The sessions that produced a lesson are left out.</p>{lessons}
<h2>Friction over time</h2>
<p>Corrections, interruptions, refusals, errors and retries for each 100 tool calls, by week.</p>
{_over_time("Friction", friction)}
<h2>Memory's token cost</h2>
<p>Estimated tokens that an agent loads from this repository at the start of each session.</p>
{_over_time("Tokens", tokens)}
</html>
"""


def summary(effect: Effect) -> str:
    parts = [f"{effect.result.capitalize()}."]
    if change := effect.change:
        low, middle, high = (f"{100 * x:+.0f}" for x in (change.low, change.difference, change.high))
        parts.append(f"The rate moved by {middle} points (95% interval {low} to {high}).")
    if effect.seconds_saved:
        parts.append(f"About {duration(effect.seconds_saved)} saved.")
    parts.append(
        f"A chance is {effect.chance}." if effect.chance else "It names no command or pattern to count."
    )
    return " ".join(parts)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def _lesson(effect: Effect) -> str:
    plot = _before_after(effect.before, effect.after) if effect.before and effect.after else ""
    text = f"<p>{_prose(summary(effect))} Next step: <b>{effect.next_step}</b>.</p>"
    return f"<section><h3>{_prose(effect.lesson.lesson)}</h3>{text}{plot}</section>"


def _prose(text: str) -> str:
    pieces = escape(text).split("`")
    if len(pieces) % 2 == 0:
        return escape(text)
    return "".join(f"<code>{piece}</code>" if at % 2 else piece for at, piece in enumerate(pieces))


def _before_after(before: Rate, after: Rate) -> str:
    def x(share: float) -> float:
        return LEFT + share * (RIGHT - LEFT)

    marks = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        marks += [_line("grid", x(share), 6, x(share), 62), _text(x(share), 78, f"{share:.0%}", "middle")]
    for y, name, side in ((20, "before", before), (48, "after", after)):
        marks += [_text(0, y + 4, name), _text(RIGHT + 16, y + 4, f"{side.mistakes} of {side.chances}")]
        if side.chances:
            marks += [_line(name, x(side.low), y, x(side.high), y), _dot(name, x(side.rate), y, 6)]
    return _svg("The mistake's rate before and after", 88, marks)


def _over_time(label: str, points: Sequence[Point]) -> str:
    if not points:
        return "<p><i>No data yet.</i></p>"
    first, last = min(x.time for x in points), max(x.time for x in points)
    top, bottom, right = _round_up(max(x.value for x in points)), HEIGHT - 28, WIDTH - 12
    places = [
        (
            LEFT + (right - LEFT) * (x.time - first) / (last - first or 1),
            bottom - (bottom - 10) * x.value / top,
        )
        for x in points
    ]
    marks = [_text(LEFT, HEIGHT - 6, _day(first)), _text(right, HEIGHT - 6, _day(last), "end")]
    for share in (0, 0.5, 1):
        y = bottom - (bottom - 10) * share
        marks += [_line("grid", LEFT, y, right, y), _text(LEFT - 10, y + 4, f"{top * share:,g}", "end")]
    marks.append(f'<polyline class="after" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in places)}"/>')
    return _svg(f"{label} over time", HEIGHT, [*marks, *(_dot("after", x, y, 3) for x, y in places)])


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1.0
    return max(math.ceil(value / unit), 1) * unit


def _day(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"


def _svg(label: str, height: int, marks: Sequence[str]) -> str:
    return f'<svg role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {height}">{"".join(marks)}</svg>'


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _dot(kind: str, x: float, y: float, radius: int) -> str:
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
