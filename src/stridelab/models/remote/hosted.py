"""Asks a hosted provider through Pydantic AI, and translates requests, replies and errors."""

import json
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal, cast

from pydantic import JsonValue
from pydantic_ai import exceptions as faults
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.chat_completions import NO_TEXT
from stridelab.models.finish_reasons import finish_of, is_server_fault
from stridelab.models.prices import listed_cost
from stridelab.models.protocol import Message, Reply, ToolCall
from stridelab.models.providers import Endpoint, is_claude_on_vertex
from stridelab.models.remote.clients import ClientSetup, build
from stridelab.models.remote.connections import Client, Connections
from stridelab.models.remote.http_errors import (
    HttpError,
    broken_off,
    connection_fault,
    malformed_reply,
    server_message,
    unanswered,
)
from stridelab.models.remote.quirks import Attempt
from stridelab.models.remote.schemas import portable
from stridelab.models.thinking import split_reasoning
from stridelab.text.display import encodable

_PARTS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "text": (ai.TextPart, ("content",)),
    "thinking": (ai.ThinkingPart, ("content", "signature")),
    "tool-call": (ai.ToolCallPart, ("tool_name", "args", "tool_call_id")),
}
_PROVIDER_FIELDS = ("id", "provider_name", "provider_details")
_CATEGORIES: dict[type[Exception], Literal["overflow", "access", "quota"]] = {
    faults.ModelContextWindowExceededError: "overflow",
    faults.ModelAuthenticationError: "access",
    faults.ModelQuotaExceededError: "quota",
}


class HostedApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._connections = Connections(endpoint)
        self._version_headers: dict[str, str] = {}
        listed_cost(endpoint.name)  # Loads the price list now, outside the event loop.

    async def send(self, attempt: Attempt) -> Reply:
        messages, settings, parameters = library_request(attempt, self._endpoint)
        async with self._connections.client() as client:
            model = await self._model(client, attempt)
            try:
                response = await model_request(
                    model,
                    messages,
                    model_settings=settings,
                    model_request_parameters=parameters,
                    instrument=False,
                )
            except Exception as error:  # noqa: BLE001 - SDKs meet a malformed body with any error
                outcome = outcome_of(error, self._endpoint)
            else:
                return reply_of(response, self._endpoint)
        # Raised out here so that the SDK's error, which holds the headers, is not chained.
        if isinstance(outcome, ProviderError):
            raise outcome
        return outcome

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _model(self, client: Client, attempt: Attempt) -> Model:
        endpoint, request = self._endpoint, attempt.request
        responses_api, tools = "responses_api" in attempt.quirks, bool(request.tools)
        extra_body = request.extra_body if _uses_google_sdk(endpoint) else {}
        setup = ClientSetup(
            endpoint, client.http, responses_api, tools, extra_body, self._version_headers
        )
        try:
            key = (responses_api, tools, json.dumps(extra_body))
            return await client.built_once(key, lambda: build(setup))
        except Exception as error:  # noqa: BLE001 - each cloud's sign-in has errors of its own
            cause = server_message(error, endpoint)
            raise RunStoppedError(f"{endpoint.name} cannot be set up: {cause}") from None


