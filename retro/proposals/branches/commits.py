"""Write commits with the person's identity and signing, and move proposal branches."""

from collections.abc import Mapping
from functools import cached_property

from retro.core.errors import RetroError
from retro.core.git import checkout
from retro.core.git.repo import Repo
from retro.core.git.settings import committer, is_enabled
from retro.core.workspace import Workspace
from retro.proposals.branches.branch import ProposalBranch
from retro.proposals.branches.message import lesson_message, signed_off
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.ledger.journal import Note, journal
from retro.proposals.ledger.survey import PREFIX


class Author:
    def __init__(self, ws: Workspace) -> None:
        self.ws = ws

    @cached_property
    def person(self) -> str:
        return committer(self.ws.repo)

    @cached_property
    def signs(self) -> bool:
        return is_enabled(self.ws.repo, "commit.gpgsign")

    def final_message(self, message: str) -> bytes:
        text = signed_off(message, self.person) if self.ws.config.commit.signoff else message
        return text.encode("utf-8", "replace")

    def commit(self, parent: Snapshot, files: Files, message: str, sign: bool) -> Snapshot:
        """`sign` counts only for a person who signs their commits."""
        tree, text = parent.with_files(files), self.final_message(message)
        return parent.at(parent.objects.write_commit(tree, parent.commit, text, sign and self.signs))


def message_of(ws: Workspace, proposal: ProposalBranch) -> str:
    """The messages of commits made by hand are kept, ahead of retro's own."""
    messages = [work.message for work in proposal.hand if work.message.strip()]
    if proposal.editing or not messages:
        messages.append(lesson_message(ws.config, proposal.editing or proposal.lessons))
    return "\n".join(messages)


def move_branches(repo: Repo, old: Mapping[str, str], new: Mapping[str, str | None]) -> None:
    """All move or none, and only from where they were seen. None deletes a branch."""
    if not new:
        return
    if PREFIX.rstrip("/") in old:
        hint = "Rename it, for example with `git branch -m retro retro-work`."
        raise RetroError(f"A branch named `retro` is in the way of the `{PREFIX}*` branches", hint)
    with journal(repo, Note(str(repo.root))) as running:
        code, said = checkout.move_branches(running.run, old, new, "retro: lay out proposals")
    if code:
        raise RetroError(f"git could not move the proposal branches: {said}", "Mend that, then try again.")
