"""What `solve` returns for a game in extensive form."""

from collections.abc import Sequence
from functools import cached_property

from pydantic import PrivateAttr, computed_field

from stridelab.core.rules import Solution
from stridelab.figures.data import Figure
from stridelab.games.extensive.solution import figures
from stridelab.games.extensive.solution.problem import Problem
from stridelab.games.extensive.solution.sensitivity import Range, ranges
from stridelab.games.extensive.solution.strategy import Strategy, strategies
from stridelab.games.extensive.solution.values import (
    InformationValue,
    OptionValues,
    information_values,
    option_values,
)
from stridelab.solvers.evaluation import Concept, Equilibrium
from stridelab.solvers.tree import Floats
from stridelab.values import Frozen


class OtherEquilibrium(Frozen):
    value: dict[str, float]
    strategy: dict[str, Strategy]


class ExtensiveSolution(Solution):
    value: dict[str, float]
    """Each player's expected, discounted payoff."""
    concept: Concept
    exploitability: float
    """The most that one player could gain by changing strategy alone."""
    method: str
    choice: str
    """How this solution was picked where there are several."""
    other_equilibria: tuple[OtherEquilibrium, ...]
    """Further equilibria that were found, each with a different path of play."""
    all_equilibria_listed: bool
    """Whether every equilibrium's path of play is one of these, or a mixture of them."""
    certainty_equivalent: float | None = None
    """With a risk tolerance: the sure payoff that is as good as playing."""

    _problem: Problem = PrivateAttr()
    _solved: Equilibrium = PrivateAttr()

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def strategy(self) -> dict[str, Strategy]:
        """For each player and each situation, the probability of each option that is used."""
        return strategies(self._problem.model, self._solved.policy)

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @cached_property
    def information(self) -> tuple[InformationValue, ...]:
        """For one player: the value of learning each draw."""
        return tuple(information_values(self._problem, self._solved))

    @cached_property
    def option_values(self) -> tuple[OptionValues, ...]:
        """What each option is worth in each situation, the earliest situations first."""
        return tuple(option_values(self._problem, self._solved))

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        """The range of each parameter over which the advice holds. It takes many more solutions."""
        return tuple(ranges(self._problem, self._solved))

    def exhibits(self) -> Sequence[Figure]:
        problem, solved = self._problem, self._solved
        tables = (
            figures.payoffs(problem, solved),
            figures.strategy(problem, solved),
            figures.other_equilibria(problem, solved),
            figures.matrix(problem) or figures.drawn_tree(problem, solved),
            figures.information(self.information),
            figures.ranges(self.ranges),
        )
        return [table for table in tables if table and table.rows]


def solution_of(problem: Problem, solved: Equilibrium) -> ExtensiveSolution:
    model = problem.model

    def by_player(values: Floats) -> dict[str, float]:
        return dict(zip(model.players, (values + 0.0).tolist(), strict=True))

    takes_risk = problem.assumptions.risk_tolerance is not None
    solution = ExtensiveSolution(
        value=by_player(problem.expected_payoffs(solved)),
        concept=solved.concept,
        exploitability=solved.exploitability,
        method=solved.method,
        choice=solved.choice,
        other_equilibria=tuple(
            OtherEquilibrium(value=by_player(values), strategy=strategies(model, policy))
            for policy, values in solved.others
        ),
        all_equilibria_listed=solved.lists_all,
        certainty_equivalent=solved.values[0] if takes_risk else None,
    )
    solution._problem, solution._solved = problem, solved
    return solution
