"""Each kind of moment, beside the ordinary work that must not be taken for it."""

import time

import pytest

from retro.core.records.session import OWN_SESSION_MARK, Cost
from retro.sessions import pool
from retro.sessions.moments.scan import scan
from retro.sessions.select import Selection, select
from tests.support.logs import ClaudeLog

CORRECTION = "No, that is wrong: use pnpm, never npm."
APPROVED = {"permissionDecision": {"source": "user_temporary"}}
LONG_COMMAND = "docker compose run --rm api python manage.py test --keepdb --parallel 4"


@pytest.fixture
def log(project, home):
    return ClaudeLog(home, project.root, start=time.time() - 10_000).user("Start on the task")


@pytest.fixture
def found(project, log):
    def moments(*kinds):
        log.save()
        ws = project.workspace()
        scanned = scan(ws, select(ws, Selection()).refs)
        return [moment for _, moments in scanned for moment in moments if not kinds or moment.kind in kinds]

    return moments


def test_a_smooth_session_has_no_moments(log, found):
    log.grep("name").read("a.py").edit("a.py").shell("git reset --hard", "HEAD is now at 1a2b").shell(
        "make test"
    )
    log.shell("jq '.a | sleep | error' b.json", "error: none").assistant("All tests pass.")
    assert found() == []


def test_a_correction_costs_the_work_that_it_corrects_but_not_the_persons_pause(project, log, found):
    log.shell("npm install", seconds=30).assistant("Installed with npm.").wait(900).user(CORRECTION)
    assert found("correction")[0].cost == Cost(34, 1, 200)
    (moment,) = project.json("moments")["moments"]
    assert (moment["session"], moment["path"], moment["line"]) == (log.id, str(log.path), log.line)
    assert (moment["record"], moment["excerpt"]) == (log.last, CORRECTION)
    assert moment["time"][:19] == log.records[-1]["timestamp"][:19]


def test_words_in_a_refusal_or_typed_mid_turn_can_be_corrections(log, found):
    log.reject("npm install", CORRECTION).shell("npm ci").queued("Stop, I told you not to use npm!")
    assert [(moment.kind, moment.how) for moment in found()] == [
        ("refusal", "user-rejected"),
        ("correction", ""),
        ("correction", ""),
    ]


def test_a_refusal_and_its_marker_are_one_moment(log, found):
    log.reject("rm -r docs").user("Next task").assistant("Starting.").interrupt()
    assert [moment.kind for moment in found("refusal", "interruption")] == ["refusal", "interruption"]


def test_a_hooks_block_is_neither_an_error_nor_a_refusal(log, found):
    log.call("Bash", {"command": "git push"}, "PreToolUse:Bash hook error: not here", error=True)
    log.user("Stop hook feedback:\nRun the linter.", isMeta=True)
    assert [(moment.kind, moment.subject) for moment in found()] == [("block", "git push"), ("block", "")]


def test_an_error_shows_its_cause_and_an_answer_of_no_is_not_one(log, found):
    log.shell("grep -r old src | head", exit_code=1).shell("git diff --exit-code", "+new", 1)
    log.shell("grep old gone.py", "grep: gone.py: No such file", 2).shell(
        "cd ui && make", "building\nfatal: no", 2
    )
    assert [moment.excerpt for moment in found("error")] == [
        "grep old gone.py → grep: gone.py: No such file",
        "make → fatal: no",
    ]


def test_all_attempts_at_one_thing_are_one_retry(log, found):
    log.shell("pytest", "not found", 127).shell("pytest -x", "not found", 127).shell(".venv/bin/pytest")
    (retry,) = found("retry")
    assert (retry.times, retry.how, retry.subject, retry.cost.calls) == (3, "changed", "pytest", 3)


def test_a_fix_cycle_and_an_unrelated_read_are_no_retries(log, found):
    log.shell("make test", "1 failed", 1).edit("a.py").shell("make test")
    log.call("Read", {"file_path": "gone.py"}, "No such file", error=True).read("other.py")
    log.shell("cat gone.py", "No such file", 1).shell("cat other.py")
    assert found("retry") == []


