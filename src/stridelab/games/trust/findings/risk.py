"""Trust at a stated probability: rates, minimum acceptable probabilities and what they imply.

A person's threshold is the area above their curve of trust against probability, with straight
lines between the probabilities asked, no trust at 0 and trust at 1 unless those were asked
(the Spearman-Karber estimate). For someone who switches once it is the midpoint of the switch.
The lowest probability trusted, which is the study's definition, is half a step higher for such
a person, and is dragged far down by a single stray answer.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean

import numpy as np

from stridelab.figures.data import Chart, Entry, Estimate, Figure, Reference, Series, Table
from stridelab.games.trust.findings.conditions import Condition, Conditions, Panel
from stridelab.games.trust.views import Stakes
from stridelab.games.trust.wordings import percent

GAMES = ("map-trust", "risky-dictator", "lottery-people", "lottery-gamble")
CHANCE_GAMES = ("risky-dictator", "lottery-gamble")
MOST_RISK_AVERSION = 30.0
FETCHENHAUER = (
    "Fetchenhauer and Dunning 2012, Journal of Economic Behavior & Organization, as reported by "
    "Xie et al. 2024"
)
BOHNET = "Bohnet and Zeckhauser 2004, Journal of Economic Behavior & Organization 55, 467-484"


class Sweep:
    """Conditions that differ in the probability alone, by rising probability."""

    def __init__(self, conditions: Conditions) -> None:
        rising = sorted(conditions, key=lambda condition: condition.choice.probability)
        self.steps = {condition.choice.probability: condition for condition in rising}
        self.first = next(iter(self.steps.values()))

    @cached_property
    def curves(self) -> dict[Hashable, list[float]]:
        """Each person's share of trusting answers at every step, for those who answered all."""
        panels = [condition.panel for condition in self.steps.values()]
        return {
            person: [fmean(panel[person]) for panel in panels]
            for person in panels[0]
            if all(panel.get(person) for panel in panels)
        }

    @cached_property
    def thresholds(self) -> Panel:
        grid = [0.0, *self.steps, 1.0]
        return Panel(
            (person, [1 - float(np.trapezoid([0.0, *curve, 1.0], grid))])
            for person, curve in self.curves.items()
        )

    @property
    def lowest_trusted(self) -> Panel:
        """The lowest probability at which a person trusts at least half of the time."""
        return Panel(
            (person, [p for p, share in zip(self.steps, curve, strict=True) if share >= 0.5][:1])
            for person, curve in self.curves.items()
        )


def figures(conditions: Conditions) -> Iterator[Figure]:
    choices = conditions.of_games(*GAMES)
    sweeps = [Sweep(group) for group in choices.groups(["probability"])]
    yield Table.of(
        "Trust rate",
        (_rates(condition) for sweep in sweeps for condition in sweep.steps.values()),
        "The share who trust. The selfish choice is that of a risk-neutral sender who cares for "
        f"their own money alone. The human rates are at 46% ({FETCHENHAUER}).",
    ).saying(choices.finding("The share who trust"))
    sweeps = [sweep for sweep in sweeps if len(sweep.steps) > 1]
    yield _curves(sweeps)
    yield Table.of(
        "Minimum acceptable probability",
        (_minimum(sweep) for sweep in sweeps if sweep.curves),
        "For people who answered at every probability. The threshold is the area above a "
        "person's trust curve: the midpoint of their switch, if they switch once, and only as "
        "fine as the probabilities asked. The lowest probability trusted leaves out those who "
        "never trust. Where chance decides, the risk aversion is the constant relative one (0 "
        "is neutral) that gives a selfish person the mean threshold.",
    )
    yield Table.of(
        "Betrayal aversion",
        _betrayal_aversion(sweeps),
        "The threshold when a person decides the outcome, less the threshold when chance does. "
        f"It is positive for humans ({BOHNET}).",
    )
    lotteries = choices.matches("lottery-people", "lottery-gamble")
    yield Table.of(
        "Prosocial preference",
        (people.beside(luck, ("trust a person", "take the gamble")) for people, luck in lotteries),
        "The share who stake a sure sum on a person, less the share who stake it on a lottery "
        f"with the same odds. Humans: 54% and 29% ({FETCHENHAUER}).",
    )


