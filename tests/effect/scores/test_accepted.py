import random
import re
import shutil
import time

import pytest

from retro.effect.scores.plots import friction, memory_tokens
from retro.effect.scores.rates import Tally, compare
from retro.extract.traces.store import all_traces
from tests.support.logs import ClaudeLog, iso

DAY = 86_400
MERGED = time.time() - 45 * DAY
PNPM = "Use `pnpm`, not `npm`."


def dated(when):
    return {"GIT_AUTHOR_DATE": iso(when)[:19] + "Z", "GIT_COMMITTER_DATE": iso(when)[:19] + "Z"}


def accept(project, sentence, *options):
    lesson = project.json("learn", sentence, *options)["lessons"][0]
    project.git("merge", "-q", "--no-ff", "--no-edit", lesson["branch"], env=dated(MERGED))


def sessions(project, side, scripts):
    """One session for each script, a day apart, before (-1) or after (+1) the merge. `x!` fails."""
    logs = []
    for day, script in enumerate(scripts, 1):
        log = ClaudeLog(project.home, project.root, start=MERGED + side * day * DAY).user("Carry on.")
        for command in script.split("; "):
            if command == "edit":
                log.edit("a.py")
            else:
                log.shell(command.rstrip("!"), exit_code=int(command.endswith("!")), seconds=30)
        log.save()
        logs.append(log)
    return logs


def counts(effect):
    return [(effect[side]["mistakes"], effect[side]["chances"]) for side in ("before", "after")]


@pytest.fixture
def improved(project):
    accept(project, PNPM)
    sessions(project, -1, ["npm ci!; pnpm install", "pnpm install"] * 10)
    sessions(project, +1, ["npm ci"] + ["pnpm install"] * 19)
    return project


def test_an_improvement_has_its_interval_and_time_saved_even_after_the_logs_are_gone(improved):
    improved.retro("--since", "all", "--review-only")
    shutil.rmtree(improved.home / ".claude")
    (effect,) = improved.json("effect")["effects"]
    assert (effect["result"], effect["next_step"], counts(effect)) == (
        "improved",
        "keep",
        [(10, 20), (1, 20)],
    )
    assert effect["change"]["low"] < -0.45 < effect["change"]["high"] < 0
    assert effect["seconds_saved"] == pytest.approx(9 * 30)
    assert not any(b"npm" in path.read_bytes() for path in (improved.root / ".git/retro/traces").iterdir())


def test_the_sessions_that_produced_a_lesson_are_left_out(project):
    cited, *_ = sessions(project, -1, ["npm a; npm b; npm c", "pnpm i", "pnpm i"])
    accept(project, PNPM, "--from", f"{cited.id}:2")
    (effect,) = project.json("effect")["effects"]
    assert (effect["result"], counts(effect)) == ("too little data", [(0, 2), (0, 0)])


def test_only_what_follows_a_setback_is_the_same_chance_again(project):
    accept(project, PNPM)
    sessions(project, -1, ["npm ci; pnpm test; npm ls; pnpm build"])
    log = ClaudeLog(project.home, project.root, start=MERGED + DAY).user("Carry on.").shell("npm ci")
    log.assistant("Installed.").user("No, we use pnpm, not npm.").shell("pnpm install").shell(
        "pnpm test"
    ).save()
    assert counts(project.json("effect")["effects"][0]) == [(2, 4), (1, 2)]


def test_a_pattern_is_measured_on_code_and_the_day_of_the_merge_is_split(project):
    def commit(path, text, seconds):
        project.write({path: text})
        project.git("add", "-A")
        project.git("commit", "-qm", "Work", env=dated(MERGED + seconds))

    commit("a.js", "console.log(1)\n", -60)
    accept(project, "Never leave `console.log` in the code.")
    commit("b.js", "report(1)\n", 60)
    assert counts(project.json("effect")["effects"][0]) == [(1, 1), (0, 1)]


def test_a_step_counts_only_if_it_ran_after_the_last_edit(project):
    accept(project, "Run `make fmt` before committing.")
    sessions(project, +1, ["edit; make fmt; git commit", "make fmt; edit; git commit", "edit; ls"])
    assert counts(project.json("effect")["effects"][0]) == [(0, 0), (1, 2)]


