"""The optimistic model of UCB value iteration (Azar et al. 2017), in the STRIDE paper's form.

Each pair of a state and an action starts with one pseudo-visit that pays 0 and leads to a
uniformly random state. With N its visits, that one included, S states, A actions, horizon H and
K episodes:

    R(s, a) = (sum of its rewards) / N
    P(s' | s, a) = (its visits that went on in s' + 1/S) / N
    bonus(s, a) = bonus_scale * H * sqrt(ln(S A H K) / N)

P is never formed, so memory grows with what was seen and not with the square of S.
"""

import math
from itertools import chain, compress, count
from operator import is_not

import numpy as np

from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.unknown.view import Experience, Setting


class Estimates:
    def __init__(
        self, setting: Setting, experience: Experience, earlier: "Estimates | None" = None
    ) -> None:
        """`earlier` spares reading again the observations that have not changed since."""
        states, actions = self._shape = setting.shape
        seen = self._seen = experience.observed
        self._table: Floats = np.zeros((5, len(seen)))
        known = earlier._seen[: len(seen)] if earlier else ()
        if earlier:
            self._table[:, : len(known)] = earlier._table[:, : len(known)]
        state_of, action_of = setting.state_names.position, setting.action_names.position
        for at in chain(compress(count(), map(is_not, known, seen)), range(len(known), len(seen))):
            new = seen[at]
            pair = state_of(new.state) * actions + action_of(new.action)
            went_on = 0 if new.terminal else new.count
            self._table[:, at] = (
                pair,
                state_of(new.next_state),
                went_on,
                new.count,
                new.total_reward,
            )
        self._pairs, self._next_states = self._table[:2].astype(np.intp)
        self._went_on, counts, total_rewards = self._table[2:]
        self.visits = 1 + self._by_pair(counts)
        self.rewards = self._by_pair(total_rewards) / self.visits
        confidence = math.log(states * actions * setting.horizon * setting.episodes)
        self.bonus = setting.bonus_scale * setting.horizon * np.sqrt(confidence / self.visits)

    def expected(self, values: Floats) -> Floats:
        total = self._by_pair(self._went_on * values[self._next_states])
        return (total + float(values.mean())) / self.visits

    def _by_pair(self, terms: Floats) -> Floats:
        sums = np.bincount(self._pairs, terms, math.prod(self._shape))
        return sums.astype(np.float64).reshape(self._shape)
