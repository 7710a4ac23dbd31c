"""Each game of the library gives the result of the source that its file cites."""

from fractions import Fraction
from functools import reduce
from operator import xor

import pytest

import stridelab as sl
from stridelab.games.extensive.references import LIBRARY, OWN_RULES, game_names
from stridelab.rules_files.parameters import parameters_told
from stridelab.rules_files.script import read_script

NAMES = [name for name in game_names() if name != OWN_RULES]
THIRD = dict.fromkeys(["rock", "paper", "scissors"], 1 / 3)

# The first player's value, and their strategy at the start where that is pinned down.
RESULTS = [
    # Defecting is dominant, and by backward induction it stays so in every round.
    ("prisoners-dilemma", {}, 1, {"defect": 1}),
    ("repeated-prisoners-dilemma", {"rounds": 7}, 7, {"defect": 1}),
    ("stag-hunt", {}, 4, {"stag": 1}),
    ("battle-of-the-sexes", {}, 2, {"opera": 1}),
    # Going straight has probability pride / crash.
    ("chicken", {}, -0.1, {"swerve": 0.9, "straight": 0.1}),
    ("matching-pennies", {}, 0, {"heads": 0.5, "tails": 0.5}),
    ("rock-paper-scissors", {}, 0, THIRD),
    # Each move is played in proportion to the prize of the duel that it has no part in.
    ("rock-paper-scissors", {"rock": 2}, 0, {"rock": 0.25, "paper": 0.5, "scissors": 0.25}),
    ("ultimatum", {}, 10, {"0": 1}),
    ("centipede", {}, 4, {"take": 1}),
    ("public-goods", {}, 20, {"0": 1}),
    ("public-goods", {"players": 40}, 20, {"0": 1}),
    ("beauty-contest", {"highest": 30}, 1 / 5, {"0": 1}),
    # Each of n firms makes (a - c) / (n + 1), and earns the square of that.
    ("cournot", {}, 64, {"8": 1}),
    ("cournot", {"firms": 5}, 16, {"4": 1}),
    # The price is the cost, or on a grid one step above it.
    ("bertrand", {}, 4, {"4": 1}),
    # The leader makes (a - c) / 2, and earns (a - c)^2 / 8.
    ("stackelberg", {}, 72, {"12": 1}),
    # Bids are uniform, and the whole prize is bid away.
    ("all-pay-auction", {"prize": 5}, 0, dict.fromkeys("01234", 0.2)),
    ("colonel-blotto", {}, 0, None),
    # Both types order beer, and nobody duels.
    ("signalling", {}, 2.9, None),
    # With 30% guilty, 60% are convicted: all the guilty, and 3 in 7 of the innocent.
    ("bayesian-persuasion", {}, 0.6, {"7": 1}),
    ("kuhn-poker", {}, -1 / 18, None),
    ("leduc-poker", {}, -0.085606424, None),
    ("nim", {}, 1, {"(1, 2)": 1}),
    # The order is the (price - cost) / price = 3/4 quantile of demand.
    ("newsvendor", {}, 139.5, {"30": 1}),
    # Pass over the first 3 of 10, and then hire the first who leads.
    ("secretary", {}, float(Fraction(3, 10) * sum(Fraction(1, k) for k in range(3, 10))), None),
    ("inventory", {}, 17.5318096, {"3": 1}),
]


@pytest.mark.parametrize(("name", "parameters", "value", "opening"), RESULTS)
def test_textbook_result(name, parameters, value, opening):
    solution = sl.solve(sl.game(name, **parameters))
    first = next(iter(solution.value))
    assert solution.value[first] == pytest.approx(value, abs=1e-7)
    assert solution.exploitability < 1e-8
    if opening:
        assert next(iter(solution.strategy[first].values())) == pytest.approx(opening)


def test_every_game_has_a_result():
    assert {row[0] for row in RESULTS} == set(NAMES)


@pytest.mark.parametrize(
    ("name", "mixed_value"), [("battle-of-the-sexes", 2 / 3), ("stag-hunt", 3)]
)
def test_coordination_games_have_two_more_equilibria(name, mixed_value):
    others = sl.solve(name).other_equilibria
    (mixed,) = (other for other in others if len(other.strategy["first"]["start"]) == 2)
    assert (len(others), mixed.value["first"]) == (2, pytest.approx(mixed_value))


@pytest.mark.parametrize("heaps", [(1, 2, 3), (2, 2), (1, 1, 1), (1, 3, 4), (4,)])
def test_nim_is_lost_exactly_when_the_heaps_cancel(heaps):
    assert sl.solve(sl.game("nim", heaps=heaps)).value["first"] == (1 if reduce(xor, heaps) else -1)


@pytest.mark.parametrize("name", NAMES)
def test_players_are_told_every_parameter_and_the_file_names_its_source(name):
    text = (LIBRARY / f"{name}.rules.py").read_text("utf-8")
    script = read_script(text)
    assert {p.name for p in script.parameters} - {"state"} == parameters_told(script.docstring)
    assert all(parameter.description for parameter in script.parameters)
    assert "\n# Source: " in text


def test_the_library_is_listed_with_its_parameters(cli):
    assert set(NAMES) <= set(cli("games").out.split())
    assert "The size of a bet." in cli("games", "kuhn-poker").out


@pytest.mark.parametrize(
    ("opponent", "best"),
    # Cooperating until the last round is a best response to each.
    [("tit-for-tat", 9 * 3 + 5), ("grim", 9 * 3 + 5), ("win-stay-lose-shift", 9 * 3 + 5)],
)
def test_regret_is_against_the_best_response_to_a_fixed_strategy(opponent, best, tmp_path):
    for agent in ("reference", "random"):
        seats = {"first": agent, "second": opponent}
        run = sl.run("repeated-prisoners-dilemma", seats=seats, out=tmp_path / agent)
        own = run.decisions().query("seat == 'first'")
        payoff = run.summary().query("seat == 'first'")["mean_payoff"].item()
        assert payoff + own["regret"].sum() == pytest.approx(best)
        assert (payoff == best) == (agent == "reference")


@pytest.mark.parametrize(
    ("agent", "replies"),
    [("tit-for-tat", "ccdcdd"), ("grim", "ccdddd"), ("win-stay-lose-shift", "ccddcd")],
)
def test_fixed_strategies_answer_as_they_are_known_to(agent, replies):
    game, history = sl.game("repeated-prisoners-dilemma"), []
    for move in "cdcddc":
        history.append({"c": "cooperate", "d": "defect"}[move])
        history.append(sl.agent(agent).decide(game.view("second", history)).action)
    assert "".join(reply[0] for reply in history[1::2]) == replies


def test_a_fixed_strategy_refuses_another_kind_of_game(cli):
    refused = cli("run", "kuhn-poker", "--agent", "grim")
    assert refused.status == 2
    assert "grim plays repeated games" in refused.err
