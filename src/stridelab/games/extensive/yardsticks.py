"""A seat's regrets in a game in extensive form, against the opponents that are seated."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from stridelab.core.decision import Score
from stridelab.core.policies import OutOfReachError, Sampled
from stridelab.core.records import Basis
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError
from stridelab.games.extensive.benchmark import Benchmark, shares_of
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay
from stridelab.solvers.best_response import best_response
from stridelab.solvers.building import TreeBuilder
from stridelab.solvers.evaluation import Equilibrium, action_values, expected_payoffs, shortfall
from stridelab.solvers.extensive_form import as_action
from stridelab.solvers.solve import solve
from stridelab.solvers.tree import NONE, Draw, Floats, Policy, Tree

MAX_UNROLLED_NODES = 30_000
NODES_A_SAMPLE = 100
"""What it costs to sample a script's move, counted in nodes."""


class Regrets(Yardstick):
    """The regrets of `player` in a solved tree.

    `locate` gives a position's information set, and the weight that payoffs have there.
    """

    def __init__(
        self,
        basis: Basis,
        tree: Tree,
        solution: Equilibrium,
        player: int,
        locate: Callable[[Position], tuple[int, float]],
    ) -> None:
        super().__init__(basis)
        self._tree, self._solution, self._player, self._locate = tree, solution, player, locate

    def score(self, state: Position, action: Action | None) -> Score:
        if action is None:
            return Score()
        number, weight = self._locate(state)
        options, moves = self._tree.sets[number].actions, self._tree.moves(number)
        loss = self._solution.regrets[moves][options.index(str(action))]
        best = as_action(options[self._solution.policy[moves].argmax()])
        return Score.from_loss(loss, stake=0, best=best, discount=weight)

    def best_value(self, state: Position) -> float | None:
        if len(self._tree.links):
            return None
        number, _ = self._locate(state)
        return float(self._action_values[self._tree.moves(number)].max())

    @cached_property
    def _action_values(self) -> Floats:
        return action_values(self._tree, self._solution.policy)

    def random_loss(self) -> float:
        return self._random_loss

    def worst_loss(self) -> float:
        return self._worst_loss

    @cached_property
    def _random_loss(self) -> float:
        tree = self._tree
        own = tree.player_of_move == self._player
        return self._loss_of(np.where(own, tree.uniform_policy(), self._solution.policy))

    @cached_property
    def _worst_loss(self) -> float:
        perverse = replace(self._tree, payoffs=-self._tree.payoffs)
        try:
            return self._loss_of(best_response(perverse, self._solution.policy, self._player))
        except InputError:  # The worst play goes on losing for ever.
            return 0.0

    def _loss_of(self, policy: Policy) -> float:
        best = self._solution.values[self._player]
        earned = expected_payoffs(self._tree, policy)[self._player]
        return float(shortfall(earned, best, self._tree.scale[self._player]))


def regrets_in(
    benchmark: Benchmark, play: TreePlay | SymmetricPlay, player: int, basis: Basis
) -> Regrets:
    def locate(position: Position) -> tuple[int, float]:
        return play.due(position)[player][0], position.weight

    own = player if benchmark.is_whole else 0
    return Regrets(basis, benchmark.tree, benchmark.solution, own, locate)


class Unrolled:
    """The game of one player against scripts that recall earlier stages.

    Each history is a node of its own, and the scripts' moves are draws.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        play: TreePlay,
        player: int,
        view: Callable[[Position, str], View],
    ) -> None:
        self._benchmark, self._play, self._player, self._view = benchmark, play, player, view
        self._builder = TreeBuilder(("you",))
        self._numbers: dict[Hashable, int] = {}
        self._samples = 0

    def regrets(self) -> Regrets:
        benchmark = self._benchmark
        if benchmark.form.recurs or not all(p.is_quick for p in benchmark.known.values()):
            raise OutOfReachError
        pending = [Position.first(len(self._play.tree.players))]
        while pending:
            if len(self._builder) + NODES_A_SAMPLE * self._samples > MAX_UNROLLED_NODES:
                raise OutOfReachError
            pending += reversed(self._added(pending.pop()))
        tree = self._builder.build()
        try:
            solution = solve(tree)
        except InputError:
            raise OutOfReachError from None
        basis: Basis = "best-found" if self._samples else "best-response"
        return Regrets(basis, tree, solution, 0, self._locate)

    def _added(self, position: Position) -> list[Position]:
        """Add the node of `position`, and give those that follow it."""
        play, tree = self._play, self._play.tree
        if position.is_over:
            self._builder.ending([position.earned[self._player]])
            return []
        if (draw := tree.draw_at[position.node]) != NONE:
            self._builder.chance(tree.draws[draw])
            return [play.down(position, n) for n in range(len(tree.draws[draw].outcomes))]
        if (number := int(tree.set_at[position.node])) == NONE:
            return [play.onward(position)]
        found = tree.sets[number]
        if found.player == self._player:
            self._numbers.setdefault(self._knowledge(position), len(self._numbers))
            self._builder.decision(found._replace(player=0), self._knowledge(position))
            shares = np.ones(len(found.actions))
        else:
            shares = self._shares(position, number)
            self._builder.chance(Draw(("",) * np.count_nonzero(shares), tuple(shares[shares > 0])))
        return [play.moved(position, {found.player: n}) for n in np.flatnonzero(shares).tolist()]

    def _shares(self, position: Position, number: int) -> Floats:
        tree = self._play.tree
        name, options = tree.players[tree.sets[number].player], tree.sets[number].actions
        if (policy := self._benchmark.known.get(name)) is None or policy.error == 1:
            return np.full(len(options), 1 / len(options))
        if policy.script is None:
            meant = self._benchmark.reference_of(name).solution.policy[tree.moves(number)]
        else:
            lottery = policy.script(self._view(position, name))
            self._samples += isinstance(lottery, Sampled)
            meant = shares_of(lottery, options)
        return (1 - policy.error) * meant + policy.error / len(options)

    def _knowledge(self, position: Position) -> Hashable:
        number, _ = self._play.due(position)[self._player]
        return position.sets_met[self._player], position.earlier[self._player], number

    def _locate(self, position: Position) -> tuple[int, float]:
        if self._knowledge(position) not in self._numbers:
            raise OutOfReachError  # A script has made a move that no sample had shown.
        return self._numbers[self._knowledge(position)], 1.0
