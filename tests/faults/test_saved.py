"""Memory, config, checks and logs as people save them give the same result, from the sweep to the commit."""

import json
import re

import pytest

from tests.support.logs import ClaudeLog

MEMORY = "# Rules\n\n- Keep commits small.\n  - Squash fixups.\n- Never push to main.\n"
FILES = {
    "AGENTS.md": MEMORY,
    ".retro.yaml": "lessons_dir: mes leçons\ncommit:\n  signoff: false\n",
    "memory/checks/no-yarn.yaml": "rule: Never run yarn.\nkind: command\ncommand: >-\n  yarn\n",
}


def with_stray_byte(name, data):
    if name.endswith(".jsonl"):
        return data.replace(b"Understood", b"Tr\xe8s bien")
    return data + (b"\n<!-- caf\xe9 -->\n" if name.endswith(".md") else b"# caf\xe9\n")


def in_another_style(name, data):
    if name.endswith(".md"):
        return b"---\nglobs: *.ts: [\n---\n" + data.replace(b"  - ", b"\t+ ").replace(b"\n- ", b"\n* ")
    return re.sub(rb"(?m)^  ", b"\t", data)


SAVED = {
    "clean": lambda name, data: data,
    "notepad": lambda name, data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n").rstrip(),
    "windows-1252": with_stray_byte,
    "tabs and bullets": in_another_style,
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_the_way_files_were_saved_makes_no_difference(project, home, saved):
    project.commit({name: saved(name, text.encode()) for name, text in FILES.items()})
    before = (project.root / "AGENTS.md").read_bytes()
    log = ClaudeLog(home, project.root).user("Set it up.").shell("npm install")
    path = log.user("No, we use pnpm, not npm.").assistant("Understood.").save()
    path.write_bytes(saved(path.name, path.read_bytes()))

    (found,) = project.json("sweep")["lessons"]
    assert ("pnpm" in found["lesson"], found["evidence"][0]["line"]) == (True, log.line - 1)
    project.retro("accept", found["id"])
    assert (project.root / "mes leçons" / f"{found['id']}.md").exists()
    assert "Signed-off-by" not in project.git("log", "-1")
    after = (project.root / "AGENTS.md").read_bytes()
    bullet, line_end = re.search(rb"(?m)^(.) Keep commits small.(\r?\n)", before).groups()
    assert after.replace(line_end + bullet + b" " + found["lesson"].encode(), b"") == before

    call = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": "yarn add left-pad"}}
    assert "Never run yarn." in project.retro("hook", "pre-tool-use", stdin=json.dumps(call), code=2).stderr


def test_memory_behind_a_link_is_edited_where_it_is(project):
    (project.root / "AGENTS.md").unlink()
    (project.root / "AGENTS.md").symlink_to("équipe docs/rules.md")
    project.commit({"équipe docs/rules.md": MEMORY})
    project.retro("learn", "Quote shell variables.")
    project.retro("accept", "quote")
    assert (project.root / "AGENTS.md").is_symlink()
    assert "- Quote shell variables.\n" in project.read("équipe docs/rules.md")


@pytest.mark.parametrize("folder", ["/srv/my café", "C:\\Work\\my café"])
def test_a_log_from_a_drive_letter_gives_the_same_lesson(project, home, folder):
    log = ClaudeLog(home, folder).user("Set it up.").shell("npm install").user("No, we use pnpm, not npm.")
    (found,) = project.json("sweep", log.save())["lessons"]
    assert (found["lesson"], found["status"]) == ("Use `pnpm`, not `npm`.", "open")


def test_windows_1252_bytes_hide_no_negation_and_stay(project):
    text = "# Règles\n\n## Dépôt\n\n- Don’t amend a commit.\n- Say “done” once.\n".encode("cp1252")
    project.commit({"AGENTS.md": text})
    (known,) = project.json("learn", "Don’t amend a commit.")["lessons"]
    assert (known["tag"], known["sure"]) == ("REDUNDANT", True)
    project.retro("learn", "Say nothing at the end.")
    project.retro("edit", "1", "--tag", "CONFLICTS", "--target", "AGENTS.md:6")
    project.retro("accept", "1")
    expected = text.replace(b"\x93done\x94 once", b"nothing at the end")
    assert (project.root / "AGENTS.md").read_bytes() == expected
