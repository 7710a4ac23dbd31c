"""The benchmarks and the planner, against brute force over the game's own rules."""

import re
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.auctions import after, any_auction, auction, bidder, rule
from support.playing import play

import stridelab as sl
from stridelab.core.chance import Chance
from stridelab.core.records import Seat
from stridelab.core.stepper import Stepper
from stridelab.games.auction.ascending.bidding import profit_of
from stridelab.games.auction.ascending.hindsight import best_bundle
from stridelab.games.auction.ascending.toolkit import TOOLKIT, BudgetPlan
from stridelab.reasoning.workspace import Workspace


def rule_actions(state, caps):
    bidding = state.bidding
    return {
        seat: bidding.minimum_bid
        if bidding.minimum_bid <= state.budgets[seat] and bidding.bids_by(seat) < caps[seat]
        else "withdraw"
        for seat in state.movers()
        if seat != "me"
    }


def after_action(state, caps, action):
    """Expected final profit, over every way in which a tie can fall."""
    actions = {**({} if action is None else {"me": action}), **rule_actions(state, caps)}
    top = max((bid for bid in actions.values() if bid != "withdraw"), default=None)
    tied = [seat for seat, bid in actions.items() if bid == top] or [None]
    ends = [brute_force(state.after(actions, lambda _, s=seat: s), caps) for seat in tied]
    return Fraction(sum(ends), len(ends))


def brute_force(state, caps):
    if state.bidding is None:
        return profit_of("me", state.sales)
    if "me" not in state.movers():
        return after_action(state, caps, None)
    bid = state.bidding.minimum_bid
    choices = ["withdraw", bid] if bid <= state.budgets["me"] else ["withdraw"]
    return max(after_action(state, caps, action) for action in choices)


@st.composite
def small_auctions(draw):
    rivals = draw(st.integers(1, 2))
    caps = {f"r{index}": draw(st.integers(0, 4 - rivals)) for index in range(rivals)}
    item = st.tuples(st.integers(5, 20), st.integers(0, 50))
    budget = st.integers(5, 45)
    game = auction(
        draw(st.lists(item, min_size=2, max_size=4 - rivals)),
        bidder("me", draw(budget)),
        *(rule(name, draw(budget), cap, disclosed=True) for name, cap in caps.items()),
        min_raise=draw(st.sampled_from([0.1, 0.35])),
        price_cuts=draw(st.integers(0, 1)),
    )
    return game, caps


@given(small_auctions(), st.integers(0, 100))
def test_profit_and_every_regret_match_brute_force(case, seed):
    game, caps = case
    rules, rng = game.sample, Chance(seed).stream("test")
    state = rules.start(Chance(0))
    assert sl.solve(game).best_response_profits["me"] == pytest.approx(brute_force(state, caps))
    while state.bidding is not None:
        actions = rule_actions(state, caps)
        if "me" in state.movers():
            bid, best = state.bidding.minimum_bid, brute_force(state, caps)
            legal = ["withdraw", *(b for b in (bid, bid + 3) if b <= state.budgets["me"])]
            for action in legal:
                loss = max(0, best - after_action(state, caps, action))
                assert rules.score(state, "me", action).regret == pytest.approx(loss)
            actions["me"] = legal[rng.integers(len(legal))]
        state = state.after(actions, lambda tied: tied[rng.integers(len(tied))])


def test_one_item_by_hand():
    """Winning the opening tie ends at 1600 and losing it at 1700."""
    game = auction([(1000, 2000)], bidder("me"), rule("r"))
    assert sl.solve(game).best_response_profits == {"me": 350}
    score = game.sample.score(after(game), "me", "withdraw")
    assert (score.regret, score.optimal, score.best) == (350, False, 1000)


def test_a_forced_withdrawal_earns_no_verdict():
    game = auction([(1000, 2000)], bidder("me", 10), rule("r"))
    score = game.sample.score(after(game), "me", "withdraw")
    assert (score.regret, score.optimal) == (0, None)


def test_the_benchmark_follows_who_really_sits_there():
    def best(game, **seats):
        trial = play(game, "greedy", seats=seats)
        return trial.result.seat_measures["me"]["best_response_profit"]

    listed_as_rule = auction([(1000, 2000)], bidder("me"), rule("r"))
    assert best(listed_as_rule) == 350
    assert best(listed_as_rule, r="random") is None
    open_seat = auction([(1000, 2000)], bidder("me"), bidder("r"))
    assert best(open_seat, r={"agent": "rule", "options": {"max_bids": 1}}) == 950


def test_past_the_size_limit_scores_are_null_and_hindsight_remains():
    trial = play(sl.game("auction", bidders=4), "rule")
    assert {decided.score.regret for decided in trial.decisions} == {None}
    assert trial.result.seat_measures["bidder-1"]["hindsight_profit_gap"] > 0
    with pytest.raises(sl.InputError, match="size limit"):
        sl.solve(sl.game("auction", bidders=[rule(name) for name in "abcd"]), seed=0)


