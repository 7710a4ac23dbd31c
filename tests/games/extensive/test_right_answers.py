"""Wide payoffs, forbidden moves, shared values and secrets give the right answer or a refusal."""

import json
from pathlib import Path

import pytest

import stridelab as sl
from stridelab.games.extensive.first_choice import first_choice
from stridelab.games.extensive.sources import describe

CASES = Path(__file__).parents[2] / "cases"


def solved(body, signature="", top=""):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return sl.solve(
        sl.game_from_rules(f"NO = float('-inf'); {top}\ndef play({signature}):\n{lines}")
    )


@pytest.mark.parametrize(
    ("name", "player", "value"),
    [
        ("wide/huge-payoff.efg", "smuggler", 4),
        ("wide/huge-penalty.csv", "kicker", 0.2),
        ("wide/shifted.csv", "north", 20000000000.5),
        ("rules/lone-penalty.rules.py", "p", 2),
        ("rules/shared-dict.rules.py", "seller", 8),
    ],
)
def test_case_gives_its_value(name, player, value):
    solution = sl.solve(str(CASES / name))
    assert solution.value[player] == pytest.approx(value, rel=0, abs=1e-9)
    assert solution.exploitability == 0


def test_a_shifted_value_is_shown_with_the_digits_that_matter(cli):
    assert "20000000000.5" in cli("solve", CASES / "wide/shifted.csv").out


def test_large_options_that_differ_are_not_merged():
    assert solved('return {"a": choose("a", [1e13, 1e13 + 0.5]) - 1e13}').value == {"a": 0.5}


def test_the_choice_that_is_named_now_is_the_one_advised_on():
    text = """def play():
    card = chance([1, 2])
    return {"me": choose("me", [0, 3], name="now" if card >= LOWEST else "later") * (2 * card - 3)}
"""
    assert first_choice(describe(text.replace("LOWEST", "2"), {})) == {0: 0, 3: 1}
    with pytest.raises(sl.InputError, match="in 2 situations"):
        first_choice(describe(text.replace("LOWEST", "1"), {}))


def test_a_forbidden_move_is_not_offered_solved_for_or_stored(cli):
    Path("g.rules.py").write_text(
        (CASES / "rules/lone-penalty.rules.py").read_text().replace("-1e15", "float('-inf')")
    )
    assert sl.game("g.rules.py").view("p").space.options == ("a", "b")
    assert json.loads(cli("solve", "g.rules.py", "--json").out)["value"] == {"p": 2}
    assert cli("run", "g.rules.py", "--agent", "random", "-n", "9").status == 0
    assert cli("check", "g.rules.py").status == 0


def test_a_parameter_may_forbid_a_move(cli):
    Path("g.rules.py").write_text(
        'def play(prize=5):\n    return {"me": [2, prize][choose("me", [0, 1])]}'
    )
    setting = ("g.rules.py", "--set", "prize=-inf")
    assert json.loads(cli("solve", *setting, "--json").out)["value"] == {"me": 2}
    assert cli("run", *setting, "--agent", "random", "-n", "3", "--out", "run").status == 0
    assert cli("report", "run").status == 0
    assert sl.game("g.rules.py", prize=float("-inf")).view("me").space.options == (0,)


def test_a_move_that_leaves_no_allowed_one_is_forbidden_too():
    body = """day, load = state
if day == 3: return {"me": 0 if load <= 5 else NO}
take = choose("me", [4, 2, 0])
return again((day + 1, load + take + chance([0, take // 4])), {"me": take ** 2})"""
    solution = solved(body, "state=(0, 0)")
    assert solution.value == {"me": 16}
    assert "state: (2, 6)" not in solution.strategy["me"]


def test_a_forbidden_move_may_lead_out_of_bounds():
    body = 'to = state + choose("me", [-1, 1])\n'
    body += 'return again(to, {"me": to if 0 <= to < 2 else NO}, 0.5)'
    assert solved(body, "state=0").value["me"] == pytest.approx(4 / 3)


def test_an_option_may_be_forbidden_to_many_like_players():
    body = "q = [choose(p, range(5), seen_by=[]) for p in range(30)]\n"
    body += "return {p: sum(q) / 2 - q[p] if q[p] > 1 else NO for p in range(30)}"
    assert solved(body).strategy["7"]["start"] == {"2": 1}
    with pytest.raises(sl.InputError, match="always forbidden"):
        solved(body.replace("q[p] > 1", "sum(q) > 1"))


