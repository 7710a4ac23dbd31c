"""What requests cost, in US dollars. An unknown price is None, never 0."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import Field

from stridelab.models.providers import PROVIDERS, address_of
from stridelab.values import Frozen

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


class Price(Frozen):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


FREE = Price(input=0, output=0)
BATCH_PRICE_SHARE = 0.5
"""What OpenAI, Anthropic and Google charge in a batch, relative to the usual price."""


def cost_of(
    name: str,
    prompt_tokens: float,
    completion_tokens: float,
    *,
    prices: Mapping[str, Price] | None = None,
    base_url: str | None = None,
) -> float | None:
    """The cost of one request to the model `name`. It needs no key and no network.

    Some prices rise with the length of the prompt, so multiply this rather than pass a total.
    """
    if price := fixed_price(name, prices or {}, base_url):
        return price.of(prompt_tokens, completion_tokens)
    return listed_cost(
        name, input_tokens=round(prompt_tokens), output_tokens=round(completion_tokens)
    )


def fixed_price(name: str, prices: Mapping[str, Price], base_url: str | None) -> Price | None:
    """The user's own price, or 0 for a model on the user's own machine, or else None."""
    if name in prices:
        return prices[name]
    if name.startswith("ollama:") and not name.endswith("cloud"):
        host = urlsplit(address_of("ollama", base_url) or "").hostname or ""
        return None if host.endswith("ollama.com") else FREE
    return FREE if name.startswith("local:") else None


def listed_cost(name: str, **tokens: int) -> float | None:
    """The cost by the list that ships with `genai-prices`, with `tokens` under its names."""
    price = _listed(name)
    if price is None:
        return None
    from genai_prices import Usage

    try:
        return float(price.calc_price(Usage(**tokens))["total_price"])
    except ValueError:  # The server's counts contradict each other.
        return None


@cache
def _listed(name: str) -> "ModelPrice | None":
    prefix, _, model = name.partition(":")
    if prefix not in PROVIDERS or not PROVIDERS[prefix].hosted:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=1000, output_tokens=1000)
    try:
        found = calc_price(usage, model, provider_id=PROVIDERS[prefix].price_list_name or prefix)
    except LookupError:
        return None
    # The list also holds models with no price filled in.
    return found.model_price if found.total_price or model.endswith(":free") else None
