"""An equilibrium of any number of players, by following a path of smoothed games.

All players' plans make one vector x > 0 with Ex = e, and g(x) is the payoff of each sequence
against the others' plans. With multipliers q and a starting point w, the equations

    E'q - (1 - t) g(x) + t = t w / x,    Ex = e

have the one solution x = w, q = 0 at t = 1. For almost every w their solutions form a smooth path
on which t tends to 0, where they are the conditions for an equilibrium (the logarithmic barrier of
Harsanyi, 1973). The path may turn back in t, so it is followed by its length, in log x and log t.
Near its end, Newton's method on the sequences still in use gives the limit to rounding error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import prod

import numpy as np
from scipy import sparse
from scipy.linalg import lstsq, qr, solve_triangular
from scipy.sparse.linalg import splu

from stridelab.errors import InputError
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.tree import Floats, Indices, Policy, sums

MAX_STEPS = 2_000
MAX_WORK = 2_500_000_000
"""Entries of the triangular factors of all the linear systems on one path."""
FEWEST_STEPS = 50
"""Few paths of a large game are shorter, so one is given up as soon as these will not fit."""
MAX_DENSE = 250
"""Linear systems with no more unknowns are solved as dense ones, however many zeros they have."""
FIRST_LIMIT, LAST_LIMIT = 1e-5, 1e-14
"""The range of t in which the limit is tried for."""


@dataclass(frozen=True)
class Problem:
    constraints: sparse.coo_array
    """E."""
    totals: Floats
    """e."""
    payoffs: Callable[[Floats], tuple[Floats, sparse.coo_array]]
    """g(x) and its Jacobian, for payoffs scaled to about 1."""
    finest: float = 1
    """The size of the ordinary differences among those payoffs, down to which t must go."""
    constant: sparse.coo_array | None = None
    """The Jacobian, if it is the same everywhere, as it is with two players."""

    @cached_property
    def factors(self) -> tuple[sparse.coo_array, sparse.coo_array] | None:
        """U and V, if the Jacobian is large and full, but is UV with few columns in U."""
        slopes = self.constant
        if slopes is None or slopes.shape[0] <= MAX_DENSE or not _is_full(slopes.nnz, slopes):
            return None
        return _spanned(slopes.toarray())


def _spanned(matrix: Floats) -> tuple[sparse.coo_array, sparse.coo_array] | None:
    """A few of the columns, and the weights with which they add up to each of the others.

    A bidder cares about a rival's bid and not about the value behind it, so a column for each bid
    spans those for every value. Random sums of the rows show which at a small part of the cost.
    """
    # A rare type has small entries, which count as much as any others.
    scaled = matrix / np.abs(matrix).max(axis=1, keepdims=True, initial=1e-300)
    units = np.abs(scaled).max(axis=0, initial=1e-300)
    scaled /= units
    for count in (len(matrix) // 12, len(matrix) // 3):
        sketch = np.random.default_rng(0).normal(size=(count, len(matrix))) @ scaled
        upper, order = qr(sketch, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(upper.diagonal()) > 1e-12 * abs(upper[0, 0]))
        if rank < count:
            weights = solve_triangular(upper[:rank, :rank], upper[:rank])[:, order.argsort()]
            weights[np.abs(weights) < 1e-11] = 0
            few, small = order[:rank], np.quantile(np.abs(scaled[scaled != 0]), 0.01)
            if np.abs(scaled[:, few] @ weights - scaled).max() < 1e-8 * small:
                weights = weights * units / units[few, None]
                return sparse.coo_array(matrix[:, few]), sparse.coo_array(weights)
    return None


def problem_of(form: SequenceForm) -> Problem:
    offsets = np.cumsum([0, *map(len, form.sequences)])
    size, players = int(offsets[-1]), len(form.sequences)
    at_endings = np.array([own.at_ending for own in form.sequences]) + offsets[:-1, None]
    profiles, which = _distinct_columns(at_endings, size)
    paid = [sums(which, own, profiles.shape[1]) for own in form.payoffs.T]
    paid = [own / (np.abs(own).max() or 1) for own in paid]
    finest = min(np.abs(own[own != 0]).min(initial=1) for own in paid)
    # For each pair of players: [their two sequences, the sequences of all the rest].
    places, tables = [], []
    for pair in permutations(range(players), 2):
        pays = paid[pair[0]] != 0
        paying = profiles[:, pays]
        entries, entry = _distinct_columns(paying[list(pair)], size)
        rests, rest = _distinct_columns(np.delete(paying, pair, axis=0), size)
        shape = entries.shape[1], rests.shape[1]
        places.append(entries)
        tables.append((sparse.csr_array((paid[pair[0]][pays], (entry, rest)), shape), rests))
    rows, columns = np.hstack(places)

    def slopes_at(plans: Floats) -> sparse.coo_array:
        slopes = np.concatenate([table @ plans[rests].prod(axis=0) for table, rests in tables])
        return sparse.coo_array((slopes, (rows, columns)), shape=(size, size))

    constant = slopes_at(np.ones(size)) if players == 2 else None
    by_row = None if constant is None else constant.tocsr()

    def payoffs(plans: Floats) -> tuple[Floats, sparse.coo_array]:
        if constant is not None and by_row is not None:
            return by_row @ plans, constant
        slopes = slopes_at(plans)
        # A sequence's payoff is linear in each other plan, so each of them gives it once.
        return slopes @ plans / (players - 1), slopes

    return Problem(
        sparse.block_diag([own.constraints for own in form.sequences], format="coo"),
        np.concatenate([own.totals for own in form.sequences]),
        payoffs,
        finest,
        constant,
    )


def _distinct_columns(array: Indices, bound: int) -> tuple[Indices, Indices]:
    """As `np.unique(axis=1, return_inverse=True)`, many times faster, for entries below `bound`."""
    keys = np.zeros(array.shape[1], dtype=np.intp)
    for row in array:
        if keys.max(initial=0) > 2**62 // bound:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * bound + row
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return array[:, first], which


def polished(form: SequenceForm, policy: Policy) -> Policy:
    """A policy with the same moves in use, and with the digits that its solver lost."""
    problem = problem_of(form)
    plans = np.concatenate([own.plan(np.append(1, policy[own.moves])) for own in form.sequences])
    better = solve_on_support(problem, plans, np.zeros(len(problem.totals)))
    return form.policy(form.split(better))


def limits(problem: Problem, start: Floats) -> Iterator[Floats]:
    """Ever closer estimates of the end of the path from `start`. The caller checks each."""
    size, earlier = len(start), np.append(np.log(start), 0)
    for point in _Path(problem, start).points():
        plan, multipliers, t = np.exp(point[:size]), point[size:-1], np.exp(point[-1])
        if point[-1] < earlier[-1] - np.log(10):
            # An unused sequence falls as fast as t does. One in use settles, however small it is.
            in_use = point[:size] - earlier[:size] > (point[-1] - earlier[-1]) / 2
            earlier = point
            if t < FIRST_LIMIT:
                yield solve_on_support(problem, np.where(in_use, plan, 0), multipliers)
        if t < LAST_LIMIT * problem.finest:
            break
    yield np.exp(earlier[:size])


def solve_on_support(problem: Problem, plan: Floats, multipliers: Floats) -> Floats:
    """A plan near `plan`, with the same zeros, at which all sequences in use are equally good.

    Each unknown and each equation is measured by its own size, so a tiny probability of a huge
    payoff gets as many digits as any other.
    """
    used = np.flatnonzero(plan)
    if not len(used):
        return plan
    constraints = problem.constraints.tocsr()[:, used]
    start, plan = plan, plan.copy()
    smallest_error = np.inf
    for _ in range(20):
        payoffs, all_slopes = problem.payoffs(plan)
        slopes = all_slopes.tocsr()[used][:, used]
        jacobian = sparse.block_array([[-slopes, constraints.T], [constraints, None]], format="csr")
        stakes = abs(slopes) @ start[used] + abs(constraints.T) @ np.abs(multipliers)
        of_sets = (abs(constraints) * stakes).max(axis=1).toarray().ravel()
        units = np.concatenate([start[used], np.where(of_sets > 0, of_sets, problem.finest)])
        sizes = abs(jacobian) @ units
        sizes[sizes == 0] = 1
        errors = np.concatenate(
            [constraints.T @ multipliers - payoffs[used], constraints @ plan[used] - problem.totals]
        )
        if not 2e-16 < np.abs(errors / sizes).max() < smallest_error:
            break
        smallest_error = np.abs(errors / sizes).max()
        scaled = sparse.diags_array(1 / sizes) @ jacobian @ sparse.diags_array(units)
        step = units * _least_squares(scaled.tocsc(), errors / sizes)
        plan[used] -= step[: len(used)]
        multipliers = multipliers - step[len(used) :]
    return np.where(plan > 1e-9 * start, plan, 0)


def _is_full(entries: int, matrix: sparse.coo_array) -> bool:
    """Whether so many entries make sparse methods the slower ones for a matrix of this size."""
    return 10 * entries > prod(matrix.shape)


def _least_squares(matrix: sparse.csc_array, target: Floats) -> Floats:
    """The shortest solution: the matrix is singular wherever equilibria are not isolated."""
    size = len(target)
    if size <= MAX_DENSE:
        return np.asarray(lstsq(matrix.toarray(), target, cond=1e-11)[0], dtype=float)
    damping = 1e-9 * sparse.eye_array(size)
    damped = sparse.block_array([[damping, matrix], [matrix.T, -damping]], format="csc")
    return np.asarray(splu(damped).solve(np.append(target, np.zeros(size)))[size:], dtype=float)


class _Path:
    """Predictor and corrector steps through points (log x, q, log t)."""

    def __init__(self, problem: Problem, start: Floats) -> None:
        self._problem, self._start = problem, start
        self._size = len(start) + len(problem.totals) + 1
        self._is_dense, self._work = self._size <= MAX_DENSE, 0

    def points(self) -> Iterator[Floats]:
        point = np.append(np.log(self._start), np.zeros(self._size - len(self._start)))
        downward = np.append(np.zeros(self._size - 1), -1.0)
        _, direction = self._newton(point, downward)
        length = 0.1
        for steps in range(1, MAX_STEPS + 1):
            if self._work * max(1, FEWEST_STEPS / steps) > MAX_WORK:
                raise InputError(
                    f"no pure equilibrium was found, and with {len(self._start):,} moves whose "
                    "payoffs depend on so many others, the search for a mixed one would pass its "
                    "limit of work. Use fewer options or hide less"
                )
            corrected = self._correct(point + length * direction, direction)
            if corrected is None or corrected[0][-1] > 0:
                length /= 2
                if length < 1e-9:
                    return
                continue
            point, direction, was_easy = corrected
            length *= 2 if was_easy else 1.1
            yield point

    def _correct(self, point: Floats, direction: Floats) -> tuple[Floats, Floats, bool] | None:
        """The nearby point of the path, its direction, and whether it was very near."""
        allowed = 0.5
        for count in range(7):
            try:
                with np.errstate(over="raise", invalid="raise", divide="raise"):
                    step, tangent = self._newton(point, direction)
            except (np.linalg.LinAlgError, RuntimeError, FloatingPointError):
                return None
            distance = np.abs(step).max()
            # A long correction or a sharp turn may have jumped to another branch.
            if not (distance < allowed and tangent @ direction > 0.9):
                return None
            point, allowed = point - step, distance * 0.6
            if distance < 1e-4:
                return point, tangent, count <= 2
        return None

    def _newton(self, point: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The shortest Newton step, and the unit tangent that goes on in `direction`."""
        size, last = len(self._start), self._size - 1
        constraints = self._problem.constraints
        plan, multipliers, t = np.exp(point[:size]), point[size:-1], np.exp(point[-1])
        payoffs, slopes = self._problem.payoffs(plan)
        barrier = t * self._start / plan
        own = np.arange(size)
        # Fixing the fastest coordinate, in place of a dense last row, keeps the factors sparse.
        fastest = np.abs(direction).argmax()
        blocks = [
            (own, own, barrier),
            (constraints.col, size + constraints.row, constraints.data),
            (own, np.full(size, last), t * (payoffs + 1) - barrier),
            (size + constraints.row, constraints.col, constraints.data * plan[constraints.col]),
            ([last], [fastest], [np.sign(direction[fastest])]),
        ]
        if self._problem.factors is None:
            blocks.append((slopes.row, slopes.col, (t - 1) * slopes.data * plan[slopes.col]))
        else:
            # Further unknowns hold the change in Vx, each measured by its own size.
            spanning, mixing = self._problem.factors
            units, added = abs(mixing) @ plan, self._size + np.arange(mixing.shape[0])
            blocks += [
                (spanning.row, added[spanning.col], (t - 1) * spanning.data * units[spanning.col]),
                (added[mixing.row], mixing.col, mixing.data * plan[mixing.col]),
                (added, added, -units),
            ]
        rows, columns, entries = map(np.concatenate, zip(*blocks, strict=True))
        targets = np.zeros((rows.max() + 1, 2))
        targets[:size, 0] = multipliers @ constraints - (1 - t) * payoffs + t - barrier
        targets[size:last, 0] = constraints @ plan - self._problem.totals
        targets[last, 1] = 1
        largest = np.zeros(len(targets))
        np.maximum.at(largest, rows, np.abs(entries))
        jacobian = sparse.coo_array((entries / largest[rows], (rows, columns)))
        step, tangent = self._solve(jacobian, targets / largest[:, None])[: self._size].T
        tangent = tangent / np.linalg.norm(tangent)
        return step - (step @ tangent) * tangent, tangent

    def _solve(self, matrix: sparse.coo_array, targets: Floats) -> Floats:
        """As a sparse system, until its triangular factors turn out to be full."""
        if self._is_dense or _is_full(matrix.nnz, matrix):
            self._work += len(targets) ** 2
            return np.asarray(np.linalg.solve(matrix.toarray(order="F"), targets), dtype=float)
        # With U and V the full rows and columns come last, which is the best order already.
        triangles = splu(matrix.tocsc(), "NATURAL" if self._problem.factors else "COLAMD")
        self._work += triangles.nnz
        self._is_dense = _is_full(triangles.nnz // 3, matrix)
        return np.asarray(triangles.solve(targets), dtype=float)
