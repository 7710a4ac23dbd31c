"""Reports an exception in a user's plug-in by its file and line, in place of a long traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points

from stridelab.errors import InputError, StridelabError
from stridelab.plugins import FILE_MODULE_PREFIX, imported_files


@contextmanager
def blaming_plugins(moment: str = "") -> Iterator[None]:
    """Turn an exception from a plug-in into an `InputError`, which ends with `moment`."""
    try:
        yield
    except StridelabError:
        raise
    except Exception as error:
        if message := blame_on_plugin(error):
            raise InputError(f"{message} ({moment})" if moment else message) from error
        raise


def blame_on_plugin(error: Exception) -> str | None:
    """A message that places `error` in a plug-in, or None if no plug-in seems to be its cause."""
    fault = f"{type(error).__name__}: {error}"
    if place := _place_in_plugin(error):
        return f"{place}: {fault}"
    if isinstance(error, TypeError | AttributeError) and (files := imported_files()):
        return f"{', '.join(files)}: a method may take or give the wrong things: {fault}"
    return None


def _place_in_plugin(error: Exception) -> str | None:
    installed = {
        entry.module.partition(".")[0]
        for group in ("stridelab.games", "stridelab.agents")
        for entry in entry_points(group=group)
    }
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package in installed or package.startswith(FILE_MODULE_PREFIX):
            return f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}"
    return None
