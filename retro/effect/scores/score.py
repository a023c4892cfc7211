"""What is known of one rule, and what follows from it."""

from dataclasses import dataclass, field
from typing import Literal

from retro.core.records.rule import Rule
from retro.core.records.session import Evidence
from retro.memory.checks.check import Check

FEWEST_BREACHES = 2
TOLERATED_SHARE = 0.1
FEWEST_MATTERED = 3
FEWEST_TO_CALL_RARE = 20  # sessions
RARE_SHARE = 0.05

Advice = Literal["enforce", "move", "leave", "too little evidence"]


@dataclass
class Score:
    rule: Rule
    tokens: int
    since: int | None  # when git got this wording
    always_loaded: bool
    loaded: int = 0  # sessions
    source: Literal["check", "model", ""] = ""
    unit: Literal["sessions", "commits"] = "sessions"
    counted: int = 0  # those that the check or the model looked at
    verdicts: dict[str, bool] = field(default_factory=dict)  # where it mattered: whether it was broken
    breaches: list[Evidence] = field(default_factory=list)  # newest first
    check: Check | None = None
    leaves_out: str = ""
    enforced: bool = False  # its check is committed
    is_safeguard: bool = False  # one breach would do harm, so it stays however seldom it matters
    moves: bool = False

    @property
    def mattered(self) -> int:
        return len(self.verdicts)

    @property
    def broken(self) -> int:
        return sum(self.verdicts.values())

    @property
    def followed(self) -> int:
        return self.mattered - self.broken

    @property
    def is_rare(self) -> bool:
        """Only a model can tell: a check sees no more than the commands that it names."""
        if self.source != "model" or self.is_safeguard or self.broken:
            return False
        return self.counted >= FEWEST_TO_CALL_RARE and self.mattered <= RARE_SHARE * self.counted

    @property
    def advice(self) -> Advice:
        if self.broken >= max(FEWEST_BREACHES, TOLERATED_SHARE * self.mattered) and not self.enforced:
            return "enforce"
        if self.moves:
            return "move"
        if self.mattered < FEWEST_MATTERED and self.counted < FEWEST_TO_CALL_RARE:
            return "too little evidence"
        return "leave"
