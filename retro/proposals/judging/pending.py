"""What the base's memory lacks but a lesson may repeat: proposals, rejections and unmerged rules."""

from collections.abc import Iterable, Iterator, Sequence

from retro.core.git.history import merge_base
from retro.core.git.refs import list_refs
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Proposal
from retro.core.records.rule import Origin, Rule
from retro.core.workspace import Workspace
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.proposals import ledger
from retro.proposals.ledger.records import REJECTED, read_records, record_path, records_at
from retro.proposals.ledger.store import UNWRITTEN
from retro.proposals.ledger.survey import Survey

ORIGINS: dict[str, Origin] = {"open": "proposal", "rejected": "rejection", "undone": "rejection"}
ANOTHER_BRANCH = "another branch"


def rules_in_scope(ws: Workspace) -> list[Rule]:
    """Memory as it is in the work tree, and what is pending."""
    known = ledger.load(ws) if ws.repo.commit_of("HEAD") else []
    return [*load_memory(ws).rules, *pending_rules(ws, known)]


def pending_rules(ws: Workspace, known: Iterable[Proposal]) -> list[Rule]:
    """Each as a rule whose `section` names the branch that holds it, if any."""
    known = [lesson for lesson in known if lesson.status not in UNWRITTEN]
    rules = [
        as_pending(ws, lesson, ORIGINS[lesson.status], lesson.branch)
        for lesson in known
        if lesson.status in ORIGINS
    ]
    rules += (as_pending(ws, lesson, branch=ANOTHER_BRANCH) for lesson in accepted_elsewhere(ws, known))
    ids = {lesson.id for lesson in known}
    return rules + [rule for rule in _teammates(ws) if rule.lesson_id not in ids]


def accepted_elsewhere(ws: Workspace, known: Sequence[Proposal]) -> list[Proposal]:
    """Those on their way to the base: on a branch that is not checked out, or not pulled yet."""
    accepted = [
        lesson for lesson in known if lesson.status == "accepted" and lesson.repo == str(ws.repo.root)
    ]
    if not accepted:
        return []
    survey = Survey(ws)
    here = {name for commit in survey.targets(ws.base) for name in survey.records(commit)}
    return [lesson for lesson in accepted if lesson.id not in here]


def as_pending(ws: Workspace, lesson: Lesson, origin: Origin = "proposal", branch: str | None = None) -> Rule:
    path = record_path(ws.config, REJECTED + lesson.id if origin == "rejection" else lesson.id)
    scope = lesson.project if ws.config.memory_repo else lesson.folder
    return Rule(
        lesson.lesson,
        path,
        1,
        1,
        section=(branch,) if branch else (),
        scope=(scope,) if scope else (),
        origin=origin,
        lesson_id=lesson.id,
    )


def is_pending(rule: Rule) -> bool:
    return rule.origin in ORIGINS.values()


def unmerged_rules(ws: Workspace, base: Memory) -> list[Rule]:
    """Rules that this checkout adds to the base's: on its branch, or not committed yet."""
    added = _without(load_memory(ws).rules, base)
    # A rule that the base has dropped since this branch left it is not on its way there.
    fork = merge_base(ws.repo, ws.base, "HEAD") if added else None
    return _without(added, load_memory(ws, fork)) if fork else added


def _without(rules: Iterable[Rule], memory: Memory) -> list[Rule]:
    texts = {rule.text for rule in memory.rules}
    return [rule for rule in rules if rule.text not in texts]


def _teammates(ws: Workspace) -> Iterator[Rule]:
    """Records on fetched `retro/*` branches and remote default branches that the base does not have."""
    repo, config = ws.repo, ws.config
    patterns = ("refs/remotes/*/retro/*", f"refs/remotes/*/{ws.base}")
    for ref in (found.name for found in list_refs(repo, *patterns)):
        if not (fork := merge_base(repo, ws.base, ref)):
            continue
        shared = records_at(repo, config, fork)
        added = {name: blob for name, blob in records_at(repo, config, ref).items() if name not in shared}
        for name, lesson in read_records(repo, config, added).items():
            origin: Origin = "rejection" if name.startswith(REJECTED) else "proposal"
            yield as_pending(ws, lesson, origin, ref.removeprefix("refs/remotes/"))
