"""Our game trees in Gambit and OpenSpiel, which check the solvers independently."""

import io
from dataclasses import replace

from stridelab.formats.gambit_writer import write_efg


def in_gambit(tree):
    import pygambit

    return pygambit.read_efg(io.StringIO(write_efg(tree, "test", "")))


def openspiel_gains(tree, policy):
    """What OpenSpiel's best response adds to each player's payoff, in a game of one stage."""
    import pyspiel
    from open_spiel.python.algorithms.exploitability import nash_conv
    from open_spiel.python.policy import Policy

    sets = [found._replace(seen=(f"set{index}",)) for index, found in enumerate(tree.sets)]
    game = pyspiel.load_efg_game(write_efg(replace(tree, sets=sets), "test", "none"))

    class Ours(Policy):
        def action_probabilities(self, state, player_id=None):
            index = int(state.information_state_string().rpartition("set")[2])
            chances = dict(zip(tree.sets[index].actions, policy[tree.moves(index)], strict=True))
            return {a: chances[state.action_to_string(a)] for a in state.legal_actions()}

    ours = Ours(game, list(range(len(tree.players))))
    return nash_conv(game, ours, return_only_nash_conv=False).player_improvements
