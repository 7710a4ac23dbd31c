"""`negotiation-multi`: its frontier, its equilibrium, its scores and Genius's files."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import stridelab as sl
from stridelab.games.bargaining.issues.frontier import pareto_frontier
from stridelab.models.scripted import ScriptedModel

GENIUS = Path(__file__).with_name("genius")
PROFILES = {f"{side}_values": GENIUS / f"{side}.xml" for side in ("buyer", "seller")}
OTHER = {"buyer": "seller", "seller": "buyer"}


def gains_of(instance):
    """What every package gives each side, by brute force."""
    values = {"buyer": instance.buyer_values, "seller": instance.seller_values}
    return [
        {side: sum(map(dict.get, own.values(), package)) for side, own in values.items()}
        for package in product(*instance.buyer_values.values())
    ]


@pytest.mark.parametrize("seed", range(10))
def test_the_frontier_is_what_no_package_beats(seed):
    buyer, seller = np.random.default_rng(seed).integers(-5, 6, (2, 4, 4)).astype(float)
    pairs = {(sum(b), sum(s)) for b, s in zip(product(*buyer), product(*seller), strict=True)}
    best = {p for p in pairs if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in pairs)}
    found = pareto_frontier(buyer, seller, most=10**6)
    assert sorted(zip(*found.worths.values(), strict=True)) == sorted(best)
    assert (buyer[range(4), found.choices].sum(axis=1) == found.worths["buyer"]).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_equilibrium_agrees_with_induction_over_all_packages(seed):
    discounts, outside = {"buyer": 0.9, "seller": 0.7}, {"buyer": 20, "seller": 5}
    parameters = {f"{side}_discount": discounts[side] for side in OTHER}
    parameters |= {f"{side}_outside_option": outside[side] for side in OTHER}
    instance = sl.game("negotiation-multi", rounds=5, **parameters).instance(seed)
    owed = outside
    for side in ("buyer", "seller", "buyer", "seller", "buyer"):
        taken = (g for g in gains_of(instance) if g[OTHER[side]] >= owed[OTHER[side]] - 1e-9)
        deal = max(taken, key=lambda gains: (gains[side], gains[OTHER[side]]))
        owed = {each: max(discounts[each] * deal[each], outside[each]) for each in OTHER}
    solution = instance.solve()
    assert (solution.buyer_utility, solution.seller_utility) == (deal["buyer"], deal["seller"])


def test_regret_is_against_the_best_package_that_the_opponent_would_take(tmp_path):
    game = sl.game("negotiation-multi", rounds=1)
    run = sl.run(
        game=game, agent="adaptive", seats={"seller": "stubborn"}, trials=4, out=tmp_path / "run"
    )
    decisions = run.decisions().query("seat == 'buyer'").set_index("trial")
    payoffs = run.trials().query("seat == 'buyer'").set_index("trial")["payoff"]
    for number in range(4):
        gains = gains_of(game.instance(0, number))
        least = 0.6 * max(each["seller"] for each in gains)
        best = max(each["buyer"] for each in gains if each["seller"] >= least - 1e-9)
        assert decisions["regret"][number] == pytest.approx(best - payoffs[number])


def test_a_seat_is_told_its_own_values_alone():
    game = sl.game("negotiation-multi", **PROFILES)
    view = game.view("buyer")
    assert '"1000" 0.42' in view.describe_instance()
    assert "0.55" not in view.model_dump_json() and view.terms.seller_values is None


def test_profiles_of_genius():
    solution = sl.solve(sl.game("negotiation-multi", rounds=1, **PROFILES))
    assert solution.offers[0].package == {"Rent": "1000", "Term": "12 months"}
    assert (solution.buyer_utility, solution.seller_utility) == (0.57, 0.7)


def test_values_are_drawn_over_a_domain_of_genius():
    instance = sl.game("negotiation-multi", domain=GENIUS / "domain.xml").instance(3)
    assert list(instance.seller_values["Rent"]) == ["900", "1000", "1100"]


def changed(tmp_path, old, new, encoding="utf-8"):
    path = tmp_path / "buyer.xml"
    path.write_text((GENIUS / "buyer.xml").read_text().replace(old, new), encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_issue_over_whole_numbers_and_a_discount(tmp_path, encoding):
    more = (
        '<issue index="3" type="integer" name="Keys" lowerbound="1" upperbound="3">'
        '<evaluator ftype="linear" offset="-0.5" slope="0.5"/></issue>'
        '<weight index="3" value="0,2"/></objective><discount_factor value="0.25"/>'
    )
    path = changed(tmp_path, '</objective>\n<discount_factor value="1.0"/>', more, encoding)
    instance = sl.game("negotiation-multi", buyer_values=path, rounds=2).sample
    assert instance.buyer_values["Keys"] == {"1": 0, "2": 0.1, "3": 0.2}
    assert (instance.buyer_discount, instance.buyer_outside_option) == (0.5, 0.3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</objective>", "", "buyer.xml: not well-formed XML: mismatched tag: line"),
        ('evaluation="6"', "", "issue Rent: <item> '1000' needs a number as its evaluation"),
        ("<weight", "<w", "this is a domain"),
        ('<weight index="2"', '<weight index="7"', "issue Term: no <weight>"),
        ('value="1100"', 'value="1200"', "seller_values: give a worth for each option of Rent"),
        ("<utility_space>", '<!DOCTYPE a [<!ENTITY b "c">]><utility_space>', "declares entities"),
    ],
)
def test_a_faulty_profile(tmp_path, old, new, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game("negotiation-multi", **PROFILES | {"buyer_values": changed(tmp_path, old, new)})


@pytest.mark.parametrize(
    "answer",
    [
        '{"Term": "6 months", "Rent": 900}',
        "Rent: 900; Term: 6 Months",
        "**rent = 900, term = 6 months**",
    ],
)
def test_a_model_may_write_a_package_in_several_ways(answer):
    agent = sl.agent("direct", model=ScriptedModel([f"Answer: {answer}"]))
    action = agent.decide(sl.game("negotiation-multi", **PROFILES).view()).action
    assert json.loads(action) == {"Rent": "900", "Term": "6 months"}


def test_too_many_efficient_packages_are_refused_with_the_limit():
    def values(sign):
        return {"a": {0: 0, 1500: sign}, "b": {0: 0, 1500: sign * 2**0.5}}

    steps = {"a": 1, "b": 1}
    game = sl.game(
        "negotiation-multi", buyer_values=values(1), seller_values=values(-1), steps=steps
    )
    with pytest.raises(sl.InputError, match=r"too large .* more than 2,000,000 .* fewer issues"):
        sl.solve(game)
