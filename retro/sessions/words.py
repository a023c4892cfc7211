"""Telling what a person typed from what a client wrapped around it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

SHORTEST_REMARK_WORDS = 4  # fewer words after a slash command are its parameters
SHORTEST_REMARK_IDEOGRAPHS = 6
IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# People do not open a message with an element named like `<ci-event>` or `<system_instruction>`.
WRAPPER_TAG = re.compile(r"<(?!pasted_content)([a-z][a-z0-9]*(?:[-_][a-z0-9]+)+)(?:\s[^<>]{0,400})?>")
MOST_WRAPPERS = 50


def between(text: str, opening: str, closing: str) -> Iterator[str]:
    """Each stretch that the two marks enclose."""
    for piece in text.split(opening)[1:]:
        inner, closed, _ = piece.partition(closing)
        if closed:
            yield inner


def tagged(text: str, tag: str) -> str:
    return next(between(text, f"<{tag}>", f"</{tag}>"), "").strip()


def without_tags(text: str, *tags: str) -> str:
    """The text with those elements cut out, and what they hold."""
    for tag in tags if "<" in text else ():
        first, *pieces = text.split(f"<{tag}")
        kept = (piece.partition(f"</{tag}>") for piece in pieces)
        text = first + "".join(after if closed else f"<{tag}{before}" for before, closed, after in kept)
    return text.strip()


def without_wrappers(text: str) -> str:
    """The text after the elements that a program put before it."""
    for _ in range(MOST_WRAPPERS):
        opening = WRAPPER_TAG.match(text)
        _, closed, rest = text.partition(f"</{opening[1]}>") if opening else ("", "", "")
        if not closed:
            break
        text = rest.lstrip()
    return text


def is_remark(arguments: str) -> bool:
    """Whether the words after a slash command say something."""
    if len(arguments.split()) >= SHORTEST_REMARK_WORDS:
        return True
    return len(IDEOGRAPH.findall(arguments)) >= SHORTEST_REMARK_IDEOGRAPHS


def own_answers(answers: Iterable[tuple[int, str]], arguments: Mapping[str, Any] | None) -> str:
    """What the person typed, among answers that name a call's `questions` by their place."""
    asked = (arguments or {}).get("questions")
    questions = dict(enumerate(asked)) if isinstance(asked, list) else {}
    return "\n".join(answer for place, answer in answers if own_answer(answer, questions.get(place)))


def own_answer(answer: str, question: object) -> bool:
    """Whether an answer to a multiple-choice question is more than options picked from its list."""
    options = question.get("options") if isinstance(question, dict) else None
    labels = (
        [option.get("label") for option in options if isinstance(option, dict)]
        if type(options) is list
        else []
    )
    for label in sorted((label for label in labels if isinstance(label, str)), key=len, reverse=True):
        answer = answer.replace(label, "", 1)
    return bool(answer.strip(", \n"))
