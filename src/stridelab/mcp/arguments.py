"""The arguments that tools share, and how they become a game.

Schemas hold only strings, numbers and lists of strings: providers refuse open mappings, tuples
and bounds. So structured values travel as JSON text, though the value itself is taken too.
"""

import json
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.errors import InputError, located, shorten, unknown_name
from stridelab.files.documents import DOCUMENT_SUFFIXES, parse_json
from stridelab.files.grids import TABLE_SUFFIXES
from stridelab.files.references import with_files_read
from stridelab.games import GAMES, is_game_source, make_game, rules_of

MAX_ARGUMENT_LENGTH = 5_000_000

JsonT = TypeVar("JsonT", dict[str, Any], list[Any])


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if len(text) > MAX_ARGUMENT_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_ARGUMENT_LENGTH:,} characters")
    return text


def _not_negative(number: int | None) -> int | None:
    if number is not None and number < 0:
        raise ValueError(f"must be 0 or more, but is {number}")
    return number


Written: TypeAlias = Annotated[str, BeforeValidator(_as_text)]
Count: TypeAlias = Annotated[int, AfterValidator(_not_negative)]
Seed: TypeAlias = Annotated[int | SkipJsonSchema[None], AfterValidator(_not_negative)]
Number: TypeAlias = float | SkipJsonSchema[None]
WholeNumber: TypeAlias = int | SkipJsonSchema[None]
GameName: TypeAlias = Annotated[str, Field(description="A name or a game's file from list_games.")]
Parameters: TypeAlias = Annotated[
    Written,
    Field(description='A JSON object of the parameters in describe_game, such as {"rounds": 3}.'),
]
Instance: TypeAlias = Annotated[
    str,
    Field(description="A file of parameters or a table, from those that list_games names."),
]
Against: TypeAlias = Annotated[
    Written,
    Field(
        description="For a best response, a JSON object that fixes players' strategies: "
        '{"rival": "random"}, {"rival": "fight"}, {"rival": {"left": 0.3, "right": 0.7}}, or '
        "a choice for each situation, as in a solution's strategy."
    ),
]
RiskTolerance: TypeAlias = Annotated[
    Number, Field(description="For one risk-averse player, the R of the utility -exp(-payoff / R).")
]
SessionId: TypeAlias = Annotated[str, Field(description="From start_game or open_workspace.")]


def read_json(name: str, text: str, kind: type[JsonT]) -> JsonT:
    """The object or list in the argument `name`; an empty one if it was left blank."""
    with located(name):
        value = parse_json(text) if text.strip() else kind()
        if not isinstance(value, kind):
            expected = "object" if kind is dict else "list"
            raise InputError(f"expected a JSON {expected}, but found {shorten(text)}")
        return value


class GameLoader:
    """Builds games from a client's arguments, which may name only files listed in `folder`."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def files(self) -> list[str]:
        if self._folder is None:
            return []
        readable = (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES)
        listed = self._folder.iterdir()
        paths = (p for p in listed if p.suffix.lower() in readable or is_game_source(p.name))
        return sorted(p.name for p in paths if p.is_file() and not p.name.startswith("."))

    def rules(self, name: str) -> type[Rules[Any]]:
        return rules_of(name, self._folder_with(name))

    def _folder_with(self, name: str) -> Path | None:
        """The folder, if `name` is a listed file that describes a game."""
        return self._folder if is_game_source(name) and name in self.files() else None

    def game(self, name: str, parameters: str, instance: str) -> Game:
        rules = GAMES.find(name, None)
        given = with_files_read(rules, read_json("parameters", parameters, dict), None)
        if not instance:
            return make_game(rules.name, given, folder=self._folder_with(name))
        if self._folder is None:
            raise InputError(
                "instance: this server reads no files. Give the parameters themselves, or have "
                "the user start it with --folder DIR"
            )
        if is_game_source(name) and "rules" not in given and not self._folder_with(name):
            raise InputError(unknown_name("game", name, self.files()))
        if instance not in self.files():
            raise InputError(unknown_name("instance", instance, self.files()))
        return make_game(rules.name, given, source=instance, folder=self._folder)