@pytest.mark.parametrize("foul", ["-inf inf -inf inf 0 0", "-inf inf 9 -9 0 0"])
def test_a_gambit_file_may_forbid_a_move(foul, tmp_path):
    cells = [["2 -2", "-1 1", "inf -inf"], ["-1 1", "1 -1", "inf -inf"]]
    words = foul.split()
    cells.append([" ".join(words[at : at + 2]) for at in (0, 2, 4)])
    paid = " ".join(row[column] for column in range(3) for row in cells)
    path = tmp_path / "g.nfg"
    path.write_text(f'NFG 1 R "" {{ "kicker" "keeper" }} {{ 3 3 }} {paid}')
    assert sl.solve(str(path)).strategy["kicker"]["start"] == pytest.approx({"1": 0.4, "2": 0.6})


BOTH = 'a, b = [choose(p, [0, 1], seen_by=[]) for p in "ab"]\n'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('choose("a", [0, 1])\nreturn {"a": NO}', "line 3: a has no allowed move at the start"),
        ('return {"a": -NO if choose("a", [0, 1]) else 1}', "a gets inf after a chose 1"),
        (
            BOTH + 'return {"a": NO, "b": NO} if a and b else {"a": a, "b": b}',
            "line 4: a gets -inf after a chose 1; b chose 1",
        ),
    ],
)
def test_an_infinite_payoff_that_is_no_forbidden_move_is_refused(body, message):
    with pytest.raises(sl.InputError, match=message):
        solved(body)


PICK = 'x = choose("a", [1, 3, 2])\n'


@pytest.mark.parametrize(
    ("body", "signature", "top", "value"),
    [
        (PICK + 'D["a"] = x\nreturn again(1, D) if state == 0 else {}', "state=0", "D = {}", 3),
        (
            PICK + 'd = {"a": x}\nend = again(1, d)\nd["a"] = 0\nreturn {} if state else end',
            "state=0",
            "",
            3,
        ),
        (
            "s = [chance([1, 3])]\nend = again(s)\ns[0] = 0\n"
            'return {"a": state[0]} if state else end',
            "state=[]",
            "",
            2,
        ),
        (PICK + 'paid["a"] += x\nreturn paid', 'paid={"a": 0}', "", 3),
        (PICK + 'if x not in M: M[x] = x * x\nreturn {"a": M[x]}', "", "M: dict = {}", 9),
        (
            'h = [[1], [2]]\nchoose("a", h).append(5)\nchance([0, 1])\nreturn {"a": sum(h[1])}',
            "",
            "",
            7,
        ),
        (
            'p = {1: 0.5, 3: 0.5}\nx = chance(p)\np[1], p[3] = 1, 0\nreturn {"a": x + chance(p)}',
            "",
            "",
            3,
        ),
    ],
)
def test_a_value_that_is_used_again_or_changed_counts_as_it_was(body, signature, top, value):
    assert solved(body, signature, top).value == {"a": value}


RARE = 'x = choose("a", range(60))\n'


@pytest.mark.parametrize(
    ("body", "top"),
    [
        (RARE + 'if x == 37: D["a"] = 9\nelif x == 39: D["a"] = 0\nreturn D', 'D = {"a": 0}'),
        (RARE + 'seen = S\nif x == 37: seen.append(1)\nreturn {"a": len(S) * (x == 38)}', "S = []"),
        (
            RARE + 'return {"a": count() if x in (37, 38) else 0}',
            "\ndef count(n=[]): n.append(1); return len(n)",
        ),
        (
            RARE + 'return {"a": deck().pop() if x in (37, 38) else 0}',
            "import functools\n@functools.cache\ndef deck(): return [5, 1]",
        ),
        (RARE + 'return {"a": next(N) if x in (37, 38) else 0}', "N = iter([1, 2])"),
        (
            RARE + 'if x == 37: B.on = 1\nreturn {"a": B.on * (x == 38)}',
            "\nclass Box:\n def __init__(self): self.on = 0\nB = Box()",
        ),
    ],
)
def test_what_one_play_leaves_for_another_is_refused(body, top):
    with pytest.raises(sl.InputError, match=r"line \d: the rules are not deterministic"):
        solved(body, top=top)


@pytest.mark.parametrize("command", ["solve", "run --agent random", "check"])
def test_a_hidden_draw_in_the_state_is_refused_by_name(cli, command):
    refused = cli(*command.split(), CASES / "rules/secret-in-state.rules.py")
    assert refused.status != 0
    assert "line 4: the draw oil" in " ".join((refused.err + refused.out).split())


GUESS = '\nwon = choose("b", [0, 1]) == state\nreturn {"a": -won, "b": won}'


