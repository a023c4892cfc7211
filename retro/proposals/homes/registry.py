"""The homes that a lesson can go to. A new one is a module that meets `Home`, and a line in `HOMES`."""

from typing import Protocol

from retro.core.records.lesson import Destination
from retro.proposals.homes import checkpoint, notes, personal, procedure, project, setting, skills, tooling
from retro.proposals.homes.plan import Case, Plan


class Home(Protocol):
    PURPOSE: str  # what belongs there, as the model is told

    def plan(self, case: Case) -> Plan | None:
        """The edits that file the lesson there, or None where it is better off as a project rule."""


HOMES: dict[Destination, Home] = {
    "project-rule": project,
    "personal-rule": personal,
    "skill-update": skills,
    "new-skill": procedure,
    "memory-note": notes,
    "checkpoint": checkpoint,
    "harness-artefact": tooling,
    "setting": setting,
}
