"""Ways to get the builtin extractor's findings for a log."""

from retro.extract.builtin.lessons import extract
from retro.sessions import catalog
from retro.sessions.moments.scan import scan
from tests.support.logs import ClaudeLog


def started(project, cwd=None):
    """A session in which the agent has been given a task."""
    return ClaudeLog(project.home, cwd or project.root).user("Add an export command.")


def swept(project, *logs, flags=()):
    paths = [log.save() for log in logs]
    return project.json("sweep", *paths, "--review-only", "--extractor", "builtin", *flags)


def sentences(report):
    return [lesson["lesson"] for lesson in report["lessons"]]


def extracted(project, *logs):
    """In this process, for tables and for the fields that only routing sees."""
    ws = project.workspace()
    return extract(ws, scan(ws, [ref for log in logs for ref in catalog.identify(log.save())]))
