"""The open auction's rules."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support.auctions import after, any_auction, auction, bidder, rule
from support.playing import play

import stridelab as sl
from stridelab.contract import check_game
from stridelab.contract.walks import walk
from stridelab.core.chance import Chance
from stridelab.errors import DecisionError
from stridelab.models.scripted import ScriptedModel

PAIR = bidder("Ann"), bidder("Bob")
OUT = ("withdraw", "withdraw")


@pytest.mark.parametrize("trial", range(4))
def test_two_default_rule_bidders_end_an_item_of_1000_at_1600(trial):
    result = play(auction([(1000, 2000)], *PAIR), "rule", trial=trial).result
    assert result.measures["revenue"] == 1600
    assert sorted(result.payoffs.values()) == [0, 400]


@given(any_auction(), st.integers(0, 100))
def test_money_is_conserved_and_no_budget_is_exceeded(game, seed):
    rules = game.sample
    endowed = sum(entry.budget for entry in rules.bidders)
    for moment in walk(rules, Chance(seed)):
        state = moment.state
        assert min(state.budgets.values()) >= 0
        assert sum(state.budgets.values()) + sum(sale.price for sale in state.sales) == endowed
    result = rules.result(state)
    values = {item.name: item.true_value for item in rules.items}
    sold = sum(values[sale.item] for sale in state.sales if sale.winner)
    assert sum(result.payoffs.values()) + result.measures["revenue"] == sold
    for measures in result.seat_measures.values():
        gaps = measures["hindsight_profit_gap"], measures["hindsight_item_gap"]
        (gap,) = (gap for gap in gaps if gap is not None)
        assert gap >= 0


@given(any_auction())
def test_every_auction_ends_even_if_nobody_gives_up(game):
    trial = play(game, "rule", max_bids=1000)
    rules = game.sample
    rounds_an_item = max(entry.budget for entry in rules.bidders) + rules.price_cuts + 2
    assert trial.decisions[-1].step < len(rules.items) * rounds_an_item
    assert len(trial.result.details["sales"]) == len(rules.items)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_ties_are_even_across_seats(size):
    game = auction([(100, 200)], *(bidder(f"b{index}") for index in range(size)))
    leaders = Counter(after(game, [100] * size, trial=t).bidding.leader for t in range(1200))
    assert len(leaders) == size
    assert chisquare(list(leaders.values())).pvalue > 0.01


@given(any_auction(), st.integers(0, 100))
def test_nothing_private_reaches_a_rival(game, seed):
    """Over the whole auction: the others' budgets, aims, estimates and agents all change."""
    rules, chance = game.sample, Chance(seed)
    first, *rivals = game.parameters["bidders"]
    private = {"desire": "maximize_items", "overestimate_percent": 77, "noise_percent": 90}
    changed = [
        {
            **r,
            **private,
            **({} if r["disclosed"] else {"budget": r["budget"] + 500, "agent": "rule"}),
        }
        for r in rivals
    ]
    other = sl.game("auction", **{**game.parameters, "bidders": [first, *changed]}).sample
    state = other.start(chance)
    for moment in walk(rules, chance):
        assert rules.view(moment.state, "b0") == other.view(state, "b0")
        if moment.moves:
            state = other.advance(state, moment.moves, chance)


def test_a_rival_never_reads_a_bidders_reasoning():
    def reply(request):
        is_ann = "You are Ann" in request.messages[1].text
        return f"{'ANN' if is_ann else 'BOB'}-SECRET\nAnswer: withdraw"

    model = ScriptedModel(reply)
    play(auction([(100, 200)] * 2, *PAIR), "bdi", model=model)
    prompts = [
        "\n".join(message.text for message in request.messages) for request in model.requests
    ]
    assert any("ANN-SECRET" in prompt for prompt in prompts)
    assert not any("ANN-SECRET" in prompt for prompt in prompts if "You are Bob" in prompt)


def test_a_true_value_is_revealed_only_by_a_sale():
    game = auction([(100, 777), (100, 888)], *PAIR, overestimate_percent=10)
    view = game.sample.view(after(game, OUT, (100, "withdraw")), "Bob")
    assert [sale.true_value for sale in view.sales] == [None, 888]
    assert "777" not in view.model_dump_json()


def test_variants_keep_the_contract():
    rivals = rule("Bob", 300, 2, disclosed=True), rule("Cy", 200, 1)
    ann = bidder("Ann", 400, overestimate_percent=10, noise_percent=30)
    game = auction([(100, 250), (150, 200)], ann, *rivals, price_cuts=True, order="random")
    assert {finding.verdict for finding in check_game(game, trials=2)} == {"kept"}


