"""The results of one suite run or several, as users hold them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stridelab.analysis.exporting.formats import write_csv
from stridelab.analysis.measures.causes import CAUSES
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.output_files import replacing
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Series, Table
from stridelab.figures.sentences import ranking_in_words
from stridelab.games.stridebench.families import FAMILIES
from stridelab.suite.definition import RUNGS
from stridelab.suite.ranking import League, Placing, leagues, mean_score
from stridelab.suite.results import Entrant, read_entrants

if TYPE_CHECKING:
    from pandas import DataFrame

    from stridelab.analysis.reporting.sections import Section

PAGE_NAME = "results.html"
CAUSES_SHOWN = 2


class Leaderboard:
    """The ranking of all the entrants in the folders of one or several `bench` runs."""

    def __init__(self, folders: Iterable[str | Path]) -> None:
        with open_study(folders) as study:
            self.folder = study.stores[0].folder
            self.suite, self._entrants = read_entrants(study.stores)
        self._leagues = leagues(self._entrants)

    def __repr__(self) -> str:
        return f"Leaderboard({self.suite!r}, folder={str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str:
        from stridelab.analysis.reporting.markup import notebook_html

        return notebook_html(self.tables())

    def to_json(self) -> dict[str, Any]:
        """What `stridelab bench --json` prints, as plain data."""
        return {
            "folder": str(self.folder),
            "suite": self.suite,
            "entrants": [self._entrant_json(e) for e in self._entrants if not e.is_control],
            "controls": [self._entrant_json(e) for e in self._entrants if e.is_control],
        }

    def summary(self) -> "DataFrame":
        """A row for each entrant of each ranking, with its score by rung and by family."""
        import pandas as pd

        return pd.DataFrame(self._rows())

    def tables(self) -> list[Table]:
        """For each set of rungs: the ranking, the scores by family, and the costs and losses."""
        return [
            table
            for league in self._leagues
            for table in (self._ranking(league), _by_family(league), _costs(league))
            if table.rows
        ]

    def exhibits(self) -> list[Figure]:
        """The figure and each ranking, and then the other tables."""
        return [exhibit for section in self._sections() for exhibit in section.exhibits]

    def html(self) -> str:
        """The results page."""
        from stridelab.analysis.reporting.markup import render
        from stridelab.analysis.reporting.sections import drawn_sections

        finding = " ".join(_finding(league) for league in self._leagues)
        sections = drawn_sections(self._sections())
        return render("page.html", title=self.suite, finding=finding, sections=sections)

    def _sections(self) -> "list[Section]":
        from stridelab.analysis.reporting.sections import Section, coloured

        sections = [
            Section("summary", "Summary", [self._chart(), *map(self._ranking, self._leagues)]),
            Section("families", "Families", [*map(_by_family, self._leagues)]),
            Section("costs", "Costs and losses", [*map(_costs, self._leagues)]),
        ]
        return coloured(sections, [entrant.label for entrant in self._entrants])

    def write(self, folder: str | Path | None = None) -> Path:
        """Write the results as a page, and as Markdown, LaTeX and CSV. Returns the page's path."""
        from stridelab.analysis.reporting.typesetting import labelled_latex, markdown

        page, tables = Path(folder or self.folder) / PAGE_NAME, self.tables()
        texts = {
            ".html": self.html(),
            ".md": "\n".join(map(markdown, tables)),
            ".tex": "\n".join(labelled_latex(tables)),
        }
        for suffix, text in texts.items():
            with replacing(page.with_suffix(suffix)) as file:
                file.write(text.encode())
        rows = list(self._rows())
        with replacing(page.with_suffix(".csv")) as file:
            write_csv(rows, dict.fromkeys(name for row in rows for name in row), file)
        return page

    def _entrant_json(self, entrant: Entrant) -> dict[str, Any]:
        placings = (
            placing
            for league in self._leagues
            for placing in league.placings
            if placing.entrant is entrant and league.rungs == entrant.rungs
        )
        ranks = next((placing.ranks for placing in placings), None)
        score = mean_score(entrant.scores(entrant.rungs))
        data: dict[str, Any] = {
            "label": entrant.label,
            **entrant.seat.model_dump(mode="json", include={"agent", "model", "options"}),
            "score": score.value if score else None,
            "score_interval": [score.low, score.high] if score else None,
            "ranks": list(ranks) if ranks else None,
        }
        for key, parts in (
            ("rungs", _rung_scores(entrant, entrant.rungs)),
            ("families", _family_scores(entrant, entrant.rungs)),
        ):
            data[key] = {name: part.value for name, part in parts.items()}
            data[f"{key}_intervals"] = {name: [p.low, p.high] for name, p in parts.items()}
        counts = {"trials": entrant.trials, "unfinished": entrant.unfinished}
        return data | counts | asdict(entrant.usage) | {"causes": dict(entrant.causes)}

    def _ranking(self, league: League) -> Table:
        rows = [
            {
                "rank": _rank_text(placing),
                "entrant": placing.entrant.label,
                "score": placing.score,
                **(_rung_scores(placing.entrant, league.rungs) if league.rungs[1:] else {}),
                "cost (USD)": placing.entrant.usage.cost if placing.entrant.seat.model else None,
            }
            for placing in league.placings
        ]
        caption = (
            "1 is optimal play and 0 is random play. Brackets hold 95% intervals. A rank such as "
            "1-2 is a tie: the entrants' difference is within its own interval."
        )
        return Table.of(f"{self.suite}: {_rungs_in_words(league)}", rows, caption)

    def _chart(self) -> Chart:
        series = [
            Series.of(e.label, _rung_scores(e, e.rungs), "points", entrant=e.label)
            for e in self._entrants
        ]
        return Chart(
            title="Score by rung",
            caption="Lines are 95% intervals.",
            x_label="",
            y_label="Score (0 is random, 1 is optimal)",
            series=(*series,),
            y_range=(0, 1),
        )

    def _rows(self) -> Iterator[dict[str, Any]]:
        for league in self._leagues:
            for placing in league.placings:
                entrant = placing.entrant
                best, worst = placing.ranks or (None, None)
                row: dict[str, Any] = {
                    "suite": self.suite,
                    "rungs": " ".join(league.rungs),
                    "entrant": entrant.label,
                    "agent": entrant.seat.agent,
                    "model": entrant.seat.model,
                    "best_rank": best,
                    "worst_rank": worst,
                }
                scores = {"score": placing.score} if placing.score else {}
                scores |= _rung_scores(entrant, league.rungs) | _family_scores(
                    entrant, league.rungs
                )
                for name, each in scores.items():
                    row |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
                yield row | asdict(entrant.usage) | {"commonest_losses": _causes_text(entrant)}


