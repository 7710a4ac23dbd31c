"""What the player of a task knows, and its wording."""

from typing import Literal, TypeAlias

from stridelab.core.view import View
from stridelab.games.stridebench.families import FAMILIES, AnyProblem
from stridelab.games.stridebench.problem import Task, Terms

Rung: TypeAlias = Literal["direct", "repeat", "adapt", "compose", "discover", "formulate"]


class TaskView(View):
    problem: AnyProblem
    task_name: str
    terms: Terms
    rung: Rung

    @property
    def general_rules(self) -> str:  # type: ignore[override]
        return self.problem.rules

    @property
    def task(self) -> Task:
        return FAMILIES[self.problem.family].tasks[self.task_name]

    @property
    def twist(self) -> str:
        return self.task.twist.format(**self.terms)

    def describe_instance(self) -> str:
        return self.problem.describe()

    def describe_situation(self) -> str:
        return f"One rule is changed. {self.twist}" if self.twist else ""

    def question(self) -> str:
        return self.task.question
