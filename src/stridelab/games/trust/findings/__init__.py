"""The study's analyses, as exhibits. docs/games/trust.md defines each figure."""

from collections.abc import Iterable

from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Figure, Table
from stridelab.games.trust.findings import amounts, effects, reasons, repeated, risk, validity
from stridelab.games.trust.findings.conditions import gather

_PARTS = (validity, amounts, risk, effects, repeated, reasons)


def exhibits(trials: Iterable[TrialRecord]) -> list[Figure]:
    """Every analysis for which `trials` hold the data."""
    conditions = gather(trials)
    return [shown for part in _PARTS for shown in part.exhibits(conditions) if _has_data(shown)]


def _has_data(exhibit: Figure) -> bool:
    if isinstance(exhibit, Chart):
        return any(series.x for series in exhibit.series)
    return bool(exhibit.rows if isinstance(exhibit, Table) else exhibit.quotes)
