"""The best response to known opponents in a repeated game, without the repeated game's tree.

Against opponents who play every round alike, it is the best response in each round by itself.
Against those who go by the last round, and by who has ever defected, the seat faces a small
decision process: its states are those standings, with the number of the round if that is limited.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np

from stridelab.core.decision import Score
from stridelab.core.policies import OutOfReachError, Policy, Sampled, without
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.core.yardstick import Yardstick
from stridelab.games.extensive.benchmark import Benchmark, Known, shares_of
from stridelab.games.extensive.repeated.match import Horizon, Match, Standing
from stridelab.games.extensive.repeated.view import PAST, STANDING
from stridelab.games.extensive.rules import ExtensiveGame
from stridelab.games.extensive.yardsticks import Regrets
from stridelab.solvers.building import TreeBuilder
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import NONE, Draw, Floats, InformationSet

MAX_NODES = 300_000

Dress: TypeAlias = Callable[[View, Standing], View]
"""A view of the game of one round as one of the repeated game, at some standing."""
Outcomes: TypeAlias = list[tuple[float, float, Standing]]
"""What can come of one option: the probability, the seat's payoff and the next standing."""


@dataclass(frozen=True)
class Process:
    """One seat's decisions over all rounds, as a game of one player with a stage for each state."""

    benchmark: Benchmark
    stages: Mapping[tuple[int, Standing], int]
    horizon: Horizon
    opponents: dict[str, str]
    """The name of each other seat's policy."""

    def set_at(self, match: Match) -> int | None:
        """None if the opponents have not played as they were known to, as in a playout."""
        return self.stages.get((len(match.rounds) if self.horizon.rounds else 0, match.standing))

    @cached_property
    def regrets(self) -> Yardstick:
        def locate(match: Any) -> tuple[int, float]:
            if (number := self.set_at(match)) is None:
                raise OutOfReachError
            return number, 1.0

        return Regrets("best-response", self.benchmark.tree, self.benchmark.solution, 0, locate)


class OverRounds(Yardstick):
    """Scores a match by a yardstick for the whole of it or, given `rounds`, for each round."""

    def __init__(
        self, inner: Yardstick, stage: ExtensiveGame, seat: str, rounds: float | None = None
    ) -> None:
        super().__init__(inner.basis)
        self._inner, self._stage, self._seat, self._rounds = inner, stage, seat, rounds

    def score(self, state: Match, action: Action | None) -> Score:
        if state.is_talking:
            return Score()
        if action is None:
            action = self._stage.default_action(state.position, self._seat)
        return self._inner.score(state.position if self._rounds else state, action)

    def random_loss(self) -> float | None:
        loss = self._inner.random_loss()
        return None if loss is None else loss * (self._rounds or 1)

    def worst_loss(self) -> float:
        return self._inner.worst_loss() * (self._rounds or 1)


