"""What a run may take in requests, tokens and money. It needs no key and asks no model.

Trials are rehearsed with a stand-in for every model, to see what the real ones would be asked.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from stridelab.agents.base.context import Outside, Query
from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.agents.operations.stride_stepwise import StrideStepwise, as_steps
from stridelab.agents.operations.toolkit_design import ThinkingDesign
from stridelab.agents.tool_using.react import React
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision, Score
from stridelab.core.records import Cell, Seat
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, Nothing
from stridelab.core.view import SEND, TALK, View
from stridelab.figures.data import Table
from stridelab.models.pool import ModelPool, split_name
from stridelab.models.prices import BATCH, cost_of, terms_in
from stridelab.models.protocol import Reply, Request
from stridelab.models.remote.quirks import listed_reasoning
from stridelab.plugins import blaming_plugins
from stridelab.reasoning.calls import write_call
from stridelab.reasoning.demonstration import trace
from stridelab.reasoning.thoughts import fenced
from stridelab.runs.entrants import RECORDED
from stridelab.runs.experiment import Experiment, models_in
from stridelab.runs.programs import NamesReferenceMoves
from stridelab.runs.scoring import Scorer
from stridelab.runs.settings import Settings
from stridelab.runs.trial import TrialPlan, play_trial
from stridelab.status import doing
from stridelab.text.display import format_action
from stridelab.values import Frozen, digest

TRIALS_REHEARSED = 2
REQUESTS_OF_A_LONG_TRIAL = 50
"""Its many requests even each other out, so one such trial is rehearsed."""
MOST_CHARACTERS_A_TOKEN = 4.5
FEWEST_CHARACTERS_A_TOKEN = 2.0
"""Prose is near the first, and tables of numbers near the second."""

Manner: TypeAlias = Literal["able", "careless", "lost"]
"""Answers well at the first try; answers in due form but at random; or never answers."""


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
    notes: tuple[str, ...] = ()
    """What was assumed or ignored in reading the experiment's files."""

    def table(self, heading: str = "cell", title: str = "Dry run") -> Table:
        rows = [{heading: cell.label, **_row(cell)} for cell in self.cells]
        if len(rows) > 1:
            rows.append({heading: "in all", **_row(self.total)})
        caption = (
            "Low: every reply is right and brief. High: replies are wrong and fill their token "
            "limit. Nothing has been sent yet. Only a cap, such as --max-cost, is a guarantee."
        )
        if self.unpriced:
            caption += (
                f"\nNo price is known for {', '.join(self.unpriced)}; give it under `prices`."
            )
        return Table.of(title, rows, caption)


@dataclass(frozen=True)
class Exchange:
    seat: str
    model: str | None
    """None for the seat's own."""
    prompt_characters: int
    reply_characters: int
    limits: Request
    """The request, less its messages."""


_Use: TypeAlias = NDArray[np.float64]
"""Requests, prompt tokens, completion tokens and cost, which is NaN where a price is unknown."""


