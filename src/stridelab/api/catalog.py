"""The games and agents on offer, with their parameters, as JSON data for the fronts."""

from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from stridelab.agents.base.design import DESIGNS, Design, options_type
from stridelab.core.rules import Drawn, Rules
from stridelab.games import GAMES
from stridelab.values import summary_of


def describe_games() -> list[dict[str, Any]]:
    return [describe_game(rules) for rules in GAMES.all().values()]


def describe_game(rules: type[Rules[Any]]) -> dict[str, Any]:
    operations = [operation for toolkit in rules.toolkits for operation in toolkit.operations]
    return {
        "name": rules.name,
        "summary": summary_of(rules),
        "default_agent": rules.default_agent,
        "parameters": _fields(rules),
        "operations": list(dict.fromkeys(operation.describe() for operation in operations)),
    }


def describe_agents() -> list[dict[str, Any]]:
    return [describe_agent(design) for design in DESIGNS.all().values()]


def describe_agent(design: type[Design]) -> dict[str, Any]:
    return {
        "name": design.name,
        "summary": summary_of(design),
        "uses_model": design.uses_model,
        "parameters": _fields(options_type(design)),
    }


def _fields(kind: type[BaseModel]) -> list[dict[str, Any]]:
    fields = []
    for name, field in kind.model_fields.items():
        drawn = next((mark.how for mark in field.metadata if isinstance(mark, Drawn)), None)
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        fields.append(
            {
                "name": field.alias or name,
                "description": " ".join((field.description or "").split()),
                "required": field.is_required() and drawn is None,
                "default": to_jsonable_python(default),
                "drawn": drawn,
            }
        )
    return fields
