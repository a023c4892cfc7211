"""Every lesson that a repository knows, with its status. Light to import: `retro list` needs no more."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import find_repo
from retro.core.records.proposal import JudgedLesson, Proposal
from retro.core.store import LISTING
from retro.core.workspace import Workspace
from retro.extract.merge import other_project_penalty, rank_key
from retro.proposals.ledger import store
from retro.proposals.ledger.recovery import exclusive, tidy_after_kill
from retro.proposals.ledger.store import DECIDED, UNWRITTEN, Entry
from retro.proposals.ledger.survey import PREFIX, Survey
from retro.proposals.ledger.teammates import published_lessons

PENDING = ("open", "reported", "waiting")
STATUSES = (*PENDING, *DECIDED)
MOST_NAMED = 5


def load(ws: Workspace, teammates: bool = False) -> list[Proposal]:
    """The lessons of this repository, those it sent to others, and personal ones; best first.

    What `teammates` have published is there to be decided on, and takes none of the person's own places.
    """
    tidy_after_kill(ws)
    survey = Survey(ws)
    entries = survey.entries()
    every_entry = entries | survey.from_records_only(entries)
    lessons = {name: in_repository(ws, entry.lesson) for name, entry in every_entry.items()}
    for owner in other_repositories(ws):
        for name, entry in Survey(owner).entries().items():
            newer = name not in entries or entry.seen >= entries[name].seen
            if newer and concerns(ws, entry):
                lessons[name] = in_repository(owner, entry.lesson)
    if teammates:
        written = {name for name, lesson in lessons.items() if lesson.status not in UNWRITTEN}
        lessons |= {lesson.id: lesson for lesson in published_lessons(survey, leaving_out=written)}
    return sorted(lessons.values(), key=_rank)


def open_slots(ws: Workspace, lessons: Iterable[Proposal]) -> int:
    """How many more proposals may be open. Those typed with `learn` do not count."""
    taken = sum(lesson.status == "open" and lesson.source != "learn" for lesson in lessons)
    return max(0, ws.config.max_open - taken)


def discarded(ws: Workspace) -> list[Proposal]:
    """The lessons that wait to open again, because the branch that they were accepted on is gone."""
    entries = Survey(ws).entries().values()
    return [entry.lesson for entry in entries if entry.discarded and entry.lesson.status == "waiting"]


def in_repository(ws: Workspace, lesson: Proposal) -> Proposal:
    """A stored path is not trusted to be current: the repository may have been moved or copied."""
    return lesson if lesson.status in UNWRITTEN else replace(lesson, repo=str(ws.repo.root))


def concerns(ws: Workspace, entry: Entry) -> bool:
    return entry.origin == str(ws.repo.common_dir) or entry.lesson.destination == "personal-rule"


def _rank(lesson: Proposal) -> tuple[float, ...]:
    return (
        STATUSES.index(lesson.status),
        bool(lesson.teammate),
        other_project_penalty(lesson),
        *rank_key(lesson),
    )


def other_repositories(ws: Workspace) -> list[Workspace]:
    found = []
    for root in map(Path, store.other_roots(ws.user)):
        try:
            repo = find_repo(root) if root.is_dir() else None
            if repo and repo.root == root and repo.common_dir != ws.repo.common_dir:
                found.append(ws.in_repo(repo))
        except RetroError as error:  # one broken repository must not stop retro in all the others
            ws.notify(f"The proposals in {root} are left out: {error}")
    return found


def repository_of(ws: Workspace, lesson: JudgedLesson) -> Workspace:
    """The workspace of the repository that owns the lesson's files."""
    if not lesson.repo or (ws.checkout and Path(lesson.repo) == ws.checkout.root):
        return ws
    repo = find_repo(Path(lesson.repo)) if Path(lesson.repo).is_dir() else None
    if repo is None:
        hint = f"Restore it, or choose another home with `retro edit {lesson.id} --to DESTINATION`."
        raise RetroError(f"{lesson.repo} is no longer a git repository", hint)
    return ws.in_repo(repo)


def group_by_repository(ws: Workspace, lessons: Iterable[Proposal]) -> list[tuple[Workspace, list[Proposal]]]:
    """Lessons grouped by the ledger that holds them. One that never had a branch stays where it was found."""
    groups: dict[Path, tuple[Workspace, list[Proposal]]] = {}
    for lesson in lessons:
        owner = ws if lesson.status in UNWRITTEN else repository_of(ws, lesson)
        groups.setdefault(owner.repo.common_dir, (owner, []))[1].append(lesson)
    return list(groups.values())


