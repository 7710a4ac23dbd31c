"""What a model turns out to need, as told by its name or by its server's rejections."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stridelab.models.protocol import Request

Quirk: TypeAlias = Literal[
    "responses_api", "max_completion_tokens", "fixed_sampling", "always_reasons", "thinks_first"
]

ADJUSTMENTS: dict[Quirk, str] = {
    "responses_api": "is asked through the Responses API",
    "max_completion_tokens": "is given its limit as max_completion_tokens",
    "fixed_sampling": "takes no temperature or top_p, so none is sent",
    "always_reasons": "cannot turn reasoning off, so it is asked for the effort low",
    "thinks_first": "thinks before it answers, so it gets room for that and no grammar",
}
"""What is done about each quirk, in words that follow the model's name."""

_REJECTIONS: dict[Quirk, str] = {
    "responses_api": r"only supported in v1/responses|not supported in the v1/chat/completions"
    r"|chatCompletion operation does not work|use (the )?(/?v1/responses|responses api)",
    "max_completion_tokens": r"use .?max_completion_tokens.? instead",
    "fixed_sampling": r"\b(temperature|top_p)\W+(is not supported|does not support|is deprecated)",
    "always_reasons": r"reasoning is mandatory|reasoning.effort.*\bnone\b"
    r"|\bnone\b.*(not supported|reasoning.effort)",
}
_RESPONSES_ONLY_MODELS = re.compile(r"^(o\d|gpt-[\d.]+)(-mini)?-(pro|codex|deep-research)")
_OWN_TEMPERATURE_MODELS = re.compile(r"gemini-([3-9]|\d\d)\b")
"""Google warns that these loop or reason worse below their default temperature of 1."""

_WINDOW_AND_TOTAL = (
    r"context length (?:is|of) (?P<window>\d+) tokens.*?"
    r"requested (?:about |a total of )?(?P<total>\d+) tokens"
)
_WINDOW_AND_PROMPT = r"context limit: (?P<prompt>\d+) \+ \d+ > (?P<window>\d+)"


@dataclass(frozen=True)
class Attempt:
    """A request as it is sent this time."""

    request: Request
    token_limit: int | None
    """None leaves the reply whatever the prompt leaves of the context."""
    quirks: frozenset[Quirk]
    optional_fields: bool = True
    """Whether to send a seed, a grammar and the like, which a strict server rejects."""

    @property
    def grammar(self) -> str | None:
        thinks_unasked = "thinks_first" in self.quirks and self.request.reasoning_effort is None
        return self.request.usable_grammar if self.optional_fields and not thinks_unasked else None


def serves_only_responses(model: str) -> bool:
    """Whether OpenAI serves the model through the Responses API alone."""
    return bool(_RESPONSES_ONLY_MODELS.match(model))


def quirks_in(rejection: str) -> frozenset[Quirk]:
    return frozenset(
        quirk for quirk, words in _REJECTIONS.items() if re.search(words, rejection, re.IGNORECASE)
    )


def adjusted(request: Request, quirks: frozenset[Quirk]) -> Request:
    if "fixed_sampling" in quirks:
        request = request.model_copy(update={"temperature": None, "top_p": None})
    if "always_reasons" in quirks and request.reasoning_effort == "none":
        request = request.model_copy(update={"reasoning_effort": "low"})
    return request


def keeps_own_temperature(model: str) -> bool:
    """Whether the model is sent a temperature only if the user chose one."""
    return bool(_OWN_TEMPERATURE_MODELS.search(model))


def room_for_reply(overflow: str, token_limit: int) -> int | None:
    """The tokens that the prompt leaves of the context, or None if the message does not tell."""
    if found := re.search(_WINDOW_AND_TOTAL, overflow):
        return int(found["window"]) - (int(found["total"]) - token_limit)
    if found := re.search(_WINDOW_AND_PROMPT, overflow):
        return int(found["window"]) - int(found["prompt"])
    return None
