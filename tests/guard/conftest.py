import pytest

from tests.guard.samples import AGENT, CONFIG, PERSON
from tests.support.logs import ClaudeLog


@pytest.fixture
def log(home, tmp_path):
    """A saved session of another project, in which the person and the agent each said one thing."""
    log = ClaudeLog(home, tmp_path / "elsewhere").user(PERSON).assistant(AGENT)
    log.save()
    return log


@pytest.fixture
def configured(home):
    """Identifiers and a pattern in the person's own config."""
    (home / ".config/retro").mkdir(parents=True)
    (home / ".config/retro/config.yaml").write_text(CONFIG, "utf-8")
