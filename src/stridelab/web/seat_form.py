"""Builds the form for a game's seats, and reads the agents chosen in it."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

from stridelab.agents.base.design import DESIGNS, AgentChoice, Design, Options, options_type
from stridelab.core.chance import Chance
from stridelab.core.game import Game
from stridelab.core.records import Seat
from stridelab.core.rules import Rules
from stridelab.core.view import View
from stridelab.errors import InputError, located
from stridelab.personas.generator import generate_personas
from stridelab.personas.persona import Persona
from stridelab.runs.seating import stated_seats
from stridelab.web.catalogue import summary
from stridelab.web.form_data import Submission
from stridelab.web.parameter_form import read_game

PERSON = "human"
PERSONAS_OFFERED = 12
_FIELDS = ("agent", "model", "other", "persona", "options")


@dataclass(frozen=True)
class SeatField:
    role: str
    field: str
    designs: Mapping[type[Design], str]
    """The agents that can play this seat, each with its summary."""
    chosen: Mapping[str, str]


def seat_fields(game: Game, form: Submission) -> list[SeatField]:
    """A field for each seat, with the choices in `form`. By default a person takes the first."""
    instance, fields = game.sample, []
    start = instance.start(Chance(0))
    for index, role in enumerate(game.seats):
        designs = _designs_for(instance.view(start, role))
        wished = stated_seats(instance).get(role, {})
        usual = str(wished.get("agent", game.rules.default_agent)) if index else PERSON
        chosen = {key: form.text(f"{_field(role)}.{key}") for key in _FIELDS}
        names = [PERSON, *(design.name for design in designs)]
        chosen["agent"] = next(n for n in (chosen["agent"], usual, "direct", PERSON) if n in names)
        chosen["model"] = chosen["model"] or str(wished.get("model", ""))
        fields.append(SeatField(role, _field(role), designs, chosen))
    return fields


def first_seat_fields(rules: type[Rules[Any]], form: Submission) -> list[SeatField]:
    """The fields that a page opens with; none if a required parameter is not in `form`."""
    try:
        return seat_fields(read_game(rules, form), form)
    except InputError:
        return []


def designs_on_offer(rules: type[Rules[Any]]) -> dict[type[Design], str]:
    """The agents that can play some seat of the game, each with its summary."""
    fields = first_seat_fields(rules, Submission({"suggested": ["true"]}))
    return {design: words for seat in fields for design, words in seat.designs.items()}


def fields_for_seats(seats: Mapping[str, Seat], listed: Collection[str]) -> dict[str, list[str]]:
    """The fields that seat these players again, where the models on offer are `listed`."""
    fields: dict[str, list[str]] = {}
    for role, seat in seats.items():
        options = dict(seat.options)
        texts = {
            "agent": seat.agent,
            "model" if seat.model in listed else "other": seat.model or "",
            "persona": options.pop("persona") if isinstance(options.get("persona"), str) else "",
            "options": json.dumps(options, ensure_ascii=False) if options else "",
        }
        fields |= {f"{_field(role)}.{key}": [text] for key, text in texts.items()}
    return fields


def _designs_for(view: View) -> dict[type[Design], str]:
    able = {}
    for name, design in DESIGNS.all().items():
        with suppress(InputError):
            AgentChoice(agent=name).check(view)
            if name != PERSON:
                fields = options_type(design).model_fields
                options = ", ".join(name for name in fields if name not in Options.model_fields)
                able[design] = summary(design) + (f" Options: {options}." if options else "")
    return able


@cache
def personas() -> list[Persona]:
    return list(generate_personas(PERSONAS_OFFERED, seed=0))


def read_seats(game: Game, form: Submission) -> dict[str, dict[str, Any]]:
    wishes: dict[str, dict[str, Any]] = {}
    for role in game.seats:
        field = _field(role)
        if form.text("suggested") and not form.text(f"{field}.agent"):
            raise InputError(f"the seats have changed: choose who plays {role}, and start again")
        if form.text(f"{field}.agent") == PERSON:  # Its other fields are hidden, but still sent.
            wishes[role] = {"agent": PERSON}
            continue
        with located(f"seat {role}"):
            options = form.mapping(f"{field}.options")
        if persona := form.text(f"{field}.persona"):
            options["persona"] = persona
        model = form.text(f"{field}.other") or form.text(f"{field}.model")
        wish = {"agent": form.text(f"{field}.agent"), "model": model, "options": options}
        wishes[role] = {key: value for key, value in wish.items() if value}
    return wishes


def _field(role: str) -> str:
    """A safe form field name for a seat, since browsers alter quotation marks in such names."""
    return f"seat.{quote(role, safe='')}"
