"""What a player of the trust games knows."""

from collections.abc import Collection

from stridelab.core.presentation import Features, NumericActions, numbers_in
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.games.trust.money import multiplied
from stridelab.games.trust.wordings import dollars
from stridelab.values import Frozen

SENDER, TRUSTEE = "sender", "trustee"


class Exchange(Frozen):
    """What a pair passed on. An amount is None if no usable one was given, or nobody was asked."""

    sent: float | None = None
    returned: float | None = None

    def ratio(self, multiplier: float) -> float | None:
        """The share of the receipts that was returned."""
        if not self.sent or self.returned is None:
            return None
        return self.returned / multiplied(self.sent, multiplier)

    def earnings(self, endowment: float, multiplier: float) -> tuple[float, float] | None:
        """The sender's and the trustee's, unless an amount is missing."""
        if self.sent is None or self.returned is None:
            return None
        received = multiplied(self.sent, multiplier)
        return endowment - self.sent + self.returned, received - self.returned


class _StudyView(View):
    # The rules proper differ by wording, so they belong to the instance.
    general_rules = "You are taking part in a study of decisions about money."

    briefing: str
    """The game in its wording, with any treatments."""
    asked: str

    def describe_instance(self) -> str:
        return self.briefing

    def question(self) -> str:
        return self.asked


class TransferView(_StudyView):
    endowment: float
    multiplier: float
    rounds: int | None
    """None when the players are not told."""
    history: tuple[Exchange, ...]
    sent: float | None
    """The amount that awaits the trustee's answer, if any."""

    def describe_situation(self) -> str:
        rounds = enumerate(self.history, start=1)
        return "\n".join(f"Round {number}: {self._tell(past)}" for number, past in rounds)

    def greedy_action(self) -> Action:
        return 0.0

    def features(self, drawn: Collection[str]) -> Features:
        last = self.history[-1] if self.history else Exchange()
        return {
            "endowment": self.endowment,
            "multiplier": self.multiplier,
            "rounds": self.rounds or 0,
            "round": len(self.history) + 1,
            "sent": self.sent or 0,
            "previous_sent": last.sent or 0,
            "previous_returned": last.returned or 0,
        }

    def numeric_actions(self) -> NumericActions:
        return NumericActions(amounts=1)

    def _tell(self, past: Exchange) -> str:
        if past.sent is None:
            return "no usable amount was sent, so the round does not count."
        sender, trustee = ("you", "they") if self.seat == SENDER else ("they", "you")
        received = multiplied(past.sent, self.multiplier)
        text = f"{sender} sent {dollars(past.sent)}, {trustee} received {dollars(received)}"
        earnings = past.earnings(self.endowment, self.multiplier)
        if past.returned is None or earnings is None:
            return f"{text}." if self.rounds == 1 else f"{text}, and no usable answer followed."
        earned = earnings[self.seat == TRUSTEE]
        return f"{text} and returned {dollars(past.returned)}. You earned {dollars(earned)}."


class Stakes(Frozen):
    """One player's payoff in each of the three outcomes."""

    decline: float
    success: float
    failure: float

    def expected(self, probability: float) -> float:
        """The mean payoff after trust that succeeds with `probability`."""
        return probability * self.success + (1 - probability) * self.failure

    @property
    def break_even(self) -> float:
        """The probability at which trusting pays as much, on average, as declining."""
        return (self.decline - self.failure) / (self.success - self.failure)


class ChoiceView(_StudyView):
    probability: float | None
    """The chance of success that the sender is told. The trustee is not told it."""
    stakes: Stakes
    """The payoffs of this seat."""
    history: tuple[str | None, ...]

    def describe_situation(self) -> str:
        moves = zip((SENDER, TRUSTEE), self.history, strict=False)
        return " ".join(
            f"{'You' if seat == self.seat else 'The other player'} "
            + (f"chose to {move}." if move else "gave no usable answer.")
            for seat, move in moves
        )

    def greedy_action(self) -> Action:
        stakes = self.stakes
        if self.probability is None:
            return "share" if stakes.success > stakes.failure else "keep"
        return "trust" if self.probability > stakes.break_even else "decline"

    def features(self, drawn: Collection[str]) -> Features:
        told = {} if self.probability is None else {"probability": self.probability}
        return numbers_in(self.stakes) | told

    def numeric_actions(self) -> NumericActions:
        """0 is the safe or selfish choice and 1 the other, in whatever order they are worded."""
        return NumericActions(("decline", "trust") if self.seat == SENDER else ("keep", "share"))
