"""Runs model-written Python in a separate process, with no files, network or real clock."""

import atexit
import reprlib
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Any

from stridelab.errors import shorten
from stridelab.reasoning.python.library import is_a_limit
from stridelab.reasoning.python.translation import Usage, original_line, translate
from stridelab.text.display import encodable

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError, MontySession

MAX_SECONDS = 2.0
MAX_MEMORY_BYTES = 64 * 2**20
MAX_PRINTED = 2000
"""Characters of printed output that are kept."""
UNSUPPORTED = "This sandbox lacks that part of Python, so do without it"
_WORKER_TIMEOUT_SECONDS = 60.0
_FROZEN_CLOCK = datetime(2000, 1, 1)

_BRIEF = reprlib.Repr()
_BRIEF.maxlist = _BRIEF.maxtuple = _BRIEF.maxdict = 20
_BRIEF.maxlevel = 2
_BRIEF.maxstring = 500

_pool: "Monty | None" = None
_pool_lock = threading.Lock()


@dataclass(frozen=True)
class Execution:
    shown: str = ""
    """The value of the program's last expression, as a notebook would show it."""
    printed: str = ""
    error: str | None = None
    parsed: bool = True
    unsupported: bool = False
    """Whether the error is the sandbox's lack, and a full Python would have gone on."""


class Sandbox:
    """An interpreter whose variables and functions last from one program to the next.

    Between programs it is a few bytes, not a process, so thousands can be alive at once.
    The clock is frozen and `random` is seeded, so a replayed trial takes the same course.
    """

    def __init__(self, seed: int = 0, max_seconds: float = MAX_SECONDS) -> None:
        self._usage = Usage()
        self._seed = seed
        self._max_seconds = max_seconds
        self._state: bytes | None = None

    def run(
        self,
        program: str,
        variables: Mapping[str, Any],
        functions: Mapping[str, Callable[..., Any]],
        max_calls: int,
    ) -> Execution:
        """Block until `program` ends.

        Each function's key must be its `__name__`. One that raises `SystemExit` ends the program
        cleanly.
        """
        import pydantic_monty as monty

        # `answer` ends the program, so nothing calls it from inside `max` or `map`.
        host_functions = frozenset(functions) - {"answer"}
        usage = replace(self._usage, bound=self._usage.bound.union(variables, functions))
        code = translate(encodable(program), usage, host_functions)
        if code.usage.has_objects:
            functions = {name: _taking_numbers(function) for name, function in functions.items()}
        printed: list[str] = []
        room = MAX_PRINTED

        def keep(_stream: str, text: str) -> None:
            nonlocal room
            if room > 0:
                printed.append(text[:room] if len(text) < room else f"{text[:room]}[cut]")
                room -= len(text)

        with _workers().checkout(
            limits={
                "max_feed_duration_secs": self._max_seconds,
                "max_memory": MAX_MEMORY_BYTES,
                "max_suspensions": max_calls,
            },
            os_policy={
                "datetime": _FROZEN_CLOCK,
                "sleep": "zero",
                "random_start": {"seed": self._seed},
            },
        ) as session:
            if self._state is not None:
                session.load_session(self._state)
            value, error = None, None
            try:
                if code.library:
                    session.feed_run(code.library)
                value = session.feed_run(
                    code.program,
                    # Bound afresh each time, in case an earlier program overwrote a name.
                    inputs={**variables, **functions},
                    external_lookup=dict(functions),
                    print_callback=keep,
                )
            except monty.MontyCrashedError:
                return Execution(printed="".join(printed), error="the program crashed the sandbox")
            except monty.MontyError as raised:
                error = None if isinstance(raised.exception(), SystemExit) else raised
            # A limit stops the interpreter mid-operation, after which its heap is not sound.
            if error is None or not isinstance(error.exception(), TimeoutError | MemoryError):
                self._state, self._usage = session.dump(), code.usage
        fault = None if error is None else self._explain(error, max_calls)
        unsupported = error is not None and is_a_limit(error.exception())
        return Execution(
            shown="" if value is None else _brief(_with_numbers(value)),
            printed="".join(printed),
            error=f"{fault}. {UNSUPPORTED}" if unsupported else fault,
            unsupported=unsupported,
            parsed=not isinstance(error, monty.MontySyntaxError),
        )

    def _explain(self, error: "MontyError", max_calls: int) -> str:
        """The error without measured times or sizes, which would differ in a replay."""
        cause = error.exception()
        if isinstance(cause, TimeoutError):
            return f"the program was stopped after {self._max_seconds:g} seconds"
        if isinstance(cause, MemoryError):
            return f"the program needed more than {MAX_MEMORY_BYTES // 2**20} MB of memory"
        if "suspension limit" in str(cause):
            return f"the program was stopped after {max_calls} calls"
        frames = error.traceback() if hasattr(error, "traceback") else []
        lines = [line for frame in frames if (line := original_line(frame.source_line, frame.line))]
        place = f"line {lines[-1]}: " if lines else ""
        return shorten(f"{place}{type(cause).__name__}: {cause}", 500)


def open_session(*, max_seconds: float, max_memory: int) -> "MontySession":
    """An interpreter for a caller that feeds it many programs in a row. Use it in a `with`."""
    return _workers().checkout(
        limits={"max_feed_duration_secs": max_seconds, "max_memory": max_memory},
        os_policy={"datetime": _FROZEN_CLOCK, "sleep": "zero", "random_start": {"seed": 0}},
    )


def _taking_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def converted(*ordered: Any, **named: Any) -> Any:
        return function(*_with_numbers(ordered), **_with_numbers(named))

    return converted


def _with_numbers(value: Any, depth: int = 5) -> Any:
    """`value` with the sandbox's fractions as whole numbers or floats."""
    if type(value) in (list, tuple) and depth:
        return type(value)(_with_numbers(item, depth - 1) for item in value)
    if isinstance(value, dict) and depth:
        return {key: _with_numbers(item, depth - 1) for key, item in value.items()}
    match getattr(value, "attributes", None):
        case {"numerator": int(top), "denominator": int(bottom)} if bottom:
            with suppress(OverflowError):
                return top if bottom == 1 else top / bottom
    return value


def _brief(value: object) -> str:
    try:
        return _BRIEF.repr(value)
    except ValueError:
        return "a number too long to show"


def _workers() -> "Monty":
    global _pool
    with _pool_lock:
        if _pool is None:
            from pydantic_monty import Monty

            _pool = Monty(
                min_processes=0,
                request_timeout=_WORKER_TIMEOUT_SECONDS,
                # CPU time, where it can be had, so that a busy machine fails no Thought.
                execution_clock="cpu" if sys.platform == "linux" else "wall",
            ).__enter__()
            atexit.register(_pool.__exit__, None, None, None)
        return _pool
