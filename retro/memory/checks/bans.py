"""What a sentence forbids outright, read from its English.

A check knows no circumstances, so a ban counts only where the name is the direct object of the
negation and nothing narrows it: "Never run `x`", but not "Never run `x` on main".
"""

import re
from typing import NamedTuple

from retro.core.markdown import CODE_SPAN

NEGATION = re.compile(r"\b(?:never|do not|don't|must not|avoid|stop|no|not|instead of|rather than)\b", re.I)
CONTRAST = ("not", "instead of", "rather than")  # as in "Use X, not Y"
CONDITION = re.compile(
    r"\b(?:unless|without|until|except|only|if|before|after|first|while|forget|skip|omit|preferably"
    r"|try|whenever|where|when(?! committing| you commit))\b",
    re.I,
)
# "In tests, never …", "Use X in scripts, not Y". The repository as a whole is no circumstance.
CIRCUMSTANCE = re.compile(
    r"(?:^(?:for|on)|\b(?:in|inside|under|during)) "
    r"(?!(?:this|the|our) (?:repo|project|code|\S+ skill)|code|commit)",
    re.I,
)
# What follows a reason's first word explains the rule, and does not narrow it.
REASON = re.compile(r"\b(?:because|since|so that|otherwise)\b|, (?:which|as)\b", re.I)
CLAUSE_END = re.compile(r"[;:,.!]\s|[.!]$|\s[-–—]+\s|—|\s\(|\)|\sinstead\b")

# The words that may stand between the negation and the name.
LEAD = re.compile(
    r"""\s*(?:ever\s)?
    (?:(?:us|invok|execut|leav|introduc|includ|writ)(?:e|ing)\s
      |(?:run|call|add|put|pass|import|commit|push)(?:n?ing|ting)?\s(?:with\s)?)?
    (?:(?:an?|the|any|new|bare|plain|raw)\s)*""",
    re.I | re.X,
)
NAMES = re.compile(r"`_+`(?:(?:,? (?:or|and|nor) |, | ?/ ?)`_+`)*")
# The words that may follow it, and leave the ban whole.
TAIL = re.compile(
    r"""(?:\s(?:calls?|statements?|commands?|flags?|directly|here|anywhere|again|ever|at\sall|yourself
      |when\s(?:committing|you\scommit)
      |(?:in|into|for|to)\s(?:an?\s|the\s|this\s|our\s|any\s)?
        (?:(?:library|production|source|new|committed|application)\s)?
        (?:code(?:base)?|repo(?:sitory)?|project|commits?(?:\s(?:message|subject)s?)?)))*\s*""",
    re.I | re.X,
)
# "Use X, not Y, for packages" says what Y is for. It does not keep Y for other work.
PURPOSE = re.compile(r"\s(?:for|to|as)\s[\w\s-]+")
WITH_COMMAND = re.compile(r"\s(?:with|to|on|for)\s`_+`")
# Acts that people name in words, and their commands.
ACTS = {r"force[- ]push(?:ing|es)?": "git push --force"}
# A program, perhaps a subcommand, and flags, with no code span around them.
BARE_COMMAND = re.compile(
    r"[a-z][\w-]*(?: (?!(?:in|to|for|as|at|here|again|ever|anywhere|directly|instead)\b)[a-z]+)?"
    r"(?: --?\w[\w-]*)*"
)


class Ban(NamedTuple):
    names: tuple[str, ...]
    quoted: bool  # the names were written as code
    verb: str  # the words before them: "run", "commit with"
    has_purpose: bool  # it says what the names would be used for


def masked(text: str) -> str:
    """The same length, with each code span's content blanked, so that no word in it reads as prose."""
    return CODE_SPAN.sub(lambda span: f"`{'_' * len(span[1])}`", text)


def is_conditional(text: str) -> bool:
    rule = REASON.split(masked(text))[0]
    opening = NEGATION.split(rule)[0]
    return bool(CONDITION.search(rule) or CIRCUMSTANCE.search(opening))


def negated_clause(text: str) -> str:
    """What follows the first negation, to the end of its clause."""
    shown = masked(text)
    negation = NEGATION.search(shown)
    return text[negation.end() : _clause_end(shown, negation.end())] if negation else ""


def ban_in(text: str) -> Ban | None:
    shown = masked(text)
    negation = NEGATION.search(shown)
    if negation is None:
        return None
    lead = LEAD.match(shown, negation.end())
    start = lead.end() if lead else negation.end()
    names, end = _names_at(text, shown, start)
    tail = shown[end : _clause_end(shown, end)]
    offers_another = negation[0].lower() in CONTRAST or bool(re.search(r"[;.,:] use ", shown[end:], re.I))
    has_purpose = offers_another and bool(PURPOSE.fullmatch(tail)) and not TAIL.fullmatch(tail)
    if not names or not (has_purpose or TAIL.fullmatch(tail)):
        return None
    return Ban(names, shown[start] == "`", shown[negation.end() : start].strip().lower(), has_purpose)


def _names_at(text: str, shown: str, start: int) -> tuple[tuple[str, ...], int]:
    """The names that start there, and where they end."""
    if listed := NAMES.match(shown, start):
        names = tuple(CODE_SPAN.findall(text[start : listed.end()]))
        command = WITH_COMMAND.match(shown, listed.end())
        if command and names[0].startswith("-"):  # "`--force` with `git push`"
            program = CODE_SPAN.findall(text[command.start() : command.end()])[0]
            return tuple(f"{program} {flag}" for flag in names), command.end()
        return names, listed.end()
    for wording, act in ACTS.items():
        if said := re.compile(wording, re.I).match(shown, start):
            return (act,), said.end()
    bare = BARE_COMMAND.match(shown, start)
    return ((bare[0],), bare.end()) if bare else ((), start)


def _clause_end(shown: str, start: int) -> int:
    ends = (pattern.search(shown, start) for pattern in (CLAUSE_END, REASON))
    return min((end.start() for end in ends if end), default=len(shown))
