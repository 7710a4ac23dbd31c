"""How users describe values and bids: by a named distribution, or by a file of past bids."""

import math
from functools import lru_cache
from pathlib import Path
from statistics import NormalDist
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from stridelab.errors import InputError
from stridelab.files.documents import parse_json, read_text
from stridelab.files.tables import read_table, warn_of_ignored
from stridelab.games.auction.ascending.entries import MAX_MONEY
from stridelab.games.auction.sealed.cdf import Cdf, Floats
from stridelab.text.display import format_action
from stridelab.values import Frozen

CELLS = 10_000
"""A smooth distribution is held as a histogram of so many equal cells."""
MAX_PAST_BIDS = 100_000
LEAST_MASS = 1e-6

Money = Annotated[float, Field(ge=0, le=MAX_MONEY)]

_PARAMETERS = {
    "uniform": (),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "sd"),
    "exponential": ("mean",),
    "triangular": ("mode",),
    "histogram": ("weights",),
}
_BID_HEADINGS = ("bids", "bid_amount", "bid_price", "amount", "quote", "winning_bid")


class Distribution(Frozen):
    """A distribution cut off at both ends of a range. `mean` and `sd` are those before the cut."""

    name: Literal["uniform", "normal", "lognormal", "exponential", "triangular", "histogram"] = (
        "uniform"
    )
    mean: float | None = Field(None, gt=0, le=MAX_MONEY)
    sd: float | None = Field(None, ge=1e-9, le=MAX_MONEY)
    mode: Money | None = None
    weights: tuple[Money, ...] | None = Field(None, min_length=1, max_length=CELLS)
    """Of equally wide bins, from the lowest up."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"name": value.strip().casefold()} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        wanted = _PARAMETERS[self.name]
        if self._given().keys() != set(wanted):
            raise ValueError(f"{self.name} takes {' and '.join(wanted) or 'no parameters'}")
        return self

    def describe(self, low: float, high: float) -> str:
        given = " and ".join(f"{name} {format_action(n)}" for name, n in self._given().items())
        span = f"from {low:.10g} to {high:.10g}"
        if self.name == "histogram":
            return f"a histogram of equal bins {span}, with {given}"
        shape = f"{'an' if self.name == 'exponential' else 'a'} {self.name} distribution"
        if self.mean is not None:
            return f"{shape} with {given}, cut to the range {span}"
        return f"{shape} {span}" + (f", with {given}" if given else "")

    def _given(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in ("mean", "sd", "mode", "weights")}
        return {name: value for name, value in fields.items() if value is not None}


class BidDistribution(Distribution):
    """The distribution of each rival's bid."""

    low: Money
    high: Money

    @model_validator(mode="after")
    def _fits_its_range(self) -> Self:
        cdf_of(self, self.low, self.high)
        return self


RivalBids: TypeAlias = Annotated[
    Annotated[tuple[Money, ...], Field(min_length=1, max_length=MAX_PAST_BIDS), Tag("past")]
    | Annotated[BidDistribution, Tag("distribution")],
    Discriminator(lambda bids: "past" if isinstance(bids, list | tuple) else "distribution"),
]


@lru_cache(maxsize=32)
def cdf_of(distribution: Distribution, low: float, high: float) -> Cdf:
    """Raises an `InputError` if the distribution does not fit the range."""
    if high <= low:
        raise InputError("high must exceed low")
    if distribution.name == "uniform":
        return Cdf([low, high], [0, 1])
    points = np.linspace(low, high, len(distribution.weights or range(CELLS)) + 1)
    mass = _mass_up_to(distribution, points)
    if not mass[-1] - mass[0] >= LEAST_MASS:
        raise InputError(f"almost none of this distribution lies from {low:.10g} to {high:.10g}")
    return Cdf(points, (mass - mass[0]) / (mass[-1] - mass[0]))


def _mass_up_to(distribution: Distribution, points: Floats) -> Floats:
    mean, sd, mode = distribution.mean, distribution.sd, distribution.mode
    if distribution.weights:
        return np.append(0, np.cumsum(distribution.weights))
    if mode is not None:
        low, high = points[0], points[-1]
        if not low <= mode <= high:
            raise InputError(f"mode must lie from {low:.10g} to {high:.10g}")
        rising = (np.minimum(points, mode) - low) ** 2 / (mode - low or 1)
        falling = (high - np.maximum(points, mode)) ** 2 / (high - mode or 1)
        mass: Floats = (rising - falling) / (high - low)
        return mass
    assert mean is not None
    if sd is None:
        return -np.expm1(-points / mean)
    if distribution.name == "lognormal":
        variance = math.log1p((sd / mean) ** 2)
        mean, sd = math.log(mean) - variance / 2, math.sqrt(variance)
        points = np.log(np.maximum(points, 1e-300))
    return np.array(list(map(NormalDist(mean, sd).cdf, points.tolist())))


def read_past_bids(path: Path) -> object:
    """The column `bid` of a table, without its empty cells, or the contents of a JSON file."""
    if path.suffix.lower() == ".json":
        return parse_json(read_text(path))
    rows = read_table(path, ["bid"], aliases=dict.fromkeys(_BID_HEADINGS, "bid"))
    warn_of_ignored(rows, ["bid"])
    if len(rows) > MAX_PAST_BIDS:
        raise InputError(f"{path}: {len(rows):,} rows are more than the limit of {MAX_PAST_BIDS:,}")
    bids = []
    for row in filter(lambda row: row.has("bid"), rows):
        bids.append(row.number("bid"))
        if not 0 <= bids[-1] <= MAX_MONEY:
            raise row.fault("bid", f"a bid must be from 0 to {MAX_MONEY:,}")
    if not bids:
        raise InputError(f"{path}: the column bid is empty")
    return bids
