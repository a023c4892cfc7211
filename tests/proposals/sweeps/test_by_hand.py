"""prompt, classify, record and drop."""

import json
import shutil
from pathlib import Path

from tests.agents.model import CORRECTION, RULE, Model, corrected, finding, long_session, task_of
from tests.extract.queue.hooks import fire, queued, state_files
from tests.support.checkpoints import publish
from tests.support.model_server import Turn
from tests.support.project import Project


def answer(written, *findings):
    [part] = written["prompts"]
    Path(part["reply"]).write_text(json.dumps({"friction": findings, "learnings": []}))


def test_a_reply_got_by_hand_becomes_a_proposal_and_leaves_no_transcript_text(project):
    oldest = corrected(project)
    fire(project, oldest)
    queued(project)
    fire(project, corrected(project))
    project.retro("drop", queued(project)[1])
    oldest.path.unlink()
    written = project.json("prompt")
    assert (written["session"], written["waiting"]) == (oldest.id, 1)
    assert CORRECTION in Path(written["prompts"][0]["prompt"]).read_text()
    assert written["prompts"][0]["reply"] in project.retro("classify", oldest.id[:8]).stdout

    answer(written, finding(line=5), finding(CORRECTION, line=5), finding("Lint.", "unsaid words", line=5))
    report = project.json("record", oldest.id[:8])

    [lesson] = report["lessons"]
    assert (lesson["lesson"], lesson["evidence"][0]["path"], report["dropped"]) == (RULE, str(oldest.path), 2)
    assert project.branches() == [lesson["branch"]]
    assert queued(project) == state_files(project, "we use pnpm here") == []


def test_prompt_takes_the_oldest_and_counts_those_that_wait(project):
    assert "No session waits" in project.retro("prompt").stdout
    logs = [corrected(project), corrected(project)]
    for log in logs:
        project.retro("prompt", log.save())
    said = project.retro("prompt").stdout
    assert logs[0].id in said and "2 sessions wait" in said


def test_prompt_takes_the_current_session(project):
    log = corrected(project)
    log.save()
    assert project.json("prompt", "--current")["session"] == log.id


def test_a_missing_or_unusable_reply_deletes_nothing(project):
    written = project.json("prompt", corrected(project).save())
    session, reply = written["session"], Path(written["prompts"][0]["reply"])
    assert f"no reply at {reply}" in project.retro("record", session, code=1).stderr
    reply.write_text("It all went well.")
    assert "prose" in project.retro("record", session, code=1).stderr
    assert reply.exists() and queued(project) == [session]


def test_classify_runs_the_agent_and_goes_on_after_a_failure(project, model, configure):
    configure(agent={"prompt_tokens": 8000}, extractor="api")
    model.instead["extract", 1] = Turn("Denied", status=401)
    written = project.json("prompt", long_session(project).save())
    session = written["session"]
    assert "no valid login" in project.retro("classify", session, code=1).stderr
    project.retro("record", session, code=1)
    assert len(project.json("classify", session)["replies"]) == len(written["prompts"])
    assert len(model.prompts["extract"]) == len(written["prompts"]) + 1
    assert project.json("queue")["sessions"][0]["next"] == "record"
    assert [lesson["lesson"] for lesson in project.json("record", session)["lessons"]] == [RULE]
    assert len(model.prompts["write"]) == 1


def test_classify_shows_the_price_that_the_client_reports(project, fake_claude):
    session = project.json("prompt", corrected(project).save())["session"]
    assert "($0.25)" in project.retro("classify", session).stderr


def test_what_a_session_gained_after_its_prompt_stays_queued(project):
    log = corrected(project)
    answer(project.json("prompt", log.save()), finding(line=5))
    fire(project, log.assistant("Done.").user("No, that is wrong, do not pin it."))
    assert "stays queued" in project.retro("record", log.id).stderr
    [part] = project.json("prompt")["prompts"]
    assert "do not pin it" in Path(part["prompt"]).read_text()


def test_proposals_go_to_the_sessions_own_repository(project, tmp_path):
    other = Project.create(tmp_path / "other", project.home)
    log = corrected(other)
    fire(other, log)
    answer(project.json("prompt"), finding(line=5))
    project.retro("record", log.id)
    assert (len(other.branches()), project.branches()) == (1, [])


