"""Presets for the exports of well-known experiment software.

Each recognises its own files, and gives the rows of real subjects under plain headings, together
with the mapping of columns that a user would otherwise have to state.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from stridelab.errors import InputError, shorten, warn
from stridelab.files.grids import Cell, Grid, column_name

Record: TypeAlias = tuple[int, dict[str, Cell]]
"""A row's number in its file, and its cells by heading."""

NOT_SUBJECTS = {
    "bots": "bots",
    "demos": "demo sessions",
    "previews": "previews and tests",
    "spam": "spam",
}
"""The rows that are left out unless `--include` names them."""
ROWS_NAMED = 10

# Stata drops the dots from oTree's headings, and some R packages make them underscores.
_OTREE_APP_FIELD = re.compile(
    r"(?:([a-z]\w*?)[._]?(\d+)[._]?)?(player|group|subsession)[._]?(\w+)", re.IGNORECASE
)
_OTREE_OUTER_FIELD = re.compile(r"(participant|session[._]?config|session)[._]*(\w+)")
_OTREE_BOOKKEEPING = re.compile(
    r"session\.(code|label|comment|is_demo|mturk_\w+|experimenter_name|time_\w+|"
    r"config\.(participation_fee|real_world_currency_per_point|use_browser_bots|doc))"
)

_QUALTRICS_OWN = {"startdate", "ipaddress", "recordeddate", "distributionchannel", "finished"}
_QUALTRICS_STATUS_BITS = {1: "previews", 2: "previews", 8: "spam"}
_QUALTRICS_STATUS_WORDS = {"preview": "previews", "test": "previews", "spam": "spam"}
_QUALTRICS_REAL_STATUS = re.compile(r"\d*|ip_?address|normal|imported|offline|ex|ex_offline")


class AppField(NamedTuple):
    """A column of oTree's wide export, which the import of another app may need."""

    app: str
    name: str
    cells: Mapping[int, Cell]
    """By the row's number."""


@dataclass(frozen=True)
class Export:
    program: str
    place: str
    parts: Mapping[str, Sequence[Record]]
    """The rows of each app or treatment that the file holds, by its name."""
    columns: Mapping[str, str]
    """The heading that this program uses for each of our columns, if the file has it."""
    questions: Mapping[str, str] = field(default_factory=dict)
    """What was asked under each heading."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The heading in `parts` for each of the file's own, in `lower_case`, where they differ."""
    stand_ins: Collection[int] = ()
    """Rows that are no subject's, such as a bot's, and are kept only as a subject's partner."""
    of_groups: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By part, the headings whose one value is repeated for each member of a group."""
    of_sessions: Collection[str] = ()
    """The headings of what the experimenter set for a whole session."""
    app_fields: Mapping[str, AppField] = field(default_factory=dict)
    """By the file's own heading."""


def recognised_export(grids: Sequence[Grid], included: Collection[str]) -> Export | None:
    """`included` are the kinds of `NOT_SUBJECTS` that the user wants counted."""
    exports = (preset(grid, included) for grid in grids for preset in (_otree, _qualtrics, _ztree))
    return next(filter(None, exports), None)


def _note_left_out(grid: Grid, kinds: Mapping[int, str]) -> None:
    """`kinds` says why each row, by its number, is left out."""
    for kind in dict.fromkeys(kinds.values()):
        rows = [str(number) for number, own in kinds.items() if own == kind]
        listed = ", ".join(rows[:ROWS_NAMED]) + ", ..." * (len(rows) > ROWS_NAMED)
        counted = f"{len(rows):,} rows ({listed})" if len(rows) > 1 else f"row {listed}"
        remedy = f"; --include {kind} counts them" if kind in NOT_SUBJECTS else ""
        warn(f"{grid.place}: left out {NOT_SUBJECTS.get(kind, kind)}: {counted}{remedy}")


def _word(cell: Cell | None) -> str:
    """A code or label in one spelling. pandas saves `1` as `1.0` in a column with gaps."""
    return "" if cell is None else column_name(str(cell).removesuffix(".0"))


def _squeezed(cell: Cell) -> str:
    return column_name(cell).replace("_", "")


