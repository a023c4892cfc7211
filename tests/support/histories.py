"""Histories whose right answers are known: an agent commits a file, and then something happens to it."""

import subprocess
import time

from tests.support.logs import ClaudeLog, CodexLog

DAY = 86_400


class Story:
    """Each fate works on a file of its own, and returns the state that `retro outcome` must give."""

    def __init__(self, root, home, env, start=None):
        self.root, self.home, self.env = root, home, env
        self.now = int(start or time.time() - 28 * DAY)

    def git(self, *args, at=None):
        self.now += 1
        date = f"@{at or self.now} +0000"
        env = {**self.env, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=env, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    def write(self, name, changed=0, version="second"):
        lines = (f"{name}_{n} = '{version if n < changed else 'first'}'\n" for n in range(10))
        (self.root / f"{name}.py").write_text("".join(lines))
        self.git("add", "-A")

    def session(self, name):
        agent = CodexLog if sum(name.encode()) % 2 else ClaudeLog
        return agent(self.home, self.root, name, self.now).user("Carry on.")

    def agent_commits(self, name, *, changed=0, quiet=False, log=None, subject=None):
        self.now += 600
        log = log or self.session(name)
        self.write(name.partition("-")[0], changed)
        log.now = self.now
        subject = subject or f"Work on {name} {changed}"
        output = self.git("commit", "-m", subject)
        log.shell(f"git commit {'-q' * quiet} -m '{subject}'", "" if quiet else output).save()
        self.now += 600
        return log

    def person_commits(self, name, changed, version="third"):
        self.write(name, changed, version)
        self.git("commit", "-m", f"Rework {name}")

    def on_branch(self, name, commits=1, quiet=False):
        """The agent's commits on a branch, while the base moves on."""
        self.git("checkout", "-b", name)
        log = self.agent_commits(name, quiet=quiet)
        for step in range(1, commits):
            self.agent_commits(name, changed=9 * step, log=log, quiet=quiet)
        self.git("checkout", "main")
        self.person_commits(f"other{name}", 0)

    def kept(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.person_commits(name, 3)
        return "survived"

    def rewritten(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.person_commits(name, 8)
        return "superseded"

    def reverted(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.git("revert", "--no-edit", "HEAD")
        return "reverted"

    def restored(self, name, quiet):
        self.reverted(name, quiet)
        self.git("revert", "--no-edit", "HEAD")
        return "survived"

    def undone_by_hand(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.git("rm", f"{name}.py")
        self.git("commit", "-m", "Take it out")
        return "reverted"

    def renamed(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.git("mv", f"{name}.py", f"moved {name}.py")
        self.git("commit", "-m", "Move it")
        return "survived"

    def renamed_and_rewritten(self, name, quiet):
        self.renamed(name, quiet)
        self.person_commits(f"moved {name}", 10)
        return "superseded"

    def abandoned(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        return "unmerged"

    def merged_and_reverted(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        self.git("merge", "--no-ff", "--no-edit", name)
        self.git("revert", "--no-edit", "-m", "1", "HEAD")
        return "reverted"

    def rebased(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        self.git("rebase", "main", name)
        self.git("checkout", "main")
        self.git("merge", "--ff-only", name)
        return "survived"

    def rebased_and_reverted(self, name, quiet):
        self.rebased(name, quiet)
        self.git("revert", "--no-edit", "HEAD")
        return "reverted"

    def squashed(self, name, quiet):
        self.on_branch(name, commits=2, quiet=quiet)
        self.git("merge", "--squash", name)
        self.git("commit", "-m", f"Ship {name} (#7)")
        self.git("branch", "-D", name)
        return "survived"

    def squashed_and_rewritten(self, name, quiet):
        self.squashed(name, quiet)
        self.person_commits(name, 10)
        return "superseded"

    def amended_by_the_person(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.write(name, 10)
        self.git("commit", "--amend", "-m", "Say it better")
        return "survived"

    def cherry_picked(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        self.git("cherry-pick", "-x", name)
        return "survived"

    def left_behind_by_a_pick(self, name, quiet):
        """The person's commit on top of it is taken, in the same file, and it is not."""
        self.on_branch(name, quiet=quiet)
        self.git("checkout", name)
        with (self.root / f"{name}.py").open("a") as file:
            file.write("picked = 1\n")
        self.git("commit", "-am", "Add one more")
        self.git("checkout", "main")
        (self.root / f"{name}.py").write_text("picked = 1\n")
        self.git("add", "-A")
        self.git("commit", "-m", "Take only the last")
        return "unmerged"

    def redone_and_renamed_then_squashed(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        self.git("checkout", name)
        self.person_commits(name, 8)
        self.git("mv", f"{name}.py", f"final {name}.py")
        self.git("commit", "-m", "Rename")
        self.git("checkout", "main")
        self.git("merge", "--squash", name)
        self.git("commit", "-m", "Ship it")
        return "survived"

    def squashed_and_reverted(self, name, quiet):
        self.squashed(name, quiet)
        self.git("revert", "--no-edit", "HEAD")
        return "reverted"

    def reverted_on_its_branch(self, name, quiet):
        self.on_branch(name, quiet=quiet)
        self.git("checkout", name)
        self.git("revert", "--no-edit", "HEAD")
        self.person_commits(f"rest{name}", 0)
        self.git("checkout", "main")
        self.git("merge", "--squash", name)
        self.git("commit", "--no-edit")
        return "reverted"

    def reverted_and_picked_again(self, name, quiet):
        self.reverted(name, quiet)
        self.git("cherry-pick", "HEAD~")
        return "survived"

    def namesake_reverted(self, name, quiet):
        self.agent_commits(name, quiet=quiet, subject="wip")
        self.write(f"other{name}")
        self.git("commit", "-m", "wip")
        self.git("rm", f"other{name}.py")
        self.git("commit", "-m", 'Revert "wip"')
        return "survived"

    def split_up(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        lines = (self.root / f"{name}.py").read_text().splitlines(keepends=True)
        (self.root / f"{name}.py").write_text("".join(lines[:2]))
        (self.root / f"part{name}.py").write_text("".join(["class Part:\n", *(f"  {x}" for x in lines[2:])]))
        self.git("add", "-A")
        self.git("commit", "-m", "Split it")
        return "survived"

    def under_a_wrong_clock(self, name, quiet):
        self.agent_commits(name, quiet=quiet)
        self.git("commit", "--allow-empty", "-m", "From a machine with a flat battery", at=1_000_000_000)
        return "survived"


FATES = [
    Story.amended_by_the_person,
    Story.cherry_picked,
    Story.left_behind_by_a_pick,
    Story.redone_and_renamed_then_squashed,
    Story.squashed_and_reverted,
    Story.reverted_on_its_branch,
    Story.reverted_and_picked_again,
    Story.namesake_reverted,
    Story.split_up,
    Story.under_a_wrong_clock,
    Story.kept,
    Story.rewritten,
    Story.reverted,
    Story.restored,
    Story.undone_by_hand,
    Story.renamed,
    Story.renamed_and_rewritten,
    Story.abandoned,
    Story.merged_and_reverted,
    Story.rebased,
    Story.rebased_and_reverted,
    Story.squashed,
    Story.squashed_and_rewritten,
]


def tell(story, rng, rounds=1):
    """Every fate, in a random order; returns the right state by session."""
    fates = rng.sample(FATES * rounds, len(FATES) * rounds)
    return {f"s{n}x": fate(story, f"s{n}x", rng.random() < 0.3) for n, fate in enumerate(fates)}
