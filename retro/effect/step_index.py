"""Sessions' steps by their program, so that each of many bans reads only the steps that it is about."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from retro.core.markdown import CODE_SPAN
from retro.core.shell import commands
from retro.extract.traces.trace import Trace, disguised
from retro.memory.checks.check import Check


class StepIndex:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)  # of a trace, and of its step
        for number, trace in enumerate(traces):
            for place, step in enumerate(trace.steps):
                for program in (step.program, *step.prefix):
                    self._places[program].append((number, place))

    def traces_for(self, ban: Check) -> list[Trace]:
        """With only the steps that run a program that the ban or its rule names."""
        names = (*ban.commands, *CODE_SPAN.findall(ban.rule))
        programs = {disguised(command).program for name in names for command in commands(name)}
        steps = defaultdict(list)
        for number, place in sorted({found for program in programs for found in self._places[program]}):
            steps[number].append(self.traces[number].steps[place])
        return [replace(self.traces[number], steps=kept) for number, kept in steps.items()]
