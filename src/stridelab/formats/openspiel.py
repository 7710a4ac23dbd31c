"""A game of OpenSpiel, whose whole tree is walked once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from stridelab.errors import InputError, needs_extra, shorten, unknown_name
from stridelab.formats.gambit import rescaled
from stridelab.formats.gambit_writer import SetNames, exact_probabilities, write_efg
from stridelab.formats.imported import (
    MAX_DEPTH,
    MAX_NODES,
    ImportedGame,
    distinct,
    with_knowledge,
    within_limits,
)
from stridelab.garbage import uncollected
from stridelab.solvers.building import kind_of_draw, one_stage
from stridelab.solvers.tree import NONE, Draw, InformationSet, Tree
from stridelab.status import doing

SAMPLE_PLAYS = 20
NO_ACTION = -1
_CHANCE, _SIMULTANEOUS, _TERMINAL = -1, -2, -4
"""OpenSpiel's numbers for the player at such states."""


@uncollected()
def read_openspiel(name: str) -> ImportedGame:
    """`name` is as `pyspiel.load_game` takes it, such as `liars_dice(dice_sides=4)`."""
    with needs_extra("openspiel"):
        import pyspiel

    if (short_name := name.partition("(")[0]) not in pyspiel.registered_names():
        raise InputError(unknown_name("OpenSpiel game", short_name, pyspiel.registered_names()))
    try:
        game = pyspiel.load_game(name)
        kind = game.get_type()
        if kind.dynamics == kind.Dynamics.MEAN_FIELD:
            raise InputError("a mean-field game has no game tree")
        if kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC:
            raise InputError("this game samples its chance moves, and does not list them")
        is_open = kind.information == kind.Information.PERFECT_INFORMATION
        in_turns = game
        if kind.dynamics == kind.Dynamics.SIMULTANEOUS:
            in_turns = pyspiel.convert_to_turn_based(game)
            if kind.provides_information_state_string:
                game, is_open = in_turns, False
        if _estimated_nodes(in_turns) > 10 * MAX_NODES:
            raise _too_large()
        if not (is_open or kind.provides_information_state_string):
            raise InputError("this game does not say what each player knows")
        tree = within_limits(_walk(game, is_open))
    except (pyspiel.SpielError, IndexError) as error:
        raise InputError(f"OpenSpiel says: {shorten(' '.join(str(error).split()), 300)}") from None
    title, comment = kind.long_name, f"OpenSpiel's {game}."
    return ImportedGame(title, comment, _as_stored(tree), partial(write_efg, tree, title, comment))


def _as_stored(tree: Tree) -> Tree:
    """`tree` with the names and probabilities of its Gambit file, so that the two are one game."""
    names, exact = SetNames(), cache(lambda p: rescaled([*map(float, exact_probabilities(p))]))
    draws = [draw._replace(probabilities=exact(draw.probabilities)) for draw in tree.draws]
    set_names = [names.new(found.player, "; ".join(found.seen))[1] for found in tree.sets]
    return with_knowledge(replace(tree, draws=draws, payoffs=tree.payoffs + 0.0), set_names)


def _estimated_nodes(game: Any) -> float:
    """Knuth's estimate from random plays, so that a huge game is refused before it is walked."""
    random = np.random.default_rng(0)
    estimates = []
    for _ in range(SAMPLE_PLAYS):
        state, width = game.new_initial_state(), 1.0
        while (
            not state.is_terminal() and width < 1e3 * MAX_NODES and state.move_number() < MAX_DEPTH
        ):
            actions = state.legal_actions()
            width *= len(actions)
            state.apply_action(actions[random.integers(len(actions))])
        estimates.append(width)
    return float(np.mean(estimates))


class _Turns:
    """A state at which players move at once, as if they moved one after another."""

    def __init__(self, state: Any, chosen: tuple[int, ...] = ()) -> None:
        self._state, self._chosen = state, chosen
        self.history_str, self.action_to_string = state.history_str, state.action_to_string
        self.move_number = state.move_number

    def current_player(self) -> int:
        return len(self._chosen)

    def legal_actions(self) -> Any:
        return self._state.legal_actions(self.current_player())

    def child(self, action: int) -> Any:
        chosen = (*self._chosen, action)
        if len(chosen) < self._state.num_players():
            return _Turns(self._state, chosen)
        state = self._state.clone()
        state.apply_actions(list(chosen))
        return state


def _walk(game: Any, is_open: bool) -> Tree:
    players = range(game.num_players())
    sets: list[InformationSet] = []
    numbers: list[dict[str, int]] = [{} for _ in players]
    draws: dict[Draw, int] = {}
    kinds: list[int] = []
    paid: list[float] = []
    labels, pending, due = cache(distinct), [game.new_initial_state()], 0
    while pending:
        state = pending.pop()
        if (player := state.current_player()) == _TERMINAL:
            kinds.append(NONE)
            paid += state.returns()
            continue
        if player == _SIMULTANEOUS:
            state, player = _Turns(state), 0
        if player == _CHANCE:
            actions, probabilities = zip(*state.chance_outcomes(), strict=True)
            draw = Draw(labels(_names(state, player, actions)), probabilities)
            kinds.append(kind_of_draw(draws.setdefault(draw, len(draws))))
        elif actions := state.legal_actions():
            known = state.history_str() if is_open else state.information_state_string()
            kinds.append(number := numbers[player].setdefault(known, len(sets)))
            if number == len(sets):
                offered = labels(_names(state, player, actions))
                sets.append(InformationSet(player, offered, "", () if is_open else (known,)))
            elif len(sets[number].actions) != len(actions):
                raise InputError("a player has different options in places that look alike to them")
        else:
            actions = (NO_ACTION,)  # This player sits the round out.
        if len(kinds) > due:
            doing(f"walking the tree: {len(kinds):,} nodes")
            due += 10_000
        if len(kinds) + len(pending) + len(actions) > MAX_NODES or state.move_number() >= MAX_DEPTH:
            raise _too_large()
        for action in actions[:0:-1]:
            pending.append(state.child(action))
        if type(state) is _Turns:
            state = state.child(actions[0])
        else:
            state.apply_action(actions[0])  # The last use of a state needs no copy.
        pending.append(state)
    return one_stage([f"player{number}" for number in players], sets, tuple(draws), kinds, paid)


def _names(state: Any, player: int, actions: Sequence[int]) -> tuple[str, ...]:
    return tuple(map(state.action_to_string, repeat(player), actions))


def _too_large() -> InputError:
    return InputError(
        f"the game passes the limit of {MAX_NODES:,} nodes or {MAX_DEPTH:,} moves in a row. Make "
        "it smaller by its parameters, as in openspiel:liars_dice(dice_sides=4)"
    )
