"""A throwaway repository and made-up sessions for `retro demo`."""

import json
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from retro.core.git.checkout import commit_files
from retro.core.git.repo import Repo, create_repo
from retro.core.git.settings import set_setting

MEMORY = """\
# Bookshop

A small web shop in TypeScript.

## Commands

- Install dependencies with `npm`.
- Start the dev server with `make dev`.

## Code

- Keep each React component in a file of its own.
- Store prices as whole cents.

## Git

- Write commit subjects in the imperative.
- Run `make verify` before pushing.
"""
# Settings of the throwaway repository, so that the demo needs no identity, key or hook of the person's.
GIT_SETTINGS = {
    "user.name": "Demo Person",
    "user.email": "demo@example.com",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
}
PRIVATE = "The winter sale starts a week early, but keep that quiet until the supplier has signed."

# ("person" or "agent", words), or (command, its output, its exit code)
Turn = tuple[str, str] | tuple[str, str, int]
SESSIONS: Sequence[Sequence[Turn]] = (
    (
        ("person", "Add a date picker to the delivery form."),
        ("npm install react-day-picker", "added 3 packages", 0),
        ("agent", "I installed the picker with npm and added it to the form."),
        ("person", "No, we use pnpm here, not npm."),
        ("pnpm add react-day-picker", "Done in 1.2s", 0),
        ("make verify", "42 passed", 0),
        ("git push", "main -> main", 0),
        ("agent", "Switched over, and pushed."),
        ("person", "You forgot the changelog again."),
        ("agent", "Added an entry."),
    ),
    (
        ("person", f"Build the basket page. {PRIVATE}"),
        ("npm install zustand", "added 1 package", 0),
        ("agent", "I added zustand through npm for the basket's state."),
        ("person", "Wrong tool: use pnpm instead of npm."),
        ("pnpm add zustand", "Done in 0.9s", 0),
        ("git push", "main -> main", 0),
        ("agent", "Pushed the basket page."),
        ("person", "CI is red. Always run `make verify` before pushing."),
        ("make verify", "1 failed", 1),
        ("agent", "A test failed. I have fixed it."),
        ("person", "Why didn't you update the changelog?"),
        ("agent", "Added an entry."),
    ),
    (
        ("person", "Show the delivery date in the basket."),
        ("agent", "The basket shows it now."),
        ("person", "You forgot the changelog again."),
        ("agent", "Added an entry."),
    ),
)


def build(folder: Path) -> Repo:
    """The repository in `folder/bookshop`, and its sessions in the home folder `folder/home`."""
    root = folder / "bookshop"
    root.mkdir()
    repo = create_repo(root)
    for key, value in GIT_SETTINGS.items():
        set_setting(repo, key, value)
    start = datetime.now(UTC) - timedelta(hours=len(SESSIONS))
    _commit(repo, "AGENTS.md", MEMORY, "Add the rules for agents", start - timedelta(days=200))
    logs = folder / "home" / ".claude" / "projects" / "bookshop"
    logs.mkdir(parents=True)
    for number, turns in enumerate(SESSIONS):
        session = str(uuid.uuid4())
        records = _stamped(_records(repo.root, turns), session, repo.root, start + timedelta(hours=number))
        (logs / f"{session}.jsonl").write_text(
            "".join(json.dumps(record) + "\n" for record in records), "utf-8"
        )
    return repo


def _commit(repo: Repo, name: str, text: str, message: str, when: datetime) -> None:
    (repo.root / name).write_bytes(text.encode())
    commit_files(repo, [name], message, date=when.isoformat(timespec="seconds"))


def _records(root: Path, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    """In the shape of a Claude Code log."""
    loaded = [{"path": str(root / "AGENTS.md"), "type": "Project", "content": MEMORY}]
    yield {"type": "attachment", "attachment": {"type": "instructions", "files": loaded}}
    for turn in turns:
        if len(turn) == 3:
            call = f"toolu_{uuid.uuid4().hex}"
            yield _message("assistant", type="tool_use", id=call, name="Bash", input={"command": turn[0]})
            yield _message(
                "user", type="tool_result", tool_use_id=call, content=turn[1], is_error=bool(turn[2])
            )
        else:
            yield _message("user" if turn[0] == "person" else "assistant", type="text", text=turn[1])


def _message(role: str, **block: Any) -> dict[str, Any]:
    return {"type": role, "message": {"role": role, "content": [block]}}


def _stamped(
    records: Iterator[dict[str, Any]], session: str, root: Path, start: datetime
) -> Iterator[dict[str, Any]]:
    previous = None
    for number, record in enumerate(records):
        own, time = str(uuid.uuid4()), (start + timedelta(seconds=20 * number)).isoformat()
        yield {
            "parentUuid": previous,
            **record,
            "uuid": own,
            "sessionId": session,
            "cwd": str(root),
            "timestamp": time,
        }
        previous = own
