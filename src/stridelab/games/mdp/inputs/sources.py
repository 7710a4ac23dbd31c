"""Processes from NumPy and MATLAB files, and from Gymnasium's tabular environments."""

import inspect
import io
import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stridelab.errors import InputError, needs_extra, shorten, unknown_name, warn
from stridelab.files.documents import parse_assignments, read_bytes
from stridelab.files.grids import check_unpacked_size, column_name, read_by_library
from stridelab.games.mdp.arrays import MAX_CELLS, is_sparse

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
VARIABLES = {
    **dict.fromkeys(("transition", "transition_matrix", "p", "t", "q"), "transitions"),
    **dict.fromkeys(("rewards", "reward", "reward_matrix", "r"), "rewards"),
    **dict.fromkeys(("discount", "discount_factor", "gamma", "beta"), "discount"),
    **dict.fromkeys(("horizon", "h"), "horizon"),
    **dict.fromkeys(("start", "start_state", "initial_state", "s0"), "start"),
    **dict.fromkeys(("terminal", "terminal_states"), "terminal"),
    **{name: name for name in ("transitions", "terminal_rewards", "states", "actions", "layout")},
}
"""The parameter that each variable's name stands for. Q is QuantEcon's name for transitions."""
_ARRAYS = ("transitions", "rewards", "terminal_rewards")
_COSTS = ("c", "cost", "costs", "cost_matrix")
GYM_PREFIX = "gym:"


@dataclass(frozen=True)
class ForeignArray:
    """Transitions that are not called `transitions`, and so may follow another program's layout."""

    data: object


@dataclass(frozen=True)
class Unclear:
    """Stands for a parameter that a file may or may not give. The user has to set it."""

    question: str


def read_arrays(path: Path, lone: str = "transitions") -> dict[str, Any]:
    """The parameters in a file. If it holds only one array, that is the parameter `lone`."""
    is_matlab = path.suffix.lower() == ".mat"
    variables = _matlab_variables(path) if is_matlab else _numpy_variables(path)
    found: dict[str, Any] = {}
    ignored = {}
    for name, value in variables.items():
        meant = lone if len(variables) == 1 else VARIABLES.get(column_name(name))
        is_one_number = not is_sparse(value) and getattr(value, "size", 0) == 1
        if name.casefold() == "t" and is_one_number:
            meant = "horizon"
        if meant is None:
            ignored[name] = np.ravel(value)[0] if is_one_number else value
        elif meant in found:
            raise InputError(f"{path}: {name} and another variable could both be the {meant}")
        else:
            is_scalar = meant not in _ARRAYS and np.size(value) == 1
            found[meant] = np.ravel(value).tolist()[0] if is_scalar else value
    if lone not in found:
        raise InputError(
            f"{path}: found no {lone} among {', '.join(variables) or 'its variables'}; name the "
            "transitions P and the rewards R"
        )
    if ignored:
        warn(f"{path}: ignored the variables {', '.join(ignored)}")
    found = _questions_about(ignored) | found
    if is_matlab:
        found |= _as_matlab_means(found)
    is_ours = not is_matlab and variables.keys() & {"transitions", "reward"} == {"transitions"}
    if "transitions" in found and not is_ours:
        found["transitions"] = ForeignArray(found["transitions"])
    return found


def read_one_array(path: Path, name: str) -> Any:
    """The parameter `name` from a file, which may hold other arrays too."""
    found = read_arrays(path, name)
    if unread := [key for key in found if key not in ("transitions", "rewards")]:
        warn(f"{path}: ignored its {', '.join(unread)}; give it as the instance to read it whole")
    return found[name]


def _questions_about(ignored: Mapping[str, Any]) -> dict[str, Unclear]:
    """The parameters that `ignored` variables may be meant for."""
    questions = {}
    for name, value in ignored.items():
        if column_name(name) in _COSTS:
            questions["rewards"] = f"{name} looks like costs; give their negatives as the rewards R"
        elif isinstance(value, np.floating) and 0.5 <= value < 1:
            questions["discount"] = f"is {name} ({value:g}) the discount? Set discount to say"
    return {name: Unclear(question) for name, question in questions.items()}


def _as_matlab_means(found: Mapping[str, Any]) -> dict[str, Any]:
    """MATLAB counts states from 1, and keeps actions last even beside a cell for each action."""
    changes: dict[str, Any] = {}
    for name in found.keys() & {"start", "terminal"}:
        numbers = np.ravel(found[name])
        is_index = numbers.dtype.kind in "iuf" and (numbers.size == 1 or name == "terminal")
        if is_index and not np.size(found.get("states", 0)) > 1:
            changes[name] = Unclear(
                f"MATLAB counts states from 1, and we from 0; set {name} to say"
            )
    if isinstance(found.get("transitions"), list) and getattr(found.get("rewards"), "ndim", 0) == 3:
        changes["rewards"] = found["rewards"].transpose(2, 0, 1)
    return changes


