"""Histories whose right answers are known: an agent commits a file, and then something happens to it."""

import subprocess
import time

from tests.support.logs import ClaudeLog

DAY = 86_400


class Story:
    """Each fate works on a file of its own, and returns the state that `retro outcome` must give."""

    def __init__(self, root, home, env, start=None):
        self.root, self.home, self.env = root, home, env
        self.now = int(start or time.time() - 28 * DAY)

    def git(self, *args):
        self.now += 1
        env = {
            **self.env,
            "GIT_AUTHOR_DATE": f"@{self.now} +0000",
            "GIT_COMMITTER_DATE": f"@{self.now} +0000",
        }
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=env, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    def write(self, name, changed=0, version="second"):
        lines = (f"{name}_{n} = '{version if n < changed else 'first'}'\n" for n in range(10))
        (self.root / f"{name}.py").write_text("".join(lines))
        self.git("add", "-A")

    def agent_commits(self, name, *, changed=0, quiet=False, log=None, subject=None):
        self.now += 600
        log = log or ClaudeLog(self.home, self.root, name, self.now).user("Carry on.")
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


FATES = [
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
