"""The model's edits become ordinary proposals, which need no model from then on."""

import json
from dataclasses import replace as changed
from typing import get_args

import pytest

from retro.agents.exchange import estimate_tokens
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.proposal import with_verdict
from retro.core.records.rule import Verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson
from retro.memory.load import load_memory
from retro.proposals.homes.registry import HOMES
from retro.proposals.process import process, submit
from retro.proposals.writing.write import write_edits
from retro.sessions.catalog import identify, read
from tests.proposals.writing.conftest import MEMORY, learn, proposed
from tests.proposals.writing.test_checks import (
    BUN,
    FMT,
    PNPM,
    PUSH,
    SIGN,
    SMALL,
    TO_PNPM,
    adding,
    overturning,
)
from tests.support.homes import link, skill_text
from tests.support.logs import ClaudeLog
from tests.support.model_server import Turn
from tests.support.project import Project
from tests.support.writer import answer, create, insert, lessons_in, replace

EVERYWHERE = overturning(TO_PNPM, replace(11, "bun install", "pnpm install"))
REBASE = "Rebase before merging."


def swept(project, *sentences, log=None, **fields):
    """The lessons as a sweep hands them on, each from a session of its own unless `log` is given."""
    sessions = {}
    evidence = [(Evidence(f"session-{number}", 1),) for number in range(len(sentences))]
    if log:
        session = read(identify(log.save())[0])
        sessions = {session.ref.id: session}
        cited = Evidence(session.ref.id, log.line, path=str(log.path), agent="claude-code")
        evidence = [(cited,)] * len(sentences)
    found = [changed(typed_lesson(*each, "api"), **fields) for each in zip(sentences, evidence, strict=True)]
    return process(project.workspace(), found, sessions=sessions, judge="api")


def in_order(prompt, answers):
    """The answers, which are given by sentence, under the numbers that the prompt gave those."""
    return [answers[entry["lesson"]] | {"lesson": number} for number, entry in lessons_in(prompt).items()]


def test_a_conflict_is_mended_in_every_place(project, writer):
    writer.says(EVERYWHERE)
    lesson = learn(project, PNPM)
    assert proposed(project, lesson) == MEMORY.replace("bun", "pnpm")
    assert (lesson["tag"], lesson["target"]["line"], lesson["gates"][0]) == ("CONFLICTS", 5, "conflict")


@pytest.mark.parametrize(
    "form",
    [lambda text: text.replace("\n", "\r\n"), lambda text: f"\ufeff{text}", lambda text: text.rstrip("\n")],
    ids=["CRLF", "BOM", "no last line end"],
)
def test_bytes_outside_the_edit_stay(project, writer, form):
    project.commit({"AGENTS.md": form(MEMORY)})
    writer.says(overturning(TO_PNPM, insert(6, FMT, "- Use pnpm for scripts too.")))
    project.retro("accept", learn(project, PNPM)["id"])
    expected = MEMORY.replace("Use bun", "Use pnpm").replace(FMT, f"{FMT}\n- Use pnpm for scripts too.")
    assert project.read("AGENTS.md") == form(expected)


def test_restack_accept_and_undo_ask_no_model(project, writer):
    writer.says(EVERYWHERE, adding(f"- {SIGN}"))
    ids = [learn(project, sentence)["id"] for sentence in (PNPM, SIGN)]
    moved = "Read this first.\n\n" + MEMORY.replace(SMALL, "- Keep all commits small.")
    project.commit({"AGENTS.md": moved})
    project.retro("restack")
    project.retro("accept", *ids)
    both = moved.replace("bun", "pnpm").replace("small.\n- Never", f"small.\n- {SIGN}\n- Never")
    assert project.read("AGENTS.md") == both
    for name in ids:
        project.retro("undo", name)
    assert project.read("AGENTS.md") == moved and len(writer.prompts) == 2


