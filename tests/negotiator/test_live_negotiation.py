"""A negotiation that a program conducts move by move."""

import subprocess
import sys

import pytest

import stridelab as sl
from stridelab.models.scripted import ScriptedModel


def buying(**changes):
    setting = {"limit": 10_000, "their_limit": [6000, 9000], "rounds": 8, "tick": 50}
    return sl.Negotiation("buyer", **setting | changes)


def test_it_bargains_a_conceding_seller_down_and_never_retracts():
    talks, offers = buying(), []
    for asked in ("$11,000", 9900, 8800, 7700):
        talks.tell(asked)
        move = talks.next_move()
        if talks.over:
            break
        offers.append(move.action)
        assert 0 <= move.figures["acceptance_chance"] <= 1
        assert "walking away is worth 0" in move.reasons[-1]
    else:
        talks.tell("accept")
    assert offers == sorted(offers)
    assert talks.over and talks.price <= 7700


def test_it_goes_on_in_another_process():
    talks = buying(their_limit={"mean": 7500, "sd": 600}, outside_option=400)
    talks.play(6200, "My budget is tight.")
    talks.tell(9800, "It is nearly new.")
    program = "import sys, stridelab as sl; talks = sl.Negotiation.from_json(sys.stdin.read())\n"
    program += "talks.next_move(); print(talks.to_json())"
    saved = subprocess.check_output(
        [sys.executable, "-c", program], input=talks.to_json(), text=True
    )
    talks.next_move()
    assert sl.Negotiation.from_json(saved).moves == talks.moves
    assert talks.moves[1] == {"seat": "seller", "action": 9800, "message": "It is nearly new."}


def test_advice_makes_no_move():
    talks = buying()
    assert talks.advise() == talks.advise()
    assert talks.moves == []


def test_after_a_bare_refusal_their_last_offer_stands():
    talks = buying()
    talks.tell(9000)
    talks.play(7000)
    talks.tell("no")
    talks.play("accept")
    assert talks.price == 9000


def test_a_price_that_they_never_named_cannot_be_accepted():
    talks = buying()
    talks.play(7000)
    talks.tell("reject")
    with pytest.raises(sl.InputError, match="no offer to accept"):
        talks.play("accept")
    assert talks.next_move().action >= 7000


def test_it_walks_away_rather_than_take_less_than_its_outside_option():
    talks = buying(outside_option=2500, rounds=1)
    talks.tell(7550)
    assert talks.next_move().action != "accept"
    assert talks.over and talks.price is None


def test_either_side_may_leave_out_of_turn():
    talks = buying()
    talks.tell(9000)
    talks.tell("walk away")
    assert talks.over and talks.price is None
    with pytest.raises(sl.InputError, match="is over"):
        talks.advise()


def test_a_model_may_decide_and_its_usage_is_added_up():
    model = ScriptedModel(["Answer: reject", "Answer: 7000"])
    talks = buying()
    talks.tell(9500)
    move = talks.next_move(sl.agent("direct", model=model))
    assert (move.action, move.usage.requests) == (7000, 2)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: buying(their_limit=[9, 1]), "their_limit: high"),
        (lambda: buying(their_limit="soon"), "their_limit: price: should be a valid number"),
        (lambda: buying(limit=5000), "no deal is worth making"),
        (lambda: buying().tell("maybe"), "neither an offer nor"),
        (lambda: sl.Negotiation.from_json('{"version": 2}'), "the saved negotiation: version"),
    ],
)
def test_bad_input(mistake, message):
    with pytest.raises(sl.InputError, match=message):
        mistake()
