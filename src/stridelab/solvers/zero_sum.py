"""A two-player constant-sum game in sequence form, made as small as it can be without loss.

A move that is forced needs no sequence of its own. Sequences that the game cannot tell apart, as
when they differ only in a suit or by a mirror image, can share one: some minimax strategy, and some
best one against random play, treats them alike. They are found by colour refinement (Grohe,
Kersting, Mladenov and Selman, 2014).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.solvers.sequence_form import SequenceForm, Treeplex
from stridelab.solvers.tree import Floats, Indices, Policy, sums

MAX_SEQUENCES_UNFOLDED = 1_000
"""A small game keeps its like moves apart, so that it is not given a mix where one move will do."""

Colours: TypeAlias = NDArray[np.uint64]


class Player(NamedTuple):
    sequences: Treeplex
    into: Indices
    share: Floats
    """A plan x of these `sequences` stands for the plan `share * x[into]` of the whole game."""


@dataclass(frozen=True, eq=False)
class ZeroSumGame:
    """The first player maximises x'Ay. The largest entry of A is about 1."""

    form: SequenceForm
    players: Sequence[Player]
    places: Sequence[Indices]
    """For each player, their sequence at each entry of A."""
    entries: Floats

    @classmethod
    def of(cls, form: SequenceForm) -> Self:
        players = [_merged(own) for own in form.sequences]
        at_endings = [own.at_ending for own in form.sequences]
        game = cls(form, players, *_summed(players, at_endings, form.payoffs[:, 0]))
        if game.size <= MAX_SEQUENCES_UNFOLDED:
            return game
        folded = list(map(_merged, game.sequences, _colours(game)))
        both = [
            Player(new.sequences, new.into[old.into], new.share[old.into])
            for old, new in zip(players, folded, strict=True)
        ]
        return cls(form, both, *_summed(folded, game.places, game.entries))

    @property
    def sequences(self) -> list[Treeplex]:
        return [player.sequences for player in self.players]

    @property
    def size(self) -> int:
        return sum(map(len, self.sequences))

    def against(self, player: int, plan: Floats) -> Floats:
        """[sequence of `player`]: Ay or A'x, given the other's plan."""
        rows, starts, columns, entries = self._by_sequence[player]
        paid = np.zeros(len(self.sequences[player]))
        paid[rows] = np.add.reduceat(entries * plan.take(columns), starts)
        return paid

    def against_random(self, player: int) -> Floats:
        """The same, where the other picks evenly in the whole game."""
        other, whole = self.players[1 - player], self.form.sequences[1 - player]
        plan = np.zeros(len(other.sequences))
        plan[other.into] = whole.plan(whole.even) / other.share
        return self.against(player, plan)

    @cached_property
    def _by_sequence(self) -> list[tuple[Indices, Indices, Indices, Floats]]:
        """A and A' by rows: those that are not empty, their starts, the columns and the entries."""
        matrices = []
        for own, other in (self.places, self.places[::-1]):
            order = np.argsort(own, kind="stable")
            starts = np.flatnonzero(np.diff(own[order], prepend=-1))
            matrices.append((own[order[starts]], starts, other[order], self.entries[order]))
        return matrices

    def policy(self, plans: Sequence[Floats]) -> Policy:
        pairs = zip(self.players, plans, strict=True)
        return self.form.policy([player.share * plan[player.into] for player, plan in pairs])


def _summed(
    players: Sequence[Player], places: Sequence[Indices], amounts: Floats
) -> tuple[Sequence[Indices], Floats]:
    """The entries of A, from amounts at places that are counted in the sequences before merging."""
    (first, second), (rows, columns) = players, places
    width = len(second.sequences)
    cells, which = np.unique(first.into[rows] * width + second.into[columns], return_inverse=True)
    entries = sums(which, amounts * first.share[rows] * second.share[columns], len(cells))
    cells, entries = cells[entries != 0], entries[entries != 0]
    return np.divmod(cells, width), entries / np.abs(entries).max(initial=0)


def _merged(own: Treeplex, colours: tuple[Colours, Colours] | None = None) -> Player:
    """One sequence for each colour, and none for a move that is then the only one at its set."""
    before = own.before
    of_sequences, of_sets = colours or (np.arange(len(own)), np.arange(len(own.before_set) + 1))
    _, first, kind = np.unique(of_sequences, return_index=True, return_inverse=True)
    set_kind = np.unique(of_sets, return_inverse=True)[1]
    place = set_kind[own.set_of]
    share = _along_paths(
        np.multiply, np.bincount(set_kind)[place] / np.bincount(kind)[kind], before
    )
    is_choice = np.bincount(place[first])[place] > 1
    nearest = np.where(is_choice, np.arange(len(before)), before)
    while (nearest != nearest[nearest]).any():
        nearest = nearest[nearest]
    kept = first[is_choice[first]]
    length = _along_paths(np.add, is_choice.astype(np.intp), before)
    kept = kept[np.lexsort((kept, place[kept], length[kept]))]
    number = np.zeros(len(first), dtype=np.intp)
    number[kind[kept]] = np.arange(1, len(kept) + 1)
    into = number[kind[nearest]]
    opens_set = np.diff(place[kept], prepend=-1) != 0
    return Player(Treeplex(into[before[kept[opens_set]]], opens_set.cumsum() - 1), into, share)


def _along_paths(combine: Callable[[Any, Any], Any], values: Any, before: Indices) -> Any:
    """Each sequence's value combined with those of all before it. The empty one's is neutral."""
    while before.any():
        values, before = combine(values, values[before]), before[before]
    return values


def _colours(game: ZeroSumGame) -> list[tuple[Colours, Colours]]:
    """For each player, hashes of the sequences and the sets, which are equal for like ones.

    A sequence's hash takes in its payoffs and the sequences that they are won against, what follows
    it, and what leads to it. That is repeated until it tells no more of them apart.
    """
    paid = _hashed((game.entries.view(np.uint64) + 8) >> 4)  # The last bits are rounding error.
    found = [(np.ones(len(own), np.uint64),) * 2 for own in game.sequences]
    counts = [0]
    while len(counts) < 2 or counts[-2] < counts[-1] < game.size:
        for player, own in enumerate(game.sequences):
            colours, of_sets = _hashed(found[player][0]), np.zeros_like(own.set_of, np.uint64)
            against = found[1 - player][0][game.places[1 - player]]
            np.add.at(colours, game.places[player], _hashed(paid + against))
            for sets, moves, starts in reversed(own.levels):
                of_sets[sets] = np.add.reduceat(_hashed(colours[moves]), starts)
                np.add.at(colours, own.before_set[sets], _hashed(of_sets[sets]))
            for sets, moves, _ in own.levels:
                of_sets[sets] = _hashed(of_sets[sets] + _hashed(colours[own.before_set[sets]]))
                colours[moves] = _hashed(3 * colours[moves] + of_sets[own.set_of[moves]])
            found[player] = colours, of_sets[: len(own.before_set) + 1]
        counts.append(sum(1 + np.diff(np.sort(own)).nonzero()[0].size for own, _ in found))
    return [(colours, of_sets) for colours, of_sets in found]


def _hashed(numbers: Any) -> Colours:
    """SplitMix64's mixing step (Steele, Lea and Flood, 2014)."""
    numbers = (numbers ^ (numbers >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Colours = numbers ^ (numbers >> 31)
    return mixed
