"""Recognises one simultaneous choice by many like players, which needs no tree of every profile.

Draws may follow the choices, as when a coin settles a tie. A profile then pays its expectation.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from stridelab.rules_files.endings import EndingError, Endings
from stridelab.rules_files.script import Script
from stridelab.rules_files.session import RulesError, Session, line_at, started
from stridelab.solvers.extensive_form import Step
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Floats, Indices

MAX_PROFILES_IN_A_TREE = 2_000
MAX_ENDINGS_OF_A_PROFILE = 200
PROFILES_TESTED = 60
_CHOICES_IN_A_BATCH = 20_000


class _AsymmetryError(RulesError):
    """Some play does not fit the pattern."""


def symmetric_game(
    script: Script, given: Mapping[str, Any], session: Session, first_play: Sequence[int]
) -> tuple[SymmetricGame, Step] | None:
    """The game and its choice, if it is of this kind and too large for a tree to be cheap.

    Symmetry is tested on a fixed sample of profiles: shuffling the players must shuffle the
    payoffs alike. Half of them use two options only, to expose a tie that is broken by position.
    """
    steps = list(takewhile(lambda step: step.player, (session.steps[n] for n in first_play)))
    if not _are_simultaneous(steps) or len(steps[0].labels) ** len(steps) <= MAX_PROFILES_IN_A_TREE:
        return None
    rng = np.random.default_rng(0)
    profiles = rng.integers(len(steps[0].labels), size=(PROFILES_TESTED, len(steps)))
    profiles[::2] = np.take_along_axis(profiles, rng.integers(2, size=profiles.shape), axis=1)[::2]
    orders = rng.permuted(np.tile(np.arange(len(steps)), (PROFILES_TESTED, 1)), axis=1)
    both = np.vstack([profiles, np.take_along_axis(profiles, orders, axis=1)])
    payoffs = _Payoffs(script, given, tuple(step.player or "" for step in steps))
    choices = list(first_play[: len(steps)])
    if any(taken[: len(steps)] != choices for _, taken in _follow(session, both.tolist(), 0)):
        return None
    try:
        paid, shuffled = np.split(payoffs(both), 2)
    except _AsymmetryError:
        return None
    expected = np.take_along_axis(paid, orders, axis=1)
    if not np.allclose(expected, shuffled, rtol=0, atol=1e-9 * np.abs(paid).max()):
        return None
    # A name such as "ann's bid" would be wrong for the others.
    name = steps[0].name if len({step.name for step in steps}) == 1 else ""
    return SymmetricGame(payoffs.players, steps[0].labels, payoffs), steps[0]._replace(name=name)


def _are_simultaneous(steps: Sequence[Step]) -> bool:
    players = [step.player or "" for step in steps]
    return (
        len(set(players)) == len(steps) > 2
        and len({step.labels for step in steps}) == 1
        and not any(any(map(step.is_seen_by, players[i + 1 :])) for i, step in enumerate(steps))
    )


@dataclass(frozen=True)
class _Payoffs:
    script: Script
    given: Mapping[str, Any]
    players: tuple[str, ...]

    def __call__(self, profiles: Indices) -> Floats:
        """[profile, player]: the expected payoff."""
        with started(self.script, self.given) as session:
            session.ask("sample", 1)
            found = self._endings(session, profiles)
            owners, routes, probabilities, returned = zip(*found, strict=True)
        endings = Endings()
        endings.add(returned)
        try:
            _, paid = endings.payoffs(self.players, all_named=False)
        except EndingError as error:
            line = line_at(self.script, self.given, [routes[error.ending]])
            raise RulesError(str(error), line) from None
        expected = np.zeros((len(profiles), len(self.players)))
        np.add.at(expected, list(owners), np.array(probabilities)[:, None] * paid)
        return expected

    def _endings(
        self, session: Session, profiles: Indices
    ) -> Iterator[tuple[int, list[int], float, Any]]:
        """For each ending: its profile's number, its branches, its probability and its result."""
        choices, players = len(self.players), set(self.players)
        waiting = list(enumerate(profiles.tolist()))
        counts = [1] * len(profiles)
        while waiting:
            current, waiting = waiting, []
            plays = _follow(session, [route for _, route in current], choices)
            for (profile, route), (result, taken) in zip(current, plays, strict=True):
                draws = [session.steps[number] for number in taken]
                whole = route + [0] * (choices + len(draws) - len(route))
                for depth in range(len(route), len(whole)):
                    others = range(1, len(draws[depth - choices].labels))
                    waiting += [(profile, [*whole[:depth], branch]) for branch in others]
                    counts[profile] += len(others)
                ends = isinstance(result, dict) and result.keys() <= players
                is_small = counts[profile] <= MAX_ENDINGS_OF_A_PROFILE
                if not (ends and is_small) or any(draw.player for draw in draws):
                    raise _AsymmetryError(
                        "after many like players choose at once, play must return their payoffs, "
                        f"with draws of at most {MAX_ENDINGS_OF_A_PROFILE} outcomes in all",
                        line_at(self.script, self.given, [whole]),
                    )
                steps = zip(draws, whole[choices:], strict=True)
                yield profile, whole, math.prod(d.probabilities[b] for d, b in steps), result


def _follow(session: Session, routes: list[list[int]], replayed: int) -> Iterator[Any]:
    size = max(1, _CHOICES_IN_A_BATCH // len(routes[0]) ** 2)
    for first in range(0, len(routes), size):
        yield from session.ask("follow", routes[first : first + size], replayed)
