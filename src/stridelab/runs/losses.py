"""Measures what each seat lost in a trial, and what random play loses in its place.

Their ratio over a cell is the seat's score. A seat's loss is the sum of its regrets, whose mean is
the payoff that it gives up, with the luck taken out. Where no regret against the seated opponents
can be worked out, the loss is what the best of a few stand-ins earns in its place, less its payoff.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any, Protocol, TypeAlias, runtime_checkable

from stridelab.agents.base.context import Outside
from stridelab.core.chance import Chance
from stridelab.core.decision import Score
from stridelab.core.events import Decided
from stridelab.core.records import UNSCORED, Basis, Losses, Seat, Trial
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, OneOf, Text
from stridelab.core.stepper import Stepper, first_view
from stridelab.core.view import TALK
from stridelab.errors import InputError
from stridelab.runs.programs import Programs
from stridelab.runs.scoring import PROBES, Scorer
from stridelab.runs.seating import choice_of
from stridelab.runs.trial import TrialPlan, play_trial

PLAYOUTS = 8
"""How often random play is played out for a cell's first trial. The n-th has 1/n as many, and at
least one, so that a short run has a steady baseline and a long one pays little for it."""
MOST_LISTED_MOVES = 256
MOST_SEATS_PLAYED_OUT = 8
"""Playouts cost the square of the number of seats."""

OPTIMAL, RANDOM = Seat(agent="reference"), Seat(agent="random")
RECIPROCATOR = Seat(agent="tit-for-tat")
STAND_INS = ("reference", "greedy", "rule", "tit-for-tat", "time-dependent")

Moment: TypeAlias = tuple[Any, Decided]
"""A decision, with the state in which it was made."""


@runtime_checkable
class MayMix(Protocol):
    @property
    def has_mixed_strategies(self) -> bool:
        """Whether optimal play may be a mixed strategy."""


async def play_and_measure(
    plan: TrialPlan,
    outside: Outside,
    on_state: Callable[[Rules[Any], Any], None] = lambda instance, state: None,
) -> Trial:
    """`play_trial`, scored against the seated opponents, and with each seat's losses."""
    scorer, seen = plan.scorer, []

    def see(instance: Rules[Any], state: object) -> None:
        seen.append(state)
        on_state(instance, state)

    trial = await play_trial(plan, outside, see, scorer)
    states = (state for state in seen for _ in scorer.instance.movers(state))
    moments = list(zip(states, trial.decisions, strict=True))
    losses = await measure_losses(scorer, plan.seed, trial, moments)
    return trial.model_copy(update={"losses": losses})


async def measure_losses(
    scorer: Scorer, seed: int, trial: Trial, moments: Sequence[Moment]
) -> dict[str, Losses]:
    """Each seat's loss in the trial, with that of random play in its place."""
    chance, payoffs = Chance(seed, trial.number), trial.result.payoffs
    return {
        role: await losses_of(role, scorer, chance, moments, payoffs.get(role))
        for role in scorer.instance.seats
    }


async def losses_of(
    role: str, scorer: Scorer, chance: Chance, moments: Sequence[Moment], payoff: float | None
) -> Losses:
    return await _Measurement(scorer, role, chance, moments).losses(payoff)


