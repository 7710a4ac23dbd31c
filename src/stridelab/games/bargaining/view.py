"""What every bargainer knows of the play so far: in words, as numbers and as a program's memory."""

import math
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np
from pydantic import JsonValue

from stridelab.core.presentation import NumericActions, numbers_in
from stridelab.core.spaces import Action
from stridelab.core.toolkit import WorkingMemory
from stridelab.core.view import View
from stridelab.distributions import Floats
from stridelab.games.bargaining.history import BREAKDOWN, QUIT, History, quoted
from stridelab.games.bargaining.terms import PriceTerms, Terms, gain_at
from stridelab.text.display import format_action

ROUNDS_TOLD = 100
MESSAGES_TOLD = 12


class BargainerView(View):
    terms: Terms[Any]
    round: int
    offer: float | tuple[float, ...] | str | None
    """What is on the table, if anything."""
    history: History
    walk_away: float | None = None
    """This seat's private limit."""

    def gain(self, offer: Any) -> float:
        """What a deal at `offer` gives this seat, in the money of this round."""
        return self.terms.utility(self.seat, offer, self.round)

    def payoff(self, offer: Any) -> float:
        """What a deal at `offer` in this round pays this seat, after the cost of the delay."""
        return self.terms.payoff(self.seat, self.gain(offer), self.round)

    def frontier(self, round_number: int) -> tuple[Floats, Floats]:
        """Rising claims of this seat, and what each gives it in that round; linear in between."""
        claims = np.array([-100.0, 100.0])
        nothing_claimed = self.gain(self._price_terms.price_of_claim(self.seat, 0))
        return claims, nothing_claimed + claims * self._price_terms.surplus

    def least_gain(self, round_number: int) -> float:
        """The least that a deal must give, to be within the limit and beat the outside option."""
        limit = 0.0 if self.walk_away is None else self.gain(self.walk_away)
        return max(limit, self.terms.outside_option(self.seat))

    def is_worthwhile(self, offer: Any) -> bool:
        """Whether a deal at `offer` in this round gives this seat its `least_gain`."""
        slack = self.terms.slack(self.seat, self.round)
        return self.gain(offer) >= self.least_gain(self.round) - slack

    def describe_claim(self, claim: float) -> str:
        """The offer that makes this claim, roughly."""
        return self.describe_amount(self._price_terms.price_of_claim(self.seat, claim))

    def describe_amount(self, amount: float) -> str:
        """An estimate in money, to about a thousandth of what is at stake."""
        decimals = 2 - math.floor(math.log10(self.terms.span(self.seat, self.round)))
        return f"{round(amount, decimals):z,.{max(decimals, 0)}f}"

    @property
    def _price_terms(self) -> PriceTerms:
        assert isinstance(self.terms, PriceTerms), "a view of packages has its own wording"
        return self.terms

    def may_accept(self, offer: Any) -> bool:
        return self.terms.allows(self.seat, offer, self.round, self.walk_away)

    def describe_deadline(self) -> str:
        rounds = f"There are at most {self.terms.rounds} rounds"
        return rounds if self.terms.has_deadline else "There is no deadline"

    def describe_breakdown(self) -> str:
        """The risk, if any, after a space."""
        risk = self.terms.breakdown_risk
        return f" After each rejection the talks break down with chance {risk:.10g}." * bool(risk)

    def describe_round_cost(self, side: str) -> str:
        """The cost, if any, after a space."""
        cost = self.terms.round_cost(side)
        return f" Each round after the first costs it {cost:.10g}." * bool(cost)

    def describe_limits(self) -> str:
        """The tick and this seat's walk-away limit, if any, each after a space."""
        tick = self.terms.tick
        steps = "" if tick is None else f" Every offer is in whole steps of {tick:.10g}."
        return steps + self.describe_walk_away()

    def describe_walk_away(self) -> str:
        if self.walk_away is None:
            return ""
        beyond = "above" if self.seat == "buyer" else "below"
        return (
            f" You cannot offer or accept a price {beyond} {self.walk_away:.10g}. The other side "
            "does not know of this limit; keep it to yourself."
        )

    def describe_situation(self) -> str:
        return self.describe_rounds(max(1, self.round - ROUNDS_TOLD))

    def describe_rounds(self, first: int) -> str:
        """The moves from round `first` on, a line a round."""
        starts = range(2 * (first - 1), len(self.history), 2)
        return "\n".join(
            " ".join(map(self._describe_move, range(start, min(start + 2, len(self.history)))))
            for start in starts
        )

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        none = np.zeros(self.numeric_actions().amounts)
        limit = {} if self.walk_away is None else {"walk_away": self.walk_away}
        return {
            **numbers_in(self.terms),
            **limit,
            "round": self.round,
            "responding": self.kind == "response",
            "offer": none if self.offer is None else self.offer,
            "previous_offer": self.history[2 * (self.round - 2)].action if self.round > 1 else none,
        }

    def numeric_actions(self) -> NumericActions:
        options = ("accept", "reject", QUIT) if self.terms.may_quit else ()
        return NumericActions(options, amounts=int(np.size(self.terms.ideal(self.seat))))

    def _describe_move(self, index: int) -> str:
        move, number = self.history[index], index // 2 + 1
        side = self.terms.responder(number) if index % 2 else self.terms.proposer(number)
        if move.action == BREAKDOWN:
            text = "The talks broke down."
        elif move.action == QUIT:
            text = f"The {side} quit."
        elif index % 2:
            text = f"The {side} {move.action}ed."
        else:
            text = f"Round {number}: the {side} offered {format_action(move.action)}."
        if not move.message or index < len(self.history) - MESSAGES_TOLD:
            return text
        speaker = "You said" if side == self.seat else f"The {side}'s words, which bind nobody"
        return f"{text} {speaker}: {quoted(move.message)}"

    def question(self) -> str:
        terms = self.terms
        deadline = f" of {terms.rounds}" * terms.has_deadline
        if self.kind == "offer":
            choice = f"what {terms.offer_noun} do you offer"
        else:
            choice = (
                "do you accept, reject" if terms.may_quit else "do you accept or reject the offer"
            )
        or_quit = ", or do you quit" * terms.may_quit
        return f"It is round {self.round}{deadline}. As the {self.seat}, {choice}{or_quit}?"

    def greedy_action(self) -> Action:
        if self.offer is None:
            ideal: Action = self.terms.ideal(self.seat)
            return ideal
        pays = self.gain(self.offer) >= self.terms.outside_option(self.seat)
        return "accept" if pays and self.may_accept(self.offer) else "reject"


