"""Finds the module of each home. A new home is a name in `Destination`, and a module of that name here."""

from importlib import import_module
from typing import Protocol, cast, get_args

from retro.core.records.lesson import Destination
from retro.proposals.planning.case import Case, Plan


class Home(Protocol):
    PURPOSE: str  # what belongs there, as the model is told

    def plan(self, case: Case) -> Plan | None:
        """The edits that file the lesson there, or None where it is better off as a project rule."""


HOMES: dict[Destination, Home] = {
    name: cast(Home, import_module(f"retro.proposals.homes.{name.replace('-', '_')}"))
    for name in get_args(Destination)
}
