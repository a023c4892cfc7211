"""Mark the lessons that come only from other projects' sessions."""

from collections.abc import Iterable
from dataclasses import replace

from retro.extract.work.places import project_of
from retro.model.lesson import Findings, Lesson
from retro.model.session import SessionRef
from retro.proposals.routing.plan import listed
from retro.sources.belonging import Project
from retro.sources.reader import Header
from retro.workspace import Workspace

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
