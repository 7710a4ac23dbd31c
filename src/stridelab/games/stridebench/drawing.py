"""Draws instances that tell good play from copying and from luck."""

from functools import lru_cache

import numpy as np

from stridelab.games.stridebench.problem import Family, Problem, Task, Terms, Values, best_of

LOWEST_SCORE = -2.0
"""No answer scores less, so that one ruinous option cannot decide a ranking."""
MAX_DRAWS = 100_000
_TIE = 1e-6


def scores_of(values: Values) -> Values:
    """Each answer's payoff on the scale where the best is 1 and an even random pick is 0."""
    best, average = max(values.values()), sum(values.values()) / len(values)
    return {option: (value - average) / (best - average) for option, value in values.items()}


@lru_cache(maxsize=1024)
def draw_instance(family: Family, name: str, size: int, seed: int) -> tuple[Problem, Terms]:
    """A problem with one best answer, where the demonstration's program does no better than chance.

    That program is the main task's for a twist, and the last part's for the main task.
    """
    rng, task = np.random.default_rng(seed), family.tasks[name]
    shown = family.main if task.twist else [*family.parts.values()][-1] if name == "main" else None
    for _ in range(MAX_DRAWS):
        problem = family.problem.draw(size, rng)
        terms = task.draw_terms(problem, rng)
        values = task.values(problem, **terms)
        if _has_one_best(values) and _is_fair(scores_of(values), problem, shown):
            return problem, terms
    raise AssertionError(f"no instance of {name} was found")


def _has_one_best(values: Values) -> bool:
    first, second, *_ = sorted(values.values(), reverse=True)
    return first - second > _TIE


def _is_fair(scores: Values, problem: Problem, shown: Task | None) -> bool:
    if min(scores.values()) < LOWEST_SCORE:
        return False
    if shown is None:
        return True
    copied = shown.values(problem)
    return _has_one_best(copied) and scores.get(best_of(copied), 0) <= 0
