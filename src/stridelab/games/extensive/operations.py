"""Operations for any described game. Each is one step of a textbook method."""

from itertools import pairwise

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import Operation, OperationError
from stridelab.errors import InputError
from stridelab.games.extensive.dominance import dominated
from stridelab.games.extensive.memory import TreeMemory
from stridelab.solvers.backward_induction import TIE
from stridelab.solvers.evaluation import beliefs, node_values, reach
from stridelab.solvers.extensive_form import as_action
from stridelab.solvers.tree import Mask, Tree

MAX_HISTORIES_SHOWN = 10
MAX_DOMINANCE_WORK = 2_000_000
EQUILIBRIUM_TIE = 1e-7
"""An equilibrium comes from a numerical solver, so ties under it are less exact."""


class ExpectEquilibrium(Operation[TreeMemory]):
    """Expect the other players to follow their equilibrium plans. Your own plan is left to you."""

    def run(self, memory: TreeMemory) -> None:
        if fault := memory.benchmark.fault:
            raise OperationError(f"no equilibrium is known: {fault}")
        others = np.flatnonzero(memory.tree.player_of_move != memory.player)
        memory.plans[others] = memory.benchmark.solution.policy[others]
        memory.expects_equilibrium, memory.beliefs = True, None
        memory.forget_values()


class UpdateBeliefs(Operation[TreeMemory]):
    """By Bayes' rule, weigh what may be hidden at every decision, given the others' plans."""

    def run(self, memory: TreeMemory) -> None:
        memory.beliefs = beliefs(memory.tree, memory.plans[:-1])


class LikelyHistories(Operation[TreeMemory]):
    """The likeliest ways that play has gone so far, with their probabilities under your beliefs."""

    def run(self, memory: TreeMemory) -> JsonValue:
        tree, nodes = memory.tree, memory.nodes
        believed = memory.known_beliefs()[nodes]
        likeliest = np.argsort(-believed, kind="stable")[:MAX_HISTORIES_SHOWN]
        return {_history(tree, nodes[i]): float(believed[i]) for i in likeliest if believed[i]}


class BackUp(Operation[TreeMemory]):
    """One step of backward induction, where level 0 is nearest the end: average over chance, and
    plan the best option at each decision. Returns whether a plan changed."""

    level: int

    def run(self, memory: TreeMemory) -> bool:
        if self.level > memory.levels_done:
            raise OperationError(f"level {memory.levels_done} must be backed up first")
        if memory.recurs and not memory.is_evaluated:
            raise OperationError("states recur, so call expected_value first")
        before = memory.plans.copy()
        memory.induction.back_up(
            self.level, memory.known_beliefs(), memory.values, memory.plans, keep_ties=memory.recurs
        )
        memory.levels_done = max(memory.levels_done, self.level + 1)
        return not np.array_equal(before, memory.plans)


class ExpectedValue(Operation[TreeMemory]):
    """Value every position as if all present plans were followed. Returns yours from the start."""

    def run(self, memory: TreeMemory) -> float:
        try:
            memory.values = node_values(memory.tree, memory.plans[:-1])
        except InputError as error:
            raise OperationError(str(error)) from None
        memory.levels_done, memory.is_evaluated = 0, True
        return float(memory.values[0, memory.player])


class OptionValues(Operation[TreeMemory]):
    """Your expected payoff from each option now, from the values and beliefs in memory."""

    def run(self, memory: TreeMemory) -> JsonValue:
        return dict(zip(map(str, memory.options), memory.option_values().tolist(), strict=True))


class BestResponses(Operation[TreeMemory]):
    """The list of your options now that have the highest expected payoff."""

    def run(self, memory: TreeMemory) -> JsonValue:
        return [option for option, best in zip(memory.options, _best(memory), strict=True) if best]


class Dominated(Operation[TreeMemory]):
    """Your options now that do worse than another whatever the others do, each with that other."""

    def run(self, memory: TreeMemory) -> JsonValue:
        tree, options = memory.tree, memory.options
        work = len(tree) // len(tree.stages) * len(options)
        if memory.is_reduced or work > MAX_DOMINANCE_WORK or len(tree.levels) > 200:
            raise OperationError("the game is too large to compare options in every case")
        found = dominated(tree, memory.player, memory.nodes)
        return {str(options[worse]): options[better] for worse, better in found.items()}


class Indifference(Operation[TreeMemory]):
    """The probabilities over your best responses, `among`, that leave the others nothing to gain
    by changing their equilibrium plans. You can answer with them."""

    among: list[str | int]

    def run(self, memory: TreeMemory) -> JsonValue:
        if not memory.expects_equilibrium:
            raise OperationError("call expect_equilibrium first")
        labels = list(map(str, memory.options))
        best = {label for label, is_best in zip(labels, _best(memory), strict=True) if is_best}
        if set(map(str, self.among)) != best:
            raise OperationError("among must hold all your best responses, and no other option")
        mix = memory.benchmark.solution.policy[memory.tree.moves(memory.information_set)]
        kept = {k: p for k, p in zip(labels, mix.tolist(), strict=True) if p > 0 and k in best}
        if not kept:
            raise OperationError("no mix of these will do; back up every level first")
        if len(kept) == 1:
            return as_action(*kept)
        return {label: p / sum(kept.values()) for label, p in kept.items()}


def _best(memory: TreeMemory) -> Mask:
    tree, values = memory.tree, memory.option_values()
    size = abs(values.max()) + 1e-2 * tree.largest_payoff
    if not memory.expects_equilibrium:
        return np.asarray(values >= values.max() - TIE * size)
    solution, least = memory.benchmark.solution, values.max()
    is_approximate = solution.exploitability > EQUILIBRIUM_TIE * 1e-3 * size
    if is_approximate or not _is_expected(memory):
        # Bayes' rule is silent where the equilibrium never leads, so any belief will do there.
        least = values[solution.policy[tree.moves(memory.information_set)] > 0].min()
    return np.asarray(values >= least - EQUILIBRIUM_TIE * size)


def _is_expected(memory: TreeMemory) -> bool:
    """Whether the equilibrium can lead to the present decision."""
    reached = reach(memory.tree, memory.benchmark.solution.policy)
    return bool(reached[memory.nodes].sum() > 1e-3)


def _history(tree: Tree, node: int) -> str:
    steps = pairwise(tree.path_to(node))
    return (
        "; ".join(tree.events(above)[tree.branch[below]] for above, below in steps) or "the start"
    )
