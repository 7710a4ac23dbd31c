"""Finds the moves that nobody would make, and takes them out of a game.

A move is *forbidden* if it pays its player -inf whatever anyone does later, with any chance at all.
That includes a move after which its player has no allowed one. Where two players have opposed
payoffs, so is a move that the other can turn into -inf, since they would. In other games it depends
on the equilibrium whether such a risk is worth taking, and they are refused.

A move is *ruinous* if it costs its player a huge but finite penalty, whatever else happens. It
should not change the solution either. But an equilibrium could rest on the threat of it, and a
penalty that goes to nobody makes a zero-sum game look like any other.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.solvers.evaluation import Options
from stridelab.solvers.stage_graph import reachable_stages
from stridelab.solvers.tree import NONE, Indices, InformationSet, Mask, Tree, distinct

HUGE = 30
"""A penalty is huge from this many times its player's scale."""


class Allowed(NamedTuple):
    """What is left of a game, with the numbers that its nodes, stages and moves had before."""

    tree: Tree
    nodes: Indices
    stages: Indices
    moves: Indices


class InfinitePayoffError(InputError):
    """An infinite payoff is left, at or below `node`, once the forbidden moves are gone."""

    def __init__(self, node: int, problem: str) -> None:
        super().__init__(problem)
        self.node = node


def allowed(tree: Tree) -> Allowed:
    if np.isfinite(tree.payoffs).all():
        return Allowed(
            tree, np.arange(len(tree)), np.arange(len(tree.stages)), np.arange(tree.first_move[-1])
        )
    everyone = np.ones(len(tree.players), dtype=bool)
    certain = _closure(tree, np.zeros(tree.first_move[-1], dtype=bool), everyone, risky=False)
    forbidden = _closure(tree, certain, everyone, risky=True)
    is_met = np.isin(tree.set_of_move, tree.set_at[_in_play(tree, forbidden)])
    for player in tree.choosers if (forbidden != certain).any() else ():
        is_own = tree.player_of_move == player
        given = np.where(is_own, certain, forbidden)
        own = _closure(tree, given, np.arange(len(everyone)) == player, risky=_are_opposed(tree))
        if (own != forbidden)[is_met].any():
            forbidden = certain
            break
    _check(tree, forbidden)
    return without(tree, forbidden)


def _closure(tree: Tree, forbidden: Mask, players: Mask, *, risky: bool) -> Mask:
    """`forbidden`, and the moves of `players` that must lead to -inf, or if `risky` that may."""
    after = np.flatnonzero(tree.move_into != NONE)
    moves = tree.move_into[after]
    movers = tree.player_of_move[moves]
    # The nodes that only chance tells apart are met together or not at all.
    before = [tree.last_move(player)[tree.parent[after]] for player in tree.choosers]
    cases = np.column_stack([moves, *([] if risky else before)])
    case = np.unique(cases, axis=0, return_inverse=True)[1].ravel()
    doomed = np.isneginf(tree.payoffs)
    while True:
        earlier = doomed.copy()
        _spread_doom(tree, forbidden, doomed, risky=risky)
        is_open = _unblocked(tree, forbidden)[after]
        is_fatal = np.isin(case, case[is_open & doomed[after, movers]])
        found = np.setdiff1d(moves[is_open & players[movers]], moves[is_open & ~is_fatal])
        if not len(found) and np.array_equal(doomed, earlier):
            return forbidden
        forbidden = forbidden | np.isin(np.arange(len(forbidden)), found)


def _spread_doom(tree: Tree, forbidden: Mask, doomed: Mask, *, risky: bool) -> None:
    """Carry `doomed` [node, player], which means -inf from there on, back by one stage."""
    links = tree.links[tree.discount[tree.links] > 0]
    doomed[links] |= doomed[tree.roots[tree.next_stage[links]]]
    is_allowed = ~np.append(forbidden, False)[tree.move_into, None]
    owner = np.append(tree.player_of_set, NONE)[tree.set_at, None]
    for level in reversed(tree.levels[1:]):
        eldest = np.flatnonzero(tree.branch[level] == 0)
        parents = tree.parent[level[eldest]]
        some = np.logical_or.reduceat(doomed[level] & is_allowed[level], eldest)
        every = np.logical_and.reduceat(doomed[level] | ~is_allowed[level], eldest)
        is_own = owner[parents] == np.arange(len(tree.players))
        doomed[parents] = np.where(is_own, every, some & (every | risky | (owner[parents] == NONE)))


def _unblocked(tree: Tree, forbidden: Mask) -> Mask:
    """[node]: whether no forbidden move lies on the way from the root of its stage."""
    blocks = np.append(forbidden, False)[tree.move_into]
    unblocked: Mask = tree.inherited(np.where(blocks, 1, NONE)) == NONE
    return unblocked


def _in_play(tree: Tree, forbidden: Mask) -> Mask:
    unblocked = _unblocked(tree, forbidden)
    return unblocked & reachable_stages(tree, unblocked[tree.links])[tree.stage_of]


