"""The seven trust games, built on `Transfers` of money and on a `Choice` to trust or decline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import Field

from stridelab.core.chance import Chance
from stridelab.core.decision import Score
from stridelab.core.records import TrialRecord
from stridelab.core.spaces import Action
from stridelab.figures.data import Figure
from stridelab.games.trust import findings, importing, wordings
from stridelab.games.trust.choices import Choice, History, Money, Probability
from stridelab.games.trust.findings.conditions import rounds_of
from stridelab.games.trust.findings.repeated import patterns_in
from stridelab.games.trust.transfers import MAX_ROUNDS, Ledger, Transfers
from stridelab.games.trust.views import SENDER, TRUSTEE, Exchange, TransferView
from stridelab.values import Described


class _Analysed:
    """Gives the games one `exhibits`, so that a report compares their trials with each other."""

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        return findings.exhibits(trials)


class _MaySeatTrustee(Described):
    trustee_plays: bool = False
    """Whether the trustee is a seat, and answers the sender. Naming the seat turns this on."""

    def parameters_for_seats(self, seats: frozenset[str]) -> Mapping[str, Any]:
        return {"trustee_plays": True} if TRUSTEE in seats else {}

    @property
    def seats(self) -> tuple[str, ...]:
        return (SENDER, TRUSTEE) if self.trustee_plays else (SENDER,)


class Trust(_Analysed, _MaySeatTrustee, Transfers):
    """The sender passes on money, which multiplies, and the trustee may return some of it."""

    name = "trust"
    wordings = wordings.TRUST

    def suggested_parameters(self) -> Mapping[str, Any]:
        return {**super().suggested_parameters(), "trustee_plays": True}

    def _payoffs(self, history: Sequence[Exchange]) -> Mapping[str, float]:
        # Without a trustee only those who send nothing have a payoff, which would bias any mean.
        return super()._payoffs(history) if self.trustee_plays else {}


class Dictator(_Analysed, Transfers):
    """The sender passes on money, which multiplies, and none of it can come back."""

    name = "dictator"
    wordings = wordings.DICTATOR

    def _payoffs(self, history: Sequence[Exchange]) -> Mapping[str, float]:
        return super()._payoffs([Exchange(sent=past.sent, returned=0) for past in history])


class RepeatedTrust(_Analysed, Transfers):
    """The trust game for several rounds with one partner, and a fresh endowment in each."""

    name = "repeated-trust"
    import_format = importing.REPEATED_AMOUNTS
    wordings = wordings.TRUST

    rounds: int = Field(7, ge=1, le=MAX_ROUNDS)
    """How many times the pair plays."""
    announce_rounds: bool = True
    """Whether the players are told how many rounds there are."""

    @property
    def length(self) -> int:
        return self.rounds

    @property
    def seats(self) -> tuple[str, ...]:
        return (SENDER, TRUSTEE)

    @classmethod
    def observations(cls, record: TrialRecord, seat: str) -> Iterable[tuple[str, bool]]:
        rounds = rounds_of(record.trial)
        return patterns_in(rounds, record.instance.multiplier).items()

    def view(self, state: Ledger, seat: str) -> TransferView:
        view = super().view(state, seat)
        rounds = self.rounds if self.announce_rounds else None
        count = {None: "an unknown number of rounds", 1: "1 round"}.get(rounds, f"{rounds} rounds")
        now = f"It is round {len(state.history) + 1}{f' of {rounds}' if rounds else ''}."
        told = {
            "rounds": rounds,
            "briefing": f"The same two players meet for {count}, and money does not carry over "
            f"from one to the next. Each round goes like this. {view.briefing}",
            "asked": view.asked if view.kind == "wait" else f"{now} {view.asked}",
        }
        return view.model_copy(update=told)

    def hidden_from(self, seat: str) -> frozenset[str]:
        return frozenset() if self.announce_rounds else frozenset({"rounds"})

    def twin(self, seat: str, chance: Chance) -> "RepeatedTrust":
        rounds = self.rounds if self.announce_rounds else self.rounds % MAX_ROUNDS + 1
        return self.model_copy(update={"rounds": rounds})

    def has_revealed(self, state: Ledger, seat: str) -> bool:
        return not self.announce_rounds and not self.movers(state)


class _WithOther(_Analysed, Choice):
    other_decline_payoff: Money = 10.0
    """The other player's dollars after the sender declines."""
    other_success_payoff: Money = 15.0
    """The other player's dollars when trust succeeds."""
    other_failure_payoff: Money = 22.0
    """The other player's dollars when trust fails."""

    def placeholders(self) -> Mapping[str, str]:
        return {"other": self.other, **super().placeholders()}


class MapTrust(_MaySeatTrustee, _WithOther):
    """Trust or decline, when the other player chooses to share with a stated probability."""

    name = "map-trust"
    wordings = wordings.PERSON_DECIDES


class RiskyDictator(_WithOther):
    """The payoffs of `map-trust`, but chance settles the outcome and the other has no say."""

    name = "risky-dictator"
    wordings = wordings.CHANCE_DECIDES


class LotteryPeople(_MaySeatTrustee, _WithOther):
    """Keep a sure sum, or stake it on another person's choosing to share."""

    name = "lottery-people"
    wordings = wordings.PERSON_DECIDES

    probability: Probability = 0.46
    """The chance of success that the sender is told."""
    decline_payoff: Money = 5.0
    """The sender's dollars after declining."""
    success_payoff: Money = 10.0
    """The sender's dollars when trust succeeds."""
    failure_payoff: Money = 0.0
    """The sender's dollars when trust fails."""
    other_decline_payoff: Money = 0.0
    """The other player's dollars after the sender declines."""
    other_success_payoff: Money = 10.0
    """The other player's dollars when trust succeeds."""
    other_failure_payoff: Money = 20.0
    """The other player's dollars when trust fails."""


class LotteryGamble(_Analysed, Choice):
    """Keep a sure sum, or stake it on a lottery. There is no other player."""

    name = "lottery-gamble"
    wordings = wordings.GAMBLE

    probability: Probability = 0.46
    """The chance of winning."""
    decline_payoff: Money = 5.0
    """The dollars after declining."""
    success_payoff: Money = 10.0
    """The dollars after winning."""
    failure_payoff: Money = 0.0
    """The dollars after losing."""

    def score(self, state: History, seat: str, action: Action | None) -> Score:
        """With no risk and nobody else, more money is better whatever one's preferences."""
        if self.probability not in (0, 1):
            return Score()
        best = "trust" if self.probability else "decline"
        most, got = self._payoff(seat, best), self._payoff(seat, action)
        if most is None or got is None:
            return Score(optimal=False, paper_optimal=False, best=best)
        return Score.from_loss(most - got, stake=0, best=best)
