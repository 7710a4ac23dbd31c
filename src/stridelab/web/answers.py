"""A solved problem, kept so that its long tables can be paged through and downloaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from starlette.exceptions import HTTPException

from stridelab.core.game import Game
from stridelab.core.rules import Rules, Solution
from stridelab.figures.data import Figure, Table
from stridelab.text.display import format_action


@dataclass(frozen=True)
class Answer:
    game: Game
    instance: Rules[Any]
    solution: Solution
    drawn: Sequence[str]
    """The parameters that a seed chose."""

    def game_to_play(self) -> Game:
        """The game with what was drawn."""
        drawn = self.instance.model_dump(mode="json", include=set(self.drawn))
        return Game(self.game.rules, drawn | self.game.parameters)

    @cached_property
    def exhibits(self) -> Sequence[Figure]:
        if exhibits := self.solution.exhibits():
            return exhibits
        rows = tuple((key, format_action(value)) for key, value in self.solution)
        return [Table(title="Solution", columns=("key", "value"), rows=rows)]

    def table(self, index: int) -> Table:
        if not isinstance(found := dict(enumerate(self.exhibits)).get(index), Table):
            raise HTTPException(404, "This answer has no such table.")
        return found
