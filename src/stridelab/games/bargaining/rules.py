"""What all the bargaining games share: rounds of an offer and a response, and their scoring.

Against a known policy, `response.py` scores a decision. Otherwise it is scored against the
equilibrium. A walk-away limit is its owner's secret, so that is the equilibrium of the game without
it. The owner is scored on the best that its limit allows against that.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

from pydantic import Field

from stridelab.core.chance import Chance
from stridelab.core.decision import TOLERANCE, Move, Score
from stridelab.core.history import replay_history
from stridelab.core.multiples import usual_tick
from stridelab.core.presentation import Audience, Scene
from stridelab.core.records import Bounds, Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Nothing, OneOf, Space
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.distributions import Distribution
from stridelab.errors import InputError, located
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.figures import ROUNDS_CHARTED, offers_against_equilibrium
from stridelab.games.bargaining.history import (
    QUIT,
    Entry,
    History,
    abandoned,
    agreed,
    deliverable,
    last_round,
    moves_in,
    number_in,
    offer_on_table,
    offers_in,
    response_in,
    round_of,
)
from stridelab.games.bargaining.terms import SIDES, VALUATION, Terms, gain_at, opposite
from stridelab.games.bargaining.view import BargainerView, ValuationView

PAPER_SLACK = 0.01
"""The STRIDE paper's tolerance, as a share of the range."""
MAX_ROUNDS = 1000

Rounds: TypeAlias = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Discount: TypeAlias = Annotated[Fraction, Drawn("0.5 to 0.99")]


def draw_discounts(chance: Chance, size: int) -> list[float]:
    discounts: list[float] = chance.stream("discounts").uniform(0.5, 0.99, size).round(2).tolist()
    return discounts


def round_drawn(amount: float, low: float, high: float) -> float:
    """A valuation drawn between `low` and `high`, as a figure short enough for a prompt."""
    return min(max(round(amount, 4 - math.floor(math.log10(high - low))), low), high)


@cache
def _with_ticks(toolkit: Toolkit, ticks: tuple[float, ...]) -> Toolkit:
    examples = tuple(
        replace(example, parameters={**example.parameters, "tick": tick})
        for example, tick in zip(toolkit.examples, ticks, strict=True)
    )
    return replace(toolkit, examples=examples)


class Agreement(Solution):
    """An equilibrium of the game without walk-away limits."""

    limits_left_out: bool = Field(False, exclude=True, repr=False)

    def caption(self, text: str) -> str:
        note = " Walk-away limits are private, and play no part in this equilibrium."
        return text + note * self.limits_left_out


