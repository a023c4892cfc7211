"""A lesson's stages, and their form on disk."""

import json
from dataclasses import MISSING, fields, replace

import msgspec

from retro.core.records.lesson import Experiment, Lesson
from retro.core.records.proposal import Edit, Proposal, Teammate, earlier_verdict, with_status, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.records.session import Cost, Evidence
from retro.core.records.stored import StoredLesson, load_lesson, load_proposal, to_stored

RULE = Rule(
    "Use npm.", "AGENTS.md", 3, 4, "row", ("Tools",), "Always:", "Use npm. Now.", 2, ("web",), "note", "id"
)
VERDICT = Verdict(
    "CONFLICTS", True, 0.9, RULE, (RULE,), "Why.", "Both.", "rule", "Older.", ("policy",), (RULE,), True
)
FOUND = Lesson(
    *("use-pnpm-0a1b2c", "Use pnpm.", "It failed.", "It is set up.", "Always.", "A retry."),
    *("tool-pattern", "shaky", "high", "tool use", "hypothesis", Experiment("Run it.", "anyone", "1 min")),
    *((Evidence("session", 3, "record", "2026-01-02T03:04:05Z", "/log", "codex"),), Cost(1.5, 2, 3)),
    *("codex", True, True, "npm", "pnpm", "git push", "web", "shop", "blog", "deploy", ("One.",)),
    destination="memory-note",
    chosen=True,
)
PROPOSAL = replace(
    with_status(with_verdict(FOUND, VERDICT), "open", "retro/use-pnpm-0a1b2c"),
    rivals=("other-0a1b2c",),
    cause="ignored",
    cause_reason="It was loaded.",
    repo="/repo",
    edits=(Edit("replace", "AGENTS.md", "Use pnpm.", ("Tools",), "Use npm."),),
    notes=("A note.",),
    stalled=True,
    teammate=Teammate("Ann", "ann@example.com", "aaa", "bbb"),
)


def through_json(lesson):
    return msgspec.convert(json.loads(json.dumps(msgspec.to_builtins(to_stored(lesson)))), StoredLesson)


def test_every_field_of_every_stage_is_stored():
    for record in (PROPOSAL, VERDICT, RULE, PROPOSAL.evidence[0], PROPOSAL.cost, PROPOSAL.edits[0]):
        for field in fields(record):
            assert field.default is MISSING or getattr(record, field.name) != field.default, field.name
    assert load_proposal(through_json(PROPOSAL)) == PROPOSAL
    assert load_lesson(through_json(FOUND)) == FOUND


def test_a_lesson_that_waits_to_be_judged_is_told_from_an_unsure_one():
    waiting = load_proposal(through_json(with_status(FOUND, "waiting")))
    unsure = load_proposal(through_json(with_status(with_verdict(FOUND, Verdict("NEW", False)), "waiting")))
    assert (waiting.is_judged, earlier_verdict(waiting)) == (False, None)
    assert (unsure.is_judged, earlier_verdict(unsure)) == (True, Verdict("NEW", False))


def test_a_proposal_that_is_judged_again_has_no_status():
    assert not isinstance(with_verdict(PROPOSAL, VERDICT), Proposal)
