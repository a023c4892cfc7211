"""What the person keeps saying."""

import pytest

from retro.confront.models import load_similarity
from retro.extract.themes import find_themes, open_themes, settle_theme
from tests.extract.sweeps import extracted, started

README = [
    "You forgot to update the README again.",
    "Why didn't you update the README with this change?",
    "Don't forget the README, it must be updated too.",
]


def saying(project, *messages):
    return [started(project).assistant("Done.").user(message) for message in messages]


def themes_of(project, logs, embed=None):
    return find_themes(project.workspace(), extracted(project, *logs).remarks, embed, keep=True)


@pytest.mark.usefixtures("models")
def test_three_wordings_are_one_theme_and_small_talk_is_none(project):
    logs = saying(project, *README, "don't hardcode the port", *["yes, go ahead and commit"] * 3)
    [theme] = themes_of(project, logs, load_similarity(project.workspace()).vectors)
    assert theme.excerpt in README
    assert theme.sessions == 3
    assert {at.session for at in theme.evidence} == {log.id for log in logs[:3]}


def test_one_session_is_no_theme_however_often_it_says_so(project):
    log = started(project)
    for _ in range(3):
        log.assistant("Done.").user(README[0])
    assert themes_of(project, [log, *saying(project, "don't hardcode the port")]) == []


def test_sessions_add_up_over_runs_and_each_counts_once(project):
    first, second = saying(project, README[0], README[0])
    assert themes_of(project, [first]) == themes_of(project, [first]) == []
    assert [theme.sessions for theme in themes_of(project, [second])] == [2]


def test_a_settled_theme_does_not_come_back(project):
    [theme] = themes_of(project, saying(project, README[0], README[0]))
    settle_theme(project.workspace(), theme)
    assert open_themes(project.workspace()) == []
    assert themes_of(project, saying(project, README[0], README[0])) == []
