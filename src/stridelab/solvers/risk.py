"""One player with a constant attitude to risk.

With the risk tolerance R, a payoff x has the utility -R exp(-x / R). A positive R is averse to
risk, and the more so the smaller it is; a negative R seeks risk. Values are certainty equivalents,
in units of payoff. Across stages, an ending is worth its payoff plus the discounted certainty
equivalent of the next stage. Without discounting, that is the certainty equivalent of the total.
"""

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.backward_induction import FIRST_LISTED, BackwardInduction
from stridelab.solvers.best_response import require_perfect_recall
from stridelab.solvers.evaluation import Equilibrium, beliefs, ending_values, shortfall
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.tree import NONE, Floats, Indices, Tree

MAX_ROUNDS = 5_000
WORK = 200_000_000
"""Rounds times nodes."""


class _RiskSensitiveInduction(BackwardInduction):
    def __init__(self, tree: Tree, player: int, tolerance: float) -> None:
        super().__init__(tree, tree.player_of_set == player, across_stages=not recurs(tree))
        self._tolerance = tolerance

    def mean(self, payoffs: Floats, probabilities: Floats, starts: Indices) -> Floats:
        """The certainty equivalent, measured from each lottery's extreme so as not to overflow."""
        exponents = np.where(probabilities > 0, -payoffs / self._tolerance, -np.inf)
        extreme = np.maximum.reduceat(exponents, starts)
        exponents -= extreme.repeat(np.diff(starts, append=len(payoffs)), axis=0)
        # The first form keeps its digits when the tolerance is large, the second when it is small.
        below_one = super().mean(np.expm1(exponents), probabilities, starts)
        whole = super().mean(np.exp(exponents), probabilities, starts)
        logarithm = np.where(whole > 0.5, np.log1p(np.maximum(below_one, -0.5)), np.log(whole))
        equivalents: Floats = -self._tolerance * (extreme + logarithm) + 0.0
        return equivalents


def solve_with_risk(tree: Tree, player: int, tolerance: float) -> Equilibrium:
    """The strategy with the highest expected utility for `player`, who alone has choices."""
    require_perfect_recall(tree, [player])
    induction = _RiskSensitiveInduction(tree, player, tolerance)
    believed = beliefs(tree, tree.uniform_policy())
    weights = np.append(tree.uniform_policy(), 1.0)
    by_stage = np.zeros((len(tree.stages), len(tree.players)))
    is_endless, rounds = recurs(tree), min(MAX_ROUNDS, 2 + WORK // len(tree))
    for _ in range(rounds):
        values = ending_values(tree, by_stage)
        for level in range(induction.levels):
            induction.back_up(level, believed, values, weights, keep_ties=False)
        before, by_stage = by_stage, values[tree.roots]
        change = np.abs(by_stage - before).max() if is_endless else 0
        if change <= 1e-13 * max(tree.largest_payoff, np.abs(by_stage).max()):
            break
    else:
        raise InputError(
            f"with this risk tolerance, the values do not settle within the limit of "
            f"{rounds:,} rounds. Use a smaller discount or a last round"
        )
    policy = weights[:-1]
    _, worth = induction.worth(np.flatnonzero(tree.move_into != NONE), believed, values)
    return Equilibrium(
        policy=policy,
        values=by_stage[0],
        regrets=shortfall(worth, tree.total_by_set(policy * worth), tree.largest_payoff),
        exploitability=float(change),
        concept="optimal",
        method="backward induction on exponential utility",
        choice=FIRST_LISTED,
        certainty_equivalents=worth,
    )
