"""Replays a caller's own record of play, without inventing an outcome of chance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from stridelab.core.chance import Chance
from stridelab.core.errors import DecisionError, InputError, located
from stridelab.core.stepper import Playable, Stepper
from stridelab.core.values import Frozen, validated
from stridelab.core.view import View

STAND_INS = 64
"""A draw that the record lacks is taken not to matter if this many outcomes give one view."""


class MissingOutcomeError(InputError):
    """The rules drew by chance, and the caller's record does not say what came out."""

    def __init__(self, purpose: str) -> None:
        super().__init__(
            f"chance decides {purpose!r}. Say what came out each time, in order, as in "
            f"chance={{{purpose!r}: [OUTCOME, ...]}}"
        )


@dataclass(frozen=True)
class RecordedChance(Chance):
    """Streams whose draws come from a caller's record: by purpose, the outcomes in order."""

    outcomes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    stand_in: int | None = None
    """Which of the `STAND_INS` draws what the record lacks. Unset, that is an error."""
    varied: str | None = None
    """If set, only this purpose's stand-in differs from the first one."""
    lacking: list[str] = field(default_factory=list, init=False)
    """The purposes for which a stand-in has drawn."""
    _places: dict[str, dict[object, int]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, record: object) -> "RecordedChance":
        if not isinstance(record, Mapping):
            raise InputError("chance must map each purpose to the list of its outcomes")
        listed = {k: v if isinstance(v, list | tuple) else [v] for k, v in record.items()}
        return cls(0, outcomes=listed)

    def number(self, purpose: str, *step: int | str) -> int:
        return int(_RecordedStream(self, purpose, step).integers(2**63))

    def stream(self, purpose: str, *step: int | str) -> np.random.Generator:
        return cast(np.random.Generator, _RecordedStream(self, purpose, step))

    def outcome(self, purpose: str, draw: object) -> Any:
        """The recorded outcome of a draw, which is the same whenever the rules repeat it."""
        places = self._places.setdefault(purpose, {})
        place, recorded = places.setdefault(draw, len(places)), self.outcomes.get(purpose, ())
        outcome = recorded[place] if place < len(recorded) else None
        if outcome is None and self.stand_in is None:
            raise MissingOutcomeError(purpose)
        if outcome is None and purpose not in self.lacking:
            self.lacking.append(purpose)
        return outcome

    def undrawn(self) -> Iterator[str]:
        """The purposes with more outcomes on record than the rules drew."""
        return (p for p, all_ in self.outcomes.items() if len(all_) > len(self._places.get(p, ())))


def settled_view(view_under: Callable[[Chance], View], record: object) -> View:
    """The view, if it is the same whatever the draws that `record` lacks came out as."""

    def result(chance: RecordedChance) -> View | str:
        try:
            return view_under(chance)
        except InputError as error:
            return str(error)

    def matters(purpose: str | None) -> bool:
        others = (replace(base, stand_in=n, varied=purpose) for n in range(1, STAND_INS))
        return any(result(chance) != first for chance in others)

    base = replace(RecordedChance.of(record), stand_in=0)
    first = result(base)
    if matters(None):
        raise MissingOutcomeError(next(filter(matters, base.lacking), base.lacking[0]))
    if isinstance(first, str):
        raise InputError(first)
    return first


class _RecordedStream:
    """Answers each method of a NumPy generator with the next recorded outcome."""

    def __init__(self, chance: RecordedChance, purpose: str, step: tuple[int | str, ...]) -> None:
        self._chance, self._purpose, self._step, self._draws = chance, purpose, step, 0
        seed = (chance.stand_in or 0) if chance.varied in (None, purpose) else 0
        self._generator = _StandIn(Chance(seed).number(purpose, *step), _EXTREMES.get(seed))

    def __getattr__(self, method: str) -> Any:
        def draw(*arguments: Any, **named: Any) -> Any:
            self._draws += 1
            outcome = self._chance.outcome(self._purpose, (self._step, self._draws))
            sample = getattr(self._generator, method)(*arguments, **named)
            if outcome is None:
                return sample
            if method == "shuffle":
                arguments[0][:] = outcome
                return None
            if np.shape(outcome) != np.shape(sample) or _is_text(outcome) != _is_text(sample):
                example = np.asarray(sample).tolist()
                raise InputError(f"chance: an outcome of {self._purpose!r} looks like {example!r}")
            return np.asarray(outcome) if isinstance(sample, np.ndarray) else outcome

        return draw


_EXTREMES = {0: 0.0, 1: 1 - 2**-53}
"""Two stand-ins draw the ends of the unit interval, so that a rare event is not overlooked."""


class _StandIn(np.random.Generator):
    def __init__(self, seed: int, extreme: float | None) -> None:
        super().__init__(np.random.PCG64(seed))
        self._extreme = extreme

    def random(self, *arguments: Any, **named: Any) -> Any:
        drawn = super().random(*arguments, **named)
        return drawn if self._extreme is None else drawn * 0 + self._extreme


def _is_text(value: object) -> bool:
    return np.asarray(value).dtype.kind == "U"


class _PastMove(Frozen):
    action: object
    message: str | None = None
    seat: str | None = None


def replay_history(instance: Playable, history: Sequence[object], record: object) -> Any:
    """The state after `history`, where `record` has the outcomes of chance, or is a `Chance`."""
    chance = record if isinstance(record, Chance) else RecordedChance.of(record)
    stepper = Stepper(instance, chance)
    for index, entry in enumerate(history):
        with located(f"history[{index}]"):
            _play(stepper, entry if isinstance(entry, Mapping) else {"action": entry})
    if isinstance(chance, RecordedChance) and (purpose := next(chance.undrawn(), None)):
        raise InputError(f"chance: {purpose!r} has more outcomes than this history draws")
    return stepper.state


def _play(stepper: Stepper[Playable], entry: Mapping[Any, Any]) -> None:
    if not (movers := stepper.movers):
        raise InputError("the game was already over")
    past = validated(_PastMove, entry)
    seat = past.seat or movers[0]
    if seat not in movers or (past.seat is None and len(movers) > 1):
        raise InputError(f"it was the turn of {' and '.join(movers)}")
    try:
        stepper.play_checked(seat, past.action, past.message)
    except DecisionError as error:
        raise InputError(error.fault) from None
