"""The rules' scores in the terminal: a map of each memory file, and the rules that stand out in it."""

import math
from collections.abc import Sequence

from retro.cli.terminal import Styled, counted, say, say_table
from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.effect.scores.wording import (
    about_file,
    advice_of,
    by_file,
    by_section,
    since_day,
    summary,
    text_of,
)

COLUMNS = ("Line", "Mattered", "Followed", "Broken", "Tokens", "Since", "Advice", "Rule")
SECTION_COLUMNS = ("Line", "Section", "Tokens", "Mattered in", "Broken in", "")
MOST_ROWS = 12
BAR_WIDTH = 10
LONGEST_TITLE = 32
LONGEST_TEXT = 90


def say_map(scores: Scores, everything: bool) -> None:
    uncounted, is_cut = 0, False
    for path, rules in by_file(scores.rules):
        if not (everything or rules[0].always_loaded or any(score.counted for score in rules)):
            uncounted += 1
            continue
        say(Styled(path, "bold"), f": {about_file(rules)}")
        shown = rules
        if len(rules) > MOST_ROWS:
            say_table(SECTION_COLUMNS, [_section_row(*section) for section in by_section(rules)])
            shown = rules if everything else _standing_out(rules)
            is_cut |= not everything
        if shown:
            say_table(COLUMNS, [_row(score) for score in shown], wrap=len(COLUMNS) - 1)
        say()
    if is_cut:
        say("Of a long file, only the broken and the checked rules are listed. `--all` lists every rule.")
    if uncounted:
        say(f"Nothing was counted in {counted(uncounted, 'more file')}; `--all` shows them.")
    for line in summary(scores):
        say(line)


def _section_row(title: str, section: Sequence[Score]) -> list[str | Styled]:
    """A section mattered in each session in which any of its rules did."""
    in_sessions = [score for score in section if score.unit == "sessions"]
    read = max((score.counted for score in in_sessions), default=0)
    mattered = {name for score in in_sessions for name in score.verdicts}
    broken = {name for score in in_sessions for name, is_broken in score.verdicts.items() if is_broken}
    share: str | Styled = Styled("not counted", "dim")
    if read:
        filled = min(BAR_WIDTH, math.ceil(BAR_WIDTH * len(mattered) / read))
        share = f"{('█' * filled).ljust(BAR_WIDTH, '·')} {len(mattered)} of {counted(read, 'session')}"
    place = [
        str(section[0].rule.line),
        _cut(title, LONGEST_TITLE),
        str(sum(score.tokens for score in section)),
    ]
    advice = Styled("move" if section[0].moves else "", "yellow")
    return [*place, share, Styled(str(len(broken) or ""), "red"), advice]


def _standing_out(rules: Sequence[Score]) -> list[Score]:
    """The most broken, then those that a check counted; in the file's order."""
    telling = [score for score in rules if score.broken or (score.mattered and score.source == "check")]
    telling.sort(key=lambda score: (-score.broken, -score.mattered))
    return sorted(telling[:MOST_ROWS], key=lambda score: score.rule.line)


def _row(score: Score) -> list[str | Styled]:
    mattered = f"{score.mattered} of {score.counted}" + (" commits" if score.unit == "commits" else "")
    counts = [mattered, str(score.followed), str(score.broken)] if score.counted else ["", "", ""]
    advice = Styled(advice_of(score), "red" if score.advice == "enforce" else "")
    text = _cut(text_of(score), LONGEST_TEXT)
    return [str(score.rule.line), *counts, str(score.tokens), since_day(score), advice, text]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
