"""What a report says, as exhibits in sections, before any of it is drawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from stridelab.analysis.measures.causes import RegretByCause
from stridelab.analysis.measures.comparisons import Question, compare
from stridelab.analysis.measures.contests import contest_ratings, rating_chart, rating_table
from stridelab.analysis.measures.study import Source, Study
from stridelab.analysis.measures.summary import summary_tables
from stridelab.analysis.reporting import charts
from stridelab.analysis.reporting.headline import headline
from stridelab.analysis.reporting.sections import Section, coloured
from stridelab.analysis.reporting.studied import (
    by_subject,
    comparison_tables,
    grouped,
    main_measure,
    opponent_table,
    studied_in,
)
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Figure, Table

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
    def __init__(self, study: Study) -> None:
        self.study = study
        self.accounts = {t: _account(s) for s, t in zip(study.sources, study.tallies, strict=True)}
        seats = studied_in(study.tallies)
        self._played = [seat for seat in seats if seat.tally.trials]
        self._by_game = grouped(self._played, lambda seat: seat.tally.cell.game)
        games = list(self._games())
        self.faults = [f"{game.title}: {note}" for game in games for note in game.notes]
        """Why a game's own figures are missing."""
        tables = [by_subject(table, study.tallies) for table in summary_tables(study.tallies)]
        lead = headline(self._played, tables[0], [e for game in games for e in game.exhibits])
        self.finding = lead.finding
        details = Section("details", "Details", [*tables, opponent_table(study.tallies)])
        folded = [self._trends(), self._comparisons(), *games, self._causes(), details]
        for section in folded:
            section.exhibits = [each for each in section.exhibits if each not in lead.exhibits]
        sections = [Section("summary", "Summary", [*lead.exhibits]), *folded]
        self.sections = coloured(sections, [seat.subject.entrant for seat in seats])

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
            section.exhibits += comparison_tables(comparisons, main_measure(self._played))
            section.notes += comparisons.notes if comparisons.found else []
        for game, rated in contest_ratings(self.study).items():
            section.exhibits += [rating_chart(game, rated), rating_table(game, rated)]
        return section

    def _causes(self) -> Section:
        drawn = (charts.cause_charts(*each, self.accounts) for each in self._by_game.items())
        table = charts.cause_table(self._played, self.accounts)
        return Section("causes", "Losses", [*(chart for some in drawn for chart in some), table])

    def _games(self) -> Iterator[Section]:
        """Games that share their `exhibits` method share a section."""
        families: defaultdict[object, list[Source]] = defaultdict(list)
        for source, tally in zip(self.study.sources, self.study.tallies, strict=True):
            if tally.trials:
                method = getattr(source.rules, "exhibits", None)
                families[source.rules and getattr(method, "__func__", source.rules)].append(source)
        for number, sources in enumerate(families.values(), start=1):
            names = list(dict.fromkeys(source.cell.game for source in sources))
            title = (
                ", ".join(names) if len(names) <= 3 else f"{min(names, key=len)} and related games"
            )
            section = Section(f"game-{number}", title, [])
            if (rules := sources[0].rules) is None:
                section.notes.append("This game could not be loaded, so its figures are missing.")
            elif isinstance(rules, HasFigures):
                _add_own_exhibits(section, rules.exhibits, sources)
            yield section


def _account(source: Source) -> RegretByCause:
    account = RegretByCause()
    for record in source.records():
        account.add(record, record.subjects)
    return account


def _add_own_exhibits(
    section: Section,
    exhibits: Callable[[Iterator[TrialRecord]], Sequence[Figure]],
    sources: Sequence[Source],
) -> None:
    try:
        section.exhibits += map(_rounded, exhibits(_records(sources)))
    except Exception as error:  # noqa: BLE001 - one game's figure must not cost the whole report
        section.notes.append(f"This game's figures failed: {type(error).__name__}: {error}")


def _rounded(exhibit: Figure) -> Figure:
    if isinstance(exhibit, Table):
        return exhibit.model_copy(update={"digits": min(exhibit.digits, MEASURED_DIGITS)})
    return exhibit


def _records(sources: Sequence[Source]) -> Iterator[TrialRecord]:
    """The trials of the sources, with cell ids made distinct, as two runs can share an id."""
    seen = Counter[str]()
    for source in sources:
        name = source.cell.id
        seen[name] += 1
        if seen[name] == 1:
            yield from source.records()
            continue
        cell = source.cell.model_copy(update={"id": f"{name}-{seen[name]}"})
        games = {cell.id: source.store.games[name]}
        for record in source.records():
            trial = record.trial.model_copy(update={"cell": cell.id})
            yield replace(record, cell=cell, trial=trial, games=games)
