"""Sessions in which the person corrects the agent."""

from tests.support.logs import ClaudeLog

CORRECTION = "No, we use pnpm here, not npm."


def corrected(project, words=CORRECTION, wrong="npm install left-pad", kind=ClaudeLog, cwd=None, **options):
    log = kind(project.home, cwd or project.root, **options).user("Add the padding helper to the exporter.")
    log.shell(wrong, "ok").assistant("The helper is in place.").user(words).assistant("Understood.").save()
    return log
