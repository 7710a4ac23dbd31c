"""The amounts that players of the trust games may pass on."""

from collections.abc import Iterable
from statistics import fmean
from typing import Self

from pydantic import Field, model_validator

from stridelab.core.multiples import Tick, check_step
from stridelab.core.spaces import Amount
from stridelab.games.trust.wordings import dollars
from stridelab.values import Described

MAX_MONEY = 1e9


class Investment(Described):
    """The parameters of every game in which a sender passes on money that multiplies."""

    endowment: float = Field(10.0, ge=0.01, le=MAX_MONEY)
    """The sender's dollars in each round."""
    multiplier: float = Field(3.0, ge=1, le=1000)
    """What the amount sent is multiplied by on its way."""
    tick: Tick = Field(None, gt=0)
    """The smallest step of an amount, such as 0.01. `none` keeps amounts continuous."""

    @model_validator(mode="after")
    def _tick_fits(self) -> Self:
        if self.tick is not None:
            if self.tick > self.endowment:
                raise ValueError("tick must be at most the endowment, or nothing could be sent")
            check_step(self.tick, self.endowment * self.multiplier)
        return self

    def legal_amounts(self, sent: float | None) -> Amount:
        """What may be sent or, once `sent` is, returned."""
        most = self.endowment if sent is None else multiplied(sent, self.multiplier)
        return Amount(low=0, high=most, step=self.tick)


def multiplied(sent: float, multiplier: float) -> float:
    """What arrives, without floating-point noise: 0.7 tripled is exactly 2.1."""
    return float(f"{sent * multiplier:.15g}")


def describe_tick(tick: float | None) -> str:
    """A sentence to append to a question; empty for continuous amounts."""
    return "" if tick is None else f" The amount must be a multiple of {dollars(tick)}."


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
