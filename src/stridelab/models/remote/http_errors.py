"""What an HTTP error means: an outcome of the prompt, a fault to wait out, or the run's end."""

import re
from dataclasses import dataclass
from typing import Literal

from stridelab.errors import ProviderError, RunStoppedError, shorten
from stridelab.models.protocol import Finish, Reply
from stridelab.models.providers import Endpoint
from stridelab.models.remote.truncation import ADVICE
from stridelab.models.retry import RejectedError, TransientError

SHORT_WAIT_SECONDS = 60

_OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|(maximum|max) context length"
    r"|exceeds? (the )?.{0,20}context|reduce the length of the messages"
    r"|context length is only|greater than max_model_len"  # vLLM
    r"|longer than the maximum model length"  # vLLM
    r"|context length of only|greater than the context length|>= n_ctx"  # LM Studio
    r"|context size has been exceeded|reached context length"  # LM Studio
    r"|`max_new_tokens` must be <=",  # Text Generation Inference
    re.IGNORECASE,
)
_FLAGGED = re.compile(r"content_filter|content_policy|flagged")
_SPENT = re.compile(r"insufficient_quota|billing_hard_limit|(spend|usage)_limit_(exceeded|reached)")
_DAILY_QUOTA = re.compile(r"per.?day|daily", re.IGNORECASE)
_CREDIT_HELD = re.compile(r"in.flight", re.IGNORECASE)
"""OpenRouter holds credit for the requests in flight, and frees it as they end."""


@dataclass(frozen=True)
class HttpError:
    status: int
    body: object
    retry_after: float | None = None
    category: Literal["overflow", "access", "quota"] | None = None
    """What the provider library made of it, where it knows the provider's own codes."""

    def outcome(self, endpoint: Endpoint) -> Reply | ProviderError:
        status, body, name = self.status, str(self.body), endpoint.name
        said = server_message(self.body, endpoint)
        told = f"(HTTP {status}: {said})"
        transient = TransientError(
            f"{name} answered HTTP {status}: {said}", retry_after=self.retry_after
        )
        if self.category == "overflow" or (status != 429 and _OVERFLOW.search(body)):
            return unanswered("overflow", f"the prompt does not fit the model's context: {said}")
        if status in (400, 403) and _FLAGGED.search(body):
            return unanswered("refused", said)
        if endpoint.provider.cuts_prompts != "never" and "no user query found" in body:
            return RunStoppedError(f"{name} dropped part of the prompt {told}. {ADVICE}")
        if status == 402 and _CREDIT_HELD.search(body):
            return transient
        if self._is_spent_quota(said):
            return RunStoppedError(f"the quota for {name} is spent {told}")
        if self.category == "access" or status in (401, 403):
            return RunStoppedError(f"{name} refused access {told}. Check {endpoint.credentials}")
        if status in (404, 405) or "model_not_found" in body:
            return RunStoppedError(
                f"{name} was not found at {endpoint.url} {told}. "
                "Check the model's name and the base URL, which often ends in /v1"
            )
        if status in (408, 409, 425, 429) or status >= 500:
            return transient
        return RejectedError(f"{name} rejected the request {told}")

    def _is_spent_quota(self, said: str) -> bool:
        if self.category == "quota" or self.status == 402 or _SPENT.search(str(self.body)):
            return True
        ends_soon = 0 < (self.retry_after or 0) <= SHORT_WAIT_SECONDS
        return self.status == 429 and bool(_DAILY_QUOTA.search(said)) and not ends_soon


def unanswered(finish: Finish, detail: str) -> Reply:
    """The outcome of a prompt that the server turned down, at no cost."""
    return Reply(
        text="", finish=finish, detail=detail, prompt_tokens=0, completion_tokens=0, cost=0.0
    )


def malformed_reply(endpoint: Endpoint) -> TransientError:
    return TransientError(f"{endpoint.name} sent a malformed reply", maybe_billed=True)


def broken_off(endpoint: Endpoint, reason: str) -> TransientError:
    cause = f"{endpoint.name} broke off its reply ({server_message(reason, endpoint)})"
    return TransientError(cause, maybe_billed=True)


def connection_fault(endpoint: Endpoint, *, connected: bool) -> TransientError:
    if connected:
        return TransientError(f"the connection to {endpoint.name} broke", maybe_billed=True)
    return TransientError(f"{endpoint.url} cannot be reached", unreachable=True)


def server_message(body: object, endpoint: Endpoint) -> str:
    """The server's own message on one short line, free of keys and terminal controls."""
    for key in ("error", "Error", "message", "Message"):
        body = body.get(key) or body if isinstance(body, dict) else body
    line = shorten(" ".join(endpoint.redact(str(body)[:10_000]).split()), 300)
    return "".join(filter(str.isprintable, line))
