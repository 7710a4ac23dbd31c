"""The kinds of figure: charts, tables and quotations, and the estimates that they hold."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, PrivateAttr, model_validator

from stridelab.values import Described, Frozen

Mark: TypeAlias = Literal["line", "step", "points", "bars"]

MAX_SHARED_DECIMALS = 4
COLOURS = (
    # Okabe and Ito's, which stay apart for colour-blind readers, and then some of Paul Tol's.
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#3B3B3B"),
    *("#882255", "#999933", "#332288", "#44AA99", "#EE6677"),
)


class Estimate(Frozen):
    """A value with its 95% interval, from `n` independent units."""

    value: float
    low: float | None
    high: float | None
    n: int

    def __str__(self) -> str:
        return " ".join(filter(None, self.words()))

    def words(self, at_least: int = 0) -> tuple[str, str]:
        """The value and the bracketed interval, to the same number of decimals."""
        if self.low is None or self.high is None:
            return _padded(self.value, format_number(self.value), at_least), ""
        numbers = (self.value, self.low, self.high)
        size = max(map(abs, numbers))
        if 0 < size < 1e-4 or size >= 1e12:
            value, low, high = (f"{number:.2g}" for number in numbers)
        else:
            decimals = 2 - math.floor(math.log10(size * (1 - 1e-9))) if size else 0
            value, low, high = (f"{number:z.{max(at_least, decimals)}f}" for number in numbers)
        return value, f"[{low}, {high}]"


Entry: TypeAlias = Estimate | str | int | float | None


class Series(Described):
    label: str
    x: tuple[float | str, ...]
    """Numbers, or the names of categories. Bars that share a category stand side by side."""
    y: tuple[float | None, ...]
    low: tuple[float | None, ...] | None = None
    high: tuple[float | None, ...] | None = None
    mark: Mark = "line"
    benchmark: bool = False
    """Drawn quietly, as what the other series are measured against."""
    entrant: str = Field("", exclude=True)
    """Whose play it shows, which gives it the same colour in every chart of a report."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if any(v is not None and len(v) != len(self.x) for v in (self.y, self.low, self.high)):
            raise ValueError("x, y, low and high must be equally long")
        return self

    @classmethod
    def of(
        cls,
        label: str,
        points: Mapping[Any, Estimate | None],
        mark: Mark = "line",
        *,
        entrant: str = "",
    ) -> Self:
        """Estimates by their x, in the order given, drawn with their intervals."""
        known = {x: estimate for x, estimate in points.items() if estimate is not None}
        return cls(
            label=label,
            x=tuple(known),
            y=tuple(estimate.value for estimate in known.values()),
            low=tuple(estimate.low for estimate in known.values()),
            high=tuple(estimate.high for estimate in known.values()),
            mark=mark,
            entrant=entrant,
        )


class Reference(Frozen):
    """A labelled line across a chart, such as a human baseline."""

    label: str
    value: float
    axis: Literal["x", "y"] = "y"
    entrant: str = Field("", exclude=True)


class Chart(Described):
    type: Literal["chart"] = "chart"
    title: str
    caption: str = ""
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    references: tuple[Reference, ...] = ()
    y_range: tuple[float, float] | None = None
    """A span that the axis shows at least, such as (0, 1) for a rate."""
    log_x: bool = False
    stacked: bool = False
    """Whether bars that share a category add up instead."""
    entrants: tuple[str, ...] = Field((), exclude=True)
    """All those of the report that holds the chart, in the order of their colours."""


@dataclass(frozen=True)
class AllRows:
    """The whole of a table that is too long to show at once. Each row is made when it is read."""

    items: Sequence[Any]
    row_of: Callable[[Any], tuple[Entry, ...]]
    caption: str = ""


