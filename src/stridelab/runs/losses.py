"""Measures what each seat lost in a trial, and what random play loses in its place.

Their ratio over a cell is the seat's score. A loss has one of three bases:

- `regret`, against the opponents that regret assumes. The expected sum of a seat's regrets is then
  the payoff that it gives up, with the luck taken out.
- `payoff`, against scripted opponents that regret does not assume: how much less the seat earned
  than optimal moves do, under the same luck.
- `decisions`, against opponents who cannot be played again, such as models and people: the seat's
  regret, beside that of a random move at each of the decisions that it met.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from statistics import fmean
from typing import Any, Protocol, TypeAlias, runtime_checkable

from stridelab.agents.base.context import Context, Outside
from stridelab.agents.base.design import DESIGNS
from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.events import Decided
from stridelab.core.records import Basis, Cell, Losses, Seat, Trial
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, OneOf, Text
from stridelab.core.stepper import Stepper
from stridelab.errors import DecisionError, InputError
from stridelab.models.pool import ModelPool
from stridelab.runs.seating import choice_of
from stridelab.runs.trial import TrialPlan, checked_decision, play_trial

PLAYOUTS = 8
"""Of random play, for a cell's first trial. The n-th has 1/n as many, and at least one, so that a
short run has a steady baseline and a long one pays little for it."""
SAMPLED_MOVES = 8
MOST_LISTED_MOVES = 16
MOST_SEATS_PLAYED_OUT = 8
"""Playouts cost the square of the number of seats."""

OPTIMAL, RANDOM = Seat(agent="reference"), Seat(agent="random")

Moment: TypeAlias = tuple[Any, Decided]
"""A decision, with the state in which it was made."""


@runtime_checkable
class HasRandomRegret(Protocol):
    def random_regret(self, seat: str) -> float | None:
        """The expected regret of a whole trial of random play. None leaves it to playouts."""


@runtime_checkable
class CountsRegret(Protocol):
    def counted_regret(self, kind: str, regret: float) -> float:
        """What a decision's regret adds to a seat's loss, where not all regret is payoff."""


@runtime_checkable
class MayMix(Protocol):
    @property
    def has_mixed_strategies(self) -> bool:
        """Whether optimal play may be a mixed strategy."""


@runtime_checkable
class RespondsToRivals(Protocol):
    def regret_allows_for(self, seat: str, rival: str) -> bool:
        """Whether the regret of `seat` is right for whoever sits as `rival`, optimal or not."""


@runtime_checkable
class ScoresWithHindsight(Protocol):
    def knows_the_model(self, seat: str) -> bool:
        """False if `seat` is scored with knowledge that it lacks, so that no agent can be exact."""


def knows_the_model(instance: Rules[Any], seat: str) -> bool:
    return not isinstance(instance, ScoresWithHindsight) or instance.knows_the_model(seat)


async def play_and_measure(
    plan: TrialPlan,
    outside: Outside,
    on_state: Callable[[Rules[Any], Any], None] = lambda instance, state: None,
) -> Trial:
    """`play_trial`, with the losses measured while the instance's solution is still at hand."""
    seen: list[tuple[Rules[Any], Any]] = []

    def see(instance: Rules[Any], state: object) -> None:
        seen.append((instance, state))
        on_state(instance, state)

    trial = await play_trial(plan, outside, see)
    instance = seen[0][0]
    states = (state for _, state in seen for _ in instance.movers(state))
    moments = list(zip(states, trial.decisions, strict=True))
    losses = await measure_losses(instance, plan.cell, plan.seed, trial, moments)
    return trial.model_copy(update={"losses": losses})


async def measure_losses(
    instance: Rules[Any], cell: Cell, seed: int, trial: Trial, moments: Sequence[Moment]
) -> dict[str, Losses]:
    """By seat. One for whose decisions the game defines no regret is left out."""
    if all(decided.score.regret is None for _, decided in moments):
        return {}
    chance, payoffs = Chance(seed, trial.number), trial.result.payoffs
    found = {
        role: await _Measurement(instance, cell, role, chance, moments).losses(payoffs.get(role))
        for role in cell.seats
    }
    return {role: losses for role, losses in found.items() if losses is not None}


