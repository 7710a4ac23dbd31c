"""Makes a `Tree` from its nodes in depth-first order, or from a table of payoffs."""

from collections.abc import Hashable, Sequence

import numpy as np

from stridelab.solvers.tree import NONE, Draw, Floats, Indices, InformationSet, Tree


def parents(child_count: Indices) -> Indices:
    """Each node's parent, where nodes are in depth-first order, one tree after another.

    Think of a stack of places for children. A node takes the top one and adds its own, so at each
    height of the stack the places are added and taken in turn.
    """
    height = np.cumsum(child_count - 1) - (child_count - 1)
    lowest = np.minimum.accumulate(height)
    children = np.flatnonzero(np.diff(lowest, prepend=1) == 0)
    height -= lowest
    owners = np.arange(len(height)).repeat(child_count)
    places = (height - child_count.cumsum() + child_count)[owners] + np.arange(len(owners))
    narrow = np.min_scalar_type(height.max())  # NumPy sorts short integers in linear time.
    taken, added = (own.astype(narrow).argsort(kind="stable") for own in (height[children], places))
    parent = np.full(len(height), NONE)
    parent[children[taken]] = owners[added]
    return parent


def one_stage(
    players: Sequence[str],
    sets: Sequence[InformationSet],
    draws: Sequence[Draw],
    kinds: Sequence[int],
    payoffs: Sequence[float],
) -> Tree:
    """`kinds` has for each node its set's number, `NONE` at an ending, or `kind_of_draw`.

    `payoffs` has those of one ending after another.
    """
    kind = np.array(kinds, dtype=np.intp)
    branches = [*(len(found.actions) for found in sets), *(len(d.outcomes) for d in draws[::-1]), 0]
    paid = np.zeros((len(kind), len(players)))
    paid[kind == NONE] = np.reshape(payoffs, (np.count_nonzero(kind == NONE), len(players)))
    return Tree(
        players=tuple(players),
        sets=sets,
        draws=draws,
        stages=("",),
        parent=parents(np.array(branches)[kind]),
        set_at=np.maximum(kind, NONE),
        draw_at=np.maximum(kind_of_draw(0) - kind, NONE),
        payoffs=paid,
        next_stage=np.full(len(kind), NONE),
        discount=np.zeros(len(kind)),
    )


def kind_of_draw(number: int) -> int:
    return NONE - 1 - number


class TreeBuilder:
    """Builds a game of one stage from its nodes in depth-first order: a node, then its subtrees."""

    def __init__(self, players: Sequence[str]) -> None:
        self._players = players
        self._sets: list[InformationSet] = []
        self._set_by_key: dict[tuple[int, Hashable], int] = {}
        self._draws: dict[Draw, int] = {}
        self._kinds: list[int] = []
        self._paid: list[float] = []

    def __len__(self) -> int:
        return len(self._kinds)

    def decision(self, found: InformationSet, key: Hashable) -> None:
        """A player's nodes with equal `key` are one information set, which the first describes."""
        self._kinds.append(self._set_by_key.setdefault((found.player, key), len(self._sets)))
        if self._kinds[-1] == len(self._sets):
            self._sets.append(found)

    def chance(self, draw: Draw) -> None:
        self._kinds.append(kind_of_draw(self._draws.setdefault(draw, len(self._draws))))

    def ending(self, payoffs: Sequence[float]) -> None:
        self._kinds.append(NONE)
        self._paid += payoffs

    def build(self) -> Tree:
        return one_stage(self._players, self._sets, tuple(self._draws), self._kinds, self._paid)


def simultaneous(
    players: tuple[str, ...], strategies: Sequence[tuple[str, ...]], payoffs: Floats
) -> Tree:
    """The players move in turn, unseen. The nodes are numbered level by level.

    `payoffs` is [profile, player], with the last player's strategy changing fastest.
    """
    branches = [len(own) for own in strategies]
    widths = np.cumprod([1, *branches])
    inner, size = widths[:-1].sum(), widths.sum()
    parent = np.arange(inner).repeat(np.repeat(branches, widths[:-1]))
    return Tree(
        players=players,
        sets=[InformationSet(player, own) for player, own in enumerate(strategies)],
        draws=(),
        stages=("",),
        parent=np.append(NONE, parent),
        set_at=np.repeat([*range(len(players)), NONE], widths),
        draw_at=np.full(size, NONE),
        payoffs=np.vstack([np.zeros((inner, len(players))), payoffs]),
        next_stage=np.full(size, NONE),
        discount=np.zeros(size),
    )