@pytest.mark.parametrize("sentences", [(SIGN, REBASE), (REBASE, SIGN)])
def test_two_rules_for_one_gap_merge_in_any_order_with_nothing_between(project, writer, sentences):
    writer.says(adding(f"- {SIGN}"), adding(f"- {REBASE}"))
    branches = {sentence: learn(project, sentence)["branch"] for sentence in (SIGN, REBASE)}
    for sentence in sentences:
        project.git("merge", "-q", "--no-edit", branches[sentence])
    assert sorted(project.read("AGENTS.md").split("\n")) == sorted(
        f"- {SIGN}\n- {REBASE}\n{MEMORY}".split("\n")
    )


def test_one_call_writes_all_lessons_and_a_new_heading_comes_once(project, writer, server):
    answers = {text: answer(insert(13, "```", f"\n## Releases\n\n- {text}")) for text in (SIGN, REBASE)}
    server.respond = lambda received: Turn(json.dumps({"answers": in_order(received.text, answers)}))
    swept(project, SIGN, REBASE)
    for branch in project.branches():
        project.git("merge", "-q", "--no-edit", branch)
    text = project.read("AGENTS.md")
    assert text.count("## Releases") == text.count(SIGN) == text.count(REBASE) == len(server.received) == 1


def test_a_rewording_within_a_run_is_folded(project, writer):
    writer.says([answer(), answer(lesson=2, repeats="L1")])
    (lesson,) = swept(project, SIGN, "Put a signature on releases.").lessons
    assert len(lesson.evidence) == 2 and len(project.branches()) == 1


@pytest.mark.parametrize(("decision", "said"), [("show", "Already proposed"), ("reject", "Rejected before")])
def test_what_is_open_or_rejected_is_not_proposed_again(project, writer, decision, said):
    writer.says(adding(f"- {SIGN}"), answer(repeats="P1"))
    project.retro(decision, learn(project, SIGN)["id"])
    for sentence in (SIGN, "Put a signature on releases."):
        lesson = learn(project, sentence)
        assert lesson["tag"] == "REDUNDANT" and said in lesson["notes"][0]
    assert len(writer.prompts) == 2 and f'"{SIGN}"' in writer.prompts[1]


def test_a_rule_on_the_checked_out_branch_is_not_proposed_again(project, writer):
    project.git("switch", "-qc", "feature")
    project.commit({"AGENTS.md": MEMORY.replace(SMALL, f"{SMALL}\n- {SIGN}")})
    writer.says(answer(repeats="P1"))
    lesson = learn(project, "Put a signature on releases.")
    assert f'P1 (written, not merged) "{SIGN}"' in writer.prompts[0]
    assert lesson["branch"] is None and "in this checkout" in lesson["notes"][0]


def test_a_rule_that_its_session_wrote_is_not_proposed_again(project, home, writer):
    written = "- Put a signature on every release."
    log = (
        ClaudeLog(home, project.root)
        .user("Note that")
        .edit(str(project.root / "AGENTS.md"), SMALL, f"{SMALL}\n{written}")
    )
    writer.says(answer(repeats="P1"))
    (lesson,) = swept(project, SIGN, log=log).lessons
    assert f'P1 (written, not merged) "{written}"' in writer.prompts[0]
    assert lesson.branch is None and "wrote it into AGENTS.md, but main does not have" in lesson.notes[0]
    assert "AGENTS.md:1" not in project.retro("show", lesson.id).stdout
    (proposed,) = project.json("edit", lesson.id, "--tag", "NEW", "--judge", "local")["lessons"]
    assert SIGN in project.git("show", f"{proposed['branch']}:AGENTS.md")


def test_a_rule_that_was_loaded_and_broken_gets_the_models_check(project, home, writer):
    log = ClaudeLog(home, project.root).loaded(str(project.root / "AGENTS.md"), MEMORY)
    log.user("Add a library").shell("npm install dayjs")
    check = {"kind": "command", "commands": [], "requires": [], "paths": [], "pattern": "", "leaves_out": ""}
    redundant = answer(tag="REDUNDANT", rule=5)
    writer.says(redundant | {"check": check}, redundant | {"check": check | {"commands": ["npm"]}})
    (lesson,) = swept(project, "Install with bun.", log=log).lessons
    assert (lesson.cause, lesson.destination, len(writer.prompts)) == ("ignored", "checkpoint", 2)
    assert "npm" in project.git("show", f"{lesson.branch}:memory/checks/{lesson.id}.yaml")


