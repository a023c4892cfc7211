"""The parts of a tool call that can teach something: review comments, a failure's cause, written text."""

import json
import re

from retro.core.records.session import Event
from retro.sessions.moments.failures import CAUSE, WRAPPING

# The commands of `gh` and `glab`, and the names of MCP tools, that fetch what reviewers wrote.
FETCHES_REVIEW = re.compile(
    r"\bgh\s+pr\s+view\b[^|;&\n]*(?:comments|reviews|\s-c\b)"
    r"|\bglab\s+mr\s+(?:view\b[^|;&\n]*(?:comments|\s-c\b)|note\s+list)"
    r"|\b(?:gh|glab)\s+api\b[^|;&\n]*/(?:comments|reviews|notes|discussions)\b"
    r"|\breviewThreads\b"
    r"|(?:get|list)_\w*(?:comments|reviews|discussions|threads)\b"
)
POSTS = re.compile(r"(?:-X|--method)[ =]?(?:POST|PATCH|PUT|DELETE)|\sbody=|\bmutation\b")
# Outputs are often cut, or passed through `jq`, so they are searched and not parsed.
COMMENT_BODY = re.compile(r'"body"\s*:\s*("(?:[^"\\]|\\.)*")')
HIDDEN_MARKUP = re.compile(r"<!--.*?-->|<details>.*?</details>|!\[[^\]]*\]\([^)]*\)", re.DOTALL)
WRITTEN_KEYS = ("new_string", "newText", "newString", "new_str", "content", "input", "patch")
MOST_COMMENTS = 20
MOST_CAUSE_LINES = 8
SHORT_OUTPUT = 200


def review_comments(call: Event) -> list[str]:
    """The comments that a call fetched from a pull request, if it did."""
    if call.outcome != "ok" or call.action not in ("shell", "mcp"):
        return []
    asked = call.command or f"{call.tool} {(call.input or {}).get('method', '')}"
    if not FETCHES_REVIEW.search(asked) or POSTS.search(asked):
        return []
    bodies = [_decode(literal) for literal in COMMENT_BODY.findall(call.text)] or [call.text]
    comments = (HIDDEN_MARKUP.sub("", body).strip() for body in bodies)
    return [comment for comment in dict.fromkeys(comments) if len(comment.split()) > 1][:MOST_COMMENTS]


def _decode(literal: str) -> str:
    try:
        return str(json.loads(literal, strict=False))
    except ValueError:
        return literal[1:-1]


def explaining_lines(output: str) -> str:
    """Of a failure's output, each line that reports an error with the line after it, and the last line."""
    text = WRAPPING.sub("", output).strip()
    if len(text) <= SHORT_OUTPUT:
        return text
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    reports = [number for number, line in enumerate(lines) if CAUSE.search(line)]
    if not reports:
        return "\n".join(lines[-MOST_CAUSE_LINES:])
    wanted = sorted({*reports, *(number + 1 for number in reports)})[:MOST_CAUSE_LINES]
    kept = [lines[number] for number in wanted if number < len(lines)]
    return "\n".join(dict.fromkeys([*kept, lines[-1]]))


def written_text(edit: Event) -> str:
    """The lines that an edit added."""
    given = edit.input or {}
    new = next((given[key] for key in WRITTEN_KEYS if isinstance(given.get(key), str)), "")
    old = set(str(given.get("old_string", "")).splitlines())
    return "\n".join(line for line in new.splitlines() if line not in old)
