"""What one member of the society knows, and its wording."""

from typing import Literal, TypeAlias

from stridelab.core.spaces import Action, Amount
from stridelab.core.view import View
from stridelab.games.trust.money import describe_tick
from stridelab.games.trust.wordings import dollars
from stridelab.values import Frozen

Verdict: TypeAlias = Literal["praise", "warn"]

SILENCE = "nothing"
MOST_RECALLED = 10
"""How many observations of a partner the situation spells out. The view holds them all."""


def seat_of(number: int | str) -> str:
    return f"member-{number}"


def number_of(seat: str) -> int:
    return int(seat.removeprefix("member-"))


def name_of(seat: str) -> str:
    return f"Member {number_of(seat)}"


class Observation(Frozen):
    round: int
    about: str
    text: str
    verdict: Verdict | None = None
    """What another member said. None for a dealing of one's own."""
    hops: int = 0
    """How many retellings lie between this member and someone who dealt with `about`."""


class SocietyView(View):
    general_rules = (
        "You live in a community whose members are paired at random in every round. One of each "
        "pair gets some money and may send any part of it to the other. It multiplies on the way, "
        "and the other chooses how much to return. Only the two see what happened."
    )

    members: int
    rounds: int
    endowment: float
    multiplier: float
    audience: int
    round: int
    partner: str | None
    sent: float | None
    """What the partner has sent, when this member is to answer."""
    observations: tuple[Observation, ...]
    """Oldest first. Later views only ever add to it."""

    def describe_instance(self) -> str:
        text = (
            f"There are {self.members} members and {self.rounds} rounds. A sender gets "
            f"{dollars(self.endowment)}, and what is sent is multiplied by {self.multiplier:.10g}."
        )
        if not self.audience:
            return text
        return (
            f"{text} Between rounds, each member may praise one other, or warn against one, and "
            f"is heard by {self.audience} of the rest."
        )

    def describe_situation(self) -> str:
        if self.kind in ("send", "return") and self.partner is not None:
            shown = [seen for seen in self.observations if seen.about == self.partner]
            if not shown:
                return f"You know nothing of {name_of(self.partner)}."
            return "\n".join(seen.text for seen in shown[-MOST_RECALLED:])
        # Of each member, one's own latest dealing and the latest word.
        latest = {(seen.about, seen.hops > 0): seen for seen in self.observations}
        return "\n".join(seen.text for seen in sorted(latest.values(), key=lambda s: s.round))

    def question(self) -> str:
        now = f"It is round {self.round} of {self.rounds}."
        if self.kind == "tell":
            return (
                f"{now} What do you pass on, from your own dealings or from what you heard? "
                "praise-N speaks well of Member N, and warn-N warns against Member N."
            )
        if self.kind == "wait" or self.partner is None:
            return "There is nothing for you to decide."
        partner = name_of(self.partner)
        tick = describe_tick(self.space.step if isinstance(self.space, Amount) else None)
        if self.sent is None:
            endowment = dollars(self.endowment)
            return f"{now} How much of your {endowment} do you send to {partner}?{tick}"
        received = dollars(self.multiplier * self.sent)
        return (
            f"{now} {partner} sent {dollars(self.sent)}, so you received {received}. How much of "
            f"that {received} do you return?{tick}"
        )

    def greedy_action(self) -> Action:
        return SILENCE if self.kind == "tell" else 0.0
