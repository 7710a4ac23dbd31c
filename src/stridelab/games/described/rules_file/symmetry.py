"""Recognises one simultaneous choice by many like players, which needs no tree of every profile."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from stridelab.games.described.rules_file.endings import EndingError, Endings
from stridelab.games.described.rules_file.script import Script
from stridelab.games.described.rules_file.session import RulesError, Session, line_at, started
from stridelab.games.described.steps import Step
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Floats, Indices

MAX_PROFILES_IN_A_TREE = 2_000
PROFILES_TESTED = 60
_CHOICES_IN_A_BATCH = 20_000


def symmetric_game(
    script: Script, given: Mapping[str, Any], session: Session, first_play: Sequence[int]
) -> tuple[SymmetricGame, Step] | None:
    """The game and its choice, if it is of this kind and too large for a tree to be cheap.

    Symmetry is tested on a fixed sample of profiles: shuffling the players must shuffle the
    payoffs alike. Half of them use two options only, to expose a tie that is broken by position.
    """
    steps = [session.steps[number] for number in first_play]
    players = tuple(step.player or "" for step in steps)
    if not _are_simultaneous(steps) or len(steps[0].labels) ** len(steps) <= MAX_PROFILES_IN_A_TREE:
        return None
    rng = np.random.default_rng(0)
    profiles = rng.integers(len(steps[0].labels), size=(PROFILES_TESTED, len(steps)))
    profiles[::2] = np.take_along_axis(profiles, rng.integers(2, size=profiles.shape), axis=1)[::2]
    orders = rng.permuted(np.tile(np.arange(len(steps)), (PROFILES_TESTED, 1)), axis=1)
    both = np.vstack([profiles, np.take_along_axis(profiles, orders, axis=1)])
    plays = session.ask("follow", both.tolist())
    for result, taken in plays:
        if taken != first_play or not isinstance(result, dict) or set(result) - set(players):
            return None
    paid, shuffled = np.split(_table(script, given, players, both, [play[0] for play in plays]), 2)
    expected = np.take_along_axis(paid, orders, axis=1)
    if not np.allclose(expected, shuffled, rtol=0, atol=1e-9 * np.abs(paid).max()):
        return None
    return SymmetricGame(
        players, steps[0].labels, partial(_payoffs, script, given, players)
    ), steps[0]


def _are_simultaneous(steps: Sequence[Step]) -> bool:
    players = [step.player for step in steps]
    return (
        len(set(players)) == len(steps) > 2
        and None not in players
        and len({(step.labels, step.name) for step in steps}) == 1
        and all(step.seen_by == frozenset() for step in steps)
    )


def _payoffs(
    script: Script, given: Mapping[str, Any], players: Sequence[str], profiles: Indices
) -> Floats:
    size = max(1, _CHOICES_IN_A_BATCH // len(players) ** 2)
    with started(script, given) as session:
        session.ask("sample", 1)
        batches = (profiles[first : first + size] for first in range(0, len(profiles), size))
        returned = [
            result for part in batches for result in session.ask("at_profiles", part.tolist())
        ]
    return _table(script, given, players, profiles, returned)


def _table(
    script: Script,
    given: Mapping[str, Any],
    players: Sequence[str],
    profiles: Indices,
    returned: Sequence[Any],
) -> Floats:
    endings = Endings()
    endings.add(returned)
    try:
        return endings.payoffs(players, all_named=False)[1][:, : len(players)]
    except EndingError as error:
        line = line_at(script, given, [profiles[error.ending].tolist()])
        raise RulesError(str(error), line) from None
