"""How fast agents learn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from stridelab import stats
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Figure
from stridelab.figures.subjects import Subject, subject_series

MAX_POINTS = 100


def regret_by_episode(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    totals: dict[Subject, dict[int, stats.Tally]] = defaultdict(lambda: defaultdict(stats.Tally))
    rates: dict[Subject, dict[int, stats.Tally]] = defaultdict(lambda: defaultdict(stats.Tally))
    for record in trials:
        (subject,), decisions = record.subjects.values(), record.trial.decisions
        regrets = np.bincount(
            [d.episode for d in decisions], [d.score.regret or 0 for d in decisions]
        )
        so_far = 0.0
        for block in np.array_split(np.arange(len(regrets)), min(len(regrets), MAX_POINTS)):
            so_far += float(regrets[block].sum())
            episode = int(block[-1]) + 1
            totals[subject][episode].add(so_far, unit=record.trial.series)
            rates[subject][episode].add(float(regrets[block].mean()), unit=record.trial.series)

    def chart(title: str, y_label: str, tallies: dict[Subject, dict[int, stats.Tally]]) -> Chart:
        return Chart(
            title=title,
            caption="The expected reward lost against a player who knows the model. Means over "
            "trials, with 95% intervals.",
            x_label="episode",
            y_label=y_label,
            series=subject_series(
                {
                    subject: {x: stats.mean(tally, floor=0) for x, tally in points.items()}
                    for subject, points in tallies.items()
                }
            ),
        )

    if not totals:
        return []
    return [
        chart("Cumulative regret", "regret so far", totals),
        chart("Regret by episode", "regret in the episode", rates),
    ]