def _otree(grid: Grid, included: Collection[str]) -> Export | None:
    """One app with a row for each player and round, or all apps with columns for each round."""
    if (at := next((i for i, (_, top) in enumerate(grid.top) if _is_otree(top)), None)) is None:
        return None
    (_, header), *lines = grid.read()[at:]
    fields = [_otree_field(str(heading)) for heading in header]
    parts: dict[str, list[Record]] = defaultdict(list)
    left_out = {}
    for number, cells in lines:
        outer: dict[str, Cell] = {}
        by_round: dict[tuple[str, str], dict[str, Cell]] = defaultdict(dict)
        for (app, round_number, level, name), cell in zip(fields, cells, strict=False):
            own = by_round[app, round_number] if level else outer
            if own.get(name, "") == "":
                own[name] = re.sub(r"^(\d+)\.0$", r"\1", str(cell))
        for (app, round_number), own in by_round.items():
            if own.get("id_in_group") != "":  # In other sessions, this app was not played.
                parts[app].append((number, {"round_number": round_number} | own | outer))
        if kind := next((k for k in _otree_kinds(outer) if k not in included), None):
            left_out[number] = kind
    _note_left_out(grid, left_out)
    of_groups = defaultdict(set)
    for app, _, level, name in fields:
        if level == "group" and (app, _, "player", name) not in fields:
            of_groups[app].add(name)
    of_sessions = [
        name
        for *_, level, name in fields
        if (level == "subsession" and name != "round_number")
        or (name.startswith("session.") and not _OTREE_BOOKKEEPING.fullmatch(name))
    ]
    renamed = {column_name(h): name for h, (*_, name) in zip(header, fields, strict=True)}
    renamed |= {f"{level}_{name}": name for *_, level, name in fields if level}
    columns = {
        "subject": "participant.code",
        "session": "session.code",
        "pair": "id_in_subsession",
        "round": "round_number",
    }
    return Export(
        "oTree",
        grid.place,
        {app: _groups_with_subjects(records, left_out) for app, records in parts.items()},
        columns,
        renamed=renamed,
        stand_ins=left_out.keys(),
        of_groups=of_groups,
        of_sessions=of_sessions,
        app_fields={
            str(header[i]): AppField(app, name, {n: row[i] for n, row in lines if i < len(row)})
            for i, (app, _, _, name) in enumerate(fields)
            if app
        },
    )


def _is_otree(header: Sequence[Cell]) -> bool:
    if "participant.code" in (str(cell).lower() for cell in header):
        return True
    names = list(map(_squeezed, header))
    return "participantcode" in names and any(name.endswith("playeridingroup") for name in names)


def _otree_field(heading: str) -> tuple[str, str, str, str]:
    """The app, round, level and name of a heading. Only an app's own fields have a level."""
    joined = "_".join(heading.split())
    if outer := _OTREE_OUTER_FIELD.fullmatch(joined.lower()):
        owner = re.sub(r"[._]?config", ".config", outer[1])
        return "", "", "", f"{owner}.{outer[2]}"
    if found := _OTREE_APP_FIELD.fullmatch(joined):
        return found[1] or "", found[2] or "", found[3].lower(), column_name(found[4])
    return "", "", "", heading


def _otree_kinds(row: Mapping[str, Cell]) -> list[str]:
    signs = {
        "participants who never came": _word(row.get("participant.visited")) in ("0", "false"),
        "bots": _word(row.get("participant.is_bot")) in ("1", "true"),
        "demos": _word(row.get("session.is_demo")) in ("1", "true"),
    }
    return [kind for kind, holds in signs.items() if holds]


def _groups_with_subjects(records: Sequence[Record], left_out: Collection[int]) -> list[Record]:
    def group(own: Mapping[str, Cell]) -> tuple[Cell | None, ...]:
        return own.get("session.code"), own.get("round_number"), own.get("id_in_subsession")

    groups = {group(own) for number, own in records if number not in left_out}
    return [(number, own) for number, own in records if group(own) in groups]


