"""Reads the text, numbers and files of a submitted form."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from stridelab.errors import InputError, located, shorten
from stridelab.files.documents import parse_yaml
from stridelab.files.uploads import Upload, on_disk
from stridelab.runs.store import checked_name
from stridelab.text.numerals import readings
from stridelab.web.guard import MAX_UPLOAD_BYTES

ReadT = TypeVar("ReadT")


@dataclass(frozen=True)
class Submission:
    values: Mapping[str, list[str]]
    uploads: Mapping[str, Upload] = field(default_factory=dict)

    def text(self, name: str) -> str:
        """The last value counts, so that a ticked box overrides the hidden field before it."""
        return self.values.get(name, [""])[-1].replace("\r\n", "\n").strip()

    def number(self, name: str) -> int | float | None:
        with located(name):
            return read_number(self.text(name)) if self.text(name) else None

    def numbers(self, *names: str) -> dict[str, int | float]:
        """Those that are filled in."""
        return {name: number for name in names if (number := self.number(name)) is not None}

    def run_name(self, usual: str) -> str:
        return checked_name(self.text("name") or shorten(usual))

    def mapping(self, name: str) -> dict[str, Any]:
        with located(name.rpartition(".")[2]):
            found = parse_yaml(self.text(name))
            if not isinstance(found, dict | None):
                raise InputError("expected a line of the form `key: value` for each")
            return {str(key): value for key, value in (found or {}).items()}


def read_upload(upload: Upload, read: Callable[[Path], ReadT]) -> ReadT:
    with on_disk(upload) as path:
        return read(path)


def read_number(text: str) -> int | float:
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return int(text)
    found = readings(text)
    if not found:
        raise InputError(f"{shorten(text)!r} is not a number")
    if len(set(found.values())) > 1 and "," in text:
        raise InputError(f"{text!r} could be {found['.']:g} or {found[',']:g}; write it plainly")
    number = next(iter(found.values()))
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


async def _submission(request: Request) -> Submission:
    values: dict[str, list[str]] = {}
    uploads = {}
    async with request.form(max_part_size=MAX_UPLOAD_BYTES) as form:
        for name, value in form.multi_items():
            if not isinstance(value, UploadFile):
                values.setdefault(name, []).append(value)
            elif value.filename:
                uploads[name] = Upload(value.filename, await value.read())
    return Submission(values, uploads)


Submitted: TypeAlias = Annotated[Submission, Depends(_submission)]
