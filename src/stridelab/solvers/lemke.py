"""An equilibrium of two players in exact arithmetic, for payoffs too far apart for floats.

With plans Ex = e and Fy = f, and payoff matrices A and B made negative by a shift, an equilibrium
is a solution of the linear complementarity problem z >= 0, w = Mz + q >= 0, z'w = 0, where z holds
x, y and the multipliers of Ex >= e and Fy >= f. Lemke's algorithm finds one (Koller, Megiddo and
von Stengel, 1996). The tableau is kept in whole numbers, and ties are broken lexicographically.
"""

from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.tree import Policy

Exact: TypeAlias = NDArray[Any]
"""An array of Python's whole numbers or fractions."""

MAX_UNKNOWNS = 400
MAX_WORK = 2_000_000_000
"""Entries of the tableau times their length in bits, over all pivots."""


def exact_equilibrium(form: SequenceForm) -> Policy | None:
    """An equilibrium of a game of one stage, or None if the game is too large."""
    first, second = form.sequences
    plans = len(first) + len(second)
    size = plans + 2 * (len(first.totals) + len(second.totals))
    if size > MAX_UNKNOWNS:
        return None
    equations = np.zeros((len(first.totals) + len(second.totals), plans), dtype=int)
    equations[: len(first.totals), : len(first)] = first.constraints.toarray()
    equations[len(first.totals) :, len(first) :] = second.constraints.toarray()
    totals = np.concatenate([first.totals, second.totals]).astype(int)
    bounds = np.vstack([equations, -equations])  # Each equation is two inequalities.

    matrix = np.zeros((size, size), dtype=object)
    matrix[: len(first), len(first) : plans] = _costs(form, 0)
    matrix[len(first) : plans, : len(first)] = _costs(form, 1).T
    matrix[:plans, plans:], matrix[plans:, :plans] = -bounds.T, bounds
    solution = _lemke(matrix, np.concatenate([np.zeros(plans, dtype=int), -totals, totals]))
    return None if solution is None else form.policy(form.split(solution[:plans].astype(float)))


def _costs(form: SequenceForm, place: int) -> Exact:
    """[first player's sequence, second's]: what a player falls short of their highest payoff."""
    tree, (first, second) = form.tree, form.sequences
    amounts = tree.amounts[tree.endings, form.players[place]]
    paid = [Fraction(a) + Fraction(b) for a, b in zip(amounts.high, amounts.low, strict=True)]
    # Probabilities that add up to exactly 1 make the shift the same for all strategies.
    chance = [Fraction(1)] * len(tree)
    for node in np.flatnonzero(tree.child_count).tolist():
        children = tree.children(node)
        shares = [_simplest(share) for share in tree.chance_into[children]]
        total = sum(shares) if tree.set_at[node] < 0 else 1
        for child, share in zip(children, shares, strict=True):
            chance[child] = chance[node] * share / total
    costs, highest = np.full((len(first), len(second)), Fraction(0)), max(paid)
    for index, ending in enumerate(tree.endings):
        costs[first.at_ending[index], second.at_ending[index]] += chance[ending] * (
            highest - paid[index]
        )
    return whole_numbers(costs)


def _simplest(probability: float) -> Fraction:
    simple = Fraction(probability).limit_denominator(10**6)
    return simple if float(simple) == probability else Fraction(probability)


def whole_numbers(fractions: Exact) -> Exact:
    """`fractions` times their common denominator."""
    denominator = lcm(*(each.denominator for each in fractions.flat))
    return np.array([[int(each * denominator) for each in row] for row in fractions], dtype=object)


def pivot(tableau: Exact, row: int, column: int, divisor: int) -> Exact:
    """One step of elimination that stays in whole numbers. `divisor` is the last pivot."""
    after: Exact = tableau * tableau[row, column]
    changed = np.flatnonzero(tableau[:, column])
    after[changed] -= np.outer(tableau[changed, column], tableau[row])
    after //= divisor
    after[row] = tableau[row]
    return after


def _lemke(matrix: Exact, offsets: Exact) -> Exact | None:
    """The solution z. The tableau's columns are q, w, z and the artificial variable."""
    size = len(offsets)
    tableau = np.hstack([offsets[:, None], np.eye(size, dtype=int), -matrix, [[-1]] * size])
    basis, artificial = list(range(1, size + 1)), 2 * size + 1
    row = int(np.flatnonzero(offsets == offsets.min())[-1])
    tableau, divisor, work = -pivot(tableau, row, artificial, 1), 1, 0
    leaving, basis[row] = basis[row], artificial
    while leaving != artificial:
        column = leaving + size if leaving <= size else leaving - size
        rows = np.flatnonzero(tableau[:, column] > 0)
        work += tableau.size * max(divisor.bit_length(), 64)
        if work > MAX_WORK or not len(rows):
            return None
        for key in range(size + 1):
            ratios = np.array(
                [Fraction(tableau[each, key], tableau[each, column]) for each in rows]
            )
            if len(rows := rows[ratios == ratios.min()]) == 1:
                break
        row = int(rows[0])
        tableau, divisor = pivot(tableau, row, column, divisor), tableau[row, column]
        leaving, basis[row] = basis[row], column
    values = np.zeros(artificial, dtype=object)
    values[basis] = tableau[:, 0] / divisor
    return values[size + 1 :]
