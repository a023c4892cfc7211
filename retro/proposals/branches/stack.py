"""The open proposals of one repository, and bringing their branches in line with the ledger."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from retro.core.errors import RetroError
from retro.core.git.database import Database
from retro.core.git.refs import branches_in_use
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals.branches.branch import ProposalBranch, fingerprint, read_proposal
from retro.proposals.branches.commits import Author, message_of, move_branches, shared_message
from retro.proposals.branches.layout import Batch, Layout, lay_out
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.branches.trial_merge import Trial, trials
from retro.proposals.ledger import store
from retro.proposals.ledger.recovery import exclusive
from retro.proposals.ledger.store import DECIDED, Entry
from retro.proposals.ledger.survey import PREFIX, Survey

RELEASED = "spent"  # in place of a fingerprint: the person decided on this commit, so it may go


@contextmanager
def open_stack(ws: Workspace) -> Iterator["Stack"]:
    """Holds the repository's lock."""
    with exclusive(ws), trials(ws.repo) as trial, closing(Database(ws.repo)) as objects:
        yield Stack(ws, trial, objects)


class Stack:
    def __init__(self, ws: Workspace, trial: Trial, objects: Database) -> None:
        self.ws = ws
        self.objects = objects
        self.trial = trial
        self.author = Author(ws)
        self.refresh()

    def refresh(self) -> None:
        self.survey = Survey(self.ws)
        self.entries = self.survey.entries()
        self.pinned = branches_in_use(self.ws.repo)

    @property
    def lessons(self) -> list[Proposal]:
        return [entry.lesson for entry in self.entries.values()]

    def snapshot(self, revision: str) -> Snapshot:
        commit = self.survey.commit_of(revision)
        if not commit:
            raise RetroError(f"There is no branch `{revision}`", "Name an existing one with --base.")
        return Snapshot(self.objects, commit)

    def save(self) -> None:
        store.write(self.ws.repo, self.entries)

    def on_branch(self, branch: str | None) -> list[Entry]:
        return [entry for entry in self.entries.values() if branch and entry.lesson.branch == branch]

    def proposal_on(self, branch: str) -> ProposalBranch:
        entries = self.on_branch(branch)
        base = self.snapshot(self.survey.base_of(entries[0]))
        proposal = read_proposal(base, entries, branch, self.survey.tips[branch])
        if proposal.branch != branch:  # the lesson that it is named after has left
            return replace(proposal, tip="", start="", current=False)
        return replace(proposal, pinned=branch in self.pinned)

    def release_branch(self, name: str) -> None:
        """Let the lesson's branch be deleted or rebuilt, whatever was changed there by hand."""
        entry = self.entries[name]
        if tip := self.survey.tips.get(entry.lesson.branch or ""):
            self.entries[name] = replace(entry, commits={**entry.commits, tip: RELEASED})

    def rebuild(
        self, new: Sequence[str] = (), to_tip: bool = False, required: Collection[str] = (), sign: bool = True
    ) -> Layout:
        """Lay out the open proposals and the `new` lessons, and move the branches that must move.

        The ledger is written before the branches and after them, so a kill between leaves nothing that
        looks like a person's change or a rejection. Nothing moves if a `required` lesson cannot be built.

        Signing may ask the person to touch a security key, so only new and required lessons are signed.
        `to_tip` rebuilds on the tip of the base, and also signs what an earlier layout left unsigned.
        """
        signed = {*new, *required} if sign else set()
        whole, built = Layout(), list[tuple[ProposalBranch, Snapshot, str]]()
        for base, proposals in self._by_base(new, to_tip):
            layout = self._lay_out(base, proposals)
            _require_built(layout, required)
            for batch in layout.batches:
                for proposal, tip in self._commit(base, batch, signed, to_tip):
                    built.append((proposal, base, tip))
            whole.add(layout)
        for proposal, _, tip in built:
            self._record_planned(proposal, tip)
        self.save()
        in_use = {proposal.branch for proposal in whole.kept} | {proposal.branch for proposal, *_ in built}
        moves: dict[str, str | None] = dict.fromkeys(self._unused_branches(in_use, built))
        moves |= {proposal.branch: tip for proposal, _, tip in built}
        move_branches(self.ws.repo, self.survey.tips, moves)
        for proposal, base, tip in built:
            self._record_moved(proposal, base, tip)
        self.save()
        return whole

    def _lay_out(self, base: Snapshot, proposals: list[ProposalBranch]) -> Layout:
        """Where it can be done, proposals also keep clear of what was accepted on the checked-out branch."""
        head = self.survey.tips.get(self.survey.head, base.commit)
        names = self.survey.records(head).keys() - self.survey.records(base.commit).keys()
        if lessons := tuple(self.entries[name].lesson for name in sorted(names) if name in self.entries):
            ahead = ProposalBranch(lessons, head, pinned=True)
            layout = lay_out(base, self.ws.config, self.trial, [ahead, *proposals])
            if not layout.crowded and not layout.conflicting:
                layout.kept.remove(ahead)
                return layout
        return lay_out(base, self.ws.config, self.trial, proposals)

    def _by_base(self, new: Sequence[str], to_tip: bool) -> Iterator[tuple[Snapshot, list[ProposalBranch]]]:
        branches = dict.fromkeys(lesson.branch for lesson in self.lessons if lesson.branch)
        proposals = [
            *map(self.proposal_on, branches),
            *(ProposalBranch((self.entries[name].lesson,)) for name in new),
        ]
        groups: dict[str, list[ProposalBranch]] = {}
        for proposal in proposals:
            groups.setdefault(self.survey.base_of(self.entries[proposal.lessons[0].id]), []).append(proposal)
        for name, group in groups.items():
            base = self.snapshot(name)
            if to_tip:
                group = [self._marked_if_stale(proposal, base) for proposal in group]
            yield base, group

    def _marked_if_stale(self, proposal: ProposalBranch, base: Snapshot) -> ProposalBranch:
        if proposal.start == base.commit and not self._lacks_signature(proposal):
            return proposal
        return replace(proposal, current=False)

    def _lacks_signature(self, proposal: ProposalBranch) -> bool:
        if not self.author.signs:
            return False
        commits = self.objects.commits_ahead(proposal.tip, proposal.start)
        return not all(self.objects.header(commit).is_signed for commit in commits)

    def _commit(
        self, base: Snapshot, batch: Batch, signed: set[str], sign_all: bool
    ) -> Iterator[tuple[ProposalBranch, str]]:
        parent = base
        if batch.draft.shared:
            parent = self.author.commit(base, batch.draft.shared, shared_message(self.ws.config), sign_all)
        for proposal in batch.proposals:
            files = batch.draft.files[proposal.branch]
            if self._is_built(proposal, parent, files):
                yield proposal, proposal.tip
            else:
                sign = sign_all or not signed.isdisjoint(proposal.names)
                yield proposal, self.author.commit(parent, files, message_of(self.ws, proposal), sign).commit

    def _is_built(self, proposal: ProposalBranch, parent: Snapshot, files: Files) -> bool:
        if not proposal.current:
            return False
        old = self.objects.header(proposal.tip)
        return old.parents == (parent.commit,) and old.tree == parent.with_files(files)

    def _record_planned(self, proposal: ProposalBranch, tip: str) -> None:
        own = {} if proposal.hand else {tip: fingerprint(proposal.lessons)}
        for lesson in proposal.lessons:
            entry = self.entries[lesson.id]
            since = self.survey.targets(self.survey.base_of(entry))
            entry = replace(entry, commits=entry.commits | own, since=since)
            if not entry.lesson.branch:
                entry = entry.becomes("waiting", proposal.branch)
            self.entries[lesson.id] = entry

    def _record_moved(self, proposal: ProposalBranch, base: Snapshot, tip: str) -> None:
        own = {} if proposal.hand else {tip: fingerprint(proposal.lessons)}
        for lesson in proposal.lessons:
            entry = replace(self.entries[lesson.id], commits=own, built_on=base.commit)
            self.entries[lesson.id] = entry.becomes("open", proposal.branch)

    def _unused_branches(
        self, in_use: set[str], built: Sequence[tuple[ProposalBranch, Snapshot, str]]
    ) -> list[str]:
        """Branches that no open lesson needs, and that hold no work of a person's that would be lost."""
        rebuilt = {lesson.id for proposal, *_ in built for lesson in proposal.lessons}
        unused = []
        for name, entry in self.entries.items():
            branch = PREFIX + name
            tip = self.survey.tips.get(branch)
            if tip is None or branch in in_use or branch in self.pinned:
                continue
            if name in rebuilt or tip in entry.commits or self._is_merged(entry, tip):
                unused.append(branch)
        return unused

    def _is_merged(self, entry: Entry, tip: str) -> bool:
        """Whether a merge of the branch would change nothing, as after a merge or a squash."""
        targets = self.survey.targets(self.survey.base_of(entry)) if entry.lesson.status in DECIDED else ()
        for target in map(self.snapshot, targets):
            if fork := target.fork_of(tip):
                paths = target.at(fork).changed_in(target.at(tip))
                ours = target.files(paths)
                if self.trial.merge(target.at(fork).files(paths), ours, target.at(tip).files(paths)) == ours:
                    return True
        return False

    def stuck(self, layout: Layout) -> dict[str, str]:
        """The open lessons that no longer merge and could not be rebuilt, each with cause and next step."""
        found = {}
        for proposal in layout.conflicting:
            name = proposal.names[0]
            reasons = [layout.unfit.get(member) for member in proposal.names]
            if proposal.branch in self.pinned:
                found[name] = "its branch is checked out. Switch to another, then run `retro restack`."
            elif reason := next(filter(None, reasons), None):
                step = "Rebase its branch with git" if proposal.hand else "`retro restack` confronts it again"
                found[name] = f"{reason}. {step}."
            else:
                found[name] = "a checked-out proposal holds its place. Switch, then run `retro restack`."
        return found

    def warn(self, layout: Layout) -> None:
        for name, why in self.stuck(layout).items():
            self.ws.notify(f"{name} no longer merges: {why}")


def _require_built(layout: Layout, required: Collection[str]) -> None:
    for name in required:
        if name in layout.unfit:
            raise RetroError(
                f"{name} cannot be applied: {layout.unfit[name]}", "Choose another --target or --to."
            )
        if name in layout.crowded:
            raise RetroError(
                f"A checked-out proposal holds the place of {name}", "Switch to another branch first."
            )
