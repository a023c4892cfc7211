"""Themes in a sweep's report and in `review`, where the person words one as a rule."""

from collections.abc import Sequence
from typing import Any

from retro.cli.keys import QUIT, choose
from retro.cli.terminal import Styled, notice, say, say_table
from retro.core.errors import RetroError
from retro.core.lessons import evidence_json, pointer
from retro.core.records.lesson import Lesson, Theme
from retro.core.records.proposal import Proposal, with_status
from retro.core.records.session import REVIEW_PREFIX
from retro.core.workspace import Workspace

KEYS = {"w": "write the rule", "r": "reject", "s": "skip", QUIT: "quit"}
MOST_SHOWN = 5


def theme_json(theme: Theme) -> dict[str, Any]:
    evidence = [evidence_json(place) for place in theme.evidence]
    return {"excerpt": theme.excerpt, "sessions": theme.sessions, "evidence": evidence}


def say_themes(themes: Sequence[Theme]) -> None:
    if themes:
        say()
        rows = [[str(theme.sessions), theme.excerpt] for theme in themes]
        header = ("Sessions", "What you keep saying")
        if any(map(_is_from_reviews, themes)):
            header = ("Seen in", "What keeps coming up")
        say_table(header, rows, wrap=1)


def _is_from_reviews(theme: Theme) -> bool:
    return any(place.session.startswith(REVIEW_PREFIX) for place in theme.evidence)


def review_theme(ws: Workspace, theme: Theme, place: str) -> tuple[str, list[Proposal]]:
    """The key that ended it, and the lesson that the person's wording made."""
    from retro.extract.themes import settle_theme

    say()
    sources = "sessions or requests" if _is_from_reviews(theme) else "sessions"
    say(Styled(f"{place}Said in {theme.sessions} {sources}", "bold"))
    for remark in theme.remarks[:MOST_SHOWN]:
        say(Styled(f"  {pointer(remark.evidence)}  ", "dim"), remark.excerpt)
    say()
    while True:
        key = choose(KEYS)
        if key == "r":
            settle_theme(ws, theme)
            say("Rejected. It will not be shown again.")
        if key != "w":
            return key, []
        try:
            lessons = _write_rule(ws, theme)
        except RetroError as error:
            notice(f"{error.message}\n{error.hint}")
            continue
        if lessons:
            settle_theme(ws, theme)
            return key, lessons


def _write_rule(ws: Workspace, theme: Theme) -> list[Proposal]:
    from retro.cli.hits import say_hits
    from retro.cli.report import say_processed
    from retro.cli.revision import from_editor
    from retro.cli.wording import cleared
    from retro.extract.builtin.outright import typed_lesson
    from retro.guard.own import keep_private
    from retro.proposals.judging.judge import named_judge
    from retro.proposals.process import process

    keep_private(ws, [remark.excerpt for remark in theme.remarks])
    wording = from_editor(ws, Lesson("", theme.excerpt))
    if not wording or not cleared(ws, wording, allow=False):
        return []
    lesson = typed_lesson(wording, theme.evidence)
    processed = process(ws, [lesson], judge=named_judge(ws, ws.config.judge))
    if not any(made.status == "open" for made in processed.lessons):
        say_processed(ws, processed)
    say_hits(processed.hits)
    return [] if processed.dropped else list(processed.lessons) or [with_status(lesson, "reported")]
