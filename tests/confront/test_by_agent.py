"""A fresh agent as the judge: one call, and retro checks what it says."""

import pytest

from retro.agents.exchange import estimate_tokens
from tests.support.model_server import Turn

pytestmark = pytest.mark.usefixtures("fake_claude")


def confront(project, *sentences, **options):
    return project.json("confront", "-", "--judge", "claude", stdin="\n".join(sentences), **options)[
        "lessons"
    ]


def test_all_lessons_are_judged_in_one_call(project, model):
    model.ruling = {"tag": "CONFLICTS", "rule": "Keep commits"}
    verdicts = confront(project, "Make big commits.", "Squash everything.", "Commit once a week.")
    assert [(x["tag"], x["target"]["line"], x["sure"]) for x in verdicts] == [("CONFLICTS", 3, True)] * 3
    assert len(model.prompts["judge"]) == 1


def test_a_rule_that_does_not_exist_gives_an_unsure_new(project, model):
    model.ruling = {"tag": "REDUNDANT", "rule": 40}
    [verdict] = confront(project, "Make big commits.")
    assert (verdict["tag"], verdict["sure"], verdict["target"]) == ("NEW", False, None)


@pytest.mark.parametrize(
    "reply", ["They all look new.", '{"verdicts": []}', '{"verdicts": [{"tag": "OLD"}]}']
)
def test_a_reply_with_no_verdicts_is_an_error(project, model, reply):
    model.instead["judge", 0] = Turn(reply)
    assert (
        "The reply from claude" in project.retro("confront", "Be brief.", "--judge", "claude", code=1).stderr
    )


def test_a_memory_over_the_budget_is_cut_to_the_closest_rules(project, model, configure):
    configure(agent={"prompt_tokens": 8000})
    rules = "".join(
        f"- Keep the commits to module number {number} small and tidy.\n" for number in range(900)
    )
    project.commit({"AGENTS.md": f"{rules}- Indent with tabs.\n"})
    model.ruling = {"tag": "CONFLICTS", "rule": "Indent with tabs"}
    assert confront(project, "Tidy commits.", "Indent with spaces.")[1]["target"]["line"] == 901
    assert estimate_tokens(model.prompts["judge"][0]) <= 8000
