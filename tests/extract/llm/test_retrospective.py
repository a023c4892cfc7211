"""One retrospective over many sessions: its digest, its parts, the tally, and the ten places."""

import json
import re
import time

import pytest

from retro.agents.exchange import estimate_tokens
from tests.agents.model import CORRECTION, RULE, corrected, finding
from tests.support.checkpoints import publish
from tests.support.logs import ClaudeLog
from tests.support.model_server import Turn

DAY = 24 * 3600
TIDY = "Remove a plan file once its work is merged."
TOO_LONG = {"error": {"code": "context_length_exceeded", "message": "The prompt is too long."}}


@pytest.fixture(autouse=True)
def by_api(model, configure):
    configure(extractor="api")


def said(project, *messages, days_ago=0):
    log = ClaudeLog(project.home, project.root, start=time.time() - days_ago * DAY - 600).user("Start.")
    for message in messages:
        log.assistant("Ready.").user(message)
    log.save()
    return log


def history(project, sessions):
    """Each is too long to be cut much. The oldest comes first."""
    return [
        said(
            project,
            *(f"Day {day} point {n}: " + "more words " * 20 for n in range(12)),
            days_ago=sessions - day,
        )
        for day in range(sessions)
    ]


def digest_of(project, model, log):
    project.retro("sweep", log.save())
    return model.prompts["extract"][-1].partition("# The sessions")[2]


def sessions_behind(lesson):
    return len({place["session"] for place in lesson["evidence"]})


def test_one_call_reads_the_whole_history_and_checked_sessions_rank_the_lessons(project, model):
    for day in range(12):
        said(project, "the plan file is still lying around" if day % 4 == 0 else "Go on then", days_ago=day)
    corrected(project).save()
    invented = [{"session": number, "line": 3, "quote": "words that nobody typed"} for number in range(1, 9)]
    inflated = finding(line=5, severity="high")
    inflated["evidence"] += invented
    model.friction = [inflated, finding(TIDY, "plan file is still", severity="low")]
    shown = project.retro().stdout.splitlines()
    assert shown[0].startswith("Read 13 sessions with api: 2 calls, ")
    assert shown[1].split() == ["#", "Sessions", "Tag", "Lesson", "Where"]
    assert [line.split()[:4] for line in shown[2:4]] == [
        ["1", "3", "NEW", "Remove"],
        ["2", "1", "NEW", "Install"],
    ]


def test_the_digest_holds_review_comments_but_not_the_agents_own(project, model):
    comments = [{"diff_hunk": "@@ noise", "body": "Money is kept in whole cents.\nNever in floats."}]
    log = corrected(project).shell("gh api repos/acme/app/pulls/7/comments", json.dumps(comments))
    log.shell("gh api repos/acme/app/pulls/7/comments -f body=Done", '{"body": "Posted by the agent"}')
    digest = digest_of(project, model, log)
    assert 'review: "Money is kept in whole cents. Never in floats."' in digest
    assert "noise" not in digest and "Posted by" not in digest


def test_the_digest_holds_a_failures_cause_the_diagnosis_and_the_fix(project, model):
    output = "compiling\n" * 200 + "error: cannot open cache\n  held by another build\n" + "cleaning\n" * 200
    diagnosis = "Parallel builds share one cache folder, so the second cannot take its lock. " * 2
    log = corrected(project).shell("make -j8 all", output, exit_code=2).assistant(diagnosis)
    digest = digest_of(project, model, log.shell("make -j1 all").assistant("Built."))
    assert "cannot open cache held by another build" in digest and "compiling" not in digest
    assert diagnosis.strip() in digest and 'worked: "make -j1 all"' in digest


def test_the_digest_holds_plans_and_the_order_of_commands(project, model):
    log = corrected(project).call("ExitPlanMode", {"plan": "The cause is a lock that outlives its owner."})
    digest = digest_of(project, model, log.shell("npm version patch").shell("git push").shell("npm publish"))
    assert 'plan: "The cause is a lock' in digest
    assert "npm version; git push; npm publish" in digest


def test_a_rule_that_the_agent_wrote_into_memory_returns_only_if_a_later_session_needs_it(project, model):
    written = {"file_path": str(project.root / "AGENTS.md"), "old_string": "", "new_string": "- Only pnpm."}
    corrected(project, start=time.time() - DAY).call("Edit", written).save()
    model.friction[0]["evidence"].append({"line": None, "quote": "Only pnpm"})
    report = project.json("--review-only")
    assert (report["lessons"], report["dropped"]) == ([], 0)
    corrected(project).save()
    assert [lesson["lesson"] for lesson in project.json()["lessons"]] == [RULE]


