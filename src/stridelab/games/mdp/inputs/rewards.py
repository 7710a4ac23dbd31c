"""Turns each way of writing `rewards` into the stored form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stridelab.errors import InputError, located
from stridelab.games.mdp.arrays import (
    Flags,
    Floats,
    Numbers,
    is_list,
    is_sparse,
    read_array,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import Dynamics, OutcomeList
from stridelab.games.mdp.inputs.layouts import (
    BY_ACTION,
    OURS,
    in_our_layout,
)
from stridelab.games.mdp.names import Names, named_entries, read_roll


def with_rewards(given: dict[str, Any], told: Any, layout: str, shared: bool) -> dict[str, Any]:
    """`given` with its rewards read, and without the actions whose reward is -inf."""
    transitions, rewards = given.get("transitions"), given.get("rewards")
    if rewards is not None and not isinstance(rewards, Mapping):
        rewards = _reward_array(rewards, transitions, layout, shared)
    if isinstance(transitions, np.ndarray):
        # Before the sums are checked, since such an action's row is only a filler.
        if isinstance(rewards, np.ndarray) and rewards.shape[shared:][:2] == transitions.shape[:2]:
            transitions[_lacking(rewards, shared)] = np.nan
        transitions = given["transitions"] = Dynamics.of_array(transitions)
    if isinstance(rewards, Mapping):
        given |= _named_rewards(rewards, given, shared)
        rewards = given["rewards"]
    if rewards is not None:
        given |= _finite_rewards(rewards, transitions, shared)
    if told is not None:
        given["participants"] = _agreed(told, given["participants"])
    return given


def _agreed(told: Any, found: Any) -> Any:
    """The participants as rewards name them, which `participants` may repeat or count."""
    if told is found:
        return told
    with located("participants"):
        if read_roll(told) not in (read_roll(found), len(found)):
            raise InputError(f"they differ from those in rewards, {', '.join(map(str, found))}")
    return found


def _reward_array(data: Any, transitions: Any, layout: str, shared: bool) -> Floats:
    """The rewards by state and action, or by outcome, which may still hold NaN and -inf."""
    if is_sparse(data):
        data = data.toarray()
    elif is_list(data) and len(data) and is_sparse(data[0]):
        data, layout = [matrix.toarray() for matrix in data], BY_ACTION
    is_stored = isinstance(data, Numbers)
    array = read_array(data, "rewards", blanks=True, minus_infinity=True)
    if transitions is None or is_stored or len(transitions.shape) < 2:
        return array
    (states, actions), shape = transitions.shape[:2], array.shape[shared:]
    if shape == (states,) and (not isinstance(transitions, Dynamics) or transitions.size != states):
        return np.repeat(array[..., None], actions, axis=-1)
    if shape == (actions, states) != (states, actions) and layout != OURS:
        return array.swapaxes(-1, -2)
    return in_our_layout(array, layout, leading_axes=shared)


def _lacking(rewards: Floats, shared: bool) -> Flags:
    """By state and action, whether the reward is -inf for some participant and every outcome."""
    marked = rewards == -np.inf
    marked = marked.any(axis=0) if shared else marked
    return np.asarray(marked.all(axis=2) if marked.ndim == 3 else marked)


def _finite_rewards(rewards: Floats, dynamics: Dynamics | None, shared: bool) -> dict[str, Any]:
    """`rewards` with 0 for the actions that do not exist, and `transitions` without those."""
    if np.isfinite(rewards).all():
        return {"rewards": Numbers(rewards)}
    found: dict[str, Any] = {}
    unusable = ~np.isfinite(rewards)
    if dynamics is not None and rewards.shape[shared:] == (dynamics.size,):
        pairs = dynamics.outcome_list.pairs
        lacking = np.bincount(pairs, _lacking(rewards, shared), dynamics.counts.size) > 0
        found["transitions"] = dynamics.without(lacking.reshape(dynamics.shape))
        rewards = rewards[..., ~lacking[pairs]]
        unusable = ~np.isfinite(rewards)
    elif dynamics is not None and rewards.shape[shared:][:2] == dynamics.shape:
        if ((lacking := _lacking(rewards, shared)) & dynamics.available).any():
            dynamics = found["transitions"] = dynamics.without(lacking)
        unusable &= dynamics.available.reshape(*dynamics.shape, *[1] * (rewards.ndim - shared - 2))
    for index in np.argwhere(unusable)[:1]:
        seen = "nothing" if np.isnan(rewards[tuple(index)]) else "-inf"
        raise InputError(f"rewards{subscripts(index)}: expected a number, but found {seen}")
    return {**found, "rewards": Numbers(np.nan_to_num(rewards, neginf=0))}


def _named_rewards(
    data: Mapping[Any, Any], given: Mapping[str, Any], shared: bool
) -> dict[str, Any]:
    if "transitions" not in given:
        raise InputError("rewards: to go by names, they need transitions beside them")
    if not shared:
        return {"rewards": _by_outcome(data, given, "rewards")}
    tables = {name: _by_outcome(own, given, f"rewards.{name}") for name, own in data.items()}
    if not tables:
        raise InputError("rewards: there is no participant")
    return {"rewards": np.stack(list(tables.values())), "participants": tuple(tables)}


def _by_outcome(data: object, given: Mapping[str, Any], place: str) -> Floats:
    """From `{state: {action: reward or {next state: reward}}}`. What is left out is 0."""
    dynamics: OutcomeList = given["transitions"].outcome_list
    states = Names("state", given.get("states", dynamics.shape[0]))
    actions = Names("action", given.get("actions", dynamics.shape[1]))
    if (len(states), len(actions)) != dynamics.shape:
        raise InputError("states and actions must be as many as in transitions")
    rewards = np.zeros(dynamics.size)
    for state, by_action in named_entries(data, place):
        for action, reward in named_entries(by_action, f"{place}.{state}"):
            here = f"{place}.{state}.{action}"
            with located(here):
                outcomes = np.array(
                    dynamics.outcomes(states.position(state), actions.position(action))
                )
                if not outcomes.size:
                    raise InputError("the state has no such action in transitions")
            if not isinstance(reward, Mapping):
                rewards[outcomes] = read_number(reward, here, minus_infinity=True)
                continue
            for next_state, amount in named_entries(reward, here):
                with located(here):
                    reached = dynamics.next_states[outcomes] == states.position(next_state)
                rewards[outcomes[reached]] = read_number(amount, f"{here}.{next_state}")
    return rewards