def test_a_step_that_is_still_skipped_is_proposed_as_a_hook(project):
    hook = "{id: lint, name: lint, entry: lint, language: system}"
    project.commit({".pre-commit-config.yaml": f"repos:\n  - repo: local\n    hooks:\n      - {hook}\n"})
    accept(project, "Run `make fmt` before committing.")
    sessions(project, +1, ["edit; git commit"] * 3)
    report = project.json("effect")
    assert report["effects"][0]["next_step"] == "check"
    assert "make fmt" in project.git("show", f"{report['lessons'][0]['branch']}:.pre-commit-config.yaml")


def test_a_rule_about_messages_is_measured_on_commits(project):
    accept(project, "Never add a co-author line to a commit.")
    for day in range(1, 4):
        message = "Work\n\nCo-Authored-By: Bot <bot@example.com>"
        project.git("commit", "-q", "--allow-empty", "-m", message, env=dated(MERGED + day * DAY))
    (effect,) = project.json("effect", "--review-only")["effects"]
    assert (effect["after"]["mistakes"], effect["next_step"]) == (3, "check")
    assert [lesson for lesson in project.json("list")["lessons"] if lesson["status"] == "open"] == []


def test_a_rule_that_was_deleted_by_hand_is_said_to_be_gone_and_a_moved_one_is_not(project):
    accept(project, PNPM)
    project.git("mv", "AGENTS.md", "CLAUDE.md")
    project.commit({})
    assert project.json("effect")["effects"][0]["result"] == "too little data"
    project.commit({"CLAUDE.md": project.read("CLAUDE.md").replace(f"- {PNPM}\n", "")})
    shown = project.retro("effect").stdout
    assert "Memory no longer holds its text" in shown and "Keep the rule" not in shown


def test_a_vague_lesson_is_not_measurable(project):
    accept(project, "Keep explanations brief.")
    assert "Not measurable" in project.retro("effect").stdout


def test_an_ignored_rule_gets_a_check_once_and_stays(project):
    accept(project, PNPM)
    for side in (-1, 1):
        sessions(project, side, ["npm ci", "pnpm install"] * 4)
    report = project.json("effect")
    assert report["effects"][0]["result"] == "no improvement shown"
    (step,) = report["lessons"]
    assert project.json("effect")["lessons"] == []
    project.retro("accept", step["id"])
    assert PNPM in project.read("AGENTS.md") and "npm" in project.read(f"memory/checks/{step['id']}.yaml")
    assert {effect["next_step"] for effect in project.json("effect")["effects"]} == {"keep"}


def test_a_rule_whose_subject_is_gone_is_retired_by_a_branch(project):
    accept(project, PNPM)
    sessions(project, +1, ["cargo build"] * 30)
    project.git("merge", "-q", project.json("effect")["lessons"][0]["branch"])
    assert "pnpm" not in project.read("AGENTS.md")
    assert project.json("effect")["effects"] == []


def test_the_trends_show_what_memory_costs_and_smooth_a_thin_week(project):
    accept(project, PNPM)
    sessions(project, +1, ["ls; " * 19 + "ls", *[""] * 8, "false!"])
    ws = project.workspace()
    first, second = (point.value for point in memory_tokens(ws))
    assert 0 < first < second
    assert len(friction(all_traces(ws))) == 1


def test_one_bad_session_is_not_a_trend():
    """Chances within a session move together, so they must not count as independent."""
    rng = random.Random(1)

    def side():
        rates = (rng.choice((0.05, 0.8)) for _ in range(8))
        return [Tally(0, 10, sum(rng.random() < rate for _ in range(10))) for rate in rates]

    assert sum(compare(side(), side())[2].high < 0 for _ in range(1000)) <= 50


@pytest.mark.slow
def test_the_page_draws_in_a_browser_and_lesson_text_stays_text(improved, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    accept(improved, "Close <script>document.title='x'</script> tags.")
    page = tmp_path / "effect.html"
    improved.retro("effect", "--html", page)
    assert not re.search(r"\b(?:src|href)=|url\(", page.read_text())
    quiet = ("disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync")
    flags = ["headless", *quiet, "disable-component-update", f"user-data-dir={tmp_path / 'browser'}"]
    flags += ["no-sandbox"] * (page.stat().st_uid == 0)
    dom = improved.run(browser, *(f"--{flag}" for flag in flags), "--dump-dom", page.as_uri()).stdout
    assert dom.count("<svg") == 3 and "10 of 20" in dom
    assert "<script" not in dom and "&lt;script&gt;" in dom
