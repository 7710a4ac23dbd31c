"""A rules file at work in the sandbox, and its faults in words for its author."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from stridelab.errors import InputError, shorten
from stridelab.interrupts import holding_interrupts
from stridelab.reasoning.python.translation import original_line, translate
from stridelab.reasoning.sandbox import open_session
from stridelab.rules_files.inside.values import label
from stridelab.rules_files.junctions import junctions_of
from stridelab.rules_files.keeping import (
    hides_contents,
    line_that_changes_something,
    may_change_payoffs,
    restart,
    variables,
)
from stridelab.rules_files.rewriting import for_sandbox
from stridelab.rules_files.script import Script
from stridelab.solvers.extensive_form import Step
from stridelab.text.python import parse

if TYPE_CHECKING:
    from pydantic_monty import MontyError, MontySession

MAX_SECONDS = 2.0
"""Of CPU time, for one call. A long job is cut into many calls."""
MAX_MEMORY_BYTES = 512 * 2**20
RARE_COLLECTION = 10_000_000
"""Allocations between two searches for garbage in cycles. Each goes through all the states."""

_INSIDE = ("values", "steps", "junctions", "walker")
_OWN_IMPORT = re.compile(r"^from stridelab\S+ import (\([^)]*\)|.*)", re.MULTILINE)
_WALKER_FEED, _RULES_FEED = "<python-input-0>", "<python-input-2>"
_ADVICE: Mapping[type[BaseException], str] = {
    ImportError: (
        "The sandbox has math, itertools, functools, collections, statistics, dataclasses, "
        "fractions and heapq, though not all of each. choose, chance, reveal and again need no "
        "import"
    ),
    OSError: "Rules cannot use files: write the data into them, or make it a parameter",
}
_SIGNATURES = {
    "choose": "choose(player, options, name=None, seen_by=None)",
    "chance": "chance([outcome, ...] or {outcome: probability}, name=None, seen_by=None)",
    "reveal": "reveal(value, name=None, seen_by=None)",
    "again": "again(state, payoffs=None, discount=1), with several things in a tuple as the state",
}


class RulesError(InputError):
    """The rules failed in the sandbox."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {problem}" if line else problem)
        self.line = line


class Session:
    """The walker and one rules file in one interpreter."""

    def __init__(self, interpreter: "MontySession", script: Script) -> None:
        self.script = script
        self.given: Mapping[str, Any] = {}
        """The parameters that `play` is called with, beside its defaults."""
        self._interpreter = interpreter
        self.steps: list[Step] = []
        """The distinct steps that have been met, by number."""
        self.state_names: list[str] = []
        self.states: list[Any] = []

    @holding_interrupts()
    def evaluate(self, code: str, **inputs: object) -> Any:
        import pydantic_monty as monty

        try:
            return self._interpreter.feed_run(code, inputs=inputs, print_callback=lambda *_: None)
        except monty.MontyCrashedError:
            raise RulesError("the rules passed the sandbox's limit of time or memory") from None
        except monty.MontyError as error:
            raise _explained(error, self.script) from None

    def ask(self, method: str, *arguments: object) -> Any:
        """The result of one of the walker's methods that report."""
        report = self.evaluate(f"_walker_.{method}(*_inputs_)", _inputs_=list(arguments))
        try:
            result, steps, states = from_json(report)
        except ValueError:
            raise RulesError("a name is not valid text, or a value is nested too deep") from None
        for player, values, probabilities, name, seen_by in steps:
            labels = tuple(map(intern, map(str, values)))
            audience = None if seen_by is None else frozenset(seen_by)
            self.steps.append(Step(player, labels, tuple(probabilities), name, audience))
        self.state_names += [label(state) if name is None else name for state, name in states]
        self.states += [state for state, _ in states]
        return result

    def fingerprint(self) -> int | None:
        """Of the data at the top of the file. None if some of it does not show what it holds."""
        text = self.evaluate(f"repr([{', '.join(variables(self.script))}])")
        return None if hides_contents(self.script, text) else hash(text)

    def keep_states(self, count: int) -> None:
        """Forget the states that were met after the first `count`."""
        self.evaluate(f"_walker_.keep_states({count})")
        del self.states[count:], self.state_names[count:]


@contextmanager
def loaded(
    script: Script, *, marking_returns: bool = False, afresh: bool = False
) -> Iterator[Session]:
    """A session in which the top of the file has run. With `afresh`, it does before each play."""
    limits: dict[str, Any] = {"max_seconds": MAX_SECONDS, "max_memory": MAX_MEMORY_BYTES}
    if not (afresh or script.may_leave_cycles):
        limits["gc_interval"] = RARE_COLLECTION
    start = _with_walker(_walker(script.names_bound), **limits)
    with open_session(**limits) as interpreter:
        with holding_interrupts():
            interpreter.load_session(start)
        session = Session(interpreter, script)
        text = for_sandbox(script, marking_returns=marking_returns)
        if afresh:
            text += f"\n{restart(text)}\n_walker_.restart = _restart_\n"
        code = translate(text)
        session.evaluate(code.library or "pass")  # Always fed, so that the feeds keep their names.
        session.evaluate(code.program)
        yield session


