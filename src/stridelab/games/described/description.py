"""A game as its source describes it: rules in words, and a model that the solvers can work on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stridelab.games.described.steps import Step
from stridelab.solvers.equilibrium import Equilibrium
from stridelab.solvers.solve import solve
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric
from stridelab.solvers.tree import Indices, Tree


@dataclass(frozen=True, eq=False)
class Description:
    """A source that knows only the tree leaves out the rest. Players are then told what they have
    seen at their own decisions alone.
    """

    words: str
    """The rules, as players are told them."""
    model: Tree | SymmetricGame
    steps: Sequence[Step] = ()
    step_at: Indices | None = None
    """[node]: which of `steps` is taken there."""
    states: Sequence[Any] = ()
    """[stage]: its state as JSON data."""
    benchmarks: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """Those that have been worked out, by the opponents whose policy is known."""

    @cached_property
    def equilibrium(self) -> Equilibrium:
        model = self.model
        return solve(model) if isinstance(model, Tree) else solve_symmetric(model)

    @cached_property
    def mixes(self) -> bool:
        """Whether being unpredictable can pay, which takes rivals and something hidden."""
        model = self.model
        if not isinstance(model, Tree):
            return True
        return len(model.choosers) > 1 and not model.has_perfect_information

    @cached_property
    def recurs(self) -> bool:
        return isinstance(self.model, Tree) and recurs(self.model)
