"""What real endpoints answer, and what retro makes of it."""

from dataclasses import dataclass

import pytest

from retro.agents.calls import ask
from retro.agents.exchange import Request
from retro.agents.failure import CapReachedError, PromptRefusedError, PromptTooLongError
from retro.core.errors import RetroError
from tests.support.model_server import Turn

REPLY = '{"word": "yes"}'
REQUEST = Request("Say yes to this. " * 1500, {})


@dataclass
class Reply:
    word: str


def completion(content, finish="stop", read=7000):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": content}}
    return Turn(body={"choices": [choice], "usage": {"prompt_tokens": read, "completion_tokens": 5}})


@pytest.fixture
def answers(server, configure):
    configure(api={"base_url": f"{server.url}/v1", "model": "scripted"})
    turns = []
    server.respond = lambda received: turns.pop(0)
    return turns


@pytest.mark.parametrize(
    "turn",
    [
        completion(f'<think>It wants {{"word": "no"}}?</think>\n{REPLY}'),
        completion([{"type": "thinking", "thinking": []}, {"type": "text", "text": REPLY}]),
        completion(REPLY, read=0),
    ],
)
def test_a_reply_is_read_behind_reasoning_in_parts_and_with_no_count(project, answers, turn):
    answers.append(turn)
    assert ask(project.workspace(), "api", REQUEST, Reply) == Reply("yes")


@pytest.mark.parametrize("when", ["0", "Wed, 21 Oct 2015 07:28:00 GMT"])
def test_a_busy_endpoint_is_asked_again_when_it_says(project, answers, when):
    answers += [Turn("Slow down", status=429, headers={"Retry-After": when}), Turn(REPLY)]
    ws = project.workspace()
    assert (ask(ws, "api", REQUEST, Reply), ws.spending.calls) == (Reply("yes"), 1)


@pytest.mark.parametrize(
    ("turn", "kind", "said"),
    [
        (completion(REPLY, read=2000), PromptTooLongError, "only part of the prompt"),
        (completion(REPLY, read=6144), PromptTooLongError, "only part of the prompt"),
        (completion("", finish="length"), PromptTooLongError, "output limit"),
        (Turn("context_length_exceeded", status=400), PromptTooLongError, "too long"),
        (Turn("content_filter", status=400), PromptRefusedError, "declined"),
        (completion(None, finish="content_filter"), PromptRefusedError, "declined"),
        (Turn(body={"error": {"message": "The provider is down"}}), RetroError, "provider is down"),
        (Turn("insufficient_quota", status=429, headers={"Retry-After": "0"}), RetroError, "billing"),
        (Turn("Slow down", status=429, headers={"Retry-After": "3600"}), RetroError, "rate limit"),
        (Turn(body={"hello": "world"}), RetroError, "api.base_url"),
    ],
)
def test_each_failure_is_told_apart_and_is_not_kept_as_an_answer(project, answers, turn, kind, said):
    answers += [turn, Turn(REPLY)]
    with pytest.raises(RetroError) as raised:
        ask(project.workspace(), "api", REQUEST, Reply)
    assert type(raised.value) is kind
    assert said in f"{raised.value.message} {raised.value.hint}"
    assert ask(project.workspace(), "api", REQUEST, Reply) == Reply("yes")


def test_a_prompt_is_paid_for_once_and_every_call_counts_against_the_cap(project, answers, configure, server):
    configure(agent={"run_tokens": 10_000})
    answers.append(Turn(REPLY))
    ws = project.workspace()
    assert ask(ws, "api", REQUEST, Reply) == ask(ws, "api", REQUEST, Reply)
    with pytest.raises(CapReachedError):
        ask(ws, "api", Request(f"{REQUEST.prompt} Again.", {}), Reply)
    assert len(server.received) == 1
