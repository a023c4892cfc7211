"""The map of the memory files: a strip for each file, and under it a row for each rule."""

from collections.abc import Sequence
from html import escape

from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.effect.scores.wording import (
    SHADES,
    about_file,
    advice_of,
    by_file,
    by_section,
    counted_by,
    shade_of,
    since_day,
    summary,
    text_of,
)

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


def render_map(scores: Scores) -> str:
    lines = "".join(f"<p>{escape(line)}</p>" for line in summary(scores))
    if not scores.rules:
        return lines
    legend = "".join(f'<span class="key {shade}">{meaning}</span>' for shade, meaning in SHADES.items())
    files = "".join(_file(path, rules) for path, rules in by_file(scores.rules))
    return f"""{lines}<h2>The memory files</h2>
<p class="aside">Each strip is a file from top to bottom, and each rule is as wide as its tokens.</p>
<p>{legend}</p>{files}"""


def prose(text: str) -> str:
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
        rows.append(f'<tr><th colspan="{len(COLUMNS)}">{prose(title)}</th></tr>' if title else "")
        rows += map(_row, section)
    header = "".join(f"<th>{name}</th>" for name in COLUMNS)
    return f'<div class="rows"><table><thead><tr>{header}</tr></thead><tbody>{"".join(rows)}</table></div>'


def _row(score: Score) -> str:
    counts = (score.mattered, score.followed, score.broken) if score.counted else ("", "", "")
    text = prose(text_of(score))
    if score.counted:
        text += f"<small><b>{advice_of(score).capitalize()}</b> · {counted_by(score)}</small>"
    cells = (score.rule.line, text, *counts, score.tokens, since_day(score))
    return f'<tr class="{shade_of(score)}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
