"""Gambit's strategic-game format, `.nfg`, with a list of payoffs or a list of outcomes.

Either list has an entry for each profile, with the first player's strategy changing fastest.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from stridelab.formats.tokens import (
    MAX_NODES,
    GambitGame,
    Tokens,
    decimal,
    distinct,
    quoted,
    quoted_list,
)
from stridelab.solvers.tree import NONE, Floats, InformationSet, Tree


def read_nfg(tokens: Tokens) -> GambitGame:
    title, players = tokens.prologue("1")
    strategies = _strategies(tokens, len(players))
    comment = tokens.comment()
    shape = [len(own) for own in strategies]
    profiles = prod(shape)
    if tokens.next == "{":
        listed = _by_outcome(tokens, len(players), profiles)
    else:
        what = f"{profiles * len(players):,} payoffs, one for each player in each profile"
        listed = np.array([tokens.number(what) for _ in range(profiles * len(players))])
    if tokens.next:
        tokens.expected(f"the end of the file after {profiles:,} profiles")
    payoffs = listed.reshape(*reversed(shape), len(players)).T
    return GambitGame(title, comment, _simultaneous(players, strategies, payoffs))


def write_nfg(
    title: str, players: Sequence[str], strategies: Sequence[Sequence[str]], payoffs: Floats
) -> str:
    """`payoffs` is [player, first player's strategy, second player's strategy, ...]."""
    profiles = (" ".join(map(decimal, paid)) for paid in payoffs.T.reshape(-1, len(players)))
    prologue = f"NFG 1 R {quoted(title)} {quoted_list(players)}"
    return "\n".join([prologue, f"{{ {' '.join(map(quoted_list, strategies))} }}", *profiles, ""])


def _strategies(tokens: Tokens, players: int) -> list[tuple[str, ...]]:
    profiles = 1

    def of_one_player() -> tuple[str, ...]:
        nonlocal profiles
        labels = []
        if tokens.next == "{":
            labels = tokens.listed(lambda: tokens.label("a strategy"), "the strategies")
            count = len(labels)
        else:
            count = tokens.whole_number("a number of strategies, or { and their names")
        profiles *= count
        if not count:
            tokens.fail("each player needs at least one strategy")
        if profiles > MAX_NODES:
            tokens.fail(
                f"the game passes the limit of {MAX_NODES:,} profiles. Use fewer strategies"
            )
        return distinct(labels or [""] * count)

    strategies = tokens.listed(of_one_player, "each player's strategies")
    if len(strategies) != players:
        tokens.fail(f"there are {players} players, but strategies for {len(strategies)}")
    return strategies


def _by_outcome(tokens: Tokens, players: int, profiles: int) -> Floats:
    def outcome() -> tuple[float, ...]:
        tokens.word(["{"], "{ and an outcome")
        tokens.label("the outcome's name")
        return tokens.payoffs(players)

    outcomes = [(0.0,) * players, *tokens.listed(outcome, "the outcomes")]
    chosen = []
    for _ in range(profiles):
        chosen.append(tokens.whole_number(f"{profiles:,} outcome numbers, one for each profile"))
        if chosen[-1] >= len(outcomes):
            tokens.fail(f"there is no outcome {chosen[-1]}; {len(outcomes) - 1} are listed")
    return np.array(outcomes)[chosen]


def _simultaneous(
    players: tuple[str, ...], strategies: Sequence[tuple[str, ...]], payoffs: Floats
) -> Tree:
    """The players move in turn, unseen. The nodes are numbered level by level."""
    branches = [len(own) for own in strategies]
    widths = np.cumprod([1, *branches])
    inner, size = widths[:-1].sum(), widths.sum()
    parent = np.arange(inner).repeat(np.repeat(branches, widths[:-1]))
    return Tree(
        players=players,
        sets=[InformationSet(player, own) for player, own in enumerate(strategies)],
        draws=(),
        stages=("",),
        parent=np.append(NONE, parent),
        set_at=np.repeat([*range(len(players)), NONE], widths),
        draw_at=np.full(size, NONE),
        payoffs=np.vstack([np.zeros((inner, len(players))), payoffs.reshape(len(players), -1).T]),
        next_stage=np.full(size, NONE),
        discount=np.zeros(size),
    )
