"""Reads either of Gambit's formats, and tells a player the rules of the game."""

import re
from functools import lru_cache

from stridelab.figures.data import format_number
from stridelab.formats.efg import read_efg
from stridelab.formats.nfg import read_nfg
from stridelab.formats.tokens import GambitGame, Tokens
from stridelab.solvers.tree import NONE, Tree

MAX_NODES_TOLD = 1_000


def is_gambit(text: str) -> bool:
    return bool(re.match(r"\s*[EN]FG\s+\d", text, re.IGNORECASE))


@lru_cache(maxsize=4)
def parse(text: str) -> GambitGame:
    tokens = Tokens(text)
    kind = tokens.word(["efg", "nfg"], "EFG or NFG, with which a Gambit file starts")
    return read_efg(tokens) if kind == "efg" else read_nfg(tokens)


def rules_in_words(game: GambitGame) -> str:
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
    return ", ".join(f"{player} gets {format_number(amount, 10)}" for player, amount in paid)