def remember(ws: Workspace, lessons: Iterable[Proposal]) -> None:
    """Store lessons that have no branch. Of one that is open or decided, only the evidence changes."""
    for owner, group in group_by_repository(ws, lessons):
        with exclusive(owner):
            entries = Survey(owner).entries()
            for lesson in group:
                if lesson.id in entries:
                    entries[lesson.id] = _updated(entries[lesson.id], lesson)
                elif lesson.status in UNWRITTEN:
                    entries[lesson.id] = Entry(replace(lesson, branch=None))
            store.write(owner.repo, entries)


def _updated(entry: Entry, lesson: Proposal) -> Entry:
    old = entry.lesson
    if old.status in ("open", *DECIDED) or lesson.status not in UNWRITTEN:
        lesson = replace(
            old,
            evidence=lesson.evidence,
            cost=lesson.cost,
            confidence=lesson.confidence,
            severity=lesson.severity,
            elsewhere=lesson.elsewhere,
        )
    seen = entry.seen if set(lesson.evidence) <= set(old.evidence) else time.time()
    return replace(entry, lesson=lesson, seen=seen)


def note_listing(ws: Workspace, lessons: Sequence[Proposal]) -> None:
    """Make the numbers just shown usable in place of ids."""
    listing = {str(number): lesson.id for number, lesson in enumerate(lessons, 1)}
    if ws.checkout and listing != _last_listing(ws):
        LISTING.write(ws.repo, {"value": listing})


def in_listed_order(ws: Workspace, lessons: Sequence[Proposal]) -> list[Proposal]:
    """Those of the last list first, so that a number which the person has just seen stays the same."""
    numbers = {name: int(number) for number, name in _last_listing(ws).items()}
    return sorted(lessons, key=lambda lesson: numbers.get(lesson.id, len(numbers) + 1))


def _last_listing(ws: Workspace) -> dict[str, str]:
    return LISTING.load(ws.repo, "value", dict[str, str]) or {}


def find(
    ws: Workspace, word: str, known: Sequence[Proposal] | None = None, prefer: Sequence[str] = PENDING
) -> Proposal:
    """The lesson that an id, its prefix, its branch or its number in the last list names.

    Where a prefix fits several, those with a status in `prefer` are meant.
    """
    if known is None:
        return require_own(find(ws, word, load(ws, teammates=True), prefer))
    name = _last_listing(ws).get(word) or word.rpartition(PREFIX)[2]
    # A mistyped number must not pick a lesson whose id happens to start with that digit.
    by_prefix = [lesson for lesson in known if name and not name.isdecimal() and lesson.id.startswith(name)]
    likely = [lesson for lesson in by_prefix if lesson.status in prefer]
    matches = [lesson for lesson in known if lesson.id == name] or likely or by_prefix
    if not matches:
        raise RetroError(f"No lesson matches `{word}`", "`retro list` shows numbers and ids.", Exit.USAGE)
    if len(matches) > 1:
        names = ", ".join(lesson.id for lesson in matches[:MOST_NAMED])
        raise RetroError(
            f"`{word}` matches {len(matches)} lessons: {names}", "Type more of the id.", Exit.USAGE
        )
    return matches[0]


def require_own(lesson: Proposal) -> Proposal:
    """A teammate's open proposal can be accepted or rejected, but only they can change it."""
    if lesson.teammate and lesson.status == "open":
        hint = "Accept or reject it, or comment on its request. `retro learn` proposes a wording of your own."
        raise RetroError(f"{lesson.id} is {lesson.teammate.name}'s proposal", hint, Exit.USAGE)
    return lesson


def find_all(ws: Workspace, words: Iterable[str], known: Sequence[Proposal]) -> list[Proposal]:
    return list({lesson.id: lesson for lesson in (find(ws, word, known) for word in words)}.values())


def sharing(lesson: Proposal, known: Iterable[Proposal]) -> list[Proposal]:
    """The lesson, then the others that are accepted with it."""

    def place(member: Proposal) -> tuple[object, ...]:
        return member.repo, member.branch, member.teammate

    others = [other for other in known if other.branch and place(other) == place(lesson)]
    return [lesson, *(other for other in others if other.id != lesson.id)]


def with_companions(lessons: Iterable[Proposal], known: Sequence[Proposal]) -> list[Proposal]:
    found = {}
    for lesson in lessons:
        for member in sharing(lesson, known):
            found[member.id] = member
    return list(found.values())
