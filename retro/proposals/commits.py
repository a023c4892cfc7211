"""Write commits with the person's identity and signing, and move proposal branches."""

from collections.abc import Mapping
from functools import cached_property

from retro.core.errors import RetroError
from retro.core.git.repo import Repo, run_git
from retro.core.workspace import Workspace
from retro.proposals.journal import Note, journal
from retro.proposals.message import lesson_message, signed_off
from retro.proposals.proposal import Proposal
from retro.proposals.survey import PREFIX
from retro.proposals.trees import Files, Snapshot

REBASE_STATES = ("rebase-merge/head-name", "rebase-apply/head-name")


class Author:
    def __init__(self, ws: Workspace) -> None:
        self.ws = ws

    @cached_property
    def person(self) -> str:
        return self.ws.repo.git("var", "GIT_COMMITTER_IDENT").rpartition(">")[0] + ">"

    @cached_property
    def signs(self) -> bool:
        return self.ws.repo.maybe("config", "--type=bool", "commit.gpgsign") == "true"

    def finished(self, message: str) -> bytes:
        text = signed_off(message, self.person) if self.ws.config.commit.signoff else message
        return text.encode("utf-8", "replace")

    def commit(self, parent: Snapshot, files: Files, message: str) -> Snapshot:
        # commit-tree ignores commit.gpgsign, so signing must be asked for.
        command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *(["-S"] if self.signs else []))
        tree = parent.with_files(files)
        done = run_git(self.ws.repo.root, *command, "-p", parent.commit, tree, stdin=self.finished(message))
        if done.returncode:
            said = done.stderr.decode("utf-8", "replace").strip()
            hint = "Check your signing key" if self.signs else "Mend what git reports"
            raise RetroError(
                f"git could not make a commit: {said}", f"{hint}, then try again. No branch moved."
            )
        return parent.at(done.stdout.decode().strip())


def message_of(ws: Workspace, proposal: Proposal) -> str:
    """What a person wrote stays."""
    messages = [work.message for work in proposal.hand if work.message.strip()]
    if proposal.editing or not messages:
        messages.append(lesson_message(ws.config, proposal.editing or proposal.lessons))
    return "\n".join(messages)


def checked_out(repo: Repo) -> set[str]:
    """The branches that some worktree is on, or is rebasing."""
    listing = repo.git("worktree", "list", "--porcelain", "-z").split("\0")
    refs = [line.removeprefix("branch ") for line in listing if line.startswith("branch ")]
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        states = (git_dir / name for name in REBASE_STATES)
        refs += [state.read_text("utf-8", "replace").strip() for state in states if state.is_file()]
    return {ref.removeprefix("refs/heads/") for ref in refs}


def move_branches(repo: Repo, old: Mapping[str, str], new: Mapping[str, str | None]) -> None:
    """All move or none, and only from where they were seen. None deletes a branch."""
    if not new:
        return
    if PREFIX.rstrip("/") in old:
        hint = "Rename it, for example with `git branch -m retro retro-work`."
        raise RetroError(f"A branch named `retro` is in the way of the `{PREFIX}*` branches", hint)
    orders = [_order(f"refs/heads/{branch}", old.get(branch), commit) for branch, commit in new.items()]
    script = "\n".join(["start", *orders, "commit", ""])
    with journal(repo, Note(str(repo.root))) as running:
        code, said = running.git(
            "update-ref", "-m", "retro: lay out proposals", "--stdin", stdin=script.encode()
        )
    if code:
        said = "\n".join(line for line in said.splitlines() if not line.endswith(": ok"))
        raise RetroError(f"git could not move the proposal branches: {said}", "Mend that, then try again.")


def _order(ref: str, old: str | None, new: str | None) -> str:
    if new is None:
        return f"delete {ref} {old}"
    return f"update {ref} {new} {old}" if old else f"create {ref} {new}"
