"""The keys of an experiment file, which flags and `stridelab.run` share, and how they override."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias

from pydantic import Field, JsonValue

from stridelab.errors import located
from stridelab.runs.experiment import MAX_TRIALS
from stridelab.runs.seating import parse_seat_spec, without_stale_server
from stridelab.runs.settings import Settings
from stridelab.values import Frozen, validated

Layer: TypeAlias = dict[str, Any]
"""The keys of a `Setup` that one source gives: a file, a block, a grid's level or the flags."""

_MERGED_KEY_BY_KEY = ("parameters", "options", "extra_body", "factors")


class Setup(Frozen):
    """What is played, by whom and how often. A `Seat`'s keys here hold for every seat."""

    game: str | None = None
    instance: str | list[Any] | None = None
    parameters: dict[str, Any] | None = None

    agent: str | None = None
    options: dict[str, Any] | None = None
    demonstration: Any = None
    model: str | None = None
    base_url: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    extra_body: dict[str, JsonValue] | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    retries: int | None = None
    prompts: Any = None
    seats: dict[str, Any] | None = None

    players: Any = None
    opponent: Any = None
    pairing: Literal["versus", "round-robin", "all", "rotation"] | None = None

    trials: int | None = Field(default=None, ge=1, le=MAX_TRIALS)
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    series_length: int | None = Field(default=None, ge=1)
    repeat_instance: bool | None = None
    factors: dict[str, JsonValue] | None = None


class Block(Setup):
    grid: dict[str, Any] | None = None
    seeds: list[int] | None = None

    @property
    def axes(self) -> dict[str, Any]:
        """The grid, in which `seeds` is the last axis."""
        return {**(self.grid or {}), **({} if self.seeds is None else {"seed": self.seeds})}


class Document(Block, Settings):
    description: str | None = None
    seed: int = Field(default=0, ge=0, lt=2**63)
    blocks: list[Any] | None = None
    out: str | None = None
    scheduler: str | None = None


def layer_of(setup: Setup) -> Layer:
    """The keys that were given, with seats as mappings and a demonstration as an option."""
    given = setup.model_fields_set & Setup.model_fields.keys()
    layer = {key: getattr(setup, key) for key in Setup.model_fields if key in given}
    for key in _MERGED_KEY_BY_KEY:
        if key in layer:
            layer[key] = layer[key] or {}
    layer["seats"] = {}
    for role, spec in (setup.seats or {}).items():
        with located(f"seats.{role}"):
            layer["seats"][role] = _with_demonstration_as_option(parse_seat_spec(spec))
    return _with_demonstration_as_option(layer)


def read_layer(values: object) -> Layer:
    return layer_of(validated(Setup, values))


def overlaid(base: Layer, change: Layer) -> Layer:
    """`base` with `change` on top. Parameters, options, factors and seats merge key by key."""
    merged = _merged(base, change)
    if "seats" in merged:
        merged["seats"] = seats = dict(base.get("seats", {}))
        for role, spec in change.get("seats", {}).items():
            before = seats.get(role, {})
            if "agent" in before and spec.get("agent", before["agent"]) != before["agent"]:
                before = {key: value for key, value in before.items() if key != "options"}
            seats[role] = _merged(before, spec)
    return merged


def paths_in(layer: Mapping[str, Any], start: str = "") -> Iterator[str]:
    """What a layer sets, such as `model`, `parameters.rounds` or `seats.buyer.agent`."""
    for key, value in layer.items():
        if key == "seats" and not start:
            for role, spec in value.items():
                yield from paths_in(spec, f"seats.{role}.")
        elif key in _MERGED_KEY_BY_KEY and isinstance(value, dict):
            yield from (f"{start}{key}.{name}" for name in value)
        else:
            yield f"{start}{key}"


def _merged(base: Layer, change: Layer) -> Layer:
    merged = {**without_stale_server(base, change), **change}
    for key in _MERGED_KEY_BY_KEY:
        if isinstance(base.get(key), dict) and isinstance(change.get(key), dict):
            merged[key] = {**base[key], **change[key]}
    return merged


def _with_demonstration_as_option(layer: Mapping[str, Any]) -> Layer:
    layer = dict(layer)
    if (demonstration := layer.pop("demonstration", None)) is not None:
        return _merged(layer, {"options": {"demonstration": demonstration}})
    return layer
