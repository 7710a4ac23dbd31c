"""Walks through every way that a rules file can be played, within limits of size."""

import math
import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

from stridelab.errors import InputError
from stridelab.rules_files.keeping import line_that_changes_something, line_that_keeps_something
from stridelab.rules_files.script import Script
from stridelab.rules_files.session import RulesError, Session
from stridelab.status import doing

MAX_ENDINGS = 10_000_000
MAX_STEPS = 120_000_000
"""Summed over the plays that lead to the endings, which is what the walk takes time for."""
MAX_STATES = 2_000_000
MAX_ROUNDS = 100_000
"""The fewest times that `again` is called on the way to a state."""
MAX_SECONDS = 600

SURVEY_AFTER_SECONDS = 0.5
SURVEYED_PLAYS = 400
"""A survey ends after this many plays in a row that find no new state, or ten times as many."""
SAMPLED_PLAYS = 12
_BATCH_SECONDS = 0.1
_MAX_BATCH = 5_000

_SMALLER = (
    "Offer fewer options, outcomes or rounds, or end each round with `return again(state)`, so "
    "that each state is solved once"
)

Batch = tuple[list[Any], list[int]]
"""What `play` returned at some endings, and the walker's visits on the way to them."""


def sample_plays(session: Session) -> list[Any]:
    """A few plays, each as its ending and its steps' numbers, checked to be repeatable."""
    _require_same(session, session.ask("sample", 1))
    plays: list[Any] = session.ask("sample", SAMPLED_PLAYS)
    return plays


def walk(session: Session, sample: list[Any], seconds: float | None = None) -> Iterator[Batch]:
    """Every ending in depth-first order, stage after stage."""
    plays, endings, began, surveyed = 0, 0, time.monotonic(), False
    for size in _batch_sizes(seconds):
        report = session.ask("walk", size)
        if report is None:
            raise not_repeatable(session.script)
        returned, visits, stage, rounds = report
        yield returned, visits
        endings += len(returned)
        check_size(session, endings, rounds=rounds)
        plays, known = plays + size, len(session.states)
        states = f", {stage:,} of {known:,} states so far" if known > 1 else ""
        doing(f"listing the game: {plays:,} plays{states}")
        if stage == len(session.states):
            break
        if not surveyed and time.monotonic() - began > SURVEY_AFTER_SECONDS:
            known = len(session.states)
            _survey(session)
            # Otherwise the stages' numbers would depend on when the survey came.
            session.keep_states(known)
            surveyed = True
    _require_same(session, sample)


def _batch_sizes(seconds: float | None = None) -> Iterator[int]:
    """Batches small enough that only a play which never ends meets the sandbox's time limit."""
    size, began = 4, time.monotonic()
    while (before := time.monotonic()) - began < (seconds or MAX_SECONDS):
        yield size
        fitting = size * _BATCH_SECONDS / max(time.monotonic() - before, 1e-6)
        size = max(1, min(int(fitting), 4 * size, _MAX_BATCH))
    raise InputError(f"listing the game's endings passed the limit of {MAX_SECONDS} s. {_SMALLER}")


def _survey(session: Session) -> None:
    """Refuse a huge game without walking it, by Knuth's estimate of a tree's size.

    A random play that met steps with 3, 2 and 4 branches stands for 24 endings. The median of
    several means is used, so that one rare long play cannot get a small game refused.
    """
    stage = len(session.states) - 1
    sizes: list[float] = []
    work: list[float] = []
    fruitless = 0
    for seed, count in enumerate(_batch_sizes()):
        plays, reached = session.ask("survey", stage, min(count, SURVEYED_PLAYS), seed)
        stage, fruitless = reached, fruitless + len(plays) if reached == stage else 0
        for steps in plays:
            sizes.append(math.prod(float(len(session.steps[step].labels)) for step in steps))
            work.append(sizes[-1] * len(steps))
        states = len(session.states)
        endings, total = states * _typical(sizes[-2000:]), states * _typical(work[-2000:])
        if len(sizes) >= SURVEYED_PLAYS or endings > 1e6 * MAX_ENDINGS:
            check_size(session, endings, total)
        if fruitless >= SURVEYED_PLAYS or len(sizes) >= 10 * SURVEYED_PLAYS:
            return


def _typical(estimates: Sequence[float]) -> float:
    groups = min(5, len(estimates))
    parts = (estimates[first::groups] for first in range(groups))
    return statistics.median(sum(part) / len(part) for part in parts)


def check_size(session: Session, endings: float, steps: float = 0, rounds: int = 0) -> None:
    script, states = session.script, len(session.states)
    if states > MAX_STATES or rounds > MAX_ROUNDS:
        limit = f"{MAX_STATES:,}" if states > MAX_STATES else f"{MAX_ROUNDS:,} in a row"
        raise RulesError(
            f"again leads to more states than the limit of {limit}. Keep in the state only what "
            "the future depends on, round its numbers, and cap any that grow, as in "
            "min(stock, 100)",
            script.busiest_line(["again"]),
        )
    if endings > MAX_ENDINGS:
        count = f"about {endings:.2g}" if math.isfinite(endings) else "too many"
        raise RulesError(
            f"the game has {count} endings or more, and the limit is {MAX_ENDINGS:,}. {_SMALLER}",
            script.busiest_line(["choose", "chance"]),
        )
    if steps > MAX_STEPS:
        raise RulesError(
            f"the game's plays have about {steps:.2g} steps in all, and the limit is "
            f"{MAX_STEPS:,}. {_SMALLER}",
            script.busiest_line(["choose", "chance"]),
        )


def _require_same(session: Session, earlier: list[Any]) -> None:
    try:
        same = repr(session.ask("sample", len(earlier))) == repr(earlier)
    except RulesError:
        same = False
    if not same:
        raise not_repeatable(session.script)


def not_repeatable(script: Script) -> RulesError:
    return RulesError(
        "the rules are not deterministic: the same choices and draws went another way when played "
        "again. play is called many times, so it must not change anything outside itself, or a "
        "helper's default. Copy a list before changing it, and cache with functools.cache",
        line_that_keeps_something(script)
        or line_that_changes_something(script)
        or script.play.lineno,
    )
