"""The score: 1 for optimal play and 0 for random play, against the same opponents."""

import itertools
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import stridelab as sl
from stridelab.agents.base.design import Design, Options
from stridelab.analysis.rescoring import rescore
from stridelab.errors import DecisionError

CASES = Path(__file__).parents[1] / "cases/rules"
DILEMMA = "repeated-prisoners-dilemma"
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


class FixedOptions(Options):
    option: int


class Fixed(Design):
    """Always takes one option."""

    name = "fixed"
    uses_model = False
    options: FixedOptions

    async def decide(self, view):
        return sl.Decision(action=self.options.option)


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
        ("mdp", None, "best-response"),
        ("vcg", None, "best-response"),
        ("bargaining", "reference", "best-response"),
        ("bargaining", sl.agent(Mute), "equilibrium"),
        ("auction-second-price", "random", "best-response"),
        ("kuhn-poker", "random", "best-response"),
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


@pytest.mark.parametrize("opponent", ["reference", "time-dependent", "reciprocating", "adaptive"])
def test_a_higher_payoff_has_a_higher_score(play, opponent):
    rng = np.random.default_rng(0)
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
    assert len(set(payoffs)) > 2
    assert scores.max() <= 1
    assert np.diff(scores) == pytest.approx(np.diff(payoffs) * np.ptp(scores) / np.ptp(payoffs))


def test_a_failed_decision_counts_as_the_worst_legal_one(play):
    game = sl.game("mdp", horizon=1, transitions=[[[1], [1], [1]]], rewards=[[4, 1, 4]])
    seat = play(game, sl.agent(Mute))
    assert (seat["mean_payoff"], seat["mean_regret"], seat["score"]) == (4, 3, -2)


def test_a_default_move_that_ends_the_game_spares_a_mute_seat_nothing(play):
    game = sl.game(str(CASES / "mute-scores.rules.py"))
    best, random, worst = 20, (5 + 20 - 50) / 2, 20 - 100
    assert play(game, sl.agent(Mute))["score"] == pytest.approx((worst - random) / (best - random))


@pytest.mark.parametrize(
    ("name", "opponent"),
    [
        ("centipede", "noisy"),
        ("bargaining", "time-dependent"),
        ("bargaining-private", "reference"),
        ("bargaining-multi", sl.agent(Mute)),
        ("negotiation", "random"),
        ("tic-tac-toe", "greedy"),
        ("auction-first-price", "random"),
        ("auction", "greedy"),
    ],
)
def test_a_seat_that_never_answers_scores_nothing_or_less(play, name, opponent):
    assert play(sl.game(name), sl.agent(Mute), opponent, trials=2)["score"] <= 0


def test_charging_nothing_is_far_from_a_vcg_price(play):
    assert play(sl.game("vcg"), sl.agent(Mute), trials=2)["score"] <= 0


def test_a_predictable_player_is_called_one(play):
    seat = play(sl.game("rock-paper-scissors"), sl.agent(FirstOption), trials=3)
    assert (seat["mean_regret"], seat["score"], seat["exploitability"]) == (0, None, 1)
    assert "predictable" in seat["score_note"]


def test_a_game_with_no_optimum_has_no_score(play):
    seat = play(sl.game("trust"), "random")
    assert (seat["score"], seat["score_interval"]) == (None, None)
    assert "no optimum" in seat["score_note"]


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


def test_the_repeated_dilemma_against_noisy_ranks_by_payoff(tmp_path):
    players = ["reference", "grim", "random"]
    run = sl.run(DILEMMA, players=players, opponent="noisy", trials=3, out=tmp_path)
    seats = run.summary().query("seat == 'first' and agent != 'noisy'").set_index("agent")
    assert list(seats.sort_values("score").index) == ["random", "grim", "reference"]
    assert list(seats.sort_values("mean_payoff").index) == ["random", "grim", "reference"]


@pytest.mark.parametrize(("own", "other"), [("first", "second"), ("second", "first")])
def test_reference_exploits_as_the_agent_and_never_as_its_opponent(own, other, tmp_path):
    def payoff(agent, opponent):
        game = sl.game(DILEMMA, rounds=4)
        run = sl.run(game, agent=agent, seats={other: opponent}, out=tmp_path / agent)
        assert rescore(run.folder).changed_trials == 0
        return run.trials().set_index("seat")["payoff"][own]

    assert payoff("reference", "grim") == 3 + 3 + 3 + 5
    assert payoff("grim", "reference") == 0 + 1 + 1 + 1


