import pytest

from retro.core.lessons import parse_record
from tests.support.logs import ClaudeLog
from tests.sweep.sessions import corrected

SENTENCE = "Name migrations after their table."


def learn(project, *words, **options):
    return project.json("learn", *words, **options)["lessons"][0]


def test_the_sentence_lands_as_typed_with_a_record(project):
    lesson = learn(project, SENTENCE)
    project.retro("accept", lesson["id"])
    assert f"- {SENTENCE}\n" in project.read("AGENTS.md")
    record = parse_record(project.read(f"lessons/{lesson['id']}.md").encode(), "record")
    assert (record.id, record.lesson, record.source) == (lesson["id"], SENTENCE, "learn")


def test_from_cites_a_line_of_a_session(project):
    log = ClaudeLog(project.home, project.root).user("Add a migration.").assistant("Done.").user("Bad name.")
    log.save()
    lesson = learn(project, SENTENCE, "--from", f"{log.id[:8]}:3")
    assert [(at["session"], at["line"], at["record"]) for at in lesson["evidence"]] == [(log.id, 3, log.last)]
    assert "Line 99" in project.retro("learn", "Other.", "--from", f"{log.id}:99", code=2).stderr


def test_a_sentence_is_proposed_once(project):
    learn(project, SENTENCE)
    again = learn(project, SENTENCE)
    assert (again["tag"], again["branch"]) == ("REDUNDANT", None)
    assert len(project.branches()) == 1


def test_a_rejection_holds_until_the_person_says_again(project):
    project.retro("reject", learn(project, SENTENCE)["id"])
    assert "Rejected before" in project.retro("learn", SENTENCE).stdout
    assert project.branches() == []
    assert learn(project, SENTENCE, "--again")["status"] == "open"


def test_what_memory_says_is_shown_beside_the_rule(project):
    shown = project.retro("learn", "Keep commits small.").stdout
    assert "REDUNDANT" in shown and "AGENTS.md:3" in shown
    assert project.branches() == []


def test_a_teammates_fetched_proposal_is_not_made_twice(project, tmp_path):
    branch = learn(project, SENTENCE)["branch"]
    project.git("clone", "-q", project.root, tmp_path / "other")
    lesson = learn(project, SENTENCE, cwd=tmp_path / "other")
    assert lesson["branch"] is None
    assert f"origin/{branch}" in lesson["notes"][0]


@pytest.mark.parametrize(
    "sentence",
    [
        "# Title: [a] {b} #c",
        "<script>alert(1)</script> stays",
        "Read @secrets.txt first",
        "a\x1b[2Jb; $(id)\n---",
    ],
)
def test_markup_in_a_lesson_stays_text(project, sentence):
    shown = project.retro("learn", sentence).stdout
    (lesson,) = project.json("list")["lessons"]
    project.retro("accept", lesson["id"])
    memory = project.read("AGENTS.md")
    assert "\x1b" not in shown + memory
    assert len(memory.splitlines()) == 4
    assert not any(live in memory for live in ("- # ", "- <script", " @secrets"))
    assert (
        parse_record(project.read(f"lessons/{lesson['id']}.md").encode(), "record").lesson == lesson["lesson"]
    )


@pytest.mark.parametrize(("sentence", "cause"), [(" ", "empty"), ("word " * 200, "limit of 600")])
def test_a_sentence_that_is_no_lesson_is_refused(project, sentence, cause):
    assert cause in project.retro("learn", sentence, code=2).stderr


def test_repeating_an_open_lesson_keeps_its_evidence_and_its_number_names_it(project):
    corrected(project)
    (first,) = project.json()["lessons"]
    project.retro("learn", first["lesson"])
    (accepted,) = project.json("accept", "1")["lessons"]
    assert (accepted["id"], accepted["evidence"]) == (first["id"], first["evidence"])


def test_a_rewording_that_names_no_folder_leaves_the_folders_file(project):
    project.commit({"api/main.py": ""})
    lesson = learn(project, "In api/, return errors as JSON.")
    changed = ("diff", "--name-only", f"main...{lesson['branch']}", "--", "*AGENTS.md")
    assert project.git(*changed) == "api/AGENTS.md"
    project.retro("edit", lesson["id"], "Return errors as JSON.")
    assert project.git(*changed) == "AGENTS.md"


def test_a_lesson_accepted_on_another_branch_is_not_proposed_twice(project):
    sentence = "Name migrations after their table."
    (first,) = project.json("learn", sentence)["lessons"]
    project.git("switch", "-qc", "feature")
    project.retro("accept", first["id"])
    project.git("switch", "-q", "main")
    assert "Accepted on another branch" in project.retro("learn", sentence).stdout
    assert project.branches() == []
    assert project.json("learn", sentence, "--again")["lessons"][0]["branch"] == first["branch"]
    project.retro("accept", first["id"])
    assert sentence in project.read("AGENTS.md")


def test_a_memory_repository_made_in_an_empty_folder_takes_a_lesson_at_once(project, tmp_path):
    (folder := tmp_path / "empty").mkdir()
    project.retro("init", "--memory-repo", cwd=folder)
    assert project.json("learn", "Quote shell variables.", cwd=folder)["lessons"][0]["branch"]
    project.retro("init", "--memory-repo", cwd=tmp_path, code=1)
