"""Errors, each named for whose fault it is."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class StridelabError(Exception):
    """The base of this library's errors. The message is for the user, and needs no traceback."""


class InputError(StridelabError, ValueError):
    """The user's file, flag or argument is wrong. The message names the place and the cause."""


class ProviderError(StridelabError):
    """No reply came from the model. Never counted against it: the trial can be resumed."""


class RunStoppedError(ProviderError):
    """No further request can succeed (a bad key, a spent quota, a cap), so the whole run stops."""


class DecisionError(StridelabError):
    """The agent gave no legal action. `outcome` says how it failed; `reply` is its last try."""

    def __init__(self, outcome: str, fault: str, reply: str = "") -> None:
        super().__init__(outcome, fault, reply)
        self.outcome = outcome
        self.fault = fault
        self.reply = reply

    def __str__(self) -> str:
        return self.fault


class InputWarning(UserWarning):
    """The user's input was read, in a way that they may not have meant."""


def warn(message: str) -> None:
    """Tell the user how their input was read. The command prints it as a note."""
    warnings.warn(message, InputWarning, stacklevel=2)


def unknown_name(what: str, name: object, known: Iterable[object]) -> str:
    """Say that `name` is not a known `what`, and suggest the nearest or list the choices."""
    choices = [str(choice) for choice in known]
    message = f"unknown {what} {shorten(repr(name))}"
    by_folded_name = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(name)[:100].casefold(), by_folded_name, n=1):
        return f"{message}; did you mean {by_folded_name[nearest[0]]!r}?"
    if not choices:
        return f"{message}; there are none to choose from"
    return f"{message}; choose from {shorten(', '.join(choices), 500)}"


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise error from None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional package into a message that names what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the package {error.name!r}, which comes with the {extra!r} extra. "
            f'In the stridelab checkout, run: pip install ".[{extra}]"'
        ) from None
