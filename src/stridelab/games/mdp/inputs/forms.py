"""Turns each way of writing `transitions` and `rewards` into the stored form."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stridelab.core.errors import InputError, located, unknown_name
from stridelab.files.grids import column_name
from stridelab.games.mdp.arrays import (
    Floats,
    Numbers,
    describe_found,
    is_instance_from,
    is_list,
    read_array,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import PACKED_KEYS, Dynamics, OutcomeList
from stridelab.games.mdp.inputs.listing import COLUMNS, REWARD, Listing, reward_columns
from stridelab.games.mdp.inputs.sources import ALIASES
from stridelab.games.mdp.names import Name, Names, read_name, read_roll


def stored_form(parameters: Mapping[str, Any], *, shared: bool) -> dict[str, Any]:
    """`parameters` with arrays read and checked. `shared` rewards have a row a participant."""
    given = {name: value for name, value in parameters.items() if value is not None}
    for name in given.keys() & {"states", "actions"}:
        with located(name):
            given[name] = read_roll(given[name])
    if not is_list(given.get("terminal", ())):
        given["terminal"] = [given["terminal"]]
    if "transitions" in given:
        found = _transitions(given, shared)
        if "rewards" in found and "rewards" in given:
            raise InputError("rewards: the rows of transitions already give them")
        given |= found
    if isinstance(rewards := given.get("rewards"), Mapping):
        given |= _named_rewards(rewards, given, shared)
    elif rewards is not None:
        given["rewards"] = _reward_array(rewards, given.get("transitions"), shared)
    if parameters.get("participants") is not None:
        given["participants"] = _agreed(parameters["participants"], given["participants"])
    return given


def _agreed(told: Any, found: Any) -> Any:
    """The participants as rewards name them, which `participants` may repeat or count."""
    if told is found:
        return told
    with located("participants"):
        if read_roll(told) not in (read_roll(found), len(found)):
            raise InputError(f"they differ from those in rewards, {', '.join(map(str, found))}")
    return found


def _transitions(given: Mapping[str, Any], shared: bool) -> dict[str, Any]:
    data = given["transitions"]
    if is_instance_from(data, "pandas", "DataFrame"):
        data = data.to_dict("records")
    if isinstance(data, Listing):
        return data.parameters(given)
    if isinstance(data, Dynamics):
        return {}
    if is_instance_from(data, "scipy.sparse", "sparray", "spmatrix"):
        return {"transitions": _from_sparse(data)}
    if isinstance(data, Mapping) and data.keys() != PACKED_KEYS:
        listing, ends = _from_nested(data)
        terminal = [*given.get("terminal", ()), *ends]
        return listing.parameters({**given, "terminal": terminal})
    if is_list(data) and len(data) and isinstance(data[0], Mapping):
        return _from_records(data, shared).parameters(given)
    return {"transitions": Dynamics.read(data)}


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
        next_states=matrix.indices.astype(np.intp),
        probabilities=read_array(matrix.data, "transitions.data"),
        terminal=np.zeros(matrix.nnz, dtype=np.bool_),
    ).checked(lambda state, action: f"transitions: row {state * actions + action}")


def _from_records(records: Sequence[Any], shared: bool) -> Listing:
    """From the rows of a transition table, each a mapping."""
    listing = Listing(lambda entry: f"transitions[{entry}]")
    rewards = reward_columns(map(column_name, records[0]), shared=shared)
    listing.rewards = {column: [] for column in rewards}
    known = [*COLUMNS, *rewards, "terminal"]
    for entry, written in enumerate(records):
        with located(listing.place(entry)):
            keys = (key if key in known else column_name(key) for key in _mapping(written))
            record = {ALIASES.get(k, k): v for k, v in zip(keys, written.values(), strict=True)}
            for key in record.keys() - known:
                if key == REWARD and not shared:
                    raise InputError("this row has a reward, but the first has none")
                raise InputError(unknown_name("key", key, known if shared else [*known, REWARD]))
            if missing := [key for key in known[:-1] if key not in record]:
                raise InputError(f"missing {', '.join(missing)}")
            if (terminal := record.get("terminal") or False) not in (True, False):
                raise InputError(f"terminal: expected true or false, but found {terminal!r}")
            listing.add(
                path=[read_name(record[key]) for key in COLUMNS[:3]],
                probability=read_number(record["probability"], "probability"),
                terminal=bool(terminal),
            )
            for column in rewards:
                listing.rewards[column].append(read_number(record[column], column))
    return listing


def _from_nested(data: Mapping[Any, Any]) -> tuple[Listing, list[Name]]:
    """From `{state: {action: {next state: probability}}}`, with the states that have no actions."""
    listing = Listing(lambda entry: f"transitions.{listing.state[entry]}.{listing.action[entry]}")
    ends = []
    for state, by_action in _named(data, "transitions"):
        if by_action is None or by_action == {}:
            ends.append(state)
            continue
        for action, outcomes in _named(by_action, f"transitions.{state}"):
            place = f"transitions.{state}.{action}"
            certain = isinstance(outcomes, str | int)
            if not (named := _named({outcomes: 1} if certain else outcomes, place)):
                raise InputError(f"{place}: there is no next state")
            for next_state, probability in named:
                chance = read_number(probability, f"{place}.{next_state}")
                listing.add(path=(state, action, next_state), probability=chance)
    return listing, ends


def _reward_array(data: object, dynamics: Dynamics | None, shared: bool) -> Numbers:
    """An array in which only the actions that do not exist may be null."""
    array = read_array(data, "rewards", blanks=True)
    if (blank := np.isnan(array)).any():
        if dynamics is not None and array.shape[shared:][:2] == dynamics.shape:
            blank &= dynamics.available.reshape(*dynamics.shape, *[1] * (array.ndim - shared - 2))
        for index in np.argwhere(blank)[:1]:
            raise InputError(f"rewards{subscripts(index)}: expected a number, but found nothing")
        array = np.nan_to_num(array)
    return Numbers(array)


def _named_rewards(
    data: Mapping[Any, Any], given: Mapping[str, Any], shared: bool
) -> dict[str, Any]:
    if "transitions" not in given:
        raise InputError("rewards: to go by names, they need transitions beside them")
    if not shared:
        return {"rewards": Numbers(_by_outcome(data, given, "rewards"))}
    tables = {name: _by_outcome(own, given, f"rewards.{name}") for name, own in data.items()}
    if not tables:
        raise InputError("rewards: there is no participant")
    return {"rewards": Numbers(np.stack(list(tables.values()))), "participants": tuple(tables)}


def _by_outcome(data: object, given: Mapping[str, Any], place: str) -> Floats:
    """From `{state: {action: reward or {next state: reward}}}`. What is left out is 0."""
    dynamics: OutcomeList = given["transitions"].outcome_list
    states = Names("state", given.get("states", dynamics.shape[0]))
    actions = Names("action", given.get("actions", dynamics.shape[1]))
    if (len(states), len(actions)) != dynamics.shape:
        raise InputError("states and actions must be as many as in transitions")
    rewards = np.zeros(dynamics.size)
    for state, by_action in _named(data, place):
        for action, reward in _named(by_action, f"{place}.{state}"):
            here = f"{place}.{state}.{action}"
            with located(here):
                outcomes = np.array(
                    dynamics.outcomes(states.position(state), actions.position(action))
                )
                if not outcomes.size:
                    raise InputError("the state has no such action in transitions")
            if not isinstance(reward, Mapping):
                rewards[outcomes] = read_number(reward, here)
                continue
            for next_state, amount in _named(reward, here):
                with located(here):
                    reached = dynamics.next_states[outcomes] == states.position(next_state)
                rewards[outcomes[reached]] = read_number(amount, f"{here}.{next_state}")
    return rewards


def _named(data: object, place: str) -> list[tuple[Name, Any]]:
    with located(place):
        return [(read_name(key), value) for key, value in _mapping(data).items()]


def _mapping(data: object) -> Mapping[Any, Any]:
    if not isinstance(data, Mapping):
        raise InputError(f"expected names with values, but found {describe_found(data)}")
    return data
