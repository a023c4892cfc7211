"""Slow steps, polling, permissions and untested claims, added up over sessions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from retro.core.records.session import Cost, Moment, Session
from retro.extract.merge import session_count
from retro.extract.work.wording import Noticed

MIN_SLOW_SECONDS = 240
# How often each kind must be seen, and in how many sessions.
ENOUGH = {"blocked": (2, 1), "refused": (3, 2), "unverified": (3, 2)}
_NARROWABLE = re.compile(r"test|spec|lint|check|e2e|jest|mypy|tsc|tox|clippy|verify|\bci\b")
# These take no time of their own, so a long one was waiting for approval.
_QUICK = re.compile(r"(?:git (?!clone|lfs)|gh |glab |(?:pgrep|rm|mv|cp|mkdir|sleep|open|ruff|cat)$)")
_RISKY = re.compile(
    r"\b(?:rm|sudo|push|reset|clean|publish|deploy|delete|destroy|apply|curl|ssh|kill|pkill|chmod)\b"
)
_ANY_CODE = frozenset({"python", "python3", "node", "bash", "sh", "zsh", "npx", "eval", "xargs"})
BLOCKING_FORMS = {
    "gh pr checks": "gh pr checks --watch",
    "gh run view": "gh run watch",
    "gh run list": "gh run watch",
    "glab ci": "glab ci status --live",
    "kubectl get": "kubectl wait",
    "docker compose ps": "docker compose up --wait",
}


@dataclass
class Friction:
    """Adds up the moments of one project's sessions."""

    seen: defaultdict[tuple[str, str], list[Moment]] = field(default_factory=lambda: defaultdict(list))

    def add(self, session: Session, moments: Sequence[Moment]) -> None:
        for moment in moments:
            if moment.subject and (kind := _kind(moment, session)):
                self.seen[kind, "" if kind == "unverified" else moment.subject].append(moment)

    def noticed(self) -> Iterator[Noticed]:
        for (kind, _), moments in self.seen.items():
            count, cost = sum(m.times for m in moments), sum((m.cost for m in moments), Cost())
            times, sessions = ENOUGH.get(kind, (1, 1))
            recurs = count >= times and session_count(moment.at for moment in moments) >= sessions
            if recurs and (not kind.startswith("slow") or cost.seconds >= MIN_SLOW_SECONDS):
                subject, cited = moments[0].subject, tuple(moment.at for moment in moments)
                yield Noticed(kind, subject, BLOCKING_FORMS.get(subject, ""), cited, cost, count)


def _kind(moment: Moment, session: Session) -> str:
    subject, event = moment.subject, session.events[moment.event]
    if moment.kind == "unverified":
        return "unverified"
    if event.action not in ("shell", "mcp", "web"):
        return ""
    if moment.kind == "slow" and event.action == "shell" and not _QUICK.match(subject):
        return "slow" if _NARROWABLE.search(subject) else "slow_step"
    if moment.kind == "polling" and subject != "sleep":
        return "polling" if subject in BLOCKING_FORMS else "waiting"
    if moment.how == "user-rejected":
        return "refused" if _is_plain_no(session, moment.event) and event.action == "shell" else ""
    # retro never suggests opening up what can destroy, publish or run anything at all.
    if _RISKY.search(subject) or subject in _ANY_CODE:
        return ""
    return {"approval": "approval", "rule": "blocked", "automode-blocked": "blocked"}.get(moment.how, "")


def _is_plain_no(session: Session, at: int) -> bool:
    """With words attached, a refusal is usually about the moment, and the words are read on their own."""
    return not any(event.carrier == "rejection" for event in session.events[at + 1 : at + 3])