class _Measurement:
    """Works out the `Losses` of one seat in one trial."""

    def __init__(
        self, scorer: Scorer, role: str, chance: Chance, moments: Sequence[Moment]
    ) -> None:
        self._scorer, self._instance = scorer, scorer.instance
        self._role, self._chance = role, chance
        self._own = [(state, d) for state, d in moments if d.seat == role and d.kind != TALK]
        self._scored = [(state, d) for state, d in self._own if d.score.regret is not None]
        self._failures = sum(decided.outcome != "ok" for _, decided in self._own)
        self._rng = chance.stream("random moves", role)
        self._may_mix = isinstance(self._instance, MayMix) and self._instance.has_mixed_strategies

    async def losses(self, payoff: float | None) -> Losses:
        yardstick = self._scorer.yardstick(self._role)
        basis, own, random = self._basis(payoff), 0.0, 0.0
        if basis == "playouts":
            own, random = await self._shortfalls(payoff or 0.0)
        elif basis not in UNSCORED:
            own = sum(self._loss(state, d.action, d.score) for state, d in self._scored)
            random = await self._random_loss(basis)
            if self._own and self._failures == len(self._own):
                # A default move that ends the game must not spare a mute seat its later losses.
                own = max(own, random, yardstick.worst_loss())
        return Losses(
            own=own,
            random=random,
            basis=basis,
            mixed=self._may_mix,
            hindsight=yardstick.hindsight and bool(self._scored or not self._own),
        )

    def _basis(self, payoff: float | None) -> Basis:
        basis = self._scorer.yardstick(self._role).basis
        if type(self._instance).score is Rules.score:
            return "no-optimum"
        if self._own and not self._scored and basis not in ("playouts", "repeated"):
            if len(self._instance.seats) == 1:
                return "no-optimum"
            basis = "playouts" if self._scorer.knows_rivals_of(self._role) else "none"
        if basis == "playouts" and (payoff is None or not self._can_play_out()):
            return "equilibrium" if self._scored else "no-optimum"
        return basis

    def _loss(self, state: object, action: Action | None, score: Score) -> float:
        regret = score.regret or 0.0
        return self._scorer.measured(self._role, lambda found: found.loss(state, action, regret))

    async def _random_loss(self, basis: Basis) -> float:
        if basis != "equilibrium":
            exact = self._scorer.measured(self._role, lambda yardstick: yardstick.random_loss())
            if exact is not None:
                return exact
            if self._can_play_out():
                visits = [(await self._play_out(RANDOM, luck, luck))[0] for luck in self._chances()]
                return fmean(sum(map(self._loss_of_a_random_move, states)) for states in visits)
        # Models and people cannot be played again, so random play meets the same decisions.
        return sum(self._loss_of_a_random_move(state) for state, _ in self._scored)

    def _loss_of_a_random_move(self, state: object) -> float:
        """The mean loss of the legal moves, or of a sample where they are many."""
        space = self._instance.view(state, self._role).space
        moves: Sequence[Action]
        if isinstance(space, OneOf) and len(space.options) <= MOST_LISTED_MOVES:
            moves = space.options
        else:
            # One random text is as bad as another, and may be slow to judge.
            count = 1 if isinstance(space, Text) else PROBES
            moves = [space.sample(self._rng) for _ in range(count)]
        return fmean(self._loss(state, m, self._scorer.score(state, self._role, m)) for m in moves)

    async def _shortfalls(self, payoff: float) -> tuple[float, float]:
        """By how much the seat and random play trail the best stand-in, under the same luck."""
        best = -math.inf
        for seat in self._stand_ins():
            has_just_played = seat == self._scorer.seats[self._role] and not self._failures
            if has_just_played and seat != RECIPROCATOR:
                best = max(best, payoff)
                continue
            states, earned = await self._play_out(seat, self._chance, self._chance)
            if seat == RECIPROCATOR and earned > best and OPTIMAL in self._stand_ins():
                # At its last move it has no reason to keep the other side sweet.
                turns = len(states) - 1
                best = max(best, (await self._play_out(seat, self._chance, self._chance, turns))[1])
            best = max(best, earned)
        careless = [(await self._play_out(RANDOM, self._chance, own))[1] for own in self._chances()]
        best = max(best, fmean(careless))
        own, random = best - payoff, best - fmean(careless)
        # With no regrets to go by, failed decisions earn no more than their share of random play.
        return own + self._failures / (len(self._own) or 1) * max(random - own, 0), random

    def _stand_ins(self) -> Iterator[Seat]:
        view = first_view(self._instance, self._role)
        for seat in (Seat(agent=name) for name in STAND_INS):
            with suppress(InputError):
                if seat != OPTIMAL or not self._scored:
                    choice_of(seat).check(view)
                yield seat

    def _can_play_out(self) -> bool:
        is_small = len(self._instance.seats) <= MOST_SEATS_PLAYED_OUT
        return is_small and self._scorer.knows_rivals_of(self._role)

    def _chances(self) -> Iterator[Chance]:
        """The luck of each playout. The first has that of the trial itself."""
        chance = self._chance
        yield chance
        for number in range(1, math.ceil(PLAYOUTS / (chance.trial + 1))):
            yield Chance(chance.number("playout", number), chance.trial)

    async def _play_out(
        self, stand_in: Seat, luck: Chance, own_luck: Chance, turns: float = math.inf
    ) -> tuple[list[Any], float]:
        """The states in which this seat moves, and its payoff.

        `stand_in` fills the seat for that many `turns`, and `reference` after them.
        """
        scorer, stepper, states = self._scorer, Stepper(self._instance, luck), list[Any]()
        programs = Programs(scorer, stepper)
        while movers := stepper.movers:
            if (role := movers[0]) == self._role:
                seat, chance = stand_in if len(states) < turns else OPTIMAL, own_luck
                states.append(stepper.state)
            else:
                seat, chance = scorer.seats[role], luck
            stepper.play({role: await programs.move(role, seat, chance)})
        return states, self._instance.result(stepper.state).payoffs.get(self._role) or 0.0
