"""The steps of `adaptive` as operations, so that a model can add what it reads in messages."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from stridelab.core.decision import Move
from stridelab.core.spaces import Vector
from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit
from stridelab.errors import DecisionError
from stridelab.games.bargaining.adaptive.planning import (
    Plan,
    after_rejection,
    best_plan,
    offer_for,
    response_to,
)
from stridelab.games.bargaining.adaptive.posterior import Posterior
from stridelab.games.bargaining.terms import PriceTerms
from stridelab.games.bargaining.view import BargainerMemory, BargainerView, as_json

Confidence: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
Statement: TypeAlias = Callable[[Posterior], NDArray[np.bool_]]
"""The particles of which something is true."""


class Evidence(BargainerMemory[BargainerView]):
    """The posterior from the moves, and what the model has concluded from messages."""

    def __init__(self, view: BargainerView) -> None:
        super().__init__(view)
        self.from_moves: Posterior | None = None
        self.conclusions: dict[str, tuple[Statement, float]] = {}
        self.waiting: tuple[int, Plan] | None = None
        """The step at which waiting was last valued, and the plan behind that value."""

    def situation(self) -> str:
        return self.view.describe_rounds(max(1, self.view.round - 2))

    def ranges(self) -> dict[str, range]:
        return {}

    def describe(self) -> str:
        return ", ".join(f"a belief about their {subject}" for subject in self.conclusions)

    def posterior(self) -> Posterior:
        if self.from_moves is None or self.from_moves.view.step != self.view.step:
            raise OperationError("the beliefs lack the latest moves; call update_beliefs first")
        posterior = self.from_moves
        for statement, confidence in self.conclusions.values():
            odds = np.where(statement(posterior), confidence, 1 - confidence)
            posterior = posterior.reweighted(odds)
        return posterior

    def claim_of_limit(self, limit: float) -> float:
        terms = self.view.terms
        return terms.claim(self.view.seat, limit, 1) if isinstance(terms, PriceTerms) else 1 - limit


class UpdateBeliefs(Operation[Evidence]):
    """Work out the other side's limit, patience and way of conceding from the moves so far."""

    def run(self, memory: Evidence) -> None:
        memory.from_moves = Posterior.at(memory.view)


class BelieveLimit(Operation[Evidence]):
    """Add that the worst price they would take is between low and high; for packages, the least
    share of their total. A confidence of 0.5 adds nothing, and 0.9 a lot."""

    low: float
    high: float
    confidence: Confidence

    def run(self, memory: Evidence) -> None:
        low, high = sorted(map(memory.claim_of_limit, (self.low, self.high)))

        def holds(posterior: Posterior) -> NDArray[np.bool_]:
            return (posterior.particles.limit >= low - 0.01) & (
                posterior.particles.limit <= high + 0.01
            )

        memory.conclusions["limit"] = (holds, self.confidence)


class BelieveHurry(Operation[Evidence]):
    """Add that they need a deal by that round."""

    by_round: int = Field(ge=1, le=1_000_000)
    confidence: Confidence

    def run(self, memory: Evidence) -> None:
        def holds(posterior: Posterior) -> NDArray[np.bool_]:
            return (
                posterior.particles.deadline <= self.by_round + 0.5
            ) & ~posterior.particles.rational

        memory.conclusions["hurry"] = (holds, self.confidence)


class BelieveFinal(Operation[Evidence]):
    """Add that their latest offer is their last word."""

    confidence: Confidence

    def run(self, memory: Evidence) -> None:
        def holds(posterior: Posterior) -> NDArray[np.bool_]:
            return posterior.particles.limit - posterior.stance.level < 0.05

        memory.conclusions["last word"] = (holds, self.confidence)


class AcceptanceChance(Operation[Evidence]):
    """The chance that they take this offer at your next turn."""

    offer: float | list[float]

    def run(self, memory: Evidence) -> float:
        view, terms = memory.view, memory.view.terms
        number = view.round + (view.offer is not None)
        if number > terms.rounds or terms.proposer(number) != view.seat:
            raise OperationError("you have no offer left to make")
        offer: Any = self.offer
        if isinstance(terms, PriceTerms) == isinstance(offer, list):
            raise OperationError(f"offer must look like {terms.ideal(view.seat)}")
        if isinstance(offer, list):
            try:
                offer = Vector(size=len(terms.ideal(view.seat)), low=0, high=1).check(offer)
            except DecisionError as error:
                raise OperationError(error.fault) from None
        return memory.posterior().acceptance_chance(number, terms.claim(view.seat, offer, number))


