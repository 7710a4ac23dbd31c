"""Models behind OpenAI's API, which accept the loose replies of gateways and own servers."""

import json
from typing import Any

import httpx2
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
)
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from stridelab.models.providers import Endpoint
from stridelab.models.remote.quirks import Quirk

_LEAVE_TAGS = ModelProfile(thinking_tags=("<stridelab-thinking>", "</stridelab-thinking>"))
"""Pydantic AI drops an unclosed `<think>` and passes what follows it as the answer."""


def openai_model(
    endpoint: Endpoint, http: httpx2.AsyncClient, quirks: frozenset[Quirk], tools: bool
) -> Model:
    # Without a key the SDK would take OpenAI's. The stand-in is removed before it is sent.
    key = endpoint.key or "none"
    sdk = AsyncOpenAI(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)
    if not endpoint.provider.hosted:
        profile = OpenAIModelProfile(
            thinking_tags=_LEAVE_TAGS["thinking_tags"],
            openai_chat_supports_max_completion_tokens="max_completion_tokens" in quirks,
        )
        # A server may call its model anything, so no profile is chosen by the name.
        own = OpenAICompatibleProvider(
            endpoint.prefix, openai_client=sdk, profile=lambda _: profile
        )
        return LenientOpenAIModel(endpoint.model, provider=own)
    # Azure's v1 API takes OpenAI's own client too, and needs no API version.
    provider = infer_provider_class(endpoint.prefix)(openai_client=sdk)  # type: ignore[call-arg]
    if endpoint.prefix == "openrouter":
        return LenientOpenRouterModel(endpoint.model, provider=provider, profile=_LEAVE_TAGS)
    chat = LenientOpenAIModel(endpoint.model, provider=provider, profile=_LEAVE_TAGS)
    chat_lacks_tools = chat.profile.get("openai_chat_function_tools_require_reasoning_off")
    if not ("responses_api" in quirks or (tools and chat_lacks_tools)):
        return chat
    settings = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(endpoint.model, provider=provider, settings=settings)


class LenientOpenAIModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        # Gateways and LM Studio may send an error with HTTP 200.
        error = getattr(response, "error", None)
        if error and not response.choices:
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and code >= 400 else 500
            raise ModelHTTPError(status, self.model_name, error)
        for choice in response.choices or ():
            if error or getattr(choice, "error", None):
                _set(choice, finish_reason="error")
        return super().validate_completion(_mended(response))


class LenientOpenRouterModel(OpenRouterModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        if response.choices and getattr(response, "provider", None) is None:
            _set(response, provider="")
        return super().validate_completion(_mended(response))


def _mended(response: Any) -> Any:
    """Put the fields that we read into their proper form, and overwrite those that we do not.

    The SDK has not checked the response, so any field may be None or of another type.
    """
    if not response.choices:
        return response
    _set(response, id="", object="chat.completion", created=0, model=str(response.model or ""))
    _set(response, system_fingerprint=None, metadata=None, moderation=None)
    _set(response, service_tier=_text(response.service_tier or "") or None)
    for index, choice in enumerate(response.choices):
        _set(choice, index=index, logprobs=None, finish_reason=str(choice.finish_reason or "stop"))
        if choice.message:
            _mend_message(choice.message)
    response.usage = response.usage or None
    if usage := response.usage:
        counts = (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens)
        prompt, completion, total = (int(count) if _is_count(count) else 0 for count in counts)
        # Gemini's endpoint counts reasoning in the total alone.
        completion = max(completion, total - prompt) if prompt else completion
        _set(usage, prompt_tokens=prompt, completion_tokens=completion, total_tokens=total)
    return response


def _is_count(tokens: object) -> bool:
    return isinstance(tokens, int | float) and 0 < tokens < 2**53


def _mend_message(message: Any) -> None:
    _set(message, role="assistant", annotations=None, function_call=None, audio=None)
    message.tool_calls = message.tool_calls or None
    for name in ("content", "refusal", "reasoning", "reasoning_content"):
        if (content := getattr(message, name, None)) is not None:
            setattr(message, name, _text(content))
    for index, call in enumerate(message.tool_calls or ()):
        # Pydantic AI would make up a random identifier, and the next prompt would never repeat.
        _set(call, id=call.id or f"call{index:05}", type="function")
        arguments = call.function.arguments or {}
        call.function.arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)


def _text(content: object) -> str:
    """Content is a text, a typed part, or a list of either."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or "") if content.get("type", "text") == "text" else ""
    return str(content)


def _set(value: object, **fields: object) -> None:
    for name, field in fields.items():
        setattr(value, name, field)
