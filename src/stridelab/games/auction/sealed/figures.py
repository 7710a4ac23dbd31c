"""The chart of sealed bids against values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from stridelab.core.records import TrialRecord
from stridelab.core.stepper import first_view
from stridelab.figures.data import Chart, Series
from stridelab.figures.subjects import Subject, shared_levels, subject_labels
from stridelab.games.auction.sealed.terms import SealedView, Terms

MAX_POINTS = 300
"""Bids drawn for each agent in a chart."""
CURVE_POINTS = 41


def bid_charts(trials: Iterable[TrialRecord]) -> list[Chart]:
    """One chart for each set of terms."""
    points: dict[Terms, dict[Subject, list[tuple[float, float]]]] = defaultdict(dict)
    for record in trials:
        for decided in record.trial.decisions:
            if subject := record.subjects.get(decided.seat):
                view = first_view(record.instance, decided.seat)
                assert isinstance(view, SealedView)
                shown = points[view.terms].setdefault(subject.without("seat"), [])
                if isinstance(decided.action, int | float) and len(shown) < MAX_POINTS:
                    shown.append((view.value, decided.action))
    return [_bid_chart(terms, bids) for terms, bids in points.items()]


def _bid_chart(terms: Terms, bids: Mapping[Subject, Sequence[tuple[float, float]]]) -> Chart:
    labels = subject_labels(bids)
    observed = (
        Series(
            label=labels[subject],
            x=tuple(value for value, _ in points),
            y=tuple(bid for _, bid in points),
            mark="points",
            entrant=subject.entrant,
        )
        for subject, points in bids.items()
    )
    count = 2 if terms.is_textbook else CURVE_POINTS
    values = np.linspace(*terms.usual_values, count).tolist()
    in_equilibrium = terms.rival_bids is None
    best = Series(
        label="equilibrium" if in_equilibrium else "best response",
        x=tuple(values),
        y=tuple(map(terms.competition.best_response, values)),
        benchmark=True,
    )
    assumed = " Regret assumes rivals who bid on the line." * in_equilibrium
    return Chart(
        title=f"Bids in a {terms.name} of {terms.bidders} bidders{shared_levels(bids)}",
        caption=f"Each entrant's first {MAX_POINTS} bids.{assumed}",
        x_label="private cost" if terms.lowest_wins else "private value",
        y_label="bid",
        series=(*observed, best),
    )
