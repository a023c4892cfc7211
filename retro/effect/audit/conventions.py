"""The conventions that a commit can be seen to keep or break, and how a rule states each of them."""

import posixpath
import re
from collections.abc import Callable, Sequence

from retro.core.git.patches import Added, Logged
from retro.memory.checks.bans import NEGATION, masked

Test = Callable[[Logged, Sequence[Added]], bool | None]
"""Whether a commit keeps to a convention; None where it does not apply."""

CONVENTIONAL = re.compile(r'\w+(?:\([^)]*\))?!?: |Revert "|(?:fixup|squash)! ')
LENGTH = re.compile(r"\b(\d{2,3})[ -](?:char|col)")
OPTIONAL = re.compile(r"\b(?:may|optional|if|unless|when|titles?|pr|pull request)\b")
NOT_CODE = re.compile(
    r"comment|docstring|markdown|prose|docs?\b|ya?ml|json|makefile|html|css|shell|sql|commit"
)
LANGUAGES = {
    r"c(?![\w#+])|c\+\+": (".c", ".h", ".cc", ".cpp"),
    r"c#": (".cs",),
    r"go\b": (".go",),
    r"java\b": (".java",),
    r"javascript|js\b": (".js", ".jsx"),
    r"kotlin": (".kt",),
    r"php": (".php",),
    r"python": (".py",),
    r"ruby": (".rb",),
    r"rust": (".rs",),
    r"swift": (".swift",),
    r"typescript|ts\b": (".ts", ".tsx"),
}
# gofmt settles Go's layout, so only a rule that names Go is about it.
ANY_CODE = tuple(ending for endings in LANGUAGES.values() for ending in endings if ending != ".go")
LOCK_FILES = (
    {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"},
    {"poetry": "poetry.lock", "uv": "uv.lock", "pipenv": "Pipfile.lock"},
)


def convention_in(rule: str) -> Test | None:
    text = rule.lower()
    if OPTIONAL.search(masked(text).replace("when committing", "")):
        return None
    asked = NEGATION.split(text)[0]  # "Use tabs, not spaces" asks for tabs
    readers = (_message_form, _line_length, _indentation, _language, _lock_file)
    return next(filter(None, (read(text, asked) for read in readers)), None)


def _message_form(text: str, asked: str) -> Test | None:
    if "conventional commit" in asked:
        return lambda commit, _: bool(CONVENTIONAL.match(commit.message))
    if "commit" in asked and re.search(r"sign[ -]?off|signed-off", asked):
        return lambda commit, _: "\nSigned-off-by:" in commit.message
    if (limit := LENGTH.search(text)) and re.search(r"\bsubjects?\b", text) and "body" not in text:
        return lambda commit, _: len(commit.message.partition("\n")[0]) <= int(limit[1])
    return None


def _line_length(text: str, asked: str) -> Test | None:
    limit, endings = LENGTH.search(text), _files_meant(text)
    if not (limit and endings and re.search(r"\blines?\b", text)):
        return None

    def keeps(commit: Logged, added: Sequence[Added]) -> bool | None:
        return _mostly(
            [len(line.text) <= int(limit[1]) for line in added if line.path.endswith(endings)], 0.95
        )

    return keeps


def _indentation(text: str, asked: str) -> Test | None:
    tabs, spaces = (bool(re.search(rf"\b{word}s?\b", asked)) for word in ("tab", "space"))
    endings = _files_meant(text)
    if "indent" not in text or tabs == spaces or not endings:
        return None

    def keeps(commit: Logged, added: Sequence[Added]) -> bool | None:
        code = (line.text for line in added if line.path.endswith(endings))
        return _mostly([line.startswith("\t") == tabs for line in code if line.startswith(("\t", "  "))])

    return keeps


def _language(text: str, asked: str) -> Test | None:
    if not re.search(r"\b(?:write|new)\b.*\bin typescript\b", asked):
        return None

    def keeps(commit: Logged, added: Sequence[Added]) -> bool | None:
        scripts = (line.path for line in added if line.path.endswith((".js", ".jsx", ".ts", ".tsx")))
        return _mostly([path.endswith((".ts", ".tsx")) for path in scripts if ".config." not in path])

    return keeps


def _lock_file(text: str, asked: str) -> Test | None:
    for rivals in LOCK_FILES:
        # "Use `pnpm`" picks a manager; "use `pnpm test`" does not.
        picked = [name for name in rivals if re.search(rf"\b(?:use|with) `?{name}`?(?![\w-]| \w+`)", asked)]
        if len(picked) == 1:
            return _only(rivals[picked[0]], set(rivals.values()))
    return None


def _only(right: str, known: set[str]) -> Test:
    def keeps(commit: Logged, added: Sequence[Added]) -> bool | None:
        touched = known & {posixpath.basename(line.path) for line in added}
        return touched == {right} if touched else None

    return keeps


def _files_meant(text: str) -> tuple[str, ...]:
    """The endings of the languages that a rule names; none where it is about something else than code."""
    if NOT_CODE.search(text):
        return ()
    named = (endings for name, endings in LANGUAGES.items() if re.search(rf"\b(?:{name})", text))
    return tuple(ending for endings in named for ending in endings) or ANY_CODE


def _mostly(kept: Sequence[bool], share: float = 0.5) -> bool | None:
    return sum(kept) >= share * len(kept) if kept else None
