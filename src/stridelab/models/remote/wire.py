"""Translates requests, replies and errors between our values and Pydantic AI's."""

import json
import re
from itertools import groupby
from typing import Any

from pydantic import JsonValue
from pydantic_ai import exceptions as faults
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from stridelab.core.errors import ProviderError, RunStoppedError, shorten
from stridelab.core.text import encodable
from stridelab.models.prices import listed_cost
from stridelab.models.protocol import Finish, Message, Reply, Request, ToolCall
from stridelab.models.providers import Endpoint
from stridelab.models.remote.schemas import portable
from stridelab.models.remote.truncation import ADVICE
from stridelab.models.retry import RejectedError, TransientError
from stridelab.models.thinking import split_reasoning

_PARTS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "text": (ai.TextPart, ("content",)),
    "thinking": (ai.ThinkingPart, ("content", "signature")),
    "tool-call": (ai.ToolCallPart, ("tool_name", "args", "tool_call_id")),
}
_PROVIDER_FIELDS = ("id", "provider_name", "provider_details")
_FINISHES: dict[str | None, Finish] = {"length": "truncated", "content_filter": "refused"}
_NO_TEXT = "(no reply)"
"""Stands for an empty turn in the history, which several providers reject."""

_OVERFLOW = re.compile(r"exceed_context_size|maximum context length|exceeds the .{0,20}context")
_FLAGGED = re.compile(r"content_filter|content_policy|flagged")
_DAILY_QUOTA = re.compile(r"per.?day|daily", re.IGNORECASE)
_SHORT_WAIT_SECONDS = 60


async def exchange(
    model: Model, endpoint: Endpoint, request: Request, limit: int, extras: dict[str, Any]
) -> Reply:
    """Make one attempt. Whatever goes wrong is raised as a `ProviderError` that holds no key."""
    settings = ModelSettings(max_tokens=limit)
    if extras:
        settings["extra_body"] = extras
    if request.temperature is not None:
        settings["temperature"] = request.temperature
        settings["extra_headers"] = dict(endpoint.provider.temperature_headers)
    if effort := request.reasoning_effort:
        settings["thinking"] = effort != "none" and effort
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=portable(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    history = _history(request.messages, endpoint)
    try:
        response = await model_request(
            model,
            history,
            model_settings=settings,
            model_request_parameters=ModelRequestParameters(function_tools=tools),
            instrument=False,
        )
    except Exception as error:  # noqa: BLE001 - the SDKs meet a malformed body with any error
        outcome = _outcome(error, endpoint)
    else:
        return _reply(response, endpoint)
    # Raised out here so that the SDK's error, which holds the request's headers, is not chained.
    if isinstance(outcome, ProviderError):
        raise outcome
    return outcome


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
        return ai.ModelResponse(calls) if calls else ai.ModelResponse([ai.TextPart(_NO_TEXT)])
    return ai.ModelResponse([ai.TextPart(message.text), *calls])


def _reply(response: ai.ModelResponse, endpoint: Endpoint) -> Reply:
    details = response.provider_details or {}
    reason = str(details.get("finish_reason") or details.get("block_reason") or "")
    if reason == "error":
        raise TransientError(f"{endpoint.name} broke off its reply", maybe_billed=True)
    if not (response.parts or response.finish_reason or reason or response.usage.input_tokens):
        raise TransientError(f"{endpoint.name} sent a malformed reply", maybe_billed=True)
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
    cost = details.get("cost")
    if (
        cost is None
        and endpoint.provider.hosted
        and prompt_tokens
        and completion_tokens is not None
    ):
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
        finish=_FINISHES.get(response.finish_reason, "stop"),
        detail=reason,
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        cost=cost,
        served_model=response.model_name,
        opaque=_opaque(response, endpoint),
    )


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


def _outcome(error: Exception, endpoint: Endpoint) -> Reply | ProviderError:
    """What an error means: an outcome of the prompt, a fault to wait out, or the end."""
    if isinstance(error, faults.UserError):
        return RunStoppedError(
            f"{endpoint.name} cannot take this request: {_said(error, endpoint)}"
        )
    if isinstance(error, faults.ContentFilterError):
        return _without_text("refused", _said(error, endpoint))
    if isinstance(error, faults.ModelHTTPError):
        return _http_outcome(error, endpoint)
    if isinstance(error, faults.ModelConnectionError):
        if error.phase == "connect":
            return TransientError(f"{endpoint.url} cannot be reached", unreachable=True)
        return TransientError(f"the connection to {endpoint.name} broke", maybe_billed=True)
    return TransientError(f"{endpoint.name} sent a malformed reply", maybe_billed=True)


def _http_outcome(error: faults.ModelHTTPError, endpoint: Endpoint) -> Reply | ProviderError:
    status, said, body = error.status_code, _said(error, endpoint), str(error.body)
    told = f"(HTTP {status}: {said})"
    wait = error.retry_after
    if isinstance(error, faults.ModelContextWindowExceededError) or (
        status != 429 and _OVERFLOW.search(body)
    ):
        return _without_text("overflow", f"the prompt does not fit the model's context: {said}")
    if status in (400, 403) and _FLAGGED.search(body):
        return _without_text("refused", said)
    if endpoint.provider.cuts_prompts != "never" and "no user query found" in body:
        return RunStoppedError(f"{endpoint.name} dropped part of the prompt {told}. {ADVICE}")
    if isinstance(error, faults.ModelAuthenticationError):
        variable = endpoint.provider.key_variables[0]
        return RunStoppedError(f"{endpoint.name} refused access {told}. Check {variable}")
    if isinstance(error, faults.ModelQuotaExceededError) or (
        status == 429 and _DAILY_QUOTA.search(said) and not 0 < (wait or 0) <= _SHORT_WAIT_SECONDS
    ):
        return RunStoppedError(f"the quota for {endpoint.name} is spent {told}")
    if status in (404, 405):
        return RunStoppedError(
            f"{endpoint.name} was not found at {endpoint.url} {told}. "
            "Check the model's name and the base URL, which often ends in /v1"
        )
    if status in (408, 409, 425, 429) or status >= 500:
        return TransientError(f"{endpoint.name} answered HTTP {status}: {said}", retry_after=wait)
    return RejectedError(f"{endpoint.name} rejected the request {told}")


def _without_text(finish: Finish, detail: str) -> Reply:
    return Reply(
        text="", finish=finish, detail=detail, prompt_tokens=0, completion_tokens=0, cost=0.0
    )


def _said(error: Exception, endpoint: Endpoint) -> str:
    """The server's own message on one short line, free of keys and terminal controls."""
    said = getattr(error, "body", None) or getattr(error, "message", error)
    for key in ("error", "message"):
        said = said.get(key) or said if isinstance(said, dict) else said
    line = shorten(" ".join(endpoint.redact(str(said)[:10_000]).split()), 300)
    return "".join(filter(str.isprintable, line))
