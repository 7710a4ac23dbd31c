"""Recognises one simultaneous choice by many like players, which needs no tree of every profile.

Draws may follow the choices, as when a coin settles a tie. A profile then pays its expectation.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import Any, Self

import numpy as np

from stridelab.errors import InputError
from stridelab.rules_files.anonymity import treats_players_alike
from stridelab.rules_files.endings import EndingError, Endings
from stridelab.rules_files.enumeration import MAX_ENDINGS
from stridelab.rules_files.script import Script
from stridelab.rules_files.session import RulesError, Session, line_at, started
from stridelab.solvers.extensive_form import ExtensiveForm, Step
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric
from stridelab.solvers.tree import Floats, Indices

MAX_PROFILES_IN_A_TREE = 2_000
MAX_UNPROVEN_ENDINGS = 2_000_000
MAX_ENDINGS_OF_A_PROFILE = 200
PROFILES_TRIED = 20
_CHOICES_IN_A_BATCH = 50_000


class _AsymmetryError(RulesError):
    """Some play does not fit the pattern."""


def symmetric_game(
    session: Session, first_play: Sequence[int], *, afresh: bool
) -> ExtensiveForm | None:
    """The game, if it is of this kind and too large for a tree to be cheap.

    Unless the rules' text proves that the players are alike, a tree is used up to a far larger
    size. Past that, symmetry only guides the search, and each answer is checked for every player.
    """
    steps = list(takewhile(lambda step: step.player, (session.steps[n] for n in first_play)))
    if not _are_simultaneous(steps):
        return None
    options, players = steps[0].labels, tuple(step.player or "" for step in steps)
    is_proven, size = treats_players_alike(session.script), len(options) ** len(players)
    endings = size * math.prod(len(session.steps[n].labels) for n in first_play[len(steps) :])
    if size <= MAX_PROFILES_IN_A_TREE or (not is_proven and endings <= MAX_UNPROVEN_ENDINGS):
        return None
    payoffs = _Payoffs(session.script, session.given, players, afresh, np.arange(len(options)))
    try:
        if is_proven:
            payoffs = payoffs.without_forbidden()
        options = tuple(options[branch] for branch in payoffs.branches)
        game = SymmetricGame(players, options, payoffs, is_proven)
        if not _fits(game, session, list(first_play[: len(steps)])):
            return None
        if not is_proven and endings <= MAX_ENDINGS:
            solve_symmetric(game)
    except InputError as error:
        if endings <= MAX_ENDINGS or isinstance(error, _AsymmetryError):
            return None
        raise
    # A name such as "ann's bid" would be wrong for the others.
    name = steps[0].name if len({step.name for step in steps}) == 1 else ""
    choice = steps[0]._replace(name=name, labels=options)
    shown_after = lru_cache(256)(payoffs.shown_after) if session.script.calls("reveal") else None
    return ExtensiveForm("", game, [choice], steps_after=shown_after)


def _fits(game: SymmetricGame, session: Session, choices: list[int]) -> bool:
    """Whether some plays at random all start with the same `choices`."""
    count, players = len(game.actions), len(game.players)
    profiles = np.random.default_rng(0).integers(count, size=(PROFILES_TRIED, players))
    game.payoffs(profiles)
    plays = () if game.is_proven else _follow(session, profiles.tolist(), 0)
    return all(taken[:players] == choices for _, taken in plays)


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
    afresh: bool
    branches: Indices
    """The options that are allowed."""

    def without_forbidden(self) -> Self:
        """These payoffs without the options that are forbidden to like players.

        Such an option pays -inf whichever allowed one all the others take, and so against any mix.
        """
        rivals = len(self.players) - 1
        own = self.expected(self.branches[:, None].repeat(1 + rivals, axis=1))[:, 0]
        forbidden, allowed = self.branches[own == -np.inf], self.branches[own > -np.inf]
        profiles = [[option, *[other] * rivals] for option in forbidden for other in allowed]
        if profiles and np.isneginf(self.expected(np.array(profiles))[:, 0]).all():
            return replace(self, branches=allowed)
        self._require_finite(self.branches[:, None].repeat(1 + rivals, axis=1), own[:, None])
        return self

    def __call__(self, profiles: Indices) -> Floats:
        paid = self.expected(self.branches[profiles])
        self._require_finite(self.branches[profiles], paid)
        return paid

    def shown_after(self, profile: tuple[int, ...]) -> list[Step]:
        with started(self.script, self.given, afresh=self.afresh) as session:
            session.ask("sample", 1)
            ((_, taken),) = _follow(session, [self.branches[list(profile)].tolist()], len(profile))
        steps = (session.steps[number] for number in taken)
        return list(takewhile(lambda step: len(step.labels) == 1, steps))

    def _require_finite(self, profiles: Indices, paid: Floats) -> None:
        for profile in profiles[~np.isfinite(paid).all(axis=1)][:1]:
            raise RulesError(
                "among so many players, -inf can only mark an option that is always forbidden to "
                "all. Leave it out of the list, or write a large finite loss",
                line_at(self.script, self.given, [profile.tolist()]),
            )

    def expected(self, profiles: Indices) -> Floats:
        """[profile, player]: the expected payoff."""
        with started(self.script, self.given, afresh=self.afresh) as session:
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
