"""What the report of a run of the suite opens with: scores by level and cost, and the ranks."""

from collections import Counter

from stridelab.analysis.measures.causes import CAUSES
from stridelab.analysis.measures.ranking import Entrant, League, Ranking
from stridelab.analysis.reporting.charts import axis_of, model_free_lines
from stridelab.figures.data import Chart, Entry, Figure, Series, Table
from stridelab.figures.subjects import listed, ranking_in_words

CAUSES_SHOWN = 2


def finding(ranking: Ranking) -> str:
    return " ".join(_leader(ranking, league) for league in ranking.leagues)


def lead(ranking: Ranking) -> list[Figure]:
    """The two figures, and the ranks of each league."""
    ranks = (_ranks(ranking, league) for league in ranking.leagues)
    return [_by_level(ranking), *_by_cost(ranking), *ranks]


def details(ranking: Ranking) -> list[Table]:
    """The scores by family, and what the models used and where they lost."""
    families: list[dict[str, Entry]] = [
        {"entrant": each.label, **each.by("family")} for each in ranking.entrants
    ]
    uses: list[dict[str, Entry]] = [
        {
            "entrant": entrant.label,
            "games": entrant.trials,
            "failed": entrant.failure_rate,
            **entrant.usage.columns(),
            "commonest losses": causes_in_words(entrant),
        }
        for entrant in ranking.entrants
        if entrant.seat.model
    ]
    tables = (
        Table.of("Score by family", families),
        Table.of("Model use and losses", uses, "A failed decision counts as the worst legal one."),
    )
    return [table for table in tables if table.rows]


def causes_of(entrant: Entrant) -> Counter[str]:
    """How many of its decisions lost something, by cause."""
    accounts = [source.regret_by_cause for source in entrant.cells.values()]
    return +Counter({cause: sum(each.count(cause) for each in accounts) for cause in CAUSES})


def causes_in_words(entrant: Entrant) -> str:
    commonest = causes_of(entrant).most_common(CAUSES_SHOWN)
    return "; ".join(f"{CAUSES[cause].title} ({count})" for cause, count in commonest)


def name_of(ranking: Ranking, league: League) -> str:
    """Its aid, and the levels and families that it played where others played more."""
    words = [league.aid]
    for trait in ("level", "family"):
        own = sorted({getattr(part, trait) for part in league.parts})
        if len(own) < len({getattr(p, trait) for each in ranking.entrants for p in each.parts}):
            words.append(f"on {'level ' * own[0].isdigit()}{listed(own)}")
    return ", ".join(filter(None, words))


def _leader(ranking: Ranking, league: League) -> str:
    """Who leads: of the entrants with a model if there are any, and `reference` only alone."""
    where = f" {name_of(ranking, league)}".rstrip()
    ranked = [each for each in league.placings if each.ranks and each.score]
    rivals = [each for each in ranked if each.entrant.seat.agent != "reference"] or ranked
    among = "Leaving reference aside, " * (len(rivals) < len(ranked))
    if any(entrant.seat.model for entrant in league.entrants):
        rivals, among = [each for each in rivals if each.entrant.seat.model], "Of the models, "
    if not rivals:
        return f"No entrant{where} has finished."
    leader, *others = (each.entrant for each in rivals)
    scores = {each.entrant.label: each.score for each in rivals if each.score}
    if not others:
        return f"{leader.label} scores {scores[leader.label]}{where}."
    close = [other.label for other in others if league.verdict(leader, other) < 1]
    return among + ranking_in_words(f"score{where}", scores, close)


def _by_level(ranking: Ranking) -> Chart:
    entrants = ranking.entrants
    series = [Series.of(each.label, each.by("level"), entrant=each.label) for each in entrants]
    if any(each.seat.model for each in entrants):
        quiet = {"low": None, "high": None, "benchmark": True}
        pairs = zip(entrants, series, strict=True)
        series = [line if e.seat.model else line.model_copy(update=quiet) for e, line in pairs]
    return Chart(
        title="Score by level",
        caption="Each level multiplies the work of solving a game. Bands are 95% intervals.",
        x_label="Level",
        series=tuple(series),
        **axis_of("score"),
    )


def _by_cost(ranking: Ranking) -> list[Chart]:
    """In dollars where every model has a price, and otherwise in tokens."""
    asking = [each for each in ranking.entrants if each.usage.requests]
    in_dollars = all(each.usage.cost for each in asking)
    spent = {each.label: each.usage.cost if in_dollars else each.usage.tokens for each in asking}
    series = tuple(
        Series.of(each.label, {total / each.trials: each.score()}, "points", entrant=each.label)
        for each in asking
        if (total := spent[each.label])
    )
    free = {each.label: each.score() for each in ranking.entrants if not each.seat.model}
    chart = Chart(
        title=f"Score against {'cost' if in_dollars else 'tokens'}",
        caption="Lines are 95% intervals.",
        x_label=f"{'US dollars' if in_dollars else 'Tokens'} a game (log scale)",
        series=series,
        references=model_free_lines(free),
        log_x=True,
        **axis_of("score"),
    )
    return [chart] if series else []


def _ranks(ranking: Ranking, league: League) -> Table:
    rows = [
        {
            "rank": "-".join(map(str, dict.fromkeys(ranks))) if ranks else "unfinished",
            "entrant": entrant.label,
            "score": score,
            **{
                f"level {level}" if level.isdigit() else level: round(found.value, 2)
                for level, found in entrant.by("level", league.parts).items()
            },
            "reach": None if (reach := entrant.reach(league.parts)) is None else round(reach, 1),
            "cost (USD)": entrant.usage.cost or None,
        }
        for entrant, score, ranks in league.placings
    ]
    caption = (
        "1 is optimal play and 0 is random play. Brackets hold 95% intervals. A rank such as 1-2 "
        "is a tie."
    )
    if any(row["reach"] for row in rows):
        caption += " Reach is the level at which the score falls through 0.9."
    if league.aid == "with operations":
        caption += " The operations do the calculating, so copying their demonstration is enough."
    title = ": ".join(filter(None, [ranking.suite, name_of(ranking, league)]))
    return Table.of(title, rows, caption)
