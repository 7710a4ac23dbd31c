"""The results of one suite run or several, as users hold them."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stridelab.analysis.exporting.formats import write_csv
from stridelab.analysis.measures.causes import CAUSES
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.measures.summary import flat_columns
from stridelab.analysis.output_files import replacing
from stridelab.figures.data import Chart, Entry, Figure, Series, Table
from stridelab.figures.subjects import ranking_in_words
from stridelab.suite.planning import RUNGS
from stridelab.suite.ranking import Entrant, Rungs, mean_score, rankings, read_entrants, verdict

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
            self.suite, self._entrants = read_entrants(study)
        self._rankings = rankings(self._entrants)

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
        kinds = (self._ranking, self._families, self._costs)
        tables = (kind(rungs) for rungs in self._rankings for kind in kinds)
        return [table for table in tables if table.rows]

    def exhibits(self) -> list[Figure]:
        """The figure and each ranking, and then the other tables."""
        return [exhibit for section in self._sections() for exhibit in section.exhibits]

    def html(self) -> str:
        """The results page."""
        from stridelab.analysis.reporting.markup import render
        from stridelab.analysis.reporting.sections import drawn_sections

        finding = " ".join(map(self._finding, self._rankings))
        sections = drawn_sections(self._sections())
        return render("page.html", title=self.suite, finding=finding, sections=sections)

    def _sections(self) -> "list[Section]":
        from stridelab.analysis.reporting.sections import Section, coloured

        sections = [
            Section("summary", "Summary", [self._chart(), *map(self._ranking, self._rankings)]),
            Section("families", "Families", [*map(self._families, self._rankings)]),
            Section("costs", "Costs and losses", [*map(self._costs, self._rankings)]),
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
        rungs = entrant.rungs
        ranks = next((p.ranks for p in self._rankings.get(rungs, ()) if p.entrant is entrant), None)
        score = mean_score(entrant.scores(rungs))
        data: dict[str, Any] = {
            "label": entrant.label,
            **entrant.seat.model_dump(mode="json", include={"agent", "model", "options"}),
            "score": score.value if score else None,
            "score_interval": [score.low, score.high] if score else None,
            "ranks": list(ranks) if ranks else None,
        }
        for key, scores in (("rungs", entrant.by_rung), ("families", entrant.by_family)):
            parts = scores(rungs)
            data[key] = {name: part.value for name, part in parts.items()}
            data[f"{key}_intervals"] = {name: [p.low, p.high] for name, p in parts.items()}
        counts = {"trials": entrant.trials, "unfinished": entrant.unfinished}
        return data | counts | asdict(entrant.usage) | {"causes": dict(entrant.causes)}

    def _rows(self) -> Iterator[dict[str, Any]]:
        for rungs, placings in self._rankings.items():
            for entrant, score, ranks in placings:
                best, worst = ranks or (None, None)
                parts = entrant.by_rung(rungs) | entrant.by_family(rungs)
                yield {
                    "suite": self.suite,
                    "rungs": " ".join(rungs),
                    "entrant": entrant.label,
                    "agent": entrant.seat.agent,
                    "model": entrant.seat.model,
                    "best_rank": best,
                    "worst_rank": worst,
                    **flat_columns({"score": score, **parts}),
                    **asdict(entrant.usage),
                    "commonest_losses": _causes_in_words(entrant),
                }

    def _finding(self, rungs: Rungs) -> str:
        """Who leads: of the entrants with a model if there are any, and `reference` only alone."""
        placings, where = self._rankings[rungs], _rungs_in_words(rungs)
        ranked = [p for p in placings if p.ranks and p.score]
        rivals = [p for p in ranked if p.entrant.seat.agent != "reference"] or ranked
        among = "Leaving reference aside, "
        if any(p.entrant.seat.model for p in placings):
            rivals, among = [p for p in rivals if p.entrant.seat.model], "Of the models, "
        if not rivals:
            return f"No entrant has finished {where}."
        leader, *others = (p.entrant for p in rivals)
        scores = {p.entrant.label: p.score for p in rivals if p.score}
        if not others:
            return f"{leader.label} scores {scores[leader.label]} on {where}."
        close = [e.label for e in others if verdict(leader.scores(rungs), e.scores(rungs)) < 1]
        ranking = ranking_in_words(f"score on {where}", scores, close)
        return ranking if len(rivals) == len(ranked) else among + ranking

    def _chart(self) -> Chart:
        return Chart(
            title="Score by rung",
            caption="Lines are 95% intervals.",
            x_label="",
            y_label="Score (0 is random, 1 is optimal)",
            series=tuple(
                Series.of(e.label, e.by_rung(e.rungs), "points", entrant=e.label)
                for e in self._entrants
            ),
            y_range=(0, 1),
        )

    def _ranking(self, rungs: Rungs) -> Table:
        rows = [
            {
                "rank": "-".join(map(str, dict.fromkeys(ranks))) if ranks else "unfinished",
                "entrant": entrant.label,
                "score": score,
                **(entrant.by_rung(rungs) if len(rungs) > 1 else {}),
                "cost (USD)": entrant.usage.cost if entrant.seat.model else None,
            }
            for entrant, score, ranks in self._rankings[rungs]
        ]
        caption = (
            "1 is optimal play and 0 is random play. Brackets hold 95% intervals. A rank such as "
            "1-2 is a tie: the entrants' difference is within its own interval."
        )
        return Table.of(f"{self.suite}: {_rungs_in_words(rungs)}", rows, caption)

    def _families(self, rungs: Rungs) -> Table:
        rows: list[dict[str, Entry]] = [
            {"entrant": entrant.label, **entrant.by_family(rungs)}
            for entrant, _, _ in self._rankings[rungs]
        ]
        return Table.of(f"By family: {_rungs_in_words(rungs)}", rows)

    def _costs(self, rungs: Rungs) -> Table:
        rows = [
            {
                "entrant": entrant.label,
                "tasks": entrant.trials,
                **entrant.usage.columns(),
                "cost (USD)": None,  # The ranking has it.
                "commonest losses": _causes_in_words(entrant),
            }
            for entrant, _, _ in self._rankings[rungs]
            if entrant.seat.model
        ]
        return Table.of(f"Model use and losses: {_rungs_in_words(rungs)}", rows)


def _rungs_in_words(rungs: Rungs) -> str:
    return "all rungs" if rungs == RUNGS else ", ".join(rungs)


def _causes_in_words(entrant: Entrant) -> str:
    commonest = entrant.causes.most_common(CAUSES_SHOWN)
    return "; ".join(f"{CAUSES[cause].title} ({count})" for cause, count in commonest)
