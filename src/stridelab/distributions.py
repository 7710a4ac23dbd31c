"""What a user believes about an unknown amount."""

from collections.abc import Mapping
from functools import cached_property
from statistics import NormalDist
from typing import Annotated, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field, model_validator

from stridelab.errors import shorten
from stridelab.values import Frozen

Floats: TypeAlias = NDArray[np.float64]
MAX_MONEY = 1e100


def _of_workable_size(amount: float) -> float:
    if abs(amount) >= MAX_MONEY:
        raise ValueError(f"{amount:g} is too large; the limit is {MAX_MONEY:g}, so change the unit")
    return amount


Money: TypeAlias = Annotated[float, AfterValidator(_of_workable_size)]

MAX_VALUES = 100_000
_KNOTS = 2001
_NORMAL_REACH = 4
_FORMS = (
    "[low, high] for a uniform one; low, high and mode for a triangular one; mean and sd, with "
    "low and high if you like, for a normal one; or values, with weights if you like"
)


class Distribution(Frozen):
    """A uniform, triangular, normal or discrete distribution. `[low, high]` is a uniform one.

    A normal one is cut off at `low` and `high`, by default four standard deviations out.
    """

    low: Money | None = None
    high: Money | None = None
    mode: Money | None = None
    mean: Money | None = None
    sd: Money | None = Field(None, gt=0)
    values: tuple[Money, ...] = Field((), max_length=MAX_VALUES)
    weights: tuple[Annotated[Money, Field(ge=0)], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_range(cls, value: object) -> object:
        if isinstance(value, list | tuple) and len(value) == 2:
            return {"low": value[0], "high": value[1]}
        if not isinstance(value, Mapping | cls):
            raise ValueError(f"{shorten(repr(value))} is no distribution: give {_FORMS}")
        return value

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = set(self.model_dump(exclude_defaults=True))
        bounded = given - {"mode"} == {"low", "high"}
        normal = given - {"low", "high"} == {"mean", "sd"}
        if not (bounded or normal or given - {"weights"} == {"values"}):
            raise ValueError(f"give {_FORMS}")
        if self.weights and (len(self.weights) != len(self.values) or not any(self.weights)):
            raise ValueError("give as many weights as values, and not all 0")
        if not self.values and self.least >= self.most:
            raise ValueError(f"high ({self.most:.10g}) must exceed low ({self.least:.10g})")
        for name, centre in (("mode", self.mode), ("mean", self.mean)):
            if centre is not None and not self.least <= centre <= self.most:
                raise ValueError(f"{name} ({centre:.10g}) must lie between low and high")
        return self

    @property
    def least(self) -> float:
        return self._end(self.low, -1)

    @property
    def most(self) -> float:
        return self._end(self.high, 1)

    def _end(self, given: float | None, direction: int) -> float:
        if given is not None:
            return given
        if self.mean is not None and self.sd is not None:
            return self.mean + direction * _NORMAL_REACH * self.sd
        return max(self.values) if direction > 0 else min(self.values)

    def knots(self) -> tuple[Floats, Floats]:
        """Rising amounts and cumulative chances, linear in between. An atom is listed twice."""
        amounts, chances = self._knots
        return np.frombuffer(amounts), np.frombuffer(chances)

    @cached_property
    def _knots(self) -> tuple[bytes, bytes]:
        # Kept as bytes, because cached arrays would break the comparison of two distributions.
        low, high = self.least, self.most
        amounts = np.linspace(low, high, _KNOTS)
        if self.values:
            values, places = np.unique(self.values, return_inverse=True)
            mass = np.bincount(places, self.weights or None)
            amounts = np.repeat(values[mass > 0], 2)
            chances = np.repeat(np.append(0.0, np.cumsum(mass[mass > 0])), 2)[1:-1]
        elif self.mean is not None and self.sd is not None:
            reach = 2 * _NORMAL_REACH * self.sd
            amounts = np.linspace(max(low, self.mean - reach), min(high, self.mean + reach), _KNOTS)
            chances = np.array([*map(NormalDist(self.mean, self.sd).cdf, amounts.tolist())])
        elif self.mode is not None:
            amounts = np.union1d(amounts, [self.mode])
            density = np.interp(amounts, [low, self.mode, high], [0, 1, 0])
            density[amounts == self.mode] = 1
            chances = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(amounts)))
        else:
            chances = np.linspace(0, 1, _KNOTS)
        if chances[-1] == chances[0]:  # a normal distribution too wide to tell from a uniform one
            chances = np.linspace(0, 1, len(amounts))
        return amounts.tobytes(), ((chances - chances[0]) / (chances[-1] - chances[0])).tobytes()

    def quantile(self, ranks: ArrayLike) -> Floats:
        amounts, chances = self.knots()
        return np.asarray(np.interp(np.asarray(ranks, dtype=np.float64), chances, amounts))

    def at_most(self, amounts: ArrayLike) -> Floats:
        """The chance of each of `amounts` or less."""
        return np.asarray(np.interp(np.asarray(amounts, dtype=np.float64), *self.knots(), left=0))

    def at_least(self, amounts: ArrayLike) -> Floats:
        """The chance of each of `amounts` or more."""
        return 1 - self.at_most(np.nextafter(np.asarray(amounts, dtype=np.float64), -np.inf))

    def describe(self) -> str:
        """Words that follow "is", such as "uniformly distributed from 0 to 1"."""
        span = f"from {self.least:.10g} to {self.most:.10g}"
        if self.values:
            amounts, chances = self.knots()
            if len(amounts) > 40:
                deciles = ", ".join(f"{q:.10g}" for q in self.quantile(np.arange(1, 10) / 10))
                return f"distributed {span}, with the deciles {deciles}"
            atoms = zip(amounts[::2], np.diff(chances)[::2], strict=True)
            return " or ".join(f"{value:.10g} with chance {chance:.4g}" for value, chance in atoms)
        if self.mean is not None:
            shape = f"mean {self.mean:.10g} and standard deviation {self.sd:.10g}"
            return f"normally distributed with {shape}, cut off to run {span}"
        if self.mode is not None:
            return f"triangularly distributed {span}, most likely {self.mode:.10g}"
        return f"uniformly distributed {span}"
