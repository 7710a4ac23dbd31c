"""What `solve` says of a rules file, checked against answers worked out by hand."""

import json
import math

import pytest

import stridelab as sl

GAMBLE = '''"""A sure amount, or a prize if a coin that is tossed afterwards shows heads."""
def play(sure=40, prize=100, heads=0.5):
    if choose("me", ["sure", "gamble"]) == "sure":
        return {"me": sure}
    return {"me": prize * chance({1: heads, 0: 1 - heads}, name="coin")}
'''
SURVEY = '''"""A noisy test of a hidden state, which may be bought before investing."""
def play(fee=1):
    good = chance([True, False], name="state", seen_by=[])
    paid = fee if choose("me", ["test", "skip"]) == "test" else 0
    if paid:
        chance({"pass": 0.9 if good else 0.1, "fail": 0.1 if good else 0.9}, name="result")
    return {"me": (10 if good else -10) * (choose("me", ["invest", "wait"]) == "invest") - paid}
'''
PENNIES = '''"""Even wins `stake` if both show heads and 1 if both show tails, and else loses 1."""
def play(stake=3):
    even = choose("even", ["heads", "tails"], seen_by=[])
    odd = choose("odd", ["heads", "tails"], seen_by=[])
    won = -1 if even != odd else stake if even == "heads" else 1
    return {"even": won, "odd": -won}
'''
STOCK = '''"""Refill at a cost, or use one unit. Running out costs more."""
def play(state=5):
    if choose("me", ["use", "refill"]) == "refill":
        return again(5, {"me": -3}, 0.9)
    return again(max(state - 1, 0), {"me": 1 if state else -9}, 0.9)
'''
POOL = '''"""Each of many players gives to a pool, which is multiplied and shared."""
def play(factor=2.0):
    names = [f"p{number}" for number in range(8)]
    given = [choose(name, range(6), seen_by=[]) for name in names]
    return {name: factor * sum(given) / 8 - gift for name, gift in zip(names, given)}
'''


@pytest.fixture
def game(tmp_path):
    def write(text):
        (tmp_path / "game.rules.py").write_text(text)
        return str(tmp_path / "game.rules.py")

    return write


def table(solution, title):
    [found] = [exhibit for exhibit in solution.exhibits() if exhibit.title == title]
    return found.rows


def spans(solution):
    return {each.parameter: (each.low.value, each.high.value) for each in solution.ranges}


def test_json_has_the_value_the_concept_and_the_strategy(cli, game):
    solved = cli("solve", game(PENNIES), "--json").json
    assert list(solved["value"].items()) == [
        ("even", pytest.approx(1 / 3)),
        ("odd", pytest.approx(-1 / 3)),
    ]
    assert (solved["concept"], solved["exploitability"] < 1e-12) == ("minimax", True)
    assert solved["strategy"]["even"]["start"] == pytest.approx({"heads": 1 / 3, "tails": 2 / 3})


def test_the_terminal_shows_the_mix_and_the_matrix(cli, game):
    shown = " ".join(cli("solve", game(PENNIES)).out.split())
    assert "even start heads (33.3%), tails (66.7%)" in shown
    assert "heads 3*, -3 -1, 1*" in shown


def test_ranges_end_at_the_break_even_points(game):
    solution = sl.solve(game(GAMBLE))
    found = spans(solution)
    assert (found["sure"][1], found["prize"][0], found["heads"][0]) == (50, 80, 0.4)
    assert solution.ranges[0].high.change == "me: sure"
    assert solution.ranges[0].low.beyond == "not tried"


def test_a_range_ends_where_another_equilibrium_is_chosen():
    found = spans(sl.solve("stag-hunt"))
    assert found["stag"][0] == pytest.approx(3, abs=0.002)
    assert spans(sl.solve("prisoners-dilemma"))["reward"][1] == 5


def test_many_like_players_get_a_range_and_a_best_response(game):
    assert spans(sl.solve(game(POOL)))["factor"][1] == 8
    assert sl.solve(game(POOL), against={"others": "random"}).value == {
        "p0": pytest.approx(2 * 7 * 2.5 / 8)
    }


