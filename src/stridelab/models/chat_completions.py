"""The parts of the Chat Completions format that the built-in engine and own servers share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from stridelab.models.protocol import Message, Request, Token
from stridelab.text.display import encodable

Json = dict[str, Any]

NO_TEXT = "(no reply)"
"""Stands for an empty turn in the history, which several servers reject."""
REASONING_FIELDS = ("reasoning", "reasoning_content")

_CONTROL_TOKEN = re.compile(r"<(?=\|\w{1,40}\|>)")


def message_json(message: Message) -> Json:
    # A zero-width space keeps a quoted "<|im_end|>" from ending the turn that quotes it.
    text = _CONTROL_TOKEN.sub("<\u200b", message.text)
    fields: Json = {"role": message.role, "content": encodable(text)}
    if message.tool_calls:
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in message.tool_calls
        ]
    if message.tool_call_id:
        fields["tool_call_id"] = message.tool_call_id
    return fields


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


def with_extra_body(body: Json, request: Request) -> Json:
    """`body` with the user's own fields, which win. Nested objects are merged key by key."""
    return _merged(body, request.extra_body)


def _merged(base: Mapping[str, Any], change: Mapping[str, Any]) -> Json:
    merged = dict(base)
    for key, value in change.items():
        both_nest = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_nest else value
    return merged
