"""Secrets as people and shells write them, which rule sets made for source code miss."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from retro.core.redact.match import Match
from retro.core.redact.randomness import is_random_letters

QUOTE = r"""\\?["'`]"""
VALUE = r"""(?P<secret>[^\s"'`\\]{4,200})"""
NAME_END = r"(?:[_-]?(?:access[_-]?)?key|_base|_value)?"
ASSIGNED = rf"""(?:{QUOTE}|\*\*)?[ \t]{{0,20}}(?::=|=>|=|:)(?:\*\*)?[ \t]{{0,20}}(?P<quote>{QUOTE})?"""
PASSWORD = r"(?:pass(?:word|wd|phrase)|pwd|(?<=_)pass)"
SAID = rf"(?: (?:for|of|to|on)(?: \S{{1,40}}){{1,4}}?)? (?:is|was|to)(?: now)?:?\s+(?P<quote>{QUOTE}|\*\*)?"
STAND_IN = (
    r"(?i)example|placeholder|change-?_?me|your|dummy|fake|sample|redacted|mock|test|xxxx|\*\*\*|\.\.\.|…"
    r"|^(?:phc|pk_live|pk_test|sb_publishable)_"  # keys that are made to be published
    r"|^(?:gh[pousr]|glpat|xox[bp]|sk)[_-]\w{0,8}$"  # too short for a token of that provider
    r"|^(?:my)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token)\d{0,3}$|^[$<%{\[(=/~]|[${]\{|://"
)
# A call, an index, a dotted name or a type: code that fetches a secret, and not the secret.
CODE = r"[&*!@]?[A-Za-z_][\w:>-]*(?:(?:\??\.[A-Za-z_$][\w$]*)+!?(?:[(\[].*)?|!?[(\[<].*)"


def _is_value(value: str, quoted: bool) -> bool:
    return not re.search(STAND_IN, value) and (quoted or not re.fullmatch(CODE, value))


def _is_password(value: str, quoted: bool) -> bool:
    """Not a word, a name or a number, any of which may follow `password:` in honest text."""
    if len(value) < 6 or not value.isascii() or not _is_value(value, quoted):
        return False
    if is_random_letters(value):
        return True
    named = re.fullmatch(r"[A-Za-z]+(?:[_.:/-]+[A-Za-z]+)*|[A-Z0-9]+(?:_[A-Z0-9]+)+|[\d.^~-]+", value)
    coded = re.fullmatch(r"(?i)(?:argon2|pbkdf2|sha-?\d|base64|utf-?8|md5|u?int\d)[\w-]*", value)
    return not named and not coded and re.search(r"[\d!@#$%^&*]", value) is not None


def _is_key(value: str, quoted: bool) -> bool:
    mixed = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value)) >= 3 or re.search(r"\d{6}", value)
    return len(value) >= 12 and bool(mixed or is_random_letters(value)) and _is_password(value, quoted)


def _is_long_key(value: str, quoted: bool) -> bool:
    """Where the name says little, the value must be one unbroken run."""
    return _is_key(value, quoted) and re.search("[A-Za-z0-9+/]{20}", value) is not None


def _is_issued(value: str, quoted: bool) -> bool:
    return "EXAMPLE" not in value and len(set(value[-16:])) > 4


class Rule(NamedTuple):
    name: str
    cues: tuple[str, ...]  # in lower case; the pattern is tried where one of them starts
    pattern: str
    accepts: Callable[[str, bool], bool]


PEM_HEAD = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:[\s>]|\\[nr]){0,40}"
PEM_BODY = r"(?:Proc-Type.{0,80}\s.{0,80}\s+)?[\w+/=]{20}[\w+/=\s\\>]{0,8000}(?:-----END [A-Z ]+-----)?"
AWS_ID = r"(?<![A-Z0-9])(?P<secret>A[KS]IA[A-Z0-9]{16})(?![A-Za-z0-9])"
OPENAI_KEY = r"(?<![\w-])(?P<secret>sk-(?:(?:proj|svcacct|admin)-[\w-]{32,400}|[A-Za-z0-9]{32,400}))"
GITHUB_TOKEN = r"(?P<secret>gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255})"
BASIC_AUTH = r"(?i)authorization\W{1,6}(?:basic|token) (?P<secret>[\w+/=-]{12,400})"
OPTIONS = r"[^\n|;&]{0,300}?"
ARGUMENT = rf"(?P<quote>{QUOTE})?{VALUE}"
# A bare `key` is as often a cache's or a map's.
KEY_KINDS = (
    "api",
    "access",
    "account",
    "auth",
    "private",
    "signing",
    "encryption",
    "license",
    "master",
    "app",
)
KEY_NAMES = [f"{kind}{gap}key" for kind in KEY_KINDS for gap in ("", " ", "_", "-")]
KEY_CUES = ("token", "secret", "credential", *KEY_NAMES)
KEY = rf"(?:token|secret|credentials?|(?:{'|'.join(KEY_KINDS)})[ _-]?key){NAME_END}"
VARIABLE_KEY = r"(?<=[A-Z0-9])(?<!PUBLIC)(?<!PUBLISHABLE)(?<!SITE)(?<!CACHE)(?<!GPG)_KEY"
OTHER_TOKENS = r"(?<![\w-])(?P<secret>ya29\.[\w-]{30,400}|[sr]k_test_[A-Za-z0-9]{24,200})"
FOREIGN_PASSWORDS = ("passwort", "kennwort", "contraseña", "senha", "密码", "密碼", "パスワード", "비밀번호")
FOREIGN_SAID = (
    rf"(?i:{'|'.join(FOREIGN_PASSWORDS)})(?: (?:ist|lautet|es|é)|[是为為は는])?[\s:：=]{{0,4}}"
    rf"(?P<quote>{QUOTE})?(?P<secret>[!#-&(-\[\]-_a-~]{{4,200}})"
)

