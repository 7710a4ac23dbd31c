"""Nash equilibria of one stage, for any number of players and any payoffs.

A game with a small normal form is searched for all its equilibria, which are then ranked. In a
larger one, the players best respond in turn from several starts, and if that never settles,
`path_following` finds a mixed equilibrium. Every answer is checked by best response.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.amounts import scale_of
from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.best_response import is_equilibrium
from stridelab.solvers.evaluation import stage_amounts
from stridelab.solvers.forbidden import without
from stridelab.solvers.mending import WIDE, mended
from stridelab.solvers.normal_form import Mixes, NormalForm
from stridelab.solvers.sequence_form import SequenceForm, baselines
from stridelab.solvers.support_enumeration import mixed_equilibria
from stridelab.solvers.symmetric import SymmetricGame, mixed_equilibrium
from stridelab.solvers.tree import Floats, Indices, Policy, Tree
from stridelab.solvers.vertex_enumeration import can_enumerate, extreme_equilibria

CHOICE = (
    "Of the equilibria found in each subgame, this is the first by these rules in turn: symmetric "
    "if the subgame is, no weakly dominated strategy, highest total payoff, options listed first. "
    "In a large subgame only the total payoff counts."
)
MAX_LISTED = 100
MAX_CELLS_ENUMERATED = 49
MAX_CELLS_SEARCHED = 250_000
MAX_BEST_RESPONSE_ROUNDS = 50
MAX_NODES_TO_RESTART = 5_000
RESTARTS = 8
MAX_PATH_MOVES = 5_000
ATTEMPTS = 8


class Found(NamedTuple):
    policies: list[Policy]
    """In the order of `CHOICE`."""
    is_exhaustive: bool


def equilibria(tree: Tree, players: Sequence[int] = ()) -> Found:
    """At least one equilibrium of a game of one stage, among `players` or else its choosers."""
    listed, is_exhaustive = listed_equilibria(tree, players)
    for index, policy in enumerate(listed):
        if is_equilibrium(tree, policy):
            return Found(listed[index:], is_exhaustive and not index)
    if pure := _by_best_responses(tree):
        return Found(pure, False)
    return Found([mended(tree, _by_path_following)], False)


def saddle_points(tree: Tree) -> Found:
    """The pure equilibria of a constant-sum table, and all its extreme ones if it is small."""
    if len(tree.endings) <= MAX_CELLS_ENUMERATED:
        return listed_equilibria(tree)
    if len(tree.endings) > MAX_CELLS_SEARCHED:
        return Found([], False)
    game = NormalForm.of(SequenceForm(tree, tree.choosers))
    return Found(list(map(game.policy, _best_pure_equilibria(game))) if game else [], False)


def listed_equilibria(tree: Tree, players: Sequence[int] = ()) -> Found:
    """The equilibria that the normal form yields, if it is small. There may be none."""
    whole = NormalForm.of(SequenceForm(tree, players or tree.choosers))
    if whole is None:
        return Found([], False)
    game = whole.reduced()
    is_exhaustive, exactly = game.payoffs[0].size == 1, game.width > WIDE
    if not is_exhaustive and len(game.shape) == 2 and can_enumerate(*game.shape, exactly=exactly):
        candidates: list[Mixes] = [*extreme_equilibria(*game.payoffs, exactly=exactly)]
        is_exhaustive = True
    else:
        candidates = [*_best_pure_equilibria(game), *mixed_equilibria(game.payoffs)]
    if game.is_symmetric and not any(map(_is_symmetric, candidates)):
        with suppress(InputError):  # The others are equilibria all the same.
            candidates.append([_symmetric_mix(game)] * len(game.shape))
    ranked = _ranked(game, candidates) if len(candidates) > 1 else candidates
    policies = [game.policy(mixes) for mixes in ranked[:MAX_LISTED]]
    return Found(policies, is_exhaustive and len(ranked) <= MAX_LISTED)


def _best_pure_equilibria(game: NormalForm) -> list[Mixes]:
    """Those that could be listed. A game with many ties has too many to rank one by one."""
    profiles = np.argwhere(np.all([*map(game.is_best_reply, range(len(game.shape)))], axis=0))
    dominated = sum(game.weakly_dominated(*own) for own in enumerate(profiles.T))
    lopsided = game.is_symmetric & (profiles != profiles[:, :1]).any(axis=1)
    total = game.payoffs.sum(axis=0)[tuple(profiles.T)]
    best = profiles[np.lexsort((-total, np.greater(dominated, 0), lopsided))[:MAX_LISTED]]
    return [[np.eye(1, n, own)[0] for n, own in zip(game.shape, row, strict=True)] for row in best]


def _ranked(game: NormalForm, candidates: list[Mixes]) -> list[Mixes]:
    by_player = [np.array(mixes) for mixes in zip(*candidates, strict=True)]
    dominated = np.zeros(len(candidates), dtype=bool)
    for player, mixes in enumerate(by_player):
        candidate, strategy = np.nonzero(mixes)
        dominated[candidate[game.weakly_dominated(player, strategy)]] = True
    lopsided = [game.is_symmetric and not _is_symmetric(mixes) for mixes in candidates]
    totals = np.array([game.values(mixes).sum() for mixes in candidates])
    rounded = np.round((totals - totals.max()) / (scale_of(game.payoffs, game.errors) or 1), 10)
    earliness = [np.round(mixes @ np.arange(mixes.shape[1]), 9) for mixes in reversed(by_player)]
    order = np.lexsort(np.array([*earliness, -rounded, dominated, lopsided]))
    return [candidates[index] for index in order]


def _is_symmetric(mixes: Mixes) -> bool:
    return all(np.allclose(mix, mixes[0], rtol=1e-7, atol=0) for mix in mixes)


def _symmetric_mix(game: NormalForm) -> Floats:
    players, actions = ("",) * len(game.shape), ("",) * game.shape[0]
    return mixed_equilibrium(
        SymmetricGame(players, actions, lambda profiles: game.payoffs[:, *profiles.T].T)
    )


def _by_best_responses(tree: Tree) -> list[Policy]:
    """The pure equilibria reached from even play and from seeded others, highest total first.

    In even play no move says anything of what is hidden, so it leads only to pooling.
    """
    inductions = {own: BackwardInduction(tree, tree.player_of_set == own) for own in tree.choosers}
    starts = [tree.uniform_policy()]
    for seed in range(RESTARTS if len(tree) <= MAX_NODES_TO_RESTART else 0):
        weights = np.random.default_rng(seed).uniform(0.1, 1, len(starts[0])) ** 8
        starts.append(weights / tree.total_by_set(weights))
    settled = (_best_responses_in_turn(tree, inductions, start) for start in starts)
    found = [policy for policy in settled if is_equilibrium(tree, policy)]
    scale, least = tree.scale.max() or 1, baselines(tree)
    return sorted(
        found, key=lambda each: -round(stage_amounts(tree, each).minus(least).sum() / scale, 10)
    )


def _best_responses_in_turn(
    tree: Tree, inductions: dict[int, BackwardInduction], policy: Policy
) -> Policy:
    met: set[bytes] = set()
    while policy.tobytes() not in met and len(met) < MAX_BEST_RESPONSE_ROUNDS:
        met.add(policy.tobytes())
        for player, whole in inductions.items():
            policy, (induction, moves) = policy.copy(), _in_reach(tree, policy, player, whole)
            policy[moves], _ = induction.run(policy[moves], keep_ties=len(met) > 1)
    return policy


def _in_reach(
    tree: Tree, policy: Policy, player: int, whole: BackwardInduction
) -> tuple[BackwardInduction, Indices]:
    """The player's problem and its moves: in a large game, without those the others never make.

    They matter only at a set that nothing else leads to, so with such a set all is kept.
    """
    unused = (policy == 0) & (tree.player_of_move != player)
    if len(tree) > MAX_NODES_TO_RESTART and unused.any() and tree.chance_into.all():
        part = without(tree, unused)
        own = part.tree.player_of_set == player
        if own.sum() == (tree.player_of_set == player).sum():
            return BackwardInduction(part.tree, own), part.moves
    return whole, np.arange(len(policy))


def _by_path_following(tree: Tree) -> Iterator[Policy]:
    from stridelab.solvers.path_following import limits, problem_of  # It brings in SciPy.

    form = SequenceForm(tree, tree.choosers)
    moves = sum(len(own.moves) for own in form.sequences)
    if moves > MAX_PATH_MOVES:
        raise InputError(
            f"no pure equilibrium was found, and {moves:,} moves in one subgame pass the limit of "
            f"{MAX_PATH_MOVES:,} for a mixed one. Use fewer options or hide less"
        )
    problem = problem_of(form)
    for attempt in range(ATTEMPTS):
        random = np.random.default_rng(attempt)
        start = [own.plan(own.behaviour(random.uniform(1, 2, len(own)))) for own in form.sequences]
        for plans in limits(problem, np.concatenate(start)):
            yield form.policy(form.split(plans))
