"""What the repository holds, for checking the statements of memory against it."""

import os
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from retro.core.errors import RetroError
from retro.core.git import history
from retro.core.git.files import changes_between, contains_text, ignored_among
from retro.core.git.repo import Repo
from retro.memory.conventions import FOREIGN_FOLDERS, matches
from retro.memory.tree import open_tree

PATH = re.compile(
    r"""(?<![\w./~:$<{*-]) (?:\./|@)?
    ( [\w.-]+(?:/[\w.@+-]+)+/?       # src/app.py, src/lib/
    | [\w.-]+/                       # docs/
    | [\w.-]*\.[A-Za-z]\w{0,7} )     # setup.py
    (?![\w/*{<])""",
    re.VERBOSE,
)
MANIFESTS = frozenset(
    """
    package.json pnpm-workspace.yaml deno.json biome.json .nvmrc .node-version
    pyproject.toml setup.cfg tox.ini noxfile.py requirements.txt ruff.toml .python-version
    go.mod go.work .golangci.yml .golangci.yaml Cargo.toml rust-toolchain.toml rustfmt.toml
    pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts global.json
    Directory.Build.props Gemfile Rakefile composer.json mix.exs Package.swift pubspec.yaml
    CMakeLists.txt meson.build build.zig.zon Makefile GNUmakefile justfile Justfile Taskfile.yml
    mise.toml .mise.toml .tool-versions .editorconfig .pre-commit-config.yaml lefthook.yml
    """.split()  # noqa: SIM905
)
CI_CONFIG = (
    ".github/workflows/*.{yml,yaml}",
    ".circleci/config.yml",
    ".buildkite/*.yml",
    "{.gitlab-ci.yml,azure-pipelines.yml,bitbucket-pipelines.yml,.travis.yml,Jenkinsfile}",
)
NOT_THE_PROJECTS = FOREIGN_FOLDERS | {"vendor", "third_party", "testdata", "fixtures"}
PROSE = (".md", ".mdc", ".mdx")
WORD = re.compile(rb"\w+")
MOST_BYTES_SEARCHED = 128 << 20


class Repository:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.tree = open_tree(repo, None)
        self._named: dict[str, list[str]] = {}

    @cached_property
    def removals(self) -> dict[str, history.Change]:
        return history.removals(self.repo)

    @cached_property
    def _path_endings(self) -> set[str]:
        endings: set[str] = set()
        for path in (*self.tree.blobs, *self.tree.folders):
            parts = path.split("/")
            endings.update("/".join(parts[start:]) for start in range(len(parts)))
        return endings

    def exists(self, path: str) -> bool:
        """In git or on disk: a sparse checkout lacks some tracked files, and a new file is not tracked."""
        inside = self.tree.resolve(path)
        if inside is None or path.startswith("/") or "\0" in path:
            return False
        return (
            inside in self.tree.blobs
            or inside in self.tree.folders
            or os.path.exists(self.repo.root / inside)
        )

    def is_missing(self, path: str) -> bool:
        """Not there, and not the kind of file that git ignores because a build makes it."""
        inside = self.tree.resolve(path)
        if not inside or path.startswith(("/", "~", ":")) or "\0" in path or self.exists(inside):
            return False
        return not ignored_among(self.repo, [inside, f"{inside}/"])

    def may_name_a_path(self, name: str, folder: str) -> bool:
        """Memory often names a path from some folder that the sentence before it set."""
        name = posixpath.normpath(name)
        return name in self._path_endings or self.exists(name) or self.exists(posixpath.join(folder, name))

    def renames_in(self, commit: str) -> dict[str, str]:
        """The new path by the old one."""
        changes = changes_between(self.repo, f"{commit}^", commit, renames=True)
        return {change.old_path: change.path for change in changes if change.status == "R"}

    def lacks_text(self, text: str, place: str) -> bool:
        """Markdown does not count in a folder: it may be as stale as memory."""
        if "\0" in text or "\n" in text or (place and not self.exists(place)):
            return False
        if place in self.tree.blobs:
            return not contains_text(self.repo, text, place)
        if (place and place not in self.tree.folders) or text.strip("/") in self._path_endings:
            return False
        return not contains_text(self.repo, text, place, [f"*{ending}" for ending in PROSE])

    def absent_words(self, words: Iterable[str]) -> set[str]:
        """Those in no tracked file's name or code. None where there is too much to search."""
        absent, searched = {word.encode() for word in words}, 0
        for path in self.tree.blobs:
            absent.difference_update(WORD.findall(path.encode("utf-8", "replace")))
            if not absent:
                break
            content = b"" if path.endswith(PROSE) else self._content(path)
            searched += len(content)
            if searched > MOST_BYTES_SEARCHED:
                return set()
            absent.difference_update(WORD.findall(content))
        return {word.decode() for word in absent}

    def _content(self, path: str) -> bytes:
        file = self.repo.root / path
        if file.is_symlink() or not file.is_file():
            return b""
        try:
            with file.open("rb") as opened:
                start = opened.read(1024)
                return b"" if b"\0" in start else start + opened.read(MOST_BYTES_SEARCHED)
        except OSError:
            return b""

    def files_named(self, glob: str) -> list[str]:
        """In any folder and any letter case."""
        if glob not in self._named:
            names = ((path, posixpath.basename(path).lower()) for path in self.tree.blobs)
            self._named[glob] = [path for path, name in names if fnmatchcase(name, glob.lower())]
        return self._named[glob]

    def configs(self) -> list[str]:
        """Manifests and CI config, those nearest the root first."""
        depths = {}
        for path in self.tree.blobs:
            parts = path.split("/")
            if parts[-1] in MANIFESTS and NOT_THE_PROJECTS.isdisjoint(parts):
                depths[path] = 2 * len(parts)
            elif len(parts) <= 3 and any(matches(path, glob) for glob in CI_CONFIG):
                depths[path] = 5
        return sorted(depths, key=lambda path: (depths[path], path))

    def text_of(self, path: str) -> str:
        """Empty where it cannot be read: the audit then has one source fewer."""
        try:
            return self.tree.read(path) or ""
        except RetroError:
            return ""
