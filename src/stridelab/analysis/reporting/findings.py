"""What a report says, as exhibits in sections, before any of it is drawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from stridelab.analysis.measures.causes import RegretByCause
from stridelab.analysis.measures.comparisons import Question, compare
from stridelab.analysis.measures.contests import contest_ratings, rating_chart, rating_table
from stridelab.analysis.measures.study import Source, Study
from stridelab.analysis.measures.summary import summary_tables
from stridelab.analysis.measures.tallies import CellTally
from stridelab.analysis.reporting import charts
from stridelab.analysis.reporting.trends import trend_charts
from stridelab.core.exhibits import Exhibit, Table
from stridelab.core.records import TrialRecord

MAX_PAIRS = 100
MEASURED_DIGITS = 4


@dataclass
class Section:
    key: str
    title: str
    exhibits: list[Exhibit]
    notes: list[str] = field(default_factory=list)


class Findings:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.accounts = [_account(source) for source in study.sources]
        """One for each of the study's sources."""
        self._played: defaultdict[str, list[tuple[CellTally, RegretByCause]]] = defaultdict(list)
        for tally, account in zip(study.tallies, self.accounts, strict=True):
            if tally.trials:
                self._played[tally.cell.game].append((tally, account))
        games = list(self._games())
        self.faults = [f"{game.title}: {note}" for game in games for note in game.notes]
        """Why a game's own figures are missing."""
        summary, details = self._summary()
        seats = (seat for tally in study.tallies for seat in tally.seats.values())
        # Where nothing is scored, as in the trust games, the games' own findings are the point.
        if any("optimal_rate" in seat.scores.names for seat in seats):
            summary.exhibits += details.exhibits
            sections = [summary, self._comparisons(), *games, self._causes()]
        else:
            sections = [summary, *games, self._comparisons(), details, self._causes()]
        self.sections = [section for section in sections if section.exhibits or section.notes]

    def exhibits(self) -> list[Exhibit]:
        return [exhibit for section in self.sections for exhibit in section.exhibits]

    def _summary(self) -> tuple[Section, Section]:
        scores, *details = summary_tables(self.study.tallies)
        kinds = (trend_charts, charts.score_charts, charts.cost_charts, charts.learning_charts)
        figures = [
            chart
            for game, played in self._played.items()
            for draw in kinds
            for chart in draw(game, [tally for tally, _ in played])
        ]
        summary = Section("summary", "Summary", [scores, *figures])
        return summary, Section("details", "Details", [*details])

    def _comparisons(self) -> Section:
        section = Section("comparisons", "Comparisons", [])
        if len(self.study.tallies) > 1:
            comparisons = compare(self.study.tallies, Question(max_pairs=MAX_PAIRS))
            section.exhibits += comparisons.tables()
            section.notes += comparisons.notes
        for game, rated in contest_ratings(self.study).items():
            section.exhibits += [rating_table(game, rated), rating_chart(game, rated)]
        return section

    def _causes(self) -> Section:
        exhibits: list[Exhibit] = []
        for game, played in self._played.items():
            exhibits += charts.cause_charts(game, played)
        table = charts.cause_table(each for played in self._played.values() for each in played)
        return Section("causes", "Losses", [*exhibits, table] if table.rows else [])

    def _games(self) -> Iterator[Section]:
        """Games that share their `exhibits` method share a section."""
        families: defaultdict[object, list[Source]] = defaultdict(list)
        for source, tally in zip(self.study.sources, self.study.tallies, strict=True):
            if tally.trials:
                method = source.rules and getattr(source.rules.exhibits, "__func__", source.rules)
                families[method].append(source)
        for number, sources in enumerate(families.values(), start=1):
            names = list(dict.fromkeys(source.cell.game for source in sources))
            title = (
                ", ".join(names) if len(names) <= 3 else f"{min(names, key=len)} and related games"
            )
            section = Section(f"game-{number}", title, [])
            if (rules := sources[0].rules) is None:
                section.notes.append("This game could not be loaded, so its figures are missing.")
            else:
                _add_own_exhibits(section, rules.exhibits, sources)
            yield section


def _account(source: Source) -> RegretByCause:
    account = RegretByCause()
    for record in source.records():
        account.add(record)
    return account


def _add_own_exhibits(
    section: Section,
    exhibits: Callable[[Iterator[TrialRecord]], Sequence[Exhibit]],
    sources: Sequence[Source],
) -> None:
    try:
        section.exhibits += map(_rounded, exhibits(_records(sources)))
    except Exception as error:  # noqa: BLE001 - one game's figure must not cost the whole report
        section.notes.append(f"This game's figures failed: {type(error).__name__}: {error}")


def _rounded(exhibit: Exhibit) -> Exhibit:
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
