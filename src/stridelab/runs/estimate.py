"""What a run may take in requests, tokens and money. It needs no key and asks no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from stridelab.core.game import Game
from stridelab.core.records import Cell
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

    def by_seats(self) -> "Forecast":
        """The same forecast, with the cells that have the same players added up."""
        groups = defaultdict(list)
        for cell in self.cells:
            groups[" vs ".join(cell.seats.values())].append(cell)
        cells = (
            own[0].model_copy(update={"id": label, "label": label, "factors": {}, **_summed(own)})
            for label, own in groups.items()
        )
        return self.model_copy(update={"cells": tuple(cells)})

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


class _Use(NamedTuple):
    requests: float
    prompt_tokens: float
    completion_tokens: float
    cost: float
    """NaN where a price is unknown."""


async def estimate(experiment: Experiment, settings: Settings) -> Forecast:
    """Ranges from rehearsing the first trials of each cell with stand-ins of each `Manner`."""
    for name, _ in experiment.models():
        if not name.startswith("own:"):
            split_name(name)
    games = experiment.games()
    rehearsed: dict[str, list[tuple[Manner, list[Exchange]]]] = {}
    cells, lows, highs = [], [], []
    for cell in experiment.cells:
        if (key := _without_models(cell)) not in rehearsed:
            rehearsed[key] = await _rehearsals(cell, games[cell.id], experiment.seed_of(cell))
        trials = rehearsed[key]
        low = [_use(t, cell, settings, most=False) for manner, t in trials if manner != "lost"]
        high = [_use(t, cell, settings, most=True) for _, t in trials]
        lows.append(_Use(*(min(each) * cell.trials for each in zip(*low, strict=True))))
        highs.append(_Use(*(max(each) * cell.trials for each in zip(*high, strict=True))))
        cells.append(
            CellNeeds(
                id=cell.id,
                label=cell.label,
                game=cell.game,
                seats={role: seat.label for role, seat in cell.seats.items()},
                factors=cell.factors,
                **dict(_needs(cell.trials, lows[-1:], highs[-1:])),
            )
        )
    unpriced = {
        name
        for name, base_url in experiment.models()
        if cost_of(name, 1, 1, prices=settings.prices, base_url=base_url) is None
    }
    total = _needs(experiment.trials, lows, highs)
    return Forecast(cells=tuple(cells), total=total, unpriced=tuple(sorted(unpriced)))


def _without_models(cell: Cell) -> str:
    """A digest that is equal for cells which differ only in their models."""
    seats = [seat.model_dump(exclude={"model", "base_url"}) for seat in cell.seats.values()]
    return digest([cell.model_dump(exclude={"id", "seats", "factors", *RECORDED}), seats])


async def _rehearsals(cell: Cell, game: Game, seed: int) -> list[tuple[Manner, list[Exchange]]]:
    if not models_in(cell):
        return [("able", [])]
    # A design whose form of reply the stand-in does not know must not be charged for retries.
    seats = {role: seat.model_copy(update={"retries": 0}) for role, seat in cell.seats.items()}
    first_try = cell.model_copy(update={"seats": seats})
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
    prompts = replies = total = 0.0
    for (model, base_url, prompt, reply), count in requests.items():
        cost = cost_of(model, prompt, reply, prices=settings.prices, base_url=base_url)
        prompts, replies = prompts + count * prompt, replies + count * reply
        total += count * (math.nan if cost is None else cost)
    return _Use(
        len(exchanges), prompts, replies, total * (BATCH_PRICE_SHARE if settings.batch else 1)
    )


def _needs(trials: int, lows: Sequence[_Use], highs: Sequence[_Use]) -> Needs:
    low, high = (_Use(*map(sum, zip(*uses, strict=True))) for uses in (lows, highs))
    counts = {
        name: Range(low=round(getattr(low, name)), high=round(getattr(high, name)))
        for name in ("requests", "prompt_tokens", "completion_tokens")
    }
    is_priced = not math.isnan(low.cost + high.cost)
    cost = Range(low=low.cost, high=high.cost) if is_priced else None
    return Needs(trials=trials, cost=cost, **counts)


def _summed(parts: Sequence[Needs]) -> dict[str, Any]:
    totals: dict[str, Any] = {"trials": sum(part.trials for part in parts)}
    for name in Needs.model_fields.keys() - totals.keys():
        spans = [getattr(part, name) for part in parts]
        if None not in spans:
            totals[name] = Range(low=sum(s.low for s in spans), high=sum(s.high for s in spans))
    return totals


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
