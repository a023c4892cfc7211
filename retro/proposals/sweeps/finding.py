"""Finding a sweep's lessons and themes: which extractor reads what, and whose project they are from."""

from collections.abc import Iterable
from dataclasses import replace

from retro.confront.load_models import embed
from retro.core.records.lesson import Findings, Lesson, Theme
from retro.core.records.session import SessionRef
from retro.core.workspace import Workspace
from retro.extract.builtin import lessons as builtin
from retro.extract.extraction import (
    Extraction,
    ask_once,
    assign,
    choose_clients,
    describe_gain,
    find_lessons,
    show_cost,
)
from retro.extract.reading import Reader
from retro.extract.themes import find_themes
from retro.proposals import ledger
from retro.proposals.planning.case import listed
from retro.proposals.sweeps.request import Request
from retro.proposals.sweeps.review_threads import Reviews
from retro.proposals.sweeps.tally import earlier_notes
from retro.sessions.belonging import Project, project_of
from retro.sessions.reader import Header

MOST_NAMED = 3


def extract_lessons(ws: Workspace, request: Request, reader: Reader, reviews: Reviews) -> Extraction:
    """A model reads all the evidence that the person lets it, together. `builtin` reads the rest."""
    refs = reader.window.refs
    choice = choose_clients(ws, [*refs, *reviews.requests], request.extractor)
    offered = {**choice.agreed, **choice.unasked} if request.can_ask else choice.agreed
    digests = [*reader.digests(ref for ref in refs if ref in offered), *reviews.digests(ws, offered)]
    if reviews.requests:
        digests.sort(key=lambda digest: digest.ref.modified)
    notes = earlier_notes(ws) if digests else []
    show_cost(ws, assign(digests, offered), notes, request.problem)
    clients = ask_once(ws, choice) if request.can_ask else choice.agreed
    extraction = find_lessons(ws, assign(digests, clients), notes, request.problem)

    rest = [ref for ref in refs if ref not in clients]
    unsent = [ref for ref in reviews.requests if ref not in clients]
    if (rest or unsent) and request.extractor == "auto":
        ws.notify(describe_gain(choice, len(rest) if clients else None, request.can_ask))
    if unsent:
        extraction.add(reviews.remarks(ws, unsent), "builtin", unsent)
    if rest:
        stated = reader.only_new(builtin.extract(ws, reader.stream(rest)))
        extraction.add(stated, "builtin", [ref for ref in rest if ref in reader.sessions])
    return extraction


def mark_foreign(ws: Workspace, findings: Findings, refs: Iterable[SessionRef]) -> Findings:
    """Name the projects on each lesson that comes only from other projects' sessions."""
    here, own_name = Project(ws.repo), ws.repo.main_root.name
    others = {ref.id: project_of(ref.cwd) for ref in refs if ref.cwd and not here.claim(Header(ref))}

    def marked(lesson: Lesson) -> Lesson:
        names = list(dict.fromkeys(others.get(cited.session, own_name) for cited in lesson.evidence))
        return lesson if own_name in names else replace(lesson, elsewhere=listed(names[:MOST_NAMED]))

    return replace(
        findings, lessons=tuple(map(marked, findings.lessons)), possible=tuple(map(marked, findings.possible))
    )


def recurring_themes(ws: Workspace, request: Request, reader: Reader, findings: Findings) -> list[Theme]:
    """What the person keeps saying in the sessions that no model read."""
    if request.problem or not findings.remarks:
        return []
    keep = reader.window.ours and not request.review_only
    return find_themes(ws, findings.remarks, ledger.load(ws), lambda texts: embed(ws, texts), keep)
