"""What the people of a class chose in each situation, beside what the equilibrium does there."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from stridelab.analysis.replay import Replay
from stridelab.core.events import Decided
from stridelab.core.presentation import Situation
from stridelab.core.records import TrialRecord
from stridelab.core.spaces import Action
from stridelab.figures.subjects import listed
from stridelab.runs.experiment import people_in
from stridelab.web.jobs import LiveTrial
from stridelab.web.rendering import shown

MAX_BARS = 10
"""More amounts than this are counted in about as many ranges, and other actions as `others`."""
MAX_SITUATIONS = 40

Option: TypeAlias = str | float


class Choice(NamedTuple):
    seat: str
    situation: Situation
    chosen: Option
    is_equilibrium: bool
    """False where the situation holds only the best move of this one decision."""


class Bar(NamedTuple):
    label: str
    chosen: int
    benchmark: float
    """The share of the benchmark's play that falls here."""


@dataclass(frozen=True)
class Tally:
    seat: str
    situation: str
    count: int
    benchmark: str | None
    """What the class is set beside, if anything."""
    bars: list[Bar]
    means: tuple[float, float | None] | None
    """The class's and the benchmark's, where the choice is an amount."""


@runtime_checkable
class NamesSituations(Protocol):
    def situation(self, state: Any, seat: str) -> Situation | None:
        """The decision that `seat` faces. None counts it by its number, beside the best move."""


@runtime_checkable
class HasLikeSeats(Protocol):
    @property
    def seats_are_alike(self) -> bool:
        """Whether the players could change places, so that their choices are counted together."""


@runtime_checkable
class RevealsAtTheEnd(Protocol):
    def revealed_at_end(self, state: Any) -> Sequence[str]:
        """What all the players are shown when the game is over, such as a target."""


def ending_of(match: LiveTrial) -> list[str]:
    """How a group's game came out: what it revealed, and who earned most."""
    instance, payoffs = match.instance, match.trial.result.payoffs if match.trial else {}
    if not (paid := {seat: amount for seat, amount in payoffs.items() if amount is not None}):
        return []
    facts: list[str] = []
    if isinstance(instance, RevealsAtTheEnd):
        facts += instance.revealed_at_end(match.states[-1])
    if len(paid) > 2:
        last = {decided.seat: shown(decided.played) for decided in match.decisions()}
        is_one_choice = len(match.decisions()) == len(last) == len(paid)
        most = max(paid.values())
        winners = [seat for seat in paid if paid[seat] == most]
        named = [f"{seat} (chose {last[seat]})" if is_one_choice else seat for seat in winners]
        facts.append(f"highest payoff: {shown(most)}, to {listed(named)}")
    return facts


def choices_in(record: TrialRecord) -> Iterator[Choice]:
    """Those that people made in one trial."""
    replay, people, moves = Replay(record), people_in(record.cell), Counter[str]()
    are_alike = isinstance(replay.instance, HasLikeSeats) and replay.instance.seats_are_alike
    for decided in replay:
        if decided.seat in people and decided.action is not None:
            moves[decided.seat] += 1
            own = None
            if isinstance(replay.instance, NamesSituations):
                own = replay.instance.situation(replay.state, decided.seat)
            situation = own or _by_number(decided, moves[decided.seat])
            seat = "all players" if are_alike else decided.seat
            yield Choice(seat, situation, _option(decided.action), own is not None)


def tallies_of(choices: Iterable[Choice]) -> tuple[list[Tally], int]:
    """The commonest situations in the order in which they arose, and how many are left out."""
    alike: defaultdict[tuple[str, str], list[Choice]] = defaultdict(list)
    for choice in choices:
        alike[choice.seat, choice.situation.name].append(choice)
    commonest = set(sorted(alike, key=lambda key: -len(alike[key]))[:MAX_SITUATIONS])
    return [_tally(alike[key]) for key in alike if key in commonest], len(alike) - len(commonest)


def _by_number(decided: Decided, number: int) -> Situation:
    best = decided.action if decided.score.optimal else decided.score.best
    return Situation(f"{decided.kind}, move {number}", {} if best is None else {_option(best): 1})


def _option(action: Action) -> Option:
    return shown(action) if isinstance(action, tuple) else action


def _tally(choices: Sequence[Choice]) -> Tally:
    first, made = choices[0], Counter(choice.chosen for choice in choices)
    judged = [choice.situation.equilibrium for choice in choices if choice.situation.equilibrium]
    benchmark: defaultdict[Option, float] = defaultdict(float)
    for mix in judged:
        for option, probability in mix.items():
            benchmark[option] += probability
    groups = _grouped([*benchmark, *(option for option, _ in made.most_common())])
    bars = [
        Bar(
            label,
            sum(made[option] for option in options),
            sum(benchmark.get(option, 0) for option in options) / (len(judged) or 1),
        )
        for label, options in groups.items()
    ]
    mean = _mean(made)
    return Tally(
        seat=first.seat,
        situation=first.situation.name,
        count=len(choices),
        benchmark=("Equilibrium" if first.is_equilibrium else "Best play") if judged else None,
        bars=bars,
        means=None if mean is None else (mean, _mean(benchmark)),
    )


def _grouped(options: Sequence[Option]) -> dict[str, Sequence[Option]]:
    """The options of each bar: the amounts in rising order, and then the named options."""
    amounts = sorted({option for option in options if not isinstance(option, str)})
    names = list(dict.fromkeys(option for option in options if isinstance(option, str)))
    groups: dict[str, Sequence[Option]] = {shown(amount, 10): [amount] for amount in amounts}
    if len(amounts) > MAX_BARS:
        groups = dict(_ranges(amounts))
    groups |= {name: [name] for name in sorted(names[:MAX_BARS])}
    return groups | ({"others": names[MAX_BARS:]} if names[MAX_BARS:] else {})


def _ranges(amounts: Sequence[float]) -> Iterator[tuple[str, list[float]]]:
    """Ranges of one round width, the empty ones too, so that the bars show the distribution."""
    least = (amounts[-1] - amounts[0]) / MAX_BARS
    unit = 10.0 ** math.floor(math.log10(least))
    width = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    places = [math.floor(round(amount / width, 9)) for amount in amounts]
    are_whole = all(amount == round(amount) for amount in amounts)
    for place in range(places[0], places[-1] + 1):
        low, high = place * width, (place + 1) * width - are_whole
        ends = dict.fromkeys((shown(low, 10), shown(high, 10)))
        yield " to ".join(ends), [a for a, at in zip(amounts, places, strict=True) if at == place]


def _mean(weights: Mapping[Option, float]) -> float | None:
    """None unless all the options are amounts."""
    amounts = [option for option in weights if not isinstance(option, str)]
    is_numeric = amounts and len(amounts) == len(weights)
    return fmean(amounts, list(weights.values())) if is_numeric else None
