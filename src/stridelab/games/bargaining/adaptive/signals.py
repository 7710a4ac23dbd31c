"""What the other side's words suggest, beside its moves. Any of it may be bluff."""

from typing import Literal

from pydantic import Field

from stridelab.distributions import Money
from stridelab.values import Described


class Signals(Described):
    limit: Money | None = None
    """The price that they say they cannot go past."""
    final: bool = False
    """Whether they call their latest offer their last."""
    hurry: bool = False
    """Whether they seem to need a deal soon."""
    priorities: dict[str, Literal["high", "low"]] = Field(default_factory=dict)
    """The issues that seem to matter most to them, and least."""

    def describe(self) -> str:
        parts = [] if self.limit is None else [f"a limit of {self.limit:.10g}"]
        parts += ["a last offer"] * self.final + ["a hurry"] * self.hurry
        parts += [f"a {level} priority on {name}" for name, level in self.priorities.items()]
        return ", ".join(parts) or "nothing more"


SILENCE = Signals()
