"""Which column of a table of human subjects holds what."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from stridelab.analysis.importing.conditions import Conditions
from stridelab.analysis.importing.layouts import NOT_SUBJECTS, Export, Record, recognised_export
from stridelab.errors import InputError, shorten, unknown_name, warn
from stridelab.files.grids import column_name, grid_of, read_grids
from stridelab.files.tables import Columns, MissingColumnsError, Row
from stridelab.personas.persona import plain_label
from stridelab.text.numerals import readings

DECISION = "decision"
"""The column that holds each row's own decision, whatever its role."""
POSITION = "id_in_group"
"""oTree's number for each member of a group, which may or may not be a role."""

_COLUMNS = ("game", "treatment", "round", "partner", "reason", DECISION)
_PAIRING = ("role", "pair", "session")
_ALIASES = {
    **dict.fromkeys(("subject_id", "participant", "participant_id"), "subject"),
    "condition": "treatment",
    "period": "round",
    "amount": DECISION,
}
_TREATMENT_WORD = re.compile(r"treat(ments?|ed)?|trt|cond(ition)?|arm")
_UNTREATED = ("none", "control", "baseline")
_CONFIGURATION = "session_config_name"


@dataclass(frozen=True)
class TableMapping:
    """What the user says of a table, where its headings and a preset are not enough."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each of our columns. An empty one says that the table has no such column."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """For each seat, what the column `role` calls it."""
    part: str | None = None
    """The oTree app or z-Tree treatment, where several hold decisions."""
    kept: Sequence[str] = ()
    """The headings of further columns to store."""
    included: Sequence[str] = ()
    """The kinds of rows to count that would be left out, such as `bots`."""
    both_roles: bool = False
    """Whether each partner of a pair played both roles."""
    ids_per_session: bool | None = None
    """Whether an id in another session or file is another person. None if it is not said."""


@dataclass(frozen=True)
class SubjectRows:
    """A table of human subjects, with all that is known of how to read it."""

    rows: Sequence[Row]
    mapping: TableMapping
    columns: Columns
    export: Export
    """A table that no program wrote counts as an export with no program and no presets."""
    treatments: Sequence[str]
    """The columns that together say which treatment a row is of."""
    of_groups: Collection[str]
    """The columns whose one value is repeated for each member of a group."""

    @cached_property
    def subjects(self) -> list[Row]:
        return [row for row in self.rows if self.is_subject(row)]

    def is_subject(self, row: Row) -> bool:
        return row.line not in self.export.stand_ins

    def column_of(self, heading: str) -> str:
        """The column that a heading of the file became."""
        return self.columns.names([self.export.renamed.get(column_name(heading), heading)])[0]

    @cached_property
    def headings(self) -> dict[str, str]:
        """Each column's heading."""
        headings = self.rows[0].headings
        return dict(zip(self.columns.names(headings), headings, strict=True))

    def treatment_of(self, row: Row) -> str:
        """The row's label, which is empty if it is untreated."""
        labels = {self.headings[c]: plain_label(row.text(c)) for c in self.treatments if row.has(c)}
        if self._is_factorial:
            return ", ".join(f"{name}={text}" for name, text in labels.items())
        return next((label for label in labels.values() if label not in _UNTREATED), "")

    @cached_property
    def _is_factorial(self) -> bool:
        """Whether the treatments' columns ever disagree. oTree often has one label in several."""
        return any(len(set(texts_of(row, self.treatments)) - {""}) > 1 for row in self.subjects)

    def lacks(self, column: str, problem: str, remedy: str = "") -> InputError:
        """The refusal that shows the columns found, and the flag that would map one of them."""
        first, questions = self.rows[0], self.export.questions
        found = (
            f"{heading} ({shorten(questions[heading], 50)!r})" if heading in questions else heading
            for heading in first.headings
        )
        return InputError(
            f"{first.place}: {problem}. The columns are {shorten(', '.join(found), 3000)}. "
            f"Say which it is with --column {column}=HEADING{remedy}"
        )


