"""`retro doctor`: whether git will run the guard here, which logs are seen, and what each agent loads."""

import argparse
import time
from typing import Any

from retro.cli.context import add_json, open_workspace
from retro.cli.setup.doctor import Diagnosis, Logs, diagnose
from retro.cli.terminal import Styled, counted, say, say_json, say_table
from retro.core.errors import Exit
from retro.core.records.session import CHECKPOINT_BRANCH
from retro.memory.who_loads import Loaded

WHEN = {
    "start": "at the start",
    "folder": "in its folder",
    "match": "on matching files",
    "demand": "on demand",
    "manual": "when named",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    found = diagnose(open_workspace(args))
    if args.json:
        say_json(_json(found))
    else:
        _say_guard(found)
        _say_logs(found)
        _say_memory(found)
    return Exit.DONE


def _json(found: Diagnosis) -> dict[str, Any]:
    runs = bool(found.hooks) and all(hook.runs for hook in found.hooks)
    hooks = [hook._asdict() for hook in found.hooks]
    return {
        "guard": {"runs": runs, "hooks": hooks, "index_size": found.index_size},
        "logs": [{**logs._asdict(), "folder": str(logs.folder)} for logs in found.logs],
        "published": found.published,
        "memory": {agent: list(map(_loaded_json, files)) for agent, files in found.memory.items()},
    }


def _loaded_json(loaded: Loaded) -> dict[str, Any]:
    fields = {name: value for name, value in loaded._asdict().items() if name != "file"}
    return {"path": loaded.file.path, **fields}


def _say_guard(found: Diagnosis) -> None:
    if not found.hooks:
        say("This is not a git repository, so there are no hooks or memory files to look at.")
        return
    verdicts = {True: Styled("runs", "green"), False: Styled("does not run", "red")}
    say_table(("Hook", "Guard", "Why"), [(h.name, verdicts[h.runs], h.why) for h in found.hooks], wrap=2)
    if not all(hook.runs for hook in found.hooks):
        say("To have git run it, use `retro guard install`.")


def _say_logs(found: Diagnosis) -> None:
    seen = [logs for logs in found.logs if logs.sessions or logs.subagents]
    say()
    if seen:
        say_table(("Logs of", "Sessions", "Size", "Newest", "Folder"), list(map(_logs_row, seen)))
    if found.published:
        say(f"{counted(found.published, 'session is', 'sessions are')} published on {CHECKPOINT_BRANCH}.")
    if absent := [logs.agent for logs in found.logs if logs not in seen]:
        say(f"No logs of {', '.join(absent)} are on this machine.")
    for problem in (problem for logs in found.logs for problem in logs.unreadable):
        say(Styled("Cannot read ", "red"), problem)
    if found.index_size is None:
        say("The guard has no index yet; its first run builds one.")
    else:
        say(f"The guard's index takes {found.index_size / 1e6:.1f} MB, and catches up at each commit.")


def _logs_row(logs: Logs) -> tuple[str, ...]:
    subagents = f" and {counted(logs.subagents, 'subagent')}" if logs.subagents else ""
    newest = time.strftime("%Y-%m-%d %H:%M", time.localtime(logs.newest))
    return logs.agent, f"{logs.sessions}{subagents}", f"{logs.size / 1e6:.1f} MB", newest, str(logs.folder)


def _say_memory(found: Diagnosis) -> None:
    rows = []
    for agent, files in found.memory.items():
        rows += [(agent, *_loaded_row(loaded)) for loaded in files] or [(agent, "nothing", "", "")]
    if rows:
        say()
        say_table(("Agent", "Loads", "Tokens", "When"), rows, wrap=3)


def _loaded_row(loaded: Loaded) -> tuple[str, str, str]:
    via = f", through {loaded.via}" if loaded.via else ""
    cut = "" if loaded.last_line is None else f"; cut off after line {loaded.last_line} ({loaded.limit})"
    return loaded.file.path, str(loaded.tokens), WHEN[loaded.when] + via + cut
