"""The moments that bear on a problem which the person describes."""

from collections.abc import Sequence

from retro.core.records.session import Moment, Session
from retro.core.text import stems

READ_CHARACTERS = 1500
LEAD_UP_EVENTS = 4
# A word of the problem that names a kind of moment: "slow" asks for slow steps, whatever their text.
KINDS = {
    "slow wait long time timeout hang forever langsam lento 慢 遅 느림": "slow polling stop",
    "fail failure error flaky crash fehler erro 错误 失败 エラー 오류": "error retry",
    "permission denied approval approve prompt blocked sandbox 权限 権限 권한": "refusal block stop",
    "search searching find finding lost look": "search reread",
    "repeat repeated again loop retry circles": "retry repeat polling rework reread repeated-prompt",
    "interrupt interrupted interruption": "interruption refusal",
    "correction corrections correct mistake mistakes": "correction",
    "claim claims untested unverified": "unverified",
}
# These describe any problem at all.
GENERIC = frozenset(
    stems(
        """agent claude codex gemini keep keeps kept why what how wrong problem problems issue issues thing
        get gets getting too much many so not no never don't doesn't take takes taking often still very
        everything anything something lately today about were has have had went go goes
        session sessions there instead file files code"""
    )
)


def bearing_on(problem: str, session: Session, moments: Sequence[Moment]) -> tuple[Moment, ...]:
    """A moment must mention half of what the problem names; one word is enough where its kind fits too."""
    asked = set(stems(problem)) - GENERIC
    kinds = {kind for words, named in KINDS.items() if asked & set(stems(words)) for kind in named.split()}
    subject = asked - {stem for words in KINDS for stem in stems(words)}
    if not subject:
        return tuple(moment for moment in moments if moment.kind in kinds)

    def bears(moment: Moment) -> bool:
        shared = _shared(subject, set(stems(_text(moment, session))))
        return 2 * shared >= len(subject) or (shared > 0 and moment.kind in kinds) or shared > 2

    return tuple(filter(bears, moments))


def _shared(subject: set[str], present: set[str]) -> int:
    """How many words of the subject are present, whole or at an end of a word, as "test" is in "pytest"."""
    count = 0
    for word in subject:
        count += word in present or (len(word) > 3 and any(_starts_or_ends(word, other) for other in present))
    return count


def _starts_or_ends(word: str, other: str) -> bool:
    return other != "latest" and (other.startswith(word) or other.endswith(word))


def _text(moment: Moment, session: Session) -> str:
    """What the moment is about, with its output or with the calls that a message answers."""
    event = session.events[moment.event]
    said = event.text[:READ_CHARACTERS]
    gist = f"{moment.subject} {said if event.kind == 'human' else event.command[:READ_CHARACTERS]}"
    start = max(moment.event - LEAD_UP_EVENTS, 0) if event.kind != "call" else moment.event
    stop = moment.event + (2 * moment.times if moment.kind == "search" else 1)
    calls = " ".join(
        f"{call.command[:READ_CHARACTERS]} {call.path.removeprefix(session.ref.cwd)}"
        for call in session.events[start:stop]
        if call.kind == "call"
    )
    return f"{gist} {said} {calls}"
