"""The score: 1 for optimal play and 0 for random play, against the same opponents."""

import itertools
import sqlite3

import numpy as np
import pytest

import stridelab as sl
from stridelab.agents.base.design import Design, Options
from stridelab.analysis.rescoring import rescore
from stridelab.errors import DecisionError

HAGGLE = {"rounds": 5, "buyer_discount": 0.6, "seller_discount": 0.3, "tick": 0.01}


class PlanOptions(Options):
    offers: tuple[float, ...] = ()
    most: float = 1.0


class Planned(Design):
    """A buyer that makes the listed offers, and accepts any price up to `most`."""

    name = "planned"
    uses_model = False
    options: PlanOptions

    async def decide(self, view):
        if view.kind == "offer":
            return sl.Decision(action=self.options.offers[view.round // 2])
        return sl.Decision(action="accept" if view.offer <= self.options.most else "reject")


class FirstOption(Design):
    """Always takes the option that is listed first."""

    name = "first-option"
    uses_model = False

    async def decide(self, view):
        return sl.Decision(action=view.space.options[0])


class Mute(Design):
    """Never answers."""

    name = "mute"
    uses_model = False

    async def decide(self, view):
        raise DecisionError("empty", "no reply")


@pytest.fixture
def play(tmp_path):
    """The first seat's figures, when `agent` takes it and `opponent` all the others."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def figures(game, agent, opponent="reference", trials=1):
        first, *others = game.seats
        seats = {first: agent, **dict.fromkeys(others, opponent)}
        run = sl.run(game, seats=seats, trials=trials, out=next(folders))
        return run.to_json()["cells"][0]["seats"][0]

    return figures


@pytest.mark.parametrize(
    ("name", "opponent", "basis"),
    [
        ("mdp", None, "regret"),
        ("vcg", None, "regret"),
        ("bargaining", "reference", "regret"),
        ("bargaining", "random", "payoff"),
        ("bargaining", sl.agent(Mute), "decisions"),
        ("tic-tac-toe", "random", "payoff"),
        ("auction-second-price", "random", "payoff"),
        ("kuhn-poker", "random", "regret"),
    ],
)
def test_the_reference_scores_one_and_random_play_nothing(play, name, opponent, basis):
    game = sl.game(name)
    best, careless = play(game, "reference", opponent, 2), play(game, "random", opponent, 24)

    assert (best["score"], best["score_basis"]) == (pytest.approx(1), basis)
    low, high = careless["score_interval"]
    assert low < 0 < high < 0.9


def test_noisy_falls_as_its_error_rises(play):
    game = sl.game("mdp", horizon=3)
    scores = [play(game, sl.agent("noisy", error=e), trials=12)["score"] for e in (0, 0.4, 1)]
    assert scores[0] == 1 > scores[1] > scores[2]


def test_a_score_is_the_share_of_the_gain_from_random_to_optimal_play(play):
    # Action 0 pays 1 and stays. Action 1 pays nothing, and leads to a state that pays 4 or 6.
    transitions = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    game = sl.game("mdp", horizon=2, start=0, transitions=transitions, rewards=[[1, 0], [4, 6]])
    greedy, random, optimal = 2, (1 + 0.5) / 2 + 5 / 2, 6
    assert play(game, "greedy")["score"] == pytest.approx((greedy - random) / (optimal - random))


def test_offers_that_are_right_to_the_cent_beat_lowballing(play):
    game = sl.game("bargaining", **{**HAGGLE, "tick": None})
    exact = np.ceil(np.array(sl.solve(game).prices[::2]) * 100) / 100
    to_the_cent = play(game, sl.agent(Planned, offers=exact.tolist()))
    lowballing = play(game, sl.agent(Planned, offers=[0, 0, 0]))

    assert to_the_cent["optimal_rate"] < lowballing["optimal_rate"]
    assert to_the_cent["score"] > 0.95 > lowballing["score"]


@pytest.mark.parametrize("opponent", ["reference", "time-dependent"])
@pytest.mark.parametrize("seed", range(2))
def test_a_higher_payoff_never_gets_a_lower_score(play, opponent, seed):
    rng = np.random.default_rng(seed)
    discounts = {f"{side}_discount": rng.uniform(0.3, 0.6) for side in ("buyer", "seller")}
    game = sl.game("bargaining", **HAGGLE | discounts)
    plans = [
        sl.agent(Planned, offers=rng.random(3).round(2).tolist(), most=rng.random())
        for _ in range(8)
    ]
    results = sorted(
        (s["mean_payoff"], s["score"]) for s in (play(game, p, opponent) for p in plans)
    )

    payoffs, scores = np.array(results).T
    assert len(set(payoffs)) > 3
    assert np.diff(scores) == pytest.approx(np.diff(payoffs) * np.ptp(scores) / np.ptp(payoffs))


def test_a_lucky_default_move_earns_nothing(play):
    game = sl.game("mdp", horizon=1, transitions=[[[1], [1]]], rewards=[[1, 0]])
    seat = play(game, sl.agent(Mute))
    assert (seat["mean_regret"], seat["score"]) == (0, 0)


def test_charging_nothing_is_far_from_a_vcg_price(play):
    assert play(sl.game("vcg"), sl.agent(Mute), trials=6)["score"] < 0.4


def test_a_predictable_player_is_called_one(play):
    seat = play(sl.game("rock-paper-scissors"), sl.agent(FirstOption), trials=3)
    assert (seat["mean_regret"], seat["score"], seat["exploitability"]) == (0, None, 1)
    assert "predictable" in seat["score_note"]


def test_a_game_with_no_optimum_has_no_score(play):
    seat = play(sl.game("trust"), "random")
    assert (seat["score"], seat["score_interval"], seat["score_note"]) == (None, None, None)


def test_a_run_that_was_stored_without_losses_gets_the_same_score(tmp_path):
    run = sl.run(
        "bargaining", seats={"buyer": "random", "seller": "greedy"}, trials=3, out=tmp_path
    )
    scores = list(run.summary()["score"])
    with sqlite3.connect(tmp_path / "run.sqlite") as database:
        database.execute("UPDATE trials SET data = json_remove(data, '$.losses')")
    database.close()

    assert list(run.summary()["score"]) == scores
    assert rescore(tmp_path).changed_trials == 0
    assert list(run.summary()["score"]) == scores
