"""The page that `retro effect --html` writes: one file, with no script and nothing fetched."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from retro.effect.scores.accepted import Effect
from retro.effect.scores.plots import Point, as_steps, before_and_after, over_time
from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.effect.scores.wording import (
    NEXT_STEPS,
    SHADES,
    about_file,
    advice_of,
    by_file,
    by_section,
    counted_by,
    finding,
    shade_of,
    since_day,
    summary,
    text_of,
)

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

MOST_UNFOLDED = 40  # rules in a file
COLUMNS = ("Line", "Rule", "Mattered", "Followed", "Broken", "Tokens", "Since")
MAP_STYLE = """
.broken { --shade: #d1442f; } .followed { --shade: #2a7fd4; } .idle { --shade: #d9b44a; }
.unknown { --shade: #8884; }
.strip { display: flex; height: 26px; margin: .5rem 0; gap: 2px; }
.strip span { display: flex; min-width: 1px; } .strip i { background: var(--shade); }
.strip i.broken { min-width: 3px; }
.key::before { content: "■ "; color: var(--shade); } .key { margin-right: 1rem; white-space: nowrap; }
.rows { overflow-x: auto; } summary { cursor: pointer; opacity: .75; margin-top: .5rem; }
table { border-collapse: collapse; width: 100%; font-size: .88rem; }
th, td { padding: .25rem .45rem; text-align: right; vertical-align: top; white-space: nowrap; }
thead th { font-weight: 400; opacity: .75; } tbody th { text-align: left; padding-top: .7rem; }
tr > :nth-child(2) { text-align: left; white-space: normal; overflow-wrap: anywhere; width: 100%; }
td { border-top: 1px solid var(--faint); } td:first-child { border-left: 5px solid var(--shade); }
td small { display: block; opacity: .75; } tr.unknown { opacity: .7; }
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
{_rule_map(scores)}{_accepted(effects)}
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
        f"<h3>{_prose(effect.lesson.lesson)}</h3>",
        f'<p><span class="{style}">{effect.result.capitalize()}</span> {NEXT_STEPS[effect.next_step]}</p>',
    ]
    if effect.before and effect.after and effect.before.chances + effect.after.chances:
        parts.append(before_and_after(effect.before, effect.after))
    return f'<section>{"".join(parts)}<p class="aside">{_prose(finding(effect))}</p></section>'


def _rule_map(scores: Scores) -> str:
    """Without personal files, since a page is passed on."""
    scores = scores._replace(rules=[score for score in scores.rules if score.rule.origin != "personal"])
    lines = "".join(f"<p>{escape(line)}</p>" for line in summary(scores))
    if not scores.rules:
        return lines
    legend = "".join(f'<span class="key {shade}">{meaning}</span>' for shade, meaning in SHADES.items())
    files = "".join(_file(path, rules) for path, rules in by_file(scores.rules))
    return f"""{lines}<h2>The memory files</h2>
<p class="aside">Each strip is a file from top to bottom, and each rule is as wide as its tokens.</p>
<p>{legend}</p>{files}"""


def _prose(text: str) -> str:
    """Escaped, with its code spans marked up."""
    pieces = escape(text).split("`")
    if len(pieces) % 2 == 0:
        return escape(text)
    return "".join(f"<code>{piece}</code>" if index % 2 else piece for index, piece in enumerate(pieces))


def _file(path: str, scores: Sequence[Score]) -> str:
    heading = f'<h3>{escape(path)}</h3><p class="aside">{escape(about_file(scores))}</p>'
    strip = "".join(_strip_section(section) for _, section in by_section(scores))
    table = _table(scores)
    if len(scores) > MOST_UNFOLDED or not any(score.counted for score in scores):
        urgent = [score for score in scores if score.broken or score.moves]
        table = f"{_table(urgent)}<details><summary>Every rule</summary>{table}</details>"
    return f'<section>{heading}<div class="strip">{strip}</div>{table}</section>'


def _strip_section(scores: Sequence[Score]) -> str:
    cells = []
    for score in scores:
        title = escape(f"Line {score.rule.line}: {score.rule.text}")
        cells.append(f'<i class="{shade_of(score)}" style="flex:{score.tokens or 1}" title="{title}"></i>')
    return f'<span style="flex:{sum(score.tokens or 1 for score in scores)}">{"".join(cells)}</span>'


def _table(scores: Sequence[Score]) -> str:
    if not scores:
        return ""
    rows = []
    for title, section in by_section(scores):
        rows.append(f'<tr><th colspan="{len(COLUMNS)}">{_prose(title)}</th></tr>' if title else "")
        rows += map(_row, section)
    header = "".join(f"<th>{name}</th>" for name in COLUMNS)
    return f'<div class="rows"><table><thead><tr>{header}</tr></thead><tbody>{"".join(rows)}</table></div>'


def _row(score: Score) -> str:
    counts = (score.mattered, score.followed, score.broken) if score.counted else ("", "", "")
    text = _prose(text_of(score))
    if score.counted:
        text += f"<small><b>{advice_of(score).capitalize()}</b> · {counted_by(score)}</small>"
    cells = (score.rule.line, text, *counts, score.tokens, since_day(score))
    return f'<tr class="{shade_of(score)}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
