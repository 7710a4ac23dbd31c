"""A small procurement service with an agent inside. docs/agents.md explains it."""

from dataclasses import dataclass

import stridelab as sl


@dataclass(frozen=True)
class Negotiation:
    """The service's own record of one purchase. stridelab keeps no state of its own."""

    worth_to_us: float
    suppliers_cost: float
    moves: tuple[float | str, ...] = ()
    """Offers and responses so far. The supplier opens."""


@dataclass(frozen=True)
class Advice:
    action: float | str | None
    """A price to offer, `accept` or `reject`; None if a person has to decide."""
    reasoning: str


class Purchasing:
    def __init__(self, agent: sl.Agent) -> None:
        self._agent = agent

    async def advise(self, negotiation: Negotiation) -> Advice:
        game = sl.game(
            "bargaining",
            rounds=4,
            first_proposer="seller",
            buyer_value=negotiation.worth_to_us,
            seller_cost=negotiation.suppliers_cost,
            buyer_discount=0.95,
            seller_discount=0.9,
        )
        view = game.view(seat="buyer", history=negotiation.moves)
        try:
            decision = await self._agent.adecide(view, timeout=120)
        except (sl.DecisionError, sl.ProviderError) as failure:
            return Advice(None, f"Passed to a person: {failure}")
        return Advice(decision.action, decision.reasoning)