@pytest.mark.parametrize(
    "hiding",
    [
        'x = choose("a", [0, 1], name="box", seen_by=[])',
        'x = choose("a", [0, 1], name="box", seen_by=[]); choose("b", [0, 1], seen_by=[])',
        'chance([0, 1], seen_by=[]); x = chance([0, 1], name="box", seen_by=["a"])',
    ],
)
def test_a_secret_in_the_state_is_refused_until_it_is_revealed(hiding):
    body = f"if state is None: {hiding}; REVEAL; return again(x)" + GUESS
    with pytest.raises(sl.InputError, match=r"line 3: .* box \[0, 1\] is hidden from b"):
        solved(body.replace("REVEAL", "pass"), "state=None")
    assert solved(body.replace("REVEAL", "reveal(x)"), "state=None").value["b"] == 1


@pytest.mark.parametrize("hidden", ["[]", '[] if p == "a" else None'])
def test_rounds_of_simultaneous_moves_may_decide_the_state(hidden):
    body = BOTH.replace("[]", hidden) + (
        "day, lead = state[0] + 1, state[1] + (a == b)\n"
        'return again((day, lead)) if day < 3 else {"a": lead, "b": -lead}'
    )
    assert solved(body, "state=(0, 0)").value["a"] == 1.5


SECOND_SEEN = BOTH.replace("[]", '[] if p == "a" else None')
SAVING = """if b or state[0] == 2: return {"a": state[1] - a, "b": -state[1]}
return again((state[0] + 1, state[1] + a), {"a": -a})"""
GUESS_LAST = 'return again((1, a)) if state[0] == 0 else {"a": 0, "b": b == state[1]}'


@pytest.mark.parametrize("body", [SECOND_SEEN + SAVING, BOTH + GUESS_LAST])
def test_a_move_that_is_only_stored_away_each_round_is_a_secret(body):
    with pytest.raises(sl.InputError, match=r"a's choice \[0, 1\] is hidden from b"):
        solved(body, "state=(0, 0)")


def test_dreshers_inspection_game_has_its_value_and_says_what_is_shown():
    body = """days, visits = state
if not 0 < visits < days: return {"a": -(visits == 0), "b": visits == 0}
BOTH
if b: return {"a": 2 * a - 1, "b": 1 - 2 * a}
return again((days - 1, visits - a))"""
    with pytest.warns(sl.InputWarning, match="shown after each round"):
        solution = solved(body.replace("BOTH\n", BOTH), "state=(5, 2)")
    # With n days and m visits it is -C(n - 1, m) / (C(n, 0) + ... + C(n, m)).
    assert solution.value["a"] == pytest.approx(-6 / 16)


def test_other_equilibria_of_a_large_tree_are_checked_and_valued():
    solution = solved(
        'a, b = [choose(p, range(75), seen_by=[]) for p in "ab"]\n'
        'return {"a": (a == b) * (1 + a), "b": (a == b) * 2}'
    )
    assert [other.value["a"] for other in solution.other_equilibria] == list(range(74, 0, -1))


def test_a_secret_may_reach_a_state_in_which_nobody_chooses():
    body = 'if state: return {"a": state}\nx = chance([1, 3], seen_by=[])\n'
    assert solved(body + 'return again(x * choose("a", [1, 2]))', "state=0").value == {"a": 4}


def test_openspiels_repeated_game_hides_only_the_present_round():
    solution = sl.solve("openspiel:repeated_game(stage_game=matrix_mp(),num_repetitions=2)")
    assert solution.value == {"player0": 0, "player1": 0}
    assert [len(strategy) for strategy in solution.strategy.values()] == [5, 5]


def test_a_run_says_when_players_are_not_shown_the_tree(cli):
    Path("g.nfg").write_text('NFG 1 R "" { "me" } { 1001 } ' + "1 " * 1001)
    assert "not shown a tree" in cli("run", "g.nfg", "--agent", "random", "-n", "1").err


def test_what_the_reader_of_a_gambit_file_assumed_comes_with_the_solution(tmp_path):
    (tmp_path / "g.efg").write_text(
        'EFG 2 R "" { "me" }\nc "" 1 "" { "x" 0.33333 "x" 0.66666 } 0\n'
        't "" 1 "" { 3 }\nt "" 2 "" { 0 }'
    )
    with pytest.warns(sl.InputWarning):
        notes = " ".join(sl.solve(str(tmp_path / "g.efg")).notes)
    assert "add up to 0.99999" in notes
    assert "'x' is repeated" in notes
