"""The rules and scoring of `mdp-unknown`, and charts of how fast agents learn."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from stridelab import stats
from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.errors import InputError, located
from stridelab.figures.data import Chart, Figure
from stridelab.figures.subjects import Subject, subject_series
from stridelab.games.mdp.arrays import Numbers
from stridelab.games.mdp.generator import draw_rewards, draw_twin
from stridelab.games.mdp.names import CheckedName
from stridelab.games.mdp.process import Position
from stridelab.games.mdp.recall import checked_action, only, read_step
from stridelab.games.mdp.rules import Progress, SoloRules
from stridelab.games.mdp.solution import Plan
from stridelab.games.mdp.unknown.toolkit import TOOLKIT
from stridelab.games.mdp.unknown.view import Experience, LearnerView, Observed, Setting
from stridelab.values import Frozen, validated

MAX_DECISIONS = 1_000_000
MAX_POINTS = 100

_Curves: TypeAlias = dict[Subject, dict[int, stats.Tally]]


@dataclass(frozen=True)
class Learning(Progress):
    """Its position has ended only when the last episode has."""

    episode: int = 0
    earlier_episodes: Experience = field(default_factory=Experience)
    this_episode: tuple[Observed, ...] = ()
    regret: float = 0.0
    episode_regret: float = 0.0


class _Facts(Frozen):
    state: CheckedName | None = None


class UnknownMdp(SoloRules[Learning]):
    """One player learns a Markov decision process by trying it, episode after episode."""

    name = "mdp-unknown"
    view_types = (LearnerView,)
    toolkits = (TOOLKIT,)

    episodes: int = Field(40, ge=1)
    """How many times the process is played from its start."""
    bonus_scale: float = Field(0.1, ge=0, le=1e100)
    """The size of the exploration bonus. The default suits rewards from about -1 to 1."""
    reward_noise: float = Field(0.1, ge=0, le=1e100)
    """The standard deviation of the normal noise on each reward."""

    @model_validator(mode="after")
    def _ends_in_time(self) -> Self:
        if self.episodes * self.horizon > MAX_DECISIONS:
            raise InputError(f"episodes times horizon is past the limit of {MAX_DECISIONS:,}")
        return self

    @cached_property
    def setting(self) -> Setting:
        process = self.process
        return Setting(
            horizon=self.horizon,
            discount=self.discount,
            states=process.states,
            actions=process.actions,
            episodes=self.episodes,
            bonus_scale=self.bonus_scale,
            missing_actions=tuple(
                (process.state_names[state], process.action_names[action])
                for state, action in np.argwhere(~process.transitions.available).tolist()
            ),
        )

    def solve(self) -> Plan:
        return Plan.of(self.optimum, self.start_distribution)

    def start(self, chance: Chance) -> Learning:
        return Learning(self.first_position(chance))

    def view(self, state: Learning, seat: str) -> LearnerView:
        return LearnerView(
            **self._turn(state.position, seat),
            episode=state.episode,
            setting=self.setting,
            earlier_episodes=state.earlier_episodes,
            this_episode=state.this_episode,
        )

    def advance(self, state: Learning, moves: Mapping[str, Move], chance: Chance) -> Learning:
        (move,), before, names = moves.values(), state.position, self.process.state_names
        outcome = self.take(before, move.action, chance, state.episode)
        position = outcome.position
        noise = chance.stream("noise", state.episode, before.step).normal(0, self.reward_noise)
        seen = Observed(
            state=names[before.state],
            action=str(move.action),
            next_state=names[position.state],
            terminal=outcome.terminal,
            total_reward=float(outcome.reward) + noise,
        )
        regret = self.score(state, self.seats[0], move.action).regret or 0.0
        state = replace(
            state,
            position=position,
            this_episode=(*state.this_episode, seen),
            earned=state.earned + seen.total_reward * self.discount**before.step,
            regret=state.regret + regret,
            episode_regret=state.episode_regret + regret,
        )
        if position.ended and state.episode + 1 < self.episodes:
            return _next_episode(state, self.first_position(chance, state.episode + 1))
        return state

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> Learning:
        """From every step so far. The fact `state` says where a new episode has begun."""
        told = validated(_Facts, facts, what="fact").state
        start = only(np.flatnonzero(self.start_distribution))
        # The true model is not the caller's to know, so the record is not checked against it.
        state = Learning(Position(0, start or 0))
        for index, entry in enumerate(history):
            with located(f"history[{index}]"):
                state = self._recalled_step(state, entry, start)
        if state.position.ended:
            return state
        return replace(state, position=self._recalled_position(state.position, told, start))

    def _recalled_step(self, state: Learning, entry: object, start: int | None) -> Learning:
        if state.position.ended:
            raise InputError("the last episode was already over")
        process, past = self.process, read_step(entry)
        if past.next_state is None or past.reward is None:
            raise InputError("a learner's step needs its next_state and its reward")
        before = self._recalled_position(state.position, past.state, start)
        checked_action(process, before.state, past.action)
        reached = process.state_names.position(past.next_state)
        stuck = bool(process.transitions.stuck[reached])
        terminal = past.terminal or stuck or past.next_state in self.terminal
        seen = Observed(
            state=process.state_names[before.state],
            action=past.action,
            next_state=past.next_state,
            terminal=terminal,
            total_reward=past.reward,
        )
        position = Position(before.step + 1, reached, terminal or before.step + 1 == self.horizon)
        state = replace(state, position=position, this_episode=(*state.this_episode, seen))
        if position.ended and state.episode + 1 < self.episodes:
            return _next_episode(state, Position(0, start or 0))
        return state

    def _recalled_position(self, position: Position, told: object, start: int | None) -> Position:
        if told is None:
            if not position.step and start is None:
                raise InputError("missing state: chance decides where an episode begins")
            return position
        state = self.process.state_names.position(told)
        if position.step and state != position.state:
            raise InputError(f"the move before did not lead to state {told}")
        if self.process.transitions.stuck[state]:
            raise InputError(f"state {told} has no actions")
        return Position(position.step, state)

    def hidden_from(self, seat: str) -> frozenset[str]:
        return frozenset({"transitions", "rewards"})

    def twin(self, seat: str, chance: Chance) -> Self:
        """Another model in which each state has the same actions."""
        rng = chance.stream("twin")
        rewards = Numbers(draw_rewards(rng, *self.process.shape))
        return self.changed(transitions=draw_twin(rng, self.transitions), rewards=rewards)

    def has_revealed(self, state: Learning, seat: str) -> bool:
        return bool(state.episode or state.this_episode)

    def knows_the_model(self, seat: str) -> bool:
        return False

    def random_regret(self, seat: str) -> float:
        return self.episodes * super().random_regret(seat)

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return dict.fromkeys(("cumulative_regret", "last_episode_regret"), (0, math.inf))

    def result(self, state: Learning) -> Result:
        regrets = {"cumulative_regret": state.regret, "last_episode_regret": state.episode_regret}
        return Result(payoffs=self.payoffs_so_far(state), measures=regrets)

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        """Regret by episode, and its running total. Long trials are cut into blocks of episodes."""
        totals: _Curves = defaultdict(lambda: defaultdict(stats.Tally))
        rates: _Curves = defaultdict(lambda: defaultdict(stats.Tally))
        for record in trials:
            (subject,), decisions = record.subjects.values(), record.trial.decisions
            episodes = [decided.episode for decided in decisions]
            regrets = np.bincount(episodes, [decided.score.regret or 0 for decided in decisions])
            so_far = 0.0
            for block in np.array_split(np.arange(len(regrets)), min(len(regrets), MAX_POINTS)):
                so_far += float(regrets[block].sum())
                episode = int(block[-1]) + 1
                totals[subject][episode].add(so_far, unit=record.trial.series)
                rates[subject][episode].add(float(regrets[block].mean()), unit=record.trial.series)
        if not totals:
            return []
        return [
            _regret_chart("Cumulative regret", "regret so far", totals),
            _regret_chart("Regret by episode", "regret in the episode", rates),
        ]


def _next_episode(state: Learning, position: Position) -> Learning:
    experience = state.earlier_episodes.extended(state.this_episode)
    return Learning(position, state.earned, state.episode + 1, experience, regret=state.regret)


def _regret_chart(title: str, y_label: str, curves: _Curves) -> Chart:
    means = {
        subject: {episode: stats.mean(tally, floor=0) for episode, tally in curve.items()}
        for subject, curve in curves.items()
    }
    return Chart(
        title=title,
        caption="The expected reward lost against a player who knows the model. Means over "
        "trials, with 95% intervals.",
        x_label="episode",
        y_label=y_label,
        series=subject_series(means),
    )
