"""The distribution of an unknown amount, in the one syntax that every game takes.

Uniform and discrete distributions and histograms have a piecewise-linear distribution function,
which `knots` gives exactly. The others have a `curve`, and their knots are a fine table of it.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from stridelab.curves import Curve, Exponential, Family, Lognormal, Normal, Triangular
from stridelab.curves import Floats as Floats
from stridelab.errors import shorten
from stridelab.text.display import format_action
from stridelab.values import Described, validated

MAX_MONEY = 1e100


def _of_workable_size(amount: float) -> float:
    if abs(amount) >= MAX_MONEY:
        raise ValueError(f"{amount:g} is too large; the limit is {MAX_MONEY:g}, so change the unit")
    return amount


Money: TypeAlias = Annotated[float, AfterValidator(_of_workable_size)]
Name: TypeAlias = Literal[
    "uniform", "normal", "lognormal", "exponential", "triangular", "histogram"
]

MAX_VALUES = 100_000
_NORMAL_REACH = 4
TAIL = NormalDist().cdf(-_NORMAL_REACH)
"""The chance that counts as unusual at either end: about 3 in 100,000."""
_FAR = 10
_LEAST_MASS = 1e-6
_LEAST_SCALE = 1e-50
_LEAST_SPREAD = 1e-12
_MOST_SKEW = 10_000
_MOST_VALUES_DESCRIBED = 20

_PARAMETERS = {
    "uniform": (),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "sd"),
    "exponential": ("mean",),
    "triangular": ("mode",),
    "histogram": ("weights",),
}
_UNNAMED = {
    (): "uniform",
    ("mode",): "triangular",
    ("mean", "sd"): "normal",
    ("values",): "discrete",
    ("values", "weights"): "discrete",
}
_FORMS = (
    "[low, high] for a uniform one; low, high and mode for a triangular one; mean and sd for a "
    "normal one; values, with weights if you like; or a name, one of " + ", ".join(_PARAMETERS)
)


class Shape(Described):
    """A distribution as it is written, for a game that supplies the ends that it leaves open."""

    name: Name | None = None
    """Left out, the other keys make it uniform, triangular, normal or discrete."""
    low: Money | None = None
    high: Money | None = None
    mode: Money | None = None
    mean: Money | None = None
    sd: Money | None = Field(None, gt=0)
    """Like `mean`, that before the ends are cut off."""
    values: tuple[Money, ...] = Field((), max_length=MAX_VALUES)
    weights: tuple[Annotated[Money, Field(ge=0)], ...] | None = Field(None, max_length=MAX_VALUES)
    """Of the `values`, or of a histogram's equally wide bins from the lowest up."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: object) -> object:
        if isinstance(value, list | tuple) and len(value) == 2:
            return {"low": value[0], "high": value[1]}
        if isinstance(value, str) and (name := value.strip().casefold()) in get_args(Name):
            return {"name": name}
        if not isinstance(value, Mapping | cls):
            raise ValueError(f"{shorten(repr(value))} is no distribution: give {_FORMS}")
        return value

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.name is None and self._parameters not in _UNNAMED:
            raise ValueError(f"give {_FORMS}")
        if self.name is not None and self._parameters != (wanted := _PARAMETERS[self.name]):
            takes = " and ".join(wanted) or "nothing"
            raise ValueError(f"{self.name} takes {takes}, beside low and high")
        if self.values and (self.low, self.high) != (None, None):
            raise ValueError("give either values or low and high")
        if self.values and self.weights and len(self.weights) != len(self.values):
            raise ValueError("give as many weights as values")
        if self.weights and not any(self.weights):
            raise ValueError("the weights must not all be 0")
        if self.name in ("lognormal", "exponential") and (self.mean or 0) <= 0:
            raise ValueError(f"{self.name} needs a mean above 0")
        if any(scale and 0 < scale < _LEAST_SCALE for scale in (self.mean, self.sd)):
            raise ValueError(f"a mean or sd below {_LEAST_SCALE:g} is too small; change the unit")
        if self.mean and self.sd and self.sd < _LEAST_SPREAD * abs(self.mean):
            raise ValueError(f"sd must be at least {_LEAST_SPREAD:g} times the mean")
        if self.name == "lognormal" and (self.sd or 0) > _MOST_SKEW * (self.mean or 0):
            raise ValueError(f"a lognormal's sd can be at most {_MOST_SKEW:,} times its mean")
        return self

    @model_serializer(mode="wrap")
    def _as_given(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in write(self).items() if value not in (None, (), [])}

    @property
    def _parameters(self) -> tuple[str, ...]:
        names = ("mode", "mean", "sd", "values", "weights")
        return tuple(name for name in names if getattr(self, name) not in (None, ()))

    @property
    def family(self) -> str:
        """The `name`, or else the one that the keys imply, which may be `discrete`."""
        return self.name or _UNNAMED[self._parameters]

    @property
    def given_ends(self) -> tuple[float | None, float | None]:
        return (min(self.values), max(self.values)) if self.values else (self.low, self.high)

    @property
    def is_unbounded(self) -> bool:
        """Whether the amount has no upper end."""
        return self.mean is not None and self.high is None

    def between(self, low: float | None, high: float | None) -> "Distribution":
        """This shape with any open end set to `low` or `high`. An `InputError` if it cannot be."""
        ends = {} if self.values else {"low": low, "high": high}
        return validated(Distribution, ends | self.model_dump())


