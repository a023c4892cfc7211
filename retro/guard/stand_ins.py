"""Made-up passwords, tokens and people, which tests are full of. They pass in test files alone."""

import re

from retro.core.redact.match import Match

TEST_PATH = (
    r"(?i:(?:^|/)_*(?:tests?|specs?|testdata|test_data|testutils?|fixtures?|mocks?|e2e)_*/)"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|[^/]*(?:[._-](?:test|spec)s?|[a-z]Tests?)\.\w+)$"
)
PEOPLE = (
    r"(?i)alice|bob|carol|charlie|dave|eve|j(?:ohn|ane)?[._-]?(?:doe|smith)|john|jane|joe|admin|other|alex"
    r"|(?:test|fake|mock|dummy|demo|some|other|user)[\w.-]*|\w{1,2}"
)
PROVIDER_PREFIX = r"^(?:(?:[a-z]{2,6}\d{0,2}[_-]){1,3}|A[KS]IA)"
RESPELLED_WORD = r"(?i)s[e3]cr[e3][t7]|p[a@4][s$5]{2}(?:w[o0]?r?d|phrase)?|t[o0]k[e3]n|[a@4]dm[i1]n|t[e3]st"
WORD = r"(?<![a-z])[a-z]{3,12}(?![a-z])|[A-Z][a-z]{2,11}(?![a-z])|(?<![A-Za-z])[A-Z]{3,12}(?![A-Za-z])"
UNSPEAKABLE = r"(?i)^[^aeiouy]*$|[^aeiouy]{4}"
DIGIT_INSIDE_WORD = r"[A-Za-z]\d+[a-z]|\d[A-Za-z]{1,3}\d"
SHORTEST_SEQUENCE = 3
# Under half of what Anthropic issues after the prefix, so it is no key and gives none away.
CUT_SHORT = r"sk-ant-[a-z]{3,5}\d\d-[\w-]{0,46}"


def is_test_file(path: str) -> bool:
    return re.search(TEST_PATH, path) is not None


def is_stand_in(match: Match, text: str, user_name: str) -> bool:
    value = text[match.start : match.end]
    if match.kind == "path":
        owner = re.split(r"[/\\]", value)[-1]
        return owner.lower() != user_name.lower() and re.fullmatch(PEOPLE, owner) is not None
    return match.kind == "secret" and (bool(re.fullmatch(CUT_SHORT, value)) or _is_typed_by_hand(value))


def _is_typed_by_hand(value: str) -> bool:
    """Whether words and sequences such as `abc` and `000` leave next to nothing of it."""
    rest = re.sub(PROVIDER_PREFIX, "", value)
    rest = _without_sequences(re.sub(RESPELLED_WORD, " ", rest))
    if re.search(DIGIT_INSIDE_WORD, rest):
        return False
    rest = re.sub(WORD, lambda word: word[0] if re.search(UNSPEAKABLE, word[0]) else " ", rest)
    unexplained = sum(map(str.isalnum, rest))
    return unexplained <= min(len(value) // 4, 3 + len(value) // 12)


def _without_sequences(text: str) -> str:
    pieces = []
    start = 0
    for end in range(1, len(text) + 1):
        if end < len(text) and (
            ord(text[end]) - ord(text[end - 1]) in (0, 1) or text[end - 1 : end + 1] == "90"
        ):
            continue
        pieces.append(" " if end - start >= SHORTEST_SEQUENCE else text[start:end])
        start = end
    return "".join(pieces)
