"""What a run found: its figures, decisions and comparisons, and all of it as files."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Request
from starlette.responses import JSONResponse, Response

from stridelab.analysis.exporting.formats import export
from stridelab.analysis.measures.causes import CAUSES, causes_of
from stridelab.analysis.measures.comparisons import Question, compare
from stridelab.analysis.measures.contests import contest_ratings, rating_table
from stridelab.analysis.measures.study import Study, open_study
from stridelab.analysis.reporting.findings import MAX_PAIRS, Findings
from stridelab.analysis.reporting.report import report_html
from stridelab.analysis.reporting.sections import MAX_FIGURES
from stridelab.core.events import Decided
from stridelab.core.records import Cell
from stridelab.errors import InputError, located, unknown_name
from stridelab.figures.data import Chart, Table
from stridelab.runs.store import Store
from stridelab.studies.leaderboard import Leaderboard
from stridelab.web.form_data import read_number
from stridelab.web.rendering import download, page, render
from stridelab.web.results import results_of
from stridelab.web.run_index import differences
from stridelab.web.site import TheSite

PAGE_SIZE = 50
ANY_LOSS = "any"
EVERY_SEAT = "*"
MAX_PAGE = 1000
RUNS_OFFERED = 30
RANKING_FORMATS = ("md", "csv", "tex")
_ONLY_WITHIN = (
    "No cell of one run has the same game, parameters and opponent as a cell of another, so each "
    "test is within one run. To test across the runs, choose a baseline."
)
_UNLIKE_GAMES = (
    "These runs played different games, so each stands by itself. A run of the suite can be "
    "compared only with other runs of the same suite."
)

router = APIRouter(prefix="/runs/{key}")


@dataclass(frozen=True)
class Filter:
    cell: str = ""
    seat: str = ""
    """A role, or `EVERY_SEAT`. By default opponents are left out."""
    cause: str = ""
    """A key of `CAUSES`, or `ANY_LOSS`."""
    regret: float | None = None
    """The smallest regret that a listed decision may have."""

    def passes(self, cell: Cell, decided: Decided, cause: str | None) -> bool:
        return (
            (self.seat in (EVERY_SEAT, decided.seat) if self.seat else decided.seat in cell.studied)
            and self.cause in ("", cause, cause and ANY_LOSS)
            and (self.regret is None or (decided.score.regret or 0) >= self.regret)
        )


class Found(NamedTuple):
    cell: Cell
    trial: int
    decided: Decided
    cause: str | None


def _find_decisions(store: Store, wanted: Filter, number: int) -> tuple[list[Found], int]:
    """Page `number`, from 1, of the matches with the costliest first; and how many match."""
    total = 0

    def passing() -> Iterator[Found]:
        nonlocal total
        for record in store.records(wanted.cell or None):
            for decided, cause in zip(record.trial.decisions, causes_of(record), strict=True):
                if wanted.passes(record.cell, decided, cause):
                    total += 1
                    yield Found(record.cell, record.trial.number, decided, cause)

    costliest = heapq.nlargest(
        number * PAGE_SIZE, passing(), key=lambda f: (f.decided.score.regret or 0, bool(f.cause))
    )
    return costliest[(number - 1) * PAGE_SIZE :], total


@router.get("/figures")
def figures(request: Request, site: TheSite, key: str) -> Response:
    return page(request, "figures.html", run=site.runs.find(key))


@router.get("/figures/live")
def drawn_figures(site: TheSite, key: str) -> Response:
    """The run's charts. Drawing takes seconds, so the page opens first and then asks for them."""
    with open_study([site.runs.find(key).folder]) as study:
        sections = Findings(study).sections
    room, drawn = MAX_FIGURES, []
    for section in sections:
        charts = [each for each in section.exhibits if isinstance(each, Chart)][:room]
        room -= len(charts)
        has_own_tab = section.key in ("details", "comparisons")
        rest = [e for e in section.exhibits if not (isinstance(e, Chart) or has_own_tab)]
        if charts or rest:
            drawn.append((section, charts, rest))
    html = render("figures-live.html", sections=drawn, is_cut=not room, most=MAX_FIGURES)
    return JSONResponse({"html": html, "end": True})