class BestOffer(Operation[Evidence]):
    """The offer that does best under these beliefs, or "quit" if none is worth making."""

    def run(self, memory: Evidence) -> JsonValue:
        view = memory.view
        if view.offer is not None:
            raise OperationError("an offer is on the table; call waiting_utility and respond")
        return as_json(offer_for(view, best_plan(memory.posterior(), view.round)))


class WaitingUtility(Operation[Evidence]):
    """What you can expect under these beliefs by rejecting the offer on the table."""

    def run(self, memory: Evidence) -> float:
        if memory.view.offer is None:
            raise OperationError("no offer is on the table; call best_offer")
        memory.waiting = (memory.view.step, after_rejection(memory.posterior()))
        return memory.waiting[1].value


class Respond(Operation[Evidence]):
    """Gives "accept", "reject" or "quit", if rejecting is worth that utility. It never accepts
    less than your limit or your outside option."""

    utility: float

    def run(self, memory: Evidence) -> str:
        if memory.waiting is None or memory.waiting[0] != memory.view.step:
            raise OperationError("call waiting_utility first")
        return response_to(memory.view, replace(memory.waiting[1], value=self.utility))


_DECIDE = """
if offer is None:
    answer(best_offer())
answer(respond(utility=waiting_utility()))
"""
ALGORITHM = "# No message tells anything, so the moves alone decide.\nupdate_beliefs()" + _DECIDE

_HURRY = "I must have this settled by the fourth round."
_HURRIED = (
    "# They are in a hurry, though they may be bluffing.\n"
    "update_beliefs()\nbelieve_hurry(by_round=4, confidence=0.8)" + _DECIDE
)
_LIMIT = "My budget would stretch to something between 700 and 760."
_LIMITED = (
    "# They let slip their limit, and have no reason to overstate it.\n"
    "update_beliefs()\nbelieve_limit(low=700, high=760, confidence=0.9)" + _DECIDE
)


def _examples(game: str) -> tuple[Example, ...]:
    """One with a hurry, one with a limit where the offers are prices, and one with no message."""
    talk = {"rounds": 8, "messages": True}
    if game == "bargaining-multi":
        hurried = Move(action=(0.1, 0, 0.3), message=_HURRY)
        return Example(talk, (hurried,), _HURRIED), Example({"rounds": 5, "issues": 2})
    if game == "bargaining-private":
        talk |= {"seller_cost": 410, "value_low": 450, "value_high": 930}
        return (
            Example(talk, (880, Move(action="reject", message=_HURRY)), _HURRIED),
            Example(talk, (905, Move(action="reject", message=_LIMIT)), _LIMITED),
            Example({"rounds": 5, "seller_cost": 12, "value_low": 12, "value_high": 47}),
        )
    buyer: dict[str, Any] = (
        {"value_belief": (450, 930)} if game == "negotiation" else {"buyer_value": 930}
    )
    talk |= {"seller_cost": 410, **buyer}
    return (
        Example(talk, (Move(action=455, message=_HURRY),), _HURRIED),
        Example(talk, (Move(action=520, message=_LIMIT), "reject"), _LIMITED),
        Example({"rounds": 5, "seller_cost": 12, "buyer_value": 47}),
    )


def adaptive_toolkit(view: BargainerView) -> Toolkit:
    return _toolkit(view.game, type(view))


@cache
def _toolkit(game: str, view_type: type[BargainerView]) -> Toolkit:
    operations = (UpdateBeliefs, BelieveLimit, BelieveHurry, BelieveFinal, AcceptanceChance)
    return Toolkit(
        view_type=view_type,
        memory=Evidence,
        operations=(*operations, BestOffer, WaitingUtility, Respond),
        algorithm=ALGORITHM,
        examples=_examples(game),
    )
