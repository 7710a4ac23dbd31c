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
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from stridelab.errors import shorten
from stridelab.interrupts import holding_interrupts
from stridelab.reasoning.python.library import is_a_limit
from stridelab.reasoning.python.translation import original_line, translate
from stridelab.reasoning.python.usage import Usage
from stridelab.text.display import encodable

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError, MontySession, ResourceLimits

MAX_SECONDS = 2.0
SEARCH_SECONDS = 60.0
MAX_KEPT_BYTES = 128 * 2**20
"""A program that leaves more than this in its variables leaves none for the next."""
MAX_PRINTED = 2000
"""Characters of printed output that are kept."""
UNSUPPORTED = "This sandbox lacks that part of Python, so do without it"
SPEED_ADVICE = (
    "It is several times slower than CPython. Dicts and sets are far slower still with bit "
    "masks, floats or frozensets of numbers as keys, so use functools.cache, or tuples as keys"
)
_WORKER_TIMEOUT_SECONDS = 20 * SEARCH_SECONDS
"""By the wall clock, on a machine that may be busy."""
_PYTHONS_DEPTH = 1000
_CLOCKS = frozenset({"time", "perf_counter", "monotonic", "process_time"})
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


class Room(NamedTuple):
    """The memory and the depth of recursion that a program may use."""

    megabytes: int
    depth: int


THOUGHT_ROOM = Room(megabytes=64, depth=10_000)
SEARCH_ROOM = Room(megabytes=1024, depth=100_000)
"""For a program that does all its own arithmetic, such as a search of a million states."""


class Sandbox:
    """An interpreter whose variables and functions last from one program to the next.

    Between programs it is a few bytes, not a process, so thousands can be alive at once.
    The clock is frozen and `random` is seeded, so a replayed trial takes the same course.
    """

    def __init__(
        self, seed: int = 0, max_seconds: float = MAX_SECONDS, room: Room = THOUGHT_ROOM
    ) -> None:
        self._usage = Usage()
        self._seed = seed
        self._max_seconds = max_seconds
        self._room = room
        self._state: bytes | None = None

    def describe_limits(self) -> str:
        """What a model should know before it writes a large calculation."""
        return (
            f"A program may take {self._max_seconds:g} seconds and {self._room.megabytes:,} MB, "
            f"recurse {self._room.depth:,} deep and print {MAX_PRINTED:,} characters. The "
            "interpreter's clock stands still, and its sets keep the order of insertion. "
            f"{SPEED_ADVICE}."
        )

    @holding_interrupts()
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

        with open_session(
            max_seconds=self._max_seconds,
            max_memory=self._room.megabytes * 2**20,
            seed=self._seed,
            max_recursion_depth=self._room.depth,
            max_suspensions=max_calls,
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
                crash = "the sandbox crashed, as it does on data that are nested thousands deep"
                return Execution(printed="".join(printed), error=crash, unsupported=True)
            except monty.MontyError as raised:
                error = None if isinstance(raised.exception(), SystemExit) else raised
            # A limit stops the interpreter mid-operation, after which its heap is not sound.
            if error is None or not isinstance(error.exception(), TimeoutError | MemoryError):
                if state := _kept_state(session):
                    self._state, self._usage = state, code.usage
                else:
                    printed.append("\n[This program's variables are too large to keep.]")
        fault = None if error is None else self._explain(error, max_calls)
        lack = None if error is None else _lack_behind(error, code.usage)
        return Execution(
            shown="" if value is None else _brief(_with_numbers(value)),
            printed="".join(printed),
            error=f"{fault}. {lack}" if lack else fault,
            unsupported=lack is not None,
            parsed=not isinstance(error, monty.MontySyntaxError),
        )

    def _explain(self, error: "MontyError", max_calls: int) -> str:
        """The error without measured times or sizes, which would differ in a replay."""
        cause = error.exception()
        if isinstance(cause, TimeoutError):
            limit = f"{self._max_seconds:g} seconds, the sandbox's limit"
            return f"the program was stopped after {limit}. {SPEED_ADVICE}"
        if isinstance(cause, MemoryError):
            limit = f"{self._room.megabytes:,} MB of memory, the sandbox's limit"
            return f"the program needed more than {limit}"
        if "suspension limit" in str(cause):
            return f"the program was stopped after {max_calls} calls"
        lines = (original_line(each.source_line, each.line) for each in reversed(_frames(error)))
        place = next((f"line {line}: " for line in lines if line), "")
        return shorten(f"{place}{type(cause).__name__}: {cause}", 500)


def _lack_behind(error: "MontyError", usage: Usage) -> str | None:
    """What the sandbox lacks, if that is the cause of `error` and a full Python would go on."""
    cause = error.exception()
    if isinstance(cause, RecursionError) and len(_frames(error)) < _PYTHONS_DEPTH:
        return (
            "This sandbox can recurse only 12 deep through a built-in function or a special "
            "method, so make the recursive call from a loop or a list comprehension"
        )
    if isinstance(cause, TimeoutError) and not _CLOCKS.isdisjoint(n for _, n in usage.imported):
        return "Its clock stands still, so bound a loop by a count and not by the time"
    return UNSUPPORTED if is_a_limit(cause) else None


def _frames(error: "MontyError") -> list[Any]:
    return error.traceback() if hasattr(error, "traceback") else []


def _kept_state(session: "MontySession") -> bytes | None:
    import pydantic_monty as monty

    try:
        state = session.dump()
    except monty.MontyError:
        return None
    return state if len(state) <= MAX_KEPT_BYTES else None


def open_session(*, max_seconds: float, seed: int = 0, **limits: int | None) -> "MontySession":
    """An interpreter that can be fed many programs in a row, under Monty's `limits`.

    Use it in a `with`.
    """
    return _workers().checkout(
        limits=cast("ResourceLimits", {"max_feed_duration_secs": max_seconds, **limits}),
        os_policy={"datetime": _FROZEN_CLOCK, "sleep": "zero", "random_start": {"seed": seed}},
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
