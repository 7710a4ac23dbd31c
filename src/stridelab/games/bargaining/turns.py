"""The rules of play that the games of alternating offers share.

A move is valued by what it brings if both sides play the equilibrium afterwards.
"""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from stridelab.core.beliefs import Prior
from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.records import Result
from stridelab.core.spaces import Action
from stridelab.distributions import Money
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.alternating.solver import TurnTerms, equilibrium_offers
from stridelab.games.bargaining.history import (
    BREAKDOWN,
    QUIT,
    Entry,
    History,
    offer_on_table,
    response_in,
    round_of,
    rounds_played,
)
from stridelab.games.bargaining.response import RespondingRules

LONGEST_TALKS = 20_000
"""The competitions of negotiating programs last up to 10,000 offers a side."""
_NO_DEADLINE = ("none", "null", "inf", "infinite", "unlimited")


class TakingTurns(RespondingRules):
    """A game of alternating offers, whose equilibrium no history changes."""

    @property
    @abstractmethod
    def terms(self) -> TurnTerms[Any]: ...

    @cached_property
    def path(self) -> tuple[Any, ...]:
        return equilibrium_offers(self.terms)

    def best_offer(self, state: History) -> Action:
        if not self.path:
            return QUIT
        number = round_of(state)
        side = self.terms.proposer(number)
        offer: Action = self.terms.held(side, self._offer_in(number), number, self.walk_away(side))
        return offer

    def offer_value(self, state: History, offer: Any) -> float:
        terms, number = self.terms, round_of(state)
        proposer, responder = terms.proposer(number), terms.responder(number)
        # The proposer is scored on what it knows, which is nothing of the responder's limit.
        waiting = terms.waiting_utility(responder, number, self._offer_in)
        response = terms.response(responder, offer, number, waiting, walk_away=None)
        if response == "accept":
            return self.gain(proposer, offer, number)
        if response == QUIT:
            return terms.outside_option(proposer)
        return terms.waiting_utility(proposer, number, self._offer_in, self.walk_away(proposer))

    def waiting_value(self, state: History) -> float:
        number = round_of(state)
        side = self.terms.responder(number)
        return self.terms.waiting_utility(side, number, self._offer_in, self.walk_away(side))

    def reference_move(self, state: History) -> Action:
        if (offer := offer_on_table(state)) is None:
            return self.best_offer(state)
        side, number = self.terms.responder(round_of(state)), round_of(state)
        waiting = self.waiting_value(state)
        return self.terms.response(side, offer, number, waiting, self.walk_away(side))

    def equilibrium_payoff(self, side: str) -> float:
        return self.gain(side, self.path[0], 1) if self.path else self.terms.outside_option(side)

    def outcome(self) -> dict[str, Any]:
        """The fields that the solutions of these games have in common."""
        return {
            "proposers": tuple(map(self.terms.proposer, range(1, len(self.path) + 1))),
            "buyer_utility": self.equilibrium_payoff("buyer"),
            "seller_utility": self.equilibrium_payoff("seller"),
            "limits_left_out": self.has_limits,
        }

    def _offer_in(self, round_number: int) -> Any:
        return self.path[(round_number - 1) % len(self.path)]


def _deadline(rounds: Any) -> Any:
    return None if str(rounds).strip().lower() in _NO_DEADLINE else rounds


Gain: TypeAlias = Annotated[Money, Field(ge=0)]
Deadline: TypeAlias = Annotated[
    Annotated[int, Field(ge=1, le=LONGEST_TALKS)] | None, BeforeValidator(_deadline)
]


class Talks(TakingTurns):
    """Alternating offers in which a side may quit, and may have secrets.

    These are the rules of `negotiation` and `negotiation-multi`. Where a secret leaves no known
    equilibrium, the reference plays as `adaptive` does.
    """

    def knows_the_model(self, seat: str) -> bool:
        return self.is_scored

    def advance(self, state: History, moves: Mapping[str, Move], chance: Chance) -> History:
        after, risk = super().advance(state, moves, chance), self.terms.breakdown_risk
        at_risk = risk and after[-1].action == "reject" and self.movers(after)
        if at_risk and chance.stream("breakdown", len(state)).random() < risk:
            return (*after, Move(action=BREAKDOWN))
        return after

    def recall_move(self, state: History, entry: Entry) -> History:
        """A side that offers twice running has revised its offer, which takes no round."""
        last_round, seat = rounds_played(state), (entry.seat or "").strip().lower()
        again = last_round and seat == self.terms.proposer(last_round) and self.movers(state)
        if again and response_in(entry.action) is None:
            state = state[: 2 * (last_round - 1)]
        return super().recall_move(state, entry)

    def reference_move(self, state: History) -> Action:
        if self.is_scored:
            return super().reference_move(state)
        view = self.view(state, self.movers(state)[0])
        return BargainingBeliefs(view, Prior(Chance(0))).best_response().action

    def reference_recalls(self, side: str) -> bool:
        return not self.is_scored

    def result(self, state: History) -> Result:
        result = super().result(state)
        measures = {
            side: own | {"informed_payoff": self.equilibrium_payoff(side)}
            for side, own in result.seat_measures.items()
        }
        return result.model_copy(update={"seat_measures": measures})