def _numpy_variables(path: Path) -> dict[str, Any]:
    data = io.BytesIO(read_bytes(path))
    with read_by_library(path, "NumPy file", "save plain arrays of numbers with numpy.savez"):
        loaded = np.load(data, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        check_unpacked_size(path, data)
        if "format" not in loaded:
            return dict(loaded)
        from scipy.sparse import load_npz

        return {path.stem: load_npz(io.BytesIO(data.getvalue()))}


def _matlab_variables(path: Path) -> dict[str, Any]:
    """A struct's fields count as variables."""
    from scipy.io import loadmat, whosmat

    data = read_bytes(path)
    if data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{path}: MATLAB's format 7.3 cannot be read; save it with -v7")
    with read_by_library(path, "MATLAB file"):
        file: Any = io.BytesIO(data)  # SciPy takes a file object, though its stubs do not say so.
        listed = whosmat(file)
        if sum(math.prod(shape) for _, shape, kind in listed if kind != "sparse") > MAX_CELLS:
            raise InputError(f"{path}: holds more than the limit of {MAX_CELLS:,} numbers")
        loaded = loadmat(file)
        variables: dict[str, Any] = {}
        for name, shape, kind in listed:
            if kind == "struct" and shape == (1, 1):
                variables |= dict(zip(loaded[name].dtype.names, loaded[name].item(), strict=True))
            else:
                variables[name] = loaded[name]
        return {name: _from_matlab(value) for name, value in variables.items()}


def _from_matlab(value: Any) -> Any:
    """A cell array as a list, and a row or column as a vector."""
    if is_sparse(value):
        return value
    if value.dtype == object:
        return [_cell(entry) for entry in value.ravel()]
    return value.ravel() if value.ndim == 2 and 1 in value.shape else value


def _cell(entry: Any) -> Any:
    """A matrix becomes sparse, since a list of those is known to have one for each action."""
    from scipy.sparse import csr_array

    if is_sparse(entry) or entry.dtype.kind == "U":
        return entry if is_sparse(entry) else entry.item()
    return csr_array(entry) if entry.ndim == 2 and len(entry) == entry.shape[1] > 1 else entry


@dataclass(frozen=True)
class GymEnvironment:
    """An environment that publishes its transition table as `P`."""

    id: str
    options: Mapping[str, Any]

    @classmethod
    def named(cls, source: str) -> "GymEnvironment":
        """From `gym:ID`, or `gym:ID?KEY=VALUE&KEY=VALUE`."""
        name, _, options = source[len(GYM_PREFIX) :].partition("?")
        return cls(name.strip(), parse_assignments(filter(None, options.split("&"))))

    def parameters(self, given: Mapping[str, Any], ours: Collection[str]) -> dict[str, Any]:
        """`given` with the environment's table and start. Its own options are taken out."""
        environment = _make(self.id, {})
        signature = inspect.signature(type(environment.unwrapped))
        taken = signature.parameters.keys() - {"render_mode", *ours}
        if unknown := self.options.keys() - taken:
            raise InputError(unknown_name("option", unknown.pop(), sorted(taken)))
        options = {**self.options, **{name: given[name] for name in given.keys() & taken}}
        if options:
            environment = _make(self.id, options)
        limit, environment = environment.spec.max_episode_steps, environment.unwrapped
        if not isinstance(getattr(environment, "P", None), dict):
            raise InputError(
                "this environment has no transition table; FrozenLake-v1 is one that does"
            )
        found: dict[str, Any] = {}
        if (start := getattr(environment, "initial_state_distrib", None)) is not None:
            found["start"] = {int(state): float(start[state]) for state in np.flatnonzero(start)}
        found |= {name: value for name, value in given.items() if name not in taken}
        horizon = given.get("horizon")
        if limit and horizon is not None and not (isinstance(horizon, int) and horizon <= limit):
            warn(f"{self.id}: ignored its time limit of {limit} steps, as horizon takes its place")
        return {**found, "transitions": environment.P}


def _make(name: str, options: Mapping[str, Any]) -> Any:
    if ":" in name:
        raise InputError("an id with a colon would import a module; give a registered id")
    for option, value in options.items():
        # Any text would count as true, so `is_slippery=no` would turn the option on.
        if isinstance(value, str) and value.casefold() in ("no", "off", "yes", "on"):
            raise InputError(f"{option}: write true or false, and not {value}")
    with needs_extra("gym"):
        import gymnasium
    try:
        with warnings.catch_warnings(action="ignore"):
            environment = gymnasium.make(name, **options)
    except Exception as error:  # noqa: BLE001 - an environment raises what it likes on bad options
        problem = f"cannot take {dict(options)}: {error!r}" if options else str(error)
        raise InputError(shorten(problem, 300)) from None
    environment.close()
    return environment
