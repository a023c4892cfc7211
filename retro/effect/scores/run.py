"""`retro effect`: find what each session loaded, fit checks, have the other rules marked, and count."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from retro.agents.exchange import Request
from retro.core.errors import RetroError
from retro.core.git.history import blame
from retro.core.lessons import new_id
from retro.core.markdown import CODE_SPAN
from retro.core.records.rule import Rule
from retro.core.records.session import Evidence, SessionRef
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.effect.cost import client_after_cost, counted
from retro.effect.scores.accepted import Effect, measure
from retro.effect.scores.fitting import Fit, Fitter
from retro.effect.scores.marking import Marker
from retro.effect.scores.moves import Move, find_moves
from retro.effect.scores.score import Score, count_by_check, count_by_marks
from retro.effect.scores.sheets import Sheet, load_sheets, rule_key
from retro.effect.step_index import StepIndex
from retro.extract.builtin.outright import typed_lesson
from retro.extract.traces.replay import SESSION_KINDS, Replay
from retro.extract.traces.store import own_sessions, update_traces
from retro.extract.traces.trace import Trace, was_run
from retro.memory.checks.commits import committed_checks
from retro.memory.checks.derive import derive, stands_alone
from retro.memory.checks.files import InvalidCheckError
from retro.memory.files import Memory, MemoryFile
from retro.memory.limits import tokens_in
from retro.memory.load import load_memory
from retro.proposals.enforcing.written_check import validate_check

MOST_COMMITS = 500
MARKED_SHARE = 0.25  # of the sessions that a model read


class Scores(NamedTuple):
    rules: list[Score]  # in the order of the files
    moves: list[Move]
    sessions: int
    unread: int  # sessions that a model could still mark
    marks_enough: bool
    client: str | None


class Measured(NamedTuple):
    memory: Memory
    traces: list[Trace]
    scores: Scores
    effects: list[Effect]


def measure_memory(ws: Workspace, judge: str) -> Measured:
    ws.require_base()
    refs = own_sessions(ws)
    traces = update_traces(ws, refs)
    memory, replay = load_memory(ws, ws.base, personal=False), Replay(ws, traces, MOST_COMMITS)
    scores = _score_rules(ws, memory, replay, refs, judge)
    return Measured(memory, traces, scores, measure(ws, memory, replay))


def _score_rules(
    ws: Workspace, memory: Memory, replay: Replay, refs: Sequence[SessionRef], judge: str
) -> Scores:
    """With no model, what models said in earlier runs still counts."""
    refs = sorted((ref for ref in refs if not ref.parent), key=lambda ref: ref.modified)
    personal = _personal_files(ws, memory)
    sheets = load_sheets(ws, replay.traces, refs, personal)
    scores = _blank_scores(ws, memory, personal)
    loaded = _sessions_loading(scores, sheets)
    in_use = {rule_key(score.rule): score.rule for score in scores if loaded[score.rule] and not score.check}
    fitter, marker = Fitter(ws, list(in_use.values()), refs), Marker(ws, sheets, refs)
    client = _client_for(judge, in_use, fitter, marker)
    if client:
        try:
            fitter.fit(client)
        except RetroError as error:
            ws.notify(f"Not every rule was given a check: {error.message}. {error.hint}")
    for score in scores:
        _fit_check(ws, score, fitter.fits.get(rule_key(score.rule)), replay)
    checked = {rule_key(score.rule) for score in scores if score.check}
    rest = [rule for key, rule in in_use.items() if key not in checked]
    if client:
        _mark(marker, client, [rule for rule in rest if rule_key(rule) in fitter.fits])
    index = StepIndex(replay.traces)
    for score in scores:
        _count(score, loaded[score.rule], replay, index)
        score.breaches = [_located(breach, marker.refs.get(breach.session)) for breach in score.breaches]
    marks_enough = _marks_enough(sheets)
    moves = find_moves(ws, memory, scores) if marks_enough else []
    return Scores(scores, moves, len(sheets), marker.count_unread(rest), marks_enough, client)


def _personal_files(ws: Workspace, shared: Memory) -> list[MemoryFile]:
    """Not the agent's private notes, nor installed skills: the person wrote neither."""
    files = load_memory(ws._replace(notify=lambda message: None), ws.base).files
    own = (file for file in files if file.origin == "personal" and not file.kind.startswith("auto"))
    return [file for file in own if shared.file(file.path) is None]


def _client_for(judge: str, in_use: Mapping[str, Rule], fitter: Fitter, marker: Marker) -> str | None:
    """The cost is that of marking every rule that has no check yet."""
    unchecked = [rule for key, rule in in_use.items() if not fitter.fits.get(key, Fit()).check]

    def requests() -> Iterator[Request]:
        yield from (request for _, request in fitter.prompts)
        yield from marker.requests(unchecked)

    what = (
        f"{counted(len(unchecked), 'rule')} to mark in {counted(marker.count_unread(unchecked), 'session')}"
    )
    return client_after_cost(marker.ws, judge, what, requests())


