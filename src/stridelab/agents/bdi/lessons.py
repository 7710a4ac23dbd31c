"""Lessons that a bidder brings from a file, or from an earlier run."""

import re
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import Field

from stridelab.errors import InputError, located
from stridelab.files.documents import parse_json, read_text
from stridelab.files.tables import read_table
from stridelab.games.auction.ascending.notes import LessonsNote
from stridelab.values import validated

MAX_LESSONS = 8
"""The most that a bidder writes. It can be given more."""
MAX_LESSON_LENGTH = 1000

Lessons: TypeAlias = Annotated[
    tuple[Annotated[str, Field(max_length=MAX_LESSON_LENGTH)], ...], Field(max_length=100)
]

_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")


def read_lesson_file(path: Path) -> list[str] | dict[str, tuple[str, ...]]:
    """A text file's lines or, from an export of trials, each seat's last lessons."""
    if path.is_dir():
        raise InputError(
            f"{path}: give a file, such as one from `stridelab export {path} --table trials "
            "--out lessons.jsonl`"
        )
    if path.suffix.lower() not in (".txt", ".md"):
        return _exported(path)
    lines = (_BULLET.sub("", line).strip() for line in read_text(path).splitlines())
    if lessons := [line for line in lines if line and not line.startswith("#")]:
        return lessons
    raise InputError(f"{path}: holds no lessons; write one on each line")


def _exported(path: Path) -> dict[str, tuple[str, ...]]:
    lessons, cells = {}, set()
    for row in read_table(path, ["cell", "seat", "learned"]):
        if row.has("learned"):
            with located(f"{row.place}, column learned"):
                learned = parse_json(row.text("learned"))
                if isinstance(learned, dict) and "lessons" in learned:
                    lessons[row.text("seat")] = validated(LessonsNote, learned).lessons
                    cells.add(row.text("cell"))
    if not lessons:
        raise InputError(f"{path}: no seat learned lessons; that takes enable_learning=true")
    if len(cells) > 1:
        raise InputError(f"{path}: {len(cells)} cells learned lessons; keep the rows of one")
    return lessons
