"""The prose and the routing fields of a lesson that comes from a sentence."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from retro.core.records.lesson import Area, Category, Lesson, Severity
from retro.extract.frames import vocabulary
from retro.extract.frames.clarity import is_clear
from retro.extract.frames.clause import cut
from retro.extract.frames.directive import Directive
from retro.extract.frames.grammar import Grammar
from retro.extract.frames.lasting import is_order
from retro.extract.frames.names import bare, code_in
from retro.extract.frames.typos import is_everyday
from retro.extract.frames.wording import IsFresh, as_sentence, frame_of, slots, with_synonyms

AREAS: Mapping[str, Area] = {
    "checks": "automated checks",
    "tests": "automated checks",
    "packages": "tool use",
    "tools": "tool use",
    "style": "review rules",
    "docs": "review rules",
    "secrets": "access",
}
KINDS = {
    "swap": "swap",
    "long_swap": "swap",
    "prefer": "swap",
    "ban": "ban",
    "never": "ban",
    "do": "do",
    "always": "do",
    "both": "both",
}
_FOLDER = re.compile(r"\b(?:in|inside|under) (?:the )?`(?:\./)?([\w-][\w./-]*)/`", re.IGNORECASE)


class Origin(NamedTuple):
    how: str  # corrected, stated or typed: a key under `[explain]`
    ran: int = 0  # how often the agent had run the unwanted command


class Names(NamedTuple):
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    folder: str = ""


def names_of(directive: Directive) -> Names:
    """What a check could hold the agent to. A ban with a condition or a place names nothing to avoid."""
    avoid = prefer = before = ""
    scope = f"{directive.scope} {directive.unwanted.thing if directive.unwanted else ''}"
    folder = found[1] if (found := _FOLDER.search(scope)) else ""
    if directive.wanted:
        prefer = _sole_name(directive.wanted.thing, directive.grammar)
        before = (vocabulary.routine_in(directive.scope) or "") if is_order(directive) else ""
    if directive.unwanted and (not directive.scope or _FOLDER.fullmatch(directive.scope)):
        thing = _FOLDER.sub("", directive.unwanted.thing).strip()
        habit = vocabulary.habit_in(f"{directive.unwanted.verb} {thing}")
        limited = habit.startswith("git") and thing not in ("", "commits") and not thing.startswith("`")
        avoid = _sole_name(thing, directive.grammar) or ("" if limited else habit)
    return Names(avoid, prefer, before, folder)


def _sole_name(thing: str, grammar: Grammar) -> str:
    found = re.fullmatch(r"(?:the )?`([^`]+)`(?: directly| statements| calls)?", bare(thing, grammar))
    return found[1] if found else ""


def explained(
    rule: str, grammar: Grammar, directive: Directive | None, origin: Origin, is_fresh: IsFresh
) -> Lesson:
    """A lesson for `rule`, with no id or evidence yet. `directive` is its frame, where it has one."""
    topic = vocabulary.topic_of(rule)
    if topic == "general" and directive and "program" in directive.marks:
        topic = "tools"
    names = names_of(directive) if directive else Names()
    prose = _Prose(grammar, _values(rule, topic, grammar, directive), is_fresh)
    kind = _kind(directive)
    bans_name = kind == "ban" and prose.values["other"] == f"`{names.avoid}`"
    has_reason = directive and directive.reason and _is_quotable(directive.reason, grammar)
    ran = (
        prose.first(["ran"], name=f"`{names.avoid}`", count=prose.how_often(origin.ran)) if origin.ran else ""
    )
    ground, check = grammar.table.get("grounds", {}).get(topic, ("", ""))
    kinds = (kind, kind.partition("_")[0])  # "ban_scoped" falls back on "ban"
    how = prose.first([*(["how_name"] if bans_name else []), *(f"how_{one}" for one in kinds), "how_plain"])
    return Lesson(
        id="",
        lesson=rule,
        what_happened=prose.joined(prose.first([origin.how]), ran),
        why=prose.joined(
            prose.first([*(f"why_{one}" for one in kinds), "why_plain"]),
            prose.first(["reason"]) if has_reason else ground,
        ),
        how_to_apply=how if bans_name else prose.joined(how, check),
        cost_of_skipping=prose.first(["cost"]),
        category=_category(topic, origin),
        confidence="solid",
        severity=_severity(rule, topic, origin),
        area=AREAS.get(topic, "agent instructions"),
        avoid=names.avoid,
        prefer=names.prefer,
        before=names.before,
        folder=names.folder,
    )


def _is_quotable(reason: str, grammar: Grammar) -> bool:
    """A reason is a clause, so its pronouns do no harm; its paths and length are judged as a name's are."""
    return is_clear(grammar.phrase("vague").sub("x", reason), grammar)


def _kind(directive: Directive | None) -> str:
    if directive is None:
        return "plain"
    if directive.subject:
        return "state_do" if directive.wanted else "state_ban"
    if is_order(directive) and not directive.unwanted and directive.acts[0].thing:
        return "order"
    kind = KINDS.get(frame_of(directive), "plain")
    return f"{kind}_scoped" if directive.scope else kind


def _values(rule: str, topic: str, grammar: Grammar, directive: Directive | None) -> dict[str, str]:
    name, occasion, stake = grammar.table["topics"][topic]
    inner = rule.rstrip(".。")
    if grammar.code != "de" and inner[1:2].islower():
        inner = inner[:1].lower() + inner[1:]
    parts = slots(directive) | {"reason": directive.reason} if directive else {}
    if grammar.code == "en" and is_everyday((subject := parts.get("subject", "")).partition(" ")[0]):
        parts["subject"] = subject[0].lower() + subject[1:]
    return parts | {"rule": inner, "topic": name, "occasion": occasion, "stake": stake}


class _Prose(NamedTuple):
    grammar: Grammar
    values: Mapping[str, str]
    is_fresh: IsFresh

    def first(self, keys: Iterable[str], **more: str) -> str:
        """The first of these templates that the language has, and that does not repeat the person."""
        templates = self.grammar.table["explain"]
        texts = (
            templates[key].format(**values, **more)
            for key in keys
            if key in templates
            for values in (self.values, self._shortened())
        )
        return next(filter(self.is_fresh, (as_sentence(text, self.grammar) for text in texts)), "")

    def _shortened(self) -> dict[str, str]:
        """Where a full name would repeat the person, its head says more than a sentence with no name."""
        names = (key for key in ("thing", "other") if key in self.values)
        heads = {key: cut(self.values[key], self.grammar, "places", "scope")[0] for key in names}
        return {**self.values, **{key: with_synonyms(head, self.grammar) for key, head in heads.items()}}

    def how_often(self, times: int) -> str:
        return str(self.grammar.table["explain"]["once" if times == 1 else "times"].format(count=times))

    def joined(self, *sentences: str) -> str:
        return (" " if self.grammar.spaced else "").join(filter(None, sentences))


def _category(topic: str, origin: Origin) -> Category:
    if topic == "talk":
        return "communication-pattern"
    if origin.how == "corrected":
        return "scope-failure" if topic == "files" else "mistake-correction"
    return "tool-pattern" if topic in ("packages", "tools") else "preference-uncovered"


def _severity(rule: str, topic: str, origin: Origin) -> Severity:
    guards = vocabulary.mentions("severe", rule) and topic in ("secrets", "branches", "commits", "releases")
    if guards or origin.ran > 1 or any(vocabulary.mentions("severe", code) for code in code_in(rule)):
        return "high"
    return "low" if topic == "talk" and origin.how != "corrected" else "medium"
