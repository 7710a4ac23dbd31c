"""Reads PDDL and checks plans, through unified-planning.

Its objects are not safe to share between threads, so each function parses its own copy from the
text and returns plain values.
"""

import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Any, TypeAlias

from stridelab.errors import InputError, located, needs_extra, shorten, unknown_name
from stridelab.games.planning.either import MAX_CHARACTERS, restrict, without_either

MAX_NESTING = 40
MAX_GROUND_FACTS = 1_000_000

Atom: TypeAlias = tuple[str, ...]
"""A fact or a step of a plan: its name, then its objects."""

_NOT_CLASSICAL = re.compile("TIME|DURATION|NUMERIC_PLANNING|CREASE_|HIERARCHICAL$|REAL_|MAKESPAN")
_NAME = r"[a-z0-9_][\w-]*"
_STEP = re.compile(rf"\(\s*({_NAME}(?:[\s,]+{_NAME})*)\s*\)|({_NAME})\(([\w\s,-]*)\)")
_BETWEEN_STEPS = re.compile(r"(?:[\s,;.:`*\"'\[\]>-]|\d|then\b|and\b)*")

_library = threading.Lock()


@dataclass(frozen=True)
class Signature:
    """What a problem of a domain may mention. Predicates and functions come with their arities."""

    name: str
    predicates: dict[str, int]
    functions: dict[str, int]
    actions: dict[str, int]
    types: tuple[str, ...]


@dataclass(frozen=True)
class Statement:
    """What a problem says."""

    objects: dict[str, list[str]]
    """By type."""
    facts: list[Atom]
    amounts: list[tuple[Atom, str]]
    goals: list[tuple[Atom, bool] | str]
    """A fact and whether it should hold; or, for anything more complex, its formula."""


@dataclass(frozen=True)
class Verdict:
    cost: int | None
    """None for a plan that is not valid."""
    fault: str = ""


def parse(domain: str, problem: str | None) -> Any:
    """A unified-planning problem, or an `InputError` with the place of the fault."""
    with needs_extra("planning"):
        from unified_planning.environment import Environment
        from unified_planning.io import PDDLReader

    for text in (domain, problem or ""):
        _check_size(text)
    environment = Environment()
    # Published domains often give an action the name of a predicate or a type.
    environment.error_used_name = False
    with _working_in(environment):
        domain, restrictions = without_either(domain)
        problem = problem and without_either(problem)[0]
        parsed = PDDLReader(environment).parse_problem_string(domain, problem)
        restrict(parsed, restrictions)
        return parsed


@contextmanager
def _working_in(environment: Any) -> Iterator[None]:
    """The reader and the simulator use the library's global environment, whatever they are given.

    That one would keep every expression of every trial, so a problem's own stands in for it.
    """
    from unified_planning import environment as module

    with _library, warnings.catch_warnings(action="ignore"), faults_as_input_errors():
        kept, module.GLOBAL_ENVIRONMENT = module.GLOBAL_ENVIRONMENT, environment
        try:
            yield
        finally:
            module.GLOBAL_ENVIRONMENT = kept


