"""Tell a lesson that the person stands behind from one that a web page or a tool could have planted."""

import re
from collections.abc import Sequence

from retro.core.records.lesson import Lesson
from retro.extract.llm.digest import Entry
from retro.extract.words import stems

CODE_OR_ADDRESS = re.compile(r"`([^`]+)`|(\w+://\S+)")
ECHO_SHARE = 0.6


def rests_on_output(lesson: Lesson, cited: Sequence[Entry], entries: Sequence[Entry]) -> bool:
    """Planted text can tell the model to cite the person, so such a citation alone does not settle it.

    The agent's own words and calls count as output too: they repeat what it has read.
    """
    messages = [entry.text for entry in cited if entry.event.kind == "human"]
    if not messages:
        return True
    said, wording = set(stems(" ".join(messages))), set(stems(lesson.lesson))
    names = [set(stems(code or address)) for code, address in CODE_OR_ADDRESS.findall(lesson.lesson)]
    unsaid = [name for name in names if len(name - said) > len(name & said)]
    enough = max(len(wording & said), ECHO_SHARE * len(wording))
    outputs = (set(stems(entry.text)) for entry in entries if entry.event.kind != "human")
    return any(len(wording & held) > enough or any(name <= held for name in unsaid) for held in outputs)
