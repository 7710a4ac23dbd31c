"""Minimax strategies of a two-player constant-sum game, by the sequence-form linear program.

With the first player's plans Ex = e, the second's Fy = f and the payoff x'Ay, the program is

    maximise f'q  subject to  F'q - A'x <= 0,  Ex = e,  x >= 0,

and y is its dual solution (Koller, Megiddo and von Stengel, 1994). Of a player's minimax
strategies, the one returned does best against an opponent who plays at random. So it is not weakly
dominated, and does not throw away what an opponent's mistake offers.

That takes one more program for each player. HiGHS first solves the game in which both sometimes
play at random, whose last basis is nearly always optimal in all three.
"""

from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from stridelab.interrupts import holding_interrupts
from stridelab.solvers.regret_minimization import approximate_plans
from stridelab.solvers.sequence_form import Treeplex
from stridelab.solvers.tree import Floats, Mask, Policy
from stridelab.solvers.zero_sum import ZeroSumGame
from stridelab.status import doing

ZERO = 1e-11
"""Smaller probabilities and slacks are rounding error."""
TOLERANCE = 1e-10
"""The tightest that HiGHS accepts."""
TREMBLE = 1e-4
"""The weight of random play at first."""

MIN_ENTRIES_TO_SCOUT = 30_000
ENTRIES_A_SEQUENCE_TO_SCOUT = 3
"""Where A is this full, a step of the simplex method is dear, so a rough answer is found first."""
SCOUTING_ROUNDS = 400
RARE = 0.02
"""A move whose rough probability is less than this share of the highest at its set."""

MAX_SEQUENCES_UNWATCHED = 2_000
"""A larger program tells of its steps, and can be interrupted between them."""

_DUAL_SIMPLEX, _PRIMAL_SIMPLEX = 1, 4


class _Terms(NamedTuple):
    """All of a program but its matrix. The columns are x and q; the rows, y's and then E's."""

    gains: Floats
    lowest: Floats
    highest: Floats
    row_lowest: Floats
    row_highest: Floats


class _Solution(NamedTuple):
    columns: Floats
    column_slack: Floats
    duals: Floats
    row_slack: Floats


def minimax(game: ZeroSumGame) -> Policy | None:
    """Both players' strategies, or None if the solver fails for numerical reasons."""
    program = _Program(game)
    terms, (first, second) = program.terms, game.sequences
    gains, threats = np.zeros_like(terms.gains), np.zeros_like(terms.row_highest)
    gains[: len(first)], threats[: len(second)] = game.against_random(0), game.against_random(1)
    trembling = terms._replace(
        gains=terms.gains + TREMBLE * gains, row_highest=terms.row_highest + TREMBLE * threats
    )
    method = _DUAL_SIMPLEX
    is_large = len(game.entries) > MIN_ENTRIES_TO_SCOUT
    if is_large and len(game.entries) <= ENTRIES_A_SEQUENCE_TO_SCOUT * game.size:
        program.price_roughly()
    elif is_large:
        highest = terms.highest.copy()
        highest[: len(first)][_rare(first, approximate_plans(game, SCOUTING_ROUNDS)[0])] = 0
        program.solve(trembling._replace(highest=highest))
        method = _PRIMAL_SIMPLEX
    program.solve(trembling, method)
    # A failure clears the basis, so the second try starts afresh.
    if (found := program.solve(terms) or program.solve(terms)) is None:
        return None

    # The minimax plans of one player are those that are complementary to the other's.
    for_first = terms._replace(
        gains=gains,
        highest=np.where((found.column_slack > ZERO) & (terms.lowest == 0), 0, np.inf),
        row_lowest=np.where(found.duals > ZERO, terms.row_highest, terms.row_lowest),
    )
    for_second = terms._replace(
        lowest=np.where(found.columns > ZERO, -np.inf, terms.lowest),
        row_lowest=np.where(np.isinf(terms.row_lowest), -np.inf, 0),
        row_highest=np.where(
            (found.row_slack > ZERO) & np.isinf(terms.row_lowest), np.inf, threats
        ),
    )
    x = (program.solve(for_first, _PRIMAL_SIMPLEX) or found).columns[: len(first)]
    y = (program.solve(for_second) or found).duals[: len(second)]
    return game.policy([np.where(plan > ZERO, plan, 0) for plan in (x, y)])


