"""The protocol that all the bargaining games share: an offer, a response, and so on."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

from pydantic import Field

from stridelab.core.chance import Chance
from stridelab.core.decision import TOLERANCE, Move, Score
from stridelab.core.history import replay_history
from stridelab.core.multiples import usual_tick
from stridelab.core.presentation import Audience, Scene
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Nothing, OneOf, Space
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import InputError, located
from stridelab.figures.data import Figure
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.figures import ROUNDS_CHARTED, offers_against_equilibrium
from stridelab.games.bargaining.history import (
    QUIT,
    Entry,
    History,
    abandoned,
    agreed,
    last_round,
    moves_in,
    number_in,
    offer_on_table,
    offers_in,
    response_in,
    round_of,
)
from stridelab.games.bargaining.messages import deliverable
from stridelab.games.bargaining.terms import SIDES, Terms, opposite
from stridelab.games.bargaining.view import NegotiationView

PAPER_SLACK = 0.01
"""The STRIDE paper's tolerance, as a share of the range."""

Discount: TypeAlias = Annotated[float, Field(ge=0, le=1), Drawn("0.5 to 0.99")]


def draw_discounts(chance: Chance, size: int) -> list[float]:
    discounts: list[float] = chance.stream("discounts").uniform(0.5, 0.99, size).round(2).tolist()
    return discounts


class Agreement(Solution):
    """An equilibrium of the game without walk-away limits."""

    limits_left_out: bool = Field(False, exclude=True, repr=False)

    def caption(self, text: str) -> str:
        note = " Walk-away limits are private, and play no part in this equilibrium."
        return text + note * self.limits_left_out


class BargainingRules(Rules[History]):
    """Rounds of one offer and one response, until a deal or the deadline."""

    view_types: ClassVar[tuple[type[NegotiationView]]]
    beliefs = BargainingBeliefs

    if TYPE_CHECKING:
        # Each game declares these itself, so that they follow its main parameters in listings.
        buyer_walk_away: float | None
        seller_walk_away: float | None
        messages: bool

    @property
    @abstractmethod
    def terms(self) -> Terms[Any]: ...

    @property
    @abstractmethod
    def path(self) -> Sequence[Any]:
        """The equilibrium offer of each round, if those before it were rejected."""

    @property
    @abstractmethod
    def greatest_surplus(self) -> float:
        """The most that the two sides can gain together."""

    @abstractmethod
    def gain(self, side: str, offer: Any, round_number: int) -> float:
        """What a deal gives `side`, in the money of its round."""

    def private_facts(self, seat: str) -> dict[str, Any]:
        """The fields of the view that only `seat` gets."""
        return {"walk_away": self.walk_away(seat)}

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

    def walk_away(self, side: str) -> float | None:
        return self.buyer_walk_away if side == "buyer" else self.seller_walk_away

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
        return frozenset(() if self.walk_away(other) is None else (f"{other}_walk_away",))

    def start(self, chance: Chance) -> History:
        return ()

    def movers(self, state: History) -> tuple[str, ...]:
        if len(state) == 2 * self.terms.rounds or agreed(state) or abandoned(state):
            return ()
        proposer = self.terms.proposer(round_of(state))
        return (opposite(proposer) if len(state) % 2 else proposer,)

    def view(self, state: History, seat: str) -> NegotiationView:
        terms, offer, movers = self.terms, offer_on_table(state), self.movers(state)
        number = round_of(state) if movers else last_round(state)
        space: Space
        if seat not in movers:
            kind, space = "wait", Nothing()
        elif offer is None:
            kind, space = "offer", terms.offer_space(seat, number, self.walk_away(seat))
        else:
            kind, space = "response", OneOf(options=self._responses(state, seat))
        return self.view_types[0](
            game=self.name,
            seat=seat,
            kind=kind,
            step=len(state),
            space=space,
            takes_message=self.messages and seat in movers,
            terms=terms,
            round=number,
            offer=offer,
            history=state,
            **self.private_facts(seat),
        )

    def scene(self, states: Sequence[History], seat: str, audience: Audience) -> Scene:
        return Scene(Path(__file__).with_name("scene.html"))

    def _responses(self, state: History, seat: str) -> tuple[str, ...]:
        refusals = ("reject", QUIT) if self.terms.may_quit else ("reject",)
        if self.terms.allows(seat, offer_on_table(state), round_of(state), self.walk_away(seat)):
            return ("accept", *refusals)
        return refusals

    def advance(self, state: History, moves: Mapping[str, Move], chance: Chance) -> History:
        ((seat, move),) = moves.items()
        return self._after(state, seat, move)

    def _after(self, state: History, seat: str, move: Move) -> History:
        secret = self.secret_figure(seat)
        # Withholding a figure that is already on the table would be what gave it away.
        if secret in offers_in((*state, move)):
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
                for entry in moves_in(record):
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

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {"delay": (0, self.terms.rounds - 1), "efficiency": (0, 1), "surplus_share": (0, 1)}

    def result(self, state: History) -> Result:
        terms, number, offers = self.terms, last_round(state), offers_in(state)
        payoffs = {side: terms.payoff(side, terms.outside_option(side), number) for side in SIDES}
        shares: dict[str, float | None] = dict.fromkeys(SIDES)
        if agreed(state):
            joint_gain = sum(self.gain(side, offers[-1], 1) for side in SIDES)
            for side in SIDES:
                payoffs[side] = terms.payoff(side, self.gain(side, offers[-1], number), number)
                if joint_gain > 0:
                    shares[side] = self.gain(side, offers[-1], 1) / joint_gain
        possible = self.greatest_surplus
        return Result(
            payoffs={side: payoffs[side] for side in SIDES},
            measures={
                "agreement": agreed(state),
                "delay": number - 1 if agreed(state) else None,
                "efficiency": sum(payoffs.values()) / possible if possible > 0 else None,
            },
            seat_measures={side: {"surplus_share": share} for side, share in shares.items()},
            details={
                "offers": [terms.position(offer) for offer in offers[:ROUNDS_CHARTED]],
                "equilibrium": [terms.position(offer) for offer in self.path[:ROUNDS_CHARTED]],
            },
        )

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        return offers_against_equilibrium(trials)


