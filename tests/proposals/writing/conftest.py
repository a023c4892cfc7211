import json

import pytest

from tests.support.model_server import Turn

MEMORY = """# Rules

## Tools

- Use bun only, and commit the lock file.
- Run `make fmt` within 2 minutes.
- Keep helpers small, and put each
  beside its only caller.

```sh
bun install
make docs
```

## Git

- Keep commits small.
- Never push to the release branch.

| Task | Command |
|---|---|
| Lint | `make lint` |

<!-- BEGIN:tool -->
- Written by a tool.
<!-- END:tool -->
"""


class Writer:
    """Gives its `replies` in turn, and the last one from then on. Each is a list of answers, or a Turn."""

    def __init__(self):
        self.replies = []
        self.prompts = []

    def says(self, *replies):
        self.replies = [[reply] if isinstance(reply, dict) else reply for reply in replies]

    def __call__(self, received):
        self.prompts.append(received.text)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply if isinstance(reply, Turn) else Turn(json.dumps({"answers": reply}))


@pytest.fixture
def writer(project, server, configure):
    project.commit({"AGENTS.md": MEMORY})
    server.respond = Writer()
    configure(judge="api", api={"base_url": f"{server.url}/v1", "model": "scripted"})
    return server.respond


def learn(project, sentence, *options):
    (lesson,) = project.json("learn", sentence, *options)["lessons"]
    return lesson


def proposed(project, lesson, path="AGENTS.md"):
    return project.run("git", "show", f"{lesson['branch']}:{path}").stdout
