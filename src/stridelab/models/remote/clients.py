"""Builds Pydantic AI's model for a provider, with the SDK's own retries turned off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai.models import Model

from stridelab.models.environment import setting
from stridelab.models.providers import Endpoint, region_of
from stridelab.models.remote.quirks import Quirk
from stridelab.models.remote.sent import SENDING

CONNECT_SECONDS = 15
LONGEST_SECONDS = 24 * 3600
"""In effect no limit, as the deadline is kept outside. Some SDKs put their own in place of None."""
BEDROCK_READ_SECONDS = 3600
"""Its client runs in a thread, which a deadline abandons but cannot end."""

_OLD_OPENAI = (
    "the package openai is too old; run: pip install --upgrade openai. If verifiers holds it back, "
    "install stridelab a second time, in an environment without verifiers"
)


@dataclass(frozen=True)
class ClientSetup:
    endpoint: Endpoint
    http: httpx2.AsyncClient
    quirks: frozenset[Quirk]
    tools: bool
    extra_body: Mapping[str, Any]
    """Google's SDK takes these fields with the client, and the others with each request."""
    version_headers: Mapping[str, str]
    """Headers that choose the API's version for all of the client's requests."""


def build(setup: ClientSetup) -> Model:
    """Each SDK takes seconds to import, so only the one that is needed is."""
    endpoint = setup.endpoint
    if endpoint.uses_google_sdk:
        return _gemini(setup)
    if endpoint.prefix in ("anthropic", "vertex"):
        return _claude(setup)
    if endpoint.prefix == "bedrock":
        return _bedrock(setup)
    try:
        from stridelab.models.remote.openai_api import openai_model

        return openai_model(endpoint, setup.http, setup.quirks, setup.tools)
    except ImportError as error:
        if "openai" not in str(error):
            raise
        raise ImportError(_OLD_OPENAI) from None


def _claude(setup: ClientSetup) -> Model:
    from anthropic import AsyncAnthropic, AsyncAnthropicVertex
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    endpoint = setup.endpoint
    shared: dict[str, Any] = {"http_client": setup.http, "max_retries": 0}
    sdk: AsyncAnthropic | AsyncAnthropicVertex
    if endpoint.prefix == "anthropic":
        shared["default_headers"] = setup.version_headers
        sdk = AsyncAnthropic(base_url=endpoint.url, api_key=endpoint.key, **shared)
    elif project := setting("GOOGLE_CLOUD_PROJECT"):
        shared |= {"region": region_of("vertex"), "credentials": _google_credentials()}
        sdk = AsyncAnthropicVertex(base_url=f"{endpoint.url}/v1", project_id=project, **shared)
    else:
        raise ValueError("it takes no key, and needs GOOGLE_CLOUD_PROJECT")
    _ = sdk.beta.messages  # Its first use imports more, which must not block the event loop.
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=sdk))


def _gemini(setup: ClientSetup) -> Model:
    from google.genai import Client, types
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    endpoint, on_vertex = setup.endpoint, setup.endpoint.prefix == "vertex"
    options = types.HttpOptions(
        base_url=endpoint.url,
        httpx_async_client=setup.http,
        timeout=LONGEST_SECONDS * 1000,
        retry_options=types.HttpRetryOptions(attempts=1),
        extra_body=dict(setup.extra_body) or None,
    )
    account: dict[str, Any] = {"api_key": endpoint.key}
    if endpoint.key is None:
        account = {"project": setting("GOOGLE_CLOUD_PROJECT"), "location": region_of("vertex")}
        account["credentials"] = _google_credentials()
    sdk = Client(vertexai=on_vertex, http_options=options, **account)
    provider = GoogleCloudProvider(client=sdk) if on_vertex else GoogleProvider(client=sdk)
    return GoogleModel(endpoint.model, provider=provider)


def _google_credentials() -> Any:
    import google.auth

    return google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])[0]


def _bedrock(setup: ClientSetup) -> Model:
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    endpoint, headers = setup.endpoint, dict(setup.endpoint.headers)
    if endpoint.key:
        headers = {"authorization": f"Bearer {endpoint.key}"} | headers
    session = boto3.Session(
        aws_access_key_id=setting("AWS_ACCESS_KEY_ID"),
        aws_secret_access_key=setting("AWS_SECRET_ACCESS_KEY"),
        aws_session_token=setting("AWS_SESSION_TOKEN"),
        profile_name=setting("AWS_PROFILE"),
        region_name=region_of("bedrock") or "us-east-1",
    )
    config = Config(
        signature_version=UNSIGNED if endpoint.key else None,
        retries={"total_max_attempts": 1},
        connect_timeout=CONNECT_SECONDS,
        read_timeout=BEDROCK_READ_SECONDS,
    )
    sdk = session.client("bedrock-runtime", endpoint_url=endpoint.url, config=config)

    def prepare(params: dict[str, Any], **_: object) -> None:
        if check := SENDING.get():
            check.inspect(params["body"])
        params["headers"].update(headers)

    sdk.meta.events.register("before-call", prepare)
    return BedrockConverseModel(endpoint.model, provider=BedrockProvider(bedrock_client=sdk))
