"""The names in a rule: which of them are code."""

import re

from retro.extract.frames import vocabulary
from retro.extract.frames.grammar import Grammar

SPAN = re.compile(r'(`[^`]+`|"[^"]+"|“[^”]+”|「[^」]+」)')
_ASCII_RUN = re.compile(r"(?<![À-ÿ\w])[!-~]+(?: [!-~]+)*(?![À-ÿ])|[!-~]+(?: [!-~]+)*(?![À-ÿ!-~])")
_CODE = re.compile(
    r"""--?[a-zA-Z][\w=-]*          # a flag
      | [\w.*@-]*/[\w./*-]*         # a path
      | [\w*-]*\.[a-zA-Z][\w.]*(?:\(\))?  # a file or a dotted name
      | \w+\(\) | \w*_\w+ | [a-z]+[A-Z]\w+ | [a-zA-Z]\w*:[\w:-]+""",
    re.VERBOSE,
)
_NOT_CODE = re.compile(r"and/or|e\.g|i\.e|macOS|iOS|[A-Z]+/[A-Z]+|[A-Z]\w+\.js")
CHANGE_OF_FOLDER = re.compile(r"(?<=`)cd [/~]\S* && ")


def in_code_style(text: str, whole_command: bool = False) -> str:
    """`text` with backticks round its commands, paths and identifiers."""
    pieces = SPAN.split(CHANGE_OF_FOLDER.sub("", text))
    alone = len(pieces) == 1
    for at in range(0, len(pieces), 2):
        pieces[at] = _ASCII_RUN.sub(lambda run: _styled(run[0], alone, whole_command), pieces[at])
    return "".join(pieces)


def _styled(run: str, alone: bool, whole_command: bool) -> str:
    words = run.split(" ")
    styled: list[str] = []
    while words:
        size = _code_length(
            words,
            alone
            and re.fullmatch(r"\S+(?: or \S+| (?:in|for|inside|statements|calls)\b.*)?", run) is not None,
            whole_command and not styled,
        )
        code, words = " ".join(words[: size or 1]), words[size or 1 :]
        name = code.rstrip(",")
        if size and ("/" in name or "." in name):
            code, name = code.removeprefix("@"), name.removeprefix("@")
        styled.append(f"`{name}`{code[len(name) :]}" if size else _capitalised(code))
    return " ".join(styled)


def _capitalised(word: str) -> str:
    if vocabulary.is_among("proper_names", word):
        return word.capitalize()
    singular = word if vocabulary.is_among("acronyms", word) else word.removesuffix("s")
    return singular.upper() + word[len(singular) :] if vocabulary.is_among("acronyms", singular) else word


def _code_length(words: list[str], alone: bool, whole_command: bool) -> int:
    """How many of the first words are one piece of code."""
    first = words[0].rstrip(",")
    is_tool = first.islower() and vocabulary.is_among("tools", first)
    may_be_tool = (first.islower() or first == "Any") and vocabulary.is_among("wordlike_tools", first)
    if not (is_tool or may_be_tool or first.startswith("./")):
        return int(bool(_CODE.fullmatch(first)) and not _NOT_CODE.fullmatch(first))
    if first == "make" and any(vocabulary.is_among("outcomes", word) for word in words[2:3]):
        return 0
    size = 1
    while size < len(words) and not words[size - 1].endswith(","):
        word = words[size].rstrip(",")
        is_target = (
            words[size - 1] == "run" or (whole_command and size == 1 and may_be_tool)
        ) and word.islower()
        is_argument = word.startswith(("-", "./")) or word == "." or (size > 1 and _CODE.fullmatch(word))
        if not (is_target or is_argument or vocabulary.is_among("subcommands", word)):
            break
        size += 1
    return size if size > 1 or not may_be_tool or alone else 0


def bare(text: str, grammar: Grammar) -> str:
    """A name without the particle that Japanese and Korean put behind it."""
    return grammar.phrase("particles", r"\s*{}$").sub("", text)


def code_in(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)
