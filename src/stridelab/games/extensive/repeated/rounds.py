"""One round of a repeated game: what it came to, and what strategies remember of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay


@dataclass(frozen=True)
class Round:
    choices: tuple[tuple[int, int, int], ...]
    """In order: the player, their information set, and the number of the option taken."""
    payoffs: tuple[float, ...]
    failed: frozenset[int]
    """The players who gave no legal move, so that their first option was played."""
    spoke: frozenset[int] | None = None
    """Those who sent a message before it. None in a game with no talk."""

    @property
    def profile(self) -> tuple[int, ...]:
        """Each player's option, in a game in which all choose at once."""
        return tuple(option for _, _, option in sorted(self.choices))


class Standing(NamedTuple):
    """What the usual strategies of repeated play remember of players who choose at once."""

    last: tuple[int, ...] = ()
    """The number of each player's last option. Empty in the first round."""
    defected: frozenset[int] = frozenset()
    """The players who have ever taken another option than their first."""

    def after(self, profile: Sequence[int]) -> "Standing":
        return Standing(tuple(profile), self.defected | set(np.flatnonzero(profile).tolist()))


def draws_seen(play: TreePlay | SymmetricPlay, end: Position, player: str) -> list[str]:
    """What a player saw of the round's draws, and of what its rules revealed."""
    form = play.form
    if isinstance(play, SymmetricPlay):
        revealed = form.steps_after(end.profile) if form.steps_after else ()
        return [step.observation(0) for step in revealed if step.is_seen_by(player)]
    if form.step_at is None:
        return []
    tree = play.tree
    steps = ((form.steps[form.step_at[a]], b) for a, b in pairwise(tree.path_to(end.node)))
    shown = ((step, node) for step, node in steps if not step.player and step.is_seen_by(player))
    return [step.observation(int(tree.branch[node])) for step, node in shown]
