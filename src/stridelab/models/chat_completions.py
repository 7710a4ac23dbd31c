"""Reads the logprobs in a Chat Completions reply."""

from collections.abc import Iterable
from typing import Any

from stridelab.models.protocol import Token
from stridelab.text.display import encodable

Json = dict[str, Any]


def tokens_of(choices: Iterable[Json]) -> tuple[Token, ...]:
    """The tokens that a reply's choice, or its streamed parts, report with their logprobs."""
    return tuple(
        Token(
            text=encodable(step["token"]),
            logprobs={
                encodable(each["token"]): each["logprob"]
                for each in (step, *(step.get("top_logprobs") or ()))
                if each["logprob"] is not None
            },
        )
        for choice in choices
        for step in (choice.get("logprobs") or {}).get("content") or ()
    )
