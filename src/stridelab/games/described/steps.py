"""One call of `choose`, `chance` or `reveal`, and what it lets each player see."""

import re
from typing import NamedTuple


class Step(NamedTuple):
    player: str | None
    """None for a draw. `reveal` is a draw with one outcome."""
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]
    name: str
    seen_by: frozenset[str] | None
    """None means everyone."""

    def is_seen_by(self, player: str) -> bool:
        return self.seen_by is None or player == self.player or player in self.seen_by

    def observation(self, branch: int) -> str:
        """What those who see this step are told."""
        if self.player is None:
            return f"{self.name or 'chance'}: {self.labels[branch]}"
        return f"{self.player} chose {f'{self.name}: ' if self.name else ''}{self.labels[branch]}"


def as_action(label: str) -> str | int:
    return int(label) if re.fullmatch("0|-?[1-9][0-9]{0,14}", label) else label
