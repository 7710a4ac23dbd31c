"""A seat's working memory in a described game: plans, beliefs and values over the whole tree."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import OperationError, WorkingMemory
from stridelab.games.extensive.benchmark import Benchmark, benchmark_for
from stridelab.games.extensive.view import ExtensiveView
from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.extensive_form import as_action
from stridelab.solvers.tree import Floats, Indices, Mask

ROUNDS_OF_IMPROVEMENT = 100


def needs_equilibrium(benchmark: Benchmark) -> bool:
    """Whether working back from the end cannot tell what the other players will do."""
    tree = benchmark.tree
    if tree is not benchmark.description.model:
        return not benchmark.known
    has_choice = np.diff(tree.first_move) > 1
    if len(np.unique(tree.player_of_set[benchmark.is_free & has_choice])) <= 1:
        return False
    nodes = np.bincount(tree.set_at[tree.decisions], minlength=len(tree.sets))
    return benchmark.description.recurs or bool((nodes > 1)[benchmark.is_free & has_choice].any())


class TreeMemory(WorkingMemory[ExtensiveView]):
    """Plans start as an even mix, except those of opponents whose policy is known."""

    def __init__(self, view: ExtensiveView) -> None:
        super().__init__(view)
        self.benchmark = benchmark_for(view.source.description(), view.opponents)
        self.tree = tree = self.benchmark.tree
        self.is_reduced = tree is not self.benchmark.description.model
        self.player = 0 if self.is_reduced else tree.players.index(view.seat)
        self.recurs = self.benchmark.description.recurs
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
        if self.view.information_set is None:
            raise OperationError("it is not your turn")
        return self.view.information_set

    @property
    def options(self) -> list[str | int]:
        number = self.view.information_set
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
