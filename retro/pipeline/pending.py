"""Lessons that are not memory but must not be proposed twice: open, rejected, or a teammate's."""

from collections.abc import Iterable, Iterator

from retro.lessons import parse_record
from retro.memory.load import load_memory
from retro.model.lesson import Lesson
from retro.model.rule import Origin, Rule
from retro.proposals import ledger
from retro.workspace import Workspace

ORIGINS: dict[str, Origin] = {"open": "proposal", "rejected": "rejection", "undone": "rejection"}


def rules_in_scope(ws: Workspace) -> list[Rule]:
    """Memory as it is in the work tree, and what is pending."""
    known = ledger.load(ws) if ws.repo.commit_of("HEAD") else []
    return [*load_memory(ws).rules, *pending_rules(ws, known)]


def pending_rules(ws: Workspace, known: Iterable[Lesson]) -> list[Rule]:
    """Each as a rule whose `section` names the branch that holds it, if any."""
    known = [lesson for lesson in known if lesson.status not in ("reported", "waiting")]
    rules = [
        _as_rule(ws, lesson, ORIGINS[lesson.status], lesson.branch)
        for lesson in known
        if lesson.status in ORIGINS
    ]
    ids = {lesson.id for lesson in known}
    return rules + [rule for rule in _teammates(ws) if rule.lesson_id not in ids]


def _as_rule(ws: Workspace, lesson: Lesson, origin: Origin, branch: str | None) -> Rule:
    folder = ws.config.lessons_dir + ("/rejected" if origin == "rejection" else "")
    return Rule(
        lesson.lesson,
        f"{folder}/{lesson.id}.md",
        1,
        1,
        section=(branch,) if branch else (),
        scope=(lesson.folder,) if lesson.folder else (),
        origin=origin,
        lesson_id=lesson.id,
    )


def _teammates(ws: Workspace) -> Iterator[Rule]:
    """Records on fetched `retro/*` branches and remote default branches that the base does not have."""
    patterns = ("refs/remotes/*/retro/*", f"refs/remotes/*/{ws.base}")
    for ref in ws.repo.git("for-each-ref", "--format=%(refname)", *patterns).splitlines():
        added = ("diff", "--name-only", "-z", "--no-renames", "--diff-filter=A", "--end-of-options")
        paths = ws.repo.maybe(*added, f"{ws.base}...{ref}", "--", ws.config.lessons_dir) or ""
        for path in paths.split("\0"):
            if path.endswith(".md") and (lesson := parse_record(ws.repo.raw("show", f"{ref}:{path}"), path)):
                rejected = path.startswith(f"{ws.config.lessons_dir}/rejected/")
                branch = ref.removeprefix("refs/remotes/")
                yield _as_rule(ws, lesson, "rejection" if rejected else "proposal", branch)
