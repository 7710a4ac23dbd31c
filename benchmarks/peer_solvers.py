"""Other ways to the value of a zero-sum game, each as a command: peer_solvers.py PEER GAME.

GAME is a Gambit file or a name in OpenSpiel. `script` is what one might write by hand: a walk and
one linear program, with no check, no choice among solutions and no strategy to show.
"""

import sys


def in_openspiel(name):
    import pyspiel

    if name.endswith(".efg"):
        return pyspiel.load_game("efg_game", {"filename": name})
    return pyspiel.load_game_as_turn_based(name)


def script(name):
    import numpy as np
    from scipy.optimize import linprog
    from scipy.sparse import block_array, coo_array

    first_moves, sizes, paid = ({}, {}), [1, 1], []
    flows = [(0, 0, 1)], [(0, 0, 1)]
    pending = [(in_openspiel(name).new_initial_state(), 0, 0, 1.0)]
    while pending:
        state, x, y, reach = pending.pop()
        if (player := state.current_player()) == -4:
            paid.append((y, x, -reach * state.player_return(0)))
        elif player == -1:
            pending += [(state.child(a), x, y, reach * p) for a, p in state.chance_outcomes()]
        else:
            known, actions = state.information_state_string(), state.legal_actions()
            if (first := first_moves[player].get(known)) is None:
                first = first_moves[player][known] = sizes[player]
                sizes[player] += len(actions)
                row = len(first_moves[player])
                flows[player].append((row, y if player else x, -1))
                flows[player].extend((row, move, 1) for move in range(first, sizes[player]))
            for move, action in enumerate(actions, first):
                after = state.child(action)
                pending.append((after, x, move, reach) if player else (after, move, y, reach))

    def matrix(cells, shape=None):
        rows, columns, entries = zip(*cells, strict=True)
        return coo_array((entries, (rows, columns)), shape)

    own, other = map(matrix, flows)
    whole = block_array([[matrix(paid, sizes[::-1]), other.T], [own, None]], format="csr")
    cost, totals = -np.eye(1, whole.shape[1], sizes[0])[0], np.eye(1, own.shape[0])[0]
    bounds = [(0, None)] * sizes[0] + [(None, None)] * other.shape[0]
    at_most, exactly = whole[: sizes[1]], whole[sizes[1] :]
    return -linprog(cost, at_most, np.zeros(sizes[1]), exactly, totals, bounds).fun


def openspiel_lp(name):
    from open_spiel.python.algorithms.sequence_form_lp import solve_zero_sum_game

    return solve_zero_sum_game(in_openspiel(name))[0]


def openspiel_cfr(name):
    """Its compiled CFR+, only until the exploitability is a thousandth of the largest payoff."""
    import pyspiel

    game = in_openspiel(name)
    solver, rounds = pyspiel.CFRPlusSolver(game), 10
    while True:
        for _ in range(rounds):
            solver.evaluate_and_update_policy()
        policy, rounds = solver.average_policy(), rounds + rounds // 2
        if pyspiel.nash_conv(game, policy) < 2e-3 * game.max_utility():
            return pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0]


def gambit(name):
    import pygambit

    game = pygambit.read_efg(name)
    payoffs = pygambit.nash.lp_solve(game, rational=False).equilibrium.payoffs
    return payoffs[next(iter(game.players))]


PEERS = {peer.__name__: peer for peer in (script, openspiel_lp, openspiel_cfr, gambit)}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](sys.argv[2]))
