"""What a fixed policy is worth, to each player and move by move, and what a solver returns."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.amounts import NEGLIGIBLE, RESIDUE, ROUNDING, SOLVED, Amounts
from stridelab.solvers.stage_graph import Chain, reachable_stages
from stridelab.solvers.tree import NONE, Floats, Indices, Mask, Policy, Tree, pieces, sums

Concept: TypeAlias = Literal["optimal", "subgame-perfect", "minimax", "Nash"]

MAX_REFINEMENTS = 40
STAGES_OF_ERROR = 10
"""The errors of later stages are mostly common to the options of a choice. This many count."""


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


def precision_of(probabilities: Floats) -> float:
    """The relative error to allow in those of a policy: a mix comes from a numerical solver."""
    return SOLVED if ((probabilities > 0) & (probabilities < 1)).any() else ROUNDING


def stage_amounts(tree: Tree, policy: Policy) -> Amounts:
    """[stage, player]: the expected, discounted payoff from the start of the stage.

    Where stages lead to one another, the solution of their equations is corrected by what it
    leaves over, which recovers the digits that a discount near 1 or a huge payoff costs.
    """
    if not len(tree.links):
        return averaged(tree, policy, tree.amounts.copy())[tree.roots]
    chain = Chain(tree, reach(tree, policy))
    by_stage = Amounts.exact(chain.totals(chain.rewards()))
    for _ in range(MAX_REFINEMENTS):
        if not np.isfinite(by_stage.high).all():
            break
        once_more = averaged(tree, policy, ending_amounts(tree, by_stage), ROUNDING)[tree.roots]
        left_over = np.where(chain.endless[:, None], 0, once_more.minus(by_stage))
        error = once_more.error + ROUNDING**2 * np.abs(by_stage.high)
        if (np.abs(left_over) <= error + RESIDUE * tree.scale).all():
            by_stage.error = STAGES_OF_ERROR * (error + np.abs(left_over))
            return by_stage
        by_stage = by_stage.plus(Amounts.exact(chain.totals(left_over)))
    raise InputError(
        "play goes on for so long that its total payoff cannot be computed. Use a discount, or a "
        "chance of going on, that is further from 1"
    )


def expected_payoffs(tree: Tree, policy: Policy) -> Floats:
    """[player]: the expected, discounted payoff of the whole game."""
    payoffs: Floats = stage_amounts(tree, policy).high[0]
    return payoffs


def ending_amounts(tree: Tree, by_stage: Amounts | None, players: slice = slice(None)) -> Amounts:
    """[node, player]: each ending's payoff, plus the discounted value of the stage it leads to."""
    paid = tree.amounts[:, players].copy()
    if by_stage is not None:
        by_stage = by_stage[:, players].copy()
        for links in pieces(tree.links):
            later = by_stage[tree.next_stage[links]].times(tree.discount[links, None])
            paid[links] = paid[links].plus(later)
    return paid


def unlinked(tree: Tree, by_stage: Amounts | None = None) -> Tree:
    """The stages as separate games, in which an ending also pays any value of what follows."""
    paid = ending_amounts(tree, by_stage)
    return replace(
        tree,
        payoffs=paid.high,
        computed=paid,
        next_stage=np.full(len(tree), NONE),
        discount=np.zeros(len(tree)),
    )


def averaged(
    tree: Tree, policy: Policy, values: Amounts, precision: float | None = None
) -> Amounts:
    """`values` of the endings, with every other node's expectation of them filled in."""
    into, precision = probability_into(tree, policy), precision or precision_of(policy)
    for level in reversed(tree.levels[:-1]):
        for inner in pieces(level[tree.child_count[level] > 0]):
            children = tree.children_of_all(inner)
            eldest = np.flatnonzero(tree.branch[children] == 0)
            values[inner] = values[children].mean(into[children, None], eldest, precision)
    return values


def node_amounts(tree: Tree, policy: Policy, by_stage: Amounts | None = None) -> Amounts:
    """[node, player]: the expected payoff from there on, discounted to the node's own stage.

    `by_stage` is the policy's `stage_amounts`, if they are at hand.
    """
    if not len(tree.links):
        return averaged(tree, policy, tree.amounts.copy())
    return averaged(tree, policy, ending_amounts(tree, by_stage or stage_amounts(tree, policy)))


def node_values(tree: Tree, policy: Policy) -> Floats:
    """`node_amounts` as plain numbers."""
    return node_amounts(tree, policy).high


def beliefs(tree: Tree, policy: Policy) -> Floats:
    """[node]: its probability within its information set, by Bayes' rule.

    Where the policy never reaches a set, these are the limits as every unplayed move gets the
    same small probability: all weight goes to the nodes that need the fewest such trembles.
    """
    if len(tree.decisions) == len(tree.sets):
        return np.where(tree.set_at != NONE, 1.0, 0.0)
    into = probability_into(tree, policy)
    impossible_draw = (tree.move_into == NONE) * len(tree.levels)
    trembles = np.where(into > 0, 0, 1 + impossible_draw)
    log_reach = np.log(np.where(into > 0, into, 1))
    for level in tree.levels[1:]:
        inner = level[tree.child_count[level] > 0]
        above = tree.parent[inner]
        trembles[inner] += trembles[above]
        log_reach[inner] += log_reach[above]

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


