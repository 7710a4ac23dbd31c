"""A strategy of the Axelrod library as an agent."""

import asyncio
from functools import cache
from typing import Any

from stridelab.agents.base.design import Design, Options
from stridelab.core.decision import Decision
from stridelab.core.game import Game
from stridelab.core.policies import Lottery, OutOfReachError, Policy, unforeseeable
from stridelab.core.view import View
from stridelab.errors import InputError, needs_extra, unknown_name
from stridelab.games import GAMES
from stridelab.games.extensive.histories import histories_between
from stridelab.games.extensive.view import ExtensiveView

GAME = "repeated-prisoners-dilemma"
MAX_ROUNDS_FORESEEN = 12
"""Scoring asks a strategy for its move after every history, and each round doubles those."""
_CHOICES = {"C": "cooperate", "D": "defect"}


class AxelrodOptions(Options):
    strategy: str = "TitForTat"
    """The name of a class in `axelrod.strategies`, such as Gradual or EvolvedFSM16."""


class AxelrodStrategy(Design):
    """In the repeated prisoner's dilemma, plays a strategy of the Axelrod library."""

    name = "axelrod"
    uses_model = False
    options: AxelrodOptions
    _match: "_Match | None" = None

    @classmethod
    def check(cls, options: AxelrodOptions, view: View) -> None:
        if view.game != GAME:
            raise InputError(f"axelrod plays {GAME}, and cannot play {view.game}")
        if options.strategy not in _strategies():
            raise InputError(unknown_name("strategy", options.strategy, _strategies()))

    def known_policy(self) -> Policy:
        name = self.options.strategy
        if not _is_foreseeable(name):
            return Policy(self.name, script=unforeseeable, is_quick=False)

        def script(view: View) -> Lottery:
            assert isinstance(view, ExtensiveView)
            rounds = view.source.parameters.get("rounds")
            if isinstance(rounds, int) and rounds > MAX_ROUNDS_FORESEEN:
                raise OutOfReachError
            return {_Match(name, view, seed=0).choice(view): 1.0}

        return Policy(self.name, script=script)

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, ExtensiveView)
        if self._match is None:
            seed = int(self.context.chance.stream("axelrod", view.seat).integers(2**32))
            self._match = _Match(self.options.strategy, view, seed)
        return Decision(action=await asyncio.to_thread(self._match.choice, view), source="program")


class _Match:
    """A strategy, and a stand-in that holds the other seat's history for it to read."""

    def __init__(self, strategy: str, view: ExtensiveView, seed: int) -> None:
        import axelrod

        rules = Game(GAMES.find(GAME), view.source.parameters).sample.model_dump(by_alias=True)
        payoffs = axelrod.Game(*map(rules.get, ("reward", "sucker", "temptation", "punishment")))
        self._actions = {word: axelrod.Action[letter] for letter, word in _CHOICES.items()}
        self._own, self._other = _strategies()[strategy](), axelrod.Player()
        for player in (self._own, self._other):
            player.set_match_attributes(length=rules["rounds"], game=payoffs)
        self._own.set_seed(seed)
        self._is_new = True

    def choice(self, view: ExtensiveView) -> str:
        *missed, present = _states_so_far(view) if self._is_new else [view.state]
        self._is_new = False
        # Many strategies keep a state of their own, so they are also asked in the rounds missed.
        for state in missed:
            self._choice_in(state, view.seat)
        return self._choice_in(present, view.seat)

    def _choice_in(self, state: Any, seat: str) -> str:
        if last := {player: self._actions[word] for player, word in state["last"].items()}:
            own, (other,) = last.pop(seat), last.values()
            self._own.update_history(own, other)
            self._other.update_history(other, own)
        return _CHOICES[self._own.strategy(self._other).name]


def _states_so_far(view: ExtensiveView) -> list[Any]:
    """The state of each round up to that of `view`."""
    form = view.source.form()
    histories = histories_between(None, view)
    if len(histories) != 1:
        raise InputError("axelrod needs every earlier round, and this view no longer shows them")
    stages = form.tree.next_stage[list(histories.pop())].tolist()
    return [form.states[stage] for stage in stages] or [view.state]


@cache
def _is_foreseeable(strategy: str) -> bool:
    """Whether the library says that it draws no lots and is quick."""
    player = _strategies()[strategy]()
    import axelrod

    return not any(axelrod.Classifiers[trait](player) for trait in ("stochastic", "long_run_time"))


@cache
def _strategies() -> dict[str, Any]:
    with needs_extra("axelrod"):
        import axelrod

    return {strategy.__name__: strategy for strategy in axelrod.strategies}