class ValuationView(BargainerView):
    """The view in a game over a price whose terms may leave out this seat's valuation."""

    offer: float | None
    valuation: float
    """This seat's own value or cost."""

    def gain(self, offer: Any) -> float:
        return gain_at(self.seat, float(offer), self.valuation)

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        return super().features(drawn) | {"valuation": self.valuation}


ViewT = TypeVar("ViewT", bound=BargainerView)


class BargainerMemory(WorkingMemory[ViewT]):
    def variables(self) -> dict[str, JsonValue]:
        view, terms = self.view, self.view.terms
        rounds = terms.rounds if terms.has_deadline else None
        tick = {} if terms.tick is None else {"tick": terms.tick}
        return {"rounds": rounds, "this_round": view.round, "offer": as_json(view.offer), **tick}

    def situation(self) -> str:
        """The latest move, if words came with it. The variables and operations hold the rest."""
        history = self.view.history
        spoken = history and history[-1].message
        return self.view.describe_rounds((len(history) + 1) // 2) if spoken else ""

    def ranges(self) -> Mapping[str, range]:
        return {"round": range(1, self.view.terms.rounds + 1)}

    def call_limit(self) -> int:
        return 1000 + 10 * self.view.terms.rounds


def as_json(action: Action | None) -> JsonValue:
    """An action as programs see it, where a package is a list."""
    return [*action] if isinstance(action, tuple) else action
