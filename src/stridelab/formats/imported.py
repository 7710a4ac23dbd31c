"""A game from another tool: its limits, what its players know, and its rules in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from unicodedata import normalize

import numpy as np

from stridelab.errors import InputError
from stridelab.figures.data import format_number
from stridelab.solvers.amounts import digits_to_show
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.forbidden import allowed
from stridelab.solvers.tree import MAX_PAYOFF, MAX_PLAYERS, NONE, InformationSet, Tree

MAX_NODES = 2_000_000
MAX_DEPTH = 1_000
MAX_NODES_TOLD = 1_000


@dataclass(frozen=True, eq=False)
class ImportedGame:
    title: str
    comment: str
    tree: Tree
    write: Callable[[], str]

    @cached_property
    def text(self) -> str:
        """The Gambit file that a run stores. Reading it gives this game again.

        It is part of a cell's id, so a stored run can be extended only while it stays the same.
        """
        return self.write()

    @cached_property
    def form(self) -> ExtensiveForm:
        unsaid = (
            f"players are not shown a tree of more than {MAX_NODES_TOLD:,} nodes, so they know "
            "only its title and comment. Put the rules into the comment of a Gambit file, or "
            "write a rules file"
        )
        is_told = len(self.tree) <= MAX_NODES_TOLD
        return ExtensiveForm(_rules_in_words(self), self.tree, unsaid="" if is_told else unsaid)


def within_limits(tree: Tree) -> Tree:
    """`tree` without its forbidden moves, unless it is too large to be stored as a Gambit file."""
    if len(tree.players) > MAX_PLAYERS:
        raise InputError(f"{len(tree.players)} players pass the limit of {MAX_PLAYERS}")
    if len(tree.endings) > MAX_NODES:
        raise InputError(f"the game passes the limit of {MAX_NODES:,} profiles. Use fewer actions")
    if (largest := np.abs(tree.payoffs[~np.isinf(tree.payoffs)]).max(initial=0)) > MAX_PAYOFF:
        raise InputError(f"a payoff of {largest:g} is past the limit of {MAX_PAYOFF:g}")
    return allowed(tree).tree


def distinct(labels: Sequence[str], prefix: str = "") -> tuple[str, ...]:
    """Labels on one line each, with a number for any that is empty or repeats another."""
    names: dict[str, None] = {}
    for number, label in enumerate(labels, start=1):
        name = normalize("NFC", " ".join(label.split())) or f"{prefix}{number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)


def with_knowledge(tree: Tree, names: Sequence[str]) -> Tree:
    """`tree`, with what is `seen` at each information set, given the sets' own `names`.

    A player is told the events that lie on the way to all of a set's nodes, and its name where it
    has one or is needed to tell sets apart.
    """
    known, sets = _common_events(tree), list(tree.sets)
    for player in range(len(tree.players)):
        own = np.flatnonzero(tree.player_of_set == player).tolist()
        is_plain = len({known[index] for index in own}) == len(own)
        for index, name in zip(own, distinct([names[index] for index in own]), strict=True):
            seen = known[index]
            is_named = len(own) > 1 and names[index]
            if (is_named or not is_plain) and name != "; ".join(seen):
                seen = (*seen, f"information set: {name}")
            sets[index] = InformationSet(player, sets[index].actions, sets[index].name, seen)
    return replace(tree, sets=sets)


def _common_events(tree: Tree) -> dict[int, tuple[str, ...]]:
    """By information set. The nodes must be numbered depth-first."""
    told = cache(lambda mover, labels: [(f"{mover} {label}",) for label in labels])
    chose = [f"{player} chose" for player in tree.players]
    events = [told(chose[found.player], found.actions) for found in tree.sets]
    events += [told(f"{draw.title}:", draw.outcomes) for draw in tree.draws]
    kinds = np.where(tree.set_at == NONE, len(tree.sets) + tree.draw_at, tree.set_at)
    depths = np.zeros(len(tree), dtype=np.intp)
    for depth, level in enumerate(tree.levels):
        depths[level] = depth
    inner = np.flatnonzero(tree.child_count)
    columns = (depths, kinds[tree.parent], tree.branch, tree.set_at)
    common: dict[int, tuple[str, ...]] = {NONE: ()}
    path: list[tuple[str, ...]] = [()] * len(tree.levels)
    for depth, above, branch, number in zip(*(c[inner].tolist() for c in columns), strict=True):
        history = path[depth] = path[depth - 1] + events[above][branch] if depth else ()
        rest = iter(history)
        for event in common.setdefault(number, history):
            if event not in rest:
                common[number] = _in_common(common[number], history)
                break
    return common


def _in_common(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """The events of `first` that come in the same order in `second`."""
    common, start = [], 0
    for event in first:
        if event in second[start:]:
            start = second.index(event, start) + 1
            common.append(event)
    return tuple(common)


def _rules_in_words(game: ImportedGame) -> str:
    """The title, the comment and, unless it is too long to read, the whole tree."""
    tree = game.tree
    paragraphs = [game.title, game.comment, f"The players are {', '.join(tree.players)}."]
    if len(tree) <= MAX_NODES_TOLD:
        lines = (
            f"{lines}{_branch(tree, node, branch)}{_happens(tree, node)}"
            for node, lines, branch in tree.outline()
        )
        paragraphs += [
            "This is the game tree. A player who moves knows only what stands in brackets there, "
            "and cannot tell apart two places where that is the same.",
            "\n".join(lines),
        ]
    return "\n\n".join(filter(None, paragraphs))


def _branch(tree: Tree, node: int, label: str) -> str:
    if tree.parent[node] == NONE:
        return ""
    if tree.move_into[node] != NONE:
        return f"{label}: "
    return f"{label} (probability {format_number(tree.chance_into[node], 6)}): "


def _happens(tree: Tree, node: int) -> str:
    if tree.set_at[node] != NONE:
        seen = "; ".join(tree.sets[tree.set_at[node]].seen)
        return f"{tree.mover(node)} moves [{seen or 'nothing seen'}]"
    if tree.draw_at[node] != NONE:
        return f"{tree.mover(node)} is drawn"
    paid = zip(tree.players, tree.payoffs[node], strict=True)
    digits = digits_to_show(tree.payoffs[node], tree.scale, 10)
    return ", ".join(f"{player} gets {format_number(amount, digits)}" for player, amount in paid)
