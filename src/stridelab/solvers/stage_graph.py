"""How the stages of a game lead to one another, and what they are worth under fixed play.

SciPy takes longer to import than most games of one stage take to solve, so only others import it.
"""

from typing import Any

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.solvers.amounts import RESIDUE
from stridelab.solvers.fixed_point import fixed_point
from stridelab.solvers.tree import Floats, Indices, Mask, Tree, sums


def recurs(tree: Tree, links: Mask | None = None) -> bool:
    """Whether play can return to a stage, by any of `tree.links` or by those marked."""
    used = np.ones(len(tree.links), dtype=bool) if links is None else links
    if not used.any():
        return False
    graph = _transitions(tree, used.astype(float))
    components, _ = _graphs().connected_components(graph, connection="strong")
    return bool(components < len(tree.stages) or graph.diagonal().any())


def recurs_undiscounted(tree: Tree) -> bool:
    return recurs(tree, tree.discount[tree.links] >= 1)


def reachable_stages(tree: Tree, links: Mask) -> Mask:
    """[stage]: whether the marked ones of `tree.links` lead to it from the start."""
    reached: Mask = np.arange(len(tree.stages)) == 0
    if links.any():
        reached[_graphs().breadth_first_order(_transitions(tree, links.astype(float)), 0)[0]] = True
    return reached


def stages_leading_to(tree: Tree, stages: Indices) -> Mask:
    """[stage]: whether it is one of `stages`, or play can go from it to one."""
    backward = _transitions(tree, np.ones(len(tree.links))).T
    distances = _graphs().dijkstra(backward, indices=np.unique(stages), min_only=True)
    leads: Mask = np.isfinite(distances)
    return leads


class Chain:
    """The stages as a Markov chain, given the probability of each node from its stage's root.

    Play that never ends and pays nothing is worth nothing.
    """

    def __init__(self, tree: Tree, reach: Floats) -> None:
        self._tree, self._reach = tree, reach
        transitions = _transitions(tree, (reach * tree.discount)[tree.links])
        stops = tree.endings[(reach[tree.endings] > 0) & (tree.discount[tree.endings] < 1)]
        self.endless = _endless(transitions, tree.stage_of[stops])
        """[stage]: whether play from there never ends and is never discounted."""
        self._transitions = transitions
        transitions.data[self.endless.repeat(np.diff(transitions.indptr))] = 0
        transitions.eliminate_zeros()

    def rewards(self) -> Floats:
        """[stage, player]: the expected payoff within the stage."""
        tree = self._tree
        rewards, sizes = self._expected(tree.payoffs), self._expected(np.abs(tree.payoffs))
        paying = self.endless & (np.abs(rewards) > RESIDUE * (sizes + tree.scale)).any(axis=1)
        if paying.any():
            state = shorten(tree.stages[int(paying.argmax())])
            raise InputError(
                f"play can return to the state {state} for ever while payoffs mount up, so they "
                "have no total. Give `again` a discount below 1"
            )
        return rewards

    def totals(self, rewards: Floats) -> Floats:
        """[stage, player]: the solution v of v = rewards + Pv, where P includes the discounts."""
        return np.column_stack(
            [fixed_point(self._transitions, paid) if paid.any() else paid for paid in rewards.T]
        )

    def _expected(self, amounts: Floats) -> Floats:
        stage_of, count = self._tree.stage_of, len(self._tree.stages)
        return np.column_stack([sums(stage_of, self._reach * own, count) for own in amounts.T])


def _graphs() -> Any:
    from scipy.sparse import csgraph

    return csgraph


def _transitions(tree: Tree, weights: Floats) -> Any:
    from scipy.sparse import csr_array

    links = tree.links[weights > 0]
    places = (tree.stage_of[links], tree.next_stage[links])
    return csr_array((weights[weights > 0], places), shape=(len(tree.stages),) * 2)


def _endless(transitions: Any, can_stop: Indices) -> Mask:
    """The stages of each class that play, once inside, never leaves and never discounts."""
    count, component = _graphs().connected_components(transitions, connection="strong")
    edges = transitions.tocoo()
    leaks = np.zeros(count, dtype=bool)
    leaks[component[can_stop]] = True
    leaks[component[edges.row[component[edges.row] != component[edges.col]]]] = True
    endless: Mask = ~leaks[component]
    return endless