class BargainingRules(Rules[History]):
    """Rounds of one offer and one response, until a deal or the deadline.

    An offer is a price, unless a game overrides `gain`, `greatest_surplus` and `read_offer`.
    """

    view_types: ClassVar[tuple[type[BargainerView]]]
    beliefs = BargainingBeliefs
    exhibits: ClassVar = staticmethod(offers_against_equilibrium)
    example_ticks: ClassVar[tuple[float, ...]] = (0.25, 5)
    """An instance with a tick is taught by the toolkit's examples with these ticks."""

    if TYPE_CHECKING:
        # Each game declares it itself, so that it follows the main parameters in listings.
        messages: bool

    @property
    @abstractmethod
    def terms(self) -> Terms[Any]: ...

    @property
    @abstractmethod
    def path(self) -> Sequence[Any]:
        """Each round's equilibrium offer. With no deadline, these offers repeat for ever."""

    @abstractmethod
    def best_offer(self, state: History) -> Action:
        """The proposer's best offer, or `QUIT` if no deal can pay both sides."""

    @abstractmethod
    def offer_value(self, state: History, offer: Any) -> float:
        """What the proposer can expect from `offer`, in the money of this round."""

    @abstractmethod
    def waiting_value(self, state: History) -> float:
        """What the responder can expect from rejecting, in the money of this round."""

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        buyer, seller = draw_discounts(chance, 2)
        return {"rounds": 3, "buyer_discount": buyer, "seller_discount": seller}

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        toolkit = super().toolkit_for(view)
        if toolkit and isinstance(view, BargainerView) and view.terms.tick is not None:
            return _with_ticks(toolkit, cls.example_ticks)
        return toolkit

    def terms_for(self, seat: str) -> Terms[Any]:
        """The terms as `seat` knows them."""
        return self.terms

    def valuation(self, side: str) -> float:
        """The buyer's value or the seller's cost."""
        return float(getattr(self, "buyer_value" if side == "buyer" else "seller_cost"))

    def belief_about(self, side: str) -> Distribution | None:
        """What the other side believes of that side's valuation, if it is private."""
        return None

    def gain(self, side: str, offer: Any, round_number: int) -> float:
        """What a deal gives `side`, in the money of its round."""
        return gain_at(side, float(offer), self.valuation(side))

    @property
    def greatest_surplus(self) -> float:
        """The most that the two sides can gain together."""
        from_a_deal = self.valuation("buyer") - self.valuation("seller")
        return max(from_a_deal, sum(map(self.terms.outside_option, SIDES)))

    def read_offer(self, value: object) -> Action:
        """An offer from a caller's record. People make offers outside the range, so it may be."""
        ends = [self.terms.ideal(side) for side in SIDES]
        price = number_in(value, *ends)
        if set(ends) == {0, 1} and abs(price) > 10:
            raise InputError(
                f"{price:.10g} is far outside the default range of 0 to 1; say what the good is "
                "worth to each side"
            )
        return price

    def is_package(self, record: Mapping[Any, object]) -> bool:
        """Whether a mapping in a caller's record is itself an offer."""
        return False

    def walk_away(self, side: str) -> float | None:
        """The private limit of `side`, in a game that has such a parameter."""
        return vars(self).get(f"{side}_walk_away")

    def secret_figure(self, side: str) -> float | None:
        """The number that is withheld from the messages of `side`."""
        return self.walk_away(side)

    @property
    def has_limits(self) -> bool:
        return any(self.walk_away(side) is not None for side in SIDES)

    @property
    def seats(self) -> tuple[str, ...]:
        return SIDES

    def suggested_parameters(self) -> Mapping[str, Any]:
        low, high = map(self.terms.ideal, SIDES)
        return {"tick": usual_tick(low, high)}

    def hidden_from(self, seat: str) -> frozenset[str]:
        other = opposite(seat)
        is_secret = {
            f"{other}_walk_away": self.walk_away(other) is not None,
            f"{other}_{VALUATION[other]}": self.belief_about(other) is not None,
        }
        return frozenset(name for name, secret in is_secret.items() if secret)

    def start(self, chance: Chance) -> History:
        return ()

    def movers(self, state: History) -> tuple[str, ...]:
        if len(state) == 2 * self.terms.rounds or agreed(state) or abandoned(state):
            return ()
        proposer = self.terms.proposer(round_of(state))
        return (opposite(proposer) if len(state) % 2 else proposer,)

    def view(self, state: History, seat: str) -> BargainerView:
        terms, offer, movers = self.terms_for(seat), offer_on_table(state), self.movers(state)
        number = round_of(state) if movers else last_round(state)
        kind = "wait" if seat not in movers else "offer" if offer is None else "response"
        space = self.space(state, seat) if seat in movers else Nothing()
        (view_type,) = self.view_types
        own = {"valuation": self.valuation(seat)} if issubclass(view_type, ValuationView) else {}
        view = view_type(
            game=self.name,
            seat=seat,
            kind=kind,
            step=len(state),
            space=space,
            takes_message=self.messages and seat in movers,
            terms=terms,
            round=number,
            offer=offer,
            history=(),
            walk_away=self.walk_away(seat),
            **own,
        )
        # Validating every move again at each turn would make long talks slow.
        return view.model_copy(update={"history": state})

    def scene(self, states: Sequence[History], seat: str, audience: Audience) -> Scene:
        return Scene(Path(__file__).with_name("scene.html"))

    def space(self, state: History, seat: str) -> Space:
        """The legal moves of a seat whose turn it is."""
        if offer_on_table(state) is None:
            return self.terms.offer_space(seat, round_of(state), self.walk_away(seat))
        return OneOf(options=self.responses(state, seat))

    def responses(self, state: History, seat: str) -> tuple[str, ...]:
        return self.responses_to(offer_on_table(state), seat, round_of(state))

    def responses_to(self, offer: Any, seat: str, round_number: int) -> tuple[str, ...]:
        refusals = ("reject", QUIT) if self.terms.may_quit else ("reject",)
        if self.terms.allows(seat, offer, round_number, self.walk_away(seat)):
            return ("accept", *refusals)
        return refusals

    def advance(self, state: History, moves: Mapping[str, Move], chance: Chance) -> History:
        ((seat, move),) = moves.items()
        return self._after(state, seat, move)

    def _after(self, state: History, seat: str, move: Move) -> History:
        if move.message is None:
            return (*state, move)
        secret = self.secret_figure(seat)
        # Withholding a figure that is already on the table would be what gave it away.
        if secret is not None and secret in offers_in((*state, move)):
            secret = None
        return (*state, Move(action=move.action, message=deliverable(move.message, secret)))

    def default_action(self, state: History, seat: str) -> Action:
        """Concede nothing: ask for everything, or reject."""
        return "reject" if len(state) % 2 else self.terms.ideal(seat)

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> History:
        """Read a record as people keep it. An offer that follows an offer implies a rejection."""
        state: History = replay_history(self, (), facts, None)
        if isinstance(history, str | Mapping) or not isinstance(history, Iterable):
            raise InputError("history must be a list of offers and responses")
        for index, record in enumerate(history):
            with located(f"history[{index}]"):
                for entry in moves_in(record, self.is_package):
                    state = self.recall_move(state, entry)
        return state

    def recall_move(self, state: History, entry: Entry) -> History:
        response = response_in(entry.action)
        action = response or self.read_offer(entry.action)
        if response == QUIT and not self.terms.may_quit:
            raise InputError("a side cannot quit in this game, but it can in `negotiation`")
        if response is None and offer_on_table(state) is not None:
            state = (*state, Move(action="reject"))
        if not (movers := self.movers(state)):
            raise InputError(f"the game was already over after round {last_round(state)}")
        if response not in (None, QUIT) and not len(state) % 2:
            raise InputError(f"there was no offer to {response}")
        if entry.seat is not None and entry.seat.strip().lower() not in movers:
            raise InputError(f"it was the turn of the {movers[0]}")
        if entry.round not in (None, round_of(state)):
            raise InputError(f"it was round {round_of(state)}, not {entry.round}")
        move = Move(action=action, message=entry.message)
        return self._after(state, movers[0], move)

    @property
    def is_scored(self) -> bool:
        """Whether the game has a known equilibrium, which `score` goes by."""
        return True

    def score(self, state: History, seat: str, action: Action | None) -> Score:
        if not self.is_scored:
            return Score()
        terms, number, offer = self.terms, round_of(state), offer_on_table(state)
        stake, span = terms.stake(seat, number), terms.span(seat, number)
        slack, discount = TOLERANCE * stake, terms.discount(seat) ** (number - 1)
        moves: Sequence[Action]
        if offer is None:
            moves = (self.best_offer(state), QUIT) if terms.may_quit else (self.best_offer(state),)
        else:
            moves = self.responses(state, seat)
        values: dict[object, float] = {move: self._value(state, seat, move) for move in moves}
        most = max(values.values())
        # Of equally good moves the first is taken, so a side that is indifferent agrees.
        best = next(move for move in moves if values[move] >= most - slack)
        both_offers = offer is None and QUIT not in (action, best)
        distance = terms.distance(action, best) if both_offers else math.inf
        if distance * span <= slack:
            action = best
        loss = most - (values[action] if action in values else self._value(state, seat, action))
        close = loss <= slack or distance <= PAPER_SLACK + TOLERANCE
        if action == "accept" and not terms.may_quit:
            # The paper has this rule for its own games, in which no side can quit.
            close = close or loss * discount <= PAPER_SLACK * span
        return Score.from_loss(loss, stake=stake, best=best, discount=discount, paper_optimal=close)

    def _value(self, state: History, seat: str, move: Action | None) -> float:
        """What `seat` can expect from `move`, in the money of this round."""
        if move == QUIT:
            return self.terms.outside_option(seat)
        if move == "accept":
            return self.gain(seat, offer_on_table(state), round_of(state))
        return self.waiting_value(state) if move == "reject" else self.offer_value(state, move)

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {"delay": (0, self.terms.rounds - 1), "efficiency": (0, 1), "surplus_share": (0, 1)}

    def result(self, state: History) -> Result:
        terms, number, offers = self.terms, last_round(state), offers_in(state)
        gains: dict[str, float] = {side: terms.outside_option(side) for side in SIDES}
        shares: dict[str, float | None] = dict.fromkeys(SIDES)
        if agreed(state):
            joint_gain = sum(self.gain(side, offers[-1], 1) for side in SIDES)
            for side in SIDES:
                gains[side] = self.gain(side, offers[-1], number)
                if joint_gain > 0:
                    shares[side] = self.gain(side, offers[-1], 1) / joint_gain
        payoffs = {side: terms.payoff(side, gain, number) for side, gain in gains.items()}
        possible = self.greatest_surplus
        path = islice(cycle(self.path), min(terms.rounds, ROUNDS_CHARTED))
        return Result(
            payoffs=payoffs,
            measures={
                "agreement": agreed(state),
                "delay": number - 1 if agreed(state) else None,
                "efficiency": sum(payoffs.values()) / possible if possible > 0 else None,
            },
            seat_measures={side: {"surplus_share": share} for side, share in shares.items()},
            details={
                "offers": [terms.position(offer) for offer in offers[:ROUNDS_CHARTED]],
                "equilibrium": [terms.position(offer) for offer in path],
            },
        )
