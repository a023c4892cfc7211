"""Push proposals, and open one request for them in each repository. Nothing is ever merged."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from retro.errors import Exit, RetroError
from retro.forge.kinds import Forge
from retro.forge.locate import forge_of
from retro.guard.own import Hit, check_own, check_range
from retro.model.lesson import Lesson
from retro.pipeline.overlap import repeat_notes
from retro.pipeline.pending import pending_rules
from retro.proposals import ledger
from retro.proposals.records import REJECTED
from retro.proposals.recovery import exclusive
from retro.proposals.write import rebuild_on
from retro.team.remote import Remote, open_remote
from retro.team.sent import Sent, note_sent, read_sent
from retro.team.wording import request_draft
from retro.workspace import Workspace


class Publication(NamedTuple):
    repo: str
    lessons: Sequence[Lesson]
    branch: str = ""
    url: str = ""
    skipped: str = ""  # why nothing was pushed
    hits: Sequence[Hit] = ()


def publish(
    ws: Workspace, lessons: Sequence[Lesson], agree: Callable[[str], bool], with_request: bool
) -> Iterator[Publication]:
    """`agree` is asked once for each repository that is private or not this one."""
    for lesson in lessons:
        if lesson.status != "open":
            hint = "Only open proposals can be published; `retro list` shows them."
            raise RetroError(f"{lesson.id} is {lesson.status}", hint, Exit.USAGE)
    for home, group in ledger.by_keeper(ws, lessons):
        home.repo.require_ready()
        forge = forge_of(home) if with_request else None
        private = bool(forge and forge.is_private())
        kind = "a private repository" if home is ws else "another repository"
        if (private or home is not ws) and not agree(f"Push to {kind}, from {home.repo.root}?"):
            yield Publication(str(home.repo.root), group, skipped="You said no.")
            continue
        with exclusive(home):
            yield from _Publisher(home, open_remote(home), forge).publish(group)


@dataclass
class _Publisher:
    ws: Workspace
    remote: Remote
    forge: Forge | None
    sent: dict[str, Sent] = field(default_factory=dict)

    def publish(self, lessons: Sequence[Lesson]) -> Iterator[Publication]:
        self.sent = read_sent(self.ws.repo)
        reasons = self.settled_there(lessons)
        yield from (self.skip([lesson], reasons[lesson.id]) for lesson in lessons if lesson.id in reasons)
        for branch, group in self.batches([lesson for lesson in lessons if lesson.id not in reasons]).items():
            yield self.send(branch, group)

    def skip(self, lessons: Sequence[Lesson], reason: str) -> Publication:
        return Publication(str(self.ws.repo.root), lessons, skipped=reason)

    def is_own(self, branch: str) -> bool:
        return branch in self.sent and self.remote.tip(branch) in (None, *self.sent[branch].commits)

    def settled_there(self, lessons: Sequence[Lesson]) -> dict[str, str]:
        """By id, why a lesson needs no request: it, or a rewording, is there already."""
        name, merged = self.remote.name, self.remote.records(self.remote.default)
        reasons = {
            x: f"Already proposed on {name}/{at}"
            for x, at in self.remote.proposed().items()
            if not self.is_own(at)
        }
        reasons |= {
            x.removeprefix(REJECTED): "The team has rejected it." for x in merged if x.startswith(REJECTED)
        }
        reasons |= dict.fromkeys(merged, f"Already merged into {name}/{self.remote.default}")
        published = {x for sent in self.sent.values() for x in sent.lessons}
        ours = published | {lesson.id for lesson in lessons}
        theirs = [rule for rule in pending_rules(self.ws, []) if rule.lesson_id not in ours]
        return (
            repeat_notes(
                self.ws, [x for x in lessons if x.id not in reasons and x.id not in published], theirs
            )
            | reasons
        )

    def batches(self, lessons: Sequence[Lesson]) -> dict[str, list[Lesson]]:
        """A lesson that was published before stays with its branch, and with the others on it."""
        still_open = {lesson.id: lesson for lesson in ledger.load(self.ws) if lesson.status == "open"}
        batches, rest = {}, {lesson.id: lesson for lesson in lessons}
        for branch, sent in self.sent.items():
            if self.is_own(branch) and rest.keys() & set(sent.lessons):
                batches[branch] = [still_open[name] for name in sent.lessons if name in still_open]
                rest = {name: lesson for name, lesson in rest.items() if name not in sent.lessons}
        return batches | ({_branch_for(list(rest)): list(rest.values())} if rest else {})

    def send(self, branch: str, lessons: list[Lesson]) -> Publication:
        ws, base = self.ws, self.remote.tip(self.remote.default) or self.remote.default
        draft = request_draft(lessons, ws.config.commit.conventional)
        commit = rebuild_on(ws, lessons, base)
        done = Publication(str(ws.repo.root), lessons, branch)
        if hits := [*check_own(ws, {"request": draft.text}), *check_range(ws, f"{base}..{commit}")]:
            return done._replace(branch="", skipped="The guard blocked it.", hits=hits)
        if commit == base:
            return self.skip(lessons, f"{self.remote.name}/{self.remote.default} has it already.")
        if not self.push(branch, commit, lessons):
            return self.skip(lessons, f"Already proposed on {self.remote.name}/{branch}")
        if self.forge is None:
            return done
        url = next((request.url for request in self.forge.requests(branch) if request.state == "open"), None)
        url = url or self.forge.open_request(branch, self.remote.default, *draft)
        note_sent(ws.repo, branch, self.sent[branch]._replace(url=url))
        return done._replace(url=url)

    def push(self, branch: str, commit: str, lessons: Sequence[Lesson]) -> bool:
        """False where a teammate got there first."""
        repo, there = self.ws.repo, self.remote.tip(branch)
        if there and not self.is_own(branch):
            return False
        if there and repo.git("rev-parse", f"{there}^{{tree}}") == repo.git(
            "rev-parse", f"{commit}^{{tree}}"
        ):
            return True
        # Noted first, so that a push whose answer is lost is still known as retro's own.
        old = self.sent.get(branch, Sent([], []))
        self.sent[branch] = Sent([lesson.id for lesson in lessons], [*old.commits, commit], old.url)
        note_sent(repo, branch, self.sent[branch])
        try:
            self.remote.push(commit, branch, there or "")
        except RetroError:
            self.remote.fetch()
            if self.remote.tip(branch) == there:
                raise
            return self.is_own(branch)
        return True


def _branch_for(names: Sequence[str]) -> str:
    """The same lessons give the same name in any clone, so two pushes of them meet."""
    digest = hashlib.sha256(" ".join(sorted(names)).encode()).hexdigest()[:8]
    return f"retro/{names[0]}" if len(names) == 1 else f"retro/{len(names)}-lessons-{digest}"