def _rare(own: Treeplex, plan: Floats) -> Mask:
    highest = np.zeros(len(own.before_set) + 1)
    np.maximum.at(highest, own.set_of, plan)
    rare: Mask = plan < RARE * highest[own.set_of]
    return rare


class _Program:
    """HiGHS with the game's matrix. Each solution starts from the basis of the last."""

    def __init__(self, game: ZeroSumGame) -> None:
        import highspy

        first, second = game.sequences
        guarantees, totals = second.totals[::-1], first.totals[::-1]
        self.terms = _Terms(
            gains=np.append(np.zeros(len(first)), guarantees),
            lowest=np.repeat([0, -np.inf], [len(first), len(guarantees)]),
            highest=np.full(len(first) + len(guarantees), np.inf),
            row_lowest=np.append(np.full(len(second), -np.inf), totals),
            row_highest=np.append(np.zeros(len(second)), totals),
        )
        (sets, x, e), (others, y, f) = (own.entries_of_constraints() for own in (first, second))
        rows = np.concatenate([game.places[1], y, len(second) + sets])
        columns = np.concatenate([game.places[0], len(first) + others, x])
        order, size = np.argsort(columns, kind="stable"), len(self.terms.gains)
        self._highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.silent()
        for side in ("primal", "dual"):
            self._highs.setOptionValue(f"{side}_feasibility_tolerance", TOLERANCE)
        empty: Any = np.zeros(0)
        self._highs.addRows(len(self.terms.row_lowest), *self.terms[3:], 0, empty, empty, empty)
        starts = columns[order].searchsorted(np.arange(size))
        entries = np.concatenate([-game.entries, f, e])[order]
        self._highs.addCols(size, *self.terms[:3], len(order), starts, rows[order], entries)
        self._interrupts: Sized = ()
        if game.size > MAX_SEQUENCES_UNWATCHED:
            self._highs.cbSimplexInterrupt += self._tell

    def price_roughly(self) -> None:
        """Devex pricing. In a sparse program the steepest edge costs more than it saves."""
        self._highs.setOptionValue("simplex_dual_edge_weight_strategy", 1)

    def _tell(self, event: Any) -> None:
        doing(f"solving a linear program: step {event.data_out.simplex_iteration_count:,}")
        event.interrupt(len(self._interrupts) > 0)

    def solve(self, terms: _Terms, method: int = _DUAL_SIMPLEX) -> _Solution | None:
        highs, columns, rows = self._highs, len(terms.gains), len(terms.row_lowest)
        highs.changeColsCost(columns, np.arange(columns), -terms.gains)
        highs.changeColsBounds(columns, np.arange(columns), terms.lowest, terms.highest)
        highs.changeRowsBounds(rows, np.arange(rows), terms.row_lowest, terms.row_highest)
        highs.setOptionValue("simplex_strategy", method)
        # The primal method is the quicker from a feasible basis, but now and then it stalls.
        most_steps = 100 + rows // 2 if method == _PRIMAL_SIMPLEX else 2**31 - 1
        highs.setOptionValue("simplex_iteration_limit", most_steps)
        with holding_interrupts() as self._interrupts:
            highs.run()
        if (status := highs.getModelStatus().name) != "kOptimal":
            highs.clearSolver()
            return self.solve(terms) if status == "kIterationLimit" else None
        found = highs.getSolution()
        return _Solution(
            np.array(found.col_value),
            np.array(found.col_dual),
            -np.array(found.row_dual),
            terms.row_highest - found.row_value,
        )
