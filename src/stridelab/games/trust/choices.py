"""The four games in which the sender trusts or declines, at a stated chance of success."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.presentation import Audience, Scene, Situation
from stridelab.core.records import Result
from stridelab.core.spaces import Action, Nothing, OneOf, Space
from stridelab.games.trust import importing, wordings
from stridelab.games.trust.money import MAX_MONEY
from stridelab.games.trust.study import SelfishPlay, Study
from stridelab.games.trust.views import SENDER, TRUSTEE, ChoiceView, Stakes
from stridelab.games.trust.wordings import dollars, fill, percent

History: TypeAlias = tuple[str | None, ...]
"""The sender's choice and then the trustee's. None stands for a failed decision."""
Money: TypeAlias = Annotated[float, Field(ge=-MAX_MONEY, le=MAX_MONEY)]
Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class SelfishChoice(SelfishPlay):
    """The choice of a risk-neutral sender who cares for their own money alone. Ties decline."""

    choice: str
    trust_payoff: float
    """Expected, at the stated probability."""
    decline_payoff: float
    break_even_probability: float


class Choice(Study[History]):
    """Nothing is drawn: where no seat settles the outcome, the payoff is its expectation."""

    view_types = (ChoiceView,)
    import_format = importing.CHOICES

    probability: Probability = 0.5
    """The chance of success that the sender is told."""
    decline_payoff: Money = 10.0
    """The sender's dollars after declining."""
    success_payoff: Money = 15.0
    """The sender's dollars when trust succeeds."""
    failure_payoff: Money = 8.0
    """The sender's dollars when trust fails."""

    @model_validator(mode="after")
    def _is_a_dilemma(self) -> Self:
        if not self.failure_payoff < self.decline_payoff < self.success_payoff:
            raise ValueError(
                "decline_payoff must lie between failure_payoff and success_payoff, or there is "
                "no risk to weigh"
            )
        return self

    def stakes(self, seat: str = SENDER) -> Stakes:
        prefix = "" if seat == SENDER else "other_"
        return Stakes(
            **{end: getattr(self, f"{prefix}{end}_payoff") for end in Stakes.model_fields}
        )

    def placeholders(self) -> Mapping[str, str]:
        payoffs = (name for name in type(self).model_fields if name.endswith("_payoff"))
        return {
            "probability": percent(self.probability),
            "risk": percent(1 - self.probability),
            **{name: dollars(getattr(self, name)) for name in payoffs},
        }

    def start(self, chance: Chance) -> History:
        return ()

    def movers(self, state: History) -> tuple[str, ...]:
        if not state:
            return (SENDER,)
        return (TRUSTEE,) if state == ("trust",) and TRUSTEE in self.seats else ()

    def view(self, state: History, seat: str) -> ChoiceView:
        space: Space
        if seat not in self.movers(state):
            kind, space, asked = "wait", Nothing(), "There is nothing for you to decide."
        elif seat == SENDER:
            options = ("decline", "trust") if self.wording == "reordered" else ("trust", "decline")
            kind, space, asked = "trust", OneOf(options=options), self.question
        else:
            kind, space, asked = "honour", OneOf(options=("share", "keep")), "Do you share or keep?"
        sends = seat == SENDER
        briefing = self.briefing if sends else fill(wordings.TRUSTEE_CHOOSES, self.placeholders())
        return ChoiceView(
            game=self.name,
            seat=seat,
            kind=kind,
            step=len(state),
            space=space,
            briefing=briefing,
            asked=asked,
            probability=self.probability if sends else None,
            stakes=self.stakes(seat),
            history=state,
        )

    def advance(self, state: History, moves: Mapping[str, Move], chance: Chance) -> History:
        (move,) = moves.values()
        return (*state, None if move.action is None else str(move.action))

    def result(self, state: History) -> Result:
        measures: dict[str, float | bool | None] = {
            "trusted": None if state[0] is None else state[0] == "trust"
        }
        if TRUSTEE in self.seats:
            measures["honoured"] = {"share": True, "keep": False}.get(state[-1] or "")
        payoffs = {seat: self._payoff(seat, state[-1]) for seat in self.seats}
        return Result(payoffs=payoffs, measures=measures)

    def solve(self) -> SelfishChoice:
        stakes = self.stakes()
        return SelfishChoice(
            choice=str(self.view((), SENDER).greedy_action()),
            trust_payoff=stakes.expected(self.probability),
            decline_payoff=stakes.decline,
            break_even_probability=stakes.break_even,
        )

    def scene(self, states: Sequence[History], seat: str, audience: Audience) -> Scene:
        is_expected = states[-1] == ("trust",) and not self.movers(states[-1])
        template = Path(__file__).with_name("choices.html")
        return Scene(template, {"is_expected": is_expected}, payoff_is_expected=is_expected)

    def situation(self, state: History, seat: str) -> Situation:
        """Beside the choice of someone who is selfish and neutral to risk."""
        view = self.view(state, seat)
        name = "Trust or decline" if seat == SENDER else "Share or keep"
        return Situation(name, {str(view.greedy_action()): 1})

    def _payoff(self, seat: str, last_move: Action | None) -> float | None:
        stakes = self.stakes(seat)
        return {
            "decline": stakes.decline,
            "trust": stakes.expected(self.probability),
            "share": stakes.success,
            "keep": stakes.failure,
        }.get(str(last_move))
