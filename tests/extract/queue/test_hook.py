"""The capture hook, and the plugin's script that runs it."""

import os
import stat
import time

import pytest
from filelock import FileLock

from tests.agents.model import CHECKOUT, CORRECTION, corrected
from tests.extract.queue.hooks import ON, fire, payload, queued, state_files
from tests.support.logs import ClaudeLog, CodexLog


def test_it_does_nothing_unless_capture_is_on(project, configure):
    fire(project, corrected(project), env={})
    project.commit({".retro.yaml": "capture: true\n"})
    fire(project, corrected(project), env={})
    configure(capture=True)
    fire(project, corrected(project), env={"RETRO_CAPTURE": "off"})
    assert state_files(project) == []


@pytest.mark.parametrize(("event", "kind"), [("session-end", ClaudeLog), ("pre-compact", CodexLog)])
def test_a_corrected_session_gets_a_private_copy(project, configure, fake_claude, event, kind):
    configure(capture=True)
    log = corrected(project, kind)
    fire(project, log, event, env={})
    assert queued(project) == [log.id]
    [copy] = state_files(project, CORRECTION)
    assert copy.read_bytes() == log.path.read_bytes()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copy, copy.parent)] == [0o600, 0o700]
    assert not any(fake_claude.prompts.values())


def test_three_edits_of_one_file_queue_a_session_and_two_do_not(project):
    log = ClaudeLog(project.home, project.root).user("Add a title").edit("a.py").edit("b.py").edit("a.py")
    fire(project, log)
    assert queued(project) == []
    fire(project, log.edit("a.py"))
    assert "a file edited 3 times" in project.retro("queue").stdout


def test_a_session_that_grew_is_queued_once_with_a_newer_copy(project):
    log = corrected(project)
    fire(project, log, "pre-compact")
    fire(project, log.user("Now the footer"))
    assert queued(project) == [log.id]
    assert len(state_files(project, "Now the footer")) == 1


def test_a_session_that_an_agent_has_read_is_not_queued_again(project, model):
    log = corrected(project)
    project.retro("sweep", log.save(), "--extractor", "api")
    fire(project, log)
    assert queued(project) == []


def test_copies_are_pruned_after_30_days(project):
    fire(project, corrected(project))
    assert queued(project)
    for file in state_files(project):
        os.utime(file, (time.time() - 31 * 86400,) * 2)
    new = corrected(project)
    fire(project, new)
    assert queued(project) == [new.id]
    assert len(state_files(project, CORRECTION)) == 1


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "[" * 100_000, '{"transcript_path": null}', '{"transcript_path": "gone\\u0000"}'],
    ids=range(6),
)
def test_bad_input_is_passed_over(project, stdin):
    project.retro("hook", "session-end", stdin=stdin, env=ON)
    assert state_files(project) == []


def test_an_unknown_event_or_a_broken_config_exits_0_and_says_so(project, configure):
    assert "not a hook event" in project.retro("hook", "sunrise").stderr
    configure(captur=True)
    assert "unknown key" in project.retro("hook", "session-end", stdin=payload(corrected(project))).stderr


def test_it_returns_while_the_queue_is_locked(project):
    folder, log = project.home / ".local/state/retro/queue", corrected(project)
    folder.mkdir(parents=True)
    with FileLock(folder / "lock"):
        fire(project, log)
    assert queued(project) == [log.id]


def test_a_log_that_could_not_be_read_is_reported_by_the_queue(project):
    log = ClaudeLog(project.home, project.root).raw({"not": "a log"})
    fire(project, log)
    assert "The hook could not queue a session" in project.retro("queue").stderr


@pytest.mark.parametrize(
    ("event", "code", "passed_on"), [("pre-tool-use", 2, 2), ("pre-tool-use", 1, 0), ("pre-compact", 2, 0)]
)
def test_the_plugins_script_passes_on_only_a_checks_refusal(project, fake_client, event, code, passed_on):
    fake_client("retro", f"print(sys.argv[1:], sys.stdin.read()); sys.exit({code})")
    done = project.run("sh", CHECKOUT / "hooks/agent-hook", event, stdin="{}", code=passed_on)
    assert done.stdout == f"['hook', '{event}'] {{}}\n"


def test_the_plugins_script_is_silent_without_retro(project):
    done = project.run(
        "/bin/sh", CHECKOUT / "hooks/agent-hook", "pre-tool-use", env={"PATH": str(project.home)}
    )
    assert done.stdout + done.stderr == ""


def test_the_skill_follows_the_agent_skills_spec():
    from skills_ref import validate

    assert validate(CHECKOUT / "skills/retro") == []


def test_wrong_usage_never_reads_as_an_order_to_stop(project):
    assert "--typo" in project.retro("hook", "pre-tool-use", "--typo", stdin="{}").stderr
