import numpy as np
import pyspiel
import pytest
from support.playing import cases, play

import stridelab as sl
from stridelab.games.connect.solver import move_values
from stridelab.games.connect.toolkit import TOOLKIT, Tree
from stridelab.reasoning.workspace import Workspace


def best_by_tree(position):
    tree, plies = Tree(position), range(len(position.empty_cells))
    for ply in plies:
        tree.expand(ply)
    for ply in reversed(plies):
        tree.back_up(ply)
    return tree.best_cell(), tree.values[0][0]


@pytest.mark.parametrize("case", cases("connect"), ids=lambda case: case["id"])
def test_known_answers(case):
    game = sl.game("connect", **case["instance"])
    solution = sl.solve(game)
    assert solution.value == case["answer"]["value"]
    assert list(solution.optimal_cells) == case["answer"]["optimal_cells"]
    assert play(game, "reference").result.payoffs["X"] == case["answer"]["value"]


@pytest.mark.parametrize(
    ("theirs", "shape", "empty_cells"),
    [
        ("tic_tac_toe", (3, 3, 3, False), 9),
        ("mnk(m=4,n=3,k=3)", (3, 4, 3, False), 8),
        ("mnk(m=4,n=4,k=4)", (4, 4, 4, False), 7),
        ("connect_four(rows=4,columns=4)", (4, 4, 4, True), 10),
        ("connect_four", (6, 7, 4, True), 10),
    ],
)
def test_openspiel_agrees_on_the_rules_and_on_every_moves_value(theirs, shape, empty_cells):
    rows, columns, in_a_row, gravity = shape
    empty = sl.game("tic-tac-toe").sample.opening.model_copy(
        update={"rows": rows, "columns": columns, "in_a_row": in_a_row, "gravity": gravity}
        | {"board": "." * rows * columns}
    )
    known = {}

    def value_for_x(state):
        if (key := str(state)) not in known:
            values = [value_for_x(state.child(action)) for action in state.legal_actions()]
            pick = min if state.current_player() else max
            known[key] = pick(values) if values else state.returns()[0]
        return known[key]

    rng, checked = np.random.default_rng(0), 0
    for _ in range(8):
        state, position = pyspiel.load_game(theirs).new_initial_state(), empty
        while not state.is_terminal():
            actions = {cell: cell % columns if gravity else cell for cell in position.legal_cells}
            assert sorted(actions.values()) == state.legal_actions()
            if len(position.empty_cells) <= empty_cells:
                sign = 1 if position.to_move == "X" else -1
                expected = {c: sign * value_for_x(state.child(a)) for c, a in actions.items()}
                assert move_values(position) == expected
                cell, value = best_by_tree(position)
                assert expected[cell] == value == max(expected.values())
                checked += 1
            quiet = [cell for cell in actions if not position.after(cell).winner]
            cell = int(rng.choice(quiet or list(actions)))
            state, position = state.child(actions[cell]), position.after(cell)
        assert state.returns()[0] == {"X": 1, "O": -1, None: 0}[position.winner]
    assert checked > 15


@pytest.mark.parametrize("shape", [{"columns": 5}, {"gravity": False}, {"rows": 3, "in_a_row": 3}])
def test_the_two_searches_agree_on_large_boards(shape):
    game = sl.game("connect", opening_moves=5, **shape)
    for seed in range(4):
        position = game.instance(seed).opening
        cell, value = best_by_tree(position)
        assert move_values(position)[cell] == value == max(move_values(position).values())


@pytest.mark.parametrize(
    "board",
    [
        "XO..X...O",
        "xo_/_x_/__o",
        "XO- -X- --O",
        "XO.|.X.|..O",
        "XO.,.X.,..O",
        "\ufeffX O .\r\n. X .\r\n\r\n. . O\r\n",
        " X | O |   \n---+---+---\n   | X |   \n---+---+---\n   |   | O ",
        "+-+-+-+\n|X|O| |\n+-+-+-+\n| |X| |\n| | |O|\n+-+-+-+",
        "  |X|O|.|\n  |.|X|.|\n  |.|.|O|",
        "X,O,\n,X,\n,,O",
        ["XO.", ".X.", "..O"],
        [["x", "o", None], ["", "X", " "], [".", ".", "O"]],
        list("XO  X   O"),
    ],
)
def test_a_board_is_read_as_people_type_it(board):
    game = sl.game("tic-tac-toe", board=board)
    assert game.sample.opening == sl.game("tic-tac-toe", board="XO..X...O").sample.opening
    assert sl.game("tic-tac-toe", **game.parameters).sample.opening == game.sample.opening


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"board": "XO."}, "board has 3 cells"),
        ({"board": "XO./X./..."}, "row 2 has 2 cells"),
        ({"board": "X0......."}, "'0' is not a cell"),
        ({"board": "O........"}, "X moves first"),
        ({"board": "XXX/OOO/..."}, "after the game was won"),
        ({"board": "X../.../...", "gravity": True}, "cell 0 has an empty cell below"),
        ({"board": "X../...", "rows": 3}, "it has 2 rows, but rows is 3"),
        ({"board": " |X|.|\n |.|.|"}, "it may have 2 columns or 4"),
        ({"board": 5}, "expected text"),
        ({"in_a_row": 4}, "no such line fits"),
        ({"rows": 6, "columns": 7, "gravity": True}, "42 empty cells are too many"),
        ({"opening_moves": 9}, "ask for fewer"),
    ],
)
def test_bad_boards_are_named(parameters, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game("tic-tac-toe", **parameters)


def test_empty_edges_are_not_taken_for_a_frame():
    assert sl.game("tic-tac-toe", board=" |X|\n | |\n |O|").sample.board == ".X.....O."


def test_a_finished_board_has_its_value_and_no_moves():
    solution = sl.solve(sl.game("tic-tac-toe", board="XXX/OO./..."))
    assert (solution.value, solution.optimal_cells, solution.to_move) == (1, (), None)


def test_regret_is_the_fall_in_value():
    rules = sl.game("tic-tac-toe", board="XX./OO./...").sample
    assert [rules.score(rules.opening, "X", cell).regret for cell in (2, 5, 8)] == [0, 1, 2]


def test_greedy_takes_a_win_and_sees_nothing_else():
    game = sl.game("tic-tac-toe")
    assert game.view(history=[6, 0, 7, 3]).greedy_action() == 8
    assert game.view(history=[6, 0, 7]).greedy_action() == 1


def test_random_openings_differ_and_keep_the_contract():
    game = sl.game("tic-tac-toe", opening_moves=3)
    boards = {game.instance(0, trial).board for trial in range(10)}
    assert len(boards) > 5
    assert {board.count(".") for board in boards} == {6}
    sl.check(game, trials=2)


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("best_cell()", "call expand and then back_up"),
        ("expand(ply=2)", "call expand from ply 0 up"),
        ("expand(ply=0); back_up(ply=0)", "call back_up from the last ply back"),
        ("expand(ply=9)", "ply must be from 0 to 8"),
    ],
)
def test_a_step_out_of_order_says_what_is_missing(program, advice):
    assert advice in Workspace(TOOLKIT, sl.game("tic-tac-toe").view()).think(program).thought.error
