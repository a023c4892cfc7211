"""What people type, through the detector and the frames."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.core.config.schema import Config
from retro.core.records.session import Event, Session, SessionRef
from retro.core.records.spending import Spending
from retro.core.records.user import User
from retro.core.workspace import Workspace
from retro.extract.builtin import extract
from retro.extract.frames.grammar import entries, read_table
from retro.extract.frames.typos import mended
from retro.extract.frames.wording import freshness
from retro.extract.typed import typed_lesson
from retro.sessions.moments.corrections import judge_messages
from tests.extract.phrasings import HARMLESS, ONE_OFFS, RULES, TRAPS

PROSE = ("lesson", "what_happened", "why", "how_to_apply", "cost_of_skipping")


def talk(text, before="Done."):
    kinds_and_texts = [("human", "Add an export command."), ("assistant", before), ("human", text)]
    events = (Event(kind, line, text=said) for line, (kind, said) in enumerate(kinds_and_texts, 1))
    return Session(SessionRef("one", "claude-code", Path("log")), tuple(events))


def findings_from(text, before="Done."):
    home = Path.home()
    ws = Workspace(User("tester", home, home, home, home, {}), Config(), None, Spending())
    return extract(ws, [(talk(text, before), ())])


def lessons_from(text, before="Done."):
    return findings_from(text, before).lessons


@pytest.mark.parametrize(("said", "rule"), RULES)
def test_an_ordinary_phrasing_gives_its_rule_and_never_repeats_the_person(said, rule):
    [lesson] = lessons_from(said)
    assert lesson.lesson == rule
    texts = [getattr(lesson, name) for name in PROSE]
    assert all(texts)
    assert all(map(freshness(said), texts))


@pytest.mark.parametrize("said", ONE_OFFS + TRAPS)
def test_a_one_off_or_a_misleading_sentence_gives_no_rule(said):
    assert lessons_from(said) == ()


@pytest.mark.parametrize(("before", "said"), HARMLESS)
def test_an_answer_or_praise_corrects_nothing(before, said):
    assert judge_messages(talk(said, before))[2].kind == "other"
    assert lessons_from(said, before) == ()


@pytest.mark.parametrize(
    "said",
    [
        "that broke the login page, undo it",
        "Nein, das ist die falsche Funktion.",
        "No, sigue fallando igual que antes.",
        "Está errado, você quebrou o login.",
        "不对，登录还是失败。",
        "違います、まだログインに失敗します。",
        "아니요, 아직도 로그인이 실패해요.",
    ],
)
def test_a_correction_is_found_in_each_language(said):
    assert judge_messages(talk(said))[2].kind == "correction"


def test_the_same_no_counts_for_less_as_an_answer_than_after_finished_work():
    answer, verdict = (judge_messages(talk("no", before))[2] for before in ("Shall I push?", "Fixed."))
    assert answer.kind == "other"
    assert answer.score < verdict.score


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("that flag doesn't exist, did you make it up?", "Check the documentation or source"),
        ("dont make changes I didnt ask for", "Change only what the request needs"),
        ("I never asked you to commit!", "Commit and push only when asked"),
        ("you forgot the changelog again", "Add a changelog entry"),
        ("you pushed straight to main", "Make changes on a feature branch"),
        ("why do you keep asking me?", "Carry an agreed task through"),
        ("you could check the logs yourself", "Look things up and run commands yourself"),
        ("you jumped straight to coding, I never approved the plan", "Propose an approach"),
        ("I don't care if it's pre-existing", "Fix a failing check"),
        ("no, it should fail loudly", "Fail with a clear error"),
        ("those tests don't actually test anything", "Write tests that run the real code"),
        ("stop giving time estimates", "Leave time estimates out"),
        ("why did you pin such an old version?", "Look up a dependency's current version"),
        ("too much, one question at a time", "Ask questions one by one"),
        ("did you even read the code?", "Base an answer on the code"),
        ("don't leave it commented out", "Delete unused code"),
        ("I never told you to merge", "Merge, release and deploy only when asked"),
        ("bumping the timeout is not a fix", "Find why a step is slow"),
        ("that's way too defensive", "Guard only against failures"),
        ("it hangs, start it in the background", "Start long-running commands"),
        ("you're editing files in the main checkout!", "Keep every edit and command inside"),
        ("no, breaking changes are fine", "Do not keep backward-compatibility"),
        ("no, we have a script for that", "Look through the project's scripts"),
        ("no, use threads, don't ask for permission", "Carry an agreed task through"),
        ("no, can't you just run it?", "Look things up and run commands yourself"),
        ("don't make up flags", "Check the documentation or source"),
        ("way too many comments in there", "Comment only what the code cannot say"),
    ],
)
def test_a_common_complaint_gives_a_rule_that_is_not_yet_solid(said, rule):
    [lesson] = lessons_from(said)
    assert lesson.lesson.startswith(rule)
    assert lesson.confidence == "shaky"
    assert len({getattr(lesson, name) for name in PROSE}) == len(PROSE)


@pytest.mark.parametrize(
    "said",
    ["all buttons should be round", "can you use a lookup instead of nested checks?", "don't add anything"],
)
def test_a_rule_that_needs_its_session_is_not_kept_for_a_second_hearing(said):
    assert findings_from(said).possible == ()


@pytest.mark.parametrize(
    "said",
    [
        "always achive old branches",
        "never commit shitty scripts",
        "always use the script run the tests",
        "always file an bug for flaky tests",
        "always run run the linter",
        "never change the code",
        "never write the tests after",
    ],
)
def test_a_rule_that_is_unfit_to_merge_is_an_open_question(said):
    findings = findings_from(said)
    assert findings.lessons == ()
    assert len(findings.open_questions) == 1


def test_no_known_tool_is_taken_for_a_slip():
    words = read_table("vocabulary")
    names = " ".join(filter(str.isalpha, entries(f"{words['tools']}, {words['subcommands']}")))
    assert mended(names) == names


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("never merge the release notes into a single long page", "release notes"),
        ("Commit messages need to start with the ticket id", "that commit messages must start"),
    ],
)
def test_why_names_the_matter_of_its_lesson(said, named):
    [lesson] = lessons_from(said)
    assert named in lesson.why


def test_a_request_to_remember_what_cannot_be_worded_is_an_open_question():
    [question] = findings_from("the thing with the two ports, add that to your memory").open_questions
    assert question.score >= 0.8


def test_why_and_how_add_to_the_rule_rather_than_repeat_it():
    [lesson] = lessons_from("in commit messages always use the imperative mood, not the past tense")
    rule = lesson.lesson.rstrip(".").lower()
    assert rule not in f"{lesson.why} {lesson.how_to_apply}".lower()
    assert "shared history" in lesson.why


PIECES = (
    "don't|never|use|not|npm|`|\"|,|.|(|)|before|you|{thing}|不要|用|を使って|말고|nicht|no|\n|\ue000|and"
)


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_text_gives_whole_lessons_or_none(text):
    for lesson in (*lessons_from(text), typed_lesson(f"Rule: {text}")):
        assert all(getattr(lesson, name) for name in PROSE)
