"""Write the word list that `retro/extract/frames/typos.py` mends slips with.

    python -m benchmarks.training.lessons.words /usr/share/dict/scowl

The folder is that of Debian's `scowl` package, version 2020.12.07.
"""

import gzip
import re
import sys
from pathlib import Path

from retro.extract.frames.grammar import entries, grammar_of, read_table
from retro.extract.frames.typos import SHORT_WORD, WORDS, repairs

# SCOWL's sizes: the higher, the rarer the words.
COMMON = (10, 20)
RARE = (35, 40, 50, 55, 60)


def listed(folder: Path, sizes: tuple[int, ...]) -> set[str]:
    names = (f"{kind}-words.{size}" for kind in ("english", "american", "british") for size in sizes)
    text = "\n".join((folder / name).read_text("utf-8") for name in names)
    return set(re.findall(r"^[a-z]+$", text, re.MULTILINE))


def main() -> None:
    folder = Path(sys.argv[1])
    common = listed(folder, COMMON)
    meant = common.union(entries(read_table("en")["typos"]["trade"]), grammar_of("en").verbs.forms)
    # A short word may be a slip of one of the likeliest, so all of those are kept.
    rare = {
        word for word in listed(folder, RARE) if len(word) < SHORT_WORD or not meant.isdisjoint(repairs(word))
    }
    text = "\n\n".join("\n".join(sorted(words)) for words in (common, rare - common))
    WORDS.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
