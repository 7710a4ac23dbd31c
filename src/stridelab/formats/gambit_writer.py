"""Writes games as Gambit files, for export and for a run to store."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from stridelab.errors import InputError
from stridelab.formats.gambit import CHANCE, reversed_profiles
from stridelab.formats.imported import MAX_NODES
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.tree import NONE, Draw, Floats, Tree


def write_nfg(players: Sequence[str], strategies: Sequence[Sequence[str]], payoffs: Floats) -> str:
    """`payoffs` is [profile, player], with the last player's strategy changing fastest."""
    listed = reversed_profiles(payoffs, [len(own) for own in strategies])
    profiles = (" ".join(map(_decimal, paid)) for paid in listed)
    prologue = f'NFG 1 R "" {_quoted_list(players)}'
    return "\n".join([prologue, f"{{ {' '.join(map(_quoted_list, strategies))} }}", *profiles, ""])


def write_efg(tree: Tree, title: str, comment: str) -> str:
    """The file's text. Stages are written out in full, with their payoffs discounted."""
    if recurs(tree):
        raise InputError("states recur, so the game has no finite tree to write")
    lines = [f"EFG 2 R {_quoted(title)} {_quoted_list(tree.players)}", _quoted(comment), ""]
    for count, line in enumerate(_node_lines(tree)):
        if count >= MAX_NODES:
            raise InputError(
                f"written out in full, the tree passes the limit of {MAX_NODES:,} nodes. Use "
                "fewer rounds or options"
            )
        lines.append(line)
    return "\n".join([*lines, ""])


class SetNames:
    """Numbers and names information sets. Gambit refuses two of one player that share a name."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._taken: set[tuple[int, str]] = set()

    def new(self, player: int, name: str) -> tuple[int, str]:
        self._counts[player] += 1
        number, name = self._counts[player], " ".join(name.split())
        is_taken = name and (player, name) in self._taken
        self._taken.add((player, name))
        return number, f"{name} #{number}" if is_taken else name


def _node_lines(tree: Tree) -> Iterator[str]:
    draws, names = [_outcomes(draw) for draw in tree.draws], SetNames()
    # A line is made once, and serves every node of its information set or with its payoffs.
    decisions: dict[tuple[int, int], str] = {}
    endings: dict[tuple[float, ...], str] = {}
    visits = 0
    # A node, which visit to its stage this is, the payoffs so far and the discount so far.
    pending = [(0, 0, 0 * tree.payoffs[0], 1.0)]
    while pending:
        node, visit, paid, weight = pending.pop()
        if (index := int(tree.set_at[node])) != NONE:
            if (visit, index) not in decisions:
                player, actions, _, seen = tree.sets[index]
                number, name = names.new(player + 1, "; ".join(seen))
                line = f'p "" {player + 1} {number} {_quoted(name)} {_quoted_list(actions)} 0'
                decisions[visit, index] = line
            yield decisions[visit, index]
        elif (index := int(tree.draw_at[node])) != NONE:
            number, name = names.new(CHANCE, tree.draws[index].name)
            yield f'c "" {number} {_quoted(name)} {{ {draws[index]} }} 0'
        else:
            paid = paid + weight * tree.payoffs[node]
            if (stage := tree.next_stage[node]) != NONE:
                visits += 1
                pending.append((tree.roots[stage], visits, paid, weight * tree.discount[node]))
                continue
            if (amounts := tuple(paid.tolist())) not in endings:
                number, written = len(endings) + 1, ", ".join(map(_decimal, amounts))
                endings[amounts] = f't "" {number} "{number}" {{ {written} }}'
            yield endings[amounts]
        pending += [(child, visit, paid, weight) for child in tree.children(node)[::-1].tolist()]


def _outcomes(draw: Draw) -> str:
    chances = zip(draw.outcomes, exact_probabilities(draw.probabilities), strict=True)
    return " ".join(f"{_quoted(outcome)} {chance}" for outcome, chance in chances)


def _quoted(label: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", label) + '"'


def _quoted_list(labels: Sequence[str]) -> str:
    return f"{{ {' '.join(map(_quoted, labels))} }}"


def _decimal(number: float) -> str:
    """The shortest digits that give the number back, with no exponent."""
    return np.format_float_positional(number + 0.0, trim="-")


def exact_probabilities(probabilities: Sequence[float]) -> list[Fraction]:
    """Fractions that add up to exactly 1, as Gambit demands."""
    fractions = [Fraction(_decimal(p)) for p in probabilities]
    for index, written in enumerate(fractions):
        if abs((simple := written.limit_denominator(10**6)) - written) < 1e-15 * written:
            fractions[index] = simple
    fractions[fractions.index(max(fractions))] += 1 - sum(fractions)
    return fractions
