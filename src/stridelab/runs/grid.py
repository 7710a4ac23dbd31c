"""The axes of an experiment's grid, and the ways of seating its players."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stridelab.errors import InputError, located, shorten
from stridelab.runs.document import Layer, Setup, overlaid, paths_in, read_layer
from stridelab.runs.experiment import MAX_CELLS
from stridelab.runs.seating import parse_seat_spec

_SIZES = {"trials", "series_length"}
_KEYS_OF_MAPPINGS = {"parameters", "options", "extra_body", "seats", "opponent", "players"}


@dataclass(frozen=True)
class Axis:
    """One factor of a grid. Each level holds the keys that it sets, and its label in `factors`."""

    name: str
    levels: tuple[Layer, ...]

    def is_overridden_by(self, layer: Layer) -> bool:
        """Whether `layer` fixes all that this axis varies, which leaves nothing of the axis."""
        varied = {path for level in self.levels for path in paths_in(level)}
        varied = {path for path in varied if not path.startswith("factors.")}
        fixed = varied & set(paths_in(layer))
        if fixed - _SIZES and fixed != varied:
            raise InputError(
                f"{min(fixed - _SIZES)} cannot be set here, as the grid's {self.name!r} varies it "
                "together with other things"
            )
        return bool(fixed) and fixed == varied


def read_axes(grid: Mapping[str, Any] | None) -> dict[str, Axis]:
    axes = {}
    for name, levels in (grid or {}).items():
        with located(f"grid.{name}"):
            if not isinstance(levels, list | tuple | Mapping) or not levels:
                raise InputError(
                    f"expected a list of values, or named variants, but found {_shown(levels)}"
                )
            if len(levels) > MAX_CELLS:
                raise too_many_cells()
            read = _variants if isinstance(levels, Mapping) else _values
            axes[name] = Axis(name, tuple(read(name, levels)))
    return axes


def combinations(base: Layer, axes: Sequence[Axis]) -> Iterator[Layer]:
    """`base` with each choice of one level from every axis. The last axis varies fastest."""
    if math.prod(len(axis.levels) for axis in axes) > MAX_CELLS:
        raise too_many_cells()
    for levels in itertools.product(*(axis.levels for axis in axes)):
        layer = base
        for level in levels:
            layer = overlaid(layer, level)
        yield layer


def lineups(layer: Layer, roles: Sequence[str]) -> Iterator[Layer]:
    """Each way in which the layer's `players` take the `roles` that its `seats` leave open."""
    opponent = layer.get("opponent")
    if layer.get("players") is None:
        if opponent is not None or layer.get("pairing"):
            raise InputError("opponent and pairing need `players`; fix one seat under `seats`")
        yield layer
        return
    players = _players(layer["players"])
    filled = {role for role, spec in layer["seats"].items() if spec.keys() & {"agent", "model"}}
    free = [role for role in roles if role not in filled]
    if not free:
        raise InputError("players: `seats` leaves no seat open for them")
    pairing = layer.get("pairing") or ("round-robin" if opponent is None else "versus")
    if (pairing == "versus") != (opponent is not None):
        raise InputError("an `opponent` and the pairing `versus` go together")
    if pairing == "versus":
        with located("opponent"):
            others = dict.fromkeys(free, parse_seat_spec(opponent))
        for name, role in itertools.product(players, free):
            factors = {"player": name, "player_seat": role}
            yield _seated(layer, {**others, role: players[name]}, factors)
        return
    for lineup in _assignments(list(players), len(free), pairing):
        names = dict(zip(free, lineup, strict=True))
        specs = {role: players[name] for role, name in names.items()}
        yield _seated(layer, specs, {f"seats.{role}": name for role, name in names.items()})


def too_many_cells() -> InputError:
    return InputError(f"the experiment has more than the limit of {MAX_CELLS:,} cells")


def _variants(name: str, variants: Any) -> Iterator[Layer]:
    """Levels with their own names. Each is a layer, or a value of the key that names the axis."""
    takes_mappings = "." in name or name in _KEYS_OF_MAPPINGS
    for label, change in variants.items():
        with located(label):
            if takes_mappings or not isinstance(change, dict | None):
                change = _nested(name, change)
            yield overlaid(read_layer(change or {}), {"factors": {_factor(name): label}})


def _values(name: str, values: Any) -> Iterator[Layer]:
    """Levels of one key, or of several that are named with commas and vary together."""
    keys = [key.strip() for key in name.split(",")]
    for value in values:
        row = value if len(keys) > 1 else [value]
        if not isinstance(row, list | tuple) or len(row) != len(keys):
            raise InputError(f"expected lists of {len(keys)} values, but found {_shown(value)}")
        level: Layer = {}
        for key, item in zip(keys, row, strict=True):
            change = {**_nested(key, item), "factors": {_factor(key): item}}
            level = overlaid(level, read_layer(change))
        yield level


def _nested(key: str, value: object) -> Layer:
    """The layer that sets one dotted key. A bare name that is no key is a game's parameter."""
    first, *rest = key.split(".")
    if first not in Setup.model_fields and not rest:
        first, rest = "parameters", [first]
    for part in reversed(rest):
        value = {part: value}
    return {first: value}


def _factor(key: str) -> str:
    return key.removeprefix("parameters.")


def _players(players: object) -> dict[str, Mapping[str, Any]]:
    with located("players"):
        if isinstance(players, list | tuple) and all(isinstance(one, str) for one in players):
            if len(set(players)) < len(players):
                raise InputError("one is listed twice; give them names, as `first: stride`")
            players = {one: one for one in players}
        if not isinstance(players, Mapping) or not players:
            raise InputError("expected a list of AGENT@MODEL, or names with their seats' keys")
        return {str(name): parse_seat_spec(spec) for name, spec in players.items()}


def _assignments(names: list[str], size: int, pairing: str) -> Iterator[Sequence[str]]:
    """Each sequence of `size` players that `pairing` seats."""
    if pairing == "all":
        return itertools.product(names, repeat=size)
    if len(names) < size or (pairing == "rotation" and len(names) > size):
        needed = size if pairing == "rotation" else f"at least {size}"
        raise InputError(f"players: a {pairing} here needs {needed}, but there are {len(names)}")
    if pairing == "rotation":
        return (names[shift:] + names[:shift] for shift in range(size))
    return itertools.permutations(names, size)


def _seated(layer: Layer, specs: Mapping[str, Any], factors: Mapping[str, str]) -> Layer:
    return overlaid(layer, read_layer({"seats": specs, "factors": factors}))


def _shown(value: object) -> str:
    return shorten(repr(value))