class Comparison(NamedTuple):
    """[move of some `Options`]: how each stands to the best at its information set."""

    loss: Floats
    is_tied: Mask
    """Whether the loss is within the rounding error of the payoffs that the two can lead to."""


class Options:
    """The moves of some information sets, given as all the nodes that follow them."""

    def __init__(self, tree: Tree, nodes: Indices) -> None:
        self._tree = tree
        self.nodes = nodes[np.argsort(tree.move_into[nodes], kind="stable")]
        self.parents = tree.parent[self.nodes]
        into = tree.move_into[self.nodes]
        self.players = tree.player_of_move[into]
        is_new = np.concatenate([[True], into[1:] != into[:-1]])[: len(into)]
        self.move_starts = is_new.nonzero()[0]
        """Where the nodes of each move begin."""
        self.moves = into[self.move_starts]
        is_first = tree.branch[self.nodes[self.move_starts]] == 0
        self.set_starts = is_first.nonzero()[0]
        """Where the moves of each set begin."""
        self.set_of_move = is_first.cumsum() - 1
        self._set_of_node = self.set_of_move[is_new.cumsum() - 1]
        self._residue = RESIDUE * tree.scale[self.players[self.move_starts]]

    @classmethod
    def of(cls, tree: Tree) -> Self:
        """The options of all sets."""
        return cls(tree, np.flatnonzero(tree.move_into != NONE))

    def compare(self, believed: Floats, values: Amounts, precision: float) -> Comparison:
        """Options are compared node by node, so what they have in common cancels exactly."""
        weights, own = believed[self.parents], values.cells(self.nodes, self.players)
        rough = np.add.reduceat(weights * own.high, self.move_starts)
        leading = self.first(rough == self.highest(rough)) - self.set_starts
        rivals = self._tree.child(self.parents, leading[self._set_of_node])
        rival = values.cells(rivals, self.players)
        ahead = own.minus(rival)
        doubt = (own.error + rival.error + precision * np.abs(ahead)) * (ahead != 0)
        lead = np.add.reduceat(weights * ahead, self.move_starts)
        return self.ranked(rough, lead, np.add.reduceat(weights * doubt, self.move_starts))

    def ranked(self, worth: Floats, lead: Floats, error: Floats) -> Comparison:
        """Rank moves by their `lead` over one move of their set, which is off by up to `error`."""
        residue = np.minimum(self._residue, RESIDUE * np.abs(worth))
        is_tied = lead + error + residue >= self.highest(lead - error)
        return Comparison(self.highest(lead) - lead, is_tied)

    def highest(self, by_move: Floats) -> Floats:
        """[move]: the highest at its set."""
        highest: Floats = np.maximum.reduceat(by_move, self.set_starts)[self.set_of_move]
        return highest

    def first(self, marked: Mask) -> Indices:
        """[set]: the place of its first marked move."""
        places = np.where(marked, np.arange(len(marked)), len(marked))
        return np.minimum.reduceat(places, self.set_starts)


def compared(
    tree: Tree, sets: Indices, believed: Floats, values: Amounts, precision: float
) -> Comparison:
    """`Options.compare` for the moves of `sets`, a few at a time to spare memory."""
    parts = [Comparison(np.zeros(0), np.zeros(0, dtype=bool))]
    for some in pieces(sets):
        nodes = tree.children_of_all(tree.nodes_of_sets.members(some))
        parts.append(Options(tree, nodes).compare(believed, values, precision))
    return Comparison(*map(np.concatenate, zip(*parts, strict=True)))


def regrets(tree: Tree, policy: Policy, values: Amounts | None = None) -> Floats:
    """[move]: how far its action value falls short of the best at its information set.

    `values` are the policy's `node_amounts`, if they are at hand.
    """
    believed, values = beliefs(tree, policy), values or node_amounts(tree, policy)
    loss, is_tied = compared(
        tree, np.arange(len(tree.sets)), believed, values, precision_of(policy)
    )
    return np.where(is_tied | (loss <= negligible(tree, policy)), 0, loss)


def negligible(tree: Tree, policy: Policy) -> Floats:
    """[move]: a loss that the rounding of the policy's mixes explains. A pure policy has none."""
    return NEGLIGIBLE * tree.scale[tree.player_of_move] * (precision_of(policy) == SOLVED)


def shortfall(values: Floats, benchmark: Floats | float, scale: Floats | float) -> Floats:
    """How far `values` lie below `benchmark`: zero where they are above it or tied.

    `scale` is the player's, as in `Tree.scale`.
    """
    lost = benchmark - values
    return np.where(lost > 2 * np.spacing(np.abs(benchmark)) + NEGLIGIBLE * scale, lost, 0.0)


def reached_sets(tree: Tree, policy: Policy) -> Mask:
    """[set]: whether play from the start of the game can come to it."""
    nodes = tree.decisions[is_reached(tree, policy)[tree.decisions]]
    return np.bincount(tree.set_at[nodes], minlength=len(tree.sets)) > 0


def is_reached(tree: Tree, policy: Policy) -> Mask:
    """[node]: whether play from the start of the game can come to it."""
    in_stage = reach(tree, policy) > 0
    return in_stage & reachable_stages(tree, in_stage[tree.links])[tree.stage_of]
