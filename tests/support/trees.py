"""Small game trees, by formula and from seeds, for the tests of the general solvers."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from stridelab.solvers.best_response import deviation_gains
from stridelab.solvers.building import TreeBuilder
from stridelab.solvers.tree import NONE, Draw, InformationSet

PLAYERS = "ABCDEFGH"


class StagedBuilder(TreeBuilder):
    """Builds one stage after another, with players by name, in the order met unless listed."""

    def __init__(self, players=()):
        super().__init__(players=())
        self._names, self._endings, self._stage, self._unfilled = list(players), {}, 0, 1

    def decision(self, player, actions, key, seen=()):
        found = InformationSet(self._number(player), tuple(actions), seen=tuple(seen))
        super().decision(found, (self._stage, key))
        self._unfilled += len(actions) - 1

    def chance(self, outcomes, probabilities, name=""):
        super().chance(Draw(tuple(outcomes), tuple(probabilities), name))
        self._unfilled += len(outcomes) - 1

    def ending(self, payoffs, next_stage=NONE, discount=1.0):
        paid = {self._number(player): amount for player, amount in payoffs.items()}
        self._endings[len(self)] = paid, next_stage, discount * (next_stage != NONE)
        super().ending(())
        self._stage += self._unfilled == 1
        self._unfilled = self._unfilled - 1 or 1

    def build(self, stages=("",)):
        assert self._stage == len(stages)
        tree, payoffs = super().build(), np.zeros((len(self), len(self._names)))
        for node, (paid, next_stage, discount) in self._endings.items():
            payoffs[node, list(paid)] = list(paid.values())
            tree.next_stage[node], tree.discount[node] = next_stage, discount
        return replace(tree, players=tuple(self._names), stages=tuple(stages), payoffs=payoffs)

    def _number(self, player):
        if player not in self._names:
            self._names.append(player)
        return self._names.index(player)


def exploitability(tree, policy):
    """The most that anyone gains by changing strategy alone."""
    return deviation_gains(tree, policy).amounts[0].max(initial=0)


def matrix_game(*payoffs):
    """One simultaneous move, from each player's payoffs by profile."""
    payoffs = np.array(payoffs, dtype=float)
    names = PLAYERS[: len(payoffs)]
    builder = StagedBuilder(names)

    def grow(profile):
        if len(profile) == len(names):
            builder.ending(dict(zip(names, payoffs[:, *profile], strict=True)))
            return
        count = payoffs.shape[len(profile) + 1]
        builder.decision(names[len(profile)], [str(action) for action in range(count)], key=0)
        for action in range(count):
            grow((*profile, action))

    grow(())
    return builder.build()


def kuhn_poker():
    builder = StagedBuilder(["first", "second"])
    deals = list(permutations("JQK", 2))
    builder.chance(["".join(deal) for deal in deals], [1 / 6] * 6, "deal")

    def grow(deal, bets):
        showdown = 1 if "JQK".index(deal[0]) > "JQK".index(deal[1]) else -1
        won = {"pp": showdown, "bb": 2 * showdown, "pbb": 2 * showdown, "bp": 1, "pbp": -1}
        if bets in won:
            builder.ending({"first": won[bets], "second": -won[bets]})
            return
        seen = (deal[len(bets) % 2], *bets)
        builder.decision(("first", "second")[len(bets) % 2], ["pass", "bet"], seen, seen=seen)
        grow(deal, bets + "p")
        grow(deal, bets + "b")

    for deal in deals:
        grow(deal, "")
    return builder.build()


def random_game(seed, players=2, depth=4, *, zero_sum=False, seen=0.5, stages=1, recurring=False):
    """A game with perfect recall, chance, and small whole payoffs, so that ties are common.

    Each player sees each step by another with the probability `seen`.
    """
    random = np.random.default_rng(seed)
    names = PLAYERS[:players]
    builder = StagedBuilder(names)

    def end(stage):
        paid = random.integers(-3, 4, players).astype(float)
        if zero_sum:
            paid[-1] = -paid[:-1].sum()
        payoffs = dict(zip(names, paid, strict=True))
        if recurring or (stage + 1 < stages and random.random() < 0.7):
            builder.ending(payoffs, random.integers(0 if recurring else stage + 1, stages), 0.9)
        else:
            builder.ending(payoffs)

    def grow(stage, steps, views):
        if not steps or (len(steps) < depth - 1 and random.random() < 0.1):
            end(stage)
            return
        (mover, count, watchers), *later = steps
        labels = [f"{'xyz'[branch]}{len(later)}" for branch in range(count)]
        if mover == players:
            weights = random.integers(1, 4, count)
            builder.chance(labels, weights / weights.sum(), f"draw {len(later)}")
        else:
            builder.decision(names[mover], labels, (len(later), views[mover]), seen=views[mover])
        for label in labels:
            shown = [(label,) * int(watchers[p] or p == mover) for p in range(players)]
            grow(stage, later, [view + new for view, new in zip(views, shown, strict=True)])

    for stage in range(stages):
        movers = random.permutation(np.resize(np.arange(players + 1), depth))
        steps = [(m, random.integers(2, 4), random.random(players) < seen) for m in movers]
        grow(stage, steps, [()] * players)
    return builder.build([str(stage) for stage in range(stages)])
