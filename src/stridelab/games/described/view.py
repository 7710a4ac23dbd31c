"""What a player of a described game knows: the rules in words, and what they have seen."""

from typing import ClassVar

from pydantic import JsonValue

from stridelab.core.view import View
from stridelab.games.described.sources import Source

MAX_EARLIER_SHOWN = 60


class DescribedView(View):
    general_rules: ClassVar[str] = (
        "You are one player in a game whose rules are given below. Your aim is the highest "
        "expected payoff for yourself. You know the rules and what you have seen, and no more."
    )

    rules: str
    earlier: tuple[str, ...] = ()
    """The last of what the seat saw before the present state."""
    state_name: str = ""
    """The public state in words, in a game that goes on with `again`."""
    state: JsonValue = None
    seen: tuple[str, ...] = ()
    """What the seat has seen since then, in order."""
    choice: str = ""
    """The name of what is being chosen, if it has one."""

    source: Source
    information_set: int | None = None
    """The number of this decision among all those that the rules allow."""
    opponents: dict[str, str]
    """The other seats that follow a fixed policy, with its name. Operations use it."""

    def describe_instance(self) -> str:
        return f"{self.rules}\n\nYou are the player {self.seat!r}.".lstrip()

    def describe_situation(self) -> str:
        lines = [f"Earlier you saw:{_listed(self.earlier)}"] if self.earlier else []
        if self.state_name:
            lines.append(f"The state is now {self.state_name}.")
        if self.seen:
            lines.append(f"{'Since then you' if lines else 'You'} have seen:{_listed(self.seen)}")
        return "\n".join(lines) or "You have seen nothing yet."

    def question(self) -> str:
        return f"What do you choose{f' for {self.choice!r}' if self.choice else ''}?"


def _listed(observations: tuple[str, ...]) -> str:
    return "".join(f"\n- {observation}" for observation in observations)
