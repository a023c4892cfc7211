"""Which comments count, and their form for a model and for themes. No author's name goes further."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from retro.core.records.lesson import Remark
from retro.core.records.review import ReviewComment, Thread
from retro.core.records.session import REVIEW_PREFIX, Evidence, SessionRef
from retro.core.redact import Redactor
from retro.extract.builtin.said import remarks_in
from retro.extract.llm.digest import THREAD, Digest, Entry, clean_text
from retro.extract.llm.paid import hashed
from retro.sessions.window import utc

# A forge does not show these, so no reviewer has read what they say.
HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MENTION = re.compile(r"(?<![\w`])@([\w.-]*\w)")


def usable(threads: Iterable[Thread]) -> list[Thread]:
    """Each with only the comments that count: those of people with a role, and a bot's that one took up."""
    kept = []
    for thread in {thread.key: thread for thread in threads}.values():
        comments = [replace(comment, body=HIDDEN.sub("", comment.body)) for comment in thread.comments]
        comments = [comment for comment in comments if comment.body.strip()]
        answered = any(comment.has_role and not comment.is_bot for comment in comments)
        acted_on = thread.resolved if thread.changed is None else thread.changed
        counting = [
            comment
            for comment in comments
            if ((answered or acted_on) if comment.is_bot else comment.has_role)
        ]
        if counting:
            kept.append(replace(thread, comments=tuple(counting)))
    return kept


def by_request(threads: Sequence[Thread], repository: Path) -> dict[SessionRef, list[Thread]]:
    """Each request stands in for a session, the oldest first."""
    grouped: dict[int, list[Thread]] = {}
    for thread in sorted(threads, key=lambda thread: (thread.time, thread.pull), reverse=True):
        grouped.setdefault(thread.pull, []).insert(0, thread)
    requests = {}
    for pull, group in reversed(grouped.items()):
        # Paid answers are kept by agent and id, and a request's number is only unique in its repository.
        agent = "review-" + hashed(str(repository), *(thread.id for thread in group))
        requests[SessionRef(f"{REVIEW_PREFIX}{pull}", agent, Path(), modified=group[-1].time)] = group
    return requests


def digest_request(ref: SessionRef, threads: Sequence[Thread], names: set[str], redactor: Redactor) -> Digest:
    """`names` are the authors', in lower case."""
    entries = tuple(
        Entry(THREAD, _evidence(ref, line, thread), clean_text(_told(thread, names), THREAD, redactor))
        for line, thread in enumerate(threads, 1)
    )
    return Digest(ref, "code review", entries, (1, len(entries)), shared=True)


def remarks_of(ref: SessionRef, threads: Sequence[Thread], redactor: Redactor) -> list[Remark]:
    """Of each thread's first comment, where a person wrote it: the replies are mostly "done"."""
    remarks: list[Remark] = []
    for line, thread in enumerate(threads, 1):
        if not thread.comments[0].is_bot:
            remarks += remarks_in(thread.comments[0].body, _evidence(ref, line, thread), redactor)
    return remarks


def _evidence(ref: SessionRef, line: int, thread: Thread) -> Evidence:
    return Evidence(ref.id, line, thread.id, utc(thread.time) if thread.time else None, agent="review")


def _told(thread: Thread, names: set[str]) -> str:
    """Such as "src/a.py, changed since | A: use the helper | B: done"."""
    states = {True: "changed since", False: "not changed", None: ""}
    facts = [thread.path, states[thread.changed], "resolved" if thread.resolved else ""]
    people = list(dict.fromkeys(comment.author for comment in thread.comments if not comment.is_bot))
    turns = [f"{_speaker(comment, people)}: {comment.body}" for comment in thread.comments]
    told = " | ".join([", ".join(filter(None, facts)), *turns])
    return MENTION.sub(lambda found: "@someone" if found[1].lower() in names else found[0], told)


def _speaker(comment: ReviewComment, people: list[str]) -> str:
    return "bot" if comment.is_bot else chr(ord("A") + people.index(comment.author) % 26)