RULES = (
    Rule("private-key", ("-----begin",), f"(?P<secret>{PEM_HEAD}{PEM_BODY})", _is_issued),
    Rule("aws-key-id", ("akia", "asia"), AWS_ID, _is_issued),
    Rule("anthropic-token", ("sk-ant-",), r"(?P<secret>sk-ant-[a-z]{3,5}\d\d-[\w-]{20,400})", _is_issued),
    Rule("openai-key", ("sk-",), OPENAI_KEY, _is_key),
    Rule("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), GITHUB_TOKEN, _is_issued),
    Rule("provider-token", ("ya29.", "sk_test_", "rk_test_"), OTHER_TOKENS, _is_issued),
    Rule("url-password", ("://",), r"://[^\s:/@]{0,64}:(?P<secret>[^\s/@]{4,128})@[\w\[]", _is_password),
    Rule("password", ("pass", "pwd"), f"(?i){PASSWORD}{ASSIGNED}{VALUE}", _is_password),
    Rule("password", ("pass",), f"(?i){PASSWORD}{SAID}{VALUE}", _is_password),
    Rule("password", FOREIGN_PASSWORDS, FOREIGN_SAID, _is_password),
    Rule("password", ("password ",), f"(?i)password {ARGUMENT}", _is_key),
    Rule("command-password", ("--pass",), f"--pass(?:word|wd)? {ARGUMENT}", _is_password),
    Rule(
        "command-password", ("mysql", "mariadb"), rf"[a-z]+(?= ){OPTIONS} -p(?![\d:]+\s){ARGUMENT}", _is_value
    ),
    Rule("command-password", ("sshpass", "docker login"), f"{OPTIONS} -p ?{ARGUMENT}", _is_password),
    Rule("command-password", ("redis-cli",), f"{OPTIONS} -a {ARGUMENT}", _is_password),
    Rule("command-password", ("curl ",), rf"{OPTIONS} (?:-u|--user)\W{{0,3}}[\w.@-]+:{VALUE}", _is_password),
    Rule("assigned-key", KEY_CUES, f"(?i){KEY}{ASSIGNED}{VALUE}", _is_key),
    Rule("assigned-key", KEY_CUES, f"(?i){KEY}{SAID}{VALUE}", _is_key),
    Rule("assigned-key", ("_key",), f"{VARIABLE_KEY}{ASSIGNED}{VALUE}", _is_long_key),
    Rule("authorization", ("bearer ",), r"(?i)bearer (?P<secret>[\w.~+/=-]{16,2000})", _is_key),
    Rule("authorization", ("authorization",), BASIC_AUTH, _is_issued),
)


CUES = {cue: [rule for rule in RULES if cue in rule.cues] for rule in RULES for cue in rule.cues}


def find_in_prose(text: str) -> Iterator[Match]:
    # The one letter that grows in lower case would shift the offsets.
    lowered = text.replace("İ", "I").lower()
    for cue, rules in CUES.items():
        position = -1
        while (position := lowered.find(cue, position + 1)) >= 0:
            yield from filter(None, (_match(rule, text, position) for rule in rules))


def _match(rule: Rule, text: str, position: int) -> Match | None:
    if not (found := re.compile(rule.pattern).match(text, position)):
        return None
    quoted, start = bool(found.groupdict().get("quote")), found.start("secret")
    value = found["secret"].rstrip(".,;:)]}*| \n" if quoted else ".,;:)]}*|?> \n")
    return Match(start, start + len(value), "secret", rule.name) if rule.accepts(value, quoted) else None
