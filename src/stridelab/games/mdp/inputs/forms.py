"""Turns each way of writing `transitions` and `rewards` into the stored form."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from stridelab.errors import InputError, located, warn
from stridelab.games.mdp.arrays import (
    Flags,
    Floats,
    Indices,
    Numbers,
    is_instance_from,
    is_list,
    is_sparse,
    read_array,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import PACKED_KEYS, Dynamics
from stridelab.games.mdp.inputs.layouts import BY_ACTION, OURS, in_our_layout, read_in_its_layout
from stridelab.games.mdp.inputs.listing import Listing, read_nested, read_records
from stridelab.games.mdp.inputs.sources import ForeignArray, GymEnvironment, Unclear
from stridelab.games.mdp.names import Names, named_entries, read_count_or_names


def stored_form(
    parameters: Mapping[str, Any], known: Collection[str], *, shared: bool
) -> dict[str, Any]:
    """`parameters` with arrays read and checked, and in our layout.

    `known` names the game's parameters, and `shared` rewards have a table for each participant.
    """
    given = _under_our_names(parameters, known)
    for unclear in (value for value in given.values() if isinstance(value, Unclear)):
        raise InputError(unclear.question)
    if isinstance(foreign := given.get("transitions"), ForeignArray):
        given["transitions"] = foreign.data
    for name in given.keys() & {"states", "actions"}:
        with located(name):
            given[name] = read_count_or_names(given[name])
    if not is_list(given.get("terminal", ())):
        given["terminal"] = [given["terminal"]]
    is_by_action = _is_sparse_list(given.get("transitions"))
    if "transitions" in given:
        found = _transitions(given, shared)
        if "rewards" in found and "rewards" in given:
            raise InputError("rewards: the rows of transitions already give them")
        if "states" in found and _is_flat(given.get("rewards"), found["transitions"], shared):
            raise InputError("rewards: give them by name, by state and action, or in the rows")
        given |= found
    stated = given.pop("layout", None)

    def read(transitions: Floats, layout: str) -> dict[str, Any]:
        return _with_rewards({**given, "transitions": transitions}, layout, shared)

    if isinstance(array := given.get("transitions"), np.ndarray):
        form = read_in_its_layout(array, stated, read, foreign=isinstance(foreign, ForeignArray))
    elif stated is None or is_by_action:
        form = _with_rewards(given, BY_ACTION if is_by_action else OURS, shared)
    else:
        raise InputError("layout: it applies only where transitions is an array")
    _check_participants(parameters.get("participants"), form.get("participants"))
    return form


def _under_our_names(parameters: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """`parameters`, with an environment made and the names that other programs use replaced."""
    given = {name: value for name, value in parameters.items() if value is not None}
    if isinstance(environment := given.get("transitions"), GymEnvironment):
        return environment.parameters(given, known)
    if "transitions" not in given and "0" in given:
        # Gymnasium's `P` as a whole file, whose keys are then the states.
        states = {name: given.pop(name) for name in list(given) if name.isdecimal()}
        return {**given, "transitions": states}
    if "P" in given and "transitions" not in given:
        given["transitions"] = ForeignArray(given.pop("P"))
    if "R" in given and "rewards" not in given:
        given["rewards"] = given.pop("R")
    return given


def _transitions(given: Mapping[str, Any], shared: bool) -> dict[str, Any]:
    data = given["transitions"]
    if is_instance_from(data, "pandas", "DataFrame"):
        data = data.to_dict("records")
    if isinstance(data, Listing):
        return data.parameters(given)
    if isinstance(data, Dynamics):
        return {}
    if is_sparse(data):
        return {"transitions": _from_sparse(data)}
    if isinstance(data, Mapping):
        if data.keys() == PACKED_KEYS:
            return {"transitions": Dynamics.read(data)}
        listing, ends = read_nested(data)
        terminal = [*given.get("terminal", ()), *ends]
        return listing.parameters({**given, "terminal": terminal})
    if is_list(data) and len(data) and isinstance(data[0], Mapping):
        return read_records(data, shared).parameters(given)
    if _is_sparse_list(data):
        return {"transitions": _from_sparse(_interleaved(data))}
    return {"transitions": read_array(data, "transitions", blanks=True)}


def _is_flat(rewards: Any, dynamics: Dynamics, shared: bool) -> bool:
    """Whether `rewards` lists one for each outcome, which would follow our order and not theirs."""
    own = rewards[0] if shared and is_list(rewards) and len(rewards) else rewards
    return is_list(own) and len(own) == dynamics.size and not any(map(is_list, own))


def _is_sparse_list(data: Any) -> bool:
    """Whether `data` holds a sparse matrix for each action."""
    return is_list(data) and len(data) > 0 and is_sparse(data[0])


def _interleaved(by_action: Sequence[Any]) -> Any:
    """One matrix with row `state * actions + action`, from a sparse matrix for each action."""
    from scipy.sparse import csr_array, vstack

    states = by_action[0].shape[0]
    if any(np.shape(matrix) != (states, states) for matrix in by_action):
        raise InputError(f"transitions: each action's matrix needs the shape [{states}][{states}]")
    rows = np.arange(len(by_action) * states).reshape(-1, states).T.ravel()
    return vstack([csr_array(matrix) for matrix in by_action], format="csr")[rows]


def _from_sparse(data: Any) -> Dynamics:
    """From a SciPy matrix whose row `state * actions + action` is that pair's distribution."""
    if data.ndim != 2 or not all(data.shape) or data.shape[0] % data.shape[1]:
        raise InputError(
            "transitions: a sparse matrix needs the shape [states * actions][states], but has "
            f"{subscripts(data.shape)}"
        )
    matrix, actions = data.tocsr(), data.shape[0] // data.shape[1]
    counts = np.diff(matrix.indptr).astype(np.intp).reshape(-1, actions)
    dynamics = Dynamics(counts, matrix.indices.copy(), read_array(matrix.data, "transitions.data"))
    return dynamics.checked(lambda state, action: f"transitions: row {state * actions + action}")


