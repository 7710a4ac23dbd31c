"""The course of a repeated game: talk, then choices, then the next round."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay
from stridelab.games.extensive.repeated.horizon import Horizon
from stridelab.games.extensive.repeated.rounds import Round, Standing, draws_seen
from stridelab.games.extensive.repeated.view import round_in_words, third_person
from stridelab.text.display import quoted

Lines = tuple[tuple[str, ...], ...]
"""Some lines of text for each player."""


@dataclass(frozen=True)
class Match:
    position: Position
    """In the present round."""
    is_talking: bool
    earned: tuple[float, ...]
    decisions: tuple[int, ...]
    told: Lines
    """Of the rounds that are over."""
    heard: Lines
    """The talk before this round."""
    standing: Standing
    choices: tuple[tuple[int, int, int], ...] = ()
    failed: frozenset[int] = frozenset()
    spoke: frozenset[int] | None = None
    """These three are as in a `Round`, for this one so far."""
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
        match = Match(first, False, first.earned, (0,) * count, blank, blank, Standing())
        return self._next_round(match, chance)

    def after(self, match: Match, moves: Mapping[int, Move], chance: Chance) -> Match:
        decisions = tuple(count + (p in moves) for p, count in enumerate(match.decisions))
        match = replace(match, decisions=decisions)
        if match.is_talking:
            heard = tuple(self._heard(moves, player) for player in range(len(decisions)))
            spoke = frozenset(player for player, move in moves.items() if move.message)
            return self._going_on(
                replace(match, is_talking=False, heard=heard, spoke=spoke), chance
            )
        choices, branches = list(match.choices), {}
        for player, (number, found) in self.play.due(match.position).items():
            action = moves[player].action
            branches[player] = 0 if action is None else found.actions.index(str(action))
            choices.append((player, number, branches[player]))
        position = self.play.moved(match.position, branches)
        failed = match.failed | {player for player, move in moves.items() if move.action is None}
        match = replace(match, position=position, choices=tuple(choices), failed=failed)
        return self._going_on(match, chance)

    def _heard(self, moves: Mapping[int, Move], listener: int) -> tuple[str, ...]:
        names = [third_person(name) for name in self.play.form.model.players]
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
        played = Round(match.choices, end.earned, match.failed, match.spoke)
        earned = tuple(total + paid for total, paid in zip(match.earned, end.earned, strict=True))
        heading, told = f"Round {len(match.rounds) + 1}:", []
        for player, name in enumerate(form.model.players):
            draws = draws_seen(self.play, end, name)
            outcome = round_in_words(form, played, player, draws, earned[player])
            talk = "".join(f"{line}. " for line in match.heard[player])
            talk = talk and f"{talk}Then "
            told.append((*match.told[player], f"{heading} {talk}{outcome}"))
        return replace(
            match,
            earned=earned,
            told=tuple(told),
            heard=((),) * len(earned),
            choices=(),
            failed=frozenset(),
            rounds=(*match.rounds, played),
            standing=match.standing.after(played.profile) if form.is_simultaneous else Standing(),
        )
