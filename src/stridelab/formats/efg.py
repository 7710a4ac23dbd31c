"""Gambit's extensive-game format, `.efg`: a prologue, then every node in depth-first order."""

from collections.abc import Iterator
from dataclasses import replace
from operator import add
from typing import NamedTuple, TypeVar

from stridelab.errors import InputError
from stridelab.formats.tokens import (
    MAX_DEPTH,
    MAX_NODES,
    GambitGame,
    Tokens,
    decimal,
    distinct,
    exact_probabilities,
    quoted,
    quoted_list,
)
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.tree import NONE, InformationSet, Tree, TreeBuilder

CHANCE = 0
"""Chance's place among the players, who count from 1."""
ROUNDED_PROBABILITIES = 1e-4
"""How far from 1 a sum may be. Old files write a third as 0.333333."""

KeyT = TypeVar("KeyT")
ValueT = TypeVar("ValueT")


class _Set(NamedTuple):
    name: str
    actions: tuple[str, ...]
    probabilities: tuple[float, ...] = ()


class _Path(NamedTuple):
    """What has happened on the way to a node."""

    paid: tuple[float, ...]
    steps: tuple[str, ...]


def read_efg(tokens: Tokens) -> GambitGame:
    title, players = tokens.prologue("2")
    comment = tokens.comment()
    return GambitGame(title, comment, _Reader(tokens, players).tree())


class _Reader:
    def __init__(self, tokens: Tokens, players: tuple[str, ...]) -> None:
        self._tokens, self._players = tokens, players
        self._builder = TreeBuilder(players)
        self._sets: dict[tuple[int, int], _Set] = {}
        self._outcomes: dict[int, tuple[float, ...]] = {}
        self._known: dict[tuple[int, int], tuple[str, ...]] = {}
        """For each player's set, the steps that lie on the way to every one of its nodes."""

    def tree(self) -> Tree:
        paths = [_Path((0.0,) * len(self._players), ())]
        while paths:
            path = paths.pop()
            if len(self._builder) + len(paths) >= MAX_NODES or len(path.steps) > MAX_DEPTH:
                self._tokens.fail(
                    f"the tree passes the limit of {MAX_NODES:,} nodes or {MAX_DEPTH:,} moves in a "
                    "row. Use a smaller version of the game"
                )
            paths += reversed(self._node(path))
        if self._tokens.next:
            self._tokens.expected("the end of the file, since every action has its node")
        tree = self._builder.build()
        return replace(tree, sets=self._described(tree))

    def _node(self, path: _Path) -> list[_Path]:
        """Read one node, and return the path to each of its children."""
        tokens = self._tokens
        kind = tokens.word(["c", "p", "t"], "a node (c, p or t) for each action listed so far")
        tokens.label("the node's name")
        if kind == "t":
            self._builder.ending(dict(zip(self._players, self._paid(path), strict=True)))
            return []
        player = CHANCE if kind == "c" else tokens.whole_number("a player's number")
        if kind == "p" and not 1 <= player <= len(self._players):
            tokens.fail(f"there is no player {player}; they count from 1 to {len(self._players)}")
        key = (player, tokens.whole_number("an information set's number"))
        found = self._declared(self._sets, key, self._set(player), f"information set {key[1]}")
        if player == CHANCE:
            name = found.name.removesuffix(f" #{key[1]}")
            self._builder.chance(found.actions, found.probabilities, name)
            told = f"{name or 'chance'}:"
        else:
            self._builder.decision(self._players[player - 1], found.actions, key)
            self._known[key] = _in_common(self._known.get(key, path.steps), path.steps)
            told = f"{self._players[player - 1]} chose"
        paid = self._paid(path)
        return [_Path(paid, (*path.steps, f"{told} {action}")) for action in found.actions]

    def _set(self, player: int) -> _Set | None:
        tokens = self._tokens
        if not tokens.at_label:
            return None
        name = " ".join(tokens.label("the set's name").split())

        def action() -> tuple[str, float]:
            label = tokens.label("an action")
            return label, tokens.number("its probability") if player == CHANCE else 0

        listed = tokens.listed(action, "the actions")
        if not listed:
            tokens.fail("a node needs at least one action")
        labels, chances = zip(*listed, strict=True)
        if player != CHANCE:
            return _Set(name, distinct(labels))
        if min(chances) < 0:
            tokens.fail(f"the probability {min(chances):g} is negative")
        if abs((total := sum(chances)) - 1) > ROUNDED_PROBABILITIES:
            tokens.fail(f"the probabilities add up to {total:g}, not 1")
        return _Set(name, distinct(labels), tuple(chance / total for chance in chances))

    def _paid(self, path: _Path) -> tuple[float, ...]:
        """The payoffs so far, with those of the node's own outcome."""
        tokens = self._tokens
        number = tokens.whole_number("an outcome's number")
        if number == 0:
            return path.paid
        written = None
        if tokens.at_label:
            tokens.label("the outcome's name")
            tokens.word(["{"], "{ and the payoffs")
            written = tokens.payoffs(len(self._players))
        paid = self._declared(self._outcomes, number, written, f"outcome {number}")
        return tuple(map(add, path.paid, paid))

    def _declared(
        self, known: dict[KeyT, ValueT], key: KeyT, written: ValueT | None, what: str
    ) -> ValueT:
        """A description may be left out once it has been given, but must not change."""
        if written is None and key not in known:
            self._tokens.fail(f"{what} is used before it is described")
        if written is not None and known.setdefault(key, written) != written:
            self._tokens.fail(f"{what} differs from its earlier description")
        return known[key]

    def _described(self, tree: Tree) -> list[InformationSet]:
        """The sets with what their players know: the steps in common, and which set it is."""
        sets = dict(enumerate(tree.sets))
        keys = list(self._known)
        for player in range(len(self._players)):
            own = [index for index, found in sets.items() if found.player == player]
            names = distinct([self._sets[keys[index]].name for index in own])
            is_plain = len({self._known[keys[index]] for index in own}) == len(own)
            for index, name in zip(own, names, strict=True):
                seen = self._known[keys[index]]
                is_named = len(own) > 1 and self._sets[keys[index]].name
                if (is_named or not is_plain) and name != "; ".join(seen):
                    seen = (*seen, f"information set: {name}")
                sets[index] = sets[index]._replace(seen=seen)
        return list(sets.values())


