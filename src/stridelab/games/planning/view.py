"""What the planning seat knows: the domain in PDDL, and the problem in words alone."""

from stridelab.core.view import View
from stridelab.values import Frozen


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
