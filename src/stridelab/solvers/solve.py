"""Picks the method that fits a game, and checks its answer by best response."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from stridelab.errors import InputError, warn
from stridelab.solvers import nash
from stridelab.solvers.amounts import RESIDUE, Amounts
from stridelab.solvers.backward_induction import FIRST_LISTED, subgame_perfect
from stridelab.solvers.best_response import (
    after_own_mistakes,
    best_response,
    deviation_gains,
    discounted,
    is_equilibrium,
    require_perfect_recall,
)
from stridelab.solvers.evaluation import (
    Concept,
    Equilibrium,
    Profile,
    expected_payoffs,
    negligible,
    node_amounts,
    reach,
    regrets,
    shortfall,
    stage_amounts,
    unlinked,
)
from stridelab.solvers.forbidden import ruinous_moves, with_penalties_paid_over, without
from stridelab.solvers.linear_program import minimax
from stridelab.solvers.mending import mended, unverified
from stridelab.solvers.regret_minimization import approximate_plans
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.stage_graph import recurs, recurs_undiscounted
from stridelab.solvers.subgames import Subgames
from stridelab.solvers.tree import NONE, Draw, Floats, Policy, Tree
from stridelab.solvers.zero_sum import ZeroSumGame
from stridelab.status import doing

MAX_PROGRAM_MOVES = 60_000
MAX_PROGRAM_PAYOFFS = 1_000_000
"""A subgame with more, once like ones are merged, is solved by regret minimization."""
MAX_NODES_TO_LIST = 2_000
"""Equilibria that are not subgame-perfect are listed only in games up to this size."""
MAX_ROUNDS = 200
PATIENCE = 5
"""Rounds without progress after which a way of valuing recurring stages is given up."""

UNDOMINATED = "Of a player's minimax strategies, this one does best against random play."
APPROXIMATE = "It is approximate: the exploitability says by how much."


class _Solved(NamedTuple):
    policy: Policy
    concept: Concept
    method: str
    choice: str = FIRST_LISTED
    found: nash.Found = nash.Found([], False)


def solve(tree: Tree, *, lists_others: bool = True) -> Equilibrium:
    doing(f"solving a tree of {len(tree):,} nodes")
    require_perfect_recall(tree, tree.choosers)
    solved = _by_kind(tree)
    by_stage = stage_amounts(tree, solved.policy) if len(tree.links) else None
    gains = deviation_gains(tree, solved.policy, own_values=by_stage)
    is_exact = bool(gains.is_rounding[0].all())
    if not is_exact and solved.choice != APPROXIMATE:
        raise unverified(tree, gains)
    values = node_amounts(tree, solved.policy, by_stage)
    found = solved.found if lists_others else nash.Found([], False)
    if lists_others and solved.concept == "minimax" and _is_table(tree):
        found = nash.saddle_points(tree)
    others = _other_outcomes(tree, solved.policy, found.policies)
    checked = [policy for policy in others if is_equilibrium(tree, policy)]
    return Equilibrium(
        policy=solved.policy,
        values=(by_stage or values).high[0].copy(),
        regrets=_regrets(tree, solved.policy, values, is_exact),
        exploitability=float(gains.amounts[0].max(initial=0)),
        concept=solved.concept,
        method=solved.method,
        choice=solved.choice,
        others=tuple(Profile(policy, _payoffs_on_path(tree, policy)) for policy in checked),
        lists_all=found.is_exhaustive and len(checked) == len(others),
    )


def solve_against(tree: Tree, policy: Policy, fixed_players: Collection[int]) -> Equilibrium:
    """The solution for the other players, when the fixed ones follow `policy`."""
    is_fixed = np.isin(tree.player_of_set, list(fixed_players))
    fixed, free = np.flatnonzero(is_fixed).tolist(), np.flatnonzero(~is_fixed).tolist()
    draws = [Draw(tree.sets[each].actions, tuple(policy[tree.moves(each)])) for each in fixed]
    as_set, as_draw = np.full((2, len(tree.sets) + 1), NONE)
    as_set[free], as_draw[fixed] = np.arange(len(free)), len(tree.draws) + np.arange(len(fixed))
    rest = replace(
        tree,
        sets=[tree.sets[each] for each in free],
        draws=[*tree.draws, *draws],
        set_at=as_set[tree.set_at],
        draw_at=np.maximum(tree.draw_at, as_draw[tree.set_at]),
    )
    solved = solve(rest)

    def merged(free_part: Floats, fixed_part: Floats) -> Floats:
        whole = fixed_part.copy()
        whole[~is_fixed[tree.set_of_move]] = free_part
        return whole

    return replace(
        solved,
        policy=merged(solved.policy, policy),
        regrets=merged(solved.regrets, np.zeros_like(policy)),
        concept="optimal" if len(rest.choosers) <= 1 else solved.concept,
        others=tuple(
            Profile(merged(other.policy, policy), other.values) for other in solved.others
        ),
    )


def policy_exploitability(
    tree: Tree, policy: Policy, player: int, equilibrium: Equilibrium
) -> float:
    """How much less than in `equilibrium` the player earns, if the others know their `policy`.

    The others then play their own best: a best response, or an equilibrium among themselves.
    """
    earned = solve_against(tree, policy, [player]).values[player]
    return float(shortfall(earned, equilibrium.values[player], tree.scale[player]))


def _by_kind(tree: Tree) -> _Solved:
    is_endless = recurs(tree)
    is_open = len(tree.players) > 1 and tree.has_perfect_information
    if len(tree.choosers) <= 1:
        policy = best_response(tree, tree.uniform_policy(), (*tree.choosers, 0)[0])
        method = "policy iteration" if is_endless else "backward induction"
        return _Solved(policy, "subgame-perfect" if is_open else "optimal", method)
    if is_open and not is_endless:
        return _Solved(subgame_perfect(tree), "subgame-perfect", "backward induction")
    if _is_constant_sum(tree):
        return _minimax(tree, is_endless)
    if is_endless and len(tree.choosers) == 2:
        opposed = with_penalties_paid_over(tree)
        if _is_constant_sum(opposed) and is_equilibrium(
            tree, (solved := _minimax(opposed, is_endless)).policy
        ):
            return solved._replace(concept="Nash")
    if is_endless:
        raise InputError(
            "states recur, and that can be solved only for one player or for two with opposed "
            "payoffs. Put a count of the rounds left in the state, so that the game ends"
        )
    return _nash(tree)


def _is_constant_sum(tree: Tree) -> bool:
    """Whether two players choose, and no choice changes the sum of their expected payoffs."""
    if len(tree.choosers) != 2:
        return False
    first, second = (tree.amounts[:, [player]] for player in tree.choosers)
    totals = first.plus(second)
    residue = RESIDUE * tree.scale[list(tree.choosers)].min()
    totals.error += residue
    paid = totals[tree.endings]
    least, most = (paid.high - paid.error).max(), (paid.high + paid.error).min()
    if least <= most and (not len(tree.links) or least <= 0 <= most):
        return True
    # The rounding of a huge payoff and its opposite must not hide the differences of other sums.
    totals.error = np.minimum(totals.error, np.abs(totals.high))
    summed = replace(tree, players=("",), payoffs=totals.high, computed=totals)
    values = node_amounts(summed, tree.uniform_policy())
    after = np.flatnonzero(tree.move_into != NONE)
    below, above = values[after], values[tree.parent[after]]
    return bool((np.abs(below.minus(above)) <= below.error + above.error + residue).all())


def _minimax(tree: Tree, is_endless: bool) -> _Solved:
    is_approximate = False

    @lru_cache(maxsize=1)
    def reduced(part: Tree) -> ZeroSumGame:
        return ZeroSumGame.of(SequenceForm(part, tree.choosers))

    def by_program(part: Tree) -> Iterator[Policy]:
        if (policy := minimax(reduced(part))) is not None:
            yield policy
            from stridelab.solvers.path_following import polished

            yield polished(reduced(part).form, policy)

    def solve_part(part: Tree) -> Policy:
        nonlocal is_approximate
        game = reduced(part)
        moves = min(game.size, np.bincount(part.stage_of_set, np.diff(part.first_move)).max())
        payoffs = len(game.entries) / len(part.stages)
        if moves <= MAX_PROGRAM_MOVES and payoffs <= MAX_PROGRAM_PAYOFFS:
            return mended(part, by_program, partial(after_own_mistakes, part))
        is_approximate = True
        return after_own_mistakes(part, game.policy(approximate_plans(game)))

    def solve_stages(stages: Tree) -> Policy:
        if stages.has_perfect_information:
            return subgame_perfect(stages)
        return Subgames(stages).solve(solve_part, batched=True)

    if is_endless:
        policy = _stationary_minimax(tree, solve_stages)
        if tree.has_perfect_information:
            return _Solved(policy, "subgame-perfect", "strategy iteration")
        return _Solved(policy, "minimax", "strategy iteration", UNDOMINATED)
    policy = solve_stages(tree)
    if is_approximate:
        warn("the game is too large to solve exactly. Its exploitability bounds the error")
        return _Solved(policy, "minimax", "regret minimization", APPROXIMATE)
    return _Solved(policy, "minimax", "sequence-form linear program", UNDOMINATED)


def _stationary_minimax(tree: Tree, solve_stages: Callable[[Tree], Policy]) -> Policy:
    """The least exploitable policy found for a game whose stages recur (Shapley, 1953).

    Given a value for every stage, each is a finite game, which `solve_stages` solves. That gives a
    policy, and the policy gives new values. Valuing both players' strategies together is Newton's
    method (Pollatschek and Avi-Itzhak, 1969), which is fast but may cycle. Once it stalls, the
    first player's strategy is valued against a best response instead, which always converges
    (Hoffman and Karp, 1966).
    """
    start = tree.uniform_policy()
    if recurs_undiscounted(tree):
        start = _stationary_minimax(discounted(tree), solve_stages)
    best, smallest = start, deviation_gains(tree, start)
    for is_newton in (True, False):
        policy, stalled = best, 0
        for _ in range(MAX_ROUNDS):
            if not smallest.amounts.any():
                return best
            valued = policy if is_newton else best_response(tree, policy, tree.choosers[1])
            policy = solve_stages(unlinked(tree, stage_amounts(tree, valued)))
            gains = deviation_gains(tree, policy)
            gap = gains.amounts.max()
            if smallest.is_rounding.all() and gap > smallest.amounts.max() / 2:
                return best
            stalled = 0 if gap < smallest.amounts.max() else stalled + 1
            if gap < smallest.amounts.max() or gains.is_rounding.all():
                best, smallest = policy, gains
            if stalled > PATIENCE * (1 if is_newton else 4):
                break
    return best


def _nash(tree: Tree) -> _Solved:
    found = nash.Found([], False)

    def solve_part(part: Tree) -> Policy:
        nonlocal found
        found = _sound_equilibria(part)
        return after_own_mistakes(part, found.policies[0])

    subgames = Subgames(tree)
    policy = subgames.solve(solve_part, batched=False)
    if len(subgames) > 1:
        is_small = not len(tree.links) and len(tree) <= MAX_NODES_TO_LIST
        found = nash.listed_equilibria(tree) if is_small else nash.Found([], False)
    return _Solved(policy, "Nash", "equilibrium search in each subgame", nash.CHOICE, found)


def _sound_equilibria(tree: Tree) -> nash.Found:
    """The equilibria of one stage that do not rest on the threat of a ruinous move."""
    ruinous = ruinous_moves(tree)
    if not ruinous.any():
        return nash.equilibria(tree)
    rest = without(tree, ruinous)
    found = nash.equilibria(rest.tree, tree.choosers)
    even = ~ruinous / tree.total_by_set((~ruinous).astype(float))
    policies = np.tile(even, (len(found.policies), 1))
    policies[:, rest.moves] = found.policies
    # In a table no move is a threat, so none is left out.
    return nash.Found(list(policies), found.is_exhaustive and _is_table(tree))


def _is_table(tree: Tree) -> bool:
    """Whether each player chooses once and unseen, and that ends the game."""
    is_one_choice_each = len(tree.sets) == len(tree.choosers) and not len(tree.links)
    return is_one_choice_each and len(tree.endings) == math.prod(np.diff(tree.first_move).tolist())


def _regrets(tree: Tree, policy: Policy, values: Amounts, is_exact: bool) -> Floats:
    """[move]: what it loses against the policy's own choice, on its path or off it."""
    behind = regrets(tree, policy, values)
    lost = behind - tree.total_by_set(policy * behind)
    is_used = policy > (0 if is_exact else 0.01)
    return np.where(is_used | (lost <= negligible(tree, policy)), 0, lost)


def _payoffs_on_path(tree: Tree, policy: Policy) -> Floats:
    path = without(tree, policy == 0)
    return expected_payoffs(path.tree, policy[path.moves])


def _other_outcomes(tree: Tree, chosen: Policy, policies: list[Policy]) -> list[Policy]:
    outcomes = [reach(tree, chosen)] if policies else []
    others = []
    for policy in policies:
        outcome = reach(tree, policy)
        if all((np.abs(outcome - earlier) > 1e-7 * earlier).any() for earlier in outcomes):
            outcomes.append(outcome)
            others.append(policy)
    return others
