"""With no model: the check for a rule that is stated outright, as a ban or as "X before Y".

Any other rule gets its check from a model or from the person.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.shell import Command, commands
from retro.memory.checks.bans import NEGATION, REASON, Ban, ban_in, is_conditional, masked, negated_clause
from retro.memory.checks.check import Check, Kind, matches

WasRun = Callable[[Command], bool]

ABOUT_MESSAGES = re.compile(r"commit (?:message|subject|bod)|trailers?\b|\bin commits?\b", re.I)
ABOUT_NAMING = re.compile(r"\b(?:prefix|suffix|extension|nam(?:e|es|ed|ing)|e\.g|ex\.|for example)", re.I)
REQUIRED_FILE = re.compile(
    r"""(?:always\s)?(?:keep|have|include|commit|ship|(?:never|do\snot|don't)\s(?:delete|remove))\s
        (?:an?\s|the\s)?`(?P<kept>[\w./-]+)`(?:\sfile)?
        (?:\s(?:in|at)\sthe\s(?:repo\w*|root|project)[\w\s]*)?\.?
      | `(?P<needed>[\w./-]+)`\smust\s(?:always\s)?exist.*""",
    re.I | re.X,
)
STEP_BEFORE = re.compile(
    r"""(?:always\s)?run\s`(?P<first>[^`]+)`\sbefore\s(?:(?:you|each|every|any|a|running)\s)*
        (?:`(?P<then>[^`]+)`|(?:git\s)?(?P<step>commit|push)(?:ing|ting|es|s)?)[.!]?""",
    re.I | re.X,
)
FILE_NAME = re.compile(r"/|\.(?:md|json|ya?ml|toml|lock|txt|py|[jt]sx?|go|rs|env|sh)$|^\.\w+$")
ANY_LINE = r"^\s*\S"
CREDIT_LINES = {
    r"co-?[ -]?author": r"(?i)^\s*co-authored-by:",
    r"generated[ -](?:with|by)\W+(?:claude|codex|gemini|ai\b|line|foot)": r"(?i)^\W*generated (?:with|by) ",
}
# Words that are code only in their place in a statement, and that place.
KEYWORDS = {
    "any": r"[:<]\s*any\b|\bas any\b",
    "var": r"(?:^|[;(])\s*var \w",
    "const": r"(?:^|[;(])\s*const \w",
    "debugger": r"^\s*debugger\b",
    "goto": r"\bgoto \w+;",
    "==": r"(?<![=!])==(?!=)",
}
COMMON_PROGRAMS = frozenset(
    """apt apt-get black brew bun bundle cargo composer conda curl deno docker docker-compose dotnet eslint
    flake8 gem gh git go gradle helm isort jest kubectl make mvn node npm npx pip pip3 pipenv pnpm poetry
    prettier pylint pytest python python3 rm rsync ruff sed sudo terraform tox tsc uv wget yarn""".split()  # noqa: SIM905
)


class Subject(NamedTuple):
    kind: Kind
    text: str
    paths: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()


def derive(lesson: Lesson, was_run: WasRun) -> Check | None:
    """`was_run` tells a command from a name in code, by whether past sessions ran it."""
    found = _subject(lesson, was_run)
    if found is None:
        return None
    kind, subject, paths, requires = found
    if lesson.folder and kind in ("command", "before"):
        return None  # such a check holds for the whole repository
    if lesson.folder and kind == "added-lines" and not paths:
        paths = (f"{lesson.folder.rstrip('/')}/*",)
    return Check(lesson.id, lesson.lesson, kind, subject, paths, requires)


def _subject(lesson: Lesson, was_run: WasRun) -> Subject | None:
    text = lesson.lesson.replace("’", "'").replace("**", "")
    text = re.sub(r"^Prefer (`[^`]+`) over ", r"Use \1, not ", text)
    ordered = _ordered(lesson, text)
    if ordered or is_conditional(text):
        return ordered
    if file := REQUIRED_FILE.fullmatch(text):
        return Subject("file-exists", file["kept"] or file["needed"])
    for wording, pattern in CREDIT_LINES.items():
        if re.search(wording, f"{negated_clause(text)} {lesson.avoid}", re.I):
            return Subject("commit-message", pattern)
    ban = ban_in(text) or _supplied(lesson, text)
    return _enforcing(ban, lesson, was_run) if ban else None


def _ordered(lesson: Lesson, text: str) -> Subject | None:
    said = STEP_BEFORE.fullmatch(REASON.split(text)[0].rstrip(", "))
    if said:
        first, then = said["first"], said["then"] or f"git {said['step'].lower()}"
    elif "before" in text.lower():
        return None  # the sentence says more, which may narrow it
    else:
        first, then = lesson.prefer, lesson.before
    steps, guarded = commands(first), commands(then)
    if not steps or len(guarded) != 1 or any(step.after not in ("", "&&") for step in steps):
        return None
    if any(matches(guarded[0], step) for step in steps):
        return None
    return Subject("before", then, requires=(first,))


def _enforcing(ban: Ban, lesson: Lesson, was_run: WasRun) -> Subject | None:
    prose = masked(lesson.lesson)
    if ban.quoted and ABOUT_MESSAGES.search(prose):
        return Subject("commit-message", "(?i)" + "|".join(map(_whole, ban.names)))
    if ban.verb.startswith("commit") and all(map(FILE_NAME.search, ban.names)):
        in_any_folder = (glob for name in ban.names for glob in (name, f"*/{name}"))
        return Subject("added-lines", ANY_LINE, tuple(in_any_folder))
    banned = _as_commands(ban, was_run)
    if any(_stops_the_advice(command, lesson, ban) for command in banned):
        return None
    if banned:
        return Subject("command", "\n".join(map(_typed, banned)))
    return Subject("added-lines", _in_code(ban.names)) if _is_about_code(ban, prose) else None


def _supplied(lesson: Lesson, text: str) -> Ban | None:
    """The extractor's name for the mistake, where the sentence has no English negation to go by."""
    if not lesson.avoid or NEGATION.search(masked(text)):
        return None
    return Ban((lesson.avoid,), f"`{lesson.avoid}`" in text, verb="", has_purpose=False)


def _as_commands(ban: Ban, was_run: WasRun) -> list[Command]:
    """Names that are listed together are of one sort, so one sure command vouches for the others."""
    named = [command for name in ban.names for command in _parsed(name, ban.verb)]
    said_to_run = ban.quoted and ban.verb.startswith(("run", "execut"))
    for command in named:
        has_flags = any(word.startswith("-") for word in command.words[1:])
        if command.program in COMMON_PROGRAMS or has_flags or said_to_run or was_run(command):
            return named
    return []


def _parsed(name: str, verb: str) -> list[Command]:
    if name.startswith("--") and verb.startswith(("commit", "push")):
        name = f"git {'push' if verb.startswith('push') else 'commit'} {name}"
    elif name == "--no-verify":
        name = "git --no-verify"  # with any subcommand
    parsed = commands(name)
    return parsed if len(parsed) == 1 and not re.search(r"[(){}<>|]|\.\.\.|^-", name) else []


def _stops_the_advice(forbidden: Command, lesson: Lesson, ban: Ban) -> bool:
    """A check that stops the recommended command too would leave the agent no way on."""
    spans = re.findall(r"`([^`]+)`", lesson.lesson.replace(negated_clause(lesson.lesson), ""))
    advised = [name for name in (lesson.prefer, *spans) if name not in (lesson.avoid, *ban.names)]
    return any(matches(forbidden, command) for name in advised for command in commands(name))


def _is_about_code(ban: Ban, prose: str) -> bool:
    if not ban.quoted or ban.has_purpose or ABOUT_NAMING.search(prose):
        return False
    return all(name in KEYWORDS or (len(name) > 2 and not FILE_NAME.search(name)) for name in ban.names)


def _typed(command: Command) -> str:
    return shlex.join((*command.prefix, *command.words))


def _in_code(names: Sequence[str]) -> str:
    return "|".join(map(_use_of, names))


def _use_of(name: str) -> str:
    if name in KEYWORDS:
        return KEYWORDS[name]
    if name.isalpha() and name.islower():
        # A plain word is also English, so it counts only where it is called or imported.
        return rf"(?<![\w.]){name}\(|\b(?:import|from|require\()\s*['\"]?{name}\b"
    return _whole(re.sub(r"\((?:\.\.\.)?\)$", "(", name))


def _whole(name: str) -> str:
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (name[0], name[-1]))
    return start + re.escape(name) + end
