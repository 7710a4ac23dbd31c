"""The sealed formats, against Vickrey's equilibria and a simulation of the rivals."""

import numpy as np
import pytest
from support.auctions import after
from support.playing import play

import stridelab as sl
from stridelab.games.auction import FirstPrice
from stridelab.runs.store import Store

FORMATS = ["auction-first-price", "auction-second-price"]


def test_equilibria():
    first = sl.solve(sl.game(FORMATS[0], values=[30, 60, 90]))
    second = sl.solve(sl.game(FORMATS[1], values=[30, 60, 90]))
    assert first.bids == pytest.approx((20, 40, 60))
    assert second.bids == (30, 60, 90)
    assert first.expected_revenue == second.expected_revenue == 50


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("bid", [5, 35, 55, 70, 100, "withdraw"])
def test_regret_matches_simulated_rivals(name, bid):
    game = sl.game(name, values=[70, 30, 40], value_low=20)
    rival_values = np.random.default_rng(0).uniform(20, 100, (200_000, 2)).max(axis=1)
    is_first_price = name == FORMATS[0]
    to_beat = 20 + (rival_values - 20) * 2 / 3 if is_first_price else rival_values

    def payoff(own):
        return np.mean((own > to_beat) * (70 - (own if is_first_price else to_beat)))

    best = max(map(payoff, range(50, 75)))
    score = game.sample.score(after(game), "bidder-1", bid)
    assert score.regret == pytest.approx(best - (0 if bid == "withdraw" else payoff(bid)), abs=0.15)
    assert score.optimal == (bid == 70 and not is_first_price)


@pytest.mark.parametrize(("name", "gain"), [(FORMATS[0], 10), (FORMATS[1], 35)])
def test_the_winner_pays_by_the_format(name, gain):
    game = sl.game(name, values=[60, 90, 10])
    result = game.sample.result(after(game, (50, 25, "withdraw")))
    assert result.payoffs == {"bidder-1": gain, "bidder-2": 0, "bidder-3": 0}
    assert result.measures == {"revenue": 60 - gain, "efficient": False}


def test_ties_fall_both_ways():
    game = sl.game(FORMATS[0], values=[60, 90])
    winners = [after(game, (50, 50), trial=trial).winner for trial in range(400)]
    assert 160 < winners.count("bidder-1") < 240


@pytest.mark.parametrize("name", FORMATS)
def test_the_algorithm_is_exact_at_the_ends_of_the_range(name):
    trial = play(sl.game(name, values=[20, 100, 47.3], value_low=20), "reference")
    assert all(decided.score.optimal for decided in trial.decisions)


def test_a_caller_states_its_own_value():
    game = sl.game(FORMATS[0], bidders=4)
    assert sl.agent("reference").decide(game.view(value=80)).action == pytest.approx(60)
    with pytest.raises(sl.InputError, match="missing value"):
        game.view()


def test_bids_are_charted_against_the_equilibrium(tmp_path):
    run = sl.run(sl.game(FORMATS[0], values=[30, 60]), agent="reference", out=tmp_path / "run")
    store = Store(run.folder)
    ((bids, line),) = (chart.series for chart in FirstPrice.exhibits(store.records()))
    store.close()
    assert (bids.x, bids.y, line.y) == ((30, 60), pytest.approx((15, 30)), (0, 50))


@pytest.mark.model
def test_the_default_model_bids_optimally_as_stride():
    trial = play(sl.game(FORMATS[0], bidders=2), "stride")
    assert [decided.score.optimal for decided in trial.decisions] == [True, True]
