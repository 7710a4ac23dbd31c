"""All extreme equilibria of a two-player game in normal form, degenerate games included.

With positive payoff matrices A and B, equilibria are the pairs of points of the polytopes
{x >= 0: B'x <= 1} and {y >= 0: Ay <= 1} in which every strategy is either unplayed or a best
response. Every equilibrium is a mixture of such pairs of vertices (Mangasarian, 1964).
"""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from stridelab.solvers.lemke import pivot, whole_numbers
from stridelab.solvers.tree import Floats, Indices, Mask

MAX_BASES = 50_000
"""Nine strategies each need 48,620."""
MAX_EXACT_BASES = 3_500
"""Seven strategies each need 3,432."""
ROUNDING = 1e-10


def can_enumerate(rows: int, columns: int, *, exactly: bool) -> bool:
    return comb(rows + columns, rows) <= (MAX_EXACT_BASES if exactly else MAX_BASES)


def extreme_equilibria(
    first: Floats, second: Floats, *, exactly: bool
) -> list[tuple[Floats, Floats]]:
    """Each as the row player's mixed strategy and the column player's, given their payoffs.

    Exact arithmetic is slower, and is for payoffs of very different sizes.
    """
    vertices = _exact_vertices if exactly else _vertices
    row_mixes, best_columns = vertices(second.T)
    column_mixes, best_rows = vertices(first)
    bad_rows = (row_mixes > 0).astype(float) @ ~best_rows.T
    bad_columns = ~best_columns @ (column_mixes > 0).T.astype(float)
    return [(row_mixes[x], column_mixes[y]) for x, y in np.argwhere(bad_rows + bad_columns == 0)]


def _vertices(payoffs: Floats) -> tuple[Floats, Mask]:
    """The mixes over columns at the polytope's vertices, and the best rows against each."""
    positive = 1 + (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1)
    height, width = positive.shape
    found = []
    for size in range(1, min(height, width) + 1):
        rows, columns = _square_parts(height, width, size)
        systems = positive[rows[:, :, None], columns[:, None, :]]
        regular = np.linalg.slogdet(systems).sign != 0
        solved = np.linalg.solve(systems[regular], np.ones(size))
        points = np.zeros((len(solved), width))
        np.put_along_axis(points, columns[regular], solved, axis=1)
        is_inside = (points @ positive.T < 1 + ROUNDING).all(axis=1)
        found.append(points[is_inside & (points.min(axis=1) > -ROUNDING)])
    points = np.concatenate(found)
    points[points < ROUNDING] = 0
    best = points @ positive.T > 1 - ROUNDING
    # A degenerate vertex is found once for each of its bases. The smallest comes first.
    _, distinct = np.unique(np.hstack([points > 0, best]), axis=0, return_index=True)
    distinct.sort()
    return points[distinct] / points[distinct].sum(axis=1, keepdims=True), best[distinct]


def _exact_vertices(payoffs: Floats) -> tuple[Floats, Mask]:
    """The same in whole numbers, by pivoting from each feasible basis to its neighbours."""
    height, width = payoffs.shape
    whole = whole_numbers(np.vectorize(Fraction)(payoffs))
    start = np.hstack([whole - whole.min() + 1, np.eye(height, dtype=int), [[1]] * height])
    pending = [(start, list(range(width, width + height)), 1)]
    met, found = {frozenset(pending[0][1])}, {}
    while pending:
        tableau, basis, divisor = pending.pop()
        point = np.zeros(width + height, dtype=object)
        point[basis] = tableau[:, -1]
        if total := point[:width].sum():
            found[tuple(point == 0)] = point[:width] / total
        for column in sorted(set(range(width + height)) - set(basis)):
            rows = np.flatnonzero(tableau[:, column] > 0)
            ratios = np.array([Fraction(tableau[row, -1], tableau[row, column]) for row in rows])
            for row in rows[ratios == ratios.min()]:
                following = [*basis[:row], column, *basis[row + 1 :]]
                if frozenset(following) not in met:
                    met.add(frozenset(following))
                    after = pivot(tableau, row, column, divisor)
                    pending.append((after, following, tableau[row, column]))
    return np.array(list(found.values()), dtype=float), np.array(list(found))[:, width:]


@cache
def _square_parts(height: int, width: int, size: int) -> tuple[Indices, Indices]:
    """The rows and the columns of every square submatrix of one size."""
    rows, columns = (np.array(list(combinations(range(n), size))) for n in (height, width))
    return rows.repeat(len(columns), axis=0), np.tile(columns, (len(rows), 1))
