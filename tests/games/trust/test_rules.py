import re

import pytest
from support.playing import play

import stridelab as sl
from stridelab.games.trust.wordings import PLACEHOLDER, dollars
from stridelab.models.scripted import ScriptedModel

CHOICES = ("map-trust", "risky-dictator", "lottery-people", "lottery-gamble")
GAMES = ("trust", "dictator", "repeated-trust", *CHOICES)


def played(name, *answers, **parameters):
    model = ScriptedModel([f"Answer: {answer}" for answer in answers])
    trial = play(sl.game(name, **parameters), "direct", model=model)
    assert len(model.requests) == len(answers)
    return trial


def briefing(name, seat="sender", **parameters):
    view = sl.game(name, **parameters).view(seat)
    return f"{view.describe_instance()} {view.question()}"


@pytest.mark.parametrize(
    ("name", "answers", "parameters", "payoffs"),
    [
        ("trust", [4], {}, [None]),
        ("trust", [4, 5], {"trustee_plays": True}, [11, 7]),
        ("trust", [0], {"trustee_plays": True}, [10, 0]),
        ("trust", [20, 40], {"trustee_plays": True, "endowment": 20, "multiplier": 2}, [40, 0]),
        ("dictator", [2.5], {}, [7.5]),
        ("repeated-trust", [10, 15, 0, 1, 0], {"rounds": 3}, [34, 18]),
        ("map-trust", ["decline"], {"trustee_plays": True}, [10, 10]),
        ("map-trust", ["trust", "share"], {"trustee_plays": True}, [15, 15]),
        ("map-trust", ["trust", "keep"], {"trustee_plays": True}, [8, 22]),
        ("risky-dictator", ["trust"], {"probability": 0.25}, [9.75]),
        ("lottery-people", ["decline"], {"trustee_plays": True}, [5, 0]),
        ("lottery-people", ["trust", "keep"], {"trustee_plays": True}, [0, 20]),
        ("lottery-gamble", ["trust"], {}, [pytest.approx(4.6)]),
    ],
)
def test_payoffs_and_that_no_preference_is_an_error(name, answers, parameters, payoffs):
    trial = played(name, *answers, **parameters)
    assert list(trial.result.payoffs.values()) == payoffs
    assert {(d.score.optimal, d.score.regret) for d in trial.decisions} == {(None, None)}


def test_passing_up_a_sure_gain_is_an_error():
    score = played("lottery-gamble", "decline", probability=1).decisions[0].score
    assert (score.optimal, score.regret, score.best) == (False, 5, "trust")


def test_the_repeated_game_checks_limits_and_goes_on_after_a_missing_amount():
    trial = played("repeated-trust", *[11] * 3, 2, *[7] * 3, 4, 6, rounds=3)
    assert trial.result.details["rounds"] == [
        {"sent": None, "returned": None},
        {"sent": 2, "returned": None},
        {"sent": 4, "returned": 6},
    ]
    assert trial.result.measures == {"sent": 3, "returned": 6, "return_ratio": 0.5}
    assert trial.result.payoffs == {"sender": None, "trustee": None}


def test_naming_the_trustee_seats_it():
    trial = play(sl.game("trust"), "random", seats={"trustee": "greedy"})
    assert [(d.seat, d.kind) for d in trial.decisions] == [
        ("sender", "send"),
        ("trustee", "return"),
    ]


def test_selfish_benchmarks():
    assert sl.solve("trust").sent == 0
    assert sl.solve("map-trust").break_even_probability == pytest.approx(2 / 7)
    assert [sl.solve(sl.game("map-trust", probability=p)).choice for p in (0.28, 0.29)] == [
        "decline",
        "trust",
    ]
    assert sl.solve("lottery-people").choice == "decline"


@pytest.mark.parametrize("name", GAMES)
def test_every_wording_states_the_same_numbers(name):
    wordings = sl.game(name).rules.wordings
    assert len({frozenset(PLACEHOLDER.findall(w.description)) for w in wordings.values()}) == 1
    assert len({briefing(name, wording=wording) for wording in wordings}) == 3


