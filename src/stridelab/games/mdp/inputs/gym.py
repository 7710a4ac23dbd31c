"""Processes from Gymnasium's tabular environments."""

import inspect
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stridelab.errors import InputError, needs_extra, shorten, unknown_name
from stridelab.files.documents import parse_assignments

GYM_PREFIX = "gym:"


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
