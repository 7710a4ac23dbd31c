"""`adaptive` learns its opponents' policy in games in extensive form."""

import pytest
from support.playing import play

import stridelab as sl
from stridelab.core.beliefs import Prior
from stridelab.games.extensive.histories import histories_between

DILEMMA = "repeated-prisoners-dilemma"


class FirstOption(sl.Design):
    """Always takes the option that is listed first."""

    name = "first-option"
    uses_model = False

    async def decide(self, view):
        return sl.Decision(action=view.space.options[0], source="program")


def series(game, opponent, length, **options):
    """The payoff of each trial, and what has been learned after the last."""
    sl.agent(FirstOption)
    learned, payoffs = {}, []
    for number in range(length):
        seats = {"second": {"agent": opponent}}
        trial = play(game, "adaptive", seats=seats, trial=number, learned=learned, **options)
        learned = trial.learned
        payoffs.append(trial.result.payoffs["first"])
    return payoffs, learned["first"]


def policy_after(game, learned, bound=None):
    """The advice at each of the first player's information sets."""
    views = game.sample.decision_views("first")
    beliefs = game.rules.beliefs(views[0], Prior(sl.Chance(0), learned, bound))
    return [(beliefs.update(view), beliefs.best_response())[1] for view in views]


def test_it_learns_a_hidden_move_from_its_payoff():
    payoffs, _ = series(sl.game("rock-paper-scissors"), "first-option", 6)
    assert payoffs[-3:] == [1, 1, 1]


def test_it_learns_to_bluff_a_player_who_always_folds():
    game = sl.game("kuhn-poker")
    payoffs, _ = series(game, "first-option", 20)
    assert sum(payoffs[-10:]) == 10


def test_it_learns_to_cooperate_with_tit_for_tat():
    payoffs, _ = series(sl.game(DILEMMA, rounds=6), "tit-for-tat", 6)
    # Defecting throughout earns 10, and the best response earns 20.
    assert payoffs[0] == 10 and min(payoffs[-3:]) >= 19


@pytest.mark.parametrize("bound", [0, 0.1, 0.4])
def test_in_rock_paper_scissors_it_leans_to_paper_as_far_as_the_bound_allows(bound):
    game = sl.game("rock-paper-scissors")
    _, learned = series(game, "first-option", 4)
    (advice,) = policy_after(game, learned, bound)
    # Paper with chance p, and else an even mix, loses p to scissors.
    assert advice.figures["best_response_share"] == pytest.approx(bound)


@pytest.mark.parametrize("name", ["kuhn-poker", DILEMMA])
def test_its_whole_policy_keeps_the_bound_that_it_would_otherwise_break(name):
    game = sl.game(name, **({"rounds": 3} if name == DILEMMA else {}))
    free, held = (
        sl.exploitability(game, sl.agent("adaptive", max_exploitability=bound), seat="first")
        for bound in (None, 0.01)
    )
    assert held["first"] <= 0.01 + 1e-9
    assert free["first"] > 0.01 or name == DILEMMA


def test_the_histories_between_views_are_those_that_the_seat_cannot_tell_apart():
    game = sl.game(DILEMMA, rounds=4)
    history = ["cooperate", "defect", "defect", "defect"]
    ((_, *endings),) = histories_between(None, game.view(history=history))
    assert game.sample.model.payoffs[endings].tolist() == [[0, 5], [1, 1]]
    assert histories_between(game.view(history=history[:2]), game.view(history=history)) == {
        (endings[1],)
    }


def test_a_game_too_large_for_a_tree_is_refused():
    with pytest.raises(sl.InputError, match="fewer players"):
        play(sl.game("beauty-contest", players=8), "adaptive")
