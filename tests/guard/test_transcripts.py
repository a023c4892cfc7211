"""Which text from a log is a hit, and which is honest work."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import tarfile
import textwrap

import pytest

from tests.guard.samples import AGENT, HOME_PATH, PERSON, blocked, first, hits, places, stage, staged_hits
from tests.support.checkpoints import publish
from tests.support.logs import ClaudeLog, CodexLog


def test_a_hit_gives_its_place_and_never_the_text(project, log):
    stage(project, {"AGENTS.md": f"# Rules\n\n- Keep commits small.\n- Café: {first(9)}.\n"})
    (hit,) = hits(project)
    assert places([hit]) == [("transcript", "AGENTS.md", 4, 9, len(first(9)))]
    assert hit["key"] == "person"
    done = project.retro("guard", code=3)
    assert "AGENTS.md:4:9: transcript (person)" in done.stdout
    assert "retro guard allow AGENTS.md:4" in done.stdout
    assert "buyer" not in done.stdout + done.stderr + json.dumps(hit)


def test_thresholds_depend_on_who_spoke_and_where_it_lands(project, log):
    files = {
        **{f"person{n}/AGENTS.md": first(n) for n in (7, 8)},
        **{f"agent{n}/CLAUDE.md": first(n, AGENT) for n in (11, 12)},
        **{f"person{n}.py": f"# {first(n)}" for n in (11, 12)},
        **{f"agent{n}.py": f"# {first(n, AGENT)}" for n in (19, 20)},
        "memory/note.md": first(8),
        "docs/page.md": first(8),
    }
    assert blocked(project, files) == {
        "person8/AGENTS.md",
        "agent12/CLAUDE.md",
        "person12.py",
        "memory/note.md",
    }
    assert [warning["path"] for warning in project.json("guard", code=3)["warnings"]] == ["agent20.py"]


def test_a_setting_turns_the_warning_into_a_block(project, log):
    stage(project, {"app.py": f"# {AGENT}\n"})
    assert "warning: transcript (agent)" in project.retro("guard").stdout
    project.write({".retro.yaml": "guard:\n  block_agent_text: true\n"})
    project.retro("guard", code=3)


def test_a_copy_is_found_wherever_it_starts_in_a_large_file(project, log):
    files = {f"{shift}.py": "filler " * (500 + shift) + first(12) + " tail" * 50 for shift in range(6)}
    assert blocked(project, files) == set(files)


def test_markdown_that_memory_imports_is_memory(project, log):
    project.commit({"CLAUDE.md": "@docs/style.md\n", "docs/style.md": "# Style\n"})
    assert blocked(project, {"docs/style.md": first(8), "docs/other.md": first(8)}) == {"docs/style.md"}


def test_disguises_change_nothing(project, log):
    text = first(14)
    files = {
        "wrapped": textwrap.fill(text, 20, initial_indent="> ", subsequent_indent="> "),
        "upper": text.upper(),
        "escaped": json.dumps(text.replace(" ", "\n").replace("e", "ｅ")),
        "escaped-twice": json.dumps(json.dumps(text.replace(" ", "\t"))),
        "emphasised": " ".join(f"*{word}*," for word in text.split()),
        "invisible": text.replace("e", "e\u200b"),
        "one-changed": PERSON.replace("billing", "payroll"),
        "crlf": b"\xef\xbb\xbf" + text.replace(" ", "\r\n").encode(),
        "cp1252": f"“{text}”".encode("cp1252"),
        "utf16": text.encode("utf-16"),
        "utf16-bare": text.encode("utf-16-be"),
        "binary": b"\0\xff\xfe\x80" * 300 + text.encode() + b"\0",
    }
    assert blocked(project, files) == set(files)


def test_a_script_without_spaces(project, home):
    said = "最大的客户说如果发票继续重复发送就会取消全部订单"
    ClaudeLog(home, project.root).user(said).save()
    found = staged_hits(
        project, {"a.txt": f"备注：{said[3:18]}", "b.json": json.dumps(said), "c.txt": said[:14]}
    )
    assert places(found) == [("transcript", "a.txt", 1, 4, 15), ("transcript", "b.json", 1, 2, 6 * len(said))]


def test_what_the_agent_wrote_first_is_its_work(project, home):
    ClaudeLog(home, project.root).write("AGENTS.md", AGENT).assistant(AGENT).user(first(15, AGENT)).save()
    assert not blocked(project, {"AGENTS.md": AGENT})


def test_a_paste_is_blocked_although_the_agent_made_it(project, home):
    pasted = f"Keep this in mind at all times: {first(8)} and that is the whole of it."
    CodexLog(home, project.root).user(PERSON).edit("AGENTS.md", new=pasted).save()
    assert blocked(project, {"AGENTS.md": pasted}) == {"AGENTS.md"}


def test_only_output_from_outside_the_repository_is_private(project, home, tmp_path):
    names = ("web", "mcp", "command", "folder", "cat-outside", "read", "cat", "git", "fenced", "injected")
    text = {name: " ".join(f"{name.replace('-', '')}{number}" for number in range(14)) for name in names}
    log = ClaudeLog(home, project.root).user("Look around.")
    log.call("WebFetch", {"url": "https://example.com"}, text["web"]).call("mcp__crm__get", {}, text["mcp"])
    log.shell("psql -c 'select 1' | head", text["command"]).read("/mail/inbox.txt", text["folder"])
    log.shell("cat /mail/sent.txt", text["cat-outside"]).read("notes.txt", text["read"])
    log.shell("cd src && cat a.txt | head", text["cat"]).shell("git show topic", text["git"])
    log.assistant(f"Try:\n```\n{text['fenced']}\n```").loaded("CLAUDE.md", text["injected"]).save()
    found = blocked(project, {f"{name}/AGENTS.md": text[name] for name in names})
    assert found == {f"{name}/AGENTS.md" for name in names[:5]}


def test_a_session_in_the_home_folder_has_no_repository_to_read(project, home):
    ClaudeLog(home, HOME_PATH).user("Sum it up.").read("diary.txt", AGENT).save()
    assert blocked(project, {"AGENTS.md": AGENT})


def test_words_typed_into_a_refusal_are_the_persons(project, home):
    ClaudeLog(home, project.root).user("Go.").reject("make deploy", feedback=PERSON).save()
    assert blocked(project, {"AGENTS.md": first(8)})


def test_subagents_reports_and_retros_own_sessions_are_not_indexed(project, home):
    parent = ClaudeLog(home, project.root).user("Go.")
    parent.save()
    ClaudeLog(home, project.root, parent=parent).user(PERSON).assistant(AGENT).save()
    own = ClaudeLog(home, project.root).user(f"[retro-extractor-run]\n{PERSON}")
    own.save()
    assert not blocked(project, {"AGENTS.md": f"{PERSON}\n\n{AGENT}"})
    own.assistant(AGENT).save()
    assert not hits(project)


def test_text_that_git_holds_may_be_moved_rewrapped_and_restored(project, log):
    project.commit({"docs/old.txt": PERSON, "docs/gone.txt": AGENT})
    (project.root / "docs/gone.txt").unlink()
    project.commit({})
    assert not blocked(project, {"AGENTS.md": f"{textwrap.fill(PERSON, 30)}\n\n{AGENT}\n"})


def test_holding_part_of_a_message_does_not_free_the_rest(project, log):
    project.commit({"docs/old.txt": first(10)})
    (hit,) = staged_hits(project, {"AGENTS.md": PERSON})
    assert hit["column"] == len(first(10)) + 2


def test_a_copy_may_run_from_an_old_line_into_a_new_one(project, log):
    project.commit({"AGENTS.md": f"{first(4)}\n"})
    assert blocked(project, {"AGENTS.md": f"{first(4)}\n{' '.join(PERSON.split()[4:9])}\n"}) == {"AGENTS.md"}


def test_a_link_is_one_word_in_an_ordinary_file(project, home):
    link = "https://docs.example.com/guides/billing/v2/export/retry/limits/and/more.html"
    ClaudeLog(home, project.root).user(f"Link to {link} in the page").save()
    assert not blocked(project, {"page.html": f'<a href="{link}">'})


def test_a_date_or_a_hyphenated_name_is_one_word_in_an_ordinary_file(project, home):
    short = "the nightly-build-job fails since 2026-01-20 with config/app.yaml missing"
    long = f"{short} and nobody has said"
    ClaudeLog(home, project.root).user(long).user(PERSON).save()
    files = {"long.py": long, "AGENTS.md": short, "slug.py": first(12).replace(" ", "-")}
    assert blocked(project, {**files, "short.py": short}) == set(files)


def test_a_few_words_of_the_agents_edit_stay_its_work_when_the_person_quotes_them(project, home):
    ClaudeLog(home, project.root).write("AGENTS.md", AGENT).user(f"This is wrong: {AGENT}").save()
    words = AGENT.split()
    assert not blocked(project, {f"{n}/AGENTS.md": " ".join(words[n : n + 8]) for n in range(6)})


def test_citing_a_session_is_no_copy(project, home, log):
    ClaudeLog(home, project.root).user(f"the failure is in {log.id} near line twelve").save()
    assert not blocked(project, {"AGENTS.md": f"- It is in {log.id} near line twelve.\n"})


def test_private_files_are_blocked_with_no_logs_at_all(project, tmp_path):
    claude = ClaudeLog(tmp_path / "other", "/app").user("Hi").save().read_text()
    files = {
        "notes.txt": claude,
        "list.json": json.dumps([json.loads(claude)], indent=2),
        "codex.jsonl": CodexLog(tmp_path / "other", "/app").user("Hi").save().read_text(),
        "renamed.md": "\ufeff<!-- retro: private buffer -->\r\n# Lessons\r\n",
        "memory/working/RETRO_20260101T101010Z.md": "# Lessons\n",
        "prompt.txt": "[retro-extractor-run] Read this.\n",
        "sub/.retro.local.yaml": "",
    }
    honest = {
        "events.jsonl": '{"type": "user", "message": "hi"}\n',
        "api.json": '{"info": {}, "messages": []}',
    }
    assert blocked(project, files | honest) == set(files)


def test_every_agents_real_log_is_known_by_its_shape(project, shared):
    logs = [path for path in shared("transcripts").glob("home/**/*.json*") if "meta" not in path.name]
    files = {f"copy{number}": path.read_bytes() for number, path in enumerate(logs) if path.stat().st_size}
    found = staged_hits(project, files)
    assert {hit["path"] for hit in found if hit["key"] == "log"} == set(files)


def test_a_log_is_blocked_when_pretty_printed_or_packed_with_no_index(project, tmp_path):
    log = ClaudeLog(tmp_path / "elsewhere", project.root).title("Billing").user("Hello").assistant("Hi")
    files = {
        "pretty.txt": "\n".join(json.dumps(record, indent=2) for record in log.records),
        f"{log.id}.jsonl.gz": gzip.compress(log.save().read_bytes()),
    }
    assert blocked(project, {**files, "prices.jsonl.gz": gzip.compress(b"{}")}) == set(files)


@pytest.mark.parametrize(
    ("said", "honest"),
    [
        (
            "来月に解約する予定の取引先の名前は議事録に絶対に書かないでください",
            "ログに鍵を絶対に書かないでください。",
        ),
        ("다음 달에 해지할 고객의 이름은 회의록에 절대로 쓰지 말아 주세요", "로그에 절대로 쓰지 말아 주세요"),
        ("下个月要解约的那个客户的名字千万不要写到任何文件里", "密钥不要写到任何文件里"),
    ],
)
def test_a_stock_ending_is_no_copy_in_a_script_without_spaces(project, home, said, honest):
    ClaudeLog(home, project.root).user(said).save()
    assert blocked(project, {"a/AGENTS.md": said, "b/AGENTS.md": honest}) == {"a/AGENTS.md"}


@pytest.mark.parametrize("number", ["{:>6}\t", "{:>4}→", "{}: ", "{} | ", "{}. ", "notes/a.txt:{}:", "# {} "])
def test_line_numbers_hide_no_copy(project, log, number):
    lines = textwrap.wrap(PERSON, 25)
    numbered = "".join(f"{number.format(count)}{line}\n" for count, line in enumerate(lines, 98))
    (hit,) = staged_hits(project, {"a.txt": numbered})
    assert (hit["line"], hit["column"]) == (1, len(number.format(98)) + 1)


def test_text_that_was_read_with_line_numbers_is_known_without_them(project, home):
    lines = textwrap.wrap(AGENT, 25)
    numbered = "\n".join(f"{count:>6}→{line}" for count, line in enumerate(lines, 1))
    ClaudeLog(home, project.root).user("Read it.").read("/mail/inbox.txt", numbered).save()
    assert len(blocked(project, {"a/AGENTS.md": AGENT, "b/AGENTS.md": numbered})) == 2


def test_text_from_an_ignored_file_is_blocked_in_any_file(project, home):
    files = ("private/a.txt", "private/b.txt", "node_modules/c.txt", "untracked.txt")
    text = {file: " ".join(f"{'abcd'[row]}{count}" for count in range(20)) for row, file in enumerate(files)}
    project.commit({".gitignore": "private/\nnode_modules/\n"})
    project.write(text)
    log = ClaudeLog(home, project.root).user("Read them.")
    log.shell("cd private && cat b.txt", text.pop("private/b.txt"))
    for file, content in text.items():
        log.read(str(project.root / file), content)
    log.save()
    project.write({f"copy{row}.py": project.read(file) for row, file in enumerate(files)})
    project.git("add", "copy*")
    assert [(hit["path"], hit["key"]) for hit in hits(project)] == [
        ("copy0.py", "ignored-file"),
        ("copy1.py", "ignored-file"),
    ]


def test_a_file_that_is_mostly_a_session_is_blocked_although_no_prompt_is_long(project, home):
    more = " ".join(f"reason{number}" for number in range(30))
    ClaudeLog(home, project.root).user("Why?").assistant(AGENT).user("And?").assistant(more).save()
    own = " ".join(f"own{number}" for number in range(100))
    files = {
        "pasted.txt": f"Why?\n{AGENT}\nAnd?\n{more}\n",
        "turns.md": f"## User\nWhy?\n## Assistant\n{AGENT}\n{own}",
    }
    honest = {"design.md": f"{own}\n{AGENT}\n\n{more}", "manual.md": f"## User\nHi\n## Assistant\n{own}"}
    assert blocked(project, files | honest) == set(files)


def test_exports_and_other_tools_histories_are_known_with_no_logs(project):
    turns = "> fix it\n\n⏺ I will look.\n  ⎿  Read 3 lines\n"
    files = {
        "export.txt": f" ▐▛███▜▌   Claude Code v2.0.1\n\n{turns}",
        "cut.txt": turns,
        "cursor.md": "# Fix\n_Exported on 1/2/2026 at 10:00:00 GMT from Cursor (2.0.1)_\n",
        "moved.md": "<!-- Generated by SpecStory -->\n",
        "moved.txt": "\ufeff\r\n# aider chat started at 2026-01-02 10:00:00\r\n",
        "chat.json": json.dumps({"responderUsername": "Copilot", "requests": []}, indent=2),
        "app/.specstory/history/a.md": "Hello\n",
        ".aider.input.history": "+fix it\n",
    }
    honest = {
        "README.md": f"# Usage\n\n```\nClaude Code v2.0.1\n{turns}```\n",
        "formats.md": "# Formats\n\n```\n<!-- Generated by SpecStory -->\n```\n",
        "quote.md": "> Be brief.\n\n• One\n• Two\n",
        ".aider.conf.yml": "dark-mode: true\n",
    }
    assert blocked(project, files | honest) == set(files)


def test_a_compressed_file_is_read_as_far_as_the_limit(project, log):
    data = log.save().read_bytes()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(log.save(), "logs/one")
    files = {
        "a.gz": gzip.compress(data),
        "b.bz2": bz2.compress(data),
        "c.xz": lzma.compress(data),
        "cut.gz": gzip.compress(data)[:-12],
        "logs.tgz": archive.getvalue(),
        "note.gz": gzip.compress(PERSON.encode()),
    }
    passing = {"past.gz": gzip.compress(b"\n" * (16 << 20) + data, 1), "damaged.gz": b"\x1f\x8b\x08 nothing"}
    assert blocked(project, files | passing) == set(files)


def test_a_few_made_up_records_pass_as_a_fixture(project, tmp_path):
    mock = json.dumps({"type": "user", "sessionId": "s1", "message": {"role": "user", "content": "Hi"}})
    real = ClaudeLog(tmp_path / "other", "/app").user("Hi").save().read_text()
    files = {"tests/mock.jsonl": mock, "tests/real.jsonl": real, "mock.jsonl": mock}
    assert blocked(project, files) == {"tests/real.jsonl", "mock.jsonl"}


def test_it_says_that_text_of_a_published_session_passes(project, log):
    assert "git holds it already" not in project.retro("guard").stderr
    publish(project, log.id, log.save())
    shutil.rmtree(project.home / ".local/state/retro")
    stage(project, {"AGENTS.md": PERSON})
    for command in (["guard"], ["check", "AGENTS.md"], ["guard", "install"]):
        assert "git holds it already" in project.retro(*command).stderr
