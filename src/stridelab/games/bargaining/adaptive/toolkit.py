"""The steps of `adaptive` as operations, for the games that have no equilibrium to follow."""

from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit
from stridelab.games.bargaining.adaptive.beliefs import Outlook, planned_at
from stridelab.games.bargaining.adaptive.planning import Plan, response_to
from stridelab.games.bargaining.view import BargainerMemory, BargainerView, as_json


class Evidence(BargainerMemory[BargainerView]):
    """What the moves show of the other side."""

    def __init__(self, view: BargainerView) -> None:
        super().__init__(view)
        self.updated: tuple[int, Outlook] | None = None
        """The step at which the beliefs were last updated, and the result."""
        self.waiting: tuple[int, Plan] | None = None
        """The step at which waiting was last valued, and the plan behind that value."""

    def ranges(self) -> dict[str, range]:
        return {}

    @property
    def outlook(self) -> Outlook:
        if self.updated is None or self.updated[0] != self.view.step:
            raise OperationError("the beliefs lack the latest moves; call update_beliefs first")
        return self.updated[1]


class UpdateBeliefs(Operation[Evidence]):
    """Work out the other side's limit, patience and way of conceding from the moves so far."""

    def run(self, memory: Evidence) -> None:
        memory.updated = (memory.view.step, Outlook(planned_at(memory.view)))


class BestOffer(Operation[Evidence]):
    """The offer that does best under these beliefs, or "quit" if none is worth making."""

    def run(self, memory: Evidence) -> JsonValue:
        if memory.view.offer is not None:
            raise OperationError("an offer is on the table; call waiting_utility and respond")
        return as_json(memory.outlook.offers(memory.view)[0])


class WaitingUtility(Operation[Evidence]):
    """What you can expect under these beliefs by rejecting the offer on the table."""

    def run(self, memory: Evidence) -> float:
        view, outlook = memory.view, memory.outlook
        if view.offer is None:
            raise OperationError("no offer is on the table; call best_offer")
        memory.waiting = (view.step, outlook.after_rejection(view))
        return memory.waiting[1].value


class Respond(Operation[Evidence]):
    """Gives "accept", "reject" or "quit", if rejecting is worth that utility. It never accepts
    less than your limit or your outside option."""

    utility: float

    def run(self, memory: Evidence) -> str:
        if memory.waiting is None or memory.waiting[0] != memory.view.step:
            raise OperationError("call waiting_utility first")
        return response_to(memory.view, replace(memory.waiting[1], value=self.utility))


ALGORITHM = """\
# Learn the other side from its moves, and then do what is best against it.
update_beliefs()
if offer is None:
    answer(best_offer())
answer(respond(utility=waiting_utility()))
"""


@cache
def adaptive_toolkit(view_type: type[BargainerView], **example: Any) -> Toolkit:
    """`example` has the parameters of the instance that is demonstrated."""
    return Toolkit(
        view_type=view_type,
        memory=Evidence,
        operations=(UpdateBeliefs, BestOffer, WaitingUtility, Respond),
        algorithm=ALGORITHM,
        examples=(Example(example),),
    )
