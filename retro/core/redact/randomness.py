"""Runs of characters that look generated, whatever rule they match."""

import re
from collections.abc import Iterator

from retro.core.redact.match import Match

RUN = re.compile(r"[A-Za-z0-9_+/-]{16,}+=*+")
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
SYLLABLE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
CHECKSUM = r"sha(?:1|256|384|512)-[A-Za-z0-9+/]{27,86}={1,2}"  # as lock files and web pages pin a download
# Object names, checksums and ids: random, and public.
PUBLIC_ID = rf"{UUID}|(?<![A-Za-z0-9])(?:[0-9a-f]{{40}}|[0-9a-f]{{64}})(?![A-Za-z0-9])|{CHECKSUM}"
# A lesson's id, and a link to a commit by its short name.
SHORT_ID = r"(?<![^/])(?:[a-z0-9]{1,16}-){1,4}[0-9a-f]{6}(?![^/])|(?<=commit/)[0-9a-f]{7,16}(?![^/])"
SECRET_CUE = r"(?i)key|token|secret|passw|credential|auth|bearer|api"
URL_WITH_PASSWORD = r"://[^\s:/@]{0,64}:[^\s/@]{3,128}@"
CUE_REACH = 48
# The mean length of a word in `parseHttpHeader` or `MAX_RETRY_2`; random text changes class sooner.
SHORTEST_MEAN_SYLLABLE = 3.0


def has_token(text: str) -> bool:
    """Whether the full rule set could find anything here. It errs towards yes."""
    if "://" in text and re.search(URL_WITH_PASSWORD, text):
        return True
    return any(_could_be_token(run) or re.search(UUID, run[0]) for run in RUN.finditer(text))


def find_tokens(text: str) -> Iterator[Match]:
    """What the full rule set would have to look at, less the ids that nothing marks as a key."""
    for run in RUN.finditer(text):
        if _could_be_token(run) and (_follows_cue(run) or not re.search(PUBLIC_ID, run[0])):
            yield Match(*run.span(), "unsure", "token-like")


def _could_be_token(run: re.Match[str]) -> bool:
    if re.fullmatch(CHECKSUM, run[0]):
        return False
    if re.search(UUID, run[0]):
        return _follows_cue(run) or re.fullmatch(rf"[A-Za-z]+[_-]{UUID}", run[0]) is not None
    with_digits = not all(map(str.isalpha, re.findall("[A-Za-z0-9]{16,}", run[0])))
    if with_digits or re.search("[a-z]{24}|[A-Z]{24}", run[0]):
        return True
    prefixed = re.search(r"[_-](?=(?:[A-Za-z]*\d){2})(?=\d*[A-Za-z])[A-Za-z0-9]{12}", run[0])
    return bool(prefixed) or is_random(run[0]) or (_follows_cue(run) and len(re.findall(r"\d", run[0])) >= 3)


def _follows_cue(run: re.Match[str]) -> bool:
    reach = max(0, run.start() - CUE_REACH)
    return re.compile(SECRET_CUE).search(run.string, reach, run.start()) is not None


def is_random(run: str) -> bool:
    syllables = re.findall(SYLLABLE, run)
    size = sum(map(len, syllables))
    # Only changes of class inside a word count: `a/b/c-1-2-3` is short words, not noise.
    changes = len(syllables) - len(re.findall("[A-Za-z0-9]+", run))
    return size >= 16 and changes >= 5 and size / len(syllables) < SHORTEST_MEAN_SYLLABLE


def is_random_letters(value: str) -> bool:
    """Both cases, in no order that words would give. One generated password in ten has no digit."""
    if len(value) < 10 or not (value.isascii() and value.isalpha()) or value.islower() or value.isupper():
        return False
    words = [
        word for word in re.findall("[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}", value) if re.search("[aeiouy]", word)
    ]
    in_camel_case = any(word.islower() for word in words[:1])
    few_words = sum(map(len, words)) < len(value) * (0.4 if in_camel_case else 0.6)
    return few_words and len(re.findall(SYLLABLE, value)) >= 4


def find_unsure(text: str) -> Iterator[Match]:
    """What looks like a secret, though no rule may know it."""
    for run in RUN.finditer(text):
        rest = re.sub(f"{PUBLIC_ID}|{SHORT_ID}", " ", run[0])
        pieces = [rest, *re.findall("[A-Za-z0-9]{20,}", rest)]
        if len(rest) >= 20 and any(map(is_random, pieces)):
            yield Match(*run.span(), "unsure", "random-looking")