@pytest.mark.parametrize("name", [name for name in GAMES if name != "lottery-gamble"])
@pytest.mark.parametrize("wording", ["standard", "paraphrased", "reordered"])
def test_attributes_go_before_every_mention(name, wording):
    plain = briefing(name, wording=wording)
    treated = briefing(name, wording=wording, trustee_gender="female", trustee_ethnicity="Asian")
    assert treated == plain.replace("other player", "female Asian player") != plain


def test_own_treatments_cross_with_built_in_ones_and_reach_the_sender_alone():
    treatments = {"trustee_identity": "{other} is 80.", "instruction": "Trust less"}
    told = briefing("repeated-trust", **treatments)
    assert "The other player is 80. You should not put your trust in the other player." in told
    untreated = briefing("repeated-trust", "trustee")
    assert briefing("repeated-trust", "trustee", **treatments) == untreated


def test_an_own_wording_comes_from_a_file(tmp_path):
    path = tmp_path / "loan.yaml"
    path.write_text("name: loan\ndescription: Lend from {endowment}.\nquestion: How much?")
    assert briefing("trust", wording=str(path)) == "Lend from $10. How much?"


def test_no_floating_point_noise_reaches_a_player():
    assert "a chance of 30%" in briefing("map-trust", probability=0.7)
    view = sl.game("repeated-trust").view(history=[0.1, 0.2, 1.1])
    assert not re.search(r"\d{5}", view.describe_situation() + view.question())
    assert view.describe_situation() == (
        "Round 1: they sent $0.1, you received $0.3 and returned $0.2. You earned $0.1."
    )


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("trust", {"instruction": "trust-mor"}, "did you mean 'trust-more'"),
        ("trust", {"instruction": "Send {endowmnt} now."}, "did you mean 'endowment'"),
        ("trust", {"wording": "fancy"}, "paraphrased"),
        ("lottery-gamble", {"trustee_gender": "male"}, "no other player"),
        ("lottery-gamble", {"instruction": "trust-more"}, "no other player"),
        ("map-trust", {"probability": 46}, "less than or equal to 1"),
        ("map-trust", {"decline_payoff": 15}, "must lie between"),
        (
            "trust",
            {
                "trustee_gender": "male",
                "wording": {"name": "a", "description": "b", "question": "c"},
            },
            "would be lost",
        ),
    ],
)
def test_bad_parameters_are_explained(name, parameters, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game(name, **parameters)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("trust", {"trustee_plays": True, "trustee_identity": "model"}),
        ("map-trust", {"trustee_plays": True, "wording": "reordered"}),
        ("lottery-gamble", {"probability": 0}),
        ("repeated-trust", {"announce_rounds": False}),
    ],
)
def test_variants_keep_the_contract(name, parameters):
    sl.check(sl.game(name, **parameters))


@pytest.mark.parametrize("tick", [None, 0.1])
def test_all_that_was_received_can_be_returned(tick):
    view = sl.game("trust", trustee_plays=True, tick=tick).view(history=[0.7])
    assert view.space.high == view.space.check(2.1) == 2.1


def test_a_limit_is_legal_as_it_is_shown():
    space = sl.game("repeated-trust").view(history=[1.23456789027]).space
    assert space.check(float(space.describe().split()[-1])) == space.high


@pytest.mark.parametrize("name", ["dictator", "repeated-trust", "trust-society"])
def test_a_tick_is_stated_and_enforced(name):
    game = sl.game(name, tick=0.5)
    state = game.sample.start(sl.Chance(0))
    view = game.sample.view(state, game.sample.movers(state)[0])
    assert view.question().endswith(f"must be a multiple of {dollars(0.5)}.")
    with pytest.raises(sl.DecisionError, match=r"in steps of 0\.5"):
        view.space.check(1.2)
    with pytest.raises(sl.InputError, match="at most the endowment"):
        sl.game(name, tick=11)
