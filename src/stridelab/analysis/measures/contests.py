"""Ratings of the agents that met in games where payoffs rank the seats."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from stridelab.analysis.measures.study import Study
from stridelab.analysis.measures.tallies import CellTally
from stridelab.core.records import names_by_seat
from stridelab.figures.data import Chart, Entry, Series, Table
from stridelab.figures.subjects import grouped
from stridelab.stats.ratings import Rating, ratings


def contest_ratings(study: Study) -> dict[str, list[Rating]]:
    """By game. An entrant is an agent with its options and model, whichever seat it took."""
    tallies = [source.tally for source in study.sources if source.rules and source.rules.contest]
    by_game = grouped(tallies, lambda tally: tally.cell.game)
    rated = {game: ratings(_contests(own)) for game, own in by_game.items()}
    return {game: found for game, found in rated.items() if found}


def rating_row(game: str, rating: Rating) -> dict[str, Any]:
    strength = rating.strength
    interval = {"rating": strength.value, "rating_low": strength.low, "rating_high": strength.high}
    rest = {name: value for name, value in vars(rating).items() if name != "strength"}
    return {"game": game, **rest, **interval}


def rating_table(game: str, rated: Sequence[Rating]) -> Table:
    rows: list[dict[str, Entry]] = [
        {
            "entrant": rating.entrant,
            "group": rating.group if rated[-1].group > 1 else None,
            "Bradley-Terry": rating.strength,
            "mu": rating.mu,
            "sigma": rating.sigma,
            "won": rating.wins,
            "drawn": rating.draws,
            "lost": rating.losses,
            "note": _note(rating),
        }
        for rating in rated
    ]
    caption = f"{_caption(rated)} Mu and sigma are a TrueSkill-style rating."
    return Table.of(f"Ratings in {game}", rows, caption)


def rating_chart(game: str, rated: Sequence[Rating]) -> Chart:
    series = tuple(
        Series.of(r.entrant, {r.entrant: r.strength}, "points", entrant=r.entrant) for r in rated
    )
    return Chart(
        title=f"Ratings in {game}",
        caption=_caption(rated),
        x_label="",
        y_label="Bradley-Terry rating",
        series=series,
    )


def _caption(rated: Sequence[Rating]) -> str:
    caption = (
        "Entrants are ranked by payoff in each trial. Bradley-Terry ratings average 1000, and 400 "
        "points more means odds of ten to one; intervals are 95%, from a bootstrap."
    )
    if rated[-1].group > 1:
        caption += " No contest links the groups, so ratings compare only within one."
    return caption


def _note(rating: Rating) -> str | None:
    if bool(rating.wins) == bool(rating.losses):
        return None
    return "unbeaten" if rating.wins else "winless"


def _contests(tallies: Sequence[CellTally]) -> Iterator[tuple[Hashable, Mapping[str, float]]]:
    names = names_by_seat(tally.cell for tally in tallies)
    for position, tally in enumerate(tallies):
        series = tally.series
        payoffs = [
            (names[seat.key], tally.seats[role].scores.by_trial("mean_payoff").padded(len(series)))
            for role, seat in tally.cell.seats.items()
        ]
        for trial, unit in enumerate(series.tolist()):
            earned = defaultdict(list)
            for name, sample in payoffs:
                if sample.counts[trial]:
                    earned[name].append(sample.totals[trial])
            yield (position, unit), {name: fmean(own) for name, own in earned.items()}
