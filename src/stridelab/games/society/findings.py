"""Trust and reputation over time. Members affect each other, so a whole society is one unit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import get_args

from stridelab import stats
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Series, Table
from stridelab.figures.subjects import (
    Subject,
    joined,
    span_in_words,
    subject_labels,
    subject_series,
    subject_table,
)
from stridelab.games.society.history import Reputation, SocietyHistory

_UNITS = "Intervals take a whole society as the unit, so one society has none."


class _Societies:
    """The tallies of one cell."""

    def __init__(self) -> None:
        self.count = 0
        self.endowment = 0.0
        self.by_round: dict[str, dict[int, stats.Tally]] = defaultdict(
            lambda: defaultdict(stats.Tally)
        )
        self.overall: dict[str, stats.Tally] = defaultdict(stats.Tally)
        self.events: Counter[str] = Counter()
        self.first_members: list[tuple[float, int]] = []
        """Each member's mean return ratio and net praise, in the first society."""
        self._units: dict[tuple[int, int], int] = {}

    def add(self, record: TrialRecord) -> None:
        parameters = record.instance.model_dump()
        self.endowment = parameters["endowment"]
        unit = self._units.setdefault((record.seed, record.trial.series), len(self._units))
        past = SocietyHistory.model_validate(record.trial.result.details)
        ratios: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for pair in past.dealings:
            ratio = pair.ratio(parameters["multiplier"])
            self.by_round["sent"][pair.round].add(pair.sent, unit)
            self.by_round["ratio"][pair.round].add(ratio, unit)
            self.overall[pair.standing].add(pair.sent, unit)
            self.overall["sent"].add(pair.sent, unit)
            self.events.update(["dealings", *(["missing"] if pair.returned is None else [])])
            if ratio is not None:
                ratios[pair.trustee].append((pair.round, ratio))
        for number, reach in enumerate(past.reach, start=1):
            self.by_round["met"][number].add(reach.met, unit)
            self.by_round["met or heard of"][number].add(reach.known, unit)
        praise: Counter[str] = Counter()
        for report in past.reports:
            so_far = [ratio for when, ratio in ratios[report.about] if when <= report.round]
            self.overall[report.verdict].add(fmean(so_far) if so_far else None, unit)
            self.events.update([report.verdict, *(["hearsay"] if report.hops > 1 else [])])
            praise[report.about] += 1 if report.verdict == "praise" else -1
        if not self.count and past.reports:
            self.first_members = [
                (fmean(ratio for _, ratio in own), praise[m]) for m, own in ratios.items() if own
            ]
        self.count += 1

    def over_time(self, what: str, most: float = 1) -> dict[int, Estimate | None]:
        rounds = sorted(self.by_round[what].items())
        return {number: stats.mean(tally, floor=0, ceiling=most) for number, tally in rounds}

    def mean(self, what: str, most: float = 1) -> Estimate | None:
        return stats.mean(self.overall[what], floor=0, ceiling=most)

    def gap(self, first: str, second: str) -> Estimate | None:
        found = stats.paired(self.overall[first], self.overall[second])
        return None if found is None else found.estimate


def exhibits(trials: Iterable[TrialRecord]) -> list[Figure]:
    groups: dict[Subject, _Societies] = defaultdict(_Societies)
    for record in trials:
        groups[joined(record.subjects.values())].add(record)
    charts = [chart for chart in _charts(groups) if any(series.x for series in chart.series)]
    return [*charts, *(table for table in _tables(groups) if table.rows)]


def _charts(groups: Mapping[Subject, _Societies]) -> Iterator[Chart]:
    labels = subject_labels(groups)
    yield Chart(
        title="Trust over time",
        caption=f"The mean of the valid amounts. {_UNITS}",
        x_label="round",
        y_label="dollars sent",
        y_range=(0, 1),
        series=subject_series({s: g.over_time("sent", g.endowment) for s, g in groups.items()}),
    )
    yield Chart(
        title="Trustworthiness over time",
        x_label="round",
        y_label="share of the receipts returned",
        series=subject_series({subject: g.over_time("ratio") for subject, g in groups.items()}),
        y_range=(0, 1),
    )
    yield Chart(
        title="The spread of reputation",
        caption="How many of the others the average member knows of at a round's end. The gap "
        "between a pair of lines is the work of talk.",
        x_label="round",
        y_label="share of the other members",
        series=tuple(
            Series.of(f"{labels[subject]}: {what}", group.over_time(what), entrant=subject.entrant)
            for subject, group in groups.items()
            for what in ("met or heard of", "met")
            if what == "met" or group.events["praise"] + group.events["warn"]
        ),
        y_range=(0, 1),
    )
    yield Chart(
        title="Reputation against conduct",
        caption="A point for each member of the first society who was ever trusted.",
        x_label="mean share of the receipts returned",
        y_label="praises less warnings",
        series=tuple(
            Series(
                label=labels[subject],
                entrant=subject.entrant,
                x=tuple(ratio for ratio, _ in group.first_members),
                y=tuple(praise for _, praise in group.first_members),
                mark="points",
            )
            for subject, group in groups.items()
            if group.first_members
        ),
    )


def _tables(groups: Mapping[Subject, _Societies]) -> Iterator[Table]:
    labels = subject_labels(groups)
    sent = {labels[subject]: g.mean("sent", g.endowment) for subject, g in groups.items()}
    yield subject_table(
        "Dollars sent, by what the sender knew of the trustee",
        ((subject, _by_standing(group)) for subject, group in groups.items()),
        "Hearsay counts only where the two have not met, and goes by its majority. A dealing "
        f"with a missing amount has no payoffs. {_UNITS}",
    ).saying(span_in_words("The mean amount sent", sent))
    yield subject_table(
        "What was told",
        ((s, _told(g)) for s, g in groups.items() if g.events["praise"] + g.events["warn"]),
        "The return ratios are those that the members spoken of had shown until then. Talk is "
        "informative if the praised had returned more than those warned against.",
    )


def _by_standing(group: _Societies) -> dict[str, Entry]:
    return {
        "societies": group.count,
        "sent": group.mean("sent", group.endowment),
        "incomplete dealings": f"{group.events['missing']} of {group.events['dealings']}",
        **{standing: group.mean(standing, group.endowment) for standing in get_args(Reputation)},
        "praised less warned": group.gap("praised", "warned against"),
    }


def _told(group: _Societies) -> dict[str, Entry]:
    return {
        "praises": group.events["praise"],
        "warnings": group.events["warn"],
        "from hearsay": group.events["hearsay"],
        "return ratio of the praised": group.mean("praise"),
        "return ratio of the warned against": group.mean("warn"),
        "difference": group.gap("praise", "warn"),
    }
