from dataclasses import replace

import pytest

from retro.core.records.proposal import with_status
from retro.extract.builtin.outright import typed_lesson
from retro.proposals.team.drafts import ticket_draft

TYPED = with_status(typed_lesson("Allow the deploy script."), "reported")


@pytest.mark.parametrize("person_owned", [False, True])
@pytest.mark.parametrize("destination", ["project-rule", "setting"])
def test_a_ticket_has_no_empty_label_or_step(destination, person_owned):
    body = ticket_draft(replace(TYPED, destination=destination), person_owned).body
    assert TYPED.lesson in body
    assert [line for line in body.splitlines() if line.rstrip().endswith((":", ":**", "[ ]", "1."))] == []
