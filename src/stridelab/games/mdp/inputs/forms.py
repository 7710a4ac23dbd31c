"""Turns each way of writing `transitions` and `rewards` into the stored form."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from stridelab.errors import InputError, located
from stridelab.games.mdp.arrays import (
    Flags,
    Floats,
    Numbers,
    is_instance_from,
    is_list,
    is_sparse,
    read_array,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import PACKED_KEYS, Dynamics, OutcomeList
from stridelab.games.mdp.inputs.layouts import (
    BY_ACTION,
    OURS,
    ArrayOfUnknownLayout,
    in_our_layout,
    plausible_layouts,
)
from stridelab.games.mdp.inputs.listing import Listing, read_nested, read_records
from stridelab.games.mdp.inputs.sources import GymEnvironment
from stridelab.games.mdp.names import Names, named_entries, read_count_or_names


def stored_forms(
    parameters: Mapping[str, Any], known: Collection[str], *, shared: bool
) -> dict[str | None, dict[str, Any]]:
    """`parameters` with arrays read and checked, under each layout that the arrays may have.

    The likeliest is first. The key is None if the user left no room for doubt. `known` names the
    game's parameters, and `shared` rewards have a table for each participant.
    """
    given = _under_our_names(parameters, known)
    for name in given.keys() & {"states", "actions"}:
        with located(name):
            given[name] = read_count_or_names(given[name])
    if not is_list(given.get("terminal", ())):
        given["terminal"] = [given["terminal"]]
    if "transitions" in given:
        found = _transitions(given, shared)
        if "rewards" in found and "rewards" in given:
            raise InputError("rewards: the rows of transitions already give them")
        given |= found
    told = parameters.get("participants")
    if not isinstance(unknown := given.get("transitions"), ArrayOfUnknownLayout):
        if given.pop("layout", None) is not None:
            raise InputError("layout: it applies only where transitions is an array")
        return {None: _with_rewards(given, told, OURS, shared)}
    layouts = plausible_layouts(unknown, given)
    is_stated, is_square = given.pop("layout", None), len(set(unknown.array.shape)) == 1
    forms: dict[str | None, dict[str, Any]] = {}
    for layout in layouts:
        array = in_our_layout(unknown.array, layout)
        # The stored array is in our layout. Where the shape does not show that, the form says so.
        said = {"layout": OURS} if is_square and (is_stated or layout != OURS) else {}
        own = {**given, **said, "transitions": array.copy() if layouts[1:] else array}
        try:
            forms[None if is_stated else layout] = _with_rewards(own, told, layout, shared)
        except InputError as error:
            if not forms:
                raise (
                    error if layout == OURS else InputError(f"read as {layout}: {error}")
                ) from None
    return forms


def _under_our_names(parameters: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """`parameters`, with an environment made and the names that other programs use replaced."""
    given = {name: value for name, value in parameters.items() if value is not None}
    if isinstance(environment := given.get("transitions"), GymEnvironment):
        return environment.parameters(given, known)
    if "transitions" not in given and "0" in given:
        # Gymnasium's `P` as a whole file, whose keys are then the states.
        states = {name: given.pop(name) for name in list(given) if name.isdecimal()}
        return {**given, "transitions": states}
    for short, name in (("P", "transitions"), ("R", "rewards")):
        if short in given and name not in given:
            given[name] = given.pop(short)
    return given


def _transitions(given: Mapping[str, Any], shared: bool) -> dict[str, Any]:
    data = given["transitions"]
    if is_instance_from(data, "pandas", "DataFrame"):
        data = data.to_dict("records")
    if isinstance(data, Listing):
        return data.parameters(given)
    if isinstance(data, Dynamics | ArrayOfUnknownLayout):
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
    if is_list(data) and len(data) and is_sparse(data[0]):
        return {"transitions": _from_sparse(_interleaved(data))}
    return {"transitions": ArrayOfUnknownLayout(read_array(data, "transitions", blanks=True))}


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
    return OutcomeList(
        counts=np.diff(matrix.indptr).astype(np.intp).reshape(-1, actions),
        next_states=matrix.indices.copy(),
        probabilities=read_array(matrix.data, "transitions.data"),
        terminal=np.zeros(matrix.nnz, dtype=np.bool_),
    ).checked(lambda state, action: f"transitions: row {state * actions + action}")


def _with_rewards(given: dict[str, Any], told: Any, layout: str, shared: bool) -> dict[str, Any]:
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
        if read_count_or_names(told) not in (read_count_or_names(found), len(found)):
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