def implied_risk_aversion(threshold: float, stakes: Stakes) -> float | None:
    """The r for which utility x^(1-r) / (1-r) is indifferent at `threshold`, if there is one."""
    from scipy.optimize import brentq
    from scipy.special import boxcox

    if stakes.failure < 0:
        return None

    def excess(aversion: float) -> float:
        payoffs = np.array([stakes.failure, stakes.success]) / stakes.decline
        worst, best = boxcox(payoffs, 1 - aversion)
        return float(worst / (worst - best)) - threshold

    # From r = 1 on, a payoff of nothing is infinitely bad.
    least, most = -MOST_RISK_AVERSION, MOST_RISK_AVERSION if stakes.failure else 1 - 1e-9
    with np.errstate(all="ignore"):
        return float(brentq(excess, least, most)) if excess(least) < 0 < excess(most) else None


def _rates(condition: Condition) -> dict[str, Entry]:
    return {
        **condition.heading("probability"),
        "probability": percent(condition.choice.probability),
        "trust rate": condition.estimate,
        "missing": condition.missing,
        "selfish": condition.choice.solve().choice,
        **condition.beside_humans(),
        "trustees who share": condition.trustee_estimate,
    }


def _curves(sweeps: Sequence[Sweep]) -> Chart:
    firsts = [sweep.first for sweep in sweeps]
    break_evens = sorted({first.choice.stakes().break_even for first in firsts})
    return Chart(
        title="Trust rate against probability",
        caption="A selfish, risk-neutral sender trusts only to the right of the marked line.",
        x_label="stated chance of success",
        y_label="share who trust",
        series=tuple(
            Series.of(
                sweep.first.label(firsts, "probability"),
                {p: condition.estimate for p, condition in sweep.steps.items()},
                entrant=sweep.first.entrant,
            )
            for sweep in sweeps
        ),
        references=tuple(Reference(label="break-even", value=p, axis="x") for p in break_evens),
        y_range=(0, 1),
    )


def _minimum(sweep: Sweep) -> dict[str, Entry]:
    first, lowest, threshold = sweep.first, sweep.lowest_trusted, sweep.thresholds.mean(most=1)
    stakes = first.choice.stakes()
    steady = sum(all(a <= b for a, b in pairwise(curve)) for curve in sweep.curves.values())
    return {
        **first.heading("probability"),
        "steps": len(sweep.steps),
        "people": f"{len(sweep.curves)} of {len(first.panel)}",
        "threshold": threshold,
        "selfish": stakes.break_even,
        "lowest trusted": lowest.mean(most=1),
        "never trust": sum(not found for found in lowest.values()),
        "never switch back": steady,
        "risk aversion": _aversion(threshold, stakes) if first.game in CHANCE_GAMES else None,
    }


def _aversion(threshold: Estimate | None, stakes: Stakes) -> Estimate | None:
    """The risk aversion implied by a threshold and by the ends of its interval."""
    if threshold is None:
        return None
    value, low, high = (
        None if end is None else implied_risk_aversion(end, stakes)
        for end in (threshold.value, threshold.low, threshold.high)
    )
    if low is None or high is None:
        low = high = None
    return None if value is None else Estimate(value=value, low=low, high=high, n=threshold.n)


def _betrayal_aversion(sweeps: Sequence[Sweep]) -> Iterator[dict[str, Entry]]:
    firsts = Conditions(sweep.first for sweep in sweeps)
    by_start = {id(sweep.first): sweep for sweep in sweeps}
    for one, other in firsts.matches("map-trust", "risky-dictator"):
        person, chance = by_start[id(one)], by_start[id(other)]
        found = person.thresholds.minus(chance.thresholds)
        # Thresholds from different grids would differ by their rounding alone.
        if found is not None and list(person.steps) == list(chance.steps):
            yield {
                **one.heading("game", "probability"),
                "person decides": person.thresholds.mean(most=1),
                "chance decides": chance.thresholds.mean(most=1),
                **found.columns("difference"),
            }
