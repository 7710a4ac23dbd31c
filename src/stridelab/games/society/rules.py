"""The rules of `trust-society`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, Nothing, OneOf, Space
from stridelab.figures.data import Figure
from stridelab.games.society import findings
from stridelab.games.society.history import Dealing, Reach, Report, SocietyHistory, reputation_of
from stridelab.games.society.view import SILENCE, Observation, SocietyView, number_of, seat_of
from stridelab.games.trust.money import Investment, mean_of_known

MAX_MEMBERS = 100
MAX_ROUNDS = 100
MAX_AUDIENCE = 10


@dataclass(frozen=True)
class Memory:
    observations: tuple[Observation, ...] = ()
    hops: Mapping[int, int] = field(default_factory=dict)
    """The fewest of any observation about each member, by number, which spares reading them all."""

    def adding(self, seen: Observation) -> "Memory":
        about = number_of(seen.about)
        hops = min(seen.hops, self.hops.get(about, seen.hops))
        return Memory((*self.observations, seen), {**self.hops, about: hops})


@dataclass(frozen=True)
class Society:
    round: int
    phase: Literal["send", "return", "tell", "over"]
    pairs: tuple[Dealing, ...]
    """This round's, as far as they have been played."""
    memories: Mapping[str, Memory]
    dealings: tuple[Dealing, ...] = ()
    """Those that are settled."""
    reports: tuple[Report, ...] = ()
    reach: tuple[Reach, ...] = ()
    step: int = 0