def _rungs_in_words(league: League) -> str:
    return "all rungs" if league.rungs == RUNGS else ", ".join(league.rungs)


def _finding(league: League) -> str:
    """Who leads: of the entrants with a model if there are any, and `reference` only if alone."""
    rungs = _rungs_in_words(league)
    ranked = [p for p in league.placings if p.ranks and p.score]
    rivals = [p for p in ranked if p.entrant.seat.agent != "reference"] or ranked
    among = "Leaving reference aside, "
    if any(p.entrant.seat.model for p in league.placings):
        rivals, among = [p for p in rivals if p.entrant.seat.model], "Of the models, "
    if not rivals:
        return f"No entrant has finished {rungs}."
    scores = {p.entrant.label: p.score for p in rivals if p.score}
    leader = rivals[0].entrant
    if len(rivals) == 1:
        return f"{leader.label} scores {scores[leader.label]} on {rungs}."
    close = [p.entrant.label for p in rivals[1:] if not league.beats(leader, p.entrant)]
    ranking = ranking_in_words(f"score on {rungs}", scores, close)
    return ranking if len(rivals) == len(ranked) else among + ranking


def _rung_scores(entrant: Entrant, rungs: Iterable[str]) -> dict[str, Estimate]:
    return _known({rung: mean_score(entrant.scores([rung])) for rung in rungs})


def _family_scores(entrant: Entrant, rungs: tuple[str, ...]) -> dict[str, Estimate]:
    return _known({family: mean_score(entrant.scores(rungs, family)) for family in FAMILIES})


def _known(estimates: Mapping[str, Estimate | None]) -> dict[str, Estimate]:
    return {name: estimate for name, estimate in estimates.items() if estimate is not None}


def _rank_text(placing: Placing) -> str:
    if placing.ranks is None:
        return "unfinished"
    return "-".join(map(str, dict.fromkeys(placing.ranks)))


def _by_family(league: League) -> Table:
    rows: list[dict[str, Entry]] = [
        {"entrant": p.entrant.label, **_family_scores(p.entrant, league.rungs)}
        for p in league.placings
    ]
    return Table.of(f"By family: {_rungs_in_words(league)}", rows)


def _costs(league: League) -> Table:
    rows: list[dict[str, Entry]] = [
        {
            "entrant": entrant.label,
            "tasks": entrant.trials,
            "requests": entrant.usage.requests,
            "prompt tokens": entrant.usage.prompt_tokens,
            "completion tokens": entrant.usage.completion_tokens,
            "commonest losses": _causes_text(entrant),
        }
        for entrant in (placing.entrant for placing in league.placings)
        if entrant.seat.model
    ]
    return Table.of(f"Model use and losses: {_rungs_in_words(league)}", rows)


def _causes_text(entrant: Entrant) -> str:
    commonest = entrant.causes.most_common(CAUSES_SHOWN)
    return "; ".join(f"{CAUSES[cause].title} ({count})" for cause, count in commonest)
