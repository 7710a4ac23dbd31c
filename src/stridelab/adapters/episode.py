"""A trial that its caller plays one move at a time, against the opponents that are seated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, runtime_checkable

from stridelab.adapters.matchup import Matchup, Opponent, in_text
from stridelab.agents.base.replies import usable_text
from stridelab.api.problems import GameChoice
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision, Move
from stridelab.core.records import Losses
from stridelab.core.spaces import Action
from stridelab.core.stepper import Stepper
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.models.protocol import Reply
from stridelab.runs.blocking import finish_at_once
from stridelab.runs.losses import Moment, losses_of
from stridelab.runs.programs import Programs
from stridelab.runs.trial import checked, judged


@runtime_checkable
class PaysAlongTheWay(Protocol):
    def payoffs_so_far(self, state: Any) -> Mapping[str, float]:
        """What seats have earned in an unfinished trial."""


@dataclass(frozen=True)
class Turn:
    """One decision of an episode, judged. It can give away hidden values, so never show it."""

    seat: str
    played: Action | None
    """The move, or the game's default move if the reply held no legal one."""
    regret: float | None
    """The expected payoff given up. A failed reply has the worst move's. None if not defined."""
    best: Action | None
    """One best move."""
    outcome: str
    """`ok`, or how the reply failed, such as `unreadable` or `illegal`."""
    fault: str | None


class Episode:
    """One game, in which you give your seat's replies and the opponents move by themselves.

    `sl.episode` makes one. It has the instance and the luck of that trial of a run.
    """

    def __init__(self, matchup: Matchup, chance: Chance) -> None:
        self.matchup, self.chance = matchup, chance
        self.scorer = matchup.scorer(chance)
        self.turns: list[Turn] = []
        """Your decisions so far."""
        self.moments: list[Moment] = []
        self._stepper = Stepper(self.scorer.instance, chance)
        self._programs = Programs(self.scorer, self._stepper)
        self._seat: str | None = None
        self._views: dict[str, View] = {}
        self._go_on()

    @property
    def is_over(self) -> bool:
        """Whether the game has ended. An opponent may end it before your first move."""
        return self._seat is None

    @property
    def seat(self) -> str:
        """The seat that is to reply. In self-play, seats that move at once take turns."""
        if self._seat is None:
            raise InputError("the episode is over")
        return self._seat

    @property
    def prompt(self) -> str:
        """All that the seat knows, with the question and the form of the answer, as one text."""
        return self.text_for(self.seat)

    @property
    def messages(self) -> list[dict[str, str]]:
        """The same as a new chat, of a system message and a user message."""
        chat = self.matchup.task.chat(self.view(self.seat), self.opponents)
        return [{"role": message.role, "content": message.text} for message in chat]

    @property
    def follow_up(self) -> str:
        """The next user message, for a chat that already holds the seat's earlier turns."""
        fault = next((turn.fault for turn in reversed(self.turns) if turn.seat == self.seat), None)
        told = f"That reply could not be used, so the default move was played: {fault}\n\n"
        request = self.matchup.task.follow_up(self.view(self.seat), self.opponents)
        return told + request if fault else request

    def step(self, reply: str | Reply) -> Turn:
        """Play the move in `reply`, and let the opponents answer."""
        return self.play(or_failure(self.read, reply, self.view(self.seat)))

    @property
    def score(self) -> float | None:
        """At the end: 1 for the best play, and 0 for what random play loses on average."""
        return self.scores[self._only_seat]

    @property
    def payoff(self) -> float | None:
        """At the end: what your seat earned, luck included."""
        return self.payoffs[self._only_seat]

    @property
    def scores(self) -> dict[str, float | None]:
        """The score of each of your seats, for self-play."""
        return {seat: losses.score for seat, losses in self.losses.items()}

    @cached_property
    def payoffs(self) -> dict[str, float | None]:
        """The payoff of each seat."""
        if not self.is_over:
            raise InputError(f"the episode is not over yet; {self.seat} is to move")
        paid = self.scorer.instance.result(self.state).payoffs
        return {seat: paid.get(seat) for seat in self.matchup.seats}

    @cached_property
    def losses(self) -> dict[str, Losses]:
        measure = partial(losses_of, scorer=self.scorer, chance=self.chance, moments=self.moments)
        return {
            seat: finish_at_once(partial(measure, seat, payoff=self.payoffs[seat]))
            for seat in self.matchup.learners
        }

    @cached_property
    def opponents(self) -> str:
        return self.matchup.opponents_in_words(self.scorer.instance)

    @property
    def state(self) -> Any:
        return self._stepper.state

    def view(self, seat: str) -> View:
        if seat not in self._views:
            self._views[seat] = self._stepper.view(seat)
        return self._views[seat]

    def text_for(self, seat: str) -> str:
        return self.matchup.task.text(self.view(seat), self.opponents)

    def earned(self) -> Mapping[str, float | None]:
        """The payoffs so far, of the seats that have any."""
        if self.is_over:
            return self.payoffs
        instance = self.scorer.instance
        return instance.payoffs_so_far(self.state) if isinstance(instance, PaysAlongTheWay) else {}

    def read(self, reply: str | Reply, view: View) -> Decision:
        text = usable_text(Reply(text=reply) if isinstance(reply, str) else reply)
        return self.matchup.task.read(text, view, self.chance)

    def play(self, answer: Decision | DecisionError) -> Turn:
        """Make the move, or the game's default move if it is a failure or is illegal."""
        view, state = self.view(self.seat), self.state
        if isinstance(answer, Decision):
            answer = or_failure(checked, answer, view, self.chance)
        decided = judged(self.scorer, state, view, answer)
        self.moments.append((state, decided))
        self._stepper.play({view.seat: Move(action=decided.played, message=decided.message)})
        self._go_on()
        regret, best = decided.score.regret, decided.score.best
        turn = Turn(view.seat, decided.played, regret, best, decided.outcome, decided.fault)
        self.turns.append(turn)
        return turn

    def forfeit(self) -> None:
        """End the episode, with a failed decision for each that is left."""
        while not self.is_over:
            self.play(DecisionError("unanswered", "the player stopped before the end"))

    @property
    def _only_seat(self) -> str:
        if len(self.matchup.learners) > 1:
            raise InputError("in self-play each seat has its own; read scores or payoffs")
        return self.matchup.learners[0]

    def _go_on(self) -> None:
        """Let the opponents move, until one of the caller's seats is due or the game is over."""
        stepper, seats, learners = self._stepper, self.matchup.seats, self.matchup.learners
        while (movers := stepper.movers) and movers[0] not in learners:
            role = movers[0]
            stepper.play({role: self._programs.move_now(role, seats[role], self.chance)})
        self._seat, self._views = next(iter(movers), None), {}


def or_failure(decide: Callable[..., Decision], *arguments: Any) -> Decision | DecisionError:
    """What `decide` gives or raises, for `Episode.play`."""
    try:
        return decide(*arguments)
    except DecisionError as failure:
        return failure


def episode(
    game: GameChoice,
    *,
    seat: str | None = None,
    opponent: Opponent = None,
    seed: int = 0,
    trial: int = 0,
    task: str = "play",
) -> Episode:
    """Start one game in text, in the first `seat` unless said, against `reference` unless said.

    `opponent` is an agent with no model, or `"self"` to play every seat. With `task="formulate"`
    each reply is a rules file, and its solution makes the move.
    """
    if seed < 0 or trial < 0:
        raise InputError("seed and trial must be at least 0")
    return Episode(in_text(game, seat, opponent, task), Chance(seed, trial))
