"""Builds Pydantic AI's model for an endpoint. Each SDK's own retries are off: the pool has them."""

import ssl
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from stridelab.models.providers import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CONNECT_SECONDS = 15
LONGEST_SECONDS = 24 * 3600
"""In effect no limit, as the deadline is kept outside. Some SDKs put their own in place of None."""
_LEAVE_TAGS = ModelProfile(thinking_tags=("<stridelab-thinking>", "</stridelab-thinking>"))
"""Pydantic AI drops an unclosed `<think>` and passes what follows it as the answer."""
_PLAIN_HEADERS = ("accept", "connection", "content-", "host", "transfer-encoding", "user-agent")


def http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    async def send_only_own_key(request: httpx2.Request) -> None:
        # OpenAI's SDK adds an organisation, a project and more from the OPENAI_ variables.
        for header in list(request.headers):
            if not header.startswith(_PLAIN_HEADERS):
                del request.headers[header]
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"

    borrows_sdk = endpoint.prefix in ("openrouter", "ollama", "compatible")
    return httpx2.AsyncClient(
        verify=_certificates(),
        timeout=httpx2.Timeout(LONGEST_SECONDS, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        event_hooks={"request": [send_only_own_key] if borrows_sdk else []},
    )


def build(endpoint: Endpoint, http: httpx2.AsyncClient, *, tools: bool) -> Model:
    """The model for requests with or without `tools`, which some serve through different APIs."""
    model = _BUILDERS[endpoint.prefix](endpoint, http)
    if tools and model.profile.get("openai_chat_function_tools_require_reasoning_off"):
        return _openai_responses(endpoint, http) if endpoint.prefix == "openai" else model
    return model


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _openai_sdk(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    key = endpoint.key or "none"
    return AsyncOpenAI(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)


def _openai(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=_openai_sdk(endpoint, http))
    return OpenAIChatModel(endpoint.model, provider=provider, profile=_LEAVE_TAGS)


def _openai_responses(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=_openai_sdk(endpoint, http))
    settings = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(endpoint.model, provider=provider, settings=settings)


def _self_hosted(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    # The name says nothing about such a server, so it gets the oldest, plainest form of the API.
    plain = OpenAIModelProfile(
        supports_thinking=True,
        thinking_tags=_LEAVE_TAGS["thinking_tags"],
        openai_supports_reasoning_effort_none=True,
        openai_supports_strict_tool_definition=False,
        openai_chat_supports_max_completion_tokens=False,
    )
    provider = OpenAIProvider(openai_client=_openai_sdk(endpoint, http))
    return OpenAIChatModel(endpoint.model, provider=provider, profile=lambda _: plain)


def _openrouter(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    provider = OpenRouterProvider(openai_client=_openai_sdk(endpoint, http))
    return OpenRouterModel(endpoint.model, provider=provider, profile=_LEAVE_TAGS)


def _anthropic(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    sdk = AsyncAnthropic(
        base_url=endpoint.url, api_key=endpoint.key, http_client=http, max_retries=0
    )
    # Unlike the others, Anthropic reuses a prompt's prefix only when asked to.
    settings = AnthropicModelSettings(anthropic_cache_instructions=True)
    provider = AnthropicProvider(anthropic_client=sdk)
    return AnthropicModel(endpoint.model, provider=provider, settings=settings)


def _google(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(
        api_key=endpoint.key or "",
        base_url=endpoint.url,
        http_client=http,
        retry_options=HttpRetryOptions(attempts=1),
    )
    return GoogleModel(endpoint.model, provider=provider)


_BUILDERS: dict[str, Callable[[Endpoint, httpx2.AsyncClient], Model]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "google": _google,
    "openrouter": _openrouter,
    "ollama": _self_hosted,
    "compatible": _self_hosted,
}