@contextmanager
def faults_as_input_errors() -> Iterator[None]:
    """Turn any exception of the library, which has no one kind for bad PDDL, into ours."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001
        cause = " ".join(str(error).split()) or type(error).__name__
        cause = f"unknown name {cause}" if isinstance(error, KeyError) else cause
        raise InputError(f"not valid PDDL: {shorten(cause, 300)}") from None


@lru_cache(maxsize=32)
def signature(domain: str) -> Signature:
    parsed = parse(domain, None)
    return Signature(
        name=parsed.name,
        predicates={f.name: f.arity for f in parsed.fluents if f.type.is_bool_type()},
        functions={f.name: f.arity for f in parsed.fluents if not f.type.is_bool_type()},
        actions={action.name: len(action.parameters) for action in parsed.actions},
        types=tuple(kind.name for kind in parsed.user_types if kind.name != "object"),
    )


def parse_classical(domain: str, problem: str) -> Any:
    parsed = parse(domain, problem)
    if not parsed.goals:
        raise InputError("its goal is empty")
    objects = {kind: len(list(parsed.objects(kind))) for kind in parsed.user_types}
    ground = sum(prod(objects[p.type] for p in fluent.signature) for fluent in parsed.fluents)
    if ground > MAX_GROUND_FACTS:
        raise InputError(f"it has more than {MAX_GROUND_FACTS:,} possible facts")
    with _working_in(parsed.environment):
        features = sorted(filter(_NOT_CLASSICAL.search, parsed.kind.features))
    if beyond := [f for f in features if f != "REAL_NUMBERS_IN_ACTIONS_COST"]:
        listed = ", ".join(beyond).lower().replace("_", " ")
        fault = f"only classical planning is supported, and this uses {listed}"
        if parsed.has_fluent("total-cost"):
            fault += (
                ". Action costs need (= (total-cost) 0) at the start, and "
                "(:metric minimize (total-cost))"
            )
        raise InputError(fault)
    return parsed


@lru_cache(maxsize=256)
def statement(domain: str, problem: str) -> Statement:
    parsed = parse_classical(domain, problem)
    objects: dict[str, list[str]] = {}
    for thing in parsed.all_objects:
        objects.setdefault(thing.type.name, []).append(thing.name)
    start = parsed.explicit_initial_values.items()
    return Statement(
        objects=objects,
        facts=[_atom(fact) for fact, value in start if value.is_true()],
        amounts=[
            (_atom(fact), str(value)) for fact, value in start if not value.is_bool_constant()
        ],
        goals=[_literal(part) for goal in parsed.goals for part in _conjuncts(goal)],
    )


def read_plan(text: str) -> list[Atom]:
    """Steps written as `(stack a b)` or `stack(a, b)`, with only punctuation between them."""
    text, steps, place = text.lower(), [], 0
    while (place := _skip(text, place)) < len(text):
        step = _STEP.match(text, place)
        if step is None:
            raise InputError(f"{shorten(text[place:], 40)!r} is not a step (ACTION OBJECT ...)")
        steps.append(tuple(" ".join(filter(None, step.groups())).replace(",", " ").split()))
        place = step.end()
    return steps


def write_plan(steps: Sequence[Atom]) -> str:
    return " ".join(f"({' '.join(step)})" for step in steps)


@lru_cache(maxsize=256)
def judge(domain: str, problem: str, plan: str) -> Verdict:
    """Carry out `plan`. Its cost is its length, unless the problem minimises a total cost."""
    parsed = parse(domain, problem)
    try:
        return Verdict(cost_of(parsed, read_plan(plan)))
    except InputError as error:
        return Verdict(None, str(error).removeprefix("not valid PDDL: "))


def cost_of(parsed: Any, steps: Sequence[Atom]) -> int:
    """The cost of a valid plan, or an `InputError` that says where it fails."""
    from unified_planning.engines import UPSequentialSimulator
    from unified_planning.engines.sequential_simulator import evaluate_quality_metric

    with _working_in(parsed.environment):
        simulator = UPSequentialSimulator(parsed, error_on_failed_checks=False)
        state, cost = simulator.get_initial_state(), 0
        metric = next((m for m in parsed.quality_metrics if m.is_minimize_action_costs()), None)
        for number, step in enumerate(steps, start=1):
            with located(f"step {number}, {shorten(write_plan([step]))}"):
                move = _grounded(parsed, step)
                if not simulator.is_applicable(state, *move):
                    raise InputError("its precondition does not hold")
            before, state = state, simulator.apply(state, *move)
            if metric is not None:
                cost = evaluate_quality_metric(simulator, metric, cost, before, *move, state)
        if not simulator.is_goal(state):
            raise InputError("it ends short of the goal")
        return len(steps) if metric is None else int(cost)


def _grounded(parsed: Any, step: Atom) -> tuple[Any, tuple[Any, ...]]:
    name, *names = step
    actions = {action.name: action for action in parsed.actions}
    if name not in actions:
        raise InputError(unknown_name("action", name, actions))
    parameters = actions[name].parameters
    if len(names) != len(parameters):
        raise InputError(f"{name} takes {len(parameters)} objects")
    objects = []
    for given, parameter in zip(names, parameters, strict=True):
        fitting = {thing.name: thing for thing in parsed.objects(parameter.type)}
        if given not in fitting:
            raise InputError(unknown_name(parameter.type.name, given, fitting))
        objects.append(parsed.environment.expression_manager.ObjectExp(fitting[given]))
    return actions[name], tuple(objects)


def _skip(text: str, place: int) -> int:
    between = _BETWEEN_STEPS.match(text, place)
    return between.end() if between else place


def _check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
    brackets = re.findall(r"[()]", re.sub(";.*", "", text))
    depths = list(accumulate((1 if bracket == "(" else -1 for bracket in brackets), initial=0))
    if max(depths) > MAX_NESTING:
        raise InputError(f"nested deeper than the limit of {MAX_NESTING} brackets")
    if depths[-1]:
        kind = "opening" if depths[-1] > 0 else "closing"
        raise InputError(f"not valid PDDL: it has {abs(depths[-1])} more {kind} brackets than fit")


def _conjuncts(formula: Any) -> list[Any]:
    if not formula.is_and():
        return [formula]
    return [part for inner in formula.args for part in _conjuncts(inner)]


def _literal(formula: Any) -> tuple[Atom, bool] | str:
    fact = formula.arg(0) if formula.is_not() else formula
    return (_atom(fact), fact is formula) if fact.is_fluent_exp() else str(formula)


def _atom(fact: Any) -> Atom:
    return (fact.fluent().name, *map(str, fact.args))
