"""Where described games come from. Every source is one self-contained text."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import JsonValue

from stridelab.formats import gambit, matrix
from stridelab.formats.tokens import GambitGame
from stridelab.games.extensive.references import TEXT
from stridelab.rules_files.parameters import defaults_of, fields_of
from stridelab.rules_files.reading import describe_rules
from stridelab.rules_files.script import read_script
from stridelab.rules_files.wording import filled
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.values import Frozen


class Source(Frozen):
    """All that fixes a described game. It is common knowledge, and no prompt shows it."""

    text: str
    parameters: dict[str, JsonValue]
    """Those that differ from the text's own defaults."""

    def description(self) -> ExtensiveForm:
        """Worked out once for the games that were used last."""
        return _remembered(self.text, json.dumps(self.parameters))


def outline(text: str) -> tuple[str, dict[str, Any]]:
    """What the source says of itself, and its parameters as Pydantic fields. Nothing is solved."""
    if game := _imported(text):
        return game.title, {}
    script = read_script(text)
    return filled(script.docstring, defaults_of(script)), fields_of(script, reserved=TEXT)


def describe(text: str, parameters: Mapping[str, Any]) -> ExtensiveForm:
    if game := _imported(text):
        return ExtensiveForm(gambit.rules_in_words(game), game.tree)
    return describe_rules(text, parameters)


def _imported(text: str) -> GambitGame | None:
    """The game in a Gambit file or a payoff table. None for a rules file."""
    if gambit.is_gambit(text):
        return gambit.parse(text)
    if matrix.is_typed_table(text):
        return gambit.parse(matrix.typed_as_nfg(text))
    return None


@lru_cache(maxsize=16)
def _remembered(text: str, parameters: str) -> ExtensiveForm:
    return describe(text, json.loads(parameters))