@contextmanager
def started(
    script: Script, given: Mapping[str, Any], *, marking_returns: bool = False, afresh: bool = False
) -> Iterator[Session]:
    """A session that is ready to call `play` with the `given` parameters."""
    with loaded(script, marking_returns=marking_returns, afresh=afresh) as session:
        session.given = given
        session.evaluate(_beginning(script), _given_=dict(given))
        yield session


def evaluated_defaults(script: Script) -> dict[str, Any]:
    with loaded(script) as session:
        defaults: dict[str, Any] = session.evaluate(f"_walker_.with_floats({_defaults(script)})")
    return defaults


def line_at(
    script: Script, given: Mapping[str, Any], stages: Sequence[Sequence[int]]
) -> int | None:
    """The line of the step or `return` that follows these branches, given stage by stage."""
    with started(script, given, marking_returns=True) as session:
        try:
            line: int = session.evaluate("_walker_.trace(_stages_)", _stages_=list(stages))
        except RulesError as error:
            return error.line
    return line or script.play.lineno


@lru_cache(maxsize=64)
def _beginning(script: Script) -> str:
    changes = line_that_changes_something(script) is not None
    shared = f"[{', '.join(variables(script))}]" if changes else None
    facts = f"{may_change_payoffs(script)}, {len(junctions_of(script))}, {shared}"
    # Naming the arguments is several times as fast as `**`.
    named = ", ".join(f"{p.name}=_a_[{p.name!r}]" for p in script.parameters)
    return f"_walker_.begin(lambda _a_: play({named}), {_defaults(script)} | _given_, {facts})"


def _defaults(script: Script) -> str:
    pairs = (f"{p.name!r}: ({p.default})" for p in script.parameters if p.default is not None)
    return f"{{{', '.join(pairs)}}}"


@lru_cache(maxsize=16)
@holding_interrupts()
def _with_walker(walker: str, **limits: Any) -> bytes:
    """An interpreter that has run `walker`. Loading it takes less time than compiling that."""
    with open_session(**limits) as interpreter:
        interpreter.feed_run(walker)
        return interpreter.dump()


def _walker(rebound: Set[str]) -> str:
    """The walker inside a function, so that its names and those of the rules never meet.

    It keeps its own copy of any built-in function whose name the rules give another meaning.
    """
    body, built_ins = _walker_source()
    kept = ", ".join(f"{name}={name}" for name in sorted(built_ins & rebound))
    return (
        f"def _make_({kept}):\n{body}\n    return Walker()\n"
        "_walker_ = _make_()\n"
        "_replay_, _closed_ = _walker_.replay, _walker_.junctions.closed\n"
        "choose, chance = _walker_.choose, _walker_.chance\n"
        "reveal, again = _walker_.reveal, _walker_.again\n"
    )


@cache
def _walker_source() -> tuple[str, frozenset[str]]:
    """Its indented text, and the built-in names that it uses."""
    files = (Path(__file__).with_name("inside") / f"{name}.py" for name in _INSIDE)
    text = "".join(_OWN_IMPORT.sub("", file.read_text("utf-8")) for file in files)
    words = {node.id for node in ast.walk(parse(text)) if isinstance(node, ast.Name)}
    return textwrap.indent(text, "    "), frozenset(words & vars(builtins).keys())


def _explained(error: "MontyError", script: Script) -> RulesError:
    cause = error.exception()
    frames = error.traceback() if hasattr(error, "traceback") else []
    lines = (original_line(f.source_line, f.line) for f in frames if f.filename == _RULES_FEED)
    line = [None, *lines][-1]
    if isinstance(cause, TimeoutError):
        # The sandbox does not say where it was stopped, so the loops that may not end are named.
        line, *others = script.while_lines() or [script.play.lineno]
        problem = (
            f"the rules ran past the limit of {MAX_SECONDS:g} seconds without ending. Make sure "
            "that every loop ends, and compute less in each play"
        ) + (f". More loops start at line {', '.join(map(str, others[:10]))}" if others else "")
    elif isinstance(cause, MemoryError):
        problem = (
            f"the rules passed the limit of {MAX_MEMORY_BYTES // 2**20} MB of memory. Build "
            "smaller lists and states"
        )
    elif isinstance(cause, RecursionError):
        problem = (
            "the calls are nested past the depth limit. Make the recursion end, or end each "
            "round with `return again(state)`"
        )
    elif isinstance(cause, ValueError) and frames and frames[-1].filename == _WALKER_FEED:
        problem = shorten(str(cause), 500)
    elif isinstance(cause, TypeError) and (name := str(cause).partition("(")[0]) in _SIGNATURES:
        problem = f"{shorten(str(cause), 500)}. Write {_SIGNATURES[name]}"
    else:
        problem = shorten(f"{type(cause).__name__}: {cause}".removesuffix(": "), 500)
        advice = (words for kind, words in _ADVICE.items() if isinstance(cause, kind))
        problem = ". ".join([problem, *advice])
    return RulesError(problem, line or script.play.lineno)
