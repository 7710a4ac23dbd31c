"""What a run may take in requests, tokens and money. It needs no key and asks no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from stridelab.core.game import Game
from stridelab.core.records import Cell, names_by_seat
from stridelab.figures.data import Table
from stridelab.models.pool import split_name
from stridelab.models.prices import BATCH_PRICE_SHARE, cost_of
from stridelab.models.providers import listed_reasoning
from stridelab.runs.entrants import RECORDED
from stridelab.runs.experiment import Experiment, models_in
from stridelab.runs.plugin_errors import blaming_plugins
from stridelab.runs.rehearsal import Exchange, Manner, rehearse
from stridelab.runs.settings import Settings
from stridelab.runs.trial import TrialPlan
from stridelab.values import Frozen, digest

TRIALS_REHEARSED = 2
MOST_CHARACTERS_A_TOKEN = 4.5
FEWEST_CHARACTERS_A_TOKEN = 2.0
"""Prose is near the first, and tables of numbers near the second."""


class Range(Frozen):
    low: int | float
    high: int | float


class Needs(Frozen):
    """What some trials may use, each as a low and a high estimate."""

    trials: int
    requests: Range
    prompt_tokens: Range
    completion_tokens: Range
    cost: Range | None
    """US dollars; None if a model's price is unknown."""


class CellNeeds(Needs):
    id: str
    label: str
    game: str
    seats: dict[str, str]
    factors: dict[str, Any]


class Forecast(Frozen):
    cells: tuple[CellNeeds, ...]
    total: Needs
    unpriced: tuple[str, ...]
    """The models whose price is unknown."""

    def table(self) -> Table:
        rows = [_row(cell.label, cell) for cell in self.cells]
        if len(rows) > 1:
            rows.append(_row(f"all {len(rows):,} cells", self.total))
        caption = (
            "Low: every reply is right and brief. High: replies are wrong and fill their token "
            "limit. Nothing was sent. Only a cap, such as --max-cost, is a guarantee."
        )
        if self.unpriced:
            caption += (
                f"\nNo price is known for {', '.join(self.unpriced)}; give it under `prices`."
            )
        return Table.of("Dry run", rows, caption)


_Use: TypeAlias = NDArray[np.float64]
"""Requests, prompt tokens, completion tokens and cost, which is NaN where a price is unknown."""


async def estimate(
    experiment: Experiment, settings: Settings, *, by_entrant: bool = False
) -> Forecast:
    """Ranges from rehearsing the first trials of each cell with stand-ins of each `Manner`.

    With `by_entrant`, the cells that have the same entrants are added up.
    """
    for name, _ in experiment.models():
        if not name.startswith("own:"):
            split_name(name)
    games, names = experiment.games(), names_by_seat(experiment.cells)
    rehearsed: dict[str, list[tuple[Manner, list[Exchange]]]] = {}
    ranges: dict[str, _Use] = {}
    rows = defaultdict(list)
    for cell in experiment.cells:
        if (key := _without_models(cell)) not in rehearsed:
            rehearsed[key] = await _rehearsals(cell, games[cell.id], experiment.seed_of(cell))
        trials = rehearsed[key]
        low = [_use(t, cell, settings, most=False) for manner, t in trials if manner != "lost"]
        high = [_use(t, cell, settings, most=True) for _, t in trials]
        ranges[cell.id] = cell.trials * np.array([np.min(low, axis=0), np.max(high, axis=0)])
        entrants = " vs ".join(names[seat.key] for seat in cell.seats.values())
        rows[entrants if by_entrant else cell.label].append(cell)
    cells = tuple(
        CellNeeds(
            id=label if by_entrant else first.id,
            label=label,
            game=first.game,
            seats={role: seat.label for role, seat in first.seats.items()},
            factors={} if by_entrant else first.factors,
            **dict(_needs([first, *others], ranges)),
        )
        for label, (first, *others) in rows.items()
    )
    unpriced = {
        name
        for name, base_url in experiment.models()
        if cost_of(name, 1, 1, prices=settings.prices, base_url=base_url) is None
    }
    total = _needs(experiment.cells, ranges)
    return Forecast(cells=cells, total=total, unpriced=tuple(sorted(unpriced)))


