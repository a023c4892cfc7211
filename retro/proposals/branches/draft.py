"""Work out, in memory, the files that each proposal of a batch leaves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from retro.core.config.schema import Config
from retro.core.errors import RetroError
from retro.core.lessons import render_record
from retro.core.records.proposal import Edit, Proposal
from retro.proposals.branches.branch import ProposalBranch
from retro.proposals.branches.snapshot import (
    MAX_FILE_BYTES,
    PLAIN_MODES,
    File,
    Files,
    Snapshot,
    read_without_anchors,
)
from retro.proposals.editing.adding import title_for
from retro.proposals.editing.applying import Reviser
from retro.proposals.editing.document import Document, Hunk, Misfit, differences, is_markdown, transplant
from retro.proposals.editing.placement import Collision, NoRoom, Wish, place
from retro.proposals.ledger.records import REJECTED, record_path


class Unfit(Exception):
    """A lesson whose change cannot be made on this commit."""

    def __init__(self, lesson: Proposal, reason: str) -> None:
        super().__init__(lesson.id, reason)
        self.lesson = lesson
        self.reason = reason


class Draft(NamedTuple):
    shared: Files  # what the batch's shared parent commit changes; empty where it needs none
    files: dict[str, Files]  # by branch, on top of that


class _Claim(NamedTuple):
    """What one proposal wants of one file."""

    proposal: ProposalBranch
    edits: list[tuple[Proposal, list[Edit]]]
    by_hand: list[tuple[File | None, File | None]]

    @property
    def all_edits(self) -> list[Edit]:
        return [edit for _, edits in self.edits for edit in edits]

    def first(self, action: str) -> Edit | None:
        return next((edit for edit in self.all_edits if edit.action == action), None)


@contextmanager
def _misfit_as_unfit(lesson: Proposal, path: str) -> Iterator[None]:
    try:
        yield
    except Misfit as problem:
        raise Unfit(lesson, f"{path}: {problem}") from None


def paths_of(base: Snapshot, proposal: ProposalBranch) -> set[str]:
    """The files that it may change, its records aside."""
    paths = {path for work in proposal.hand for path in work.after}
    for edit in (edit for lesson in proposal.editing for edit in lesson.edits):
        try:
            paths.add(base.resolve(edit.path))
        except Misfit:
            paths.add(edit.path)
    return paths


def draft(
    base: Snapshot, config: Config, proposals: Sequence[ProposalBranch], staying: Sequence[Files] = ()
) -> Draft:
    """`staying` is what each branch that does not move makes of the base's files."""
    result = Draft({}, {proposal.branch: records(base, config, proposal) for proposal in proposals})
    for path, claims in _claims(base, proposals).items():
        old = base.file(path)
        others = [files[path] for files in staying if files.get(path, old) != old]
        shared, versions = _FileDraft(path, old, claims, others).build()
        if len(claims) == 1:
            shared = old
        elif shared != old:
            result.shared[path] = shared
        for branch, version in versions.items():
            if version != shared:
                result.files[branch][path] = version
    return result


def records(base: Snapshot, config: Config, proposal: ProposalBranch) -> Files:
    files: Files = {}
    for lesson in proposal.editing:
        files |= record_at(base, record_path(config, lesson.id), lesson)
        if base.file(rejection := record_path(config, REJECTED + lesson.id)):
            files[rejection] = None
    return files


def record_at(base: Snapshot, path: str, lesson: Proposal) -> Files:
    try:
        usable = base.resolve(path) == path
    except Misfit:
        usable = False
    if not usable:
        hint = "Name another folder as `lessons_dir` in .retro.yaml."
        raise RetroError(f"{path} cannot be written: a link or a file is in its way", hint)
    return {path: File(render_record(lesson).encode("utf-8", "replace"))}


def _claims(base: Snapshot, proposals: Sequence[ProposalBranch]) -> dict[str, list[_Claim]]:
    found: dict[str, dict[str, _Claim]] = {}

    def claim(path: str, proposal: ProposalBranch) -> _Claim:
        return found.setdefault(path, {}).setdefault(proposal.branch, _Claim(proposal, [], []))

    for proposal in proposals:
        for work in proposal.hand:
            for path, after in work.after.items():
                claim(path, proposal).by_hand.append((work.before[path], after))
        for lesson in proposal.editing:
            for path, edits in _edits_by_file(base, lesson).items():
                if proposal.start and (moved := base.at(proposal.start).moved_in(base, path)):
                    raise Unfit(lesson, f"{path}: it is now {moved}")
                claim(path, proposal).edits.append((lesson, edits))
    return {path: list(claims.values()) for path, claims in found.items()}


def _edits_by_file(base: Snapshot, lesson: Proposal) -> dict[str, list[Edit]]:
    found: dict[str, list[Edit]] = {}
    for edit in lesson.edits:
        with _misfit_as_unfit(lesson, edit.path):
            found.setdefault(base.resolve(edit.path), []).append(edit)
    return found


