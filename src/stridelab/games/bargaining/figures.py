"""The bargaining games' part of a report: offers against the equilibrium path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from stridelab import stats
from stridelab.core.records import Trial, TrialRecord
from stridelab.figures.data import Chart, Figure, Series
from stridelab.figures.subjects import Subject, shared_levels, subject_series, subject_table
from stridelab.games.bargaining.history import QUIT
from stridelab.values import digest

ROUNDS_CHARTED = 30
MAX_CHARTS = 12

_SCALE = "0 is the buyer's ideal and 1 the seller's"


class _Offers:
    """One seat's offers, on the scale of `Terms.position`."""

    def __init__(self) -> None:
        self.made: dict[int, stats.Tally] = defaultdict(stats.Tally)
        self.equilibrium: dict[int, stats.Tally] = defaultdict(stats.Tally)
        self.opening_gap = stats.Tally()
        self.distance = stats.Tally()

    def add(self, trial: Trial, seat: str) -> None:
        made, path = (_numbers(trial.result.details.get(key)) for key in ("offers", "equilibrium"))
        for number, position in enumerate(path, start=1):
            self.equilibrium[number].add(position, trial.series)
        offers = (d for d in trial.decisions if d.kind == "offer" and d.played != QUIT)
        own = [
            (index, offer)
            for index, (decision, offer) in enumerate(zip(offers, made, strict=False))
            if decision.seat == seat and decision.action is not None
        ]
        for index, offer in own:
            self.made[index + 1].add(offer, trial.series)
        # Rounding error would otherwise be reported, with an interval.
        gaps = [round(offer - path[index], 12) for index, offer in own if index < len(path)]
        for gap in gaps:
            self.distance.add(abs(gap), trial.series)
        if gaps:
            self.opening_gap.add(gaps[0], trial.series)


def by_round(title: str, y_label: str, paths: Mapping[str, Sequence[float]]) -> Chart:
    """A solution's figure: a line for each of `paths`, from the first round on."""
    series = (
        Series(label=label, x=tuple(range(1, len(path) + 1)), y=tuple(path))
        for label, path in paths.items()
    )
    return Chart(title=title, x_label="Round", y_label=y_label, series=tuple(series))


def offers_against_equilibrium(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    settings: dict[tuple[str, str], dict[Subject, _Offers]] = defaultdict(
        lambda: defaultdict(_Offers)
    )
    cell = None
    for record in trials:
        if record.cell is not cell:
            cell = record.cell
            peers = settings[cell.game, digest(cell.parameters)]
        for seat, subject in record.subjects.items():
            peers[subject].add(record.trial, seat)
    charts = [
        _chart(game, peers)
        for (game, _), peers in settings.items()
        if any(offers.made for offers in peers.values())
    ]
    caption = f"On a scale where {_SCALE}. Default moves are left out."
    if charts[MAX_CHARTS:]:
        caption += f" The charts show the first {MAX_CHARTS} of {len(charts)} settings."
    rows = (
        (
            subject,
            {
                "first offer minus equilibrium": stats.mean(own.opening_gap, floor=-1, ceiling=1),
                "mean distance from the path": stats.mean(own.distance, floor=0, ceiling=1),
            },
        )
        for peers in settings.values()
        for subject, own in peers.items()
    )
    table = subject_table("Distance from the equilibrium offers", rows, caption)
    return [*charts[:MAX_CHARTS], table]


def _chart(game: str, peers: Mapping[Subject, _Offers]) -> Chart:
    """The seats that share a game and its parameters, and so an equilibrium."""
    path = max((offers.equilibrium for offers in peers.values()), key=len)
    benchmark = Series(
        label="equilibrium",
        x=tuple(path),
        y=tuple(tally.sample().mean for tally in path.values()),
        benchmark=True,
    )
    means = {
        subject: {n: stats.mean(offers.made[n], floor=0, ceiling=1) for n in sorted(offers.made)}
        for subject, offers in peers.items()
    }
    title = "Offers against the equilibrium path" if path else "Offers"
    caption = (
        f"Mean offer with its 95% interval, where {_SCALE}. A round's offers come from the trials "
        f"that reached it, up to round {ROUNDS_CHARTED}."
    )
    if path:
        informed = ", had each side known the other's limit" * game.startswith("negotiation")
        caption += f" The path is the mean over all trials{informed}."
    return Chart(
        title=f"{title} in {game}{shared_levels(peers)}",
        caption=caption,
        x_label="Round",
        y_label="Offer (share of the range)",
        series=(*([benchmark] if path else []), *subject_series(means)),
        y_range=(0, 1),
    )


def _numbers(stored: object) -> list[float]:
    return [float(number) for number in stored] if isinstance(stored, list) else []
