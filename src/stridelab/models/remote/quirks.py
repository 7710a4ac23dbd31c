"""What a model turns out to need, as told by its name or by its server's rejections."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, TypeAlias

from stridelab.models.prices import listed_cost
from stridelab.models.protocol import Request
from stridelab.models.providers import PROVIDERS, Reasoning, is_claude_on_vertex

Quirk: TypeAlias = Literal[
    "responses_api",
    "max_completion_tokens",
    "fixed_sampling",
    "always_reasons",
    "never_reasons",
    "short_replies",
    "thinks_first",
]

ADJUSTMENTS: dict[Quirk, str] = {
    "responses_api": "is asked through the Responses API",
    "max_completion_tokens": "is given its limit as max_completion_tokens",
    "fixed_sampling": "takes no temperature or top_p, so none is sent",
    "always_reasons": "cannot turn reasoning off, so it is asked for the effort low",
    "never_reasons": "takes no reasoning effort",
    "short_replies": "allows only short replies, so it gets no room for reasoning",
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
    "never_reasons": r"(unrecognized request argument supplied|unsupported parameter)\W+reasoning",
    "short_replies": r"supports at most \d+ completion tokens|exceeds the model limit of \d+",
}
RESPONSES_ONLY_MODELS = re.compile(r"^(o\d|gpt-[\d.]+)(-mini)?-(pro|codex|deep-research)")
"""OpenAI serves these through the Responses API alone."""
OWN_TEMPERATURE_MODELS = re.compile(
    r"gemini-([3-9]|\d\d)\b|gemini-(pro|flash|flash-lite)-latest|^google:gemini-2\.5-(pro|flash)$"
)
"""Gemini 3 and later, and the names that they serve. Google warns that these loop or reason worse
below their default temperature of 1, so they are sent one only if the user chose it."""

_WINDOW_AND_TOTAL = (
    r"context length (?:is|of) (?P<window>\d+) tokens.*?"
    r"requested (?:about |a total of )?(?P<total>\d+) tokens"
)
_WINDOW_AND_PROMPT = r"context limit: (?P<prompt>\d+) \+ \d+ > (?P<window>\d+)"


@dataclass(frozen=True)
class Attempt:
    """A request as it is sent this time."""

    asked: Request
    token_limit: int | None
    """None leaves the reply whatever the prompt leaves of the context."""
    quirks: frozenset[Quirk]
    optional_fields: bool = True
    """Whether to send a seed, a grammar and the like, which a strict server rejects."""

    @cached_property
    def request(self) -> Request:
        """What was asked, in the form that the model's quirks need."""
        return adjusted(self.asked, self.quirks)

    @property
    def grammar(self) -> str | None:
        thinks_unasked = "thinks_first" in self.quirks and self.request.reasoning_effort is None
        return self.request.usable_grammar if self.optional_fields and not thinks_unasked else None


@cache
def library_profile(name: str) -> Mapping[str, object]:
    """What Pydantic AI knows of the hosted model `PROVIDER:NAME`. It needs no key."""
    from pydantic_ai.providers import infer_provider_class

    prefix, _, model = name.partition(":")
    PROVIDERS[prefix].check_installed()
    library_name = "anthropic" if is_claude_on_vertex(name) else PROVIDERS[prefix].library_name
    return infer_provider_class(library_name or prefix).model_profile(model) or {}


@cache
def listed_reasoning(name: str) -> Reasoning:
    """Whether the model `PROVIDER:NAME` reasons, as far as the libraries know. It needs no key."""
    prefix = name.partition(":")[0]
    if prefix not in PROVIDERS:
        return "never"
    if assumed := PROVIDERS[prefix].reasoning:
        return assumed
    profile = library_profile(name)
    # Gemini's lowest thinking level does not rule thinking out.
    if profile.get("thinking_always_enabled") or profile.get("google_supports_thinking_level"):
        return "always"
    # A name that has no price either is a new model's, or a deployment's, and may hide anything.
    is_unknown = listed_cost(name) is None
    return "optional" if profile.get("supports_thinking") or is_unknown else "never"


def quirks_in(rejection: str) -> frozenset[Quirk]:
    return frozenset(
        quirk for quirk, words in _REJECTIONS.items() if re.search(words, rejection, re.IGNORECASE)
    )


def adjusted(request: Request, quirks: frozenset[Quirk]) -> Request:
    if "fixed_sampling" in quirks:
        request = request.model_copy(update={"temperature": None, "top_p": None})
    if "always_reasons" in quirks and request.reasoning_effort == "none":
        request = request.model_copy(update={"reasoning_effort": "low"})
    if "never_reasons" in quirks:
        request = request.model_copy(update={"reasoning_effort": None})
    return request


def room_for_reply(overflow: str, token_limit: int) -> int | None:
    """The tokens that the prompt leaves of the context, or None if the message does not tell."""
    if found := re.search(_WINDOW_AND_TOTAL, overflow):
        return int(found["window"]) - (int(found["total"]) - token_limit)
    if found := re.search(_WINDOW_AND_PROMPT, overflow):
        return int(found["window"]) - int(found["prompt"])
    return None
