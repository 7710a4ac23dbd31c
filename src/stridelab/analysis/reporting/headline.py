"""What a report opens with: the finding in a sentence, one figure and one table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stridelab.analysis.measures.summary import heading, score_notes
from stridelab.analysis.reporting import charts
from stridelab.analysis.reporting.studied import (
    MEASURES,
    Pool,
    Studied,
    difference,
    estimate,
    grouped,
    having,
    main_measure,
    pooled,
)
from stridelab.core.exhibits import Chart, Estimate, Exhibit, Table
from stridelab.core.sentences import listed, ranking_in_words, span_in_words
from stridelab.core.subjects import Subject, subject_labels, subject_table, varied
from stridelab.stats.intervals import TAIL

MAX_ROWS = 12
MAX_LINES = 6
FEWEST_LEVELS_OF_A_TREND = 3


@dataclass(frozen=True)
class Headline:
    finding: str
    exhibits: Sequence[Exhibit]


def headline(seats: Pool, scores: Table, own: Sequence[Exhibit]) -> Headline:
    """`scores` has a row for each of `seats`, and `own` holds the games' own exhibits."""
    name = main_measure(seats)
    measured = having(seats, name)
    told = next((each for each in own if isinstance(each, Table) and each.finding), None)
    if told and name == "mean_payoff":
        figures = [each for each in own if isinstance(each, Chart)]
        return Headline(told.finding, [*figures[:1], told])
    if not measured:
        return Headline("No finished trial has a result yet.", [scores])
    pools, over = _few_enough(measured, name)
    rivals = _rivals(measured)
    is_ranked = _can_be_ranked(rivals, name)
    if is_ranked and len(pools) > len({subject.entrant for subject in pools}):
        scores = _pooled_table(_with_totals(pools), name, over)
    elif len(pools) < len(measured):
        scores = _pooled_table(pools, name, over)
    finding = _ranking(rivals, name) if is_ranked else _span(rivals, name)
    return Headline(finding, [_figure(measured, pools, name), scores])


def _few_enough(seats: Pool, name: str) -> tuple[Mapping[Subject, Pool], list[str]]:
    """The seats, pooled over as few traits as give a short table, and those traits."""
    differing = varied(seat.subject for seat in seats)
    levels = [level for level in seats[0].subject.levels if level != "game"]
    # Payoffs of different games are in different units.
    traits = ["seat", *reversed(levels), *(["game"] if name != "mean_payoff" else [])]
    traits = sorted((t for t in traits if t in differing), key=lambda trait: trait != "opponent")
    pools = charts.by_seat(seats)
    over = [trait for trait in traits if trait not in varied(pools)]
    for trait in traits:
        if len(pools) > MAX_ROWS and trait not in over:
            over.append(trait)
            pools = pooled(seats, *over)
    return pools, over


def _with_totals(pools: Mapping[Subject, Pool]) -> dict[Subject, Pool]:
    """`pools`, after one of all its seats for each entrant, which is what the finding quotes."""
    apart, totals = varied(pools), defaultdict[Subject, list[Studied]](list)
    for subject, pool in pools.items():
        levels = {n: "all" if n in apart else level for n, level in subject.levels.items()}
        totals[Subject(subject.entrant, "all" if "seat" in apart else subject.seat, levels)] += pool
    return {**totals, **pools}


def _pooled_table(pools: Mapping[Subject, Pool], name: str, over: Sequence[str]) -> Table:
    seats = [seat for pool in pools.values() for seat in pool]
    names = [name, "optimal_rate"]
    if all(len({seat.tally.cell.game for seat in pool}) == 1 for pool in pools.values()):
        names.append("mean_payoff")
    if any(seat.figures.scores.by_trial("failure_rate").totals.any() for seat in seats):
        names.append("failure_rate")
    rows = [
        (
            subject,
            {heading(n): estimate(pool, n) for n in names}
            | {"exploitability": None if pool[1:] else pool[0].figures.exploitability},
        )
        for subject, pool in pools.items()
    ]
    notes = ["Brackets hold 95% intervals.", *score_notes([seat.figures for seat in seats])]
    if over:
        notes.append(f"Rows are pooled over {listed(over)}, which Details sets apart.")
    caption = " ".join(notes)
    return subject_table("Scores by entrant", rows, caption)


def _figure(seats: Pool, pools: Mapping[Subject, Pool], name: str) -> Chart:
    games = list(grouped(seats, lambda seat: seat.tally.cell.game))
    for trend in charts.trend_charts(games[0], seats) if len(games) == 1 else ():
        levels = min(len(series.x) for series in trend.series)
        has_all = {series.entrant for series in trend.series} == {s.entrant for s in pools}
        if has_all and len(trend.series) <= MAX_LINES and levels >= FEWEST_LEVELS_OF_A_TREND:
            return trend
    return charts.dot_chart(f"{MEASURES[name].capitalize()}{_place(seats)}", pools, name)


def _rivals(seats: Pool) -> Pool:
    """Without `reference` if there are others, since it is optimal by definition."""
    return [s for s in seats if s.tally.cell.seats[s.role].agent != "reference"] or seats


def _by_entrant(seats: Pool) -> Mapping[str, Pool]:
    return grouped(seats, lambda seat: seat.subject.entrant)


def _can_be_ranked(seats: Pool, name: str) -> bool:
    """Whether several entrants took the same seats in the same settings."""
    settings = [
        frozenset(seat.subject.without("entrant", "opponent") for seat in own)
        for own in _by_entrant(seats).values()
    ]
    has_one_unit = name != "mean_payoff" or len({seat.tally.cell.game for seat in seats}) == 1
    return len(settings) > 1 and len(set(settings)) == 1 and has_one_unit


def _span(seats: Pool, name: str) -> str:
    """The one result, or else the lowest and the highest."""
    entrants = _by_entrant(seats)
    pools = charts.by_seat(seats)
    quantity, labels = MEASURES[name], subject_labels(pools)
    if len(entrants) == 1:
        (entrant,) = entrants
        if len(pools) == 1:
            found = estimate(seats, name)
            return f"{entrant} has {_a(quantity)} of {found}{_place(seats)}{_scale(name)}."
        labels = {subject: subject.words(varied(pools)) for subject in pools}
        quantity = f"{quantity} of {entrant}"
    estimates = {labels[subject]: estimate(pool, name) for subject, pool in pools.items()}
    return span_in_words(f"The {quantity}{_place(seats)}", estimates)


def _ranking(seats: Pool, name: str) -> str:
    """The leader, and those that a test at the 5% level cannot tell from it."""
    entrants = _by_entrant(seats)
    found: dict[str, Estimate] = {e: x for e, own in entrants.items() if (x := estimate(own, name))}
    leader, *others = sorted(found, key=lambda entrant: -found[entrant].value)
    gaps = {other: difference(entrants[leader], entrants[other], name) for other in others}
    close = [other for other, gap in gaps.items() if not gap or gap.p_value >= 2 * TAIL]
    ranked = {entrant: found[entrant] for entrant in (leader, *others)}
    return ranking_in_words(f"{MEASURES[name]}{_place(seats)}", ranked, close)


def _place(seats: Pool) -> str:
    """The game, and the seat if there is one alone."""
    games = list(grouped(seats, lambda seat: seat.tally.cell.game))
    roles = {seat.subject.seat for seat in seats}
    role = f" as {roles.pop()}" if len(roles) == 1 and "" not in roles else ""
    return f"{role} in {games[0]}" if len(games) == 1 else f" over {len(games)} games"


def _scale(name: str) -> str:
    return ", where 1 is optimal play and 0 is random play" if name == "score" else ""


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
