"""Fill in a rule's score from the trials of its check, or from a model's marks."""

from collections.abc import Mapping, Sequence

from retro.core.records.session import Evidence
from retro.effect.scores.score import Score
from retro.effect.scores.sheets import Sheet, rule_key
from retro.extract.traces.replay import SESSION_KINDS, YEAR_2000, Replay, Trial
from retro.memory.checks.check import Check
from retro.sessions.window import utc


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
        # An attempt that a committed check stopped did no harm.
        is_breach = trial.stopped and not (score.enforced and trial.blocked)
        if is_breach and trial.session and not score.verdicts.get(name):
            time = utc(trial.time) if trial.time > YEAR_2000 else None
            score.breaches.append(Evidence(trial.log, trial.line, time=time))
        score.verdicts[name] = score.verdicts.get(name, False) or is_breach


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