class ScoredBargaining(BargainingRules):
    """A game in which every decision is scored against an equilibrium.

    A walk-away limit is its owner's secret, so the other side is taken to play the equilibrium
    of the game without it. The owner is scored on the best that its limit allows against that.
    """

    grid_toolkit: ClassVar[Toolkit]
    """The toolkit for instances with a tick."""

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        on_grid = isinstance(view, NegotiationView) and view.terms.tick is not None
        return cls.grid_toolkit if on_grid else super().toolkit_for(view)

    @abstractmethod
    def best_offer(self, state: History) -> Action: ...

    @abstractmethod
    def offer_value(self, state: History, offer: Any) -> float:
        """What the proposer can expect from `offer`, in the money of this round."""

    @abstractmethod
    def waiting_value(self, state: History) -> float:
        """What the responder can expect from rejecting, in the money of this round."""

    def score(self, state: History, seat: str, action: Action | None) -> Score:
        terms, number, offer = self.terms, round_of(state), offer_on_table(state)
        discount = terms.discount(seat) ** (number - 1)
        stake, span = terms.stake(seat, number), terms.span(seat, number)
        if offer is None:
            best = self.best_offer(state)
            distance = terms.distance(action, best)
            same = distance * span <= TOLERANCE * stake
            loss = 0.0 if same else self.offer_value(state, best) - self.offer_value(state, action)
            close = distance <= PAPER_SLACK + TOLERANCE
        else:
            edge = self.gain(seat, offer, number) - self.waiting_value(state)
            worth_it = edge >= -TOLERANCE * stake and "accept" in self._responses(state, seat)
            best = "accept" if worth_it else "reject"
            loss = 0.0 if action == best else (-edge if action == "accept" else edge)
            close = action == "accept" and loss * discount <= PAPER_SLACK * span
        close = close or loss <= TOLERANCE * stake
        return Score.from_loss(loss, stake=stake, best=best, discount=discount, paper_optimal=close)
