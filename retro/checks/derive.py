"""The check that would enforce a lesson, where its sentence forbids one definite thing."""

import re
import shlex
from collections.abc import Callable

from retro.checks.check import Check, Kind, matches
from retro.model.lesson import Lesson
from retro.shell import Command, commands

NEGATION = re.compile(
    r"\b(?:never|do not|don't|must not|avoid|stop|no|not|instead of|rather than)\b", re.IGNORECASE
)
# A check cannot tell whether the person was asked, so such a rule would stop allowed work too.
CONDITION = re.compile(
    r"\b(?:unless|without|until|except|only|if|before|after|first|while|forget|skip|omit"
    r"|when(?! committing| you commit))\b",
    re.IGNORECASE,
)
ABOUT_MESSAGES = re.compile(r"commit (?:message|subject|bod)|trailers?\b|\bin commits?\b", re.IGNORECASE)
ABOUT_RUNNING = re.compile(r"\b(?:run|running|execute|invoke|command)\b", re.IGNORECASE)
REQUIRED_FILE = re.compile(
    r"(?:keep|have|include|commit|ship|(?:never|not) (?:delete|remove))s? "
    r"(?:an? |the )?`([\w./-]+)`(?: file)?"
    r"(?: (?:in|at) the (?:repo\w*|root|project)[\w ]*)?\.?$"
    r"|`([\w./-]+)` must (?:always )?exist",
    re.IGNORECASE,
)
CREDIT_LINES = {
    r"co-?[ -]?author": r"(?i)^\s*co-authored-by:",
    r"generated[ -](?:with|by)": r"(?i)^\W*generated (?:with|by) ",
}
COMMON_PROGRAMS = frozenset(
    """apt apt-get black brew bun bundle cargo composer conda curl deno docker docker-compose dotnet eslint
    flake8 gem gh git go gradle helm isort jest kubectl make mvn node npm npx pip pip3 pipenv pnpm poetry
    prettier pylint pytest python python3 rm rsync ruff sed sudo terraform tox tsc uv wget yarn""".split()  # noqa: SIM905
)


def derive(lesson: Lesson, was_run: Callable[[Command], bool]) -> Check | None:
    """`was_run` tells a command from a name in code, by whether past sessions ran it."""
    found = _subject(lesson, was_run)
    if found is None:
        return None
    kind, subject = found
    # A command check holds for the whole repository, so it cannot stand for one folder's rule.
    if kind == "command" and lesson.folder:
        return None
    paths = (f"{lesson.folder.rstrip('/')}/*",) if lesson.folder and kind == "added-lines" else ()
    return Check(lesson.id, lesson.lesson, kind, subject, paths)


def _subject(lesson: Lesson, was_run: Callable[[Command], bool]) -> tuple[Kind, str] | None:
    text = lesson.lesson.replace("’", "'")
    prose = re.sub(r"`[^`]*`", "", text)
    negation = NEGATION.search(re.sub(r"`[^`]*`", lambda span: "_" * len(span[0]), text))
    against = re.split(r"[;:,]\s|\.\s", text[negation.end() :])[0] if negation else ""
    if CONDITION.search(prose):
        return None
    if (file := REQUIRED_FILE.search(text)) and (not negation or file.start() <= negation.start()):
        return "file-exists", file[1] or file[2]
    for wording, pattern in CREDIT_LINES.items():
        if re.search(wording, f"{against} {lesson.avoid}", re.IGNORECASE):
            return "commit-message", pattern
    name = _forbidden_name(lesson, against)
    if not name:
        return None
    if ABOUT_MESSAGES.search(prose):
        return "commit-message", f"(?i){_whole(name)}"
    if command := _as_command(name, against, bool(ABOUT_RUNNING.search(prose)), was_run):
        # A check that stops the recommended command too would leave the agent no way on.
        return (
            None
            if any(matches(command, right) for right in commands(lesson.prefer))
            else ("command", _typed(command))
        )
    return ("added-lines", _in_code(name)) if f"`{name}`" in text and not _is_path(name) else None


def _forbidden_name(lesson: Lesson, against: str) -> str:
    spans = re.findall(r"`([^`]+)`", against)
    if len(spans) == 2 and spans[0].startswith("-") != spans[1].startswith("-"):
        return " ".join(sorted(spans, key=lambda span: span.startswith("-")))  # "`--force` with `git push`"
    bare = [word for word in re.findall(r"[\w-]+", against)[:3] if word in COMMON_PROGRAMS]
    rest = against[against.index(bare[0]) :].strip(" .") if bare else ""
    plain = rest if re.fullmatch(r"[\w-]+(?: [a-z]+)?(?: -[\w-]+)+|[\w-]+", rest) else ""
    return lesson.avoid or (spans[0] if spans else plain)


def _as_command(
    name: str, against: str, said_to_run: bool, was_run: Callable[[Command], bool]
) -> Command | None:
    if name.startswith("--") and (action := re.search(r"\b(commit|push)", against.replace(name, ""))):
        name = f"git {action[1]} {name}"
    parsed = commands(name)
    if len(parsed) != 1 or re.search(r"[(){}<>|]|^-", name):
        return None
    command = parsed[0]
    flagged = any(word.startswith("-") for word in command.words[1:])
    return (
        command if command.program in COMMON_PROGRAMS or flagged or said_to_run or was_run(command) else None
    )


def _typed(command: Command) -> str:
    return shlex.join((*command.prefix, *command.words))


def _is_path(name: str) -> bool:
    return "/" in name or bool(re.search(r"\.(?:md|json|ya?ml|toml|lock|txt|py|[jt]sx?|go|rs|env)$", name))


def _in_code(name: str) -> str:
    """A plain lower-case word is also English, so it counts only where it is called or imported."""
    if name.isalpha() and name.islower():
        return rf"(?<![\w.]){name}\(|\b(?:import|from|require\()\s*['\"]?{name}\b"
    return _whole(name.removesuffix(")") if name.endswith("()") else name)


def _whole(name: str) -> str:
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (name[0], name[-1]))
    return start + re.escape(name) + end