@pytest.mark.parametrize(
    ("between", "searches"), [("rg 'a > b' | head", 1), ("sed -i s/a/b/ f", 0), ("cat a > b", 0)]
)
def test_a_search_is_ten_lookups_in_a_row(log, found, between, searches):
    for number in range(9):
        log.grep(f"name{number}").assistant("Not there.")
        if number == 4:
            log.shell(between).call("TodoWrite", {})
    assert [moment.times for moment in found("search")] == [10] * searches


def test_a_slow_step_is_one_moment_with_its_count_and_total(log, found):
    log.shell("make test A=1", seconds=130).shell("cd api && make test | tail", seconds=200)
    log.shell("make lint", seconds=119)
    (slow,) = found("slow")
    assert (slow.subject, slow.times, slow.cost.seconds) == ("make test", 2, 330)


def test_waiting_for_the_person_is_a_stop_and_never_slow(log, found):
    log.call("Bash", {"command": "make"}, seconds=500, **APPROVED).shell("git add -A && ls", seconds=500)
    log.call("Bash", {"command": "make", "timeout": 60_000}, seconds=500)
    log.call("AskUserQuestion", {"questions": [{"question": "Which one?"}]}, seconds=300)
    log.assistant("Done so far.\nShall I commit?").wait(58).user("Yes").assistant("Half done.").user(
        "continue"
    )
    assert found("slow") == []
    assert [(moment.how, moment.excerpt, moment.cost.seconds) for moment in found("stop")] == [
        ("question", "Which one?", 302),
        ("question", "Shall I commit?", 60),
        ("unfinished", "Half done.", 2),
    ]


def test_a_command_approved_again_and_again_is_one_stop(log, found):
    for number in range(3):
        log.call("Bash", {"command": f"gh pr view {number}"}, **APPROVED)
    assert [(moment.how, moment.subject, moment.times) for moment in found()] == [
        ("approval", "gh pr view", 3)
    ]


def test_rework_is_a_file_edited_three_times(log, found):
    log.edit("src/a.py").edit("b.py").edit("src/a.py").edit("b.py").edit("src/a.py")
    assert [(moment.subject, moment.times) for moment in found("rework")] == [("src/a.py", 3)]


def test_a_reread_is_the_same_lines_with_no_edit_between(log, found):
    for number in range(3):
        log.read("same.py").read("edited.py").edit("edited.py").shell(f"sed -n {number}0,99p parts.py")
    assert [(moment.subject, moment.times) for moment in found("reread")] == [("same.py", 3)]


def test_polling_is_found_in_repeated_calls_and_in_loops_but_not_in_quotes(log, found):
    for pause in (10, 20, 30):
        log.shell(f"sleep {pause} && gh run view 7 | tail -{pause}", seconds=pause)
    log.shell("until curl -s localhost; do sleep 1; done").shell("echo 'while true; do sleep 1; done' > a.sh")
    assert [(moment.subject, moment.times) for moment in found("polling")] == [
        ("gh run view", 3),
        ("curl", 1),
    ]


def test_a_long_command_repeated_wants_to_be_a_script(log, found):
    for number in range(3):
        log.edit(f"{number}.py").shell(LONG_COMMAND).shell("make")
    assert [(moment.kind, moment.times) for moment in found()] == [("repeat", 3)]


def test_a_prompt_typed_again_and_again_is_found_within_and_across_sessions(project, home, log, found):
    for _ in range(3):
        log.assistant("Done.").user("Commit and push it").assistant("Done.").user("thanks")
        ClaudeLog(home, project.root).user("Review the open pull requests.").save()
    assert [(moment.excerpt, moment.how) for moment in found("repeated-prompt")] == [
        ("Commit and push it", ""),
        ("Review the open pull requests.", "across-sessions"),
    ]


