"""Personal rules go to the person's own repository, or nowhere."""

from tests.support.homes import link, merged, routed, write
from tests.support.project import Project

RULE = "Answer in British English."


def learn_personal(project):
    return project.json("learn", RULE, "--to", "personal-rule")["lessons"][0]


def dotfiles(home, text="# Me\n\n- Use vim keys.\n"):
    repo = Project.create(home / "dotfiles", home, {"claude/rules.md": text})
    link(home / ".claude/CLAUDE.md", repo.root / "claude/rules.md")
    return repo


def test_with_no_personal_repository_the_lesson_is_only_reported(project, home):
    own = write(home / ".claude/CLAUDE.md", "- Use vim keys.\n")
    lesson = learn_personal(project)
    assert lesson["branch"] is None and "retro init --personal" in lesson["notes"][0]
    assert project.branches() == [] and own.read_text() == "- Use vim keys.\n"


def test_the_branch_goes_to_the_dotfiles_behind_a_link(project, home):
    repo = dotfiles(home)
    lesson = learn_personal(project)
    assert project.branches() == [] and repo.branches() == [lesson["branch"]]
    project.retro("accept", lesson["id"])
    assert (home / ".claude/CLAUDE.md").read_text() == f"# Me\n\n- Use vim keys.\n- {RULE}\n"


def test_init_makes_a_repository_and_shows_the_import_line(project, home):
    shown = project.retro("init", "--personal").stdout
    assert "@~/.local/share/retro/personal/AGENTS.md" in shown and not (home / ".claude").exists()
    project.retro("accept", learn_personal(project)["id"])
    project.retro("init", "--personal")
    assert RULE in (home / ".local/share/retro/personal/AGENTS.md").read_text()
    assert project.branches() == [] and RULE not in project.read("AGENTS.md")


def test_a_reported_lesson_gets_its_branch_once_there_is_a_repository(project):
    name = learn_personal(project)["id"]
    project.retro("init", "--personal")
    project.retro("edit", name, "--to", "personal-rule")
    assert [lesson["status"] for lesson in project.json("list")["lessons"]] == ["open"]


def test_init_refuses_a_folder_that_holds_other_things(project, home):
    write(home / "papers/thesis.txt", "x")
    assert "in use" in project.retro("init", "--personal", home / "papers", code=2).stderr
    assert not (home / "papers/.git").exists()


def test_init_points_to_dotfiles_that_already_hold_the_rules(project, home):
    dotfiles(home)
    assert "~/dotfiles" in project.retro("init", "--personal").stdout
    assert not (home / ".local/share/retro").exists()


def test_a_personal_lesson_never_rewrites_a_team_rule(project, home):
    repo = dotfiles(home)
    lesson = routed(project, "Make large commits.", "CONFLICTS", "Keep commits", destination="personal-rule")
    assert lesson.repo == str(repo.root) and [edit.action for edit in lesson.edits] == ["add"]


def test_only_a_personal_lesson_replaces_a_personal_rule(project, home):
    repo = dotfiles(home)
    assert routed(project, "Use emacs keys.", "CONFLICTS", "vim").repo == str(project.root)
    merged(project, routed(project, "Use emacs keys.", "CONFLICTS", "vim", destination="personal-rule"), repo)
    assert repo.read("claude/rules.md") == "# Me\n\n- Use emacs keys.\n"
