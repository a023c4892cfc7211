"""The rules' scores in the terminal: a map of each memory file, and the rules that stand out in it."""

from collections.abc import Sequence
from itertools import groupby

from retro.cli.terminal import Styled, counted, say, say_table
from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.effect.scores.wording import (
    SHADES,
    Shade,
    about_file,
    advice_of,
    by_file,
    by_section,
    shade_of,
    since_day,
    summary,
    text_of,
)

GLYPHS: dict[Shade, Styled] = {
    "broken": Styled("!", "red"),
    "followed": Styled("+", "green"),
    "idle": Styled("-", "yellow"),
    "unknown": Styled(".", "dim"),
}
COLUMNS = ("Line", "Mattered", "Followed", "Broken", "Tokens", "Since", "Advice", "Rule")
USUAL_ROWS, MOST_ROWS = 5, 12
LONGEST_TITLE = 32
LONGEST_TEXT = 90


def say_map(scores: Scores, everything: bool) -> None:
    uncounted, has_map = 0, False
    for path, rules in by_file(scores.rules):
        if not (everything or rules[0].always_loaded or any(score.counted for score in rules)):
            uncounted += 1
            continue
        say(Styled(path, "bold"), f": {about_file(rules)}")
        if len(rules) > MOST_ROWS:
            _say_sections(rules)
            has_map = True
        shown = rules if everything or len(rules) <= MOST_ROWS else _standing_out(rules)
        if shown:
            say_table(COLUMNS, [_row(score) for score in shown], wrap=len(COLUMNS) - 1)
        say()
    if has_map:
        keys = [part for shade, meaning in SHADES.items() for part in ("  ", GLYPHS[shade], f" {meaning}")]
        say("One mark a rule:", *keys, ". `--all` lists every rule.")
    if uncounted:
        say(f"Nothing was counted in {counted(uncounted, 'more file')}; `--all` shows them.")
    for line in summary(scores):
        say(line)


def _say_sections(rules: Sequence[Score]) -> None:
    for title, section in by_section(rules):
        marks = [
            Styled(GLYPHS[shade].text * len(list(run)), GLYPHS[shade].style)
            for shade, run in groupby(section, key=shade_of)
        ]
        tokens = sum(score.tokens for score in section)
        name = _cut(title, LONGEST_TITLE).ljust(LONGEST_TITLE)
        label = f"{section[0].rule.line:>4}  {name} {tokens:>5} tokens  "
        say(label, *marks, Styled("  move", "yellow") if section[0].moves else "")


def _standing_out(rules: Sequence[Score]) -> list[Score]:
    """The most broken, then those that mattered most; in the file's order."""
    mattering = [score for score in rules if score.mattered]
    mattering.sort(key=lambda score: (-score.broken, -score.mattered))
    rows = min(MOST_ROWS, max(USUAL_ROWS, sum(bool(score.broken) for score in mattering)))
    return sorted(mattering[:rows], key=lambda score: score.rule.line)


def _row(score: Score) -> list[str | Styled]:
    mattered = f"{score.mattered} of {score.counted}" + (" commits" if score.unit == "commits" else "")
    counts = [mattered, str(score.followed), str(score.broken)] if score.counted else ["", "", ""]
    advice = Styled(advice_of(score), "red" if score.advice == "enforce" else "")
    text = _cut(text_of(score), LONGEST_TEXT)
    return [str(score.rule.line), *counts, str(score.tokens), since_day(score), advice, text]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
