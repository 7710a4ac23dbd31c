"""Plays a stored trial's moves through the rules again, with no agent and no model."""

from collections.abc import Iterator
from typing import Any

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.events import Decided
from stridelab.core.records import TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.stepper import Stepper
from stridelab.errors import DecisionError, InputError


class Replay(Stepper[Rules[Any]]):
    """Yields each stored decision while the state is the one in which it was made."""

    def __init__(self, record: TrialRecord) -> None:
        super().__init__(record.instance, Chance(record.seed, record.trial.number))
        self._record = record

    def __iter__(self) -> Iterator[Decided]:
        for decided in self._record.trial.decisions:
            if not self.movers:
                raise self._misfit("the game ends before they do")
            if decided.seat != self.movers[0]:
                break
            if decided.action is not None:
                try:
                    self.view(decided.seat).space.check(decided.action)
                except DecisionError as error:
                    raise self._misfit(f"in decision {decided.decision}, {error.fault}") from None
            yield decided
            self.play({decided.seat: Move(action=decided.played, message=decided.message)})
        if self.movers:
            raise self._misfit(f"it is the turn of {self.movers[0]}, who has no move on record")

    def _misfit(self, cause: str) -> InputError:
        trial = self._record.trial
        return InputError(
            f"{trial.cell}, trial {trial.number}: the stored moves do not fit the rules: {cause}"
        )
