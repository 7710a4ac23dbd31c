"""Cheapest plans, from Fast Downward's A* search in a process of its own.

The heuristic is LM-cut, which never overestimates. It does not take conditional effects or
quantified conditions, so those problems get a blind search, which is optimal too and slower.
Among equally cheap plans, the planner's own order decides.
"""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from stridelab.errors import InputError, needs_extra
from stridelab.games.planning.pddl import Atom, cost_of, faults_as_input_errors, parse_classical

MAX_SECONDS = 60
MAX_MEGABYTES = 2048

_FAULTS = {
    "UNSOLVABLE_PROVEN": "no plan reaches its goal",
    "UNSOLVABLE_INCOMPLETELY": "no plan reaches its goal",
    "TIMEOUT": f"the planner found no cheapest plan within {MAX_SECONDS} seconds",
    "MEMOUT": f"the planner found no cheapest plan within {MAX_MEGABYTES} MB of memory",
}


@dataclass(frozen=True)
class Plan:
    steps: tuple[Atom, ...]
    cost: int


@lru_cache(maxsize=1024)
def cheapest_plan(domain: str, problem: str) -> Plan:
    """A plan of at least one step, or an `InputError` that says why there is none."""
    parsed = parse_classical(domain, problem)
    with faults_as_input_errors():
        result = _search(parsed, "lmcut")
        if result.status.name == "UNSUPPORTED_PROBLEM":
            result = _search(parsed, "blind")
        if result.plan is None:
            other = "the planner cannot take it; costs must be whole numbers, none negative"
            raise InputError(_FAULTS.get(result.status.name, other))
        steps = [(a.action.name, *map(str, a.actual_parameters)) for a in result.plan.actions]
        if not steps:
            raise InputError("its goal already holds at the start")
        return Plan(tuple(steps), cost_of(parsed, steps))


def _search(parsed: Any, heuristic: str) -> Any:
    with needs_extra("planning"):
        from up_fast_downward import FastDownwardPDDLPlanner

    class Planner(FastDownwardPDDLPlanner):  # type: ignore[misc]
        def _base_cmd(self, plan_filename: str) -> list[str]:
            # Left to itself it writes to the working folder, where two searches would collide.
            command = [*super()._base_cmd(plan_filename), "--sas-file", f"{plan_filename}.sas"]
            if sys.platform == "linux":
                command += ["--overall-time-limit", f"{MAX_SECONDS}s"]
                command += ["--overall-memory-limit", f"{MAX_MEGABYTES}M"]
            return command

    planner = Planner(fast_downward_search_config=f"astar({heuristic}())")
    planner.skip_checks = True
    # The limit above is on CPU time, so that a busy machine fails no search.
    return planner.solve(parsed, timeout=MAX_SECONDS * (10 if sys.platform == "linux" else 1))
