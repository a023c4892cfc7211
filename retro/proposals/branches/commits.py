"""Write commits, with their messages and the person's identity and signing, and move proposal branches."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from functools import cached_property

from retro.core.config.schema import Config
from retro.core.errors import RetroError
from retro.core.git import checkout
from retro.core.git.repo import Repo
from retro.core.git.settings import committer, is_enabled
from retro.core.lessons import adds_to, one_line, pointer
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.proposals.branches.branch import ProposalBranch
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.ledger.journal import Note, journal
from retro.proposals.ledger.survey import PREFIX, SHARED_TRAILER

WIDTH = 72
AFTERTHOUGHT = re.compile(r", (?:never|not) |,? (?:since|because|so that) |[;.] ")
MOST_POINTERS = 5
RULE_HOMES = ("project-rule", "personal-rule", "memory-note", "skill-update")
KINDS = {
    "skill-update": "docs(skills)",
    "new-skill": "docs(skills)",
    "checkpoint": "chore(checks)",
    "harness-artefact": "chore(checks)",
}
# The notes that hold for every reader. The others may name a local path or a command to run here.
LASTING_NOTE = re.compile(r"Back-test: |(?:Adds|Saves) about \d|.*, which will miss this\.")
# A forge acts on these in a commit message: it skips CI, or closes an issue.
SKIPS_CI = re.compile(r"\[((?:skip[ -]\w+|\w+[ -]skip|no ci))\]", re.I)
CLOSES_ISSUE = re.compile(r"\b((?:clos|fix|resolv|implement)\w*:? )(\S*#\d+)", re.I)


class Author:
    def __init__(self, ws: Workspace) -> None:
        self.ws = ws

    @cached_property
    def person(self) -> str:
        return committer(self.ws.repo)

    @cached_property
    def signs(self) -> bool:
        return is_enabled(self.ws.repo, "commit.gpgsign")

    def final_message(self, message: str) -> bytes:
        text = signed_off(message, self.person) if self.ws.config.commit.signoff else message
        return text.encode("utf-8", "replace")

    def commit(self, parent: Snapshot, files: Files, message: str, sign: bool) -> Snapshot:
        """`sign` counts only for a person who signs their commits."""
        tree, text = parent.with_files(files), self.final_message(message)
        return parent.at(parent.objects.write_commit(tree, parent.commit, text, sign and self.signs))


def message_of(ws: Workspace, proposal: ProposalBranch) -> str:
    """The messages of commits made by hand are kept, ahead of retro's own."""
    messages = [work.message for work in proposal.hand if work.message.strip()]
    if proposal.editing or not messages:
        messages.append(lesson_message(ws.config, proposal.editing or proposal.lessons))
    return "\n".join(messages)


def move_branches(repo: Repo, old: Mapping[str, str], new: Mapping[str, str | None]) -> None:
    """All move or none, and only from where they were seen. None deletes a branch."""
    if not new:
        return
    if PREFIX.rstrip("/") in old:
        hint = "Rename it, for example with `git branch -m retro retro-work`."
        raise RetroError(f"A branch named `retro` is in the way of the `{PREFIX}*` branches", hint)
    with journal(repo, Note(str(repo.root))) as running:
        code, said = checkout.move_branches(running.run, old, new, "retro: lay out proposals")
    if code:
        raise RetroError(f"git could not move the proposal branches: {said}", "Mend that, then try again.")


def lesson_message(config: Config, lessons: Sequence[JudgedLesson]) -> str:
    first = lessons[0]
    subject = _subject(config, KINDS.get(first.destination, "docs(memory)"), first.lesson, *_summaries(first))
    whole = len(lessons) == 1 and subject.lower().endswith(_inert(first.lesson).rstrip(".").lower())
    parts = [part for lesson in lessons for part in _about(lesson, repeat=not whole)]
    if len(lessons) > 1:
        parts.insert(
            0, _paragraph(f"These {len(lessons)} lessons change the same lines, so they share a commit.")
        )
    return _message(subject, parts, [f"Retro-Lesson: {lesson.id}" for lesson in lessons])


def shared_message(config: Config) -> str:
    why = "New files, new headings and `<!-- retro N -->` lines let the open proposals merge in any order."
    subject = _subject(config, "chore(memory)", "Make room for proposals")
    return _message(
        subject, [_paragraph(why), _paragraph("A later proposal clears the lines.")], [SHARED_TRAILER]
    )


