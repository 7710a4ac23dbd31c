"""Makes a `Rules` class for each text, since each has parameters of its own.

A game of one stage also gets those that repeat it, let its players talk, and frame it.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar

from pydantic import Field, PlainSerializer, SkipValidation, create_model

from stridelab.core.rules import Rules
from stridelab.core.view import View
from stridelab.errors import InputError, cache_with_notes
from stridelab.files.references import FromFile
from stridelab.formats.imported import ImportedGame
from stridelab.games.extensive.framing import OptionNames, OptionOrder, Story
from stridelab.games.extensive.references import (
    FILE_SUFFIXES,
    LIBRARY,
    OWN_RULES,
    SUFFIX,
    TEXT,
    read_source,
    starter_text,
)
from stridelab.games.extensive.repeated.match import Repetitions
from stridelab.games.extensive.repeated.rules import RepeatedGame
from stridelab.games.extensive.repeated.view import RepeatedView
from stridelab.games.extensive.rules import ExtensiveGame, as_text
from stridelab.games.extensive.sources import has_stages, outline
from stridelab.games.extensive.view import ExtensiveView

_OWN_SUMMARY = "Any finite game, from a page of Python, a payoff table or a Gambit file."
_OWN_FORMAT = (
    "A payoff table, a Gambit file, or Python: "
    "a docstring with the rules in words, then `def play(PARAMETER=DEFAULT, ...)`. It calls "
    "choose(player, options), chance(list or {outcome: probability}) and reveal(value), each with "
    "an optional name= and seen_by=[players]; a choice with seen_by=[] is simultaneous with the "
    "next. It returns {player: payoff}, or again(state, payoffs, discount) to go on at "
    "play(state=state)."
)
_RULES_FIELD = Field(repr=False, description="The text of the rules.")
_EXAMPLE_TABLE = """\
Ann/Bob | stag | hare
stag    | 4, 4 | 0, 3
hare    | 3, 0 | 3, 3
"""


def _extra(kind: Any, description: str, default: object = None) -> tuple[Any, Any]:
    """It is left out of an instance's data while unused, so that its fingerprint stays."""
    return kind, Field(default, description=description, exclude_if=lambda value: value is None)


_REPEATING = {
    "repetitions": _extra(
        Repetitions, "How many rounds are played or, below 1, the chance that another follows."
    ),
    "messages": _extra(bool | None, "Whether the players can talk before each round."),
}
_FRAMING = {
    "option_names": _extra(OptionNames, "Other names for the options, as {old: new} or a list."),
    "option_order": _extra(OptionOrder, "The order in which options are offered, or `reversed`."),
    "story": _extra(Story, "Your own words in place of the game's. The payoffs follow them."),
}


class _FromText(Rules[Any]):
    model_config = ExtensiveGame.model_config
    view_types: ClassVar[tuple[type[View], ...]] = (ExtensiveView, RepeatedView)
    once: ClassVar[type["_FromText"]]
    """The class that plays this text once, with no talk."""
    text: ClassVar[str | None] = None
    """None in a class whose game comes with the parameter `rules`."""

    @classmethod
    def variant(cls, given: Mapping[str, Any]) -> type[Rules[Any]]:
        rules = given.get(TEXT, cls.text)
        if isinstance(rules, ImportedGame):
            once = _class_for_import(cls.name, rules.title)
        elif isinstance(rules, str):
            once = _class_for_text(cls.name, rules) if TEXT in given else cls.once
        else:
            raise InputError(f"{TEXT} is missing: give the text of the rules")
        own = {field.alias for field in once.model_fields.values()}
        for name in sorted((_REPEATING | _FRAMING).keys() & given.keys() - own):
            if name not in once.model_fields:
                raise InputError(
                    f"{name} is for games of one stage, such as prisoners-dilemma; this has several"
                )
        is_repeated = any(given.get(name) is not None for name in _REPEATING.keys() - own)
        return _repeated(once) if is_repeated else once


class _Once(_FromText, ExtensiveGame):
    pass


class _Repeated(_FromText, RepeatedGame):
    pass


@cache
def named_game(name: str) -> type[Rules[Any]]:
    """A game of the library, or `rules-file`, which takes a text of one's own."""
    if name == OWN_RULES:
        text = starter_text()
        starters = {"Rules in Python": text, "A payoff table": _EXAMPLE_TABLE}
        extra: dict[str, Any] = {"format": "code", "starters": starters}
        field = Field(text, description=_OWN_FORMAT, json_schema_extra=extra)
        from_file = FromFile(lambda p: as_text(read_source(p.name, p.parent)), FILE_SUFFIXES)
        return _new_class(name, _OWN_SUMMARY, {TEXT: (Annotated[str, from_file], field)}, text)
    text = (LIBRARY / f"{name}{SUFFIX}").read_text("utf-8")
    return _new_class(name, *outline(text), text)


@lru_cache(maxsize=256)
def awaiting_text(name: str) -> type[Rules[Any]]:
    return _new_class(name, ExtensiveGame.__doc__ or "", {})


@cache_with_notes(maxsize=256)
def _class_for_text(name: str, text: str) -> type[_FromText]:
    summary, fields = outline(text)
    return _new_class(name, summary, {**fields, TEXT: (str, _RULES_FIELD)}, text)


@lru_cache(maxsize=256)
def _class_for_import(name: str, title: str) -> type[_FromText]:
    """Its parameter holds the game itself, which becomes text only when parameters are dumped."""
    written = Annotated[str, SkipValidation, PlainSerializer(as_text)]
    return _new_class(name, title, {TEXT: (written, _RULES_FIELD)})


def _new_class(
    name: str, summary: str, fields: Mapping[str, Any], text: str | None = None
) -> type[_FromText]:
    own = {field.alias for _, field in fields.values()}
    extras = {} if text and has_stages(text) else _REPEATING | _FRAMING
    fields = {**fields, **{key: field for key, field in extras.items() if key not in own}}
    made: type[_FromText] = create_model(
        "ExtensiveGame", __base__=_Once, __module__=__name__, __doc__=summary, **fields
    )
    made.name, made.text, made.once = name, text, made
    return made


@lru_cache(maxsize=256)
def _repeated(once: type[_FromText]) -> type[_FromText]:
    fields: dict[str, Any] = {
        n: (field.annotation, field) for n, field in once.model_fields.items()
    }
    made: type[_FromText] = create_model(
        "RepeatedGame", __base__=_Repeated, __module__=__name__, __doc__=once.__doc__, **fields
    )
    made.name, made.text, made.once = once.name, once.text, once
    return made
