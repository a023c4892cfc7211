"""What a clone brings can't run a program, point at a transcript, or write outside the repository."""

import json
import re
import sys

import pytest
from markdown_it import MarkdownIt

from retro.core.lessons import render_record
from retro.core.records.session import Evidence
from tests.guard.samples import TOKEN, stage
from tests.support.logs import ClaudeLog
from tests.support.project import RULES, Project
from tests.support.proposals import SENTENCES, lesson

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses links and shell scripts")


@pytest.fixture
def outside(tmp_path):
    """A folder that must stay as it is."""
    (folder := tmp_path / "outside").mkdir()
    (folder / "file.md").write_text(RULES)
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"file.md": RULES}


def cloned(project):
    project.git("clone", "-q", project.root, path := project.root.with_name("clone"))
    return Project(path, project.home)


def test_a_base_is_never_an_option_for_git(project, outside):
    option = f"--output={outside}/written"
    # With a tag of that name, asking git whether it exists is no defence.
    project.git("update-ref", f"refs/tags/{option}", "HEAD")
    project.commit({".retro.yaml": f"base: {option}\n"})
    assert "not a branch's name" in cloned(project).retro("effect", code=2).stderr


def test_a_default_branch_is_never_an_option_for_git(project, outside):
    branch = f"refs/heads/--output={outside}/written"
    project.git("update-ref", branch, "HEAD")
    project.git("symbolic-ref", "HEAD", branch)
    clone = cloned(project)
    assert "git branch -m main" in clone.retro("effect", code=1).stderr
    clone.git("branch", "-m", "main")
    clone.retro("learn", SENTENCES[0])


def test_a_folder_that_poses_as_a_repository_runs_nothing(project, outside):
    config = f"[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch {outside}/ran\n"
    planted = {"config": config, "HEAD": "ref: refs/heads/main\n", "objects/a": "", "refs/a/.keep": ""}
    project.commit({f"docs/{name}": text for name, text in planted.items()})
    clone = cloned(project)
    assert "not a git repository" in clone.retro("guard", cwd=clone.root / "docs", code=4).stderr


@pytest.mark.parametrize(("link", "target", "code"), [("AGENTS.md", "file.md", 0), ("lessons", "", 1)])
def test_a_link_that_leads_outside_gets_no_proposal(project, outside, link, target, code):
    (project.root / link).unlink(missing_ok=True)
    (project.root / link).symlink_to(outside / target)
    project.commit({})
    clone = cloned(project)
    clone.retro("learn", SENTENCES[0], code=code)
    assert clone.branches() == []


def test_a_link_that_arrives_after_the_proposal_is_not_written_through(project, outside):
    project.retro("learn", SENTENCES[0])
    (project.root / "AGENTS.md").unlink()
    (project.root / "AGENTS.md").symlink_to(outside / "file.md")
    head = project.commit({})
    project.retro("accept", "paginate", code=1)
    assert project.git("rev-parse", "HEAD") == head


def test_a_link_does_not_lead_shared_exceptions_outside(project, outside):
    (project.root / ".retro-allowed.d").symlink_to(outside)
    project.commit({})
    stage(project, {"notes.txt": TOKEN})
    assert "outside" in project.retro("guard", "allow", "notes.txt:1", "--share", code=None).stderr


def test_a_record_cannot_point_at_a_log_or_another_repository(project, home, outside):
    log = ClaudeLog(home, outside).user("The launch moves to the ninth of March.")
    made = lesson(SENTENCES[0], evidence=(Evidence(log.id, 1),))
    planted = {"repo": str(outside), "edits": [{"action": "create", "path": f"{outside}/written"}]}
    text = render_record(made).replace('"line": 1,', f'"line": 1, "path": {json.dumps(str(log.save()))},')
    extra = "".join(f"{key}: {json.dumps(value)}\n" for key, value in planted.items())
    project.commit({f"lessons/{made.id}.md": text.replace("format: 1\n", f"format: 1\n{extra}")})
    clone = cloned(project)
    assert "March" not in clone.retro("show", made.id).stdout
    (known,) = clone.json("list", "--all")["lessons"]
    assert (known["repo"], known["evidence"][0]["path"]) == (str(clone.root), "")


def test_a_record_opens_the_persons_own_log_of_the_same_project(project, home):
    log = ClaudeLog(home, project.root).user("The launch moves to the ninth of March.")
    log.save()
    made = lesson(SENTENCES[0], evidence=(Evidence(log.id, 1),))
    project.commit({f"lessons/{made.id}.md": render_record(made)})
    assert "March" in cloned(project).retro("show", made.id).stdout


def test_a_check_is_only_ever_matched(project, outside):
    checks = {
        "command": f"rule: No.\nkind: command\ncommand: touch {outside}/ran\n",
        "tag": f"rule: !!python/object/apply:os.system ['touch {outside}/ran']\nkind: command\ncommand: a\n",
        "file": f"rule: No.\nkind: file-exists\npath: --output={outside}/written\n",
    }
    project.commit({f"memory/checks/{name}.yaml": text for name, text in checks.items()})
    clone = cloned(project)
    assert "tag.yaml" in clone.retro("checks", code=2).stderr
    (clone.root / "memory/checks/tag.yaml").unlink()
    clone.retro("checks", code=3)


def test_a_committed_config_cannot_loosen_the_persons_guard(project, home):
    (own := home / ".config/retro/config.yaml").parent.mkdir(parents=True)
    own.write_text("guard: {block_agent_text: true}\n")
    project.commit({".retro.yaml": "guard: {block_agent_text: false}\n"})
    assert project.workspace().config.guard.block_agent_text


def test_a_lessons_text_stays_text_on_its_way_to_memory(project):
    text = (
        "Quote $(touch ran) and {a: [b in <script>x</script> with ![i](i.png) \x1b]0;title\x07 first.\n# Top"
    )
    shown = project.retro("learn", text).stdout + project.retro("accept", "quote").stdout
    shown += project.retro("show", "quote").stdout + project.git("log", "-1")
    page = MarkdownIt().render(project.read("AGENTS.md"))
    assert "\x1b" not in shown + page and not (project.root / "ran").exists()
    assert re.findall(r"<(\w+)", page) == ["h1", "ul", "li", "li", "a"]  # a link loads nothing
    (project.root / ".git/retro/lessons.json").unlink()
    (recorded,) = project.json("list", "--all")["lessons"]
    assert "$(touch ran) and {a: [b in <script>" in recorded["lesson"]
