"""Works out who fills each seat, from all the places where a user can say so."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pydantic import JsonValue

from stridelab.agents.base.design import DESIGNS, AgentChoice, options_type
from stridelab.agents.base.prompts import check_prompt, read_prompts
from stridelab.core.chance import Chance
from stridelab.core.game import Game
from stridelab.core.records import Seat
from stridelab.core.rules import Rules
from stridelab.errors import InputError, located, shorten, unknown_name
from stridelab.models.pool import PREFIXES
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.models.providers import check_base_url
from stridelab.values import validated

SeatSpec = str | Mapping[str, Any]
"""`AGENT`, `MODEL`, `AGENT@MODEL`, or some of the fields of a `Seat`."""


@runtime_checkable
class NamesItsAgents(Protocol):
    def seating(self) -> Mapping[str, Mapping[str, JsonValue]]:
        """What the instance itself says of its seats: `agent`, `options`, `model` and so on."""


@runtime_checkable
class HasOptionalSeats(Protocol):
    def parameters_for_seats(self, seats: frozenset[str]) -> Mapping[str, Any]:
        """Parameters that bring optional seats into play when the user names them."""


def stated_seats(instance: Rules[Any]) -> Mapping[str, Mapping[str, JsonValue]]:
    return instance.seating() if isinstance(instance, NamesItsAgents) else {}


def parameters_for_seats(instance: Rules[Any], seats: frozenset[str]) -> Mapping[str, Any]:
    return instance.parameters_for_seats(seats) if isinstance(instance, HasOptionalSeats) else {}


def seat_game(
    game: Game, common: Mapping[str, Any], specs: Mapping[str, SeatSpec], folder: Path | None
) -> tuple[Game, dict[str, Seat]]:
    """Fill every seat from, by priority: `specs`, the instance, `common`, the game's default.

    Naming an optional seat brings it into play, so the game may come back changed.
    """
    game = with_seats(game, specs)
    seats = fill_seats(game, common, specs, folder)
    check_options_used(common.get("options", {}), seats.values())
    return game, seats


def fill_seats(
    game: Game, common: Mapping[str, Any], specs: Mapping[str, SeatSpec], folder: Path | None
) -> dict[str, Seat]:
    """The seats of one cell of many. It allows `common` options that only other cells use."""
    instance = game.sample
    start = instance.start(Chance(0))
    shared = {"agent": game.rules.default_agent, **common}
    server = shared.pop("base_url", None)
    merged = {}
    for role in game.seats:
        with located(f"seat {role}"):
            layers = [stated_seats(instance).get(role, {}), parse_seat_spec(specs.get(role, {}))]
            merged[role] = _merged(shared, layers, folder)
    models = [fields.get("model") for fields in merged.values() if not fields.get("base_url")]
    seats = {}
    for role, fields in merged.items():
        if server and _is_served(fields.get("model"), shared.get("model"), models):
            fields = {"base_url": server, **fields}
        with located(f"seat {role}"):
            seats[role] = seat = make_seat(fields, folder)
            choice_of(seat).check(instance.view(start, role))
    return seats


def with_seats(game: Game, roles: Collection[str]) -> Game:
    """The game in which all of `roles` play."""
    if added := parameters_for_seats(game.sample, frozenset(roles) - set(game.seats)):
        game = game.with_parameters(added)
    for role in roles:
        if role not in game.seats:
            raise InputError(f"{game.name}: {unknown_name('seat', role, game.seats)}")
    return game


def check_options_used(options: Iterable[str], seats: Iterable[Seat]) -> None:
    known = {
        name for agent in {seat.agent for seat in seats} for name in _option_names(agent, None)
    }
    for option in options:
        if option not in known:
            raise InputError(unknown_name("option", option, sorted(known)))


def make_seat(fields: Mapping[str, Any], folder: Path | None) -> Seat:
    """A checked seat, with its files read in and a model exactly if its design uses one."""
    fields = dict(fields)
    if fields.get("prompts"):
        DESIGNS.all()
    if isinstance(prompts := fields.get("prompts"), str | Path):
        if folder is None:
            raise InputError("prompts: give the texts themselves here, not a folder's path")
        fields["prompts"] = read_prompts(folder / prompts)
    if isinstance(fields.get("base_url"), str):
        fields["base_url"] = check_base_url(fields["base_url"])
    seat = validated(Seat, fields)
    for name, text in seat.prompts.items():
        check_prompt(name, text)
    choice = choice_of(seat).resolved(folder)
    if not DESIGNS.find(choice.agent).uses_model:
        return Seat(agent=choice.agent, options=choice.options, retries=seat.retries)
    return seat.model_copy(update={**dict(choice), "model": seat.model or DEFAULT_MODEL})


def choice_of(seat: Seat) -> AgentChoice:
    return AgentChoice(agent=seat.agent, options=seat.options)


def parse_seat_spec(spec: object) -> Mapping[str, Any]:
    if isinstance(spec, Mapping):
        return spec
    if not isinstance(spec, str) or not spec.strip("@ "):
        raise InputError(
            "expected AGENT, AGENT@MODEL, or keys such as agent and model, "
            f"but found {shorten(repr(spec))}"
        )
    if ":" in spec and provider_of(spec) in PREFIXES:
        return {"model": spec}
    agent, _, model = (part.strip() for part in spec.partition("@"))
    return {key: value for key, value in {"agent": agent, "model": model}.items() if value}


def provider_of(model: object) -> str:
    return str(model or DEFAULT_MODEL).partition(":")[0]


def _is_served(model: str | None, common_model: str | None, models: Iterable[str | None]) -> bool:
    """Whether the common base URL is for `model`. It gets a key, so it serves one provider only."""
    if provider_of(model) == "compatible":
        return True
    if common_model is not None:
        return model == common_model
    providers = {provider_of(other) for other in models} - {"local"}
    return providers <= {provider_of(model)}


def _merged(
    shared: Mapping[str, Any], layers: list[Mapping[str, Any]], folder: Path | None
) -> dict[str, Any]:
    """Merge a seat's `layers` over `shared`, less options and a base URL meant for others."""
    fields = dict(shared)
    inherited: dict[str, Any] = {}
    for layer in layers:
        inherited.update(fields.get("options", {}))
        fields = {**without_stale_server(fields, layer), "options": {}, **layer}
    choice = validated(AgentChoice, {key: fields[key] for key in AgentChoice.model_fields})
    known = _option_names(choice.agent, folder)
    kept = {name: value for name, value in inherited.items() if name in known}
    return {**fields, "options": {**kept, **choice.options}}


def without_stale_server(fields: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    """`fields`, less a base URL that was given for a provider which `change` replaces."""
    before, after = fields.get("model"), change.get("model")
    stale = before and after and provider_of(after) not in (provider_of(before), "compatible")
    return {key: value for key, value in fields.items() if not (stale and key == "base_url")}


def _option_names(agent: str, folder: Path | None) -> list[str]:
    return list(options_type(DESIGNS.find(agent, folder)).model_fields)