def test_identical_files_stay_identical(project, writer):
    project.commit({"CLAUDE.md": MEMORY})
    writer.says(adding(f"- {SIGN}"))
    lesson = learn(project, SIGN)
    assert proposed(project, lesson, "CLAUDE.md") == proposed(project, lesson) != MEMORY
    assert writer.prompts[0].count(PUSH) == 1


def test_a_personal_rule_is_written_in_the_repository_that_holds_it(project, home, tmp_path, writer):
    dotfiles = Project.create(tmp_path / "dotfiles", home, {"claude.md": "* Be brief.\n"})
    link(home / ".claude/CLAUDE.md", dotfiles.root / "claude.md")
    writer.says(answer())
    learn(project, "Look around.", "--to", "setting")
    (name,) = [line.split('"')[1] for line in writer.prompts[0].split("\n") if '"kind": "personal"' in line]
    writer.says(answer(insert(1, "* Be brief.", "* Answer in Dutch.", name)))
    lesson = learn(project, "Answer in Dutch.", "--to", "personal-rule")
    assert proposed(dotfiles, lesson, "claude.md") == "* Be brief.\n* Answer in Dutch.\n"


def test_the_model_names_and_writes_a_new_skill(project, writer):
    path, text = ".agents/skills/cut-release/SKILL.md", skill_text("cut-release", "1. Run `make dist`.\n")
    writer.says(answer(create(path, text)))
    assert proposed(project, learn(project, "Run `make dist`.", "--to", "new-skill"), path) == text


def test_edit_writes_again_and_keeps_the_persons_tag(project, writer):
    merged = "- Keep commits small, and sign each tag."
    extends = answer(replace(17, SMALL, merged), tag="EXTENDS", rule=17)
    writer.says(adding(f"- {SIGN}"), adding(f"- {SIGN}"), extends)
    name = learn(project, SIGN)["id"]
    (lesson,) = project.json("edit", name, "--tag", "EXTENDS", "--target", "AGENTS.md:17")["lessons"]
    assert proposed(project, lesson) == MEMORY.replace(SMALL, merged)


def test_a_refused_rewording_keeps_the_branch(project, writer):
    writer.says(adding(f"- {SIGN}"), adding(SIGN, "Makefile"))
    lesson = learn(project, SIGN)
    assert "Nothing was changed" in project.retro("edit", lesson["id"], REBASE, code=1).stderr
    assert SIGN in proposed(project, lesson)


def test_a_finding_of_an_audit_gets_its_repair(project, writer):
    ws = project.workspace()
    rule = next(rule for rule in load_memory(ws).rules if "make fmt" in rule.text)
    verdict = Verdict("REDUNDANT", True, target=rule)
    finding = with_verdict(Lesson("gone-0a1b2c", "`make fmt` no longer exists.", source="audit"), verdict)
    writer.says(answer(replace(6, FMT, ""), overturns=[FMT]))
    (lesson,) = submit(ws, write_edits(ws, "api", [finding])).lessons
    assert proposed(project, vars(lesson)) == MEMORY.replace(f"{FMT}\n", "")


def test_a_large_memory_is_shown_as_its_outline_and_closest_sections(project, writer):
    filler = "".join(
        f"\n## Module {n}\n\n" + f"- Keep part {n} of the parser tidy and short.\n" * 30 for n in range(90)
    )
    project.commit({"AGENTS.md": f"# Rules\n{filler}\n## Tools\n\n{BUN}\n"})
    writer.says(answer())
    learn(project, "Do not commit the lock file.")
    (prompt,) = writer.prompts
    assert estimate_tokens(prompt) < 25_000 and BUN in prompt and '"## Module 89"' in prompt


def test_lessons_wait_where_the_cap_leaves_no_room(project, writer):
    ws = project.workspace()
    ws.spending.tokens = ws.config.agent.run_tokens - 100
    (lesson,) = process(ws, [typed_lesson(SIGN, source="api")], judge="api").lessons
    assert (lesson.status, writer.prompts) == ("waiting", [])
    writer.says(adding(f"- {SIGN}"))
    process(project.workspace(), [], judge="api", backlog=True)
    assert len(project.branches()) == 1


