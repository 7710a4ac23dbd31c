"""The rules and scoring of `planning`."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field, StringConstraints, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.records import Bounds, Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Nothing, Text
from stridelab.errors import InputError, located
from stridelab.figures.data import Figure, Table
from stridelab.files.documents import read_text
from stridelab.files.references import FromFile
from stridelab.games.planning import blocks as blocks_world
from stridelab.games.planning import pddl
from stridelab.games.planning.solver import Plan, cheapest_plan
from stridelab.games.planning.view import (
    PlanningView,
    Translation,
    check_phrases,
    describe_problem,
    phrase,
)

DEFAULT_BLOCKS = 4
LEAST_PRIZE = 100
PLAN_SPACE = Text(
    form="all the steps on one line, each written as (ACTION OBJECT ...)",
    max_length=50_000,
    grammar='("(" [a-z] [a-z0-9_-]{0,40} (" " [a-z0-9_-]{1,40}){0,9} ")" " "?)+',
)

Played: TypeAlias = tuple[Move, ...]
"""Empty, or the one move."""
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_PDDL_FILE = FromFile(read_text, (".pddl", ".pdl", ".txt"))
_TEXT_FILE = FromFile(read_text, (".txt", ".md", ".nl"))


class OptimalPlan(Solution):
    plan: tuple[str, ...]
    cost: int
    steps_in_words: tuple[str, ...]

    def exhibits(self) -> Sequence[Figure]:
        steps = enumerate(zip(self.plan, self.steps_in_words, strict=True), start=1)
        return [
            Table(
                title="A cheapest plan",
                caption=f"It costs {self.cost}.",
                columns=("step", "action", "in words"),
                rows=tuple((number, *step) for number, step in steps),
            )
        ]


class ClassicalPlanning(Rules[Played]):
    """Reach a goal at the least cost, in the blocks world or in your own PDDL domain."""

    name = "planning"
    view_types = (PlanningView,)
    default_agent = "planner"

    blocks: int = Field(DEFAULT_BLOCKS, ge=2, le=12)
    """The size of a drawn problem."""
    domain: Annotated[_Words, _PDDL_FILE] = blocks_world.DOMAIN
    """PDDL, or its file. By default, the blocks world."""
    problem: Annotated[_Words, _PDDL_FILE, Drawn("a start and a goal in the blocks world")]
    """PDDL, or its file. The agent never sees it."""
    description: Annotated[_Words | None, _TEXT_FILE] = None
    """The problem in your own words, or their file. By default it is written from `phrases`."""
    phrases: dict[str, _Words] = Field(default_factory=dict)
    """Words for predicates and actions, such as `at: "{1} is in {2}"`."""
    example: Annotated[_Words | None, _PDDL_FILE] = None
    """Another problem of the domain, shown to `planner` as a worked translation."""
    example_description: Annotated[_Words | None, _TEXT_FILE] = None
    """That problem in your own words."""

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        if given.get("domain", blocks_world.DOMAIN) != blocks_world.DOMAIN:
            raise InputError("problem is missing: only the built-in blocks world can draw one")
        if given.get("description"):
            raise InputError("problem is missing: plans for a description are checked against it")
        blocks = given.get("blocks", DEFAULT_BLOCKS)
        return {"problem": blocks_world.draw_problem(blocks, chance.stream("problem"))}

    @model_validator(mode="after")
    def _is_classical_pddl(self) -> Self:
        with located("domain"):
            domain = pddl.signature(self.domain)
        with located("phrases"):
            check_phrases(self._phrases, domain)
        with located("problem"):
            problem = pddl.statement(self.domain, self.problem)
        with located("example"):
            if self.example and pddl.statement(self.domain, self.example) == problem:
                raise InputError("it is the problem itself, which would give the translation away")
        if self.example_description and not self.example:
            raise InputError("example_description needs the example that it describes")
        return self

    @cached_property
    def optimum(self) -> Plan:
        with located("planning: problem"):
            return cheapest_plan(self.domain, self.problem)

    @property
    def prize(self) -> int:
        """A power of ten, so that a payoff does not show how near the optimum a plan came."""
        return int(max(LEAST_PRIZE, 10 ** len(str(4 * self.optimum.cost))))

    @property
    def seats(self) -> tuple[str, ...]:
        return ("planner",)

    def start(self, chance: Chance) -> Played:
        # A problem with no plan is refused here, before any request.
        _ = self.optimum
        return ()

    def movers(self, state: Played) -> tuple[str, ...]:
        return () if state else self.seats

    def view(self, state: Played, seat: str) -> PlanningView:
        built_in = blocks_world.EXAMPLES if self._in_blocks_world else ()
        examples = tuple(
            Translation(description=self.example_description or self._in_words(text), problem=text)
            for text in ((self.example,) if self.example else built_in)
        )
        return PlanningView(
            game=self.name,
            seat=seat,
            kind="wait" if state else "plan",
            step=len(state),
            space=Nothing() if state else PLAN_SPACE,
            domain=self.domain,
            description=self.description or self._in_words(self.problem),
            examples=examples,
            outcome=self._outcome(state[0].action) if state else "",
        )

    def advance(self, state: Played, moves: Mapping[str, Move], chance: Chance) -> Played:
        return (moves["planner"],)

    def default_action(self, state: Played, seat: str) -> None:
        """No plan, which earns nothing."""

    def score(self, state: Played, seat: str, action: Action | None) -> Score:
        loss = self.prize - self.optimum.cost - self._payoff(self._verdict(action))
        return Score.from_loss(loss, stake=1, best=pddl.write_plan(self.optimum.steps))

    def random_regret(self, seat: str) -> float:
        """Random text is no plan, and earns nothing."""
        return self.prize - self.optimum.cost

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {"excess_cost": (0, math.inf)}

    def result(self, state: Played) -> Result:
        verdict, least = self._verdict(state[0].action), self.optimum.cost
        outcome = self._outcome(state[0].action)
        return Result(
            payoffs={"planner": self._payoff(verdict)},
            measures={
                "valid_plan": verdict.cost is not None,
                "excess_cost": None if verdict.cost is None else verdict.cost - least,
            },
            details={"cost": verdict.cost, "optimal_cost": least, "outcome": outcome},
        )

    def solve(self) -> OptimalPlan:
        steps = self.optimum.steps
        return OptimalPlan(
            plan=tuple(pddl.write_plan([step]) for step in steps),
            cost=self.optimum.cost,
            steps_in_words=tuple(phrase(step, self._phrases) for step in steps),
        )

    @property
    def _in_blocks_world(self) -> bool:
        return self.domain == blocks_world.DOMAIN

    @property
    def _phrases(self) -> Mapping[str, str]:
        own = {name.lower(): text for name, text in self.phrases.items()}
        return {**blocks_world.PHRASES, **own} if self._in_blocks_world else own

    def _in_words(self, problem: str) -> str:
        return describe_problem(pddl.statement(self.domain, problem), self._phrases)

    def _verdict(self, plan: Action | None) -> pddl.Verdict:
        if plan is None:
            return pddl.Verdict(None, "none was given")
        return pddl.judge(self.domain, self.problem, str(plan))

    def _payoff(self, verdict: pddl.Verdict) -> int:
        return 0 if verdict.cost is None else max(0, self.prize - verdict.cost)

    def _outcome(self, plan: Action | None) -> str:
        verdict = self._verdict(plan)
        if verdict.cost is None:
            return f"The plan failed: {verdict.fault}."
        steps = ", then ".join(phrase(step, self._phrases) for step in pddl.read_plan(str(plan)))
        return f"The plan reached the goal at a cost of {verdict.cost}. First {steps}."
