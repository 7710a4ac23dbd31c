"""Gambit files, payoff tables and OpenSpiel's games."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from support.peers import in_gambit
from support.trees import random_game

import stridelab as sl
from stridelab.formats import gambit, gambit_writer, openspiel, tables
from stridelab.formats.gambit import read_gambit
from stridelab.formats.gambit_writer import write_efg
from stridelab.solvers.solve import solve

BLUFF = """EFG 2 R "A \\"simple\\" bluff" { "Ann" "Bob" }
"Both have paid 1."
c "" 1 "card" { "high" 1/2 "low" .5 } 1 "ante" { -1, -1 }
p "" 1 1 "" { "raise" "fold" } 0
p "" 2 1 "" { "call" "fold" } 0
t "" 2 "" { 3 -1 }
t "" 3 "" { 2 0 }
t "" 4 "" { 0 2 }
p "" 1 2 "" { "raise" "fold" } 0
p "" 2 1 0
t "" 5 "" { -1 3 }
t "" 3
t "" 4
"""
NFG = 'NFG 1 R "t" { "A" "B" }\n'
PRICES = "Ann \\ Bob;low;high\nlow;1, 2;3.5, 0\nhigh;0, 4;-1, 1200\n"
PRICES_PAID = [[1, 2], [3.5, 0], [0, 4], [-1, 1200]]


def paid(text):
    tree = read_gambit(text).tree
    return tree.payoffs[tree.endings].tolist()


def test_an_efg_file_with_running_payoffs_and_left_out_descriptions():
    game = read_gambit(BLUFF)
    assert game.title == 'A "simple" bluff'
    assert solve(game.tree).values == pytest.approx([1 / 3, -1 / 3])
    assert [found.seen for found in game.tree.sets] == [
        ("card: high",),
        ("Ann chose raise",),
        ("card: low",),
    ]
    assert "raise: Bob moves [Ann chose raise]" in game.form.words


def test_both_forms_of_nfg_change_the_first_players_strategy_fastest():
    by_payoff = NFG + "{ 2 3 }\n1 2 3 4 5 6 0 0 9 10 1 2"
    by_outcome = (
        NFG + '{ { "a" "b" } { "x" "" "x" } } "comment"\n'
        '{ { "" 1, 2 } { "" 3, 4 } { "" 5 6 } { "" 9, 10 } } 1 2 3 0 4 1'
    )
    assert paid(by_payoff) == paid(by_outcome) == [[1, 2], [5, 6], [9, 10], [3, 4], [0, 0], [1, 2]]
    assert read_gambit(by_outcome).tree.sets[1].actions == ("x", "2", "x (3)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected EFG or NFG"),
        (BLUFF.replace(".5", ".6"), "line 3: the probabilities add up to 1.1"),
        (BLUFF.replace(".5", "1/0"), "line 3: expected its probability"),
        (BLUFF.replace("3 -1", "3"), "line 6: expected 2 payoffs"),
        (BLUFF.replace("3 -1", "3 1e999"), "line 6: 1e999 is past the limit"),
        (BLUFF.replace('"" 2 1 0', '"" 3 1 0'), "line 10: there is no player 3"),
        (BLUFF.replace('"" 2 1 0', '"" 2 7 0'), "line 10: information set 7 is used before"),
        (BLUFF.replace('t "" 3\n', 't "" 3 "" { 9 9 }\n'), "line 12: outcome 3 differs"),
        (BLUFF.removesuffix('t "" 4\n'), "found the end of the file"),
        (BLUFF + 't "" 4', "line 14: expected the end of the file"),
        (NFG + "{ 2 2 } 1 2 3", "expected 8 payoffs"),
        (NFG + "{ 9999 9999 }", "limit of 2,000,000 profiles"),
        (NFG + '{ 1 1 } { { "" 1 2 } } 2', "there is no outcome 2"),
        ('NFG 1 R "open', "never closed"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_file_names_the_line_and_the_cause(text, message):
    with pytest.raises(sl.InputError, match=message):
        read_gambit(text)


@pytest.mark.parametrize("seed", range(4))
def test_a_game_keeps_its_value_through_our_writer_and_gambits(seed):
    tree = random_game(seed, depth=3, zero_sum=True, stages=3)
    values = solve(tree).values
    for text in (write_efg(tree, "", ""), in_gambit(tree).to_efg()):
        assert solve(read_gambit(text).tree).values == pytest.approx(values)


def test_gambits_own_nfg_is_read():
    import pygambit

    payoffs = np.random.default_rng(0).integers(9, size=(3, 2, 3, 4))
    text = pygambit.StrategicGame.from_arrays(*payoffs).to_nfg()
    assert paid(text) == payoffs.reshape(3, -1).T.tolist()


@pytest.mark.parametrize(
    "text",
    [
        PRICES,
        'Price war\n\nAnn/Bob,low,high\nlow,"1,2","3.5,0"\nhigh,"0,4","-1,1200"\n,,\n',
        "Ann \\ Bob\tlow\thigh\nlow\t(1; 2)\t(3,5; 0)\nhigh\t(0; 4)\t(-1; 1.200)\n",
        "|Ann \\ Bob|low|high|\n|---|---|---|\n|low|1, 2|3.5, 0|\n|high|0, 4|-1, $1,200|\n",
        "Ann,Bob,Bob payoff,Ann payoff\nlow,low,2,1\nhigh,high,1200,-1\nlow,high,0,3.5\n"
        "high,low,4,0\n",
    ],
)
def test_tables_as_people_write_them(tmp_path, text):
    (tmp_path / "prices.csv").write_text(text)
    game = tables.read_table(tmp_path / "prices.csv")
    assert game.tree.payoffs[game.tree.endings].tolist() == paid(game.text) == PRICES_PAID
    assert game.tree.players == ("Ann", "Bob")


def test_single_payoffs_in_a_workbook_are_zero_sum(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, None, 10, 20], [None, 1, 0.6, 0.95], [None, 2, 0.9, 0.7]):
        book.active.append(row)
    book.save(tmp_path / "kicks.xlsx")
    solved = sl.solve(str(tmp_path / "kicks.xlsx"))
    assert solved.value == pytest.approx({"row": 87 / 110, "column": -87 / 110})
    assert list(solved.strategy["column"]["start"]) == ["10", "20"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (";a;b\nx;0,5;1,5\ny;2,5;3,5\n", "could be one payoff or two"),
        (",a,b\nx,1,2,3,4\ny,5,6,7,8\n", "row 2: more cells"),
        (PRICES.replace("0, 4", "4"), "row 3, column low: expected two payoffs"),
        (",a,b\nx,1,2\ny,3\n", "row 3, column b: the cell is empty"),
        (",a,b\nx,1,2\nx,3,4\n", "row 3: 'x' is named twice"),
        ("A,B,A payoff,B payoff\nx,u,1,2\ny,v,3,4\n", "no row gives the payoffs of x, v"),
        ("a,b,c\n1,2,3\n4,5,6\n", "'a' could hold payoffs or actions"),
        ("state,action,reward\nnew,run,1\nnew,stop,2\n", "column action holds no payoffs"),
        (",a,b\nx,1e200,1\ny,0,2\n", r"bad.csv: a payoff of 1e\+200 is past the limit"),
        ("some,words\nand,more\n", "found no payoff matrix"),
    ],
)
def test_a_bad_table_names_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(sl.InputError, match=message):
        sl.game(str(tmp_path / "bad.csv"))


def test_openspiel_games_stand_for_a_name():
    assert sl.solve("openspiel:kuhn_poker").value["player0"] == pytest.approx(-1 / 18)
    rock = sl.solve("openspiel:matrix_rps").strategy["player1"]
    assert list(rock.values()) == [
        pytest.approx(dict.fromkeys(("Rock", "Paper", "Scissors"), 1 / 3))
    ]
    with pytest.raises(sl.InputError, match="limit"):
        sl.game("openspiel:chess")


@pytest.mark.parametrize(("name", "text"), [("bluff.efg", BLUFF), ("prices.csv", PRICES)])
def test_a_stored_run_needs_no_file(cli, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    ran = cli("run", name, "--agent", "reference", "-n", 2, "--out", "run", "--json").json
    assert [seat["mean_regret"] for seat in ran["cells"][0]["seats"]] == [0, 0]
    (tmp_path / name).unlink()
    assert [cli(command, "run").status for command in ("resume", "rescore")] == [0, 0]


def test_a_released_run_of_imported_games_is_extended_by_the_same_command(tmp_path, monkeypatch):
    def trials():
        with closing(sqlite3.connect("trees/run.sqlite")) as database:
            return set(database.execute("SELECT * FROM trials"))

    monkeypatch.chdir(tmp_path)
    studies = Path(__file__).parents[2] / "runs/format-1/studies"
    Path("trees").mkdir()
    Path("trees/run.sqlite").write_bytes(
        lzma.decompress((studies / "trees.sqlite.xz").read_bytes())
    )
    cells = sl.open_run("trees").to_json()["cells"]
    Path("entry.rules.py").write_text(cells[2]["parameters"]["rules"])
    Path("prices.csv").write_text('Ann/Bob,low,high\nlow,"1, 1","5, 0"\nhigh,"0, 5","3, 3"\n')
    Path("kuhn.efg").write_text(sl.to_efg("kuhn-poker"))
    games = ["prices.csv", "entry.rules.py", "kuhn.efg", "openspiel:kuhn_poker", "stag-hunt"]
    stored, grid = trials(), {"agent": ["reference", "random"]}
    sl.run("stag-hunt", blocks=[{"game": game} for game in games], grid=grid, trials=4, out="trees")
    assert stored < trials()
    assert len(trials()) == len(stored) + len(cells)


def assert_same_game(direct):
    stored = read_gambit(direct.text)
    assert (direct.title, direct.form.words) == (stored.title, stored.form.words)
    for part in ("players", "sets"):
        assert list(getattr(direct.tree, part)) == list(getattr(stored.tree, part))
    for part in ("parent", "set_at", "chance_into", "payoffs"):
        assert getattr(direct.tree, part).tobytes() == getattr(stored.tree, part).tobytes()


@pytest.mark.parametrize(
    "name",
    [
        "leduc_poker",
        "matrix_rps",
        "nim(pile_sizes=1;2;2)",
        "dark_hex(num_rows=2,num_cols=2)",
        "goofspiel(num_cards=3,imp_info=True)",
        "pig(horizon=3,winscore=5)",
    ],
)
def test_a_game_of_openspiel_is_the_game_that_a_run_stores(name):
    assert_same_game(openspiel.read_openspiel(name))


def test_a_table_is_the_game_that_a_run_stores():
    assert_same_game(tables.read_typed_table('A  a/A a,x  y,x y\n"u ""q"" \\",0,-1\nv,-0.0,2\n'))


def test_a_list_may_have_as_many_players_as_the_limit():
    def table(players):
        header = ",".join(f"p{n},p{n} payoff" for n in range(players))
        return "\n".join(
            [header, *(f"{a},{n}" + ",x,1" * (players - 1) for n, a in enumerate("xy"))]
        )

    assert_same_game(tables.read_typed_table(table(100)))
    assert sl.solve(sl.game_from_rules(table(100))).strategy["p0"] == {"start": {"y": 1}}
    with pytest.raises(sl.InputError, match="101 players pass the limit of 100"):
        sl.game_from_rules(table(101))


@pytest.mark.parametrize("name", ["openspiel:kuhn_poker", "prices.csv"])
def test_solving_neither_writes_nor_reads_gambit_text(cli, tmp_path, monkeypatch, name):
    (tmp_path / "prices.csv").write_text(PRICES)
    monkeypatch.setattr(gambit_writer, "_quoted", None)
    monkeypatch.setattr(gambit, "read_gambit", None)
    assert "Value" in cli("solve", name).out
    assert cli("solve", name, "--json").json["exploitability"] == pytest.approx(0)


def test_an_exported_game_solves_as_the_original(cli):
    assert cli("solve", "kuhn-poker", "--efg", "kuhn.efg").status == 0
    solved = cli("solve", "kuhn.efg", "--json").json
    assert solved["value"]["first"] == pytest.approx(-1 / 18)
    assert "first's card: 3" in solved["strategy"]["first"]
