"""The commands that a shell script runs. Quoted text, comments and here-documents are never commands.

This is a scanner, not a full parser: it runs in a hook and on every call of every log, so it has to
start at once, take microseconds, and give an answer for a script that is cut off or malformed.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

MAX_SCRIPT_CHARS = 1_000_000  # the rest of a longer script is not looked at
MAX_DEPTH = 20  # of substitutions and `bash -c`; what lies deeper stays text

KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}"}
)
HEADERS = frozenset({"for", "select", "case"})  # what follows these is data
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell"})
FIND_ACTIONS = ("-exec", "-execdir")
# Programs that run the rest of their words, each with its options that take a value.
WRAPPERS = {
    "sudo": {"-u", "-g", "-h", "-p", "-C", "-D", "--user", "--group"},
    "doas": {"-u"},
    "env": {"-u", "-C", "--unset", "--chdir"},
    "time": {"-f", "-o"},
    "timeout": {"-k", "-s", "--signal", "--kill-after"},
    "nice": {"-n"},
    "xargs": {"-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a"},
    "stdbuf": {"-i", "-o", "-e"},
    "exec": {"-a"},
    "ionice": {"-c", "-n"},
    "nohup": set(),
    "setsid": set(),
    "command": set(),
    "builtin": set(),
}

_NOT_PLAIN = frozenset({*KEYWORDS, *HEADERS, *SHELLS, *WRAPPERS, "function", "eval", "find"})
_SPECIAL = re.compile(r"""['"\\$`;&|()<>#\n]""")
_BRACKET = re.compile(r"[()]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c[a-z]?|-Command")
_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\r?\n)*                                    # blanks and continued lines
    (?: (?P<comment>  \#[^\n]*+ )
      | (?P<redirect> \d{0,2}(?:<<<|<<-?|>>|>&|<&|>\||[<>](?!\()) | &>>? )
      | (?P<operator> &&|\|\||\|&|;;&?|[;&|()\n] )
      | (?P<plain>    (?: (?!\#) [^\s'"\\$`;&|()<>]++ (?:[ \t]++|(?=[\r\n;&|)])|\Z) )+ )  # several words
      | (?P<quoted>   '[^']*+' | "[^"\\$`]*+" ) (?=[ \t\r\n;&|)]|\Z)
      | (?P<word>     (?=[^ \t\r]) )                               # anything else is taken piece by piece
    )""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(
    r"""  (?P<text>    [^ \t\r\n'"\\$`;&|()<>]++ | \$\{[^{}`(]*+\} | (?<==)\([^()]*+\) )
        | '(?P<single> [^']*+ )'?
        | \$'(?P<ansi> (?:[^'\\]|\\.)* )'?
        | \\(?P<escaped> . )
        | (?P<double>  " )
        | (?P<inner>   [$<>]\( | `[^`]*+`? )
        | (?P<sign>    [$\\] )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_PIECE = re.compile(
    r"""  (?P<text>    [^"\\$`]++ )
        | \\(?P<escaped> ["\\$`\n] )
        | (?P<inner>   \$\( | `[^`]*+`? )
        | (?P<sign>    [$\\] )""",
    re.VERBOSE,
)


class Command(NamedTuple):
    words: tuple[str, ...]  # unquoted, from the program on; never empty
    prefix: tuple[str, ...] = ()  # assignments and wrappers before it: `CI=1`, `sudo`
    after: str = ""  # the operator that joins it to the command before; `$(` inside a substitution
    stdin: str = ""  # a here-document or here-string
    writes: tuple[str, ...] = ()  # files that its output is sent to
    looped: bool = False  # in the body of a `for`, `while` or `until`

    @property
    def program(self) -> str:
        return _program(self.words[0])


def commands(script: str) -> list[Command]:
    """Every simple command, in the order in which they start in the text."""
    return _commands(script[:MAX_SCRIPT_CHARS], 0)


def _commands(script: str, depth: int) -> list[Command]:
    if not _SPECIAL.search(script):
        return _resolve(_Draft("", script.split()), depth)
    scanner = _Scanner(script)
    scanner.scan(depth)
    found, loops = [], 0
    for draft in scanner.drafts:
        if draft.words:
            loops += (draft.words[0] == "do") - (draft.words[0] == "done")
            found += _resolve(draft, depth, loops > 0)
    return found


def _program(word: str) -> str:
    if word.isalpha():
        return word
    return word.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe").removesuffix(".cmd")


class _Draft:
    __slots__ = ("after", "stdin", "words", "writes")

    def __init__(self, after: str, words: list[str]) -> None:
        self.after, self.words, self.stdin = after, words, ""
        self.writes: tuple[str, ...] = ()


class _Scanner:
    def __init__(self, script: str) -> None:
        self.script, self.position = script, 0
        self.drafts: list[_Draft] = []
        self.awaited: list[tuple[_Draft, str]] = []  # here-documents that start on the next line

    def scan(self, depth: int, inside: bool = False) -> None:
        """Read to the end, or, `inside` a substitution, to its closing bracket."""
        draft = self._begin("$(" if inside else "")
        brackets = cases = 0  # that are open
        redirect = ""  # that waits for its word
        while token := _TOKEN.match(self.script, self.position):
            self.position, kind = token.end(), token.lastgroup
            if kind in ("plain", "quoted", "word"):
                words = token[kind].split() if kind == "plain" else [self._word(token["quoted"], depth)]
                if redirect:
                    self._redirect(draft, redirect, words.pop(0))
                    redirect = ""
                elif inside and not draft.words:
                    cases += (words[0] == "case") - (words[0] == "esac")
                draft.words += words
            elif kind == "redirect":
                redirect = token["redirect"].lstrip("0123456789")
            elif kind == "operator":
                operator = token["operator"]
                if operator == ")" and not brackets and inside and cases <= 0:
                    return
                brackets = self._bracket(draft, operator, brackets) if operator in "()" else brackets
                draft = self._next(draft, operator)

    def _bracket(self, draft: _Draft, operator: str, brackets: int) -> int:
        """The new depth of brackets. A function's name and a `case` label are not commands."""
        if operator == "(" and self._skip_arithmetic():
            return brackets
        if (operator == "(" and self.script.startswith(")", self.position)) or (
            operator == ")" and not brackets
        ):
            draft.words.clear()
        return brackets + 1 if operator == "(" else max(0, brackets - 1)

    def _skip_arithmetic(self) -> bool:
        """Just after an opening bracket: if another follows, move past the end of both."""
        if not self.script.startswith("(", self.position):
            return False
        brackets = 1
        while brackets and (bracket := _BRACKET.search(self.script, self.position)):
            self.position = bracket.end()
            brackets += 1 if bracket[0] == "(" else -1
        if brackets:
            self.position = len(self.script)
        return True

    def _begin(self, after: str) -> _Draft:
        draft = _Draft(after, [])
        self.drafts.append(draft)
        return draft

    def _next(self, draft: _Draft, operator: str) -> _Draft:
        if operator == "\n" and self.awaited:
            self._here_documents()
        if draft.words:
            return self._begin({"\n": ";", "|&": "|"}.get(operator, operator))
        return self._begin(draft.after if operator in "\n(" else operator)

    def _redirect(self, draft: _Draft, redirect: str, word: str) -> None:
        if redirect == "<<<":
            draft.stdin = word
        elif redirect.startswith("<<"):
            self.awaited.append((draft, word))
        elif ">" in redirect and redirect != ">&" and word != "/dev/null":
            draft.writes += (word,)

    def _here_documents(self) -> None:
        for draft, mark in self.awaited:
            start = end = self.position
            while self.position < len(self.script):
                line_end = self.script.find("\n", self.position) + 1 or len(self.script)
                line, self.position = self.script[self.position : line_end], line_end
                if line.strip() == mark:
                    break
                end = line_end
            draft.stdin = self.script[start:end]
        self.awaited.clear()

    def _word(self, quoted: str | None, depth: int) -> str:
        if quoted:
            return quoted[1:-1]
        pieces: list[str] = []
        pattern, start = _PIECE, self.position
        while True:
            piece = pattern.match(self.script, self.position)
            if piece is None and pattern is _QUOTED_PIECE:
                pattern, self.position = _PIECE, self.position + 1
                continue
            if piece is None:
                self.position = max(self.position, start + 1)
                return "".join(pieces)
            self.position, kind = piece.end(), piece.lastgroup or ""
            if kind == "double":
                pattern = _QUOTED_PIECE
            elif kind == "inner":
                self._substitution(piece[0], depth + 1)
                pieces.append(self.script[piece.start() : self.position])
            elif piece[0] != "\\\n":
                pieces.append(piece[kind])

    def _substitution(self, opening: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            return
        if opening.startswith("`"):
            inner = _Scanner(opening.strip("`"))
            inner.scan(depth, inside=True)
            self.drafts += inner.drafts
        elif not (opening == "$(" and self._skip_arithmetic()):
            self.scan(depth, inside=True)


def _resolve(draft: _Draft, depth: int, looped: bool = False) -> list[Command]:
    """The command behind keywords, assignments and wrappers; or those of the script that it is handed."""
    words, first = draft.words, 0
    if words and words[0].isalpha() and words[0] not in _NOT_PLAIN:
        return [Command(tuple(words), (), draft.after, draft.stdin, draft.writes, looped)]
    while first < len(words) and (words[first] in KEYWORDS or words[first] == "function"):
        first += 2 if words[first] == "function" else 1
    start = _unwrapped(words, first)
    if start >= len(words) or words[start] in HEADERS:
        return []
    command = Command(
        tuple(words[start:]), tuple(words[first:start]), draft.after, draft.stdin, draft.writes, looped
    )
    script = _handed_script(command)
    if depth >= MAX_DEPTH:
        return [command]
    if not script:
        return [command, *_run_by_find(command, depth + 1)]
    return [inner._replace(prefix=command.prefix + inner.prefix) for inner in _commands(script, depth + 1)]


def _run_by_find(command: Command, depth: int) -> Iterator[Command]:
    words = iter(command.words if command.program == "find" else ())
    for word in words:
        if word in FIND_ACTIONS:
            action = list(takewhile(lambda word: word not in (";", "+", *FIND_ACTIONS), words))
            yield from _resolve(_Draft("|", action), depth)  # as if piped to xargs


def _unwrapped(words: list[str], start: int) -> int:
    while start < len(words):
        if "=" in words[start] and _ASSIGNMENT.match(words[start]):
            start += 1
            continue
        wrapper = words[start].rpartition("/")[2]
        if wrapper not in WRAPPERS or words[start : start + 2] in (["command", "-v"], ["command", "-V"]):
            break
        rest = start + 1
        while rest < len(words) and words[rest].startswith("-"):
            rest += 2 if words[rest] in WRAPPERS[wrapper] else 1
        if wrapper == "timeout":
            rest += 1  # its duration
        if rest >= len(words):
            break
        start = rest
    return start


def _handed_script(command: Command) -> str:
    program, words = command.program, command.words
    if program == "eval":
        return " ".join(words[1:])
    if program not in SHELLS:
        return ""
    for option, script in pairwise(words[1:]):
        if _SCRIPT_OPTION.fullmatch(option):
            return script
    return command.stdin if all(word.startswith("-") for word in words[1:]) else ""
