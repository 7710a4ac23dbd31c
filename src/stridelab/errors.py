"""Errors, each named for whose fault it is, and notes on how input was read."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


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


_listener: ContextVar[Callable[[str], object]] = ContextVar(
    "listener", default=lambda note: warnings.warn(note, InputWarning, stacklevel=1)
)
"""Where notes go. Each thread and each task has its own, so requests never share their notes."""


def warn(note: str) -> None:
    """Say what was assumed or ignored in the user's input.

    The note reaches each `noting` around the call, and then becomes an `InputWarning`.
    """
    # A file's name can hold bytes that JSON cannot.
    _listener.get()(note.encode(errors="replace").decode())


@contextmanager
def _listening(listener: Callable[[str], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def noting(reword: Callable[[str], str] = str) -> Iterator[Iterable[str]]:
    """Collect the distinct notes that are given inside, and pass them on after `reword`."""
    notes: dict[str, None] = {}
    pass_on = _listener.get()

    def keep(note: str) -> None:
        if (note := reword(note)) not in notes:
            notes[note] = None
            pass_on(note)

    with _listening(keep):
        yield notes.keys()


def cache_with_notes(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """`lru_cache` for a function that may `warn`. A cached result gives its notes again."""

    def decorate(read: Callable[P, T]) -> Callable[P, T]:
        @lru_cache(maxsize)
        def with_notes(*args: P.args, **keywords: P.kwargs) -> tuple[T, list[str]]:
            notes: list[str] = []
            with _listening(notes.append):
                return read(*args, **keywords), notes

        @wraps(read)
        def cached(*args: P.args, **keywords: P.kwargs) -> T:
            result, notes = with_notes(*args, **keywords)  # type: ignore[arg-type]
            for note in notes:
                warn(note)
            return result

        return cached

    return decorate


_has_flags = ContextVar("has flags", default=True)


@contextmanager
def without_flags() -> Iterator[None]:
    """Word the messages that are made inside for a reader who has a page, and no command line."""
    token = _has_flags.set(False)
    try:
        yield
    finally:
        _has_flags.reset(token)


def with_flags(words: str, otherwise: str = "") -> str:
    """The part of a message that names command-line flags, or what a page says in its place."""
    return words if _has_flags.get() else otherwise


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
