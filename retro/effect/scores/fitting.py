"""A model says, once for each rule, which check fits it and whether it guards against harm."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from retro.agents.calls import ask
from retro.agents.exchange import Request, estimate_tokens
from retro.agents.prompt import compose, prompt_budget, quoted, schema_of
from retro.core.git.changes import tracked_paths
from retro.core.lessons import MAX_LESSON_CHARACTERS, one_line
from retro.core.records.rule import Rule
from retro.core.records.session import SessionRef
from retro.core.redact import Redactor
from retro.core.store import SCORES
from retro.core.workspace import Workspace
from retro.effect.scores.sheets import OUTPUT_CHARS, rule_key
from retro.proposals.enforcing.written_check import WrittenCheck, check_instructions
from retro.sessions import catalog
from retro.sessions.moments.timeline import steps_of

FILE_NAME = "rules.json"
RULES_SHARE = 0.5  # of a prompt
SAMPLED_SESSIONS = 30
MOST_COMMANDS = 60
MOST_FOLDERS = 80

LONGEST_RULE = 600  # characters


@dataclass(frozen=True)
class FittedCheck:
    rule: int
    sentence: str
    check: WrittenCheck


@dataclass(frozen=True)
class Reply:
    checks: tuple[FittedCheck, ...]
    safeguards: tuple[int, ...]


@dataclass(frozen=True)
class Fit:
    check: WrittenCheck | None = None
    sentence: str = ""  # the rule, worded to stand alone
    is_safeguard: bool = False


class Fitter:
    """Asks about the rules that no model has seen yet. `refs` are oldest first."""

    def __init__(self, ws: Workspace, rules: Sequence[Rule], refs: Sequence[SessionRef]) -> None:
        self.ws, self.refs = ws, refs
        self.fits = SCORES.load(ws.repo, "fits", dict[str, Fit], FILE_NAME) or {}  # by `rule_key`
        self.due = [rule for rule in rules if rule_key(rule) not in self.fits]

    @cached_property
    def prompts(self) -> list[tuple[list[Rule], Request]]:
        if not self.due:
            return []
        redactor = Redactor(self.ws.config, self.ws.user)
        usual = _usual_commands(self.refs[-SAMPLED_SESSIONS:], redactor)
        context = {
            "Checks": [check_instructions()],
            "Commands that agents ran here, and how often": usual,
            "Files and folders": [quoted(redactor.clean(" ".join(_folders(self.ws))))],
        }
        prompts = []
        for group in in_groups(self.due, int(prompt_budget(self.ws) * RULES_SHARE)):
            sections = {**context, "The rules": rule_lines(group, redactor)}
            prompts.append((group, compose("fit", sections, schema_of(Reply))))
        return prompts

    def fit(self, client: str) -> None:
        """Each reply is saved as it comes."""
        for done, (group, request) in enumerate(self.prompts):
            self.ws.progress(f"Fitting checks with {client}", done, len(self.prompts))
            self.fits |= _fits_in(ask(self.ws, client, request, Reply), group)
            SCORES.write(self.ws.repo, {"fits": self.fits}, FILE_NAME)
            self.ws.progress(f"Fitting checks with {client}", done + 1, len(self.prompts))


def _fits_in(reply: Reply, rules: Sequence[Rule]) -> dict[str, Fit]:
    fitted = {entry.rule: entry for entry in reply.checks}
    fits = {}
    for number, rule in enumerate(rules, 1):
        entry, is_safeguard = fitted.get(number), number in reply.safeguards
        if entry and len(entry.sentence) <= MAX_LESSON_CHARACTERS:
            fits[rule_key(rule)] = Fit(entry.check, one_line(entry.sentence), is_safeguard)
        else:
            fits[rule_key(rule)] = Fit(is_safeguard=is_safeguard)
    return fits


def _usual_commands(refs: Iterable[SessionRef], redactor: Redactor) -> list[str]:
    """So that a check uses the spellings that are in use."""
    counts: Counter[str] = Counter()
    for ref in refs:
        for step in steps_of(catalog.read(ref, OUTPUT_CHARS)):
            for command in () if step.looks_up else step.commands:
                if command.after not in ("|", "$(") and command.program != "cd":
                    counts[" ".join(command.words[:3])] += 1
    usual = counts.most_common(MOST_COMMANDS)
    return [f"{count} {quoted(redactor.excerpt(name)[:60])}" for name, count in usual]


def _folders(ws: Workspace) -> list[str]:
    """Two levels deep, the top level first."""
    names = set()
    for path in tracked_paths(ws.repo, ws.base):
        parts = path.split("/")
        names.add(parts[0] + "/" * (len(parts) > 1))
        if len(parts) > 2:
            names.add(f"{parts[0]}/{parts[1]}/")
    return sorted(names, key=lambda name: (name.rstrip("/").count("/"), name))[:MOST_FOLDERS]


def rule_lines(rules: Sequence[Rule], redactor: Redactor) -> Iterator[str]:
    """Numbered from 1, under their file, their headings and the sentence that introduces them."""
    place: tuple[str, ...] = ()
    for number, rule in enumerate(rules, 1):
        here = (rule.path, *rule.section, rule.lead_in[:LONGEST_RULE])
        if here != place:
            place = here
            yield f"## {quoted(redactor.clean(' > '.join(filter(None, place))))}"
        yield f"R{number} {quoted(redactor.clean(rule.text)[:LONGEST_RULE])}"


def in_groups(rules: Sequence[Rule], tokens: int) -> list[list[Rule]]:
    """Neighbouring rules, in groups that take about `tokens` each."""
    groups: list[list[Rule]] = []
    used = 0
    previous = None
    for rule in rules:
        place = " > ".join((rule.path, *rule.section, rule.lead_in[:LONGEST_RULE]))
        needed = estimate_tokens(f"R100 '{rule.text[:LONGEST_RULE]}' {place if place != previous else ''}")
        if not groups or used + needed > tokens:
            groups.append([])
            used = 0
        groups[-1].append(rule)
        used, previous = used + needed, place
    return groups
