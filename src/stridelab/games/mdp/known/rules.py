"""The rules and scoring of `mdp`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.records import Result
from stridelab.core.spaces import Action, Nothing
from stridelab.core.values import validated
from stridelab.games.mdp.arrays import Numbers
from stridelab.games.mdp.known.toolkit import TOOLKIT
from stridelab.games.mdp.known.view import MdpView
from stridelab.games.mdp.parameters import SoloRules
from stridelab.games.mdp.process import Position
from stridelab.games.mdp.recall import Whereabouts, recall_position


@dataclass(frozen=True)
class Progress:
    position: Position
    earned: float = 0.0


class Mdp(SoloRules[Progress]):
    """One player seeks the most reward in a Markov decision process that it knows in full."""

    name = "mdp"
    view_types = (MdpView,)
    toolkits = (TOOLKIT,)

    def start(self, chance: Chance) -> Progress:
        return Progress(self.first_position(chance))

    def movers(self, state: Progress) -> tuple[str, ...]:
        return () if state.position.ended else self.seats

    def view(self, state: Progress, seat: str) -> MdpView:
        position = state.position
        return MdpView(
            game=self.name,
            seat=seat,
            kind="wait" if position.ended else "move",
            step=position.step,
            space=Nothing() if position.ended else self.process.space(position.state),
            process=self.process,
            rewards=Numbers(self.mean_rewards),
            state=self.process.state_names[position.state],
        )

    def advance(self, state: Progress, moves: Mapping[str, Move], chance: Chance) -> Progress:
        (move,) = moves.values()
        outcome, position = self.take(state.position, move.action, chance)
        reward = float(self.reward_of(outcome)) * self.discount**state.position.step
        return Progress(position, state.earned + reward)

    def default_action(self, state: Progress, seat: str) -> Action:
        return self.first_action(state.position)

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> Progress:
        """From the facts `step` and `state`, a history of moves, or both."""
        now = validated(Whereabouts, facts, what="fact")
        return Progress(recall_position(self.process, self.start_distribution, history, now))

    def score(self, state: Progress, seat: str, action: Action | None) -> Score:
        return self.optimum.score(state.position.step, state.position.state, action)

    def result(self, state: Progress) -> Result:
        value = float(self.start_distribution @ self.optimum.values[0])
        return Result(
            payoffs=dict.fromkeys(self.seats, state.earned), measures={"optimal_value": value}
        )

    def payoffs_so_far(self, state: Progress) -> Mapping[str, float]:
        return dict.fromkeys(self.seats, state.earned)
