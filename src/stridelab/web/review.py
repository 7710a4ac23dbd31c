"""A finished trial explained to a person: what "best" means, and what each option was worth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeGuard, runtime_checkable

from stridelab.analysis.replay import Replay
from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.events import Decided
from stridelab.core.records import Losses, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, OneOf, Space
from stridelab.core.stepper import Stepper
from stridelab.core.view import TALK, View
from stridelab.figures.subjects import listed
from stridelab.runs.losses import MOST_LISTED_MOVES
from stridelab.runs.scoring import Scorer
from stridelab.runs.store import Store

MAX_OPTIONS_SHOWN = 6
MAX_SITUATION_LINES = 12

_BEST_AGAINST = {
    "best-response": "The best move is the one that pays most on average against {rivals}. It "
    "allows for how they play, but not for any card or value that was hidden.",
    "best-found": "The best move is the best that a search found against {rivals}.",
    "playouts": "No best move is known against {rivals}, so a score of 1 is the best that a few "
    "scripted agents did in this seat.",
    "equilibrium": "Nobody can know how {rivals} will play, so the best move is the one that pays "
    "most against equilibrium play. They may not play that way, so compare the payoffs too.",
    "none": "There is no score. The best move depends on how {rivals} will play, and this game "
    "is not known to have a single equilibrium payoff to measure against. Go by the payoff.",
    "repeated": "There is no score. In a repeated game, cooperating with {rivals} can pay more "
    "than equilibrium play, so it is no mistake. Go by the payoff.",
    "no-optimum": "There is no score, because no best way to play this game is known. Go by the "
    "payoff.",
}
_ALONE = "The best move is the one that pays most on average."
_HINDSIGHT = "It is worked out with facts that the player did not have, so 1 may be out of reach."
_ALL_TIE = "There is no score, because choosing at random does just as well."


@runtime_checkable
class ValuesItsEquilibrium(Protocol):
    def expected_in_equilibrium(self, seat: str) -> float | None:
        """What the seat expects, before anything is drawn, if all play an equilibrium."""


class Option(NamedTuple):
    action: Action
    shortfall: float
    """The payoff that it gives up against the best option."""
    value: float | None
    """The payoff that it leads to on average, where the game can tell."""
    is_chosen: bool


@dataclass(frozen=True)
class Reviewed:
    decided: Decided
    situation: str
    options: Sequence[Option] = ()
    """The best few and the chosen one, in falling order of worth."""
    left_out: int = 0
    ties: int = 0
    """How many options are best."""
    has_every_option: bool = False
    """False where an amount or a text is chosen, so that only a few options were weighed."""

    @property
    def is_all_one(self) -> bool:
        """Whether there were several options, and all were worth the same."""
        return self.has_every_option and self.ties == len(self.options) + self.left_out > 1


class Benchmark(NamedTuple):
    title: str
    payoff: float


class Review:
    def __init__(self, store: Store, record: TrialRecord, scorer: Scorer | None = None) -> None:
        self._record = record
        self._scorer = scorer or _scorer_of(store, record)

    def of_seat(self, seat: str) -> list[Reviewed]:
        moments = self._moments()
        return [self._reviewed(*each) for each in moments if each[1].seat == seat]

    def of_decision(self, number: int) -> Reviewed:
        return next(self._reviewed(*each) for each in self._moments() if each[1].decision == number)

    def yardstick(self, seat: str, *, names_rivals: bool = True) -> str:
        """What the seat's moves are measured against, and why it has no score if it has none."""
        losses: Losses | None = (self._record.trial.losses or {}).get(seat)
        if losses is None or losses.basis not in _BEST_AGAINST:
            return (losses and losses.note) or ""
        sentences = [_ALONE if losses.is_measured else _BEST_AGAINST["no-optimum"]]
        if len(self._record.cell.seats) > 1:
            rivals = self._rivals(seat) if names_rivals else "the other side"
            sentences = [_BEST_AGAINST[losses.basis].format(rivals=rivals)]
        if losses.hindsight:
            sentences.append(_HINDSIGHT)
        if losses.is_measured and losses.score is None:
            sentences.append(_ALL_TIE)
        return " ".join(sentences)

    def benchmark(self, seat: str) -> Benchmark | None:
        """What the seat gets if everybody plays perfectly."""
        record = self._record
        instance: Rules[Any] = record.instance
        basis = Scorer(instance, {}).yardstick(seat).basis
        is_alone = len(instance.seats) == 1
        play = "Best play" if is_alone else "Equilibrium play"
        if isinstance(instance, ValuesItsEquilibrium):
            expected = instance.expected_in_equilibrium(seat)
            play = "One of the equilibria" if basis in ("none", "repeated") else play
            return None if expected is None else Benchmark(f"{play}, on average", expected)
        if basis != ("best-response" if is_alone else "equilibrium"):
            return None
        paid = _payoffs_of_best_play(instance, Chance(record.seed, record.trial.number)).get(seat)
        return None if paid is None else Benchmark(f"{play}, with the same luck", paid)

    def _rivals(self, seat: str) -> str:
        cell = self._record.cell
        names = [name for role, name in cell.entrants.items() if role != seat]
        people = "the other people" if names.count("human") > 1 else "the other person"
        return listed([people if n == "human" else f"the agent {n}" for n in dict.fromkeys(names)])

    def _moments(self) -> Iterator[tuple[Any, Decided]]:
        replay = Replay(self._record)
        return ((replay.state, decided) for decided in replay)

    def _reviewed(self, state: object, decided: Decided) -> Reviewed:
        view = self._scorer.instance.view(state, decided.seat)
        shortfalls = self._shortfalls(state, decided, view.space)
        if not shortfalls:
            return Reviewed(decided, _situation(view))
        value = self._scorer.yardstick(decided.seat).best_value(state)
        ranked = sorted(shortfalls.items(), key=lambda option: option[1])
        options = [
            Option(each, lost, None if value is None else value - lost, each == decided.action)
            for place, (each, lost) in enumerate(ranked)
            if place < MAX_OPTIONS_SHOWN or each == decided.action
        ]
        ties = sum(lost == 0 for lost in shortfalls.values())
        left_out, is_whole = len(ranked) - len(options), _is_listed(view.space)
        return Reviewed(decided, _situation(view), options, left_out, ties, is_whole)

    def _shortfalls(self, state: object, decided: Decided, space: Space) -> dict[Action, float]:
        """Every option's regret or, of amounts, that of the best and the chosen one."""
        stored, seat = decided.score, decided.seat
        if stored.regret is None or decided.kind == TALK:
            return {}
        if decided.action is not None:
            again = self._scorer.score(state, seat, decided.action, decided.probabilities)
            # A run that was scored by an earlier release has another yardstick.
            if again.regret is None or not math.isclose(again.regret, stored.regret, rel_tol=1e-6):
                return {}
        best = decided.action if stored.optimal else stored.best
        actions = [best, decided.action, *getattr(space, "alternatives", ())]
        if _is_listed(space):
            actions += space.options
        distinct = (action for action in dict.fromkeys(actions) if action is not None)
        regrets = {action: self._scorer.score(state, seat, action).regret for action in distinct}
        return {action: regret for action, regret in regrets.items() if regret is not None}


def _scorer_of(store: Store, record: TrialRecord) -> Scorer:
    trial = record.trial
    before = store.record(record.cell, trial.number - 1) if trial.number else None
    learned = before.trial.learned if before and before.trial.series == trial.series else {}
    return Scorer.of(record.instance, record.cell, learned)


def _is_listed(space: Space) -> TypeGuard[OneOf]:
    return isinstance(space, OneOf) and len(space.options) <= MOST_LISTED_MOVES


def _situation(view: View) -> str:
    lines = view.describe_situation().splitlines()
    kept = max(MAX_SITUATION_LINES, view.lines_to_keep())
    return "\n".join(["…", *lines[-kept:]] if len(lines) > kept else lines)


def _payoffs_of_best_play(instance: Rules[Any], chance: Chance) -> Mapping[str, float | None]:
    """Empty unless the game names a best move at every decision."""
    stepper = Stepper(instance, chance)
    while movers := stepper.movers:
        state, seat = stepper.state, movers[0]
        if (best := instance.score(state, seat, instance.default_action(state, seat)).best) is None:
            return {}
        stepper.play({seat: Move(action=best)})
    return instance.result(stepper.state).payoffs
