"""Minimax strategies of a two-player constant-sum game, by the sequence-form linear program.

With the first player's plans Ex = e, the second's Fy = f and the payoff x'Ay, the program is

    maximise f'q  subject to  F'q <= A'x,  Ex = e,  x >= 0,

and y is its dual solution (Koller, Megiddo and von Stengel, 1994). Of a player's minimax
strategies, the one returned does best against an opponent who plays at random. So it is not weakly
dominated, and does not throw away what an opponent's mistake offers.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from stridelab.solvers.sequence_form import SequenceForm, Sequences
from stridelab.solvers.tree import Floats, Mask, Policy

ZERO = 1e-11
"""Smaller probabilities and slacks are rounding error."""
TOLERANCE = 1e-10
"""The tightest that HiGHS accepts."""


class _Side(NamedTuple):
    """One player's half of a solution."""

    sequences: Sequences
    plan: Floats
    slack: Floats
    """How much each sequence loses against the other player's plan."""


def minimax(form: SequenceForm) -> Policy | None:
    """Both players' strategies, or None if the solver fails for numerical reasons."""
    matrix = form.zero_sum_matrix()
    rows, columns = form.sequences
    guarantee = np.concatenate([np.zeros(len(rows)), columns.totals])
    unplayed, tight = np.zeros(len(rows), dtype=bool), np.zeros(len(columns), dtype=bool)
    result = _maximise(guarantee, matrix, rows, columns, unplayed, tight)
    if result.x is None:
        return None
    first = _Side(rows, result.x[: len(rows)], result.lower.marginals[: len(rows)])
    second = _Side(columns, -result.ineqlin.marginals, result.ineqlin.residual)
    best = [_undominated(matrix, first, second), _undominated(-matrix.T.tocsr(), second, first)]
    return form.policy([np.where(plan > ZERO, plan, 0) for plan in best])


def _undominated(matrix: sparse.csr_array, own: _Side, other: _Side) -> Floats:
    """Of the minimax plans, which are those complementary to `other`, the best against chance."""
    against_random = matrix @ other.sequences.uniform_plan()
    objective = np.concatenate([against_random, np.zeros_like(other.sequences.totals)])
    unplayed, tight = own.slack > ZERO, other.plan > ZERO
    result = _maximise(objective, matrix, own.sequences, other.sequences, unplayed, tight)
    return own.plan if result.x is None else result.x[: len(own.plan)]


def _maximise(
    objective: Floats,
    matrix: sparse.csr_array,
    own: Sequences,
    other: Sequences,
    unplayed: Mask,
    tight: Mask,
) -> Any:
    """Over (x, q), with x = 0 where `unplayed`, and F'q = A'x in the rows that are `tight`."""
    guarantees = sparse.hstack([-matrix.T, other.constraints.T], format="csr")
    unused = sparse.csr_array((len(own.totals), len(other.totals)))
    lowest = np.append(np.zeros(len(own)), np.full(len(other.totals), -np.inf))
    highest = np.append(np.where(unplayed, 0, np.inf), np.full(len(other.totals), np.inf))
    return linprog(  # type: ignore[call-overload]  # The stubs leave out sparse matrices.
        -objective,
        A_ub=guarantees[~tight],
        b_ub=np.zeros(np.count_nonzero(~tight)),
        A_eq=sparse.vstack([sparse.hstack([own.constraints, unused]), guarantees[tight]]),
        b_eq=np.append(own.totals, np.zeros(np.count_nonzero(tight))),
        bounds=np.column_stack([lowest, highest]),
        options={f"{side}_feasibility_tolerance": TOLERANCE for side in ("primal", "dual")},
    )