@dataclass(frozen=True, eq=False)
class Opponents:
    """What is known of how seats will play one repeated game."""

    form: ExtensiveForm
    horizon: Horizon
    view_at: Callable[[str, int], View]
    dress: Dress
    _steady: dict[tuple[str, Policy], Policy | None] = field(default_factory=dict)
    _processes: dict[object, Process | None] = field(default_factory=dict)

    def steady(self, known: Known) -> Known | None:
        """Their policies for one round, if they play every round alike."""
        found = {role: self._as_steady(role, policy) for role, policy in known.items()}
        kept = {role: policy for role, policy in found.items() if policy is not None}
        return kept if len(kept) == len(found) else None

    def process(self, seat: str, known: Known) -> Process | None:
        """None unless all the others are known, and choose with `seat` by the standing alone."""
        key = (seat, frozenset(known.items()))
        if key not in self._processes:
            try:
                self._processes[key] = self._process(seat, known)
            except OutOfReachError:
                self._processes[key] = None
        return self._processes[key]

    def _as_steady(self, role: str, policy: Policy) -> Policy | None:
        if (role, policy) not in self._steady:
            self._steady[role, policy] = self._for_one_round(role, policy)
        return self._steady[role, policy]

    def _for_one_round(self, role: str, policy: Policy) -> Policy | None:
        if (knows := self.steady(dict(policy.knows))) is None or not policy.is_quick:
            return None
        if (script := policy.script) is None:
            return replace(policy, knows=tuple(knows.items()))
        unread = ("heard",) if self.horizon.rounds == 1 else (*PAST, *STANDING)
        once = replace(
            policy,
            script=lambda view: script(without(self.dress(view, Standing()), *unread)),
            key=(policy.key, self),
        )
        try:
            Benchmark(self.form, {role: once}, self.view_at).behaviour(role)
        except OutOfReachError:
            return None
        return once

    def _process(self, seat: str, known: Known) -> Process:
        players = self.form.model.players
        if not self.form.is_simultaneous or set(players) - known.keys() != {seat}:
            raise OutOfReachError
        outcomes = cache(lambda standing: self._outcomes(seat, known, standing))
        rounds, stages = self.horizon.rounds, {(0, Standing()): 0}
        states, leads_to = list(stages), []
        builder, choice = TreeBuilder([seat]), InformationSet(0, tuple(self.form.options_of(seat)))
        for played, standing in states:
            builder.decision(choice, key=(played, standing))
            for own in outcomes(standing):
                builder.chance(Draw(("",) * len(own), tuple(chance for chance, _, _ in own)))
                for _, payoff, after in own:
                    state = (played + 1 if rounds else 0, after)
                    if state[0] != rounds and state not in stages:
                        stages[state] = len(states)
                        states.append(state)
                    builder.ending([payoff])
                    leads_to.append(stages.get(state, NONE))
            if len(builder) > MAX_NODES:
                raise OutOfReachError
        in_words = [self._in_words(*state) for state in states]
        tree, next_stage = builder.build(), np.full(len(builder), NONE)
        next_stage[tree.endings] = leads_to
        discount = np.where(next_stage == NONE, 0, self.horizon.continuation)
        tree = replace(tree, stages=in_words, next_stage=next_stage, discount=discount)
        names = {role: policy.name for role, policy in known.items()}
        return Process(Benchmark(ExtensiveForm("", tree), {}), stages, self.horizon, names)

    def _outcomes(self, seat: str, known: Known, standing: Standing) -> list[Outcomes]:
        """For each of the seat's options."""
        players = self.form.model.players
        mixes = [
            np.ones(len(self.form.options_of(role)))
            if role == seat
            else self._mix(role, known[role], standing)
            for role in players
        ]
        used = [np.flatnonzero(mix).tolist() for mix in mixes]
        if prod(map(len, used)) > MAX_NODES // 10:
            raise OutOfReachError
        profiles, player = list(product(*used)), players.index(seat)
        paid = self.form.profile_payoffs(np.array(profiles))[:, player].tolist()
        outcomes: list[Outcomes] = [[] for _ in used[player]]
        for profile, payoff in zip(profiles, paid, strict=True):
            chance = prod(float(mix[option]) for mix, option in zip(mixes, profile, strict=True))
            outcomes[profile[player]].append((chance, payoff, standing.after(profile)))
        return outcomes

    def _mix(self, role: str, policy: Policy, standing: Standing) -> Floats:
        if (once := self._as_steady(role, policy)) is not None:
            return Benchmark(self.form, {role: once}, self.view_at).behaviour(role)
        if policy.script is None or not policy.is_quick:
            raise OutOfReachError
        (number,) = self.form.sets_of(role)
        lottery = policy.script(without(self.dress(self.view_at(role, number), standing), *PAST))
        if isinstance(lottery, Sampled):
            raise OutOfReachError
        meant = shares_of(lottery, self.form.options_of(role))
        return (1 - policy.error) * meant + policy.error / len(meant)

    def _in_words(self, played: int, standing: Standing) -> str:
        players = self.form.model.players
        last = (self.form.options_of(p)[n] for p, n in zip(players, standing.last, strict=False))
        defected = ", ".join(players[player] for player in sorted(standing.defected))
        parts = [
            f"round {played + 1}" if self.horizon.rounds or not standing.last else "",
            f"after {', '.join(last)}" if standing.last else "",
            defected and f"{defected} once defected",
        ]
        return "; ".join(filter(None, parts))
