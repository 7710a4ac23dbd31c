"""The plans and beliefs that a bidder puts on record, as the `data` of `Note` events."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, TypeAlias

from stridelab.games.auction.ascending.bidding import Sale, profit_of, spent_by
from stridelab.games.auction.ascending.view import Briefing
from stridelab.values import Frozen

Priority: TypeAlias = Literal[1, 2, 3]


class Books(Frozen):
    """Where an auction stands, by a bidder's belief or in truth."""

    remaining_budget: int | float
    total_profits: dict[str, int | float]
    winning_bids: dict[str, dict[str, int | float]]
    """By bidder, the price of each item that it has won."""

    @classmethod
    def true(cls, seat: str, briefing: Briefing, sales: tuple[Sale, ...]) -> Self:
        """All of it follows from what the bidder has been shown."""
        return cls(
            remaining_budget=briefing.starting_budget - spent_by(seat, sales),
            total_profits={name: profit_of(name, sales) for name in briefing.bidders},
            winning_bids={
                name: {sale.item: sale.price for sale in sales if sale.winner == name}
                for name in briefing.bidders
            },
        )

    def checks(self, truth: "Books", name: str) -> Mapping[str, bool]:
        """Whether each belief about a bidder is right. Saying nothing of a profit is wrong."""
        return {
            f"the profit of {name}": self.total_profits.get(name) == truth.total_profits[name],
            f"what {name} won": self.winning_bids.get(name, {}) == truth.winning_bids[name],
        }


class BeliefNote(Frozen):
    topic: ClassVar[str] = "belief"

    items_done: int
    revision: int
    """0 for the first attempt after an item, before any correction."""
    believed: Books
    truth: Books
    own_checks: int
    own_errors: int
    rival_checks: int
    rival_errors: int
    wrong: tuple[str, ...]
    """What the errors are about, in words."""

    @classmethod
    def of(cls, seat: str, believed: Books, truth: Books, items_done: int, revision: int) -> Self:
        own = {
            "your remaining budget": believed.remaining_budget == truth.remaining_budget,
            **believed.checks(truth, seat),
        }
        rivals = {
            about: right
            for name in truth.total_profits
            if name != seat
            for about, right in believed.checks(truth, name).items()
        }
        return cls(
            items_done=items_done,
            revision=revision,
            believed=believed,
            truth=truth,
            own_checks=len(own),
            own_errors=len(own) - sum(own.values()),
            rival_checks=len(rivals),
            rival_errors=len(rivals) - sum(rivals.values()),
            wrong=tuple(about for about, right in {**own, **rivals}.items() if not right),
        )


class PlanNote(Frozen):
    topic: ClassVar[str] = "plan"

    items_done: int
    priorities: dict[str, Priority]
    """For each item to come: 1 can be given up, 2 is wanted if money allows, 3 is wanted most."""
    changed: bool | None
    """Whether any priority differs from the plan before; None for the first plan."""


class LessonsNote(Frozen):
    topic: ClassVar[str] = "lessons"

    lessons: tuple[str, ...]


NOTE_TOPICS = (BeliefNote.topic, PlanNote.topic, LessonsNote.topic)
"""Also the purposes of the requests that lead to these notes, which tells them from bids."""
