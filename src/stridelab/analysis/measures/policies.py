"""Games in which a seat's whole policy can be listed, and so measured."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from stridelab.core.records import TrialRecord
from stridelab.core.spaces import Mix
from stridelab.core.view import View


@runtime_checkable
class HasListedDecisions(Protocol):
    def decision_views(self, seat: str) -> Sequence[View]:
        """A view for each of the seat's information sets."""

    def exploitability(self, seat: str, mixes: Sequence[Mix]) -> float:
        """What the seat loses against rivals who know these mixes, one for each of its views."""

    def exploitability_of_play(self, trials: Iterable[TrialRecord]) -> Mapping[str, float]:
        """The same by seat, for the policies that one cell's trials show."""
