"""A score for every rule, whoever wrote it."""

import json
import os
import re
import shutil
import time

import pytest

from retro.agents.exchange import estimate_tokens
from tests.support.checkpoints import publish
from tests.support.logs import ClaudeLog, CodexLog, iso
from tests.support.model_server import Turn

DAY = 86_400
START = time.time() - 100 * DAY
VERIFY = "Run `make verify` before pushing."
LOGGING = "Log with the shared logger."
RELEASING = "".join(
    f"{step}. Copy the signed bundle number {step} to its mirror, by hand, and note its size.\n"
    for step in range(1, 9)
)
RULES = f"# Rules\n\n- {VERIFY}\n- Use `pnpm`, not `npm`.\n- {LOGGING}\n\n## Releasing\n\n{RELEASING}"
NO_CHECK = {"commands": [], "requires": [], "paths": [], "pattern": "", "leaves_out": ""}


def commit_on(project, day, files):
    project.write(files)
    project.git("add", "-A")
    when = iso(START + day * DAY)[:19] + "Z"
    project.git("commit", "-qm", "Work", env={"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when})


def session(project, day, script, kind=ClaudeLog):
    log = kind(project.home, project.root, start=START + day * DAY).user("Carry on.")
    for command in script.split("; "):
        log.edit("app.py", new=command[5:]) if command.startswith("edit") else log.shell(command)
    log.save()
    return log


def scores(project, *words):
    return {rule["text"]: rule for rule in project.json("effect", "--review-only", *words)["rules"]}


def counts(rule):
    return rule["mattered"], rule["followed"], rule["broken"]


def tokens_sent(server):
    return sum(estimate_tokens(received.body["messages"][-1]["content"]) for received in server.received)


class Marker:
    """A model that marks the rule on logging wherever an edit shows `logger` or `print`."""

    def __init__(self):
        self.checks, self.safeguards, self.extra = {}, [], []

    def __call__(self, received):
        numbers = {text: int(number) for number, text in re.findall(r'(?m)^R(\d+) "(.*)"$', received.text)}
        if "# The sessions" not in received.text:
            fitted = [
                {"rule": numbers[text], "sentence": text, "check": NO_CHECK | check}
                for text, check in self.checks.items()
            ]
            safeguards = [number for text, number in numbers.items() if any(map(text.count, self.safeguards))]
            return Turn(json.dumps({"checks": fitted, "safeguards": safeguards}))
        marks = list(self.extra)
        for number, digest in enumerate(received.text.split("## Session ")[1:], 1):
            for line, word in re.findall(r'(?m)^L(\d+) edited: "app.py: (logger|print)', digest):
                evidence = {"session": number, "line": int(line), "quote": f"app.py: {word}"}
                verdict = "followed" if word == "logger" else "broken"
                marks.append({"rules": [numbers.get(LOGGING, 0)], "verdict": verdict, "evidence": evidence})
        return Turn(json.dumps({"marks": marks}))


@pytest.fixture
def ruled(project):
    commit_on(project, 0, {"AGENTS.md": RULES})
    return project


@pytest.fixture
def marker(server, model):
    server.respond = Marker()
    return server.respond


def test_with_no_model_checks_count_what_is_stated_outright_and_the_rest_is_said_to_be_unknown(ruled):
    session(ruled, -1, "edit; git push; npm ci")  # before the rules were written
    session(ruled, 1, "edit; make verify; git push; pnpm i")
    session(ruled, 2, "make verify; edit; git push; make verify; git push")
    session(ruled, 3, "edit; git push; npm ci; pnpm i", CodexLog)
    session(ruled, 4, "edit; ls")
    found = scores(ruled)
    verify = found[VERIFY]
    assert (counts(verify), counts(found["Use `pnpm`, not `npm`."])) == ((3, 1, 2), (2, 1, 1))
    assert (verify["path"], verify["line"], verify["since"]) == ("AGENTS.md", 3, iso(START)[:10])
    assert (verify["loaded"], verify["source"], verify["advice"]) == (4, "check", "enforce")
    assert 5 < verify["tokens"] < 15
    assert (counts(found[LOGGING]), found[LOGGING]["advice"]) == ((0, 0, 0), "too little evidence")
    shown = ruled.retro("effect", "--review-only").stdout
    assert "too little evidence for 10" in shown and "4 sessions still to mark" in shown
    assert ruled.branches() == []


def test_a_broken_rule_gets_its_check_once_and_a_stopped_attempt_is_then_no_breach(ruled):
    for day in (1, 2):
        log = session(ruled, day, "edit; git push origin quokka")
    [lesson] = ruled.json("effect")["lessons"]
    notes = " ".join(lesson["notes"])
    assert "2 commands in 2 sessions" in notes and f"session {log.id[:8]}, line 4" in notes
    assert "Teammates must upgrade" in notes and "No session ran `make verify`" in notes
    assert "quokka" not in ruled.git("log", "-p", lesson["branch"])
    assert ruled.json("effect")["lessons"] == []
    ruled.retro("accept", lesson["id"])
    log = session(ruled, 3, "edit").call("Bash", {"command": "git push"}, "PreToolUse:Bash hook", error=True)
    log.shell("make verify && git push").save()
    report = ruled.json("effect")
    [verify] = [rule for rule in report["rules"] if rule["text"] == VERIFY]
    assert (counts(verify), verify["enforced"], report["lessons"]) == ((3, 1, 2), True, [])


def test_a_check_written_by_hand_is_scored_on_the_commits_since(ruled):
    commit_on(ruled, 1, {"src/a.py": "0\n"})
    check = "rule: Add news.\nkind: changed-with\npaths: [src]\nrequires: [NEWS]\n"
    commit_on(ruled, 2, {"memory/checks/news.yaml": check})
    for day, files in enumerate(({"src/a.py": "1\n"}, {"src/a.py": "2\n", "NEWS": "2\n"}, {"b": "3\n"}), 3):
        commit_on(ruled, day, files)
    rule = scores(ruled)["Add news."]
    assert (counts(rule), rule["unit"], rule["tokens"]) == ((2, 1, 1), "commits", 0)


def test_marks_are_verified_and_only_count_where_the_rule_was_loaded(ruled, marker, server):
    session(ruled, -1, "edit print")
    session(ruled, 1, "edit logger")
    broken = session(ruled, 2, "edit logger; edit print; edit logger")
    session(ruled, 3, "make")
    without = ClaudeLog(ruled.home, ruled.root, start=START + 4 * DAY).loaded("AGENTS.md", f"- {VERIFY}\n")
    without.user("Go.").edit("app.py", new="print").save()
    invented = {"session": 3, "line": 2, "quote": "a thing that never happened"}
    marker.extra = [{"rules": [3], "verdict": "broken", "evidence": invented}]
    done = ruled.retro("effect", "--judge", "api", "--json")
    rule = next(rule for rule in json.loads(done.stdout)["rules"] if rule["text"] == LOGGING)
    assert (counts(rule), rule["counted"], rule["source"]) == ((2, 1, 1), 3, "model")
    assert rule["evidence"] == [{"session": broken.id, "line": 4}]
    assert "does not hold their evidence: 1" in done.stderr
    assert server.received[-1].text.count("## Session ") == 4


def test_a_rule_in_a_file_that_loads_later_counts_only_from_then(project, marker):
    commit_on(project, 0, {"web/CLAUDE.md": f"- {LOGGING}\n"})
    session(project, 1, "edit print").loaded("web/CLAUDE.md", f"- {LOGGING}\n").edit(
        "app.py", new="logger"
    ).save()
    session(project, 2, "edit print")
    assert counts(scores(project, "--judge", "api")[LOGGING]) == (1, 1, 0)


def test_marks_are_paid_for_once_and_outlive_the_logs(ruled, marker, server):
    session(ruled, 1, "edit logger; make first")
    log = session(ruled, 2, "edit logger; make; make; make")
    scores(ruled, "--judge", "api")
    commit_on(ruled, 3, {"AGENTS.md": RULES.replace("# Rules\n", "# Rules\n\n- Be brief.\n")})
    server.received.clear()
    shutil.rmtree(ruled.home / ".local/state/retro/paid")
    assert counts(scores(ruled, "--judge", "api")[LOGGING]) == (2, 2, 0) and server.received == []
    log.edit("app.py", new="print").save()
    assert counts(scores(ruled, "--judge", "api")[LOGGING]) == (2, 1, 1)
    [request] = server.received
    assert "make first" not in request.text and "app.py: logger" not in request.text
    shutil.rmtree(ruled.home / ".claude")
    assert counts(scores(ruled)[LOGGING]) == (2, 1, 1)
    assert not any(b"logger" in path.read_bytes() for path in (ruled.root / ".git/retro/scores").iterdir())


def test_a_run_stops_at_its_cap_and_the_next_reads_on(ruled, marker, configure, server):
    configure(agent={"prompt_tokens": 8000, "run_tokens": 14000})
    for day in range(1, 8):
        session(ruled, day, "; ".join(["edit logger", *(f"make {'part-' * 30}{n}" for n in range(55))]))
    first = ruled.retro("effect", "--judge", "api")
    assert "more than the 14,000 tokens at which a run stops" in first.stderr
    assert tokens_sent(server) <= 14000
    assert "cap of 14,000 tokens" in first.stderr and "again to read on" in first.stdout
    assert 0 < scores(ruled)[LOGGING]["mattered"] < 7
    scores(ruled, "--judge", "api")
    assert counts(scores(ruled, "--judge", "api")[LOGGING]) == (7, 7, 0)


def test_a_model_fits_a_check_to_any_wording_and_published_sessions_count(project, marker, tmp_path):
    rule = "Vor jedem Push muss die Prüfung laufen."
    commit_on(project, 0, {"AGENTS.md": f"- {rule}\n- {LOGGING}\n"})
    marker.checks = {
        rule: {
            "kind": "before",
            "commands": ["git push"],
            "requires": ["make verify"],
            "leaves_out": "Tags.",
        },
        LOGGING: {"kind": "added-lines", "pattern": "(unclosed"},
    }
    for day in (1, 2):
        log = ClaudeLog(tmp_path, "/home/teammate/app", start=START + day * DAY).user("Go.")
        publish(project, log.id, log.edit("app.py", new="logger").shell("git push").save())
    report = project.json("effect", "--judge", "api")
    assert [(counts(rule), rule["source"]) for rule in report["rules"]] == [
        ((2, 0, 2), "check"),
        ((2, 2, 0), "model"),
    ]
    [lesson] = report["lessons"]
    assert "It leaves out: Tags." in lesson["notes"]
    assert 'kind: "before"' in project.git("show", f"{lesson['branch']}:memory/checks/{lesson['id']}.yaml")


@pytest.mark.parametrize("newline", ["\n", pytest.param("\r\n", marks=pytest.mark.slow)])
def test_a_section_that_rarely_matters_moves_word_for_word_unless_it_guards(project, marker, newline):
    guarding = "\n## Data\n\n" + RELEASING.replace("Copy the signed bundle", "Never drop the live table")
    commit_on(project, 0, {"AGENTS.md": (RULES + guarding).replace("\n", newline)})
    marker.safeguards = ["live table"]
    for day in range(1, 20):
        session(project, day, "edit logger")
    assert project.json("effect", "--judge", "api")["lessons"] == []
    session(project, 20, "edit logger")
    [lesson] = project.json("effect", "--judge", "api")["lessons"]
    project.retro("accept", lesson["id"])
    pointer = "When the work touches this, read `memory/releasing.md`.\n"
    assert project.read("AGENTS.md") == (RULES.replace(RELEASING, pointer) + guarding).replace("\n", newline)
    assert project.read("memory/releasing.md") == f"# Releasing\n\n{RELEASING}".replace("\n", newline)
    assert project.json("effect")["lessons"] == []


def test_a_section_that_an_open_proposal_edits_is_moved_only_after_it(project, marker):
    commit_on(project, -1, {"mirrors.txt": "a\n"})
    project.git("mv", "mirrors.txt", "hosts.txt")
    commit_on(project, 0, {"AGENTS.md": RULES + "9. Sort `mirrors.txt`.\n"})
    for day in range(1, 21):
        session(project, day, "edit logger")
    [fix] = project.json("audit", "--propose", code=3)["lessons"]
    assert 'The move of "Releasing" waits' in project.retro("effect", "--judge", "api").stderr
    project.retro("reject", fix["id"])
    assert [lesson["status"] for lesson in project.json("effect")["lessons"]] == ["open"]


def test_a_broken_rule_with_no_check_is_not_counted_among_those_to_enforce(ruled, marker):
    for day in (1, 2):
        session(ruled, day, "edit print")
    shown = ruled.retro("effect", "--judge", "api").stdout
    assert "Enforce 0," in shown and "No check fits 1 rule that agents keep breaking" in shown


def test_a_model_that_marks_nothing_moves_nothing(ruled, marker):
    for day in range(1, 21):
        session(ruled, day, "make")
    assert "marked next to nothing" in ruled.retro("effect", "--judge", "api").stdout
    assert ruled.branches() == []


def test_a_model_that_fails_costs_the_marks_and_not_the_report(ruled, server, model):
    server.respond = lambda received: Turn("Denied", status=401)
    session(ruled, 1, "edit; git push")
    done = ruled.retro("effect", "--judge", "api", "--json")
    assert "no valid login" in done.stderr and counts(json.loads(done.stdout)["rules"][0]) == (1, 0, 1)


def test_a_long_file_is_drawn_as_a_map_and_a_rule_is_shown_with_its_lead_in(project):
    never = "\n## Limits\n\n**Never:**\n\n- Edit `dist/**`.\n- Skip a review.\n"
    commit_on(project, 0, {"AGENTS.md": RULES + never})
    session(project, 1, "edit; git push; pnpm i")
    shown = project.retro("effect").stdout
    assert re.search(r"Rules +\d+ +█{10} 1 of 1 session +1\n", shown) and "dist" not in shown
    assert "Never: Edit `dist/**`." in project.retro("effect", "--all").stdout


def test_a_rule_stays_text_on_the_page_and_in_the_terminal(project, tmp_path):
    commit_on(project, 0, {"AGENTS.md": '- Close `<script>` tags "><img src=x> \x1b[2J now.\n'})
    shown = project.retro("effect", "--html", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text()
    assert "\x1b" not in shown and "<script" not in page and "<img" not in page and "&lt;script&gt;" in page


def test_the_cost_is_said_before_the_question_and_is_what_is_then_sent(
    ruled, marker, server, fake_claude, monkeypatch
):
    monkeypatch.setattr("retro.cli.terminal.interactive", lambda: True)
    assert "[y/N]" not in ruled.retro("effect").stderr  # there is nothing to send yet
    session(ruled, 1, "edit logger")
    before, _ = ruled.retro("effect", stdin="n\n").stderr.split("[y/N]")
    assert "11 rules to mark in 1 session" in before and not any(fake_claude.prompts.values())
    said = re.search(r"For api: .* about ([\d,]+) tokens", ruled.retro("effect", "--judge", "api").stderr)
    assert int(said[1].replace(",", "")) == pytest.approx(tokens_sent(server), rel=0.05)
    assert "For api" not in ruled.retro("effect", "--judge", "api").stderr


def test_a_rule_that_a_session_loads_later_does_not_have_its_start_read_again(ruled, marker, server):
    commit_on(ruled, 0, {"web/CLAUDE.md": "- Keep styles apart.\n"})
    log = session(ruled, 1, "make first; make; make; make")
    scores(ruled, "--judge", "api")
    log.loaded("AGENTS.md", RULES).loaded("web/CLAUDE.md", "- Keep styles apart.\n").shell("make last").save()
    assert scores(ruled, "--judge", "api")["Keep styles apart."]["counted"] == 1
    assert "make last" in server.received[-1].text and "make first" not in server.received[-1].text


def test_a_personal_rule_is_scored_and_stays_out_of_branches_and_the_page(project, marker, server, tmp_path):
    own = project.home / ".claude/CLAUDE.md"
    session(project, 1, "edit print; git push")  # the file may have said something else then
    own.write_text(f"- {VERIFY}\n- {LOGGING}\n")
    os.utime(own, (START + 2 * DAY,) * 2)
    for day in (3, 4):
        session(project, day, "edit logger; git push")
    theirs = ClaudeLog(tmp_path, "/home/teammate/app", start=START + 5 * DAY).user("Go.")
    publish(project, theirs.id, theirs.edit("app.py", new="print").shell("git push").save())
    marker.checks = {VERIFY: {"kind": "before", "commands": ["git push"], "requires": ["make verify"]}}
    report = project.json("effect", "--judge", "api", "--html", tmp_path / "page.html")
    personal = [(counts(rule), rule["since"]) for rule in report["rules"] if rule["path"] == str(own)]
    assert personal == [((2, 0, 2), None), ((2, 2, 0), None)]
    assert report["lessons"] == [] and "shared logger" not in (tmp_path / "page.html").read_text()
    assert not any(str(project.home) in received.text for received in server.received)