def test_drop_deletes_everything_and_proposes_nothing(project, model):
    log = corrected(project)
    project.retro("prompt", log.save())
    project.retro("classify", log.id, "--extractor", "api")
    project.retro("drop", log.id)
    assert state_files(project, "pnpm") == project.branches() == []
    assert log.path.exists()
    assert "No queued session" in project.retro("drop", log.id, code=2).stderr


def test_text_that_is_not_valid_unicode_passes_through(project):
    log = corrected(project)
    log.path = log.path.with_name("caf\udce9.jsonl")
    written = project.json("prompt", log.save())
    answer(written, finding(line=5, why="Half \ud83d of a character."))
    [lesson] = project.json("record", written["session"])["lessons"]
    assert lesson["why"].split() == ["Half", "of", "a", "character."]


def test_a_sessions_id_is_never_a_path(project):
    log = corrected(project)
    for record in log.records:
        record["sessionId"] = "../../../../../escaped"
    written = project.json("prompt", log.save())
    assert Path(written["prompts"][0]["prompt"]).resolve().is_relative_to(project.home / ".local/state/retro")


def answer_with(model, written):
    """As the scripted model would."""
    for one in written["prompts"]:
        prompt = Path(one["prompt"]).read_text()
        Path(one["reply"]).write_text(json.dumps(getattr(model, task_of(prompt))(prompt)))


def test_several_sessions_get_one_id_and_every_step_can_be_answered_by_hand(project):
    logs = [corrected(project) for _ in range(3)]
    for log in logs:
        log.save()
    publish(project, logs[0].id, logs[0].path)
    model = Model()
    model.friction, model.rewording = [finding(CORRECTION)], {"lesson": RULE}
    written = project.json("prompt", "--since", "all")
    batch = written["session"]
    assert sorted(project.json("queue")["batches"][0]["sessions"]) == sorted(log.id for log in logs)
    steps = []
    while written["prompts"]:
        assert project.branches() == []
        steps.append(task_of(Path(written["prompts"][0]["prompt"]).read_text()))
        answer_with(model, written)
        written = project.json("record", batch)
    assert steps == ["extract", "reword", "write"]
    [lesson] = written["lessons"]
    assert (lesson["lesson"], lesson["sure"], len(lesson["evidence"])) == (RULE, True, 3)
    assert project.branches() == [lesson["branch"]]
    assert project.json("queue")["batches"] == state_files(project, "we use pnpm here") == []
    assert project.json("prompt", "--since", "all")["prompts"] == []


def test_a_batch_can_be_classified_or_dropped(project, model):
    paths = [corrected(project).save() for _ in range(2)]
    batch = project.json("prompt", *paths)["session"]
    project.retro("classify", batch, "--extractor", "api")
    project.retro("drop", batch)
    assert state_files(project, "pnpm") == []
    assert project.json("prompt", *paths)["session"] == batch
    project.retro("classify", batch, "--extractor", "api")
    [lesson] = project.json("record", batch)["lessons"]
    assert len(lesson["evidence"]) == 2 and len(model.prompts["write"]) == 1


def test_classify_sends_no_published_session_without_the_wider_yes(project, fake_claude):
    log = corrected(project)
    publish(project, log.id, log.save())
    project.retro("prompt", log.id)
    assert project.json("classify", log.id)["extractor"] is None
    assert not any(fake_claude.prompts.values())


def test_one_sessions_edit_can_be_written_by_hand_too(project):
    written = project.json("prompt", corrected(project).save())
    answer(written, finding(line=5))
    answer_with(Model(), project.json("record", written["session"], "--by-hand"))
    [lesson] = project.json("record", written["session"], "--by-hand")["lessons"]
    assert lesson["sure"] and lesson["branch"]


def test_a_reply_saved_under_the_name_of_its_lines_is_still_recorded(project):
    """The first release named its files so, and its citations had no session."""
    written = project.json("prompt", corrected(project).save())
    answer(written, finding(line=5))
    [part] = written["prompts"]
    shutil.move(part["prompt"], Path(part["prompt"]).with_name("prompt-1-6.txt"))
    shutil.move(part["reply"], Path(part["reply"]).with_name("reply-1-6.json"))
    assert [lesson["lesson"] for lesson in project.json("record", written["session"])["lessons"]] == [RULE]
    assert queued(project) == []