def _with_rewards(given: dict[str, Any], layout: str, shared: bool) -> dict[str, Any]:
    """`given` with its rewards read, and without the actions whose reward is -inf."""
    transitions, rewards = given.get("transitions"), given.get("rewards")
    if is_instance_from(rewards, "pandas", "DataFrame") and _has_labels(rewards, given):
        rewards = {state: dict(row.dropna()) for state, row in rewards.iterrows()}  # type: ignore[union-attr]
    if rewards is not None and not isinstance(rewards, Mapping):
        rewards = _reward_array(rewards, given, layout, shared)
    if isinstance(transitions, np.ndarray):
        # Before the sums are checked, since such an action's row is only a filler.
        if isinstance(rewards, np.ndarray) and rewards.shape[shared:][:2] == transitions.shape[:2]:
            transitions[_lacking(rewards, shared, transitions)] = np.nan
        transitions = given["transitions"] = Dynamics.of_array(transitions)
    if isinstance(rewards, Mapping):
        given |= _named_rewards(rewards, given, shared)
        rewards = given["rewards"]
    if rewards is not None:
        given |= _finite_rewards(rewards, transitions, shared)
    return given


def _has_labels(frame: Any, given: Mapping[str, Any]) -> bool:
    """Whether the rows of a data frame go by the names of states, and not by their order."""
    is_numbered = list(frame.index) == list(range(len(frame)))
    return isinstance(given.get("states"), tuple) and not is_numbered


def _check_participants(told: Any, found: Any) -> None:
    """Where rewards name the participants, `participants` may only repeat or count them."""
    if told is None or told is found:
        return
    with located("participants"):
        if read_count_or_names(told) not in (read_count_or_names(found), len(found)):
            raise InputError(f"they differ from those in rewards, {', '.join(map(str, found))}")


def _reward_array(data: Any, given: Mapping[str, Any], layout: str, shared: bool) -> Floats:
    """The rewards by state and action, or by outcome, which may still hold NaN and -inf."""
    if is_sparse(data):
        data = data.toarray()
    elif _is_sparse_list(data):
        data, layout = [matrix.toarray() for matrix in data], BY_ACTION
    transitions, is_stored = given.get("transitions"), isinstance(data, Numbers)
    array = read_array(data, "rewards", blanks=True, minus_infinity=True)
    if transitions is None or is_stored or len(transitions.shape) < 2:
        return array
    (states, actions), shape = transitions.shape[:2], array.shape[shared:]
    if shape == (states,) and (not isinstance(transitions, Dynamics) or transitions.size != states):
        if given.get("terminal") or (isinstance(transitions, Dynamics) and transitions.stuck.any()):
            _check_no_reward_at_the_end(array, given)
        return np.repeat(array[..., None], actions, axis=-1)
    if shape == (actions, states) != (states, actions) and layout != OURS:
        warn("rewards: read as [action][state], the one layout that fits their shape")
        return array.swapaxes(-1, -2)
    return in_our_layout(array, layout, leading_axes=shared)


