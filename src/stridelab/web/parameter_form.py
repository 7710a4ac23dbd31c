"""Builds a form from a game's parameter schema, and a game from the submitted form."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal

from pydantic import PydanticUserError
from starlette.exceptions import HTTPException

from stridelab.api.catalog import describe_game
from stridelab.core.game import Game, keeping_notes
from stridelab.core.rules import Rules
from stridelab.errors import InputError, located, warn
from stridelab.files.documents import parse_json, parse_yaml
from stridelab.files.references import FromFile
from stridelab.games import GAMES, make_game, read_alone
from stridelab.runs.ticks import suggested_for
from stridelab.text.numerals import in_unit_of
from stridelab.web.form_data import Submission, read_number, read_upload
from stridelab.web.rendering import shown, typed

Kind = Literal["switch", "choice", "number", "text", "count", "data", "code"]
"""A `count` is a number, a word or a list of names. `data` is YAML, and so JSON too."""

NONE = "none"
"""Typed for a number that is to have no value, such as the tick of continuous prices."""
_READ_OTHERWISE_BY_YAML = re.compile(r"NaN|Infinity|<<|\\u[dD]")


@dataclass(frozen=True)
class Control:
    name: str
    kind: Kind
    description: str
    default: Any
    drawn: str | None
    required: bool
    choices: tuple[Any, ...]
    file: FromFile | None
    starters: Mapping[str, str]
    """Texts to begin from, by their titles."""
    is_share: bool
    """Whether it lies between 0 and 1."""
    suggested: Any = None
    """What the game suggests at its default parameters, on the forms that follow suggestions."""

    @property
    def hint(self) -> str:
        sentences = [self.description.replace("`", "")]
        if self.suggested is not None and self.kind == "number":
            sentences.append("If blank: what suits the amounts.")
            if NONE not in self.description:
                sentences.append(f"Type {NONE} to leave it out.")
        if "discount" in self.name:
            sentences.append("0.95 or 95% means that 95% is kept.")
        elif self.is_share:
            sentences.append("0.1 and 10% are the same.")
        return " ".join(sentences)

    @property
    def placeholder(self) -> str:
        if self.suggested is not None:
            return shown(self.suggested)
        if self.drawn or self.required:
            return "drawn" if self.drawn else "required"
        return "" if self.default is None or self.kind == "data" else shown(self.default)

    @property
    def is_prominent(self) -> bool:
        if self.kind == "data":
            return self.required or bool(self.default)
        is_set = any(each is not None for each in (self.default, self.drawn, self.suggested))
        return self.required or is_set or self.kind == "count"

    def read(self, text: str) -> object:
        if self.kind == "number":
            return None if text.lower() == NONE else in_unit_of(self.name, text, read_number(text))
        if self.kind == "choice":
            return next((choice for choice in self.choices if str(choice) == text), text)
        if self.kind == "data" and not _READ_OTHERWISE_BY_YAML.search(text):
            with suppress(InputError):  # Large data is JSON, which YAML reads ten times slower.
                return parse_json(text)
        return text if self.kind in ("text", "code") else parse_yaml(text)

    def write(self, value: object) -> str:
        """The text that `read` takes for `value`."""
        if self.kind == "number":
            return NONE if value is None else typed(value)
        is_plain = isinstance(value, str) and self.kind != "data"
        return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def find_rules(name: str) -> type[Rules[Any]]:
    try:
        return GAMES.find(name, None)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


@cache
def controls_of(rules: type[Rules[Any]]) -> list[Control]:
    try:
        schemas = rules.model_json_schema().get("properties", {})
    except PydanticUserError:  # A plug-in's own types need have no schema.
        schemas = {}
    controls = []
    described = describe_game(rules)["parameters"]
    for parameter, field in zip(described, rules.model_fields.values(), strict=True):
        forms = list(_forms(schemas.get(parameter["name"], {})))
        choices = tuple(choice for form in forms for choice in form.get("enum", ()))
        file = next((mark for mark in field.metadata if isinstance(mark, FromFile)), None)
        kind: Kind = "choice" if choices else _kind({str(form.get("type")) for form in forms})
        code = next((form for form in forms if form.get("format") == "code"), {})
        controls.append(
            Control(
                **parameter,
                kind="code" if code else kind,
                choices=choices,
                file=file,
                starters=code.get("starters", {}),
                is_share=any(map(_is_share, forms)),
            )
        )
    return controls


@cache
def suggesting_controls(rules: type[Rules[Any]]) -> list[Control]:
    """The controls of a form that leads to play, in which a blank takes the game's suggestion."""
    try:
        suggested = suggested_for(Game(rules, {}))
    except InputError:  # Some parameter is required.
        suggested = {}
    return [replace(c, suggested=suggested.get(c.name)) for c in controls_of(rules)]


def fields_for(game: Game) -> dict[str, list[str]]:
    """The fields that give this very game, whatever it suggests."""
    controls = suggesting_controls(find_rules(game.name))
    as_played = {c.name: getattr(game.sample, c.name) for c in controls if c.suggested is not None}
    given = as_played | game.parameters
    return {f"set.{c.name}": [c.write(given[c.name])] for c in controls if c.name in given}


@keeping_notes
def read_game(rules: type[Rules[Any]], form: Submission) -> Game:
    """The game in a submitted form. Changed fields override the instance file, as flags do."""
    given: dict[str, Any] = {}
    suggests = bool(form.text("suggested"))
    for note in form.values.get("note", ()):  # From a file that was opened in its field.
        warn(note)
    if instance := form.uploads.get("instance"):
        given.update(read_upload(instance, partial(read_alone, rules)))
    for control in suggesting_controls(rules) if suggests else controls_of(rules):
        with located(control.name):
            if control.file and (upload := form.uploads.get(f"file.{control.name}")):
                given[control.name] = read_upload(upload, control.file.read)
            elif text := form.text(f"set.{control.name}"):
                value = control.read(text)
                untouched = control.default if control.suggested is None else control.suggested
                if control.kind == "switch":
                    untouched = bool(untouched)  # An empty box is how a form shows None.
                if control.kind not in ("switch", "choice") or value != untouched:
                    given[control.name] = value
    game = make_game(rules.name, given, folder=None)
    if suggests and (suggested := suggested_for(game)):
        return make_game(rules.name, {**suggested, **given}, folder=None)
    return game


def _forms(schema: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        for alternative in alternatives:
            yield from _forms(alternative)
    elif schema.get("type") != "null":
        yield schema


def _is_share(schema: Mapping[str, Any]) -> bool:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    return (schema.get("type"), low, high) == ("number", 0, 1)


def _kind(types: set[str]) -> Kind:
    if types <= {"integer", "number"}:
        return "number"
    if types in ({"integer", "array"}, {"integer", "string"}):
        return "count"
    return "switch" if types == {"boolean"} else "text" if types == {"string"} else "data"
