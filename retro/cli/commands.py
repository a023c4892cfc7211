"""The table of commands. Each is a module here with `configure(parser)` and `run(args)`."""

import argparse
from importlib import import_module

GROUPS = {
    "Start here": {
        "sweep": "learn from recent sessions, and propose branches (the default)",
        "review": "accept, edit or reject each proposal",
        "learn": "propose a rule in your own words",
        "demo": "see it all work in a throwaway repository",
    },
    "Learn": {
        "spotlight": "learn from the moments that bear on one problem",
        "promote": "propose the agent's private notes for shared memory",
    },
    "Decide": {
        "list": "list the proposals",
        "show": "show one proposal and its diff",
        "accept": "merge proposals into the checked-out branch",
        "edit": "change a proposal's wording, tag, target or home",
        "reject": "turn proposals down, and remember it",
        "undo": "take an accepted lesson out again",
        "confirm": "record what checking a hypothesis showed",
        "restack": "rebuild open proposals on the current base",
        "publish": "push proposals, and open one request for them",
        "ticket": "draft and file a ticket for a lesson",
    },
    "Look": {
        "sessions": "list sessions and their counts",
        "moments": "list corrections, errors and other moments",
        "confront": "compare a sentence or a patch with memory",
        "outcome": "follow sessions' commits forward",
        "audit": "find what is stale or contradictory in memory",
        "effect": "see which rules are followed, broken or unused",
    },
    "Guard": {
        "guard": "keep transcript text, identifiers and secrets out of commits",
        "check": "run the guard on drafts",
        "checks": "enforce the repository's checks on a commit",
    },
    "Queue": {
        "hook": "the entry point for agents' hooks",
        "queue": "list the sessions that wait for an extractor",
        "prompt": "write the extractor's prompt for a session",
        "classify": "have a fresh agent answer a prompt",
        "record": "turn a saved reply into proposals",
        "drop": "forget a queued session",
    },
    "Set up": {
        "init": "write a commented config and the folders",
        "doctor": "check the guard, the logs and what each agent loads",
        "completion": "print a shell completion script",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
EVERYDAY = ("review", "learn", "audit", "effect", "guard", "doctor", "demo")
INTRODUCTION = (
    "usage: retro [COMMAND] [options]",
    "",
    "Turn coding agents' mistakes into git branches against their memory files.",
)


def overview() -> str:
    lines = [
        *INTRODUCTION,
        "",
        f"  {'retro':<13} learn from this repository's sessions, and propose branches",
    ]
    lines += [f"  {f'retro {name}':<13} {COMMANDS[name]}" for name in EVERYDAY]
    lines += ["", "`retro help --all` lists every command, and `retro COMMAND --help` its options."]
    return "\n".join([*lines, "New here? Try `retro demo`."])


def all_commands() -> str:
    lines = list(INTRODUCTION)
    for title, group in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<11} {summary}" for name, summary in group.items())]
    return "\n".join([*lines, "", "`retro COMMAND --help` lists its options; `retro --version` the version."])


def configure_command(name: str, parser: argparse.ArgumentParser) -> None:
    summary = COMMANDS[name]
    parser.description = f"{summary[0].upper()}{summary[1:]}."
    import_module(f"retro.cli.{name}").configure(parser)
    parser.add_argument("--config", action="append", default=[], metavar="FILE", help="read this config last")