def decision_message(config: Config, verb: str, lessons: Sequence[JudgedLesson]) -> str:
    """Of an undo or a shared rejection."""
    kind = "revert(memory)" if verb == "Undo" else "docs(memory)"
    what = lessons[0].id if len(lessons) == 1 else f"{len(lessons)} lessons"
    subject = _subject(config, kind, f"{verb} {what}", f"{verb} a lesson")
    parts = [_paragraph(f"Lesson: {lesson.lesson}") for lesson in lessons]
    return _message(subject, parts, [f"Retro-{verb}: {lesson.id}" for lesson in lessons])


def signed_off(message: str, person: str) -> str:
    trailer = f"Signed-off-by: {person}"
    if trailer in message:
        return message
    after_trailer = "\n\n" in message and re.search(r"^[\w-]+: .*\n\Z", message, re.MULTILINE)
    return f"{message}{trailer}\n" if after_trailer else f"{message}\n{trailer}\n"


def _message(subject: str, parts: Sequence[str], trailers: Sequence[str]) -> str:
    return "\n\n".join([subject, *filter(None, parts), "\n".join(trailers)]) + "\n"


def _subject(config: Config, kind: str, *wordings: str) -> str:
    """The first of the wordings that fits on the line. The body has the whole sentence."""
    for wording in wordings:
        text = _inert(wording).rstrip(".").lstrip("#") or "add a lesson"
        if config.commit.conventional:
            is_plain_word = re.match(r"[A-Z](?:[a-z']+\b| )", text)
            text = f"{kind}: {text[0].lower() + text[1:] if is_plain_word else text}"
        if len(text) <= WIDTH:
            break
        first_clause = AFTERTHOUGHT.split(text)[0]
        if WIDTH // 2 <= len(first_clause) <= WIDTH:
            return first_clause
    return text


def _summaries(lesson: JudgedLesson) -> list[str]:
    """Subjects for a lesson that is too long for one, the most telling first."""
    if not lesson.edits or lesson.destination not in RULE_HOMES:
        return [f"Add {lesson.id}", "Add a lesson"]
    edit = lesson.edits[0]
    change = "Add" if edit.action in ("add", "insert", "create") else "Apply"
    return [f"{change} {lesson.id} to {edit.path}", f"{change} {lesson.id}", f"{change} a lesson"]


def _about(lesson: JudgedLesson, repeat: bool) -> list[str]:
    conflict = lesson.verdict.tag == "CONFLICTS"
    parts = [
        _paragraph(f"Lesson: {lesson.lesson}") if repeat and not conflict else "",
        _paragraph(lesson.why) if adds_to(lesson, lesson.why) else "",
    ]
    parts.append(_verdict(lesson))
    parts.append("\n".join(map(_paragraph, filter(LASTING_NOTE.match, lesson.notes))))
    if lesson.evidence:
        more = len(lesson.evidence) - MOST_POINTERS
        pointers = ", ".join(map(pointer, lesson.evidence[:MOST_POINTERS]))
        parts.append(
            _paragraph(f"Evidence (session:line): {pointers}" + (f" and {more} more" if more > 0 else ""))
        )
    return parts


def _verdict(lesson: JudgedLesson) -> str:
    verdict = lesson.verdict
    rule = verdict.target if verdict.tag != "NEW" else None
    tag = verdict.tag + ("" if verdict.sure else " (unsure)")
    if rule is None:
        return _paragraph(f"Verdict: {tag}")
    lines = [f"Verdict: {tag}, against {_place(rule)}"]
    if verdict.tag == "CONFLICTS":
        winner = "the rule" if verdict.winner == "rule" else "the lesson"
        if not _is_private(rule):
            lines.append(f"Rule: {rule.text}")
        lines += [f"Lesson: {lesson.lesson}", f"Recommended winner: {winner}"]
        if reason := verdict.winner_reason or verdict.reason:
            lines.append(f"Reason: {reason}")
    return "\n".join(map(_paragraph, lines))


def _is_private(rule: Rule) -> bool:
    return rule.origin == "personal" or bool(re.match(r"[/~]|[A-Za-z]:", rule.path))


def _place(rule: Rule) -> str:
    return "a rule outside this repository" if _is_private(rule) else f"{rule.path}:{rule.line}"


def _inert(text: str) -> str:
    return CLOSES_ISSUE.sub(r"\1(\2)", SKIPS_CI.sub(r"(\1)", one_line(text)))


def _paragraph(text: str) -> str:
    """Later lines of a labelled one are indented, so that none reads as a trailer or a comment."""
    indent = "  " if re.match(r"[\w ():]{1,24}: ", text) else ""
    filled = textwrap.fill(
        _inert(text), WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return re.sub(r"^(?=#|---|[A-Za-z]+(?:-[A-Za-z]+)+:|BREAKING)", " ", filled, flags=re.MULTILINE)
