"""One player with a constant attitude to risk.

With the risk tolerance R, a payoff x has the utility -R exp(-x / R). A positive R is averse to
risk, and the more so the smaller it is; a negative R seeks risk. Values are certainty equivalents,
in units of payoff. Across stages, an ending is worth its payoff plus the discounted certainty
equivalent of the next stage. Without discounting, that is the certainty equivalent of the total.
"""

from dataclasses import replace

import numpy as np

from stridelab.core.errors import InputError
from stridelab.solvers.backward_induction import FIRST_LISTED, BackwardInduction
from stridelab.solvers.equilibrium import Equilibrium
from stridelab.solvers.evaluation import action_values, shortfall, unlinked
from stridelab.solvers.recall import require_perfect_recall
from stridelab.solvers.tree import Floats, Tree

MAX_SPREAD = 25
"""Payoffs more risk tolerances apart have utilities that rounding cannot tell apart."""
MAX_ROUNDS = 5_000
WORK = 200_000_000
"""Rounds times nodes."""


def solve_with_risk(tree: Tree, player: int, tolerance: float) -> Equilibrium:
    """The strategy with the highest expected utility for `player`, who alone has choices."""
    require_perfect_recall(tree, [player])
    values = np.zeros(len(tree.stages))
    rounds = min(MAX_ROUNDS, 2 + WORK // len(tree))
    for _ in range(rounds):
        stages, origin = _in_utility(tree, player, tolerance, values)
        induction = BackwardInduction(stages, tree.player_of_set == player)
        policy, expected = induction.run(tree.uniform_policy())
        before, values = values, origin - tolerance * np.log(np.abs(expected[:, player]))
        change = np.abs(values - before).max() if len(tree.links) else 0
        if change <= 1e-13 * max(abs(tolerance), np.abs(values).max()):
            break
    else:
        raise InputError(
            f"with this risk tolerance, the values do not settle within the limit of "
            f"{rounds:,} rounds. Use a smaller discount or fewer stages"
        )
    worth = -tolerance * np.log(np.abs(action_values(stages, policy)))
    lost = shortfall(worth, tree.total_by_set(policy * worth), tree.largest_payoff)
    return Equilibrium(
        policy=policy,
        values=np.where(np.arange(len(tree.players)) == player, values[0], 0),
        regrets=lost,
        exploitability=float(change),
        concept="optimal",
        method="backward induction on exponential utility",
        choice=FIRST_LISTED,
        certainty_equivalents=worth + origin[tree.stage_of[tree.node_of_set]][tree.set_of_move],
    )


def _in_utility(tree: Tree, player: int, tolerance: float, values: Floats) -> tuple[Tree, Floats]:
    """The stages as separate games that pay utility, and the payoff that each measures from."""
    stages = unlinked(tree, values[:, None])
    scaled = stages.payoffs[tree.endings, player] / tolerance
    origin = np.full(len(tree.stages), np.inf)
    np.minimum.at(origin, tree.stage_of[tree.endings], scaled)
    scaled -= origin[tree.stage_of[tree.endings]]
    if not scaled.max() <= MAX_SPREAD:
        raise InputError(
            f"payoffs lie {scaled.max() * abs(tolerance):.6g} apart, past the limit of "
            f"{MAX_SPREAD} times the risk tolerance. Give a larger tolerance"
        )
    utilities = np.zeros_like(tree.payoffs)
    utilities[tree.endings] = -np.sign(tolerance) * np.exp(-scaled)[:, None]
    return replace(stages, payoffs=utilities), origin * tolerance
