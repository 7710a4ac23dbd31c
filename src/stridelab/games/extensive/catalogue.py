"""The described games that go by a name: the library, and `rules-file` for a text of one's own."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from stridelab.files.documents import read_text
from stridelab.files.references import FromFile
from stridelab.games.extensive.references import (
    FILE_SUFFIXES,
    LIBRARY,
    OWN_RULES,
    SUFFIX,
    TEXT,
    read_source,
    starter_text,
)
from stridelab.games.extensive.rules import ExtensiveGame, described_class, named_class

_OWN_SUMMARY = "Any finite game, from a page of Python, a payoff table or a Gambit file."
_OWN_FORMAT = (
    "A payoff table, a Gambit file, or Python: "
    "a docstring with the rules in words, then `def play(PARAMETER=DEFAULT, ...)`. It calls "
    "choose(player, options), chance(list or {outcome: probability}) and reveal(value), each with "
    "an optional name= and seen_by=[players]; a choice with seen_by=[] is simultaneous with the "
    "next. It returns {player: payoff}, or again(state, payoffs, discount) to go on at "
    "play(state=state)."
)
_EXAMPLE_TABLE = """\
Ann/Bob | stag | hare
stag    | 4, 4 | 0, 3
hare    | 3, 0 | 3, 3
"""


@cache
def named_game(name: str) -> type[ExtensiveGame]:
    if name != OWN_RULES:
        return described_class(name, read_text(LIBRARY / f"{name}{SUFFIX}"), built_in=True)
    starters = {"Rules in Python": starter_text(), "A payoff table": _EXAMPLE_TABLE}
    extra: dict[str, Any] = {"format": "code", "starters": starters}
    text = Field(starter_text(), description=_OWN_FORMAT, json_schema_extra=extra)
    annotation = Annotated[str, FromFile(_read, FILE_SUFFIXES)]
    rules = named_class(name, _OWN_SUMMARY, **{TEXT: (annotation, text)})
    rules.text = starter_text()
    return rules


def _read(path: Path) -> str:
    return read_source(path.name, path.parent)
