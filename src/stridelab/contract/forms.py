"""The types that a game's methods must give. A wrong one otherwise fails far from its cause."""

from typing import Any

from stridelab.contract.walks import BreachError, Moment, require
from stridelab.core.decision import Score
from stridelab.core.records import Result
from stridelab.core.rules import Rules
from stridelab.core.view import View
from stridelab.errors import shorten


def check_declarations(instance: Rules[Any], start: object) -> None:
    for name in ("seats", "view_types", "toolkits"):
        _expect(instance, name, getattr(instance, name, None), tuple, list)
    _expect(instance, "movers", instance.movers(start), tuple, list)


def check_moment(instance: Rules[Any], moment: Moment) -> None:
    if not moment.moves:
        _expect(instance, "result", instance.result(moment.state), Result)
    for seat, move in moment.moves.items():
        _expect(instance, "score", instance.score(moment.state, seat, move.action), Score)
        view = instance.view(moment.state, seat)
        _expect(instance, "view", view, View)
        for wording in (view.describe_instance, view.describe_situation, view.question):
            _expect(view, wording.__name__, wording(), str)
        if toolkit := instance.toolkit_for(view):
            memory = toolkit.memory(view)
            forgot = f"{type(memory).__name__}.__init__ must call super().__init__(view)"
            require(hasattr(memory, "view"), forgot)
            _expect(memory, "variables", memory.variables(), dict)


def _expect(owner: object, name: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        place = f"{type(owner).__name__}.{name}"
        raise BreachError(f"{place} must give a {kinds[0].__name__}, not {shorten(repr(value))}")
