"""Bargainers who concede by a script, as many people and programs do."""

from pydantic import Field

from stridelab.agents.base.design import Design, Options
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.bargaining.tactics import (
    ReciprocatingTactic,
    StubbornTactic,
    Tactic,
    TimeDependentTactic,
)
from stridelab.games.bargaining.view import BargainerView


class ScriptedBargainer(Design):
    """A design whose options are a tactic."""

    uses_model = False
    is_scripted = True

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        if not isinstance(view, BargainerView):
            raise InputError(f"{cls.name} bargains, and cannot play {view.game}")

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, BargainerView) and isinstance(self.options, Tactic)
        shock = self.context.chance.stream("tactic", view.seat, view.step).standard_normal()
        return Decision(action=self.options.move(view, shock), source="program")


class TimeDependentOptions(TimeDependentTactic, Options):
    pass


class TimeDependent(ScriptedBargainer):
    """In bargaining, concedes along a curve from its opening to its limit as time runs out."""

    name = "time-dependent"
    options: TimeDependentOptions


class ErraticOptions(TimeDependentOptions):
    noise: float = Field(0.1, ge=0, le=1)
    """The standard deviation of each offer and threshold, as a part of its whole concession."""


class Erratic(ScriptedBargainer):
    """In bargaining, concedes over time with noise in every offer and response."""

    name = "erratic"
    options: ErraticOptions


class ReciprocatingOptions(ReciprocatingTactic, Options):
    pass


class Reciprocating(ScriptedBargainer):
    """In bargaining, concedes only in return for the other side's concessions."""

    name = "reciprocating"
    options: ReciprocatingOptions


class StubbornOptions(StubbornTactic, Options):
    pass


class Stubborn(ScriptedBargainer):
    """In bargaining, repeats one offer and accepts nothing worse."""

    name = "stubborn"
    options: StubbornOptions
