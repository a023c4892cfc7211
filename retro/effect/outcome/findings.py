"""Lessons from work that failed, and from work that lasted."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Experiment, Lesson
from retro.core.records.session import SessionRef
from retro.core.workspace import Workspace
from retro.effect.outcome.fate import REVERTS
from retro.effect.outcome.follow import Followed
from retro.effect.outcome.history import Commit
from retro.effect.outcome.requests import Reviewed
from retro.extract import builtin
from retro.extract.merge import merge
from retro.sessions.moments.scan import scan

MOST_FAILURES = 30
SHORTEST_REASON_WORDS = 3
LONGEST_REASON = 200
TRAILER = re.compile(r"[\w-]+: \S.*<.*>|Change-Id:|Reverts \S+#\d+|changes made to [0-9a-f]+|#")


def lessons_from(ws: Workspace, followed: Sequence[Followed], refs: Sequence[SessionRef]) -> list[Lesson]:
    failures = [*(lesson for work in followed for lesson in _failures(work)), *_redone(followed)]
    # Gravest, then most often seen, then newest.
    failures.reverse()
    failures.sort(key=lambda x: (x.basis != "checked", x.severity != "high", -len(x.evidence)))
    if len(failures) > MOST_FAILURES:
        ws.notify(f"Of {len(failures)} failures, the {MOST_FAILURES} gravest became lessons.")
    return merge([*failures[:MOST_FAILURES], *_successes(ws, followed, refs)])


def _successes(ws: Workspace, followed: Sequence[Followed], refs: Sequence[SessionRef]) -> Iterator[Lesson]:
    """The techniques of sessions all of whose commits have lasted: git has borne them out."""
    proven = {x.session for x in followed} - {x.session for x in followed if not x.has_lasted}
    found = builtin.extract(ws, scan(ws, [ref for ref in refs if (ref.parent or ref.id) in proven]))
    for lesson in found.lessons:
        if lesson.learning and lesson.basis == "checked":
            happened = f"{lesson.what_happened} The session's commits have lasted over a week."
            yield replace(lesson, what_happened=happened, confidence="solid", source="outcome")


def _failures(work: Followed) -> Iterator[Lesson]:
    place = _place(work.commit)
    if work.state == "reverted" and work.by:
        yield _reverted(work, work.by, place)
    if work.reviewed:
        yield from _from_review(work, work.reviewed, place)


def _redone(followed: Sequence[Followed]) -> Iterator[Lesson]:
    """One lesson for each place in which another session or person had to redo the work."""
    by_place = defaultdict(list)
    for work in followed:
        by_another = work.repaired_by or (work.by and work.by.author != work.commit.author)
        if by_another and work.state != "reverted":
            by_place[_place(work.commit)].append(work)
    for place, works in by_place.items():
        short = works[0].commit.sha[:7]  # the first, so that the lesson keeps its id as more follow
        sentence = f"Before changing {place}, read how commit {short} had to be redone."
        lesson = _lesson(works[0], sentence, f"Commit {short} was redone within a week.")
        evidence = tuple(link.at for work in works for link in work.links)
        yield _unproven(replace(lesson, evidence=evidence), f"Compare {short} with what replaced it")


def _from_review(work: Followed, reviewed: Reviewed, place: str) -> Iterator[Lesson]:
    request, review = reviewed
    for name in review.failed_checks:
        job = "the CI pipeline's jobs" if name == "pipeline" else f"what the CI check {_code(name)} runs"
        lesson = _lesson(
            work, f"Run {job} before opening a request.", f"CI failed on request {request.number}."
        )
        yield replace(lesson, area="automated checks", why=f"{lesson.why} A local run shows the same sooner.")
    if review.changes_requested or request.state == "closed":
        fate = "was closed unmerged" if request.state == "closed" else "was sent back for changes"
        sentence = f"Before changing {place}, read the review of request {request.number}."
        lesson = replace(_lesson(work, sentence, f"Request {request.number} {fate}."), area="review rules")
        yield _unproven(lesson, f"Read the review of request {request.number}")


def _reverted(work: Followed, revert: Commit, place: str) -> Lesson:
    short = work.commit.sha[:7]
    happened = f"Commit {short} was reverted by {revert.sha[:7]}."
    if reason := _reason(revert):
        sentence = f"When changing {place}, mind why commit {short} was reverted: {reason}."
        # The reason is someone else's words, so it is never merged unasked.
        return replace(_lesson(work, sentence, happened), severity="high", untrusted=True)
    lesson = _lesson(work, f"Before changing {place}, find out why commit {short} was reverted.", happened)
    return _unproven(replace(lesson, severity="high"), f"Ask the author of {revert.sha[:7]} why")


def _reason(revert: Commit) -> str:
    """The first sentence that the revert's author added to git's own wording."""
    lines = revert.message.split("\n")[1:]
    own = one_line(" ".join(line for line in lines if not REVERTS.search(line) and not TRAILER.match(line)))
    sentence = re.split(r"(?<=[.!?])\s", own)[0].rstrip(".!")
    if len(sentence.split()) < SHORTEST_REASON_WORDS or len(sentence) > LONGEST_REASON:
        return ""
    return re.sub(r"^[A-Z](?=[a-z]+\b)", lambda first: first[0].lower(), sentence)


def _lesson(work: Followed, sentence: str, happened: str) -> Lesson:
    short = work.commit.sha[:7]
    return Lesson(
        id=new_id(sentence),
        lesson=sentence,
        what_happened=happened,
        why=f"A session's change to {_place(work.commit)} did not stand as it was. {happened}",
        how_to_apply=f"Read `git show {short}` and what followed it before you make a similar change.",
        cost_of_skipping="The same change is made, reviewed and made again.",
        category="mistake-correction",
        confidence="one-shot",
        severity="medium",
        area="agent instructions",
        evidence=tuple(link.at for link in work.links),
        source="outcome",
    )


def _unproven(lesson: Lesson, step: str) -> Lesson:
    """git shows that the work failed, but not why."""
    steps = f"{step}, and word the cause as a rule with `retro edit`."
    return replace(lesson, basis="hypothesis", check=Experiment(steps, "a maintainer", "10 minutes"))


def _place(commit: Commit) -> str:
    if not commit.paths:
        return "this code"
    return _code(posixpath.commonpath(commit.paths) or commit.paths[0])


def _code(name: str) -> str:
    return f"`{one_line(name).replace('`', '')[:80]}`"
