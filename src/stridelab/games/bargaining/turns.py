"""What the games of alternating offers under complete information share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridelab.core.decision import TOLERANCE
from stridelab.core.multiples import round_down, round_up
from stridelab.core.spaces import Action
from stridelab.core.toolkit import Operation, OperationError
from stridelab.games.bargaining.history import History, round_of
from stridelab.games.bargaining.memory import NegotiationMemory
from stridelab.games.bargaining.rules import ScoredBargaining
from stridelab.games.bargaining.terms import OfferT, PriceTerms, Side, Terms, gain_at, opposite
from stridelab.games.bargaining.view import NegotiationView


class TurnTerms(Terms[OfferT]):
    """Terms under which the sides take turns and know each other's utilities."""

    first_proposer: Side

    def proposer(self, round_number: int) -> Side:
        return self.first_proposer if round_number % 2 else opposite(self.first_proposer)

    @abstractmethod
    def utility(self, side: str, offer: OfferT, round_number: int) -> float:
        """What a deal gives `side`, in the money of its round."""

    @abstractmethod
    def offer_giving(self, utility: float, round_number: int) -> OfferT:
        """The proposer's best offer among those that give the responder `utility` or more."""

    def waiting_utility(
        self,
        side: str,
        round_number: int,
        offer_in: Callable[[int], OfferT],
        walk_away: float | None = None,
    ) -> float:
        """What `side` gets if this round brings no deal: the next offer that it may agree to."""
        for later in range(round_number + 1, self.rounds + 1):
            if self.allows(side, offer := offer_in(later), later, walk_away):
                delay = self.discount(side) ** (later - round_number)
                return delay * self.utility(side, offer, later)
        return 0.0

    def backward_induction(self) -> tuple[OfferT, ...]:
        """Each round's equilibrium offer, which leaves its responder what waiting is worth."""
        offers: dict[int, OfferT] = {}
        for number in range(self.rounds, 0, -1):
            responder = self.responder(number)
            waiting = self.waiting_utility(responder, number, offers.__getitem__)
            offers[number] = self.offer_giving(max(waiting, self.outside_option(responder)), number)
        return tuple(reversed(offers.values()))

    def equilibrium_offers(self) -> tuple[OfferT, ...]:
        return self.backward_induction()

    def equilibrium_claims(
        self, side: str, round_number: int, ranks: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        offers = _equilibrium_offers(self)
        offer = offers[(round_number - 1) % len(offers)]
        return np.full_like(ranks, self.claim(side, offer, round_number))


@lru_cache(maxsize=16)
def _equilibrium_offers(terms: TurnTerms[Any]) -> tuple[Any, ...]:
    return terms.equilibrium_offers()


class PriceTurnTerms(TurnTerms[float], PriceTerms):
    """Turns over one price, where the ends of its range are the two valuations."""

    def utility(self, side: str, offer: float, round_number: int) -> float:
        return gain_at(side, offer, self.extreme(opposite(side)))

    def offer_giving(self, utility: float, round_number: int) -> float:
        responder = self.responder(round_number)
        if self.tick is not None:
            # A responder accepts what falls short by no more than the tolerance.
            utility -= TOLERANCE * self.stake(responder, round_number)
        if responder == "buyer":
            return round_down(self.extreme("seller") - utility, self.tick)
        return round_up(self.extreme("buyer") + utility, self.tick)


class TakingTurns(ScoredBargaining):
    """Scoring against the subgame-perfect equilibrium, which no history changes."""

    @property
    @abstractmethod
    def terms(self) -> TurnTerms[Any]: ...

    @cached_property
    def path(self) -> tuple[Any, ...]:
        return _equilibrium_offers(self.terms)

    def gain(self, side: str, offer: Any, round_number: int) -> float:
        return self.terms.utility(side, offer, round_number)

    def best_offer(self, state: History) -> Action:
        number = round_of(state)
        side = self.terms.proposer(number)
        offer: Action = self.terms.held(side, self.path[number - 1], number, self.walk_away(side))
        return offer

    def offer_value(self, state: History, offer: Any) -> float:
        terms, number = self.terms, round_of(state)
        proposer, responder = terms.proposer(number), terms.responder(number)
        shortfall = self._waiting(responder, number, None) - self.gain(responder, offer, number)
        if shortfall <= TOLERANCE * terms.stake(responder, number):
            return self.gain(proposer, offer, number)
        return self._waiting(proposer, number, self.walk_away(proposer))

    def waiting_value(self, state: History) -> float:
        responder = self.terms.responder(round_of(state))
        return self._waiting(responder, round_of(state), self.walk_away(responder))

    def _waiting(self, side: str, number: int, walk_away: float | None) -> float:
        return self.terms.waiting_utility(side, number, lambda t: self.path[t - 1], walk_away)


class TurnView(NegotiationView):
    terms: TurnTerms[Any]

    def gain(self, offer: Any) -> float:
        return self.terms.utility(self.seat, offer, self.round)


class Offers(NegotiationMemory[TurnView]):
    """The offer of each round, found by backward induction."""

    noun = "offer"

    def __init__(self, view: TurnView) -> None:
        super().__init__(view)
        self.offers: dict[int, Any] = {}

    def describe(self) -> str:
        return f"{self.noun}s of {len(self.offers)} rounds" if self.offers else ""

    def stored(self, round_number: int) -> Any:
        if round_number not in self.offers:
            raise OperationError(
                f"round {round_number} has no {self.noun} yet; "
                f"call set_{self.noun} from the last round back"
            )
        return self.offers[round_number]

    def store(self, round_number: int, responder_utility: float) -> Any:
        self.offers[round_number] = self.view.terms.offer_giving(responder_utility, round_number)
        return self.offers[round_number]

    def to_make(self, round_number: int) -> Any:
        """The stored offer, kept within this seat's limit if this seat is to make it."""
        view, offer = self.view, self.stored(round_number)
        if view.terms.proposer(round_number) != view.seat:
            return offer
        return view.terms.held(view.seat, offer, round_number, view.walk_away)

    def response(self, offer: Any, utility: float) -> str:
        view = self.view
        slack = TOLERANCE * view.terms.stake(view.seat, view.round)
        worth_it = view.may_accept(offer) and view.gain(offer) >= utility - slack
        return "accept" if worth_it else "reject"


class WaitingUtility(Operation[Offers]):
    """What this round's responder gets by rejecting. It needs the next round's offer."""

    round: int

    def run(self, memory: Offers) -> float:
        view = memory.view
        responder = view.terms.responder(self.round)
        # Later offers are made in ignorance of this seat's limit: it bears on this response alone.
        walk_away = view.walk_away if (responder, self.round) == (view.seat, view.round) else None
        return view.terms.waiting_utility(responder, self.round, memory.stored, walk_away)
