"""How far the advice moves when one input is off and the rest are right."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from itertools import islice

from stridelab.advice.answer import Value, in_words
from stridelab.advice.form import Measure
from stridelab.advice.route import Advice
from stridelab.errors import InputError
from stridelab.figures.data import Table

MOST_INPUTS_VARIED = 16
SHARE_STEP = 0.05
AMOUNT_STEP = 0.1
"""Of the spread of the amounts: a tenth of a house's price would swamp what is being split."""


async def sensitivity(
    advise: Callable[[Mapping[str, Value]], Awaitable[Advice]],
    values: Mapping[str, Value],
    measures: Mapping[str, Measure],
    advice: Advice,
) -> Table | None:
    """`advise` solves again for other `values`. Those that have a measure are varied."""
    if not advice.brief:
        return None
    rows = []
    for name, alternatives in islice(_alternatives(values, measures), MOST_INPUTS_VARIED):
        row = [name]
        for value in alternatives:
            try:
                changed = (await advise({**values, name: value})).brief
            except InputError:
                changed = "no answer"
            row += ["-", "-"] if value == values[name] else [in_words(value), changed]
        rows.append(tuple(row))
    if not rows:
        return None
    return Table(
        title="If an input is off",
        caption=f"Each is solved again with one input changed. As read: {advice.brief}.",
        columns=("input", "if lower", "then", "if higher", "then"),
        rows=tuple(rows),
    )


def _alternatives(
    values: Mapping[str, Value], measures: Mapping[str, Measure]
) -> Iterator[tuple[str, tuple[float, float]]]:
    read = {name: float(values[name]) for name in measures if name in values}
    amounts = [value for name, value in read.items() if measures[name] == "amount"]
    for name, value in read.items():
        match measures[name]:
            case "count":
                yield name, (max(int(value) - 1, 1), int(value) + 1)
            case "share":
                yield name, (max(value - SHARE_STEP, 0), min(value + SHARE_STEP, 1))
            case "amount":
                step = AMOUNT_STEP * (max(amounts) - min(amounts) or abs(value))
                yield name, (max(value - step, 0) if value >= 0 else value - step, value + step)
