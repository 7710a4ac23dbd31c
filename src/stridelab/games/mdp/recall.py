"""Reading a caller's own record of play."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridelab.errors import InputError, located
from stridelab.games.mdp.arrays import Floats, is_list
from stridelab.games.mdp.names import CheckedName
from stridelab.games.mdp.process import Position, Process
from stridelab.values import Frozen, validated


class PastStep(Frozen):
    state: CheckedName | None = None
    action: CheckedName
    next_state: CheckedName | None = None
    reward: float | None = None
    terminal: bool = False


class StepAndState(Frozen):
    step: int | None = None
    state: CheckedName | None = None


def read_step(entry: object) -> PastStep:
    """An entry is an action, a mapping, or `[state, action, next_state, reward]`."""
    if is_list(entry):
        if not 2 <= len(entry) <= len(PastStep.model_fields):
            raise InputError("expected [state, action, next_state, reward]")
        entry = dict(zip(PastStep.model_fields, entry, strict=False))
    return validated(PastStep, entry if isinstance(entry, Mapping) else {"action": entry})


def checked_action(process: Process, state: int, action: object) -> int:
    position = process.action_names.position(action)
    if not process.transitions.available[state, position]:
        raise InputError(f"state {process.state_names[state]} has no action {action!r}")
    return position


def only(candidates: NDArray[Any]) -> int | None:
    distinct = set(candidates.tolist())
    return distinct.pop() if len(distinct) == 1 else None


def recall_position(
    process: Process, start: Floats, history: Sequence[object], now: StepAndState
) -> Position:
    """Where `history` and `now` say that play stands. A state that chance decided must be given."""
    names = process.state_names
    step = len(history) if now.step is None else now.step
    if history and step != len(history):
        raise InputError(f"step is {step}, but the history has {len(history)} moves")
    last = math.inf if process.endless else process.horizon
    if not 0 <= step <= last - (not history):
        raise InputError(f"step must be from 0 to {process.horizon - 1}, but is {step}")
    state = only(np.flatnonzero(start)) if history or not step else None
    ended = False
    for index, entry in enumerate(history):
        with located(f"history[{index}]"):
            if ended:
                raise InputError("the episode was already over")
            past = read_step(entry)
            if past.state is not None:
                if index and state not in (None, names.position(past.state)):
                    raise InputError(f"the move before did not lead to state {past.state}")
                state = names.position(past.state)
            state, ended = _after(process, state, past)
    if now.state is not None:
        if history and state not in (None, names.position(now.state)):
            raise InputError(f"the history does not lead to state {now.state}")
        state = names.position(now.state)
    if state is None:
        raise InputError("missing state: chance decides it, so say which state play is in")
    ended |= step == last or bool(process.transitions.stuck[state])
    return Position(step, state, ended)


def _after(process: Process, state: int | None, past: PastStep) -> tuple[int | None, bool]:
    """The next state, if the record settles it, and whether the episode ended there."""
    names = process.state_names
    reached = None if past.next_state is None else names.position(past.next_state)
    if state is None:
        process.action_names.position(past.action)
        return reached, past.terminal
    successors = process.transitions.successors(state, checked_action(process, state, past.action))
    possible = successors.probabilities > 0
    if reached is not None:
        possible &= successors.next_states == reached
        if not possible.any():
            raise InputError(f"{past.action} cannot lead from {names[state]} to {past.next_state}")
    ended = past.terminal or bool(successors.terminal[possible].all())
    return only(successors.next_states[possible]), ended
