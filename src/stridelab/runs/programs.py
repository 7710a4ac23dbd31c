"""Makes the moves of seats that ask no model, outside a run: in playouts and in episodes."""

from contextlib import suppress
from typing import Any, Protocol, runtime_checkable

from stridelab.agents.base.design import Design
from stridelab.agents.model_free.reference import Noisy, Reference
from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.records import Seat
from stridelab.core.spaces import Action
from stridelab.core.stepper import Stepper, settled
from stridelab.core.toolkit import OperationError
from stridelab.core.view import TALK, View
from stridelab.errors import DecisionError
from stridelab.runs.blocking import finish_at_once, wait_for
from stridelab.runs.opponents import started
from stridelab.runs.scoring import Scorer
from stridelab.runs.trial import checked_decision


@runtime_checkable
class NamesReferenceMoves(Protocol):
    def reference_answer(self, state: Any, seat: str) -> object:
        """The option or the mix that `reference` gives here. None if the game has no solution."""


@runtime_checkable
class PlansItsMove(Protocol):
    def planned_move(self) -> Action:
        """What the toolkit's algorithm answers with this working memory."""


class Programs:
    """The agents of one trial. They move as they would in a run, under the same `chance`."""

    def __init__(self, scorer: Scorer, stepper: Stepper[Any]) -> None:
        self._scorer, self._stepper = scorer, stepper
        self._agents: dict[tuple[str, str], Design] = {}

    async def move(self, role: str, seat: Seat, chance: Chance) -> Move:
        agent = self._agent(role, seat, chance)
        return self._known_move(agent) or await self._decided_move(agent)

    def move_now(self, role: str, seat: Seat, chance: Chance) -> Move:
        agent = self._agent(role, seat, chance)
        if agent.is_scripted:
            return finish_at_once(lambda: self._decided_move(agent))
        return self._known_move(agent) or wait_for(self._decided_move(agent))

    def _agent(self, role: str, seat: Seat, chance: Chance) -> Design:
        if (role, seat.agent) not in self._agents:
            learned = self._scorer.learned.get(role)
            self._agents[role, seat.agent] = started(role, seat, chance, learned)
        return self._agents[role, seat.agent]

    def _known_move(self, agent: Design) -> Move | None:
        """The move of `reference` or `noisy`, without the cost of their sandbox."""
        role = agent.context.role
        if not isinstance(agent, Reference) or type(agent) not in (Reference, Noisy):
            return None
        view = self._stepper.view(role)
        if (answer := self._best(role)) is None and (answer := _planned(agent, view)) is None:
            return None
        slip = agent.slip(view) if isinstance(agent, Noisy) else None
        action: Action = settled(view, answer, agent.context.chance)[0] if slip is None else slip
        return Move(action=action)

    def _best(self, role: str) -> object:
        instance, state = self._scorer.instance, self._stepper.state
        if isinstance(instance, NamesReferenceMoves):
            return instance.reference_answer(state, role)
        return instance.score(state, role, instance.default_action(state, role)).best

    async def _decided_move(self, agent: Design) -> Move:
        role = agent.context.role
        with suppress(DecisionError):
            decision = await checked_decision(agent, self._stepper.view(role))
            return Move(action=decision.action, message=decision.message)
        return Move(action=self._scorer.instance.default_action(self._stepper.state, role))


def _planned(agent: Reference, view: View) -> Action | None:
    if view.kind != TALK and isinstance(memory := agent.workspace_at(view).memory, PlansItsMove):
        with suppress(OperationError):
            return memory.planned_move()
    return None
