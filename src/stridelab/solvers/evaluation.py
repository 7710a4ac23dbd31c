"""What a fixed policy is worth, to each player and move by move, and what a solver returns."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from stridelab.solvers.stage_graph import reachable_stages, stage_values
from stridelab.solvers.tree import NONE, Floats, Mask, Policy, Tree, sums

TIE = 1e-9
"""Action values closer than this share of their size count as equal in a regret."""
Concept: TypeAlias = Literal["optimal", "subgame-perfect", "minimax", "Nash"]

EXACT = 1e-10
"""An exploitability below this share of the payoffs at stake is rounding error."""


class Profile(NamedTuple):
    """A policy for all players, and what each of them expects from it."""

    policy: Policy
    values: Floats


@dataclass(frozen=True, eq=False)
class Equilibrium:
    policy: Policy
    values: Floats
    """[player]: the expected, discounted payoff from the start."""
    regrets: Floats
    """[move]: the payoff lost against `policy`'s own play there, undiscounted within its stage."""
    exploitability: float
    """The most that one player could gain by changing their whole strategy alone."""
    concept: Concept
    method: str
    choice: str
    """How this solution was picked where there are several, as a sentence."""
    others: tuple[Profile, ...] = ()
    """Further equilibria, each with a different path of play."""
    lists_all: bool = False
    """Whether the search was exhaustive, so that any equilibrium mixes those listed."""
    certainty_equivalents: Floats | None = None
    """[move]: what it is worth to a player who is not neutral to risk, within its stage."""


def probability_into(tree: Tree, policy: Policy) -> Floats:
    """[node]: its probability, given its parent."""
    into: Floats = tree.chance_into * np.append(policy, 1.0)[tree.move_into]
    return into


def reach(tree: Tree, policy: Policy) -> Floats:
    """[node]: its probability, given the root of its stage."""
    reached = probability_into(tree, policy)
    for level in tree.levels[1:]:
        reached[level] *= reached[tree.parent[level]]
    return reached


def values_by_stage(tree: Tree, policy: Policy) -> Floats:
    """[stage, player]: the expected, discounted payoff from the start of the stage."""
    return stage_values(tree, reach(tree, policy))


def expected_payoffs(tree: Tree, policy: Policy) -> Floats:
    """[player]: the expected, discounted payoff of the whole game."""
    payoffs: Floats = values_by_stage(tree, policy)[0]
    return payoffs


def ending_values(tree: Tree, by_stage: Floats) -> Floats:
    """[node, player]: each ending's payoff, plus the discounted value of the stage it leads to."""
    values = tree.payoffs.copy()
    values[tree.links] += tree.discount[tree.links, None] * by_stage[tree.next_stage[tree.links]]
    return values


def unlinked(tree: Tree, by_stage: Floats) -> Tree:
    """The stages as separate games, in which an ending also pays the value of what follows."""
    return replace(
        tree,
        payoffs=ending_values(tree, by_stage),
        next_stage=np.full(len(tree), NONE),
        discount=np.zeros(len(tree)),
    )


def node_values(tree: Tree, policy: Policy) -> Floats:
    """[node, player]: the expected payoff from there on, discounted to the node's own stage."""
    if len(tree.links):
        values = ending_values(tree, values_by_stage(tree, policy))
    else:
        values = tree.payoffs.copy()
    into = probability_into(tree, policy)
    for level in reversed(tree.levels[1:]):
        eldest = np.flatnonzero(tree.branch[level] == 0)
        weighted = into[level, None] * values[level]
        values[tree.parent[level[eldest]]] = np.add.reduceat(weighted, eldest)
    return values


def beliefs(tree: Tree, policy: Policy) -> Floats:
    """[node]: its probability within its information set, by Bayes' rule.

    Where the policy never reaches a set, these are the limits as every unplayed move gets the
    same small probability: all weight goes to the nodes that need the fewest such trembles.
    """
    into = probability_into(tree, policy)
    impossible_draw = (tree.move_into == NONE) * len(tree.levels)
    trembles = np.where(into > 0, 0, 1 + impossible_draw)
    log_reach = np.log(np.where(into > 0, into, 1))
    for level in tree.levels[1:]:
        trembles[level] += trembles[tree.parent[level]]
        log_reach[level] += log_reach[tree.parent[level]]

    nodes, sets = tree.decisions, tree.set_at[tree.decisions]
    fewest = np.full(len(tree.sets), np.iinfo(np.intp).max)
    np.minimum.at(fewest, sets, trembles[nodes])
    log_weights = np.where(trembles[nodes] == fewest[sets], log_reach[nodes], -np.inf)
    likeliest = np.full(len(tree.sets), -np.inf)
    np.maximum.at(likeliest, sets, log_weights)
    weights = np.exp(log_weights - likeliest[sets])
    believed = np.zeros(len(tree))
    believed[nodes] = weights / sums(sets, weights, len(tree.sets))[sets]
    return believed


def action_values(tree: Tree, policy: Policy) -> Floats:
    """[move]: what its player expects from it under their `beliefs`, if `policy` follows."""
    after = np.flatnonzero(tree.move_into != NONE)
    moves = tree.move_into[after]
    values = node_values(tree, policy)[after, tree.player_of_move[moves]]
    return sums(moves, beliefs(tree, policy)[tree.parent[after]] * values, len(policy))


def regrets(tree: Tree, policy: Policy) -> Floats:
    """[move]: how far its action value falls short of the best at its information set."""
    values = action_values(tree, policy)
    best = np.maximum.reduceat(values, tree.first_move[:-1])[tree.set_of_move]
    return shortfall(values, best, tree.largest_payoff)


def shortfall(values: Floats, benchmark: Floats | float, largest_payoff: float) -> Floats:
    """How far `values` lie below `benchmark`: zero where they are above it or tied."""
    lost = benchmark - values
    return np.where(lost > TIE * (np.abs(benchmark) + 1e-3 * largest_payoff), lost, 0.0)


def reached_sets(tree: Tree, policy: Policy) -> Mask:
    """[set]: whether play from the start of the game can come to it."""
    nodes = tree.decisions[is_reached(tree, policy)[tree.decisions]]
    return np.isin(np.arange(len(tree.sets)), tree.set_at[nodes])


def is_reached(tree: Tree, policy: Policy) -> Mask:
    """[node]: whether play from the start of the game can come to it."""
    in_stage = reach(tree, policy) > 0
    return in_stage & reachable_stages(tree, in_stage[tree.links])[tree.stage_of]
