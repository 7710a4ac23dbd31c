"""Checks the body of a request for the user's settings, which Pydantic AI may have left out."""

import json
import re
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from stridelab.errors import RunStoppedError
from stridelab.models.providers import Endpoint
from stridelab.models.remote.quirks import Attempt

_FIELDS = {
    "temperature": re.compile(r"temperature"),
    "top_p": re.compile(r"top_p|topP"),
    "reasoning_effort": re.compile(r"(reasoning|thinking).*|effort"),
}
"""The names under which the providers take each setting."""
_CONTENT = ("messages", "input", "contents", "system", "tools", "toolConfig")
_SAFE_TO_DROP = {"temperature": (0, 1), "top_p": (1,), "reasoning_effort": ("none",)}
"""1 is what a model with fixed sampling uses, and temperature 0 is what agents ask for unbidden."""


@dataclass
class BodyCheck:
    """An attempt that is being sent, with what is found in its body as it leaves."""

    attempt: Attempt
    endpoint: Endpoint
    unsent: tuple[str, ...] = ()
    refusal: RunStoppedError | None = None
    """Kept here, since the SDKs report an error in a hook as a broken connection."""

    def inspect(self, body: bytes) -> None:
        try:
            self.unsent = unsent_settings(self.attempt, json.loads(body), self.endpoint)
        except RunStoppedError as refusal:
            self.refusal = refusal
            raise


SENDING: ContextVar[BodyCheck | None] = ContextVar("sending", default=None)
"""For the HTTP client's hook. Other traffic, such as the upload of a batch, has no check."""


def unsent_settings(
    attempt: Attempt, body: object, endpoint: Endpoint, *, refuse: bool = True
) -> tuple[str, ...]:
    """The settings that were asked for and that `body` lacks.

    With `refuse`, raises `RunStoppedError` for one that the user chose and that would matter.
    """
    asked, fields = attempt.asked, set(_fields_in(body))
    unsent = tuple(
        name
        for name, spelling in _FIELDS.items()
        if getattr(asked, name) is not None and not any(map(spelling.fullmatch, fields))
    )
    for name in unsent if refuse else ():
        value = getattr(asked, name)
        is_default = name == "temperature" and asked.temperature_is_optional
        if not is_default and value not in _SAFE_TO_DROP[name]:
            raise RunStoppedError(f"{endpoint.name} {_refusal(name, attempt)}")
    return unsent


def _refusal(name: str, attempt: Attempt) -> str:
    asked = attempt.asked
    if name == "reasoning_effort":
        return (
            "is not known to take a reasoning_effort. Leave that out, or, if the model does "
            "reason, give its provider's own field for that in extra_body"
        )
    condition = ""
    if asked.asks_for_reasoning:
        condition = " with a reasoning_effort"
    elif name == "top_p" and asked.temperature is not None and not asked.temperature_is_optional:
        condition = " with a temperature"
    return f"takes no {name} of {getattr(asked, name):g}{condition}. Leave that setting out"


def _fields_in(body: object) -> Iterator[str]:
    """The names of the fields at any depth, outside the conversation and the tools."""
    if isinstance(body, dict):
        for name, value in body.items():
            if name not in _CONTENT:
                yield name
                yield from _fields_in(value)
