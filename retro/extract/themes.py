"""What the person keeps saying: their sentences, grouped by meaning across sessions and across runs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from retro.core.records.lesson import Lesson, Remark, Theme
from retro.core.records.session import Evidence
from retro.core.store import THEMES
from retro.core.workspace import Workspace
from retro.extract.merge import place_of, session_count

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[Sequence[str]], "NDArray[np.float32] | None"]

ALIKE = 0.6  # the cosine above which two sentences are about the same thing
# Each sentence takes some milliseconds to embed, so only the likeliest sentences are compared.
MOST_NEW_REMARKS = 300
MOST_KEPT_REMARKS = 1200
# The chances that a theme's repeats are lasting must add up to this: "commit it" recurs too.
LEAST_WEIGHT = 0.2
RULE_LEANING = 0.4  # how much that chance counts in choosing the sentence that is shown
MOST_THEMES = 8


def find_themes(
    ws: Workspace, remarks: Sequence[Remark], lessons: Sequence[Lesson], embed: Embed, keep: bool
) -> list[Theme]:
    """The themes of `remarks` and of earlier runs' together. With no vectors, only equal words are alike."""
    distinct = {(remark.evidence.session, remark.excerpt): remark for remark in reversed(remarks)}
    new = sorted(distinct.values(), key=lambda remark: -remark.lasting)[:MOST_NEW_REMARKS]
    earlier = THEMES.load(ws.repo, "remarks", list[Remark]) or []
    settled = THEMES.load(ws.repo, "settled", list[str]) or []
    # A fork repeats its parent's messages, and a session may be read twice.
    by_place = {(place_of(remark.evidence), remark.excerpt): remark for remark in (*earlier, *new)}
    known = sorted(by_place.values(), key=lambda remark: remark.evidence.time or "")[-MOST_KEPT_REMARKS:]
    themes = _group(known, settled, embed) if session_count(r.evidence for r in known) > 1 else []
    themes = without_lessons(themes, lessons)
    if keep:
        with THEMES.changing(ws.repo) as fields:
            fields.update(remarks=known, themes=themes)
    return themes


def open_themes(ws: Workspace) -> list[Theme]:
    """Those of the last sweep that the person has neither worded nor rejected."""
    return THEMES.load(ws.repo, "themes", list[Theme]) or []


def without_lessons(themes: Sequence[Theme], lessons: Sequence[Lesson]) -> list[Theme]:
    """The themes that no lesson stands for yet. One does where it cites half of a theme's messages."""
    cited = [set(map(place_of, lesson.evidence)) for lesson in lessons]
    kept = []
    for theme in themes:
        places = set(map(place_of, theme.evidence))
        if all(2 * len(places & each) < len(places) for each in cited):
            kept.append(theme)
    return kept


def settle_theme(ws: Workspace, theme: Theme) -> None:
    """Neither it nor anything like it is shown again."""
    with THEMES.changing(ws.repo) as fields:
        fields["themes"] = [other for other in open_themes(ws) if other != theme]
        fields["remarks"] = [
            remark
            for remark in THEMES.load(ws.repo, "remarks", list[Remark]) or []
            if remark not in theme.remarks
        ]
        fields["settled"] = [*fields.get("settled", []), theme.excerpt]


def theme_at(ws: Workspace, place: Evidence) -> Theme | None:
    """The open theme whose excerpt stands at `place`."""
    for theme in open_themes(ws):
        if (theme.evidence[0].session, theme.evidence[0].line) == (place.session, place.line):
            return theme
    return None


def _group(remarks: list[Remark], settled: list[str], embed: Embed) -> list[Theme]:
    """Greedily: the sentence whose neighbours weigh most takes them, and then the next."""
    import numpy as np

    texts = [*(remark.excerpt for remark in remarks), *settled]
    vectors = embed(texts)
    if vectors is not None:
        likeness = vectors[: len(remarks)] @ vectors.T
    else:
        _, numbers = np.unique([text.casefold().rstrip(".!") for text in texts], return_inverse=True)
        likeness = (numbers[: len(remarks), None] == numbers).astype(np.float32)
    near = likeness > ALIKE
    free = np.count_nonzero(near[:, len(remarks) :], axis=1) == 0
    themes: list[Theme] = []
    while free.any() and len(themes) < MOST_THEMES:
        groups = [np.flatnonzero(near[row, : len(remarks)] & free) for row in np.flatnonzero(free)]
        best = max(groups, key=lambda group: _weight([remarks[row] for row in group]))
        members = [remarks[row] for row in best]
        if _weight(members) < LEAST_WEIGHT:
            break
        free[best] = False
        # The most typical sentence speaks for the theme, leaning to one that reads like a rule.
        chances = np.array([remark.lasting for remark in members])
        typical = likeness[np.ix_(best, best)].mean(axis=1) * chances**RULE_LEANING
        ordered = tuple(members[row] for row in np.argsort(-typical, kind="stable"))
        themes.append(Theme(ordered[0].excerpt, session_count(r.evidence for r in ordered), ordered))
    return sorted(themes, key=lambda theme: -theme.sessions)


def _weight(remarks: list[Remark]) -> float:
    """Each session counts with its likeliest remark, and the strongest is left out, so one alone weighs 0."""
    by_session: dict[str, float] = {}
    for remark in remarks:
        session = remark.evidence.session
        by_session[session] = max(by_session.get(session, 0.0), remark.lasting)
    return sum(by_session.values()) - max(by_session.values(), default=0.0)
