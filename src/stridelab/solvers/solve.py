"""Picks the method that fits a game, and checks its answer by best response."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers import nash
from stridelab.solvers.backward_induction import FIRST_LISTED, subgame_perfect
from stridelab.solvers.best_response import (
    after_own_mistakes,
    best_response,
    exploitability,
    require_perfect_recall,
)
from stridelab.solvers.evaluation import (
    EXACT,
    Concept,
    Equilibrium,
    Profile,
    action_values,
    expected_payoffs,
    node_values,
    reach,
    shortfall,
)
from stridelab.solvers.linear_program import minimax
from stridelab.solvers.minimax import approximate_minimax, stationary_minimax
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.subgames import Subgames
from stridelab.solvers.tree import NONE, Draw, Floats, Policy, Tree

MAX_PROGRAM_MOVES = 60_000
MAX_PROGRAM_NODES = 1_000_000
"""A subgame with more moves or nodes is solved by regret minimization."""
MAX_NODES_TO_LIST = 2_000
"""Equilibria that are not subgame-perfect are listed only in games up to this size."""

UNDOMINATED = "Of a player's minimax strategies, this one does best against random play."


class _Solved(NamedTuple):
    policy: Policy
    concept: Concept
    method: str
    choice: str = FIRST_LISTED
    found: nash.Found = nash.Found([], False)


def solve(tree: Tree) -> Equilibrium:
    require_perfect_recall(tree, tree.choosers)
    solved = _by_kind(tree)
    gap = exploitability(tree, solved.policy)
    values = expected_payoffs(tree, solved.policy)
    is_exact = gap <= EXACT * max(tree.largest_payoff, np.abs(values).max())
    return Equilibrium(
        policy=solved.policy,
        values=values,
        regrets=_regrets(tree, solved.policy, is_exact),
        exploitability=gap,
        concept=solved.concept,
        method=solved.method,
        choice=solved.choice,
        others=_other_outcomes(tree, solved.policy, solved.found.policies),
        lists_all=solved.found.is_exhaustive,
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
    return float(shortfall(earned, equilibrium.values[player], tree.largest_payoff))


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
    pair = tree.payoffs[:, list(tree.choosers)]
    if np.abs(pair.sum(axis=1)).max() <= 1e-12 * tree.largest_payoff:
        return True
    totals = node_values(tree, tree.uniform_policy())[:, list(tree.choosers)].sum(axis=1)
    after = np.flatnonzero(tree.move_into != NONE)
    change = np.abs(totals[after] - totals[tree.parent[after]]).max()
    return bool(change <= 1e-12 * max(tree.largest_payoff, np.abs(totals).max()))


def _minimax(tree: Tree, is_endless: bool) -> _Solved:
    methods = {"sequence-form linear program"}

    def solve_part(part: Tree) -> Policy:
        form = SequenceForm(part, tree.choosers)
        largest = np.bincount(part.stage_of_set, np.diff(part.first_move)).max()
        fits = largest <= MAX_PROGRAM_MOVES and len(part) <= MAX_PROGRAM_NODES * len(part.stages)
        policy = minimax(form) if fits else None
        if policy is None:
            methods.add("regret minimization")
            policy = approximate_minimax(form)
        return after_own_mistakes(part, policy)

    def solve_stages(stages: Tree) -> Policy:
        if stages.has_perfect_information:
            return subgame_perfect(stages)
        return Subgames(stages).solve(solve_part, batched=True)

    if is_endless:
        policy = stationary_minimax(tree, solve_stages)
        if tree.has_perfect_information:
            return _Solved(policy, "subgame-perfect", "strategy iteration")
        return _Solved(policy, "minimax", "strategy iteration", UNDOMINATED)
    policy = solve_stages(tree)
    if "regret minimization" in methods:
        choice = "It is approximate: the exploitability says by how much."
        return _Solved(policy, "minimax", "regret minimization", choice)
    return _Solved(policy, "minimax", "sequence-form linear program", UNDOMINATED)


def _nash(tree: Tree) -> _Solved:
    found = nash.Found([], False)

    def solve_part(part: Tree) -> Policy:
        nonlocal found
        found = nash.equilibria(part)
        return after_own_mistakes(part, found.policies[0])

    subgames = Subgames(tree)
    policy = subgames.solve(solve_part, batched=False)
    if len(subgames) > 1:
        is_small = not len(tree.links) and len(tree) <= MAX_NODES_TO_LIST
        found = nash.listed_equilibria(tree) if is_small else nash.Found([], False)
    return _Solved(policy, "Nash", "equilibrium search in each subgame", nash.CHOICE, found)


def _regrets(tree: Tree, policy: Policy, is_exact: bool) -> Floats:
    """Measured against the policy's own play, which off its path may answer to other beliefs."""
    values = action_values(tree, policy)
    lost = shortfall(values, tree.total_by_set(policy * values), tree.largest_payoff)
    return np.where(policy > (0 if is_exact else 0.01), 0, lost)


def _other_outcomes(tree: Tree, chosen: Policy, policies: list[Policy]) -> tuple[Profile, ...]:
    outcomes = [reach(tree, chosen)]
    others = []
    for policy in policies:
        outcome = reach(tree, policy)
        if all(np.abs(outcome - earlier).max() > 1e-7 for earlier in outcomes):
            outcomes.append(outcome)
            others.append(Profile(policy, expected_payoffs(tree, policy)))
    return tuple(others)