def library_request(
    attempt: Attempt, endpoint: Endpoint
) -> tuple[list[ai.ModelMessage], ModelSettings, ModelRequestParameters]:
    request = attempt.request
    settings: dict[str, Any] = {
        "max_tokens": attempt.token_limit,
        "temperature": request.temperature,
        "top_p": request.top_p,
    }
    if request.temperature is not None or request.top_p is not None:
        settings["extra_headers"] = dict(endpoint.provider.temperature_headers)
    if effort := request.reasoning_effort:
        settings["thinking"] = effort != "none" and effort
    if request.extra_body and not _uses_google_sdk(endpoint):
        on_bedrock = endpoint.prefix == "bedrock"
        name = "bedrock_additional_model_requests_fields" if on_bedrock else "extra_body"
        settings[name] = dict(request.extra_body)
    messages = _history(request.messages, endpoint)
    if "claude" in endpoint.model:
        settings |= _cache_prompt(messages, endpoint)
        if request.temperature_is_optional and request.top_p is not None:
            settings["temperature"] = None  # Claude takes only one of the two.
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=portable(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    given = {name: value for name, value in settings.items() if value is not None}
    return messages, cast(ModelSettings, given), ModelRequestParameters(function_tools=tools)


def _uses_google_sdk(endpoint: Endpoint) -> bool:
    return endpoint.prefix in ("google", "vertex") and not is_claude_on_vertex(endpoint.name)


def _cache_prompt(messages: list[ai.ModelMessage], endpoint: Endpoint) -> dict[str, bool]:
    """Mark in `messages`, and in the settings returned, the prefixes that Claude is to cache.

    It caches only up to a mark, and only past a minimum that a system message seldom reaches. So
    the turns before the last are marked too (a demonstration, shared by all decisions), and the
    end of a conversation that may go on. A lone question is not: writing it would cost more.
    """
    if endpoint.prefix not in ("anthropic", "bedrock", "openrouter", "vertex"):
        return {}
    library = "anthropic" if endpoint.prefix == "vertex" else endpoint.prefix
    last, is_conversation = messages[-1], len(messages) > 1
    if is_conversation and isinstance(last, ai.ModelRequest):
        first, *rest = last.parts
        if isinstance(first, ai.UserPromptPart) and isinstance(first.content, str):
            last.parts = [replace(first, content=[ai.CachePoint(), first.content]), *rest]
    return {f"{library}_cache_instructions": True, f"{library}_cache_messages": is_conversation}


def _history(messages: tuple[Message, ...], endpoint: Endpoint) -> list[ai.ModelMessage]:
    tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
    history: list[ai.ModelMessage] = []
    for from_model, run in groupby(messages, key=lambda message: message.role == "assistant"):
        if from_model:
            history += (_response(message, endpoint) for message in run)
        else:
            history.append(ai.ModelRequest([_prompt(message, tool_names) for message in run]))
    return history


def _prompt(message: Message, tool_names: dict[str, str]) -> ai.ModelRequestPart:
    if message.role == "tool":
        call = message.tool_call_id or ""
        return ai.ToolReturnPart(tool_names.get(call, ""), message.text, tool_call_id=call)
    if message.role == "system":
        return ai.SystemPromptPart(message.text)
    return ai.UserPromptPart(message.text)


def _response(message: Message, endpoint: Endpoint) -> ai.ModelResponse:
    kept: Any = message.opaque
    if isinstance(kept, dict) and kept.get("model") == endpoint.name:
        parts = [_PARTS[kind][0](**fields) for kind, fields in kept["parts"]]
        return ai.ModelResponse(parts, provider_name=kept["provider"], model_name=endpoint.model)
    calls = [ai.ToolCallPart(call.name, call.arguments, call.id) for call in message.tool_calls]
    if not message.text.strip():
        return ai.ModelResponse(calls) if calls else ai.ModelResponse([ai.TextPart(NO_TEXT)])
    return ai.ModelResponse([ai.TextPart(message.text), *calls])


def reply_of(response: ai.ModelResponse, endpoint: Endpoint) -> Reply:
    details = response.provider_details or {}
    reason = str(details.get("finish_reason") or details.get("block_reason") or "")
    # Pydantic AI also calls it an error when the model writes a bad tool call.
    blames_model = any(word in reason.lower() for word in ("function", "tool", "language"))
    if is_server_fault(reason) or (response.finish_reason == "error" and not blames_model):
        raise broken_off(endpoint, reason or "error")
    if not (response.parts or response.finish_reason or reason or response.usage.input_tokens):
        raise malformed_reply(endpoint)
    said, thought = [], []
    for part in response.parts:
        if isinstance(part, ai.TextPart):
            said.append(part.content)
        elif isinstance(part, ai.ThinkingPart):
            thought.append(part.content)
    text, tagged = split_reasoning("".join(said))
    usage = response.usage
    # Pydantic AI reports a missing count as 0, which no real prompt or text has.
    prompt_tokens = usage.input_tokens or None
    completion_tokens = usage.output_tokens or (0 if prompt_tokens and not response.parts else None)
    cost = _reported_cost(details)
    if cost is None and prompt_tokens and completion_tokens is not None:
        cost = listed_cost(
            endpoint.name,
            input_tokens=prompt_tokens,
            output_tokens=completion_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
    return Reply(
        text=encodable(text or str(details.get("refusal") or "")),
        reasoning=encodable("\n".join(filter(None, (*thought, tagged)))),
        tool_calls=tuple(map(_tool_call, response.tool_calls)),
        finish=finish_of(response.finish_reason or reason),
        detail=reason,
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        cost=cost,
        served_model=response.model_name,
        opaque=_opaque(response, endpoint),
    )


def _reported_cost(details: dict[str, Any]) -> float | None:
    """OpenRouter's own figure. With the user's own provider key, its `cost` is only a fee."""
    cost: float | None = details.get("cost")
    upstream: float | None = details.get("upstream_inference_cost")
    own_key = details.get("is_byok")
    if own_key is None:  # Older replies do not say, but give the upstream cost only then.
        own_key = upstream is not None and upstream != cost
    if not own_key:
        return cost
    return None if upstream is None else (cost or 0) + upstream


def _tool_call(part: ai.ToolCallPart) -> ToolCall:
    arguments = part.args if isinstance(part.args, str) else json.dumps(part.args or {})
    return ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=encodable(arguments))


def _opaque(response: ai.ModelResponse, endpoint: Endpoint) -> JsonValue:
    """The reply's parts, where it calls tools and has reasoning or signatures to send back."""
    if not response.tool_calls:
        return None
    parts = [part for part in response.parts if part.part_kind in _PARTS]
    if not any(part.part_kind == "thinking" or part.provider_details for part in parts):
        return None
    kept = [
        (kind, {name: getattr(part, name) for name in (*_PARTS[kind][1], *_PROVIDER_FIELDS)})
        for part in parts
        for kind in [part.part_kind]
    ]
    whole = {"model": endpoint.name, "provider": response.provider_name, "parts": kept}
    opaque: JsonValue = to_jsonable_python(whole)
    return opaque


def outcome_of(error: Exception, endpoint: Endpoint) -> Reply | ProviderError:
    """What an error of Pydantic AI means: an outcome of the prompt, or a fault."""
    body = getattr(error, "body", None) or getattr(error, "message", error)
    said = server_message(body, endpoint)
    if isinstance(error, faults.UserError):
        return RunStoppedError(f"{endpoint.name} cannot take this request: {said}")
    if isinstance(error, faults.ContentFilterError):
        return unanswered("refused", said)
    if isinstance(error, faults.ModelHTTPError):
        category = next(
            (name for kind, name in _CATEGORIES.items() if isinstance(error, kind)), None
        )
        return HttpError(error.status_code, body, error.retry_after, category).outcome(endpoint)
    if isinstance(error, faults.ModelAuthenticationError) or _is_sign_in_fault(error):
        return RunStoppedError(f"{endpoint.name} cannot sign in: {said}")
    if isinstance(error, faults.ModelConnectionError):
        return connection_fault(endpoint, connected=error.phase != "connect")
    return malformed_reply(endpoint)


def _is_sign_in_fault(error: Exception) -> bool:
    """By name, so that no cloud's package need be imported."""
    return type(error).__name__ in ("NoCredentialsError", "RefreshError")
