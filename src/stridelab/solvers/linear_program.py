"""Minimax strategies of a two-player constant-sum game, by the sequence-form linear program.

With the first player's plans Ex = e, the second's Fy = f and the payoff x'Ay, the program is

    maximise f'q  subject to  F'q <= A'x,  Ex = e,  x >= 0,

and y is its dual solution (Koller, Megiddo and von Stengel, 1994). Of a player's minimax
strategies, the one returned does best against an opponent who plays at random. So it is not weakly
dominated, and does not throw away what an opponent's mistake offers.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from stridelab.solvers.sequence_form import SequenceForm, Sequences
from stridelab.solvers.tree import Floats, Policy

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
    guarantees, plans = _constraints(matrix, rows, columns)
    result = linprog(
        np.concatenate([np.zeros(len(rows)), -columns.totals]),
        A_ub=guarantees,
        b_ub=np.zeros(len(columns)),
        A_eq=plans,
        b_eq=rows.totals,
        bounds=_bounds(np.full(len(rows), np.inf), columns),
        options={
            "primal_feasibility_tolerance": TOLERANCE,
            "dual_feasibility_tolerance": TOLERANCE,
        },
    )
    if result.x is None:
        return None
    first = _Side(rows, result.x[: len(rows)], result.lower.marginals[: len(rows)])
    second = _Side(columns, -result.ineqlin.marginals, result.ineqlin.residual)
    best = [_undominated(matrix, first, second), _undominated(-matrix.T.tocsr(), second, first)]
    return form.policy([np.where(plan > ZERO, plan, 0) for plan in best])


def _undominated(matrix: sparse.csr_array, own: _Side, other: _Side) -> Floats:
    """Of the minimax plans, which are those complementary to `other`, the best against chance."""
    guarantees, plans = _constraints(matrix, own.sequences, other.sequences)
    tight = other.plan > ZERO
    against_random = matrix @ other.sequences.uniform_plan()
    result = linprog(
        np.concatenate([-against_random, np.zeros_like(other.sequences.totals)]),
        A_ub=guarantees[~tight],
        b_ub=np.zeros(np.count_nonzero(~tight)),
        A_eq=sparse.vstack([plans, guarantees[tight]]),
        b_eq=np.concatenate([own.sequences.totals, np.zeros(np.count_nonzero(tight))]),
        bounds=_bounds(np.where(own.slack > ZERO, 0, np.inf), other.sequences),
        options={"primal_feasibility_tolerance": TOLERANCE},
    )
    return own.plan if result.x is None else result.x[: len(own.plan)]


def _constraints(
    matrix: sparse.csr_array, own: Sequences, other: Sequences
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The left sides of F'q - A'x <= 0 and of Ex = e, over the variables (x, q)."""
    unused = sparse.csr_array((len(own.totals), len(other.totals)))
    return (
        sparse.hstack([-matrix.T, other.constraints.T], format="csr"),
        sparse.hstack([own.constraints, unused], format="csr"),
    )


def _bounds(plan_limits: Floats, other: Sequences) -> Floats:
    free = np.tile([-np.inf, np.inf], (len(other.totals), 1))
    return np.vstack([np.column_stack([np.zeros_like(plan_limits), plan_limits]), free])
