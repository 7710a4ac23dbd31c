"""Parameters and options that may be given as the path of a file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stridelab.errors import InputError
from stridelab.files.paths import typed_path

_FILE_NAME = re.compile(r"(\S{1,200} )?\S{1,200}\.[A-Za-z]\w{1,7}")


@dataclass(frozen=True)
class FromFile:
    """Marks a field whose value `read` can take from a file.

    The contents replace the path at once, so a run records what was read and never needs the
    file again. Where plain text is a value too, a path is a text with one of `suffixes`, or
    one or two words that end in any suffix.
    """

    read: Callable[[Path], object]
    suffixes: tuple[str, ...] = ("",)

    def names_a_file(self, value: object) -> bool:
        if not isinstance(value, str):
            return isinstance(value, Path)
        return value.lower().endswith(self.suffixes) or bool(_FILE_NAME.fullmatch(value))


def with_files_read(
    kind: type[BaseModel], values: Mapping[str, Any], folder: Path | None
) -> dict[str, Any]:
    """`values` with each path replaced by its file's contents.

    Paths are relative to `folder`. None refuses them, for values that come from a web page.
    """
    values = dict(values)
    for name, field in kind.model_fields.items():
        for mark in field.metadata:
            if isinstance(mark, FromFile) and mark.names_a_file(values.get(name)):
                if folder is None:
                    raise InputError(f"{name}: give the value itself here, not a file's path")
                values[name] = mark.read(typed_path(values[name], folder))
    return values
