"""Errors of writing files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stridelab.errors import StridelabError


@contextmanager
def naming_failed_write(path: Path) -> Iterator[None]:
    """Name `path` in the error of a write, such as a full disk, for which the system names none."""
    try:
        yield
    except OSError as error:
        if error.filename or isinstance(error, BrokenPipeError):
            raise
        raise StridelabError(f"{path}: cannot be written ({error.strerror or error})") from None
