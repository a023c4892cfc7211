"""Is a text in English, the only language that the models were trained on?"""

import re
from collections.abc import Callable

from retro.confront.words import CODE_SPAN, FILLER

PROSE_WORD = re.compile(r"(?<![\w./@-])[^\W\d_]+(?![\w/-]|\.\w)")
QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
FOREIGN_LETTERS = 0.15  # of all letters
KNOWN_WORDS = 0.3  # of the words, where no function word tells the language

# Common in rules in German, French, Spanish, Portuguese, Italian, Dutch, the Nordic languages,
# Polish, Turkish and Indonesian, and not English words.
_FOREIGN_WORDS = """der das den dem und nicht nie niemals immer kein keine mit vor nach statt ein eine für
    zuerst le la les des du et ne pas jamais toujours avec avant pour dans une au utilise utiliser utilisez
    el los las una nunca siempre con sin antes para por que usa usar de en não sempre com sem da em uma
    il gli di non mai prima senza della het een niet nooit altijd voor gebruik och inte ikke alltid aldrig
    zawsze nigdy przed bez ve bir asla yerine kullan dan yang jangan selalu untuk gunakan sebelum"""
FOREIGN_WORDS = frozenset(_FOREIGN_WORDS.split())


def is_english(text: str, knows: Callable[[str], bool] = lambda word: True) -> bool:
    """`knows` tells whether a word is in an English vocabulary. Code and quotations don't count."""
    prose = QUOTED.sub(" ", CODE_SPAN.sub(" ", text))
    letters = [letter for letter in prose if letter.isalpha()] or [
        letter for letter in text if letter.isalpha()
    ]
    if sum(not letter.isascii() for letter in letters) > FOREIGN_LETTERS * len(letters):
        return False
    first, *rest = PROSE_WORD.findall(prose) or [""]
    words = [first.lower(), *(word for word in rest if word.islower())]  # names tell nothing
    english = sum(word in FILLER and len(word) > 2 for word in words)
    foreign = sum(word in FOREIGN_WORDS or not word.isascii() for word in words)
    if len(words) > 1 and (english or foreign):
        return english >= foreign
    long = [word for word in words if len(word) > 3]
    return len(long) < 3 or sum(map(knows, long)) > KNOWN_WORDS * len(long)
