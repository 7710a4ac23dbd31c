"""The models that pages may use. A page chooses among them, and can give no file or address."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from stridelab.core.records import Seat
from stridelab.errors import InputError, shorten
from stridelab.models.local.weights import is_downloaded
from stridelab.models.pool import PREFIXES, ModelPool
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.models.providers import PROVIDERS, Endpoint, check_base_url
from stridelab.runs.planning import RunPlan, plan_run
from stridelab.runs.seating import provider_of

_SUGGESTED = {
    "openai": "openai:gpt-4o-mini",
    "anthropic": "anthropic:claude-haiku-4-5",
    "google": "google:gemini-3.5-flash-lite",
    "openrouter": "openrouter:openai/gpt-4o-mini",
}


@dataclass(frozen=True)
class AllowedModels:
    models: tuple[str, ...]
    providers: tuple[str, ...] = ()
    """Any model of these may be named too."""
    base_url: str | None = None
    """The server of the `compatible:` models."""
    named: bool = True
    """Whether `models` are those that the server was started with, and not the defaults."""

    @classmethod
    def of(cls, models: Sequence[str], base_url: str | None = None) -> Self:
        """Allow exactly `models` or, with none, the built-in model and providers that have keys."""
        if base_url and "compatible" not in map(provider_of, models):
            raise InputError("--base-url needs a model to serve: add --model compatible:NAME")
        if not models:
            providers = tuple(_providers_with_keys())
            suggested = (_SUGGESTED[name] for name in providers if name in _SUGGESTED)
            return cls((DEFAULT_MODEL, *suggested), providers, named=False)
        allowed = cls(tuple(dict.fromkeys(models)), (), base_url and check_base_url(base_url))
        for name in allowed.models:
            ModelPool().get(name, allowed.address_of(name))
        return allowed

    def address_of(self, model: str | None) -> str | None:
        return self.base_url if provider_of(model) == "compatible" else None

    @property
    def to_download(self) -> list[str]:
        """The local models on offer that this machine does not have yet."""
        sources = {m: m.removeprefix("local:") for m in self.models if m.startswith("local:")}
        return [m for m, s in sources.items() if not (is_downloaded(s) or Path(s).exists())]

    def check(self, model: str) -> str:
        if model not in self.models and provider_of(model) not in self.providers:
            choices = [*self.models, *(f"{provider}:NAME" for provider in self.providers)]
            raise InputError(
                f"the model {shorten(model)!r} is not on offer here; choose from "
                f"{', '.join(choices)}, or start `stridelab serve` with --model"
            )
        return model

    def plan(self, values: Mapping[str, Any]) -> RunPlan:
        """The plan for the keys of an experiment file that came from a page."""
        return self.served(plan_run({"model": self.models[0], **values}, None))

    def served(self, plan: RunPlan) -> RunPlan:
        """`plan` with this server's base URL, once all its models are found to be on offer."""
        cells = tuple(
            cell.model_copy(update={"seats": {r: self._served(s) for r, s in cell.seats.items()}})
            for cell in plan.experiment.cells
        )
        return replace(plan, experiment=plan.experiment.model_copy(update={"cells": cells}))

    def _served(self, seat: Seat) -> Seat:
        if seat.base_url:
            raise InputError("base_url cannot be set here; give it to `stridelab serve`")
        for model in filter(None, [seat.model, *_models_named(seat.options)]):
            self.check(model)
        return seat.model_copy(update={"base_url": self.address_of(seat.model)})


def _providers_with_keys() -> Iterator[str]:
    for name, provider in PROVIDERS.items():
        with suppress(InputError):
            if provider.hosted and Endpoint.find(name, "", None).key:
                yield name


def _models_named(option: object) -> Iterator[str]:
    """Every model named in agent options at any depth, as `adviser` names one."""
    if isinstance(option, str) and ":" in option and provider_of(option.strip()) in PREFIXES:
        yield option
    elif isinstance(option, dict | list):
        for inner in option.values() if isinstance(option, dict) else option:
            yield from _models_named(inner)
