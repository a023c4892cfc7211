"""Builds a session from what a reader finds: pairs each call with its result, and marks rewound prompts."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec.structs import astuple

from retro.core.records.session import (
    OWN_SESSION_MARK,
    Action,
    Event,
    EventKind,
    Outcome,
    Session,
    SessionRef,
)
from retro.sessions import own_words, tools
from retro.sessions.log import Log

# The `carrier` of a call that the person had to approve: how long it ran is then unknown.
APPROVED = "approved"
# The `tool` of the event that stands for a hook which stopped a turn or a prompt.
HOOK_TOOL = "(hook)"
# A call that seems to have taken longer was waiting for the person, or for a sleeping machine.
LONGEST_UNTIMED_SECONDS = 3600
# A longer prompt to a one-shot command was not typed: a script or another agent composed it.
LONGEST_COMMAND_LINE_PROMPT = 1000
# What the "Create PR" button of Conductor, and of the wrappers modelled on it, sends to any agent.
BUTTON_PROMPTS = ("The user likes the state of the code",)
SET_ASIDE = REWOUND, SCRIPT, WRAPPER = "rewound", "script", "wrapper"  # carriers


class Draft(msgspec.Struct, gc=False):
    """An event that can still change. Its fields are `Event`'s, in the same order."""

    kind: EventKind
    line: int
    record: str = ""
    time: float | None = None
    text: str = ""
    carrier: str = ""
    tool: str = ""
    action: Action = ""
    command: str = ""
    path: str = ""
    input: Mapping[str, Any] | None = None
    outcome: Outcome = "ok"
    result_line: int = 0
    seconds: float = 0.0
    tokens: int = 0
    whole: str = ""


