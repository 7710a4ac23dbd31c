"""The value of a Markov chain with rewards: the solution v of v = r + Pv."""

from typing import Any

import numpy as np

from stridelab.solvers.tree import Floats, Indices

MAX_FACTORED_STATES = 2000
MAX_SWEEPS = 300


def fixed_point(transitions: Any, rewards: Floats, guess: Floats | None = None) -> Floats:
    """`transitions` is P, dense or sparse, with the discount in it. `rewards` is a vector."""
    if isinstance(transitions, np.ndarray):
        return np.linalg.solve(np.eye(len(rewards)) - transitions, rewards).astype(np.float64)
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import bicgstab, splu, spsolve

    system = (eye_array(len(rewards)) - transitions).tocsc()
    if len(rewards) > MAX_FACTORED_STATES and (order := _first_to_last(transitions)) is not None:
        # The system is triangular, so it is its own factor. SciPy 1.17's `spsolve_triangular` leaks
        # in a way that fails the program at its exit, if the thread that called it is still alive.
        values = np.empty(len(rewards))
        factors = splu(system[order][:, order], "NATURAL", relax=1, panel_size=1)
        values[order] = factors.solve(rewards[order])
        return values
    # Where states mix fast the factors fill in but iterating is quick, and the other way round.
    if len(rewards) > MAX_FACTORED_STATES:
        with np.errstate(all="ignore"):
            values, _ = bicgstab(system, rewards, guess, rtol=1e-15, maxiter=MAX_SWEEPS)
            if np.abs(system @ values - rewards).max() <= 1e-13 * np.abs(values).max() < np.inf:
                return np.asarray(values)
    return np.asarray(spsolve(system, rewards))


def _first_to_last(transitions: Any) -> Indices | None:
    """An order in which each state leads only to later ones, if the chain never returns."""
    from scipy.sparse.csgraph import connected_components

    # SciPy numbers the classes in the reverse order, but does not promise to.
    _, place = connected_components(transitions, connection="strong")
    steps = transitions.tocoo()
    return np.argsort(-place) if (place[steps.col] < place[steps.row]).all() else None
