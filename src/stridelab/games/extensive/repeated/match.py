"""The course of a repeated game: talk, then choices, then perhaps another round."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from pydantic import BeforeValidator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.errors import shorten
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay, steps_taken
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.text.display import format_action, quoted
from stridelab.text.numerals import is_ratio, number_in_document

MAX_ROUNDS = 2000
MAX_CONTINUATION = 0.998
MOST_PLAYERS_NAMED = 8

Lines = tuple[tuple[str, ...], ...]
"""Some lines of text for each player."""


def _rounds_or_chance(given: object) -> float:
    number = number_in_document(given) if isinstance(given, str) else given
    if isinstance(number, int | float) and not isinstance(number, bool):
        if 0 < number <= MAX_CONTINUATION:
            return number
        if 1 <= number <= MAX_ROUNDS and number == int(number) and not is_ratio(str(given)):
            return int(number)
    raise ValueError(
        f"should be a whole number of rounds from 1 to {MAX_ROUNDS:,}, or a chance of going on "
        f"above 0 and up to {MAX_CONTINUATION}, but is {shorten(repr(given))}"
    )


Repetitions: TypeAlias = Annotated[
    int | float | None, BeforeValidator(lambda v: v if v is None else _rounds_or_chance(v))
]


@dataclass(frozen=True)
class Horizon:
    """How long the game lasts: a number of rounds, or a chance of going on after each."""

    rounds: int | None
    """None where chance decides."""
    continuation: float

    @classmethod
    def of(cls, repetitions: float) -> "Horizon":
        return cls(None, repetitions) if repetitions < 1 else cls(int(repetitions), 1.0)

    @property
    def expected_rounds(self) -> float:
        return self.rounds or 1 / (1 - self.continuation)

    def goes_on(self, played: int, chance: Chance) -> bool:
        if self.rounds:
            return played < self.rounds
        return chance.stream("another round", played).random() < self.continuation

    def in_words(self) -> str:
        if self.rounds == 1:
            return ""
        length = (
            f"for {self.rounds} rounds"
            if self.rounds
            else f"again and again: after each round, another follows with a chance of "
            f"{self.continuation * 100:.10g}%"
        )
        return (
            f"That is one round. The same players play {length}. After each round they learn what "
            "everyone chose. Your payoff is the sum over all rounds."
        )


class Round(NamedTuple):
    choices: tuple[tuple[int, int, int], ...] = ()
    """In order: the player, their information set, and the number of the option taken."""
    payoffs: tuple[float, ...] = ()
    failed: frozenset[int] = frozenset()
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


@dataclass(frozen=True)
class Match:
    position: Position
    """In the present round."""
    is_talking: bool
    earned: tuple[float, ...]
    decisions: tuple[int, ...]
    told: Lines
    """What each player has been told of the rounds that are over."""
    heard: Lines
    """The talk before this round."""
    standing: Standing
    present: Round
    """This round so far."""
    rounds: tuple[Round, ...] = ()
    is_over: bool = False


@dataclass(frozen=True)
class Referee:
    play: TreePlay | SymmetricPlay
    horizon: Horizon
    has_talk: bool

    def start(self, chance: Chance) -> Match:
        count = len(self.play.form.model.players)
        blank, first = ((),) * count, Position.first(count)
        match = Match(first, False, first.earned, (0,) * count, blank, blank, Standing(), Round())
        return self._next_round(match, chance)

    def after(self, match: Match, moves: Mapping[int, Move], chance: Chance) -> Match:
        decisions = tuple(count + (p in moves) for p, count in enumerate(match.decisions))
        match = replace(match, decisions=decisions)
        if match.is_talking:
            heard = tuple(self._heard(moves, player) for player in range(len(decisions)))
            spoke = frozenset(player for player, move in moves.items() if move.message)
            match = replace(match, is_talking=False, heard=heard, present=Round(spoke=spoke))
            return self._going_on(match, chance)
        choices, branches = list(match.present.choices), {}
        for player, (number, found) in self.play.due(match.position).items():
            action = moves[player].action
            branches[player] = 0 if action is None else found.actions.index(str(action))
            choices.append((player, number, branches[player]))
        position = self.play.moved(match.position, branches)
        failed = match.present.failed | {p for p, move in moves.items() if move.action is None}
        present = match.present._replace(choices=tuple(choices), failed=failed)
        return self._going_on(replace(match, position=position, present=present), chance)

    def _heard(self, moves: Mapping[int, Move], listener: int) -> tuple[str, ...]:
        names = [_third_person(name) for name in self.play.form.model.players]
        names[listener] = "You"
        return tuple(
            f"{names[speaker]} said: {quoted(move.message)}"
            for speaker, move in moves.items()
            if move.message and move.message.strip()
        )

    def _next_round(self, match: Match, chance: Chance) -> Match:
        # Draws are keyed by the stage, which is here the round.
        position = replace(Position.first(len(match.earned)), stages_played=len(match.rounds))
        match = replace(match, position=position, is_talking=self.has_talk)
        return match if self.has_talk else self._going_on(match, chance)

    def _going_on(self, match: Match, chance: Chance) -> Match:
        position = self.play.settled(match.position, chance)
        match = replace(match, position=position)
        if not position.is_over:
            return match
        match = self._with_round_ended(match)
        if self.horizon.goes_on(len(match.rounds), chance):
            return self._next_round(match, chance)
        return replace(match, is_over=True)

    def _with_round_ended(self, match: Match) -> Match:
        form, end = self.play.form, match.position
        played = match.present._replace(payoffs=end.earned)
        drawn = [(step, branch) for step, branch in steps_taken(form, end) if not step.player]
        earned = tuple(total + paid for total, paid in zip(match.earned, end.earned, strict=True))
        heading, told = f"Round {len(match.rounds) + 1}:", []
        for player, name in enumerate(form.model.players):
            draws = [step.observation(branch) for step, branch in drawn if step.is_seen_by(name)]
            outcome = _round_in_words(form, played, player, draws, earned[player])
            talk = "".join(f"{line}. " for line in match.heard[player])
            talk = talk and f"{talk}Then "
            told.append((*match.told[player], f"{heading} {talk}{outcome}"))
        return replace(
            match,
            earned=earned,
            told=tuple(told),
            heard=((),) * len(earned),
            present=Round(),
            rounds=(*match.rounds, played),
            standing=match.standing.after(played.profile) if form.is_simultaneous else Standing(),
        )


def _round_in_words(
    form: ExtensiveForm, played: Round, player: int, draws: Sequence[str], total: float
) -> str:
    """What a player is told of a round that is over."""
    players, paid = form.model.players, played.payoffs
    gains = [f"You got {format_action(paid[player])}"]
    # Where chance has a part, the others' payoffs could tell of what stays hidden.
    if form.is_simultaneous and not form.has_chance and len(players) <= MOST_PLAYERS_NAMED:
        others = (pair for pair in enumerate(players) if pair[0] != player)
        gains += [
            f"{_third_person(name)} got {format_action(paid[other])}" for other, name in others
        ]
    sentences = [
        ", ".join(_choices(form, played, player)),
        draws and f"You saw {'; '.join(draws)}",
        player in played.failed and "You gave no legal move, so one was made for you",
        ", ".join(gains),
        f"Your total is {format_action(total)}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _third_person(name: str) -> str:
    """A player's name, which must not pass for a pronoun."""
    return f"the player {name!r}" if name.casefold() in ("you", "me", "i") else name


def _choices(form: ExtensiveForm, played: Round, player: int) -> Iterator[str]:
    players = form.model.players
    made = [(who, form.options_at(number)[option]) for who, number, option in played.choices]
    if form.is_simultaneous:
        made.sort(key=lambda choice: choice[0] != player)
    is_crowd = len(players) > MOST_PLAYERS_NAMED
    for who, option in made:
        if who == player or not is_crowd:
            yield f"{'you' if who == player else _third_person(players[who])} chose {option}"
    for option, count in Counter(o for who, o in made if is_crowd and who != player).most_common():
        yield f"{count} of the others chose {option}"
