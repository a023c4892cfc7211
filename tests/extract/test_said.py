"""Sweeps of sessions in which the person corrects the agent."""

from tests.extract.sweeps import extracted, sentences, started, swept
from tests.support.logs import ClaudeLog


def corrected(project, *messages):
    log = started(project)
    for message in messages:
        log.shell("npm install").assistant("Done.").user(message)
    return log


def test_a_correction_becomes_a_lesson_that_cites_it(project):
    log = corrected(project, "No, we use pnpm here, never npm.")
    [lesson] = swept(project, log)["lessons"]
    assert lesson["lesson"] == "Use `pnpm`, not `npm`."
    assert [(at["session"], at["line"]) for at in lesson["evidence"]] == [(log.id, log.line)]
    assert "had run `npm` once" in lesson["what_happened"]
    assert (lesson["category"], lesson["confidence"]) == ("mistake-correction", "solid")


def test_four_wordings_in_four_sessions_are_one_lesson_ranked_first(project):
    wordings = ["don't use npm", "use pnpm not npm", "always use pnpm", "we use pnpm instead of npm"]
    other = corrected(project, "stop adding obvious comments")
    first, second = swept(project, other, *(corrected(project, text) for text in wordings))["lessons"]
    assert first["lesson"] == "Use `pnpm`, not `npm`."
    assert len({at["session"] for at in first["evidence"]}) == 4
    assert second["lesson"] == "Do not add obvious comments."


def test_no_field_is_shared_between_unlike_lessons(project):
    messages = ("use uv, not pip", "never force push", "always run make fmt before committing")
    lessons = swept(project, corrected(project, *messages))["lessons"]
    for name in ("what_happened", "why", "how_to_apply", "cost_of_skipping"):
        assert len({lesson[name] for lesson in lessons}) == 3
    assert len({lesson["area"] for lesson in lessons}) > 1
    assert len({lesson["severity"] for lesson in lessons}) > 1


def test_what_cannot_be_worded_is_an_open_question_and_the_likeliest_comes_first(project):
    lasting = "Never do that again, always keep those the way the other team has them"
    report = swept(project, corrected(project, "wait, let's talk it over first", "still broken", lasting))
    assert report["lessons"] == []
    assert report["open_questions"][0]["excerpt"] == lasting


def test_a_doubtful_rule_stands_once_a_second_session_says_it(project):
    one, two = (corrected(project, "don't remove the comments") for _ in range(2))
    assert extracted(project, one).lessons == ()
    assert [lesson.lesson for lesson in extracted(project, one, two).lessons] == [
        "Do not remove the comments."
    ]


def test_a_rule_that_names_a_customer_is_left_for_the_person_to_word(project):
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    customer: [Globex]\n"})
    report = swept(project, corrected(project, "never mention Globex in commit messages"))
    assert report["lessons"] == []
    assert "Globex" not in report["open_questions"][0]["excerpt"]


def test_the_bans_of_a_task_and_a_subagents_prompt_are_no_rules(project):
    brief = ClaudeLog(project.home, project.root).user("Fix the parser. Don't add tests. Don't use regexes.")
    subagent = ClaudeLog(project.home, project.root, parent=brief).user("Never use npm.").assistant("Ok.")
    assert sentences(swept(project, brief.assistant("Done."), subagent)) == []


def test_a_stopped_command_and_the_name_of_its_replacement_make_a_rule(project):
    log = started(project).reject("npm install zod", "pnpm!").shell("pnpm add zod")
    assert sentences(swept(project, log)) == ["Use `pnpm`, not `npm`."]


def test_a_lesson_names_what_checks_and_routing_need(project):
    log = started(project, project.root / ".worktrees" / "export").skill("write-tests").assistant("Done.")
    for message in ("run make fmt before you commit", "don't use print in src/api/", "never mock in tests"):
        log.user(message).assistant("Ok.")
    log.user("stop apologising")
    by_text = {lesson.lesson: lesson for lesson in extracted(project, log).lessons}
    order = by_text["Run `make fmt` before committing."]
    assert (order.prefer, order.before, order.project) == ("make fmt", "git commit", "app")
    ban = by_text["Do not use `print` in `src/api/`."]
    assert (ban.avoid, ban.folder) == ("print", "src/api")
    assert by_text["Never mock in tests."].skill == "write-tests"
    assert by_text["Do not apologise."].destination == "personal-rule"


def test_a_ban_with_a_condition_names_nothing_for_a_check_to_block(project):
    [lesson] = extracted(project, corrected(project, "never use sudo without asking")).lessons
    assert (lesson.lesson, lesson.avoid) == ("Never use `sudo` without asking first.", "")


def test_two_runs_give_the_same_lessons_whatever_the_hash_seed(project):
    path = corrected(project, "use uv, not pip", "no emojis in commit messages", "never do that").save()
    command = ("sweep", path, "--review-only", "--extractor", "builtin")
    one, two = (project.json(*command, env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert len(one["lessons"]) == 2
    assert (one["lessons"], one["open_questions"]) == (two["lessons"], two["open_questions"])


def test_never_run_that_names_the_command_that_was_refused(project):
    refused = started(project).reject("terraform apply", feedback="no, never run that")
    assert [lesson.lesson for lesson in extracted(project, refused).lessons] == [
        "Never run `terraform apply`."
    ]


def test_never_run_that_names_no_command_from_an_earlier_turn(project):
    log = started(project).reject("terraform apply").user("go on").assistant("Done.").user("never run that")
    assert extracted(project, log).lessons == ()


def test_a_rule_that_does_not_say_where_it_holds_ranks_below_one_that_does(project):
    log = corrected(project, "no, you should use our logging framework", "don't mock the database in tests")
    assert sentences(swept(project, log)) == [
        "Do not mock the database in tests.",
        "Use the project's logging framework.",
    ]


def test_the_cost_of_skipping_does_not_repeat_the_lesson(project):
    [lesson] = extracted(project, corrected(project, "use uv, not pip")).lessons
    assert "`uv`" not in lesson.cost_of_skipping


def test_a_doubtful_rule_is_kept_for_a_later_sweep(project):
    one, two = (corrected(project, "don't remove the comments") for _ in range(2))
    assert [lesson.lesson for lesson in extracted(project, one).possible] == ["Do not remove the comments."]
    assert extracted(project, one, two).possible == ()