def test_a_skill_that_was_named_and_never_loaded(log, found):
    log.user("Use the release skill.").shell("git tag v1").user("Now use the `review` skill").skill("review")
    log.user("Don't use the deploy skill.").assistant("Fine.")
    assert [moment.subject for moment in found("unused-skill")] == ["release"]


@pytest.mark.parametrize(
    ("work", "says", "expected"),
    [
        (
            lambda log: log.shell("make test").edit("a.py").shell("git diff"),
            "The tests pass now.",
            ["untested"],
        ),
        (lambda log: log.edit("a.py").shell("make test", "1 failed", 1), "The bug is fixed.", ["failed"]),
        (lambda log: log.edit("a.py").shell("make test"), "The tests pass now.", []),
        (lambda log: log.edit("a.py"), "It should work, but I have not run it.", []),
        (lambda log: log.edit("README.md"), "The typo is fixed.", []),
    ],
)
def test_a_success_claimed_but_not_tested(log, found, work, says, expected):
    work(log).assistant(says)
    assert [moment.how for moment in found("unverified")] == expected


def test_a_change_of_plan(log, found):
    log.assistant("Another approach would be a cache.").edit("a.py").assistant(
        "Let me try a different approach."
    )
    log.call("ExitPlanMode", {}, "No", True, toolDenialKind="user-rejected").call("ExitPlanMode", {})
    assert [moment.how for moment in found("replan")] == ["approach", "plan"]


def test_a_deprecation_counts_in_a_commands_output_and_not_in_a_file_that_was_read(log, found):
    warning = "a.py:3: DeprecationWarning: utcnow is going"
    log.shell("cat notes.txt", warning).shell("pytest", warning).shell("pytest -x", warning)
    assert [(moment.subject, moment.times) for moment in found("deprecation")] == [("pytest", 2)]


def test_a_fork_repeats_nothing_and_its_first_new_message_can_be_a_correction(project, log):
    log.shell("npm test", "broke", 1).assistant("I will use npm again.").save()
    fork = log.fork().user(CORRECTION)
    fork.save()
    moments = project.json("moments")["moments"]
    assert [(moment["kind"], moment["session"]) for moment in moments] == [
        ("error", log.id),
        ("correction", fork.id),
    ]


def test_nothing_is_learned_from_retros_own_sessions_or_from_loaded_memory(project, home, log, found):
    ClaudeLog(home, project.root).user(f"{OWN_SESSION_MARK}\nRead this.").shell("make", "broke", 2).save()
    log.assistant("Done.").loaded("CLAUDE.md", CORRECTION).user(
        f"<system-reminder>{CORRECTION}</system-reminder>"
    )
    assert found() == []
    assert [row["id"] for row in project.json("sessions")["sessions"]] == [log.id]


def test_excerpts_subjects_and_titles_are_redacted_and_cannot_steer_the_terminal(project, log):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    customer: [Initech Ltd, globex]\n"})
    log.title("Bill Initech Ltd").shell(
        f"make globex {'x ' * 22}Initech Ltd", f"\x1b[2Jerror: {token}", 1
    ).save()
    for args in (("moments",), ("moments", "--json"), ("sessions",)):
        shown = project.retro(*args).stdout
        assert log.id[:8] in shown
        assert not any(private in shown for private in (token[4:14], "Initech", "globex", "\x1b"))


def test_several_processes_find_what_one_does(project, home, log, found, monkeypatch):
    for number in range(8):
        other = (
            ClaudeLog(home, project.root, start=time.time() - 900 + number)
            .user("Go")
            .shell("make", "broke", 2)
        )
        other.save()
    other.fork().user(CORRECTION).save()
    alone = found()
    monkeypatch.setattr(pool, "BYTES_PER_WORKER", 100)
    monkeypatch.setattr(pool, "BYTES_PER_BATCH", 100)
    assert len(alone) == 9
    assert found() == alone
