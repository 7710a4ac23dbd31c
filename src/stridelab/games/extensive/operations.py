"""STRIDE's operations for any game in extensive form, and the working memory that they share.

The memory holds plans, beliefs and values over the whole tree. Each operation is one step of a
textbook method.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import Operation, OperationError, WorkingMemory
from stridelab.errors import InputError
from stridelab.games.extensive.benchmark import Benchmark, benchmark_for
from stridelab.games.extensive.view import ExtensiveView
from stridelab.solvers.amounts import RESIDUE
from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.evaluation import beliefs, node_values, reach
from stridelab.solvers.extensive_form import as_action
from stridelab.solvers.tree import NONE, Floats, Indices, Mask, Tree

ROUNDS_OF_IMPROVEMENT = 100
MAX_HISTORIES_SHOWN = 10
MAX_DOMINANCE_WORK = 2_000_000
EQUILIBRIUM_TIE = 1e-7
"""An equilibrium comes from a numerical solver, so ties under it are less exact."""


def needs_equilibrium(benchmark: Benchmark) -> bool:
    """Whether working back from the end cannot tell what the other players will do."""
    tree = benchmark.tree
    if not benchmark.is_whole:
        return not benchmark.known
    if len(np.unique(tree.player_of_set[benchmark.is_free & tree.has_choice])) <= 1:
        return False
    if not benchmark.known and benchmark.solution is not benchmark.form.equilibrium:
        return True  # Ties decide between equilibria, and the order of the options must not.
    return benchmark.form.recurs or bool(tree.is_choice_in_doubt[benchmark.is_free].any())


class TreeMemory(WorkingMemory[ExtensiveView]):
    """Plans start as an even mix, except those of opponents whose policy is known."""

    def __init__(self, view: ExtensiveView) -> None:
        super().__init__(view)
        self.benchmark: Benchmark = view.benchmark or benchmark_for(view.source.form())
        self.tree = tree = self.benchmark.tree
        self.is_reduced = not self.benchmark.is_whole
        self.player = 0 if self.is_reduced else tree.players.index(view.seat)
        self.recurs = self.benchmark.form.recurs
        own = tree.player_of_set == self.player
        reasoned: Mask = own if needs_equilibrium(self.benchmark) else self.benchmark.is_free
        self.induction = BackwardInduction(tree, reasoned, across_stages=not self.recurs)

        self.plans = np.append(self.benchmark.known_policy, 1.0)
        """[move], and then a 1 for the nodes that follow no move."""
        self.expects_equilibrium = False
        self.beliefs: Floats | None = None
        self.values = tree.payoffs.copy()
        self.levels_done = 0
        self.is_evaluated = False

    def variables(self) -> dict[str, JsonValue]:
        return {"options": list(self.options), "levels": self.induction.levels}

    def ranges(self) -> Mapping[str, Sequence[int | str]]:
        return {"level": range(self.induction.levels)}

    def situation(self) -> str:
        return f"{self.view.describe_instance()}\n{self.view.describe_situation()}"

    def describe(self) -> str:
        parts = {
            "the others' equilibrium plans": self.expects_equilibrium,
            "beliefs": self.beliefs is not None,
            "expected values": self.is_evaluated,
            f"{self.levels_done} levels backed up": self.levels_done,
        }
        return ", ".join(name for name, known in parts.items() if known)

    def call_limit(self) -> int:
        return 1000 + (self.induction.levels + 1) * (ROUNDS_OF_IMPROVEMENT if self.recurs else 4)

    @property
    def information_set(self) -> int:
        if (number := self.view.set_in_benchmark) is None:
            raise OperationError("it is not your turn")
        return number

    @property
    def options(self) -> list[str | int]:
        number = self.view.set_in_benchmark
        return [] if number is None else list(map(as_action, self.tree.sets[number].actions))

    @property
    def nodes(self) -> Indices:
        """The places where play may stand, for all that the seat has seen."""
        return np.flatnonzero(self.tree.set_at == self.information_set)

    def known_beliefs(self) -> Floats:
        if self.beliefs is None:
            raise OperationError("there are no beliefs yet; call update_beliefs first")
        return self.beliefs

    def option_values(self) -> Floats:
        if self.levels_done < self.induction.levels and not self.is_evaluated:
            raise OperationError("there are no values yet; call back_up for each level first")
        nodes = self.nodes
        after = self.values[self.tree.children_of_all(nodes), self.player]
        values: Floats = self.known_beliefs()[nodes] @ after.reshape(len(nodes), -1)
        return values

    def forget_values(self) -> None:
        self.levels_done, self.is_evaluated = 0, False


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
        told = {i: "; ".join(tree.events_to(nodes[i])) for i in likeliest if believed[i]}
        return {events or "the start": float(believed[i]) for i, events in told.items()}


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
        found = _dominated(tree, memory.player, memory.nodes)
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
        mix = memory.benchmark.shares_at(memory.information_set)
        kept = {label: p for label, p in mix.items() if p > 0 and label in best}
        if not kept:
            raise OperationError("no mix of these will do; back up every level first")
        if len(kept) == 1:
            return as_action(*kept)
        return {label: p / sum(kept.values()) for label, p in kept.items()}


OPERATIONS = (
    ExpectEquilibrium,
    UpdateBeliefs,
    LikelyHistories,
    BackUp,
    ExpectedValue,
    OptionValues,
    BestResponses,
    Dominated,
    Indifference,
)


def _best(memory: TreeMemory) -> Mask:
    tree, values = memory.tree, memory.option_values()
    size, rounding = tree.scale[memory.player], 4 * np.spacing(abs(values.max()))
    if not memory.expects_equilibrium:
        return np.asarray(values >= values.max() - RESIDUE * size - rounding)
    solution, least = memory.benchmark.solution, values.max()
    is_approximate = solution.exploitability > EQUILIBRIUM_TIE * 1e-3 * size
    if is_approximate or not _is_expected(memory):
        # Bayes' rule is silent where the equilibrium never leads, so any belief will do there.
        least = values[solution.policy[tree.moves(memory.information_set)] > 0].min()
    return np.asarray(values >= least - EQUILIBRIUM_TIE * size - rounding)


def _is_expected(memory: TreeMemory) -> bool:
    """Whether the equilibrium can lead to the present decision."""
    reached = reach(memory.tree, memory.benchmark.solution.policy)
    return bool(reached[memory.nodes].sum() > 1e-3)


def _dominated(tree: Tree, player: int, nodes: Indices) -> dict[int, int]:
    """For each branch that is shown to be dominated, one that dominates it, strictly or weakly.

    Two branches are followed side by side for as long as the same draws are made and the other
    players cannot tell them apart. Past that, the best case of one is set against the worst of
    the other. So what is reported is always dominated, but the list may be incomplete.
    """

    @cache
    def extremes(node: int) -> tuple[float, float]:
        if tree.next_stage[node] != NONE:
            return -math.inf, math.inf
        below = [extremes(child) for child in tree.children(node).tolist()]
        below = below or [(float(tree.payoffs[node, player]),) * 2]
        return min(low for low, _ in below), max(high for _, high in below)

    def advantage(one: int, other: int) -> tuple[float, float]:
        """The least and the most by which `one` can pay more than `other`."""
        kinds = (tree.set_at, tree.draw_at, tree.next_stage, tree.discount)
        if any(kind[one] != kind[other] for kind in kinds):
            (low, high), (other_low, other_high) = extremes(one), extremes(other)
            return low - other_high, high - other_low
        pairs = zip(tree.children(one).tolist(), tree.children(other).tolist(), strict=True)
        below = [advantage(*pair) for pair in pairs]
        below = below or [(float(tree.payoffs[one, player] - tree.payoffs[other, player]),) * 2]
        return min(low for low, _ in below), max(high for _, high in below)

    rows = [tree.children(node).tolist() for node in nodes]

    def dominates(better: int, worse: int) -> bool:
        is_ever_better = False
        for row in rows:
            least, most = advantage(row[better], row[worse])
            if least < 0:
                return False
            is_ever_better |= most > 0
        return is_ever_better

    branches = range(len(rows[0]))
    found = {w: next((b for b in branches if b != w and dominates(b, w)), NONE) for w in branches}
    return {worse: better for worse, better in found.items() if better != NONE}
