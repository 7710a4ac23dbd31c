"""The rules and scoring of `stridebench-1`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import field_validator, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.records import Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Amount, Nothing, OneOf, Space
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import unknown_name
from stridelab.games.stridebench.drawing import draw_instance, scores_of
from stridelab.games.stridebench.families import FAMILIES
from stridelab.games.stridebench.problem import Problem, Terms, Values, best_of
from stridelab.games.stridebench.toolkits import toolkit_of
from stridelab.games.stridebench.view import Rung, TaskView

Size: TypeAlias = Literal["small", "medium", "large"]

SEAT = "player"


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
