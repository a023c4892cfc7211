"""`--extractor auto`: who gets a session, and the one question before anything is sent."""

import json

import pytest

from tests.agents.model import corrected
from tests.support.checkpoints import publish
from tests.support.logs import CodexLog

QUESTION = "[y/N]"


@pytest.fixture
def terminal(monkeypatch):
    for module in ("terminal", "sweep"):
        monkeypatch.setattr(f"retro.cli.{module}.interactive", lambda: True)


def save_old_yes(project):
    folder = project.home / ".local/state/retro"
    folder.mkdir(parents=True)
    (folder / "consent.json").write_text('{"format": 1, "claude": true}')


def publish_a_teammates(project, words="Only a teammate said this"):
    log = corrected(project).user(words)
    publish(project, log.id, log.save())


def test_with_no_terminal_nothing_is_sent_and_one_line_says_what_a_model_would_add(project, fake_claude):
    done = project.retro("sweep", corrected(project).save(), "--json")
    assert json.loads(done.stdout)["extractors"] == ["builtin"]
    [line] = [line for line in done.stderr.splitlines() if "claude" in line]
    assert "no terminal" in line and "`--extractor claude`, a model would" in line
    assert not any(fake_claude.prompts.values())


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize(("answer", "extractor"), [("y", "claude"), ("n", "builtin")])
def test_the_answer_is_asked_for_after_the_size_and_remembered(project, fake_claude, answer, extractor):
    log = corrected(project)
    before, after = project.retro("sweep", log.save(), stdin=f"{answer}\n").stderr.split(QUESTION)
    assert log.id in before and "tokens" in before
    assert ("you said no" in after) == (answer == "n")
    assert len(fake_claude.prompts["extract"]) == (answer == "y")
    again = project.retro("sweep", corrected(project).save(), "--json")
    assert json.loads(again.stdout)["extractors"] == [extractor]
    assert QUESTION not in again.stderr


@pytest.mark.usefixtures("terminal")
def test_a_session_goes_only_to_the_client_that_wrote_it(project, fake_claude):
    corrected(project).save()
    corrected(project, CodexLog).user("Only in the other agent").save()
    done = project.retro(stdin="y\n")
    assert "with builtin and claude" in done.stdout and "builtin for 1 of the sessions" in done.stderr
    assert "Only in the other agent" not in "".join(fake_claude.prompts["extract"])


def test_an_old_yes_covers_the_clients_own_sessions_and_no_published_one(project, fake_claude):
    save_old_yes(project)
    corrected(project).save()
    publish_a_teammates(project)
    assert project.json()["extractors"] == ["builtin", "claude"]
    [prompt] = fake_claude.prompts["extract"]
    assert "Only a teammate" not in prompt


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize("answer", ["y", "n"])
def test_published_sessions_need_one_new_yes_and_a_no_leaves_the_old_one(project, fake_claude, answer):
    save_old_yes(project)
    corrected(project).user("Said on this machine").save()
    publish_a_teammates(project)
    before, _ = project.retro(stdin=f"{answer}\n").stderr.split(QUESTION)
    assert "(1 published)" in before and "published sessions" in before
    [prompt] = fake_claude.prompts["extract"]
    assert "Said on this machine" in prompt
    assert ("Only a teammate" in prompt) == (answer == "y")
    assert QUESTION not in project.retro("--since", "all").stderr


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
