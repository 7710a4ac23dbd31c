"""Draws charts with matplotlib, at the size of a journal's column."""

import io
import math
import re
import textwrap
import threading
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import cycle
from typing import Any, Literal, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from rich.cells import cell_len

from stridelab.errors import shorten, warn
from stridelab.figures.data import COLOURS, Chart, Series, entrant_colour, format_number
from stridelab.stats.samples import Floats
from stridelab.text.display import printable
from stridelab.values import Frozen, digest

WIDTH, HEIGHT = 4.3, 2.7
"""Inches, before the legend."""
LINE_HEIGHT = 0.16
CHARACTERS_ACROSS = 60
MAX_LINE_POINTS = 1000
MAX_MARKERS = 20
MAX_TICKS = 12
MAX_LEGEND_ENTRIES = 24
INK, QUIET = "#1f2430", "#6b7280"
OTHER_COLOURS = ("#7A5C99", "#B08D57", "#8C3B3B", "#5F7F7F", "#B9A6D1", "#D9C9A3", "#4A4A6A")
"""For what is no entrant, such as a cause of regret, in a report that has entrants."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES = ("--", ":", "-.", (0, (7, 2, 1, 2, 1, 2)))
PALEST = 0.6
"""How far towards white the last of one entrant's bars in a chart is."""

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": QUIET,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e5e7eb",
    "grid.linewidth": 0.6,
    "xtick.color": QUIET,
    "ytick.color": QUIET,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
_DRAWING = threading.Lock()
"""Held while drawing, because matplotlib's settings are global."""

MAIN_FAMILY = "DejaVu Sans"


def image(chart: Chart, kind: Literal["svg", "pdf", "png"]) -> bytes:
    """The chart as a file, without its title and caption, which belong to the page."""
    file = io.BytesIO()
    families, missing = families_for(_words(chart))
    if missing and kind != "svg":  # An SVG holds text, which the reader's own fonts draw.
        chart = _spelled_out(chart, missing)
        warn(
            f"no installed font has {shorten(''.join(sorted(missing)), 20)}, so PDF and PNG "
            "figures give code points instead. Install a font that has, such as Noto Sans"
        )
    style = {
        **_STYLE,
        "font.family": [*families, "sans-serif"],
        "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
        "svg.hashsalt": digest([chart.title, chart.caption]),
    }
    with _DRAWING, mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _Drawing(chart).figure.savefig(file, format=kind, dpi=300, metadata=_UNDATED[kind])
    return file.getvalue()


def svg(chart: Chart) -> str:
    """An `<svg>` element to put in a page. Its text is escaped, and it scales to its box."""
    text = image(chart, "svg").decode()
    text = re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
    return re.sub(r'<g id="[a-z.]+2?d?_\d+"', "<g", text, flags=re.IGNORECASE)


def _words(chart: Chart) -> str:
    names = (x for series in chart.series for x in series.x if isinstance(x, str))
    labels = [each.label for each in chart.series] + [each.label for each in chart.references]
    return printable(" ".join([chart.x_label, chart.y_label, *labels, *names]))


def _spelled_out(chart: Chart, missing: Collection[str]) -> Chart:
    """`chart` with a code point for each of the `missing` characters, which would be boxes."""
    points = {ord(sign): f"[U+{ord(sign):04X}]" for sign in missing}

    def spelled(value: Any) -> Any:
        if isinstance(value, Frozen):
            return value.model_copy(update={name: spelled(part) for name, part in value})
        if isinstance(value, tuple):
            return tuple(map(spelled, value))
        return value.translate(points) if isinstance(value, str) else value

    return spelled(chart)  # type: ignore[no-any-return]


class _Look(NamedTuple):
    colour: str
    marker: str
    dashes: Any = "-"