def _in_common(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """The steps of `first` that come in the same order in `second`."""
    common, start = [], 0
    for step in first:
        if step in second[start:]:
            start = second.index(step, start) + 1
            common.append(step)
    return tuple(common)


def write_efg(game: GambitGame) -> str:
    """The file's text. Stages are written out in full, with their payoffs discounted."""
    tree = game.tree
    if recurs(tree):
        raise InputError("states recur, so the game has no finite tree to write")
    lines = [f"EFG 2 R {quoted(game.title)} {quoted_list(tree.players)}", quoted(game.comment), ""]
    for count, line in enumerate(_node_lines(tree)):
        if count >= MAX_NODES:
            raise InputError(
                f"written out in full, the tree passes the limit of {MAX_NODES:,} nodes. Use "
                "fewer rounds or options"
            )
        lines.append(line)
    return "\n".join([*lines, ""])


def _node_lines(tree: Tree) -> Iterator[str]:
    draws = [
        " ".join(
            f"{quoted(outcome)} {chance}"
            for outcome, chance in zip(
                draw.outcomes, exact_probabilities(draw.probabilities), strict=True
            )
        )
        for draw in tree.draws
    ]
    numbers: list[dict[tuple[int, int], int]] = [{} for _ in tree.players]
    outcomes: dict[tuple[float, ...], int] = {}
    first_named: dict[tuple[int, str], int] = {}

    def set_name(player: int, number: int, name: str) -> str:
        """Gambit refuses two sets of one player, or of chance, that have the same name."""
        name = " ".join(name.split())
        is_free = not name or first_named.setdefault((player, name), number) == number
        return quoted(name if is_free else f"{name} #{number}")

    visits = chance_nodes = 0
    # A node, which visit to its stage this is, the payoffs so far and the discount so far.
    pending = [(0, 0, 0 * tree.payoffs[0], 1.0)]
    while pending:
        node, visit, paid, weight = pending.pop()
        if (index := int(tree.set_at[node])) != NONE:
            found = tree.sets[index]
            own = numbers[found.player]
            number = own.setdefault((visit, index), len(own) + 1)
            name = set_name(found.player + 1, number, "; ".join(found.seen))
            yield f'p "" {found.player + 1} {number} {name} {quoted_list(found.actions)} 0'
        elif (index := int(tree.draw_at[node])) != NONE:
            chance_nodes += 1
            name = set_name(CHANCE, chance_nodes, tree.draws[index].name)
            yield f'c "" {chance_nodes} {name} {{ {draws[index]} }} 0'
        else:
            paid = paid + weight * tree.payoffs[node]
            if (stage := tree.next_stage[node]) != NONE:
                visits += 1
                pending.append((tree.roots[stage], visits, paid, weight * tree.discount[node]))
                continue
            number = outcomes.setdefault(tuple(paid), len(outcomes) + 1)
            yield f't "" {number} "{number}" {{ {", ".join(map(decimal, paid))} }}'
        pending += [(child, visit, paid, weight) for child in tree.children(node)[::-1].tolist()]
