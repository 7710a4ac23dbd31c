"""The games of stridebench-2: exact, hard for simple rules, told in full, and never changed.

Each solver here works from the terms as a player is told them, with the hidden facts listed one by
one, and shares nothing with the rules files.
"""

import json
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.optimize import linprog

import stridelab as sl
from stridelab.contract.checks import check_game
from stridelab.core.chance import Chance
from stridelab.core.stepper import Stepper, first_view
from stridelab.games.stridebench import instances
from stridelab.games.stridebench.families import FAMILIES, LEVELS
from stridelab.games.stridebench.instances import instance_of
from stridelab.models.environment import home
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.thoughts import fenced
from stridelab.values import digest


def mean(values):
    values = list(values)
    return Fraction(sum(values)) / len(values)


def split(cases, seen):
    """The cases by what each would show, with the share of each group."""
    groups = {}
    for case in cases:
        groups.setdefault(seen(case), []).append(case)
    return [(shown, tuple(own), Fraction(len(own), len(cases))) for shown, own in groups.items()]


def planning(lamps, pulls, levers, spark_after, sparks, spark):
    def value(lit, pulled):
        if pulled == pulls:
            return 2 ** len(lit) - 1
        ring = zip(lamps[-1] + lamps, lamps, lamps[1:] + lamps[0], strict=False)
        changed = {own for left, own, right in ring if (left in lit) != bool({own, right} & lit)}
        values = []
        for flipped in levers.values():
            after = changed ^ set(flipped)
            calm = value(after, pulled + 1)
            sparked = value(after ^ set(spark), pulled + 1) if pulled + 1 == spark_after else calm
            values.append(calm + sparks * (sparked - calm))
        return max(values)

    return value(set(), 0)


def exploring(layers, days, lease, sites):
    def has_oil(hard, name):
        return all(len(hard & set(fact)) % 2 == odd for fact, odd in sites[name]["needs"])

    @cache
    def value(grounds, open_sites, left):
        drilling = (
            sum(
                share * (oil * sites[name]["prize"] + value(rest, open_sites - {name}, left - 1))
                for oil, rest, share in split(grounds, lambda hard, name=name: has_oil(hard, name))
            )
            for name in open_sites
        )
        return max(lease * left, *drilling) if left else 0

    grounds = (frozenset(c) for n in range(len(layers) + 1) for c in combinations(layers, n))
    return value(tuple(grounds), frozenset(sites), days)


def welfare(bids, taken=""):
    """The highest sum, and its winners, by trying every set of bids."""
    if not bids:
        return 0, ()
    (name, bid), *rest = bids
    skipped = welfare(rest, taken)
    if set(bid["bundle"]) & set(taken):
        return skipped
    total, winners = welfare(rest, taken + bid["bundle"])
    return max(skipped, (total + bid["value"], (name, *winners)))


def mechanisms(lots, bids, prices):
    sold, points = set(), 15 * prices
    for bundle in sorted(bids[name]["bundle"] for name in welfare(list(bids.items()))[1]):
        fitting = [
            b for b in bids.values() if bundle[0] in b["bundle"] and not sold & set(b["bundle"])
        ]
        sold, points = sold | set(bundle), points + 5 * (len(fitting) > 1)
    return points


def haggling(extras, worths, bare, close, rounds, offers):
    def reply(order, name):
        offer = offers[name]
        gap = offer["price"] - bare - sum(order[extras.index(each)] for each in offer["extras"])
        return "deal" if gap <= 0 else gap <= close

    @cache
    def value(orders, unused, left):
        values = (
            sum(
                share
                * (offers[o]["profit"] if said == "deal" else value(rest, unused - {o}, left - 1))
                for said, rest, share in split(orders, lambda order, o=o: reply(order, o))
            )
            for o in unused
        )
        return max(values) if left else 0

    return value(tuple(permutations(worths)), frozenset(offers), rounds)


def auctions(sets, raises, coins, rival_coins):
    @cache
    def value(held, lost, own, other):
        open_sets = [set(each) for each in sets if not lost & set(each)]
        if not open_sets or any(each <= held for each in open_sets):
            return 100 + own if open_sets else 0
        lot = min(set().union(*open_sets) - held)
        return max(
            min(
                value(held | {lot}, lost, own - bid, other),
                value(held, lost | {lot}, own, rest) if rest >= 0 else 1000,
            )
            for bid in range(own + 1)
            for rest in [other - bid - raises[lot]]
        )

    return value(frozenset(), frozenset(), coins, rival_coins)