class _FileDraft:
    def __init__(self, path: str, old: File | None, claims: list[_Claim], others: list[File | None]) -> None:
        self.path = path
        self.old = old
        self.claims = claims
        self.others = others
        self.lesson = claims[0].proposal.lessons[0]

    def build(self) -> tuple[File | None, Mapping[str, File | None]]:
        """The shared version of the file, and each branch's."""
        whole = [self.whole_file(claim) for claim in self.claims]
        if any(whole):
            return self.old, self.without_merging(whole)
        if self.others and (self.old is None or None in self.others):
            raise NoRoom(self.claims[0].proposal.branch)
        with _misfit_as_unfit(self.lesson, self.path):
            document = self.starting_text()
            taken = [hunk for other in self.others if other for hunk in self.taken_by(other, document)]
        wishes = {claim.proposal.branch: self.wish(claim, document) for claim in self.claims}
        placed = place(document, wishes, taken, is_markdown(self.path))
        versions = {claim.proposal.branch: self.version(claim, placed.versions) for claim in self.claims}
        return self.as_file(placed.shared), versions

    def whole_file(self, claim: _Claim) -> list[File | None]:
        """The one version of the file, where the claim is not a change of lines. Else an empty list."""
        if claim.first("delete"):
            return [None]
        is_only_change = len(self.claims) == len(claim.by_hand) == 1 and not claim.edits
        for before, after in claim.by_hand:
            is_binary = any(file and b"\0" in file.content for file in (before, after))
            is_new = is_only_change and before is None and self.old is None
            is_plain = after is not None and after.mode in PLAIN_MODES and not is_binary
            if not is_plain or (is_new and not is_markdown(self.path)):
                if self.old not in (before, after):
                    raise Unfit(claim.proposal.lessons[0], f"{self.path}: it was changed again since")
                return [after]
        return []

    def without_merging(self, whole: list[list[File | None]]) -> dict[str, File | None]:
        branches = [claim.proposal.branch for claim in self.claims]
        for branch, version in zip(branches, whole, strict=True):
            if version != whole[0]:
                raise Collision(branches[0], branch)
        return dict.fromkeys(branches, whole[0][0])

    def starting_text(self) -> Document:
        """The text that all claims start from. Where no branch stays, no anchor is in use any more."""
        if self.old is None:
            return self.new_document()
        if len(self.old.content) > MAX_FILE_BYTES:
            raise Misfit(f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        return Document.read(self.old.content) if self.others else read_without_anchors(self.path, self.old)

    def new_document(self) -> Document:
        created = [claim.first("create") for claim in self.claims]
        for claim, edit in zip(self.claims, created, strict=True):
            if edit != created[0]:
                raise Collision(self.claims[0].proposal.branch, claim.proposal.branch)
        if created[0]:
            return Document.read(created[0].text.encode("utf-8", "surrogateescape"))
        added = next(filter(None, (claim.first("add") for claim in self.claims)), None)
        return Document().with_text(title_for(self.path, added.section) if added else "")

    def taken_by(self, other: File, document: Document) -> list[Hunk]:
        return differences(document.lines, Document.read(other.content).lines)

    def wish(self, claim: _Claim, document: Document) -> Wish:
        reviser = Reviser(document)
        for before, after in claim.by_hand:
            with _misfit_as_unfit(claim.proposal.lessons[0], self.path):
                hunks = transplant(
                    read_without_anchors(self.path, before),
                    read_without_anchors(self.path, after),
                    reviser.document,
                )
                reviser.document = reviser.document.changed(hunks)
        for lesson, edits in claim.edits:
            with _misfit_as_unfit(lesson, self.path):
                self.require_free(lesson, edits)
                reviser.apply(edits, lesson.lesson)
        return Wish(differences(document.lines, reviser.document.lines), reviser.additions, reviser.inserted)

    def require_free(self, lesson: Proposal, edits: list[Edit]) -> None:
        """Refuse to create a file that exists with other content, where that is the lesson's main edit."""
        main = lesson.edits[0]
        only_creates = edits == [main] and main.action == "create"
        if self.old and only_creates and Document.read(self.old.content).text.split() != main.text.split():
            raise Misfit("it exists already, with other content")

    def version(self, claim: _Claim, versions: Mapping[str, Document]) -> File | None:
        document = versions[claim.proposal.branch]
        for before, after in claim.by_hand:
            if after and self.old is None and len(self.claims) == 1:
                theirs = Document.read(after.content)
                document = replace(document, bom=theirs.bom, ends_open=theirs.ends_open)
            if after and after.mode != (before or File(b"")).mode:
                return File(document.content(), after.mode)
        return self.as_file(document)

    def as_file(self, document: Document) -> File | None:
        if self.old:
            return File(document.content(), self.old.mode)
        return File(document.content()) if document.lines or self.claims[0].first("create") else None