def _are_opposed(tree: Tree) -> bool:
    if len(tree.choosers) != 2:
        return False
    first, second = tree.payoffs[tree.endings][:, tree.choosers].T
    is_finite = np.isfinite(first) & np.isfinite(second)
    totals = first[is_finite] + second[is_finite]
    return bool(
        np.allclose(totals, totals[:1], rtol=1e-15, atol=1e-12)
        and (first == -second)[~is_finite].all()
    )


def _check(tree: Tree, forbidden: Mask) -> None:
    kept = _in_play(tree, forbidden)
    is_stuck = np.append(np.logical_and.reduceat(forbidden, tree.first_move[:-1]), False)
    for node in np.flatnonzero(kept & is_stuck[tree.set_at])[:1].tolist():
        raise InfinitePayoffError(
            node,
            f"{tree.mover(node)} has no allowed move {_place(tree, node)}: each option can lead to "
            "a payoff of -inf. Allow one, or write a large finite loss",
        )
    for node, player in np.argwhere(kept[:, None] & ~np.isfinite(tree.payoffs))[:1].tolist():
        raise InfinitePayoffError(
            node,
            f"{tree.players[player]} gets {tree.payoffs[node, player]} {_place(tree, node)}. Only "
            "a forbidden move may have an infinite payoff: it pays its own player -inf, whatever "
            "the others do. Write a large finite number here",
        )


def _place(tree: Tree, node: int) -> str:
    events, state = tree.events_to(node), tree.stages[tree.stage_of[node]]
    where = f"after {shorten('; '.join(events), 200)}" if events else "at the start"
    return f"{where} in the state {shorten(state)}" if state else where


def without(tree: Tree, forbidden: Mask) -> Allowed:
    """The game without the marked moves, and without all that only they lead to."""
    kept = _in_play(tree, forbidden)
    nodes, stages = np.flatnonzero(kept), np.flatnonzero(kept[tree.roots])
    sets = distinct(tree.set_at[kept & (tree.set_at != NONE)])
    draws = distinct(tree.draw_at[kept & (tree.draw_at != NONE)])

    def renumbered(index: Indices, left: Indices) -> Indices:
        return np.where(index[nodes] == NONE, NONE, left.searchsorted(index[nodes]))

    def offered(number: int) -> InformationSet:
        found = tree.sets[number]
        return found._replace(
            actions=tuple(compress(found.actions, ~forbidden[tree.moves(number)]))
        )

    smaller = replace(
        tree,
        sets=[offered(number) for number in sets.tolist()],
        draws=[tree.draws[number] for number in draws],
        stages=[tree.stages[stage] for stage in stages.tolist()],
        parent=renumbered(tree.parent, nodes),
        set_at=renumbered(tree.set_at, sets),
        draw_at=renumbered(tree.draw_at, draws),
        payoffs=tree.payoffs[nodes],
        computed=tree.computed and tree.computed[nodes],
        next_stage=renumbered(tree.next_stage, stages),
        discount=tree.discount[nodes],
    )
    return Allowed(
        smaller, nodes, stages, np.flatnonzero(np.isin(tree.set_of_move, sets) & ~forbidden)
    )


def ruinous_moves(tree: Tree) -> Mask:
    """[move]: whether at each of its nodes, its best outcome is far below another's worst.

    Later ruinous moves are left out of those outcomes. The stages of `tree` must be unlinked.
    """
    ruinous = np.zeros(tree.first_move[-1], dtype=bool)
    if (np.ptp(tree.payoffs[tree.endings], axis=0) <= HUGE * tree.scale).all():
        return ruinous
    options = Options.of(tree)
    while True:
        worst, best = tree.payoffs.copy(), tree.payoffs.copy()
        is_left = ~np.append(ruinous, False)[tree.move_into, None]
        for level in reversed(tree.levels[1:]):
            eldest = np.flatnonzero(tree.branch[level] == 0)
            for bound, extreme, none in ((worst, np.minimum, np.inf), (best, np.maximum, -np.inf)):
                below = np.where(is_left[level], bound[level], none)
                bound[tree.parent[level[eldest]]] = extreme.reduceat(below, eldest)
        sure = np.minimum.reduceat(worst[options.nodes, options.players], options.move_starts)
        sure[ruinous] = -np.inf
        safest = options.first(sure == options.highest(sure)) - options.set_starts
        instead = tree.child(options.parents, safest[tree.set_at[options.parents]])
        loss = worst[instead, options.players] - best[options.nodes, options.players]
        is_far = loss > HUGE * tree.scale[options.players]
        found = np.logical_and.reduceat(is_far, options.move_starts)
        if not (found & ~ruinous).any():
            return ruinous
        ruinous |= found


def with_penalties_paid_over(tree: Tree) -> Tree:
    """For two choosers: where one alone loses a huge amount, the other is taken to gain it."""
    first, second = tree.choosers
    paid = tree.payoffs[tree.endings]
    totals = paid[:, first] + paid[:, second]
    usual = paid[totals.argmax()]
    is_fined = paid < usual - HUGE * tree.scale
    payoffs = tree.payoffs.copy()
    for loser, other in ((first, second), (second, first)):
        endings = tree.endings[is_fined[:, loser] & ~is_fined[:, other]]
        payoffs[endings, other] = totals.max() - payoffs[endings, loser]
    return replace(tree, payoffs=payoffs, computed=None)
