"""Builds a form from a game's parameter schema, and a game from the submitted form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import PydanticUserError
from starlette.exceptions import HTTPException

from stridelab.api.catalog import describe_game
from stridelab.core.errors import InputError, located
from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.files.documents import DOCUMENT_SUFFIXES, parse_yaml, read_document
from stridelab.files.references import FromFile
from stridelab.games import GAMES, make_game
from stridelab.web.form_data import Submission, read_number
from stridelab.web.rendering import shown

Kind = Literal["switch", "choice", "number", "text", "count", "data", "code"]
"""A `count` is a number or a list of names. `data` is YAML, and so JSON too."""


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

    @property
    def placeholder(self) -> str:
        if self.drawn or self.required:
            return "drawn" if self.drawn else "required"
        return "" if self.default is None or self.kind == "data" else shown(self.default)

    @property
    def is_prominent(self) -> bool:
        if self.kind == "data":
            return self.required or bool(self.default)
        is_set = self.default is not None or self.drawn is not None
        return self.required or is_set or self.kind == "count"

    def read(self, text: str) -> object:
        if self.kind == "number":
            return read_number(text)
        if self.kind == "choice":
            return next((choice for choice in self.choices if str(choice) == text), text)
        return text if self.kind in ("text", "code") else parse_yaml(text)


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
        if any(form.get("format") == "code" for form in forms):
            kind = "code"
        controls.append(Control(**parameter, kind=kind, choices=choices, file=file))
    return controls


def read_game(rules: type[Rules[Any]], form: Submission) -> Game:
    """The game in a submitted form. Changed fields override the instance file, as flags do."""
    given: dict[str, Any] = {}
    if instance := form.uploads.get("instance"):
        given.update(instance.read_with(partial(_read_instance, rules)))
    for control in controls_of(rules):
        with located(control.name):
            if control.file and (upload := form.uploads.get(f"file.{control.name}")):
                given[control.name] = upload.read_with(control.file.read)
            elif text := form.text(f"set.{control.name}"):
                value = control.read(text)
                if control.kind not in ("switch", "choice") or value != control.default:
                    given[control.name] = value
    return make_game(rules.name, given, folder=None)


def _read_instance(rules: type[Rules[Any]], path: Path) -> Mapping[str, Any]:
    """The parameters in an uploaded instance file, which may not refer to other files."""
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        if (parameters := rules.read_source(path.name, path.parent)) is None:
            raise InputError(
                f"{path}: {rules.name} cannot read this kind of file; use JSON or YAML"
            )
        return parameters
    document = read_document(path)
    if (named := document.pop("game", rules.name)) != rules.name:
        raise InputError(f"{path}: this is an instance of {named}, not of {rules.name}")
    return document


def _forms(schema: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        for alternative in alternatives:
            yield from _forms(alternative)
    elif schema.get("type") != "null":
        yield schema


def _kind(types: set[str]) -> Kind:
    if types <= {"integer", "number"}:
        return "number"
    if types == {"integer", "array"}:
        return "count"
    return "switch" if types == {"boolean"} else "text" if types == {"string"} else "data"
