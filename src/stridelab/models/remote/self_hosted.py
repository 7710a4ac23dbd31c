"""Asks a Chat Completions server, such as llama.cpp, vLLM, Ollama or LM Studio, in plain JSON.

Such servers leave out fields that an SDK insists on, and an SDK would double the CPU of a request.
"""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from pydantic import JsonValue

from stridelab.errors import ProviderError
from stridelab.models.chat_completions import (
    NO_TEXT,
    REASONING_FIELDS,
    Json,
    message_json,
    tokens_of,
    with_extra_body,
)
from stridelab.models.finish_reasons import finish_of, is_server_fault
from stridelab.models.protocol import Message, Reply, ToolCall
from stridelab.models.providers import Endpoint
from stridelab.models.remote.connections import Connections
from stridelab.models.remote.http_errors import (
    HttpError,
    broken_off,
    connection_fault,
    malformed_reply,
)
from stridelab.models.remote.quirks import Attempt, QuirkFoundError
from stridelab.models.remote.schemas import portable
from stridelab.models.thinking import split_reasoning
from stridelab.text.display import encodable

PROBE_TOKENS = 16

_HEADERS = {"content-type": "application/json", "user-agent": "stridelab"}


class SelfHostedApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._connections = Connections(endpoint)
        self._url = httpx2.URL(f"{endpoint.url}/chat/completions")
        self._answers_directly = False

    async def send(self, attempt: Attempt) -> Reply:
        body = request_body(attempt, self._endpoint)
        reply, is_llama_cpp = await self._post(body)
        may_think = attempt.request.reasoning_effort is None and not self._answers_directly
        if is_llama_cpp and "grammar" in body and may_think:
            # llama.cpp applies a grammar from the first token. A few free tokens show what it hid.
            probe = replace(attempt, token_limit=PROBE_TOKENS, optional_fields=False)
            opening, _ = await self._post(request_body(probe, self._endpoint))
            if opening.reasoning.strip() and "thinks_first" not in attempt.quirks:
                raise QuirkFoundError("thinks_first")
            self._answers_directly = True
        return reply

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _post(self, body: Json) -> tuple[Reply, bool]:
        """The reply, and whether it came from llama.cpp."""
        endpoint = self._endpoint
        request = httpx2.Request("POST", self._url, headers=_HEADERS, content=json.dumps(body))
        try:
            async with self._connections.client() as client:
                response = await client.http.send(request)
        except httpx2.RequestError as error:
            unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise connection_fault(endpoint, connected=not unreached) from None
        try:
            data = json.loads(response.content.decode(errors="replace"))
        except (ValueError, RecursionError):
            data = response.text
        if failure := _failure(response, data):
            outcome = failure.outcome(endpoint)
            if isinstance(outcome, ProviderError):
                raise outcome
            return outcome, False
        try:
            return _reply(data, endpoint), "timings" in data
        except (AttributeError, LookupError, TypeError, ValueError):
            raise malformed_reply(endpoint) from None


def request_body(attempt: Attempt, endpoint: Endpoint) -> Json:
    request = attempt.request
    newer = "max_completion_tokens" in attempt.quirks
    body: Json = {
        "model": endpoint.model,
        "messages": [_message(message, endpoint) for message in request.messages],
        "max_completion_tokens" if newer else "max_tokens": attempt.token_limit,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "reasoning_effort": request.reasoning_effort,
        "stream": False,
    }
    if request.tools:
        functions = (t.model_dump() | {"parameters": portable(t.parameters)} for t in request.tools)
        body["tools"] = [{"type": "function", "function": function} for function in functions]
        body["tool_choice"] = "auto"
    if attempt.optional_fields:
        offered = _optional_fields(attempt)
        body |= {name: offered[name] for name in endpoint.provider.optional_fields}
    return with_extra_body({k: v for k, v in body.items() if v is not None}, request)


def _optional_fields(attempt: Attempt) -> Json:
    request = attempt.request
    # A grammar holds from the first token, so it would leave the model no place to think.
    thinks = request.asks_for_reasoning or (
        "thinks_first" in attempt.quirks and request.reasoning_effort is None
    )
    grammar = None if request.tools or thinks else request.grammar
    switch = {"enable_thinking": request.asks_for_reasoning}
    return {
        "seed": request.seed % 2**31,
        "logprobs": bool(request.top_logprobs) or None,
        "top_logprobs": request.top_logprobs or None,
        "grammar": grammar,  # llama.cpp
        "structured_outputs": grammar and {"grammar": grammar},  # vLLM
        "chat_template_kwargs": switch if request.reasoning_effort else None,
    }


