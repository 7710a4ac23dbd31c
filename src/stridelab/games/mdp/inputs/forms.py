"""Turns each way of writing `transitions` into the stored form."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from stridelab.errors import InputError, located, unknown_name
from stridelab.files.grids import column_name
from stridelab.games.mdp.arrays import (
    is_instance_from,
    is_list,
    is_sparse,
    read_array,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import PACKED_KEYS, Dynamics, OutcomeList
from stridelab.games.mdp.inputs.gym import GymEnvironment
from stridelab.games.mdp.inputs.layouts import (
    OURS,
    ArrayOfUnknownLayout,
    in_our_layout,
    plausible_layouts,
)
from stridelab.games.mdp.inputs.listing import COLUMNS, REWARD, Listing, reward_columns
from stridelab.games.mdp.inputs.rewards import with_rewards
from stridelab.games.mdp.inputs.tables import ALIASES
from stridelab.games.mdp.names import Name, as_mapping, named_entries, read_name, read_roll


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
            given[name] = read_roll(given[name])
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
        return {None: with_rewards(given, told, OURS, shared)}
    layouts = plausible_layouts(unknown, given)
    is_stated, is_square = given.pop("layout", None), len(set(unknown.array.shape)) == 1
    forms: dict[str | None, dict[str, Any]] = {}
    for layout in layouts:
        array = in_our_layout(unknown.array, layout)
        # The stored array is in our layout. Where the shape does not show that, the form says so.
        said = {"layout": OURS} if is_square and (is_stated or layout != OURS) else {}
        own = {**given, **said, "transitions": array.copy() if layouts[1:] else array}
        try:
            forms[None if is_stated else layout] = with_rewards(own, told, layout, shared)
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
        listing, ends = _from_nested(data)
        terminal = [*given.get("terminal", ()), *ends]
        return listing.parameters({**given, "terminal": terminal})
    if is_list(data) and len(data) and isinstance(data[0], Mapping):
        return _from_records(data, shared).parameters(given)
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


def _from_records(records: Sequence[Any], shared: bool) -> Listing:
    """From the rows of a transition table, each a mapping."""
    listing = Listing(lambda entry: f"transitions[{entry}]")
    rewards = reward_columns(map(column_name, records[0]), shared=shared)
    listing.rewards = {column: [] for column in rewards}
    known = [*COLUMNS, *rewards, "terminal"]
    for entry, written in enumerate(records):
        with located(listing.place(entry)):
            keys = (key if key in known else column_name(key) for key in as_mapping(written))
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
                listing.rewards[column].append(
                    read_number(record[column], column, minus_infinity=True)
                )
    return listing


def _from_nested(data: Mapping[Any, Any]) -> tuple[Listing, list[Name]]:
    """From `{state: {action: {next state: probability}}}`, with the states that have no actions."""
    listing = Listing(lambda entry: f"transitions.{listing.state[entry]}.{listing.action[entry]}")
    ends = []
    for state, by_action in named_entries(data, "transitions"):
        if by_action is None or by_action == {}:
            ends.append(state)
            continue
        for action, outcomes in named_entries(by_action, f"transitions.{state}"):
            place = f"transitions.{state}.{action}"
            if is_list(outcomes):
                _add_gym_outcomes(listing, state, action, outcomes, place)
                continue
            certain = isinstance(outcomes, str | int)
            if not (named := named_entries({outcomes: 1} if certain else outcomes, place)):
                raise InputError(f"{place}: there is no next state")
            for next_state, probability in named:
                chance = read_number(probability, f"{place}.{next_state}")
                listing.add(path=(state, action, next_state), probability=chance)
    if listing.rewards and len(listing.rewards[REWARD]) < len(listing.state):
        raise InputError("transitions: give every action's outcomes as a list, or none")
    return listing, ends


def _add_gym_outcomes(
    listing: Listing, state: Name, action: Name, outcomes: Sequence[Any], place: str
) -> None:
    """Add outcomes as Gymnasium's `P` lists them: `(probability, next state, reward, done)`."""
    for index, outcome in enumerate(outcomes):
        here = f"{place}[{index}]"
        if not is_list(outcome) or len(outcome) != 4 or outcome[3] not in (True, False):
            raise InputError(f"{here}: expected [probability, next state, reward, done]")
        probability, next_state, reward, done = outcome
        with located(here):
            path = (state, action, read_name(next_state))
        listing.add(path=path, probability=read_number(probability, here), terminal=bool(done))
        listing.rewards.setdefault(REWARD, []).append(
            read_number(reward, here, minus_infinity=True)
        )
