"""Text that git already holds. A log that quotes the repository does not make the repository private."""

import os
import subprocess
from collections.abc import Iterator, Sequence

from retro.core.git.repo import Repo, run_git
from retro.core.redact.words import Words
from retro.guard.blobs import Blobs
from retro.guard.document import Past, decode

# Past these limits text counts as new, which can only block more.
MAX_SEARCHES = 60
MAX_FILES = 200
MAX_FILE_BYTES = 2 << 20
RECENT_COMMITS = 300
RECENT_BYTES = 8 << 20
WORDS_A_SEARCH = 4


def phrase(words: Sequence[str]) -> str:
    """Words in a form in which one run is found inside another."""
    return f" {' '.join(words)} "


class History:
    """The texts of some commits, searched for and kept as phrases."""

    def __init__(self, repo: Repo, commits: tuple[str, ...]) -> None:
        self.commits = commits
        self._repo = repo
        self._found: dict[str, str] = {}
        self._searched: set[tuple[str, ...]] = set()

    def found(self) -> list[str]:
        return list(self._found.values())

    def search(self, window: Sequence[str]) -> list[str]:
        """Texts not found before that may hold `window`."""
        words = tuple(sorted(set(window), key=lambda word: (-len(word), word))[:WORDS_A_SEARCH])
        if words in self._searched or len(self._searched) >= MAX_SEARCHES:
            return []
        self._searched.add(words)
        fresh = {name: phrase(Words(text).words) for name, text in self._texts(words)}
        self._found |= fresh
        return list(fresh.values())

    def _texts(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        if "" not in self._found:
            yield "", self._recently_removed()
        terms = [f"-e{word[:100]}" for word in words]
        options = ("-l", "-z", "-i", "-F", "-a", "--all-match", "--no-color", "--no-recurse-submodules")
        listed = run_git(self._repo.root, "grep", *options, *terms, *self.commits, "--").stdout
        names = [name for name in os.fsdecode(listed).split("\0") if name and name not in self._found]
        with Blobs(self._repo) as blobs:
            yield from ((name, blobs.text(name, MAX_FILE_BYTES) or "") for name in names[:MAX_FILES])

    def _recently_removed(self) -> str:
        """So that a revert is no leak."""
        plain = ("--format=", "-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
        recent = (f"-n{RECENT_COMMITS}", "--diff-filter=DM", "--no-show-signature", *self.commits, "--")
        command = ["git", f"--git-dir={self._repo.git_dir}", "log", *plain, *recent]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as log:
            assert log.stdout
            patches = log.stdout.read(RECENT_BYTES)
            log.kill()
        return decode(patches)


def past_of_line(repo: Repo, path: str, line: int) -> Past:
    """What came before the commit that wrote a line of a tracked file."""
    blame = repo.maybe("blame", "-l", "-s", "--root", "-w", f"-L{line},{line}", "--", path) or ""
    commit = blame.partition(" ")[0].lstrip("^")
    if not commit.strip("0"):
        return Past(tuple(filter(None, [repo.commit_of("HEAD")])))
    time, _, *parents = repo.git("rev-list", "-1", "--timestamp", "--parents", commit).split()
    return Past(tuple(parents), int(time))