def _looks(chart: Chart) -> Iterator[_Look]:
    """One for each series. Those of one entrant share its colour, and differ in other ways."""
    spare = zip(cycle(OTHER_COLOURS if chart.entrants else COLOURS), cycle(MARKERS))
    dashes = cycle(DASHES)
    totals, seen = Counter(series.entrant for series in chart.series), Counter[str]()
    for series in chart.series:
        if series.benchmark:
            yield _Look("#b6bcc6" if series.mark == "bars" else QUIET, "x", next(dashes))
        elif colour := entrant_colour(series.entrant, chart.entrants):
            rank = seen[series.entrant]
            seen[series.entrant] += 1
            if rank and series.mark == "bars":
                white = PALEST * rank / (totals[series.entrant] - 1)
                colour = to_hex(tuple(white + (1 - white) * np.array(to_rgb(colour))))
            marker = MARKERS[(chart.entrants.index(series.entrant) + rank) % len(MARKERS)]
            yield _Look(colour, marker, ("-", *DASHES)[rank % (1 + len(DASHES))])
        elif series.entrant and chart.entrants:
            yield _Look(QUIET, next(spare)[1])
        else:
            yield _Look(*next(spare))


class _Drawing:
    """One chart being drawn. Its x axis runs down the side where long categories need the room."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        named = any(isinstance(x, str) for series in chart.series for x in series.x)
        names = (_name(x) for series in chart.series for x in series.x) if named else ()
        self.places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        room = len(self.places) * (max(map(len, self.places), default=0) + 2)
        joined = any(s.mark in ("line", "step") and not s.benchmark for s in chart.series)
        terse = room <= 6 * len(self.places) <= 6 * MAX_TICKS
        dots = named and all(series.mark == "points" for series in chart.series)
        self.sideways = not joined and (dots or (room > CHARACTERS_ACROSS - 10 and not terse))
        self.abreast = [
            series
            for series in chart.series
            if (series.mark == "bars" and not chart.stacked) or (series.mark == "points" and named)
        ]
        self.stack: dict[float, float] = {}
        self.figure = Canvas(figsize=(WIDTH, self._height()), layout="constrained")
        self.axes: Axes = self.figure.add_subplot()
        entries = [*self._draw_series(), *self._draw_references()]
        self._label_axes()
        if len(entries) > 1 or (entries and (chart.references or chart.stacked or chart.entrants)):
            self._add_legend(entries)

    def _height(self) -> float:
        if not self.sideways:
            return HEIGHT
        lines = max(_wrapped(name, 26).count("\n") + 1 for name in self.places)
        row = max(LINE_HEIGHT * lines, 0.12 * len(self.abreast)) + 0.16
        return min(40.0, max(1.5, 0.65 + row * len(self.places)))

    def _draw_series(self) -> list[tuple[Artist, str]]:
        entries = []
        for series, (colour, marker, dashes) in zip(
            self.chart.series, _looks(self.chart), strict=True
        ):
            if self.chart.stacked and not any(series.y):
                continue  # It keeps its colour, so that like charts agree on the others'.
            if series.mark == "bars":
                handle = self._bars(series, colour)
            elif series.mark == "points":
                handle = self._points(series, colour, marker)
            else:
                handle = self._line(series, colour, marker, dashes)
            if series.label and series.x != (series.label,):  # The axis names it already.
                entries.append((handle, series.label))
        return entries

    def _positions(self, series: Series) -> tuple[Floats, float]:
        """Where each value stands, and the width that it has there."""
        x = np.array([self.places[_name(x)] for x in series.x] if self.places else series.x, float)
        width = 0.76
        if not self.places and series.mark == "bars":
            gaps = np.diff(np.unique([x for s in self.abreast or [series] for x in s.x]))
            width *= float(gaps.min()) if len(gaps) else 1
        sharing = [other for other in self.abreast if not set(other.x).isdisjoint(series.x)]
        rank = next((rank for rank, other in enumerate(sharing) if other is series), None)
        if rank is None:
            return x, width
        width /= len(sharing) if series.mark == "bars" else len(sharing) + 0.6
        return x + (rank - (len(sharing) - 1) / 2) * width, width

    def _bars(self, series: Series, colour: str) -> Artist:
        x, width = self._positions(series)
        y = _numbers(series.y)
        base = np.array([self.stack.get(place, 0.0) for place in x.tolist()])
        if self.chart.stacked:
            self.stack.update(zip(x.tolist(), (base + np.nan_to_num(y)).tolist(), strict=True))
        draw = self.axes.barh if self.sideways else self.axes.bar
        draw(x, y, width, base, color=colour, edgecolor="white", linewidth=0.5)
        red, green, blue = (0.55 * part for part in to_rgb(colour))
        self._whiskers(series, x, to_hex((red, green, blue)))
        return Patch(color=colour)

    def _points(self, series: Series, colour: str, marker: str) -> Artist:
        x, _ = self._positions(series)
        crowded = len(x) > 3 * MAX_MARKERS
        self._whiskers(series, x, colour)
        (drawn,) = self.axes.plot(
            *self._across(x, _numbers(series.y)),
            color=colour,
            linestyle="none",
            marker=marker,
            markersize=3 if crowded else 5,
            alpha=0.5 if crowded else 1,
            rasterized=len(x) > MAX_LINE_POINTS,
            zorder=3,
        )
        return drawn

    def _line(self, series: Series, colour: str, marker: str, dashes: Any) -> Artist:
        x, _ = self._positions(series)
        kept = np.unique(np.linspace(0, len(x) - 1, min(len(x), MAX_LINE_POINTS)).astype(int))
        stepped = series.mark == "step"
        marked = len(x) == 1 or (len(x) <= MAX_MARKERS and not stepped and not series.benchmark)
        if series.low is not None and series.high is not None and len(x) > 1:
            band = self.axes.fill_betweenx if self.sideways else self.axes.fill_between
            low, high = _numbers(series.low)[kept], _numbers(series.high)[kept]
            step: Literal["post"] | None = "post" if stepped else None
            band(x[kept], low, high, step=step, color=colour, alpha=0.13, linewidth=0)
        else:
            self._whiskers(series, x, colour)
        (drawn,) = self.axes.plot(
            *self._across(x[kept], _numbers(series.y)[kept]),
            color=colour,
            linestyle=dashes,
            linewidth=1.1 if series.benchmark else 1.5,
            drawstyle="steps-post" if stepped else "default",
            marker=marker if marked else "",
            markersize=4,
            # A benchmark that is met exactly would otherwise vanish.
            zorder=4 if series.benchmark else 3,
        )
        return drawn

    def _whiskers(self, series: Series, x: Floats, colour: str) -> None:
        if series.low is not None and series.high is not None:
            draw = self.axes.hlines if self.sideways else self.axes.vlines
            draw(x, _numbers(series.low), _numbers(series.high), color=colour, linewidth=1.1)

    def _draw_references(self) -> list[tuple[Artist, str]]:
        entries: list[tuple[Artist, str]] = []
        taken = sum(s.benchmark and s.mark in ("line", "step") for s in self.chart.series)
        for index, reference in enumerate(self.chart.references, start=taken):
            level = (reference.axis == "y") != self.sideways
            line = (self.axes.axhline if level else self.axes.axvline)(
                reference.value,
                color=entrant_colour(reference.entrant, self.chart.entrants) or QUIET,
                linewidth=1,
                linestyle=DASHES[index % len(DASHES)],
            )
            entries.append((line, reference.label))
        return entries

    def _across(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return (y, x) if self.sideways else (x, y)

    def _label_axes(self) -> None:
        chart, axes = self.chart, self.axes
        x_axis, y_axis = (axes.yaxis, axes.xaxis) if self.sideways else (axes.xaxis, axes.yaxis)
        x_axis.set_label_text(_wrapped(chart.x_label, 24 if self.sideways else 60))
        y_axis.set_label_text(_wrapped(chart.y_label, 40))
        y_axis.grid(True)
        y_axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        if chart.y_range is not None:
            low, high = chart.y_range
            on_floor = any(series.mark == "bars" for series in chart.series) and low == 0
            seen = y_axis.get_data_interval()
            low, high = min(low, seen[0]), max(high, seen[1])
            margin = 0.03 * (high - low or 1)
            limits = low - (0 if on_floor else margin), high + margin
            (axes.set_xlim if self.sideways else axes.set_ylim)(limits)
        if self.places:
            self._label_categories()
        elif chart.log_x:
            axes.set_xscale("log")
            low, high = x_axis.get_data_interval()
            # At least a factor of ten, which always holds three labelled ticks.
            margin = max(1.6, math.sqrt(10 * low / high))
            axes.set_xlim(low / margin, high * margin)
            x_axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
            x_axis.set_major_formatter(FuncFormatter(lambda value, _: format_number(value)))
            x_axis.set_minor_formatter(NullFormatter())
        elif all(float(x).is_integer() for series in chart.series for x in series.x):
            x_axis.set_major_locator(
                MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            )

    def _label_categories(self) -> None:
        axes, names = self.axes, list(self.places)
        if self.sideways:
            axes.set_yticks(range(len(names)), [_wrapped(name, 26) for name in names])
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.tick_params(axis="y", length=0)
            return
        every = math.ceil(len(names) / MAX_TICKS)
        width = max(6, CHARACTERS_ACROSS * every // len(names) - 2)
        axes.set_xticks(range(0, len(names), every), [_wrapped(n, width) for n in names[::every]])
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.tick_params(axis="x", length=0)

    def _add_legend(self, entries: Sequence[tuple[Artist, str]]) -> None:
        shown = entries[:MAX_LEGEND_ENTRIES]
        labels = [_wrapped(label, CHARACTERS_ACROSS - 8) for _, label in shown]
        columns = max(
            1, min(len(labels), CHARACTERS_ACROSS // (max(map(len, labels), default=0) + 4))
        )
        lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
        left_out = len(entries) - len(shown)
        self.figure.legend(
            [handle for handle, _ in shown],
            labels,
            loc="outside lower center",
            ncols=columns,
            columnspacing=1.4,
            handletextpad=0.5,
            title=f"The first {len(shown)} of {len(entries)}" if left_out else None,
        )
        self.figure.set_figheight(self.figure.get_figheight() + (LINE_HEIGHT + 0.02) * lines + 0.1)


def _name(x: float | str) -> str:
    return x if isinstance(x, str) else format_number(x, 6)


def _numbers(values: Sequence[float | None]) -> Floats:
    return np.array(values, dtype=float)


def _wrapped(text: str, width: int) -> str:
    width = max(1, width * len(text) // (cell_len(text) or 1))  # Chinese is twice as wide.
    return textwrap.fill(shorten(printable(text), 4 * width), width)


def families_for(text: str) -> tuple[list[str], set[str]]:
    """The font families that draw `text` between them, and the characters that none has."""
    families, missing = [], {sign for sign in text if not sign.isspace()}
    for path in _paths():
        if found := {sign for sign in missing if ord(sign) in _characters(path)}:
            families.append(_registered(path))
            missing -= found
        if not missing:
            break
    return families, missing


def _paths() -> Iterator[str]:
    yield font_manager.findfont(MAIN_FAMILY)
    yield from _installed()


@cache
def _installed() -> list[str]:
    """Upright, regular faces first. Matplotlib's own list omits fonts newer than its cache."""
    faces = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # Bitmap fonts, such as emoji, cannot be loaded.
            face = font_manager.ttfFontProperty(font_manager.get_font(path))
            # The last-resort font claims every character, and draws each as a box.
            if "lastresort" not in face.name.lower().replace(" ", ""):
                faces.append((face.style != "normal", face.weight != 400, path))
    return [path for *_, path in sorted(faces)]


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
