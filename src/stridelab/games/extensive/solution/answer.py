"""What `solve` returns for a game in extensive form."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import PrivateAttr, computed_field

from stridelab.core.rules import Solution
from stridelab.figures.data import Figure
from stridelab.games.extensive.solution import figures
from stridelab.games.extensive.solution.information import InformationValue, information_values
from stridelab.games.extensive.solution.problem import Problem
from stridelab.games.extensive.solution.sensitivity import Range, ranges
from stridelab.games.extensive.solution.strategy import START, Strategy, situations, strategies
from stridelab.solvers.amounts import NEGLIGIBLE, scale_of
from stridelab.solvers.evaluation import Concept, Equilibrium, action_values, is_reached
from stridelab.solvers.tree import Floats, Tree
from stridelab.values import Frozen


class OtherEquilibrium(Frozen):
    value: dict[str, float]
    strategy: dict[str, Strategy]


class OptionValues(Frozen):
    player: str
    situation: str
    values: dict[str, float]
    """By option: the player's expected payoff, if the solution is followed afterwards.

    It counts from the start of the state. With a risk tolerance, it is a certainty equivalent.
    """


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
        return tuple(_option_values(self._problem, self._solved))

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


def _option_values(problem: Problem, solved: Equilibrium) -> Iterator[OptionValues]:
    """The situations that play reaches come first, and the earliest of them first."""
    tree = problem.model
    if not isinstance(tree, Tree):
        values = _by_option(tree.actions, tree.action_values(solved.policy))
        yield OptionValues(player=tree.players[0], situation=START, values=values)
        return
    worth = solved.certainty_equivalents
    if worth is None:
        worth = action_values(tree, solved.policy)
    names = situations(tree)
    for index in _in_order_of_play(tree, solved):
        found = tree.sets[index]
        if len(found.actions) > 1 and found.player not in problem.fixed_players:
            yield OptionValues(
                player=tree.players[found.player],
                situation=names[index],
                values=_by_option(found.actions, worth[tree.moves(index)]),
            )


def _in_order_of_play(tree: Tree, solved: Equilibrium) -> list[int]:
    by_depth = np.concatenate(list(tree.levels))
    nodes = by_depth[tree.set_at[by_depth] >= 0]
    order = np.lexsort((tree.stage_of[nodes], ~is_reached(tree, solved.policy)[nodes]))
    return list(dict.fromkeys(tree.set_at[nodes[order]].tolist()))


def _by_option(options: tuple[str, ...], values: Floats) -> dict[str, float]:
    """Without the floating-point noise in their last digits."""
    tidy = [float(f"{value:.12g}") + 0.0 for value in values.tolist()]
    is_noise = np.abs(tidy - values) <= NEGLIGIBLE * (scale_of(values) or 1)
    return dict(zip(options, np.where(is_noise, tidy, values).tolist(), strict=True))
