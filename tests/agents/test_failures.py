"""A model that fails gives a clear error, never "no lessons", and nothing is lost or paid for twice."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from retro.agents.clients import CLIENTS
from retro.agents.exchange import Request
from retro.core.errors import RetroError
from tests.agents.model import CORRECTION, RULE, corrected, finding, long_session
from tests.support.model_server import Turn


def failure_of(project, client):
    with pytest.raises(RetroError) as raised:
        CLIENTS[client](project.workspace(), Request("Hello", {}))
    return f"{raised.value.message} {raised.value.hint}"


@pytest.mark.parametrize(
    ("turn", "said"),
    [
        (Turn("Denied", status=401), "no valid login"),
        (Turn("Slow down", status=429), "rate limit"),
        (Turn("Broken", status=500), "api failed: 500"),
        (Turn(hang=True), "timed out"),
    ],
)
def test_an_endpoints_failure_is_named_and_not_retried(project, model, configure, turn, said):
    configure(agent={"timeout_seconds": 1 if turn.hang else 600})
    model.instead["chat", 0] = turn
    assert said in failure_of(project, "api")


@pytest.mark.parametrize(
    ("reply", "said"),
    [("The session went well.", "prose"), ('{"lessons": []}', "does not follow the schema")],
)
def test_an_unusable_reply_is_an_error_and_the_session_stays_queued(project, fake_claude, reply, said):
    fake_claude.instead["extract", 0] = Turn(reply)
    log = corrected(project)
    log.save()
    done = project.retro("--extractor", "claude", code=1)
    assert said in done.stderr
    assert "nothing to learn" not in done.stdout
    assert [entry["id"] for entry in project.json("queue")["sessions"]] == [log.id]


@pytest.mark.parametrize("failing", [("extract", 1), ("reword", 0), ("write", 0)])
@pytest.mark.usefixtures("fake_claude")
def test_what_was_paid_for_is_not_sent_again(project, model, configure, failing):
    configure(agent={"prompt_tokens": 8000})
    model.friction = [finding(CORRECTION)]
    model.rewording = {"lesson": RULE}
    model.instead[failing] = Turn("I would rather not.")
    long_session(project).save()
    project.retro("--extractor", "claude", code=1)
    assert project.json("queue")["waiting"] == 1
    project.retro("--extractor", "claude")
    assert [lesson["lesson"] for lesson in project.json("list")["lessons"]] == [RULE]
    assert sum('PERSON: "Request 23:' in prompt for prompt in model.prompts["extract"]) == 1
    assert project.json("queue")["waiting"] == 0


@pytest.mark.slow
def test_two_runs_at_once_pay_once(project, model, fake_claude):
    log = corrected(project).save()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: project.spawn("sweep", log, "--extractor", "claude"), range(2)))
    assert len(model.prompts["extract"]) == len(project.branches()) == 1


def test_a_server_without_structured_output_is_asked_again_without_it(project, model, server):
    model.instead["extract", 0] = Turn("response_format is not supported", status=400)
    model.instead["extract", 1] = Turn(
        f"Sure:\n```json\n{json.dumps({'friction': [finding(line=5)], 'learnings': []})}\n```"
    )
    assert project.json("sweep", corrected(project).save(), "--extractor", "api")["lessons"]
    assert ["response_format" in request.body for request in server.received[:2]] == [True, False]


def test_the_key_is_sent_and_never_shown(project, model, server):
    model.instead["extract", 0] = Turn("Wrong key made-up-key", status=401)
    log = corrected(project).save()
    done = project.retro("sweep", log, "--extractor", "api", code=1, env={"OPENAI_API_KEY": "made-up-key"})
    assert server.received[0].headers["authorization"] == "Bearer made-up-key"
    assert "made-up-key" not in done.stderr


@pytest.mark.parametrize(
    ("name", "code", "said"), [("api", 2, "api.base_url"), ("codex", 1, "not on the PATH")]
)
def test_an_extractor_that_is_not_set_up_is_refused(project, name, code, said):
    assert said in project.retro("sweep", corrected(project).save(), "--extractor", name, code=code).stderr


@pytest.mark.slow
def test_a_client_that_hangs_is_ended_with_its_children(project, fake_client, configure, tmp_path):
    lock = tmp_path / "held"
    child = f"import filelock, time; lock = filelock.FileLock({str(lock)!r}); lock.acquire(); time.sleep(120)"
    fake_client("claude", f"subprocess.run([sys.executable, '-c', {child!r}])")
    configure(agent={"timeout_seconds": 2})
    done = project.retro("sweep", corrected(project).save(), "--extractor", "claude", code=1)
    assert "claude timed out" in done.stderr
    with FileLock(lock, timeout=30) as free:
        assert free.is_locked


@pytest.mark.parametrize(
    ("client", "stream", "output", "said"),
    [
        (
            "claude",
            "stdout",
            '{"is_error": true, "result": "Not logged in · Please run /login"}',
            "enter /login",
        ),
        ("claude", "stderr", "error: unknown option '--safe-mode'", "Upgrade claude"),
        ("codex", "stdout", '{"type": "turn.failed", "error": {"message": "usage limit"}}', "rate limit"),
        ("gemini", "stderr", 'trace\n{\n"error": {"code": 429, "message": "No."}\n}', "rate limit"),
    ],
)
def test_each_clients_complaint_is_understood(project, fake_client, client, stream, output, said):
    fake_client(client, f"print({output!r}, file=sys.{stream}); sys.exit(1)")
    assert said in failure_of(project, client)


@pytest.mark.slow
def test_the_prompt_of_a_run_that_was_killed_is_gone_after_the_next(project, fake_client, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    sweep = ("sweep", corrected(project).save(), "--extractor", "claude")
    fake_client("claude", "os.kill(os.getppid(), 9)")
    project.spawn(*sweep, env={"TMPDIR": str(folder)}, code=-9)
    (abandoned,) = folder.iterdir()
    live = abandoned.with_name(f"{abandoned.name}-live")
    (live / "work").mkdir(parents=True)
    fake_client("claude", "sys.exit(1)")
    with FileLock(live / "lock"):
        project.spawn(*sweep, env={"TMPDIR": str(folder)}, code=1)
    assert list(folder.iterdir()) == [live]


def test_an_odd_token_count_does_not_cost_the_answer(project, fake_client):
    usage = '{"input_tokens": NaN, "output_tokens": "many"}'
    fake_client("claude", f"""print('{{"result": "paid for", "usage": {usage}}}')""")
    assert CLIENTS["claude"](project.workspace(), Request("Hello", {})).text == "paid for"
