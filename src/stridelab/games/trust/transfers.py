"""`trust`, `dictator` and `repeated-trust`: the sender passes on money, which multiplies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.multiples import usual_tick
from stridelab.core.presentation import Audience, Scene, Situation
from stridelab.core.records import Bounds, Result
from stridelab.core.spaces import Nothing, Space
from stridelab.games.trust import importing, wordings
from stridelab.games.trust.money import Investment, describe_tick, mean_of_known, multiplied
from stridelab.games.trust.study import SelfishPlay, Study
from stridelab.games.trust.views import SENDER, TRUSTEE, Exchange, TransferView
from stridelab.games.trust.wordings import dollars, fill

MAX_ROUNDS = 200


@dataclass(frozen=True)
class Ledger:
    history: tuple[Exchange, ...] = ()
    sent: float | None = None
    """The amount that awaits the trustee's answer, if any."""
    step: int = 0


class SelfishTransfers(SelfishPlay):
    """Subgame-perfect play by players who care for their own money alone.

    Nothing is returned in the last round, so nothing is sent in it, and so on backwards.
    """

    sent: float
    returned: float
    sender_payoff: float
    other_payoff: float
    largest_total: float
    """What the two would have between them if everything were sent."""


class Transfers(Investment, Study[Ledger]):
    """A failed decision has no default: the amount is missing, and so are the payoffs."""

    view_types = (TransferView,)
    import_format = importing.AMOUNTS

    @property
    def length(self) -> int:
        return 1

    def suggested_parameters(self) -> Mapping[str, Any]:
        return {"tick": usual_tick(0, self.endowment, 1e10 / self.multiplier)}

    def placeholders(self) -> Mapping[str, str]:
        return {
            "other": self.other,
            "endowment": dollars(self.endowment),
            "multiplier": f"{self.multiplier:.10g}",
        }

    def start(self, chance: Chance) -> Ledger:
        return Ledger()

    def movers(self, state: Ledger) -> tuple[str, ...]:
        if len(state.history) == self.length:
            return ()
        return (SENDER if state.sent is None else TRUSTEE,)

    def view(self, state: Ledger, seat: str) -> TransferView:
        space: Space
        if seat not in self.movers(state):
            kind, space, asked = "wait", Nothing(), "There is nothing for you to decide."
        elif state.sent is None:
            kind, space = "send", self.legal_amounts(None)
            asked = self.question + describe_tick(self.tick)
        else:
            received = multiplied(state.sent, self.multiplier)
            kind, space = "return", self.legal_amounts(state.sent)
            asked = (
                f"The other player sent {dollars(state.sent)}, so you received "
                f"{dollars(received)}. How much of that {dollars(received)} do you return?"
                f"{describe_tick(self.tick)}"
            )
        trustee_briefing = fill(wordings.TRUSTEE_RETURNS, self.placeholders())
        return TransferView(
            game=self.name,
            seat=seat,
            kind=kind,
            step=state.step,
            space=space,
            briefing=self.briefing if seat == SENDER else trustee_briefing,
            asked=asked,
            endowment=self.endowment,
            multiplier=self.multiplier,
            rounds=self.length,
            history=state.history,
            sent=state.sent,
        )

    def advance(self, state: Ledger, moves: Mapping[str, Move], chance: Chance) -> Ledger:
        (move,) = moves.values()
        amount = move.action
        assert amount is None or isinstance(amount, int | float)
        if state.sent is not None:
            exchange = Exchange(sent=state.sent, returned=amount)
        elif amount and TRUSTEE in self.seats:
            return Ledger(state.history, amount, state.step + 1)
        else:
            exchange = Exchange(sent=amount, returned=0 if amount == 0 else None)
        return Ledger((*state.history, exchange), None, state.step + 1)

    def measure_bounds(self) -> Mapping[str, Bounds]:
        returned = (0, self.multiplier * self.endowment)
        amounts = {"payoff": (0, math.inf), "sent": (0, self.endowment), "returned": returned}
        return {**amounts, "return_ratio": (0, 1)}

    def result(self, state: Ledger) -> Result:
        history = state.history
        measures = {"sent": mean_of_known(past.sent for past in history)}
        if TRUSTEE in self.seats:
            measures["returned"] = mean_of_known(past.returned for past in history if past.sent)
            measures["return_ratio"] = mean_of_known(p.ratio(self.multiplier) for p in history)
        payoffs = self._payoffs(history)
        return Result(
            payoffs={seat: payoffs.get(seat) for seat in self.seats},
            measures=measures,
            details={"rounds": [past.model_dump() for past in history]},
        )

    def solve(self) -> SelfishTransfers:
        total = self.length * self.endowment
        return SelfishTransfers(
            sent=0,
            returned=0,
            sender_payoff=total,
            other_payoff=0,
            largest_total=self.multiplier * total,
        )

    def scene(self, states: Sequence[Ledger], seat: str, audience: Audience) -> Scene:
        return Scene(Path(__file__).with_name("transfers.html"), {"answers": TRUSTEE in self.seats})

    def situation(self, state: Ledger, seat: str) -> Situation:
        """Selfish players pass on nothing."""
        name = "Amount sent" if seat == SENDER else "Amount returned"
        when = f" in round {len(state.history) + 1}" if self.length > 1 else ""
        return Situation(name + when, {0: 1})

    def _payoffs(self, history: Sequence[Exchange]) -> Mapping[str, float]:
        """Each seat's total, or nothing if a round's outcome is unknown."""
        payoffs = {SENDER: 0.0, TRUSTEE: 0.0}
        for past in history:
            if (earned := past.earnings(self.endowment, self.multiplier)) is None:
                return {}
            payoffs[SENDER] += earned[0]
            payoffs[TRUSTEE] += earned[1]
        return payoffs
