"""What has happened in a society, and what each member learns from it."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from stridelab.games.society.view import Observation, Verdict, name_of
from stridelab.games.trust.views import Exchange
from stridelab.games.trust.wordings import dollars
from stridelab.values import Frozen

Reputation: TypeAlias = Literal["stranger", "praised", "warned against", "disputed", "met before"]


class Dealing(Exchange):
    """One pair's game."""

    round: int
    sender: str
    trustee: str
    standing: Reputation
    """What the sender knew of the trustee."""

    def seen_by(self, seat: str, multiplier: float) -> Observation | None:
        if self.sent is None:
            return None
        sends = seat == self.sender
        about = self.trustee if sends else self.sender
        sender, trustee = ("you", name_of(about)) if sends else (name_of(about), "you")
        text = f"Round {self.round}: {sender} sent {trustee} {dollars(self.sent)}"
        if self.sent:
            back = (
                "gave no answer" if self.returned is None else f"returned {dollars(self.returned)}"
            )
            text += f", and of the {dollars(multiplier * self.sent)} {trustee} {back}"
        return Observation(round=self.round, about=about, text=f"{text}.")


class Report(Frozen):
    """What one member said of another. Nothing makes it true."""

    round: int
    teller: str
    about: str
    verdict: Verdict
    hops: int
    """1 if the teller dealt with the member in person; one more for each retelling."""
    listeners: tuple[str, ...]

    def heard(self) -> Observation:
        said = "spoke well of" if self.verdict == "praise" else "warned you against"
        basis = "after dealing with them" if self.hops == 1 else "from hearsay"
        told = f"{name_of(self.teller)} {said} {name_of(self.about)}, {basis}"
        return Observation(
            round=self.round,
            about=self.about,
            text=f"Round {self.round}: {told}.",
            verdict=self.verdict,
            hops=self.hops,
        )


class Reach(Frozen):
    """How far acquaintance has spread by the end of a round."""

    met: float
    """The share of the others that the average member has dealt with."""
    known: float
    """The share that the average member has dealt with or heard of."""


class SocietyHistory(Frozen):
    """The whole record, kept in a result's details."""

    dealings: tuple[Dealing, ...] = ()
    reports: tuple[Report, ...] = ()
    reach: tuple[Reach, ...] = ()
    """One for each finished round."""


def reputation_of(member: str, observations: Sequence[Observation]) -> Reputation:
    """What `observations` say of `member`: one's own dealing if any, else the majority report."""
    verdicts = [seen.verdict for seen in observations if seen.about == member]
    if not verdicts:
        return "stranger"
    if None in verdicts:
        return "met before"
    balance = verdicts.count("praise") - verdicts.count("warn")
    return "disputed" if not balance else "praised" if balance > 0 else "warned against"
