"""`retro promote` and `retro promote --drain`."""

import sys

import pytest

from retro.memory.personal import slug_of
from retro.proposals.promote.memory_index import without_link
from retro.proposals.promote.notes import read_note
from tests.support.homes import skill_text, write
from tests.support.logs import ClaudeLog
from tests.support.project import Project

RULE = "Seed the cache before any benchmark."
INDEX = "# Memory\r\n- [Cache](cache.md) — seed it\r\n- [Other](other.md) — stays\r\n"
# Ends the process at the nth rename, as a kill or a power cut would.
CUT_SHORT = """
import os, sys
from retro.cli.main import main
left = int(sys.argv.pop())
def audit(event, args):
    global left
    if event == "os.rename" and any(word in str(args[1]) for word in (".promoted", "MEMORY", "notes.json")):
        left -= 1
        if not left:
            os._exit(9)
sys.addaudithook(audit)
sys.exit(main())
"""


def note(project, name="cache.md", body=RULE, kind="feedback"):
    folder = project.home / ".claude/projects" / slug_of(project.root) / "memory"
    write(folder / "MEMORY.md", INDEX)
    return write(folder / name, f"---\nname: n\ndescription: d\nmetadata:\n  type: {kind}\n---\n{body}\n")


def promote_and_accept(project):
    project.retro("accept", *(lesson["id"] for lesson in project.json("promote")["lessons"]))


def outcomes(project, *flags):
    return [each["outcome"] for each in project.json("promote", "--drain", *flags)["notes"]]


def test_with_no_notes_it_says_so(project):
    assert "No private notes" in project.retro("promote").stdout


def test_a_note_becomes_a_gated_proposal_with_its_own_reasons(project):
    note(project, body=f"{RULE}\n\n**Why:** Cold runs mislead.\n**How to apply:**\n- Call the seed script.")
    (lesson,) = project.json("promote")["lessons"]
    assert (lesson["lesson"], lesson["why"], lesson["how_to_apply"]) == (
        RULE,
        "Cold runs mislead.",
        "Call the seed script.",
    )
    assert lesson["destination"] == "project-rule" and "private" in lesson["gates"]
    assert project.json("promote")["lessons"][0]["branch"] == lesson["branch"] == project.branches()[0]


def test_a_note_goes_to_its_skill_and_one_about_the_person_never_to_the_team(project):
    project.commit({".claude/skills/ship/SKILL.md": skill_text("ship")})
    note(project, "ship.md", "The ship skill must sign each tag.")
    note(project, "me.md", "Works night shifts from Lisbon.", "user")
    found = {lesson["destination"]: lesson["branch"] for lesson in project.json("promote")["lessons"]}
    assert found == {"skill-update": project.branches()[0], "personal-rule": None}


def test_a_merged_note_is_retired_with_only_its_link(project):
    path = note(project)
    content = path.read_bytes()
    project.retro("promote")
    assert outcomes(project) == ["kept"] and path.exists()
    promote_and_accept(project)
    assert outcomes(project) == ["retired"] and not path.exists()
    assert (path.parent / ".promoted/cache.md").read_bytes() == content
    assert (path.parent / "MEMORY.md").read_bytes().decode() == "# Memory\r\n- [Other](other.md) — stays\r\n"
    assert outcomes(project) == []


def test_a_changed_note_is_kept_until_all_of_it_is_merged(project):
    path = note(project)
    promote_and_accept(project)
    note(project, body=f"{RULE}\n\nQuote paths in shell scripts.")
    assert outcomes(project) == ["kept"]
    project.retro("promote")
    assert outcomes(project) == ["kept"] and path.exists()
    project.git("merge", "-q", "--no-edit", *project.branches())
    assert outcomes(project) == ["retired"]


def test_an_undone_lesson_keeps_its_note(project):
    note(project)
    promote_and_accept(project)
    project.retro("undo", "seed")
    assert outcomes(project) == ["kept"]


def test_an_earlier_tombstone_is_not_overwritten(project):
    path = note(project)
    earlier = write(path.parent / ".promoted/cache.md", "Earlier.\n")
    promote_and_accept(project)
    assert outcomes(project) == ["retired"]
    assert earlier.read_text() == "Earlier.\n" and len(list(earlier.parent.iterdir())) == 2