def test_auto_takes_the_agent_that_the_person_agreed_to(project, home, writer, fake_client, configure):
    reply = json.dumps({"result": json.dumps({"answers": [adding(f"- {SIGN}")]})})
    fake_client("claude", f"sys.stdin.read(); print({reply!r})")
    configure(judge="auto")
    (home / ".local/state/retro").mkdir(parents=True, exist_ok=True)
    (home / ".local/state/retro/consent.json").write_text('{"format": 1, "claude:wide": true}')
    done = project.retro("learn", SIGN, "--json")
    (lesson,) = json.loads(done.stdout)["lessons"]
    assert lesson["reason"] == "Compared." and "download" not in done.stderr.lower()


def test_two_proposals_that_reword_one_line_lose_neither_lesson(project, writer):
    first, second = "- Keep commits small and signed.", "- Keep commits small and rebased."
    writer.says(*(answer(replace(17, SMALL, text), tag="EXTENDS", rule=17) for text in (first, second)))
    ids = [learn(project, sentence)["id"] for sentence in ("Keep commits signed.", "Keep commits rebased.")]
    project.retro("accept", *ids)
    assert first in project.read("AGENTS.md") and "Keep commits rebased." in project.read("AGENTS.md")


def test_a_refused_edit_is_asked_for_afresh(project, writer):
    writer.says(adding(SIGN, "Makefile"), adding(SIGN, "Makefile"), adding(f"- {SIGN}"))
    name = learn(project, SIGN)["id"]
    assert project.json("edit", name, "--again")["lessons"][0]["branch"]


def test_a_prompt_that_is_too_long_is_sent_again_smaller(project, writer):
    rules = "".join(f"- Keep part {number} of the parser tidy.\n" for number in range(900))
    project.commit({"AGENTS.md": f"{MEMORY}\n## Parser\n\n{rules}"})
    error = {"error": {"code": "context_length_exceeded", "message": "maximum context length exceeded"}}
    writer.says(Turn(status=400, body=error), adding(f"- {SIGN}"))
    assert learn(project, SIGN)["branch"] and len(writer.prompts[1]) < len(writer.prompts[0]) * 0.6


def test_every_destination_has_a_home():
    assert set(HOMES) == set(get_args(Destination))


@pytest.mark.parametrize(("agent", "is_refused"), [("codex", True), ("claude-code", False)])
def test_a_load_limit_counts_for_an_agent_in_use(project, writer, agent, is_refused):
    project.commit({".retro.yaml": f"load_limits: {{codex_bytes: {len(MEMORY) + 4}}}\n"})
    writer.says(adding(f"- {SIGN}"))
    (lesson,) = swept(project, SIGN, evidence=(Evidence("session", 1, agent=agent),)).lessons
    assert ("No room" in lesson.notes[0], lesson.branch is None) == (is_refused, is_refused)


def test_a_line_that_contradicts_the_lesson_in_other_words_is_mended_too(project, writer):
    project.commit({"AGENTS.md": "- No Hilt.\n- Keep screens small.\n- Wire objects by hand.\n"})
    changes = (
        replace(1, "- No Hilt.", "- Inject with Hilt."),
        replace(3, "- Wire objects by hand.", "- Let Hilt do it."),
    )
    writer.says(answer(*changes, tag="CONFLICTS", rule=1, overturns=["Wire objects by hand."]))
    lesson = learn(project, "Inject with Hilt.")
    assert "by hand" not in proposed(project, lesson)
    assert 'Removes "Wire objects by hand".' in lesson["notes"]


def test_restack_goes_on_where_a_stale_edit_cannot_be_written_again(project, writer):
    writer.says(EVERYWHERE, adding(f"- {SIGN}"), Turn(status=401))
    stale, sound = (learn(project, sentence)["id"] for sentence in (PNPM, SIGN))
    project.commit({"AGENTS.md": MEMORY.replace(BUN, "- Use yarn.")})
    done = project.json("restack", code=1)
    assert (done["stuck"], done["moved"]) == ([stale], [sound])