def _message(message: Message, endpoint: Endpoint) -> Json:
    fields = message_json(message)
    if message.role == "assistant" and not message.text.strip():
        fields["content"] = None if message.tool_calls else NO_TEXT
    kept: Any = message.opaque
    if isinstance(kept, dict) and kept.get("model") == endpoint.name:
        calls = {call["id"]: call for call in fields.get("tool_calls", ())}
        for kind, part in kept["parts"]:
            if kind == "thinking" and part["id"] in REASONING_FIELDS:
                fields[part["id"]] = part["content"]
            elif kind == "tool-call" and part["tool_call_id"] in calls:
                calls[part["tool_call_id"]] |= part["provider_details"] or {}
    return fields


def _failure(response: httpx2.Response, data: object) -> HttpError | None:
    """The error that a response holds. Gateways and LM Studio may send one with HTTP 200."""
    status = response.status_code
    if response.is_success:
        if not isinstance(data, dict) or not data.get("error") or data.get("choices"):
            return None
        code = data["error"].get("code") if isinstance(data["error"], dict) else None
        status = code if isinstance(code, int) and code >= 400 else 500
    return HttpError(status, data, _seconds_to_wait(response.headers))


def _seconds_to_wait(headers: httpx2.Headers) -> float | None:
    """What the server asks for: in milliseconds, in seconds, or as a date."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    retry_after = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    return None


def _reply(data: Json, endpoint: Endpoint) -> Reply:
    choice = data["choices"][0]
    reason = str(choice.get("finish_reason") or "")
    if is_server_fault(reason) or choice.get("error") or data.get("error"):
        raise broken_off(endpoint, reason or "error")
    message, usage = choice["message"], data.get("usage") or {}
    text, tagged = split_reasoning(_text(message.get("content")))
    field = next((name for name in REASONING_FIELDS if message.get(name)), "")
    thought = _text(message.get(field))
    listed = message.get("tool_calls") or ()
    calls = tuple(_tool_call(call, index) for index, call in enumerate(listed))
    prompt_tokens = _count(usage.get("prompt_tokens"))
    completion_tokens = _count(usage.get("completion_tokens"))
    if prompt_tokens and (total := _count(usage.get("total_tokens"))):
        # Gemini's endpoint counts reasoning in the total alone.
        completion_tokens = max(completion_tokens or 0, total - prompt_tokens) or None
    if prompt_tokens and not (completion_tokens or text or tagged or thought or calls):
        completion_tokens = 0
    return Reply(
        text=encodable(text or _text(message.get("refusal"))),
        reasoning=encodable("\n".join(filter(None, (thought, tagged)))),
        tool_calls=calls,
        finish="refused" if message.get("refusal") else finish_of(reason),
        detail=encodable(reason),
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        served_model=encodable(str(data.get("model") or "")) or None,
        opaque=_opaque(message, field, calls, endpoint) if calls else None,
        tokens=tokens_of([choice]),
    )


def _text(content: Any) -> str:
    """Content is a text, a list of typed parts, or null."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text")) if content.get("type", "text") == "text" else ""
    return "" if content is None else str(content)


def _count(tokens: object) -> int | None:
    """A count of 0 means that the server does not count."""
    return int(tokens) if isinstance(tokens, int | float) and 0 < tokens < 2**53 else None


def _tool_call(call: Json, index: int) -> ToolCall:
    arguments = call["function"].get("arguments") or {}
    return ToolCall(
        id=call.get("id") or f"call{index:05}",
        name=call["function"]["name"],
        arguments=encodable(arguments if isinstance(arguments, str) else json.dumps(arguments)),
    )


def _opaque(
    message: Json, reasoning_field: str, calls: tuple[ToolCall, ...], endpoint: Endpoint
) -> JsonValue:
    """The reasoning and signatures that go back with tool calls, stored as hosted models' are."""
    parts: list[JsonValue] = []
    if reasoning_field:
        thought = encodable(_text(message[reasoning_field]))
        parts.append(["thinking", {"id": reasoning_field, "content": thought}])
    for call, given in zip(calls, message["tool_calls"], strict=True):
        if signature := given.get("extra_content"):
            details: JsonValue = {"extra_content": signature}
            parts.append(["tool-call", {"tool_call_id": call.id, "provider_details": details}])
    return {"model": endpoint.name, "parts": parts} if parts else None
