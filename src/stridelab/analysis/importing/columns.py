"""The games that can be imported, and the columns of a table of human subjects that plays them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from stridelab.analysis.importing.layouts import Export, Record, plain_heading, recognised_export
from stridelab.core.game import Game
from stridelab.errors import InputError, located, shorten, unknown_name, warn
from stridelab.files.grids import grid_of, read_grids
from stridelab.files.recorded import ImportFormat, RecordedTrial
from stridelab.files.tables import Columns, MissingColumnsError, Row
from stridelab.games import GAMES, make_game
from stridelab.personas.persona import plain_label
from stridelab.runs.experiment import MAX_CELLS
from stridelab.values import digest

DECISION = "decision"
"""The column that holds each row's own decision, whatever its role."""

_COLUMNS = ("game", "treatment", "round", "partner", "reason", DECISION)
_PAIRING = ("role", "pair", "session")
_ALIASES = {
    **dict.fromkeys(("subject_id", "participant", "participant_id"), "subject"),
    "condition": "treatment",
    "period": "round",
    "amount": DECISION,
}


@runtime_checkable
class Importable(Protocol):
    import_format: ImportFormat
    """A class attribute: how `stridelab import` reads decisions that were made elsewhere."""


class Conditions:
    """Builds each game once. The game and parameters that the user states override a file's."""

    def __init__(self, game: str | None, parameters: Mapping[str, Any]) -> None:
        games: dict[str, object] = dict(GAMES.all())
        self.formats = {n: r.import_format for n, r in games.items() if isinstance(r, Importable)}
        self.rules = {name: GAMES.find(name) for name in self.formats}
        self.stated_game = None if game is None else self.game_named(game)
        self.stated_parameters = parameters
        self._built: dict[str, Game] = {}

    def game_named(self, name: str) -> str:
        """The importable game that `name` spells, whatever its case and spacing."""
        spelled = "-".join(plain_label(name).replace("_", " ").split()).removesuffix("-game")
        if spelled not in self.rules:
            raise InputError(unknown_name("game to import", name, self.rules))
        return spelled

    def game_of(self, trial: RecordedTrial) -> Game:
        """Equal conditions give the same object, however their parameters were spelled."""
        key = digest([trial.game, trial.parameters])
        if key not in self._built:
            if len(self._built) >= 2 * MAX_CELLS:
                raise InputError(f"more than {MAX_CELLS:,} different conditions")
            with located(trial.place):
                given = make_game(trial.game, {**trial.parameters, **self.stated_parameters})
            game = Game(given.rules, given.sample.model_dump(mode="json", exclude_defaults=True))
            self._built[key] = self._built.setdefault(digest([game.name, game.parameters, 0]), game)
        return self._built[key]


@dataclass(frozen=True)
class TableMapping:
    """What the user says of a table, where its headings and a preset are not enough."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each of our columns. An empty one says that the table has no such column."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """For each seat, what the column `role` calls it."""
    part: str | None = None
    """The oTree app or z-Tree treatment, where several hold decisions."""


@dataclass(frozen=True)
class SubjectRows:
    rows: Sequence[Row]
    columns: Columns
    questions: Mapping[str, str] = field(default_factory=dict)

    def lacks(self, column: str, problem: str, remedy: str = "") -> InputError:
        """The refusal that shows the columns found, and the flag that would map one of them."""
        first = self.rows[0]
        found = (
            f"{heading} ({shorten(self.questions[heading], 50)!r})"
            if heading in self.questions
            else heading
            for heading in first.headings
        )
        return InputError(
            f"{first.place}: {problem}. The columns are {shorten(', '.join(found), 3000)}. "
            f"Say which it is with --column {column}=HEADING{remedy}"
        )


def read_subject_rows(path: Path, conditions: Conditions, mapping: TableMapping) -> SubjectRows:
    decisions = {d.name for form in conditions.formats.values() for d in form.decisions}
    parameters = {name for rules in conditions.rules.values() for name in rules.model_fields}
    aliases = _ALIASES | {k: v for f in conditions.formats.values() for k, v in f.aliases.items()}
    columns = Columns(["subject"], [*_COLUMNS, *sorted(decisions | parameters)], aliases)
    for name in mapping.columns.keys() - (known := ["subject", *columns.optional, *_PAIRING]):
        raise InputError(f"--column: {unknown_name('column', name, known)}")
    chosen, grids = dict(mapping.columns), read_grids(path)
    if export := recognised_export(grids):
        chosen = {name: plain_heading(heading) for name, heading in chosen.items()}
        records = _part_with(decisions, export, replace(columns, chosen=chosen), mapping.part)
        headings = dict.fromkeys(heading for _, cells in records for heading in cells)
        preset = {n: h for n, h in export.columns.items() if h in headings.keys() - chosen.values()}
        chosen = preset | chosen
        grids = [grid_of(export.place, headings, ((n, map(c.get, headings)) for n, c in records))]
        warn(f"{path}: read as an export of {export.program}")
    columns = replace(columns, chosen=chosen)
    try:
        return SubjectRows(columns.rows(path, grids), columns, export.questions if export else {})
    except MissingColumnsError as error:
        raise InputError(
            f"{error}. Map them with --column NAME=HEADING, such as subject=ID"
        ) from None


def _part_with(
    decisions: set[str], export: Export, columns: Columns, wanted: str | None
) -> Sequence[Record]:
    """The rows of the one part that holds decisions or, if none seems to, of them all."""
    if wanted is not None:
        if wanted not in export.parts:
            raise InputError(f"{export.place}: {unknown_name('part', wanted, export.parts)}")
        return export.parts[wanted]
    holding = [
        name
        for name, records in export.parts.items()
        if records and {*decisions, DECISION} & set(columns.names(list(records[0][1])))
    ]
    if len(holding) > 1:
        raise InputError(
            f"{export.place}: the parts {' and '.join(holding)} each hold decisions; import one "
            f"at a time, as with --part {holding[0]}"
        )
    if not (records := [row for name in holding or export.parts for row in export.parts[name]]):
        raise InputError(f"{export.place}: this export of {export.program} holds no subjects")
    return records
