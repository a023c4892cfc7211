"""The recommended side of a conflict."""

from dataclasses import replace

import pytest

from retro.confront.winner import recommend
from retro.core.records.proposal import with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson

CONFLICT = Verdict("CONFLICTS", True, target=Rule("Use npm.", "AGENTS.md", 4, 4))


def seen(*days):
    return tuple(Evidence(f"session-{day}", 1, time=f"{day}T12:00:00Z") for day in days)


@pytest.mark.parametrize(
    ("fields", "winner", "reason"),
    [
        ({"source": "learn"}, "lesson", "You stated it yourself, and the rule dates from 2024-03-10."),
        ({"evidence": seen("2024-03-11", "2024-03-12")}, "lesson", "seen in 2 sessions"),
        ({"evidence": seen("2024-02-01", "2024-02-02")}, "rule", "changed on 2024-03-10, after the lesson"),
        ({"evidence": seen("2024-03-11"), "category": "mistake-correction"}, "lesson", "what you told"),
        ({"evidence": seen("2024-03-11")}, "rule", "one session at most"),
        ({"evidence": seen("2024-09-01")}, "lesson", "solid and newer"),
        ({"evidence": seen("2024-09-01", "2024-09-02"), "untrusted": True}, "rule", "No person or check"),
        (
            {"evidence": (Evidence("review:1", 1), Evidence("review:2", 1)), "untrusted": True},
            "lesson",
            "2 sess",
        ),
        ({"evidence": (Evidence("review:1", 1),), "untrusted": True}, "rule", "No person or check"),
    ],
)
def test_evidence_is_weighed_against_the_age_of_the_rule(project, monkeypatch, fields, winner, reason):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2024-03-10T12:00:00Z")
    project.commit({"AGENTS.md": project.read("AGENTS.md") + "- Use npm.\n"})
    usual = {"source": "builtin", "category": "tool-pattern", "confidence": "solid"}
    verdict = recommend(
        project.workspace(), replace(with_verdict(typed_lesson("Use pnpm."), CONFLICT), **usual | fields)
    ).verdict
    assert verdict.winner == winner
    assert reason in verdict.winner_reason


def test_the_date_is_that_of_the_rule_on_the_base_branch(project, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T12:00:00Z")
    project.commit({"AGENTS.md": project.read("AGENTS.md") + "- Use npm.\n"})
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    project.git("switch", "-qc", "feature")
    project.commit({"AGENTS.md": project.read("AGENTS.md").replace("- Use", "- Ask first.\n- Use")})
    lesson = recommend(project.workspace(), with_verdict(typed_lesson("Use pnpm."), CONFLICT))
    assert "2020-01-01" in lesson.verdict.winner_reason
