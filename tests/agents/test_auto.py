"""`--extractor auto`: who gets a session, and the one question before anything is sent."""

import json

import pytest

from retro.extract.llm.choose import plan
from retro.extract.llm.run import extract
from retro.sessions.catalog import identify, read
from tests.agents.model import corrected
from tests.support.logs import CodexLog


def answer_on_a_terminal(project, log, answer):
    """What was shown before the question, the question, and the result."""
    shown = []
    ws = project.workspace()._replace(notify=shown.append, ask=lambda text: shown.append(text) or answer)
    [ref] = identify(log)
    return shown, extract(ws, [(read(ref), ())], plan(ws, [ref], "auto"), [])


def test_with_no_terminal_and_no_saved_answer_nothing_is_sent(project, fake_claude):
    done = project.retro("sweep", corrected(project).save(), "--json")
    assert json.loads(done.stdout)["extractors"] == ["builtin"]
    assert "no terminal" in done.stderr
    assert not any(fake_claude.prompts.values())


@pytest.mark.parametrize(("answer", "extractor"), [(True, "claude"), (False, "builtin")])
def test_the_answer_is_asked_for_after_the_size_and_remembered(project, fake_claude, answer, extractor):
    log = corrected(project)
    shown, result = answer_on_a_terminal(project, log.save(), answer)
    question = next(at for at, text in enumerate(shown) if text.endswith("?"))
    assert log.id in shown[question - 1] and "tokens" in shown[question - 1]
    assert len(result.done) == len(fake_claude.prompts["extract"]) == answer
    assert project.json("sweep", corrected(project).save())["extractors"] == [extractor]


def test_a_session_goes_only_to_the_client_that_wrote_it(project, fake_claude):
    answer_on_a_terminal(project, corrected(project).save(), True)
    corrected(project, CodexLog).user("Only in the other agent").save()
    done = project.retro()
    assert "claude for claude-code" in done.stderr and "builtin for codex" in done.stderr
    assert "Only in the other agent" not in "".join(fake_claude.prompts["extract"])


def test_a_client_in_the_repository_is_never_run(project, monkeypatch):
    project.write({"claude": "#!/bin/sh\ntouch ran\n"})
    (project.root / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=":")
    done = project.retro("sweep", corrected(project).save(), "--extractor", "claude", code=1)
    assert "not on the PATH" in done.stderr


def test_the_agents_own_run_fires_no_hook_and_is_never_swept(project, fake_client, tmp_path):
    """This `claude` saves a session and fires the hook, as a release that ignored its flags would."""
    own, calls = corrected(project), tmp_path / "calls"
    payload = json.dumps({"transcript_path": str(own.path)}).encode()
    fake_client(
        "claude",
        f"""open({str(calls)!r}, "a").write("x")
records = {own.records!r}
records[0]["message"]["content"] = sys.stdin.read()
with open({str(own.path)!r}, "w") as log:
    log.writelines(json.dumps(record) + "\\n" for record in records)
subprocess.run(["retro", "hook", "session-end"], input={payload!r})
print(json.dumps({{"structured_output": {{"friction": [], "learnings": []}}}}))""",
    )
    corrected(project).save()
    for _ in range(2):
        project.retro("--extractor", "claude", "--since", "all", env={"RETRO_CAPTURE": "on"})
    assert calls.read_text() == "x"
    assert project.json("queue")["sessions"] == []
