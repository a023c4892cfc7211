"""Say why a model gave no answer, and what to do next."""

import re

from retro.core.errors import RetroError

LOGIN = re.compile(
    r"\b40[13]\b|\blog(?:ged)?[ -]?in\b|unauthori[sz]ed|authenticat|auth method|api[ _-]?key"
    r"|credential|missing environment variable",
    re.IGNORECASE,
)
LIMIT = re.compile(
    r"\b[45]29\b|rate[ _-]?limit|usage limit|hit your .{0,20}limit|too many requests|quota|overloaded"
    r"|resource_exhausted",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(r"^\W*402\b|insufficient[ _](?:quota|credits|balance)|credit balance", re.IGNORECASE)
TOO_LONG = re.compile(
    r"^\W*413\b|context[ _](?:length|size|window)|(?:prompt|input) is too long|request too large"
    r"|maximum number of tokens",
    re.IGNORECASE,
)
FILTERED = re.compile(r"content[ _](?:filter|policy|management)|usage polic|invalid_prompt", re.IGNORECASE)
OLD_CLIENT = re.compile(r"unknown (?:option|argument|feature)|unexpected argument", re.IGNORECASE)
SHOWN_CHARACTERS = 300


class CapReachedError(RetroError):
    """The run has no tokens left for this prompt. Nothing was sent."""

    def __init__(self, cap: int) -> None:
        hint = "Run retro again to go on from there, or raise `agent.run_tokens` in your config."
        super().__init__(f"This run's cap of {cap:,} tokens is reached", hint)


class PromptRefusedError(RetroError):
    """The model would not take this one prompt, and may well take others."""


class PromptTooLongError(PromptRefusedError):
    """The prompt was cut or refused for its size, or the reply was cut. Smaller parts may do."""


class UnusableReplyError(RetroError):
    """The model answered, but not with what was asked for."""


def off_schema(sender: str, problem: str) -> RetroError:
    hint = "Try again, or set a more capable model in your config."
    return UnusableReplyError(f"The reply from {sender} does not follow the schema: {problem}", hint)


def refused(client: str, said: str, login_hint: str) -> RetroError:
    """The error for what a client or an endpoint said when it failed."""
    detail = " ".join(said.split())[:SHOWN_CHARACTERS] or "it gave no reason"
    if NO_CREDIT.search(said):
        hint = "Check the account's billing, then try again."
        return RetroError(f"{client} has no credit left: {detail}", hint)
    if TOO_LONG.search(said):
        hint = "Lower `agent.prompt_tokens` in your config, or give the model a larger context."
        return PromptTooLongError(f"The prompt is too long for {client}: {detail}", hint)
    if FILTERED.search(said):
        return PromptRefusedError(f"{client} declined this prompt: {detail}", "Try another model for it.")
    if LIMIT.search(said):
        return RetroError(f"{client} hit a rate limit: {detail}", "Wait for it to lift, then try again.")
    if LOGIN.search(said):
        return RetroError(f"{client} has no valid login: {detail}", login_hint)
    if OLD_CLIENT.search(said):
        hint = f"Upgrade {client}, or use `--extractor builtin`."
        return RetroError(f"This version of {client} lacks an option that retro needs: {detail}", hint)
    hint = "Mend what it reports and try again, or use `--extractor builtin`."
    return RetroError(f"{client} failed: {detail}", hint)


def timed_out(client: str, seconds: int) -> RetroError:
    hint = "Try again, or raise `agent.timeout_seconds` in your config."
    return RetroError(f"{client} timed out: no answer in {seconds} s", hint)
