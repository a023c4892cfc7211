"""What was noticed in the agent's work, and the lesson that it makes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from retro.core.lessons import new_id
from retro.core.records.lesson import Area, Category, Destination, Experiment, Lesson, Severity
from retro.core.records.session import Cost, Evidence
from retro.extract.frames.grammar import read_table
from retro.extract.merge import session_count

# Where a language has no wording for a kind, a more general one says the same.
FALLBACKS = {
    "redirected": "instead",
    "checks": "procedure",
    "slow_step": "slow",
    "polling": "waiting",
    "approval": "blocked",
}


@dataclass(frozen=True)
class Noticed:
    kind: str  # a key of `languages/work.toml`
    wrong: str  # the command that failed or was slow, or the name that was looked for
    right: str = ""  # what worked, or where the search ended
    evidence: tuple[Evidence, ...] = ()
    cost: Cost = Cost()  # noqa: RUF009 (frozen)
    count: int = 1
    cause: str = ""
    steps: tuple[str, ...] = ()
    whole: str = ""  # of a changed flag or variable, the command that worked
    local: bool = False  # true of this machine, and maybe not of a teammate's


class Traits(NamedTuple):
    category: Category = "tool-pattern"
    area: Area = "tool use"
    severity: Severity = "medium"
    destination: Destination = "project-rule"
    learning: bool = False
    hypothesis: bool = False


_FIX = Traits(learning=True)
_SLOW = Traits(area="slow steps", severity="low", hypothesis=True)
_PERMISSION = Traits(area="permissions", severity="low", destination="setting")
TRAITS: Mapping[str, Traits] = {
    **dict.fromkeys(("instead", "variable", "flag", "first", "folder"), _FIX),
    **dict.fromkeys(("slow", "slow_step", "polling", "waiting"), _SLOW),
    **dict.fromkeys(("approval", "blocked"), _PERMISSION),
    "no_flag": Traits(severity="low"),
    "redirected": Traits("mistake-correction"),
    "search": Traits("new-technique", "finding things", "low", "memory-note", learning=True),
    "procedure": Traits("new-technique", "agent instructions", "low", "new-skill", learning=True),
    "checks": Traits("new-technique", "automated checks", "low", learning=True),
    "refused": Traits("scope-failure", "permissions"),
    "unverified": Traits("communication-pattern", "automated checks"),
}
FROM_THE_PERSON = ("redirected", "refused", "approval")


def lesson_from(noticed: Noticed, language: str) -> Lesson:
    table, kind, right = _wording(noticed, language)
    values = {
        "wrong": f"`{noticed.wrong}`",
        "name": f"`{noticed.wrong}`",
        "right": f"`{right}`",
        "steps": _listed(noticed.steps, language),
        "count": noticed.count,
        "calls": max(noticed.cost.calls, 1),
        "time": duration(noticed.cost.seconds),
        "cause": table.get("causes", {}).get(noticed.cause, ""),
    }
    rule, happened, why, how = (text.format(**values) for text in table[kind])
    traits = TRAITS[noticed.kind]
    check = Experiment(table["check"].format(**values), table["person"], _check_time(noticed))
    recurs = session_count(noticed.evidence) > 1
    replaces = noticed.kind in ("instead", "redirected")
    return Lesson(
        id=new_id(rule),
        lesson=rule,
        what_happened=happened,
        why=why,
        how_to_apply=how,
        cost_of_skipping=table["cost"].format(**values),
        category=traits.category,
        confidence="shaky" if traits.hypothesis else "solid" if recurs else "one-shot",
        severity=traits.severity,
        area=traits.area,
        basis="hypothesis" if traits.hypothesis else "checked",
        check=check if traits.hypothesis else None,
        evidence=noticed.evidence,
        cost=noticed.cost,
        learning=traits.learning,
        untrusted=noticed.kind not in FROM_THE_PERSON,
        avoid=noticed.wrong if replaces else "",
        prefer=noticed.right if replaces or noticed.kind == "first" else noticed.whole,
        before=noticed.wrong if noticed.kind == "first" else "",
        steps=noticed.steps if noticed.kind == "procedure" else (),
        destination="personal-rule" if noticed.local else traits.destination,
    )


def _wording(noticed: Noticed, language: str) -> tuple[Mapping[str, Any], str, str]:
    """The language's table, the kind in it that fits, and the name for `{right}`."""
    tables = read_table("work")
    table = tables[language]
    for kind in (noticed.kind, FALLBACKS.get(noticed.kind)):
        if kind in table:
            return table, str(kind), noticed.right
    if noticed.whole:
        return table, "instead", noticed.whole
    return tables["en"], noticed.kind, noticed.right


def _listed(steps: tuple[str, ...], language: str) -> str:
    *others, last = [f"`{step}`" for step in steps] or [""]
    return f"{', '.join(others)} and {last}" if language == "en" else ", ".join([*others, last])


def duration(seconds: float) -> str:
    return f"{max(round(seconds), 1)} s" if seconds < 90 else f"{round(seconds / 60)} min"


def _check_time(noticed: Noticed) -> str:
    """Two runs, at most as long as the average one."""
    return duration(2 * noticed.cost.seconds / noticed.count)