class Table(Described):
    type: Literal["table"] = "table"
    title: str
    caption: str = ""
    columns: tuple[str, ...]
    rows: tuple[tuple[Entry, ...], ...]
    digits: int = 8
    """Significant digits of plain floats."""
    finding: str = Field("", exclude=True)
    """What the table shows, in a sentence. It opens the report of a game that has no score."""
    entrants: tuple[str, ...] = Field((), exclude=True)
    """As in a `Chart`."""

    _all_rows: AllRows | None = PrivateAttr(None)

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, Entry]], caption: str = "") -> Self:
        """A table of measured figures from rows by column name. Empty columns are left out."""
        listed = list(rows)
        names = dict.fromkeys(name for row in listed for name in row)
        columns = tuple(n for n in names if any(row.get(n) not in (None, "") for row in listed))
        entries = tuple(tuple(row.get(name) for name in columns) for row in listed)
        return cls(title=title, caption=caption, columns=columns, rows=entries, digits=3)

    def excerpt_of(self, all_rows: AllRows) -> Self:
        """This table, with `all_rows` for a front that can page, if it lacks some of them."""
        excerpt = self.model_copy()
        excerpt._all_rows = all_rows if len(all_rows.items) > len(self.rows) else None
        return excerpt

    @property
    def length(self) -> int:
        """The number of rows, with those that an excerpt leaves out."""
        return len(self._all_rows.items if self._all_rows else self.rows)

    def page(self, start: int, stop: int) -> Self:
        """Those rows of the whole table."""
        if (whole := self._all_rows) is None:
            return self.model_copy(update={"rows": self.rows[start:stop]})
        rows = tuple(map(whole.row_of, whole.items[start:stop]))
        return self.model_copy(update={"rows": rows, "caption": whole.caption})

    def saying(self, finding: str) -> Self:
        return self.model_copy(update={"finding": finding})

    def words(self, entry: Entry, at_least: int = 0) -> tuple[str, str]:
        """An entry as text, with `at_least` so many decimals, and its interval if it has one."""
        if isinstance(entry, Estimate):
            return entry.words(at_least)
        if isinstance(entry, float):
            return _padded(entry, format_number(entry, self.digits), at_least), ""
        return "-" if entry is None else str(entry), ""

    def shared_decimals(self) -> Sequence[int]:
        """For each column, the decimals that line it up. A tiny entry keeps more of its own."""

        def needed(index: int) -> Iterable[int]:
            entries = (row[index] for row in self.rows)
            return (_decimals(self.words(e)[0]) for e in entries if isinstance(e, Estimate | float))

        return [
            max((count for count in needed(index) if count <= MAX_SHARED_DECIMALS), default=0)
            for index in range(len(self.columns))
        ]

    def text_columns(self) -> Sequence[bool]:
        """For each column, whether it holds words, which align left."""
        indices = range(len(self.columns))
        return [any(isinstance(row[index], str) for row in self.rows) for index in indices]


class Quote(Described):
    text: str
    source: str = ""
    """Who said it, and about what."""


class Quotes(Frozen):
    """What agents wrote, shown as they wrote it."""

    type: Literal["quotes"] = "quotes"
    title: str
    caption: str = ""
    quotes: tuple[Quote, ...]


Figure: TypeAlias = Annotated[Chart | Table | Quotes, Field(discriminator="type")]


def entrant_colour(entrant: object, entrants: Sequence[str]) -> str | None:
    """An entrant has one colour throughout a report."""
    return COLOURS[entrants.index(entrant) % len(COLOURS)] if entrant in entrants else None


def format_number(number: float, digits: int = 3) -> str:
    """`digits` significant digits, except that a large number keeps its whole part."""
    return f"{number:.0f}" if 10**digits - 1 <= abs(number) < 1e12 else f"{number:z.{digits}g}"


def _decimals(text: str) -> int:
    return 0 if "e" in text else len(text.partition(".")[2])


def _padded(number: float, text: str, decimals: int) -> str:
    return text if "e" in text or _decimals(text) >= decimals else f"{number:z.{decimals}f}"