@pytest.mark.parametrize("rename", [1, 2, 3])
def test_a_drain_that_is_cut_short_is_finished_by_the_next(project, rename):
    path = note(project)
    promote_and_accept(project)
    project.run(sys.executable, "-c", CUT_SHORT, "promote", "--drain", rename, code=9)
    assert outcomes(project) == ["retired"]
    assert sorted(file.name for file in path.parent.rglob("*")) == [".promoted", "MEMORY.md", "cache.md"]
    assert RULE in (path.parent / ".promoted/cache.md").read_text()
    assert "cache.md" not in (path.parent / "MEMORY.md").read_text("utf-8")


def test_other_projects_notes_go_to_their_own_repositories(project, tmp_path, home):
    other = Project.create(tmp_path / "my_shop", home)
    ClaudeLog(home, other.root).user("Hello").save()
    note(other)
    note(Project(tmp_path / "gone", home), body="The gateway needs a restart on Fridays.", kind="project")
    assert project.json("promote")["lessons"] == []
    report = project.json("promote", "--any-project")
    assert len(other.branches()) == 1 and project.branches() == [] and len(report["skipped"]) == 1
    other.git("merge", "-q", *other.branches())
    assert outcomes(project) == [] and outcomes(project, "--any-project") == ["retired"]


def test_a_note_that_quotes_the_person_needs_a_yes(project, home):
    said = "Always warm up the blue cache twice before you start timing anything on staging."
    ClaudeLog(home, project.root).user(said).save()
    note(project, body=said)
    assert "--allow-wording" in project.retro("promote").stderr and project.branches() == []
    assert project.json("promote", "--allow-wording")["lessons"][0]["branch"]


def test_a_note_that_cannot_be_used_is_named_and_the_rest_go_on(project):
    note(project)
    note(project, "long.md", "".join(f"- Fact number {n}.\n" for n in range(30)))
    assert "long.md" in project.retro("promote").stderr and len(project.branches()) == 1


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("- [A](a.md) — hook", ""),
        ("* **[A](./a.md)**: hook, more", ""),
        ("- [B](ba.md) — see a.md", "- [B](ba.md) — see a.md"),
        ("- Git: [A](a.md) · [B](b.md) · [C](c.md)", "- Git: [B](b.md) · [C](c.md)"),
        ("- [B](b.md), [A](a.md), [C](c.md)", "- [B](b.md), [C](c.md)"),
        (
            "- [B](b.md) — one; [A](a.md) — two, three; [C](c.md) — four",
            "- [B](b.md) — one; [C](c.md) — four",
        ),
        ("- [B](b.md) — one; [A](a.md) — two", "- [B](b.md) — one"),
        ("- [B](b.md), [A](a.md) — both on git", "- [B](b.md) — both on git"),
        ("Ports are in [the note](a.md) and the wiki.", "Ports are in the note and the wiki."),
    ],
)
def test_only_the_link_leaves_the_index(line, left):
    assert without_link(f"First\n{line}\nLast", "a.md") == "\n".join(filter(None, ["First", left, "Last"]))


def test_a_note_that_says_more_than_an_accepted_lesson_is_kept(project):
    project.retro("learn", "Use ripgrep for searches.")
    project.retro("accept", "1")
    path = note(project, body="Use ripgrep for searches. Never push to the release branch.")
    assert "cache.md" in project.retro("promote").stdout
    assert outcomes(project) == ["kept"] and path.exists()
    assert "Never push to the release branch" in project.git("show", f"{project.branches()[0]}:AGENTS.md")


def test_a_statement_that_the_base_has_word_for_word_counts_as_merged(project):
    note(project, body="Keep commits small.")
    project.retro("promote")
    project.commit({"AGENTS.md": "# Rules\n"})
    assert outcomes(project) == ["kept"]
    project.git("revert", "--no-edit", "HEAD")
    assert outcomes(project) == ["retired"]


@pytest.mark.parametrize(
    ("body", "statements"),
    [
        ("To ship:\n1. Build it.\n2. Tag it.\n\nBe brief.", ["To ship: Build it; then Tag it.", "Be brief."]),
        ("Never run these:\n- `make wipe`\n- `make nuke`", ["Never run these: `make wipe`; `make nuke`"]),
        ("## Avoid\n- Mocks\n- Sleeps\n## Also\n- Be brief.", ["Avoid: Mocks; Sleeps", "Be brief."]),
        ("- Be brief.\n  - Even in docs.\n- Be kind.", ["Be brief; Even in docs.", "Be kind."]),
        ("Be brief. See [[tone]].\n\n**Related:** [[a]], [[b]]", ["Be brief."]),
        ("Follow the [[tone]] guide.", ["Follow the tone guide."]),
    ],
)
def test_each_statement_of_a_note_stands_alone(project, body, statements):
    assert [lesson.lesson for lesson in read_note(note(project, body=body), "app").lessons] == statements
