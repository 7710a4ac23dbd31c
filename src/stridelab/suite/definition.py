"""The tasks of `stridebench-1`, rung by rung. They never change, as papers cite their scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from stridelab.games.stridebench.families import FAMILIES
from stridelab.games.stridebench.rules import Stridebench

RUNGS = ("direct", "repeat", "adapt", "compose", "discover", "formulate")
OPERATION_RUNGS = ("repeat", "adapt", "compose", "discover")

RETRIES = 1
"""How many times a bad reply is sent back."""


@dataclass(frozen=True)
class Suite:
    name: str
    sizes: tuple[str, ...]
    instances: int
    """Of each task at each size."""
    plays_without_a_model: int
    """An agent with no model plays each instance this often, which averages out its own dice."""

    def tasks(self, rungs: Sequence[str]) -> Iterator[dict[str, str]]:
        """The parameters of each task. A family's come together, so that prefix caches work."""
        for (name, family), rung in product(FAMILIES.items(), rungs):
            easier = next(iter(family.parts))
            special = {"repeat": ["main"], "adapt": list(family.twists), "compose": ["main"]}
            for task, size in product(special.get(rung, [easier, "main"]), self.sizes):
                yield {"family": name, "task": task, "size": size, "rung": rung}


GAME = Stridebench
FULL = Suite(GAME.name, ("small", "medium", "large"), instances=3, plays_without_a_model=3)
QUICK = Suite(f"{GAME.name}-quick", ("small",), instances=1, plays_without_a_model=12)
