"""What the person keeps saying."""

import pytest

from tests.extract.sweeps import started
from tests.support.terminal import reviewed

README = [
    "You forgot to update the README again.",
    "Why didn't you update the README with this change?",
    "Don't forget the README, it must be updated too.",
]


def saying(project, *messages):
    return [started(project).assistant("Done.").user(message) for message in messages]


def themes_of(project, logs):
    for log in logs:
        log.save()
    return project.json("--hours", "4")["themes"]


@pytest.mark.usefixtures("small_model")
def test_three_wordings_are_one_theme_and_small_talk_is_none(project):
    logs = saying(project, *README, "don't hardcode the port", *["yes, go ahead and commit"] * 3)
    [theme] = themes_of(project, logs)
    assert theme["excerpt"] in README
    assert theme["sessions"] == 3
    assert {at["session"] for at in theme["evidence"]} == {log.id for log in logs[:3]}


@pytest.mark.parametrize(("path", "sessions"), [("export.py", []), ("notes.md", [3])])
def test_talk_of_the_code_that_is_being_written_is_no_theme(project, path, sessions):
    said = "The invoice total is wrong, it should skip cancelled orders."
    code = "def invoice_total(orders): ...  # skip cancelled orders, or the invoice total is wrong"
    logs = [started(project).edit(path, new=code).assistant("Done.").user(said) for _ in range(3)]
    assert [theme["sessions"] for theme in themes_of(project, logs)] == sessions


@pytest.mark.parametrize(
    "said", ["You forgot to update https://example.com/wiki again.", f"{README[0]} {'Go on. ' * 100}"]
)
def test_a_sentence_with_a_link_or_from_a_long_brief_is_no_theme(project, said):
    assert themes_of(project, saying(project, said, said, said)) == []


def test_one_session_is_no_theme_however_often_it_says_so(project):
    log = started(project)
    for _ in range(3):
        log.assistant("Done.").user(README[0])
    assert themes_of(project, [log, *saying(project, "don't hardcode the port")]) == []


def test_sessions_add_up_over_runs_and_each_counts_once(project):
    first, second = saying(project, README[0], README[0])
    assert themes_of(project, [first]) == themes_of(project, [first]) == []
    first.path.unlink()
    assert [theme["sessions"] for theme in themes_of(project, [second])] == [2]


def test_a_theme_gets_no_branch_until_it_is_worded_and_then_does_not_come_back(project):
    logs = saying(project, README[0], README[0])
    [theme] = themes_of(project, logs)
    assert project.branches() == []
    place = "{session}:{line}".format(**theme["evidence"][0])
    [lesson] = project.json("learn", "Keep the README current.", "--from", place)["lessons"]
    assert {at["session"] for at in lesson["evidence"]} == {log.id for log in logs}
    assert themes_of(project, saying(project, README[0], README[0])) == []


def test_a_theme_that_a_lesson_already_cites_is_not_offered(project):
    logs = saying(project, README[0], README[0])
    [theme] = themes_of(project, logs)
    place = "{session}:{line}".format(**theme["evidence"][1])
    project.retro("learn", "Keep the README current.", "--from", place)
    project.retro("accept", "keep")
    assert "Nothing awaits review" in project.retro("review").stdout
    assert themes_of(project, logs) == []


@pytest.mark.parametrize("keys", [("w", "a"), ("r",)])
def test_one_key_in_review_words_a_theme_or_rejects_it(project, keys):
    themes_of(project, saying(project, README[0], README[0]))
    shown = reviewed(project, *keys, env={"GIT_EDITOR": "echo Keep the README current. >"})
    assert "Said in 2 sessions" in shown
    assert ("- Keep the README current." in project.read("AGENTS.md")) == ("w" in keys)
    assert "Nothing awaits review" in project.retro("review").stdout
