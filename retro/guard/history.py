"""Text that git already holds. A log that quotes the repository does not make the repository private."""

from collections.abc import Iterator, Sequence

from retro.core.git.blobs import Blobs
from retro.core.git.files import files_with_words
from retro.core.git.repo import Repo
from retro.core.redact.words import Words, without_line_numbers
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


def phrase_of_text(text: str) -> str:
    readings = dict.fromkeys((text, without_line_numbers(text)))
    return "".join(phrase(Words(reading).words) for reading in readings)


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
        fresh = {name: phrase_of_text(text) for name, text in self._texts(words)}
        self._found |= fresh
        return list(fresh.values())

    def _texts(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        from retro.core.git.history import recent_removals

        if "" not in self._found:
            # Lines that were removed lately count as held, so that a revert is no leak.
            yield "", decode(recent_removals(self._repo, self.commits, RECENT_COMMITS, RECENT_BYTES))
        listed = files_with_words(self._repo, self.commits, [word[:100] for word in words])
        names = [name for name in listed if name not in self._found]
        with Blobs(self._repo) as blobs:
            for name in names[:MAX_FILES]:
                yield name, decode(blobs.get(name, MAX_FILE_BYTES) or b"")


def past_of_line(repo: Repo, path: str, line: int) -> Past:
    """What came before the commit that wrote a line of a tracked file."""
    from retro.core.git.history import blame, list_commits

    blamed = blame(repo, path, (line, line))
    if not blamed or not blamed[0].commit:
        return Past(tuple(filter(None, [repo.commit_of("HEAD")])))
    (commit,) = list_commits(repo, [blamed[0].commit], most=1)
    return Past(commit.parents, commit.commit_time)
