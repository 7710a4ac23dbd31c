"""A game in extensive form, held in arrays.

A game is one or more *stages*, each a tree. Play starts at the root of stage 0. An ending pays
each player, and may lead on to the root of another stage, with all later payoffs multiplied by
its discount. Every player knows which stage is being played, so no information set spans two.

A *move* is one action at one information set. Moves are numbered through the whole game, set by
set, so that a policy or a table of action values is one flat array.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from stridelab.solvers.amounts import MAX_RESIDUE, RESIDUE, Amounts, scale_of

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

Policy: TypeAlias = Floats
"""The probability of every move, for all players at once. Each set's moves add up to 1."""

NONE = -1
"""In an array of indices: no parent, no information set, no further stage."""

PIECE = 2**15
LARGE = 1_000_000
"""In a tree with more nodes, memory counts for more than the last of the speed."""
MAX_PLAYERS = 100
MAX_PAYOFF = 1e100


class InformationSet(NamedTuple):
    """The decision nodes that a player cannot tell apart."""

    player: int
    actions: tuple[str, ...]
    name: str = ""
    """What is being chosen, such as "price"."""
    seen: tuple[str, ...] = ()
    """What the player has seen in this stage, in order and in words, such as "card: 3"."""


class Draw(NamedTuple):
    """A move of chance. Many nodes may share one."""

    outcomes: tuple[str, ...]
    probabilities: tuple[float, ...]
    name: str = ""

    @property
    def title(self) -> str:
        return self.name or "chance"