def test_a_long_history_is_read_in_parts_whose_lessons_are_combined_once(project, model, configure):
    configure(agent={"prompt_tokens": 8000})
    history(project, 12)
    model.friction = [
        finding("Keep the old wish.", "Day 0 point 1"),
        finding(TIDY, "Day 1 point 1", confidence="one-shot"),
        finding("Delete finished plans.", "Day 11 point 1", confidence="one-shot"),
    ]
    model.combining = {"groups": [{"numbers": [2, 3, 99], "lesson": "", "lasting": True}], "withdrawn": [1]}
    [lesson] = project.json()["lessons"]
    assert (lesson["lesson"], sessions_behind(lesson)) == (TIDY, 2)
    parts = list(model.prompts["extract"])
    assert len(parts) > 1 and max(map(estimate_tokens, parts)) <= 8000
    assert project.json("--since", "all")["repeats"] == 1
    assert (model.prompts["extract"], len(model.prompts["combine"])) == (parts, 1)


def test_a_first_run_takes_the_newest_sessions_that_fit_and_says_what_it_left(project, model, configure):
    configure(agent={"prompt_tokens": 8000, "run_tokens": 12_000})
    history(project, 12)
    done = project.retro()
    [prompt] = model.prompts["extract"]
    assert "Day 11 " in prompt and "Day 0 " not in prompt
    read, left = (
        re.match(r"Read (\d+) of 12", done.stdout)[1],
        re.search(r"(\d+) sessions were left", done.stderr)[1],
    )
    assert int(read) + int(left) == 12
    project.retro()
    assert len(model.prompts["extract"]) == 1
    configure(agent={"prompt_tokens": 8000})
    project.retro("--since", "all")
    assert sum("Day 11 " in prompt for prompt in model.prompts["extract"]) == 1
    assert "Day 0 " in model.prompts["extract"][-1]


def test_a_wish_that_comes_once_a_week_adds_up_without_sending_the_old_session(project, model):
    first = said(project, "that plan file can go now", days_ago=7)
    model.friction = [finding(TIDY, "plan file can go", confidence="one-shot")]
    assert project.json()["lessons"] == []
    second = said(project, "why is the old plan still here")
    [note] = json.loads(project.read(".git/retro/hints.json"))["hints"]
    model.friction = [finding("Delete finished plans.", "old plan still here", same_as=note[0]["id"])]
    [lesson] = project.json()["lessons"]
    assert {place["session"] for place in lesson["evidence"]} == {first.id, second.id}
    assert TIDY in model.prompts["extract"][1] and "can go now" not in model.prompts["extract"][1]
    assert json.loads(project.read(".git/retro/hints.json"))["hints"] == []


def test_a_rejected_lesson_that_the_model_recognises_stays_rejected(project, model):
    corrected(project).save()
    [lesson] = project.json()["lessons"]
    project.retro("reject", lesson["id"])
    corrected(project).save()
    model.friction = [finding("Stay away from `npm`.", same_as=lesson["id"])]
    assert (project.json()["repeats"], project.branches()) == (1, [])


def refuse(server, model, is_refused, body):
    server.respond = lambda got: Turn(status=400, body=body) if is_refused(got.text) else model(got)


def test_a_prompt_that_is_too_long_is_sent_again_in_smaller_parts(project, model, server):
    history(project, 6)
    refuse(server, model, lambda prompt: prompt.count("PERSON: ") > 30, TOO_LONG)
    assert project.json()["queued"] == 0
    sent = re.findall(r'L\d+ PERSON: "(Day \d+ point \d+)', "".join(model.prompts["extract"]))
    assert len(sent) == len(set(sent)) == 72


def test_a_refused_session_holds_up_no_other_and_does_not_count_as_read(project, model, server):
    corrected(project, start=time.time() - 900).save()
    refused = said(project, "Now the zebra part")
    refuse(
        server,
        model,
        lambda prompt: "zebra" in prompt,
        {"error": {"code": "content_filter", "message": "No."}},
    )
    done = project.retro()
    assert done.stdout.startswith("Read 1 of 2 sessions") and RULE in done.stdout
    assert [entry["id"] for entry in project.json("queue")["sessions"]] == [refused.id]
    server.respond = model
    project.retro()
    assert "zebra" in model.prompts["extract"][1] and CORRECTION not in model.prompts["extract"][1]


