"""The names in a rule: which are code, and which are too vague or too long to stand in one."""

import re
from dataclasses import replace

from retro.extract.frames import vocabulary
from retro.extract.frames.clause import Act
from retro.extract.frames.directive import Directive
from retro.extract.frames.grammar import Grammar
from retro.extract.words import HANGUL, UNSPACED

MAX_NAME_WORDS = 12
MAX_NAME_CHARACTERS = 80
MAX_UNSPACED_CHARACTERS = 18
MAX_QUOTED_WORDS = 5
WHOLE_WISH_WORDS = 4

_SPAN = re.compile(r'(`[^`]+`|"[^"]+"|“[^”]+”|「[^」]+」)')
_ASCII_RUN = re.compile(r"(?<![À-ÿ\w])[!-~]+(?: [!-~]+)*(?![À-ÿ])|[!-~]+(?: [!-~]+)*(?![À-ÿ!-~])")
_CODE = re.compile(
    r"""--?[a-zA-Z][\w=-]*          # a flag
      | [\w.*@-]*/[\w./*-]*         # a path
      | [\w*-]*\.[a-zA-Z][\w.]*(?:\(\))?  # a file or a dotted name
      | \w+\(\) | \w*_\w+ | [a-z]+[A-Z]\w+ | \w+:[\w:-]+""",
    re.VERBOSE,
)
_NOT_CODE = re.compile(r"and/or|e\.g|i\.e|macOS|iOS|[A-Z]+/[A-Z]+|[A-Z]\w+\.js")
# What means something only in this session or on this machine.
_TRANSIENT = re.compile(
    r"://|#\d|\b\d{3,}\b|\b(?=\w*\d)[0-9a-f]{7,}\b|(?<![\w.*])(?:~|/[\w.-]+)/|\b[A-Za-z]:[\\/]|\.\./|@\"|\(agent\)"
    r"|\b(?:line|step|phase|item|point|wave|task|issue)s? \d",
    re.IGNORECASE,
)
# Pronouns whose meaning the name itself gives: "files you didn't create", "errors just to rethrow them".
_BOUND = re.compile(
    r"""(?P<noun>\w+[^s\W]s\b(?:\ \w+){0,5}?)\ (?: (?<=s\ )(?:that\ )?you\ (?:did|do|have)(?:n't|\ not)?(?=\ \w)
                                               | (?<!s\ )them\b )""",
    re.VERBOSE,
)
_ADVERB = re.compile(r"\w+ly")
_IT = re.compile(r"\bits?\b")
_CHANGE_OF_FOLDER = re.compile(r"(?<=`)cd [/~]\S* && ")


def in_code_style(text: str, whole_command: bool = False) -> str:
    """`text` with backticks round its commands, paths and identifiers."""
    pieces = _SPAN.split(_CHANGE_OF_FOLDER.sub("", text))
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
    singular = word if vocabulary.is_among("acronyms", word) else word.removesuffix("s")
    return singular.upper() + word[len(singular) :] if vocabulary.is_among("acronyms", singular) else word


def _code_length(words: list[str], alone: bool, whole_command: bool) -> int:
    """How many of the first words are one piece of code."""
    first = words[0].rstrip(",")
    is_tool = first.islower() and vocabulary.is_among("tools", first)
    may_be_tool = (first.islower() or first == "Any") and vocabulary.is_among("wordlike_tools", first)
    if not (is_tool or may_be_tool or first.startswith("./")):
        return int(bool(_CODE.fullmatch(first)) and not _NOT_CODE.fullmatch(first))
    size = 1
    if (
        first == "make"
        and len(words) > 2
        and words[2].isalpha()
        and not vocabulary.is_among("links", words[2])
    ):
        return 0  # "to make CI green"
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


def is_clear(text: str, grammar: Grammar) -> bool:
    """Whether a reader who never saw the session would know what `text` means."""
    text = _CHANGE_OF_FOLDER.sub("", text)
    spans, prose = _SPAN.findall(text), _SPAN.sub("X", text)
    unbound = _BOUND.sub(r"\g<noun> X", prose)
    return not (
        len(text) > MAX_NAME_CHARACTERS
        or len(prose.split()) > MAX_NAME_WORDS
        or len(re.findall(f"[{UNSPACED}{HANGUL}]", prose)) > MAX_UNSPACED_CHARACTERS
        or any(len(span.split()) > MAX_QUOTED_WORDS for span in spans)
        or _TRANSIENT.search(text)
        or re.search(r'["`\[\]{}<>|=?#]', prose)
        or grammar.has("vague", unbound)
        or grammar.phrase("dangling", "{}$").search(prose)
    )


def refers_back(directive: Directive) -> bool:
    """In "when adding a flag, document it", the condition says what "it" is."""
    introduces = re.match(r"when\w* \w+ing an? ", directive.scope, re.IGNORECASE)
    return bool(introduces) and any(_IT.search(act.thing) for act in directive.acts)


def trimmed(directive: Directive) -> Directive:
    """In "run X in the terminal instead of piping it", the wish is whole without the contrast."""
    wanted, unwanted, grammar = directive.wanted, directive.unwanted, directive.grammar
    if not (wanted and unwanted) or is_clear(unwanted.thing, grammar):
        return directive
    stands_alone = directive.subject or len(wanted.thing.split()) >= WHOLE_WISH_WORDS
    return replace(directive, unwanted=None) if stands_alone else directive


def leans_on_session(directive: Directive) -> bool:
    """Whether a rule is clear, but leaves its reader to guess where it holds or what to do instead."""
    acts, use = directive.acts, directive.grammar.verbs.use
    if directive.language != "en" or directive.scope:
        return False
    if directive.subject:
        return vocabulary.topic_of(directive.subject) == "general" or any(map(_has_the, acts))
    if any(_ADVERB.fullmatch(act.thing) for act in acts):
        return True
    if len(acts) == 1 and "question" in directive.marks:
        return acts[0].verb == use
    if not directive.unwanted:
        return (
            acts[0].verb == use
            and "`" not in acts[0].thing
            and len(acts[0].thing.split()) <= WHOLE_WISH_WORDS
        )
    return any(_has_the(act) and "`" not in act.thing for act in acts) and len(acts) == 2


def _has_the(act: Act) -> bool:
    return " the " in act.thing


def is_well_formed(directive: Directive) -> bool:
    grammar = directive.grammar
    things = [_IT.sub("X", act.thing) if refers_back(directive) else act.thing for act in directive.acts]
    parts = [directive.subject, directive.scope, *things]
    if not all(is_clear(part, grammar) for part in parts):
        return False
    if "tangled" in directive.marks or directive.wanted == directive.unwanted:
        return False
    # "Don't amend" is whole; "use" or "don't add" is not, and "don't commit" needs its condition.
    objectless = [act.verb for act in directive.acts if not act.thing]
    return all(
        verb in grammar.verbs.habits or (directive.scope and verb != grammar.verbs.use) for verb in objectless
    )
