import pytest

COMMANDS = [("sweep",), ("learn", "Name migrations after their table.")]


def refused(project, command, cause, code=1, **options):
    before = sorted(project.root.rglob("*"))
    message, hint = project.retro(*command, code=code, **options).stderr.splitlines()
    assert cause in message and hint
    assert sorted(project.root.rglob("*")) == before


@pytest.mark.parametrize("command", COMMANDS)
class TestNothingChanges:
    def test_outside_a_repository(self, project, command):
        refused(project, command, "not a git repository", cwd=project.home)

    def test_with_no_commit(self, project, command):
        project.git("checkout", "-q", "--orphan", "empty")
        refused(project, command, "no commit")

    def test_mid_merge(self, project, command):
        project.git("checkout", "-q", "-b", "side")
        project.commit({"AGENTS.md": "one\n"})
        project.git("checkout", "-q", "main")
        project.commit({"AGENTS.md": "two\n"})
        project.git("merge", "side", code=1)
        refused(project, command, "merge is in progress")

    def test_with_no_identity(self, project, command):
        (project.home / ".gitconfig").unlink()
        refused(project, command, "no identity")

    def test_with_a_broken_config(self, project, command):
        project.write({".retro.yaml": "guard: [\n"})
        refused(project, command, "not valid YAML", code=2)

    def test_with_a_base_that_does_not_exist(self, project, command):
        refused(project, (*command, "--base", "nope"), "no branch `nope`", code=2)


@pytest.mark.parametrize("link", ["memory", "memory/working", "memory/working/log.md"])
def test_a_planted_link_cannot_lead_a_write_outside(project, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside / "file" if link.endswith(".md") else outside)
    project.commit({})
    project.retro("sweep", code=1)
    project.retro("init", code=1)
    assert list(outside.iterdir()) == []


def test_a_typed_lesson_that_may_hold_a_secret_is_refused_with_its_place(project):
    refused = project.json("learn", "Use the bucket a8F3kQ9zX2mL7pR4Tq81LzPq0W for fixtures.", code=3)
    assert [(hit["kind"], hit["column"]) for hit in refused["hits"]] == [("unsure", 16)]
    assert project.branches() == []


def test_a_mistyped_command_names_the_nearest(project):
    assert "retro review" in project.retro("reveiw", code=2).stderr


def test_output_survives_a_terminal_that_is_not_utf8(project):
    shown = project.retro("learn", "Комментарии пишем по-русски.", env={"PYTHONIOENCODING": "cp1252"})
    assert "\\u041a" in shown.stdout
