"""What the planning seat knows: the domain in PDDL, and the problem and its plans in words."""

import re
from collections.abc import Mapping

from stridelab.core.view import View
from stridelab.errors import InputError, unknown_name
from stridelab.games.planning.pddl import Atom, Signature, Statement
from stridelab.values import Frozen

_SLOT = re.compile(r"\{(\d{1,3})\}")


def check_phrases(phrases: Mapping[str, str], domain: Signature) -> None:
    """A phrase must mention each of its objects, or the words would leave part of a fact out."""
    arities = {**domain.actions, **domain.functions, **domain.predicates}
    for name, text in phrases.items():
        if name not in arities:
            raise InputError(unknown_name("predicate or action", name, arities))
        if set(map(int, _SLOT.findall(text))) != set(range(1, arities[name] + 1)):
            slots = ", ".join(f"{{{number + 1}}}" for number in range(arities[name]))
            raise InputError(f"{name}: the phrase must hold exactly these slots: {slots or 'none'}")


def phrase(atom: Atom, phrases: Mapping[str, str]) -> str:
    name, *objects = atom
    if name in phrases:
        return _SLOT.sub(lambda slot: atom[int(slot[1])], phrases[name])
    return f"{name}({', '.join(objects)})" if objects else name


def describe_problem(problem: Statement, phrases: Mapping[str, str]) -> str:
    objects = [
        ", ".join(names) + ("" if kind == "object" else f" (of type {kind})")
        for kind, names in problem.objects.items()
    ]
    start = [phrase(fact, phrases) for fact in problem.facts]
    start += [f"{phrase(fact, phrases)} is {amount}" for fact, amount in problem.amounts]
    goals = [
        goal
        if isinstance(goal, str)
        else ("" if goal[1] else "it is false that ") + phrase(goal[0], phrases)
        for goal in problem.goals
    ]
    return (
        f"The objects are {'; '.join(objects) or 'none'}.\n"
        f"At the start: {'; '.join(start) or 'no fact holds'}.\n"
        f"The goal: {'; '.join(goals)}."
    )


class Translation(Frozen):
    """Another problem of the domain, both in words and in PDDL."""

    description: str
    problem: str


class PlanningView(View):
    general_rules = (
        "You are given a planning domain in PDDL and a problem in words. Give a whole plan: steps "
        "that are each applicable in turn and end in the goal. Facts not stated are false at the "
        "start. A valid plan earns a fixed prize less its cost, which is its number of steps "
        "unless the domain gives costs. Any other plan earns nothing."
    )

    domain: str
    description: str
    examples: tuple[Translation, ...]
    outcome: str = ""
    """What happened when the plan was carried out."""

    def describe_instance(self) -> str:
        return f"The domain:\n{self.domain}\n\nThe problem:\n{self.description}"

    def describe_situation(self) -> str:
        return self.outcome

    def question(self) -> str:
        return "What is your plan?"
