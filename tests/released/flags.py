"""Every command's arguments. As a script it describes whichever retro is on the path."""

import argparse
import json

from retro.cli.commands import COMMANDS, configure_command


def describe(name, parser):
    """By "command --flag", or "command #N" for a positional: how many values it takes, and which."""
    found, place = {name: {}}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                found |= describe(f"{name} {word}", inner)
            continue
        place += not action.option_strings
        for flag in action.option_strings or [f"#{place}"]:
            found[f"{name} {flag}"] = {"nargs": action.nargs, "choices": list(action.choices or [])}
    return found


def all_flags():
    found = {}
    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        configure_command(name, parser)
        found |= describe(name, parser)
    return found


if __name__ == "__main__":
    print(json.dumps(all_flags()))
