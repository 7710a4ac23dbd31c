"""A game tree drawn in text, a line for each node."""

from collections.abc import Iterator

from stridelab.solvers.tree import NONE, Tree


def outline(tree: Tree) -> Iterator[tuple[int, str, str]]:
    """Each node of the first stage, with the lines that lead to it and the name of its branch."""
    pending = [(0, "", "", "")]
    while pending:
        node, lines, lines_below, branch = pending.pop()
        yield node, lines, branch
        children = tree.children(node).tolist()
        for child, label in reversed(list(zip(children, branches(tree, node), strict=True))):
            fork, below = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
            pending.append((child, lines_below + fork, lines_below + below, label))


def mover(tree: Tree, node: int) -> str:
    """Who moves at a node, or nothing at an ending."""
    if tree.set_at[node] != NONE:
        return tree.players[int(tree.player_of_set[tree.set_at[node]])]
    return "" if tree.draw_at[node] == NONE else tree.draws[tree.draw_at[node]].name or "chance"


def branches(tree: Tree, node: int) -> tuple[str, ...]:
    found, draw = int(tree.set_at[node]), int(tree.draw_at[node])
    if found != NONE:
        return tree.sets[found].actions
    return () if draw == NONE else tree.draws[draw].outcomes
