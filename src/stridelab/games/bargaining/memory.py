"""What every bargainer's working memory offers a program."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import JsonValue

from stridelab.core.toolkit import Toolkit, WorkingMemory
from stridelab.games.bargaining.view import NegotiationView

ViewT = TypeVar("ViewT", bound=NegotiationView)


class NegotiationMemory(WorkingMemory[ViewT]):
    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        offer: JsonValue = [*view.offer] if isinstance(view.offer, tuple) else view.offer
        tick = {} if view.terms.tick is None else {"tick": view.terms.tick}
        return {"rounds": view.terms.rounds, "this_round": view.round, "offer": offer, **tick}

    def situation(self) -> str:
        """The latest move, if words came with it. The variables and operations hold the rest."""
        history = self.view.history
        spoken = history and history[-1].message
        return self.view.describe_rounds((len(history) + 1) // 2) if spoken else ""

    def ranges(self) -> Mapping[str, range]:
        return {"round": range(1, self.view.terms.rounds + 1)}

    def call_limit(self) -> int:
        return 1000 + 10 * self.view.terms.rounds


def with_tick(toolkit: Toolkit, ticks: Sequence[float], worked_code: str) -> Toolkit:
    """The same operations and algorithm, demonstrated on instances with these ticks."""
    examples = tuple(
        replace(example, parameters={**example.parameters, "tick": tick})
        for example, tick in zip(toolkit.examples, ticks, strict=True)
    )
    return replace(toolkit, examples=examples, worked_code=worked_code)
