"""With no model: the check for a rule that is stated outright.

A check knows no circumstances, so the whole sentence must have one of the forms below. "Never run `x`"
has; "Never run `x` on main" has not, and gets its check from a model or from the person.
"""

import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

from retro.core.markdown import CODE_SPAN
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.core.shell import Command, commands
from retro.core.text import split_words
from retro.memory.checks.check import Check, Kind, matches

WasRun = Callable[[Command], bool]

NAME = r"`[^`]+`"
NAMES = rf"{NAME}(?:(?:,?\s(?:or|and|nor)\s|,\s|\s?/\s?){NAME})*"
BARE_COMMAND = r"(?-i:[a-z][\w-]*(?:\s(?!here|directly)[a-z]+)?(?:\s--?\w[\w-]*)*)"
NEVER = r"(?:in\sthe\s\S+\sskill,\s)?(?:never|do\snot|don't|avoid|(?:add\s)?no)"
HERE = r"(?:,?\s(?:here|in\sthis\s(?:repo|repository|project)))?"
REASON = r"(?:,?\s(?:because|since)\s.+|(?:[;:]|\s?[-–—]+)\s?(?:it|they)\s.+)?[.!]?"
FORMS = {
    "before": rf"""(?:always\s)?run\s(?P<first>{NAME})\sbefore\s(?:(?:you|each|every|any|a|running)\s)*
        (?:(?P<then>{NAME})|(?:git\s)?(?P<step>commit|push)(?:ing|ting|es|s)?)""",
    "file": rf"(?:never\s(?:delete|remove)\s(?P<kept>{NAME})|(?P<needed>{NAME})\smust\s(?:always\s)?exist)",
    "credit": rf"""{NEVER}\s(?:(?:add|include|put|use)\s)?(?:an?\s)?[`"]?co-?author[\w:-]*[`"]?
        (?:\s(?:line|trailer)s?)?(?:\s(?:to|in)\s(?:a\s)?commits?(?:\smessages?)?)?""",
    "swap": rf"""(?:always\s)?(?:use|run|prefer)\s(?P<advised>{NAME}|{BARE_COMMAND}),?
        \s(?:not|never|instead\sof|rather\sthan|over)\s(?P<names>{NAMES}|{BARE_COMMAND})""",
    "ban": rf"""{NEVER}\s(?:(?P<verb>use|run|call|import|leave|put|commit|push)\s(?:with\s)?)?
        (?P<names>{NAMES}|force[-\s]push|(?(verb){BARE_COMMAND}|(?!)))(?:\swith\s(?P<program>{NAME}))?
        (?:\sdirectly|(?P<code>\scalls|\sin\s(?:the\s|library\s)?code)
          |(?P<message>\sin\s(?:a\s)?commit\smessages?))?
        (?:(?:[;,.]|\s?[-–—]+)\s?use\s(?P<advised>{NAME})(?:\sinstead)?)?""",
}
SHORTEST_OTHER_RULE = 17  # letters beside the two names; "X statt Y verwenden" leaves no room for a condition
FILE_NAME = re.compile(r"/|^\.\w+$|\.(?:md|json|ya?ml|toml|lock|txt|py|[jt]sx?|go|rs|env|sh)$")
ANY_LINE = r"^\s*\S"
CREDIT_LINE = r"(?i)^\s*co-authored-by:"
# Those with a stock lint rule. Each is code only at its place in a statement.
KEYWORDS = {"var": r"(?:^|[;(])\s*var \w", "debugger": r"^\s*debugger\b", "==": r"(?<![=!])==(?!=)"}
# These are known as commands before any session has run them.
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
    if found is None or (lesson.folder and found.kind in ("command", "before")):
        return None  # such a check would hold for the whole repository
    if lesson.folder and found.kind == "added-lines" and not found.paths:
        found = found._replace(paths=(f"{lesson.folder.rstrip('/')}/*",))
    return Check(lesson.id, lesson.lesson, *found)


def stands_alone(rule: Rule) -> bool:
    """Whether a rule of memory means just what it says. A lead-in, a folder or a skill may narrow it."""
    return rule.origin != "skill" and rule.kind in ("item", "sentence") and not (rule.lead_in or rule.scope)