def _without_models(cell: Cell) -> str:
    """A digest that is equal for cells which differ only in their models."""
    seats = [seat.model_dump(exclude={"model", "base_url"}) for seat in cell.seats.values()]
    return digest([cell.model_dump(exclude={"id", "seats", "factors", *RECORDED}), seats])


async def _rehearsals(cell: Cell, game: Game, seed: int) -> list[tuple[Manner, list[Exchange]]]:
    if not models_in(cell):
        return [("able", [])]
    # A design whose form of reply the stand-in does not know must not be charged for retries.
    first_try = cell.without_retries()
    trials = []
    for manner in get_args(Manner):
        learned: dict[str, Any] = {}
        for number in range(min(cell.trials, TRIALS_REHEARSED)):
            plan = TrialPlan(cell if manner == "lost" else first_try, game, seed, number, learned)
            with blaming_plugins(plan.place):
                exchanges, trial = await rehearse(plan, manner)
            trials.append((manner, exchanges))
            learned = trial.learned if cell.series_length > 1 else {}
    return trials


def _use(exchanges: Sequence[Exchange], cell: Cell, settings: Settings, *, most: bool) -> _Use:
    characters = FEWEST_CHARACTERS_A_TOKEN if most else MOST_CHARACTERS_A_TOKEN
    requests: Counter[tuple[str, str | None, int, int]] = Counter()
    for exchange in exchanges:
        seat = cell.seats[exchange.seat]
        model = exchange.model or str(seat.model)
        limits = exchange.limits
        is_left_open = limits.reasoning_effort is None and limits.max_tokens is None
        may_reason = most and is_left_open and listed_reasoning(model) != "never"
        reply = limits.token_limit(reasons_by_default=may_reason)
        if not most:
            reply = min(reply, math.ceil(exchange.reply_characters / characters))
        base_url = None if exchange.model else seat.base_url
        requests[model, base_url, round(exchange.prompt_characters / characters), reply] += 1
    total = np.zeros(4)
    for (model, base_url, prompt, reply), count in requests.items():
        cost = cost_of(model, prompt, reply, prices=settings.prices, base_url=base_url)
        total += count * np.array([1, prompt, reply, math.nan if cost is None else cost])
    total[-1] *= BATCH_PRICE_SHARE if settings.batch else 1
    return total


def _needs(cells: Sequence[Cell], ranges: Mapping[str, _Use]) -> Needs:
    """`ranges` has each cell's low and high use, by its id."""
    *counts, (least, most) = np.sum([ranges[cell.id] for cell in cells], axis=0).T.tolist()
    requests, prompts, replies = (Range(low=round(low), high=round(high)) for low, high in counts)
    return Needs(
        trials=sum(cell.trials for cell in cells),
        requests=requests,
        prompt_tokens=prompts,
        completion_tokens=replies,
        cost=None if math.isnan(least + most) else Range(low=least, high=most),
    )


def _row(label: str, needs: Needs) -> dict[str, str | int]:
    prompts, replies = needs.prompt_tokens, needs.completion_tokens
    return {
        "cell": label,
        "trials": needs.trials,
        "requests": _span(needs.requests),
        "tokens": _span(Range(low=prompts.low + replies.low, high=prompts.high + replies.high)),
        "cost": "unknown" if needs.cost is None else _span(needs.cost, money=True),
    }


def _span(span: Range, *, money: bool = False) -> str:
    words = _dollars if money else _count
    return " to ".join(dict.fromkeys([words(span.low), words(span.high)]))


def _count(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size and number >= 10_000:
            return f"{number / size:.3g}{letter}"
    return f"{number:,.0f}"


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${max(amount, 1e-4):.4f}"