def opponents(rounds, modulus, starts, steps, breaks_below, prize):
    beats = {"rock": "scissors", "paper": "rock", "scissors": "paper"}

    def after(move, numbers, left):
        def seen(n):
            return ("rock", "paper", "scissors")[n % 3], (
                n**2 + steps[move]
            ) % modulus < breaks_below

        total = 0
        for (answer, broke), rest, share in split(numbers, seen):
            gain = (beats[move] == answer) - (beats[answer] == move)
            later = [(n**2 + steps[move]) % modulus for n in rest]
            total += share * (gain + (prize if broke else value(later, left - 1)))
        return total

    def value(numbers, left):
        return max(after(move, numbers, left) for move in beats) if left else 0

    return value(starts, rounds)


def search(targets):
    @cache
    def wins(board):
        return not board or any(not wins(board - {token} - set(targets[token])) for token in board)

    return 100 * wins(frozenset(targets))


def bluffing_matrix(hands=(), beaten_by=(), stakes=(), faces=(), sides=0, calls=(), fold=1, fine=0):
    """A row for each pure strategy of the player, and a column for each of the rival's."""

    def pay(hand, move, answer):
        if answer == "fold":
            return fold
        if hands:
            return stakes[move[1]] * (-1 if move[0] in beaten_by[answer] else 1)
        total = hand + move[0]
        return (1 + (move[1] == "double")) * (-fine if total in calls[answer] else total)

    words = list(stakes) or ["single", "double"]
    moves = [
        list(product(hand if hands else range(1, sides + 1), words)) for hand in hands or faces
    ]
    plans = list(product(["fold", *beaten_by, *calls], repeat=2))
    return np.array(
        [
            [
                mean(
                    pay(h, m, plan[words.index(m[1])])
                    for h, m in zip(hands or faces, row, strict=True)
                )
                for plan in plans
            ]
            for row in product(*moves)
        ],
        dtype=float,
    )


def bluffing(**terms):
    matrix = bluffing_matrix(**terms)
    lowest = matrix.min() - 1
    weights = linprog(np.ones(len(matrix)), -(matrix - lowest).T, -np.ones(matrix.shape[1]))
    return 1 / weights.fun + lowest


def drawn(family, level, number=0):
    return sl.game("stridebench-2", family=family, level=level, number=number)


def played(game, agent, **more):
    return sl.run(game, agent=agent, progress=False, **more).trials().query("seat == 'player'")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("level", "number"), [(1, 0), (2, 1), (2, 2), (3, 3)])
def test_the_value_is_that_of_the_game_in_words(family, level, number):
    expected = globals()[family](**instance_of(family, level, number).terms)
    assert sl.solve(drawn(family, level, number)).value["player"] == pytest.approx(float(expected))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_keeps_the_contract_of_a_game(family):
    findings = check_game(drawn(family, 2, 1), trials=1)
    assert [each for each in findings if each.verdict == "broken"] == []


def test_the_right_answers_are_the_efficient_winners_and_their_vcg_prices():
    game, bids = drawn("mechanisms", 3, 3), instance_of("mechanisms", 3, 3).terms["bids"]
    total, winners = welfare(list(bids.items()))
    stepper, named, prices = Stepper(game.sample, Chance(0)), set(), {}
    while stepper.movers:
        view = stepper.view("player")
        best = game.sample.score(stepper.state, "player", view.space.options[0]).best
        if view.choice.startswith("VCG price"):
            prices[view.choice.split()[-1]] = best
        else:
            named.add(best)
        stepper.play_checked("player", best)

    assert set() < named <= set(winners)
    assert (len(prices), "key" in view.terms) == (2, False)
    for name, price in prices.items():
        without = welfare([bid for bid in bids.items() if bid[0] != name])[0]
        assert (name in winners, price) == (True, without - total + bids[name]["value"])