def texts_of(row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    """The row's cells in these columns, in one spelling, to group rows by."""
    return tuple(plain_label(row.text(column)) if row.has(column) else "" for column in columns)


def read_subject_rows(path: Path, conditions: Conditions, mapping: TableMapping) -> SubjectRows:
    """The table's rows, once it is certain that no column which sets a condition is overlooked."""
    formats = conditions.formats
    decisions = {decision.name for form in formats.values() for decision in form.decisions}
    fields = (item for game in formats for item in conditions.rules[game].model_fields.items())
    defaults = {name: each.default for name, each in fields}
    known = [*_COLUMNS, *sorted(decisions | defaults.keys())]
    for name in mapping.columns.keys() - (names := ["subject", *known, *_PAIRING]):
        raise InputError(f"--column: {unknown_name('column', name, names)}")
    for kind in set(mapping.included) - NOT_SUBJECTS.keys():
        raise InputError(f"--include: {unknown_name('kind of row', kind, NOT_SUBJECTS)}")
    aliases = _ALIASES | {k: v for form in formats.values() for k, v in form.aliases.items()}
    # As aliases, our columns are found without the reader's own refusal of near misses.
    columns = Columns(["subject"], aliases=aliases | {name: name for name in known})
    table = _read(path, columns, mapping, decisions, defaults)

    names = table.columns.names(table.rows[0].headings)
    for name in (name for name in known if names.count(name) > 1):
        raise InputError(f"{table.rows[0].table_place}: two columns are both {name}; rename one")
    settled = {*table.columns.chosen, *conditions.stated_parameters}
    others = [name for name in table.headings if name not in {*known, *table.columns.chosen}]
    others = [name for name in others if name not in table.treatments]
    absent = [name for name in known if name not in {*table.headings, *settled}]
    _refuse_look_alikes(table, others, absent, defaults)
    if "treatment" in mapping.columns:
        return table
    return _with_every_treatment(table, others, ["game", *defaults])


def _read(
    path: Path,
    columns: Columns,
    mapping: TableMapping,
    decisions: set[str],
    parameters: Collection[str],
) -> SubjectRows:
    chosen, grids = dict(mapping.columns), read_grids(path)
    if "+" in chosen.get("treatment", ""):
        first, *factors = chosen["treatment"].split("+")
        chosen |= {"treatment": first} | {f"treatment {n}": h for n, h in enumerate(factors)}
    part = ""
    if export := recognised_export(grids, mapping.included):
        in_any_part = replace(columns, chosen=_renamed(chosen, export))
        part, records = _part_with(decisions, export, in_any_part, mapping.part)
        export = _with_other_apps(export, part, [*chosen.values(), *mapping.kept], parameters)
        chosen, borrowed = _renamed(chosen, export), export.app_fields.items()
        records = [(n, own | {h: f.cells.get(n, "") for h, f in borrowed}) for n, own in records]
        headings = list(dict.fromkeys(heading for _, cells in records for heading in cells))
        presets = {**_set_outside_the_app(headings, columns, parameters), **export.columns}
        free = set(headings) - set(chosen.values())
        chosen = {name: heading for name, heading in presets.items() if heading in free} | chosen
        grids = [grid_of(export.place, headings, ((n, map(c.get, headings)) for n, c in records))]
        warn(f"{path}: read as an export of {export.program}")
    export = export or Export("", str(path), {}, {})
    columns = replace(columns, chosen=chosen)
    try:
        rows = columns.rows(path, grids)
    except MissingColumnsError as error:
        remedy = "Map them with --column NAME=HEADING, such as subject=ID"
        raise InputError(f"{error}. {remedy}") from None
    treatments = [name for name in rows[0].columns if name.partition(" ")[0] == "treatment"]
    if export.program == "oTree" and "treatment" not in mapping.columns:
        outer = ("participant", "session", "session_config")
        named = (f"{owner}_{word}" for owner in outer for word in ("treatment", "condition"))
        treatments += [name for name in named if name in rows[0].columns]
    of_groups = columns.names(list(export.of_groups.get(part, ())))
    return SubjectRows(rows, mapping, columns, export, treatments, of_groups)


def _renamed(chosen: Mapping[str, str], export: Export) -> dict[str, str]:
    return {name: export.renamed.get(column_name(h), h) for name, h in chosen.items()}


def _with_other_apps(
    export: Export, part: str, named: Sequence[str], parameters: Collection[str]
) -> Export:
    """Keep the fields of other apps that are `named` or may set a condition, by whole headings."""
    wanted = set(map(column_name, named))
    borrowed = {
        heading: own
        for heading, own in export.app_fields.items()
        if own.app != part
        if column_name(heading) in wanted or own.name in parameters or _names_a_treatment(own.name)
    }
    renamed = {**export.renamed, **{column_name(heading): heading for heading in borrowed}}
    return replace(export, app_fields=borrowed, renamed=renamed)


def _names_a_treatment(column: str) -> bool:
    return any(map(_TREATMENT_WORD.fullmatch, column.split("_")))


def _set_outside_the_app(
    headings: Sequence[str], columns: Columns, parameters: Collection[str]
) -> dict[str, str]:
    """The parameters and roles that oTree keeps with the participant or the session alone."""
    wanted = {*parameters, "role"} - set(columns.names(headings))
    outer = (h for h in reversed(headings) if h.startswith(("participant.", "session.")))
    named = {columns.names([heading.rpartition(".")[2]])[0]: heading for heading in outer}
    return {name: heading for name, heading in named.items() if name in wanted}


def _part_with(
    decisions: set[str], export: Export, columns: Columns, wanted: str | None
) -> tuple[str, Sequence[Record]]:
    """The name and rows of the one part that holds decisions or, if none seems to, of them all."""
    if wanted is not None and wanted not in export.parts:
        raise InputError(f"{export.place}: {unknown_name('part', wanted, export.parts)}")
    holding = [
        name
        for name, records in export.parts.items()
        if records and {*decisions, DECISION} & set(columns.names(list(records[0][1])))
    ]
    if len(holding) > 1 and wanted is None:
        raise InputError(
            f"{export.place}: the parts {' and '.join(holding)} each hold decisions; import one "
            f"at a time, as with --part {holding[0]}"
        )
    names = [wanted] if wanted is not None else holding or list(export.parts)
    if not (records := [row for name in names for row in export.parts[name]]):
        raise InputError(
            f"{export.place}: this export of {export.program} holds no subjects. To count rows "
            f"that are left out, give --include with one of {', '.join(NOT_SUBJECTS)}"
        )
    return names[0], records


def _refuse_look_alikes(
    table: SubjectRows, others: Sequence[str], absent: Sequence[str], defaults: Mapping[str, Any]
) -> None:
    """Refuse a column such as `endowmnet` or `dg_endowment`, which may be one of the `absent`."""
    amounts = [name for name in absent if type(defaults.get(name)) in (int, float)]
    for column in others:
        alike = get_close_matches(column, absent, 1, cutoff=0.85)
        for name in alike or [name for name in amounts if column.endswith(f"_{name}")]:
            texts = {row.text(column) for row in table.subjects if row.has(column)}
            if any(defaults.get(name) not in readings(text).values() for text in texts):
                heading = table.headings[column]
                stated = f" or --set {name}=VALUE" if name in defaults else ""
                raise InputError(
                    f"{table.rows[0].table_place}: is the column {heading!r} the {name}? Say so "
                    f"with --column {name}={heading}, or else give --column {name}={stated}"
                )


def _with_every_treatment(
    table: SubjectRows, others: Sequence[str], parameters: Sequence[str]
) -> SubjectRows:
    """Refuse to pool rows that a session's setting, or a column named like a treatment, parts."""

    def varying(columns: Sequence[str], given: Sequence[str]) -> Iterator[str]:
        for column in columns:
            seen = defaultdict(set)
            for row in table.subjects:
                seen[texts_of(row, given)].add(texts_of(row, [column]))
            if any(len(values) > 1 for values in seen.values()):
                yield column

    is_labelled = any(any(texts_of(row, table.treatments)) for row in table.subjects)
    if not is_labelled and any(varying([_CONFIGURATION], parameters)):
        table = replace(table, treatments=[_CONFIGURATION])
        warn(f"{table.export.place}: each session.config.name is taken as a treatment")
    given = [*table.treatments, *parameters]
    settings = set(table.columns.names(list(table.export.of_sessions))).intersection(others)
    named = list(filter(_names_a_treatment, others))
    for column in (*varying(named, given), *varying(sorted(settings), [*given, "round"])):
        used = "+".join(table.headings[name] for name in table.treatments)
        both = "+".join(filter(None, (used, table.headings[column])))
        raise InputError(
            f"{table.rows[0].table_place}: the column {table.headings[column]!r} varies, and may "
            f"hold treatments. Keep them apart with --column treatment={both}, or pool them with "
            f"--column treatment={used}"
        )
    sessions = {texts_of(row, ["session"]) for row in table.subjects}
    if len(sessions) > 1 and not is_labelled and _CONFIGURATION not in table.headings:
        warn(
            f"{table.export.place}: its {len(sessions):,} sessions are pooled, as it records no "
            f"treatment; --column treatment=HEADING names one"
        )
    return table