def test_legal_bids():
    game = auction([(100, 200)], bidder("Ann", 500), bidder("Bob", 300), min_raise=0.29)
    state = after(game, (150, 100))
    assert game.sample.movers(state) == ("Bob",)
    space = game.sample.view(state, "Bob").space
    assert [space.check(bid) for bid in (179, 300)] == [179, 300]
    for bid in (178, 301, 180.5):
        with pytest.raises(DecisionError):
            space.check(bid)


def test_withdrawal_is_final_and_a_lone_bid_wins_at_once():
    game = auction([(100, 200), (100, 200)], *PAIR, bidder("Cy"))
    assert game.sample.movers(after(game, (120, 100, "withdraw"), (130,))) == ("Ann",)
    (sale,) = after(game, (100, *OUT)).sales
    assert (sale.winner, sale.price) == ("Ann", 100)


def test_price_cuts_halve_the_price_and_the_raise_and_let_everyone_back_in():
    game = auction([(1000, 300)], *PAIR, price_cuts=True)
    stages = [after(game, *[OUT] * cuts).bidding for cuts in range(4)]
    terms = [(stage.minimum_bid, stage.minimum_raise) for stage in stages]
    assert terms == [(1000, 100), (500, 50), (250, 25), (125, 12)]
    assert after(game, *[OUT] * 4).sales[0].winner is None


@pytest.mark.parametrize(
    ("order", "names"), [("file", "ABC"), ("ascending", "BCA"), ("descending", "ACB")]
)
def test_order_of_sale(order, names):
    view = auction([(30, 1), (10, 2), (20, 3)], *PAIR, order=order).view("Ann")
    assert "".join(lot.name for lot in view.briefing.lots) == names


def test_random_order_varies_by_trial_and_estimates_go_with_their_items():
    game = auction([(30, 1), (10, 2), (20, 3)], *PAIR, order="random")
    seen = [after(game, trial=t).setup.briefings["Ann"].lots for t in range(40)]
    assert len(set(seen)) == 6
    assert {(lot.name, lot.estimate) for lots in seen for lot in lots} == set(
        zip("ABC", (1, 2, 3), strict=True)
    )


def test_bias_rounds_down_exactly():
    game = auction([(1, 100), (1, 999)], bidder("Ann", overestimate_percent=15))
    assert [lot.estimate for lot in game.view().briefing.lots] == [115, 1148]


def test_noise_alone_curses_the_winner():
    """Estimates are unbiased, but the winner is the bidder whose estimate is highest."""
    bidders = [bidder(f"b{index}", 10**6) for index in range(6)]

    def total_profit(noise):
        game = auction([(500, 1000)] * 10, *bidders, noise_percent=noise)
        return sum(play(game, "greedy").result.payoffs.values())

    assert total_profit(40) < 0 <= total_profit(0)


@pytest.mark.parametrize("agent", ["direct", "bdi", "stride"])
@pytest.mark.parametrize("reply", ["Answer: 1", "", "```python\nanswer(10**9)\n```"])
def test_an_illegal_or_silent_bidder_cannot_stall_the_auction(agent, reply):
    model = ScriptedModel(lambda request: reply)
    trial = play(auction([(100, 200)] * 2, bidder("Ann"), rule("Bob")), agent, model=model)
    failures = [(d.action, d.played) for d in trial.decisions if d.seat == "Ann"]
    assert failures == [(None, "withdraw")] * 2
    assert trial.result.payoffs == {"Ann": 0, "Bob": 200}
    assert len(model.requests) <= 18


def test_a_view_from_the_callers_own_record():
    game = auction([(100, 200)], *PAIR)
    tie = {"bids": {"Ann": 100, "Bob": 100}}
    view = game.view(history=[{**tie, "leader": "Bob"}])
    assert (view.seat, view.space.low) == ("Ann", 110)
    assert sl.agent("rule").decide(view).action == 110
    with pytest.raises(sl.InputError, match=r"history\[0\]: Ann and Bob tied"):
        game.view(history=[tie])
    with pytest.raises(sl.InputError, match="exactly Ann, Bob"):
        game.view(history=[{"bids": {"Ann": 100}}])


def test_a_callers_view_never_shows_items_that_the_seed_made_up():
    with pytest.raises(sl.InputError, match="missing items"):
        sl.game("auction").view()


def test_solving_a_count_of_items_asks_for_a_seed():
    with pytest.raises(sl.InputError, match=r"a count of items .* needs a seed"):
        sl.solve(sl.game("auction", items=60))
