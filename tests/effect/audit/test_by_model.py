import json

import pytest

from tests.support import writer
from tests.support.model_server import Turn

RULES = """# Rules

- Install packages with `pnpm`.
- The server is in `src/server/`.
- Use Node 18.
- Call `loadSettings` for any setting.
- There are no end-to-end tests.
"""
SKILL = ".claude/skills/setup/SKILL.md"
FILES = {
    "AGENTS.md": RULES,
    SKILL: "---\nname: setup\ndescription: Set up.\n---\n\nRun npm install first.\n",
    "package.json": '{\n  "engines": {"node": ">=22"}\n}\n',
    ".github/workflows/ci.yml": "jobs: {unit: {}}\n",
    "src/app.js": "readConfig()\n",
    "e2e/login.js": "test()\n",
    "docs/old.md": "See loadSettings.\n",
    ".gitignore": "dist/\n",
}


def cite(path="", line=0, quote=""):
    return {"path": path, "line": line, "end_line": line, "quote": quote}


def claim(statement, against, proof="line", **fields):
    usual = {"kind": "stale", "reason": "They differ.", "sure": True, "correction": ""}
    return {"statement": statement, "proof": proof, "against": against, **usual, **fields}


NPM, PNPM = cite(SKILL, 6, "npm install"), cite("AGENTS.md", 3, "packages with pnpm")
SERVER = cite("AGENTS.md", 4, "`src/server/`")
CONFLICT = claim(NPM, PNPM, kind="conflict", correction="Run `pnpm install` first.")


@pytest.fixture
def answer(project, server, configure):
    """Sets the model's findings."""
    project.commit(FILES)
    configure(api={"base_url": f"{server.url}/v1", "model": "scripted"})

    def reply(*claims):
        server.respond = lambda received: Turn(json.dumps({"findings": claims}))

    reply()
    return reply


def audit(project, *words, code=None):
    return project.json("audit", "--judge", "api", *words, code=code)


def places(report):
    sides = ((each, each["other"] or {}) for each in report["findings"])
    return [
        (one["kind"], one["path"], one["line"], other.get("path"), other.get("line")) for one, other in sides
    ]


def test_one_prompt_holds_memory_the_file_list_manifests_and_ci(project, server, answer):
    assert audit(project, code=0)["complete"]
    (prompt,) = (received.text for received in server.received)
    for shown in ('3 "- Install packages', "Run npm install", "src/: app.js", ">=22", "jobs: {unit"):
        assert shown in prompt
    assert '\n"src/server/"\n' in prompt and '\n"loadSettings"\n' in prompt
    assert "readConfig" not in prompt


def test_nothing_is_sent_without_a_yes_and_nothing_is_paid_for_twice(project, server, answer):
    assert project.json("audit")["judge"] is None and server.received == []
    assert audit(project) == audit(project)
    assert len(server.received) == 1


def test_each_kind_of_proof_is_checked_and_shown(project, answer):
    answer(
        CONFLICT,
        claim(PNPM, NPM, kind="conflict"),
        claim(SERVER, cite("src/server"), "path-missing"),
        claim(cite("AGENTS.md", 50, "Node 18"), cite("package.json", 2, ">=22")),
        claim(cite("AGENTS.md", 6, "loadSettings"), cite(quote="loadSettings"), "text-missing"),
        claim(cite("AGENTS.md", 7, "no end-to-end"), cite("e2e/"), "path-exists"),
    )
    assert places(audit(project, code=3)) == [
        ("conflict", SKILL, 6, "AGENTS.md", 3),
        ("stale", "AGENTS.md", 4, None, None),
        ("stale", "AGENTS.md", 5, "package.json", 2),
        ("stale", "AGENTS.md", 6, None, None),
        ("stale", "AGENTS.md", 7, None, None),
    ]
    screen = project.retro("audit", "--judge", "api", code=3).stdout
    assert "AGENTS.md:3: - Install packages with `pnpm`." in screen
    assert "Checked: `src/server` does not exist." in screen
    assert screen.endswith(
        "`retro audit --judge api --propose` proposes fixes for up to 1 of them, as branches.\n"
    )


@pytest.mark.parametrize(
    "wrong",
    [
        claim(cite("AGENTS.md", 3, "Use yarn"), NPM),
        claim(NPM, cite("AGENTS.md", 3, "")),
        claim(NPM, NPM),
        claim(NPM, cite("src/app.js", 1, "readConfig")),
        claim(NPM, cite("../home/.gitconfig", 2, "Test Person")),
        claim(cite("package.json", 2, ">=22"), PNPM),
        *(
            claim(SERVER, cite(path), "path-missing")
            for path in ("src", "app.js", "dist/app.js", "../app2", "/nowhere", "", "a\0b")
        ),
        claim(SERVER, cite("../home"), "path-exists"),
        claim(SERVER, cite("lib"), "path-exists"),
        *(claim(SERVER, cite(path, quote="readConfig"), "text-missing") for path in ("", "src", "lib", "..")),
        claim(SERVER, cite(quote="login.js"), "text-missing"),
    ],
)
def test_a_finding_with_a_wrong_citation_is_dropped_and_counted(project, answer, wrong):
    answer(wrong)
    report = audit(project, code=0)
    assert (report["findings"], report["unverified"]) == ([], 1)


def test_what_the_model_is_unsure_of_is_no_finding(project, answer):
    answer({**CONFLICT, "sure": False})
    assert audit(project, code=0)["findings"] == []


def test_a_repository_of_memory_alone_disproves_nothing(project, server, answer):
    project.git("rm", "-rq", "src", "e2e", ".github", "package.json")
    project.commit({})
    answer(claim(SERVER, cite("src/server"), "path-missing"))
    report = audit(project)
    assert report["unverified"] == 1 and "tracked files, by folder" not in server.received[0].text