@router.get("/decisions")
def decisions(
    request: Request,
    site: TheSite,
    key: str,
    number: Annotated[int, Query(alias="page", ge=1, le=MAX_PAGE)] = 1,
) -> Response:
    run, query = site.runs.find(key), request.query_params
    with located("regret"):
        least = read_number(text) if (text := query.get("regret", "").strip()) else None
    wanted = Filter(query.get("cell", ""), query.get("seat", ""), query.get("cause", ""), least)
    with Store(run.folder) as store:
        found, total = _find_decisions(store, wanted, number)
        cells = store.experiment.cells
    return page(
        request,
        "decisions.html",
        run=run,
        wanted=wanted,
        found=found,
        total=total,
        number=number,
        more=total > number * PAGE_SIZE,
        query=request.url.remove_query_params("page").query,
        labels={cell.id: cell.label for cell in cells},
        places={cell.id: place for place, cell in enumerate(cells)},
        seats=[
            (EVERY_SEAT, "All, opponents too"),
            *{role: role for cell in cells for role in cell.seats}.items(),
        ],
        causes=[(ANY_LOSS, "any loss"), *((name, c.title) for name, c in CAUSES.items())],
    )


@router.get("/compare")
def comparison(request: Request, site: TheSite, key: str, baseline: str = "") -> Response:
    run = site.runs.find(key)
    chosen = list(map(site.runs.find, filter(None, request.query_params.getlist("with"))))
    runs = list(dict.fromkeys([run, *chosen]))
    with open_study(each.folder for each in runs) as study:
        experiments = [store.experiment for store in study.stores]
        done = [sum(store.finished().values()) for store in study.stores]
        labels, tables, notes = _compared(study, baseline)
    pairs = zip(runs, done, strict=True)
    results = {each: count and results_of(each.folder).made(count) for each, count in pairs}
    others = dict.fromkeys([*chosen, *site.runs.all()[:RUNS_OFFERED]])
    return page(
        request,
        "compare.html",
        run=run,
        chosen=chosen,
        others=[other for other in others if other != run],
        labels=labels,
        baseline=baseline,
        runs=runs,
        differing=differences(experiments),
        results=results,
        tables=tables,
        notes=notes,
    )


def _compared(study: Study, baseline: str) -> tuple[list[str], list[Table], list[str]]:
    """The cells that can be the baseline, the tables, and what their reader must know."""
    suites = {
        each.cell.factors["suite"] if each.cell.is_of_a_suite else None for each in study.sources
    }
    if suites != {None}:
        if len(suites) > 1:
            return [], [], [_UNLIKE_GAMES]
        return [], Leaderboard(store.folder for store in study.stores).tables(), []
    labels = [source.label for source in study.sources]
    question = Question(baseline if baseline in labels else None, max_pairs=MAX_PAIRS)
    compared = compare(study.tallies, question)
    rated = [rating_table(*each) for each in contest_ratings(study).items()]
    run_of = {source.tally: source.store for source in study.sources}
    is_across = any(run_of[each.first] is not run_of[each.second] for each in compared.found)
    notes = [_ONLY_WITHIN] if compared.found and study.stores[1:] and not is_across else []
    return labels, [*compared.tables(), *rated], notes + compared.notes


@router.get("/report")
def report(site: TheSite, key: str) -> Response:
    run = site.runs.find(key)
    with open_study([run.folder]) as study:
        html = report_html(Findings(study))
    return download(f"{run.folder.name}-report.html", lambda file: file.write(html.encode()))


@router.get("/ranking.{format}")
def ranking(site: TheSite, key: str, format: str) -> Response:
    """One of the files that `stridelab bench` writes."""
    if format not in RANKING_FORMATS:
        raise InputError(unknown_name("format", format, RANKING_FORMATS))
    folder = site.runs.find(key).folder
    with TemporaryDirectory() as scratch:
        data = Leaderboard([folder]).write(scratch).with_suffix(f".{format}").read_bytes()
    return download(f"{folder.name}-ranking.{format}", lambda file: file.write(data))


@router.get("/export/{table}.{format}")
def exported(site: TheSite, key: str, table: str, format: str) -> Response:
    folder = site.runs.find(key).folder
    return download(f"{folder.name}-{table}.{format}", partial(export, folder, table, format))
