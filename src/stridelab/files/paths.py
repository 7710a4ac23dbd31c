"""Paths as people type them, and as errors name them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stridelab.errors import InputError, StridelabError

BACKSLASH_REMEDY = (
    "Between double quotes a backslash starts an escape, such as \\n for a new line: write the "
    "path with forward slashes, or in YAML between single quotes"
)
_ESCAPED = frozenset("\0\a\b\t\n\v\f\r\x1b\x85\u2028\u2029")


def typed_path(text: str | Path, folder: Path = Path()) -> Path:
    """`text` from `folder`. A `~` is a home where there is one, and else part of the name."""
    if not _ESCAPED.isdisjoint(str(text)):
        raise InputError(f"the path {str(text)!r} has a control character. {BACKSLASH_REMEDY}")
    return folder / os.path.expanduser(text)  # noqa: PTH111 - pathlib raises for `~draft.csv`


@contextmanager
def naming_failed_write(path: Path) -> Iterator[None]:
    """Name `path` in the error of a write, such as a full disk, for which the system names none."""
    try:
        yield
    except OSError as error:
        if error.filename or isinstance(error, BrokenPipeError):
            raise
        raise StridelabError(f"{path}: cannot be written ({error.strerror or error})") from None