class Recorder:
    def __init__(self, ref: SessionRef, output_limit: int | None = None) -> None:
        """With an `output_limit`, a longer output keeps only its start and its end."""
        self.ref, self.output_limit = ref, output_limit
        self.titles: list[str] = []  # the first is shown; any of them names the session
        self.branch = ""
        self.mode: Literal["interactive", "headless"] = "interactive"
        self.logs_memory = False
        self.own = False
        self.one_shot = False  # started as `claude -p` or `codex exec` is
        self.calls: dict[str, Draft] = {}
        self.last_reply: Draft | None = None
        self._drafts: list[Draft] = []
        self.line, self._record = 0, ""
        self._time: float | None = None
        self._last_result = 0.0

    def at(self, line: int, record: str | None, time: float | None) -> None:
        """Name the record that the next events come from."""
        self.line, self._record, self._time = line, record or "", time

    def add(self, kind: EventKind, text: str = "") -> Draft:
        self._drafts.append(draft := Draft(kind, self.line, self._record, self._time, text))
        return draft

    def withdraw(self, draft: Draft) -> None:
        """Leave an event out of the session, as when a better copy of it follows."""
        draft.line = 0

    def human(self, text: str, carrier: str = "prompt") -> Draft | None:
        """Words in the person's place. In a subagent's log they are the parent agent's."""
        text = text.strip()
        self.own |= OWN_SESSION_MARK in text and OWN_SESSION_MARK in text.partition("\n")[0]
        if not text or self.ref.parent:
            return None
        if self.one_shot and len(text) > LONGEST_COMMAND_LINE_PROMPT:
            return self.set_aside(text, SCRIPT)
        said = own_words.without_pastes(own_words.without_wrappers(text))
        if not said or said.startswith(BUTTON_PROMPTS):
            return self.set_aside(text, WRAPPER)
        draft = self.add("human", said)
        draft.carrier, draft.whole = carrier, "" if said == text else text
        return draft

    def set_aside(self, text: str, why: str = WRAPPER) -> Draft:
        """Text that was sent in the person's name, and that a program wrote."""
        draft = self.add("human", text)
        draft.carrier = why
        return draft

    def rewind(self, first_line: int, end_line: int) -> None:
        """The person took back what they said from the first line up to the end one."""
        for draft in reversed(self._drafts):
            if 0 < draft.line < first_line:
                break
            if draft.kind == "human" and draft.line < end_line:
                draft.carrier = REWOUND

    def plan(self, text: str) -> None:
        """A plan that the agent wrote earlier, and that its client hands over as a prompt."""
        self.add("assistant", text.strip()).carrier = "plan"

    def assistant(self, text: str | None) -> None:
        if text and not text.isspace():
            self.last_reply = self.add("assistant", text)

    def loaded(self, path: str, text: str) -> None:
        self.add("loaded", text).path = path

    def skill(self, name: str, path: str = "") -> None:
        """A skill was loaded. A log may say so twice in a row, the second time with its file."""
        last = self._drafts[-1] if self._drafts else None
        if last is None or last.kind != "skill" or last.tool.rpartition(":")[2] != name:
            last = self.add("skill")
            last.tool = name
        last.path = path

    def hook_block(self, reason: str) -> None:
        """A hook stopped something other than a call."""
        draft = self.add("call", reason)
        draft.tool, draft.action, draft.outcome, draft.result_line = HOOK_TOOL, "other", "hook", self.line

    def call(self, key: str | None, tool: str | None, arguments: Mapping[str, Any]) -> Draft:
        """A call; one whose `key` is known already is the same call again."""
        if key and (known := self.calls.get(key)):
            return known
        self.last_reply = draft = self.add("call")
        draft.tool, draft.outcome, draft.input = tool or "?", "unknown", tools.shallow(arguments)
        draft.action = tools.action_of(draft.tool)
        draft.command, draft.path = tools.target_of(draft.action, arguments)
        if key:
            self.calls[key] = draft
        return draft

    def called(self, key: str | None) -> Draft:
        """The call that a result answers. Where it came before what was read, a stand-in with no `tool`."""
        if key and (known := self.calls.get(key)):
            return known
        draft = self.add("call")
        draft.action = "other"
        return draft

    def approved(self, call: Draft) -> None:
        """The person has just answered a request to run it, so its run time starts here."""
        call.carrier = APPROVED
        self._last_result = max(self._last_result, self._time or 0)

    def result(self, call: Draft, text: str, outcome: Outcome, seconds: float | None = None) -> None:
        """`seconds` is the run time where the log gives it; else it is worked out from the records."""
        if self.output_limit and len(text) > self.output_limit:
            text = f"{text[: self.output_limit // 2]}\n…\n{text[-self.output_limit // 2 :]}"
        call.text, call.outcome, call.result_line = text, outcome, self.line
        elapsed = self._elapsed(call)
        if call.action in ("ask", "plan") or outcome not in ("ok", "error", "interrupted"):
            return
        call.seconds = elapsed if seconds is None or not 0 <= seconds < 1e6 else seconds
        if call.action == "skill" and outcome == "ok" and call.input:
            self.skill(str(call.input.get("skill") or call.input.get("name") or ""))

    def charge(self, tokens: float) -> None:
        """Charge new tokens (not those read from a cache) to the agent's last words or call."""
        if self.last_reply and 0 < tokens < 1e9:
            self.last_reply.tokens += int(tokens)

    def session(self, log: Log) -> Session:
        recorded = [Event(*astuple(draft)) for draft in self._drafts if draft.line]
        events = tuple(event for event in recorded if event.carrier not in SET_ASIDE)
        times = [event.time for event in events if event.time]
        return Session(
            self.ref,
            events,
            title=next(filter(None, self.titles), ""),
            mode="subagent" if self.ref.parent else self.mode,
            branch=self.branch,
            started=min(times, default=None),
            ended=max(*times, self._last_result) if times else None,
            last_line=log.last_line,
            logs_memory=self.logs_memory,
            own=self.own,
            unread=log.unread(),
            set_aside=tuple(event for event in recorded if event.carrier in SET_ASIDE),
        )

    def _elapsed(self, call: Draft) -> float:
        if not self._time or not call.time:
            return 0.0
        # Calls asked for together take turns, so one starts no sooner than the last one ended.
        elapsed = self._time - max(call.time, self._last_result)
        self._last_result = self._time
        return elapsed if 0 < elapsed <= LONGEST_UNTIMED_SECONDS else 0.0


class Rewinds:
    """Finds rewound prompts in a log whose records form a tree.

    A rewind leaves the old records in the file, and hangs the next prompt on an earlier one.
    """

    def __init__(self, out: Recorder) -> None:
        self._out = out
        self._prompt_above: dict[str, int] = {}  # by record: the line of the nearest prompt at or above it
        self._live: list[int] = [0]  # the lines of the prompts on the newest branch

    def knows(self, record: str | None) -> bool:
        return record in self._prompt_above

    def follow(self, record: str | None, parent: str | None) -> None:
        """A record whose parent is unknown, as after a compaction, goes on from the newest prompt."""
        if record:
            self._prompt_above[record] = self._prompt_above.get(parent or "", self._live[-1])

    def prompt(self, record: str | None, line: int) -> None:
        """The record that was last followed is a prompt."""
        if not record:
            return
        above = self._prompt_above[record]
        # Where it is not on the newest branch, two windows are writing one log, and nothing was rewound.
        if above != self._live[-1] and above in self._live:
            kept = self._live.index(above) + 1
            self._out.rewind(self._live[kept], line)
            del self._live[kept:]
        self._live.append(line)
        self._prompt_above[record] = line
