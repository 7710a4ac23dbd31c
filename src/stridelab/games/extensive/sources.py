"""From the text of a rules file, a Gambit file or a payoff table to its game."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import Field, JsonValue

from stridelab.errors import cache_with_notes
from stridelab.formats import gambit, tables
from stridelab.formats.imported import ImportedGame
from stridelab.games.extensive.framing import Framing
from stridelab.games.extensive.references import TEXT
from stridelab.rules_files.parameters import defaults_of, fields_of, filled
from stridelab.rules_files.reading import describe_rules
from stridelab.rules_files.script import read_script
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.values import Frozen


class Source(Frozen):
    """All that fixes a game. It is common knowledge, and no prompt shows it."""

    text: str
    parameters: dict[str, JsonValue]
    """Those that differ from the text's own defaults."""
    framing: Framing | None = Field(None, exclude_if=lambda framing: framing is None)

    def form(self) -> ExtensiveForm:
        """Worked out once for the games that were used last."""
        if self.framing is None:
            return self._unframed()
        return _framed(self._unframed(), self.framing.model_dump_json())

    def own_names(self) -> dict[str, str]:
        """What each option is called in the game's own text."""
        names = (self.framing or Framing()).names_in(self._unframed())
        return {name: own for own, name in names.items()}

    def _unframed(self) -> ExtensiveForm:
        return _remembered(self.text, json.dumps(self.parameters))


def has_stages(text: str) -> bool:
    """Whether it is a rules file that goes on with `again`."""
    is_imported = gambit.is_gambit(text) or tables.is_typed_table(text)
    return not is_imported and read_script(text).calls("again")


def outline(text: str) -> tuple[str, dict[str, Any]]:
    """What the source says of itself, and its parameters as Pydantic fields. Nothing is solved."""
    if game := _imported(text):
        return game.title, {}
    script = read_script(text)
    return filled(script.docstring, defaults_of(script)), fields_of(script, reserved=TEXT)


def describe(text: str, parameters: Mapping[str, Any]) -> ExtensiveForm:
    if game := _imported(text):
        return game.form
    return describe_rules(text, parameters)


def _imported(text: str) -> ImportedGame | None:
    """The game in a Gambit file or a payoff table. None for a rules file."""
    if gambit.is_gambit(text):
        return gambit.read_gambit(text)
    return tables.read_typed_table(text) if tables.is_typed_table(text) else None


@cache_with_notes(32)
def _framed(form: ExtensiveForm, framing: str) -> ExtensiveForm:
    return Framing.model_validate_json(framing).applied(form)


@cache_with_notes(16)
def _remembered(text: str, parameters: str) -> ExtensiveForm:
    return describe(text, json.loads(parameters))