def _qualtrics(grid: Grid, included: Collection[str]) -> Export | None:
    """Headings, perhaps over a row of the questions' texts, and perhaps one of internal ids."""
    if (found := _qualtrics_header(grid)) is None:
        return None
    at, names, has_questions = found
    (_, header), *lines = grid.read()[at:]
    headings = _told_apart(header)
    asked = [" ".join(str(text).split()) for text in lines.pop(0)[1]] if has_questions else []

    def cell(cells: Sequence[Cell], *spellings: str) -> str:
        index = next((names.index(name) for name in spellings if name in names), len(cells))
        return _word(cells[index]) if index < len(cells) else ""

    records: list[Record] = []
    left_out, statuses = {}, set()
    for number, cells in lines:
        if _holds_import_ids(cells):
            continue
        status = cell(cells, "status", "responsetype")
        kinds = _qualtrics_kinds(status) | _qualtrics_kinds(cell(cells, "distributionchannel"))
        if kinds.issubset(included):
            records.append((number, dict(zip(headings, cells, strict=False))))
            statuses |= set() if kinds else {status}
        else:
            left_out[number] = min(kinds.difference(included))
    unknown = [status for status in statuses if not _QUALTRICS_REAL_STATUS.fullmatch(status)]
    if unknown and len(statuses) > 1 and "distributionchannel" not in names and not included:
        raise InputError(
            f"{grid.place}: is the status {shorten(repr(min(unknown)))} a preview? Export with "
            "numeric values, or remove the previews and give --include previews"
        )
    _note_left_out(grid, left_out)
    # A table that was tidied by hand may have gained ids of its own.
    has_ids = not has_questions and not {"subject", "subjectid"}.isdisjoint(names)
    columns = {} if has_ids else {"subject": headings[names.index("responseid")]}
    questions = dict(zip(headings, asked, strict=False))
    return Export("Qualtrics", grid.place, {"": records}, columns, questions)


def _qualtrics_header(grid: Grid) -> tuple[int, list[str], bool] | None:
    """The header's place, what Qualtrics calls each column, and whether the questions follow."""
    for at, (_, header) in enumerate(grid.top):
        names, below = list(map(_squeezed, header)), [cells for _, cells in grid.top[at + 1 :]]
        # The legacy layout numbers its own columns V1 to V10, and names them in the second row.
        named_below = [_squeezed(cell) for cells in below[:1] for cell in cells]
        if ("v1", "responseid") in zip(names, named_below, strict=False):
            return at, named_below, True
        if "responseid" not in names or not below:
            continue
        first, *others = (
            str([*cells, *[""] * len(names)][names.index("responseid")]) for cells in below
        )
        # The questions' row is in the account's language, but ids all begin alike.
        has_questions = not _holds_import_ids(below[0]) and (
            _squeezed(first) == "responseid"
            or any(map(_holds_import_ids, below[1:2]))
            or (bool(first) and not first.startswith("R_") and _are_response_ids(others))
        )
        has_status = "status" in names and _are_response_ids([first, *others])
        if has_questions or has_status or not _QUALTRICS_OWN.isdisjoint(names):
            return at, names, has_questions
    return None


def _are_response_ids(cells: Sequence[str]) -> bool:
    return bool(cells) and all(cell.startswith("R_") for cell in cells)


def _holds_import_ids(cells: Sequence[Cell]) -> bool:
    return any(re.match(r"""\{["']ImportId""", str(cell)) for cell in cells[:3])


def _qualtrics_kinds(status: str) -> set[str]:
    """A status is a sum of flags, or words such as `Offline Survey Preview`."""
    if status.isdecimal() and len(status) < 4:
        return {kind for bit, kind in _QUALTRICS_STATUS_BITS.items() if int(status) & bit}
    return {kind for word, kind in _QUALTRICS_STATUS_WORDS.items() if word in status.split("_")}


def _told_apart(header: Sequence[Cell]) -> list[str]:
    """The headings, with spaces after repeated ones, so that none takes another's place."""
    headings: list[str] = []
    for heading in map(str, header):
        headings.append(heading + " " * sum(other.rstrip() == heading for other in headings))
    return headings


def _ztree(grid: Grid, included: Collection[str]) -> Export | None:
    """Each row names its session, treatment and table. Every period repeats the headings."""
    if not any(
        cells[2:4] in (["globals", "Period"], ["subjects", "Period"]) for _, cells in grid.top
    ):
        return None
    parts: dict[str, list[Record]] = defaultdict(list)
    header: list[str] = []
    left_out = {}
    for number, cells in grid.read():
        if cells[2:4] == ["subjects", "Period"]:
            header = list(map(str, cells[3:]))
        elif cells[2:3] == ["subjects"]:
            own = dict(zip(header, cells[3:], strict=False))
            if re.fullmatch(r"0|-\d+", str(own.get("Period"))):
                left_out[number] = "practice periods"
                continue
            # Subjects are numbered afresh in each session.
            own |= {"Subject": f"{cells[0]}-{own.get('Subject')}", "session": cells[0]}
            parts[str(cells[1])].append((number, own))
    _note_left_out(grid, left_out)
    columns = {"subject": "Subject", "pair": "Group", "role": "Type"}
    return Export("z-Tree", grid.place, parts, columns)