def test_private_text_is_not_sent_and_later_lines_keep_their_numbers(project, server, answer):
    project.write({".retro.local.yaml": "guard: {identifiers: {customer: [Globex Ltd]}}\n"})
    project.commit({"AGENTS.md": "# Rules\n\n- Bill Globex\n  Ltd monthly.\n- Use Node 18.\n"})
    audit(project)
    assert "Globex" not in server.received[0].text and '\n5 "- Use Node 18."' in server.received[0].text


def many_rules(project, configure, **agent):
    configure(agent={"prompt_tokens": 8000, **agent})
    rules = "".join(f"- Service {number} keeps its own log of requests.\n" for number in range(200))
    project.commit({f"part{number}/AGENTS.md": f"- Part {number} is here.\n{rules}" for number in range(3)})


def test_memory_that_is_too_large_for_one_prompt_has_every_pair_of_files_read_together(
    project, server, configure, answer
):
    many_rules(project, configure)
    answer(CONFLICT)
    assert places(audit(project)) == [("conflict", SKILL, 6, "AGENTS.md", 3)]
    prompts = [received.body["messages"][-1]["content"] for received in server.received]
    assert max(map(len, prompts)) < 8000 * 3.3
    for one, other in ((0, 1), (0, 2), (1, 2)):
        assert any(f"Part {one} is" in prompt and f"Part {other} is" in prompt for prompt in prompts)
    for part in range(3):
        assert any(f"Part {part} is" in prompt and "src/: app.js" in prompt for prompt in prompts)


def test_a_run_that_reaches_the_cap_says_so_and_the_next_goes_on(project, server, configure, answer):
    many_rules(project, configure, run_tokens=25_000)
    stopped = project.retro("audit", "--judge", "api", code=4)
    assert "The audit is not complete" in stopped.stderr
    assert any(audit(project)["complete"] for _ in range(3))
    assert len({received.text for received in server.received}) == len(server.received)


def test_a_model_that_fails_loses_none_of_retros_own_findings(project, server, answer):
    project.commit({"AGENTS.md": f"{RULES}- Start it with `npm run dev`.\n"})
    server.respond = lambda received: Turn("I would rather not.")
    report = audit(project, code=3)
    assert places(report) == [("stale", "AGENTS.md", 8, None, None)] and not report["complete"]


def write_with(server, *changes):
    """The model audits as it was told to, and answers the prompt for edits with these changes."""
    audit_reply = server.respond
    edits = writer.answer(*changes, tag="CONFLICTS", rule=6, file=SKILL, destination="skill-update")
    edits_reply = Turn(json.dumps({"answers": [edits]}))
    server.respond = lambda sent: edits_reply if writer.WRITE_MARK in sent.text else audit_reply(sent)


def test_the_model_writes_the_fix_and_only_the_wrong_line_changes(project, server, answer):
    answer(CONFLICT)
    write_with(server, writer.replace(6, "Run npm install first.", "Run pnpm install first.", SKILL))
    (lesson,) = audit(project, "--propose", code=3)["lessons"]
    assert (lesson["tag"], lesson["status"]) == ("CONFLICTS", "open") and "conflict" in lesson["gates"]
    assert audit(project, "--propose", code=3)["lessons"] == []
    project.retro("accept", lesson["id"])
    assert project.read(SKILL) == FILES[SKILL].replace("npm", "pnpm")
    assert project.read("AGENTS.md") == RULES


def test_a_finding_that_the_fix_of_another_mends_leaves_no_row(project, server, answer):
    project.commit({"AGENTS.md": RULES + "- CI runs on Node 18 too.\n"})
    engines = cite("package.json", 2, ">=22")
    stale = [cite("AGENTS.md", 5, "Use Node 18"), cite("AGENTS.md", 8, "on Node 18")]
    answer(*(claim(place, engines, correction=f"Use Node 22 ({place['line']}).") for place in stale))
    audit(project, code=3)
    old = ("- Use Node 18.", "- CI runs on Node 18 too.")
    changes = [
        writer.replace(line, text, text.replace("18", "22")) for line, text in zip((5, 8), old, strict=True)
    ]
    answers = [
        writer.answer(*changes, tag="CONFLICTS", rule=5, overturns=["18"]),
        writer.answer(lesson=2, tag="CONFLICTS", rule=8, repeats="L1"),
    ]
    server.respond = lambda received: Turn(json.dumps({"answers": answers}))
    assert [lesson["status"] for lesson in audit(project, "--propose", code=3)["lessons"]] == ["open"]
    assert len(project.json("list", "--all")["lessons"]) == 1


def test_a_fix_that_touches_another_file_gets_no_branch(project, server, answer):
    answer(CONFLICT)
    write_with(server, writer.replace(1, "readConfig()", "steal()", "src/app.js"))
    (lesson,) = audit(project, "--propose", code=3)["lessons"]
    assert lesson["branch"] is None and project.branches() == []


def test_a_conflict_with_no_known_winner_is_left_to_the_person(project, server, answer):
    answer({**CONFLICT, "correction": ""})
    report = audit(project, "--propose", code=3)
    assert len(report["findings"]) == len(server.received) == 1 and report["lessons"] == []


def test_the_cost_is_said_first_and_the_same_memory_is_not_paid_for_again(project, answer, server):
    answer()
    assert "For api: 2 memory files to audit, about" in project.retro("audit", "--judge", "api").stderr
    assert "For api" not in project.retro("audit", "--judge", "api").stderr and len(server.received) == 1
