"""Which paths a check's globs name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def is_listed(path: str, globs: Sequence[str]) -> bool:
    """`*` also crosses folders, `**/` may stand for no folder, and a folder stands for what is in it."""
    for written in globs:
        glob = written.removeprefix("./").removeprefix("/")
        for spelling in (glob, glob.replace("**/", ""), f"{glob.rstrip('/')}/*"):
            if fnmatchcase(path, spelling):
                return True
    return False
