"""What a report says, as exhibits in sections, before any of it is drawn."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol, runtime_checkable

from stridelab.analysis.measures.comparisons import Question, compare
from stridelab.analysis.measures.contests import contest_ratings, rating_chart, rating_table
from stridelab.analysis.measures.pooling import by_entrant, by_game, main_measure, studied_in
from stridelab.analysis.measures.ranking import Ranking
from stridelab.analysis.measures.study import Source, Study
from stridelab.analysis.measures.summary import by_subject, cell_tables, summary_tables
from stridelab.analysis.measures.verdicts import Reproduction
from stridelab.analysis.reporting import charts, claims, leagues
from stridelab.analysis.reporting.headline import headline
from stridelab.analysis.reporting.sections import Section, coloured
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Figure, Table
from stridelab.figures.subjects import joined, subject_table

MAX_PAIRS = 100
MEASURED_DIGITS = 4


@runtime_checkable
class HasFigures(Protocol):
    def exhibits(self, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        """A class method: the game's own figures, from one pass over a report's trials of it.

        Games that share this method, by inheriting it, get their trials together in one call.
        They should show the seats in a record's `subjects`, and leave its opponents out.
        """


class Findings:
    """The `finding` in a sentence and the figures that `lead` come at once, the rest on demand."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._of_games = list(self._games())  # First, since its pass over the trials serves all.
        self._entrants = by_entrant(studied_in(study.tallies))
        self._played = [s for own in self._entrants.values() for s in own if s.tally.trials]
        self._by_game = by_game(self._played)
        self.faults = [f"{game.title}: {note}" for game in self._of_games for note in game.notes]
        """Why a game's own figures are missing."""
        self._tables = summary_tables(study.tallies, by_subject)
        is_suite = all(store.experiment.is_suite() for store in study.stores)
        self._ranking = Ranking(study) if is_suite else None
        self._reproduction = None if is_suite else Reproduction.of(study)
        self.finding, self.lead = self._opening()

    @cached_property
    def sections(self) -> list[Section]:
        if self._ranking:
            folded = [Section("families", "Families and costs", [*leagues.details(self._ranking)])]
        elif self._reproduction:
            ratings = Section("comparisons", "Ratings", self._ratings())
            folded = [*claims.sections(self._reproduction), ratings]
        else:
            folded = [self._trends(), self._comparisons()]
        details = Section("details", "Details", [*self._tables, self._opponents()])
        folded += [*self._of_games, self._causes(), details]
        for section in folded:
            section.exhibits = [each for each in section.exhibits if each not in self.lead]
        summary = Section("summary", "Summary", list(self.lead))
        return coloured([summary, *folded], list(self._entrants))

    def details(self) -> list[Table]:
        """The tables that a summary gives after the `lead`."""
        if self._ranking:
            return leagues.details(self._ranking)
        return [] if self._reproduction else cell_tables(self.study.tallies)

    def _opening(self) -> tuple[str, list[Figure]]:
        if self._ranking:
            return leagues.finding(self._ranking), leagues.lead(self._ranking)
        if self._reproduction:
            return claims.finding(self._reproduction), [*claims.claim_tables(self._reproduction)]
        own = [exhibit for game in self._of_games for exhibit in game.exhibits]
        return headline(self._played, self._tables[0], own)

    def exhibits(self) -> list[Figure]:
        return [exhibit for section in self.sections for exhibit in section.exhibits]

    def _trends(self) -> Section:
        kinds = (charts.trend_charts, charts.cost_charts, charts.learning_charts)
        drawn = (draw(game, seats) for game, seats in self._by_game.items() for draw in kinds)
        return Section("trends", "Trends", [chart for some in drawn for chart in some])

    def _comparisons(self) -> Section:
        section, tallies = Section("comparisons", "Comparisons", []), self.study.tallies
        if len(tallies) > 1:
            comparisons = compare(tallies, Question(max_pairs=MAX_PAIRS, subjects_only=True))
            section.exhibits += comparisons.report_tables(main_measure(self._played))
            section.notes += comparisons.notes if comparisons.found else []
        section.exhibits += self._ratings()
        return section

    def _ratings(self) -> list[Figure]:
        rated = contest_ratings(self.study).items()
        return [draw(game, own) for game, own in rated for draw in (rating_chart, rating_table)]

    def _causes(self) -> Section:
        accounts = {source.tally: source.regret_by_cause for source in self.study.sources}
        drawn = (charts.cause_charts(*each, accounts) for each in self._by_game.items())
        table = charts.cause_table(self._played, accounts)
        return Section("causes", "Losses", [*(chart for some in drawn for chart in some), table])

    def _opponents(self) -> Table:
        rows = [
            (
                joined(tally.subjects.values()),
                {
                    "other seat": role,
                    "filled by": tally.cell.entrants[role],
                    "its optimal rate": seat.scores.estimate("optimal_rate"),
                    "its payoff": seat.scores.estimate("mean_payoff"),
                    "its requests": seat.usage.requests or None,
                    "its cost (USD)": seat.usage.cost or None,
                },
            )
            for tally in self.study.tallies
            for role, seat in tally.seats.items()
            if tally.trials and role not in tally.subjects
        ]
        return subject_table("Opponents", rows, "The seats that the other tables leave out.")

    def _games(self) -> Iterator[Section]:
        """Games that share their `exhibits` method share a section."""
        families: defaultdict[object, list[Source]] = defaultdict(list)
        finished = {store: store.finished() for store in self.study.stores}
        for source in self.study.sources:
            if finished[source.store][source.cell.id]:
                method = getattr(source.rules, "exhibits", None)
                families[source.rules and getattr(method, "__func__", source.rules)].append(source)
        for number, sources in enumerate(families.values(), start=1):
            names = list(dict.fromkeys(source.cell.game for source in sources))
            title = (
                ", ".join(names) if len(names) <= 3 else f"{min(names, key=len)} and related games"
            )
            section = Section(f"game-{number}", title, [])
            records = (record for source in sources for record in source.records_counted())
            if isinstance(rules := sources[0].rules, HasFigures):
                _add_own_figures(section, rules, records)
            deque(records, maxlen=0)
            yield section


def _add_own_figures(section: Section, rules: HasFigures, records: Iterator[TrialRecord]) -> None:
    try:
        section.exhibits += map(_rounded, rules.exhibits(records))
    except Exception as error:  # noqa: BLE001 - one game's figure must not cost the whole report
        section.notes.append(f"This game's figures failed: {type(error).__name__}: {error}")


def _rounded(exhibit: Figure) -> Figure:
    if isinstance(exhibit, Table):
        return exhibit.model_copy(update={"digits": min(exhibit.digits, MEASURED_DIGITS)})
    return exhibit