def refusal(**parameters):
    with pytest.raises(sl.InputError) as refused:
        sl.solve(sl.game("auction", **parameters), seed=1)
    assert "--" not in str(refused.value)
    assert "or play it as it is" in str(refused.value)
    return str(refused.value)


def test_too_many_items_are_refused_with_the_limit_and_the_number_that_fit():
    message = refusal(items=60, budget=100_000)
    assert "too large to solve exactly. Its 60 items give more than 100,000,000" in message
    assert "Use fewer items" in message
    fitting = int(re.search(r"as far as item (\d+)", message)[1])
    items = sl.game("auction", items=60).instance(1).items
    assert sl.solve(sl.game("auction", items=items[:fitting], budget=100_000)).best_response_profits
    assert "too large" in refusal(items=items[: fitting + 1], budget=100_000)


@pytest.mark.parametrize(
    ("rivals", "cause"),
    [
        ([rule(f"r{n}") for n in range(9)], "9 rivals, and the size limit is 8. Use fewer bidders"),
        ([rule("r", cap=500)], "100 rounds or 5,000 positions. Use fewer rule bidders"),
        (
            [bidder("r"), bidder("s")],
            "whose rivals are all rule bidders, and this auction has none",
        ),
    ],
)
def test_a_refusal_names_its_own_cause(rivals, cause):
    message = refusal(items=2, bidders=[bidder("me"), *rivals])
    assert cause in message
    assert ("too large" in message) == ("max_bid_cnt" in rivals[0])


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(-9, 30)), max_size=7), st.integers(0, 90))
def test_knapsack_matches_every_bundle(items, budget):
    bundles = (b for size in range(len(items) + 1) for b in combinations(items, size))
    best = max(sum(gain for _, gain in b) for b in bundles if sum(p for p, _ in b) <= budget)
    assert best_bundle([p for p, _ in items], [gain for _, gain in items], budget) == best


def first_move(game, history=()):
    return sl.agent("reference").decide(game.view("me", history)).action


def test_the_planner_keeps_its_money_for_a_better_item():
    me, rival = bidder("me", 1000), bidder("r", 1000)
    assert first_move(auction([(900, 1000), (900, 5000)], me, rival)) == "withdraw"
    assert first_move(auction([(900, 5000), (900, 1000)], me, rival)) == 900


def test_a_seeker_of_items_prefers_two_cheap_ones_to_any_profit():
    me = bidder("me", 1000, desire="maximize_items")
    for rival in (bidder("r", 0, disclosed=True), rule("r", 0, disclosed=True)):
        game = auction([(900, 9000), (400, 1), (400, 1)], me, rival)
        assert play(game, "reference").result.seat_measures["me"]["items_won"] == 2


def test_a_revealed_value_corrects_later_estimates():
    game = auction([(100, 90)] * 2, bidder("me", overestimate_percent=100), bidder("r"))
    assert first_move(game) == 100
    assert first_move(game, [{"bids": {"me": "withdraw", "r": 100}}]) == "withdraw"


@settings(max_examples=15)
@given(any_auction(), st.sampled_from(["reference", "rule"]))
def test_the_move_planned_for_playouts_is_that_of_the_algorithm(game, rivals):
    agents = dict.fromkeys(game.sample.seats, rivals) | {"b0": "reference"}
    trial = play(game, "reference", seats={role: {"agent": a} for role, a in agents.items()})
    rules = game.sample.among({role: Seat(agent=agent) for role, agent in agents.items()})
    stepper = Stepper(rules, Chance(0))
    memory = BudgetPlan(stepper.view("b0"))
    for decided in trial.decisions:
        if decided.seat == "b0":
            memory.view = stepper.view("b0")
            assert memory.planned_move() == decided.action
        stepper.play_checked(decided.seat, decided.action)


def test_operations_say_what_is_missing():
    workspace = Workspace(TOOLKIT, auction([(10, 20)] * 3, bidder("me"), bidder("r")).view("me"))
    assert "item 2 is not planned" in workspace.call("gain_if_bid", {"value": 20}).error
    assert "item 3 is not planned" in workspace.call("plan_item", {"item": 2, "value": 20}).error
    for item, value in ((3, 20), (2, 20), (3, 99)):
        assert workspace.call("plan_item", {"item": item, "value": value}).error is None
    assert "item 2 is not planned" in workspace.call("gain_if_withdraw", {"value": 20}).error


@pytest.mark.model
def test_the_default_model_plays_a_whole_auction_as_stride():
    trial = play(sl.game("auction", items=3, budget=6000), "stride")
    assert {d.outcome for d in trial.decisions} == {"ok"}
    assert not any(d.score.regret for d in trial.decisions if d.seat == "challenger")
