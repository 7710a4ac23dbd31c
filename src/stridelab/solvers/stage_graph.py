"""How the stages of a game lead to one another, and what they are worth under fixed play."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from stridelab.errors import InputError, shorten
from stridelab.solvers.fixed_point import fixed_point
from stridelab.solvers.tree import Floats, Mask, Tree, sums

ROUNDING = 1e-12


def recurs(tree: Tree, links: Mask | None = None) -> bool:
    """Whether play can return to a stage, by any of `tree.links` or by those marked."""
    used = np.ones(len(tree.links), dtype=bool) if links is None else links
    if not used.any():
        return False
    graph = _transitions(tree, used.astype(float))
    components, _ = connected_components(graph, connection="strong")
    return bool(components < len(tree.stages) or graph.diagonal().any())


def recurs_undiscounted(tree: Tree) -> bool:
    return recurs(tree, tree.discount[tree.links] >= 1)


def reachable_stages(tree: Tree, links: Mask) -> Mask:
    """[stage]: whether the marked ones of `tree.links` lead to it from the start."""
    reached = np.zeros(len(tree.stages), dtype=bool)
    reached[breadth_first_order(_transitions(tree, links.astype(float)), 0)[0]] = True
    return reached


def stage_values(tree: Tree, reach: Floats) -> Floats:
    """[stage, player]: the solution v of v = r + Pv.

    `reach` is the probability of each node from the root of its stage. r is a stage's expected
    payoff, and P the discounted probability of each next stage. Play that never ends and pays
    nothing is worth nothing.
    """
    count = len(tree.stages)
    rewards = np.column_stack([sums(tree.stage_of, reach * paid, count) for paid in tree.payoffs.T])
    if not len(tree.links):
        return rewards
    transitions = _transitions(tree, (reach * tree.discount)[tree.links])
    endless = _endless(transitions)
    paying = endless & (np.abs(rewards).max(axis=1) > ROUNDING * tree.largest_payoff)
    if paying.any():
        raise InputError(
            f"play can return to the state {shorten(tree.stages[paying.argmax()])} for ever while "
            "payoffs mount up, so they have no total. Give `again` a discount below 1"
        )
    ending = sparse.diags_array((~endless).astype(float))
    return np.column_stack([fixed_point(ending @ transitions, paid) for paid in rewards.T])


def _transitions(tree: Tree, weights: Floats) -> sparse.csr_array:
    links = tree.links[weights > 0]
    places = (tree.stage_of[links], tree.next_stage[links])
    return sparse.csr_array((weights[weights > 0], places), shape=(len(tree.stages),) * 2)


def _endless(transitions: sparse.csr_array) -> Mask:
    """The stages of each class that play, once inside, never leaves and never discounts."""
    count, component = connected_components(transitions, connection="strong")
    edges = transitions.tocoo()
    leaks = np.zeros(count, dtype=bool)
    leaks[component[transitions.sum(axis=1) < 1 - ROUNDING]] = True
    leaks[component[edges.row[component[edges.row] != component[edges.col]]]] = True
    return ~leaks[component]