def _subject(lesson: Lesson, was_run: WasRun) -> Subject | None:
    text = lesson.lesson.replace("’", "'").replace("**", "")
    form, parts = _form_of(text)
    if form == "before":
        return _before(parts["first"], parts.get("then") or f"git {parts['step'].lower()}")
    if form == "file":
        return Subject("file-exists", (parts.get("kept") or parts["needed"]).strip("`"))
    if form == "credit":
        return Subject("commit-message", CREDIT_LINE)
    if form:
        return _ban(parts, was_run)
    if _is_foreign_swap(lesson):
        return _ban({"names": lesson.avoid, "advised": lesson.prefer}, was_run)
    return None


def _form_of(text: str) -> tuple[str, dict[str, str]]:
    """The form's name, and those of its parts that the sentence has."""
    for form, pattern in FORMS.items():
        said = re.fullmatch(pattern + HERE + REASON, text, re.IGNORECASE | re.VERBOSE)
        if said:
            return form, {name: part for name, part in said.groupdict().items() if part}
    return "", {}


def _is_foreign_swap(lesson: Lesson) -> bool:
    """Whether it is "Use X, not Y" and no more, in another language that the extractor reads."""
    words = split_words(lesson.lesson.replace(lesson.prefer, "").replace(lesson.avoid, ""))
    is_short = len("".join(words)) < SHORTEST_OTHER_RULE
    return bool(lesson.avoid and lesson.prefer) and is_short and "use" not in words


def _before(first: str, then: str) -> Subject | None:
    first, then = first.strip("`"), then.strip("`")
    steps, guarded = commands(first), commands(then)
    if not steps or len(guarded) != 1 or any(step.after not in ("", "&&") for step in steps):
        return None
    if any(matches(guarded[0], step) for step in steps):
        return None
    return Subject("before", then, requires=(first,))


def _ban(parts: dict[str, str], was_run: WasRun) -> Subject | None:
    quoted, verb = CODE_SPAN.findall(parts["names"]), parts.get("verb", "").lower()
    if "message" in parts:
        return Subject("commit-message", "(?i)" + "|".join(map(_whole, quoted))) if quoted else None
    if verb == "commit" and quoted and all(map(FILE_NAME.search, quoted)):
        return Subject(
            "added-lines", ANY_LINE, tuple(glob for name in quoted for glob in (name, f"*/{name}"))
        )
    program = f"git {verb}" if verb in ("commit", "push") else parts.get("program", "").strip("`")
    names = quoted or [parts["names"]]
    if program and not all(name.startswith("-") for name in names):
        return None
    is_code = "code" in parts or verb in ("call", "import", "leave")
    banned = [] if is_code else _as_commands(names, program, bool(quoted) and verb == "run", was_run)
    if banned:
        advised = commands(parts.get("advised", "").strip("`"))
        if any(matches(command, other) for command in banned for other in advised):
            return None  # the agent would have no way on
        return Subject("command", "\n".join(shlex.join((*each.prefix, *each.words)) for each in banned))
    patterns = [_in_code(name, is_code) for name in quoted]
    return Subject("added-lines", "|".join(patterns)) if patterns and all(patterns) else None


def _as_commands(names: list[str], program: str, said_to_run: bool, was_run: WasRun) -> list[Command]:
    """Names that are listed together are of one sort, so one sure command vouches for the others."""
    named = []
    for name in names:
        script = f"{program} {name}".strip()
        if script.lower().replace("-", " ") == "force push":
            script = "git push --force"
        elif script == "--no-verify":
            script = "git --no-verify"  # with any subcommand
        parsed = commands(script)
        if len(parsed) == 1 and not re.search(r"[(){}<>|]|\.\.\.|^-", script):
            named += parsed
    for command in named:
        has_flags = any(word.startswith("-") for word in command.words[1:])
        if command.program in COMMON_PROGRAMS or has_flags or said_to_run or was_run(command):
            return named
    return []


def _in_code(name: str, said_to_be_code: bool) -> str:
    """The pattern that finds a name in code. Empty where it may be no code."""
    if name in KEYWORDS:
        return KEYWORDS[name]
    if FILE_NAME.search(name) or not (
        said_to_be_code or re.fullmatch(r"\w+[._][\w.]+|[\w.]+(?:\(\)|!)", name)
    ):
        return ""
    if name.isalpha() and name.islower():
        # A plain word is also English, so it counts only where it is called or imported.
        return rf"(?<![\w.]){name}\(|\b(?:import|from|require\()\s*['\"]?{name}\b"
    return _whole(re.sub(r"\((?:\.\.\.)?\)$", "(", name))


def _whole(name: str) -> str:
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (name[0], name[-1]))
    return start + re.escape(name) + end