@dataclass(frozen=True, eq=False)
class Tree:
    """All stages of a game. A node comes after its parent, and siblings are in action order."""

    players: tuple[str, ...]
    sets: Sequence[InformationSet]
    draws: Sequence[Draw]
    stages: Sequence[str]
    """The name of each stage, such as its state. It may be empty in a game of one stage."""
    parent: Indices
    """[node]. `NONE` at a root. The roots are in the order of the stages."""
    set_at: Indices
    """[node]: the information set, or `NONE` where no player moves."""
    draw_at: Indices
    """[node]: the draw, or `NONE` where chance does not move."""
    payoffs: Floats
    """[node, player]. Zero except at endings."""
    next_stage: Indices
    """[node]: where an ending leads, or `NONE`."""
    discount: Floats
    """[node]: the weight of `next_stage`. Zero where there is none."""
    computed: Amounts | None = None
    """`payoffs` in full precision, where they include the value of later play."""

    def __len__(self) -> int:
        return len(self.parent)

    def children(self, node: int) -> Indices:
        """One for each action or outcome, in order. An ending has none."""
        return self._by_parent[self._first_child[node] : self._first_child[node + 1]]

    def child(self, nodes: Indices, branches: Indices) -> Indices:
        return self._by_parent.take(self._first_child[nodes] + branches)

    def moves(self, information_set: int) -> slice:
        """Where a set's actions stand in a policy, or in any other array over moves."""
        return slice(*self.first_move[information_set : information_set + 2].tolist())

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root of its stage down to `node`, both included."""
        path = [node]
        while (parent := int(self.parent[path[-1]])) != NONE:
            path.append(parent)
        return path[::-1]

    def mover(self, node: int) -> str:
        """The player or the draw at a node, by name. It is empty at an ending."""
        if self.set_at[node] != NONE:
            return self.players[int(self.player_of_set[self.set_at[node]])]
        return "" if self.draw_at[node] == NONE else self.draws[self.draw_at[node]].title

    def labels(self, node: int) -> tuple[str, ...]:
        """The actions or outcomes at a node."""
        found, draw = int(self.set_at[node]), int(self.draw_at[node])
        if found != NONE:
            return self.sets[found].actions
        return () if draw == NONE else self.draws[draw].outcomes

    def route_to(self, node: int) -> list[tuple[int, int]]:
        """Each node above `node`, from the root of its stage down, with the branch taken there."""
        return [(above, int(self.branch[below])) for above, below in pairwise(self.path_to(node))]

    def events_to(self, node: int) -> list[str]:
        """The `route_to` a node in words, such as "ann chose bet" and "card: 3"."""
        events = []
        for above, branch in self.route_to(node):
            verb = ":" if self.set_at[above] == NONE else " chose"
            events.append(f"{self.mover(above)}{verb} {self.labels(above)[branch]}")
        return events

    def outline(self) -> Iterator[tuple[int, str, str]]:
        """Draws the first stage in text: each node, the lines that lead to it, and its label."""
        pending = [(0, "", "", "")]
        while pending:
            node, lines, lines_below, branch = pending.pop()
            yield node, lines, branch
            children = self.children(node).tolist()
            for child, label in reversed(list(zip(children, self.labels(node), strict=True))):
                fork, below = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
                pending.append((child, lines_below + fork, lines_below + below, label))

    def uniform_policy(self) -> Policy:
        return 1.0 / np.diff(self.first_move)[self.set_of_move]

    @cached_property
    def choosers(self) -> tuple[int, ...]:
        """The players who ever have more than one option."""
        return tuple(distinct(self.player_of_set[self.has_choice]).tolist())

    @cached_property
    def has_perfect_information(self) -> bool:
        """Whether every player with a choice knows exactly where they are."""
        return not self.is_choice_in_doubt.any()

    @cached_property
    def amounts(self) -> Amounts:
        """[node, player]: the payoffs, with their rounding errors."""
        if self.computed:
            return self.computed
        paid = Amounts.given(self.payoffs)
        paid.error += (paid.error > 0) * np.minimum(RESIDUE * self.scale, MAX_RESIDUE)
        return paid

    @cached_property
    def scale(self) -> Floats:
        """[player]: the size of the ordinary differences among their payoffs."""
        # Where payoffs mount up over stages, their distance from nothing is at stake too.
        nodes = np.arange(len(self)) if len(self.links) else self.endings
        errors = self.computed.error[nodes].T if self.computed else [None] * len(self.players)
        return np.array([scale_of(*own) for own in zip(self.payoffs[nodes].T, errors, strict=True)])

    # Arrays over stages

    @cached_property
    def roots(self) -> Indices:
        return np.flatnonzero(self.parent == NONE)

    # Arrays over information sets and moves

    @cached_property
    def player_of_set(self) -> Indices:
        return np.array([found.player for found in self.sets], dtype=np.intp)

    @property
    def has_choice(self) -> Mask:
        """[set]: whether it offers more than one action."""
        return np.diff(self.first_move) > 1

    @property
    def is_choice_in_doubt(self) -> Mask:
        """[set]: whether its player must choose without knowing at which of its nodes they are."""
        nodes = np.bincount(self.set_at[self.decisions], minlength=len(self.sets))
        return (nodes > 1) & self.has_choice

    @cached_property
    def node_of_set(self) -> Indices:
        """The first node of each information set."""
        first = np.full(len(self.sets), len(self))
        np.minimum.at(first, self.set_at[self.decisions], self.decisions)
        return first

    @cached_property
    def nodes_of_sets(self) -> "Groups":
        return Groups(self.decisions, self.set_at[self.decisions], len(self.sets))

    @cached_property
    def stage_of_set(self) -> Indices:
        return self.stage_of[self.node_of_set]

    @cached_property
    def first_move(self) -> Indices:
        """[set], and then the number of moves."""
        return np.cumsum([0, *[len(found.actions) for found in self.sets]], dtype=np.intp)

    @cached_property
    def set_of_move(self) -> Indices:
        return compact(np.repeat(np.arange(len(self.sets)), np.diff(self.first_move)))

    @cached_property
    def player_of_move(self) -> Indices:
        return compact(self.player_of_set[self.set_of_move])

    # Arrays over nodes

    @cached_property
    def decisions(self) -> Indices:
        """The nodes at which a player moves."""
        return compact(np.flatnonzero(self.set_at != NONE))

    @cached_property
    def endings(self) -> Indices:
        return compact(np.flatnonzero((self.set_at == NONE) & (self.draw_at == NONE)))

    @cached_property
    def links(self) -> Indices:
        """The endings that lead on to a stage."""
        return compact(np.flatnonzero(self.next_stage != NONE))

    @cached_property
    def child_count(self) -> Indices:
        return np.diff(self._first_child)

    @cached_property
    def branch(self) -> Indices:
        """[node]: which of its parent's children it is. Zero at a root."""
        branch = np.zeros(len(self), dtype=np.intp)
        children = self._by_parent
        branch[children] = np.arange(len(children)) - self._first_child[self.parent[children]]
        return compact(branch)

    @cached_property
    def move_into(self) -> Indices:
        """[node]: the move that leads to it, or `NONE` at a root and after a draw."""
        above = np.where(self.parent == NONE, NONE, self.set_at[self.parent])
        return compact(np.where(above == NONE, NONE, self.first_move[above] + self.branch))

    @cached_property
    def chance_into(self) -> Floats:
        """[node]: the probability of the outcome that leads to it, or 1 if no draw does."""
        first = np.cumsum([0, *(len(draw.outcomes) for draw in self.draws)])
        listed = np.array([p for draw in self.draws for p in draw.probabilities])
        drawn = np.flatnonzero((self.parent != NONE) & (self.draw_at[self.parent] != NONE))
        chance = np.ones(len(self))
        chance[drawn] = listed[first[self.draw_at[self.parent[drawn]]] + self.branch[drawn]]
        return chance

    @cached_property
    def levels(self) -> Sequence[Indices]:
        """The nodes at each depth, from the roots down, with siblings side by side."""
        levels = [self.roots]
        while len(below := self.children_of_all(levels[-1])):
            levels.append(below)
        return levels

    @cached_property
    def stage_of(self) -> Indices:
        return self.inherited(
            np.where(self.parent == NONE, np.cumsum(self.parent == NONE) - 1, NONE)
        )

    def inherited(self, marks: Indices) -> Indices:
        """[node]: its own mark, or where that is `NONE`, the nearest mark above it."""
        marks = marks.copy()
        for level in self.levels[1:]:
            unmarked = level[marks[level] == NONE]
            marks[unmarked] = marks[self.parent[unmarked]]
        return marks

    def last_move(self, player: int) -> Indices:
        """[node]: the player's latest move on the way to it within its stage, or `NONE`."""
        is_own = np.append(self.player_of_move, NONE)[self.move_into] == player
        return self.inherited(np.where(is_own, self.move_into, NONE))

    def children_of_all(self, nodes: Indices) -> Indices:
        return self._by_parent[ranges(self._first_child[nodes], self._first_child[nodes + 1])]

    def total_by_set(self, by_move: Floats) -> Floats:
        """[move]: the sum over the moves of its information set."""
        return sums(self.set_of_move, by_move, len(self.sets))[self.set_of_move]

    @cached_property
    def _by_parent(self) -> Indices:
        return compact(np.argsort(self.parent, kind="stable")[len(self.roots) :])

    @cached_property
    def _first_child(self) -> Indices:
        counts = np.bincount(self.parent + 1, minlength=len(self) + 1)[1:]
        return compact(np.append(0, counts.cumsum()))