def _check_no_reward_at_the_end(by_state: Floats, given: Mapping[str, Any]) -> None:
    """Refuse a reward for a terminal state: textbooks pay it, but here no action would earn it."""
    dynamics = given["transitions"]
    names = Names("state", given.get("states", dynamics.shape[0]))
    with located("terminal"):
        ends = [names.position(name) for name in given.get("terminal", ())]
    if isinstance(dynamics, Dynamics):
        ends += np.flatnonzero(dynamics.stuck).tolist()
    for state in (state for state in ends if by_state[..., state].any()):
        raise InputError(
            f"rewards: state {names[state]} ends the episode, so no action earns its reward. Give "
            "that under terminal_rewards, and write 0 here"
        )


def _lacking(rewards: Floats, shared: bool, transitions: Floats) -> Flags:
    """By state and action, whether a reward of -inf can follow, for any participant."""
    marked = rewards == -np.inf
    marked = marked.any(axis=0) if shared else marked
    if marked.ndim == 3 and marked.shape == transitions.shape:
        return np.asarray(marked.all(axis=2) | (marked & (transitions > 0)).any(axis=2))
    return np.asarray(marked if marked.ndim == 2 else np.zeros(marked.shape[:2], np.bool_))


def _finite_rewards(rewards: Floats, dynamics: Dynamics | None, shared: bool) -> dict[str, Any]:
    """`rewards` with 0 for what cannot happen, and `transitions` without forbidden actions."""
    unusable = ~np.isfinite(rewards)
    if not unusable.any():
        return {"rewards": Numbers(rewards)}
    found: dict[str, Any] = {}
    if dynamics is not None and (cells := _cells(rewards.shape[shared:], dynamics)) is not None:
        tables = rewards.reshape(len(rewards) if shared else 1, -1)
        forbidding = (tables[:, cells] == -np.inf).any(axis=0) & (dynamics.probabilities > 0)
        lacking = np.bincount(dynamics.pairs, forbidding, dynamics.counts.size) > 0
        if lacking.any():
            found["transitions"] = dynamics.without(lacking.reshape(dynamics.shape))
        kept = ~lacking[dynamics.pairs]
        can_happen = np.zeros(tables.shape[1], dtype=np.bool_)
        can_happen[cells[kept & (dynamics.probabilities > 0)]] = True
        unusable &= can_happen.reshape(rewards.shape[shared:])
    for index in np.argwhere(unusable)[:1]:
        seen = "nothing" if np.isnan(rewards[tuple(index)]) else "-inf"
        raise InputError(f"rewards{subscripts(index)}: expected a number, but found {seen}")
    if "transitions" in found and rewards.ndim == shared + 1:
        rewards = rewards[..., kept]
    return {**found, "rewards": Numbers(np.nan_to_num(rewards, neginf=0))}


def _cells(shape: tuple[int, ...], dynamics: Dynamics) -> Indices | None:
    """Where each outcome's reward lies in a flattened table of that shape, if the shape fits."""
    states, actions = dynamics.shape
    if shape == (dynamics.size,):
        return np.arange(dynamics.size)
    if shape == (states, actions, states):
        return dynamics.pairs * states + dynamics.next_states
    return dynamics.pairs if shape == (states, actions) else None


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
    dynamics: Dynamics = given["transitions"]
    states = Names("state", given.get("states", dynamics.shape[0]))
    actions = Names("action", given.get("actions", dynamics.shape[1]))
    if (len(states), len(actions)) != dynamics.shape:
        raise InputError("states and actions must be as many as in transitions")
    rewards, left_out = np.zeros(dynamics.size), dynamics.available.copy()
    for state, by_action in named_entries(data, place):
        for action, reward in named_entries(by_action, f"{place}.{state}"):
            here = f"{place}.{state}.{action}"
            with located(here):
                pair = states.position(state), actions.position(action)
                outcomes, left_out[pair] = np.array(dynamics.outcomes(*pair)), False
                if not outcomes.size:
                    raise InputError("the state has no such action in transitions")
            if not isinstance(reward, Mapping):
                rewards[outcomes] = read_number(reward, here, minus_infinity=True)
                continue
            for next_state, amount in named_entries(reward, here):
                with located(here):
                    reached = dynamics.next_states[outcomes] == states.position(next_state)
                if not reached.any():
                    warn(f"{here}.{next_state}: ignored, as the action never leads there")
                amount = read_number(amount, f"{here}.{next_state}", minus_infinity=True)
                rewards[outcomes[reached]] = amount
    for state, action in np.argwhere(left_out)[:1].tolist():
        more = f" and {left_out.sum() - 1:,} more" if left_out.sum() > 1 else ""
        warn(f"{place}: took 0 for state {states[state]}, action {actions[action]}{more}")
    return rewards