def _mark(marker: Marker, client: str, rules: Sequence[Rule]) -> None:
    try:
        marker.mark(client, rules)
    except RetroError as error:
        marker.ws.notify(f"Not every session was marked: {error.message}. {error.hint}")
    if marker.dropped:
        marker.ws.notify(f"Marks dropped, since the log does not hold their evidence: {marker.dropped}.")


def _marks_enough(sheets: Sequence[Sheet]) -> bool:
    """A model that marks next to nothing makes every section look unused."""
    read = [sheet for sheet in sheets if sheet.read_to]
    return sum(bool(sheet.marks) for sheet in read) >= MARKED_SHARE * len(read)


def _check_id(rule: Rule) -> str:
    """Of the check that `effect` proposes, and by which it knows that check again."""
    return new_id(f"Check: {rule.text}")


def _blank_scores(ws: Workspace, memory: Memory, personal: Sequence[MemoryFile]) -> list[Score]:
    """A committed check is scored as the rule that it enforces, or by itself where no file states that."""
    committed = committed_checks(memory)
    by_name = {name: check for check in committed.values() for name in (check.id, words_of(check.rule))}
    guarded = {name for check in committed.values() for name in (*check.commands, *check.requires)}
    scores: list[Score] = []
    shared = sorted(memory.files, key=lambda file: (file.kind == "check", not _loads_at_start(file)))
    for file in (*shared, *personal):
        blamed = (
            [] if file.origin == "personal" else blame(ws.repo, file.path, commit_id=memory.revision or "")
        )
        times = [line.time for line in blamed]
        for rule in file.rules:
            stated = by_name.get(_check_id(rule)) or by_name.get(words_of(rule.text))
            check = committed.get(file.path) or stated
            if file.kind == "check" and (check is None or any(score.check is check for score in scores)):
                continue
            tokens = 0 if file.kind == "check" else tokens_in(rule.text)
            since = max(times[rule.line - 1 : rule.end_line], default=None)
            score = Score(rule, tokens, since, _loads_at_start(file), check=check, enforced=bool(check))
            score.named_by_check = not guarded.isdisjoint(CODE_SPAN.findall(rule.text))
            scores.append(score)
    return scores


def _loads_at_start(file: MemoryFile) -> bool:
    return any(load.when == "start" for load in file.loads) and file.kind != "skill"


def _sessions_loading(scores: Sequence[Score], sheets: Sequence[Sheet]) -> Mapping[Rule, list[Sheet]]:
    """A rule that has moved keeps its sessions. A copy in a file that was not loaded gets none."""
    places = {(score.rule.path, rule_key(score.rule)) for score in scores}
    keys = [(score.rule, rule_key(score.rule)) for score in scores]
    loading: list[list[Sheet]] = [[] for _ in scores]
    for sheet in sheets:
        seen = {(path, key) for path, rules in sheet.loaded.items() for key in rules}
        moved = {key for _, key in seen - places} - {key for _, key in seen & places}
        for found, (rule, key) in zip(loading, keys, strict=True):
            # A check is loaded by no agent, and shows what it would have done in any session.
            if (rule.path, key) in seen or key in moved or rule.origin == "check":
                found.append(sheet)
    return {score.rule: found for score, found in zip(scores, loading, strict=True)}


def _fit_check(ws: Workspace, score: Score, fit: Fit | None, replay: Replay) -> None:
    """The model's check, if a model has seen the rule; else the one that `derive` finds."""
    rule = score.rule
    if score.check:
        return
    if fit:
        score.is_safeguard = fit.is_safeguard
        if fit.check:
            with suppress(InvalidCheckError):
                score.check = validate_check(ws, _check_id(rule), fit.sentence or rule.text, fit.check)
                score.leaves_out = fit.check.leaves_out
    elif stands_alone(rule):
        check = derive(typed_lesson(rule.text), lambda command: was_run(command, replay.traces))
        score.check = check._replace(id=_check_id(rule)) if check else None
    if score.check and score.check.kind == "file-exists":
        score.check = None  # it has no history to count
    if score.check and rule.origin == "personal" and score.check.kind not in SESSION_KINDS:
        score.check = None  # the commits are everyone's


def _count(score: Score, sheets: Sequence[Sheet], replay: Replay, index: StepIndex) -> None:
    score.loaded = len(sheets)
    if score.check is None:
        count_by_marks(score, sheets)
        return
    key = rule_key(score.rule)
    starts = {sheet.session: sheet.loaded_from(key) or 0 for sheet in sheets}
    if score.check.kind == "command":
        replay = Replay(replay.ws, index.traces_for(score.check))
    try:
        count_by_check(score, score.check, replay, starts)
    except RetroError as error:
        replay.ws.notify(f"{score.rule.path}:{score.rule.line} was not counted: {error.message}.")
        score.check, score.source = None, ""


def _located(breach: Evidence, ref: SessionRef | None) -> Evidence:
    return replace(breach, path=str(ref.path), agent=ref.agent) if ref else breach
