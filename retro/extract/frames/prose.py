"""The sentences that a person typed, without what they pasted, and with code kept whole."""

import re
from typing import NamedTuple

MAX_MESSAGE_CHARACTERS = 4000
MAX_SENTENCE_CHARACTERS = 320
_FIRST_STAND_IN = 0xE000  # a private-use character stands for each span while a sentence is read
_STAND_IN = re.compile("[\ue000-\uf8ff]")

_BLOCK = re.compile(r'```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<([a-z_-]+)>.*?</\1>', re.DOTALL)
_PASTED_LINE = re.compile(r"\s*(?:[>$#❯⏺⎿│|+]|//|\d+\s*[|→])|\s{4,}|\t")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_SPAN = re.compile(r'`[^`\n]+`|"[^"\n]+"|“[^”\n]+”|「[^」\n]+」|(?<!\w)\'[^\'\n]+\'(?!\w)')
_DOT_ARGUMENT = re.compile(r"(?<!`)\bgit (?:add|checkout|restore) \.(?![^\s,!])")  # its dot ends no sentence
_LINK = re.compile(r"\[[^\]\n]+\]\(([^)\s]+)\)")
_EMPHASIS = re.compile(r"(?<![\w*/.])(\*{1,2}|_)([^\W_]+(?: [^\W_]+)*)\1(?![\w*])")
_DECORATION = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]|\\s[:;]-?[)(DP](?!\\w)")
_AFTERTHOUGHT = re.compile(r"[.!] (?=[Nn]ot \S+$|(?:[Ee]xcept|[Uu]nless) )")  # "pnpm. Not npm."
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! \.)\s+|(?<=[。！？])")


class Prose(NamedTuple):
    sentences: list[str]
    spans: list[str]

    def restored(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self.spans[ord(found[0]) - _FIRST_STAND_IN], text)


def prose_of(message: str) -> Prose:
    spans: list[str] = []

    def stand_in(span: re.Match[str]) -> str:
        spans.append(span[0])
        return chr(_FIRST_STAND_IN + len(spans) - 1)

    typed = _BLOCK.sub("\n", _STAND_IN.sub("", message[:MAX_MESSAGE_CHARACTERS]))
    sentences = []
    for line in typed.splitlines():
        if not _PASTED_LINE.match(line):
            masked = _SPAN.sub(
                stand_in, _DOT_ARGUMENT.sub(r"`\g<0>`", _LINK.sub(r"\1", _BULLET.sub("", line)))
            )
            plain = _AFTERTHOUGHT.sub(", ", _DECORATION.sub("", _EMPHASIS.sub(r"\2", masked)))
            sentences += [" ".join(sentence.split()) for sentence in _SENTENCE_END.split(plain)]
    return Prose([text for text in sentences if 0 < len(text) <= MAX_SENTENCE_CHARACTERS], spans)
