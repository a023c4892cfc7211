"""The guard on retro's own writing, and on drafts."""

import pytest

from retro.guard.own import allow_wording, check_own, remember_own
from tests.guard.samples import AGENT, PERSON, TOKEN, blocked, first, hits, noise, places
from tests.support.logs import ClaudeLog

pytestmark = pytest.mark.usefixtures("configured")
LESSON = "Record each delivery attempt in the outbox table before the mailer is asked to send anything."


def kinds(found):
    return [hit.kind for hit in found]


def test_own_text_is_held_to_the_memory_thresholds(project, log):
    found = check_own(project.workspace(), {"message": first(8), "record": first(12, AGENT), "rule": LESSON})
    assert [(hit.path, hit.key) for hit in found] == [("message", "person"), ("record", "agent")]


def test_only_what_is_added_to_a_file_is_retros(project):
    project.commit({"AGENTS.md": "- Be kind to Globex.\n"})
    found = check_own(project.workspace(), {"AGENTS.md": "- Be kind to Globex.\n- And to Tyrell.\n"})
    assert [hit.line for hit in found] == [2]


def test_a_yes_allows_the_wording_but_no_secret_or_identifier(project, log):
    ws, texts = project.workspace(), {"lesson": f"{first(10)} for Globex with {TOKEN}"}
    assert kinds(check_own(ws, texts)) == ["transcript", "config", "secret"]
    allow_wording(ws, texts)
    assert kinds(check_own(ws, texts)) == ["config", "secret"]
    assert blocked(project, {"AGENTS.md": f"- {first(10)}.\n", "other/AGENTS.md": PERSON}) == {
        "other/AGENTS.md"
    }


def test_a_lesson_echoed_in_a_later_log_does_not_block_its_merge(project, log):
    remember_own(project.workspace(), {"lesson": LESSON, "copied": PERSON})
    rules = f"# Rules\n\n- Keep commits small.\n- {LESSON}\n"
    log.user(f"retro proposes this, what do you think?\n{rules}").save()
    assert blocked(project, {"AGENTS.md": rules, "other/AGENTS.md": PERSON}) == {"other/AGENTS.md"}


def test_a_draft_is_checked_whole_and_against_a_named_transcript(project, tmp_path):
    transcript = ClaudeLog(tmp_path / "exported", "/app").user(PERSON).save()
    project.write({"draft.md": f"{first(8)}\nbuild {noise(30)}\ncommit {noise(40, '0123456789abcdef')}\n"})
    found = hits(project, "check", "draft.md", "--transcript", transcript)
    assert places(found) == [
        ("transcript", "draft.md", 1, 1, len(first(8))),
        ("unsure", "draft.md", 2, 7, 30),
    ]
    assert "matches no rule" in found[1]["reason"]
    assert [hit["kind"] for hit in hits(project, "check", "draft.md")] == ["unsure"]


def test_a_draft_needs_no_repository(project, tmp_path):
    project.retro("check", "-", stdin="All is well.\n", cwd=tmp_path)
    project.retro("check", "-", stdin="Ask Globex.\n", cwd=tmp_path, code=3)


@pytest.mark.parametrize("words", [["missing.md"], ["."], ["AGENTS.md", "--transcript", "AGENTS.md"]])
def test_what_cannot_be_read_is_no_pass(project, words):
    assert "Cannot read" in project.retro("check", *words, code=4).stderr


def test_samples_and_checksums_are_no_secrets(project):
    pinned = f"sha512-{noise(56)}/BSA{noise(26)}=="
    project.retro("check", "-", stdin=f"postgres://user:password@localhost/shop\nintegrity: {pinned}\n")
    project.retro("check", "-", stdin="postgres:" + "//app:swordfish@db.internal/shop\n", code=3)


def test_a_key_that_does_not_look_like_a_token_is_found_in_own_text(project):
    key = f"{noise(8, 'abcdef0123')}:{noise(8, '0123abcdef')}"
    assert kinds(check_own(project.workspace(), {"lesson": f"BUNDLE_GEMS__CONTRIBSYS__COM={key}."})) == [
        "secret"
    ]