class TitForTwoTats(Design):
    """Defects only after two defections running, which the state does not hold."""

    name = "tit-for-two-tats"
    uses_model = False
    is_scripted = True

    async def decide(self, view):
        rounds = [line for line in view.earlier if line.startswith("round")]
        is_hurt = sum("first: defect" in line for line in rounds[-2:]) == 2
        return sl.Decision(action="defect" if is_hurt else "cooperate")


class Grudge(Design):
    """Keeps in mind, and not in its view, that it has played three rounds."""

    name = "grudge"
    uses_model = False
    is_scripted = True
    rounds = 0

    async def decide(self, view):
        self.rounds += 1
        return sl.Decision(action="defect" if self.rounds > 3 else "cooperate")


@pytest.mark.parametrize(
    ("opponent", "best", "basis"),
    [(TitForTwoTats, 5 + 3 + 5 + 3 + 5 + 5, "best-response"), (Grudge, 3 * 5 + 3 * 1, "playouts")],
)
def test_a_script_may_recall_more_than_the_state(play, opponent, best, basis, tmp_path):
    for agent in ("greedy", "grim"):
        seats = {"first": agent, "second": sl.agent(opponent)}
        run = sl.run(sl.game(DILEMMA, rounds=6), seats=seats, out=tmp_path / agent)
        first = run.trials().iloc[0]
        assert first["payoff"] + first["loss"] == pytest.approx(best)
        assert run.summary()["score_basis"][0] == basis


def test_one_choice_against_a_mix_of_agents_scores_the_same_on_every_seed(tmp_path):
    others = {"player2": "random", "player3": "noisy", "player4": "greedy"}
    seats = {"player1": sl.agent(Fixed, option=3), **others}
    for seed in range(3):
        run = sl.run(
            sl.game("public-goods", endowment=10), seats=seats, seed=seed, out=tmp_path / str(seed)
        )
        assert run.summary()["score"][0] == pytest.approx(1 - 3 / 5)


def test_a_hundred_like_players_are_scored(tmp_path):
    run = sl.run(
        sl.game(str(CASES / "many.rules.py"), n=100), agent="random", trials=2, out=tmp_path
    )
    trials, given = run.trials(), run.decisions()["action"].astype(float)
    assert list(trials["loss"]) == pytest.approx(list(given * (1 - 1.6 / 100)))
    assert run.summary()["score"].notna().all()


@pytest.mark.parametrize(
    ("name", "has_one_value"),
    [
        ("battle-of-the-sexes", False),
        ("stag-hunt", False),
        ("ultimatum", False),
        ("beauty-contest", False),
        ("prisoners-dilemma", True),
        (DILEMMA, True),
        ("centipede", True),
        ("kuhn-poker", True),
    ],
)
def test_against_a_model_there_is_a_score_only_where_equilibrium_has_one_value(
    play, name, has_one_value
):
    seat = play(sl.game(name), sl.agent(FirstOption), sl.agent(FirstOption))
    assert seat["score_basis"] == ("equilibrium" if has_one_value else "none")
    assert (seat["mean_regret"] is not None) == has_one_value
    assert ("1 is equilibrium play" if has_one_value else "go by the payoff") in seat["score_note"]


def test_a_single_trial_says_why_a_seat_has_no_score(cli):
    out = " ".join(cli("run", "stag-hunt", "--agent=copy-demonstration", "-n", 1).out.split())
    assert "There is no score against models or people here" in out
    out = " ".join(cli("run", "bargaining", "--agent=copy-demonstration", "-n", 1).out.split())
    assert "That concerns the seat seller, whose options all paid the same." in out


def test_rescoring_gives_a_learner_what_it_had_learned(tmp_path):
    seats = {"first": "random", "second": "adaptive"}
    run = sl.run("kuhn-poker", seats=seats, trials=4, out=tmp_path)
    assert run.trials().query("seat == 'first'")["random_loss"].nunique() > 1
    assert rescore(tmp_path).changed_trials == 0
