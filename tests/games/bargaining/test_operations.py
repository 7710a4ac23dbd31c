import json

import pytest

import stridelab as sl
from stridelab.reasoning.sandbox import Sandbox
from stridelab.reasoning.workspace import Workspace


def workspace(name, history=(), **parameters):
    rules = sl.game(name, **parameters).instance(0)
    state = rules.recall(history, {})
    return Workspace(rules.toolkits[0], rules.view(state, rules.movers(state)[0]))


@pytest.mark.parametrize(
    ("name", "history", "program", "advice"),
    [
        ("bargaining", [], "get_price(round=1)", "call set_price from the last round back"),
        ("bargaining", [], "waiting_utility(round=4)", "round must be from 1 to 3"),
        ("bargaining-multi", [], "waiting_utility(round=1)", "call set_package"),
        ("bargaining-multi", [], "accept_if_worth(package=[1], utility=0)", "must list 3 shares"),
        ("bargaining-private", [], "set_demand(round=1)", "round 2 has no profit yet"),
        ("bargaining-private", [], "set_profit(round=3)", "round 3 has no demand yet"),
        ("bargaining-private", [], "set_demand(3); bisect_cutoff(3)", "has had no offer yet"),
        ("bargaining-private", [], "waiting_utility(round=3)", "you make the offers"),
        ("bargaining-private", [0.9] * 3, "waiting_utility(round=3)", "call bisect_cutoff"),
    ],
)
def test_a_step_out_of_order_says_what_is_missing(name, history, program, advice):
    assert advice in workspace(name, history).think(program).thought.error


@pytest.mark.parametrize(
    ("name", "history", "parameters"),
    [
        ("bargaining", [0.1, "reject"], {"seller_walk_away": 0.6}),
        ("bargaining-multi", [[0, 0, 0], "reject"], {}),
        ("bargaining-private", [0.7, "reject"], {"value_low": 0.1, "seller_walk_away": 0.3}),
    ],
)
def test_repeating_every_step_changes_nothing(name, history, parameters):
    space = workspace(name, history, **parameters)
    first, again = (space.think(space.toolkit.algorithm).thought.answer for _ in range(2))
    assert first is not None
    assert again == first


@pytest.mark.parametrize(
    ("name", "history", "parameters"),
    [
        ("bargaining", [0.1, 0.9], {"rounds": 5}),
        ("bargaining", [0.1, "reject"], {"rounds": 5, "first_proposer": "seller"}),
        ("bargaining", [0.1, 0.9], {"rounds": 5, "tick": 0.05}),
        ("bargaining", [0.1, "reject"], {"rounds": 5, "tick": 0.05}),
        ("bargaining-multi", [[0, 0, 0], "reject"], {"rounds": 5}),
        ("bargaining-multi", [[1, 1, 0.9]], {}),
        ("bargaining-private", [0.3, "reject"], {}),
        ("bargaining-private", [0.6, "reject"], {"cost_high": 1}),
        ("bargaining-private", [0.2], {"buyer_value": 0.9}),
    ],
)
def test_the_baselines_worked_code_is_right_in_mid_game_too(name, history, parameters):
    space = workspace(name, history, **parameters)
    facts = space.memory.view.model_dump(mode="json")
    printed = Sandbox().run(space.toolkit.worked_code, {"facts": facts}, {}, 10).printed.strip()
    expected = space.think(space.toolkit.algorithm).thought.answer
    assert (printed if printed.isalpha() else json.loads(printed)) == pytest.approx(expected)
