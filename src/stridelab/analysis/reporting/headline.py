"""What a report opens with: the finding in a sentence, one figure and one table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from stridelab.analysis.measures.pooling import (
    MEASURES,
    Pool,
    by_entrant,
    by_game,
    difference,
    estimate,
    having,
    main_measure,
    pooled,
    worth_showing_apart,
)
from stridelab.analysis.measures.summary import heading, score_notes
from stridelab.analysis.measures.tallies import SeatTally
from stridelab.analysis.reporting import charts
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Table
from stridelab.figures.subjects import (
    Subject,
    listed,
    ranking_in_words,
    span_in_words,
    subject_labels,
    subject_table,
    varied,
)
from stridelab.stats.intervals import TAIL

MAX_ROWS = 12
MAX_LINES = 6
FEWEST_LEVELS_OF_A_TREND = 3

Pools = Mapping[Subject, Pool]


def headline(seats: Pool, scores: Table, own: Sequence[Figure]) -> tuple[str, list[Figure]]:
    """The finding in a sentence, and the figure and table that show it.

    `scores` has a row for each of `seats`, and `own` holds the games' own exhibits.
    """
    name = main_measure(seats)
    told = next((each for each in own if isinstance(each, Table) and each.finding), None)
    if told and name == "mean_payoff":
        figures = [each for each in own if isinstance(each, Chart)]
        return told.finding, [*figures[:1], told]
    if not having(seats, name):
        return "No finished trial has a result yet.", [scores]
    shared = _common_ground(seats, name)
    measured = _best_first(shared or having(seats, name), name)
    pools, over = _few_enough(measured, name)
    rows = {**_totals(pools), **pools} if shared else pools
    is_unranked = bool(shared) and list(by_entrant(measured)) != list(by_entrant(shared))
    if over or len(rows) > len(pools) or is_unranked:
        scores = _pooled_table(rows, name, over)
    finding = _overall(measured, name) if shared else _span(measured, name)
    return finding, [_figure(measured, pools, name), scores]


def _estimates(entrants: Mapping[str, Pool], name: str) -> dict[str, Estimate]:
    return {entrant: found for entrant, own in entrants.items() if (found := estimate(own, name))}


def _best_first(seats: Pool, name: str) -> Pool:
    found = _estimates(by_entrant(seats), name)
    return sorted(seats, key=lambda seat: -found[seat.subject.entrant].value)


def _common_ground(seats: Pool, name: str) -> Pool:
    """The seats over which entrants can be ranked: none unless all met the same settings."""
    if name == "mean_payoff" and len(by_game(seats)) > 1:
        return []  # Payoffs of different games are in different units.
    settings: dict[Subject, list[SeatTally]] = defaultdict(list)
    for subject, pool in worth_showing_apart(seats).items():
        settings[subject.without("entrant", "opponent")] += pool
    entrants = by_entrant(seats).keys()
    if any(by_entrant(own).keys() != entrants for own in settings.values()):
        return []
    measured = (having(own, name) for own in settings.values())
    return [seat for own in measured if by_entrant(own).keys() == entrants for seat in own]


def _few_enough(seats: Pool, name: str) -> tuple[Pools, list[str]]:
    """The seats, pooled over as few traits as give a short table, and those traits."""
    differing = varied(seat.subject for seat in seats)
    factors = [n for n in reversed(list(seats[0].subject.levels)) if n not in ("game", "opponent")]
    traits = ["opponent", "seat", *factors, *(["game"] if name != "mean_payoff" else [])]
    pools, room = worth_showing_apart(seats), MAX_ROWS - len(by_entrant(seats))
    over = [trait for trait in traits if trait in differing - varied(pools)]
    for trait in traits:
        if len(pools) > room and trait in differing and trait not in over:
            over.append(trait)
            pools = pooled(seats, *over)
    return pools, over


def _totals(pools: Pools) -> Pools:
    """All of each entrant's seats as one, which is what the finding quotes."""
    apart = varied(pools)
    totals: dict[Subject, list[SeatTally]] = defaultdict(list)
    for subject, pool in pools.items():
        levels = {n: "all" if n in apart else level for n, level in subject.levels.items()}
        totals[Subject(subject.entrant, "all" if "seat" in apart else subject.seat, levels)] += pool
    return totals if len(totals) < len(pools) else {}