def test_information_is_valued_whether_it_is_drawn_before_or_after_the_choice(game):
    [coin] = sl.solve(game(GAMBLE)).information
    assert (coin.draw, coin.value, coin.in_advance) == ("coin", pytest.approx(70 - 50), True)
    [state] = sl.solve(game(SURVEY)).information
    assert (state.draw, state.value, state.in_advance) == ("state", pytest.approx(5 - 3), False)


def test_the_tree_is_drawn_with_probabilities_and_values(game):
    assert [row[1:] for row in table(sl.solve(game(GAMBLE)), "Game tree")] == [
        (None, 50),
        (0, 40),
        (1, 50),
        (0.5, 100),
        (0.5, 0),
    ]


def test_states_with_the_same_advice_share_a_row(game):
    rows = table(sl.solve(game(STOCK)), "Strategy")
    assert [row[1:3] for row in rows] == [("state: 0", "refill"), ("state: 1 to 5", "use")]


def test_a_risk_tolerance_changes_the_advice(cli, game):
    bold = cli("solve", game(GAMBLE), "--risk-tolerance", 200, "--json").json
    assert bold["value"] == {"me": 50}
    assert bold["certainty_equivalent"] == pytest.approx(-200 * math.log((1 + math.exp(-0.5)) / 2))
    wary = sl.solve(game(GAMBLE), risk_tolerance=50)
    assert wary.strategy["me"]["start"] == {"sure": 1}
    assert wary.certainty_equivalent == pytest.approx(40)


@pytest.mark.parametrize(
    ("strategy", "earned"),
    [
        ({"heads": "3/4", "Tails": "25%"}, 2),
        ({"start": "tails"}, 1),
        ({"odd": {"otherwise": "random"}}, 1),
    ],
)
def test_best_response_to_a_file(cli, game, tmp_path, strategy, earned):
    (tmp_path / "odd.json").write_text(json.dumps(strategy))
    solved = cli("solve", game(PENNIES), "--against", "odd=odd.json", "--json").json
    assert solved["value"]["even"] == pytest.approx(earned)


def test_a_printed_solution_serves_as_the_file(cli, game, tmp_path):
    (tmp_path / "solved.json").write_text(cli("solve", game(PENNIES), "--json").out)
    solved = cli("solve", game(PENNIES), "--against", "even=solved.json", "--json").json
    assert solved["value"]["odd"] == pytest.approx(-1 / 3)


def test_best_response_to_tit_for_tat_defects_only_in_the_last_round():
    solved = sl.solve("repeated-prisoners-dilemma", against={"second": "tit-for-tat"})
    assert solved.value["first"] == 9 * 3 + 5


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (PENNIES, ["--against", "od=random"], "did you mean 'odd'"),
        (PENNIES, ["--against", "odd"], "expected PLAYER=random"),
        (PENNIES, ["--against", "odd=edge"], "unknown option 'edge'"),
        (PENNIES, ["--against", "odd=absent.json"], "absent.json: cannot be read"),
        (PENNIES, ["--risk-tolerance", "5"], "for games of one player"),
        (GAMBLE, ["--risk-tolerance", "0"], "cannot be 0"),
        (GAMBLE, ["--risk-tolerance", "nan"], "finite"),
        (STOCK, ["--efg", "out.efg"], "states recur"),
    ],
)
def test_bad_flags_name_the_cause(cli, game, text, flags, message):
    finished = cli("solve", game(text), *flags)
    assert finished.status == 2
    assert message in finished.err


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ({"heads": 0.5, "tails": 0.6}, "add up to 1.1"),
        ({"heads": "often"}, "not a probability"),
        ({"strat": "heads"}, "did you mean 'start'"),
        ({}, "no choice is given for 'start'"),
    ],
)
def test_bad_strategies_name_the_cause(game, strategy, message):
    with pytest.raises(sl.InputError, match=message):
        sl.solve(game(PENNIES), against={"odd": strategy})