class TrustSociety(Investment, Rules[Society]):
    """Members are paired again and again in trust games, and tell each other whom to trust.

    A failed amount is missing, and so are the payoffs of that pair. A failed telling is silence.
    """

    name = "trust-society"
    view_types = (SocietyView,)
    default_agent = "persona"

    members: int = Field(25, ge=2, le=MAX_MEMBERS)
    """The number of seats. If it is odd, one member sits out each round."""
    rounds: int = Field(10, ge=1, le=MAX_ROUNDS)
    """How many times the members are paired."""
    audience: int = Field(2, ge=0, le=MAX_AUDIENCE)
    """How many members hear each telling. 0 is the control, a society without talk."""

    @model_validator(mode="after")
    def _audience_fits(self) -> Self:
        if self.audience > self.members - 2:
            raise ValueError(
                f"audience can be at most {self.members - 2} among {self.members} members, as it "
                "excludes the teller and the one spoken of"
            )
        return self

    @property
    def seats(self) -> tuple[str, ...]:
        return tuple(seat_of(number + 1) for number in range(self.members))

    @property
    def seats_are_alike(self) -> bool:
        return True

    def start(self, chance: Chance) -> Society:
        empty = Society(0, "tell", (), dict.fromkeys(self.seats, Memory()))
        return self._next_round(empty, chance)

    def movers(self, state: Society) -> tuple[str, ...]:
        if state.phase == "tell":
            return tuple(seat for seat, memory in state.memories.items() if memory.hops)
        if state.phase == "return":
            return tuple(pair.trustee for pair in state.pairs if pair.sent)
        return tuple(pair.sender for pair in state.pairs if state.phase == "send")

    def view(self, state: Society, seat: str) -> SocietyView:
        pair = next((pair for pair in state.pairs if seat in (pair.sender, pair.trustee)), None)
        kind = state.phase if seat in self.movers(state) else "wait"
        sent = pair.sent if pair and kind == "return" else None
        space: Space = Nothing()
        if kind == "tell":
            numbers = sorted(state.memories[seat].hops)
            tellings = (f"{verdict}-{n}" for n in numbers for verdict in ("praise", "warn"))
            space = OneOf(options=(SILENCE, *tellings))
        elif kind != "wait":
            space = self.legal_amounts(sent)
        return SocietyView(
            game=self.name,
            seat=seat,
            kind=kind,
            step=state.step,
            space=space,
            **self.model_dump(exclude={"tick"}),
            round=state.round,
            partner=None if pair is None else pair.trustee if seat == pair.sender else pair.sender,
            sent=sent,
            observations=state.memories[seat].observations,
        )

    def advance(self, state: Society, moves: Mapping[str, Move], chance: Chance) -> Society:
        actions = {seat: move.action for seat, move in moves.items()}
        state = replace(state, step=state.step + 1)
        if state.phase == "send":
            pairs = (pair.model_copy(update={"sent": actions[pair.sender]}) for pair in state.pairs)
            state = replace(state, phase="return", pairs=tuple(pairs))
            if self.movers(state):
                return state
        if state.phase == "return":
            state = self._after_dealing(state, actions)
            if self.audience and state.round < self.rounds and self.movers(state):
                return state
        else:
            state = self._after_telling(state, actions, chance)
        return self._next_round(_with_reach(state), chance)

    def default_action(self, state: Society, seat: str) -> Action | None:
        return SILENCE if state.phase == "tell" else None

    def measure_bounds(self) -> Mapping[str, Bounds]:
        shares = dict.fromkeys(("return_ratio", "known", "hearsay"), (0, 1))
        return {"payoff": (0, math.inf), "sent": (0, self.endowment), **shares}

    def result(self, state: Society) -> Result:
        past = SocietyHistory(dealings=state.dealings, reports=state.reports, reach=state.reach)
        earned: dict[str, list[float | None]] = {seat: [] for seat in self.seats}
        for pair in past.dealings:
            gains = pair.earnings(self.endowment, self.multiplier) or (None, None)
            earned[pair.sender].append(gains[0])
            earned[pair.trustee].append(gains[1])
        ratios = (pair.ratio(self.multiplier) for pair in past.dealings)
        return Result(
            payoffs={
                seat: None if None in gains else sum(filter(None, gains))
                for seat, gains in earned.items()
            },
            measures={
                "sent": mean_of_known(pair.sent for pair in past.dealings),
                "return_ratio": mean_of_known(ratios),
                "known": past.reach[-1].known,
                "hearsay": mean_of_known(report.hops > 1 for report in past.reports),
            },
            details=past.model_dump(mode="json"),
        )

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        return findings.exhibits(trials)

    def _next_round(self, state: Society, chance: Chance) -> Society:
        if state.round == self.rounds:
            return replace(state, phase="over", pairs=())
        number, seats = state.round + 1, self.seats
        order = [seats[i] for i in chance.stream("pairs", number).permutation(self.members)]
        seen = {seat: memory.observations for seat, memory in state.memories.items()}
        pairs = tuple(
            Dealing(round=number, sender=a, trustee=b, standing=reputation_of(b, seen[a]))
            for a, b in zip(order[::2], order[1::2], strict=False)
        )
        return replace(state, round=number, phase="send", pairs=pairs)

    def _after_dealing(self, state: Society, returns: Mapping[str, Action | None]) -> Society:
        memories, settled = dict(state.memories), []
        for pair in state.pairs:
            returned = 0.0 if pair.sent == 0 else returns.get(pair.trustee)
            settled.append(pair.model_copy(update={"returned": returned}))
            for seat in (pair.sender, pair.trustee):
                if seen := settled[-1].seen_by(seat, self.multiplier):
                    memories[seat] = memories[seat].adding(seen)
        return replace(state, phase="tell", memories=memories, dealings=(*state.dealings, *settled))

    def _after_telling(
        self, state: Society, tellings: Mapping[str, Action | None], chance: Chance
    ) -> Society:
        memories, reports, seats = dict(state.memories), list(state.reports), self.seats
        for teller in self.movers(state):
            if tellings[teller] in (SILENCE, None):
                continue
            verdict, _, number = str(tellings[teller]).partition("-")
            about = seat_of(number)
            nearby = chance.stream("listeners", state.round, teller).permutation(self.members)
            others = [seats[i] for i in nearby[: self.audience + 2]]
            others = [seat for seat in others if seat not in (teller, about)]
            report = Report(
                round=state.round,
                teller=teller,
                about=about,
                verdict="praise" if verdict == "praise" else "warn",
                hops=1 + state.memories[teller].hops[int(number)],
                listeners=tuple(others[: self.audience]),
            )
            reports.append(report)
            heard = report.heard()
            memories |= {each: memories[each].adding(heard) for each in report.listeners}
        return replace(state, memories=memories, reports=tuple(reports))


def _with_reach(state: Society) -> Society:
    hops = [list(memory.hops.values()) for memory in state.memories.values()]
    met, known = fmean(own.count(0) for own in hops), fmean(map(len, hops))
    others = len(hops) - 1
    return replace(state, reach=(*state.reach, Reach(met=met / others, known=known / others)))
