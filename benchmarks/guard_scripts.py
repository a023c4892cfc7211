"""How long a match must be in Chinese, Japanese and Korean to be as rare by chance as one in English.

`--locales` is a folder of gettext catalogs, such as /usr/share/locale. They hold the same messages in
English and in translation. One program's messages stand for a transcript, and those of other programs for
honest text; a message that two programs share in English is a true copy, and is left out.
"""

import gettext
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import figure, options
from retro.core.redact.words import UNSPACED, Words
from retro.guard.copies import ORDINARY, STRICT, length_in_words

LANGUAGES = {"Chinese": "zh_CN", "Japanese": "ja", "Korean": "ko"}
LENGTHS = range(8, 41)
PLACEHOLDER = r"%(?:\d\$)?[-#0-9.*lzhj]*[a-zA-Z]"

Message = tuple[str, list[str]]  # the program, and the words


def _messages(folder: Path) -> tuple[list[Message], list[Message]]:
    """In English, and translated. Only sentences count: option names are the same in any language."""
    pairs = []
    for path in sorted(folder.glob("LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            catalog = gettext.GNUTranslations(file)._catalog
        # PostgreSQL's programs are one family, with shared wording.
        program = "postgres" if re.search(r"-\d\d$", path.stem) else re.split(r"[-_\d]", path.stem)[0]
        for source, translation in catalog.items():
            if source and isinstance(source, str):
                english, words = (
                    Words(re.sub(PLACEHOLDER, " ", text)).words for text in (source, translation)
                )
                if len(english) >= 8 and len(re.findall(f"[{UNSPACED}]", translation)) >= 0.7 * len(words):
                    pairs.append((program, english, words))
    copies = Counter(" ".join(english) for _, english, _ in pairs)
    pairs = [pair for pair in pairs if copies[" ".join(pair[1])] == 1]
    return [(name, english) for name, english, _ in pairs], [(name, words) for name, _, words in pairs]


def _longest_shared(messages: Sequence[Message]) -> list[list[str]]:
    """For each message, the longest run that another program's message holds too."""
    longest: list[list[str]] = [[] for _ in messages]
    for length in LENGTHS:
        owners: dict[tuple[str, ...], set[str]] = {}
        windows = [
            (number, tuple(words[start : start + length]))
            for number, (_, words) in enumerate(messages)
            if length == LENGTHS.start or len(longest[number]) == length - 1
            for start in range(len(words) - length + 1)
        ]
        for number, window in windows:
            owners.setdefault(window, set()).add(messages[number][0])
        for number, window in windows:
            if len(owners[window]) > 1:
                longest[number] = list(window)
    return longest


def _share(lengths: Sequence[float], threshold: int) -> float:
    return 100 * sum(length >= threshold for length in lengths) / len(lengths)


def measure(name: str, folder: Path) -> None:
    english, translated = _messages(folder)
    if not english:
        print(f"skipped: {folder} holds no catalogs")
        return
    in_english, runs = list(map(len, _longest_shared(english))), _longest_shared(translated)
    characters, weighed = list(map(len, runs)), list(map(length_in_words, runs))
    figure(f"{name}: messages", len(english))
    for words in (STRICT.person, ORDINARY.person):
        rate = _share(in_english, words)
        needed = next((length for length in LENGTHS if _share(characters, length) <= rate), "over 40")
        figure(f"  false alarms at {words} words, % in English", rate)
        figure("    with a character as a word", _share(characters, words))
        figure("    characters that make them as rare as in English", needed)
        figure("    as the guard counts", _share(weighed, words))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--locales", type=Path, default=Path("/usr/share/locale"))
    args = parser.parse_args()
    for name, code in LANGUAGES.items():
        measure(name, args.locales / code)


if __name__ == "__main__":
    main()