def test_a_server_that_takes_nothing_is_soon_left_alone(project, model, server):
    history(project, 12)
    refuse(server, model, lambda prompt: True, TOO_LONG)
    assert "nothing to learn" not in project.retro(code=1).stdout
    assert len(server.received) <= 12
    assert not (project.root / ".git/retro/sweeps.json").exists()


def test_apply_merges_nothing_that_rests_on_published_sessions_alone(project, model):
    for _ in range(2):
        log = corrected(project)
        publish(project, log.id, log.save())
    report = project.json("--apply")
    assert report["merged"] == [] and "published sessions" in report["held"][0]["reason"]


def touch_by_hand(project, lesson):
    project.git("switch", "-q", lesson["branch"])
    project.commit({"notes.txt": "mine"})
    project.git("switch", "-q", "main")


def reword(project, lesson):
    project.retro("edit", lesson["id"], "Add packages through `pnpm` alone.")


def check_out(project, lesson):
    project.git("switch", "-q", lesson["branch"])


@pytest.mark.parametrize("touch", [None, touch_by_hand, reword, check_out])
def test_a_stronger_lesson_takes_the_place_of_a_proposal_that_nobody_has_touched(project, model, touch):
    project.commit({".retro.yaml": "max_open: 1\n"})
    corrected(project).save()
    [weak] = project.json()["lessons"]
    if touch:
        touch(project, weak)
    for _ in range(2):
        said(project, "the plan file is still lying around")
    model.friction = [finding(TIDY, "plan file is still")]
    report = project.json()
    [strong] = report["lessons"]
    assert project.branches() == [weak["branch"] if touch else strong["branch"]]
    assert report["waiting"] == 1
    if not touch:
        project.retro("reject", strong["id"])
        project.retro()
        assert project.branches() == [weak["branch"]]


def test_an_equal_lesson_waits(project, model):
    project.commit({".retro.yaml": "max_open: 1\n"})
    corrected(project).save()
    [first] = project.json()["lessons"]
    said(project, "the plan file is still lying around")
    model.friction = [finding(TIDY, "plan file is still")]
    assert (project.json()["waiting"], project.branches()) == (1, [first["branch"]])


def test_the_first_run_with_a_model_takes_the_history_that_was_read_without_one(project, model):
    for day in (40, 20):
        said(project, "the plan file is still lying around", days_ago=day)
    assert len(project.json("--extractor", "builtin")["sessions"]) == 2
    assert len(project.json()["sessions"]) == 2
    assert project.json()["sessions"] == []
    assert len(model.prompts["extract"]) == 1


def test_evidence_in_a_long_message_is_shown_from_the_sentence_that_bears_on_the_lesson(project, model):
    said(
        project, "The header looks odd on small screens. " * 6 + "Also that plan file is still lying around."
    )
    model.friction = [finding(TIDY, "plan file is still lying around")]
    (lesson,) = project.json()["lessons"]
    assert "…Also that plan file is still lying around." in project.retro("show", lesson["id"]).stdout


def test_a_theme_is_not_reviewed_once_a_lesson_rests_on_its_words(project, model, small_model):
    for day in (40, 20):
        said(project, "you forgot to remove the plan file again", days_ago=day)
    assert len(project.json("--extractor", "builtin")["themes"]) == 1
    model.friction = [finding(TIDY)]
    model.friction[0]["evidence"] = [
        {"session": number, "line": 3, "quote": "remove the plan file"} for number in (1, 2)
    ]
    (lesson,) = project.json()["lessons"]
    project.retro("accept", lesson["id"])
    assert "Nothing awaits review" in project.retro("review").stdout


def test_evidence_in_a_fetched_review_is_shown_as_the_comment(project, model):
    comments = [{"body": "Looks good so far. Money is kept in whole cents, never in floats."}]
    log = ClaudeLog(project.home, project.root).user("Go.")
    log.shell("gh api repos/acme/app/pulls/7/comments", json.dumps(comments)).save()
    model.friction = [finding("Store money as whole cents.", "Money is kept in whole cents")]
    (lesson,) = project.json()["lessons"]
    assert "Money is kept in whole cents" in project.retro("show", lesson["id"]).stdout