class _Measurement:
    """Of one seat in one trial."""

    def __init__(
        self, instance: Rules[Any], cell: Cell, role: str, chance: Chance, moments: Sequence[Moment]
    ) -> None:
        self._instance, self._role, self._chance = instance, role, chance
        self._rivals = {other: seat for other, seat in cell.seats.items() if other != role}
        self._own = [(state, decided) for state, decided in moments if decided.seat == role]
        self._lacks_best = {decided.seat for _, decided in moments if decided.score.best is None}
        self._rng = chance.stream("random moves", role)
        self._may_mix = isinstance(instance, MayMix) and instance.has_mixed_strategies
        self._count: Callable[[str, float], float] = lambda kind, regret: regret
        if isinstance(instance, CountsRegret):
            self._count = instance.counted_regret

    async def losses(self, payoff: float | None) -> Losses | None:
        instance, role = self._instance, self._role
        scored = [(state, d) for state, d in self._own if d.score.regret is not None]
        if self._own and not scored:
            return None
        regret = sum(self._counted(decided) for _, decided in scored)
        # A default move that happens to be good must not earn more than a random one.
        unearned = sum(
            max(0.0, self._random_regret(state) - self._counted(decided))
            for state, decided in scored
            if decided.outcome != "ok"
        )
        is_assumed = all(
            seat.agent == OPTIMAL.agent
            or (isinstance(instance, RespondsToRivals) and instance.regret_allows_for(role, other))
            for other, seat in self._rivals.items()
        )
        basis: Basis
        exact = None
        if is_assumed and isinstance(instance, HasRandomRegret):
            exact = instance.random_regret(role)
        if exact is not None:
            basis, own, random = "regret", regret, exact
        elif is_assumed and self._can_play_out():
            basis, own = "regret", regret
            random = fmean([await self._regret_of_playout(chance) for chance in self._chances()])
        elif self._can_play_out() and role not in self._lacks_best and payoff is not None:
            best, chance_level = await self._payoffs(OPTIMAL), await self._payoffs(RANDOM)
            basis, own, random = "payoff", best[0] - payoff, fmean(best) - fmean(chance_level)
        else:
            basis, own = "decisions", regret
            random = sum(self._random_regret(state) for state, _ in scored)
        return Losses(
            own=own + unearned,
            random=random,
            basis=basis,
            mixed=self._may_mix,
            hindsight=not knows_the_model(instance, role),
        )

    def _counted(self, decided: Decided) -> float:
        return self._count(decided.kind, decided.score.regret or 0.0)

    def _random_regret(self, state: object) -> float:
        """The mean regret of the legal moves, or of a sample where they are many."""
        instance, view = self._instance, self._instance.view(state, self._role)
        moves: Sequence[Action]
        if isinstance(view.space, OneOf) and len(view.space.options) <= MOST_LISTED_MOVES:
            moves = view.space.options
        else:
            # One random text is as bad as another, and may be slow to judge.
            count = 1 if isinstance(view.space, Text) else SAMPLED_MOVES
            moves = [view.space.sample(self._rng) for _ in range(count)]
        regrets = (instance.score(state, self._role, move).regret or 0.0 for move in moves)
        return fmean(self._count(view.kind, regret) for regret in regrets)

    def _can_play_out(self) -> bool:
        # The one best move that a score names cannot stand in for a mixed strategy.
        if self._may_mix or len(self._rivals) >= MOST_SEATS_PLAYED_OUT:
            return False
        return all(
            other not in self._lacks_best if seat.agent == OPTIMAL.agent else _is_scripted(seat)
            for other, seat in self._rivals.items()
        )

    def _chances(self) -> Iterator[Chance]:
        """The luck of each playout. The first has that of the trial itself."""
        chance = self._chance
        yield chance
        for number in range(1, math.ceil(PLAYOUTS / (chance.trial + 1))):
            yield Chance(chance.number("playout", number), chance.trial)

    async def _regret_of_playout(self, chance: Chance) -> float:
        states, _ = await self._play_out(RANDOM, chance)
        return sum(map(self._random_regret, states))

    async def _payoffs(self, stand_in: Seat) -> list[float]:
        endings = [(await self._play_out(stand_in, chance))[1] for chance in self._chances()]
        return [self._instance.result(end).payoffs.get(self._role) or 0.0 for end in endings]

    async def _play_out(self, stand_in: Seat, chance: Chance) -> tuple[list[Any], Any]:
        """With `stand_in` in this seat: the states in which it moves, and the last state."""
        instance = self._instance
        agents = {
            role: choice_of(seat).start(Context(role, seat, chance, self._no_models))
            for role, seat in {**self._rivals, self._role: stand_in}.items()
            if seat.agent != OPTIMAL.agent
        }
        stepper, states = Stepper(instance, chance), []
        while movers := stepper.movers:
            role, state = movers[0], stepper.state
            action = instance.default_action(state, role)
            if role in agents:
                with suppress(DecisionError):
                    action = (await checked_decision(agents[role], stepper.view(role))).action
            # The move that the score names is the reference's, without the cost of its sandbox.
            elif (best := instance.score(state, role, action).best) is not None:
                action = best
            if role == self._role:
                states.append(state)
            stepper.play({role: Move(action=action)})
        return states, stepper.state

    @cached_property
    def _no_models(self) -> Outside:
        return Outside(ModelPool())


def _is_scripted(seat: Seat) -> bool:
    try:
        return DESIGNS.find(seat.agent, None).is_scripted
    except InputError:  # A stored run may name a design that this program does not have.
        return False
