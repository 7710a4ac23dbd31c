"""Presets for the exports of well-known experiment software.

Each recognises its own files, and gives their rows under plain headings, together with the
mapping of columns that a user would otherwise have to state.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

from stridelab.errors import warn
from stridelab.files.grids import Cell, Grid, column_name

Record: TypeAlias = tuple[int, dict[str, Cell]]
"""A row's number in its file, and its cells by heading."""

_OTREE_FIELD = re.compile(r"(?:(\w+)\.(\d+)\.)?(player|group|subsession)\.(\w+)", re.IGNORECASE)
_QUALTRICS_IDS = (["response_id"], ["responseid"], ["v1"])
_QUALTRICS_NOT_SUBJECTS = {"1", "2", "8", "9", "12", "17", "survey_preview", "survey_test", "spam"}
"""The statuses of responses that no subject gave."""
_QUALTRICS_PRIVATE = ("ip_address", "ipaddress", "recipient_", "location_")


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


def recognised_export(grids: Sequence[Grid]) -> Export | None:
    exports = (preset(grid) for grid in grids for preset in _PRESETS)
    return next(filter(None, exports), None)


def plain_heading(heading: str) -> str:
    """A heading as the presets give it: `trust.1.player.offer` is `offer`."""
    return column_name(found[4]) if (found := _OTREE_FIELD.fullmatch(heading)) else heading


def _otree(grid: Grid) -> Export | None:
    """One app with a row for each player and round, or all apps with columns for each round."""
    tops = ([str(cell).lower() for cell in cells] for _, cells in grid.top)
    if (at := next((i for i, top in enumerate(tops) if "participant.code" in top), None)) is None:
        return None
    (_, header), *lines = grid.read()[at:]
    fields = [(h.lower(), found) for h in map(str, header) if (found := _OTREE_FIELD.fullmatch(h))]
    parts: dict[str, list[Record]] = defaultdict(list)
    for number, cells in lines:
        row = {str(h).lower(): _without_point(cell) for h, cell in zip(header, cells, strict=False)}
        who = {"code": row.get("participant.code", ""), "session": row.get("session.code", "")}
        by_round: dict[tuple[str, str], dict[str, Cell]] = defaultdict(who.copy)
        for heading, found in fields:
            own = by_round[found[1] or "", found[2] or ""]
            name = column_name(found[4])
            own[name] = own.get(name) or row.get(heading, "")
        for (app, round_number), own in by_round.items():
            if row.get("participant.visited") != "0" and own.get("id_in_group") != "":
                parts[app].append((number, {"round_number": round_number} | own))
    for records in parts.values():
        # Where nobody is grouped, `id_in_group` only counts the players.
        in_pairs = {own.get("id_in_group") for _, own in records} == {"1", "2"}
        for _, own in records if in_pairs else ():
            own["role"] = own.get("role") or own["id_in_group"]
    columns = {"subject": "code", "pair": "id_in_subsession", "round": "round_number"}
    return Export("oTree", grid.place, parts, columns)


def _without_point(cell: Cell) -> Cell:
    """`1` for `1.0`, which is how pandas saves whole numbers in a column with gaps."""
    return found[1] if (found := re.fullmatch(r"(\d+)\.0", str(cell))) else cell


def _qualtrics(grid: Grid) -> Export | None:
    """Headings, then a row of the questions' texts and perhaps one of their internal ids."""
    names = [[column_name(cell) for cell in cells] for _, cells in grid.top]
    fitting = (
        at
        for at, (header, asked) in enumerate(pairwise(names))
        if "response_id" in asked and header[asked.index("response_id") :][:1] in _QUALTRICS_IDS
    )
    if (at := next(fitting, None)) is None:
        return None
    (_, header), (_, below) = grid.top[at : at + 2]
    headings = list(map(str, header))
    records: list[Record] = []
    for number, cells in grid.read()[at + 2 :]:
        row = zip(headings, cells, strict=False)
        own = {h: cell for h, cell in row if not column_name(h).startswith(_QUALTRICS_PRIVATE)}
        if column_name(own.get("Status")) in _QUALTRICS_NOT_SUBJECTS:
            warn(f"{grid.place}: row {number}: left out, as it is a preview, a test or spam")
        elif not any('"ImportId"' in str(cell) for cell in cells):
            records.append((number, own))
    questions = {h: " ".join(str(text).split()) for h, text in zip(headings, below, strict=False)}
    subject = headings[names[at + 1].index("response_id")]
    return Export("Qualtrics", grid.place, {"": records}, {"subject": subject}, questions)


def _ztree(grid: Grid) -> Export | None:
    """Each row names its session, treatment and table. Every period repeats the headings."""
    if not any(
        cells[2:4] in (["globals", "Period"], ["subjects", "Period"]) for _, cells in grid.top
    ):
        return None
    parts: dict[str, list[Record]] = defaultdict(list)
    header: list[str] = []
    for number, cells in grid.read():
        if cells[2:4] == ["subjects", "Period"]:
            header = list(map(str, cells[3:]))
        elif cells[2:3] == ["subjects"]:
            own = dict(zip(header, cells[3:], strict=False))
            if re.fullmatch(r"0|-\d+", str(own.get("Period"))):
                continue  # A practice period.
            # Subjects are numbered afresh in each session.
            own |= {"Subject": f"{cells[0]}-{own.get('Subject')}", "session": cells[0]}
            parts[str(cells[1])].append((number, own))
    return Export("z-Tree", grid.place, parts, {"pair": "Group", "role": "Type"})


_PRESETS: tuple[Callable[[Grid], Export | None], ...] = (_otree, _qualtrics, _ztree)
