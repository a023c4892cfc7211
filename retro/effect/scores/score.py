"""What is known of one rule, how a check's trials or a model's marks fill that in, and what follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from retro.core.records.rule import Rule
from retro.core.records.session import Evidence
from retro.effect.scores.sheets import Sheet, rule_key
from retro.extract.traces.replay import SESSION_KINDS, YEAR_2000, Replay, Trial
from retro.memory.checks.check import Check
from retro.sessions.times import utc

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
    named_by_check: bool = False  # another committed check guards a command that it names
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
    def check_to_propose(self) -> Check | None:
        """A personal rule's check would put it into the team's repository."""
        return self.check if self.advice == "enforce" and self.rule.origin != "personal" else None

    @property
    def advice(self) -> Advice:
        if self.broken >= max(FEWEST_BREACHES, TOLERATED_SHARE * self.mattered) and not self.enforced:
            return "enforce"
        if self.moves:
            return "move"
        if self.mattered < FEWEST_MATTERED and self.counted < FEWEST_TO_CALL_RARE:
            return "too little evidence"
        return "leave"


def count_by_check(score: Score, check: Check, replay: Replay, loaded: Mapping[str, int]) -> None:
    """`loaded` has each session that loaded the rule, with the line from which it did."""
    score.source = "check"
    trials = replay.trials(check)
    if check.kind in SESSION_KINDS:
        score.counted = len(loaded)
        trials = [trial for trial in trials if _follows_loading(trial, loaded)]
    else:
        trials = [trial for trial in trials if trial.time > (score.since or 0)]
        score.unit, score.counted = "commits", len(trials)
    for trial in trials:
        name = trial.session or trial.commit
        # What a hook stopped did no harm, and needs no second check.
        broken = trial.stopped and not trial.blocked
        if broken and trial.session and not score.verdicts.get(name):
            time = utc(trial.time) if trial.time > YEAR_2000 else None
            score.breaches.append(Evidence(trial.log, trial.line, time=time))
        score.verdicts[name] = score.verdicts.get(name, False) or broken


def _follows_loading(trial: Trial, loaded: Mapping[str, int]) -> bool:
    if trial.session not in loaded:
        return False
    return trial.log != trial.session or not trial.line or trial.line >= loaded[trial.session]


def count_by_marks(score: Score, sheets: Sequence[Sheet]) -> None:
    """`sheets` are those of the sessions that loaded the rule, oldest first."""
    key = rule_key(score.rule)
    records = set()
    for sheet in sheets:
        if key not in sheet.read_to:
            continue
        score.source = "model"
        score.counted += 1
        mark = sheet.marks.get(key)
        if mark is None or (mark.record and (mark.record, mark.line) in records):
            continue  # a fork repeats its original's records
        records.add((mark.record, mark.line))
        score.verdicts[sheet.session] = mark.broken
        if mark.broken:
            score.breaches.insert(0, Evidence(sheet.session, mark.line, mark.record))