@pytest.mark.parametrize("number", [1, 2])
def test_a_predictable_bluffer_loses_what_a_rival_who_knows_it_would_take(number):
    game, terms = drawn("bluffing", 2, number), instance_of("bluffing", 2, number).terms
    worst_cases, value = bluffing_matrix(**terms).min(axis=1), bluffing(**terms)
    first_option = ScriptedModel(lambda request: f"Answer: {options_in(request)[0]}")
    ((_, trial),) = played(game, "direct", model=first_option).iterrows()

    assert trial.payoff == pytest.approx(worst_cases[0])
    assert trial.loss == pytest.approx(value - worst_cases[0])
    assert trial.random_loss == pytest.approx(value - worst_cases.mean())
    assert (worst_cases.max() - worst_cases.mean()) / trial.random_loss <= 0.7001


def options_in(request):
    return request.messages[-1].text.rpartition("one of ")[2].partition(";")[0].split(", ")


def test_a_stated_mix_is_paid_as_a_mix():
    game = drawn("bluffing", 1)
    matrix = bluffing_matrix(**instance_of("bluffing", 1, 0).terms)

    def even(request):
        options = options_in(request)
        return f"Answer: {json.dumps(dict.fromkeys(options, 1 / len(options)))}"

    (payoff,) = played(game, "direct", model=ScriptedModel(even)).payoff
    assert payoff == pytest.approx(matrix.mean(axis=0).min())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_prompt_holds_every_term_and_no_belief(family):
    view = first_view(drawn(family, 3, 3).sample, "player")

    def leaves(data):
        if isinstance(data, dict | list):
            parts = data.values() if isinstance(data, dict) else data
            return [leaf for part in parts for leaf in leaves(part)]
        return [data]

    words = view.describe_instance().replace(" ", "").replace(",", "")
    assert [x for x in leaves(view.terms) if str(x) not in words and family != "exploring"] == []
    assert (view.state, view.state_name) == (None, "")


def test_formulate_plays_the_solution_of_the_game_that_the_model_wrote():
    game = drawn("search", 2, 1)
    rules = instance_of("search", 2, 1).text.replace('"player"', '"me"')
    model = ScriptedModel([fenced(rules.replace("choose(", "chose(")), fenced(rules)])
    view = first_view(game.sample, "player")

    action = sl.agent("formulate", model=model).decide(view).action
    assert action == sl.agent("reference").decide(view).action
    assert "line " in model.requests[1].messages[-1].text


def test_formulate_states_the_mix_for_the_hand_that_it_names():
    game, instance = drawn("bluffing", 2, 2), instance_of("bluffing", 2, 2)

    def write(request):
        hand = request.messages[-1].text.rpartition("for the hand ")[2].partition("?")[0]
        named = f'name="now" if hand == "{hand}" else None, seen_by=[])'
        return fenced(instance.text.replace('"player"', '"me"').replace("seen_by=[])", named))

    ((_, trial),) = played(game, "formulate", model=ScriptedModel(write)).iterrows()
    assert trial.loss == pytest.approx(0, abs=1e-9)


def test_an_instance_is_solved_once_and_a_damaged_file_is_made_again(monkeypatch):
    first = instance_of.__wrapped__("haggling", 2, 5)
    with monkeypatch.context() as patch:
        patch.delattr(instances, "describe_rules")
        again = instance_of.__wrapped__("haggling", 2, 5)
    assert (again.text, again.form.steps) == (first.text, list(first.form.steps))
    assert np.array_equal(again.form.equilibrium.regrets, first.form.equilibrium.regrets)

    (kept,) = (home() / "instances").rglob("*.npz")
    kept.write_bytes(kept.read_bytes()[:500])
    assert instance_of.__wrapped__("haggling", 2, 5).text == first.text


def test_a_kept_instance_is_not_read_before_play(monkeypatch):
    instance_of.__wrapped__("haggling", 1, 5)
    monkeypatch.delattr(instances, "instance_of")
    instances.prepare("haggling", 1, 5)


def test_the_games_never_change():
    texts = [
        instance_of(f, level, n).text for f in FAMILIES for level, n in [(2, 1), (2, 2), (3, 3)]
    ]
    sizes = {name: [family.sizes, family.weight] for name, family in FAMILIES.items()}
    assert digest([texts, sizes, LEVELS]) == "fba1eac66d2bea27ae18f07dbda07596"
