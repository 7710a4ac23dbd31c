"""Looks for hidden values in what a seat is shown, by changing them and comparing the views.

`Rules.hidden_from` names the secrets. Each is a parameter, the purpose of a draw by chance, or a
part of the state.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel

from stridelab.contract.walks import MOMENTS_EXAMINED, Moment, require, walk
from stridelab.core.chance import Chance
from stridelab.core.history import has_revealed
from stridelab.core.rules import Rules
from stridelab.core.spaces import Nothing
from stridelab.core.stepper import Stepper
from stridelab.core.view import View
from stridelab.errors import DecisionError
from stridelab.reasoning.demonstration import describe_problem
from stridelab.reasoning.workspace import Workspace

REDRAWS = 6
"""A secret such as one card of three often comes out the same, so it is drawn several times."""

_ABSENT = object()


@runtime_checkable
class HasTwins(Protocol):
    def twin(self, seat: str, chance: Chance) -> Rules[Any]:
        """An instance that differs only in what `seat` must not learn, if `draw` cannot make it."""


@dataclasses.dataclass(frozen=True)
class _Redrawn(Chance):
    """The same luck, except in the draws for `purposes`. It notes every purpose that it serves."""

    purposes: frozenset[str] = frozenset()
    attempt: int = 0
    served: set[str] = dataclasses.field(default_factory=set)

    def number(self, purpose: str, *step: int | str) -> int:
        self.served.add(purpose)
        again = ("redrawn", self.attempt) if purpose in self.purposes else ()
        return super().number(purpose, *step, *again)


def purposes_drawn(instance: Rules[Any], chance: Chance) -> set[str]:
    """What the rules draw by chance early in a trial of random play."""
    noting = _Redrawn(chance.seed, chance.trial)
    list(islice(walk(instance, noting), MOMENTS_EXAMINED))
    return noting.served - {"contract"}


def check_secrets(instance: Rules[Any], seat: str, chance: Chance) -> bool:
    """Raise `BreachError` if `seat` is shown a secret. Returns whether it has any."""
    twin = _twin(instance, seat, Chance(1, chance.trial))
    has_twin = twin.model_dump_json() != instance.model_dump_json()
    if has_twin:
        _compare_play(instance, chance, Stepper(twin, chance), seat)
    others = instance.hidden_from(seat) - type(instance).model_fields.keys()
    purposes = others & purposes_drawn(instance, chance) if others else others
    for attempt in range(REDRAWS if purposes else 0):
        redrawn = _Redrawn(chance.seed, chance.trial, frozenset(purposes), attempt)
        _compare_play(instance, chance, Stepper(instance, redrawn), seat)
    for path in sorted(others - purposes):
        _compare_states(instance, chance, seat, path)
    return has_twin or bool(others)


def shown_by(view: View) -> list[str]:
    words = [view.general_rules, view.describe_instance(), view.describe_situation()]
    question = "" if isinstance(view.space, Nothing) else view.question()
    return [view.model_dump_json(), *words, question]


def _twin(instance: Rules[Any], seat: str, chance: Chance) -> Rules[Any]:
    if isinstance(instance, HasTwins):
        return instance.twin(seat, chance)
    hidden, fields = instance.hidden_from(seat), type(instance).model_fields.items()
    known = {f.alias or name: getattr(instance, name) for name, f in fields if name not in hidden}
    return type(instance)(**{**instance.draw(known, chance), **known})


def _compare_play(instance: Rules[Any], chance: Chance, twin: Stepper[Any], seat: str) -> None:
    """Make the same moves in `instance` and in `twin`, for as long as both allow them."""
    for moment in islice(walk(instance, chance), MOMENTS_EXAMINED):
        both = [(instance, moment.state), (twin.instance, twin.state)]
        if any(has_revealed(rules, state, seat) for rules, state in both):
            return
        # A showdown is no leak, but a hidden parameter stays hidden to the end.
        if moment.moves or twin.instance is not instance:
            _require_alike(instance, instance.view(moment.state, seat), twin.view(seat))
        if not moment.moves or not _playable(twin, moment):
            return
        twin.play(moment.moves)


def _playable(twin: Stepper[Any], moment: Moment) -> bool:
    """Whether the same moves are open in the twin, where a rival may have less money."""
    try:
        for seat, move in moment.moves.items():
            twin.view(seat).space.check(move.action)
    except DecisionError:
        return False
    return set(twin.movers) == set(moment.moves)


def _compare_states(instance: Rules[Any], chance: Chance, seat: str, path: str) -> None:
    """Put into each state the value that `path` has at the same moment of other trials."""
    keys, found = path.split("."), False
    for attempt in range(REDRAWS):
        other = _states(instance, Chance(1 + attempt, chance.trial))
        for state, other_state in zip(_states(instance, chance), other, strict=False):
            value = _part(other_state, keys)
            if value is _ABSENT or _part(state, keys) is _ABSENT:
                continue
            found = True
            if not has_revealed(instance, state, seat):
                changed = instance.view(_with_part(state, keys, value), seat)
                _require_alike(instance, instance.view(state, seat), changed)
    require(found, f"hidden_from names {path!r}, which is no parameter, draw or part of the state")


def _states(instance: Rules[Any], chance: Chance) -> Iterator[Any]:
    return (m.state for m in islice(walk(instance, chance), MOMENTS_EXAMINED) if m.moves)


def _part(whole: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        if isinstance(whole, Mapping):
            whole = whole.get(key, _ABSENT)
        elif isinstance(whole, tuple | list) and key.isdecimal():
            whole = whole[int(key)] if int(key) < len(whole) else _ABSENT
        else:
            whole = getattr(whole, key, _ABSENT)
    return whole


def _with_part(whole: Any, keys: Sequence[str], value: object) -> Any:
    if not keys:
        return value
    key, part = keys[0], _with_part(_part(whole, keys[:1]), keys[1:], value)
    if isinstance(whole, BaseModel):
        return whole.model_copy(update={key: part})
    if isinstance(whole, Mapping):
        return {**whole, key: part}
    if hasattr(whole, "_fields"):
        return whole._replace(**{whole._fields[int(key)] if key.isdecimal() else key: part})
    if isinstance(whole, tuple | list):
        return type(whole)([*whole[: int(key)], part, *whole[int(key) + 1 :]])
    return dataclasses.replace(whole, **{key: part})


def _require_alike(instance: Rules[Any], view: View, other: View) -> None:
    one, two = ((shown_by(each), _worked_out(instance, each)) for each in (view, other))
    require(one == two, f"at step {view.step}, {view.seat} can tell two hidden values apart")


def _worked_out(instance: Rules[Any], view: View) -> list[str]:
    toolkit = instance.toolkit_for(view)
    if toolkit is None or isinstance(view.space, Nothing):
        return []
    workspace = Workspace(toolkit, view)
    problem = describe_problem(workspace.memory)
    return [problem, workspace.think(toolkit.algorithm).thought.model_dump_json()]