class Distribution(Shape):
    """A whole distribution. `[low, high]` is a uniform one.

    A normal, lognormal or exponential one is cut off only at the ends that are given. Where a game
    needs a range all the same, as for legal prices, `least` and `most` leave out the chance `TAIL`.
    """

    @model_validator(mode="after")
    def _fits_its_ends(self) -> Self:
        if self.values:
            return self
        if self.mean is None and None in self.given_ends:
            raise ValueError(f"give low and high for a {self.family} distribution")
        low, high = self._ends
        if not low < high < math.inf:
            raise ValueError(f"high ({high:.10g}) must exceed low ({low:.10g})")
        if self.mode is not None and not low <= self.mode <= high:
            raise ValueError(f"mode ({self.mode:.10g}) must lie from {low:.10g} to {high:.10g}")
        peaks_inside = self.family == "normal" and low <= (self.mean or 0) <= high
        if self.mean is not None and self.curve is None and not peaks_inside:
            span = f"from {low:.10g} to {high:.10g}"
            raise ValueError(f"almost none of this distribution lies {span}")
        return self

    @property
    def least(self) -> float:
        return self._ends[0]

    @property
    def most(self) -> float:
        return self._ends[1]

    @cached_property
    def _ends(self) -> tuple[float, float]:
        low, high = self.given_ends
        if low is not None and high is not None:
            return low, high
        if self.family == "normal":
            assert self.mean is not None and self.sd is not None
            least, most = self.mean - _NORMAL_REACH * self.sd, self.mean + _NORMAL_REACH * self.sd
        else:
            least, most = 0.0, float(self._uncut().amounts(np.array(1 - TAIL), np.array(TAIL)))
        return least if low is None else low, most if high is None else high

    def without_far_ends(self) -> "Distribution":
        """The same, but open at an end that lies far beyond anything likely."""
        if self.mean is None or self.curve is None:
            return self
        least, most = self.quantile([TAIL, 1 - TAIL]).tolist()
        ends = {"low": self.low, "high": self.high}
        near = _FAR * (most - least)
        far = {k for k, end in ends.items() if end is not None and not -near < end - least < near}
        kept = {key: value for key, value in self.model_dump().items() if key not in far}
        return validated(Distribution, kept) if far else self

    def _uncut(self) -> Family:
        if self.mode is not None:
            return Triangular(self.least, self.mode, self.most)
        assert self.mean is not None
        if self.sd is None:
            return Exponential(self.mean)
        return (Normal if self.family == "normal" else Lognormal)(self.mean, self.sd)

    @cached_property
    def curve(self) -> Curve | None:
        """None if it is piecewise linear, or so wide between its ends that it is uniform there."""
        if self.mode is not None:
            return Curve(self._uncut(), self.least, self.most, self.mode)
        if self.mean is None:
            return None
        low = -math.inf if self.low is None else self.low
        low = low if self.family == "normal" else max(low, 0)
        curve = Curve(self._uncut(), low, math.inf if self.high is None else self.high)
        return curve if curve.mass >= _LEAST_MASS else None

    def knots(self) -> tuple[Floats, Floats]:
        """Rising amounts and cumulative chances, linear in between. An atom is listed twice."""
        amounts, chances = self._knots
        return np.frombuffer(amounts), np.frombuffer(chances)

    @cached_property
    def _knots(self) -> tuple[bytes, bytes]:
        if self.values:
            values, places = np.unique(self.values, return_inverse=True)
            mass = np.bincount(places, self.weights or None)
            amounts = np.repeat(values[mass > 0], 2)
            chances = np.repeat(np.append(0.0, np.cumsum(mass[mass > 0])), 2)[1:-1]
        elif self.curve:
            amounts = self.curve.points
            chances = np.maximum.accumulate(np.append(0.0, self.curve.at_most(amounts[1:])))
        else:
            chances = np.append(0.0, np.cumsum(self.weights or [1]))
            amounts = np.linspace(self.least, self.most, len(chances))
        # Kept as bytes, because cached arrays would break the comparison of two distributions.
        return amounts.tobytes(), (chances / chances[-1]).tobytes()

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
            if len(amounts) > 2 * _MOST_VALUES_DESCRIBED:
                deciles = ", ".join(f"{q:.10g}" for q in self.quantile(np.arange(1, 10) / 10))
                return f"distributed {span}, with the deciles {deciles}"
            atoms = zip(amounts[::2], np.diff(chances)[::2], strict=True)
            return " or ".join(f"{value:.10g} with chance {chance:.4g}" for value, chance in atoms)
        if self.weights:
            weights = format_action(self.weights)
            return f"distributed {span} as a histogram of equal bins, with the weights {weights}"
        if self.mean is not None:
            sd = "" if self.sd is None else f" and standard deviation {self.sd:.10g}"
            shape = f"{self.family}ly distributed with mean {self.mean:.10g}{sd}"
            if None not in self.given_ends:
                return f"{shape}, cut off to run {span}"
            ends = {"below": self.low, "above": self.high}.items()
            cuts = (f", cut off {side} {end:.10g}" for side, end in ends if end is not None)
            return shape + "".join(cuts)
        if self.mode is not None:
            return f"triangularly distributed {span}, most likely {self.mode:.10g}"
        return f"uniformly distributed {span}"
