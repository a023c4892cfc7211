"""A frame: what to do, what not to do, when, and why; and how two halves make one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from retro.extract.frames import vocabulary
from retro.extract.frames.clause import Act
from retro.extract.frames.grammar import Grammar, grammar_of


@dataclass(frozen=True)
class Directive:
    language: str
    wanted: Act | None = None
    unwanted: Act | None = None
    subject: str = ""
    scope: str = ""
    reason: str = ""
    marks: frozenset[str] = frozenset()  # those of its clauses, and "passing", "question" or "remainder"

    @property
    def grammar(self) -> Grammar:
        return grammar_of(self.language)

    @property
    def acts(self) -> list[Act]:
        return [act for act in (self.wanted, self.unwanted) if act]

    @property
    def words(self) -> str:
        return " ".join([self.subject, *(part for act in self.acts for part in act), self.scope])


def paired(found: list[Directive], in_one_sentence: bool = False) -> Iterator[Directive]:
    """A ban next to a wish is one lesson where the wish is what to do in its place."""
    at = 0
    while at < len(found):
        pair = found[at : at + 2]
        if len(pair) == 2 and _complete_each_other(pair[0], pair[1], in_one_sentence):
            yield _joined(*pair)
            at += 2
        else:
            yield found[at]
            at += 1


def _complete_each_other(one: Directive, other: Directive, in_one_sentence: bool) -> bool:
    if len(one.acts) != 1 or len(other.acts) != 1 or bool(one.wanted) == bool(other.wanted):
        return False
    wish, ban = (one, other) if one.wanted else (other, one)
    if "fragment" in ban.marks:
        if wish.subject and ban.acts[0].verb:
            return False
        return "question" not in ban.marks or " " not in ban.acts[0].thing
    unlike = wish.acts[0].verb not in (ban.acts[0].verb, one.grammar.verbs.use)
    if unlike and ((one.marks | other.marks) & {"reproach", "omission"} or (wish.scope and not ban.scope)):
        return False
    if one.subject or other.subject or (one.scope and other.scope and one.scope != other.scope):
        return False
    # In "never skip tests, fix them" the ban stands alone.
    if any(one.grammar.has("vague", part.acts[0].thing) for part in (wish, ban)):
        return False
    if in_one_sentence and ban is one and not (one.scope or other.scope or "standing" in wish.marks):
        return True
    topics = {vocabulary.topic_of(" ".join(part.acts[0])) for part in (wish, ban)}
    verbs = {wish.acts[0].verb, ban.acts[0].verb}
    if "ask" in verbs and len(verbs) > 1:
        return False  # "use a queue, don't ask again" says two things
    same_matter = len(topics) == 1 or bool(topics & {"general", "tools"})
    same_deed = len(verbs) == 1 and (in_one_sentence or verbs.isdisjoint(one.grammar.verbs.light))
    offers_way = wish.acts[0].verb == one.grammar.verbs.use or same_deed
    return (offers_way and same_matter) or (topics != {"general"} and len(topics) == 1 and ban is one)


def _joined(one: Directive, other: Directive) -> Directive:
    return replace(
        one,
        wanted=one.wanted or other.wanted,
        unwanted=one.unwanted or other.unwanted,
        subject=one.subject or other.subject,
        scope=one.scope or other.scope,
        reason=one.reason or other.reason,
        marks=frozenset().union(*(part.marks for part in (one, other) if "fragment" not in part.marks)),
    )


def without_preludes(found: list[Directive]) -> list[Directive]:
    """ "Why did you X?" only leads up to a "never X on main" that says it better."""
    banned = {one.unwanted.verb for one in found if one.unwanted and "reproach" not in one.marks}
    return [one for one in found if "reproach" not in one.marks or one.acts[0].verb not in banned]
