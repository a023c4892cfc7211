"""What the builtin extractor makes of the person's words: only rules that they stated outright."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.extract.builtin.outright import names_in, stated_in
from tests.extract.sweeps import extracted, sentences, started, swept
from tests.support.logs import ClaudeLog

RULES = [
    ("No, we use pnpm here, never npm.", "Use `pnpm`, not `npm`."),
    ("Wrong tool: we use pnpm instead of npm", "Use `pnpm`, not `npm`."),
    ("never use npm, use pnpm", "Use `pnpm`, not `npm`."),
    ("don't use npm here, use pnpm", "Use `pnpm`, not `npm`."),
    ("# use tabs, not spaces", "Use tabs, not spaces."),
    ("# Always explain regular expressions in comments", "Always explain regular expressions in comments."),
    ("The check is red. Always run `make fmt` before you commit.", "Run `make fmt` before you commit."),
    ("No. Always squash fixup commits.", "Always squash fixup commits."),
    ("never run npm install", "Never run `npm install`."),
    ("No, never edit files in gen/api/!", "Never edit files in `gen/api/`."),
    ("please never force push, because others pull from main", "Never force push."),
    ("From now on, don’t add emojis.", "Never add emojis."),
    ("remember to update CHANGELOG.md", "Always update `CHANGELOG.md`."),
    ("Nein, wir verwenden hier pnpm, nicht npm.", "`pnpm` statt `npm` verwenden."),
    ("No, aquí usamos pnpm, nunca npm.", "Usar `pnpm`, no `npm`."),
    ("Não, aqui usamos pnpm, nunca npm.", "Usar `pnpm`, não `npm`."),
    ("不对，我们这里用 pnpm，不要用 npm。", "使用 `pnpm`，而非 `npm`。"),
    ("違います、ここでは npm ではなく pnpm を使ってください。", "`npm` の代わりに `pnpm` を使うこと。"),
    ("아니요, 여기서는 npm 말고 pnpm을 사용하세요.", "`npm` 대신 `pnpm` 사용한다."),
]
NO_RULES = [
    "don't run the tests, the laptop is hot",
    "don't use yaml, use json",
    "use toml instead of ini",
    "ok, let's build a prototype",
    "never mind the tests",
    "The comment list is cut short. Always use paging.",
    "never do that again",
    "it always crashes on start",
    "the page never loads",
    "why do we always use npm?",
    "When the cache is cold, always retry twice",
    "always keep the old names for now",
    "remember to push my branch",
    "and remember to sort by date",
    "```\nalways retry twice\n```",
    "> never use tabs",
    "did you make that flag up?",
    "always write the changelog entry in the past tense and link the ticket",
    "Build the importer. Never touch the schema. " + "Keep to the plan. " * 40,
]


def corrected(project, *messages):
    log = started(project)
    for message in messages:
        log.shell("npm install").assistant("Done.").user(message)
    return log


@pytest.mark.parametrize(("said", "rule"), RULES)
def test_a_rule_stated_outright_with_a_sign_that_it_lasts(project, said, rule):
    [lesson] = extracted(project, corrected(project, said)).lessons
    assert (lesson.lesson, lesson.why, lesson.how_to_apply) == (rule, "", "")


def test_all_else_gives_no_lesson(project):
    logs = [corrected(project, said) for said in NO_RULES]
    assert [lesson.lesson for lesson in extracted(project, *logs).lessons] == []


def test_a_lesson_cites_its_message_and_is_solid_only_with_a_second_session(project):
    log = corrected(project, "No, we use pnpm here, never npm.")
    [lesson] = swept(project, log)["lessons"]
    assert [(at["session"], at["line"]) for at in lesson["evidence"]] == [(log.id, log.line)]
    assert (lesson["category"], lesson["confidence"]) == ("mistake-correction", "one-shot")
    [lesson] = swept(project, log, corrected(project, "use pnpm not npm"))["lessons"]
    assert lesson["confidence"] == "solid"


def test_apply_merges_no_wording_made_from_one_session(project):
    corrected(project, "always use yarn, never npm").save()
    project.retro("--apply")
    assert "yarn" not in project.read("AGENTS.md")
    assert len(project.branches()) == 1


def test_four_wordings_in_four_sessions_are_one_lesson_ranked_first(project):
    wordings = [
        "don't use npm, use pnpm",
        "use pnpm not npm",
        "use pnpm rather than npm",
        "we use pnpm, not npm",
    ]
    other = corrected(project, "never add obvious comments")
    first, second = swept(project, other, *(corrected(project, text) for text in wordings))["lessons"]
    assert first["lesson"] == "Use `pnpm`, not `npm`."
    assert len({at["session"] for at in first["evidence"]}) == 4
    assert second["lesson"] == "Never add obvious comments."


def test_a_rule_with_no_sign_waits_for_a_second_session(project):
    one, two = (corrected(project, "use tabs, not spaces") for _ in range(2))
    alone = extracted(project, one)
    assert (alone.lessons, [lesson.lesson for lesson in alone.possible]) == ((), ["Use tabs, not spaces."])
    assert [lesson.lesson for lesson in extracted(project, one, two).lessons] == ["Use tabs, not spaces."]


@pytest.mark.parametrize("feedback", ["pnpm!", "use pnpm, not npm"])
def test_stopping_a_command_is_a_sign(project, feedback):
    log = started(project).reject("npm install zod", feedback).shell("pnpm add zod")
    assert sentences(swept(project, log)) == ["Use `pnpm`, not `npm`."]


def test_what_cannot_be_worded_is_an_open_question_and_the_likeliest_comes_first(project):
    lasting = "Never do that again, always keep those the way the other team has them"
    report = swept(project, corrected(project, "wait, let's talk it over first", "still broken", lasting))
    assert report["lessons"] == []
    assert report["open_questions"][0]["excerpt"] == lasting


def test_a_message_that_is_unlikely_to_hold_a_rule_is_no_question(project):
    assert swept(project, corrected(project, "Also look at the other branch"))["open_questions"] == []


def test_a_question_about_the_code_that_is_being_written_comes_last(project):
    about_code = "No, never count those cancelled orders in that invoice total"
    about_work = "No, never do that again"
    log = started(project).edit("export.py", new="invoice_total = count(orders) - cancelled  # invoice total")
    log.assistant("Done.").user(about_code).assistant("Done.").user(about_work)
    assert [asked["excerpt"] for asked in swept(project, log)["open_questions"]] == [about_work, about_code]


def test_a_correction_that_points_at_a_memory_file_is_an_open_question(project):
    said = "why didn't you follow AGENTS.md? that is wrong"
    report = swept(project, corrected(project, said, "why didn't you fix it? that is wrong"))
    assert report["open_questions"][0]["excerpt"] == said


def test_a_rule_that_names_a_customer_is_left_for_the_person_to_word(project):
    project.write({".retro.local.yaml": "guard:\n  identifiers:\n    customer: [Globex]\n"})
    report = swept(project, corrected(project, "never mention Globex in commit messages"))
    assert report["lessons"] == []
    assert "Globex" not in report["open_questions"][0]["excerpt"]


def test_the_bans_of_a_task_and_a_subagents_prompt_are_no_rules(project):
    brief = ClaudeLog(project.home, project.root).user("Fix the parser. Never add tests.")
    subagent = ClaudeLog(project.home, project.root, parent=brief).user("Never use npm.").assistant("Ok.")
    assert sentences(swept(project, brief.assistant("Done."), subagent)) == []


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("Run `make fmt` before committing.", ("", "make fmt", "git commit", "")),
        ("Use `pnpm`, not `npm`.", ("npm", "pnpm", "", "")),
        ("Do not use `print`.", ("print", "", "", "")),
        ("Never use `print` in `src/api/`.", ("", "", "", "src/api")),
        ("Never use `sudo` without asking.", ("", "", "", "")),
        ("In api/, return errors as JSON.", ("", "", "", "api")),
    ],
)
def test_a_typed_rule_names_what_checks_need_unless_it_has_a_condition(sentence, names):
    assert names_in(sentence) == names


def test_two_runs_give_the_same_findings_whatever_the_hash_seed(project):
    path = corrected(project, "we use uv, not pip", "never add emojis", "never do that").save()
    command = ("sweep", path, "--review-only", "--extractor", "builtin", "--json")
    one, two = (json.loads(project.spawn(*command, env={"PYTHONHASHSEED": seed}).stdout) for seed in "12")
    assert len(one["lessons"]) == 2
    assert (one["lessons"], one["open_questions"]) == (two["lessons"], two["open_questions"])


@given(st.lists(st.sampled_from(["always", "never", "use", "not", "`", "{x}", ",", "a/b", "run", "before"])))
def test_a_rule_holds_no_word_that_was_not_said_or_is_not_its_frames(words):
    stated = stated_in(" ".join(words))
    written = stated.rule.replace("`", " ").replace(",", " ").rstrip(".").lower().split() if stated else []
    assert set(written) <= {*words, "use", "not"}
