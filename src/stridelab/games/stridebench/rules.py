"""The rules and scoring of `stridebench-1`, with what its player sees and may call."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import JsonValue, create_model, field_validator, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.records import Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Amount, Nothing, OneOf, Space
from stridelab.core.toolkit import Example, Operation, Toolkit, WorkingMemory
from stridelab.core.view import View
from stridelab.errors import unknown_name
from stridelab.games.stridebench.drawing import draw_instance, scores_of
from stridelab.games.stridebench.families import FAMILIES, AnyProblem
from stridelab.games.stridebench.problem import Option, Problem, Task, Terms, Values, best_of

Rung: TypeAlias = Literal["direct", "repeat", "adapt", "compose", "discover", "formulate"]
Size: TypeAlias = Literal["small", "medium", "large"]

SEAT = "player"
CALL_LIMIT = 20_000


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


class ProblemMemory(WorkingMemory[TaskView]):
    def variables(self) -> dict[str, JsonValue]:
        return self.view.problem.variables()

    def changed_rule(self) -> str:
        return self.view.twist

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return self.view.problem.ranges()

    def call_limit(self) -> int:
        return CALL_LIMIT


class _ProblemMethod(Operation[ProblemMemory]):
    def run(self, memory: ProblemMemory) -> JsonValue:
        result: JsonValue = getattr(memory.view.problem, self.call_name())(**dict(self))
        return result


@lru_cache(maxsize=256)
def toolkit_of(family_name: str, rung: Rung, answer_key: str) -> Toolkit:
    family = FAMILIES[family_name]
    shown = {"repeat": ["main"], "adapt": ["main"], "compose": list(family.parts)}.get(rung, [])
    examples = (
        Example({"family": family_name, "task": name}, thought=family.tasks[name].program)
        for name in shown
    )
    return Toolkit(TaskView, ProblemMemory, _operations(family.problem), answer_key, (*examples,))


@cache
def _operations(problem: type[Problem]) -> tuple[type[Operation[Any]], ...]:
    return tuple(map(_as_operation, problem.operations()))


def _as_operation(method: Callable[..., Any]) -> type[Operation[Any]]:
    _, *parameters = inspect.signature(method).parameters.values()
    arguments: dict[str, Any] = {each.name: (each.annotation, ...) for each in parameters}
    name = method.__name__.title().replace("_", "")
    return create_model(name, __base__=_ProblemMethod, __doc__=method.__doc__, **arguments)


class TaskSolution(Solution):
    problem: str
    answer: Action


class Stridebench(Rules[Move | None]):
    """One task of the benchmark that `stridelab bench` runs: a single decision, scored exactly.

    An answer pays its expected value given optimal play afterwards, on the scale where the best
    answer pays 1 and an even random pick 0. So no luck enters, and no answer at all pays 0.
    """

    name = "stridebench-1"
    view_types = (TaskView,)
    toolkits = tuple(toolkit_of(name, "repeat", f.main.program) for name, f in FAMILIES.items())

    family: str = "planning"
    """planning, learning, mechanisms, bargaining, auctions, matrix, sequential or
    hidden-information."""
    task: str = "main"
    """`main`, or one of the family's parts or twists."""
    size: Size = "small"
    rung: Rung = "repeat"
    """Decides what the demonstration shows: the main task, its parts, or nothing."""
    number: Annotated[int, Drawn("any whole number")]
    """Fixes the problem."""

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str) -> str:
        if family not in FAMILIES:
            raise ValueError(unknown_name("family", family, FAMILIES))
        return family

    @model_validator(mode="after")
    def _known_task(self) -> Self:
        if self.task not in (tasks := FAMILIES[self.family].tasks):
            raise ValueError(unknown_name("task", self.task, tasks))
        return self

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        return {"number": chance.number("problem") % 2**48}

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit:
        assert isinstance(view, TaskView)
        return toolkit_of(view.problem.family, view.rung, view.task.program.format(**view.terms))

    @cached_property
    def _drawn(self) -> tuple[Problem, Terms]:
        seed = Chance(self.number).number(self.family, self.task, self.size, self.rung)
        return draw_instance(
            FAMILIES[self.family], self.task, get_args(Size).index(self.size), seed
        )

    @cached_property
    def payoffs(self) -> Values:
        problem, terms = self._drawn
        return scores_of(FAMILIES[self.family].tasks[self.task].values(problem, **terms))

    @property
    def seats(self) -> tuple[str, ...]:
        return (SEAT,)

    def start(self, chance: Chance) -> Move | None:
        return None

    def movers(self, state: Move | None) -> tuple[str, ...]:
        return self.seats if state is None else ()

    def view(self, state: Move | None, seat: str) -> TaskView:
        problem, terms = self._drawn
        return TaskView(
            game=self.name,
            seat=seat,
            kind="answer" if state is None else "wait",
            # Agents key their dice by episode, and must not throw the same for every task.
            episode=Chance(0).number(self.family, self.task, self.size, self.rung) % 10**6,
            step=0 if state is None else 1,
            space=self._space() if state is None else Nothing(),
            problem=problem,
            task_name=self.task,
            terms=terms,
            rung=self.rung,
        )

    def advance(self, state: Move | None, moves: Mapping[str, Move], chance: Chance) -> Move:
        return moves[SEAT]

    def default_action(self, state: Move | None, seat: str) -> None:
        return None

    def score(self, state: Move | None, seat: str, action: Action | None) -> Score:
        loss = 1 - self.payoffs.get(action, 0.0)
        return Score.from_loss(loss, stake=1, best=best_of(self.payoffs))

    def random_regret(self, seat: str) -> float:
        return 1.0

    def result(self, state: Move | None) -> Result:
        return Result(payoffs={SEAT: self.payoffs.get(state.action if state else None, 0.0)})

    def solve(self) -> TaskSolution:
        view = self.view(None, SEAT)
        words = [view.general_rules, view.describe_instance(), view.describe_situation()]
        problem = "\n".join(filter(None, [*words, view.question()]))
        return TaskSolution(problem=problem, answer=best_of(self.payoffs))

    def _space(self) -> Space:
        options = tuple(self.payoffs)
        if isinstance(options[0], int):
            return Amount(low=options[0], high=options[-1], whole=True)
        return OneOf(options=options)
