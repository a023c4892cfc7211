"""Which of the person's messages correct the agent or state a preference."""

import re
from typing import Literal, NamedTuple

from retro.model.session import Session


class Judgement(NamedTuple):
    kind: Literal["correction", "preference", "other"]
    score: float
    lasting: float


def judge_messages(session: Session) -> dict[int, Judgement]:
    cue = re.compile(r"\b(?:don't|never|instead|wrong|stop|still|not)\b", re.IGNORECASE)
    return {
        index: Judgement("correction", 0.6, 0.3) if cue.search(event.text) else Judgement("other", 0.1, 0.0)
        for index, event in enumerate(session.events)
        if event.kind == "human"
    }
