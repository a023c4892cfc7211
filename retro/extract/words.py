"""Words and stems in any script, for comparing sentences with no model."""

import re
import unicodedata

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, written with no space between words
HANGUL = "\uac00-\ud7af"
_TOKEN = re.compile(rf"[{UNSPACED}]+|[{HANGUL}]+|[^\W_{UNSPACED}{HANGUL}]+")
_ASIAN = re.compile(f"[{UNSPACED}{HANGUL}]")
_ASIAN_FILLER = re.compile(
    "[\u3040-\u309f]+|使用|请|請|一律|总是|總是|始终|始終|[用的了把要在使]|사용\\w*|항상|실행\\w*|[을를은는]$"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ed|es|s|e|ly)$")

# Words that two wordings of one lesson may differ in: grammar, emphasis and verbs that mean little.
FILLER = frozenset(
    """a an the to of in on at for with from by as and or it its is are be been was this that these any all
    our your my we you i us me please always ever just really here do does make sure ensure should must
    use uses using used run runs running ran add adds adding include including put prefer every each
    instead directly straight line lines repo repository project when into
    der die das den dem ein eine einen und mit für immer bitte verwende verwenden nutze benutze
    el la los las un una y con para siempre usa usar de del en o os um uma e com sempre em""".split()  # noqa: SIM905
)


def stem(word: str) -> str:
    """`commit`, `commits` and `committing` give one stem."""
    short = _ENDING.sub("", word)
    return short[:-1] if len(short) > 3 and short[-1] == short[-2] else short


def stems(text: str) -> list[str]:
    """The stems that carry meaning, in order. Chinese, Japanese and Korean give pairs of characters."""
    found: list[str] = []
    for token in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if _ASIAN.match(token):
            for part in _ASIAN_FILLER.split(token):
                found += [part[at : at + 2] for at in range(max(len(part) - 1, 1)) if part]
        elif token not in FILLER:
            found.append(stem(token))
    return found
