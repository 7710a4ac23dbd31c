import asyncio
import math

import pytest

import stridelab as sl
from stridelab.models.scripted import ScriptedModel
from stridelab.text.display import printable

FIXED = {"rounds": 3, "buyer_discount": 0.8, "seller_discount": 0.7}


def test_fixing_one_parameter_leaves_the_other_draws_alone():
    free, pinned = sl.game("bargaining"), sl.game("bargaining", buyer_discount=0.1)
    draws = [free.instance(5, trial).seller_discount for trial in range(6)]
    assert draws == [pinned.instance(5, trial).seller_discount for trial in range(6)]
    assert len(set(draws)) > 1


def test_a_default_spelled_out_is_the_same_instance():
    games = [sl.game("bargaining", **extra) for extra in ({}, {"seller_cost": 0}, {"rounds": 4})]
    plain, spelled, other = (game.fingerprint(game.instance(1, 2)) for game in games)
    assert plain == spelled != other


@pytest.mark.parametrize(
    ("parameters", "fault"),
    [
        ({"round": 3}, "unknown parameter 'round'; did you mean 'rounds'"),
        ({"rounds": 0}, "rounds: should be greater than or equal to 1, but is 0"),
        ({"rounds": "many"}, "rounds: should be a valid integer"),
        ({"buyer_value": math.nan}, "buyer_value: should be a finite number"),
    ],
)
def test_a_bad_parameter_is_named(parameters, fault):
    with pytest.raises(sl.InputError, match=fault):
        sl.game("bargaining", **parameters)


def test_solve_and_view_invent_nothing():
    game = sl.game("bargaining", rounds=3)
    for attempt in (lambda: sl.solve(game), game.view):
        with pytest.raises(sl.InputError, match="missing buyer_discount, seller_discount"):
            attempt()
    assert sl.solve(game, seed=1) == game.instance(1).solve()


@pytest.mark.parametrize(
    ("history", "fault"),
    [
        ([0.2, "maybe"], r"history\[1\]: 'maybe' is neither an offer nor"),
        ([0.2, "accept", 0.3], r"history\[2\]: the game was already over"),
        ([{"seat": "seller", "action": 0.2}], "it was the turn of the buyer"),
    ],
)
def test_an_impossible_history_is_refused(history, fault):
    with pytest.raises(sl.InputError, match=fault):
        sl.game("bargaining", **FIXED).view(history=history)


@pytest.mark.parametrize(
    ("space", "value", "action"),
    [
        (sl.OneOf(options=(0, 1)), 1.0, 1),
        (sl.OneOf(options=("Keep", "sell")), "keep", "Keep"),
        (sl.Amount(low=0, high=0.3), 0.1 + 0.2, 0.3),
        (sl.Amount(low=5, high=4, alternatives=("withdraw",)), "Withdraw", "withdraw"),
        (sl.Vector(size=2, low=0, high=1), [0, 1], (0.0, 1.0)),
    ],
)
def test_a_legal_value_takes_its_proper_form(space, value, action):
    assert repr(space.check(value)) == repr(action)


@pytest.mark.parametrize("value", [True, None, math.nan, 10**400, 0.5, "2", [1], -1e-6])
@pytest.mark.parametrize("space", [sl.OneOf(options=(0, 1)), sl.Amount(low=0, high=1, whole=True)])
def test_nothing_is_bent_into_a_legal_action(space, value):
    with pytest.raises(sl.DecisionError, match="is not legal"):
        space.check(value)


def test_a_late_mistake_is_not_discounted_into_a_tie():
    score = sl.Score.from_loss(0.5, stake=1, best=0, discount=1e-15)
    assert (score.optimal, score.regret) == (False, 5e-16)


def test_terminal_escapes_are_spelled_out():
    assert printable("a\x1b[2J\rb\n\u202e") == "a\\x1b[2J\\rb\n\\u202e"


def test_decide_raises_rather_than_play_a_default():
    agent = sl.agent("direct", model=ScriptedModel(["Hmm."] * 2), retries=1)
    with pytest.raises(sl.DecisionError) as failure:
        agent.decide(sl.game("bargaining", **FIXED).view())
    assert (failure.value.outcome, failure.value.reply) == ("unreadable", "Hmm.")


def test_decide_times_out():
    class Silent:
        async def complete(self, request):
            await asyncio.Event().wait()

    with pytest.raises(sl.ProviderError, match=r"no decision within 0\.05 seconds"):
        sl.agent("direct", model=Silent()).decide(
            sl.game("bargaining", **FIXED).view(), timeout=0.05
        )


def test_decide_works_inside_a_running_loop_as_in_a_notebook():
    async def cell():
        return sl.agent("reference").decide(sl.game("bargaining", **FIXED).view())

    assert asyncio.run(cell()).action == pytest.approx(0.14)


def test_a_choice_may_be_typed_in_any_case():
    assert sl.game("bargaining", first_proposer=" SELLER ").parameters == {
        "first_proposer": "seller"
    }