async def estimate(
    experiment: Experiment, settings: Settings, group_of: Callable[[Cell], str] | None = None
) -> Forecast:
    """Ranges from rehearsing the first trials of each cell with stand-ins of each `Manner`.

    With `group_of`, the cells to which it gives the same label are added up.
    """
    for name, _ in experiment.models():
        if not name.startswith("own:"):
            split_name(name)
    rehearsed: dict[str, list[tuple[Manner, list[Exchange]]]] = {}
    ranges: dict[str, _Use] = {}
    rows = defaultdict(list)
    for number, cell in enumerate(experiment.cells, start=1):
        doing(f"rehearsing cell {number:,} of {len(experiment.cells):,}")
        if (key := _without_models(cell)) not in rehearsed:
            rehearsed[key] = await _rehearsals(cell, experiment)
        trials = rehearsed[key]
        low = [_use(t, cell, settings, most=False) for manner, t in trials if manner != "lost"]
        high = [_use(t, cell, settings, most=True) for _, t in trials]
        ranges[cell.id] = cell.trials * np.array([np.min(low, axis=0), np.max(high, axis=0)])
        rows[group_of(cell) if group_of else cell.label].append(cell)
    cells = tuple(
        CellNeeds(
            id=label if group_of else first.id,
            label=label,
            game=first.game,
            seats={role: seat.label for role, seat in first.seats.items()},
            factors={} if group_of else first.factors,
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
    return Forecast(
        cells=cells, total=total, unpriced=tuple(sorted(unpriced)), notes=experiment.notes
    )


def _without_models(cell: Cell) -> str:
    """A digest that is equal for cells which differ only in their models."""
    seats = [seat.model_dump(exclude={"model", "base_url"}) for seat in cell.seats.values()]
    return digest([cell.model_dump(exclude={"id", "seats", "factors", *RECORDED}), seats])


async def _rehearsals(cell: Cell, experiment: Experiment) -> list[tuple[Manner, list[Exchange]]]:
    game, seed = experiment.game_of(cell), experiment.seed_of(cell)
    if not models_in(cell):
        return [("able", [])]
    # A design whose form of reply the stand-in does not know must not be charged for retries.
    first_try = cell.without_retries()
    trials = []
    for manner in get_args(Manner):
        learned: dict[str, Any] = {}
        for number in range(min(cell.trials, TRIALS_REHEARSED)):
            plan = TrialPlan(cell if manner == "lost" else first_try, game, seed, number, learned)
            stand_in = _StandIn(plan, manner)
            with blaming_plugins(plan.place):
                outside = Outside(ModelPool(), stand_in, rehearsal=True)
                scorer = _NoScorer(plan.instance.among(cell.seats), {})
                trial = await play_trial(
                    _with_quick_references(plan), outside, stand_in.see, scorer
                )
            trials.append((manner, stand_in.exchanges))
            if len(stand_in.exchanges) > REQUESTS_OF_A_LONG_TRIAL and cell.series_length == 1:
                break
            learned = trial.learned if cell.series_length > 1 else {}
    return trials


def _with_quick_references(plan: TrialPlan) -> TrialPlan:
    """The stand-in plays for `reference` from the game's solution, which spares redoing that."""
    if not isinstance(plan.game.sample, NamesReferenceMoves):
        return plan
    person = Seat(agent="human")
    seats = {r: person if s.agent == "reference" else s for r, s in plan.cell.seats.items()}
    return replace(plan, cell=plan.cell.model_copy(update={"seats": seats}))


def _use(exchanges: Sequence[Exchange], cell: Cell, settings: Settings, *, most: bool) -> _Use:
    characters = FEWEST_CHARACTERS_A_TOKEN if most else MOST_CHARACTERS_A_TOKEN
    requests: Counter[tuple[str, str | None, int, int]] = Counter()
    terms = {}
    for exchange in exchanges:
        seat = cell.seats[exchange.seat]
        model = exchange.model or str(seat.model)
        limits = exchange.limits
        terms[model] = terms_in(limits.extra_body) | (BATCH if settings.batch else {})
        is_left_open = limits.reasoning_effort is None and limits.max_tokens is None
        may_reason = most and is_left_open and listed_reasoning(model) != "never"
        reply = limits.token_limit(reasons_by_default=may_reason)
        if not most:
            reply = min(reply, math.ceil(exchange.reply_characters / characters))
        base_url = None if exchange.model else seat.base_url
        requests[model, base_url, round(exchange.prompt_characters / characters), reply] += 1
    total = np.zeros(4)
    for (model, base_url, prompt, reply), count in requests.items():
        cost = cost_of(
            model, prompt, reply, prices=settings.prices, base_url=base_url, terms=terms[model]
        )
        total += count * np.array([1, prompt, reply, math.nan if cost is None else cost])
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


def _row(needs: Needs) -> dict[str, str | int]:
    prompts, replies = needs.prompt_tokens, needs.completion_tokens
    return {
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


class _NoScorer(Scorer):
    """No agent is told its scores, so they change nothing that is asked."""

    def score(self, *_: object, **__: object) -> Score:
        return Score()


class _StandIn:
    """A journal that has an answer to everything, so that no model is ever reached."""

    def __init__(self, plan: TrialPlan, manner: Manner) -> None:
        self.exchanges: list[Exchange] = []
        self._plan = plan
        self._manner = manner
        self._rng = Chance(plan.seed, plan.number).stream("rehearsal")
        self._scripts: dict[str, Iterator[str]] = {}

    def see(self, instance: Rules[Any], state: Any) -> None:
        self._instance, self._state, self._scripts = instance, state, {}

    async def once(self, query: Query, fetch: Callable[[], Awaitable[JsonValue]]) -> JsonValue:
        if query.kind == "lookup":
            return await fetch()
        view = self._instance.view(self._state, query.seat)
        if query.kind == "person":
            return Decision(action=self._action(view), source="person").model_dump(mode="json")
        assert isinstance(query.content, dict)
        fields = dict(query.content)
        model = str(fields.pop("model"))
        request = Request.model_validate(fields)
        text = self._reply(view, request)
        prompt = [message.text for message in request.messages]
        prompt += [tool.model_dump_json() for tool in request.tools]
        self.exchanges.append(
            Exchange(
                query.seat,
                None if model == self._plan.cell.seats[query.seat].model else model,
                sum(map(len, prompt)),
                len(text),
                request.model_copy(update={"messages": (), "tools": (), "grammar": None}),
            )
        )
        return Reply(text=text).model_dump(mode="json")

    def _reply(self, view: View, request: Request) -> str:
        if self._manner == "lost":
            words = (request.max_tokens or request.answer_tokens) // 2
            return "Erm. " * min(words, 5000) + "\n" + fenced(f"print({len(self.exchanges)})")
        if isinstance(view.space, Nothing):
            return "Noted."
        if view.seat not in self._scripts:
            self._scripts[view.seat] = self._script(view)
        return (
            next(self._scripts[view.seat], None) or f"Answer: {format_action(self._action(view))}"
        )

    def _script(self, view: View) -> Iterator[str]:
        """The replies that come before the answer, for designs that work through operations."""
        for design in map(DESIGNS.find, designs_in(dict(self._plan.cell.seats[view.seat]))):
            # Finding a toolkit may solve the game, so only a design that has use for one does.
            operates = issubclass(design, ThinkingDesign | React | StrideStepwise)
            if not (toolkit := operates and self._instance.toolkit_for(view)):
                continue
            if issubclass(design, ThinkingDesign):
                yield fenced(toolkit.algorithm.strip())
            elif issubclass(design, React):
                calls = trace(toolkit, view, toolkit.algorithm).calls
                yield from (f"Action: {write_call(c.operation, c.arguments)}" for c in calls)
            else:
                bare = {each.call_name() for each in toolkit.operations if not each.model_fields}
                for step, made in as_steps(trace(toolkit, view, toolkit.algorithm)):
                    yield step.line()
                    yield from (json.dumps(c.arguments) for c in made if c.operation not in bare)

    def _action(self, view: View) -> Action:
        if self._plan.cell.seats[view.seat].agent == "reference":
            assert isinstance(self._instance, NamesReferenceMoves)
            if view.kind == TALK:
                return SEND
            return view.space.check(self._instance.reference_answer(self._state, view.seat))
        action = view.space.sample(self._rng)
        if self._manner != "able":
            return action
        best = self._instance.score(self._state, view.seat, action).best
        return action if best is None else best
