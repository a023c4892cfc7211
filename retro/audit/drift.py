"""Recent commits that move away from a stated convention or a decision record."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from retro.audit.finding import Finding, Fix, Subject
from retro.audit.ignored import breaches, checks_for, plain
from retro.audit.recent import Recent
from retro.git.patches import Added, Logged
from retro.memory.conventions import in_scope
from retro.memory.parse import parse_rules
from retro.model.rule import Rule

LATEST = 10  # of the commits to which a convention applies
FEWEST = 3
DECISION_RECORD = re.compile(r"(?:^|/)(?:adrs?|decisions|decision-records)/[^/]+\.md$", re.IGNORECASE)
NOT_IN_FORCE = re.compile(r"status\W{1,12}(?:superseded|deprecated|rejected|proposed|draft)", re.IGNORECASE)
CONVENTIONAL = re.compile(r'\w+(?:\([^)]*\))?!?: |Revert "')
CODE = (
    ".c",
    ".cc",
    ".cpp",
    ".cs",
    ".java",
    ".js",
    ".jsx",
    ".kt",
    ".php",
    ".py",
    ".rb",
    ".rs",
    ".swift",
    ".ts",
    ".tsx",
)
LOCK_FILES = {
    "npm": "package-lock.json",
    "pnpm": "pnpm-lock.yaml",
    "yarn": "yarn.lock",
    "bun": "bun.lock",
    "poetry": "poetry.lock",
    "uv": "uv.lock",
    "pipenv": "Pipfile.lock",
}

Test = Callable[[Logged, Sequence[Added]], bool | None]
"""Whether a commit keeps to a convention; None where it does not apply."""


def drift(subject: Subject, recent: Recent) -> Iterator[Finding]:
    decisions = _decisions(subject)
    for rule in (*(rule for rule in subject.rules if rule.origin != "personal"), *decisions):
        if (test := _test_for(plain(rule))) and (finding := _against(subject, recent, rule, test)):
            yield finding
    for rule, check in checks_for(decisions):
        if (times := breaches(subject, recent, check)) and (
            count := sum(x >= subject.written(rule) for x in times)
        ):
            reason = f"Recent commits go against this decision: {count} since it was written."
            yield Finding("drift", rule, reason, fix=Fix(plain(rule)))


def _decisions(subject: Subject) -> list[Rule]:
    """What records in force say under their Decision heading."""
    texts = {
        path: subject.tree.read(path) or "" for path in subject.tree.blobs if DECISION_RECORD.search(path)
    }
    rules = (
        rule
        for path, text in texts.items()
        if not NOT_IN_FORCE.search(text)
        for rule in parse_rules(text, path)
    )
    return [rule for rule in rules if rule.section and rule.section[-1].lower().startswith("decision")]


def _against(subject: Subject, recent: Recent, rule: Rule, test: Test) -> Finding | None:
    since = subject.written(rule)
    verdicts = (
        test(commit, [line for line in added if in_scope(line.path, rule.scope)])
        for commit, added in recent.patches.items()
        if commit.time >= since
    )
    latest = [verdict for verdict in verdicts if verdict is not None][:LATEST]
    away = latest.count(False)
    if away < FEWEST or 2 * away < len(latest):
        return None
    return Finding(
        "drift", rule, f"{away} of the last {len(latest)} commits that it applies to go against it."
    )


def _test_for(text: str) -> Test | None:
    asked = re.split(r"\b(?:not|never|no|avoid|instead of|rather than)\b|n't", text.lower())[0]
    limit = re.search(r"\b(\d{2,3})[ -](?:char|col)", text)
    if "conventional commit" in asked:
        return lambda commit, _: bool(CONVENTIONAL.match(commit.message))
    if "commit" in asked and re.search(r"sign[ -]?off|signed-off", asked):
        return lambda commit, _: "\nSigned-off-by:" in commit.message
    if limit and re.search(r"\bsubjects?\b", text):
        return lambda commit, _: len(commit.message.partition("\n")[0]) <= int(limit[1])
    if limit and re.search(r"\blines?\b", text) and "commit" not in text.lower():
        return lambda _, added: _mostly([len(line.text) <= int(limit[1]) for line in _code(added)], 0.95)
    if "indent" in text.lower() and ("tab" in asked) != ("space" in asked):
        wanted = "\t" if "tab" in asked else " "
        return lambda _, added: _mostly(
            [x.text[0] == wanted for x in _code(added) if x.text.startswith(("\t", "  "))]
        )
    if re.search(r"\b(?:write|new)\b.*\btypescript\b", asked):
        scripts = (".js", ".jsx", ".ts", ".tsx")
        return lambda _, added: _mostly([".ts" in x.path[-4:] for x in added if x.path.endswith(scripts)])
    return _lock_file_test(asked)


def _lock_file_test(asked: str) -> Test | None:
    managers = [name for name in LOCK_FILES if re.search(rf"\b(?:use|with) `?{name}`?(?![\w-]| \w+`)", asked)]
    if len(managers) != 1:
        return None
    rivals = (
        ("poetry", "uv", "pipenv")
        if managers[0] in ("poetry", "uv", "pipenv")
        else ("npm", "pnpm", "yarn", "bun")
    )
    right, known = LOCK_FILES[managers[0]], {LOCK_FILES[name] for name in rivals}
    return lambda _, added: _mostly(
        [x == right for x in known & {posixpath.basename(line.path) for line in added}], 1
    )


def _code(added: Sequence[Added]) -> list[Added]:
    return [line for line in added if line.path.endswith(CODE)]


def _mostly(kept: Sequence[bool], share: float = 0.5) -> bool | None:
    return sum(kept) >= share * len(kept) if kept else None
