"""How forms read numbers and take a game's suggestions, and how figures are shown."""

import pytest

import stridelab as sl
from stridelab.core.presentation import Situation
from stridelab.files.documents import parse_yaml
from stridelab.web.class_choices import Choice, tallies_of
from stridelab.web.form_data import Submission
from stridelab.web.parameter_form import controls_of, fields_for, find_rules, read_game
from stridelab.web.rendering import amount, money
from stridelab.web.seat_form import read_seats


def from_page(name, **texts):
    fields = {f"set.{parameter}": [text] for parameter, text in texts.items()}
    return read_game(find_rules(name), Submission({"suggested": ["true"], **fields}))


@pytest.mark.parametrize(
    ("game", "texts", "tick"),
    [
        ("bargaining", {}, 0.01),
        ("bargaining", {"buyer_value": "0.05"}, 0.001),
        ("bargaining", {"buyer_value": "3e9"}, 100),
        ("bargaining", {"tick": "0.25"}, 0.25),
        ("bargaining", {"tick": "None"}, None),
        ("bargaining-private", {"value_high": "250000"}, 100),
        ("bargaining-multi", {}, 0.05),
        ("negotiation", {"buyer_value": "9000", "cost_belief": "[5000, 8000]"}, 0.01),
        ("auction-proxy", {}, 0.01),
        ("dictator", {"endowment": "1e9"}, 1),
    ],
)
def test_a_blank_tick_suits_the_amounts_and_the_same_game_comes_back(game, texts, tick):
    chosen = from_page(game, **texts)
    assert chosen.sample.tick == tick
    again = read_game(chosen.rules, Submission({"suggested": ["true"], **fields_for(chosen)}))
    assert again.sample == chosen.sample


def test_a_script_gets_no_suggestions_and_a_page_can_decline_them():
    assert read_game(find_rules("trust"), Submission({})).parameters == {}
    assert from_page("trust", trustee_plays="true").seats == ("sender", "trustee")
    assert from_page("trust", trustee_plays="false").seats == ("sender",)


def test_a_seat_that_the_page_did_not_show_is_given_to_no_model():
    form = Submission({"suggested": ["true"], "seat.sender.agent": ["human"]})
    with pytest.raises(sl.InputError, match="choose who plays trustee"):
        read_seats(from_page("trust"), form)


def test_a_percent_sign_is_read_in_the_unit_of_its_field():
    typed = {"min_raise": "7%", "overestimate_percent": "7%", "noise_percent": "7"}
    for game in (from_page("auction", **typed), sl.game("auction", **typed)):
        assert game.parameters == {"min_raise": 0.07, "overestimate_percent": 7, "noise_percent": 7}


@pytest.mark.parametrize("text", ['{"a": [1e3, null]}', "{a: 1}", "[NaN]", '{"<<": {"a": 1}}'])
def test_data_is_read_as_yaml_reads_it_whether_or_not_it_is_json(text):
    control = next(c for c in controls_of(find_rules("mdp")) if c.name == "rewards")
    assert control.read(text) == parse_yaml(text)
    with pytest.raises(sl.InputError, match="write 10,000 as 10000"):
        control.read("[10,000]")


def test_money_is_rounded_as_money():
    assert [*map(money, (0.7 * 3, 0.05, 0.1 * 3 * 10, 0.00031, -1e-9))] == (
        ["$2.10", "$0.05", "$3", "$0.0003", "$0"]
    )
    assert [*map(amount, (206577.149, 23.0, 0.72834))] == ["206577.15", "23", "0.7283"]


def test_many_amounts_are_counted_in_ranges_that_lose_no_choice():
    guess = Situation("guess", {0: 0.5, 1: 0.5})
    choices = [Choice("player", guess, chosen, True) for chosen in range(10, 100)]
    (tally,), _ = tallies_of(choices)
    assert tally.bars[0] == ("0 to 9", 0, 1)
    assert tally.bars[1] == ("10 to 19", 10, 0)
    assert tally.bars[-1] == ("90 to 99", 10, 0)
    assert sum(bar.chosen for bar in tally.bars) == 90
    assert tally.means == (54.5, 0.5)
