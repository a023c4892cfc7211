"""Mark the lessons that come only from other projects' sessions."""

from collections.abc import Iterable
from dataclasses import replace

from retro.core.records.lesson import Findings, Lesson
from retro.core.records.session import SessionRef
from retro.core.workspace import Workspace
from retro.extract.places import project_of
from retro.proposals.planning.case import listed
from retro.sessions.belonging import Project
from retro.sessions.reader import Header

MOST_NAMED = 3


def mark_foreign(ws: Workspace, findings: Findings, refs: Iterable[SessionRef]) -> Findings:
    here, own_name = Project(ws.repo), ws.repo.main_root.name
    others = {ref.id: project_of(ref.cwd) for ref in refs if ref.cwd and not here.claim(Header(ref))}

    def marked(lesson: Lesson) -> Lesson:
        names = list(dict.fromkeys(others.get(at.session, own_name) for at in lesson.evidence))
        return lesson if own_name in names else replace(lesson, elsewhere=listed(names[:MOST_NAMED]))

    return replace(
        findings, lessons=tuple(map(marked, findings.lessons)), possible=tuple(map(marked, findings.possible))
    )