def ranges(starts: Indices, stops: Indices) -> Indices:
    """`range(start, stop)` for each pair, joined end to end."""
    lengths = stops - starts
    offsets = (stops - lengths.cumsum()).repeat(lengths)
    joined: Indices = np.arange(len(offsets)) + offsets
    return joined


def distinct(index: Indices) -> Indices:
    """`np.unique`, which for whole numbers hashes them and is several times slower than this."""
    ordered = np.sort(index)
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return ordered[is_new]


def compact(index: Indices) -> Indices:
    """A long array in half the memory. NumPy is a little slower to index with it."""
    return cast(Indices, index.astype(np.int32)) if len(index) > LARGE else index


def pieces(index: Indices) -> Iterator[Indices]:
    """Short runs of `index`, so that what is computed for each fits in the processor's cache."""
    return (index[first : first + PIECE] for first in range(0, len(index), PIECE))


def sums(index: Indices, amounts: Floats, size: int) -> Floats:
    """The total of `amounts` for each value of `index` below `size`."""
    return np.bincount(index, amounts, size).astype(float, copy=False)


class Groups:
    """Items sorted into numbered groups, so that the members of many are found at once."""

    def __init__(self, items: Indices, group_of_each: Indices, groups: int) -> None:
        self.sizes = np.bincount(group_of_each, minlength=groups)
        self._items = items[np.argsort(group_of_each, kind="stable")]
        self._ends = np.cumsum(self.sizes)

    def members(self, groups: Indices) -> Indices:
        """Group by group, each in the order of the items given."""
        return self._items[ranges(self._ends[groups] - self.sizes[groups], self._ends[groups])]