def _pooled_table(pools: Pools, name: str, over: Sequence[str]) -> Table:
    seats = [seat for pool in pools.values() for seat in pool]
    names = [name, "optimal_rate"]
    if not any(len(by_game(pool)) > 1 for pool in pools.values()):
        names.append("mean_payoff")
    if any(seat.has_failed for seat in seats):
        names.append("failure_rate")

    def figures(pool: Pool) -> dict[str, Entry]:
        exploitability = None if pool[1:] else pool[0].exploitability
        return {**{heading(n): estimate(pool, n) for n in names}, "exploitability": exploitability}

    notes = ["Brackets hold 95% intervals.", *score_notes(seats)]
    if over:
        notes.append(f"Rows are pooled over {listed(over)}, which Details sets apart.")
    rows = ((subject, figures(pool)) for subject, pool in pools.items())
    return subject_table("Scores by entrant", rows, " ".join(notes))


def _figure(seats: Pool, pools: Pools, name: str) -> Chart:
    game, *others = by_game(seats)
    for trend in () if others else charts.trend_charts(game, seats):
        levels = min(len(series.x) for series in trend.series)
        has_all = {series.entrant for series in trend.series} == {s.entrant for s in pools}
        if has_all and len(trend.series) <= MAX_LINES and levels >= FEWEST_LEVELS_OF_A_TREND:
            return trend
    return charts.dot_chart(f"{MEASURES[name].capitalize()}{_place(seats)}", pools, name)


def _overall(seats: Pool, name: str) -> str:
    """The leader, and those that a test at the 5% level cannot tell from it. It comes first."""
    rivals = [s for s in seats if s.tally.cell.seats[s.role].agent != "reference"] or seats
    entrants = by_entrant(rivals)
    leader, *others = entrants
    if not others:
        return _alone(leader, rivals, name)
    gaps = {other: difference(entrants[leader], entrants[other], name) for other in others}
    close = [other for other, gap in gaps.items() if not gap or gap.p_value >= 2 * TAIL]
    ranking = ranking_in_words(MEASURES[name] + _place(seats), _estimates(entrants, name), close)
    return f"Leaving reference aside, {ranking}" if len(rivals) < len(seats) else ranking


def _alone(entrant: str, seats: Pool, name: str) -> str:
    """One entrant's result, and its worst and best setting if they differ."""
    result = estimate(seats, name)
    is_one_trial = sum(tally.trials for tally in {seat.tally for seat in seats}) == 1
    figure = f"{result.words()[0]} in one trial" if result and is_one_trial else result
    opening = f"The {MEASURES[name]} of {entrant}{_place(seats)} is {figure}"
    pools = worth_showing_apart(seats)
    apart = varied(pools)
    found = _estimates({subject.words(apart): pool for subject, pool in pools.items()}, name)
    ranked = sorted(found, key=lambda setting: found[setting].value)
    lowest, highest = (found[setting].words()[0] for setting in (ranked[0], ranked[-1]))
    if lowest != highest:
        return f"{opening}, from {lowest} ({ranked[0]}) to {highest} ({ranked[-1]})."
    is_equilibrium = any(seat.losses.basis == "equilibrium" for seat in seats)
    best = "equilibrium" if is_equilibrium else "optimal"
    scale = f", where 1 is {best} play and 0 is random play" if name == "score" else ""
    return f"{opening}{scale}."


def _span(seats: Pool, name: str) -> str:
    pools = worth_showing_apart(seats)
    labels = subject_labels(pools)
    estimates = {labels[subject]: estimate(pool, name) for subject, pool in pools.items()}
    return span_in_words(f"The {MEASURES[name]}{_place(seats)}", estimates)


def _place(seats: Pool) -> str:
    """The game, and the seat if there is one alone."""
    games, roles = list(by_game(seats)), {seat.subject.seat for seat in seats}
    role = f" as {roles.pop()}" if len(roles) == 1 and "" not in roles else ""
    return f"{role} in {games[0]}" if len(games) == 1 else f" over {len(games)} games"
