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

from stridelab.errors import InputError, located, needs_extra, shorten, unknown_name, warn
from stridelab.files.documents import parse_assignments, read_bytes
from stridelab.files.grids import check_unpacked_size, column_name, read_by_library
from stridelab.games.mdp.arrays import MAX_CELLS, is_sparse, read_array
from stridelab.games.mdp.inputs.layouts import ACTIONS_LAST, ArrayOfUnknownLayout

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
VARIABLES = {
    **dict.fromkeys(
        ("transitions", "transition", "transition_matrix", "p", "t", "q"), "transitions"
    ),
    **dict.fromkeys(("rewards", "reward", "reward_matrix", "r"), "rewards"),
    **dict.fromkeys(("discount", "gamma", "beta"), "discount"),
    **dict.fromkeys(("horizon", "h"), "horizon"),
    **{name: name for name in ("terminal_rewards", "states", "actions", "layout", "start")},
}
"""The parameter that each variable's name stands for. Q is QuantEcon's name for transitions."""
_ARRAYS = ("transitions", "rewards", "terminal_rewards")
GYM_PREFIX = "gym:"


def read_arrays(path: Path, lone: str = "transitions") -> dict[str, Any]:
    """The parameters in a file. If it holds only one array, that is the parameter `lone`."""
    is_matlab = path.suffix.lower() == ".mat"
    variables = _matlab_variables(path) if is_matlab else _numpy_variables(path)
    found: dict[str, Any] = {}
    ignored = []
    for name, value in variables.items():
        meant = lone if len(variables) == 1 else VARIABLES.get(column_name(name))
        if name.casefold() == "t" and getattr(value, "size", 0) == 1:
            meant = "horizon"
        if meant is None:
            ignored.append(name)
        elif meant in found:
            raise InputError(f"{path}: {name} and another variable could both be the {meant}")
        else:
            found[meant] = (
                np.ravel(value)[0].item() if meant not in _ARRAYS and np.size(value) == 1 else value
            )
    if lone not in found:
        raise InputError(
            f"{path}: found no {lone} among {', '.join(variables) or 'its variables'}; name the "
            "transitions P and the rewards R"
        )
    if ignored:
        warn(f"{path}: ignored the variables {', '.join(ignored)}")
    if is_matlab and isinstance(transitions := found.get("transitions"), np.ndarray):
        with located(path):
            array = read_array(transitions, "transitions", blanks=True)
        found["transitions"] = ArrayOfUnknownLayout(array, usual=ACTIONS_LAST)
    return found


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
    return entry if is_sparse(entry) or entry.dtype.kind != "U" else entry.item()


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
        taken = inspect.signature(type(environment)).parameters.keys() - {"render_mode", *ours}
        if unknown := self.options.keys() - taken:
            raise InputError(unknown_name("option", unknown.pop(), sorted(taken)))
        options = {**self.options, **{name: given[name] for name in given.keys() & taken}}
        if options:
            environment = _make(self.id, options)
        if not isinstance(getattr(environment, "P", None), dict):
            raise InputError(
                "this environment has no transition table; FrozenLake-v1 is one that does"
            )
        found: dict[str, Any] = {}
        if (start := getattr(environment, "initial_state_distrib", None)) is not None:
            found["start"] = {int(state): float(start[state]) for state in np.flatnonzero(start)}
        found |= {name: value for name, value in given.items() if name not in taken}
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
            environment = gymnasium.make(name, **options).unwrapped
    except Exception as error:  # noqa: BLE001 - an environment raises what it likes on bad options
        problem = f"cannot take {dict(options)}: {error!r}" if options else str(error)
        raise InputError(shorten(problem, 300)) from None
    environment.close()
    return environment
